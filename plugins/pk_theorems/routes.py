"""Sections 7 and 8: Bayes and Hedge against the best fixed path."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import partial
from typing import NamedTuple

import numpy as np

from pkcore import Array, Backend, Batch, Bound, Graph, Hindsight, Scalar

BEST = "against the best fixed path"
CYCLIC, UNEVEN, NO_RATE = "the graph has cycles", "the prior is not uniform over paths", "the rate is 0"
TUNED = "tuned bound"


class Bayes:
    """Theorem 2: ∏ a_t = Σ_P W_{1,P}·Pr(X_1 … X_T | P), which is at least its largest term."""

    def __init__(self, graph: Graph, S: Backend) -> None:
        self.S, self.paths = S, Hindsight(graph, S)

    def observe_many(self, batch: Batch, rows: Array) -> None:
        self.paths.add(batch, rows, factors=True)

    def bounds(self) -> Iterator[Bound]:
        one = self.S.number(1)
        yield Bound("Theorem 2, equality", self.paths.mixed(one), "the mixture of all paths", equality=True)
        yield Bound("Theorem 2", self.paths.best(one), BEST)


class Ranges:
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
        """Of a tuned learner without a discount or, if `mixed`, of a mix of up to six that has such a member."""
        S = self.paths.S
        H, ln_6 = max(self.paths.ln_N, S.ln(S.weight(S.number(2)))), S.ln(S.weight(S.number(6)))
        roots = H**0.5 + mixed * ln_6**0.5
        return S.number("1.07") * roots * self.V**0.5 + S.number("4.27" if mixed else "2.14") * (self.B + self.F)


class Routes:
    """Follows the losses, for a subclass that has `bounds`."""

    def __init__(self, graph: Graph, S: Backend) -> None:
        self.graph, self.S, self.paths = graph, S, Hindsight(graph, S)
        self.ranges = Ranges(self.paths)

    def observe_many(self, batch: Batch, rows: Array) -> None:
        if self.graph.cyclic:
            return
        self.paths.add(batch, rows)
        self.ranges.add(*self.paths.ranges(batch, rows))


class Hedge(Routes):
    def __init__(self, graph: Graph, S: Backend, eta: Scalar, D: Fraction) -> None:
        super().__init__(graph, S)
        self.eta, self.D = eta, D
        self.outside: Scalar | None = None
        """The first loss that was not in [0, 1]."""

    def observe_many(self, batch: Batch, rows: Array) -> None:
        super().observe_many(batch, rows)
        if self.outside is None:
            self.outside = first_outside(batch, rows)

    def bounds(self) -> Iterator[Bound]:
        if self.graph.cyclic or not self.eta:
            yield Bound("Theorem 3", None, CYCLIC if self.eta else NO_RATE)
            return
        best = self.paths.best(self.eta)
        yield self.theorem_3(best)
        yield Bound("Hoeffding's bound", best + self.eta * self.ranges.V / 8, BEST)

    def theorem_3(self, best: Scalar) -> Bound:
        """ln(1/β)/(1 − β) times `best`, where β = e^(−ηD). It is (8.3) if no path has more than D inputs."""
        S, D = self.S, self.S.number(self.D)
        longest = -self.paths.least(np.full(len(self.graph.inputs), S.number(-1), S.scalar_dtype))
        name = "Theorem 3, (8.3)" if longest <= D else "Theorem 3"
        if self.outside is not None:
            return Bound(name, None, f"a loss of {self.outside:.6g} lies outside [0, 1]")
        if self.graph.depth() > self.D:
            return Bound(name, None, f"the depth is below the graph's, {self.graph.depth()}")
        x = self.eta * D  # ln(1/β). Near 0 the subtraction would cancel, and the series is below 1 − β.
        return Bound(name, x / (1 - S.ratio(S.exp(-x), S.one) if x > 1e-4 else x * (1 - x / 2)) * best, BEST)


def first_outside(batch: Batch, rows: Array) -> Scalar | None:
    start = batch.x_ends[rows[0]]
    x = batch.x[start : batch.x_ends[rows[-1] + 1]]
    places = start + np.flatnonzero((x < 0) | (x > 1))
    places = places[np.isin(batch.x_ends.searchsorted(places, "right") - 1, rows)]  # not those of refused rows
    return batch.x[places[0]] if len(places) else None


class FixedShare(Routes):
    def __init__(self, graph: Graph, S: Backend, eta: Scalar, share: Fraction) -> None:
        super().__init__(graph, S)
        self.eta, self.share = eta, share

    def bounds(self) -> Iterator[Bound]:
        """Hoeffding's bound for the member that never restarts, whose prior is (1 − share)^T."""
        if self.graph.cyclic or not self.eta:
            yield Bound("fixed share", None, CYCLIC if self.eta else NO_RATE)
            return
        ln_prior = self.ranges.T * self.S.ln(self.S.weight(self.S.number(1 - self.share)))
        yield Bound("fixed share", self.paths.best(self.eta) + self.eta * self.ranges.V / 8 - ln_prior / self.eta, BEST)


class SelfTuning(Routes):
    def __init__(self, graph: Graph, S: Backend, name: str, regret: Callable[[Ranges], Scalar]) -> None:
        super().__init__(graph, S)
        self.name, self.regret = name, regret

    def bounds(self) -> Iterator[Bound]:
        if self.graph.cyclic or self.graph.prior != "paths":
            yield Bound(self.name, None, CYCLIC if self.graph.cyclic else UNEVEN)
        else:
            yield Bound(self.name, self.paths.least(self.paths.L) + self.regret(self.ranges), BEST)


class NoTheorem(NamedTuple):
    why: str

    def observe_many(self, batch: Batch, rows: Array) -> None:
        pass

    def bounds(self) -> Iterator[Bound]:
        yield Bound("theorems", None, self.why)


def adahedge(graph: Graph, S: Backend) -> SelfTuning:
    """A regret of at most √(V ln N) + B(4/3·ln N + 2)."""

    def regret(ranges: Ranges) -> Scalar:
        ln_N = ranges.paths.ln_N
        return (ranges.V * ln_N) ** 0.5 + ranges.B * (ln_N * 4 / 3 + 2)

    return SelfTuning(graph, S, "AdaHedge's bound", regret)


def hedge(
    graph: Graph,
    S: Backend,
    *,
    eta: Fraction | None,
    beta: Fraction | None,
    depth: Fraction | None,
    discount: Fraction | None,
    share: Fraction | None,
) -> Routes | NoTheorem:
    """Theorem 3 for losses in [0, 1]; for any losses, a regret of at most ln(1/W₁)/η + ηV/8, or its tuned form."""
    if discount is not None and discount < 1:
        return NoTheorem("none holds for a discount below 1")
    if eta is None and beta is None:
        return SelfTuning(graph, S, TUNED, partial(Ranges.tuned_regret, mixed=discount is None))
    D = depth or Fraction(1 if graph.cyclic else graph.depth() or 1)
    rate = S.number(eta) if beta is None else -S.ln(S.weight(S.number(beta))) / S.number(D)
    return FixedShare(graph, S, rate, share) if share else Hedge(graph, S, rate, D)
