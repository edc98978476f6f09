"""Whatever lines have arrived, as one batch: a file gets throughput, and a live pipe gets its answer at once."""

import codecs
import io
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from pkcore import limits
from pkcore.errors import DataError

CHUNK_BYTES = 2**20
LINES_AT_ONCE = 4096  # more would no longer fit the cache once they are decoded


class Lines(NamedTuple):
    """Lines that are not blank, with or without their line feeds, and where each stands in the input."""

    texts: list[bytes]
    numbers: Sequence[int]
    file: int = 0
    fault: DataError | None = None
    """Why a reader could make no trial of a line. That line is then the only one, and has no text."""

    def after(self, line: int) -> "Lines":
        start = bisect_right(self.numbers, line)
        return self._replace(texts=self.texts[start:], numbers=self.numbers[start:]) if start else self

    def through(self, line: int) -> "Lines":
        end = bisect_right(self.numbers, line)
        return self._replace(texts=self.texts[:end], numbers=self.numbers[:end])


def batches(read: Callable[[int], bytes]) -> Iterator[Lines]:
    """`read(n)` waits for some bytes, but not for n of them."""
    pending: list[bytes] = []
    size, number = 0, 1
    while chunk := read(CHUNK_BYTES):
        whole = io.BytesIO(chunk).readlines()  # several times as fast as `split`
        rest = b"" if chunk.endswith(b"\n") else whole.pop()
        if whole:
            whole[0] = b"".join([*pending, whole[0]])
            pending, size = [], 0
            for start in range(0, len(whole), LINES_AT_ONCE):
                yield numbered(whole[start : start + LINES_AT_ONCE], number + start)
            number += len(whole)
        pending.append(rest)
        if (size := size + len(rest)) > limits.LINE_BYTES:
            raise DataError(f"line {number}: longer than the limit of {limits.LINE_BYTES:,} bytes")
    yield numbered([b"".join(pending)], number)


def numbered(texts: list[bytes], first: int) -> Lines:
    if first == 1:
        if texts[0].startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            raise DataError("line 1: the input is UTF-16, but JSON lines are UTF-8")
        texts[0] = texts[0].removeprefix(codecs.BOM_UTF8)
    if all(texts) and not any(map(bytes.isspace, texts)):
        return Lines(texts, range(first, first + len(texts)))
    kept = [i for i, text in enumerate(texts) if text.strip()]
    return Lines([texts[i] for i in kept], [first + i for i in kept])
