"""Section 7: routing by Bayes' rule, where an edge's factor is the chance that a packet gets through it."""

from typing import NamedTuple

from pkcore import Backend, Fields, Graph, Learner, Plan, Scalar, Trial, Weight, Weights, multiplicative


class Bayes(NamedTuple):
    def predict(self, S: Backend, G: Plan, W: Weights, trial: Trial) -> Scalar:
        return trial.y  # nothing yet: a_t is the update's own normaliser

    def factor(self, S: Backend, trial: Trial, j: int, prediction: Scalar) -> Weight:
        return S.weight(trial.x[j])  # (7.2)

    def score(self, S: Backend, trial: Trial, prediction: Scalar, a_t: Weight) -> tuple[Scalar, Scalar]:
        return S.ratio(a_t, S.one), 0 - S.ln(a_t)

    def loss_of(self, S: Backend, product: Weight) -> Scalar:
        return -S.ln(product)


def bayes(graph: Graph, S: Backend) -> tuple[Learner, Fields]:
    """Multiplies each edge by its `factor`, and predicts the chance of success (section 7)."""
    return multiplicative(graph, S, Bayes()), Fields("factor", ("prediction", "path", "loss"))
