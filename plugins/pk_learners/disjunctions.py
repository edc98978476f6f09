"""Section 9: BEG and the two Winnows. Each is the EG update for the hinge loss, b_i = α^((y − ŷ)·x_i)."""

from collections.abc import Iterator
from fractions import Fraction
from functools import partial
from typing import Any, NamedTuple

import numpy as np

import pkcore
from pk_learners.hedge import hedge
from pkcore import (
    Array,
    Backend,
    Fields,
    Graph,
    Learner,
    Plan,
    Scalar,
    Trial,
    UsageError,
    Weight,
    Weights,
    input_of,
    mix,
    remembered,
    spread,
    transient,
)

ALPHAS = (2, 16, 256)
"""Without a rate, learners with these vote. If one of K errs m times, the vote errs at most 2.41·(m + log₂ K) times."""
GUESSES = ((4, 64), (2, 8), (16, 8), (256, 8))
"""(α, k) for a normalized Winnow that is not told k. They vote together with (2, n), which always has a bound."""


@transient("literals", "erred")
class Disjunction(NamedTuple):
    W: Weights
    alpha: Weight
    threshold: Scalar
    scale: Scalar
    """The factor that turns the graph's expectation, or plain Winnow's products of factors, into Σ w_i·x_i."""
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

    def share(self, S: Backend, i: int) -> Weight:
        return S.one


class Majority(NamedTuple):
    """The `Loss` of a weighted vote. Its slope is 0 unless the vote errs, so only then do the voters' shares change."""

    half: Scalar
    """A little less than 1/2, so that a tie predicts 1 however it was rounded."""

    @property
    def outcome(self) -> str:
        return "decision"

    def transfer(self, S: Backend, a: Scalar) -> Scalar:
        return S.ratio(S.one if a >= self.half else S.zero, S.one)

    def value(self, S: Backend, a: Scalar, y: Scalar) -> Scalar:
        return abs(self.slope(S, a, y))

    def slope(self, S: Backend, a: Scalar, y: Scalar) -> Scalar:
        return self.transfer(S, a) - y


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
    rule = random.choice(n, min(3, (n + 1) // 2), replace=False)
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
) -> tuple[Learner, Fields]:
    family, n = "subset" if name == "beg" else "winnow", len(graph.inputs)
    if getattr(graph, "family", None) != family:
        raise UsageError(f"{name} runs on {family}:n=N")
    if (alpha is not None and (eta is not None or not 1 < alpha < 1e100)) or (eta is not None and not 0 < eta < 200):
        raise UsageError(f"{name} takes an alpha between 1 and 1e100, or an eta between 0 and 200")
    if eta is not None and not S.tolerance:
        raise UsageError(f"e^eta is irrational; give {name} an alpha, or use --backend mp")
    if any(value is not None and value <= 0 for value in (threshold, start, k)) or (
        name == "beg" and (start or 0) >= 1
    ):
        raise UsageError(f"{name}'s threshold, start and k must be positive, and beg's start below 1")
    if negations:
        graph = pkcore.graph(f"{family}:n={2 * n}", inputs=[*graph.inputs, *(f"!{each}" for each in graph.inputs)])
    N = len(graph.inputs)
    start = start or Fraction(1, max(N, 2) if name == "beg" else N)
    scale = S.number({"beg": 1, "winnow": start, "normalized-winnow": Fraction(1, N)}[name])
    literals = np.zeros(N * (conjunction or negations), S.scalar_dtype)

    def single(step: Weight, size: int) -> Disjunction:
        W, ratio = graph.start(S), S.rounded(S.ratio(step, S.one))
        if name == "beg":
            pkcore.restart(S, graph, W, np.full(N, S.weight(S.number(start / (1 - start))), S.dtype))
        proven = ratio * S.ln(step) / (ratio * ratio - 1)  # θ₀
        theta = S.number(threshold or (proven / min(size, N) if name == "normalized-winnow" else proven))
        return Disjunction(W, step, theta, scale, name != "winnow", conjunction, literals, n, np.zeros(1, bool))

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
    if alpha is not None:
        return single(S.weight(S.number(alpha)), k or N), fields
    if eta is not None:
        return single(S.exp(S.number(eta)), k or N), fields
    guesses = name == "normalized-winnow" and k is None and threshold is None
    settings = [(2, N), *GUESSES] if guesses else [(each, k or N) for each in ALPHAS]
    learners = [single(S.weight(S.number(each)), size) for each, size in settings]
    majority = Majority(S.number(Fraction(1, 2) - Fraction(1, 2**30)))
    return mix(S, learners, partial(hedge, beta=Fraction(1, 2)), majority), fields._replace(effort=len(learners))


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
) -> tuple[Learner, Fields]:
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
) -> tuple[Learner, Fields]:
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
) -> tuple[Learner, Fields]:
    """Learns a disjunction of at most k literals on winnow, with weights that add up to 1 (section 9)."""
    return learner("normalized-winnow", graph, S, alpha, eta, threshold, None, k, conjunction, negations)
