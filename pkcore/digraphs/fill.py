"""The order in which to eliminate the vertices of cycles, and the edges that doing so adds. Fixed once per graph."""

import heapq
from collections import Counter
from itertools import chain

import numpy as np

from pkcore import limits
from pkcore.digraphs.cycles import Cycles
from pkcore.digraphs.order import grouped
from pkcore.digraphs.scaled import Plain
from pkcore.errors import DataError
from pkcore.protocols import Array


def least_fill(tails: Array, heads: Array) -> dict[int, list[int]]:
    """The ends of these edges in the order of elimination, each with the neighbours that it has by then.

    Next is the vertex that may add the fewest edges for each of its twins (Rothberg and Eisenstat's mean local fill).
    """
    near: dict[int, set[int]] = {}  # each vertex is in its own set, so that twins have equal sets
    for u, v in zip(tails.tolist(), heads.tolist(), strict=True):
        near.setdefault(u, {u}).add(v)
        near.setdefault(v, {v}).add(u)
    score: dict[int, float] = {u: (len(others) - 1) * (len(others) - 2) for u, others in near.items()}
    heap = [(fill, u) for u, fill in score.items()]
    heapq.heapify(heap)
    later: dict[int, list[int]] = {}
    steps, ends = 0, sum(map(len, near.values()))
    while heap:
        fill, u = heapq.heappop(heap)
        if u not in near or score[u] != fill:
            continue
        # Its neighbours are about to be a clique, and the edges that are left cost least if they are shared evenly.
        if steps + max(len(near[u]) ** 3 // 3, ends**2 // (4 * len(near))) > limits.ELIMINATION_STEPS:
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
            ends -= len(near.pop(v))
        for v in rest:
            ends -= len(near[v])
            near[v] -= twins
            near[v] |= rest
            ends += len(near[v])
        # Twins have equal marks, and a chance match only costs some fill. A hub's sum would take too long.
        marks = {v: (len(near[v]), len(near[v]) < 20 * len(clique) and sum(near[v])) for v in rest}
        alike = Counter(marks.values())
        for v, mark in marks.items():
            outside, joined = mark[0] - alike[mark], len(rest) - alike[mark]
            score[v] = (outside * (outside - 1) - joined * (joined - 1)) / alike[mark]
            heapq.heappush(heap, (score[v], v))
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
    # A vertex's later neighbours are those of the first of them too. If that has no others, the two are twins.
    degree = np.diff(start.astype(np.int64), append=len(keys))
    twinned = (column[start[earlier]] == earlier + 1) & (degree[earlier + 1] == degree[earlier] - 1)
    numbers = (array.astype(np.uint32) for array in (base, slot, start, column, earlier, *into))
    return Cycles(Plain(), closes, twinned & (column > earlier + 1), *numbers)
