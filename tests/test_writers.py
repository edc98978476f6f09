"""Graphs and weights, written and read again."""

import csv
import io
import json
import math
from fractions import Fraction
from pathlib import Path

import networkx
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pkcore
from pkcore import Model

ENDINGS = [".json", ".csv", ".tsv", ".dot", ".fst.txt"]
LINKS = [("s", "a"), ("x", "y"), ("a", "t"), ("a", "b"), ("b", "t"), ("s", "b", "cut", "ε"), ("s", "t"), ("s", "t")]
LOOP = [("s", "a", "p", None, "1/2"), ("a", "s", "q", None, "1/3"), ("a", "t", "r", None, 2), ("s", "t", "u")]
LADDER = [(i, i + 1, None, f"x{(i + j) % 5}" if j else "ε") for i in range(70) for j in range(3)]
ENDS = {"source": "s", "sink": "t"}
GRAPHS = {
    "dropped edges": (LINKS, ENDS),
    "local": (LINKS, ENDS | {"prior": "local"}),
    "undirected": (LINKS, ENDS | {"undirected": True}),
    "unrolled": (LINKS, ENDS | {"undirected": True, "max_hops": 4}),
    "priors": (LOOP, ENDS),
    "grid": ("grid:rows=2,cols=3", {}),
    "named": ("experts:n=2", {"inputs": ["0", "7"]}),
    "wide": ("experts:n=20", {}),
    "copies": ("regex:(a+b c)^2 (d+1)%2", {}),
    "stars": ("regex:(a+b c*)* d + (e (f+g))* h", {}),
    "components": ("regex:a [grid:rows=2,cols=2] + ([grid:rows=2,cols=3] b)* c", {}),
    "dual": ("dual:tree:depth=2", {}),
}


def factors(graph, turn):
    return [Fraction(1 + (i * i + turn) % 5, 6) for i in range(len(graph.inputs))]


def chances(model, turns):
    """K(w, x) at a few x tells two distributions apart. x is an array, so the order of inputs counts."""
    return [float(model.kernel(factors(model.graph, turn))) for turn in turns]


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize(("spec", "options"), GRAPHS.values(), ids=GRAPHS)
def test_what_is_written_reads_back(spec, options, ending, tmp_path):
    graph, file = pkcore.graph(spec, **options), tmp_path / f"graph{ending}"
    model = Model(graph, "bayes", backend="exact")
    for what in (graph, model):
        pkcore.write(what, file)
        again = Model(file, "bayes")
        assert list(again.graph.inputs) == list(graph.inputs)
        assert chances(again, [1, 2]) == pytest.approx(chances(model, [1, 2]), rel=1e-13)
        model.learn(factor=factors(graph, 0))


@pytest.mark.parametrize("backend", ["float", "log", "mp", "interval"])
@pytest.mark.parametrize("learner", ["hedge:eta=1", "hedge"])
def test_the_priors_are_the_weights(learner, backend):
    model = Model(pkcore.graph(LINKS, **ENDS), learner, backend=backend)
    for turn in range(3):
        model.learn(loss=factors(model.graph, turn))
    network = pkcore.network_of(model)
    assert [(network.vertices[u], network.vertices[v]) for u, v in zip(network.tails, network.heads, strict=True)] == [
        edge[:2] for edge in LINKS
    ]
    assert list(map(float, network.priors)) == pytest.approx(list(map(float, model.weights().values())), rel=1e-14)


def test_an_edge_list_that_runs_as_a_tree():
    model = Model(LADDER, "bayes", missing="neutral")
    assert isinstance(model.engine.graph, pkcore.Tree)
    model.learn(factor={"x1": 0.25})
    assert chances(Model(pkcore.network_of(model), "bayes"), [1]) == pytest.approx(
        chances(model, [1]), rel=1e-12, abs=0
    )


@pytest.mark.parametrize(("loss", "ending"), [(2000, ".csv"), (2000, ".json"), (20000, ".fst.txt")])
def test_a_weight_below_the_doubles_can_recover(loss, ending, tmp_path):
    model = Model("experts:n=2", "hedge:eta=1")
    model.learn(loss=[0, loss])
    pkcore.write(model, file := tmp_path / f"g{ending}")
    assert Model(file, "hedge:eta=1").learn(loss=[loss, 0])["weights"][
        "0->1" if "fst" in ending else "0"
    ] == pytest.approx(0.5)


def test_no_weight_is_written_as_0():
    model = Model("experts:n=2", "hedge:eta=1")
    model.learn(loss=[0, 10**9])
    assert list(pkcore.network_of(model).priors) == [1, Fraction(1, 10**10000)]


TEXT = st.text(st.sampled_from([*"ab0 ,;\t\"'\\\n=+-@#<>{}[]|é"]), min_size=1, max_size=4)


@pytest.mark.parametrize("ending", ENDINGS[:4])
@given(st.lists(TEXT, min_size=5, max_size=5, unique=True))
def test_text_stays_text(tmp_path, ending, words):
    s, v, t, name, read = words
    graph = pkcore.graph([(s, v, name, read), (v, t), (v, s)], source=s, sink=t)
    try:
        pkcore.write(graph, file := tmp_path / f"g{ending}")
    except pkcore.UsageError as error:
        assert "use --to json" in str(error)
        return
    back = pkcore.described(str(file))
    assert (list(back.vertices), back.ends()) == ([s, v, t], (0, 2))
    assert (list(back.names), list(back.inputs)) == (list(graph.edges), list(graph.inputs))


def test_a_spreadsheet_runs_no_name(pk):
    Path("g.json").write_text('{"edges":[{"from":"=1+1","to":"@b","name":"+c"}]}')
    assert pk("graph -g g.json --to csv").out == "from,to,name\n'=1+1,'@b,'+c\n"


def test_a_learner_without_weights_is_refused():
    with pytest.raises(pkcore.UsageError, match="no weights"):
        pkcore.network_of(Model("subset:n=2", "perceptron"))


def test_networkx():
    given = networkx.Graph([(1, 2, {"prior": 0.25}), (2, 3), (1, 3, {"weight": 9})], source=1, sink=3)
    model = Model(given, "bayes", backend="exact")
    back = pkcore.network_of(model).to_networkx()
    # From 1 the walks weigh K = 1 + (1 + K/4)/4, which is 4/3.
    assert back["1"]["3"][0]["prior"] == model.weights()["1->3"] == Fraction(3, 4)
    assert Model(back, "bayes", backend="exact").weights() == model.weights()


def test_the_command_converts_and_pushes(pk):
    assert pk("graph -g grid:rows=2,cols=3 -o g.dot").status == 0
    assert pk("graph -g g.dot").answers == pk("graph -g grid:rows=2,cols=3").answers
    rows = list(csv.DictReader(io.StringIO(pk("graph -g g.dot --push --backend exact --to csv").out)))
    assert [row["prior"] for row in rows] == ["2/3", "1/3", "0.5", "0.5", "1", "1", "1"]
    arcs = [line.split() for line in pk("graph -g g.dot --push --to fst").out.splitlines()]
    assert float(arcs[1][4]) == pytest.approx(math.log(3))


def test_a_state_is_written_by_key(pk):
    pk("stream -g experts:n=2 -l bayes --key k --state s.db", [{"k": k, "factor": [1, k]} for k in (1, 3)])
    assert [edge["prior"] for edge in edges(pk, 3)] == [0.25, 0.75]
    assert "--key" in pk("state s.db --to json").err
    assert "overwrite" in pk("state s.db --key 1 --to csv -o s.db").err
    assert [edge["prior"] for edge in edges(pk, 1)] == [0.5, 0.5]


def edges(pk, key):
    assert pk(f"state s.db --key {key} -o w.json").status == 0
    return json.loads(Path("w.json").read_text())["edges"]


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("-g experts:n=2 --to xml", "choose from csv, dot, fst"),
        ("-g experts:n=2 --push", "--push needs --to"),
        ("-g contexts:depth=2 --to csv", "no list of edges"),
    ],
)
def test_refusals(pk, command, cause):
    assert cause in pk(f"graph {command} -o out").err
    assert not Path("out").exists()


def test_a_cyclic_component_keeps_its_local_prior_beside_one_with_priors(pk):
    Path("loop.csv").write_text("from,to\ns,a\na,a\na,t\n")
    Path("pair.csv").write_text("from,to,prior\nu,v,1\nu,v,3\n")
    graph = pkcore.graph("regex:[loop.csv] [pair.csv]")
    assert Model(pkcore.network_of(graph), "bayes").marginals() == pytest.approx(
        {"s->a": 1, "a->a": 1, "a->t": 1, "u->v": 1 / 4, "u->v#2": 3 / 4}
    )


@pytest.mark.parametrize(
    ("command", "file"),
    [
        ("kernel -g experts:n=2 --inputs @names.txt", "names.txt"),
        ("simulate -g experts:n=2 -l bayes --inputs @names.txt", "names.txt"),
        ("graph -g links[1].csv", "links[1].csv"),
        ("graph -g whole.regex", "part.csv"),
    ],
)
def test_an_output_never_overwrites_an_input(pk, command, file):
    edges = "from,to\ns,t\n"
    files = {"names.txt": "a\nb\n", "links[1].csv": edges, "part.csv": edges, "whole.regex": "a [part.csv]"}
    for name, text in files.items():
        Path(name).write_text(text)
    assert "would overwrite an input" in pk(f"{command} -o {file}").err
    assert Path(file).read_text() == files[file]


def test_open_names_are_written():
    model = Model("experts:n=2", "bayes", open_names=True, missing="neutral")
    model.learn(factor={"rain": 1, "snow": 3})
    assert Model(pkcore.network_of(model), "bayes").marginals() == pytest.approx({"rain": 1 / 4, "snow": 3 / 4})


def test_a_format_that_is_only_read_is_not_written(pk):
    assert "cannot write the format 'gml'" in pk("graph -g experts:n=2 -o g.gml").err
    assert not Path("g.gml").exists()
