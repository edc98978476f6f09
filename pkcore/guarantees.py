"""Holds a model to the theorems that are registered under its learner's name."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, cast

import numpy as np

from pkcore import jit, specs
from pkcore.errors import UsageError, listing
from pkcore.hindsight import Bound, Theorem
from pkcore.intake.checks import as_line
from pkcore.learning.sequence import Late, Trials
from pkcore.learning.trials import Batch, Trial, row_of, trial_of, with_values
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
        """A hypothesis of every theorem that the run does not meet."""
        self.held: tuple[bytes, Trial] | None = None
        self.last = np.zeros(len(model.graph.inputs) * (self.missing == "last"), self.S.scalar_dtype)
        self.theorem: Any = None
        spec = learner or model.settings["learner"]
        name = spec.partition(":")[0].strip() if isinstance(spec, str) else model.name
        if isinstance(spec, str) and registry().has("theorem", name):
            with jit.scope(self.S):
                if learner:
                    self.check_borrowed(learner)
                self.theorem = self.theorem_of(name, spec, rule)
        elif learner or rule is not None:
            raise UsageError(f"no theorem is registered for {name}")
        else:
            self.unmet = f"none is registered for {name}"

    def check_borrowed(self, spec: str) -> None:
        """A theorem trusts its learner to have checked the parameters and the graph."""
        _, fields = specs.bound("learner", spec)(self.model.engine.given, self.S)
        if fields.values != self.model.fields.values:
            raise UsageError(f"{spec} reads other trials than {self.model.name}, so its theorems do not apply")

    def theorem_of(self, name: str, spec: str, rule: Sequence[str] | None) -> Theorem | None:
        """It gets those of its learner's parameters that it names. It does not cover a spec that sets another."""
        factory, learner = registry().find("theorem", name), cast(partial[Any], specs.bound("learner", spec))
        named = {parameter.name for parameter in specs.parameters(factory).values()}
        if rule is not None and "rule" not in named:
            raise UsageError(f"--rule is for a learner of disjunctions, which {name} is not")
        if others := sorted(learner.keywords.keys() - named):
            self.unmet = f"none is stated for {name} with {listing(others)}"
            return None
        values = {p.name: p.default for p in specs.parameters(learner).values() if p.name in named}
        if rule is not None:
            values["rule"] = rule
        return cast(Theorem, factory(self.model.engine.graph, self.S, **values))

    def observe(self, trial: Mapping[str, Any]) -> None:
        """`trial` has the keywords of `Model.learn`. Leave out those that were refused, and duplicates."""
        if self.theorem is not None and not self.unmet:
            self.follow(self.model.single(as_line(trial)), FIRST)

    def follow(self, trials: Trials, rows: Array) -> None:
        """Likewise, for these rows of trials that have been checked."""
        late = trials.late or Late(None, None, False)
        if late.settles is not None and (self.held is None or late.settles != self.held[0]):
            self.unmet = self.unmet or "feedback came after a later trial's prediction or feedback"
        if late.observed:
            self.unmet = self.unmet or PARTIAL
        if self.theorem is None or self.unmet:
            return
        with jit.scope(self.S), np.errstate(all="ignore"):
            if not self.takes_many(trials):
                for row in rows.tolist():
                    self.follow_one(row_of(trials.batch, row), late)
            elif len(rows := rows[trials.batch.feedback[rows]]):
                self.held = None
                self.theorem.observe_many(trials.batch, rows)

    def takes_many(self, trials: Trials) -> bool:
        return hasattr(self.theorem, "observe_many") and not trials.late and self.missing in (None, "neutral")

    def follow_one(self, single: Batch, late: Late) -> None:
        """The theorem sees the trial as the learner did: a held x with its y, and left-out inputs filled in."""
        trial = trial_of(single, 0)
        if late.settles is not None and self.held and self.model.fields.outcome:
            trial = self.held[1]._replace(y=trial.y, feedback=True)
        if late.holds is not None:
            self.held = late.holds, trial
        elif trial.feedback:
            self.held = None
        if self.missing == "last":
            self.last[trial.at if len(trial.at) else slice(len(trial.x))] = trial.x
            trial = trial._replace(x=self.last, at=trial.at[:0])
        elif self.missing == "unavailable" and trial.feedback and len(trial.x) < len(self.model.graph.inputs):
            self.unmet = "an input was unavailable"
        if not trial.feedback or self.unmet:
            return
        if hasattr(self.theorem, "observe_many"):
            self.theorem.observe_many(with_values(single, trial.x, trial.at), FIRST)
        else:
            self.theorem.observe(trial)

    def bounds(self) -> list[Bound]:
        if self.theorem is None or self.unmet:
            return [Bound("theorems", None, self.unmet)]
        with jit.scope(self.S), np.errstate(all="ignore"):
            return list(self.theorem.bounds())
