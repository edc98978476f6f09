"""Every learner and backend on digraphs, against enumerated paths."""

from collections import Counter
from fractions import Fraction
from math import comb, prod

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import oracle
import pkcore
from oracle import Arc, Direct, all_close, close, inputs_of, mp, networks, real, rows, walks
from pkcore import DataError, Kernel, Model, UsageError

BACKENDS = ["float", "log", "mp", "exact"]
EMIT = ["loss", "path", "weights", "marginals", "best", "entropy"]
FIGURE_1 = [
    (u, v, f"e{i}", None, "1/2") for i, (u, v) in enumerate(["sa", "sb", "ba", "aa", "ac", "cb", "bt", "ct"], 1)
]


def graph_of(arcs, **options):
    return pkcore.graph(arcs, source="s", sink="t", **options)


def check_readouts(answer, direct, arcs, backend):
    """P1–P3, and all else that is read after an update."""
    w = {name: real(value) for name, value in answer["weights"].items()}
    assert all(
        close(prod(w[arc.name] for arc in path), W, backend) for path, W in zip(direct.paths, direct.W, strict=True)
    )
    used = {arc for path in direct.paths for arc in path}
    assert all(close(sum(w[arc.name] for arc in used if arc.tail == u), 1, backend) for u in {arc.tail for arc in used})
    assert all(w[arc.name] == 0 for arc in arcs if arc not in used)
    assert all_close(answer["marginals"], direct.marginals(), backend)
    assert close(answer["entropy"], direct.entropy(), backend)
    names = [[arc.name for arc in path] for path in direct.paths]
    assert close(direct.W[names.index(answer["best"])], max(direct.W), backend)
    assert answer["path"] in names


@pytest.mark.parametrize("backend", BACKENDS)
@given(networks(), st.data())
def test_hedge(backend, arcs, data):
    learner, eta = ("hedge:beta=1/256,depth=1", mp.ln(256)) if backend == "exact" else ("hedge:eta=0.7", real(0.7))
    model, direct = Model(graph_of(arcs), learner, backend=backend), Direct(walks(arcs, 6), inputs_of(arcs))
    trials = data.draw(rows(len(direct.inputs), -1, 2))
    for loss in trials:
        answer = model.learn(loss=loss, emit=EMIT)
        assert close(answer["loss"], oracle.hedge(direct, loss, eta), backend)
        check_readouts(answer, direct, arcs, backend)
    assert close(model.summary().best_loss, min(direct.sums([sum(column) for column in zip(*trials, strict=True)])))


@pytest.mark.parametrize("backend", BACKENDS)
@given(networks(), st.data())
def test_bayes_with_factors_that_cut_vertices_off(backend, arcs, data):
    model, direct = Model(graph_of(arcs), "bayes", backend=backend), Direct(walks(arcs, 6), inputs_of(arcs))
    for factor in data.draw(rows(len(direct.inputs), 0, 1.5, denominator=2)):
        if not direct.mean(direct.products(factor)):
            with pytest.raises(DataError, match="every path"):
                model.learn(factor=factor)
            continue
        answer, a_t = model.learn(factor=factor, emit=["prediction", *EMIT]), direct.update(direct.products(factor))
        assert close(answer["prediction"], a_t, backend) and close(answer["loss"], -mp.ln(a_t), backend)
        check_readouts(answer, direct, arcs, backend)


@pytest.mark.parametrize("backend", BACKENDS[:3])
@given(networks(), st.data())
def test_adahedge(backend, arcs, data):
    model, direct = Model(graph_of(arcs), "adahedge", backend=backend), Direct(walks(arcs, 6), inputs_of(arcs))
    trials = data.draw(rows(len(direct.inputs), -1, 1, denominator=10, trials=6))
    for loss, expected in zip(trials, oracle.adahedge(direct, trials), strict=True):
        answer = model.learn(loss=loss, emit=EMIT)
        assert close(answer["loss"], expected, backend)
        assert all(abs(real(answer["marginals"][k]) - m) < 1e-10 for k, m in direct.marginals().items())


def test_adahedge_takes_no_rounding_for_a_gap():
    model = Model(pkcore.graph(["sa", "at", "st"]), "adahedge")
    model.learn(loss=[0.1, 0.2, 0.3])
    assert model.weights()["s->t"] == 0.5


@pytest.mark.parametrize("backend", BACKENDS)
@given(networks(cyclic=True), st.integers(2, 4), st.booleans(), st.data())
def test_max_hops_and_undirected(backend, arcs, hops, undirected, data):
    model = Model(graph_of(arcs, max_hops=hops, undirected=undirected), "bayes", backend=backend)
    back = [arc._replace(tail=arc.head, head=arc.tail) for arc in arcs if undirected and arc.tail != arc.head]
    direct = Direct(walks(arcs + back, hops), inputs_of(arcs))
    assert model.graph.count() == len(direct.paths)
    for factor in data.draw(rows(len(direct.inputs), 0.25, 2, trials=2)):
        assert close(model.learn(factor=factor)["prediction"], direct.update(direct.products(factor)), backend)
    assert all_close(model.marginals(), direct.marginals(), backend)


@pytest.mark.parametrize("backend", BACKENDS)
@given(networks(cyclic=True, priors=False), st.data())
def test_cycles_against_a_matrix_inverse(backend, arcs, data):
    model, inputs = Model(graph_of(arcs, prior="local"), "bayes", backend=backend), inputs_of(arcs)
    live = {arc for arc in arcs if arc.tail != "t" and reaches(arcs, "s", arc.tail) and reaches(arcs, arc.head, "t")}
    a, total = {arc.name: Fraction(1, sum(other.tail == arc.tail for other in live)) for arc in live}, 1
    for factor in data.draw(rows(len(inputs), 0.125, 1)):
        a = {arc.name: a[arc.name] * (1 if arc.input == "ε" else factor[inputs.index(arc.input)]) for arc in live}
        answer, (K, F) = model.learn(factor=factor, emit=["prediction", *EMIT]), oracle.solved(live, a)
        w = {arc.name: real(a[arc.name]) * K[arc.head] / K[arc.tail] if arc in live else 0 for arc in arcs}
        m = {arc: F[arc.tail] * real(a[arc.name]) * K[arc.head] / K["s"] for arc in live}
        assert close(answer["prediction"], K["s"] / total, backend)
        assert all_close(answer["weights"], w, backend)
        assert all_close(answer["marginals"], {i: sum(m[e] for e in live if e.input == i) for i in inputs}, backend)
        assert close(answer["entropy"], -sum(m[arc] * mp.ln(w[arc.name]) for arc in live), backend)
        heaviest = max(prod(a[arc.name] for arc in path) for path in walks(live, 5))
        assert prod(a[name] for name in answer["best"]) == heaviest
        total = K["s"]


def reaches(arcs, u, v):
    found = {u}
    for _ in arcs:
        found |= {arc.head for arc in arcs if arc.tail in found - {"t"}}
    return v in found


@pytest.mark.parametrize("scale", [1, 100, 3000])
def test_a_large_component_agrees_with_mp_whether_or_not_plain_doubles_hold_it(scale):
    graph = pkcore.graph("grid:rows=5,cols=5", undirected=True)
    loss = np.random.default_rng(scale).integers(0, 4, (4, 40)) * scale
    got, want = (Model(graph, "hedge:eta=1", backend=b).learn_many(loss=loss, emit=EMIT) for b in ("float", "mp"))
    for field in ("loss", "weights", "marginals"):
        np.testing.assert_allclose(got[field], want[field].astype(float), rtol=1e-11, atol=1e-200)


def test_figure_1():
    answer = Model(pkcore.graph(FIGURE_1), "bayes", backend="exact", missing="neutral").learn(factor={"e4": "1/2"})
    assert answer["prediction"] == Fraction(7, 10)
    assert [str(w) for w in answer["weights"].values()] == ["3/7", "4/7", "3/8", "1/4", "3/4", "4/9", "5/8", "5/9"]


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_divergent_update_is_refused_whole(backend):
    model = Model(pkcore.graph(FIGURE_1), "bayes", backend=backend, missing="neutral")
    before = model.weights()
    for loop in (1.75, 2, 50):
        with pytest.raises(DataError, match="diverge"):
            model.learn(factor={"e4": loop})
    assert model.weights() == before and model.summary().trials == 0


@pytest.mark.parametrize("backend", BACKENDS)
def test_loops_that_add_up_to_one_diverge_despite_rounding(backend):
    loops = [("s", "s", None, None, prior) for prior in ("0.7", "0.2", "0.1")]
    with pytest.raises(DataError, match="diverge"):
        Model(pkcore.graph([*loops, "st"], source="s"), "bayes", backend=backend)


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_divergent_loop_that_is_cut_off_does_no_harm(backend):
    model = Model(pkcore.graph(["st", "su", "uu", "ut"]), "bayes", backend=backend)
    answer = model.learn(factor=[1, 0, 5, 1], emit=EMIT)
    assert all_close(answer["weights"], {"s->t": 1, "s->u": 0, "u->u": 0.5, "u->t": 0.5})
    assert answer["best"] == ["s->t"] and answer["entropy"] == 0


@pytest.mark.parametrize("backend", BACKENDS)
@given(networks(), st.data())
def test_kernels_of_either_sign(backend, arcs, data):
    direct = Direct(walks(arcs, 6), inputs_of(arcs))
    x, z = (data.draw(rows(len(direct.inputs), -2, 2, trials=1))[0] for _ in range(2))
    terms = [a * b for a, b in zip(direct.products(x), direct.products(z), strict=True)]
    got = real(Kernel(graph_of(arcs), backend=backend)(x, z))
    assert abs(got - sum(terms)) <= oracle.TOLERANCE[backend] * sum(map(abs, terms))


@pytest.mark.parametrize("backend", BACKENDS)
def test_kernels_on_cycles_must_converge_absolutely(backend):
    kernel = Kernel(pkcore.graph(["ss", "ss", "st"], source="s"), backend=backend)
    assert close(kernel([-0.5, 0.25, 1]), real(0.8), backend)
    assert kernel([2, 0, 0]) == 0
    for x in ([-2, 0, 1], [0.9, -0.9, 1]):
        with pytest.raises(DataError, match="diverge"):
            kernel(x)


def test_draws_follow_the_weights():
    arcs = [Arc(u, v, name, name, Fraction(1, 2)) for u, v, name, *_ in FIGURE_1]
    model = Model(graph_of(arcs), "bayes", missing="neutral", seed=3)
    drawn = Counter(map(tuple, model.learn_many(factor=[{}] * 4000, emit=["path"])["path"]))
    for path in walks(arcs, 5):
        expected = 4000 / 2 ** len(path)
        assert abs(drawn[tuple(arc.name for arc in path)] - expected) < 4 * expected**0.5


@pytest.mark.parametrize("hops", [None, 7])
def test_a_simple_path_is_the_walk_with_its_loops_erased(hops):
    model = Model(pkcore.graph(["sa", "sb", "ab", "bc", "ac", "ct"], undirected=True, max_hops=hops), "hedge:eta=0")
    answers = model.learn_many(loss=np.zeros((60, 6)), emit=["path", "simple_path"])
    assert answers["path"] != answers["simple_path"]
    for walk, simple in zip(*answers.values(), strict=True):
        kept = []
        for edge in walk:
            tails = [name[0] for name in [*kept, edge]]
            kept = kept[: tails.index(edge[3])] if edge[3] in tails else [*kept, edge]
        assert simple == kept


def test_an_endless_walk_is_refused():
    graph = pkcore.graph([("s", "s", None, None, "0.9999999999"), "st"], source="s")
    with pytest.raises(DataError, match="--max-hops"):
        Model(graph, "bayes").learn_many(factor=np.ones((5000, 2)), emit=["path"])


@pytest.mark.parametrize(
    ("edges", "depth"),
    [
        (["sa", "sa", "at", "at"], 1),
        (["sa", "ab", "sb", "bt"], 2),
        (["sa", "ab", "bt", "st"], 3),
        ([("s", "a", None, "ε"), "ab", "sb", "bt"], 1),
    ],
)
def test_theorem_3s_depth(edges, depth):
    assert pkcore.graph(edges).depth() == depth


def test_theorem_3_holds_against_a_greedy_adversary():
    model, beta = Model(pkcore.graph([(i, i + 1) for i in range(6) for _ in range(2)]), "hedge:beta=0.8"), 0.8
    for _ in range(150):
        w = np.array(list(model.weights().values())).reshape(6, 2)
        model.learn(loss=(np.arange(2) == w.argmax(axis=1)[:, None]).ravel() * 1.0)
    summary = model.summary()
    bound = (np.log(1 / beta) * summary.best_loss + np.log(2**6)) / (1 - beta)
    assert 0.85 * bound < summary.loss <= bound


def test_names():
    edges = ["sa", "sa", ("a", "t", "s->a#2"), ("a", "t", None, "ε"), ("a", "t", "free", "ε"), "tb"]
    graph = graph_of(edges)
    assert list(graph.edges) == ["s->a", "s->a#3", "s->a#2", "free", "t->b"]
    assert list(graph.inputs) == ["s->a", "s->a#3", "s->a#2", "t->b"]
    assert (graph.count(), graph.dropped) == (6, 1)
    graph = graph_of(["sa", ("a", "t", "last")], undirected=True)
    assert list(graph.edges) == ["s->a", "last", "a->s", "last#2"] and list(graph.inputs) == ["s->a", "last"]
    assert list(graph_of(["sa", "at", "st", "ab"], max_hops=2).edges) == ["s->a@1", "s->t@1", "a->t@2", "a->b"]


def test_a_chain_of_100_000_edges():
    model = Model(pkcore.graph([(i, i + 1) for i in range(100_000)]), "hedge:beta=1/2")
    answer = model.learn(loss=np.full(100_000, 0.5))
    assert answer["loss"] == 50_000 and len(answer["path"]) == 100_000


def test_paths_are_counted_exactly():
    assert pkcore.graph("grid:rows=40,cols=50").count() == comb(88, 39)


@pytest.mark.parametrize(
    ("spec", "options", "message"),
    [
        (["at", "bt"], {}, "--source: a, b"),
        (["ab", "ba"], {}, "every vertex has incoming"),
        (["ab", "cd"], {"source": "a", "sink": "d"}, "no path"),
        (["ab"], {"source": "b"}, "same vertex"),
        (["ab"], {"sink": "B"}, "did you mean 'b'"),
        (["ab", "bc"], {"max_hops": 1}, "at most 1 hops"),
        ("grid:rows=100000,cols=100000", {}, "limit"),
        ([], {}, "no edges"),
    ],
)
def test_graphs_that_are_refused(spec, options, message):
    with pytest.raises(pkcore.PkError, match=message):
        pkcore.graph(spec, **options)


def test_cycles_have_no_uniform_prior_no_depth_and_no_tuned_rate():
    for prior, learner in [("paths", "bayes"), (None, "hedge:beta=1/2"), (None, "adahedge")]:
        with pytest.raises(UsageError, match="--max-hops"):
            Model(pkcore.graph(FIGURE_1, prior=prior), learner)
