"""Sections 7 and 8: Bayes and Hedge against the best fixed path."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import partial
from typing import NamedTuple

import numpy as np

from pkcore import Array, Backend, Batch, Bound, Graph, Hindsight, Scalar

BEST = "against the best fixed path"
CYCLIC, UNEVEN = "the graph has cycles", "the prior is not uniform over paths"
TUNED = "tuned bound"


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


class Scales:
    """What the bounds need of the trials' losses: B_t is the range of the paths' in trial t."""

    def __init__(self, paths: Hindsight) -> None:
        self.paths, self.T = paths, 0
        self.V = self.B = self.F = paths.zero
        """ΣB_t², the largest B_t, and the most that the floor of a tuned learner's Δ can have been."""

    def add(self, least: Array, greatest: Array, largest: Array) -> None:
        B, floors = greatest - least, np.maximum(np.maximum(-least, greatest), largest) / 2**10
        self.T, self.V = self.T + len(B), self.V + (B * B).sum()
        self.B, self.F = max(self.B, B.max()), max(self.F, floors.max())

    def tuned_regret(self, mixed: bool) -> Scalar:
        """Of a tuned learner that forgets nothing or, with a referee's regret too, of a mix of up to six with one."""
        S = self.paths.S
        H, ln_6 = max(self.paths.ln_N, S.ln(S.weight(S.number(2)))), S.ln(S.weight(S.number(6)))
        roots = H**0.5 + mixed * ln_6**0.5
        return S.number("1.07") * roots * self.V**0.5 + S.number("4.27" if mixed else "2.14") * (self.B + self.F)


class Routes:
    def __init__(self, graph: Graph, S: Backend) -> None:
        self.graph, self.S, self.paths = graph, S, Hindsight(graph, S)
        self.scales, self.outside = Scales(self.paths), ""

    def observe_many(self, batch: Batch, rows: Array) -> None:
        if self.graph.cyclic:
            return
        self.paths.add(batch, rows)
        self.scales.add(*self.paths.ranges(batch, rows))
        if not self.outside:
            start = batch.x_ends[rows[0]]
            x = batch.x[start : batch.x_ends[rows[-1] + 1]]
            places = start + np.flatnonzero((x < 0) | (x > 1))
            for place in places[np.isin(batch.x_ends.searchsorted(places, "right") - 1, rows)][:1]:
                self.outside = f"a loss of {batch.x[place]:.6g} lies outside [0, 1]"


class Hedge(Routes):
    def __init__(self, graph: Graph, S: Backend, eta: Scalar, D: Fraction, share: Fraction | None) -> None:
        super().__init__(graph, S)
        self.eta, self.D, self.share = eta, D, share

    def bounds(self) -> Iterator[Bound]:
        if self.graph.cyclic or not self.eta:
            yield Bound("fixed share" if self.share else "Theorem 3", None, CYCLIC if self.eta else "the rate is 0")
            return
        S, best, ln_beta = self.S, self.paths.best(self.eta), -self.eta * self.S.number(self.D)
        hoeffding = best + self.eta * self.scales.V / 8
        if self.share:
            yield Bound(
                "fixed share", hoeffding - self.scales.T * S.ln(S.weight(S.number(1 - self.share))) / self.eta, BEST
            )
            return
        deepest = 0 - self.paths.least(np.full(len(self.graph.inputs), S.number(-1), S.scalar_dtype))
        name = "Theorem 3, (8.3)" if S.number(self.D) >= deepest else "Theorem 3"
        shallow = f"the depth is below the graph's, {self.graph.depth()}" * (self.graph.depth() > self.D)
        if unmet := self.outside or shallow:
            yield Bound(name, None, unmet)
        else:
            rest = 1 - S.ratio(S.exp(ln_beta), S.one) if -ln_beta > 1e-4 else -ln_beta * (1 + ln_beta / 2)  # ≤ 1 − β
            yield Bound(name, -ln_beta / rest * best, BEST)
        yield Bound("Hoeffding's bound", hoeffding, BEST)


class SelfTuning(Routes):
    def __init__(self, graph: Graph, S: Backend, name: str, regret: Callable[[Scales], Scalar]) -> None:
        super().__init__(graph, S)
        self.name, self.regret = name, regret

    def bounds(self) -> Iterator[Bound]:
        if self.graph.cyclic or self.graph.prior != "paths":
            yield Bound(self.name, None, CYCLIC if self.graph.cyclic else UNEVEN)
        else:
            yield Bound(self.name, self.paths.least(self.paths.L) + self.regret(self.scales), BEST)


class NoTheorem(NamedTuple):
    why: str

    def observe_many(self, batch: Batch, rows: Array) -> None:
        pass

    def bounds(self) -> Iterator[Bound]:
        yield Bound("theorems", None, self.why)


def adahedge(graph: Graph, S: Backend) -> SelfTuning:
    """A regret of at most √(V ln N) + B(4/3·ln N + 2)."""

    def regret(scales: Scales) -> Scalar:
        ln_N = scales.paths.ln_N
        return (scales.V * ln_N) ** 0.5 + scales.B * (ln_N * 4 / 3 + 2)

    return SelfTuning(graph, S, "AdaHedge's bound", regret)


def hedge(
    graph: Graph,
    S: Backend,
    *,
    eta: Fraction | None = None,
    beta: Fraction | None = None,
    depth: Fraction | None = None,
    discount: Fraction | None = None,
    share: Fraction | None = None,
) -> Hedge | SelfTuning | NoTheorem:
    """Theorem 3 for losses in [0, 1]; for any losses, a regret of at most ln(1/W₁)/η + ηV/8, or its tuned form."""
    if discount is not None and discount < 1:
        return NoTheorem("none holds for a discount below 1")
    if eta is None and beta is None:
        return SelfTuning(graph, S, TUNED, partial(Scales.tuned_regret, mixed=discount is None))
    D = depth or Fraction(1 if graph.cyclic else graph.depth() or 1)
    rate = S.number(eta) if beta is None else -S.ln(S.weight(S.number(beta))) / S.number(D)
    return Hedge(graph, S, rate, D, share)
