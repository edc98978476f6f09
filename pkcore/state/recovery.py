"""Brings a state from its last snapshot up to all that was answered: by its journal, or by rereading its files."""

import hashlib
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import msgspec

from pkcore.errors import UsageError
from pkcore.model import Model
from pkcore.state import models
from pkcore.state.file import StateFile
from pkcore.stream.lines import Lines
from pkcore.stream.sources import START, Position, Source
from pkcore.stream.trials import TrialStream
from pkcore.stream.wire import Wire


class Run(msgspec.Struct):
    """A run over input files. A state holds one only while it is unfinished."""

    paths: list[bytes]
    hashes: list[str]
    wire: Wire
    output: bytes | None
    saved: Position = START
    """Where the snapshot stands."""
    size: int = 0
    crc: int = 0
    """The size and checksum of the answers up to there."""
    answered: Position = START
    learned: Position = START
    """Answers up to here may have been written, and up to `answered` they have."""
    finished: bool = False
    before_fault: str | None = None
    """If a bad line stopped it, the hash of the lines before. The rest may be mended."""

    @property
    def files(self) -> list[Path]:
        return [Path(os.fsdecode(path)) for path in self.paths]


def run_of(file: StateFile) -> Run | None:
    return msgspec.convert(file.facts().get("run"), Run | None)


def hashes(paths: list[Path]) -> list[str]:
    found = []
    for path in paths:
        with path.open("rb") as file:
            found.append(hashlib.file_digest(file, "sha256").hexdigest())
    return found


def between(source: Source, start: Position, end: Position) -> Iterator[Lines]:
    for lines in source.batches(start) if start < end else ():
        if Position(lines.file, lines.numbers[-1]) >= end:
            yield lines.through(end.line if lines.file == end.file else 0)
            return
        yield lines


def hash_up_to(source: Source, end: Position) -> str:
    total = hashlib.sha256()
    for lines in between(source, START, end):
        for number, text in zip(lines.numbers, lines.texts, strict=False):
            total.update(b"%d %d %b\n" % (lines.file, number, text.removesuffix(b"\n")))
    return total.hexdigest()


def replay(stream: TrialStream, lines: Lines) -> None:
    for piece in stream.answers(stream.prepared(lines)) if lines.texts else ():
        if isinstance(piece, tuple) and not stream.wire.skip:
            return


def replay_journal(file: StateFile, model: Model) -> None:
    stream = None
    for wire, texts in file.journal():
        stream = stream or TrialStream(model, msgspec.convert(wire, Wire))  # a new run starts with a snapshot
        replay(stream, Lines(texts, range(len(texts))))


def replay_run(run: Run, model: Model) -> bool:
    """Learn again what the run learned after the snapshot. False if its files have changed since."""
    if run.saved < run.learned:
        if not all(path.is_file() for path in run.files) or hashes(run.files) != run.hashes:
            return False
        stream = TrialStream(model, run.wire)
        for lines in between(Source(run.files, stream.layout(), run.wire.format), run.saved, run.learned):
            replay(stream, lines)
    return True


def recovered(file: StateFile, graph: Any, shape: Mapping[str, Any], settings: Mapping[str, Any]) -> Model:
    """The stored model with its journal learned. Settings that may change are left for `Model.adjust`."""
    model = models.opened(file, graph, shape, {k: v for k, v in settings.items() if k not in models.MAY_CHANGE})
    model.engine.shelf.changes()
    replay_journal(file, model)
    return model


def load(path: str | os.PathLike[str], graph: Any = None, shape: Mapping[str, Any] = {}, **settings: Any) -> Model:
    with StateFile(path, write=False) as file:
        model, run = recovered(file, graph, shape, settings), run_of(file)
    if run and not replay_run(run, model):
        raise UsageError(
            f"{path} has an unfinished run over {run.files[0]}, which has changed or is gone; "
            "put that back, or give the run up with pk stream --abandon"
        )
    model.engine.shelf.changed = None
    model.adjust(**{name: settings[name] for name in models.MAY_CHANGE if name in settings})
    return model
