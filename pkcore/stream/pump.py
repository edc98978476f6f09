"""Reads, answers and flushes, until the input ends, a bad line stops it, or it is told to stop."""

import time
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import Any, NamedTuple, Protocol, TypeAlias

import msgspec

from pkcore.errors import DataError
from pkcore.stream.lines import CHUNK_BYTES, Lines
from pkcore.stream.sources import START, Position, Source

WRITE_BYTES, WRITE_SECONDS = 2**16, 0.05
Piece: TypeAlias = bytes | tuple[int, DataError]


class Channels(NamedTuple):
    source: Source
    write: Callable[[bytes], object]


class Stream(Protocol):
    """Turns lines into pieces, in the input's order: encoded answers, or a bad line's number and fault."""

    in_step: bool
    """Whether lines must not be prepared before those ahead of them are answered."""

    def prepared(self, lines: Lines) -> Any: ...

    def answers(self, prepared: Any) -> Iterable[Piece | list[Piece]]:
        """At each yield, all that it has learned is answered. So what is learned together comes as one list."""


class BadLine(DataError):
    """The run stopped here, with all before it learned and answered."""


class Keeper:
    """Is told of lines as they come and answers as they go, to keep a state. This base class keeps nothing."""

    start = START
    stopping = False

    def waited(self, coming: Iterator[Any]) -> Iterator[Any]:
        return coming

    def arrived(self, lines: Lines) -> None:
        pass

    def answered(self, data: bytes, position: Position, whole: bool, write: Callable[[bytes], object]) -> None:
        """All up to `position` is learned. `whole` says that it ends a batch."""
        write(data)


def pump(channels: Channels, stream: Stream, skip: bool, keeper: Keeper | None = None) -> int:
    """Returns the number of lines that were skipped."""
    (source, write), keeper, skipped = channels, keeper or Keeper(), 0
    for lines, prepared in keeper.waited(preparing(source, stream, keeper.start)):
        keeper.arrived(lines)
        out, done, stop, due = bytearray(), 0, None, time.monotonic() + WRITE_SECONDS
        for group in [(lines.numbers[0], lines.fault)] if lines.fault else stream.answers(prepared):
            for piece in flattened([group]):
                if isinstance(piece, tuple) and not skip:
                    stop = BadLine(f"{source.where(lines.file, piece[0])}: {piece[1]}")
                    break
                if isinstance(piece, tuple):
                    skipped, piece = skipped + 1, complaint(source, lines.file, *piece)
                out += piece
                done += piece.count(b"\n")
            if stop:
                break
            if done < len(lines.numbers) and (len(out) >= WRITE_BYTES or keeper.stopping or time.monotonic() > due):
                keeper.answered(bytes(out), Position(lines.file, lines.numbers[done - 1]), False, write)
                out, due = bytearray(), time.monotonic() + WRITE_SECONDS
        if out:
            keeper.answered(bytes(out), Position(lines.file, lines.numbers[done - 1]), not stop, write)
        if stop:
            raise stop
        del lines, prepared  # before the next batch is decoded
    return skipped


def flattened(groups: Iterable[Piece | list[Piece]]) -> Iterator[Piece]:
    return chain.from_iterable(group if isinstance(group, list) else [group] for group in groups)


def complaint(source: Source, file: int, line: int, error: DataError) -> bytes:
    named = {"file": str(source.paths[file])} if len(source.paths) > 1 else {}
    return msgspec.json.encode({**named, "line": line, "error": str(error)}) + b"\n"


def preparing(source: Source, stream: Stream, start: Position) -> Iterator[tuple[Lines, Any]]:
    coming = source.batches(start)
    first = list(islice(coming, 1))
    # Two batches at a time would cost much memory where one line is a batch.
    overlap = (source.size or 0) > CHUNK_BYTES and not stream.in_step and any(len(each.texts) > 1 for each in first)
    work = map(lambda lines: (lines, lines.fault or stream.prepared(lines)), chain(iter(first), coming))  # noqa: C417
    del first
    yield from ahead(work) if overlap else work


def ahead(items: Iterator[Any]) -> Iterator[Any]:
    """Another thread decodes the next batch, while compiled code, which needs no interpreter, learns from this one."""
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = pool.submit(next, items, None)
            yield item
