"""From an edge list to its expression, if it is a tree or series-parallel; in linear time."""

from dataclasses import replace

import numpy as np

from pkcore import jit
from pkcore.digraphs.digraph import Digraph
from pkcore.digraphs.network import Network
from pkcore.errors import DataError, listing
from pkcore.protocols import Array
from pkcore.trees.expression import AFTER, CHILD, CONCAT, KIND, LEAF, NONE, UNION, VALUE, Expression

OUTS, INS, OUT, IN, QUEUE = range(5)


def leaves_of(network: Network, room: int) -> Expression:
    """Node e is the leaf of edge e. There is room for more nodes, and no root yet."""
    count = len(network.tails)
    nodes = np.full((4, count + room), NONE, np.int32)
    nodes[KIND], nodes[VALUE, :count] = LEAF, np.arange(count)
    return Expression(nodes, NONE, network.inputs, network.reads, network.names, network.labels, network.priors)


def rooted_tree(network: Network) -> Expression | None:
    """The paths from the root to any leaf: each edge, followed by the union of the edges below it."""
    tails, heads, count = network.tails, network.heads, len(network.tails)
    roots = np.setdiff1d(tails, heads)
    if len(roots) != 1 or len(np.unique(heads)) < count or network.source not in (None, roots[0]):
        return None
    if network.sink is not None and np.setdiff1d(heads, tails).tolist() != [network.sink]:
        return None
    # With its leaves merged, a tree loses no edge to trimming. A cycle that floats beside it would.
    sink = len(network.vertices)
    merged = np.where(np.isin(heads, tails), heads, sink)
    if Digraph(replace(network, vertices=[*network.vertices, ""], heads=merged, source=roots[0], sink=sink)).dropped:
        return None

    expression, edges = leaves_of(network, count + sink), np.arange(count)
    nodes, degree = expression.nodes, np.bincount(tails, minlength=sink)
    piece, union = np.where(degree[heads] > 0, count + edges, edges), 2 * count + np.arange(sink)
    order = np.argsort(tails, kind="stable")
    siblings = tails[order[:-1]] == tails[order[1:]]
    nodes[AFTER, piece[order[:-1][siblings]]] = piece[order[1:][siblings]]
    eldest = order[np.append(True, ~siblings)]
    nodes[KIND, union], nodes[CHILD, union[tails[eldest]]] = UNION, piece[eldest]
    below = np.where(degree == 1, nodes[CHILD, union], union)
    inner = edges[degree[heads] > 0]
    nodes[KIND, count + inner], nodes[CHILD, count + inner], nodes[AFTER, inner] = CONCAT, inner, below[heads[inner]]
    return replace(expression, root=int(below[roots[0]]))


def series_parallel(graph: Digraph) -> Expression:
    """The expression of a series-parallel graph, with the graph's prior on its leaves."""
    if graph.cyclic:
        raise DataError("the graph is not series-parallel, because it has cycles")
    network, size = graph.network(), len(graph.plan.place)
    count = len(network.tails)
    expression = leaves_of(network, count)
    edges = np.stack([network.tails, network.heads, np.arange(count, dtype=np.int32)])
    table, last = np.full(2 ** (count + size).bit_length() * 2, NONE, np.int32), np.empty(2 * count, np.int32)
    vertices = np.zeros((5, size + 1), np.int32)
    jit.run(reduce, count, edges, vertices, table, expression.nodes, last)
    if len(left := np.flatnonzero(edges[2] != NONE)) > 1:
        stuck = graph.plan.place[np.unique(edges[:2, left])[::-1]].tolist()
        raise DataError(
            "the graph is not series-parallel: when all that is in series or in parallel has been merged, "
            f"the part between these vertices is left: {listing(map(graph.vertices.__getitem__, stuck), 20)}"
        )
    return replace(expression, root=int(edges[2, left[0]]), dropped=graph.dropped)


def reduce(edges: Array, vertices: Array, table: Array, nodes: Array, last: Array) -> None:
    """Merge parallel edges, and the two edges of a vertex that has no others, until neither is left.

    An edge is (tail, head, node). A vertex counts its edges and keeps the xor of their numbers, which for one edge is
    that edge. `table` finds an edge by its ends.
    """
    made = edges.shape[1]
    for e in range(edges.shape[1]):
        made = insert(edges, vertices, table, nodes, last, e, made)
    for start in range(vertices.shape[1]):
        vertices[QUEUE, 0], waiting = start, 1
        while waiting:
            waiting -= 1
            v = vertices[QUEUE, waiting]
            if vertices[INS, v] == 1 and vertices[OUTS, v] == 1:
                e, f = vertices[IN, v], vertices[OUT, v]
                toggle(edges, vertices, e, -1)
                toggle(edges, vertices, f, -1)
                edges[2, e], made = merged(nodes, last, CONCAT, edges[2, e], edges[2, f], made)
                edges[1, e], edges[2, f] = edges[1, f], NONE
                made = insert(edges, vertices, table, nodes, last, e, made)
                vertices[QUEUE, waiting], vertices[QUEUE, waiting + 1] = edges[0, e], edges[1, e]
                waiting += 2


def toggle(edges: Array, vertices: Array, e: int, change: int) -> None:
    vertices[OUTS, edges[0, e]] += change
    vertices[OUT, edges[0, e]] ^= e
    vertices[INS, edges[1, e]] += change
    vertices[IN, edges[1, e]] ^= e


def insert(edges: Array, vertices: Array, table: Array, nodes: Array, last: Array, e: int, made: int) -> int:
    u, v = int(edges[0, e]), int(edges[1, e])
    slot = (u * 2654435761 + v * 2246822519 >> 5) % len(table)
    while table[slot] != NONE:  # an entry that has gone stale has a vertex that is gone, and matches nothing new
        f = table[slot]
        if f != e and edges[0, f] == u and edges[1, f] == v:
            edges[2, f], made = merged(nodes, last, UNION, edges[2, f], edges[2, e], made)
            edges[2, e], edges[0, e] = NONE, NONE
            return made
        slot = (slot + 1) % len(table)
    table[slot] = e
    toggle(edges, vertices, e, 1)
    return made


def merged(nodes: Array, last: Array, kind: int, a: int, b: int, made: int) -> tuple[int, int]:
    """The node for a and b together. Children of the same kind are spliced in, so that a chain stays flat."""
    head, tail = (nodes[CHILD, b], last[b]) if nodes[KIND, b] == kind else (b, b)
    if nodes[KIND, a] != kind:
        nodes[KIND, made], nodes[CHILD, made], last[made] = kind, a, a
        a, made = made, made + 1
    nodes[AFTER, last[a]], last[a] = head, tail
    return a, made
