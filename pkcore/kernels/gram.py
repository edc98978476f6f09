"""Gram matrices in plain doubles, many pairs to an instruction, with a check of which entries can be trusted."""

import math
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial
from typing import TypeVar

import numpy as np

from pkcore import jit
from pkcore.arrays import aligned
from pkcore.kernels.program import FIRST_INPUT, ONE, ZERO, Program, traced
from pkcore.numbers.selective import Shortest
from pkcore.numbers.wide import backend
from pkcore.plans import evaluate
from pkcore.protocols import Array, Graph

LANES = 400
SUMS_AT_ONCE = 2**23
PAIRS_AT_ONCE = 2**17
SAFE = 1e-280
NOWHERE = np.empty(0, np.int64)
T = TypeVar("T")


def threaded(job: Callable[[int], T], items: range, work: float) -> list[T]:
    """On all cores, if there is work for them. Compiled code lets go of the interpreter's lock."""
    if work < jit.PATIENCE:
        return list(map(job, items))
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with ThreadPoolExecutor(cores) as pool:
        return list(pool.map(job, items))


class PlainGram:
    def __init__(self, graph: Graph) -> None:
        self.graph, ones = graph, np.ones(len(graph.inputs))
        self.degree, self.ln_paths = -evaluate(Shortest(), graph, -ones), ln_kernel(graph, 0 * ones)

    @cached_property
    def program(self) -> Program:
        return traced(self.graph)

    def __call__(self, x: Array, z: Array) -> tuple[Array, Array]:
        """The matrix, and the flat places of the entries that an overflow or underflow on the way may have changed."""
        gram, growth, doubtful = np.empty((len(x), len(z))), self.error_growth(x, z), []
        own = shortcut(z) if (shortcut := getattr(self.graph, "shortcut", None)) else None
        unions, general = ([], None) if own else (self.program.unions, interpreter(self.program, z))
        band = max(1, SUMS_AT_ONCE // len(z) // len(unions)) if unions else len(x)
        step = max(32, PAIRS_AT_ONCE // len(z))

        def job(top: int, sums: Array, start: int) -> Array:
            rows, known = slice(top + start, top + min(start + step, band)), math.inf
            if own:
                known = own(x[rows], gram[rows])
            elif general:
                general(x[rows], sums, start, gram[rows])
            return NOWHERE if growth is None else rows.start * len(z) + untrusted(gram[rows], min(growth, known))

        for top in range(0, len(x), band):
            sums = union_sums(unions, x[top : top + band], z, out := gram[top : top + band])
            doubtful += threaded(partial(job, top, sums), range(0, len(out), step), out.size * self.graph.cost / 8)
        return gram, np.concatenate(doubtful)

    def error_growth(self, x: Array, z: Array) -> float | None:
        """ln of the most that an underflow's error can grow; −∞ without underflow, and None without overflow too."""
        least, most = np.add(extremes(x), extremes(z))
        if self.ln_paths + self.degree * (most - least).max(initial=0) < -math.log(SAFE):  # which saves two sweeps
            return None
        if evaluate(Shortest(), self.graph, least) >= math.log(SAFE):  # the smallest product along any path
            return -math.inf
        # No value on the way exceeds the kernel of the largest inputs, and no error grows by more than that.
        return ln_kernel(self.graph, most)


def ln_kernel(graph: Graph, logarithms: Array) -> float:
    S = backend()
    return float(S.ln(evaluate(S, graph, np.array([S.exp(size) for size in logarithms], S.dtype))))


def untrusted(block: Array, growth: float) -> Array:
    with np.errstate(over="ignore"):
        floor = np.exp(math.log(SAFE) + growth)
    sizes = np.abs(block)
    if floor <= sizes.min() and sizes.max() < math.inf:
        return NOWHERE
    return np.flatnonzero(~((floor <= sizes) & (sizes < math.inf)))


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


def extremes(x: Array) -> Array:
    """The logarithms of each input's least and greatest size other than 0, with 1 counted among them."""
    sizes = np.abs(x)
    sizes += sizes == 0
    return np.log([sizes.min(axis=0, initial=1), sizes.max(axis=0, initial=1)])
