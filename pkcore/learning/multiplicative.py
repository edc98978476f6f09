"""The usual learner: one vector of weights on a graph, and an `Update` that gives its factors."""

from typing import NamedTuple

import numpy as np

from pkcore.learning.trials import Trial
from pkcore.protocols import Array, Backend, Graph, Plan, Scalar, Update, Weights


class Multiplicative(NamedTuple):
    update: Update
    W: Weights
    b: Array

    def attempt(self, S: Backend, G: Plan, trial: Trial, prediction: Array) -> Scalar:
        predicted = self.update.predict(S, G, self.W, trial)
        normaliser = S.one
        if trial.feedback:
            b = self.b[: len(trial.x)]
            for j in range(len(b)):
                b[j] = self.update.factor(S, trial, j, predicted)
            normaliser = S.divide(G.prepare(S, self.W, trial.at, b, False), G.total(S, self.W))  # (5.3)
        prediction[0], loss = self.update.score(S, trial, predicted, normaliser)
        return loss

    def accept(self, S: Backend, G: Plan, trial: Trial) -> None:
        G.commit(S, self.W)

    def charge(self, S: Backend, trial: Trial, j: int) -> Scalar:
        return self.update.charge(S, trial, j)

    def members(self) -> tuple[Weights]:
        return (self.W,)

    def share(self, S: Backend, i: int) -> Scalar:
        return S.ratio(S.one, S.one)


def multiplicative(graph: Graph, S: Backend, update: Update) -> Multiplicative:
    """A learner that starts at the graph's prior, and applies `update`."""
    return Multiplicative(update, graph.start(S), np.zeros(len(graph.inputs), S.dtype))
