"""The k heaviest paths, by Lawler's method: each next path leaves an earlier one somewhere, and goes on as best it can.

One sweep finds the heaviest way on from everywhere. After that a path costs only the choices along it.
"""

import heapq
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from pkcore import jit
from pkcore.digraphs import plan as digraph
from pkcore.digraphs.sweeps import onward
from pkcore.numbers.selective import Heaviest
from pkcore.protocols import Array, Backend, Graph, Plan, Scalar, Weight, Weights
from pkcore.trees import plan as tree
from pkcore.trees.expression import COMPONENT, CONCAT, COPIES, LEAF, POWER, STAR
from pkcore.trees.sweeps import term

NO_EDGE = -1


class Step(NamedTuple):
    """One way to go on. Only the ratios between the weights of the ways from one place matter."""

    weight: Weight
    edge: int
    to: Any
    """None at the end of the path."""


class Branch(NamedTuple):
    """The heaviest path that starts with `edges`, a linked list from the last one back, and goes on from `place`."""

    weight: Weight
    edges: Any
    place: Any


def top(S: Backend, graph: Graph, W: Weights, k: int) -> list[tuple[list[str], Scalar]]:
    """Each path's edge names and probability, heaviest first. Paths of weight 0 are left out."""
    G: Any = graph.plan
    with np.errstate(all="ignore"), jit.scope(S):
        R, path = Heaviest(S, S.zero, S.one), np.empty(graph.longest, np.uint32)
        jit.run(sweep, graph.cost, S, R, G, W, path)
        if isinstance(G, digraph.DigraphPlan):
            first, steps = Branch(W.spare.K[G.source], None, G.source), partial(edges_from, S, G, W)
        else:
            sums = tree.side(W, False)._replace(K=W.spare.K)
            first, steps = Branch(term(S, sums, 0), None, ((0, 0), None)), partial(turns_from, S, G, W, sums, k)
        ranked: list[tuple[list[str], Scalar]] = []
        waiting, arrivals = [(0.0, 0, first)], count(1)
        while waiting and len(ranked) < k:
            branch = heapq.heappop(waiting)[-1]
            edges, others = completed(R.S, branch, steps)  # intervals order a tie by their midpoints
            names = [graph.edges[label] for label in graph.labels[edges].tolist() if label >= 0]
            ranked.append((names, S.ratio(branch.weight, G.total(S, W))))
            for other in others:
                key = -float(S.ln(S.divide(other.weight, first.weight)))
                heapq.heappush(waiting, (key, next(arrivals), other))
            if len(waiting) > 2 * k:
                waiting = heapq.nsmallest(k, waiting)
        return ranked


def sweep(S: Backend, R: Heaviest, G: Plan, W: Weights, path: Array) -> None:
    """Leaves the weight of the heaviest way on from each vertex or node in `W.spare.K`."""
    G.best(R, W, path)


def completed(S: Backend, branch: Branch, steps: Callable[[Any], Iterator[Step]]) -> tuple[list[int], list[Branch]]:
    """The branch's own path, and the branches that leave it."""
    (weight, edges, place), others = branch, []
    while place is not None:
        ways = [step for step in steps(place) if S.regular(step.weight)]
        best = ways[0]
        for step in ways[1:]:
            best = step if S.less(best.weight, step.weight) else best
        others += [
            Branch(S.times(weight, S.divide(step.weight, best.weight)), (step.edge, edges), step.to)
            for step in ways
            if step is not best
        ]
        edges, place = (best.edge, edges), best.to
    path = []
    while edges:
        edge, edges = edges
        path.append(edge)
    return [edge for edge in reversed(path) if edge != NO_EDGE], others


def edges_from(S: Backend, G: digraph.DigraphPlan, W: Weights, u: int) -> Iterator[Step]:
    sums = digraph.side(W, False)._replace(K=W.spare.K)
    for e in range(G.first[u], G.first[u + 1]):
        yield Step(onward(S, G, sums, e), e, int(G.head[e]) or None)


def turns_from(S: Backend, G: Any, W: Weights, sums: Any, k: int, place: Any) -> Iterator[Step]:
    """A place in a tree is a linked list of the nodes still to traverse, each with its turn or its inner vertex."""
    (v, turn), rest = place
    kind, value, children = G.kind[v], int(G.value[v]), range(G.first[v], G.first[v + 1])
    if kind == LEAF:
        yield Step(S.one, v, rest)
    elif kind == COMPONENT:
        for weight, e, u in edges_from(S, G.components.G, W.inner, turn or G.components.parts[value, 0]):
            yield Step(weight, G.components.offset + e, ((v, u), rest) if u else rest)
    elif kind in (CONCAT, POWER):
        child, turns = (children[turn], len(children)) if kind == CONCAT else (children[0], value)
        yield Step(S.one, NO_EDGE, ((child, 0), ((v, turn + 1), rest) if turn + 1 < turns else rest))
    elif kind == STAR:
        yield Step(S.one, NO_EDGE, rest)
        yield Step(term(S, sums, children[0]), NO_EDGE, ((children[0], 0), place))
    else:
        for child in [children[0]] * min(value, k) if kind == COPIES else children:
            yield Step(term(S, sums, child), NO_EDGE, ((child, 0), rest))
