"""What the estimators of both libraries share."""

from typing import Any

from pkcore import Model, UsageError

BLEND, QUADRATIC = "experts:n={n}", "polynomial:n={n},degree=2"


def is_template(graph: Any) -> bool:
    """Whether it is a spec in which {n} stands for the number of features."""
    return isinstance(graph, str) and "{n}" in graph


def rule_graph(learner: Any) -> str:
    """Each learner of disjunctions has one family."""
    return "subset:n={n}" if str(learner).partition(":")[0].strip() == "beg" else "winnow:n={n}"


def suited(model: Model, outcome: str) -> Model:
    if model.fields.values != "x" or model.fields.outcome != outcome:
        job = "a regressor needs one that predicts a number" if outcome == "real" else "a classifier needs a binary y"
        raise UsageError(f"the learner {model.name} does not suit: {job}, from x")
    return model
