"""The learners over product features, against explicit feature vectors; and every learner through `pk stream`."""

import runpy
from pathlib import Path

import numpy as np
import pytest

from oracle import Direct, close, mp, spelled, words
from pkcore import DataError, Model, UsageError
from pkcore.registry import registry

TREE = ("+", (" ", "a", ("+", "b", "1")), ("^", ("+", "c", "a"), 2), "1")
GRAPH, FEATURES = f"regex:{spelled(TREE)}", Direct(words(TREE), "abc").products
BACKENDS = ["float", "log", "mp", "exact"]


def trials(values, count=20):
    random = np.random.default_rng(0)
    return zip(random.choice(values, (count, 3)).tolist(), random.integers(2, size=count).tolist(), strict=True)


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("learner", ["gd:eta=1/32", "perceptron"])
def test_additive(learner, backend):
    model, w = Model(GRAPH, learner, backend=backend), [0] * 7
    for x, y in trials([-1.25, -0.375, 0.625, 1]):
        y_hat = mp.fdot(w, X := FEATURES(x))
        y_hat, rate = (int(y_hat >= 0), 1) if learner == "perceptron" else (y_hat, 1 / 16)
        answer = model.learn(x=x, y=y)
        assert close(answer["prediction"], y_hat, backend) and close(answer["loss"], (y_hat - y) ** 2, backend)
        w = [v - rate * (y_hat - y) * X_P for v, X_P in zip(w, X, strict=True)]


@pytest.mark.parametrize("backend", BACKENDS[:3])
def test_eg_pm(backend):
    model, theta = Model(GRAPH, "eg-pm:eta=1/8,scale=2", backend=backend), [0] * 7
    for x, y in trials([-1, 0.5, 1]):
        y_hat = 2 * mp.fdot(map(mp.sinh, theta), X := FEATURES(x)) / sum(map(mp.cosh, theta))
        assert close(model.learn(x=x, y=y)["prediction"], y_hat, backend)
        theta = [v - (y_hat - y) * X_P / 2 for v, X_P in zip(theta, X, strict=True)]


@pytest.mark.parametrize("backend", BACKENDS)
def test_weighted_majority(backend):
    model, w = Model(GRAPH, "weighted-majority:beta=3/7", backend=backend), [1] * 7
    for x, y in trials([0, 1]):
        X = FEATURES(x)
        assert model.learn(x=x, y=y)["prediction"] == (2 * mp.fdot(w, X) >= sum(w))
        w = [v * (mp.mpf(3) / 7) ** abs(y - X_P) for v, X_P in zip(w, X, strict=True)]


@pytest.mark.parametrize(
    ("learner", "bound"), [("halving", 4), ("weighted-majority", np.log(16) / np.log(4 / 3)), ("perceptron", 16 * 5)]
)
def test_mistake_bounds_against_a_greedy_adversary(learner, bound):
    """The target is x₀·x₂. For the perceptron it is 2·x₀·x₂ − 1, with |u|² = 5 and |Φ(x)|² ≤ 16."""
    model, instances = Model("subset:n=4", learner), [[k >> i & 1 for i in range(4)] for k in range(16)]
    while wrong := [x for x in instances if model.predict(x=x)["prediction"] != x[0] * x[2]]:
        model.learn(x=wrong[0], y=wrong[0][0] * wrong[0][2])
        assert model.summary().loss <= bound
    assert model.summary().loss > 0


@pytest.mark.parametrize(("learner", "bound"), [("gd:eta=1/32", 2 * 16), ("eg-pm:eta=1/8,scale=2", 8 * np.log(32 / 2))])
def test_loss_bounds_against_a_greedy_adversary(learner, bound):
    model, instances = Model("subset:n=4", learner), [[1 - 2 * (k >> i & 1) for i in range(4)] for k in range(16)]
    for _ in range(25):
        x = max(instances, key=lambda x: abs(model.predict(x=x)["prediction"] - x[0] * x[1] - x[2]))
        model.learn(x=x, y=x[0] * x[1] + x[2])
    assert 0.5 * bound < model.summary().loss <= bound


def test_halving_refuses_a_trial_that_no_path_agrees_with():
    model = Model("experts:n=2", "halving")
    model.learn(x=[1, 0], y=1)
    with pytest.raises(DataError, match="no path agrees"):
        model.learn(x=[1, 0], y=0)
    assert model.predict(x=[1, 0]) == {"prediction": 1}


@pytest.mark.parametrize("graph", ["subset:n=21", "regex:a*", "winnow:n=1000"])
def test_direct_learners_say_why_they_need_a_small_graph(graph):
    with pytest.raises(UsageError, match="cannot be pushed"):
        Model(graph, "halving")


def test_the_perceptron_has_its_sign_beyond_a_double():
    for size in (1e-100, 1e100):
        model = Model("regex:a^4", "perceptron")
        assert model.learn_many(x=[[size]] * 2, y=[0, 0])["prediction"].tolist() == [1, 0]


def test_a_store_that_has_grown_survives_the_move_to_unbounded_exponents():
    model = Model("regex:a", "gd:eta=1/4")
    loss = model.learn_many(x=[[1]] * 9 + [[1e200]], y=[1] * 9 + [0])["loss"]
    assert close(loss[-1], ((1 - mp.mpf(2) ** -9) * 10**200) ** 2)


def test_the_slides_experiment(tmp_path, capsys):
    runpy.run_path(Path(__file__).parent.parent / "examples/slides.py")["main"](tmp_path / "slides.png")
    gd, eg = (float(line.split()[-1]) for line in capsys.readouterr().out.splitlines())
    assert abs(gd - 768 * (1 - (255 / 256) ** 300)) < 25  # what GD loses in expectation, as it only memorises
    assert 80 < eg < 82.5 and (tmp_path / "slides.png").stat().st_size > 10_000


SETTINGS = {
    "beg:conjunction=true": "subset:n=9",
    "winnow": "winnow:n=30",
    "normalized-winnow:k=3,negations=true": "winnow:n=9",
    "pruning:vovk=true,low=-2,high=5": "dual:tree:depth=3",
    "ctw": "contexts:depth=6,alphabet=3",
    "gd:eta=1/64": "subset:n=4",
    "perceptron": "subset:n=4",
    "halving": "subset:n=4",
    "weighted-majority": "subset:n=4",
    "eg-pm:eta=1/4": "subset:n=4",
}


def test_no_learner_is_left_out():
    assert {"bayes", "hedge", "adahedge", "eg", *(spec.partition(":")[0] for spec in SETTINGS)} == set(
        registry().names("learner")
    )


@pytest.mark.parametrize(("learner", "graph"), SETTINGS.items())
def test_simulated_trials_give_the_same_bytes_compiled(pk, monkeypatch, learner, graph):
    given, outputs = pk(f"simulate -g {graph} -l {learner} -n 60").out, set()
    for compiled in ("never", "always"):
        monkeypatch.setenv("PK_COMPILE", compiled)
        outputs.add(pk(f"stream -g {graph} -l {learner} --emit prediction,loss", given))
    assert len(outputs) == 1 and len(outputs.pop().answers) == 60
