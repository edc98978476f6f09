"""Reads, answers and flushes, until the input ends or a bad line stops it."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import Any, NamedTuple, Protocol

import msgspec

from pkcore.errors import DataError
from pkcore.stream.lines import Lines, batches


class Channels(NamedTuple):
    read: Callable[[int], bytes]
    write: Callable[[bytes], object]
    large_file: bool
    """Whether there is much to read, and a read never waits."""


class Stream(Protocol):
    """Its answers are encoded ones and, for each bad line, its number and fault; all in the input's order."""

    in_step: bool
    """Whether lines must not be prepared before those ahead of them are answered."""

    def prepared(self, lines: Lines) -> Any: ...

    def answers(self, prepared: Any) -> Iterable[bytes | tuple[int, DataError]]: ...


def pump(channels: Channels, stream: Stream, skip: bool) -> int:
    """Returns the number of lines that were skipped."""
    coming = (lines for lines in batches(channels.read) if lines.texts)
    first = list(islice(coming, 1))
    # Two batches at a time would cost much memory where one line is a batch.
    overlap = channels.large_file and not stream.in_step and any(len(lines.texts) > 1 for lines in first)
    skipped, work = 0, map(stream.prepared, chain(iter(first), coming))
    del first
    for prepared in ahead(work) if overlap else work:
        for piece in stream.answers(prepared):
            if isinstance(piece, tuple):
                line, error = piece
                if not skip:
                    raise DataError(f"line {line}: {error}")
                skipped += 1
                piece = msgspec.json.encode({"line": line, "error": str(error)}) + b"\n"
            channels.write(piece)
        del prepared  # before the next batch is decoded
    return skipped


def ahead(items: Iterator[Any]) -> Iterator[Any]:
    """Another thread decodes the next batch, while compiled code, which needs no interpreter, learns from this one."""
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = pool.submit(next, items, None)
            yield item
