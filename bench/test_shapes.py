"""Shapes that nothing was tuned on, each at two sizes: the cost for each edge should not grow."""

import time

import numpy as np
import pytest

import peers
import pkcore


def random_dag(edges):
    random, size = np.random.default_rng(0), edges // 5
    ends = np.sort(random.integers(size, size=(edges - size, 2)), axis=1)
    return [(u, u + 1) for u in range(size)] + [(u, v + 1) for u, v in ends.tolist()]


def nest(edges):
    return "regex:" + "".join(f"a{i} (b{i}+" for i in range(edges // 2)) + "1" + ")" * (edges // 2)


SHAPES = {
    "random DAG": random_dag,
    "chain": lambda edges: [(u, u + 1) for u in range(edges // 2)] * 2,
    "chain of loops": lambda edges: [(u, v) for u in range(1, edges // 2) for v in (u, u + 1)] + [(0, 1)],
    "wide union": lambda edges: f"experts:n={edges}",
    "subset": lambda edges: f"subset:n={edges // 2}",
    "deep nest": nest,
    "dual of a tree": lambda edges: f"dual:tree:depth={round(np.log10(edges))},arity=10",
}


def hedged(graph):
    loss = np.random.default_rng(0).random((max(4, 4_000_000 // graph.cost), len(graph.inputs)))
    model = pkcore.Model(graph, "hedge:eta=0.1")
    return lambda: model.learn_many(loss=loss), len(loss) * len(graph.edges)


@pytest.mark.parametrize("edges", [100_000, 1_000_000])
@pytest.mark.parametrize("shape", SHAPES)
def test_shape(timed, note, shape, edges):
    pkcore.graph(SHAPES[shape](100_000))  # so that the code that builds it is compiled
    given, began = SHAPES[shape](edges), time.perf_counter()
    graph = pkcore.graph(given)
    note(f"Building, {shape}", f"{edges:,} edges", (time.perf_counter() - began) * 1e9 / edges, "ns per edge")
    timed(f"Hedge, {shape}", f"{edges:,} edges", *hedged(graph), "edge", rounds=3)


FILES = {
    "fst/1.lat.fst.txt": {},
    "fst/earnest.min.fst.txt": {},
    "fst/earnest-ngram.fst.txt": {"prior": "local"},
    "zoo/Geant2012.graphml": {"source": "0", "sink": "20"},
    "zoo/Interoute.graphml": {"source": "0", "sink": "100"},
}


@pytest.mark.parametrize("who", ["pk", "OpenFst"])
@pytest.mark.parametrize("name", FILES)
def test_public_graph(timed, data, name, who):
    graph = pkcore.graph(data / name, **FILES[name])
    if who == "pk":
        timed(f"Hedge, {name}", who, *hedged(graph), "edge", rounds=3)
        return
    # The same trimmed edges, with weights that are uniform at each vertex. OpenFst's sink is its last state.
    network, last = graph.network(), graph.plan.place.size - 1
    start, degrees = last - network.source, np.bincount(network.tails)[network.tails]
    costs = np.log(degrees) + 0.1 * np.random.default_rng(0).random(len(degrees))
    machine = peers.automaton(last - network.tails, last - network.heads, costs)
    machine.set_start(start)
    copies = iter([machine.copy() for _ in range(10)])
    timed(f"Hedge, {name}", who, lambda: next(copies).push(remove_total_weight=True), len(graph.edges), "edge")
