"""--missing last: an input that a trial leaves out has its previous value."""

from typing import NamedTuple

import numpy as np

from pkcore.arrays import transient
from pkcore.errors import DataError
from pkcore.learning.trials import Fields, Trial, input_of
from pkcore.protocols import Array, Backend


@transient("filled")
class Last(NamedTuple):
    known: Array
    values: Array
    filled: Array
    always: bool
    """Whether a trial without feedback has values too."""


def no_last_values(S: Backend, n: int, fields: Fields) -> Last:
    return Last(np.zeros(1, bool), np.zeros(n, S.scalar_dtype), np.zeros(n, S.scalar_dtype), fields.values == "x")


def filled(last: Last | None, trial: Trial) -> Trial:
    if last is None:
        return trial
    if not (trial.feedback or last.always):
        return trial
    if len(trial.x) < len(last.values) and not last.known[0]:
        raise DataError("an input is left out that has no last value yet; the first trial must give them all")
    for i in range(len(last.values)):
        last.filled[i] = last.values[i]
    for j in range(len(trial.x)):
        last.filled[input_of(trial, j)] = trial.x[j]
    return Trial(last.filled, trial.at[:0], trial.y, trial.feedback, trial.extra, trial.memo)


def note(last: Last | None, trial: Trial) -> None:
    """Remember the values of a filled trial, once it is accepted."""
    if last is not None:
        last.known[0] |= len(trial.x) > 0
        for i in range(len(trial.x)):
            last.values[i] = trial.x[i]
