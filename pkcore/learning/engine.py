"""Runs batches through the loop, and deals with what compiled code cannot: growth, range and refusals."""

import time
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from pkcore import jit
from pkcore.errors import DataError, Full, OutOfRange
from pkcore.learning import keyed, loop
from pkcore.learning.answers import Answers, Wanted, chosen, columns
from pkcore.learning.instance import Factory, Form, Instance
from pkcore.learning.readouts import Columns, heaviest, read_after
from pkcore.learning.roster import LARGE_STATE, Roster
from pkcore.learning.trials import Batch
from pkcore.protocols import Array, Backend, Graph

MANY_TRIALS = 64
SECONDS_AT_ONCE = 0.02
NOT_FINITE = "the answer is not finite"


class Refusal(NamedTuple):
    """A trial that changed nothing."""

    row: int
    error: DataError


class Engine(Roster):
    """The learners of a model, and the calls of the loop that run them."""

    def __init__(self, graph: Graph, factory: Factory, S: Backend, seed: int, last: bool, tallied: bool) -> None:
        super().__init__(graph, factory, S, seed, last, tallied)
        self.pace = 0
        """How many trials fit in one call, to judge by the last. Sparse ones cost far less than a sweep."""
        # Without read-outs the loop compiles in half the time, so that is a version of its own.
        self.loops = {(wide, reads): jit.Tiered(loop.run, 6) for wide in (False, True) for reads in (False, True)}
        self.keyed = {reads: jit.Tiered(keyed.run_keyed, 6) for reads in (False, True)}
        self.readers = {wide: jit.Tiered(read_after, 4) for wide in (False, True)}

    def chosen(self, emit: Collection[str] | None, every: int = 1, top: int | None = None) -> Wanted:
        """The fields of an answer: those asked for, or the default."""
        fields = chosen(self.graph, self.fields, len(self.learner.members()), emit, bool(top))
        return Wanted(fields, every, top or 3)

    def run(
        self, batch: Batch, wanted: Wanted, rows: range | None = None, keys: Sequence[bytes] | None = None
    ) -> Iterator[Answers | Refusal]:
        """Answers in order. Trials after a refused one are run only if the caller goes on."""
        rows = range(len(batch.feedback)) if rows is None else rows
        unwidened: dict[int, Instance] = {}  # the learner as it was, by the trial that made it leave the compiled range
        faultless = True
        while rows:
            self.select(self.key if keys is None else keys[rows.start])
            now, fault, began = self.now, None, time.perf_counter()
            out = columns(now.S, now.graph, now.fields, wanted, self.at_once(len(rows), wanted, keys is None))
            try:
                given = self.converted(batch)
                if not (keys and faultless and self.fill_keyed(out, given, rows.start, keys, wanted.reads)):
                    self.fill(out, given, rows.start, keys, wanted.reads)
            except (DataError, OutOfRange, Full) as error:
                fault, faultless = error, False  # or all the keys' states would be gathered again after each fault
            if done := int(out.counts[loop.DONE]):
                self.pace = int(done * SECONDS_AT_ONCE / (time.perf_counter() - began + 1e-6))
                feedback, rows = batch.feedback[rows.start : rows.start + done], rows[done:]
                top = self.top(wanted) if out.t[done - 1] % wanted.every == 0 else []
                yield Answers(now.S, now.graph, out.t[:done], feedback, now.fields, out, top)
            if isinstance(fault, Full):
                self.now.grow()
            elif isinstance(fault, OutOfRange) and self.S.scalar_dtype is np.float64:
                unwidened = {rows.start: self.now}
                self.widen()
            elif fault is not None:
                self.now = unwidened.get(rows.start, self.now)
                yield Refusal(rows.start, fault if isinstance(fault, DataError) else DataError(NOT_FINITE))
                rows = rows[1:]

    def at_once(self, count: int, wanted: Wanted, alone: bool) -> int:
        """How many trials to run in one call: few enough that their answers, and a signal, do not wait long."""
        if "top" in wanted.fields:  # which Python reads, between two calls
            count = min(count, wanted.every - self.t % wanted.every if alone else 1)
        return min(count, max(self.pace, 1 + (2**25 if self.S.scalar_dtype is np.float64 else 2**12) // self.cost))

    @property
    def cost(self) -> int:
        return self.now.graph.cost * self.now.fields.effort + 10

    def fill(self, out: Columns, batch: Batch, start: int, keys: Sequence[bytes] | None, reads: bool) -> None:
        """Fill `out` with one call of the loop for each run of trials that have the same key."""
        wide, count, done = self.now.form.wide, len(out.loss), 0
        run, work = self.loops[wide, reads], count * self.cost
        while done < count:
            end = count
            if keys is not None:
                self.select(key := keys[start + done])
                end = done + 1
                while end < count and keys[start + end] == key:
                    end += 1
            if self.now.form.wide != wide or run(work, *self.now.arguments(reads), batch, start, end, out) < end:
                return
            done, work = end, 0

    def fill_keyed(self, out: Columns, batch: Batch, start: int, keys: Sequence[bytes], reads: bool) -> bool:
        """Fill `out` with one call for all the keys. False if their states are large, or the loop is not compiled."""
        now, run, keys = self.now, self.keyed[reads], keys[start : start + len(out.loss)]
        if len(keys) < MANY_TRIALS or now.size > LARGE_STATE or now.form != Form() or run.never:
            return False
        names, states = keyed.gathered(now, self.shelve(), keys, self.blank(), self.seed_of)
        args = *now.arguments(reads), batch, start, out, states
        if len(states.rows) < MANY_TRIALS or not run.ready(len(keys) * self.cost, *args):
            return False
        try:
            run(0, *args)
        finally:
            done = int(out.counts[loop.DONE])
            for row in range(states.rows[:done].max(initial=-1) + 1):
                self.shelf.put(names[row], states.table[row].tobytes())
            self.key = keys[min(done, len(keys) - 1)]  # whose trial was refused, if any was
            self.reload()
        return True

    def step(self, batch: Batch, wanted: Wanted) -> Answers:
        """Run a batch of one trial, and raise if it is refused."""
        (answers,) = self.run(batch, wanted)
        if isinstance(answers, Refusal):
            raise answers.error
        return answers

    def read(self, wanted: Wanted) -> Answers:
        """Read fields from the current weights, without a trial."""
        now = self.now
        out = columns(now.S, now.graph, now.fields, wanted, 1)
        self.readers[now.form.wide](now.graph.cost, now.S, now.graph.plan, now.learner, now.reader, out, 0)
        return Answers(now.S, now.graph, np.zeros(1, np.int64), np.zeros(1, bool), now.fields, out, self.top(wanted))

    def marginals(self) -> Array:
        return self.read(Wanted(("marginals",))).out.marginals[0]  # type: ignore[no-any-return]

    def top(self, wanted: Wanted) -> list[Any]:
        if "top" not in wanted.fields:
            return []
        from pkcore.ranking import top

        with np.errstate(all="ignore"), jit.scope(self.S):
            return [top(self.S, self.graph, self.learner.members()[heaviest(self.S, self.learner)], wanted.top)]
