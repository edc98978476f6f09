"""DOT, GraphML, GML and OpenFst text."""

import math
import random
from fractions import Fraction
from pathlib import Path

import pytest

import pkcore
from pkcore import Model

XML = '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">{}</graphml>'
FILES = {
    "g.dot": """/* The edges are not in the order of their tails. */ digraph { node [shape=box]; s [label="Köln\\nHbf"]
        s -> b [name=in, prior="1/4"]; subgraph cluster { edge [prior=1]; b:port -> t [name=out, weight=9] }
        s -> t [name=direct, prior=0.75] } // }""",
    "g.gml": """Creator "x" graph [ directed 1 node [ id 1 label "K&#246;ln Hbf" graphics [ x 1.5 ] ] # a comment
        edge [ source 1 target 2 name "in" prior 0.25 ] edge [ source 2 target 3 name "out" weight 9 ]
        edge [ Source 1 Target 3 Name "direct" Prior 7.5E-1 ] ]""",
    "g.graphml": XML.format(
        """<key id="p" for="edge" attr.name="Prior"><default>0.25</default></key><key id="n" attr.name="name"/>
        <graph edgedefault="directed"><node id="s"><data key="n">Köln Hbf</data></node>
        <edge source="s" target="b"><data key="n">in</data></edge>
        <edge source="b" target="t"><data key="n">out</data><data key="p">1</data></edge>
        <edge source="s" target="t"><data key="n">direct</data><data key="p">0.75</data></edge></graph>"""
    ),
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def graph(name, text, **options):
    Path(name).write_text(text, "utf-8")
    return pkcore.graph(name, **options)


@pytest.mark.parametrize("name", FILES)
def test_order_priors_and_labels(name):
    weights = Model(graph(name, FILES[name], source="Köln Hbf"), "bayes", backend="exact").weights()
    assert list(weights.items()) == [("in", Fraction(1, 4)), ("out", 1), ("direct", Fraction(3, 4))]


UNDIRECTED = {
    "g.dot": "graph { b -- a; b -- c; b -- c; c -- c }",
    "g.gml": "graph [" + " ".join(f"edge [ source {u} target {v} ]" for u, v in ["ba", "bc", "bc", "cc"]) + "]",
    "g.graphml": XML.format(
        '<graph edgedefault="undirected">'
        + "".join(f'<edge source="{u}" target="{v}"/>' for u, v in ["ba", "bc", "bc", "cc"])
        + "</graph>"
    ),
}


@pytest.mark.parametrize("again", [False, True])
@pytest.mark.parametrize("name", UNDIRECTED)
def test_an_undirected_file_is_undirected(name, again):
    with pytest.raises(pkcore.UsageError, match="undirected; choose its ends with --source and --sink: b, a, c"):
        graph(name, UNDIRECTED[name])
    paths = pkcore.graph(name, source="a", sink="c", max_hops=4, undirected=again)
    assert (list(paths.inputs), paths.count()) == (["b->a", "b->c", "b->c#2", "c->c"], 4)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("g.fst.txt", "0 1 a x 0.5\n0 2 <eps> y\n2 1 b <eps> 1\n1\n2 2.0\n"),
        ("g.fst.txt", "0\t1\ta\t0.5\n0\t2\t<eps>\n2\t1\tb\t1\n1\n2\t2.0\n"),
        ("g.fst.txt", "5 1 7 7 0.5\n5 2 0 3\n2 1 8 0 1\n1 0\n2 2\n5 Infinity\n"),
        ("g.fsa.txt", "0 1 7 0.5\n0 2 0 0\n2 1 8 1\n1\n2 2\n"),
    ],
    ids=["transducer", "acceptor", "numbers", "numbered acceptor"],
)
def test_openfst(name, text):
    a, b, neither = math.exp(-0.5), math.exp(-1), math.exp(-2)
    marginals = Model(graph(name, text), "bayes").marginals()
    assert list(marginals.values()) == pytest.approx([a / (a + b + neither), b / (a + b + neither)])


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("g.dot", "digraph {\na -> ;}", "syntax error in line 2"),
        ("g.dot", 'digraph { a -> b; b -> "%c" }', "starts with %"),
        ("g.dot", "digraph { a -> c; b -> c; c -> d; c -> e }", "(?s)--source: a, b.*--sink: d, e"),
        ("g.dot", "digraph { a -> b } b -> c }", "goes on after"),
        ("g.dot", "digraph { a -> b } digraph { b -> c }", "goes on after"),
        ("g.dot", "digraph { a -> }", "near '}'"),
        ("g.dot", "digraph { a -> 1b }", "ambiguity"),
        ("g.dot", "", "holds no graph"),
        pytest.param("g.dot", "digraph { a -> b; " + "->".join(map(str, range(9999))) + "}", "too long", id="chain"),
        ("g.gml", "graph [\nedge [ source 1 target ] ]", "line 2"),
        ("g.gml", "graph [ edge [ source 1 ] ]", "edge 1: an edge needs both"),
        ("g.graphml", "<graphml>\n<graph>", "line 2"),
        ("g.graphml", XML.format("<graph><hyperedge/></graph>"), "hyperedges"),
        ("g.fst.txt", "0 1 a a\n", "no final state"),
        ("g.fst.txt", "0 1 1 2\n1\n", "may be weights or output labels"),
        ("g.fst.txt", "0 1 rain 7\n0 1 snow 8\n1\n", "may be weights or output labels"),
        ("g.fst.txt", "0 1 a 0.5\n0 1 b 1.5\n0 1 c O.5\n1\n", "line 3: as a prior, 'O.5' is not a number"),
        ("g.fst.txt", "0 1 a 0,5\n1\n", "line 1: as a prior, '0,5' is not a number"),
        ("g.REGEX", "a [g.REGEX]", "only a digraph"),
        ("g.fst.txt", "0 1 a a 1\n0 1 b b heavy\n1\n", "line 2"),
    ],
)
def test_faults_are_named(name, text, cause):
    with pytest.raises(pkcore.PkError, match=cause):
        graph(name, text)


def test_an_edge_called_epsilon_reads_nothing():
    assert list(graph("g.csv", "from,to,name\ns,t,ε\ns,t,a\n").inputs) == ["a"]


def test_a_label_that_repeats_asks_for_the_id():
    with pytest.raises(pkcore.UsageError, match="one of their ids: a, b"):
        graph("g.dot", "digraph { node [label=Rome]; a -> b }", source="Rome")


def test_a_misspelt_dead_end_is_pointed_out():
    with pytest.warns(UserWarning, match="'BONN ' is a dead end, and is not the same as 'Bonn'"):
        pkcore.graph([("s", "Bonn"), ("Bonn", "t"), ("BONN ", "t")], source="s")


@pytest.mark.parametrize("backend", ["float", "exact"])
def test_many_priors_mean_what_they_say(backend):
    draw = random.Random(0).random
    priors = [f"{draw():.{digits}f}" for digits in (3, 9, 15, 17, 25) for _ in range(300)]
    priors += ["1/3", "2", "1e-400", "9007199254740993e-16", repr(draw()), "0"]
    paths = graph("g.csv", "from,to,prior\n" + "".join(f"s,t,{prior}\n" for prior in priors))
    total = sum(map(Fraction, priors))
    expected = [Fraction(prior) / total for prior in priors]
    weights = list(Model(paths, "bayes", backend=backend).weights().values())
    assert weights == (expected if backend == "exact" else pytest.approx(list(map(float, expected)), rel=1e-12, abs=0))


def test_many_costs():
    costs = [k / 8 - 20 for k in range(1500)]
    paths = graph("g.fst.txt", "".join(f"0 1 a a {cost}\n" for cost in costs) + "1\n")
    total = sum(math.exp(-cost) for cost in costs)
    expected = [math.exp(-cost) / total for cost in costs]
    assert list(Model(paths, "bayes").weights().values()) == pytest.approx(expected, rel=1e-12, abs=0)


@pytest.mark.parametrize("ruler", ["|---|:--:|", "---+---"])
def test_a_ruler_below_the_header_is_no_row(pk, tmp_path, ruler):
    (tmp_path / "g.csv").write_text(f"| from | to |\n{ruler}\n| s | t |\n| s | t |\n")
    (tmp_path / "t.csv").write_text(f"| s->t | s->t#2 |\n{ruler}\n| 1 | 0 |\n")
    assert pk("graph -g g.csv").answers[0]["inputs"] == ["s->t", "s->t#2"]
    assert pk("stream -g g.csv -l hedge:eta=1 --emit loss t.csv").answers == [{"t": 1, "loss": 0.5}]
