"""The bounds, against sums over enumerated paths."""

import doctest
import math
from itertools import islice

import numpy as np
import pytest

import pkcore
from pkcore import Model, guarantees
from pkcore.guarantees import Guarantees

FIGURE_4 = "regex:e1+((e2+e3)(e4+e5)+e6)e7"
PATHS = [[0], [1, 3, 6], [1, 4, 6], [2, 3, 6], [2, 4, 6], [5, 6]]
ROWS = np.random.default_rng(0).integers(1, 100, (30, 7)) / 100
PATH_LOSSES = np.array([[row[path].sum() for path in PATHS] for row in ROWS])


def held(graph, learner, trials, rule=None, **settings):
    model = Model(graph, learner, **settings)
    bounds = Guarantees(model, rule=rule)
    for trial in trials:
        model.learn(**trial)
        bounds.observe(trial)
    return float(model.summary().loss), {b.name: b.note if b.value is None else float(b.value) for b in bounds.bounds()}


def test_the_example():
    assert doctest.testmod(guarantees) == (0, 5)


@pytest.mark.parametrize("backend", ["float", "mp", "interval"])
def test_bayes(backend):
    loss, bounds = held(FIGURE_4, "bayes", [{"factor": row} for row in ROWS], backend=backend)
    chances = [ROWS[:, path].prod() / 6 for path in PATHS]
    assert loss == pytest.approx(-math.log(sum(chances)))
    assert bounds == pytest.approx({"Theorem 2, equality": loss, "Theorem 2": -math.log(max(chances))})


@pytest.mark.parametrize("backend", ["float", "mp", "interval"])
@pytest.mark.parametrize(("prior", "first"), [("paths", [6] * 6), ("local", [2, 16, 16, 16, 16, 4])])
def test_hedge(backend, prior, first):
    trials = [{"loss": row} for row in ROWS]
    loss, bounds = held(pkcore.graph(FIGURE_4, prior=prior), "hedge:beta=1/2", trials, backend=backend)
    L, eta = PATH_LOSSES.sum(0), math.log(2) / 3
    assert bounds["Theorem 3, (8.3)"] == pytest.approx(min(2 * (math.log(2) * L + 3 * np.log(first))))
    squares = (np.ptp(PATH_LOSSES, axis=1) ** 2).sum()
    assert bounds["Hoeffding's bound"] == pytest.approx(min(L + np.log(first) / eta) + eta * squares / 8)
    assert loss < min(bounds.values())


@pytest.mark.parametrize(
    ("graph", "learner", "loss", "why"),
    [
        ("experts:n=2", "hedge:beta=1/2", [0, 2], "a loss of 2 lies outside [0, 1]"),
        ("experts:n=2", "hedge:discount=1/2", [0, 1], "none holds for a discount below 1"),
        ("regex:a b*", "hedge:eta=1", [0, 1], "the graph has cycles"),
        ("regex:a a+b", "hedge:beta=1/2,depth=1", [0, 1], "the depth is below the graph's, 2"),
    ],
)
def test_a_hypothesis_that_is_not_met_is_named(graph, learner, loss, why):
    assert why in held(graph, learner, [{"loss": loss}])[1].values()


@pytest.mark.parametrize(
    ("borrowed", "why"),
    [("pruning", "runs on the dual"), ("ctw", "contexts"), ("hedge:beta=2", "between 0 and 1"), ("eg", "other trials")],
)
def test_a_borrowed_theorem_must_suit_the_graph_and_the_trials(borrowed, why):
    with pytest.raises(pkcore.UsageError, match=why):
        Guarantees(Model("experts:n=2", "hedge:eta=1"), borrowed)


def test_pruning():
    trials = [{"x": {"a": 0.2, "b": 0.9}, "y": 1}, {"x": {"a": 0.2, "c": 0.1}, "y": 0}] * 20
    loss, bounds = held("dual:regex:a(b+c)", "pruning", trials)
    assert loss < bounds["Theorem 4"] == pytest.approx(20 * (0.01 + 0.01) + 2 * math.log(2))


def test_ctw():
    loss, bounds = held("contexts:depth=1", "ctw", [{"y": y} for y in [1, 0] * 3])
    assert loss < bounds["Theorem 4"] == pytest.approx(math.log(2) - 2 * math.log(1 / 2 * 3 / 4 * 5 / 6))


def test_mistakes():
    random = np.random.default_rng(0)
    rows = islice(iter(lambda: np.flatnonzero(random.random(50) < 0.2).tolist(), None), 200)
    trials = [{"on": on, "y": int(3 in on or 7 in on)} for on in rows] + [{"on": [3, 7], "y": 0}]
    loss, bounds = held("winnow:n=50", "winnow:eta=1", trials, ["3", "7"])
    assert 0 < loss < bounds["mistake bound"] == pytest.approx((math.e + 1) * (2 * math.log(50) - 1 + 2))


RANGES = np.ptp(PATH_LOSSES, axis=1)
V, B, F, H = (RANGES**2).sum(), RANGES.max(), PATH_LOSSES.max() / 2**10, math.log(6)


@pytest.mark.parametrize(
    ("learner", "regret"),
    [
        ("hedge", 1.07 * 2 * math.sqrt(H * V) + 4.27 * (B + F)),
        ("hedge:discount=1", 1.07 * math.sqrt(H * V) + 2.14 * (B + F)),
        ("adahedge", math.sqrt(V * H) + B * (4 / 3 * H + 2)),
        ("hedge:eta=1/2,share=1/10", 2 * (H - 30 * math.log(0.9)) + V / 16),
    ],
)
def test_hedge_without_one_fixed_rate(learner, regret):
    loss, bounds = held(FIGURE_4, learner, [{"loss": row} for row in ROWS])
    assert [*bounds.values()] == pytest.approx([PATH_LOSSES.sum(0).min() + regret]) and loss < min(bounds.values())


@pytest.mark.parametrize("graph", ["experts:n=7", FIGURE_4])
def test_eg(graph):
    trials, sums = [{"x": row, "y": row[0]} for row in ROWS], PATH_LOSSES if graph == FIGURE_4 else ROWS
    errors = sums - ROWS[:, :1]
    rival = (errors.mean(1) ** 2).sum() if graph == FIGURE_4 else 4 * math.log(7)
    squares = ((2 * abs(errors).max(1) * np.ptp(sums, axis=1)) ** 2).sum()
    loss, bounds = held(graph, "eg:eta=1/4", trials)
    assert loss < bounds["Hoeffding's bound"] == pytest.approx(rival + squares / 32)
    loss, bounds = held(graph, "eg", trials)
    assert loss < bounds["tuned bound"] < math.inf


def test_a_vote_of_winnows():
    loss, bounds = held("winnow:n=50", "winnow", [{"on": [3], "y": 1}] * 9, ["3"])
    assert 0 < loss < bounds["mistake bound"] == pytest.approx(2.41 * (3 * math.log2(50) + math.log2(3)))
