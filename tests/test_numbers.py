"""Each backend against mpmath at 80 digits."""

import json
import math
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pkcore
from oracle import close, mp, real
from pkcore import DataError, Model

MACHINE = ["float", "log"]
exponents = (
    st.floats(-3000, 3000) | st.floats(-2, 2) | st.sampled_from([177.4, -177.5, 354.9, -532.3, 1e9 + 0.5, -4e11])
)


def agrees(S, weight, want, ulps=4):
    return abs(S.precise(mp, weight) / want - 1) < ulps * 2.0**-52


@pytest.mark.parametrize("name", MACHINE)
@given(exponents, exponents)
def test_operations_keep_double_precision_at_any_size(name, x, y):
    S = pkcore.backend(name)
    a, b, A, B = S.exp(x), S.exp(y), mp.exp(x), mp.exp(y)
    assert agrees(S, a, A, ulps=1.5)
    assert agrees(S, S.plus(a, b), A + B)
    assert agrees(S, S.times(a, b), A * B)
    assert agrees(S, S.divide(a, b), A / B)
    assert abs(S.ln(a) - x) <= 1e-15 * max(1, abs(x))
    assert abs(x - y) < 1e-9 or S.less(a, b) == (x < y)
    with np.errstate(all="ignore"):
        assert S.ratio(a, b) == pytest.approx(float(A / B), rel=1e-12, abs=1e-320)


@pytest.mark.parametrize("name", [*MACHINE, "mp", "exact"])
def test_zero_and_infinity(name):
    S = pkcore.backend(name)
    half, infinity = S.weight(S.number("1/2")), S.star(S.one)
    assert close(S.ratio(S.star(half), S.one), 2)
    assert S.less(half, infinity) and not S.regular(infinity) and not S.regular(S.zero) and S.regular(half)
    with np.errstate(all="ignore"):
        assert S.times(S.zero, infinity) == S.times(half, S.zero) == S.plus(S.zero, S.zero) == S.zero
    assert S.plus(infinity, half) == S.times(half, infinity) == S.star(infinity) == infinity
    assert S.plus(S.zero, half) == half


@pytest.mark.parametrize("literal", [True, None, "", "1/0", "nan", "0x10", "1_0", "１", math.inf, [1], "1e99999999"])
@pytest.mark.parametrize("name", ["float", "mp", "exact", "interval"])
def test_what_is_not_a_number(name, literal):
    with pytest.raises(DataError):
        pkcore.backend(name).number(literal)


@pytest.mark.parametrize("name", ["mp", "exact"])
def test_a_dumped_number_comes_back_the_same(name):
    S = pkcore.backend(name)
    third = S.number("1/3")
    tiny = S.power(S.number("1/2"), S.number(100_000))
    for x in (S.zero, S.one, third, -third, tiny, S.ln(S.weight(third)), S.ln(S.zero), S.star(S.one)):
        back = S.loaded(json.loads(json.dumps(S.dumped(x))))
        assert back == x and type(back) is type(x)


def test_literals_mean_what_they_say():
    exact = pkcore.backend("exact")
    assert [exact.number(x) for x in (0.1, "0.1", "1/10", "1e-1", " 0.5 / 5")] == [Fraction(1, 10)] * 5


def test_exact_takes_roots_that_are_rational_and_refuses_the_rest():
    S = pkcore.backend("exact")
    assert S.power(S.number("8/27"), S.number("-2/3")) == Fraction(9, 4)
    for base, x in [("1/2", "1/2"), ("1/4", "1e-30"), ("1/2", "1e12")]:
        with pytest.raises(DataError, match="--backend mp"):
            S.power(S.number(base), S.number(x))


def test_each_model_has_its_own_precision():
    models = [Model("experts:n=2", "hedge:eta=1", backend="mp", digits=digits) for digits in (70, 5)]
    with mpmath.workdps(3):
        weights = [model.learn(loss=[1, 0])["weights"]["0"] for model in models]
    assert abs(real(weights[0]) - 1 / (1 + mp.e)) < 1e-70 < abs(real(weights[1]) - 1 / (1 + mp.e))


@pytest.mark.parametrize("name", MACHINE)
@pytest.mark.parametrize("huge", [800, 3e9, 1e14, 1e18, 1e300])
def test_a_path_comes_back_from_any_loss(name, huge):
    model = Model("experts:n=2", "hedge:eta=1", backend=name)
    model.learn_many(loss=[[1, 0], [huge, 0], [0, huge]])
    assert close(model.marginals()["0"], 1 / (1 + mp.e))


@pytest.mark.parametrize("name", MACHINE)
def test_a_huge_loss_that_every_path_shares_changes_nothing(name):
    model = Model(pkcore.graph(["sa", "sa", "at"]), "hedge:eta=1", backend=name)
    model.learn_many(loss=[[1000, 0, 1e30], [0, 1001, 0]])
    assert close(model.weights()["s->a#2"], 1 / (1 + mp.e))


@pytest.mark.parametrize("name", MACHINE)
def test_answers_past_a_double_are_written_as_text(pk, name):
    command = f"stream -g grid:rows=1,cols=3 --backend {name} -l"
    first, second = pk(f"{command} hedge:eta=1", [{"loss": [1e308, 1e308]}, {"loss": [1, 2]}]).answers
    assert isinstance(first["loss"], str) and close(first["loss"], mp.mpf("2e308")) and second["loss"] == 3.0
    large, small = pk(f"{command} bayes", [{"factor": [1e200] * 2}, {"factor": [1e-200] * 2}]).answers
    assert isinstance(large["prediction"], str) and close(large["prediction"], mp.mpf("1e400"))
    assert small["prediction"] == 0.0 and close(small["loss"], 400 * mp.ln(10))


@pytest.mark.parametrize("name", MACHINE)
def test_a_common_offset_costs_no_digits(name):
    model = Model("experts:n=2", "hedge:eta=1", backend=name)
    loss = 100 + np.random.default_rng(1).random((500_000, 2))
    model.learn_many(loss=np.concatenate([loss, loss[:, ::-1]]))
    assert model.marginals()["0"] == pytest.approx(0.5, abs=1e-10)
    assert model.summary().best_loss == pytest.approx(math.fsum(loss.ravel()), rel=1e-14)
