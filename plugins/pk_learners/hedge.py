"""Section 8: the on-line shortest path problem."""

from fractions import Fraction
from typing import NamedTuple

from pk_learners.tracking import discounted, fixed_share
from pk_learners.tuned import Tuning, meta_learner, tuned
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
MEMBERS = [Tuning(), Tuning("0.95"), *(Tuning(d, bold=True) for d in ("1", "0.9", "0.5")), Tuning("0.99", True, 500)]
"""The default mix. The first has the guarantee. The last follows the last trial, and the past breaks near ties."""
LEAST_SHARE = Fraction(1, 10**6)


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
    discount: Fraction | None = None,
    share: Fraction | None = None,
) -> tuple[Learner, Fields]:
    """Multiplies each edge by e^(−eta·loss), or by beta^(loss/depth) (section 8). Without a rate it tunes its own.

    To follow change, `discount` multiplies the past losses in each trial, or a `share` of weight returns to the prior.
    """
    if (eta is not None and beta is not None) or (discount is not None and share is not None):
        raise UsageError("hedge takes eta or beta, not both; and discount or share, not both")
    if depth is not None and (beta is None or depth <= 0):
        raise UsageError("hedge's depth must be positive, and goes with beta")
    if discount is not None and not 0 <= discount <= 1:
        raise UsageError("hedge's discount must lie between 0 and 1")
    if share is not None and not LEAST_SHARE <= share < 1:
        raise UsageError("hedge's share must be at least 1e-6, and below 1")
    if eta is None and beta is None:
        if share is not None:
            raise UsageError(
                "hedge's share needs an eta or a beta; with none of the three, it follows change by itself"
            )
        if discount is not None:
            return tuned(graph, S, [Tuning(discount)])[0], FIELDS._replace(effort=2)
        return mix(S, tuned(graph, S, MEMBERS), meta_learner), FIELDS._replace(effort=10)
    update, fields = fixed_rate(graph, S, eta, beta, depth), FIELDS._replace(regret=eta != 0)
    if discount is not None:
        return discounted(graph, S, update, discount), fields
    if share is not None:
        learner = fixed_share(graph, S, update, share)
        return learner, fields._replace(effort=len(learner.copies))
    return multiplicative(graph, S, update), fields


def fixed_rate(graph: Graph, S: Backend, eta: Fraction | None, beta: Fraction | None, depth: Fraction | None) -> Hedge:
    if beta is None:
        if eta is None or eta < 0:
            raise UsageError("hedge's eta must not be negative")
        return Hedge(S.number(eta))
    if not 0 < beta < 1:
        raise UsageError("hedge's beta must lie strictly between 0 and 1")
    if depth is None and graph.cyclic:
        raise UsageError("a graph with cycles has no depth; give hedge a depth, or use --max-hops")
    return PowerHedge(S.number(1 / (depth or Fraction(graph.depth() or 1))), S.number(beta))
