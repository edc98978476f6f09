"""The recurrences on a digraph: the kernels from the sink up; the flow, and its masses, from the source down.

Vertex 0 is the sink, and no edge leads to a later component. `C` is None on an acyclic graph. It is an argument of
its own, so that the compiler can drop the code for cycles.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from pkcore.digraphs.cycles import Cycles, clear, eliminate, solve
from pkcore.protocols import Array, Backend, Scalar, Semiring, Weight

if TYPE_CHECKING:
    from pkcore.digraphs.plan import DigraphPlan

Part = tuple[int, int, int]
"""The vertex where paths start, and the range of those that they can reach, the sink apart."""


class Sums(NamedTuple):
    """Edge weights that need not be normalised, and their sums over paths."""

    B: Array
    """A weight per input, and then the one of ε."""
    prior: Array
    """A weight per edge; empty if all are one."""
    K: Array
    lu: Array
    """What elimination leaves. Of the weights that a learner holds it is pushed, and so made of scalars."""
    scratch: Array


def weight(R: Semiring, G: DigraphPlan, sums: Sums, e: int) -> Weight:
    B_e = sums.B[G.reads[e]]
    return R.times(sums.prior[e], B_e) if len(sums.prior) else B_e


def onward(R: Semiring, G: DigraphPlan, sums: Sums, e: int) -> Weight:
    """a_e·K_v for e = (u, v): the weight of the paths from u that start with e."""
    return R.times(weight(R, G, sums, e), sums.K[G.head[e]])


def value_at(v: int, K: Array, last: int, latest: Weight) -> Weight:
    """K[v]. It is often the one just computed, and waiting to read that back would slow the sweep by half."""
    return latest if last == int(v) else K[v]


def kernels(R: Semiring, G: DigraphPlan, C: Cycles | None, sums: Sums) -> None:
    """(2.1) and (2.2): K_u = Σ_{e=(u,v)} a_e·K_v."""
    K, lu, scratch = sums.K, sums.lu, sums.scratch
    K[0] = K_u = R.one
    for u in range(1, len(K)):
        if C is None:
            latest, e = K_u, G.first[u]
            K_u = R.times(weight(R, G, sums, e), value_at(G.head[e], K, u - 1, latest))
            for e in range(G.first[u] + 1, G.first[u + 1]):
                K_u = R.plus(K_u, R.times(weight(R, G, sums, e), value_at(G.head[e], K, u - 1, latest)))
            K[u] = K_u
        else:
            K[u] = R.zero
            clear(R, C, lu, u)
            for e in range(G.first[u], G.first[u + 1]):
                if G.head[e] < C.base[u]:
                    K[u] = R.plus(K[u], onward(R, G, sums, e))
            if C.closes[u]:
                for e in range(G.first[C.base[u]], G.first[u + 1]):
                    if G.head[e] >= C.base[u]:
                        lu[C.slot[e]] = R.plus(lu[C.slot[e]], weight(R, G, sums, e))
                eliminate(R, C, lu, u, scratch)
                solve(R, C, lu, u, K, False)


def push(S: Backend, G: DigraphPlan, sums: Sums, u: int, e: int) -> Scalar:
    """(6.1), at a vertex with 0 < K_u < ∞."""
    return S.ratio(onward(S, G, sums, e), sums.K[u])


def flow(
    S: Backend, G: DigraphPlan, C: Cycles | None, sums: Sums, visits: Array, part: Part, x: Array, m: Array | None
) -> Scalar:
    """Σ_e m_e·x_e, where m_e is the expected number of times that a path takes e. `visits` is zero, and is left so."""
    start, low, high = part
    zero = total = S.ratio(S.zero, S.one)
    visits[start] = S.ratio(S.one, S.one)
    for u in range(high - 1, low - 1, -1):
        if C is not None and C.closes[u]:
            solve(C.plain, C, sums.lu, u, visits, True)  # from the entries into a component to all its visits
        here, visits[u] = visits[u], zero
        if not here and m is None:
            continue
        for e in range(G.first[u], G.first[u + 1]):
            m_e = here * push(S, G, sums, u, e) if here else zero
            if C is None or G.head[e] < C.base[u]:
                visits[G.head[e]] += m_e
            if G.reads[e] < len(x):
                total += m_e * x[G.reads[e]]
            if m is not None:
                m[e] = m_e
    visits[0] = zero
    return total


def forward(R: Semiring, G: DigraphPlan, C: Cycles | None, sums: Sums, F: Array, m: Array) -> None:
    """Add F_u·a_e·K_v to m_e. F_u is the weight of the walks that start at u, and becomes that of all that reach u."""
    for u in range(len(F) - 1, 0, -1):
        if C is not None and C.closes[u]:
            solve(R, C, sums.lu, u, F, True)
        for e in range(G.first[u], G.first[u + 1]):
            through = R.times(F[u], weight(R, G, sums, e))
            m[e] = R.plus(m[e], R.times(through, sums.K[G.head[e]]))
            if C is None or G.head[e] < C.base[u]:
                F[G.head[e]] = R.plus(F[G.head[e]], through)
