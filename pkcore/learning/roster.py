"""A learner for each key, of which one is in use at a time."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from hashlib import blake2b
from typing import Any

from pkcore.errors import UsageError
from pkcore.learning.instance import Factory, Form, Instance, form_of
from pkcore.learning.shelf import Row, Shelf
from pkcore.learning.totals import TRIALS
from pkcore.learning.trials import Batch, Fields
from pkcore.protocols import Backend, Graph

LARGE_STATE = 2**18
"""A key with more bytes than this keeps its own arrays, rather than have them copied in and out."""
NO_KEY = b""


class Roster:
    """`now` is the learner of `key`. The other keys' are on the shelf."""

    def __init__(self, graph: Graph, factory: Factory, S: Backend, seed: int, last: bool, tallied: bool) -> None:
        if "divide" not in S.properties:
            raise UsageError(f"the semiring {type(S).__name__} cannot divide, which learning needs")
        self.given, self.factory, self.origin, self.extras = graph, factory, S, (last, tallied)
        self.seed, self.key, self.shelf = seed % 2**64, NO_KEY, Shelf()
        self.idle: dict[Form, Instance] = {}
        self.now = self.made(Form())
        self.now.totals.stream[0] = self.seed
        self.fresh: bytes | None = None

    @property
    def S(self) -> Backend:
        return self.now.S

    @property
    def graph(self) -> Graph:
        return self.now.graph

    @property
    def fields(self) -> Fields:
        return self.now.fields

    @property
    def learner(self) -> Any:
        return self.now.learner

    @property
    def t(self) -> int:
        return int(self.now.totals.counts[TRIALS])

    def made(self, form: Form) -> Instance:
        S = self.origin
        if form.wide:
            from pkcore.numbers.multiprecision import unbounded

            S = unbounded()
        return Instance(self.given, self.factory, S, form, *self.extras)

    def instance(self, state: bytes | Instance) -> Instance:
        """An instance that has this state. Put it in `idle` when it is no longer needed."""
        if isinstance(state, Instance):
            return state
        form = form_of(state)
        instance = self.idle.pop(form, None) or self.made(form)
        instance.restore(state)
        return instance

    def select(self, key: bytes) -> None:
        if key == self.key:
            return
        if self.now.size > LARGE_STATE and self.t:
            self.shelf.put(self.key, self.now)
        else:
            self.shelve()
            self.idle[self.now.form] = self.now
        self.take(key)

    def take(self, key: bytes) -> None:
        self.key = key
        if (state := self.shelf.take(key)) is not None:
            self.now = self.instance(state)
            return
        self.now = self.instance(self.blank())
        self.now.totals.stream[0] = self.seed_of(key)

    def seed_of(self, key: bytes) -> int:
        return self.seed ^ int.from_bytes(blake2b(key, digest_size=8).digest() if key else b"")

    def blank(self) -> bytes:
        """The state before any trial."""
        if self.fresh is None:
            self.idle[Form()] = self.made(Form())
            self.fresh = bytes(self.idle[Form()])
        return self.fresh

    def shelve(self) -> Shelf:
        """The shelf, with the learner in use on it too. A key that has had no trial leaves no trace."""
        if self.t:
            self.shelf.put(self.key, bytes(self.now))
        return self.shelf

    def restock(self, rows: Iterable[Row]) -> None:
        """Take over states and held predictions from a file or another process."""
        for row in rows:
            self.shelf.write(row)
        self.reload()

    def reload(self) -> None:
        """Read the current key's state again, after the shelf was written to from outside."""
        self.idle[self.now.form] = self.now
        self.take(self.key)

    @contextmanager
    def borrowed(self, state: bytes) -> Iterator[None]:
        """Run on a copy of some state, which is then thrown away."""
        own, self.now = self.now, self.instance(state)
        try:
            yield
        finally:
            self.idle[self.now.form], self.now = self.now, own

    @contextmanager
    def unnoticed(self, *, trial: bool) -> Iterator[None]:
        """What runs in here sets no last values and, with `trial`, does not advance t."""
        t, last = self.t, self.now.last
        before = [array.copy() for array in last[:2]] if last else []
        try:
            yield
        finally:
            if trial:
                self.now.totals.counts[TRIALS] = t
            if self.now.last:
                self.now.last.known[:], self.now.last.values[:] = before[0], self.widened(before[1])

    def widen(self) -> None:
        from pkcore.learning.widen import carry

        old, new = self.now, self.made(self.now.form._replace(wide=True))
        carry(self.origin, new.S, (old.learner, old.totals, old.last), (new.learner, new.totals, new.last))
        self.now = new

    def widened(self, array: Any) -> Any:
        if not self.now.form.wide:
            return array
        from pkcore.learning.widen import widened

        return widened(self.origin, self.S, array)

    def converted(self, batch: Batch) -> Batch:
        if not self.now.form.wide:
            return batch
        x, y, extra, said, values = map(self.widened, (batch.x, batch.y, batch.extra, batch.said, batch.memo.values))
        return batch._replace(x=x, y=y, extra=extra, said=said, memo=batch.memo._replace(values=values))
