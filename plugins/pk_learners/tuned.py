"""Hedge at a rate that it tunes as AdaHedge does, in a form that can forget and that rounding cannot steer.

η = H/D, where H is ln N, and D is Δ rounded up to the next rung of a ladder. So the weights depend on the losses and
on one whole number, and an error in them is never fed back. Δ has a floor, so η is finite and no tie has to be broken.
"""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from pk_learners.adahedge import log_paths, mix_loss, reweigh
from pkcore import (
    Array,
    Backend,
    Fields,
    Graph,
    OutOfRange,
    Plan,
    Scalar,
    Tally,
    Trial,
    UsageError,
    Weight,
    Weights,
    add,
    largest,
    remembered,
    run_compiled,
    spread,
    tally,
    transient,
)

RUNGS = 8
"""The rungs of the ladder for each factor of e."""
OF_EXPECTED, OF_LARGEST = 2**12, 2**30
"""Δ is at least the expected loss over the first, and the largest loss of an input over the second."""
DELTA, D, UNIT = range(3)


class Tuning(NamedTuple):
    discount: str | Fraction = "1"
    bold: bool = False
    """Whether it counts its floor as each trial's gap. Then nearly all weight is on the leaders."""
    optimism: int = 0
    """How many more times the last trial counts, as if it would come again."""


@transient("losses", "last", "next_L", "next_rate")
class Tuned(NamedTuple):
    H: Scalar
    discount: Scalar
    steady: bool
    """Whether the discount is 1."""
    bold: bool
    optimism: int
    W: Weights
    L: Array
    rate: Array
    """Δ, D and the ladder's unit, which is the first loss that is not 0. Until then all three are 0."""
    lost: Tally
    """Each input's total loss, not discounted. Empty unless it is steady, or may be asked for the regret."""
    losses: Array
    last: Array
    next_L: Array
    next_rate: Array

    def attempt(self, S: Backend, G: Plan, trial: Trial, prediction: Array) -> Scalar:
        expected = G.expect(S, self.W, trial.at, trial.x)
        if trial.feedback:
            stage(self, S, G, trial, spread(trial.at, trial.x, 0 * self.H, self.losses), expected)
        return remembered(trial, expected)

    def accept(self, S: Backend, G: Plan, trial: Trial) -> None:
        if self.next_rate[DELTA]:
            G.commit(S, self.W)
            for i in range(len(self.L)):
                self.L[i] = self.next_L[i]
            for i in range(len(self.rate)):
                self.rate[i] = self.next_rate[i]
            for i in range(len(self.lost.sums)):
                add(self.lost, i, self.last[i])

    def hindsight(self, S: Backend, G: Plan, i: int) -> Scalar:
        return self.lost.sums[i] + self.lost.rests[i]

    def members(self) -> tuple[Weights]:
        return (self.W,)

    def share(self, S: Backend, i: int) -> Weight:
        return S.one


def stage(self: Tuned, S: Backend, G: Plan, trial: Trial, loss: Array, expected: Scalar) -> None:
    """The update for a loss per input. If all are 0 there is none, and nothing is forgotten."""
    size, self.next_rate[DELTA] = largest(S, loss, 0 * self.H), 0 * self.H
    if not size:
        return
    for i in range(len(loss)):
        self.last[i] = loss[i]
        if self.steady:  # a plain sum would lose digits over a long stream
            self.next_L[i] = self.lost.sums[i] + (self.lost.rests[i] + loss[i])
        else:
            self.next_L[i] = self.discount * self.L[i] + loss[i]
    floor = S.larger(abs(expected) / OF_EXPECTED, size / OF_LARGEST)
    delta, unit = self.discount * self.rate[DELTA], self.rate[UNIT] if self.rate[UNIT] else size
    if self.bold:
        delta += floor
    else:
        # The bound needs the gap at the very rate of the weights. Without a bound, that may be far too high by now.
        eta = self.H / (self.rate[D] if self.steady and self.rate[D] else S.larger(self.rate[D], floor))
        delta += S.larger(expected - mix_loss(S, G, self.W, trial, eta, loss), 0 * eta)
        delta = S.larger(delta, floor)
    height = RUNGS * S.ln(S.weight(delta / unit))
    if not abs(height) < math.inf:
        raise OutOfRange
    rung = (2 * math.floor((2 * height + 1) / 2) + 1 + 0 * self.H) / (2 * RUNGS)  # at halves, which no fraction can hit
    self.next_rate[DELTA], self.next_rate[D], self.next_rate[UNIT] = delta, unit * S.ratio(S.exp(rung), S.one), unit
    for i in range(len(loss) if self.optimism else 0):
        self.losses[i] = self.next_L[i] + self.optimism * loss[i]
    reweigh(S, G, self.W, trial, self.H / self.next_rate[D], self.losses if self.optimism else self.next_L)


def prior_entropy(S: Backend, G: Plan, W: Weights, flows: Array) -> Scalar:
    G.flows(S, W, flows)
    return G.entropy(S, W, flows)


def tuned(graph: Graph, S: Backend, tunings: Sequence[Tuning]) -> list[Tuned]:
    """A learner for each tuning. Only the first can be asked for the regret."""
    if not S.tolerance:
        raise UsageError("a rate that tunes itself is irrational; use --backend mp, or give a rate")
    n, weights = len(graph.inputs), [graph.start(S) for _ in tunings]

    def zeros(size: int) -> Array:
        return np.full(size, S.number(0), S.scalar_dtype)

    if graph.cyclic:  # N is infinite
        H = run_compiled(prior_entropy, graph.cost, S, graph.plan, weights[0], zeros(len(graph.labels)))
    else:
        H = log_paths(S, graph)
    H, losses = S.larger(H, S.ln(S.weight(S.number(2)))), zeros(n)
    return [
        Tuned(
            H=H,
            discount=S.number(discount),
            steady=Fraction(discount) == 1,
            bold=bold,
            optimism=optimism,
            W=W,
            L=zeros(n),
            rate=zeros(3),
            lost=tally(S, n if Fraction(discount) == 1 or k == 0 else 0),
            losses=losses,
            last=zeros(n),
            next_L=zeros(n),
            next_rate=zeros(3),
        )
        for k, (W, (discount, bold, optimism)) in enumerate(zip(weights, tunings, strict=True))
    ]


def meta_learner(graph: Graph, S: Backend) -> tuple[Tuned, Fields]:
    """The meta learner of a mix. It forgets nothing, so that the mix keeps the bound of each of its learners."""
    return tuned(graph, S, [Tuning()])[0], Fields("loss", ())
