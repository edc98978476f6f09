"""A run's totals, and the best fixed path that they are measured against."""

import math
from typing import NamedTuple

import numpy as np

from pkcore.learning.trials import Trial
from pkcore.numbers.doubles import two_sum
from pkcore.numbers.selective import Shortest
from pkcore.plans import evaluate
from pkcore.protocols import Array, Backend, Graph, Learner, Scalar

TRIALS, WITH_FEEDBACK = 0, 1


class Tally(NamedTuple):
    """Running sums, each with what rounding has dropped from it."""

    sums: Array
    rests: Array


def tally(S: Backend, size: int) -> Tally:
    return Tally(*(np.full(size, S.rounded(S.number(0)), S.scalar_dtype) for _ in range(2)))


def add(to: Tally, i: int, x: Scalar) -> None:
    total, rest = two_sum(to.sums[i], x)
    to.sums[i] = total
    to.rests[i] += rest if abs(total) < math.inf else 0


class Totals(NamedTuple):
    counts: Array
    loss: Tally
    charges: Tally
    """Per input; empty for a learner whose loss is no sum over edges."""


def record(S: Backend, totals: Totals, learner: Learner, trial: Trial, loss: Scalar) -> None:
    totals.counts[WITH_FEEDBACK] += 1
    add(totals.loss, 0, S.rounded(loss))
    if len(totals.charges.sums) and len(trial.at):
        for j in range(len(trial.at)):
            add(totals.charges, trial.at[j], S.rounded(learner.charge(S, trial, j)))
    elif len(totals.charges.sums):
        for j in range(len(trial.x)):  # a loop of its own, so that it compiles to vector instructions
            add(totals.charges, j, S.rounded(learner.charge(S, trial, j)))


class Summary(NamedTuple):
    trials: int
    with_feedback: int
    loss: Scalar
    best_loss: Scalar | None
    """Of the best fixed path in hindsight. None if there is none: a cycle gains, or losses are no sums over edges."""

    @property
    def regret(self) -> Scalar | None:
        return None if self.best_loss is None else self.loss - self.best_loss


def summary(S: Backend, graph: Graph, totals: Totals) -> Summary:
    best = None
    if len(totals.charges.sums):
        best = evaluate(Shortest(math.inf, S.rounded(S.number(0))), graph, np.add(*totals.charges))
        best = best if abs(best) < math.inf else None
    return Summary(*totals.counts.tolist(), np.add(*totals.loss)[0], best)  # type: ignore[call-arg]
