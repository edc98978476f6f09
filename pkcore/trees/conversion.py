"""From an expression to its digraph (figures 3 and 9)."""

from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np

from pkcore import jit
from pkcore.digraphs.digraph import Digraph
from pkcore.digraphs.network import Network, check_size
from pkcore.names import Names, distinct
from pkcore.protocols import Array
from pkcore.trees.expression import (
    AFTER,
    CHILD,
    COMPONENT,
    CONCAT,
    KIND,
    LEAF,
    NONE,
    POWER,
    STAR,
    UNION,
    VALUE,
    Expression,
)

SOURCE, SINK = 0, 1
ONE = Fraction(1)


def as_network(expression: Expression, weigh: Callable[[Array], Array] | None = None) -> Network:
    """`weigh` replaces the priors outside the components. It is given the nodes as `wire` lists them."""
    room, expand = 4 * expression.nodes.shape[1], jit.Tiered(wire)
    while (count := expand(room / 8, expression.nodes, expression.root, pieces := np.empty((3, room), np.int32))) < 0:
        check_size(room // 2)
        room *= 4
    node, tails, heads = pieces[:, :count]
    size = max(tails.max(), heads.max()) + 1
    kind, value = (np.append(expression.nodes[row], NONE)[node] for row in (KIND, VALUE))
    plain = (kind == LEAF) | (node == NONE)
    e = np.where(node == NONE, NONE, value)[plain]
    ones = np.full(len(expression.reads) + 1, ONE)  # the last of each array below is for a star's ε edges
    priors = ones if expression.priors is None else np.append(expression.priors, ones[-1:])
    reads, labels = np.append(expression.reads, -1), np.append(expression.labels, -1)
    weights = weigh(node) if weigh else np.full(count, ONE)
    edges: list[Any] = [(tails[plain], heads[plain], reads[e], labels[e], weights[plain] if weigh else priors[e])]
    parts = [
        Digraph(part, prior="paths" if part.priors is None else "file").network() for part in expression.components
    ]
    for c, s, t, w in zip(*(column[kind == COMPONENT] for column in (value, tails, heads, weights)), strict=True):
        part = parts[c]
        vertex = np.append(t, size + np.arange(len(part.vertices) - 1))
        priors = np.full(len(part.tails), ONE) if part.priors is None else part.priors
        edges.append(([s], [vertex[part.source]], [-1], [-1], [w]))
        edges.append((vertex[part.tails], vertex[part.heads], part.reads, part.labels, priors))
        size += len(part.vertices) - 1
    tails, heads, reads, labels, priors = map(np.concatenate, zip(*edges, strict=True))

    names, named = expression.names, np.flatnonzero(labels >= 0)
    again = np.setdiff1d(named, named[np.unique(labels[named], return_index=True)[1]])
    if len(again):  # copies are no longer tied, and each needs a name
        names = distinct([*names, *(names[k] for k in labels[again].tolist())])
        labels[again] = len(expression.names) + np.arange(len(again))
    given = weigh is not None or expression.priors is not None or any(part.priors is not None for part in parts)
    return Network(
        Names(range(size)),
        tails,
        heads,
        expression.inputs,
        reads,
        names,
        labels,
        priors if given else None,
        SOURCE,
        SINK,
    )


def wire(nodes: Array, root: int, pieces: Array) -> int:
    """List (node, from, to) for every copy of every node, and NONE for a star's ε edges. −1 if there is no room."""
    count, done, vertices = put(pieces, 0, root, SOURCE, SINK), 0, 2
    while done < count <= pieces.shape[1]:
        v, s, t = int(pieces[0, done]), int(pieces[1, done]), int(pieces[2, done])
        done += 1
        if v == NONE or nodes[CHILD, v] == NONE:
            continue
        kind, child, left = nodes[KIND, v], int(nodes[CHILD, v]), int(nodes[VALUE, v])
        if kind == STAR:  # merging any two of its vertices would let paths leak between neighbouring stars
            hub, inside, vertices = vertices, vertices + 1, vertices + 3
            count = put(pieces, put(pieces, count, NONE, s, hub), NONE, hub, t)
            count = put(pieces, put(pieces, count, NONE, hub, inside), NONE, inside + 1, hub)
            count = put(pieces, count, child, inside, inside + 1)
            continue
        while child != NONE and count <= pieces.shape[1]:
            left -= 1
            following = int(nodes[AFTER, child]) if kind in (UNION, CONCAT) else child if left else NONE
            onward = kind in (CONCAT, POWER) and following != NONE
            count = put(pieces, count, child, s, vertices if onward else t)
            if onward:
                s, vertices = vertices, vertices + 1
            child = following
    return count if count <= pieces.shape[1] else -1


def put(pieces: Array, count: int, node: int, s: int, t: int) -> int:
    if count < pieces.shape[1]:
        pieces[0, count], pieces[1, count], pieces[2, count] = node, s, t
    return count + 1
