"""Sections 7 and 8: Bayes and Hedge against the best fixed path."""

from collections.abc import Iterator
from fractions import Fraction
from functools import reduce

import numpy as np

from pkcore import Array, Backend, Batch, Bound, Graph, Hindsight, Scalar

BEST = "against the best fixed path"
CYCLIC = "the graph has cycles"


class Bayes:
    def __init__(self, graph: Graph, S: Backend) -> None:
        self.S, self.paths = S, Hindsight(graph, S)

    def observe_many(self, batch: Batch, rows: Array) -> None:
        self.paths.add(batch, rows, factors=True)

    def bounds(self) -> Iterator[Bound]:
        one = self.S.number(1)
        yield Bound("Theorem 2, equality", self.paths.mixed(one), "the mixture of all paths", equality=True)
        yield Bound("Theorem 2", self.paths.best(one), BEST)


def bayes(graph: Graph, S: Backend) -> Bayes:
    """Theorem 2: ∏ a_t = Σ_P W_{1,P}·Pr(X_1 … X_T | P), which is at least its largest term."""
    return Bayes(graph, S)


class Ranges:
    """The total losses, and the ranges B_t of each trial's path losses."""

    def __init__(self, graph: Graph, S: Backend) -> None:
        self.graph, self.S, self.paths = graph, S, Hindsight(graph, S)
        self.squares = self.widest = self.paths.zero
        self.outside = ""

    def observe_many(self, batch: Batch, rows: Array) -> None:
        if self.graph.cyclic:
            return
        self.paths.add(batch, rows)
        B, start = self.paths.ranges(batch, rows), batch.x_ends[rows[0]]
        self.squares += (B * B).sum()
        self.widest = reduce(self.S.larger, B if B.dtype.hasobject else [B.max()], self.widest)
        if not self.outside:
            x = batch.x[start : batch.x_ends[rows[-1] + 1]]
            places = start + np.flatnonzero((x < 0) | (x > 1))
            for place in places[np.isin(batch.x_ends.searchsorted(places, "right") - 1, rows)][:1]:
                self.outside = f"a loss of {batch.x[place]:.6g} lies outside [0, 1]"


class Hedge(Ranges):
    def __init__(self, graph: Graph, S: Backend, eta: Scalar, D: Fraction) -> None:
        super().__init__(graph, S)
        self.eta, self.D = eta, D

    def bounds(self) -> Iterator[Bound]:
        if self.graph.cyclic or not self.eta:
            yield Bound("Theorem 3", None, CYCLIC if self.graph.cyclic else "the rate is 0")
            return
        S, best, ln_beta = self.S, self.paths.best(self.eta), -self.eta * self.S.number(self.D)
        deepest = 0 - self.paths.least(np.full(len(self.graph.inputs), S.number(-1), S.scalar_dtype))
        name = "Theorem 3, (8.3)" if S.number(self.D) >= deepest else "Theorem 3"
        shallow = f"the depth is below the graph's, {self.graph.depth()}" * (self.graph.depth() > self.D)
        if unmet := self.outside or shallow:
            yield Bound(name, None, unmet)
        else:
            yield Bound(name, -ln_beta / (1 - S.ratio(S.exp(ln_beta), S.one)) * best, BEST)
        yield Bound("Hoeffding's bound", best + self.eta * self.squares / 8, BEST)


class AdaHedge(Ranges):
    def bounds(self) -> Iterator[Bound]:
        if self.graph.prior != "paths":
            yield Bound("AdaHedge's bound", None, "the prior is not uniform over paths")
            return
        ln_N = self.paths.ln_N
        regret = (self.squares * ln_N) ** 0.5 + self.widest * (ln_N * 4 / 3 + 2)
        yield Bound("AdaHedge's bound", self.paths.least(self.paths.L) + regret, BEST)


def hedge(
    graph: Graph,
    S: Backend,
    *,
    eta: Fraction | None = None,
    beta: Fraction | None = None,
    depth: Fraction | None = None,
) -> Hedge | AdaHedge:
    """Theorem 3 for losses in [0, 1]; for any losses, a regret of at most ln(1/W₁)/η + η·ΣB_t²/8."""
    D = depth or Fraction(1 if graph.cyclic else graph.depth() or 1)
    if beta is not None:
        return Hedge(graph, S, -S.ln(S.weight(S.number(beta))) / S.number(D), D)
    return AdaHedge(graph, S) if eta is None else Hedge(graph, S, S.number(eta), D)
