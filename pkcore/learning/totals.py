"""A run's totals, and the best fixed path that they are measured against."""

import math
from typing import NamedTuple

import numpy as np

from pkcore import jit
from pkcore.numbers.doubles import two_sum
from pkcore.numbers.selective import Shortest
from pkcore.plans import evaluate
from pkcore.protocols import Array, Backend, Graph, Plan, RegretLearner, Scalar

TRIALS, WITH_FEEDBACK, PENDING, EXPIRED, ESTIMATED = range(5)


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
    stream: Array
    """The source of this learner's draws."""
    loss: Tally
    seen: Tally
    """With --semi-bandit, the true loss of each input, which the learner is not told."""


def no_totals(S: Backend, inputs: int) -> Totals:
    return Totals(np.zeros(5, np.int64), np.zeros(1, np.uint64), tally(S, 1), tally(S, inputs))


class Summary(NamedTuple):
    trials: int
    with_feedback: int
    loss: Scalar
    best_loss: Scalar | None
    """The loss of the best fixed path. None if there is none: a cycle gains, or losses are no sums over edges."""
    pending: int = 0
    expired: int = 0
    keys: int = 0
    """The number of keys. If there are any, the other fields are sums over them."""

    @property
    def regret(self) -> Scalar | None:
        return None if self.best_loss is None else self.loss - self.best_loss

    def __repr__(self) -> str:
        shown = {"trials": self.trials, "with_feedback": self.with_feedback, "loss": self.loss}
        shown |= {name: value for name in ("best_loss", "regret") if (value := getattr(self, name)) is not None}
        shown |= {name: value for name in ("pending", "expired", "keys") if (value := getattr(self, name))}
        return f"Summary({', '.join(f'{name}={value}' for name, value in shown.items())})"


def summary(S: Backend, graph: Graph, learner: RegretLearner, totals: Totals, regret: bool) -> Summary:
    best, (trials, with_feedback, pending, expired, estimated) = None, totals.counts.tolist()
    with jit.scope(S):
        if regret and not estimated:
            losses = np.add(*totals.seen)
            if not len(losses):
                losses = np.empty(len(graph.inputs), S.scalar_dtype)
                jit.run(hindsight, len(losses) / 2, S, graph.plan, learner, losses)
            best = evaluate(Shortest(math.inf, S.rounded(S.number(0))), graph, losses)
            best = best if abs(best) < math.inf else None
        return Summary(trials, with_feedback, np.add(*totals.loss)[0], best, pending, expired)


def combined(a: Summary, b: Summary) -> Summary:
    return Summary(*(None if x is None or y is None else x + y for x, y in zip(a, b, strict=True)))  # type: ignore[arg-type]


def hindsight(S: Backend, G: Plan, learner: RegretLearner, out: Array) -> None:
    for i in range(len(out)):
        out[i] = learner.hindsight(S, G, i)
