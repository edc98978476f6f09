"""Keeps a state file abreast of a stream.

A pipe's lines go into the journal before they are learned. Of files, only the position is noted. Snapshots make both
needless, and are taken as often as a small share of the time allows.
"""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any
from zlib import crc32

from msgspec import structs

from pkcore.errors import DataError, PkError, UsageError
from pkcore.model import Model
from pkcore.state import models
from pkcore.state.file import StateFile
from pkcore.state.recovery import Run, hash_up_to, hashes, replay_run, run_of
from pkcore.stream.lines import Lines
from pkcore.stream.pump import BadLine, Keeper
from pkcore.stream.sources import START, Position, Source
from pkcore.stream.wire import Wire

PAUSE, SHARE, JOURNAL_BYTES, RUNS = 0.2, 0.05, 2**22, 100


class Stopped(PkError):
    def __init__(self, number: int) -> None:
        super().__init__(f"stopped by {signal.Signals(number).name}; the state is saved")
        self.status = 128 + number


def planned(
    file: StateFile,
    model: Model,
    source: Source,
    wire: Wire,
    output: Path | None,
    resume: bool,
    abandon: bool,
    settings: dict[str, Any],
) -> Run | None:
    """The run to start or go on with; None for a pipe."""
    old, new = run_of(file), None
    if source.replayable:
        paths = [os.fsencode(path.resolve()) for path in source.paths]
        at_rest = output is not None and str(output) != "-" and (output.is_file() or not output.exists())
        new = Run(paths, hashes(source.paths), wire, os.fsencode(output.resolve()) if output and at_rest else None)
    elif resume:
        raise UsageError("--resume needs input files. A pipe's state simply goes on, and --sequence finds repeats")
    if old and abandon:
        replay_run(old, model)
    before = dict(model.settings)
    model.adjust(**{name: settings[name] for name in models.MAY_CHANGE if name in settings})
    if new and resume and not (old and old.hashes == new.hashes):  # a second pass may be the unfinished one
        if contents(new.paths, new.hashes) in [contents(*run) for run in finished(file)]:
            return structs.replace(new, finished=True)
        if old is None:
            check_unseen(new, file)
    if old is None or abandon:
        return new
    name, give_up = old.files[0], "or give that run up, and take the input as new trials, with --abandon"
    if new is None or not resume:
        raise UsageError(f"{file.path} has an unfinished run over {name}; finish it with --resume, {give_up}")
    mended = old.before_fault is not None and old.before_fault == hash_up_to(source, old.saved)
    if new.hashes != old.hashes and not mended:
        raise UsageError(f"the input is not {name} as it was, but has changed; put that back, {give_up}")
    if old.output != new.output or not (mended or (old.wire == wire and model.settings == before)):
        raise UsageError(f"the run over {name} had other options, or another --output; use the same, {give_up}")
    check_output(old, give_up)
    return structs.replace(old, paths=new.paths, hashes=new.hashes, wire=wire, before_fault=None)


def finished(file: StateFile) -> list[Any]:
    """The paths and hashes of the last runs that came to their end."""
    return file.facts().get("finished", [])  # type: ignore[no-any-return]


def contents(paths: list[bytes], hashes: list[str]) -> list[tuple[bytes, str]]:
    """What stays the same of a run's files when their folder is moved."""
    return list(zip(map(os.path.basename, paths), hashes, strict=True))


def check_unseen(run: Run, file: StateFile) -> None:
    """--resume learns no file twice, though a pattern such as day*.jsonl matches more of them each day."""
    done = [pair for earlier in finished(file) for pair in zip(*earlier, strict=True)]
    paths, hashes = {path for path, _ in done}, {digest for _, digest in done}
    for path, name, digest in zip(run.paths, run.files, run.hashes, strict=True):
        if digest in hashes and name.stat().st_size:
            raise UsageError(
                f"an earlier run has learned what {name} holds; leave it out, or without --resume learn it again"
            )
        if path in paths and digest not in hashes:
            raise UsageError(f"{name} has changed since its run finished; without --resume it is new trials")


def check_output(run: Run, give_up: str) -> None:
    if run.output is not None and run.size:
        crc, left = 0, run.size
        if os.path.exists(run.output):
            with open(run.output, "rb") as file:
                while chunk := file.read(min(left, 2**20)):
                    crc, left = crc32(chunk, crc), left - len(chunk)
        if left or crc != run.crc:
            raise UsageError(f"the answers in {os.fsdecode(run.output)} have changed; put them back, {give_up}")


class Durable(Keeper):
    def __init__(self, file: StateFile, model: Model, source: Source, wire: Wire, run: Run | None) -> None:
        self.file, self.model, self.source, self.wire, self.run = file, model, source, wire, run
        self.start = self.position = run.saved if run else START
        self.size, self.crc = (run.size, run.crc) if run else (0, 0)
        self.known = run.answered if run and run.output is None else START
        self.signal, self.waiting = 0, False
        self.logged, self.due, self.cheap = 0, 0.0, True

    @contextmanager
    def keeping(self) -> Iterator[None]:
        shelf = self.model.engine.shelve()
        if shelf.changed is None:
            shelf.changed = {row[:2] for row in shelf.rows(shelf.keys())}
        facts = models.constants(self.model) if self.file.new else {"settings": models.settings(self.model)}
        self.snapshot(**facts, fields={"key": self.wire.key, "sequence": self.wire.sequence})
        with ExitStack() as stack:
            for number in (
                (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
            ):
                stack.callback(signal.signal, number, signal.signal(number, self.interrupt))
            try:
                yield
            except (BadLine, Stopped) as error:  # after any other, the model may be ahead of its answers
                self.close(ended=False, mendable=isinstance(error, BadLine))
                raise
            self.close(ended=True, mendable=False)

    def close(self, ended: bool, mendable: bool) -> None:
        run, facts = self.run, {}
        if run and run.output is not None and os.path.exists(run.output):
            with open(run.output, "rb") as answers:
                os.fsync(answers)
        if run and mendable:
            run.before_fault = hash_up_to(self.source, self.position)
        if run and ended:
            facts["finished"] = [*finished(self.file), (run.paths, run.hashes)][-RUNS:]
        if ended or self.position == START:
            self.run = None
        self.snapshot(**facts)

    def interrupt(self, number: int, frame: object) -> None:
        self.signal, self.stopping = number, True
        signal.signal(number, signal.SIG_DFL)  # a second one kills, which loses nothing either
        if self.waiting:
            raise Stopped(number)

    def waited(self, coming: Iterator[Any]) -> Iterator[Any]:
        while True:
            try:
                self.waiting = True
                if self.signal:
                    raise Stopped(self.signal)
                item = next(coming, None)
            except DataError as error:
                raise BadLine(str(error)) from None
            finally:
                self.waiting = False
            if item is None:
                return
            yield item
            del item

    def arrived(self, lines: Lines) -> None:
        if self.run is None and lines.texts:
            self.logged += self.file.log((self.wire, lines.texts))

    def answered(self, data: bytes, position: Position, whole: bool, write: Callable[[bytes], object]) -> None:
        if self.run:
            self.run.answered, self.run.learned = max(self.position, self.known), max(position, self.run.learned)
            with self.file.transaction():
                self.file.note(run=self.run)
        if position > self.known:
            write(data)
        self.size, self.crc = self.size + len(data), crc32(data, self.crc) if self.run else 0
        self.position = position
        if self.signal:
            raise Stopped(self.signal)
        if (whole or self.run) and (time.monotonic() > self.due or (self.logged > JOURNAL_BYTES and self.cheap)):
            self.snapshot()

    def snapshot(self, **facts: Any) -> None:
        began = time.monotonic()
        if self.run:
            self.run.saved, self.run.size, self.run.crc = self.position, self.size, self.crc
            self.run.answered = max(self.position, self.known)
        with self.file.transaction():
            self.file.note(**facts, progress=models.progress(self.model), run=self.run)
            self.file.store(self.model.engine.shelve().changes())
            self.file.clear("journal")
        took = time.monotonic() - began
        self.logged, self.cheap = 0, took < PAUSE * SHARE
        self.due = time.monotonic() + max(PAUSE, took / SHARE)
