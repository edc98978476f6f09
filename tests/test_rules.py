"""Learners in plain Python, against sums over enumerated paths."""

import copy
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

import pkcore
from oracle import Arc, Direct, all_close, close, inputs_of, mp, walks
from pkcore import DataError, Model, UsageError, jit

ARCS = [Arc(u, v, f"e{i}", f"e{i}", None) for i, (u, v) in enumerate(["st", "sa", "sa", "ab", "ab", "sb", "bt"], 1)]
LOSSES = np.random.default_rng(0).integers(0, 8, (6, 7)) / 8


class Cooling(pkcore.Rule):
    """Prod at the rate eta/t."""

    eta: Fraction = Fraction(1)

    def start(self, paths):
        self.t = 0

    def factors(self, paths, trial, prediction):
        self.t += 1
        return 1 - self.eta / self.t * trial.x


class Anytime(pkcore.Rule):
    cumulative = True

    def start(self, paths):
        self.t, self.L = 0, paths.full(0)

    def exponents(self, paths, trial, prediction):
        self.t += 1
        self.L += trial.x
        return -self.L / paths.sqrt(self.t)


@pytest.fixture(autouse=True)
def interpreted(monkeypatch):
    monkeypatch.setenv("PK_COMPILE", "never")


def enumerated():
    return Direct(walks(ARCS, 4), inputs_of(ARCS))


@pytest.mark.parametrize("backend", ["float", "log", "mp"])
def test_a_rule_follows_the_enumerated_paths(backend):
    model, direct = Model(ARCS, Cooling(), backend=backend), enumerated()
    for t, loss in enumerate(LOSSES, 1):
        assert close(model.learn(loss=loss)["loss"], direct.mean(direct.sums(loss)), backend)
        direct.update(direct.products([1 - mp.mpf(x) / t for x in loss]))
        assert all_close(model.marginals(), direct.marginals(), backend)
    best = min(sum(LOSSES.sum(0)[int(arc.name[1]) - 1] for arc in path) for path in direct.paths)
    assert close(model.summary().best_loss, best)


def test_a_rule_is_exact_and_is_enclosed():
    exact, enclosed = (Model("experts:n=2", Cooling(eta=0.1), backend=name) for name in ("exact", "interval"))
    for model in (exact, enclosed):
        model.learn_many(loss=[[1, 0], [1, 0]])
    assert str(exact.weights()["0"]) == "171/371"  # 9/10 · 19/20 against 1
    assert float(enclosed.weights()["0"]) == pytest.approx(171 / 371)


def test_a_cumulative_rule_multiplies_the_prior():
    model, direct = Model(ARCS, Anytime), enumerated()
    model.learn_many(loss=LOSSES)
    direct.update(direct.products([mp.exp(-x / mp.sqrt(6)) for x in LOSSES.sum(0)]))
    assert all_close(model.marginals(), direct.marginals())


@pytest.mark.parametrize("backend", ["float", "mp", "interval"])
def test_what_a_rule_keeps_is_saved_and_is_each_key_s_own(tmp_path, backend):
    alone, keyed = (Model(ARCS, Anytime(), backend=backend) for _ in range(2))
    for loss in LOSSES:
        keyed.learn(loss=loss[::-1], key="other")
        keyed.save(tmp_path / "s.db")
        keyed = copy.deepcopy(Model.load(tmp_path / "s.db", learner=Anytime()))
        assert str(keyed.learn(loss=loss, key="a")["weights"]) == str(alone.learn(loss=loss)["weights"])


def test_a_refused_trial_leaves_the_rule_s_attributes():
    model = Model("experts:n=2", Cooling(eta=0.5), backend="exact")
    with pytest.raises(DataError, match="negative factor"):
        model.learn(loss=[3, 0])
    assert str(model.learn(loss=[1, 0])["weights"]["0"]) == "1/3"


def test_a_rule_goes_on_past_the_range_of_doubles():
    model = Model("experts:n=2", Anytime())
    model.learn_many(loss=[[1e300, 0], [0, 1e300]])
    assert model.weights() == {"0": 0.5, "1": 0.5}


def test_the_sweeps_of_a_rule_are_compiled_and_give_the_same_bits(monkeypatch):
    def run():
        answers = Model(ARCS, Cooling()).learn_many(loss=LOSSES, emit=["loss", "path"])
        return answers["loss"].tolist(), answers["path"]

    expected = run()
    monkeypatch.setenv("PK_COMPILE", "always")
    assert run() == expected
    assert {"expectation", "prepared", "committed", "read_before"} <= {key[0].__name__ for key in jit.warm}


class Counted(NamedTuple):
    inner: pkcore.Learner
    seen: object


class Plain:
    def attempt(self, S, G, trial, prediction): ...


@pytest.mark.parametrize(
    "seen", [[], [0], {}, set(), np.random.default_rng(0), Plain()], ids=lambda x: type(x).__name__
)
def test_a_learner_that_no_state_could_hold_is_refused(seen):
    with pytest.raises(UsageError, match=f"Counted.seen is a {type(seen).__name__}.*subclass of pkcore.Rule"):
        Model(ARCS, lambda graph, S: (Counted((), seen), None))
    with pytest.raises(UsageError, match="the learner is a Plain"):
        Model(ARCS, lambda graph, S: (Plain(), None))


def test_a_rule_that_keeps_what_no_state_could_hold_is_refused():
    class Chancy(Cooling):
        def start(self, paths):
            self.random = np.random.default_rng(0)

    with pytest.raises(UsageError, match=r"Chancy\.random holds a Generator"):
        Model(ARCS, Chancy())


def test_a_trial_that_is_refused_past_the_range_of_doubles_leaves_the_model_in_doubles():
    class Unsure(Anytime):
        def loss(self, paths, trial, prediction):
            return -paths.ln(prediction)

    model = Model("experts:n=2", Unsure())
    with pytest.raises(DataError, match="not finite"):
        model.learn(loss=[0, 0])
    assert type(model.learn(loss=[1, 2])["loss"]) is float


@pytest.mark.parametrize(
    ("methods", "message"),
    [
        ({"exponents": lambda self, trial: trial.x}, r"exponents must take \(self, paths, trial, prediction\)"),
        ({"exponents": lambda *_: 0.5}, "exponents must return a number for each of the 2 inputs"),
        ({"predict": lambda *_: None}, "predict must return a number, not None"),
        ({"loss": lambda self, paths, trial, prediction: trial.x}, "loss must return a number, not array"),
    ],
)
def test_a_method_of_the_wrong_form_is_named(methods, message):
    with pytest.raises(UsageError, match=message):
        Model("experts:n=2", type("Mine", (Anytime,), methods)()).learn(loss=[1, 0])


def test_a_parameter_may_be_a_file(tmp_path):
    class Scaled(pkcore.Rule):
        scale: Path

        def factors(self, paths, trial, prediction):
            return 1 - trial.x * paths.number(self.scale.read_text())

    (tmp_path / "scale").write_text("1/2")
    model = copy.deepcopy(Model("experts:n=2", Scaled(scale=tmp_path / "scale"), backend="exact"))
    assert str(model.learn(loss=[1, 0])["weights"]["0"]) == "1/3"


def allocating(x):
    return np.ones(3).sum() + x


def test_what_cannot_be_compiled_is_named_and_runs_in_python(monkeypatch):
    monkeypatch.setenv("PK_COMPILE", "auto")
    with pytest.warns(RuntimeWarning, match=r"test_rules\.py, line \d+: it makes an array.*it runs in Python"):
        assert jit.run(allocating, 1e9, 1.0) == 4


def test_a_loss_of_the_rule_s_own_has_no_regret():
    class Doubled(Cooling):
        def loss(self, paths, trial, prediction):
            return 2 * prediction

    model = Model(ARCS, Doubled())
    model.learn_many(loss=LOSSES)
    assert model.summary().regret is None


class Hedge(pkcore.Rule):
    def exponents(self, paths, trial, prediction):
        return -trial.x


@pytest.mark.parametrize(
    "settings", [{"missing": m} for m in ("neutral", "last", "unavailable")] + [{"semi_bandit": True}], ids=str
)
def test_a_rule_takes_partial_feedback_as_the_built_in_does(settings):
    own, built_in = (Model(ARCS, learner, **settings) for learner in (Hedge(), "hedge:eta=1"))
    for t, row in enumerate(LOSSES):
        loss = {arc.name: x for i, (arc, x) in enumerate(zip(ARCS, row, strict=True)) if i != t or t == 0}
        loss = loss if "missing" in settings else row
        got, want = own.learn(loss=loss), built_in.learn(loss=loss)
        assert got["path"] == want["path"] and got["weights"] == pytest.approx(want["weights"])
