"""From users' trials to a `Batch`. Compiled code checks nothing, so every check of a trial is here."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np

from pkcore.errors import DataError, UsageError, suggestion
from pkcore.learning.rows import ABSENT, RowReader, Rows
from pkcore.learning.trials import Batch, Fields
from pkcore.learning.values import scalars
from pkcore.names import Names
from pkcore.protocols import Array, Backend

FEEDBACK = ("loss", "factor", "observed", "y")
T = TypeVar("T")


class Intake:
    def __init__(self, S: Backend, inputs: Names, fields: Fields, missing: str | None) -> None:
        if missing not in (None, "neutral"):
            raise UsageError(f"--missing can be neutral, not {missing!r}")
        self.S, self.fields = S, fields
        self.rows = RowReader(S, inputs, fields.values, sparse=missing == "neutral")
        self.feedback = "y" if fields.outcome else fields.values
        self.reads = ("x", "on", "y") if fields.outcome else (fields.values,)
        self.refuses = (*(field for field in FEEDBACK if field not in self.reads), "for")

    def check_fields(self, given: Collection[str]) -> None:
        for field in self.refuses:
            if field in given and field == "for":
                raise DataError("late feedback, with the field 'for', is not supported")
            if field in given:
                reads = " and ".join(repr(name) for name in self.reads if name != "on")
                raise DataError(f"this learner does not read {field!r}; it reads {reads}")
        if self.feedback not in given:
            for field in given:
                if field != "id" and field not in self.reads:
                    hint = suggestion(field, [*self.reads, "id"])
                    raise DataError(f"unknown field {field!r} in a trial without feedback; {hint}")

    def columns(self, given: Mapping[str, Any]) -> Batch:
        """Each field that the learner reads has an item for every trial, which may be ABSENT."""
        outcomes = given[self.feedback]
        listed = not isinstance(outcomes, np.ndarray) and type(ABSENT) in set(map(type, outcomes))
        feedback = np.array([item is not ABSENT for item in outcomes]) if listed else np.ones(len(outcomes), bool)
        y = np.full(len(feedback), self.S.number(0), self.S.scalar_dtype)
        if self.fields.outcome:
            y[feedback] = self.outcomes([item for item in outcomes if item is not ABSENT] if listed else outcomes)
        rows = self.instances(given) if self.fields.outcome else self.rows.read(outcomes)
        if self.fields.values == "factor" and len(rows.x) and rows.x.min() < 0:
            raise DataError(f"the factor {rows.x.min()} is negative")
        return Batch(*rows, y, feedback)

    def instances(self, given: Mapping[str, Any]) -> Rows:
        x, on = given["x"], given["on"]
        if set(map(type, on)) != {type(ABSENT)} or (
            not isinstance(x, np.ndarray) and type(ABSENT) in set(map(type, x))
        ):
            if any((row is ABSENT) == (ones is ABSENT) for row, ones in zip(x, on, strict=True)):
                raise DataError("a trial needs x or on, and not both")
            full = {} if self.rows.sparse else dict.fromkeys(self.rows.inputs, 0)
            x = [full | self.rows.ones(ones) if row is ABSENT else row for row, ones in zip(x, on, strict=True)]
        return self.rows.read(x)

    def outcomes(self, given: Sequence[Any]) -> Array:
        if self.fields.outcome == "real":
            return scalars(self.S, given)
        y = scalars(self.S, [int(item) if isinstance(item, bool | np.bool_) else item for item in given])
        if (bad := (y != 0) & (y != 1) & (y != -1)).any():
            raise DataError(f"y must be 0 or 1, −1 or 1, or false or true, not {y[bad][0]}")
        return np.where(y == 1, y, 0 * y + 0)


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
