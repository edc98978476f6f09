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
from typing import Any
from zlib import crc32

from pkcore.errors import DataError, PkError
from pkcore.model import Model
from pkcore.state import models
from pkcore.state.file import StateFile
from pkcore.state.recovery import Run, hash_up_to
from pkcore.state.runs import finished
from pkcore.stream.lines import Lines
from pkcore.stream.pump import BadLine, Keeper
from pkcore.stream.sources import START, Position, Source
from pkcore.stream.wire import Wire

PAUSE, SHARE = 0.2, 0.05
"""Snapshots are at least this many seconds apart, and take at most this share of the time."""
JOURNAL_BYTES = 2**22
RUNS = 100
"""The finished runs that a state remembers."""


class Stopped(PkError):
    def __init__(self, number: int) -> None:
        super().__init__(f"stopped by {signal.Signals(number).name}; the state is saved")
        self.status = 128 + number


class Durable(Keeper):
    """Writes the journal and the snapshots, and on SIGINT or SIGTERM stops between two answers."""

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
