"""The usual learner: one vector of weights on a graph, and an `Update` that gives its factors."""

from typing import NamedTuple

from pkcore.learning.trials import Trial, remembered
from pkcore.protocols import Array, Backend, Graph, Plan, Scalar, Update, Weight, Weights


class Multiplicative(NamedTuple):
    update: Update
    W: Weights

    def attempt(self, S: Backend, G: Plan, trial: Trial, prediction: Array) -> Scalar:
        predicted = remembered(trial, self.update.predict(S, G, self.W, trial))
        normaliser = S.one
        if trial.feedback:
            factors = G.room(self.W, trial.at, len(trial.x))
            for j in range(len(trial.x)):
                factors.b[j] = self.update.factor(S, trial, j, predicted)
            normaliser = S.divide(G.prepare(S, self.W, factors, False), G.total(S, self.W))  # (5.3)
        prediction[0], loss = self.update.score(S, trial, predicted, normaliser)
        return loss

    def accept(self, S: Backend, G: Plan, trial: Trial) -> None:
        G.commit(S, self.W)

    def hindsight(self, S: Backend, G: Plan, i: int) -> Scalar:
        return self.update.loss_of(S, G.product(self.W, i))  # type: ignore[attr-defined]  # asked of a LossUpdate only

    def members(self) -> tuple[Weights]:
        return (self.W,)

    def share(self, S: Backend, i: int) -> Weight:
        return S.one


def multiplicative(graph: Graph, S: Backend, update: Update) -> Multiplicative:
    """A learner that starts at the graph's prior, and applies `update`."""
    return Multiplicative(update, graph.start(S))
