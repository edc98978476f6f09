"""Trials as learners see them."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from pkcore.errors import DataError
from pkcore.protocols import Array, Graph, Scalar


class Fields(NamedTuple):
    """What a learner reads from a trial, and what it answers."""

    values: str | None
    """The field with a value per input: "loss" or "factor", which are feedback, or "x", which has an `outcome`."""
    answers: tuple[str, ...]
    """Its default answer, from "prediction", "path" and "loss"."""
    regret: bool = True
    """Whether a path's loss is a sum over its inputs, so that `hindsight` gives a best fixed path."""
    routes: bool = False
    """Whether its path is a route to take, and so comes without its loops by default."""
    outcome: str | None = None
    """What `y` is: "real"; "binary", which the learner sees as 0 or 1; or "symbol", one of `symbols`."""
    decides: bool = False
    """Whether the prediction is a decision, 0 or 1."""
    symbols: int = 0
    """The size of the alphabet, if the prediction is a probability for each symbol."""
    sparse: bool = False
    """Whether `x` may leave inputs out, without --missing."""
    within: tuple[Fraction, Fraction] | None = None
    """The range of `x`, and of a real `y`."""
    extra: str | None = None
    """One more field, which a trial may have: "route" or "context"."""
    graph: Graph | None = None
    """The graph that its weights are on, if that is not the one that it was given."""
    effort: int = 1
    """Roughly how many sweeps of the graph a trial costs."""
    examples: Callable[[Any], Iterator[dict[str, Any]]] | None = None
    """Endless trials for `pk simulate` from a NumPy generator, if it needs a kind of its own."""


USED, LATE, ESTIMATES = range(3)


class Memo(NamedTuple):
    """What a learner said when it gave a prediction whose feedback comes late. For other trials it has no room."""

    values: Array
    marks: Array
    """How many values have been written or read; whether the feedback is late, so that they are read; and whether its
    losses are the semi-bandit's estimates."""


class Trial(NamedTuple):
    x: Array
    """The values. `x[j]` belongs to input `at[j]`, or to input j if `at` is empty."""
    at: Array
    y: Scalar
    feedback: bool
    extra: Array
    """A route's value for each input, or a context's symbols after a leading 0. Empty if the trial has neither."""
    memo: Memo


class Batch(NamedTuple):
    """Trial i has the values x[x_ends[i] : x_ends[i + 1]], and likewise for `at` and `extra`."""

    x: Array
    x_ends: Array
    at: Array
    at_ends: Array
    y: Array
    feedback: Array
    extra: Array
    extra_ends: Array
    memo: Memo
    said: Array
    """For a single late trial: the loss and the prediction to report instead of the learner's. Or empty."""


def trial_of(batch: Batch, i: int) -> Trial:
    x, at = batch.x[batch.x_ends[i] : batch.x_ends[i + 1]], batch.at[batch.at_ends[i] : batch.at_ends[i + 1]]
    extra = batch.extra[batch.extra_ends[i] : batch.extra_ends[i + 1]]
    return Trial(x, at, batch.y[i], batch.feedback[i], extra, batch.memo)


def row_of(batch: Batch, i: int) -> Batch:
    trial, row = trial_of(batch, i), slice(i, i + 1)
    batch = batch._replace(y=batch.y[row], feedback=batch.feedback[row])
    return with_values(batch, trial.x, trial.at)._replace(extra=trial.extra, extra_ends=np.array([0, len(trial.extra)]))


def with_values(batch: Batch, x: Array, at: Array) -> Batch:
    """A batch of one trial, with other values."""
    return batch._replace(x=x, x_ends=np.array([0, len(x)]), at=at, at_ends=np.array([0, len(at)]))


def input_of(trial: Trial, j: int) -> int:
    """The input that the j-th value belongs to."""
    return int(trial.at[j]) if len(trial.at) else j


def remembered(trial: Trial, value: Scalar) -> Scalar:
    """`value` or, when feedback comes late, what it was at the time of the prediction.

    A learner must make the same calls in the same order with and without feedback.
    """
    values, marks = trial.memo
    if len(values) == 0:
        return value
    if marks[USED] == len(values):
        raise DataError("the learner remembers more of a prediction than there is room for")
    if not marks[LATE]:
        values[marks[USED]] = value
    marks[USED] += 1
    return values[marks[USED] - 1]
