"""Holds a model to the theorems that are registered under its learner's name."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from pkcore import jit, specs
from pkcore.errors import UsageError, listing
from pkcore.hindsight import Bound, Theorem
from pkcore.learning.sequence import Trials
from pkcore.learning.trials import Trial, row_of, trial_of, with_values
from pkcore.model import Model
from pkcore.protocols import Array
from pkcore.registry import registry

FIRST = np.zeros(1, np.int64)
PARTIAL = "the learner saw only the losses of the path that it took"


class Guarantees:
    """The bounds on one learner's total loss. Show it each trial that the model has learned.

    >>> model, trial = Model("experts:n=2", "bayes"), {"factor": [1, 0.5]}
    >>> guarantees = Guarantees(model)
    >>> round(model.learn(**trial)["loss"], 4)
    0.2877
    >>> guarantees.observe(trial)
    >>> [(bound.name, round(float(bound.value), 4)) for bound in guarantees.bounds()]
    [('Theorem 2, equality', 0.2877), ('Theorem 2', 0.6931)]
    """

    def __init__(self, model: Model, learner: str | None = None, rule: Sequence[str] | None = None) -> None:
        """`learner` is the spec whose theorems apply, if not the model's own. `rule` lists a disjunction's literals."""
        if model.settings["backend"] in ("exact", "interval"):  # bounds are irrational, and full of ties
            settings: dict[str, Any] = model.settings | {"backend": "mp"}
            model = Model(model.given, **settings)
        self.model, self.S, self.missing = model, model.engine.origin, model.settings["missing"]
        self.unmet = PARTIAL if model.settings["semi_bandit"] else ""
        self.held: tuple[bytes, Trial] | None = None
        self.last = np.zeros(len(model.graph.inputs) * (self.missing == "last"), self.S.scalar_dtype)
        self.theorem: Theorem | None = None
        spec = learner or model.settings["learner"]
        name = spec.partition(":")[0].strip() if isinstance(spec, str) else model.name
        if not isinstance(spec, str) or not registry().has("theorem", name):
            if learner or rule is not None:
                raise UsageError(f"no theorem is registered for {name}")
            self.unmet = f"none is registered for {name}"
            return
        factory = registry().find("theorem", name)
        given = specs.bound("learner", spec).keywords  # type: ignore[attr-defined]
        known = {parameter.name for parameter in specs.parameters(factory).values()}
        if rule is not None and "rule" not in known:
            raise UsageError(f"--rule is for a learner of disjunctions, which {name} is not")
        if unknown := sorted(given.keys() - known):
            self.unmet = f"none is stated for {name} with {listing(unknown)}"
            return
        with jit.scope(self.S):
            self.theorem = factory(model.engine.graph, self.S, **given, **({} if rule is None else {"rule": rule}))

    def observe(self, trial: Mapping[str, Any]) -> None:
        """`trial` has the keywords of `Model.learn`. Leave out those that were refused, and duplicates."""
        if self.theorem is not None and not self.unmet:
            self.follow(self.model.single({"for" if f == "for_" else f: value for f, value in trial.items()}), FIRST)

    def follow(self, trials: Trials, rows: Array) -> None:
        """Likewise, for these rows of trials that have been checked."""
        holds, settles, observed = trials.late or (None, None, False)
        if settles is not None and (self.held is None or settles != self.held[0]):
            self.unmet = self.unmet or "feedback came after a later trial's prediction or feedback"
        self.unmet = self.unmet or PARTIAL * observed
        theorem: Any = self.theorem
        with jit.scope(self.S), np.errstate(all="ignore"):
            if self.takes_many(trials):
                if len(rows := rows[trials.batch.feedback[rows]]) and not self.unmet:
                    self.held = None
                    theorem.observe_many(trials.batch, rows)
                return
            for row in rows.tolist():
                if theorem is None or self.unmet:
                    return
                trial = trial_of(trials.batch, row)
                if settles is not None and self.held and self.model.engine.fields.outcome:
                    trial = self.held[1]._replace(y=trial.y, feedback=True)
                self.held = (holds, trial) if holds is not None else None if trial.feedback else self.held
                if not (trial := self.filled(trial)).feedback or self.unmet:
                    continue
                if hasattr(theorem, "observe_many"):
                    theorem.observe_many(with_values(row_of(trials.batch, row), trial.x, trial.at), FIRST)
                else:
                    theorem.observe(trial)

    def takes_many(self, trials: Trials) -> bool:
        return hasattr(self.theorem, "observe_many") and not trials.late and self.missing in (None, "neutral")

    def filled(self, trial: Trial) -> Trial:
        if self.missing == "unavailable" and trial.feedback and len(trial.x) < len(self.model.graph.inputs):
            self.unmet = "an input was unavailable"
        if self.missing == "last":
            self.last[trial.at if len(trial.at) else slice(len(trial.x))] = trial.x
            return trial._replace(x=self.last, at=trial.at[:0])
        return trial

    def bounds(self) -> list[Bound]:
        if self.theorem is None or self.unmet:
            return [Bound("theorems", None, self.unmet)]
        with jit.scope(self.S), np.errstate(all="ignore"):
            return list(self.theorem.bounds())
