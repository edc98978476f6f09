"""Elimination in plain doubles, which is several times as fast as in a wide range, where it is provably as good.

Scaled by the kernels of the trial before, A_uv·K_v/K_u is a pushed weight times a factor. An entry that underflows
then moves the solution by at most 2⁻¹⁰⁷⁴·Z_v/Z_u a visit, with Z = new K / old K. So it is enough to check Z.
"""

import math
from typing import Any, NamedTuple

from pkcore.digraphs.cycles import Cycles, eliminate, parts
from pkcore.numbers.doubles import TOLERANCE
from pkcore.protocols import Array, Backend

REACH = 1e130


class Plain(NamedTuple):
    zero: float = 0.0
    one: float = 1.0

    def plus(self, a: float, b: float) -> float:
        return a + b

    def times(self, a: float, b: float) -> float:
        return a * b

    def star(self, a: float) -> float:
        return 1 / (1 - a) if 1 - a > TOLERANCE else math.inf


class Scaled(NamedTuple):
    R: Any
    scale: Array
    lu: Array
    scratch: Array


def eliminate_scaled(S: Any, C: Cycles, lu: Array, last: int, scaled: Scaled) -> None:
    loop, up, down = parts(C, lu)
    plain_loop, plain_up, plain_down = parts(C, scaled.lu)
    K = scaled.scale
    for k in range(C.base[last], last + 1):
        plain_loop[k] = S.ratio(loop[k], S.one)
        for p in range(C.start[k], C.start[k + 1]):
            plain_up[p] = S.ratio(S.times(up[p], K[C.later[p]]), K[k])
            plain_down[p] = S.ratio(S.times(down[p], K[k]), K[C.later[p]])
    eliminate(scaled.R, C, scaled.lu, last, scaled.scratch)
    for k in range(C.base[last], last + 1):
        loop[k] = S.weight(plain_loop[k])  # an overflow anywhere reaches a loop, whose star is then infinite
        for p in range(C.start[k], C.start[k + 1]):
            step = S.divide(K[k], K[C.later[p]])
            up[p], down[p] = S.times(S.weight(plain_up[p]), step), S.divide(S.weight(plain_down[p]), step)


def trusted(S: Backend, old: Array, new: Array) -> bool:
    within = True
    for u in range(len(old)):
        within &= 1 / REACH < S.ratio(new[u], old[u]) < REACH
    return within
