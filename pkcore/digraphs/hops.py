"""--max-hops: the acyclic network whose paths are the short walks of another."""

import numpy as np

from pkcore import jit
from pkcore.digraphs.network import Network, check_size
from pkcore.digraphs.order import grouped
from pkcore.errors import DataError, UsageError
from pkcore.names import Names
from pkcore.protocols import Array

SINK, SOURCE = 0, 1
"""In the unrolled network."""


def unrolled(network: Network, hops: int) -> tuple[Network, int]:
    """Edge e gets a copy e@h for each hop h at which a walk of at most `hops` edges can take it.

    Also counts the edges that get none.
    """
    if hops < 1:
        raise UsageError("--max-hops must be at least 1")
    edges, hop, tails, heads = edge_copies(network, min(hops, 2**31))
    labels = network.labels[edges]
    named = labels >= 0
    names = [f"{network.names[k]}@{h}" for k, h in zip(labels[named].tolist(), hop[named].tolist(), strict=True)]
    names += [network.names[k] for k in np.setdiff1d(np.arange(len(network.names)), labels).tolist()]
    places = np.full(max(heads.max(), SOURCE) + 1, network.ends()[0])
    places[heads] = network.heads[edges]
    copied = network.copies(
        edges,
        vertices=Names(range(len(places))),
        captions=None,
        tails=tails,
        heads=heads,
        names=names,
        labels=np.where(named, np.cumsum(named) - 1, -1),
        source=SOURCE,
        sink=SINK,
        places=places,
    )
    return copied, len(network.tails) - len(np.unique(edges))


def edge_copies(network: Network, hops: int) -> tuple[Array, Array, Array, Array]:
    """For each copy: its edge, its hop, and its tail and head in the unrolled network."""
    (source, sink), size = network.ends(), len(network.vertices)
    far = np.full(size, 2**32, np.int64)
    into, order = grouped(network.heads, size)
    jit.run(distances, len(order) / 4, into, network.tails[order].astype(np.int64), sink, far, np.empty(size, np.int64))
    if far[source] > hops:
        ends = f"from {network.vertices[source]!r} to {network.vertices[sink]!r}"
        raise DataError(f"no path {ends} has at most {hops} hops")

    first, order = grouped(network.tails, size)
    graph = first, network.heads[order].astype(np.int64), far
    scratch, unroll = np.empty((4, size), np.int64), jit.Tiered(layers)
    copies = np.empty((4, 0), np.int32)
    while (count := unroll(copies.shape[1] / 4, graph, source, hops, scratch, copies)) > copies.shape[1]:
        check_size(count)
        copies = np.empty((4, 4 * count), np.int32)
    check_size(count)
    slots, hop, tails, heads = copies[:, :count]
    return order[slots], hop, tails, heads


def distances(into: Array, tail: Array, sink: int, far: Array, queue: Array) -> None:
    """Breadth first, the fewest hops from each vertex to the sink."""
    far[sink], queue[0] = 0, sink
    done, count = 0, 1
    while done < count:
        v = queue[done]
        done += 1
        for e in range(into[v], into[v + 1]):
            if far[tail[e]] > far[v] + 1:
                far[tail[e]], queue[count] = far[v] + 1, tail[e]
                count += 1


def layers(graph: tuple[Array, Array, Array], source: int, hops: int, scratch: Array, copies: Array) -> int:
    """Write (edge, hop, tail, head) for each copy, and count them; stop at one more than there is room for."""
    first, head, far = graph
    met, copy, layer, following = scratch[0], scratch[1], scratch[2], scratch[3]
    for v in range(len(met)):
        met[v] = 0
    layer[0] = source
    hop, width, count, start = 1, 1, 0, SOURCE  # a layer's copies of vertices are numbered from `start`
    while width > 0:
        wider = 0
        for i in range(width):
            for e in range(first[layer[i]], first[layer[i] + 1]):
                v = head[e]
                if hop + far[v] > hops:
                    continue
                if count == copies.shape[1]:
                    return count + 1
                if far[v] > 0 and met[v] != hop:
                    met[v], copy[v], following[wider] = hop, start + width + wider, v
                    wider += 1
                copies[0, count], copies[1, count], copies[2, count] = e, hop, start + i
                copies[3, count] = copy[v] if far[v] > 0 else SINK
                count += 1
        hop, width, start, layer, following = hop + 1, wider, start + width, following, layer
    return count
