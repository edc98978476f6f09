"""The k heaviest paths, against all the paths in order."""

from collections import Counter
from fractions import Fraction
from math import prod

import pytest
from hypothesis import given
from hypothesis import strategies as st

import oracle
import pkcore
from oracle import Direct, close, expressions, inputs_of, networks, real, rows, spelled, walks, words
from pkcore import Model
from pkcore.ranking import top
from test_digraphs import graph_of


def ranked(model, k):
    return top(model.engine.S, model.engine.graph, model.only_weights(), k)


def check(got, weighted, k, backend):
    """`weighted` has the names and probability of every path that could be among the first k."""
    want = sorted((w for _, w in weighted if w), reverse=True)[:k]
    assert len(got) == len(want)
    assert all(close(p, w, backend) for (_, p), w in zip(got, want, strict=True))
    for (names, p), times in Counter((tuple(names), p) for names, p in got).items():
        assert times <= sum(names == path and close(p, w, backend) for path, w in weighted)


@pytest.mark.parametrize("backend", ["float", "exact"])
@given(networks(), st.integers(1, 9), st.data())
def test_digraphs(backend, arcs, k, data):
    model, direct = Model(graph_of(arcs), "bayes", backend=backend), Direct(walks(arcs, 6), inputs_of(arcs))
    for factor in data.draw(rows(len(direct.inputs), 1 / 8, 1, trials=2)):
        model.learn(factor=factor)
        direct.update(direct.products(factor))
    check(
        ranked(model, k),
        [(tuple(a.name for a in P), w) for P, w in zip(direct.paths, direct.W, strict=True)],
        k,
        backend,
    )
    assert ranked(model, 1)[0][0] == model.best()


@given(expressions(), st.integers(1, 30), st.data())
def test_expressions(tree, k, data):
    model = Model(f"regex:{spelled(tree)}", "bayes")
    direct = Direct(words(tree), model.graph.inputs, lambda path: 1)
    (factor,) = data.draw(rows(len(direct.inputs), 1 / 8, 1, trials=1))
    model.learn(factor=factor)
    direct.update(direct.products(factor))
    got = [([name.partition("#")[0] for name in names], p) for names, p in ranked(model, k)]
    spelt = [tuple(arc.input for arc in path if arc.input != "ε") for path in direct.paths]
    check(got, list(zip(spelt, direct.W, strict=True)), k, "float")


@pytest.mark.parametrize("sparse", [False, True])
def test_cycles_alone_and_within_a_tree(sparse):
    ends = ["sa", "sb", "ba", "aa", "ac", "cb", "bt", "ct"]
    arcs = [oracle.Arc(*pair, f"e{i}", f"e{i}", Fraction(i, 20)) for i, pair in enumerate(ends, 1)]
    chain = [oracle.Arc(f"v{i}", f"v{i + 1}" if i < 200 else "s", f"c{i}", f"c{i}", 1) for i in range(201 * sparse)]
    graph = pkcore.graph(chain + arcs, source="v0" if sparse else "s", sink="t")
    model = Model(graph, "bayes", missing="neutral")
    total = oracle.solved(arcs, {arc.name: arc.prior for arc in arcs})[0]["s"]
    every = [(tuple(a.name for a in (*chain, *P)), real(prod(a.prior for a in P)) / total) for P in walks(arcs, 12)]
    check(ranked(model, 15), every, 15, "float")


def test_a_star():
    got = ranked(Model("regex:a*b", "bayes", backend="exact"), 3)
    assert got == [(["b"], Fraction(1, 2)), (["a", "b"], Fraction(1, 4)), (["a", "a", "b"], Fraction(1, 8))]


def test_paths_too_light_for_a_double_keep_their_order_and_dead_ones_are_left_out():
    model = Model("experts:n=4", "hedge:eta=1")
    model.learn(loss=[3000, 0, 1000, 2000])
    assert [names for names, _ in ranked(model, 9)] == [["1"], ["2"], ["3"], ["0"]]
    model = Model("experts:n=3", "bayes")
    model.learn(factor=[0, 1, 3])
    assert ranked(model, 9) == [(["2"], 0.75), (["1"], 0.25)]


def test_a_great_many_ties():
    got = ranked(Model("grid:rows=30,cols=30", "bayes"), 20)
    assert len({tuple(names) for names, _ in got}) == 20
