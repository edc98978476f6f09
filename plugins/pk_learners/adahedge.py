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
    Graph,
    Plan,
    Scalar,
    Shortest,
    Tally,
    Trial,
    UsageError,
    Weights,
    add,
    evaluate,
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
            if self.delta[1] > 0:
                eta, factors = self.ln_N / self.delta[1], G.room(self.W, trial.at[:0], len(loss))
                for i in range(len(loss)):  # from the sums: a new rate applies to the old losses too
                    factors.b[i] = S.exp(-eta * (self.L.sums[i] + (self.L.rests[i] + loss[i])))
                G.prepare(S, self.W, factors, True)
        return remembered(trial, expected)

    def accept(self, S: Backend, G: Plan, trial: Trial) -> None:
        loss = spread(trial.at, trial.x, self.shortest.one, self.losses)
        for i in range(len(loss)):
            add(self.L, i, loss[i])
        if self.delta[1] > 0:  # until then all paths have lost the same, and the weights are the prior
            self.delta[0] = self.delta[1]
            G.commit(S, self.W)

    def hindsight(self, S: Backend, G: Plan, i: int) -> Scalar:
        return self.L.sums[i] + self.L.rests[i]

    def members(self) -> tuple[Weights]:
        return (self.W,)

    def share(self, S: Backend, i: int) -> Scalar:
        return S.ratio(S.one, S.one)


def gap(self: AdaHedge, S: Backend, G: Plan, trial: Trial, loss: Array, expected: Scalar) -> Scalar:
    """The expected loss less the mix loss, −ln(Σ_P W_P·e^(−η·ℓ_P))/η."""
    if self.delta[0] > 0:
        eta, factors = self.ln_N / self.delta[0], G.room(self.W, trial.at[:0], len(loss))
        for i in range(len(loss)):
            factors.b[i] = S.exp(-eta * loss[i])
        normaliser = S.divide(G.prepare(S, self.W, factors, False), G.total(S, self.W))
        return max(expected + S.ln(normaliser) / eta, self.shortest.one)
    # At η = ∞ the mix loss is the shortest path's. A tie must not become a gap through rounding: η would be huge.
    first, scale = expected - G.evaluate(self.shortest, self.work, loss), abs(expected)
    for x in loss:
        scale = max(scale, abs(x))
    return self.shortest.one if first <= S.tolerance * scale < math.inf or self.ln_N == 0 else first


def adahedge(graph: Graph, S: Backend) -> AdaHedge:
    if graph.cyclic:
        raise UsageError(
            "hedge cannot tune itself on a graph with cycles; use --max-hops, or give it a rate: hedge:eta=1"
        )
    if not S.tolerance:
        raise UsageError("hedge tunes itself to irrational rates; use --backend mp, or give it a beta")
    n, shortest = len(graph.inputs), Shortest(math.inf, S.number(0))
    return AdaHedge(
        ln_N=S.ln(evaluate(S, graph, np.full(n, S.one, S.dtype))),
        W=graph.start(S),
        L=tally(S, n),
        delta=np.full(2, S.number(0), S.scalar_dtype),
        shortest=shortest,
        work=graph.workspace(shortest),
        losses=np.zeros(n, S.scalar_dtype),
    )
