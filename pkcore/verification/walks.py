"""A graph as an automaton, whose moves are the plan's edges. Paths are listed and recognised here without a sweep."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from pkcore.digraphs.digraph import Digraph
from pkcore.protocols import Array, Backend, Graph
from pkcore.trees.expression import COMPONENT, CONCAT, COPIES, LEAF, POWER, STAR
from pkcore.trees.tree import Tree

NO_EDGE, END = -1, "end"
ENTERED, FINISHED = -1, -2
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
            path[length:] = [e] * (e != NO_EDGE)
            if state == END:
                yield list(path)
            else:
                stack += [(len(path), *move) for move in self.moves(state)]

    @cached_property
    def labels(self) -> list[int]:
        return [*self.graph.labels.tolist(), -1]

    def spelled(self, names: Sequence[Any], usable: Callable[[int], bool]) -> list[int] | None:
        """A path of usable edges that has these names, if there is one."""
        labels, known = self.labels, self.graph.edges
        came: dict[tuple[Any, int], Any] = {(self.start, 0): None}
        stack = list(came)
        while stack and (END, len(names)) not in came:
            state, i = here = stack.pop()
            for e, after in sorted(self.moves(state) if state != END else (), key=lambda move: labels[move[0]] >= 0):
                if labels[e] >= 0 and (i == len(names) or known[labels[e]] != names[i]):
                    continue
                if (there := (after, i + (labels[e] >= 0))) not in came and (e == NO_EDGE or usable(e)):
                    came[there] = e, here
                    stack.append(there)
        if (here := (END, len(names))) not in came:
            return None
        path = []
        while came[here]:
            e, here = came[here]
            path += [e] * (e != NO_EDGE)
        return path[::-1]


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


class TreeWalks(Walks):
    """A state is a node; ENTERED, FINISHED or a vertex of its digraph; and the turns of the powers above it."""

    def __init__(self, graph: Tree) -> None:
        super().__init__(graph)
        self.start = "start"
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
        return moves + [(NO_EDGE, finished)] * (kind == STAR)

    def onward(self, v: int, turns: tuple[int, ...]) -> Move:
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
