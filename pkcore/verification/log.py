"""The trials with their recorded answers, spooled to disk so that they can be replayed key by key in flat memory."""

import json
import pickle  # only of what this process has made
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any, NamedTuple

from pkcore.errors import DataError
from pkcore.intake.keys import name_of
from pkcore.learning.answers import AFTER, BEFORE
from pkcore.learning.roster import NO_KEY
from pkcore.learning.shelf import Row
from pkcore.model import Model
from pkcore.verification.findings import FAILED, BadTrial, Finding, Place
from pkcore.verification.job import Answer, Entry

OUT_OF_STEP = "one is missing, extra or out of order"


class Line(NamedTuple):
    where: str
    trial: Mapping[str, Any] | DataError
    copies: Mapping[str, Any] = {}
    """The fields of --key and --keep, which its answer must repeat."""


@dataclass
class KeyLog:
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
        return (pickle.loads(entry) for (entry,) in rows)


class Log:
    def __init__(self, model: Model, skip: bool) -> None:
        self.db = sqlite3.connect("")
        self.db.executescript("PRAGMA journal_mode = OFF; CREATE TABLE log (key BLOB, entry BLOB)")
        self.skip, self.shelf = skip, model.engine.shelve()
        self.shared = Model(model.given, **model.settings)
        """A copy of the model, which runs only to settle what keys share: sequence numbers, and open names."""
        self.shared.sequencer.number = model.sequencer.number
        self.shared.intake.inputs.positions(model.names_met())
        self.shared.engine.restock(self.shelf.rows(self.shelf.keys()))
        self.fields: set[str] = set()
        """Those that the recorded answers have."""
        self.mismatch: Finding | None = None
        """The first answer that does not belong to its line. Those after it are not read."""
        self.bad: BadTrial | None = None

    def close(self) -> None:
        self.db.close()

    def __len__(self) -> int:
        return int(self.db.execute("SELECT count(DISTINCT key) FROM log").fetchone()[0])

    def __iter__(self) -> Iterator[KeyLog]:
        rows = self.db.execute("SELECT key, count(*), sum(length(entry)) FROM log GROUP BY key ORDER BY min(rowid)")
        return (KeyLog(self.db, key, count, size, list(self.shelf.rows([key]))) for key, count, size in rows)

    def names(self) -> list[str]:
        return self.shared.names_met()

    def fill(self, lines: Iterable[Line], answers: Iterable[Answer] | None) -> None:
        rows = ((key_of(entry), pickle.dumps(entry)) for entry in self.entries(lines, answers))
        self.db.executemany("INSERT INTO log VALUES (?, ?)", rows)
        self.db.execute("CREATE INDEX keys ON log (key)")

    def entries(self, lines: Iterable[Line], answers: Iterable[Answer] | None) -> Iterator[Entry]:
        """Without duplicates, and without lines that cannot be decoded."""
        for order, (line, answer) in enumerate(zip_longest(lines, () if answers is None else answers)):
            if line is None:
                self.reject(Place(order, f"answer {order + 1}"), "it is extra, as the trials have ended")
                return
            if isinstance(line.trial, DataError) and not self.skip:
                self.bad = BadTrial(Place(order, line.where), str(line.trial))
                return
            duplicate = not isinstance(line.trial, DataError) and self.is_duplicate(line.trial)
            if answers is not None and (why := mismatch(line, duplicate, answer)):
                self.reject(Place(order, line.where), why)
            if isinstance(line.trial, DataError) or duplicate:
                continue
            answer = {field: value for field, value in (answer or {}).items() if field not in line.copies}
            self.fields |= answer.keys() & {*BEFORE, *AFTER}
            trial = {field: value for field, value in line.trial.items() if field != "sequence"}
            names_met = len(self.shared.intake.inputs.places) if self.shared.settings["open_names"] else 0
            yield Entry(order, line.where, trial, None if answers is None or self.mismatch else answer, names_met)

    def reject(self, place: Place, why: str) -> None:
        self.mismatch = self.mismatch or Finding("digits", FAILED, why, at=place)

    def is_duplicate(self, trial: Mapping[str, Any]) -> bool:
        if "sequence" not in trial and not (self.shared.settings["open_names"] and "key" in trial):
            return False
        try:
            return "duplicate" in self.shared.learn(emit=(), **trial)
        except DataError:
            return False


def key_of(entry: Entry) -> bytes:
    return NO_KEY if (key := entry.trial.get("key")) is None else name_of(key)


def mismatch(line: Line, duplicate: bool, answer: Answer | None) -> str | None:
    """Why this cannot be the line's answer, whatever its numbers are."""
    if answer is None:
        return "its answer is missing"
    if isinstance(line.trial, DataError):
        return None if "error" in answer else f"it has an answer, but is a bad line: {line.trial}"
    if duplicate != ("duplicate" in answer):
        return f"it is {'a' if duplicate else 'not a'} duplicate, and its answer says otherwise"
    if "error" in answer:  # the replay will tell whether it should be
        return None
    for field, value in {"id": line.trial.get("id"), "for": line.trial.get("for"), **line.copies}.items():
        if name_of(answer.get(field)) != name_of(value):
            has, needs = (json.dumps(x, default=str) for x in (answer.get(field), value))
            return f"its answer has the {field} {has}, not {needs}: it was changed, or {OUT_OF_STEP}"
    return None
