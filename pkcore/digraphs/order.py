"""Which vertices lie on a source–sink path, and the order in which (2.1) can be solved for them."""

import numpy as np

from pkcore import jit
from pkcore.protocols import Array

UNSEEN, OPEN, DEAD = -3, -2, -1


def grouped(keys: Array, size: int) -> tuple[Array, Array]:
    """Items `order[first[k] : first[k + 1]]` are those with key k."""
    first = np.zeros(size + 1, np.uint32)
    np.cumsum(np.bincount(keys, minlength=size), out=first[1:], dtype=np.uint32)
    return first, np.argsort(keys, kind="stable").astype(np.uint32)


def components(tails: Array, heads: Array, size: int, source: int, sink: int) -> Array:
    """Each vertex's strongly connected component, counted up from the sink's 0; negative if it is on no path."""
    first, order = grouped(tails, size)
    component = np.full(size, UNSEEN, np.int32)
    scratch = np.zeros((5, size), np.int32)
    jit.run(tarjan, len(tails) / 2, first, heads[order].astype(np.int32), source, sink, component, scratch)
    return component


def tarjan(first: Array, head: Array, source: int, sink: int, component: Array, scratch: Array) -> None:
    """Tarjan's search, on a stack of its own. It takes edges last to first, which keeps a grid's rows together."""
    trail, opened, rank, low, left = scratch[0], scratch[1], scratch[2], scratch[3], scratch[4]
    depth = count = found = 0
    trail[0] = source
    while depth >= 0:
        u = trail[depth]
        if component[u] == UNSEEN:
            component[u], opened[count], rank[u], low[u] = OPEN, u, count, count
            left[u] = 0 if u == sink else first[u + 1] - first[u]
            count += 1
        if left[u] > 0:
            v = head[first[u] + left[u] - 1]
            if component[v] == UNSEEN:
                depth += 1
                trail[depth] = v
            else:
                left[u] -= 1
                if component[v] == OPEN:
                    low[u] = min(low[u], low[v])
            continue
        depth -= 1
        if low[u] == rank[u]:
            alive = u == sink
            for i in range(rank[u], count):
                for e in range(first[opened[i]], first[opened[i] + 1]):
                    alive = alive or component[head[e]] >= 0
            for i in range(rank[u], count):
                component[opened[i]] = found if alive else DEAD
            count = int(rank[u])
            found += 1 if alive else 0
