"""Numbers a tree's nodes from the root down, so that siblings lie together and no node is wide.

A node with many children gets helpers between, which keep partial sums or products. A change to one child then costs a
few short sums, and no sum is ever found by subtraction.
"""

from typing import NamedTuple

import numpy as np

from pkcore import jit
from pkcore.protocols import Array
from pkcore.trees.expression import AFTER, CHILD, NONE, Expression

FAN = 8


class Layout(NamedTuple):
    origin: Array
    """The expression's node; for a helper, the one that it helps."""
    first: Array
    """The children of v are first[v] … first[v + 1] − 1."""
    parent: Array
    owner: Array
    """The nearest ancestor that is no helper."""


def laid_out(expression: Expression) -> Layout:
    size = expression.nodes.shape[1]
    arrays, children = np.empty((6, size + size // 4 + 2), np.uint32), np.empty(size, np.uint32)
    count = jit.run(breadth_first, size / 2, expression.nodes, expression.root, arrays, children)
    arrays[1, count] = count
    return Layout(*(arrays[i, : count + (i == 1)].copy() for i in range(4)))


def breadth_first(nodes: Array, root: int, arrays: Array, children: Array) -> int:
    origin, first, parent, owner, low, high = arrays[0], arrays[1], arrays[2], arrays[3], arrays[4], arrays[5]
    origin[0], parent[0], owner[0], low[0], high[0] = root, 0, 0, 0, 0
    v, count, listed = 0, 1, 0
    while v < count:
        start, end, helper = int(low[v]), int(high[v]), high[v] > 0  # a helper stands for children[start:end]
        if not helper:
            start, child = listed, nodes[CHILD, origin[v]]
            while child != NONE:
                children[listed], child = child, nodes[AFTER, child]
                listed += 1
            end = listed
        step = 1
        while step * FAN < end - start:
            step *= FAN
        first[v] = count
        for i in range(start, end, step):
            alone = step == 1 or i + 1 == end
            origin[count], parent[count], owner[count] = (
                children[i] if alone else origin[v],
                v,
                owner[v] if helper else v,
            )
            low[count], high[count] = i, 0 if alone else min(i + step, end)
            count += 1
        v += 1
    return count
