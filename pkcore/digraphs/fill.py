"""The order in which to eliminate the vertices of cycles, and the edges that doing so adds. Fixed once per graph."""

import heapq
from itertools import chain

import numpy as np

from pkcore import limits
from pkcore.digraphs.cycles import Cycles
from pkcore.digraphs.order import grouped
from pkcore.errors import DataError
from pkcore.protocols import Array


def minimum_degree(tails: Array, heads: Array) -> dict[int, list[int]]:
    """The ends of these edges in the order of elimination, each with the neighbours that it has by then."""
    near: dict[int, set[int]] = {}  # each vertex is in its own set, so that twins have equal sets
    for u, v in zip(tails.tolist(), heads.tolist(), strict=True):
        near.setdefault(u, {u}).add(v)
        near.setdefault(v, {v}).add(u)
    heap = [(len(others), u) for u, others in near.items()]
    heapq.heapify(heap)
    later: dict[int, list[int]] = {}
    steps = 0
    while heap:
        degree, u = heapq.heappop(heap)
        if len(near.get(u, ())) != degree:
            continue
        if steps + degree**3 // 3 > limits.ELIMINATION_STEPS:  # no vertex that is left has fewer neighbours
            raise DataError(
                f"the cycles are too tangled: solving them takes more than the limit of {limits.ELIMINATION_STEPS:,} "
                "steps on every trial; use --max-hops"
            )
        clique = near[u]
        twins = {v for v in clique if near[v] <= clique}  # once u is gone, these go without adding an edge
        rest = clique - twins
        queue = [*sorted(twins), *rest]
        for i, v in enumerate(queue[: len(twins)]):
            later[v] = queue[i + 1 :]
            steps += len(later[v]) ** 2
            del near[v]
        for v in rest:
            near[v] -= twins
            near[v] |= rest
            heapq.heappush(heap, (len(near[v]), v))
    return later


def pattern(later: dict[int, list[int]], number: Array, component: Array, tails: Array, heads: Array) -> Cycles:
    """The arrays that `cycles` works on. `number` renames the vertices in `later`; the rest have the new names."""
    size = len(component)
    rows = np.repeat(number[list(later)], [len(others) for others in later.values()]).astype(np.int64)
    keys = np.sort(rows * size + number[np.fromiter(chain.from_iterable(later.values()), np.int64)])
    earlier, column = np.divmod(keys, size)
    base = np.searchsorted(component, component)
    closes = np.zeros(size, bool)
    closes[np.searchsorted(component, component[number[list(later)]], side="right") - 1] = True

    pair = np.searchsorted(keys, np.minimum(tails, heads).astype(np.int64) * size + np.maximum(tails, heads))
    slot = np.where(tails == heads, tails, size + pair + (tails > heads) * len(keys))
    start, into = grouped(earlier, size)[0], grouped(column, size)
    return Cycles(
        base.astype(np.uint32), closes, *(array.astype(np.uint32) for array in (slot, start, column, earlier, *into))
    )
