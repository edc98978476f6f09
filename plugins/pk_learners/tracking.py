"""Two ways for Hedge at a fixed rate to follow a best path that changes."""

import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from pkcore import (
    Array,
    Backend,
    Graph,
    LossUpdate,
    Plan,
    Scalar,
    Tally,
    Trial,
    Weight,
    Weights,
    add,
    input_of,
    remembered,
    spread,
    tally,
    transient,
)


@transient("next_L")
class Discounted(NamedTuple):
    """The prior times the factors of L, where L ← γ·L + ℓ."""

    update: LossUpdate
    discount: Scalar
    W: Weights
    L: Array
    lost: Tally
    next_L: Array

    def attempt(self, S: Backend, G: Plan, trial: Trial, prediction: Array) -> Scalar:
        expected = remembered(trial, self.update.predict(S, G, self.W, trial))
        if trial.feedback:
            loss = spread(trial.at, trial.x, 0 * self.discount, self.next_L)
            sums = Trial(self.next_L, trial.at[:0], trial.y, True, trial.extra, trial.memo)
            factors = G.room(self.W, sums.at, len(loss))
            for i in range(len(loss)):
                self.next_L[i] = self.discount * self.L[i] + loss[i]
                factors.b[i] = self.update.factor(S, sums, i, expected)
            G.prepare(S, self.W, factors, True)
        return expected

    def accept(self, S: Backend, G: Plan, trial: Trial) -> None:
        G.commit(S, self.W)
        for i in range(len(self.L)):
            self.L[i] = self.next_L[i]
        for j in range(len(trial.x)):
            add(self.lost, input_of(trial, j), S.rounded(trial.x[j]))

    def hindsight(self, S: Backend, G: Plan, i: int) -> Scalar:
        return self.lost.sums[i] + self.lost.rests[i]

    def members(self) -> tuple[Weights]:
        return (self.W,)

    def share(self, S: Backend, i: int) -> Weight:
        return S.one


def discounted(graph: Graph, S: Backend, update: LossUpdate, discount: Fraction) -> Discounted:
    L, next_L = np.full((2, len(graph.inputs)), S.number(0), S.scalar_dtype)
    return Discounted(update, S.number(discount), graph.start(S), L, tally(S, len(L)), next_L)


@transient("next_mass")
class FixedShare(NamedTuple):
    """W ← (1 − α)·posterior + α·prior is no product over edges, but a mix of products: one for each time of restart.

    Only a few are kept. The first copy never restarts. Copy k restarts after trial t if 2^(k−1) is the largest power
    of two that divides t, and the last copy for all larger powers too. So there is a copy of about every age.
    """

    update: LossUpdate
    odds: Weight
    """α/(1 − α)."""
    copies: tuple[Weights, ...]
    mass: Array
    """The weight of each copy, and then their sum. Normalising them would widen an enclosure in every trial."""
    t: Array
    next_mass: Array

    def attempt(self, S: Backend, G: Plan, trial: Trial, prediction: Array) -> Scalar:
        expected = S.ratio(S.zero, S.one)
        for k in range(len(self.copies)):
            expected += S.ratio(self.mass[k], self.mass[-1]) * self.update.predict(S, G, self.copies[k], trial)
        expected = remembered(trial, expected)
        if trial.feedback:
            fresh, total = restarting(self.t[0] + 1, len(self.copies)), S.zero
            for k in range(len(self.copies)):
                W, count = self.copies[k], 0 if k == fresh else len(trial.x)
                factors = G.room(W, trial.at[:count], count)
                for j in range(count):
                    factors.b[j] = self.update.factor(S, trial, j, expected)
                normaliser = S.divide(G.prepare(S, W, factors, k == fresh), G.total(S, W))
                self.next_mass[k] = S.zero if k == fresh else S.times(self.mass[k], normaliser)
                total = S.plus(total, self.next_mass[k])
            self.next_mass[fresh] = S.times(self.odds, total)
            self.next_mass[-1] = S.plus(total, self.next_mass[fresh])
        return expected

    def accept(self, S: Backend, G: Plan, trial: Trial) -> None:
        self.t[0] += 1
        for k in range(len(self.copies)):
            G.commit(S, self.copies[k])
        for k in range(len(self.mass)):
            self.mass[k] = self.next_mass[k]

    def hindsight(self, S: Backend, G: Plan, i: int) -> Scalar:
        return self.update.loss_of(S, G.product(self.copies[0], i))

    def members(self) -> tuple[Weights, ...]:
        return self.copies

    def share(self, S: Backend, i: int) -> Weight:
        return S.divide(self.mass[i], self.mass[-1])


def restarting(t: int, copies: int) -> int:
    k = 1
    while t % 2 == 0 and k < copies - 1:
        t, k = t // 2, k + 1
    return k


def fixed_share(graph: Graph, S: Backend, update: LossUpdate, alpha: Fraction) -> FixedShare:
    """Fixed share, with enough copies that the longest-lived of those that restart last 2/α trials or more."""
    copies = tuple(graph.start(S) for _ in range(3 + (math.ceil(1 / alpha) - 1).bit_length()))
    mass = np.full(len(copies) + 1, S.zero, S.dtype)
    mass[0] = mass[-1] = S.one
    return FixedShare(update, S.weight(S.number(alpha / (1 - alpha))), copies, mass, np.zeros(1, np.int64), mass.copy())
