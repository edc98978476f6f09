"""Section 8: the on-line shortest path problem."""

from fractions import Fraction
from typing import NamedTuple

from pk_learners.tuned import referee, tuned
from pkcore import (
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
    mix,
    multiplicative,
)

FIELDS = Fields("loss", ("path", "loss"), routes=True)
MEMBERS = [(Fraction(d), False) for d in ("1", "0.95", "0.5")] + [(Fraction(d), True) for d in ("0.9", "0.5", "0")]
"""The discount of each learner in the default mix, and whether it is bold."""


class Hedge(NamedTuple):
    rate: Scalar
    beta: Scalar = None

    def predict(self, S: Backend, G: Plan, W: Weights, trial: Trial) -> Scalar:
        return G.expect(S, W, trial.at, trial.x)  # λ_t = Σ_P W_P·ℓ_P

    def factor(self, S: Backend, trial: Trial, j: int, prediction: Scalar) -> Weight:
        return S.exp(-self.rate * trial.x[j])  # (5.5), at the rate η

    def score(self, S: Backend, trial: Trial, prediction: Scalar, normaliser: Weight) -> tuple[Scalar, Scalar]:
        return prediction, prediction

    def loss_of(self, S: Backend, product: Weight) -> Scalar:
        return -S.ln(product) / S.rounded(self.rate)


class PowerHedge(Hedge):
    """The same update in a form whose factors can be rational."""

    def factor(self, S: Backend, trial: Trial, j: int, prediction: Scalar) -> Weight:
        return S.power(self.beta, self.rate * trial.x[j])  # (8.2), at the rate 1/D

    def loss_of(self, S: Backend, product: Weight) -> Scalar:
        return S.ln(product) / S.ln(S.weight(self.beta)) / S.rounded(self.rate)


def hedge(
    graph: Graph,
    S: Backend,
    *,
    eta: Fraction | None = None,
    beta: Fraction | None = None,
    depth: Fraction | None = None,
) -> tuple[Learner, Fields]:
    """Multiplies each edge by e^(−eta·loss), or by beta^(loss/depth) (section 8). Without a rate it tunes its own."""
    if eta is not None and beta is not None:
        raise UsageError("hedge takes eta or beta, not both")
    if depth is not None and (beta is None or depth <= 0):
        raise UsageError("hedge's depth must be positive, and goes with beta")
    if eta is not None:
        if eta < 0:
            raise UsageError("hedge's eta must not be negative")
        return multiplicative(graph, S, Hedge(S.number(eta))), FIELDS._replace(regret=eta > 0)
    if beta is None:
        return mix(S, tuned(graph, S, MEMBERS), referee), FIELDS._replace(effort=10)
    if not 0 < beta < 1:
        raise UsageError("hedge's beta must lie strictly between 0 and 1")
    if depth is None and graph.cyclic:
        raise UsageError("a graph with cycles has no depth; give hedge a depth, or use --max-hops")
    D = depth or Fraction(graph.depth() or 1)
    return multiplicative(graph, S, PowerHedge(S.number(1 / D), S.number(beta))), FIELDS
