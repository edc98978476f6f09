"""A run's totals, and the best fixed path that they are measured against."""

import math
from typing import NamedTuple

import numpy as np

from pkcore import jit
from pkcore.numbers.doubles import two_sum
from pkcore.numbers.selective import Shortest
from pkcore.plans import evaluate
from pkcore.protocols import Array, Backend, Graph, Plan, RegretLearner, Scalar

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


class Summary(NamedTuple):
    trials: int
    with_feedback: int
    loss: Scalar
    best_loss: Scalar | None
    """Of the best fixed path in hindsight. None if there is none: a cycle gains, or losses are no sums over edges."""

    @property
    def regret(self) -> Scalar | None:
        return None if self.best_loss is None else self.loss - self.best_loss


def summary(S: Backend, graph: Graph, learner: RegretLearner, totals: Totals, regret: bool) -> Summary:
    best = None
    if regret:
        losses = np.empty(len(graph.inputs), S.scalar_dtype)
        jit.run(hindsight, len(losses) / 2, S, graph.plan, learner, losses)
        best = evaluate(Shortest(math.inf, S.rounded(S.number(0))), graph, losses)
        best = best if abs(best) < math.inf else None
    trials, with_feedback = totals.counts.tolist()
    return Summary(trials, with_feedback, np.add(*totals.loss)[0], best)


def hindsight(S: Backend, G: Plan, learner: RegretLearner, out: Array) -> None:
    for i in range(len(out)):
        out[i] = learner.hindsight(S, G, i)
