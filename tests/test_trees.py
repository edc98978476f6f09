"""Syntax trees against enumerated paths, and against their own digraphs."""

import json
import re
from collections import Counter
from fractions import Fraction
from itertools import combinations, product
from math import prod
from pathlib import Path

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import oracle
import pkcore
from oracle import Direct, all_close, close, expressions, mp, networks, real, rows, spelled, walks, words
from pkcore import DataError, Kernel, Model, UsageError, build

BACKENDS = ["float", "log", "mp", "exact"]
EMIT = ["prediction", "loss", "path", "weights", "marginals", "best", "entropy"]
FIGURE_4 = "regex:e1+((e2+e3)(e4+e5)+e6)e7"


def sparse_rows(data, inputs, low, high, denominator=8):
    """Pairs of a full row and the trial for it, which is often an object without its neutral values."""
    for row in data.draw(rows(len(inputs), low, high, denominator)):
        kept, neutral = data.draw(st.none() | st.sets(st.sampled_from(inputs))), int(low >= 0)
        if kept is None:
            yield row, row
        else:
            yield (
                [x if i in kept else neutral for i, x in zip(inputs, row, strict=True)],
                {i: row[inputs.index(i)] for i in sorted(kept, reverse=True)},
            )


def symbols(path):
    return [name.partition("#")[0] for name in path if name != "1"]


@pytest.mark.parametrize("backend", BACKENDS)
@given(expressions(), st.sampled_from(["paths", "local"]), st.booleans(), st.data())
def test_bayes_dense_and_sparse(backend, tree, prior, dual, data):
    graph = pkcore.graph("dual:" * dual + f"regex:{spelled(tree)}", prior=prior)
    assume(graph.count() <= 150)
    model, inputs = Model(graph, "bayes", backend=backend, missing="neutral"), list(graph.inputs)
    direct = Direct(words(tree, dual), inputs, prior=(lambda path: 1) if prior == "paths" else None)
    assert graph.count() == len(direct.paths)
    for factor, trial in sparse_rows(data, inputs, 0, 1.5, denominator=2):
        a_t = direct.mean(direct.products(factor))
        assert close(model.kernel(trial), a_t, backend)
        if not a_t:
            with pytest.raises(DataError, match="every path"):
                model.learn(factor=trial)
            continue
        answer = model.learn(factor=trial, emit=EMIT)
        assert close(answer["prediction"], direct.update(direct.products(factor)), backend)
        assert all_close(answer["marginals"], direct.marginals(), backend)
        assert close(answer["entropy"], direct.entropy(), backend)
        spelt = [symbols(arc.name for arc in path) for path in direct.paths]
        assert symbols(answer["path"]) in spelt
        assert close(
            max(w for w, word in zip(direct.W, spelt, strict=True) if word == symbols(answer["best"])), max(direct.W)
        )


@pytest.mark.parametrize("backend", BACKENDS[:3])
@given(expressions(), st.data())
def test_hedge_dense_and_sparse(backend, tree, data):
    model = Model(f"regex:{spelled(tree)}", "hedge:eta=0.7", backend=backend, missing="neutral")
    direct = Direct(words(tree), model.graph.inputs, prior=lambda path: 1)
    for loss, trial in sparse_rows(data, direct.inputs, -1, 2):
        assert close(model.learn(loss=trial)["loss"], oracle.hedge(direct, loss, real(0.7)), backend)


@given(expressions(stars=True), st.data())
def test_a_tree_and_its_digraph_agree_exactly(tree, data):
    graph = pkcore.graph(f"regex:{spelled(tree)}")
    digraph, inputs = pkcore.graph(graph.network()), list(graph.inputs)
    assert graph.cyclic or (graph.count(), graph.depth()) == (digraph.count(), digraph.depth())
    for x in data.draw(rows(len(inputs), -0.5, 0.5)):
        kernels = []
        for each in (graph, digraph):
            try:
                kernels.append(Kernel(each, backend="exact")(x))
            except DataError as error:
                kernels.append(str(error))
        assert kernels[0] == kernels[1]
    # Under stars the two have the same local prior only if no union starts right where another does.
    assume(not graph.cyclic or ("%" not in spelled(tree) and spelled(tree).count("+") <= 1))
    models = [Model(each, "bayes", backend="exact") for each in (graph, digraph)]
    for factor in data.draw(rows(len(inputs), 0.125, 1)):
        ours, theirs = (model.learn(factor=factor, emit=EMIT) for model in models)
        assert (ours["prediction"], ours["marginals"]) == (theirs["prediction"], theirs["marginals"])
        assert close(ours["entropy"], real(theirs["entropy"]), "exact")
        assert "^" in spelled(tree) or ours["weights"].items() <= theirs["weights"].items()


@pytest.mark.parametrize("backend", BACKENDS)
@given(expressions(), st.data())
def test_kernels_of_either_sign(backend, tree, data):
    kernel = Kernel(f"regex:{spelled(tree)}", backend=backend)
    direct = Direct(words(tree), kernel.graph.inputs)
    terms = direct.products(x := data.draw(rows(len(direct.inputs), -2, 2, trials=1))[0])
    assert abs(real(kernel(x)) - sum(terms)) <= oracle.TOLERANCE[backend] * sum(map(abs, terms))


@pytest.mark.parametrize("backend", BACKENDS)
def test_stars(backend):
    assert close(Kernel("regex:a* b*", backend=backend)([0.25, 0.25]), mp.mpf(16) / 9, backend)
    assert close(Kernel("regex:a*", backend=backend)([-0.5]), mp.mpf(2) / 3, backend)
    for spec, x in [("(a+b)*", [1, 0]), ("(a+b)*", [-2, 0]), ("(a+b)*", [0.9, -0.9]), ("(a*)* b", [0, 1])]:
        with pytest.raises(DataError, match="diverge"):
            Kernel(f"regex:{spec}", backend=backend)(x)


def test_figure_4():
    assert (Kernel(FIGURE_4)(np.arange(1, 8)), Kernel(f"dual:{FIGURE_4}")(np.arange(1, 8))) == (358, 163)
    model = Model(FIGURE_4, "bayes", backend="exact", missing="neutral")
    answer = model.learn(factor={"e4": "1/2", "e7": "1/2"})
    assert [str(w) for w in answer["weights"].values()] == ["1/3", "1/4", "1/4", "1/3", "2/3", "1/6", "1"]
    assert [list(map(str, mu)) for mu in model.choices()] == [
        ["1/2", "1/2"],
        ["1/3", "2/3"],
        ["3/4", "1/4"],
        ["1/3", "2/3"],
    ]


def test_mu_of_a_wide_union_and_of_a_star():
    model = Model("regex:(" + "+".join(f"x{i}" for i in range(73)) + ")*", "bayes", backend="exact")
    model.learn(factor=[Fraction(i, 73) for i in range(73)])
    assert model.choices() == [[Fraction(i, 36 * 73) for i in range(73)], [Fraction(18, 73)]]


def test_a_union_that_is_cut_off_keeps_its_weights():
    model = Model("regex:a+b(c+d)", "bayes", backend="exact", missing="neutral")
    model.learn(factor={"c": 3})
    assert model.learn(factor={"c": 0, "d": 0})["weights"] == {"a": 1, "b": 0, "c": 0.75, "d": 0.25}


def test_sparse_updates_do_not_drift():
    model = Model("regex:a+b+c", "bayes", missing="neutral")
    model.learn_many(factor=[{"a": 1e-20, "b": 1e-20}, {"c": 1e-20}] * 300)
    assert model.marginals() == pytest.approx(dict.fromkeys("abc", 1 / 3), rel=1e-12)


def test_draws_follow_the_weights():
    model = Model("regex:(a+b)* (c+d%2)^2", "bayes", missing="neutral")
    model.learn(factor={"a": 0.5, "d": 3})
    answers = model.learn_many(factor=[{}] * 3000, emit=["path", "simple_path"])
    assert answers["simple_path"] == [path[-2:] for path in answers["path"]]
    drawn, chance = Counter(map("".join, answers["path"])), {"a": 1 / 8, "b": 1 / 4, "c": 1 / 4, "d": 3 / 4}
    for word in map("".join, product(["", "a", "b", "ba"], "cd", "cd")):
        expected = 3000 * 5 / 8 * prod(map(chance.get, word))
        assert abs(drawn[word] - expected) < 4 * expected**0.5


@pytest.fixture
def loops(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    edges = [
        ("s", "u", "in", 1),
        ("u", "s", "back", 0.25),
        ("u", "u", "a", 0.25),
        ("u", "t", "out", 0.5),
        ("s", "t", "skip", 2.3),
    ]
    fields = [dict(zip(("from", "to", "name", "prior"), edge, strict=True)) for edge in edges]
    Path("loops.json").write_text(json.dumps({"source": "s", "edges": fields}))
    return "regex:a [loops.json] b + [loops.json]^2 + c [experts:n=2]"


@pytest.mark.parametrize("backend", BACKENDS)
def test_digraphs_as_components_agree_with_the_whole_digraph(loops, backend):
    graph = pkcore.graph(loops)
    assert list(graph.inputs) == ["a", "in", "back", "out", "skip", "b", "c", "0", "1"]
    x = [0.25, -0.5, 0.5, 2, 1, 3, 1, 1, 2]
    assert close(
        Kernel(graph, backend=backend)(x), real(Kernel(pkcore.graph(graph.network()), backend="exact")(x)), backend
    )
    network = graph.network()
    halves = np.where(np.isin(network.reads, [7, 8]), Fraction(1, 2), network.priors)  # `experts` gets the local prior
    whole = pkcore.graph(build.replace(network, priors=halves))
    learner = "hedge:beta=1/2,depth=1"
    ours, theirs = (
        Model(graph, learner, backend=backend, missing="neutral"),
        Model(whole, learner, backend="exact", missing="neutral"),
    )
    for loss in [{"back": 1, "b": 2}, {"c": 1}, [1, 0, 2, 1, 3, 0, 1, 2, 0], {"a": -1, "1": 1}]:
        got, want = (model.learn(loss=loss, emit=[*EMIT[1:], "simple_path"]) for model in (ours, theirs))
        assert all(close(got[field], real(want[field]), backend) for field in ("loss", "entropy"))
        assert all_close(got["marginals"], {name: real(m) for name, m in want["marginals"].items()}, backend)
        assert symbols(got["best"]) == symbols(want["best"])
        inside = "(in (a )*back )*(in (a )*out|skip) "
        assert re.fullmatch(f"a {inside}b |{inside * 2}|c [01] ", " ".join(symbols(got["path"])) + " ")
        assert "back" not in symbols(got["simple_path"])


@pytest.mark.parametrize("graph", ["regex:(a+b+c+d+e+f+g+h+i+j) (a b*+c%3)^2", None])
def test_compiled_trees_give_the_same_bytes(pk, monkeypatch, loops, graph):
    trials = [{"loss": {"a": t % 3, "b": 0.1 * t}} for t in range(9)]
    command = ["stream", "-g", graph or loops, "-l", "hedge:eta=1", "--missing", "neutral", "--emit"]
    command.append("loss,path,simple_path,weights,marginals,best,entropy")
    trials += [{"loss": [0.5] * len(pkcore.graph(graph or loops).inputs)}, {}, *trials]
    outputs = set()
    for compiled in ("never", "always"):
        monkeypatch.setenv("PK_COMPILE", compiled)
        outputs.add(pk(command, trials))
    assert len(outputs) == 1 and len(outputs.pop().answers) == 20


def test_a_sparse_trial_costs_what_it_touches(monkeypatch):
    monkeypatch.setenv("PK_COMPILE", "never")
    S, products = pkcore.backend("mp"), []
    monkeypatch.setattr(S, "times", lambda a, b: products.append(1) or a * b)
    monkeypatch.setattr(S, "plus", lambda a, b: products.append(1) or a + b)
    for spec in ("subset:n=5000", "winnow:n=5000", "experts:n=5000", "dual:tree:depth=11"):
        model = Model(spec, "hedge:eta=1", backend=S, missing="neutral")
        products.clear()
        model.learn(loss={"7": 1, "4000": 1}, emit=["loss"])
        assert 0 < len(products) < 150


@pytest.mark.parametrize("shape", ["(%s+b)", "(c %s+b)", "(%s)*"])
def test_nesting_100_000_deep(shape):
    before, after = shape.split("%s")
    model = Model("regex:" + before * 100_000 + "a" + after * 100_000, "hedge:eta=1", missing="neutral")
    assert model.learn(loss={"a": 1}, emit=["loss"])["loss"] == pytest.approx(1 if "*" in shape else 1 / 100_001)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a+", "column 3: an expression is missing"),
        ("a (b+c", "column 3: this '\\(' is never closed"),
        ("a b)", "column 4: this '\\)' closes nothing"),
        ("a+*", "column 3: '\\*' needs an expression"),
        ("()", "column 2"),
        ("a^b", "column 2: '\\^' needs a number"),
        ("a^0", "column 2"),
        ("a 1b", "column 3: the only number"),
        ("a 2", "column 3: the only number"),
        ("a|b", "column 2: unexpected '\\|'"),
        ("a\n b?", "line 2, column 3"),
        ("[subset:n=2]", "only a digraph"),
        ("(a^100000)^100000", "limit"),
    ],
)
def test_syntax_errors(text, message):
    with pytest.raises(UsageError, match=message):
        pkcore.graph(f"regex:{text}")


def test_an_expression_from_a_file(tmp_path):
    (tmp_path / "g.regex").write_text("\ufeff# a comment\r\nKöln (b +\r\n  ε)^2Köln^1 # and another\r\n")
    assert Kernel(pkcore.graph(tmp_path / "g.regex"))({"Köln": 2, "b": 3}) == 64


def test_families():
    x = [2, -3, 5, 7]
    assert Kernel("subset:n=4")(x) == prod(1 + v for v in x)
    assert Kernel("polynomial:n=4,degree=3")(x) == 12**3
    assert Kernel("polynomial:n=4,degree=3,homogeneous=true")(x) == 11**3
    assert Kernel("winnow:n=4")(x) == 11**4
    assert [Kernel(f"choose:n=4,k={k}")(x) for k in range(5)] == [sum(map(prod, combinations(x, k))) for k in range(5)]
    assert Kernel("tree:depth=2")([*x, 11, 13]) == 2 * (5 + 7) - 3 * (11 + 13)
    assert [pkcore.graph(f"dual:tree:depth={d},stem=true").count() for d in (1, 2, 3, 4)] == [2, 5, 26, 677]
    assert pkcore.graph("dual:dual:tree:depth=2,arity=3").count() == 9


def test_inputs_can_be_named(pk):
    run = pk(
        "stream -g choose:n=3,k=2 --inputs red,green,blue -l bayes --emit best",
        [{"factor": {"red": 0, "green": 1, "blue": 1}}],
    )
    assert symbols(run.answers[0]["best"]) == ["green", "blue"]
    assert "3 different names" in pk("graph -g subset:n=3 --inputs a,b,a").err


def cuts(arcs):
    """The sets of arcs that meet every path exactly once."""
    paths = list(walks(arcs, 10))
    used = sorted({arc for path in paths for arc in path})
    chosen = (cut for size in range(len(used) + 1) for cut in combinations(used, size))
    return [cut for cut in chosen if all(len(set(cut) & set(path)) == 1 for path in paths)]


@given(networks(), st.data())
def test_the_dual_of_an_edge_list_has_its_prunings(arcs, data):
    try:
        graph = pkcore.graph(pkcore.Dual(pkcore.Network.of(arcs, "s", "t")))
    except DataError as error:
        assume("not series-parallel" not in str(error))
        raise
    direct = Direct(cuts(arcs), graph.inputs)
    x = data.draw(rows(len(direct.inputs), -2, 2, trials=1))[0]
    assert close(Kernel(graph, backend="exact")(x), sum(direct.products(x)), "exact")


@given(expressions(), st.sampled_from(["paths", "local"]), st.data())
def test_series_parallel_edge_lists_take_the_sparse_way_to_the_same_answers(tree, prior, data):
    graph = pkcore.graph(pkcore.graph(f"regex:{spelled(tree)}").network(), prior=prior)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(build, "FEW_EDGES", 0)
        models = [Model(graph, "bayes", backend="exact", missing=missing) for missing in (None, "neutral")]
    assert type(models[1].engine.graph) is not type(graph)
    for factor, trial in sparse_rows(data, list(graph.inputs), 0.125, 2):
        emit = ["prediction", "weights", "marginals"]
        assert models[0].learn(factor=factor, emit=emit) == models[1].learn(factor=trial, emit=emit)


def test_the_part_that_is_not_series_parallel_is_named():
    edges = ["ps", "ps", "sa", "sb", "ab", "ax", "xt", "bt"]
    with pytest.raises(DataError, match=r"not series-parallel.*: p, s, a, b, t$"):
        pkcore.graph(pkcore.Dual(pkcore.Network.of(edges)))


def test_a_tree_file_halves_its_prior_at_every_edge():
    model = Model(pkcore.graph(pkcore.Dual(pkcore.Network.of(["ra", "ab", "bc", "rd"]))), "bayes")
    assert model.marginals() == {"r->a": 0.5, "a->b": 0.25, "b->c": 0.25, "r->d": 1}


@pytest.mark.parametrize("backend", BACKENDS[:3])
@pytest.mark.parametrize("setting", ["loss=square", "loss=logistic", "loss=hinge", "normalized=false"])
def test_eg_on_either_representation(backend, setting):
    tree, random = ("+", (" ", "a", ("+", "b", "1")), ("^", ("+", "c", "a"), 2)), np.random.default_rng(0)
    graph = pkcore.graph(f"regex:{spelled(tree)}")
    models = [Model(each, f"eg:eta=1/4,{setting}", backend=backend) for each in (graph, pkcore.graph(graph.network()))]
    direct = Direct(words(tree), graph.inputs, prior=lambda path: 1)
    for x, y in zip(random.integers(-8, 9, (12, 3)) / 8, random.integers(2, size=12).tolist(), strict=True):
        a, sign = direct.mean(sums := direct.sums(x)), 2 * y - 1
        prediction, loss, slope = {
            "loss=logistic": (mp.sigmoid(a), mp.ln(1 + mp.exp(-sign * a)), mp.sigmoid(a) - y),
            "loss=hinge": (int(a >= 0), max(0, 1 - sign * a), -sign * (sign * a < 1)),
        }.get(setting, (a, (a - y) ** 2, 2 * (a - y)))
        for model in models:
            assert close(model.predict(x=x)["prediction"], prediction, backend)
            answer = model.learn(x=x, y=y)
            assert close(answer["prediction"], prediction, backend) and close(answer["loss"], loss, backend)
        total = direct.update([mp.exp(-slope * s / 4) for s in sums])
        direct.W = [w * total for w in direct.W] if setting == "normalized=false" else direct.W


@pytest.mark.parametrize(
    ("trial", "cause"),
    [
        ({"y": 1}, "needs x"),
        ({"x": [1, 0], "on": [0], "y": 1}, "not both"),
        ({"x": {"0": 1}, "y": 1}, "--missing"),
        ({"on": [2], "y": 1}, "position from 0 to 1"),
        ({"x": [1, 0], "y": True}, "true is not a number"),
        ({"x": [1, 0], "Y": 1}, "did you mean 'y'"),
        ({"x": [1, 0], "loss": [1, 0]}, "it reads 'x' and 'y'"),
    ],
)
def test_bad_trials_for_eg(pk, trial, cause):
    run = pk("stream -g experts:n=2 -l eg:eta=1", [{"on": [1]}, trial])
    assert run.status == 1 and run.answers[0]["prediction"] == 0.5 and "line 2" in run.err and cause in run.err


def test_eg_compiled_gives_the_same_bytes(pk, monkeypatch):
    setting = "-g polynomial:n=9,degree=2 -l eg:eta=2,loss=logistic"
    trials, outputs = pk(f"simulate {setting}").out, set()
    for compiled in ("never", "always"):
        monkeypatch.setenv("PK_COMPILE", compiled)
        outputs.add(pk(f"stream {setting} --emit prediction,loss", trials))
    assert len(outputs) == 1 and len(outputs.pop().answers) == 100
