"""Reads, answers and flushes, until the input ends or a bad line stops it."""

from collections.abc import Callable, Iterable

import msgspec

from pkcore.errors import DataError
from pkcore.stream.lines import Lines, batches


def pump(
    read: Callable[[int], bytes],
    answer: Callable[[Lines], Iterable[bytes | tuple[int, DataError]]],
    write: Callable[[bytes], object],
    skip: bool,
) -> int:
    """Returns the number of lines that were skipped."""
    skipped = 0
    for lines in batches(read):
        for piece in answer(lines) if lines.texts else ():
            if isinstance(piece, tuple):
                line, error = piece
                if not skip:
                    raise DataError(f"line {line}: {error}")
                skipped += 1
                piece = msgspec.json.encode({"line": line, "error": str(error)}) + b"\n"
            write(piece)
    return skipped
