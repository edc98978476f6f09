"""The interval backend: what it gives encloses the truth, and what it cannot decide it refuses."""

import json
import operator
from fractions import Fraction

import flint
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pkcore
from oracle import mp
from pkcore import DataError, Model
from pkcore.numbers.balls import Ball, Undecided

fractions = st.fractions(-50, 50, max_denominator=1000)
COMPARISONS = [operator.lt, operator.le, operator.gt, operator.ge, operator.eq, operator.ne]


@pytest.fixture
def S():
    with (S := pkcore.backend("interval", 20)).scope():
        yield S


def holds(ends, truth, width=1e-18):
    low, high = map(mp.mpf, ends)
    slack = abs(truth) * 1e-70
    return low - slack <= truth <= high + slack and high - low <= width * (abs(truth) or 1)


@given(fractions, fractions.filter(bool), st.booleans(), st.booleans())
def test_arithmetic_encloses_and_comparisons_never_guess(S, p, q, forget_p, forget_q):
    a, b = (Ball(S.number(x)) if forget else S.number(x) for x, forget in ((p, forget_p), (q, forget_q)))
    for operation in (operator.add, operator.sub, operator.mul, operator.truediv):
        for got, want in [(operation(a, b), operation(p, q)), (operation(3, b), operation(3, q))]:
            low, high = map(Fraction, S.written([got])[0])
            assert isinstance(got, Ball) and low <= want <= high and high - low <= 1e-18 * max(abs(want), 1)
    for compare in COMPARISONS if p != q else ():
        assert compare(a, b) is compare(p, q)
    assert S.larger(a, b).contains(flint.fmpq(*max(p, q).as_integer_ratio()))


@pytest.mark.parametrize("compare", COMPARISONS)
def test_a_tie_is_decided_between_fractions_and_refused_otherwise(S, compare):
    assert compare(3 * S.number("0.7"), S.number("2.1")) is compare(0, 0)
    with pytest.raises(Undecided, match="--digits"):
        compare(S.ln(S.exp(S.number("0.1"))), S.number("0.1"))


def test_only_an_exact_zero_is_false(S):
    e = S.ratio(S.exp(S.number(1)), S.one)
    assert e - e and not 0 * e and not S.number("0.1") - S.number("1/10")


def test_zero_and_infinity(S):
    third, infinity = S.exp(S.number(-1)), S.star(S.one)
    assert not S.regular(S.times(S.zero, infinity)) and not S.less(S.zero, S.times(infinity, S.zero))
    for endless in (S.times(third, infinity), S.plus(third, infinity), S.star(S.plus(third, infinity))):
        assert not S.regular(endless) and S.less(third, endless)
    with pytest.raises(Undecided, match="diverges"):
        S.star(S.divide(third, third))


def test_a_dumped_number_comes_back_the_same(S):
    weights = [S.exp(S.number(x)) for x in ("1e20", "-1e20", *range(-40, 40))]
    for x in (*weights, *map(S.ln, weights), S.zero, S.number("-1/3"), S.star(S.one), S.ln(S.zero), Ball(0, 0.5)):
        back = S.loaded(plain := json.loads(json.dumps(S.dumped(x))))
        assert S.dumped(back) == plain and isinstance(back, Ball) == isinstance(x, Ball)
        assert back.mid() == x.mid() and back.rad() == x.rad()


@pytest.mark.parametrize("exponent", ["0.3", "-5000", "1e25", "-1e25"])
def test_answers_are_rounded_outward_at_any_size(exponent):
    with (S := pkcore.backend("interval", 20)).scope():
        value = S.ratio(S.exp(S.number(exponent)), S.one)
        values = [value, -value]
    truth = mp.exp(mp.mpf(exponent))
    assert all(holds(ends, sign * truth, 1e-8) for ends, sign in zip(S.written(values), (1, -1), strict=True))


def test_each_model_has_its_own_precision_and_leaves_flints_alone():
    before = flint.ctx.prec
    models = [Model("experts:n=2", "hedge:eta=0.1", backend="interval", digits=digits) for digits in (60, 5)]
    fine, coarse = (model.engine.S.written([model.learn(loss=[10, 0])["weights"]["0"]])[0] for model in models)
    assert holds(fine, 1 / (1 + mp.e), 1e-58) and holds(coarse, 1 / (1 + mp.e), 1e-4) and flint.ctx.prec == before


def test_ties_between_paths_do_not_stop_a_run(pk):
    trials = [{"loss": [0.1, 0.2, 0.2, 0.1]}] * 3
    done = pk("stream -g grid:rows=2,cols=2 -l hedge:eta=1 --backend interval --emit best,entropy", trials)
    assert done.status == 0 and len(done.answers[-1]["best"]) == 2 and holds(done.answers[-1]["entropy"], mp.ln(2))
    assert "best fixed path  0.9" in done.err


def test_a_rational_threshold_tie_is_decided():
    model = Model("winnow:n=3", "winnow:alpha=3,start=0.7,threshold=2.1", backend="interval")
    assert model.learn(x=[1, 1, 1], y=1)["prediction"] == 1


def test_a_run_whose_enclosures_widen_is_refused_and_not_guessed():
    model = Model("experts:n=2", "eg:eta=1", backend="interval", digits=1)
    with pytest.raises(DataError, match="--digits"):
        for t in range(500):
            model.learn(x=[1, -1], y=t % 2 - 0.5)


def test_kernels_are_enclosed(pk):
    done = pk("kernel -g regex:(a+b)*c --backend interval", [{"x": ["1/3", -0.25, 2]}, {"x": [0.5, 0.5, 1]}])
    assert holds(done.answers[0]["kernel"], mp.mpf(24) / 11, 1e-48) and "diverge" in done.err
