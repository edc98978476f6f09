"""Keys, late feedback, left-out inputs and the semi-bandit, each against its direct algorithm."""

import json
import random
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pkcore
from oracle import Arc, Direct, all_close, close, inputs_of, mp, walks
from pkcore import DataError, Model, limits
from pkcore.learning import roster
from pkcore.stream import lines

ARCS = [Arc(u, v, f"e{i}", f"e{i}", None) for i, (u, v) in enumerate(["st", "sa", "sa", "ab", "ab", "sb", "bt"], 1)]
HALVING = "-g experts:n=2 -l hedge:beta=1/2,depth=1 --backend exact"


@pytest.fixture(autouse=True)
def interpreted(monkeypatch):
    monkeypatch.setenv("PK_COMPILE", "never")


def direct():
    return Direct(walks(ARCS, 4), inputs_of(ARCS))


def losses(chance):
    return [Fraction(chance.randrange(9), 8) for _ in ARCS]


@pytest.mark.parametrize("large", [0, 2**18])
@pytest.mark.parametrize(
    ("options", "trials"), [("-g grid:rows=2,cols=3 -l hedge", 40), ("-g contexts:depth=9 -l ctw", 150)]
)
def test_keys_are_independent_even_when_they_do_not_fit_in_memory(pk, monkeypatch, options, trials, large):
    monkeypatch.setattr(limits, "RESIDENT_BYTES", 3000)
    monkeypatch.setattr(roster, "LARGE_STATE", large)
    chance = random.Random(0)
    log = [
        {"k": chance.choice([1, 1, 1, "1", "é", 2.5]), **trial}
        for trial in pk(f"simulate {options} -n {trials}").answers
    ]
    if "loss" in log[9]:
        log[9]["loss"][0] = 1e30  # which takes this key alone out of the compiled range
    command = f"stream {options} --key k --state s.db"
    answers = pk(command, log[:20]).answers + pk(command, log[20:]).answers
    for key in (1, "1", "é", 2.5):
        alone = pk(f"stream {options} --key k", [trial for trial in log if trial["k"] == key]).answers
        assert alone == [answer for answer in answers if answer["k"] == key] and alone[-1]["t"] == len(alone)
    assert sum(line["t"] for line in pk("state s.db").answers) == trials


def test_a_key_is_its_value_however_it_is_written(pk):
    run = pk(f"stream {HALVING} --key k --emit loss", '{"k":"é"}\n{"k":"\\u00e9"}\n{"k":1}\n{"k":1.0}\n{}\n')
    assert [answer["t"] for answer in run.answers] == [1, 2, 1, 2] and "line 5: the field 'k'" in run.err


def test_keep_and_rename(pk):
    trials = [{"at": "09:00"}, {"ms": [1, 0], "loss": "2%", "at": {"h": 9}}, {"sm": [1, 0]}]
    run = pk(f"stream {HALVING} --emit loss --keep at --rename ms=loss", trials)
    assert run.answers == [{"t": 1, "at": "09:00"}, {"t": 2, "at": {"h": 9}, "loss": "1/2"}]
    assert "line 3: unknown field 'sm'" in run.err and pk(f"stream {HALVING} --keep t").status == 2


@pytest.mark.parametrize("backend", ["float", "mp"])
@pytest.mark.parametrize("learner", ["hedge:eta=1", "bayes", "eg:eta=1/8"])
def test_late_feedback_is_scored_on_what_was_said_and_applied_on_arrival(learner, backend):
    model, paths, chance, held, t = Model(ARCS, learner, backend=backend), direct(), random.Random(1), {}, 0
    for _ in range(30):
        x = [value + 1 for value in losses(chance)]
        if not held or chance.random() < 0.5:
            held[t], t = (paths.W, x), t + 1
            assert model.learn(id=t - 1, hold=True, **({"x": x} if "eg" in learner else {}))["t"] == t
            continue
        W, asked = held.pop(name := chance.choice(list(held)))
        if learner == "bayes":
            answer, loss = model.learn(for_=name, factor=x), -mp.ln(mp.fdot(W, paths.products(x)))
            paths.update(paths.products(x))
        elif "hedge" in learner:
            answer, loss = model.learn(for_=name, loss=x), mp.fdot(W, paths.sums(x))
            paths.update([mp.exp(-s) for s in paths.sums(x)])
        else:
            answer, error = model.learn(for_=name, y=3), mp.fdot(W, paths.sums(asked)) - 3
            loss = error**2
            paths.update([mp.exp(-error * s / 4) for s in paths.sums(asked)])
        assert close(answer["loss"], loss, backend) and answer["t"] == t and "path" not in answer
        assert all_close(model.marginals(), paths.marginals(), backend)


@pytest.mark.parametrize(
    ("graph", "learner"),
    [("winnow:n=9", "winnow"), ("contexts:depth=3", "ctw"), ("experts:n=3", "eg"), ("subset:n=3", "perceptron")],
)
def test_feedback_that_is_late_by_no_trial_changes_nothing(pk, graph, learner):
    command, trials = f"stream -g {graph} -l {learner} --emit prediction,loss", []
    for i, trial in enumerate(plain := pk(f"simulate -g {graph} -l {learner} -n 20").answers):
        trials += [{"id": i, "hold": True, **{f: v for f, v in trial.items() if f != "y"}}, {"for": i, "y": trial["y"]}]
    late = pk(command, trials).answers[1::2]
    assert [{"for": i, **answer} for i, answer in enumerate(pk(command, plain).answers)] == late


def test_what_is_pending_is_bounded_saved_and_settled_once(pk):
    first = pk(f"stream {HALVING} --pending 2 --state s.db", [{"id": i, "hold": True} for i in "abc"])
    assert "pending          2\nexpired          1" in first.err
    trials = [{"for": i, "loss": [1, 0]} for i in "acbb"] + [{"hold": True}, {"for": "c"}]
    answers = pk("stream --state s.db --on-error skip --emit loss", trials).answers
    assert answers[1:3] == [{"t": 3, "for": i, "loss": "1/2"} for i in "cb"]
    causes = ("expired", "settled", "needs an id", "no loss")
    assert all(cause in answers[i]["error"] for i, cause in zip((0, 3, 4, 5), causes, strict=True))


def test_missing_last(pk):
    trials = [{"loss": {"0": 5}}, {"loss": [1, 2]}, {"loss": {"0": 3, "2": 9}}, {}, {"loss": {"1": 0}}, {"loss": {}}]
    command = f"stream {HALVING} --missing last --on-error skip --emit loss --state s.db"
    answers = pk(command, trials[:4]).answers + pk(command, trials[4:]).answers
    assert "no last value" in answers[0]["error"]
    assert [answer.get("loss") for answer in answers[1:]] == ["3/2", None, None, "2/3", "1/2"]


def test_an_unavailable_edge_is_not_taken_and_is_not_free():
    model, paths, chance = Model(ARCS, "hedge:eta=1", missing="unavailable"), direct(), random.Random(2)
    for _ in range(12):
        x, down = dict(zip(paths.inputs, losses(chance), strict=True)), chance.choice(paths.inputs)
        awake = direct()
        awake.W = paths.W
        awake.update([all(arc.name != down for arc in path) for path in paths.paths])
        answer = model.learn(loss={name: loss for name, loss in x.items() if name != down})
        expected = awake.mean(awake.sums(list(x.values())))
        assert down not in answer["path"] and close(answer["loss"], expected)
        x[down] = expected / sum(awake.marginals().values())
        paths.update([mp.exp(-s) for s in paths.sums(list(x.values()))])
        assert all_close(model.marginals(), paths.marginals())
    with pytest.raises(DataError, match="every path needs"):
        model.learn(loss={"e2": 1})
    assert model.summary().trials == 12 and model.summary().regret is None


def test_a_sleeping_forecaster_keeps_its_weight():
    model = Model("experts:n=3", "eg:eta=1/4", missing="unavailable")
    assert model.predict(x={"0": 1, "1": 3})["prediction"] == 2
    answer = model.learn(x={"0": 1, "1": 3}, y=3)
    assert answer["prediction"] == 2 and answer["weights"]["2"] ** 2 == pytest.approx(
        answer["weights"]["0"] * answer["weights"]["1"]
    )


def test_the_semi_bandit_live_and_on_a_log():
    live, log = Model(ARCS, "hedge:eta=1/4"), Model(ARCS, "hedge:eta=1/4", semi_bandit=True)
    paths, chance, sums = direct(), random.Random(3), []
    for t in range(25):
        x, m = dict(zip(paths.inputs, losses(chance), strict=True)), paths.marginals()
        path = live.learn(id=t, hold=True)["path"]
        with pytest.raises(DataError, match="must name the edges of the path"):
            live.learn(for_=t, observed=x)
        answer = live.learn(for_=t, observed={name: x[name] for name in path})
        assert log.learn(loss=x) == {
            "t": t + 1,
            "path": path,
            "loss": sum(map(x.get, path)),
            "weights": answer["weights"],
        }
        estimates = [mp.mpf(loss) / m[name] * (name in path) for name, loss in x.items()]
        paths.update([mp.exp(-s / 4) for s in paths.sums(estimates)])
        assert all_close(live.marginals(), paths.marginals())
        sums.append(paths.sums(list(x.values())))
    assert close(log.summary().best_loss, min(map(sum, zip(*sums, strict=True)))) and live.summary().regret is None


def test_observed_takes_the_names_of_an_unrolled_path():
    model = Model(pkcore.graph(ARCS, max_hops=3), "hedge:eta=1")
    path = model.learn(id=0, hold=True)["path"]
    assert "@" in path[0] and model.learn(for_=0, observed=dict.fromkeys(path, 1))["loss"] == len(path)


JUNK = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-2, 3)
    | st.floats(allow_nan=False)
    | st.sampled_from(["0", "1/2", "", "a"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["0", "1", "a"]), inner, max_size=2),
    max_leaves=4,
)
FIELDS = st.sampled_from(
    ["loss", "factor", "x", "on", "y", "id", "hold", "for", "observed", "k", "n", "context", "route"]
)


@pytest.mark.parametrize(
    "options",
    ["-l hedge:eta=1", "-l bayes --missing unavailable", "-l eg:eta=1 --missing last", "-l perceptron --backend exact"],
)
def test_a_mangled_trial_is_refused_with_a_cause_and_changes_nothing(pk, options):
    command = f"stream -g experts:n=2 {options} --key k --sequence n --on-error skip"
    good = pk(f"simulate -g experts:n=2 {' '.join(options.split()[:2])} -n 1").answers[0]
    first = (
        json.dumps({"k": 0, "n": -9, **good})
        + "\n"
        + json.dumps({"k": 0, "n": -8, "id": 0, "hold": True, **({"x": [1, 2]} if "x" in good else {})})
    )

    @given(
        st.lists(st.tuples(st.booleans(), st.dictionaries(FIELDS, JUNK, max_size=3), st.integers(0, 400)), max_size=8)
    )
    def check(changes):
        texts = [
            json.dumps({"k": 0, "n": n, **(good if full else {}), **junk}) for n, (full, junk, _) in enumerate(changes)
        ]
        texts = [*first.split("\n"), *(text[: cut + 1] for text, (*_, cut) in zip(texts, changes, strict=True))]
        texts.append(json.dumps({"k": 0, "n": 1e308, **good}))
        run = pk(command, "\n".join(texts))
        kept = [(text, answer) for text, answer in zip(texts, run.answers, strict=True) if "error" not in answer]
        assert pk(command, "\n".join(text for text, _ in kept)).answers == [answer for _, answer in kept]

    check()


def test_many_keys_in_one_compiled_call_answer_as_they_do_in_turn(pk, monkeypatch):
    random = np.random.default_rng(0)
    trials = [{"k": int(k), "factor": random.random(4).tolist()} for k in random.integers(90, size=400)]
    trials[150]["factor"] = [0, 0, 0, 0]
    trials[40] = {"k": "asks"}
    monkeypatch.setattr(lines, "LINES_AT_ONCE", 100)
    outcomes = set()
    for compiled in ("never", "always"):
        monkeypatch.setenv("PK_COMPILE", compiled)
        command = f"stream -g grid:rows=2,cols=2 -l bayes --key k --on-error skip --state {compiled}.db"
        outcomes.add((pk(command, trials), pk(command, trials[:70])))
    assert len(outcomes) == 1
    first, _ = outcomes.pop()
    assert "weight 0" in first.answers[150]["error"] and max(answer.get("t", 0) for answer in first.answers) > 5


def test_an_estimate_past_a_double_is_refused(pk):
    run = pk(
        "stream -g experts:n=2 -l hedge --semi-bandit --on-error skip -q", [{"loss": [1e308] * 2}, {"loss": [1, 1]}]
    )
    assert "too large" in run.answers[0]["error"] and run.answers[1]["t"] == 1 and not run.err


def test_a_line_that_is_not_learned_takes_no_open_name(pk):
    held = {"id": 1, "hold": True}
    trials = [{"n": 1, "on": ["a"]}, {"n": 1, "on": ["x", "y"]}, {"n": 2, "on": ["b"]}, {"n": 3, "on": [], **held}]
    trials += [{"n": 4, "on": ["z"], **held}, {"n": 5, "on": ["c"]}]
    run = pk("stream -g winnow:n=3 -l winnow:alpha=2 --open --sequence n --on-error skip --state s --emit loss", trials)
    assert [answer.get("t") for answer in run.answers] == [1, None, 2, 3, None, 4]
    assert list(pk("state s").answers[0]["weights"]) == ["a", "b", "c"]


def test_a_duplicate_takes_no_open_name():
    model = Model("winnow:n=2", "winnow:alpha=2", open_names=True)
    model.learn(on=["a"], y=1, sequence=1)
    assert model.learn(on=["b"], y=1, sequence=1) == {"duplicate": True}
    assert list(model.learn(on=["c"], y=1, sequence=2)["weights"]) == ["a", "c"]
