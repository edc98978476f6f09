"""Section 10: prunings and context trees, against one weight per pruning."""

from fractions import Fraction
from itertools import combinations
from math import prod

import numpy as np
import pytest

import pkcore
from oracle import Arc, Direct, all_close, close, mp, real, walks
from pk_graphs import decision_trees
from pkcore import DataError, Model, UsageError

ARCS = [Arc(u, v, f"e{i}", f"e{i}", None) for i, (u, v) in enumerate(["st", "sa", "sa", "ab", "ab", "sb", "bt"], 1)]
NAMES, PATHS = [arc.name for arc in ARCS], list(walks(ARCS, 4))
PRUNINGS = [R for k in range(5) for R in combinations(ARCS, k) if all(len({*R} & {*P}) == 1 for P in PATHS)]
FIGURE_4 = "dual:regex:e1+((e2+e3)(e4+e5)+e6)e7"
ROUTE = dict(zip(NAMES, ["1/8", "1/4", "1/2", "1/3", "2/3", "1/8", 1], strict=True))
LOSSES = {"square": lambda y, x: (y - x) ** 2, "log": lambda y, x: -mp.ln(x if y else 1 - x)}


@pytest.mark.parametrize("backend", ["float", "log", "mp"])
@pytest.mark.parametrize(("options", "eta"), [("loss=square", 0.5), ("loss=log", 1), ("loss=square,vovk=true", 2)])
def test_against_a_weight_for_each_pruning(options, eta, backend):
    graph = pkcore.graph(pkcore.Dual(pkcore.Network.of(ARCS)), prior="paths")
    model, direct = Model(graph, f"pruning:{options}", backend=backend), Direct(PRUNINGS, NAMES)
    random, loss, totals = np.random.default_rng(1), LOSSES[options[5:].partition(",")[0]], np.zeros(3, object)
    for t in range(12):
        x, y = dict(zip(NAMES, random.integers(1, 8, 7) / 8, strict=True)), int(random.integers(2))
        chances = {P: real(prod(Fraction(ROUTE[e.name]) for e in P)) for P in PATHS} if t % 2 else {PATHS[t // 2]: 1}
        trial = {"x": x, "route": ROUTE} if t % 2 else {"x": {e.name: x[e.name] for e in PATHS[t // 2][::-1]}}
        p = [sum(chance for P, chance in chances.items() if arc in P) for arc in ARCS]
        losses = {y: direct.sums([p_e * loss(y, real(x[e])) for p_e, e in zip(p, NAMES, strict=True)]) for y in (0, 1)}
        factors = {y: [mp.exp(-eta * each) for each in losses[y]] for y in (0, 1)}
        y_hat = direct.mean(direct.sums([p_e * real(x[e]) for p_e, e in zip(p, NAMES, strict=True)]))
        if "vovk" in options:
            y_hat = min(max(0.5 + mp.ln(direct.mean(factors[1]) / direct.mean(factors[0])) / 4, 0), 1)
        answer = model.learn(**trial, y=y, emit=["prediction", "loss", "marginals"])
        direct.update(factors[y])
        totals += losses[y]
        assert close(answer["prediction"], y_hat, backend) and close(answer["loss"], loss(y, y_hat), backend)
        assert all_close(answer["marginals"], direct.marginals(), backend)
    assert close(model.summary().best_loss, min(totals), backend)


def test_the_log_loss_is_exact_in_rationals():
    model = Model("dual:regex:a b", "pruning:loss=log", backend="exact")
    assert model.learn(x={"a": "1/4", "b": 0}, y=0)["weights"] == {"a": Fraction(3, 7), "b": Fraction(4, 7)}


@pytest.mark.parametrize(("options", "eta"), [("loss=square", 0.5), ("loss=log", 1), ("vovk=true", 2)])
def test_theorem_4_against_a_greedy_adversary(options, eta):
    model, random = Model(pkcore.graph(FIGURE_4, prior="paths"), f"pruning:{options}"), np.random.default_rng(2)
    for _ in range(100):
        x = {arc.name: random.choice([0.02, 0.98]) for arc in PATHS[random.integers(6)]}
        model.learn(x=x, y=int(model.predict(x=x)["prediction"] < 0.5), emit=[])
    assert -np.inf < model.summary().regret <= np.log(3) / eta


@pytest.mark.parametrize(
    ("trial", "cause"),
    [
        ({"x": {"e2": 0, "e7": 0}}, "exactly one path"),
        ({"x": {"e1": 0, "e7": 0}}, "exactly one path"),
        ({"x": {"e1": 0, "e6": 0, "e7": 0}}, "exactly one path"),
        ({"x": {}}, "exactly one path"),
        ({"x": {"e1": 1.5}}, "range"),
        ({"x": {"e1": 1}, "y": -0.1}, "range"),
        ({"x": {"e1": 1}, "route": ROUTE}, "cover every edge"),
        ({"x": [0] * 7, "route": {"e1": 1}}, "cover every edge"),
        ({"x": [0] * 7, "route": ROUTE | {"e4": 0.333}}, "add up to 1"),
        ({"x": [0] * 7, "route": ROUTE | {"e4": -1, "e5": 2}}, "negative"),
    ],
)
def test_bad_trials_change_nothing(trial, cause):
    model = Model(FIGURE_4, "pruning")
    with pytest.raises(DataError, match=cause):
        model.learn(**{"y": 1} | trial)
    good = {"x": {"e6": 0.5, "e7": 1}, "y": 1}
    assert model.learn(**good) == Model(FIGURE_4, "pruning").learn(**good)


@pytest.mark.parametrize(
    "spec", ["subset:n=2", "grid:rows=2,cols=2", "dual:regex:a+1", "dual:regex:a a", "dual:regex:a^2"]
)
def test_graphs_that_cannot_be_pruned(spec):
    with pytest.raises(UsageError):
        Model(spec, "pruning")


@pytest.mark.parametrize("kind", ["Classifier", "Regressor"])
def test_an_overgrown_decision_tree_is_pruned(kind):
    from sklearn import tree

    random = np.random.default_rng(0)
    X = random.random((700, 3))
    y = ((X[:, 0] > 0.5) ^ (random.random(700) < 0.25)).astype(int)
    fitted = getattr(tree, f"DecisionTree{kind}")(random_state=0).fit(X[:300], y[:300])
    x = decision_trees.instances(fitted, X[300:])
    assert [[*way.values()][-1] for way in x] == fitted.predict(X[300:]).tolist()
    loss = Model(decision_trees.prunings(fitted), "pruning").learn_many(x=x, y=y[300:])["loss"]
    assert loss.mean() < 0.21 < 0.3 < ((fitted.predict(X[300:]) - y[300:]) ** 2).mean()  # the noise alone costs 0.19


def weighted(pairs, depth, alphabet):
    """The probability of the symbols, each with its context, by the definition of context-tree weighting."""
    seen = [y for _, y in pairs]
    own = prod(Fraction(2 * seen[:t].count(y) + 1, 2 * t + alphabet) for t, y in enumerate(seen))
    if depth == 0:
        return own
    split = ([(past[:-1], y) for past, y in pairs if past[-1] == symbol] for symbol in range(alphabet))
    return Fraction(own + prod(weighted(part, depth - 1, alphabet) for part in split)) / 2


@pytest.mark.parametrize("backend", ["float", "log", "mp", "exact"])
@pytest.mark.parametrize(("depth", "alphabet"), [(0, 2), (7, 2), (2, 5)])
def test_ctw_against_its_definition(depth, alphabet, backend):
    model = Model(f"contexts:depth={depth},alphabet={alphabet}", "ctw", backend=backend)
    past, pairs = [0] * depth, []
    for t, y in enumerate(np.random.default_rng(0).integers(alphabet, size=30).tolist()):
        given = {"context": [1]} if t % 7 == 3 else {}
        context, before = [0] * depth + [1] if given else past, weighted(pairs, depth, alphabet)
        want = [real(weighted([*pairs, (context, s)], depth, alphabet) / before) for s in range(alphabet)]
        answer = model.learn(y=y, **given)
        assert all(close(*pair, backend) for pair in zip(answer["prediction"], want, strict=True))
        assert close(answer["loss"], -mp.ln(want[y]), backend)
        pairs, past = [*pairs, (context, y)], [*past, y]


def test_ctw_keeps_its_bound_against_a_greedy_adversary():
    model, T = Model("contexts:depth=4", "ctw"), 200
    for _ in range(T):
        model.learn(y=int(np.argmin(model.predict()["prediction"])))
    assert T < model.summary().loss / np.log(2) <= T + 1 + np.log2(T) / 2 + 1  # against the root alone


def test_ctw_refuses_what_is_not_a_symbol():
    for trial in ({"y": 2}, {"y": 0.5}, {"y": 0, "context": [0, -1]}, {"y": 0, "context": 1}):
        with pytest.raises(DataError, match="symbol"):
            Model("contexts:depth=2", "ctw").learn(**trial)


def test_a_context_tree_counts_its_prunings(pk):
    assert pk("graph -g contexts:depth=4").answers[0]["paths"] == "677"
    assert "its learner is ctw" in pk("stream -g contexts:depth=4 -l hedge:eta=1").err
