"""Gram matrices of `choose` with k = 2 or 3, from Newton's identities: a matrix product for each power sum."""

import math

import numpy as np

from pkcore import Array, run_compiled

ROWS = 512
LOST = 1e5
"""An entry is kept if its terms are at most this much larger than it, which leaves it about ten digits."""


def newton(k: int, x: Array, z: Array) -> Array | None:
    if k not in (2, 3) or max(np.abs(x).max(initial=0), np.abs(z).max(initial=0)) > 1e25:
        return None
    gram, p = np.empty((len(x), len(z))), np.zeros((3, min(ROWS, len(x)), len(z)))
    powers, lost = [(x, z.T)], 0
    for _ in range(k - 1):
        powers.append((powers[-1][0] * x, powers[-1][1] * z.T))
    for start in range(0, len(x), ROWS):
        out = gram[start : start + ROWS]
        for sums, (left, right) in zip(p, powers, strict=False):
            np.matmul(left[start : start + ROWS], right, out=sums[: len(out)])
        lost += run_compiled(combine, gram.size / 4, k, x.shape[1], p.reshape(3, -1), out.reshape(-1))
        if lost > gram.size / 50:  # sparse or lopsided data
            return None
    return gram


def combine(k: int, n: int, p: Array, out: Array) -> int:
    first, second, third = p[0], p[1], p[2]
    lost = 0
    for i in range(len(out)):
        p1, p2, p3 = first[i], second[i], third[i]
        e = (p1 * p1 - p2) / 2 if k == 2 else ((p1 * p1 - 3 * p2) * p1 + 2 * p3) / 6
        # The square of what rounding scales with: Σ|x_i·z_i| ≤ √(n·p2), times the other factors of each term.
        terms = n * p2 * (p1 * p1 + p2) * (1 if k == 2 else (p1 * p1 + p2) / 4)
        kept = (terms <= LOST * LOST * e * e) & (p2 > 1e-60)
        out[i] = e if kept else math.nan
        lost += not kept
    return lost
