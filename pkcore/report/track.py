"""What a report follows of one key's learner: its loss, regret, marginals and bound."""

import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from pkcore.errors import DataError
from pkcore.guarantees import Guarantees
from pkcore.hindsight import Bound
from pkcore.learning.engine import Engine
from pkcore.learning.sequence import Trials
from pkcore.learning.totals import Summary
from pkcore.model import Model
from pkcore.protocols import Array
from pkcore.report.history import History, Point, heaviest, plain

INPUTS = 2**15
"""A point keeps the marginals of only so many inputs, the heaviest."""
SLOW_TRIALS, SLOW_WORK = 20_000, 2**28
"""A bound that costs far more than learning is followed for so many trials, or for so many edges in all of them."""
SLOW_POINTS = 8
"""Such a bound is computed for this many first points, and then for one point in this many."""


def no_bound(why: str) -> Bound:
    return Bound("", None, why)


class RunningBound:
    """The tightest of a learner's bounds on the trials so far, for as long as it can be followed."""

    def __init__(self, model: Model, rule: Sequence[str] | None, most_slow: float) -> None:
        self.guarantees, self.inputs = Guarantees(model, rule=rule), len(model.engine.graph.inputs)
        self.most_slow, self.slow, self.with_feedback = most_slow, 0, 0
        self.ended: Bound | None = None

    def observe(self, trials: Trials, rows: Array) -> None:
        if self.ended:
            return
        self.slow += self.count_slow(trials, rows)
        self.with_feedback += int(trials.batch.feedback[rows].sum())
        if self.slow > self.most_slow:
            self.ended = no_bound("it is slow to compute, and was given up; see --whole-bound")
            return
        try:
            self.guarantees.follow(trials, rows)
        except DataError as error:  # the bound has left the range of the arithmetic, but the trials are sound
            self.ended = no_bound(str(error))

    def count_slow(self, trials: Trials, rows: Array) -> int:
        """The trials for which the bound runs in Python, or sweeps a graph of which they touch under 1%."""
        if not self.guarantees.takes_many(trials):
            return len(rows)
        values = trials.batch.x_ends[rows + 1] - trials.batch.x_ends[rows]
        return int((100 * np.maximum(values, 1) < self.inputs)[trials.batch.feedback[rows]].sum())

    def tightest(self, with_feedback: int) -> Bound:
        """Or else why there is none, for a learner that has had that many trials with feedback."""
        if self.ended:
            return self.ended
        if with_feedback != self.with_feedback:
            return no_bound("the learner has had trials that this report did not see")
        try:
            bounds = [bound for bound in self.guarantees.bounds() if not bound.equality]
        except DataError as error:
            bounds = [no_bound(str(error))]
        if finite := [bound for bound in bounds if not math.isnan(plain(bound.value))]:
            return min(finite, key=lambda bound: plain(bound.value))
        unmet = [bound for bound in bounds if bound.value is None]
        if unmet and len(unmet) == len(bounds):  # a hypothesis that has failed stays so
            self.ended = unmet[0]
        return unmet[0] if unmet else no_bound("none is finite")


class Track:
    def __init__(self, model: Model, key: bytes, rule: Sequence[str] | None, whole_bound: bool) -> None:
        self.model, self.key, graph = model, key, model.engine.graph
        self.cost = max(graph.cost, len(graph.inputs))
        limited = not whole_bound and model.engine.origin.scalar_dtype is np.float64
        self.running = RunningBound(model, rule, min(SLOW_TRIALS, SLOW_WORK // self.cost) if limited else math.inf)
        self.history = History(self.point(), self.cost)
        self.losses = History(self.history.points[0])
        """On a large graph, which gets few whole points, there are more that have the loss alone."""

    @property
    def engine(self) -> Engine:
        """With this key's learner in place."""
        self.model.engine.select(self.key)
        return self.model.engine

    def histories(self, values: int) -> Iterator[tuple[History, Callable[[], Point]]]:
        """Each with the function that makes its next point, for trials of that many values."""
        self.history.pace(self.cost, values)
        yield self.history, self.next_point
        if self.history.most < self.losses.most:
            yield self.losses, self.loss_point

    def points(self) -> list[Point]:
        found = {point.time: point for point in (*self.losses.points, *self.history.ending(self.point()))}
        return [found[time] for time in sorted(found)]

    def point(self, with_bound: bool = True) -> Point:
        totals, marginals = self.summary(), self.marginals()
        at = heaviest(marginals, INPUTS) if len(marginals) > INPUTS else np.arange(len(marginals))
        loss, best, bound = map(plain, (totals.loss, totals.best_loss, self.bound().value if with_bound else None))
        return Point(totals.trials, totals.with_feedback, loss, best, bound, at, marginals[at])

    def next_point(self) -> Point:
        count = len(self.history.points)
        return self.point(with_bound=not self.running.slow or count < SLOW_POINTS or count % SLOW_POINTS == 0)

    def loss_point(self) -> Point:
        totals = self.summary(regret=False)
        return Point(totals.trials, totals.with_feedback, plain(totals.loss))

    def summary(self, regret: bool = True) -> Summary:
        return self.engine.now.summary(regret)

    def bound(self) -> Bound:
        return self.running.tightest(self.summary(regret=False).with_feedback)

    def marginals(self) -> Array:
        if not self.engine.learner.members():
            return np.empty(0)
        return np.asarray(self.engine.marginals(), float)

    def flows(self) -> Array | None:
        """By edge of the plan. Reading the marginals leaves them in the engine's reader."""
        return self.engine.now.reader.flow.astype(float) if len(self.marginals()) else None
