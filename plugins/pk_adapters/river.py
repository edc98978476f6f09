"""Estimators for river. `learn_one` is a trial, and features go by name."""

from collections.abc import Mapping
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
from river import base

from pk_adapters.common import BLEND, QUADRATIC, is_template, rule_graph, suited
from pkcore import Model

__all__ = ["PathClassifier", "PathRegressor", "RuleClassifier"]

Features = Mapping[Any, Any]


def model_of(graph: Any, learner: Any, n: int, missing: str | None, outcome: str) -> Model:
    """In a spec with {n}, each new name takes one of n inputs. Any other graph has the names that it has."""
    opened = is_template(graph)
    graph = graph.replace("{n}", str(n)) if opened else graph
    return suited(Model(graph, learner, open_names=opened, missing=missing), outcome)


def values(x: Features) -> dict[Any, Any]:
    """Sorted, so that the inputs which new names take do not depend on their order. None is a left-out feature."""
    return {name: number(x[name]) for name in sorted(x, key=str) if x[name] is not None}


def number(value: Any) -> Any:
    """In river, a boolean counts as a number."""
    return int(value) if isinstance(value, bool | np.bool_) else value


class PathRegressor(base.Regressor):  # type: ignore[misc]
    """A learner that predicts a number from x. By default it blends the features that are there, as forecasts of y.

    `graph` is whatever `pkcore.graph` takes; in a spec, {n} makes room for `n` names. `missing` says what a left-out
    feature means: "neutral" for 0, or "unavailable", the default if the learner has no meaning for it.
    `model` is the `pkcore.Model`.
    """

    def __init__(self, graph: Any = BLEND, learner: Any = "eg", n: int = 100, missing: str | None = None) -> None:
        self.graph, self.learner, self.n, self.missing = graph, learner, n, missing
        self.model = model_of(graph, learner, n, missing or "neutral", "real")
        if not (missing or self.model.fields.sparse):
            self.model = model_of(graph, learner, n, "unavailable", "real")

    def _has_a_path(self, given: Features) -> bool:
        return bool(given) or self.model.settings["missing"] != "unavailable"

    def learn_one(self, x: Features, y: float) -> None:
        if self._has_a_path(given := values(x)):
            self.model.learn(x=given, y=number(y), emit=())

    def predict_one(self, x: Features) -> float:
        """With no feature at all there is nothing to blend, and this is 0, as is usual in river."""
        given = values(x)
        return float(self.model.predict(x=given, emit=["prediction"])["prediction"]) if self._has_a_path(given) else 0.0


class Classifier(base.Classifier):  # type: ignore[misc]
    """Of the classes False and True."""

    model: Model

    def _trial(self, x: Features) -> dict[str, Any]:
        return {"x": values(x)}

    def _prediction(self, x: Features) -> float:
        return float(self.model.predict(**self._trial(x), emit=["prediction"])["prediction"])

    def learn_one(self, x: Features, y: Any) -> None:
        self.model.learn(**self._trial(x), y=y, emit=())

    def predict_one(self, x: Features) -> bool:
        return self._prediction(x) >= 0.5

    def predict_proba_one(self, x: Features) -> dict[bool, float]:
        """0 and 1 for a learner that only decides, so that ensembles and multiclass wrappers can count its vote."""
        p = self._prediction(x)
        return {False: 1 - p, True: p}


class PathClassifier(Classifier):
    """A learner that predicts False or True from x. By default it is the perceptron with a quadratic kernel.

    `graph` is whatever `pkcore.graph` takes; in a spec, {n} makes room for `n` names. A left-out feature is 0.
    `model` is the `pkcore.Model`.
    """

    def __init__(self, graph: Any = QUADRATIC, learner: Any = "perceptron", n: int = 100) -> None:
        self.graph, self.learner, self.n = graph, learner, n
        self.model = model_of(graph, learner, n, "neutral", "binary")


class RuleClassifier(Classifier):
    """Learns a disjunction of the features that exceed `binarize`, among at most `n` names.

    With None, features from 0 to 1 go in as they are. `model` is the `pkcore.Model`.
    """

    def __init__(self, learner: str = "winnow", n: int = 100_000, binarize: float | None = 0.0) -> None:
        self.learner, self.n, self.binarize = learner, n, binarize
        self.model = model_of(rule_graph(learner), learner, n, None, "binary")

    def _trial(self, x: Features) -> dict[str, Any]:
        if self.binarize is None:
            return super()._trial(x)
        flags = {name: self._flag(v, self.binarize) for name, v in values(x).items()}
        return {"x": {name: flag for name, flag in flags.items() if flag != 0}}  # only a name that is on takes an input

    @staticmethod
    def _flag(value: Any, above: float) -> Any:
        """NaN, and what is not a number, is passed on for the model to refuse."""
        return int(float(value) > above) if isinstance(value, Real | Decimal) and value == value else value
