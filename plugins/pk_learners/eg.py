"""The Exponentiated Gradient update of section 5.2, where a path predicts the sum of its inputs."""

from fractions import Fraction
from typing import Literal, NamedTuple

from pkcore import Backend, Fields, Graph, Learner, Multiplicative, Plan, Scalar, Trial, UsageError, Weight, Weights

SQUARE, LOGISTIC, HINGE = range(3)


class EG(NamedTuple):
    eta: Scalar
    loss: int
    normalized: bool
    first_total: Weight

    def predict(self, S: Backend, G: Plan, W: Weights, trial: Trial) -> Scalar:
        a = G.expect(S, W, trial.at, trial.x)  # (5.7)
        return a if self.normalized else a * S.ratio(G.total(S, W), self.first_total)

    def factor(self, S: Backend, trial: Trial, j: int, a: Scalar) -> Weight:
        return S.exp(-self.eta * slope(S, self.loss, a, trial.y) * trial.x[j])  # (5.9)

    def score(self, S: Backend, trial: Trial, a: Scalar, normaliser: Weight) -> tuple[Scalar, Scalar]:
        one, margin = S.ratio(S.one, S.one), a if trial.y else -a
        if self.loss == SQUARE:
            return a, (a - trial.y) * (a - trial.y) if trial.feedback else one
        if self.loss == LOGISTIC:
            return sigmoid(S, a), S.ln(S.plus(S.one, S.exp(-margin)))
        return one if a >= 0 else 0 * one, max(one - margin, 0 * one)


def sigmoid(S: Backend, a: Scalar) -> Scalar:
    return S.ratio(S.one, S.plus(S.one, S.exp(-a)))


def slope(S: Backend, loss: int, a: Scalar, y: Scalar) -> Scalar:
    """λ′, the derivative of the loss at the activation a."""
    if loss == SQUARE:
        return 2 * (a - y)
    if loss == LOGISTIC:
        return -sigmoid(S, -a) if y else sigmoid(S, a)
    return (1 - 2 * y) if (a if y else -a) < 1 else 0 * y


def eg(
    graph: Graph,
    S: Backend,
    *,
    eta: Fraction,
    loss: Literal["square", "logistic", "hinge"] = "square",
    normalized: bool = True,
) -> tuple[Learner, Fields]:
    """Predicts y from the weighted average of the paths' sums of x, and follows the gradient (5.6)–(5.9)."""
    if eta < 0:
        raise UsageError("eg's eta must not be negative")
    W = graph.start(S)
    update = EG(S.number(eta), ("square", "logistic", "hinge").index(loss), normalized, graph.plan.total(S, W))
    outcome = "real" if loss == "square" else "binary"
    return Multiplicative(update, W), Fields(
        "x", ("prediction", "loss"), regret=False, outcome=outcome, decides=loss == "hinge"
    )
