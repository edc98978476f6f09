"""JSON arrays of numbers, read by simdjson straight into NumPy, with no Python object for each number.

Whatever is not just that gives None, and is left to the decoder that can say what is wrong with it.
"""

from collections.abc import Collection
from contextlib import suppress
from functools import cached_property
from operator import itemgetter
from typing import Any

import numpy as np
from msgspec import Raw

from pkcore.intake.rows import ends
from pkcore.intake.tables import Ragged

FEW_BYTES = 2**12
"""Fewer do not repay loading the library."""
REFUSALS = (ImportError, LookupError, AttributeError, TypeError, ValueError, RuntimeError)
"""How simdjson refuses other JSON. It may also be absent, as it has no wheel for Python 3.14."""


class FlatReader:
    @cached_property
    def parser(self) -> Any:
        import simdjson

        return simdjson.Parser()  # kept, for the sake of its buffers

    def parsed(self, values: list[Any]) -> Any:
        """As one array, of which each item has one array and no more: nested ones would be flattened silently."""
        text = b"[%b]" % b",".join(values)
        if np.count_nonzero(np.frombuffer(text, np.uint8) == ord("[")) != len(values) + 1:
            raise ValueError
        return self.parser.parse(text)

    def arrays(self, rows: list[Raw], dtype: type) -> Ragged | None:
        with suppress(*REFUSALS):
            if many(rows) and all(rows) and bytes(memoryview(rows[0])[:2]) not in (b'["', b'{"'):
                document = self.parsed(rows)
                return ragged(document.as_buffer(of_type=code(dtype)), dtype, document)
        return None

    def lines(self, texts: list[bytes], field: str, dtype: type, others: Collection[str]) -> dict[str, Any] | None:
        """The columns of lines that each have such an array in `field`, the `others`, and nothing more."""
        with suppress(*REFUSALS):
            lines, kind = list(self.parsed(texts)), code(dtype)
            one_each = len(lines) == len(texts) and set(map(itemgetter(0), texts)) == {ord("{")}
            if one_each and set(map(len, lines)) == {1 + len(others)}:
                rows = list(map(itemgetter(field), lines))
                numbers = bytearray().join([row.as_buffer(of_type=kind) for row in rows])
                return {field: ragged(numbers, dtype, rows)} | {f: list(map(itemgetter(f), lines)) for f in others}
        return None


def many(texts: list[Any]) -> bool:
    return bool(texts[0]) and len(texts) * len(texts[0]) >= FEW_BYTES


def code(dtype: type) -> str:
    return "i" if dtype is np.int64 else "d"


def ragged(buffer: Any, dtype: type, rows: Any) -> Ragged:
    return Ragged(np.frombuffer(buffer, dtype), ends(map(len, rows), len(rows)))
