"""Where trials come from: files of any format, or standard input, as batches of JSON lines."""

import os
import stat
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from pkcore.errors import DataError, UsageError, suggestion
from pkcore.intake.layout import Layout
from pkcore.registry import registry
from pkcore.stream.lines import CHUNK_BYTES, Lines, batches

JSON = (".jsonl", ".json", ".ndjson")


class Position(NamedTuple):
    """All lines up to this one of this file."""

    file: int = 0
    line: int = 0


START = Position()


class Source:
    """No paths, or the path "-", is standard input."""

    def __init__(self, paths: Sequence[Path], layout: Layout | None = None, format: str | None = None) -> None:
        self.paths, self.layout = list(paths) or [Path("-")], layout
        self.readers = [reader_for(path, format) if layout else None for path in self.paths]
        try:
            self.found = [os.fstat(sys.stdin.fileno()) if str(path) == "-" else path.stat() for path in self.paths]
        except OSError as error:
            raise UsageError(f"cannot open {error.filename}: {error.strerror}") from None
        for path, found in zip(self.paths, self.found, strict=True):
            if stat.S_ISDIR(found.st_mode) or (str(path) != "-" and not os.access(path, os.R_OK)):
                raise UsageError(f"cannot open {path}: it is not a file that can be read")
        at_rest = all(stat.S_ISREG(found.st_mode) for found in self.found)
        self.size = sum(found.st_size for found in self.found) if at_rest else None
        self.replayable = at_rest and not any(str(path) in ("-", "/dev/stdin") for path in self.paths)
        self.progress: Callable[[int], object] = int
        """Is told how many bytes have been read."""
        self.batch_bytes = 0
        """Where a read never waits, smaller batches are joined up to this size."""

    def where(self, file: int, line: int) -> str:
        return f"{self.paths[file]}: line {line}" if len(self.paths) > 1 else f"line {line}"

    def batches(self, after: Position = START) -> Iterator[Lines]:
        before = 0
        for i, (path, found) in enumerate(zip(self.paths, self.found, strict=True)):
            at_rest = stat.S_ISREG(found.st_mode)
            with ExitStack() as stack:
                raw: Any = sys.stdin.buffer if str(path) == "-" else stack.enter_context(path.open("rb"))
                coming = self.lines_of(i, raw, at_rest, stack) if i >= after.file else iter(())
                for lines in joined(coming, self.batch_bytes) if at_rest and self.batch_bytes else coming:
                    self.progress(before + (raw.tell() if at_rest else sum(map(len, lines.texts))))
                    before += 0 if at_rest else sum(map(len, lines.texts))
                    if (lines := lines._replace(file=i).after(after.line if i == after.file else 0)).numbers:
                        yield lines
            before += found.st_size * at_rest

    def lines_of(self, i: int, file: Any, at_rest: bool, stack: ExitStack) -> Iterator[Lines]:
        damaged: tuple[type[Exception], ...] = ()
        if self.paths[i].suffix.lower() == ".gz":
            import gzip
            import zlib

            file = stack.enter_context(gzip.GzipFile(fileobj=file))
            damaged = EOFError, gzip.BadGzipFile, zlib.error
        try:
            if (reader := self.readers[i]) is None:
                yield from batches(file.read1)
            else:
                yield from joined(as_lines(reader(file, self.layout)), CHUNK_BYTES * at_rest)
        except damaged as error:
            raise DataError(f"{self.paths[i]} is damaged: {error}") from None
        except DataError as error:
            raise DataError(f"{self.paths[i]}: {error}" if len(self.paths) > 1 else str(error)) from None


def reader_for(path: Path, format: str | None) -> Callable[..., Any] | None:
    """The reader that a plugin has for this file or format; None for JSON lines."""
    name = f".{format.lstrip('.')}".lower() if format else path.name.lower().removesuffix(".gz")
    if name == "-" or name.endswith(JSON):
        return None
    if ending := registry().ending("reader", name):
        return registry().find("reader", ending)
    if format:
        endings = registry().names("reader")
        raise UsageError(f"unknown --format {format!r}; {suggestion(format, (e[1:] for e in (JSON[0], *endings)))}")
    return None


def joined(coming: Iterator[Lines], most: int) -> Iterator[Lines]:
    texts: list[bytes] = []
    numbers: list[int] = []
    size = 0
    try:
        for lines in coming:
            if not lines.fault:
                texts += lines.texts
                numbers += lines.numbers
                size += sum(map(len, lines.texts)) + 150 * len(lines.texts)  # and what Python spends on a line
            if lines.fault or size > most:
                yield Lines(texts, numbers)
                texts, numbers, size = [], [], 0
            if lines.fault:
                yield lines
    except DataError:
        yield Lines(texts, numbers)
        raise
    yield Lines(texts, numbers)


def as_lines(rows: Iterator[tuple[int, Any]]) -> Iterator[Lines]:
    encode = msgspec.json.Encoder().encode
    for number, trial in rows:
        yield Lines([], [number], 0, trial) if isinstance(trial, DataError) else Lines([encode(trial)], [number])
