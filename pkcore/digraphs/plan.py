"""The `Plan` of a digraph. Weights are the running products of the factors, and are pushed on demand."""

from typing import Any, NamedTuple

import numpy as np

from pkcore.arrays import transient
from pkcore.digraphs.cycles import Cycles, push_pairs
from pkcore.digraphs.scaled import solved_by_scaling
from pkcore.digraphs.sweeps import Part, Sums, flow, forward, kernels, push
from pkcore.digraphs.walks import erase, walk
from pkcore.plans import check_normaliser, load, spread
from pkcore.protocols import Array, Backend, Factors, Scalar, Semiring, Weight

SIDE, CUT_OFF = 0, 1


@transient("prior", "spare", "scaled", "values", "visits", "seen")
class DigraphWeights(NamedTuple):
    """`B`, `K` and `lu` have two sides: one in force, and one on which an update is prepared."""

    flags: Array
    """The side in force, and whether the other has a vertex with K_u = 0 or ∞."""
    prior: Array
    B: Array
    K: Array
    lu: Array
    kept: Array
    """The last pushed weights of each vertex that is cut off, where (6.1) would be 0/0."""
    spare: Sums
    scaled: Sums | None
    values: Array
    visits: Array
    seen: Array


def side(W: DigraphWeights, other: bool) -> Sums:
    i = 1 - W.flags[SIDE] if other else W.flags[SIDE]
    return Sums(W.B[i], W.prior, W.K[i], W.lu[i], W.spare.scratch)


def whole(G: "DigraphPlan") -> Part:
    return G.source, 1, len(G.place)


def solve_in_full(S: Backend, G: "DigraphPlan", C: Cycles | None, new: Sums, spare: Sums) -> None:
    kernels(S, G, C, Sums(new.B, new.prior, new.K, spare.lu, spare.scratch))
    if C is not None:
        push_pairs(S, C, spare.lu, new.K, new.lu)


def stage(S: Backend, G: "DigraphPlan", W: DigraphWeights) -> None:
    """The kernels of the other side's products."""
    new = side(W, True)
    if not solved_by_scaling(S, G, G.cycles, side(W, False).K, new, W.scaled):
        solve_in_full(S, G, G.cycles, new, W.spare)
    regular = True
    for K_u in new.K:
        regular &= S.regular(K_u)
    W.flags[CUT_OFF] = not regular


def swept(R: Any, G: "DigraphPlan", W: DigraphWeights) -> Sums:
    """The weights in force, summed again in any semiring, in the spare arrays."""
    sums = Sums(side(W, False).B, W.prior, W.spare.K, W.spare.lu, W.spare.scratch)
    kernels(R, G, G.cycles, sums)
    return sums


def unpushed(S: Backend, G: "DigraphPlan", C: Cycles | None, W: DigraphWeights) -> Sums:
    """The side in force, with its `lu` in weights. This leaves `W.spare.K` zero."""
    if C is not None:
        swept(S, G, W)
    for u in range(len(W.spare.K)):
        W.spare.K[u] = S.zero
    sums = side(W, False)
    return Sums(sums.B, sums.prior, sums.K, W.spare.lu, sums.scratch)


class DigraphPlan(NamedTuple):
    """Vertex u has the edges first[u] … first[u + 1] − 1."""

    first: Array
    head: Array
    reads: Array
    source: int
    place: Array
    """The vertex of the user's network that each vertex stands for."""
    cycles: Cycles | None

    def evaluate(self, R: Semiring, work: Sums, x: Array) -> Weight:
        load(R, x, work.B)
        kernels(R, self, self.cycles, work)
        return work.K[self.source]

    def room(self, W: DigraphWeights, at: Array, count: int) -> Factors:
        return Factors(at, W.spare.B[:count] if len(at) else side(W, True).B[:count])

    def prepare(self, S: Backend, W: DigraphWeights, factors: Factors, restart: bool) -> Weight:
        old, new = side(W, False).B, side(W, True)
        b = spread(factors.at, factors.b, S.one, new.B[:-1])
        for i in range(len(b)):
            new.B[i] = S.times(S.one if restart else old[i], b[i])
        stage(S, self, W)
        check_normaliser(S, new.K[self.source])
        return new.K[self.source]

    def commit(self, S: Backend, W: DigraphWeights) -> None:
        if W.flags[CUT_OFF]:
            self.pushed(S, W, W.kept)
        W.flags[SIDE] = 1 - W.flags[SIDE]

    def total(self, S: Backend, W: DigraphWeights) -> Weight:
        return side(W, False).K[self.source]

    def product(self, W: DigraphWeights, i: int) -> Weight:
        return side(W, False).B[i]

    def expect(self, S: Backend, W: DigraphWeights, at: Array, x: Array) -> Scalar:
        zero = S.ratio(S.zero, S.one)
        if len(x) == 0:
            return zero
        return flow(S, self, self.cycles, side(W, False), W.visits, whole(self), spread(at, x, zero, W.values), None)

    def flows(self, S: Backend, W: DigraphWeights, out: Array) -> None:
        flow(S, self, self.cycles, side(W, False), W.visits, whole(self), W.values[:0], out)

    def pushed(self, S: Backend, W: DigraphWeights, out: Array) -> None:
        sums = side(W, False)
        for u in range(1, len(sums.K)):
            regular = S.regular(sums.K[u])
            for e in range(self.first[u], self.first[u + 1]):
                out[e] = push(S, self, sums, u, e) if regular else W.kept[e]

    def masses(self, S: Backend, W: DigraphWeights, share: Weight, out: Array) -> None:
        sums, F = unpushed(S, self, self.cycles, W), W.spare.K
        F[self.source] = S.divide(share, sums.K[self.source])
        forward(S, self, self.cycles, sums, F, out)

    def apportion(self, S: Backend, W: DigraphWeights, masses: Array, out: Array) -> None:
        for u in range(1, len(self.place)):
            start, end, total = self.first[u], self.first[u + 1], S.zero
            for e in range(start, end):
                total = S.plus(total, masses[e])
            for e in range(start, end):
                out[e] = S.ratio(masses[e], total) if S.regular(total) else S.ratio(S.one, S.one) / int(end - start)

    def entropy(self, S: Backend, W: DigraphWeights, flows: Array) -> Scalar:
        sums, total = side(W, False), S.ln(S.one)
        for u in range(1, len(sums.K)):
            for e in range(self.first[u], self.first[u + 1]):
                if flows[e]:
                    total -= S.rounded(flows[e]) * S.ln(S.weight(push(S, self, sums, u, e)))
        return total

    def draw(self, S: Backend, W: DigraphWeights, stream: np.uint64, out: Array) -> int:
        return walk(S, self, side(W, False), self.source, stream, out)

    def erase(self, W: DigraphWeights, path: Array, out: Array) -> int:
        return erase(self, W.seen, self.source, path, out)

    def best(self, R: Any, W: DigraphWeights, out: Array) -> int:
        return walk(R, self, swept(R, self, W), self.source, None, out)
