"""Section 5.2: by convexity, EG's regret is at most that of Hedge on the losses λ′·x.

An activation lies between the least and the greatest sum along a path, so λ′ lies between its values at those two.
"""

from collections.abc import Iterator
from fractions import Fraction

import numpy as np

import pkcore
from pk_theorems.routes import CYCLIC, NO_RATE, TUNED, UNEVEN, NoTheorem, Ranges
from pkcore import Backend, Bound, Graph, Hindsight, Loss, Scalar, Trial, spread


class EG:
    """Only where each path reads one input is a path's loss a sum over its inputs, so that the best can be found."""

    def __init__(self, graph: Graph, S: Backend, loss: Loss, eta: Fraction | None) -> None:
        self.graph, self.S, self.loss, self.eta = graph, S, loss, eta
        self.paths, self.prior = Hindsight(graph, S), graph.start(S)
        self.ranges, self.of_prior = Ranges(self.paths), self.paths.zero
        ones = np.full(len(graph.inputs), S.number(1), S.scalar_dtype)
        self.experts = self.paths.least(ones) == 1 == -self.paths.least(-ones)

    def observe(self, trial: Trial) -> None:
        S, y, x = self.S, trial.y, spread(trial.at, trial.x, self.paths.zero, np.empty_like(self.paths.L))
        if self.experts:
            self.paths.L += [self.loss.value(S, x_i, y) for x_i in x]
        else:
            self.of_prior += self.loss.value(S, self.graph.plan.expect(S, self.prior, trial.at, trial.x), y)
        least, greatest = self.paths.least(x), -self.paths.least(-x)
        steepest = max(abs(self.loss.slope(S, a, y)) for a in (least, greatest))
        self.ranges.add(*np.array([[least], [greatest], [np.abs(x).max(initial=0)]]) * steepest)

    def bounds(self) -> Iterator[Bound]:
        against, paths = "against the best input" if self.experts else "against the prior's own weights", self.paths
        if self.eta is None:
            best: Scalar = paths.least(paths.L) if self.experts else self.of_prior
            yield Bound(TUNED, best + self.ranges.tuned_regret(mixed=True), against)
        else:
            eta = self.S.number(self.eta)
            best = paths.best(eta) if self.experts else self.of_prior
            yield Bound("Hoeffding's bound", best + eta * self.ranges.V / 8, against)


def eg(graph: Graph, S: Backend, *, eta: Fraction | None, loss: str, normalized: bool) -> EG | NoTheorem:
    """Hedge's bounds, for the steepest λ′ that any weights could have had."""
    if graph.cyclic:
        return NoTheorem(CYCLIC)
    if not normalized:
        return NoTheorem("none is stated for normalized=false")
    if eta == 0:
        return NoTheorem(NO_RATE)
    if eta is None and graph.prior != "paths":
        return NoTheorem(UNEVEN)
    return EG(graph, S, pkcore.loss(loss, S), eta)
