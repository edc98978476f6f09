"""Families that are regular expressions. Their inputs are numbered from 0."""

from dataclasses import replace
from functools import partial

import numpy as np

from pk_graphs.grams import ANY, subsets
from pkcore import Builder, Dual, Expression, UsageError, check_size, described


def positive(**parameters: int) -> None:
    for name, value in parameters.items():
        if value < 1:
            raise UsageError(f"{name} must be at least 1")
        check_size(value)


def subset(*, n: int) -> Expression:
    """A path for each subset of n inputs: ∏ (1 + x_i), as in (3.1)."""
    positive(n=n)
    b = Builder()
    made = b.finish(b.concat(b.union(b.rows(b.leaves(range(n)), b.epsilons(n)))), n)
    return replace(made, family="subset", shortcut=partial(subsets, ANY))


def polynomial(*, n: int, degree: int, homogeneous: bool = False) -> Expression:
    """(1 + Σ x_i)^degree, or without the 1 if homogeneous."""
    positive(n=n, degree=degree)
    b = Builder()
    return b.finish(b.power(b.union(b.leaves(range(0 if homogeneous else -1, n))), degree), n)


def winnow(*, n: int) -> Expression:
    """(Σ x_i)^n, the graph of the two Winnows (section 9)."""
    return replace(polynomial(n=n, degree=n, homogeneous=True), family="winnow")


def tree(*, depth: int, arity: int = 2, stem: bool = False) -> Expression:
    """The root-to-leaf paths of a complete tree, whose edges are numbered level by level. A stem tops the root."""
    positive(depth=depth, arity=arity)
    check_size(arity ** min(depth, 64))
    b, widths = Builder(), [arity**level for level in range(0 if stem else 1, depth + 1)]
    *levels, below = np.split(b.leaves(range(sum(widths))), np.cumsum(widths)[:-1])
    for edges in reversed(levels):
        below = b.concat(b.rows(edges, b.union(below.reshape(-1, arity))))
    return b.finish(b.union(below), sum(widths))


def dual(spec: str, /) -> Dual:
    """The prunings of a tree or a series-parallel graph, as in dual:tree:depth=3 or dual:FILE (section 10)."""
    return Dual(described(spec))
