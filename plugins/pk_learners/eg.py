"""The Exponentiated Gradient update of section 5.2, where a path predicts the sum of its inputs."""

from fractions import Fraction
from typing import NamedTuple

import numpy as np

import pkcore
from pk_learners.tuned import Tuned, Tuning, meta_learner, stage, tuned
from pkcore import (
    Array,
    Backend,
    Fields,
    Graph,
    Learner,
    Loss,
    Multiplicative,
    Plan,
    Scalar,
    Shortest,
    Trial,
    UsageError,
    Weight,
    Weights,
    evaluate,
    least_slope,
    mix,
    remembered,
    spread,
)

ON_GRADIENTS, DIRECT = ("1", "0.99", "0.95"), ("1", "0.9", "0.5")
"""The discounts of the learners in the default mix."""


class EG(NamedTuple):
    eta: Scalar
    loss: Loss
    normalized: bool
    first_total: Weight

    def predict(self, S: Backend, G: Plan, W: Weights, trial: Trial) -> Scalar:
        a = G.expect(S, W, trial.at, trial.x)  # (5.7)
        return a if self.normalized else a * S.ratio(G.total(S, W), self.first_total)

    def factor(self, S: Backend, trial: Trial, j: int, a: Scalar) -> Weight:
        return S.exp(-self.eta * self.loss.slope(S, a, trial.y) * trial.x[j])  # (5.9)

    def score(self, S: Backend, trial: Trial, a: Scalar, normaliser: Weight) -> tuple[Scalar, Scalar]:
        return self.loss.transfer(S, a), self.loss.value(S, a, trial.y) if trial.feedback else 0 * trial.y


class TunedEG(NamedTuple):
    """(5.9) is Hedge on the losses λ′·x, and tunes its rate as that does. It predicts its activation, for a mix."""

    hedge: Tuned
    loss: Loss
    direct: bool
    """Whether an input's loss is instead that of predicting its x, which seeks the best input, not the best blend."""

    def attempt(self, S: Backend, G: Plan, trial: Trial, prediction: Array) -> Scalar:
        hedge, zero = self.hedge, 0 * self.hedge.H
        mean = G.expect(S, hedge.W, trial.at, trial.x)
        a = prediction[0] = remembered(trial, mean)
        if not trial.feedback:
            return zero
        x, losses = spread(trial.at, trial.x, zero, hedge.losses), hedge.losses
        if self.direct:
            for i in range(len(x)):
                losses[i] = self.loss.value(S, x[i], trial.y)
            expected = G.expect(S, hedge.W, trial.at[:0], losses)
        else:
            slope = least_slope(S, self.loss, a, trial)
            for i in range(len(x)):
                losses[i] = slope * x[i]
            expected = slope * mean
        stage(hedge, S, G, trial, losses, expected)
        return self.loss.value(S, a, trial.y)

    def accept(self, S: Backend, G: Plan, trial: Trial) -> None:
        self.hedge.accept(S, G, trial)

    def members(self) -> tuple[Weights]:
        return (self.hedge.W,)

    def share(self, S: Backend, i: int) -> Weight:
        return S.one


def reads_one_input(graph: Graph) -> bool:
    """Whether every path does. Only then is a path's loss a sum over its inputs."""
    return all(evaluate(Shortest(), graph, np.full(len(graph.inputs), sign)) == sign for sign in (1.0, -1.0))


def eg(
    graph: Graph, S: Backend, *, eta: Fraction | None = None, loss: str = "square", normalized: bool = True
) -> tuple[Learner, Fields]:
    """Predicts y from the weighted average of the paths' sums of x (5.6)–(5.9). Without a rate it tunes its own."""
    scoring = pkcore.loss(loss, S)
    outcome = "real" if scoring.outcome == "real" else "binary"
    fields = Fields("x", ("prediction", "loss"), regret=False, outcome=outcome, decides=scoring.outcome == "decision")
    if eta is not None:
        if eta < 0:
            raise UsageError("eg's eta must not be negative")
        W = graph.start(S)
        return Multiplicative(EG(S.number(eta), scoring, normalized, graph.plan.total(S, W)), W), fields
    if not normalized:
        raise UsageError("eg cannot tune itself with normalized=false; give it an eta")
    if graph.cyclic:
        raise UsageError("on cycles, the factors of an eg that tunes itself would diverge; use --max-hops, or an eta")
    kinds = [(d, False) for d in ON_GRADIENTS] + [(d, True) for d in DIRECT if reads_one_input(graph)]
    hedges = tuned(graph, S, [Tuning(d) for d, _ in kinds])
    learners = [TunedEG(hedge, scoring, direct) for hedge, (_, direct) in zip(hedges, kinds, strict=True)]
    return mix(S, learners, meta_learner, scoring), fields._replace(effort=2 * len(learners))
