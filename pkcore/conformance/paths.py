"""The paths of a small graph, one by one: what the sweeps are compared with."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from pkcore.conformance.findings import TOLERANCE, Inapplicable, plain, require, require_same
from pkcore.digraphs.network import Network
from pkcore.model import Model

MOST_STEPS = 20_000


def network_of(graph: Any) -> Network:
    if not hasattr(graph, "network"):
        raise Inapplicable("the graph has no list of edges")
    return graph.network()  # type: ignore[no-any-return]


def leaving(network: Network) -> dict[int, list[int]]:
    edges: dict[int, list[int]] = {}
    for e, tail in enumerate(network.tails.tolist()):
        edges.setdefault(tail, []).append(e)
    return edges


def enumerated(network: Network) -> list[list[int]]:
    """Each path as its edges."""
    (source, sink), out = network.ends(), leaving(network)
    paths, begun = list[list[int]](), [(source, list[int]())]
    for _ in range(MOST_STEPS):
        if not begun:
            return paths
        vertex, path = begun.pop()
        if vertex == sink:
            paths.append(path)
        elif len(path) > len(network.tails):
            raise Inapplicable("the graph has cycles")
        else:
            begun += [(int(network.heads[e]), [*path, e]) for e in out.get(vertex, ())]
    raise Inapplicable("the graph has too many paths to list")


def inputs_along(network: Network) -> list[list[int]]:
    """Each path as the inputs that it reads."""
    return [[int(i) for i in network.reads[path] if i >= 0] for path in enumerated(network)]


def marginals(network: Network, W: list[float]) -> dict[str, float]:
    counts = dict.fromkeys(network.inputs, 0.0)
    for path, weight in zip(inputs_along(network), W, strict=True):
        for i in path:
            counts[network.inputs[i]] += weight
    return counts


def edge_weights(network: Network, named: Mapping[str, float]) -> Any:
    """Checks P2. An unnamed edge weighs 1 less the others out of its vertex, or NaN if it is not the only one there."""
    w = np.array([named[network.names[k]] if k >= 0 else np.nan for k in network.labels.tolist()])
    for vertex, edges in leaving(network).items():
        unnamed, outflow = [e for e in edges if network.labels[e] < 0], np.nansum(w[edges])
        right = outflow <= 1 + TOLERANCE if unnamed else math.isclose(outflow, 1, rel_tol=TOLERANCE)
        require(right, f"P2: the edges out of the vertex {network.vertices[vertex]} weigh {outflow} in all, not 1")
        if len(unnamed) == 1:
            w[unnamed] = 1 - outflow
    return w


def check_weights(model: Model) -> None:
    """P1–P3: a path weighs the product of its edges, and each vertex's outflow and all the paths weigh 1.

    P4, that an update's normaliser is positive and finite, shows as weights that are numbers.
    """
    weights, network = plain(model.weights()), network_of(model.engine.graph)
    for name, weight in weights.items():
        require(0 <= weight <= 1 + TOLERANCE, f"P4: the edge {name} weighs {weight}")
    if not set(network.names) <= weights.keys():  # the copies within an n-fold node share one weight
        if model.engine.graph.edges is not model.engine.graph.inputs:
            raise Inapplicable("the names of tied copies do not say which weight is theirs")
        weights = {name: weights[name.partition("#")[0]] for name in network.names}
    w = edge_weights(network, weights)
    if not (model.engine.graph.cyclic or np.isnan(w).any()):
        W = [float(w[path].prod()) for path in enumerated(network)]
        require(math.isclose(sum(W), 1, rel_tol=TOLERANCE), f"P3: the paths weigh {sum(W)} in all, not 1")
        got, want = {"marginals": model.marginals()}, {"marginals": marginals(network, W)}
        require_same("P1: against the products of the weights", got, want, TOLERANCE)
