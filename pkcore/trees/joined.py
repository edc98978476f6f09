"""Joins an expression's components, side by side, into one digraph."""

from fractions import Fraction

import numpy as np

from pkcore.digraphs.digraph import Digraph
from pkcore.digraphs.network import Network
from pkcore.names import Names
from pkcore.protocols import Array
from pkcore.trees.components import Components


def joined(parts: list[Network], nodes: Array, offset: int) -> tuple[Digraph, Components]:
    """`parts` are trimmed, with their sinks at 0. They share that sink, and a new source has an ε edge to each."""
    starts = np.cumsum([0, *(len(part.vertices) - 1 for part in parts)])
    source, count = starts[-1] + 1, len(parts)
    sources = starts[:-1] + [part.ends()[0] for part in parts]
    tails = [np.full(count, source), *(part.tails + start for part, start in zip(parts, starts, strict=False))]
    heads = [sources, *(np.where(p.heads > 0, p.heads + start, 0) for p, start in zip(parts, starts, strict=False))]
    used, reads = np.unique(np.concatenate([np.full(count, -1), *(part.reads for part in parts)]), return_inverse=True)
    ones = [np.full(len(part), Fraction(1)) for part in tails]
    priors = [ones[0], *(one if p.priors is None else p.priors for p, one in zip(parts, ones[1:], strict=True))]
    network = Network(
        vertices=Names(range(source + 1)),
        tails=np.concatenate(tails),
        heads=np.concatenate(heads),
        inputs=Names(range(len(used) - 1)),
        reads=reads - 1,
        names=parts[0].names,
        labels=np.concatenate([np.full(count, -1), *(part.labels for part in parts)]),
        priors=np.concatenate(priors),
        source=source,
        sink=0,
    )
    graph = Digraph(network)
    # The search that orders the vertices finishes one component before it starts the next.
    number = np.argsort(graph.plan.place)
    low, high = (bound.reduceat(number[1:-1], starts[:-1]) for bound in (np.minimum, np.maximum))
    return graph, Components(graph.plan, used[1:], nodes, np.stack([number[sources], low, high + 1], axis=1), offset)
