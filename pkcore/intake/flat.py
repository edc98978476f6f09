"""JSON arrays of numbers, read by simdjson straight into NumPy, with no Python object for each number."""

from contextlib import suppress
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
from msgspec import Raw

from pkcore.protocols import Array

FEW_BYTES = 2**12
"""Fewer do not repay loading the library."""


class FlatReader:
    @cached_property
    def parser(self) -> Any:
        import simdjson

        return simdjson.Parser()  # kept, for the sake of its buffers

    def read(self, rows: list[Raw], dtype: type) -> tuple[Array, Array] | None:
        """All the numbers, and where each row's end. None unless each row is an array of such numbers alone."""
        if len(rows) * len(rows[0]) < FEW_BYTES or bytes(memoryview(rows[0])[:2]) in (b'["', b'{"'):
            return None
        text = b"[%b]" % b",".join(rows)
        # It has no wheel for Python 3.14, refuses all that is no such number, and would flatten nested arrays silently.
        with suppress(ImportError, TypeError, ValueError, RuntimeError):
            document = self.parser.parse(text)
            items: Array = np.frombuffer(document.as_buffer(of_type="i" if dtype is np.int64 else "d"), dtype)
            if np.count_nonzero(np.frombuffer(text, np.uint8) == ord("[")) == len(rows) + 1:
                return items, np.fromiter(chain([0], map(len, document)), np.int64, len(rows) + 1).cumsum()
        return None
