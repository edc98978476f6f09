"""AdaHedge (de Rooij, van Erven, Grünwald and Koolen, 2014) over paths: Hedge at η = ln N / Δ.

Δ sums the gaps between the expected loss and the mix loss. With the prior that is uniform over paths, the regret is at
most 2Δ, whatever the scale of the losses.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from pkcore import (
    Array,
    Backend,
    Fields,
    Graph,
    Plan,
    Scalar,
    Shortest,
    Tally,
    Trial,
    UsageError,
    Weight,
    Weights,
    add,
    evaluate,
    largest,
    remembered,
    spread,
    tally,
    transient,
)


@transient("work", "losses")
class AdaHedge(NamedTuple):
    ln_N: Scalar
    W: Weights
    L: Tally
    delta: Array
    """Δ, and what the last attempt would make it."""
    shortest: Shortest
    work: Any
    losses: Array

    def attempt(self, S: Backend, G: Plan, trial: Trial, prediction: Array) -> Scalar:
        expected = G.expect(S, self.W, trial.at, trial.x)
        if trial.feedback:
            loss = spread(trial.at, trial.x, self.shortest.one, self.losses)
            self.delta[1] = self.delta[0] + gap(self, S, G, trial, loss, expected)
            if self.delta[1]:
                for i in range(len(loss)):
                    self.losses[i] = self.L.sums[i] + (self.L.rests[i] + loss[i])
                reweigh(S, G, self.W, trial, self.ln_N / self.delta[1], self.losses)
        return remembered(trial, expected)

    def accept(self, S: Backend, G: Plan, trial: Trial) -> None:
        loss = spread(trial.at, trial.x, self.shortest.one, self.losses)
        for i in range(len(loss)):
            add(self.L, i, loss[i])
        if self.delta[1]:  # until then all paths have lost the same, and the weights are the prior
            self.delta[0] = self.delta[1]
            G.commit(S, self.W)

    def hindsight(self, S: Backend, G: Plan, i: int) -> Scalar:
        return self.L.sums[i] + self.L.rests[i]

    def members(self) -> tuple[Weights]:
        return (self.W,)

    def share(self, S: Backend, i: int) -> Weight:
        return S.one


def reweigh(S: Backend, G: Plan, W: Weights, trial: Trial, eta: Scalar, L: Array) -> None:
    """Stage the prior times e^(−η·L). It starts from the sums, as a new rate applies to the old losses too."""
    factors = G.room(W, trial.at[:0], len(L))
    for i in range(len(L)):
        factors.b[i] = S.exp(-eta * L[i])
    G.prepare(S, W, factors, True)


def mix_loss(S: Backend, G: Plan, W: Weights, trial: Trial, eta: Scalar, loss: Array) -> Scalar:
    """−ln(Σ_P W_P·e^(−η·ℓ_P))/η."""
    factors = G.room(W, trial.at[:0], len(loss))
    for i in range(len(loss)):
        factors.b[i] = S.exp(-eta * loss[i])
    return -S.ln(S.divide(G.prepare(S, W, factors, False), G.total(S, W))) / eta


def gap(self: AdaHedge, S: Backend, G: Plan, trial: Trial, loss: Array, expected: Scalar) -> Scalar:
    """The expected loss less the mix loss."""
    if self.delta[0]:
        return S.larger(expected - mix_loss(S, G, self.W, trial, self.ln_N / self.delta[0], loss), self.shortest.one)
    # At η = ∞ the mix loss is the shortest path's. A tie must not become a gap through rounding: η would be huge.
    first, scale = expected - G.evaluate(self.shortest, self.work, loss), largest(S, loss, abs(expected))
    return self.shortest.one if not self.ln_N or first <= S.tolerance * scale < math.inf else first


def log_paths(S: Backend, graph: Graph) -> Scalar:
    """ln N."""
    return S.ln(evaluate(S, graph, np.full(len(graph.inputs), S.one, S.dtype)))


def adahedge(graph: Graph, S: Backend) -> tuple[AdaHedge, Fields]:
    """Hedge at the rate ln N / Δ, where Δ sums the gaps between its expected loss and the mix loss."""
    if graph.cyclic:
        raise UsageError("adahedge needs finitely many paths, and this graph has cycles; use --max-hops, or hedge")
    if not S.tolerance:
        raise UsageError("adahedge's rates are irrational; use --backend mp")
    n, shortest = len(graph.inputs), Shortest(math.inf, S.number(0))
    return AdaHedge(
        ln_N=log_paths(S, graph),
        W=graph.start(S),
        L=tally(S, n),
        delta=np.full(2, S.number(0), S.scalar_dtype),
        shortest=shortest,
        work=graph.workspace(shortest),
        losses=np.zeros(n, S.scalar_dtype),
    ), Fields("loss", ("path", "loss"), routes=True, effort=2)
