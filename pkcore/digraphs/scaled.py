"""Cycles in plain doubles, which are several times as fast as a wide range, where they are provably as good.

Scaled by the kernels of the trial before, a_e·K_v/K_u is a pushed weight times a factor. An entry that underflows
then moves the solution by at most 2⁻¹⁰⁷⁴·Z_v/Z_u a visit, with Z = new K / old K. So it is enough to check Z.
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, NamedTuple

from pkcore.digraphs.cycles import push_pairs
from pkcore.digraphs.sweeps import Sums, kernels, push
from pkcore.numbers.doubles import TOLERANCE
from pkcore.protocols import Array, Backend, Scalar

if TYPE_CHECKING:
    from pkcore.digraphs.plan import DigraphPlan

REACH = 1e130


class Plain(NamedTuple):
    """Scalars as a semiring. Outside `plus` and `times` they are doubles."""

    zero: float = 0.0
    one: float = 1.0

    def plus(self, a: Scalar, b: Scalar) -> Scalar:
        return a + b

    def times(self, a: Scalar, b: Scalar) -> Scalar:
        return a * b

    def star(self, a: float) -> float:
        return 1 / (1 - a) if 1 - a > TOLERANCE else math.inf

    def ratio(self, a: float, b: float) -> float:
        return a / b

    def regular(self, a: float) -> bool:
        return True  # asked only of a Z within reach


def solved_by_scaling(S: Backend, G: DigraphPlan, C: Any, K: Array, new: Sums, scaled: Sums | None) -> bool:
    """Try the quick way, with the old kernels `K` as its scale. `scaled` has room for a plain weight per edge."""
    if scaled is None:
        return False
    for K_u in K:
        if not S.regular(K_u):
            return False
    mixed, Z = Sums(new.B, new.prior, K, new.lu, new.scratch), scaled.K
    for u in range(1, len(K)):
        for e in range(G.first[u], G.first[u + 1]):
            scaled.prior[e] = push(S, G, mixed, u, e)
    kernels(C.plain, G, C, Sums(scaled.B, scaled.prior, Z, new.lu, scaled.scratch))
    for u in range(len(K)):
        if not 1 / REACH < Z[u] < REACH:  # an overflow anywhere reaches some Z
            return False
        new.K[u] = S.times(K[u], S.weight(Z[u]))
    push_pairs(C.plain, C, new.lu, Z, new.lu)
    return True
