"""Runs a `Program` on many pairs at once. Each pair has a lane, and a step is one vector loop over the lanes."""

from collections.abc import Callable

import numpy as np

from pkcore import jit
from pkcore.arrays import aligned
from pkcore.kernels.program import FIRST_INPUT, ONE, ZERO, Program
from pkcore.protocols import Array

LANES = 400


def union_sums(unions: list[Array], x: Array, z: Array, out: Array) -> Array:
    """A union of leaves is one matrix product. A lone one can wait in `out`, which saves as much memory again."""
    sums = out[None] if len(unions) == 1 else np.empty((len(unions), *out.shape))
    with np.errstate(all="ignore"):
        for leaves, product in zip(unions, sums, strict=True):
            np.matmul(x[:, leaves], z[:, leaves].T, out=product)
    return sums


def interpreter(program: Program, z: Array) -> Callable[[Array, Array, int, Array], None]:
    """It fills `out` for some rows x, whose unions' sums start at the row `first`."""
    steps, tiered = program.steps, jit.Tiered(run)
    read = np.intersect1d(steps[:, 2:], np.arange(z.shape[1]) + FIRST_INPUT).astype(np.int64)

    def fill(x: Array, sums: Array, first: int, out: Array) -> None:
        r = aligned(program.registers, LANES)
        r[ONE] = 1
        tiered(out.size * (len(steps) + len(sums)) / 8, steps, read, x, z, sums, first, r, out)

    return fill


def run(steps: Array, read: Array, x: Array, z: Array, sums: Array, first: int, r: Array, out: Array) -> None:
    for start in range(0, len(z), r.shape[1]):
        width, first_sum = min(r.shape[1], len(z) - start), FIRST_INPUT + z.shape[1]
        for lane in range(width):
            for j in read:
                r[j, lane] = z[start + lane, j - FIRST_INPUT]
        for row in range(len(x)):
            for k in range(len(sums)):
                source, target = sums[k, first + row, start:], r[first_sum + k]
                for lane in range(width):
                    target[lane] = source[lane]
            for s in range(len(steps)):
                x_i = 1.0 if steps[s, 1] == ONE else x[row, steps[s, 1] - FIRST_INPUT]
                d, a, b, c = r[steps[s, 0]], r[steps[s, 2]], r[steps[s, 3]], r[steps[s, 4]]
                if steps[s, 3] == ONE:  # loads set the pace, so those of constants are worth saving
                    for lane in range(width):
                        d[lane] = x_i * a[lane] + c[lane]
                elif steps[s, 4] == ZERO:
                    for lane in range(width):
                        d[lane] = x_i * a[lane] * b[lane]
                else:
                    for lane in range(width):
                        d[lane] = x_i * a[lane] * b[lane] + c[lane]
            source, target = r[steps[-1, 0]], out[row, start:]
            for lane in range(width):
                target[lane] = source[lane]
