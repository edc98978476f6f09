"""What Hedge costs as a `Rule`, whose own step is not compiled."""

import time

import numpy as np
import pytest

import pkcore


class Hedge(pkcore.Rule):
    def exponents(self, paths, trial, prediction):
        return -trial.x


@pytest.mark.benchmark(timer=time.process_time)
@pytest.mark.parametrize("who", ["pk", "Rule"])
@pytest.mark.parametrize(("n", "trials"), [(4, 2000), (23, 1000), (100, 200), (708, 10)])
def test_trial(timed, monkeypatch, n, trials, who):
    monkeypatch.setenv("PK_COMPILE", "always")
    model = pkcore.Model(f"grid:rows={n},cols={n}", "hedge:eta=1" if who == "pk" else Hedge())
    loss = np.random.default_rng(0).random((trials, len(model.graph.inputs)))
    timed(f"Hedge as a rule, {loss.shape[1]:,} edges", who, lambda: model.learn_many(loss=loss), trials, "trial", 5)
