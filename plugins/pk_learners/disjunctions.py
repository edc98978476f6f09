"""Section 9: BEG and the two Winnows. Each is the EG update for the hinge loss, b_i = α^((y − ŷ)·x_i)."""

from collections.abc import Iterator
from fractions import Fraction
from functools import partial
from typing import Any, NamedTuple

import numpy as np

import pkcore
from pkcore import (
    Array,
    Backend,
    Fields,
    Graph,
    Plan,
    Scalar,
    Trial,
    UsageError,
    Weight,
    Weights,
    input_of,
    remembered,
    spread,
    transient,
)


@transient("literals", "erred")
class Disjunction(NamedTuple):
    W: Weights
    alpha: Weight
    threshold: Scalar
    scale: Scalar
    """From the graph's expectation, or for plain Winnow its products of factors, to Σ w_i·x_i."""
    normalized: bool
    conjunction: bool
    literals: Array
    """Room for x and its negations, or for a conjunction their complements. Empty if x serves as it is."""
    inputs: int
    erred: Array

    def attempt(self, S: Backend, G: Plan, trial: Trial, prediction: Array) -> Scalar:
        one = S.ratio(S.one, S.one)
        if len(self.literals):
            trial = as_literals(self, one, trial)
        if self.normalized:
            a = G.expect(S, self.W, trial.at, trial.x)
        else:
            a = 0 * one
            for j in range(len(trial.x)):
                a += trial.x[j] * S.ratio(G.product(self.W, input_of(trial, j)), S.one) if trial.x[j] else 0 * one
        y_hat = remembered(trial, one if self.scale * a >= self.threshold else 0 * one)
        self.erred[0] = trial.feedback and y_hat != trial.y
        if self.erred[0]:
            factors = G.room(self.W, trial.at, len(trial.x))
            step = self.alpha if trial.y else S.divide(S.one, self.alpha)
            for j in range(len(trial.x)):  # x = 1 is kept apart so that powers of two stay exact
                factors.b[j] = step if trial.x[j] == 1 else S.power(S.ratio(step, S.one), trial.x[j])
            G.prepare(S, self.W, factors, False)
        prediction[0] = one - y_hat if self.conjunction else y_hat
        return abs(y_hat - trial.y)

    def accept(self, S: Backend, G: Plan, trial: Trial) -> None:
        if self.erred[0]:
            G.commit(S, self.W)

    def members(self) -> tuple[Weights]:
        return (self.W,)

    def share(self, S: Backend, i: int) -> Scalar:
        return S.ratio(S.one, S.one)


def as_literals(self: Disjunction, one: Scalar, trial: Trial) -> Trial:
    """By De Morgan's law, a conjunction is learned as the disjunction of the complements."""
    x = spread(trial.at, trial.x, 0 * one, self.literals[: self.inputs])
    for i in range(self.inputs):
        self.literals[i] = one - x[i] if self.conjunction else x[i]
    for i in range(self.inputs, len(self.literals)):
        self.literals[i] = one - self.literals[i - self.inputs]
    y = one - trial.y if self.conjunction else trial.y
    return Trial(self.literals, trial.at[:0], y, trial.feedback, trial.extra, trial.memo)


def examples(n: int, conjunction: bool, random: Any) -> Iterator[dict[str, Any]]:
    """Labelled by a rule of up to three inputs, which holds about half of the time."""
    rule = random.choice(n, min(3, n), replace=False)
    while True:
        on = set(random.integers(n, size=min(20, n // 3)).tolist()) - set(rule.tolist())
        chosen = rule[random.random(len(rule)) < (0.8 if conjunction else 0.2)].tolist()
        yield {"on": sorted([*on, *chosen]), "y": int(len(chosen) == len(rule) if conjunction else bool(chosen))}


def learner(
    name: str,
    graph: Graph,
    S: Backend,
    alpha: Fraction | None,
    eta: Fraction | None,
    threshold: Fraction | None,
    start: Fraction | None,
    k: int | None,
    conjunction: bool,
    negations: bool,
) -> tuple[Disjunction, Fields]:
    family, n = "subset" if name == "beg" else "winnow", len(graph.inputs)
    if getattr(graph, "family", None) != family:
        raise UsageError(f"{name} runs on {family}:n=N")
    if (alpha is not None and (eta is not None or not 1 < alpha < 1e100)) or (eta is not None and not 0 < eta < 200):
        raise UsageError(f"{name} takes an alpha between 1 and 1e100, or an eta between 0 and 200")
    if alpha is None and not S.tolerance:
        raise UsageError(f"e^eta is irrational; give {name} an alpha, or use --backend mp")
    if any(value is not None and value <= 0 for value in (threshold, start, k)) or (
        name == "beg" and (start or 0) >= 1
    ):
        raise UsageError(f"{name}'s threshold, start and k must be positive, and beg's start below 1")
    if negations:
        graph = pkcore.graph(f"{family}:n={2 * n}", inputs=[*graph.inputs, *(f"!{each}" for each in graph.inputs)])
    N, W = len(graph.inputs), graph.start(S)
    step = S.exp(S.number(eta or 1)) if alpha is None else S.weight(S.number(alpha))
    ratio = S.rounded(S.ratio(step, S.one))
    proven = ratio * S.ln(step) / (ratio * ratio - 1)  # θ₀
    if name == "beg":
        start = start or Fraction(1, max(N, 2))
        odds = np.full(N, S.weight(S.number(start / (1 - start))), S.dtype)
        pkcore.restart(S, graph, W, odds)
    scale = {"beg": 1, "winnow": start or Fraction(1, N), "normalized-winnow": Fraction(1, N)}[name]
    theta = S.number(threshold or (proven / min(k or N, N) if name == "normalized-winnow" else proven))
    literals = np.zeros(N * (conjunction or negations), S.scalar_dtype)
    fields = Fields(
        "x",
        ("prediction", "loss"),
        regret=False,
        outcome="binary",
        decides=True,
        sparse=True,
        within=(Fraction(0), Fraction(1)),
        graph=graph if negations else None,
        examples=partial(examples, n, conjunction),
    )
    return Disjunction(
        W, step, theta, S.number(scale), name != "winnow", conjunction, literals, n, np.zeros(1, bool)
    ), fields


def beg(
    graph: Graph,
    S: Backend,
    *,
    alpha: Fraction | None = None,
    eta: Fraction | None = None,
    threshold: Fraction | None = None,
    start: Fraction | None = None,
    conjunction: bool = False,
    negations: bool = False,
) -> tuple[Disjunction, Fields]:
    """Learns a disjunction on subset, with a coin for each input (section 9)."""
    return learner("beg", graph, S, alpha, eta, threshold, start, None, conjunction, negations)


def winnow(
    graph: Graph,
    S: Backend,
    *,
    alpha: Fraction | None = None,
    eta: Fraction | None = None,
    threshold: Fraction | None = None,
    start: Fraction | None = None,
    conjunction: bool = False,
    negations: bool = False,
) -> tuple[Disjunction, Fields]:
    """Learns a disjunction on winnow, with weights that are not normalised (section 9)."""
    return learner("winnow", graph, S, alpha, eta, threshold, start, None, conjunction, negations)


def normalized_winnow(
    graph: Graph,
    S: Backend,
    *,
    alpha: Fraction | None = None,
    eta: Fraction | None = None,
    threshold: Fraction | None = None,
    k: int | None = None,
    conjunction: bool = False,
    negations: bool = False,
) -> tuple[Disjunction, Fields]:
    """Learns a disjunction of at most k literals on winnow, with weights that add up to 1 (section 9)."""
    return learner("normalized-winnow", graph, S, alpha, eta, threshold, None, k, conjunction, negations)
