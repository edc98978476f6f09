"""Trials as learners see them."""

from typing import NamedTuple

from pkcore.protocols import Array, Scalar


class Fields(NamedTuple):
    """What a learner reads from a trial, and what it answers."""

    values: str
    """The field with a value per input: "loss" or "factor", which are feedback, or "x", which has an `outcome`."""
    answers: tuple[str, ...]
    """Its default answer, from "prediction", "path" and "loss"."""
    regret: bool = True
    """Whether a path's loss is a sum over its inputs, so that `hindsight` gives a best fixed path."""
    routes: bool = False
    """Whether its path is a route to take, and so comes without its loops by default."""
    outcome: str | None = None
    """What `y` is: "real", or "binary", which the learner sees as 0 or 1."""
    decides: bool = False
    """Whether the prediction is a decision, 0 or 1."""


class Trial(NamedTuple):
    x: Array
    """The values. `x[j]` belongs to input `at[j]`, or to input j if `at` is empty."""
    at: Array
    y: Scalar
    feedback: bool


class Batch(NamedTuple):
    """Trial i has the values x[x_ends[i] : x_ends[i + 1]], and likewise for `at`."""

    x: Array
    x_ends: Array
    at: Array
    at_ends: Array
    y: Array
    feedback: Array


def trial_of(batch: Batch, i: int) -> Trial:
    x, at = batch.x[batch.x_ends[i] : batch.x_ends[i + 1]], batch.at[batch.at_ends[i] : batch.at_ends[i + 1]]
    return Trial(x, at, batch.y[i], batch.feedback[i])


def input_of(trial: Trial, j: int) -> int:
    """The input that the j-th value belongs to."""
    return int(trial.at[j]) if len(trial.at) else j
