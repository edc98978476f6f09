"""A learner on a small graph with a few trials, and the search for the smallest such case that breaks a law."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import chain
from typing import Any

from pkcore import build
from pkcore.conformance.findings import Inapplicable, Nonconforming, explained, require_same
from pkcore.errors import DataError, UsageError
from pkcore.model import Model
from pkcore.protocols import Graph
from pkcore.simulation import simulated

Trial = dict[str, Any]
Answer = dict[str, Any]
TRIALS = 6
SMALL_GRAPHS: dict[str, dict[str, Any]] = {
    "experts:n=2": {},
    "choose:n=3,k=2": {},  # with ε edges, and inputs that are shared
    "grid:rows=2,cols=2": {"undirected": True},
    "regex:a*(b+c)": {},
    "subset:n=3": {},
    "winnow:n=3": {},
    "dual:tree:depth=2": {},
    "contexts:depth=2": {},
}


@dataclass
class Case:
    graph: Graph
    graph_options: str
    """How the command line asks for the graph."""
    learner: str
    backend: str
    trials: list[Trial]

    def __str__(self) -> str:
        backend = "" if self.backend == "float" else f" --backend {self.backend}"
        command = f"with --graph {self.graph_options} --learner {self.learner}{backend}, on"
        return "\n".join([command, *map(json.dumps, self.trials)])

    def model(self, **settings: Any) -> Model:
        settings.setdefault("backend", self.backend)
        return Model(self.graph, self.learner, **settings)

    def run(self, trials: list[Trial] | None = None, **settings: Any) -> list[Answer]:
        """A new model's answers; by default, to the case's own trials."""
        model = self.model(**settings)
        return [answer(model, trial) for trial in (self.trials if trials is None else trials)]

    @cached_property
    def answers(self) -> list[Answer]:
        """Of a plain run, which most laws compare with."""
        return self.run()


Law = Callable[[Case], None]


def answer(model: Model, trial: Trial, **more: Any) -> Answer:
    """The fields that do not depend on draws. A refusal is an answer too."""
    emit = [field for field in model.fields.answers if field != "path"]
    if model.engine.learner.members():
        emit.append("marginals")
    try:
        given = model.learn(**trial, **more, emit=emit)
    except DataError as error:
        return {"refusal": str(error)}
    return {field: value for field, value in given.items() if field not in ("t", "for")}


def compare(context: str, got: list[Answer], want: list[Answer], tolerance: float = 0) -> None:
    for t, pair in enumerate(zip(got, want, strict=True), 1):
        require_same(f"{context}: at trial {t}", *pair, tolerance)


@cache
def small_graph(spec: str) -> Graph:
    return build.graph(spec, **SMALL_GRAPHS[spec])


def small_graphs(*specs: str) -> dict[str, Graph]:
    """By their options on the command line."""
    return {" --".join([repr(spec), *SMALL_GRAPHS[spec]]): small_graph(spec) for spec in specs}


def example_trials(model: Model, count: int) -> list[Trial]:
    return list(chain.from_iterable(simulated(model, count, seed=0)))


def cases_of(learner: str, graphs: dict[str, Graph], backend: str = "float") -> list[Case]:
    """One for each of the graphs that the learner takes."""
    cases, refusals = [], []
    for options, graph in graphs.items():
        try:
            model = Model(graph, learner)
        except UsageError as error:
            refusals.append(str(error))
        else:
            cases.append(Case(graph, options, learner, backend, example_trials(model, TRIALS)))
    if not cases:
        hint = "it starts on none of the small graphs; if it needs another, name that in PK_EXAMPLES['graph']"
        raise Nonconforming(f"{refusals[0]}\n{hint}")
    return cases


def hold(law: Law, cases: list[Case]) -> None:
    """Fails with the first case that breaks the law, less each trial that it also does so without."""
    reasons = []
    for case in cases:
        try:
            found = failure(law, case)
        except Inapplicable as reason:
            reasons.append(reason)
            continue
        if found:
            raise smallest(law, case, found)
    if len(reasons) == len(cases):
        raise reasons[0]


def failure(law: Law, case: Case) -> Nonconforming | None:
    try:
        with explained(str(case)):
            law(case)
    except Nonconforming as found:
        return found
    return None


def smallest(law: Law, case: Case, found: Nonconforming) -> Nonconforming:
    for t in reversed(range(len(case.trials))):
        smaller = replace(case, trials=case.trials[:t] + case.trials[t + 1 :])
        with suppress(Inapplicable):
            if smaller.trials and (still := failure(law, smaller)):
                case, found = smaller, still
    return found
