"""The trials with their recorded answers, spooled to disk so that they can be replayed key by key in flat memory."""

import json
import pickle  # only of what this process has made
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

from pkcore.errors import DataError
from pkcore.intake.keys import name_of
from pkcore.learning.answers import AFTER, BEFORE
from pkcore.learning.shelf import Row
from pkcore.model import Model
from pkcore.verification.findings import FAILED, BadTrial, Finding, Place
from pkcore.verification.job import Answer, Entry

Line = tuple[str, Mapping[str, Any] | DataError]


@dataclass
class Part:
    """The entries of one key."""

    db: sqlite3.Connection
    key: bytes
    count: int
    size: int
    start: list[Row]

    def __len__(self) -> int:
        return self.count

    def __contains__(self, entry: object) -> bool:
        return any(each == entry for each in self)

    def __iter__(self) -> Iterator[Entry]:
        rows = self.db.execute("SELECT entry FROM log WHERE key = ? ORDER BY rowid", [self.key])
        return (Entry(*pickle.loads(entry)) for (entry,) in rows)


class Log:
    """`gate`, a copy of the model, runs here only to settle what keys share: sequence numbers, and open names."""

    def __init__(self, model: Model, skip: bool, key_field: str | None) -> None:
        self.db = sqlite3.connect("")
        self.db.executescript("PRAGMA journal_mode = OFF; CREATE TABLE log (key BLOB, entry BLOB)")
        self.skip, self.key_field, self.shelf = skip, key_field, model.engine.shelve()
        self.gate = Model(model.given, **model.settings)
        self.gate.sequencer.number = model.sequencer.number
        self.gate.intake.inputs.positions(model.names_met())
        self.gate.engine.restock(self.shelf.rows(self.shelf.keys()))
        self.fields: set[str] = set()
        """Those that the recorded answers have."""
        self.misfit: Finding | None = None
        self.bad: BadTrial | None = None

    def close(self) -> None:
        self.db.close()

    def fill(self, lines: Iterable[Line], answers: Iterable[Answer] | None) -> None:
        self.db.executemany("INSERT INTO log VALUES (?, ?)", self.rows(lines, answers))
        self.db.execute("CREATE INDEX keys ON log (key)")

    def rows(self, lines: Iterable[Line], answers: Iterable[Answer] | None) -> Iterator[tuple[bytes, bytes]]:
        for order, (line, recorded) in enumerate(zip_longest(lines, () if answers is None else answers)):
            if line is None:
                self.reject(Place(order, f"answer {order + 1}"), "it is extra, as the trials have ended")
                return
            where, trial = line
            if isinstance(trial, DataError) and not self.skip:
                self.bad = BadTrial(Place(order, where), str(trial))
                return
            duplicate = not isinstance(trial, DataError) and self.is_duplicate(trial)
            if answers is not None and not self.misfit and (why := self.mismatch(trial, duplicate, recorded)):
                self.reject(Place(order, where), why)
            if isinstance(trial, DataError) or duplicate:
                continue
            self.fields |= set(recorded or ()) & {*BEFORE, *AFTER}
            own = {name: value for name, value in trial.items() if name != "sequence"}
            names = len(self.gate.intake.inputs.places) if self.gate.settings["open_names"] else 0
            key = b"" if own.get("key") is None else name_of(own["key"])
            yield key, pickle.dumps((order, where, own, None if self.misfit else recorded, names))

    def reject(self, place: Place, why: str) -> None:
        self.misfit = self.misfit or Finding("digits", FAILED, why, at=place)

    def is_duplicate(self, trial: Mapping[str, Any]) -> bool:
        if "sequence" not in trial and not (self.gate.settings["open_names"] and "key" in trial):
            return False
        try:
            return "duplicate" in self.gate.learn(emit=(), **trial)
        except DataError:
            return False

    def mismatch(self, trial: Mapping[str, Any] | DataError, duplicate: bool, recorded: Answer | None) -> str:
        if recorded is None:
            return "its answer is missing"
        if isinstance(trial, DataError):
            return "" if "error" in recorded else f"it has an answer, but is a bad line: {trial}"
        if duplicate != ("duplicate" in recorded):
            return f"it is {'not ' * (not duplicate)}a duplicate, and its answer says otherwise"
        copied = {"id": "id", "for": "for"} | ({self.key_field: "key"} if self.key_field else {})
        for field, name in copied.items() if "error" not in recorded else ():
            if name_of(recorded.get(field)) != name_of(trial.get(name)):
                has, needs = (json.dumps(x, default=str) for x in (recorded.get(field), trial.get(name)))
                return f"its answer has the {field} {has}, not {needs}: one is missing, extra or out of order"
        return ""

    def __len__(self) -> int:
        return int(self.db.execute("SELECT count(DISTINCT key) FROM log").fetchone()[0])

    def __iter__(self) -> Iterator[Part]:
        rows = self.db.execute("SELECT key, count(*), sum(length(entry)) FROM log GROUP BY key ORDER BY min(rowid)")
        return (Part(self.db, key, count, size, list(self.shelf.rows([key]))) for key, count, size in rows)
