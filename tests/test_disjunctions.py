"""Section 9's learners, against plain weight vectors and against their mistake bounds."""

import math
from fractions import Fraction

import numpy as np
import pytest

from oracle import all_close, real
from pkcore import DataError, Model, UsageError

GRAPHS = {"beg": "subset", "winnow": "winnow", "normalized-winnow": "winnow"}


def updated(name, w, b):
    w = [v * f / (1 - v + v * f if name == "beg" else 1) for v, f in zip(w, b, strict=True)]
    return [v / sum(w) for v in w] if name == "normalized-winnow" else w


@pytest.mark.parametrize("backend", ["float", "log", "mp", "exact"])
@pytest.mark.parametrize("options", ["", "conjunction=true", "negations=true", "conjunction=true,negations=true"])
@pytest.mark.parametrize("name", GRAPHS)
def test_against_a_plain_weight_vector(name, options, backend):
    model = Model(f"{GRAPHS[name]}:n=5", f"{name}:alpha=3/2,threshold=0.437,{options}", backend=backend)
    flip, random, size = "conjunction" in options, np.random.default_rng(0), 10 if "negations" in options else 5
    w = [Fraction(1, size)] * size
    for t in range(30):
        x, y = random.integers(2, size=5).tolist(), int(random.integers(2))
        on = [i for i in range(5) if x[i]]
        trial = [{"x": x}, {"on": on + on}, {"x": dict.fromkeys(map(str, on), 1)}][t % 3]
        answer = model.learn(**trial, y=[y, bool(y), 2 * y - 1][t % 3])
        literals = [v ^ flip for v in x + [1 - v for v in x]][:size]
        predicted = sum(v * on for v, on in zip(w, literals, strict=True)) >= Fraction("0.437")
        assert (answer["prediction"], answer["loss"]) == (predicted ^ flip, (predicted ^ flip) != y)
        w = updated(name, w, [Fraction(3, 2) ** (((y ^ flip) - predicted) * v) for v in literals])
    names = [*"01234", *(f"!{i}" for i in range(5))]
    shown = w if name == "beg" else [v / sum(w) for v in w]
    assert all_close(model.weights(), dict(zip(names, map(real, shown), strict=False)), backend)


@pytest.mark.parametrize("name", GRAPHS)
def test_default_thresholds_keep_their_bound_against_a_greedy_adversary(name):
    n, k, mistakes = 60, 3, 0
    model = Model(f"{GRAPHS[name]}:n={n}", f"{name}:eta=1" + f",k={k}" * (name == "normalized-winnow"))
    while True:
        w = np.array(list(model.weights().values()))
        heavy = (k + np.argsort(-w[k:])).tolist()
        # The fewest irrelevant inputs that fire; or the lightest relevant one, with all the others that do not.
        light = [int(w[:k].argmin())]
        tries = [(light + heavy[i:], 1) for i in range(0, n, 4)] + [(heavy[:i], 0) for i in range(1, n, 4)]
        wrong = next(
            ((on, y) for on, y in [*tries, (light, 1), (heavy, 0)] if model.predict(on=on)["prediction"] != y), None
        )
        if wrong is None:
            break
        mistakes += model.learn(on=wrong[0], y=wrong[1])["loss"]
        d = {"winnow": k * math.log(n) - k + 1, "beg": k * math.log(n) + 1, "normalized-winnow": k * math.log(n / k)}[
            name
        ]
        assert mistakes <= (math.e + 1) * d
    assert mistakes > d


def test_a_tie_predicts_one_and_powers_of_two_are_exact():
    model = Model("winnow:n=8", "winnow:alpha=2,threshold=1")
    assert model.learn_many(on=[[3]] * 4, y=[1] * 4)["prediction"].tolist() == [0, 0, 0, 1]


@pytest.mark.parametrize(
    ("trial", "cause"),
    [
        ({"x": [2, 0], "y": 1}, "range"),
        ({"on": [0], "y": 0.5}, "y must be"),
        ({"on": [True, False], "y": 1}, "neither"),
        ({"on": [-1], "y": 1}, "neither"),
        ({"on": [0.0], "y": 1}, "neither"),
        ({"on": "01", "y": 1}, "array"),
        ({"on": ["word"], "y": 1}, "no input 'word'"),
    ],
)
def test_bad_trials(trial, cause):
    with pytest.raises(DataError, match=cause):
        Model("subset:n=2", "beg").learn(**trial)


def test_each_needs_its_graph():
    with pytest.raises(UsageError, match="runs on subset"):
        Model("winnow:n=3", "beg")


def test_words_that_are_not_known_in_advance(pk):
    trials = [
        {"on": ["free", "pills"], "y": 1},
        {"on": ["lost", "name"], "y": 7},
        {"x": {"lunch": 1, "free": 1}, "y": 0},
        {"on": ["one", "more"], "y": 0},
        {"on": [2027], "y": 0},
    ]
    answers = pk("stream -g winnow:n=4 -l winnow --open --on-error skip", trials).answers
    assert [list(answer.get("weights", ())) for answer in answers] == [
        ["free", "pills", "(free 2)", "(free 3)"],
        [],
        ["free", "pills", "lunch", "(free 3)"],
        [],
        ["free", "pills", "lunch", "2027"],
    ]
    assert "inputs are taken" in answers[3]["error"]
    batched = pk("stream -g winnow:n=4 -l winnow --open --on-error skip --emit prediction,loss", trials).answers
    assert batched == [{key: value for key, value in answer.items() if key != "weights"} for answer in answers]


def test_a_prediction_takes_no_input_for_a_new_word():
    model = Model("subset:n=1", "beg", open_names=True)
    assert model.predict(on=["this"]) == {"prediction": 1}
    assert list(model.learn(on=["that"], y=1)["weights"]) == ["that"]


def test_on_as_json(pk):
    good = ["[]", "[ 2 , 0,2 ]", "[ ]", '["1", 0]', "[1]"]
    bad = ["[[0]]", "[0,[1]]", "[3]", "[-1]", "[1.0]", "[true]", "[0,true]", "1", "null", f"[{'9' * 30}]"]
    command = "stream -g experts:n=3 -l eg:eta=0 --on-error skip --backend exact --emit prediction"

    def answers(rows):
        return [a.get("prediction") for a in pk(command, "".join(f'{{"on":{row}}}\n' for row in rows)).answers]

    assert answers(good[:3]) == ["0", "2/3", "0"]
    assert answers(good + bad) == ["0", "2/3", "0", "2/3", "1/3", *[None] * len(bad)]
