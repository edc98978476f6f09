"""Whether the paths in an answer are real, and have the weight that they should."""

from collections.abc import Mapping
from functools import cache, partial
from typing import Any

from pkcore.learning.readouts import heaviest
from pkcore.model import Model
from pkcore.protocols import Graph, Weight, Weights
from pkcore.verification.accuracy import enclosed
from pkcore.verification.findings import Place, Wrong
from pkcore.verification.job import Answer
from pkcore.verification.walks import DigraphWalks, walks_of

DRAWN = ("path", "simple_path")


class PathChecker:
    """`truth` has the true weights. `graph` is that of the run, which is the first to meet an open name."""

    def __init__(self, truth: Model, graph: Graph, tolerance: Any) -> None:
        self.truth, self.engine, self.tolerance, self.count = truth, truth.engine, tolerance, 0
        self.walks: Any = cache(partial(walks_of, graph))
        self.priors = cache(lambda: self.walks(False).priors(self.engine.S))

    def check_drawn(self, place: Place, trial: Mapping[str, Any], given: Answer) -> None:
        """Before `truth` learns the trial."""
        for field in DRAWN:
            if field in given:
                at = place._replace(field=field)
                self.check_available(at, trial, self.edges_of(at, given[field], simple=field == "simple_path"))

    def check_ranked(self, place: Place, given: Answer, true: Answer) -> None:
        """After `truth` has learned the trial. The probabilities of `top` have been compared already."""
        if "best" in given:
            self.check_rank(place._replace(field="best"), given["best"], true["best"])
        for i, (each, right) in enumerate(zip(given.get("top", ()), true.get("top", ()), strict=True)):
            self.check_rank(place._replace(field=f"top[{i}]"), each.get("path"), right["path"])

    def check_rank(self, place: Place, names: Any, true: list[str]) -> None:
        """A path may stand in the place of the true one only if the two tie."""
        path, walks = self.edges_of(place, names), self.walks(False)
        if names == true or walks is None:
            return
        gap = self.ln_weight(self.edges_of(place, true)) - self.ln_weight(path)
        if abs(gap) <= self.tolerance or walks.is_ambiguous(names) or walks.is_ambiguous(true):
            return
        raise Wrong(place, f"it should be {true}, which is {'lighter' if gap < 0 else 'heavier'}")

    def edges_of(self, place: Place, names: Any, simple: bool = False) -> list[int]:
        """The plan's edges on a path with these names, to which some member of the learner gives weight."""
        if (walks := self.walks(simple)) is None:
            return []
        if not isinstance(names, list):
            raise Wrong(place, "it is not an array of edges")
        self.count += 1
        for W in self.engine.learner.members():
            path: list[int] | None = walks.spelled(names, partial(self.has_weight, W))
            if path is None:
                continue
            if simple and isinstance(walks, DigraphWalks) and walks.has_loop(path):
                raise Wrong(place, f"{names} has a loop")
            return path
        real = walks.spelled(names, lambda e: True) is not None
        raise Wrong(place, f"{names} {'has weight 0' if real else 'is no path from the source to the sink'}")

    def factors(self, W: Weights, e: int) -> list[Weight]:
        """An edge's prior and, unless it is an ε edge, the product of its input's factors."""
        graph = self.engine.graph
        i = int(graph.plan.reads[e])
        return [self.priors()[e], graph.plan.product(W, i)] if i < len(graph.inputs) else [self.priors()[e]]

    def has_weight(self, W: Weights, e: int) -> bool:
        return all(map(self.engine.S.regular, self.factors(W, e)))

    def ln_weight(self, path: list[int]) -> Any:
        """In the heaviest member, which is the one that `best` and `top` are read from."""
        S, learner = self.engine.S, self.engine.learner
        W = learner.members()[heaviest(S, learner)]
        return sum((enclosed(S.ln(a)) for e in path for a in self.factors(W, e)), enclosed(0))

    def check_available(self, place: Place, trial: Mapping[str, Any], path: list[int]) -> None:
        graph, values = self.engine.given, trial.get(self.engine.fields.values or "")
        if self.truth.settings["missing"] == "unavailable" and isinstance(values, Mapping):
            present = {*graph.inputs.positions(list(values)).tolist(), len(graph.inputs)}
            if absent := set(graph.plan.reads[path].tolist()) - present:
                raise Wrong(place, f"it reads {graph.inputs[min(absent)]}, which is unavailable")
