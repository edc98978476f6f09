"""Gram matrices in plain doubles, many pairs to an instruction, with a check of which entries can be trusted."""

import math
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from pkcore import jit
from pkcore.kernels.program import FIRST_INPUT, ONE, ZERO, Program
from pkcore.numbers.selective import Shortest
from pkcore.numbers.wide import backend
from pkcore.plans import evaluate
from pkcore.protocols import Array, Graph

LANES = 400
SUMS_AT_ONCE = 2**23
SAFE = 1e-280


def threaded(job: Callable[[range], Any], items: range, work: float) -> None:
    """Split the items over the cores. Compiled code lets go of the interpreter's lock."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    step = max(1, -(-len(items) // (cores if work > jit.PATIENCE else 1)))
    with ThreadPoolExecutor(cores) as pool:
        list(pool.map(job, [items[start : start + step] for start in range(0, len(items), step)]))


def run(steps: Array, x: Array, z: Array, sums: Array, rows: tuple[int, int], r: Array, out: Array) -> None:
    for start in range(0, len(z), r.shape[1]):
        width, first_sum = min(r.shape[1], len(z) - start), FIRST_INPUT + z.shape[1]
        for lane in range(width):
            for j in range(z.shape[1]):
                r[FIRST_INPUT + j, lane] = z[start + lane, j]
        for row in range(*rows):
            for k in range(len(sums)):
                source, target = sums[k, row, start:], r[first_sum + k]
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


def plain_gram(program: Program, x: Array, z: Array) -> Array:
    out = np.empty((len(x), len(z)))
    step = max(1, SUMS_AT_ONCE // max(1, len(program.unions) * len(z)))
    for start in range(0, len(x), step):
        fill(program, x[start : start + step], z, out[start : start + step])
    return out


def fill(program: Program, x: Array, z: Array, out: Array) -> None:
    # A lone union's sums can wait in `out`, which saves touching as much memory again.
    sums = out[None] if len(program.unions) == 1 else np.empty((len(program.unions), *out.shape))
    with np.errstate(all="ignore"):
        for leaves, product in zip(program.unions, sums, strict=True):
            np.matmul(x[:, leaves], z[:, leaves].T, out=product)  # a union of leaves is one matrix product
    work = out.size * (len(program.steps) + len(sums)) / 8

    def job(rows: range) -> None:
        # Rows that start on cache lines make every load a single one.
        flat = np.zeros(program.registers * LANES + 8)
        r = flat[-flat.ctypes.data // 8 % 8 :][: program.registers * LANES].reshape(-1, LANES)
        r[ONE] = 1
        jit.run(run, work, program.steps, x, z, sums, (rows.start, rows.stop), r, out)

    threaded(job, range(len(x)), work)


def doubtful(graph: Graph, x: Array, z: Array, gram: Array) -> Array:
    """The flat places of the entries that an overflow or underflow on the way may have changed."""
    with np.errstate(all="ignore"):
        sizes = np.log(np.abs(x)), np.log(np.abs(z))
        least = np.add(*(size.min(axis=0, initial=0, where=size > -math.inf) for size in sizes))
        S, most = backend(), np.add(*(size.max(axis=0, initial=0) for size in sizes))
        # No value on the way exceeds the kernel of the largest inputs, and no error grows by more than that.
        growth = S.ln(evaluate(S, graph, np.array([S.exp(size) for size in most], S.dtype)))
        underflows = evaluate(Shortest(), graph, least) < math.log(SAFE)  # the smallest product along any path
        floor = float(np.exp(math.log(SAFE) + growth)) if underflows else 0.0
    marks = np.empty(gram.size, bool)
    jit.run(mark, gram.size / 30, gram.reshape(-1), floor, marks)
    return np.flatnonzero(marks)


def mark(gram: Array, floor: float, marks: Array) -> None:
    for k in range(len(gram)):
        marks[k] = not floor <= abs(gram[k]) < math.inf
