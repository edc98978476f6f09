"""Every learner, on each representation and in each backend; and every form that a trial or an answer can take."""

from itertools import chain

import numpy as np
import pytest

import pkcore
from conftest import streamer
from pkcore.simulation import simulated

DIGRAPH, TREE, FEW = "grid:rows=10,cols=10", "choose:n=30,k=3", "subset:n=6"
ANY_GRAPH = "hedge:eta=1", "hedge", "adahedge", "bayes", "eg:eta=0.1", "eg"
RUNS = [
    *((learner, graph) for learner in ANY_GRAPH for graph in (DIGRAPH, TREE)),
    *((f"{name}{rate}", "winnow:n=1000") for name in ("winnow", "normalized-winnow") for rate in (":eta=1", "")),
    *((learner, "subset:n=1000") for learner in ("beg:eta=1", "beg")),
    ("pruning", "dual:tree:depth=10"),
    ("ctw", "contexts:depth=16"),
    *((learner, FEW) for learner in ("gd:eta=0.01", "perceptron", "eg-pm:eta=0.01", "weighted-majority")),
]
TRIALS = {"float": 2000, "log": 2000, "mp": 20, "interval": 10}


@pytest.mark.parametrize("backend", TRIALS)
@pytest.mark.parametrize(("learner", "graph"), RUNS)
def test_learner(timed, tmp_path, learner, graph, backend):
    def model():
        return pkcore.Model(graph, learner, backend=backend)

    trials = list(chain.from_iterable(simulated(model(), TRIALS[backend], 0)))
    fields = {field: [trial[field] for trial in trials] for field in trials[0]}
    fields |= {field: np.array(rows) for field, rows in fields.items() if field != "on" and type(rows[0]) is list}
    row, models = f"{learner} on {graph}", iter([model() for _ in range(3)])
    timed(row, backend, lambda: next(models).learn_many(**fields), len(trials), "trial", rounds=2)


@pytest.mark.parametrize(("learner", "graph"), RUNS)
def test_learner_through_the_stream(timed, tmp_path, learner, graph):
    model = pkcore.Model(graph, learner)
    job = streamer(model, chain.from_iterable(simulated(model, 2000, 0)), tmp_path, emit=("loss",))
    timed(f"{learner} on {graph}", "pk stream", job, 2000, "trial", rounds=2)


@pytest.mark.parametrize("form", ["arrays", "objects", "with a path", "with weights", "one at a time in Python"])
def test_form(timed, tmp_path, form):
    model = pkcore.Model("grid:rows=5,cols=5", "hedge:eta=1")
    rows = np.random.default_rng(0).random((20_000, 40)).round(3).tolist()
    trials = [{"loss": dict(zip(model.graph.inputs, row, strict=True)) if form == "objects" else row} for row in rows]
    emit = {"with a path": ("loss", "path"), "with weights": ("loss", "weights")}.get(form, ("loss",))
    job = streamer(model, trials, tmp_path, emit)
    if form == "one at a time in Python":

        def job():
            for row in rows:
                model.learn(loss=row, emit=emit)

    timed("Forms of a trial, grid 5²", form, job, len(rows), "trial", rounds=2)
