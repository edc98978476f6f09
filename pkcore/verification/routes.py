"""Whether the paths in an answer are real, and have the weight that they should."""

from collections.abc import Mapping
from functools import cache, partial
from typing import Any

from pkcore.model import Model
from pkcore.protocols import Graph
from pkcore.verification.accuracy import enclosed
from pkcore.verification.findings import Place, Wrong
from pkcore.verification.job import Answer
from pkcore.verification.walks import DigraphWalks, walks_of


class Routes:
    """`model` has the true weights. `graph` is that of the run, which is the first to meet an open name."""

    def __init__(self, model: Model, graph: Graph, tolerance: Any) -> None:
        self.model, self.tolerance, self.count = model, tolerance, 0
        self.walks = cache(partial(walks_of, graph))
        self.priors = cache(lambda: self.walks().priors(model.engine.S))  # type: ignore[union-attr]

    def before(self, place: Place, trial: Mapping[str, Any], given: Answer) -> None:
        """Those that were drawn, which the model must not yet have learned from."""
        for field in ("path", "simple_path"):
            if field in given:
                self.model.select(trial.get("key"))
                path = self.found(place._replace(field=field), given[field], field == "simple_path")
                self.check_available(place._replace(field=field), trial, path)

    def after(self, place: Place, given: Answer, true: Answer) -> None:
        for each in given.get("top", ()):
            self.found(place._replace(field="top"), each.get("path"))
        if "best" in given:
            path = self.found(place := place._replace(field="best"), given["best"])
            other = given["best"] != true.get("best", given["best"])
            if other and self.ln_weight(self.found(place, true["best"])) - self.ln_weight(path) > self.tolerance:
                raise Wrong(place, f"{true['best']} is heavier")

    def found(self, place: Place, names: Any, simple: bool = False) -> list[int]:
        if (walks := self.walks(simple)) is None:
            return []
        if not isinstance(names, list):
            raise Wrong(place, "it is not an array of edges")
        self.count += 1
        for W in self.model.engine.learner.members():
            if (path := walks.spelled(names, partial(self.is_live, W))) is None:
                continue
            if simple and isinstance(walks, DigraphWalks):
                G = walks.graph.plan
                if len(set(G.place[[G.source, *G.head[path]]].tolist())) <= len(path):
                    raise Wrong(place, f"{names} has a loop")
            return path
        real = walks.spelled(names, lambda e: True) is not None
        raise Wrong(place, f"{names} {'has weight 0' if real else 'is no path from the source to the sink'}")

    def factors(self, W: Any, e: int) -> list[Any]:
        graph = self.model.engine.graph
        i = int(graph.plan.reads[e])
        return [self.priors()[e], *([graph.plan.product(W, i)] if i < len(graph.inputs) else [])]

    def is_live(self, W: Any, e: int) -> bool:
        return all(map(self.model.engine.S.regular, self.factors(W, e)))

    def ln_weight(self, path: list[int]) -> Any:
        (W,), S = self.model.engine.learner.members(), self.model.engine.S
        return sum((enclosed(S.ln(a)) for e in path for a in self.factors(W, e)), enclosed(0))

    def check_available(self, place: Place, trial: Mapping[str, Any], path: list[int]) -> None:
        graph, values = self.model.engine.given, trial.get(self.model.engine.fields.values or "")
        if self.model.settings["missing"] == "unavailable" and isinstance(values, Mapping):
            present = {*graph.inputs.positions(list(values)).tolist(), len(graph.inputs)}
            if absent := set(graph.plan.reads[path].tolist()) - present:
                raise Wrong(place, f"it reads {graph.inputs[min(absent)]}, which is unavailable")
