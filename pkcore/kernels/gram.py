"""Gram matrices in plain doubles, with a check of which entries can be trusted."""

import math
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial
from typing import TypeVar

import numpy as np

from pkcore import jit
from pkcore.kernels.lanes import interpreter, union_sums
from pkcore.kernels.program import Program, traced
from pkcore.numbers.selective import Shortest
from pkcore.numbers.wide import backend
from pkcore.plans import evaluate
from pkcore.protocols import Array, Graph

SUMS_AT_ONCE = 2**23
PAIRS_AT_ONCE = 2**17
SAFE = 1e-280
NOWHERE = np.empty(0, np.int64)
T = TypeVar("T")


def threaded(job: Callable[[int], T], items: range, work: float) -> list[T]:
    """Map `job` over the items, on all cores if there is enough work. Compiled code releases the interpreter's lock."""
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


def extremes(x: Array) -> Array:
    """The logarithms of each input's least and greatest size other than 0, with 1 counted among them."""
    sizes = np.abs(x)
    sizes += sizes == 0
    return np.log([sizes.min(axis=0, initial=1), sizes.max(axis=0, initial=1)])
