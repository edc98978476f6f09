"""The event loop of `pk kernel`."""

import sys
from collections.abc import Collection, Iterator
from typing import Any

import msgspec
from msgspec import UNSET

from pkcore.errors import DataError, suggestion
from pkcore.intake.checks import pieces
from pkcore.kernels.kernel import Kernel
from pkcore.learning.answers import NUMBERS_AT_ONCE
from pkcore.stream.lines import Lines
from pkcore.stream.records import Records, ids

FIELDS = ("x", "z", "id")


class Answer(msgspec.Struct, gc=False):
    id: Any
    kernel: Any


def check_fields(given: Collection[str]) -> None:
    """A line without z may have misspelt it, so only a line with both may have other fields."""
    for field in () if "x" in given and "z" in given else given:
        if field not in FIELDS:
            raise DataError(f"unknown field {field!r}; {suggestion(field, FIELDS)}")
    if "x" not in given:
        raise DataError("x is missing")


class PairStream:
    in_step = True

    def __init__(self, kernel: Kernel) -> None:
        self.kernel = kernel
        self.records = Records(kernel.R, FIELDS[:2], (), check_fields)

    def prepared(self, lines: Lines) -> Lines:
        return lines

    def answers(self, lines: Lines) -> Iterator[bytes | tuple[int, DataError]]:
        step = max(1, NUMBERS_AT_ONCE // max(1, len(self.kernel.graph.inputs)))
        for start in range(0, len(lines.texts), step):
            for offset, piece in pieces(lines.texts[start : start + step], self.answered, start):
                yield (lines.numbers[offset], piece) if isinstance(piece, DataError) else piece

    def answered(self, texts: list[bytes]) -> bytes:
        records = self.records.decode(texts)
        for text, record in zip(texts, records, strict=True):
            if record.x is UNSET or record.z is UNSET:
                self.records.check_names(text)
        self.records.check_tiny(texts)
        x, z = self.records.column("x", records), self.records.column("z", records)
        kernels = self.kernel.pairs(x, z)
        written = self.kernel.R.written(kernels) if not self.records.typed else map(double_or_text, kernels.tolist())
        return msgspec.json.Encoder().encode_lines(map(Answer, ids(records), written))


def double_or_text(k: Any) -> float | str:
    return float(k) if isinstance(k, float) else str(k.context.nstr(k, sys.float_info.dig + 2))
