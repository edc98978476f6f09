"""Where learners wait for their key's next trial, and predictions for their feedback, in bounded memory.

The learners that were used last are in memory. All else is in a temporary SQLite database, which moves to disk as it
grows and vanishes with the process.
"""

from collections import OrderedDict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

from pkcore import limits

LEARNER = b""
OVERHEAD = 200  # bytes that Python spends on an entry


class Row(NamedTuple):
    key: bytes
    slot: bytes
    """`LEARNER`, or the id of a held prediction."""
    t: int
    """The trial that gave the prediction; 0 for a learner."""
    data: bytes | None
    """None if the row is gone."""


class Shelf:
    def __init__(self) -> None:
        self.near: OrderedDict[bytes, Any] = OrderedDict()
        self.size = 0
        self.changed: set[tuple[bytes, bytes]] | None = None
        """The rows that were written since `changes`, once that has been called."""

    @cached_property
    def db(self) -> Any:
        import sqlite3
        import weakref

        db = sqlite3.connect("", check_same_thread=False)
        db.executescript("""
            PRAGMA journal_mode = OFF; PRAGMA cache_size = -32000;
            CREATE TABLE rows (key BLOB, slot BLOB, t INTEGER, data BLOB, PRIMARY KEY (key, slot));
            CREATE INDEX ages ON rows (key, t) WHERE t > 0;
        """)
        weakref.finalize(self, db.close)
        return db

    def select(self, query: str, *values: Any) -> Iterable[Any]:
        return self.db.execute(query, values) if "db" in vars(self) else ()

    def put(self, key: bytes, learner: Any) -> None:
        """`learner` is bytes, or has `len` and `bytes`."""
        self.size += len(learner) + OVERHEAD - (len(self.near.pop(key)) + OVERHEAD if key in self.near else 0)
        self.near[key] = learner
        if self.changed is not None:
            self.changed.add((key, LEARNER))
        while self.size > limits.RESIDENT_BYTES and len(self.near) > 1:
            key, learner = self.near.popitem(last=False)
            self.size -= len(learner) + OVERHEAD
            self.db.execute("REPLACE INTO rows VALUES (?, ?, 0, ?)", (key, LEARNER, bytes(learner)))

    def take(self, key: bytes) -> Any:
        """The key's learner, or None. Until it is put back, the shelf has none or an older one."""
        if (learner := self.near.pop(key, None)) is None:
            return self.row(key, LEARNER).data
        self.size -= len(learner) + OVERHEAD
        return learner

    def row(self, key: bytes, slot: bytes) -> Row:
        if slot == LEARNER and key in self.near:
            return Row(key, slot, 0, bytes(self.near[key]))
        for found in self.select("SELECT * FROM rows WHERE key = ? AND slot = ?", key, slot):
            return Row(*found)
        return Row(key, slot, 0, None)

    def write(self, row: Row) -> None:
        if row.slot == LEARNER:
            return self.put(row.key, row.data)
        if row.data is None:
            self.db.execute("DELETE FROM rows WHERE key = ? AND slot = ?", row[:2])
        else:
            self.db.execute("REPLACE INTO rows VALUES (?, ?, ?, ?)", row)
        if self.changed is not None:
            self.changed.add(row[:2])

    def oldest(self, key: bytes) -> bytes:
        """The id of the key's first held prediction."""
        ((slot,),) = self.select("SELECT slot FROM rows WHERE key = ? AND t > 0 ORDER BY t LIMIT 1", key)
        return bytes(slot)

    def keys(self) -> Iterator[bytes]:
        yield from self.near
        yield from (key for (key,) in self.select("SELECT key FROM rows WHERE t = 0") if key not in self.near)

    def rows(self, keys: Iterable[bytes]) -> Iterator[Row]:
        for key in keys:
            if (row := self.row(key, LEARNER)).data is not None:
                yield row
                yield from map(Row._make, self.select("SELECT * FROM rows WHERE key = ? AND t > 0", key))

    def changes(self) -> Iterator[Row]:
        changed, self.changed = self.changed or (), set()
        return (self.row(*place) for place in changed)
