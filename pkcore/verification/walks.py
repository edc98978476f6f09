"""A graph as an automaton, whose moves are the plan's edges. Paths are listed and recognised here without a sweep."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from pkcore.digraphs.digraph import Digraph
from pkcore.protocols import Array, Backend, Graph
from pkcore.trees.expression import COMPONENT, CONCAT, COPIES, LEAF, POWER, STAR
from pkcore.trees.tree import Tree

START, END = "start", "end"
ENTERED, FINISHED = -1, -2
NO_EDGE = -1
"""A move that takes no edge of the plan, as when a node of a tree is left."""
Move = tuple[int, Any]


class Walks:
    start: Hashable

    def __init__(self, graph: Any) -> None:
        self.graph = graph

    def moves(self, state: Any) -> list[Move]:
        """Each edge that can be taken, with the state after it."""
        raise NotImplementedError

    def priors(self, S: Backend) -> Array:
        """A weight for each edge."""
        return priors_of(self.graph, S, len(self.graph.labels))

    def copies(self, e: int) -> int:
        """How many paths one that takes this edge stands for."""
        return 1

    def paths(self) -> Iterator[list[int]]:
        path: list[int] = []
        stack = [(0, NO_EDGE, self.start)]
        while stack:
            length, e, state = stack.pop()
            path[length:] = [] if e == NO_EDGE else [e]
            if state == END:
                yield list(path)
            else:
                stack += [(len(path), *move) for move in self.moves(state)]

    @cached_property
    def labels(self) -> list[int]:
        """With one more, for NO_EDGE."""
        return [*self.graph.labels.tolist(), -1]

    def matching(self, here: tuple[Any, int], names: Sequence[Any]) -> Iterator[Move]:
        """From a state that has read i of the names, each edge that agrees with them, and that pair after it."""
        state, i = here
        moves = [] if state == END else self.moves(state)
        yield from ((e, (after, i)) for e, after in moves if self.labels[e] < 0)
        for e, after in moves if i < len(names) else ():
            if self.labels[e] >= 0 and self.graph.edges[self.labels[e]] == names[i]:
                yield e, (after, i + 1)

    def spelled(self, names: Sequence[Any], usable: Callable[[int], bool]) -> list[int] | None:
        """A path of usable edges that has these names, if there is one. The search is depth first, ε edges last."""
        came: dict[tuple[Any, int], Any] = {(self.start, 0): None}
        stack, end = list(came), (END, len(names))
        while stack and end not in came:
            for e, there in self.matching(here := stack.pop(), names):
                if there not in came and (e == NO_EDGE or usable(e)):
                    came[there] = e, here
                    stack.append(there)
        if end not in came:
            return None
        edges, here = [], end
        while came[here]:
            e, here = came[here]
            edges.append(e)
        return [e for e in reversed(edges) if e != NO_EDGE]

    def is_ambiguous(self, names: Sequence[Any]) -> bool:
        """Whether several paths may have these names, as in (a*)*. Their weights may differ."""
        stack = [(self.start, 0)]
        seen = set(stack)
        while stack:
            for _, there in self.matching(stack.pop(), names):
                if there in seen:
                    return True
                seen.add(there)
                stack.append(there)
        return False


def priors_of(graph: Any, S: Backend, count: int) -> Array:
    priors: Array = graph.prior_weights(S, graph.prior)
    return priors if len(priors) else np.full(count, S.one, S.dtype)


class DigraphWalks(Walks):
    """With `rolled`, the copies that --max-hops has made of a vertex are one again, as they are to a simple path."""

    def __init__(self, graph: Digraph, rolled: bool = False) -> None:
        super().__init__(graph)
        G = graph.plan
        place = G.place.tolist() if rolled else range(len(G.place))
        self.start, self.leaving = place[G.source], dict[int, list[Move]]()
        tails = np.repeat(np.arange(len(G.place)), np.diff(G.first)).tolist()
        for e, (u, v) in enumerate(zip(tails, G.head.tolist(), strict=True)):
            self.leaving.setdefault(place[u], []).append((e, place[v] if v else END))

    def moves(self, state: int) -> list[Move]:
        return self.leaving[state]

    def has_loop(self, path: list[int]) -> bool:
        G = self.graph.plan
        return len(set(G.place[[G.source, *G.head[path]]].tolist())) <= len(path)


class TreeWalks(Walks):
    """A state is a triple: a node; its phase; and for each power above it, which copy the walk is in.

    The phase is ENTERED, FINISHED, or a vertex of the digraph that the node holds. To enter node v is to take edge v.
    """

    def __init__(self, graph: Tree) -> None:
        super().__init__(graph)
        self.start = START
        self.kind, self.value, self.first, self.parent = (column.tolist() for column in graph.plan[:4])
        self.inner = graph.inner and DigraphWalks(graph.inner)

    def priors(self, S: Backend) -> Array:
        inner = [priors_of(self.graph.inner, S, len(self.graph.inner.labels))] if self.inner else []
        return np.concatenate([priors_of(self.graph, S, len(self.kind)), *inner])

    def copies(self, e: int) -> int:
        return int(self.value[e]) if e < len(self.kind) and self.kind[e] == COPIES else 1

    def moves(self, state: Any) -> list[Move]:
        if state == self.start:
            return [(0, (0, ENTERED, ()))]
        v, phase, turns = state
        if phase == FINISHED or self.kind[v] == LEAF:
            return [self.onward(v, turns)]
        kind, child, finished = self.kind[v], self.first[v], (v, FINISHED, turns)
        if kind == COMPONENT and self.inner:
            u = int(self.graph.plan.components.parts[self.value[v], 0]) if phase == ENTERED else phase
            return [(len(self.kind) + e, finished if w == END else (v, w, turns)) for e, w in self.inner.moves(u)]
        children = [child] if kind == CONCAT else range(child, self.first[v + 1])
        moves: list[Move] = [(c, (c, ENTERED, (*turns, 1) if kind == POWER else turns)) for c in children]
        return [*moves, (NO_EDGE, finished)] if kind == STAR else moves

    def onward(self, v: int, turns: tuple[int, ...]) -> Move:
        """From a node that is finished: to its next sibling, to its next copy, or up to its parent."""
        if v == 0:
            return NO_EDGE, END
        above = self.parent[v]
        kind = self.kind[above]
        if kind == CONCAT and v + 1 < self.first[above + 1]:
            return v + 1, (v + 1, ENTERED, turns)
        if kind == POWER and turns[-1] < self.value[above]:
            return v, (v, ENTERED, (*turns[:-1], turns[-1] + 1))
        return NO_EDGE, (above, ENTERED if kind == STAR else FINISHED, turns[:-1] if kind == POWER else turns)


def walks_of(graph: Graph, rolled: bool = False) -> Walks | None:
    """None for a graph with a representation of its own."""
    if isinstance(graph, Digraph):
        return DigraphWalks(graph, rolled)
    return TreeWalks(graph) if isinstance(graph, Tree) else None
