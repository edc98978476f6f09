"""The `Plan` of a syntax tree. Its edges are its nodes, of which only leaves read inputs, and then its components'."""

from typing import Any, NamedTuple

import numpy as np

from pkcore.arrays import transient
from pkcore.plans import check_normaliser, load, spread
from pkcore.protocols import Array, Backend, Factors, Scalar, Semiring, Weight
from pkcore.trees.components import (
    Components,
    apportion_in,
    commit_in,
    entropy_in,
    erase_in,
    expect_in,
    flows_in,
    heaviest_in,
    masses_in,
    pushed_in,
    solve_in,
    stage_in,
    values_in,
)
from pkcore.trees.expression import COMPONENT, COPIES, LEAF, STAR, UNION
from pkcore.trees.sweeps import Sums, copies, kernel, kernels, odds, push_down, relevant, term, turns
from pkcore.trees.traverse import traverse

SIDE, STALE_NODES, STALE_INPUTS, CUT_OFF, INNER = range(5)
ALL = -1


class Work(NamedTuple):
    sums: Sums
    inner: Any


@transient("prior", "spare", "values", "means", "pending", "order", "turn")
class TreeWeights(NamedTuple):
    """`B` and `K` have two sides, as a digraph's do. They differ only in what the last update listed as stale."""

    flags: Array
    prior: Array
    B: Array
    K: Array
    stale_nodes: Array
    stale_inputs: Array
    kept: Array
    """The last μ of each child of a union that is cut off."""
    inner: Any
    spare: Sums
    values: Array
    means: Array
    pending: Array
    order: Array
    turn: Array


def side(W: TreeWeights, other: bool) -> Sums:
    i = 1 - W.flags[SIDE] if other else W.flags[SIDE]
    return Sums(W.B[i], W.prior, W.K[i])


def level(W: TreeWeights) -> None:
    """Make the other side equal to the one in force."""
    old, new = side(W, False), side(W, True)
    nodes, inputs = W.flags[STALE_NODES], W.flags[STALE_INPUTS]
    for k in range(len(new.K) if nodes == ALL else nodes):
        v = k if nodes == ALL else W.stale_nodes[k]
        new.K[v] = old.K[v]
    for k in range(len(new.B) if inputs == ALL else inputs):
        i = k if inputs == ALL else W.stale_inputs[k]
        new.B[i] = old.B[i]


def stale(G: "TreePlan", W: TreeWeights, k: int) -> int:
    """The k-th node that the last update changed, children first."""
    return len(G.kind) - 1 - k if W.flags[STALE_NODES] == ALL else int(W.stale_nodes[k])


def stale_count(G: "TreePlan", W: TreeWeights) -> int:
    return len(G.kind) if W.flags[STALE_NODES] == ALL else int(W.flags[STALE_NODES])


def shares(S: Backend, G: "TreePlan", W: TreeWeights, v: int, out: Array) -> None:
    """Each child's share of the union v."""
    sums = side(W, False)
    for child in range(G.first[v], G.first[v + 1]):
        out[child] = S.ratio(term(S, sums, child), sums.K[v]) if S.regular(sums.K[v]) else W.kept[child]


class TreePlan(NamedTuple):
    kind: Array
    value: Array
    first: Array
    parent: Array
    owner: Array
    helper: Array
    looped: Array
    """Whether a node lies under a star."""
    reads: Array
    leaves_first: Array
    leaves: Array
    """Input i is read by the nodes leaves[leaves_first[i] : leaves_first[i + 1]]."""
    components: Components | None

    def evaluate(self, R: Semiring, work: Work, x: Array) -> Weight:
        load(R, x, work.sums.B)
        solve_in(R, self.components, work.inner, x, work.sums.K)
        kernels(R, self, work.sums)
        return work.sums.K[0]

    def room(self, W: TreeWeights, at: Array, count: int) -> Factors:
        return Factors(at, W.spare.B[:count])

    def prepare(self, S: Backend, W: TreeWeights, factors: Factors, restart: bool) -> Weight:
        old, new, (at, b) = side(W, False), side(W, True), factors
        if restart or (len(b) and not len(at)):
            W.flags[STALE_NODES] = W.flags[STALE_INPUTS] = ALL
            b = spread(at, b, S.one, new.B[:-1])
            for i in range(len(b)):
                new.B[i] = S.times(S.one if restart else old.B[i], b[i])
        else:
            level(W)
            W.flags[STALE_NODES] = relevant(self, self.parent, at, W.pending, W.stale_nodes)
            W.flags[STALE_INPUTS] = len(at)
            for j in range(len(at)):
                W.stale_inputs[j] = at[j]
            for j in range(len(at)):
                new.B[at[j]] = S.times(old.B[at[j]], b[j])
        regular, solved = True, False
        for k in range(stale_count(self, W)):
            v = stale(self, W, k)
            if self.kind[v] == COMPONENT and not solved:
                stage_in(S, self.components, W.inner, new.B, W.spare.K)
                solved = True
            new.K[v] = W.spare.K[v] if self.kind[v] == COMPONENT else kernel(S, self, new, v)
            regular &= S.regular(new.K[v])
        W.flags[CUT_OFF], W.flags[INNER] = not regular, solved
        check_normaliser(S, term(S, new, 0))
        return term(S, new, 0)

    def commit(self, S: Backend, W: TreeWeights) -> None:
        for k in range(stale_count(self, W) if W.flags[CUT_OFF] else 0):
            if self.kind[stale(self, W, k)] == UNION:
                shares(S, self, W, stale(self, W, k), W.kept)
        if W.flags[INNER]:
            commit_in(S, self.components, W.inner)
        W.flags[SIDE] = 1 - W.flags[SIDE]

    def total(self, S: Backend, W: TreeWeights) -> Weight:
        return term(S, side(W, False), 0)

    def product(self, W: TreeWeights, i: int) -> Weight:
        return side(W, False).B[i]

    def expect(self, S: Backend, W: TreeWeights, at: Array, x: Array) -> Scalar:
        # `values` and `means` are zero between calls.
        sums, zero, dense, given = side(W, False), S.ratio(S.zero, S.one), len(at) == 0 and len(x) > 0, False
        for j in range(len(at)):
            W.values[at[j]] = x[j]
        values, mean = x if dense else W.values, zero
        for k in range(len(self.kind) if dense else relevant(self, self.owner, at, W.pending, W.order)):
            v = len(self.kind) - 1 - k if dense else int(W.order[k])
            mean, W.means[v] = W.means[v], zero
            if self.kind[v] == LEAF and self.reads[v] < len(values):
                mean = values[self.reads[v]]
            elif self.kind[v] == COMPONENT:
                if not given:
                    values_in(self.components, W.inner, values)
                mean, given = expect_in(S, self.components, W.inner, self.value[v]), True
            if v != 0 and mean:
                W.means[self.owner[v]] += turns(S, self, sums, v) * mean
        for i in at:
            W.values[i] = zero
        return mean

    def flows(self, S: Backend, W: TreeWeights, out: Array) -> None:
        sums = side(W, False)
        out[0] = S.ratio(S.one, S.one)
        for v in range(1, len(self.kind)):
            out[v] = out[self.owner[v]] * turns(S, self, sums, v)
        flows_in(S, self.components, W.inner, out)

    def pushed(self, S: Backend, W: TreeWeights, out: Array) -> None:
        for v in range(len(self.kind)):
            if self.kind[v] == UNION:
                shares(S, self, W, v, out)
        push_down(S, self, out)
        pushed_in(S, self.components, W.inner, out)

    def masses(self, S: Backend, W: TreeWeights, share: Weight, out: Array) -> None:
        sums, m, one = side(W, False), W.spare.K, S.ratio(S.one, S.one)
        m[0], out[0] = share, S.plus(out[0], share)
        for v in range(1, len(self.kind)):
            above, below = odds(S, self, sums, v)
            m[v] = S.times(S.times(m[self.owner[v]], S.weight(one * copies(self, v))), S.divide(above, below))
            out[v] = S.plus(out[v], m[v])
        masses_in(S, self.components, W.inner, m, out)

    def apportion(self, S: Backend, W: TreeWeights, masses: Array, out: Array) -> None:
        for v in range(1, len(self.kind)):
            parent = self.parent[v]
            siblings = int(self.first[parent + 1] - self.first[parent])
            reached = S.regular(masses[parent])
            out[v] = S.ratio(masses[v], masses[parent]) if reached else S.ratio(S.one, S.one) / siblings
        push_down(S, self, out)
        apportion_in(S, self.components, W.inner, masses, out)

    def entropy(self, S: Backend, W: TreeWeights, flows: Array) -> Scalar:
        """The sum, over every choice that Traverse makes, of −ln of its probability."""
        sums, total = side(W, False), entropy_in(S, self.components, W.inner, flows)
        for v in range(len(self.kind)):
            owner, chance = self.owner[v], S.one
            if not flows[v] or self.helper[v]:
                continue
            if v != 0 and self.kind[owner] in (UNION, COPIES):
                chance = S.divide(term(S, sums, v), sums.K[owner])
            elif v != 0 and self.kind[owner] == STAR:
                chance = term(S, sums, v)
            if self.kind[v] == STAR:
                chance = S.divide(chance, sums.K[v])  # it exits once
            total -= S.rounded(flows[v]) * S.ln(chance)
        return total

    def draw(self, S: Backend, W: TreeWeights, stream: np.uint64, out: Array) -> int:
        return traverse(S, self, W, side(W, False), stream, out)

    def erase(self, W: TreeWeights, path: Array, out: Array) -> int:
        """Drop the turns of every star, which are loops, and the loops within components."""
        length = start = 0
        while start < len(path):
            v, end = path[start], start + 1
            while end < len(path) and path[end] >= len(self.kind):
                end += 1
            if not self.looped[v]:
                out[length] = v
                length += 1
                if self.kind[v] == COMPONENT:
                    length += erase_in(self.components, W.inner, self.value[v], path[start + 1 : end], out[length:])
            start = end
        return length

    def best(self, R: Any, W: TreeWeights, out: Array) -> int:
        sums = Sums(side(W, False).B, W.prior, W.spare.K)
        heaviest_in(R, self.components, W.inner, sums.K)
        kernels(R, self, sums)
        return traverse(R, self, W, sums, None, out)
