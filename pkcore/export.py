"""A graph, or what a model has learned on it, as an edge list that can be read again."""

import os
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np

from pkcore import build, jit, limits
from pkcore.digraphs.digraph import Digraph
from pkcore.digraphs.network import Network
from pkcore.errors import DataError, UsageError, listing
from pkcore.learning import readouts
from pkcore.learning.engine import Engine
from pkcore.model import Model
from pkcore.names import distinct
from pkcore.numbers.literals import rational
from pkcore.protocols import Array, Backend, Graph
from pkcore.registry import registry
from pkcore.trees.conversion import as_network
from pkcore.trees.expression import LEAF, NONE, STAR, Expression
from pkcore.trees.tree import Tree


def write(what: Any, path: str | os.PathLike[str], *, key: Any = None) -> None:
    """`network_of(what)`, in the format that the file's name ends in."""
    if (writer := writer_for(os.fspath(path))) is None:
        raise UsageError(f"{path} is of no known format; end it in {listing(registry().names('writer'))}")
    Path(path).write_bytes(writer(network_of(what, key=key)))


def writer_for(name: str) -> Callable[[Network], bytes] | None:
    ending = registry().ending("writer", name)
    return registry().find("writer", ending) if ending else None


def network_of(what: Any, *, key: Any = None) -> Network:
    """A graph's edges with its prior, or a model's with its weights for priors. The inputs keep their order."""
    if isinstance(what, Model):
        return learned(what, key)
    graph = listable(build.graph(what))
    if isinstance(graph, Digraph):
        if graph.prior == "local" and not graph.cyclic:  # on cycles, a file without priors already means this one
            return digraph_edges(graph, graph.uniform(Fraction, object))
        return digraph_edges(graph, graph.priors if graph.prior == "file" else None)
    if graph.prior == "paths":
        return in_input_order(replace(graph.network(), priors=None))
    if graph.prior == "file" and not graph.cyclic:
        return in_input_order(graph.network())
    rounded = any(part.priors is not None for part in graph.expression.components)  # they may be e^−cost
    return pushed(graph, build.backend("mp" if rounded else "exact"))


def listable(graph: Graph) -> Digraph | Tree:
    if not isinstance(graph, Digraph | Tree):
        raise UsageError("this graph has no list of edges to write")
    return graph


def pushed(graph: Graph, S: Backend) -> Network:
    """With the prior pushed, so that P1–P3 hold."""
    graph = listable(graph)
    with jit.scope(S):
        W, (weights, flows) = graph.start(S), np.zeros((2, len(graph.labels)), S.scalar_dtype)
        graph.plan.pushed(S, W, weights)  # type: ignore[arg-type]
        graph.plan.flows(S, W, flows)  # type: ignore[arg-type]
        if underflowed(weights):
            return pushed(graph, wide_backend())
        return with_weights(graph, S, weights, flows)


def learned(model: Model, key: Any) -> Network:
    if not (engine := model.engine).learner.members():
        raise UsageError("this learner has no weights on edges to write")
    model.read("best", key)  # selects the key, or asks for one
    graph = listable(engine.graph)
    with engine.borrowed(bytes(engine.now)):
        weights, flows = weights_and_flows(engine)
        if underflowed(weights):
            engine.widen()
            weights, flows = weights_and_flows(engine)
        S = wide_backend() if engine.now.form.wide else engine.S
        with jit.scope(S):
            if isinstance(graph, Tree) and isinstance(model.graph, Digraph):  # it runs as its series-parallel tree
                leaves = np.flatnonzero(graph.plan.kind == LEAF)
                return with_weights(model.graph, S, weights[leaves[np.argsort(graph.plan.value[leaves])]], flows)
            return with_weights(graph, S, weights, flows)


def weights_and_flows(engine: Engine) -> tuple[Array, Array]:
    """Of each edge of the plan, named or not. The flows are needed, and computed, only under stars."""
    graph = engine.graph
    weights, flows, scratch = np.zeros((3, len(graph.labels)), engine.S.scalar_dtype)
    arguments = graph.cost, engine.S, graph.plan, engine.learner
    if isinstance(graph, Tree) and graph.starred:
        jit.run(readouts.flows, *arguments, flows, scratch)
    jit.run(readouts.weights, *arguments, engine.now.reader._replace(labels=np.arange(len(weights))), weights)
    return weights, flows


def underflowed(weights: Array) -> bool:
    """A weight that was written as 0 would end its paths for good."""
    return bool(weights.dtype == np.float64 and weights.min() < 1e-300)


def wide_backend() -> Backend:
    """It writes the digits of a double, with any exponent."""
    return build.backend("mp", 17)


def with_weights(graph: Digraph | Tree, S: Backend, weights: Array, flows: Array) -> Network:
    """From the pushed weight and the flow of each edge of the plan."""
    priors = np.fromiter(map(exactly, S.written(weights)), object)
    if isinstance(graph, Digraph):
        return digraph_edges(graph, priors, zero_dropped=True)
    return tree_edges(graph, S, priors, flows)


def tree_edges(graph: Tree, S: Backend, priors: Array, flows: Array) -> Network:
    """The digraph of the expression. `priors` has a weight for each node of the plan, and then the components'."""
    G, expression, nodes = graph.plan, graph.expression, len(graph.plan.kind)
    # By node of the expression: the weight of entering it and, for a star's child, the chance to repeat.
    entry, repeat = np.full((2, expression.nodes.shape[1]), Fraction(1, 2))
    entry[graph.origin[~G.helper]] = priors[:nodes][~G.helper]
    star_of = {}
    for v in np.flatnonzero(G.kind == STAR).tolist():
        child = G.first[v]
        star_of[graph.origin[child]] = graph.origin[v]
        if flows[v]:
            chance = flows[child : child + 1] / (flows[child] + flows[v])
            repeat[graph.origin[child]] = exactly(S.written(chance)[0])

    def weigh(pieces: Array) -> Array:
        found: Array = entry[pieces]
        for e in np.flatnonzero(pieces == NONE)[::4].tolist():  # a star's ε edges: enter, exit, repeat and return
            child = pieces[e + 4]
            found[e : e + 4] = entry[star_of[child]], 1 - repeat[child], repeat[child], Fraction(1)
        return found

    if graph.inner:
        expression = with_components(expression, priors[nodes:][by_tail(graph.inner)])
    return in_input_order(as_network(replace(expression, inputs=graph.inputs, names=graph.edges), weigh))


def exactly(written: Any) -> Fraction | float:
    """The value of a weight as an answer gives it. Of an enclosure, that is its middle."""
    if isinstance(written, float):
        return written
    if isinstance(written, list):
        return (exactly(written[0]) + exactly(written[1])) / 2
    try:
        return rational(written)
    except DataError:
        if "e-" not in written:
            raise
        return Fraction(1, 10**limits.LITERAL_EXPONENT)  # the smallest positive number that a file can hold


def with_components(expression: Expression, priors: Array) -> Expression:
    parts = [Digraph(part).network() for part in expression.components]
    shares = np.split(priors, np.cumsum([len(part.tails) for part in parts]))
    return replace(expression, components=tuple(replace(p, priors=w) for p, w in zip(parts, shares, strict=False)))


def by_tail(graph: Digraph) -> Array:
    """The plan's edges in the order of their tails in the network. Those with the same tail are in its order too."""
    return np.argsort(np.repeat(graph.plan.place, np.diff(graph.plan.first)), kind="stable")


def digraph_edges(graph: Digraph, priors: Array | None, zero_dropped: bool = False) -> Network:
    """The edges as they were given, or as --max-hops unrolled them. `priors` is for the edges of the plan."""
    given, place = build.network_behind(graph), graph.plan.place
    if given is None or graph.max_hops is not None:
        copies = distinct(graph.vertices[v] for v in place[::-1].tolist())[::-1]  # the one nearest the source first
        return in_input_order(replace(graph.network(), vertices=copies, priors=priors))
    if priors is not None:
        planned = priors[by_tail(graph)]
        if zero_dropped or given.priors is None:
            priors = np.full(len(given.tails), Fraction(0 if zero_dropped else 1))
        else:
            priors = given.priors.copy()
        live = np.flatnonzero(np.isin(given.tails, place[1:]) & np.isin(given.heads, place))
        priors[live[np.argsort(given.tails[live], kind="stable")]] = planned
    source, sink = given.ends()
    named = replace(given, inputs=graph.inputs, names=graph.edges)  # with open names, those that trials brought
    return in_input_order(replace(named, priors=priors, source=source, sink=sink))


def in_input_order(network: Network) -> Network:
    """Sorts the edges, as a file's inputs are in order of first appearance. An unread input gets a loop at the sink."""
    seen = np.maximum.accumulate(np.append(-1, network.reads))
    if np.diff(seen).max() <= 1 and seen[-1] == len(network.inputs) - 1:
        return network
    unread = np.setdiff1d(np.arange(len(network.inputs)), network.reads)
    sinks = np.full(len(unread), network.ends()[1])
    order = np.argsort(np.append(network.reads, unread).astype(np.uint32), kind="stable")  # ε's −1 comes last
    taken = {network.names[k] for k in network.labels.tolist() if k >= 0}
    names = distinct([*taken, *(network.inputs[i] for i in unread.tolist())])[len(taken) :]
    return replace(
        network,
        tails=np.append(network.tails, sinks)[order],
        heads=np.append(network.heads, sinks)[order],
        reads=np.append(network.reads, unread)[order],
        names=[*network.names, *names],
        labels=np.append(network.labels, len(network.names) + np.arange(len(unread)))[order],
        priors=None if network.priors is None else np.append(network.priors, [Fraction(0)] * len(unread))[order],
        spelled=None,
        paired=None,
    )
