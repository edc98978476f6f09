"""A learner with its totals, and the running of batches through the loop."""

from collections.abc import Callable, Collection, Iterator
from typing import Any, NamedTuple

import numpy as np

from pkcore import jit
from pkcore.errors import DataError, Full, OutOfRange, UsageError, suggestion
from pkcore.learning import loop
from pkcore.learning.answers import AFTER, BEFORE, PATHS, Answers, columns
from pkcore.learning.readouts import Reader, read_after
from pkcore.learning.totals import TRIALS, Totals, tally
from pkcore.learning.trials import Batch, Fields
from pkcore.numbers.selective import Heaviest
from pkcore.protocols import Backend, Graph, Learner

Factory = Callable[[Graph, Backend], tuple[Learner, Fields]]
FEW_EDGES = 100


class Refusal(NamedTuple):
    """A trial that changed nothing."""

    row: int
    error: DataError


class Engine:
    def __init__(self, graph: Graph, factory: Factory, S: Backend, seed: int) -> None:
        if "divide" not in S.properties:
            raise UsageError(f"the semiring {type(S).__name__} cannot divide, which learning needs")
        self.given, self.factory, self.seed, self.origin = graph, factory, np.uint64(seed % 2**64), S
        self.growths = 0
        self.build(S)

    def build(self, S: Backend) -> None:
        self.S = S
        self.learner: Any
        self.learner, self.fields = self.factory(self.given, S)
        self.graph = graph = self.fields.graph or self.given
        for _ in range(self.growths):
            self.grow()
        self.totals = Totals(np.zeros(2, np.int64), tally(S, 1))
        flow, scratch = np.zeros((2, len(graph.labels)), S.scalar_dtype)
        self.reader = Reader(Heaviest(S, S.zero, S.one), graph.labels, graph.longest, self.seed, flow, scratch)
        # Without read-outs the loop compiles in half the time, so that is a version of its own.
        self.loops = {reads: jit.Tiered(loop.run) for reads in (False, True)}
        self.read_after = jit.Tiered(read_after)

    @property
    def t(self) -> int:
        return int(self.totals.counts[TRIALS])

    def chosen(self, emit: Collection[str] | None) -> list[str]:
        """The fields of an answer: those asked for, or the default."""
        offered = [field for field in BEFORE + AFTER if field != "prediction" or field in self.fields.answers]
        if len(self.learner.members()) > 1:
            offered.remove("entropy")
        if not self.learner.members():
            offered = [field for field in offered if field not in PATHS + AFTER]
        if emit is None:
            emit = [*self.fields.answers, *["weights"] * (len(self.graph.edges) <= FEW_EDGES)]
            if self.fields.routes and self.graph.revisits:
                emit = [field for field in emit if field != "path" or not self.graph.cyclic] + ["simple_path"]
            return [field for field in offered if field in emit]
        for field in emit:
            if field not in offered:
                raise UsageError(f"this learner has no {field!r} to emit; {suggestion(field, offered)}")
        return list(dict.fromkeys(emit))

    def run(self, batch: Batch, emit: Collection[str], every: int = 1) -> Iterator[Answers | Refusal]:
        """Answers in order. Trials after a refused one are run only if the caller goes on."""
        reads = any(field in PATHS + AFTER for field in emit)
        start, count = 0, len(batch.feedback)
        while start < count:
            batch = self.converted(batch)
            out, t, fault = columns(self.S, self.graph, self.fields.symbols, emit, count - start, every), self.t, None
            args = self.S, self.graph.plan, self.learner, self.totals, batch, start, out, self.reader if reads else None
            try:
                self.loops[reads](len(out.loss) * (self.graph.cost * self.fields.effort + 10), *args)
            except (DataError, OutOfRange, Full) as error:
                fault = error
            if done := int(out.counts[loop.DONE]):
                yield Answers(
                    self.S,
                    self.graph,
                    range(t + 1, t + 1 + done),
                    batch.feedback[start : start + done],
                    self.fields,
                    out,
                )
                start += done
            if isinstance(fault, Full):
                self.grow()
                self.growths += 1
            elif isinstance(fault, OutOfRange) and self.S.scalar_dtype is np.float64:
                self.widen()
            elif fault is not None:
                yield Refusal(start, fault if isinstance(fault, DataError) else DataError("the answer is not finite"))
                start += 1

    def read(self, emit: Collection[str]) -> Answers:
        """What can be read from the current weights."""
        out = columns(self.S, self.graph, self.fields.symbols, emit, 1, 1)
        args = self.S, self.graph.plan, self.learner, self.reader
        self.read_after(self.graph.cost, *args, out, 0)
        return Answers(self.S, self.graph, range(self.t + 1, self.t + 2), np.zeros(1, bool), self.fields, out)

    def peek(self, batch: Batch, emit: Collection[str]) -> Answers | Refusal:
        """The answer to one trial without feedback, which is then forgotten."""
        t = self.t
        (answers,) = self.run(batch, emit)
        self.totals.counts[TRIALS] = t
        return answers

    def grow(self) -> None:
        self.learner = self.learner.grown()  # only a learner that raises Full has it

    def widen(self) -> None:
        from pkcore.learning.widen import carry
        from pkcore.numbers.multiprecision import unbounded

        old, to = (self.learner, self.totals), unbounded()
        self.build(to)
        carry(self.origin, to, old, (self.learner, self.totals))

    def converted(self, batch: Batch) -> Batch:
        if self.S is self.origin:
            return batch
        from pkcore.learning.widen import widened

        to: Any = self.S
        x, y, extra = (widened(self.origin, to, array) for array in (batch.x, batch.y, batch.extra))
        return batch._replace(x=x, y=y, extra=extra)
