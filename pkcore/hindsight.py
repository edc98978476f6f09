"""What a theorem states, and the fixed paths that it measures a learner against."""

import math
from collections.abc import Iterable
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np

from pkcore import jit
from pkcore.learning.trials import Batch, Trial, input_of, trial_of
from pkcore.numbers.selective import Heaviest, Shortest
from pkcore.plans import evaluate, evaluated, restart, spread
from pkcore.protocols import Array, Backend, Graph, Plan, Scalar, Semiring


class Bound(NamedTuple):
    name: str
    value: Scalar | None
    """What the learner's total loss is at most. None if a hypothesis is not met."""
    note: str
    """What it is measured against, or else the hypothesis that is not met."""
    equality: bool = False


class Theorem(Protocol):
    """It sees the trials, and never the learner. In place of `observe` it may have `observe_many(batch, rows)`."""

    def observe(self, trial: Trial) -> None:
        """Take in a trial with feedback."""

    def bounds(self) -> Iterable[Bound]:
        """For the trials so far."""


class MaxProduct:
    """A backend whose sums keep only their heaviest term."""

    scalar_dtype = object  # which keeps a plan from its shortcuts in plain doubles

    def __init__(self, S: Backend) -> None:
        heaviest = Heaviest(S, S.zero, S.one)
        self.S, self.plus, self.star = S, heaviest.plus, heaviest.star

    def __getattr__(self, name: str) -> Any:
        return getattr(self.S, name)


class Hindsight:
    """Values are per input, and a path's is the sum of its inputs'. `L` is each input's total loss."""

    def __init__(self, graph: Graph, S: Backend) -> None:
        self.graph, self.S, self.zero = graph, S, S.rounded(S.number(0))
        self.L = np.full(len(graph.inputs), self.zero, S.scalar_dtype)
        self.shortest, self.sweep = Shortest(math.inf, self.zero), jit.Tiered(evaluated)
        self.adding, self.ranging = jit.Tiered(add_up), jit.Tiered(ranges)

    def add(self, batch: Batch, rows: Array, factors: bool = False) -> None:
        """These trials' losses, or −ln of their factors."""
        self.adding(len(rows) * len(batch.x) / len(batch.y) / 2, self.S, batch, rows, factors, self.L)

    @cached_property
    def work(self) -> Any:
        return self.graph.workspace(self.shortest)

    def least(self, x: Array) -> Scalar:
        return self.sweep(self.graph.cost, self.shortest, self.graph.plan, self.work, x)

    def ranges(self, batch: Batch, rows: Array) -> Array:
        """Three rows, with for each trial the least sum along a path, the greatest, and the largest size of a value."""
        full, out = np.empty_like(self.L), np.full((3, len(rows)), self.zero, self.L.dtype)
        self.ranging(2 * len(rows) * self.graph.cost, self.shortest, self.graph.plan, self.work, batch, rows, full, out)
        return out

    @cached_property
    def ln_N(self) -> Scalar:
        return self.S.ln(evaluate(self.S, self.graph, np.full(len(self.L), self.S.one, self.S.dtype)))

    @cached_property
    def ln_total(self) -> Scalar:
        return self.S.ln(self.graph.plan.total(self.S, self.graph.start(self.S)))

    def best(self, eta: Scalar) -> Scalar:
        """min_P L_P + ln(1/W_{1,P})/η"""
        if self.graph.prior == "paths":
            return self.least(self.L) + self.ln_N / eta
        return self.mixed(eta, MaxProduct(self.S))

    def mixed(self, eta: Scalar, R: Any = None) -> Scalar:
        """−ln(Σ_P W_{1,P}·e^(−η·L_P))/η"""
        S, R = self.S, R or self.S
        b = np.fromiter((S.exp(-eta * L) if math.inf > L else S.zero for L in self.L), S.dtype, len(self.L))
        restart(R, self.graph, W := self.graph.start(R), b)
        return (self.ln_total - S.ln(self.graph.plan.total(R, W))) / eta


def add_up(S: Backend, batch: Batch, rows: Array, factors: bool, L: Array) -> None:
    for row in rows:
        trial = trial_of(batch, row)
        for j in range(len(trial.x)):
            L[input_of(trial, j)] += -S.ln(S.weight(trial.x[j])) if factors else trial.x[j]


def ranges(R: Semiring, G: Plan, work: Any, batch: Batch, rows: Array, full: Array, out: Array) -> None:
    for k in range(len(rows)):
        trial = trial_of(batch, rows[k])
        x = spread(trial.at, trial.x, R.one, full)
        out[0, k] = G.evaluate(R, work, x)
        for i in range(len(x)):
            out[2, k], full[i] = max(out[2, k], abs(x[i])), -x[i]
        out[1, k] = 0 - G.evaluate(R, work, full)
