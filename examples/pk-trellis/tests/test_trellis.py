import math

import pytest

import pkcore
from pkcore.conformance import checks


@pytest.mark.parametrize("check", checks("pk-trellis"), ids=str)
def test_conformance(check):
    check()


def test_the_likeliest_sequence():
    assert pkcore.Kernel("trellis:steps=2", backend="viterbi")([0.5, 0.25, 0.125, 0.75]) == 0.5 * 0.75


def test_only_the_latest_loss_counts_twice():
    model = pkcore.Model("trellis:steps=1", "optimistic")
    model.learn_many(loss=[[1, 0], [3, 0]])
    assert model.marginals()["0.0"] == pytest.approx(1 / (1 + math.exp(1 + 2 * 3)))
