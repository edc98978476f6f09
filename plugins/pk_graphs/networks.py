"""Families that are digraphs."""

from dataclasses import replace
from functools import partial

import numpy as np

from pk_graphs.grams import subsets
from pkcore import Names, Network, UsageError, check_size, named_by_input


def experts(*, n: int) -> Network:
    """n parallel edges: the usual experts."""
    if n < 1:
        raise UsageError("experts needs n of at least 1")
    check_size(n)
    return Network.numbered(np.zeros(n, np.int32), np.ones(n, np.int32), source=0, sink=1)


def grid(*, rows: int, cols: int) -> Network:
    """rows × cols vertices, corner to corner. Inputs go row by row; at each vertex right, then down."""
    if min(rows, cols) < 1 or rows * cols < 2:
        raise UsageError("grid needs at least one row, one column and two vertices")
    check_size(2 * rows * cols - rows - cols)
    v = np.arange(rows * cols, dtype=np.int32)
    exists = np.stack([v % cols < cols - 1, v // cols < rows - 1], axis=1)
    tails, heads = np.stack([v, v], axis=1), np.stack([v + 1, v + cols], axis=1)
    return Network.numbered(tails[exists], heads[exists], source=0, sink=rows * cols - 1)


def choose(*, n: int, k: int) -> Network:
    """A path for each subset of k of n inputs: the ANOVA kernel."""
    if not 0 <= k <= n or n < 1:
        raise UsageError("choose needs n of at least 1, and k from 0 to n")
    # On a grid, a step down takes the next input and a step right passes it by.
    lattice, inputs, cols = grid(rows=k + 1, cols=n - k + 1), Names(range(n)), n - k + 1
    reads = np.where(lattice.heads - lattice.tails == cols, lattice.tails // cols + lattice.tails % cols, -1)
    names, labels = named_by_input(inputs, reads)
    shortcut = partial(subsets, k) if k in (2, 3) else None
    return replace(lattice, inputs=inputs, reads=reads, names=names, labels=labels, shortcut=shortcut)
