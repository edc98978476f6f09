"""From users' trials to a `Batch`. Compiled code checks nothing, so every check of a trial is here."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, TypeVar

import msgspec
import numpy as np

from pkcore.errors import DataError, UsageError, suggestion
from pkcore.learning.trials import Batch, Fields
from pkcore.learning.values import NO_INPUTS, by_input, packed, scalars
from pkcore.names import Names
from pkcore.protocols import Array, Backend

FEEDBACK = ("loss", "factor", "observed", "y")
ABSENT = msgspec.UNSET
T = TypeVar("T")


class Intake:
    def __init__(self, S: Backend, inputs: Names, fields: Fields, missing: str | None) -> None:
        if missing not in (None, "neutral"):
            raise UsageError(f"--missing can be neutral, not {missing!r}")
        self.S, self.inputs, self.fields, self.sparse = S, inputs, fields, missing == "neutral"
        self.reads = (fields.values,)
        self.refuses = (*(field for field in FEEDBACK if field not in self.reads), "for")

    def check_fields(self, given: Collection[str]) -> None:
        for field in self.refuses:
            if field in given and field == "for":
                raise DataError("late feedback, with the field 'for', is not supported")
            if field in given:
                raise DataError(f"this learner does not read {field!r}; it reads {' and '.join(map(repr, self.reads))}")
        if not any(field in given for field in FEEDBACK):
            for field in given:
                if field != "id" and field not in self.reads:
                    hint = suggestion(field, [*self.reads, "id"])
                    raise DataError(f"unknown field {field!r} in a trial without feedback; {hint}")

    def trials(self, trials: Sequence[Mapping[str, Any]]) -> Batch:
        for trial in trials:
            self.check_fields(trial)
        return self.columns([trial.get(self.fields.values, ABSENT) for trial in trials])

    def columns(self, values: Sequence[Any]) -> Batch:
        """Each trial's values, or ABSENT."""
        if self.S.scalar_dtype is np.float64 and (table := packed(values, len(self.inputs))) is not None:
            return self.table(table)
        feedback = np.array([row is not ABSENT for row in values], bool)
        rows = [
            ((), ()) if row is ABSENT else by_input(self.fields.values, row, self.inputs, self.sparse) for row in values
        ]
        at, literals = zip(*rows, strict=True)
        x = scalars(self.S, literals[0] if len(rows) == 1 else list(chain.from_iterable(literals)))
        return self.batch(x, ends(literals), np.fromiter(chain.from_iterable(at), np.int64), ends(at), feedback)

    def table(self, table: Array) -> Batch:
        """A row per trial, a column per input."""
        count, width = table.shape
        if width != len(self.inputs):
            by_input(self.fields.values, table[0], self.inputs, self.sparse)
        x, x_ends = scalars(self.S, table.reshape(-1)), np.arange(count + 1) * width
        return self.batch(x, x_ends, NO_INPUTS, np.zeros(count + 1, np.int64), np.ones(count, bool))

    def batch(self, x: Array, x_ends: Array, at: Array, at_ends: Array, feedback: Array) -> Batch:
        if self.fields.values == "factor" and len(x) and x.min() < 0:
            raise DataError(f"the factor {x.min()} is negative")
        return Batch(x, x_ends, at, at_ends, np.zeros(len(feedback), self.S.scalar_dtype), feedback)


def ends(rows: Sequence[Any]) -> Array:
    return np.cumsum([0, *map(len, rows)], dtype=np.int64)


def pieces(items: Any, gather: Callable[[Any], T], start: int = 0) -> Iterator[tuple[int, T | DataError]]:
    """Gather all the items at once or, if that fails, in halves, down to the bad ones. Each piece has its offset."""
    try:
        piece: T | DataError = gather(items)
    except DataError as error:
        piece = error
    if isinstance(piece, DataError) and (half := len(items) // 2):
        yield from pieces(items[:half], gather, start)
        yield from pieces(items[half:], gather, start + half)
    else:
        yield start, piece
