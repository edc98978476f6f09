"""Gram matrices of `subset`, and of `choose` with k = 2 or 3: sums over subsets, of the products p_i = x_i·z_i.

A pair's whole state is at most three numbers here. So it can stay in registers over a group of inputs, where the
general program must store every step.
"""

import math
from collections.abc import Callable

import numpy as np

from pkcore import Array, Tiered, aligned

ANY = 0
LANES, GROUP, ROWS = 128, 5, 8
"""A group of inputs of that many z's, and the states of that many x's with them, fit the first cache together."""


def subsets(k: int, z: Array) -> Callable[[Array, Array], float]:
    """Of size k, or of ANY size."""
    n = z.shape[1] + -z.shape[1] % GROUP  # an input of 0 changes no such sum
    tiles = aligned(-(-len(z) // LANES), n * LANES)
    for tile, start in zip(tiles, range(0, len(z), LANES), strict=True):
        part = z[start : start + LANES].T
        tile.reshape(n, LANES)[: len(part), : part.shape[1]] = part

    tiered, length = Tiered(run), longest(z)

    def fill(x: Array, out: Array) -> float:
        padded = np.zeros((len(x), n))
        padded[:, : x.shape[1]] = x
        tiered(out.size * n / 8, k, padded, tiles, aligned(ROWS, 3 * LANES), out)
        return longest(x) * length if k == ANY else math.inf  # ∏ |1 + p_i| ≤ e^(‖x‖·‖z‖)

    return fill


def longest(rows: Array) -> float:
    """At least the greatest norm, and above 0 even if the squares underflow."""
    return math.sqrt(np.einsum("ij,ij->i", rows, rows).max()) + 1e-100


def run(k: int, x: Array, tiles: Array, states: Array, out: Array) -> None:
    for tile in range(len(tiles)):
        width = min(LANES, out.shape[1] - tile * LANES)
        for first in range(0, len(x), ROWS):
            rows = min(ROWS, len(x) - first)
            for row in range(rows):
                for lane in range(width):
                    states[row, lane] = k == ANY
                    states[row, LANES + lane] = states[row, 2 * LANES + lane] = 0
            for i in range(0, x.shape[1], GROUP):
                for row in range(rows):
                    if k == ANY:
                        of_any_size(x[first + row, i:], tiles[tile, i * LANES :], width, states[row])
                    else:
                        by_size(x[first + row, i:], tiles[tile, i * LANES :], width, states[row])
            for row in range(rows):
                source, target = states[row, max(k - 1, 0) * LANES :], out[first + row, tile * LANES :]
                for lane in range(width):
                    target[lane] = source[lane]


def of_any_size(x: Array, z: Array, width: int, state: Array) -> None:
    for lane in range(width):
        K = state[lane]
        for i in range(GROUP):
            K *= 1 + x[i] * z[i * LANES + lane]  # (3.1)
        state[lane] = K


def by_size(x: Array, z: Array, width: int, state: Array) -> None:
    for lane in range(width):
        ones, pairs, triples = state[lane], state[LANES + lane], state[2 * LANES + lane]
        for i in range(GROUP):
            p = x[i] * z[i * LANES + lane]
            ones, pairs, triples = ones + p, pairs + p * ones, triples + p * pairs
        state[lane], state[LANES + lane], state[2 * LANES + lane] = ones, pairs, triples
