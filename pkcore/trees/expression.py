"""A regular expression as plain arrays, and the builder that makes one a whole array of nodes at a time."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from pkcore.digraphs.network import Network, Shortcut, check_size
from pkcore.errors import UsageError
from pkcore.names import Names, distinct
from pkcore.protocols import Array

LEAF, COMPONENT, UNION, CONCAT, POWER, COPIES, STAR = range(7)
KIND, VALUE, CHILD, AFTER = range(4)
NONE = -1


@dataclass(frozen=True)
class Expression:
    """Column v of `nodes` is a node's kind, its value, its first child and its next sibling.

    The value is a leaf's edge, a component's number, or the n of an n-fold node. Edges are as in a `Network`.
    """

    nodes: Array
    root: int
    inputs: Names
    reads: Array
    names: Sequence[str]
    labels: Array
    priors: Array | None = None
    components: tuple[Network, ...] = ()
    """Digraphs that stand as leaves. Their inputs and names are the expression's."""
    dropped: int = 0
    is_dual: bool = False
    family: str | None = None
    """For the learners that are made for one family."""
    shortcut: Shortcut | None = None

    def __repr__(self) -> str:
        return f"<Expression: {self.nodes.shape[1]:,} nodes, {len(self.inputs):,} inputs>"

    def has(self, *kinds: int) -> bool:
        return bool(np.isin(self.nodes[KIND], kinds).any())

    def dual(self) -> Self:
        """The prunings: unions and concatenations change places (section 10)."""
        if self.has(STAR, COMPONENT):
            raise UsageError("only a series-parallel graph has a dual, and this has a star or a digraph in it")
        nodes = self.nodes.copy()
        nodes[KIND] = np.array([LEAF, COMPONENT, CONCAT, UNION, COPIES, POWER])[nodes[KIND]]
        return replace(self, nodes=nodes, is_dual=not self.is_dual, family=None, shortcut=None)


class Builder:
    """Each method makes as many nodes as it is given inputs or rows, and returns their numbers. Use each node once.

    >>> b = Builder()
    >>> subset = b.finish(b.concat(b.union(b.rows(b.leaves(range(3)), b.epsilons(3)))), 3)
    """

    def __init__(self) -> None:
        self.nodes, self.size = np.empty((4, 64), np.int32), 0
        self.reads: list[Array] = []
        self.edges = 0
        self.components: list[Network] = []

    def add(self, kind: int, shape: tuple[int, ...], value: Any, child: Any) -> Array:
        start, end = self.size, self.size + math.prod(shape)
        if end > self.nodes.shape[1]:
            self.nodes, old = np.empty((4, 2 * end), np.int32), self.nodes
            self.nodes[:, :start] = old[:, :start]
        new, self.size = self.nodes[:, start:end], end
        new[KIND], new[VALUE], new[CHILD], new[AFTER] = kind, value, child, NONE
        return np.arange(start, end, dtype=np.int32).reshape(shape)

    def leaves(self, inputs: Any) -> Array:
        """Edges that read the inputs at these positions; −1 makes an ε edge."""
        check_size(self.edges + (len(inputs) if isinstance(inputs, range) else np.size(inputs)))
        reads = np.arange(inputs.start, inputs.stop, inputs.step) if isinstance(inputs, range) else np.asarray(inputs)
        self.reads.append(reads.astype(np.int32).ravel())
        self.edges += reads.size
        return self.add(LEAF, reads.shape, np.arange(self.edges - reads.size, self.edges), NONE)

    def epsilons(self, count: int) -> Array:
        return self.leaves(np.full(count, -1))

    def component(self, network: Network) -> Array:
        """A digraph in the place of a leaf. Its inputs must be among the expression's, by name."""
        self.components.append(network)
        return self.add(COMPONENT, (), len(self.components) - 1, NONE)

    @staticmethod
    def rows(*columns: Any) -> Array:
        return np.stack(columns, axis=-1)

    def join(self, kind: int, children: Any, value: int = 0) -> Array:
        children = np.asarray(children)
        if children.shape[-1] == 1 and kind in (UNION, CONCAT):
            return children[..., 0]  # type: ignore[no-any-return]
        self.nodes[AFTER, children[..., :-1]] = children[..., 1:]
        return self.add(kind, children.shape[:-1], value, children[..., 0].ravel())

    def union(self, children: Any) -> Array:
        """One node for each row of children."""
        return self.join(UNION, children)

    def concat(self, children: Any) -> Array:
        return self.join(CONCAT, children)

    def star(self, child: Any) -> Array:
        return self.join(STAR, self.rows(child))

    def power(self, child: Any, n: int) -> Array:
        """The n-fold concatenation, stored once."""
        return self.folded(POWER, child, n)

    def copies(self, child: Any, n: int) -> Array:
        """The n-fold union, stored once."""
        return self.folded(COPIES, child, n)

    def folded(self, kind: int, child: Any, n: int) -> Array:
        if not 1 <= n < 2**31:
            raise UsageError(f"the n of an n-fold node must be from 1 to {2**31 - 1:,}")
        return np.asarray(child) if n == 1 else self.join(kind, self.rows(child), n)

    def finish(self, root: Any, inputs: int | Iterable[str]) -> Expression:
        """`inputs` is their names, or their number. An edge is named after its input."""
        known = Names(range(inputs) if isinstance(inputs, int) else list(inputs))
        reads = np.concatenate([np.empty(0, np.int32), *self.reads])
        names, labels = named_by_input(known, reads)
        components, start = [], len(names)
        if self.components:
            names = distinct([*names, *(name for part in self.components for name in part.names)])
        for part in self.components:
            places = np.array([*known.positions(list(part.inputs)), -1])
            shifted = np.where(part.labels < 0, -1, part.labels + start)
            components.append(replace(part, inputs=known, reads=places[part.reads], names=names, labels=shifted))
            start += len(part.names)
        nodes = self.nodes[:, : self.size].copy()
        return Expression(nodes, int(root), known, reads, names, labels, components=tuple(components))


def named_by_input(inputs: Names, reads: Array) -> tuple[Sequence[str], Array]:
    """Names and labels for edges that are called after what they read."""
    named = reads[reads >= 0]
    labels = np.where(reads >= 0, np.cumsum(reads >= 0, dtype=np.int32) - 1, -1)
    if np.array_equal(named, np.arange(len(inputs))):
        return inputs, labels
    return distinct(map(list(inputs).__getitem__, named.tolist())), labels
