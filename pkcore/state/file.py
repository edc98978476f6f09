"""The state file: its tables, its lock, and what is said when it cannot be used. docs/state.md gives the format."""

import fcntl
import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, ClassVar, Self
from zlib import crc32

import msgspec

from pkcore.errors import DataError, UsageError
from pkcore.learning.shelf import Row

APPLICATION, VERSION = int.from_bytes(b"pkSt"), 1
PART_BYTES = 2**28  # SQLite holds no value past a gigabyte
SCHEMA = (
    "CREATE TABLE facts (name TEXT PRIMARY KEY, data BLOB, crc INTEGER)",
    "CREATE TABLE rows (key BLOB, slot BLOB, part INTEGER, t INTEGER, data BLOB, crc INTEGER)",
    "CREATE UNIQUE INDEX places ON rows (key, slot, part)",
    "CREATE TABLE journal (data BLOB, crc INTEGER)",
    f"PRAGMA application_id = {APPLICATION}",
    f"PRAGMA user_version = {VERSION}",
)


class StateFile:
    writing: ClassVar[set[Path]] = set()
    """The files that this process has locked. Even to open and close one again would drop SQLite's own locks."""

    def __init__(self, path: str | os.PathLike[str], write: bool) -> None:
        self.path, self.write, self.stack = Path(path), write, ExitStack()
        self.new = False

    def __enter__(self) -> Self:
        with ExitStack() as stack, self.explained():
            if self.path.exists() and not self.path.is_file():
                raise UsageError(f"cannot open the state {self.path}: it is not a regular file")
            if self.write:
                self.lock(stack)
            elif not self.path.is_file():
                raise UsageError(f"there is no state {self.path}")
            # In full, or SQLite would take ":memory:" and "file:…" for something other than a file's name.
            self.db = sqlite3.connect(self.path.absolute(), timeout=60, isolation_level=None)
            stack.callback(self.db.close)
            self.db.execute("BEGIN")  # a reader sees one moment throughout
            application, version = (self.one(f"PRAGMA {name}") for name in ("application_id", "user_version"))
            self.new = not (application or version or self.one("SELECT count(*) FROM sqlite_master"))
            if not self.new and application != APPLICATION:
                raise DataError(f"{self.path} is not a state of pk; it has been left as it is")
            if version > VERSION:
                raise DataError(f"{self.path} has format {version}, which needs a newer pk")
            if self.one("PRAGMA quick_check") != "ok":
                raise self.damaged()
            if self.write:
                self.db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL")
                self.db.execute("PRAGMA journal_size_limit = 8000000")
            self.stack = stack.pop_all()
        return self

    def __exit__(self, *fault: object) -> None:
        self.stack.close()

    def lock(self, stack: ExitStack) -> None:
        busy, place, made = UsageError(f"{self.path} is in use by another writer"), self.path.resolve(), False
        if place in self.writing:
            raise busy
        try:
            made = not self.path.exists()
            stack.callback(os.close, descriptor := os.open(self.path, os.O_RDWR | os.O_CREAT, 0o666))
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise busy from None
        except OSError as error:
            raise UsageError(f"cannot open the state {self.path}: {error.strerror}") from None
        self.writing.add(place)
        stack.callback(self.writing.remove, place)
        stack.callback(lambda: self.path.unlink() if made and self.new else None)  # nothing came of it

    def damaged(self) -> DataError:
        return DataError(f"the state {self.path} is damaged; it has been left as it is. Restore a copy of it")

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
            if code == sqlite3.SQLITE_NOTADB:
                raise DataError(f"{self.path} is not a state of pk, or is damaged; it has been left as it is") from None
            if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_ERROR):
                raise self.damaged() from None
            hint = "; is the disk full?" if code == sqlite3.SQLITE_IOERR else "."
            raise DataError(f"cannot use the state {self.path}: {error}{hint} All that was answered is kept") from None
        except UnicodeDecodeError:
            raise self.damaged() from None

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self.explained(), self.db:
            self.db.execute("BEGIN IMMEDIATE")
            for statement in SCHEMA if self.new else ():
                self.db.execute(statement)
            yield
        self.new = False

    def one(self, query: str) -> Any:
        return self.db.execute(query).fetchone()[0]

    def checked(self, query: str) -> Iterator[tuple[Any, ...]]:
        """Rows that end in their data, and then its checksum."""
        with self.explained():
            for *cells, crc in () if self.new else self.db.execute(query):
                if not isinstance(cells[-1], bytes) or crc != checksum(*cells):
                    raise self.damaged()
                yield tuple(cells)

    def facts(self) -> dict[str, Any]:
        return {name: msgspec.msgpack.decode(data) for name, data in self.checked("SELECT * FROM facts")}

    def note(self, **facts: Any) -> None:
        rows = [(name, msgspec.msgpack.encode(value)) for name, value in facts.items()]
        self.db.executemany("REPLACE INTO facts VALUES (?, ?, ?)", [(*row, checksum(*row)) for row in rows])

    def rows(self) -> Iterator[Row]:
        parts = []
        for key, slot, part, t, data in self.checked("SELECT * FROM rows ORDER BY key DESC, slot DESC, part DESC"):
            parts.append(data)
            if part == 0:
                yield Row(key, slot, t, b"".join(parts[::-1]))
                parts = []

    def store(self, rows: Iterable[Row]) -> None:
        for key, slot, t, data in rows:
            self.db.execute("DELETE FROM rows WHERE key = ? AND slot = ?", (key, slot))
            for part, start in enumerate(range(0, len(data or b""), PART_BYTES)):
                cells = key, slot, part, t, memoryview(data or b"")[start : start + PART_BYTES]
                self.db.execute("INSERT INTO rows VALUES (?, ?, ?, ?, ?, ?)", (*cells, checksum(*cells)))

    def journal(self) -> Iterator[Any]:
        return (msgspec.msgpack.decode(data) for (data,) in self.checked("SELECT * FROM journal ORDER BY rowid"))

    def log(self, entry: Any) -> int:
        data = msgspec.msgpack.encode(entry)
        with self.transaction():
            self.db.execute("INSERT INTO journal VALUES (?, ?)", (data, checksum(data)))
        return len(data)

    def clear(self, *tables: str) -> None:
        for table in tables:
            self.db.execute(f"DELETE FROM {table}")


def checksum(*cells: Any) -> int:
    return crc32(cells[-1], crc32(repr(cells[:-1]).encode()))
