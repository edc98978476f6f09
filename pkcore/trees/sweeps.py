"""The recurrences of appendix C on a syntax tree, for all its nodes or only the relevant ones (C.3)."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

from pkcore.protocols import Array, Backend, Scalar, Semiring, Weight
from pkcore.trees.expression import COMPONENT, CONCAT, COPIES, LEAF, POWER, STAR, UNION

if TYPE_CHECKING:
    from pkcore.trees.plan import TreePlan


class Sums(NamedTuple):
    B: Array
    """A weight per input, and then the one of ε."""
    prior: Array
    """A weight for the link from each node to its parent: the first μ. Empty if all are one."""
    K: Array


def term(R: Semiring, sums: Sums, v: int) -> Weight:
    """What node v gives its parent."""
    return R.times(sums.prior[v], sums.K[v]) if len(sums.prior) else sums.K[v]


def kernel(R: Semiring, G: TreePlan, sums: Sums, v: int) -> Weight:
    """K^H from the kernels of H's children: section 4.1 and, with the priors, (C.10)."""
    kind = G.kind[v]
    if kind == LEAF:
        return sums.B[G.reads[v]]
    if kind == COMPONENT:
        return sums.K[v]  # which `components` has put there
    K = term(R, sums, G.first[v])
    if kind == UNION:
        for child in range(G.first[v] + 1, G.first[v + 1]):
            K = R.plus(K, term(R, sums, child))
    elif kind == CONCAT:
        for child in range(G.first[v] + 1, G.first[v + 1]):
            K = R.times(K, term(R, sums, child))
    elif kind == STAR:
        K = R.star(K)
    else:
        K = repeated(R, K, int(G.value[v]), kind == POWER)
    return K


def kernels(R: Semiring, G: TreePlan, sums: Sums) -> None:
    for v in range(len(G.kind) - 1, -1, -1):
        sums.K[v] = kernel(R, G, sums, v)


def repeated(R: Semiring, K: Weight, n: int, multiply: bool) -> Weight:
    """Kⁿ or n·K, by doubling."""
    total, n = K, n - 1
    while n:
        if n & 1:
            total = R.times(total, K) if multiply else R.plus(total, K)
        n >>= 1
        if n:
            K = R.times(K, K) if multiply else R.plus(K, K)
    return total


def odds(S: Backend, G: TreePlan, sums: Sums, v: int) -> tuple[Weight, Weight]:
    """How often Traverse enters v for each time that it enters a copy of v's owner, as a fraction."""
    kind, K = G.kind[G.owner[v]], sums.K[G.owner[v]]
    if not S.regular(K):
        return S.zero, S.one
    if kind == UNION:
        return term(S, sums, v), K  # μ, as in (C.11)
    if kind == STAR:
        return S.times(term(S, sums, v), K), S.one  # μ/(1 − μ), with (C.12)
    return S.one, S.one


def copies(G: TreePlan, v: int) -> int:
    return int(G.value[G.owner[v]]) if G.kind[G.owner[v]] == POWER else 1


def turns(S: Backend, G: TreePlan, sums: Sums, v: int) -> Scalar:
    """How often Traverse enters v for each time that it enters v's owner, in expectation."""
    above, below = odds(S, G, sums, v)
    return S.ratio(above, below) if G.kind[G.owner[v]] != POWER else S.ratio(above, below) * copies(G, v)


def push_down(S: Backend, G: TreePlan, w: Array) -> None:
    """(C.2) and (C.5) in one pass: from each node's share of its parent union to the weight of its source edges."""
    w[0] = one = S.ratio(S.one, S.one)
    for v in range(1, len(G.kind)):
        parent = G.parent[v]
        kind = G.kind[parent]
        if kind == UNION:
            w[v] *= w[parent]
        elif kind == COPIES:
            w[v] = w[parent] / int(G.value[parent])
        else:
            w[v] = w[parent] if v == G.first[parent] and kind != STAR else one


def relevant(G: TreePlan, up: Array, at: Array, pending: Array, order: Any) -> int:
    """List the nodes above these inputs, each after its children, and count them. `pending` is zero, and is left so."""
    count = 0
    for i in at:
        for k in range(G.leaves_first[i], G.leaves_first[i + 1]):
            leaf = G.leaves[k]
            if pending[leaf] == 0:  # a component has many inputs
                pending[leaf], order[count] = 1, leaf
                count += 1
    # Breadth first, so that in a large tree the waits for memory overlap.
    done, found = 0, count
    while done < found:
        v = order[done]
        done += 1
        if v != 0:
            pending[up[v]] += 1
            if pending[up[v]] == 1:
                order[found] = up[v]
                found += 1
    done = 0
    while done < count:
        v = order[done]
        pending[v] = 0
        done += 1
        if v != 0:
            pending[up[v]] -= 1
            if pending[up[v]] == 0:
                order[count] = up[v]
                count += 1
    return count
