"""How far an answer's numbers are from the true ones. All the arithmetic here is on enclosures."""

import math
import sys
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from numbers import Rational
from typing import Any

from flint import arb, fmpq

from pkcore.errors import DataError
from pkcore.learning.trials import Fields
from pkcore.numbers.balls import Ball, Undecided
from pkcore.numbers.literals import DECIMAL, rational
from pkcore.numbers.mpfr import plain
from pkcore.verification.findings import FAILED, Finding, Place, Wrong
from pkcore.verification.job import Answer, Job

NUMERIC = ("prediction", "loss", "weights", "marginals", "top", "entropy")
CANCELLED = 1e-4
"""A sum that cancels to less than this share of its terms is measured against that share."""
ZERO = arb(0)


class Flipped(Wrong):
    """A decision, and no number, is wrong."""


def enclosed(x: Any) -> Any:
    """Any backend's scalar, or its text."""
    if isinstance(x, float | arb):
        return arb(x)
    if hasattr(type(x), "_mpf_"):
        return arb(plain(x))
    if isinstance(x, str) and DECIMAL.fullmatch(x):
        return arb(x)
    q = x if isinstance(x, Rational) and not isinstance(x, bool) else rational(x)
    return arb(fmpq(int(q.numerator), int(q.denominator)))


def nearest(given: Any, true: Any) -> Any:
    """A number as it is; of an enclosure, as the `interval` backend answers, the point nearest to the truth."""
    if isinstance(given, arb):
        given = [given.lower(), given.upper()]
    if isinstance(given, list) and len(given) == 2:
        return true.mid().max(enclosed(given[0])).min(enclosed(given[1]))
    return enclosed(given)


def shown(x: Any, digits: int = 15) -> str:
    return format(Ball(x.mid()), f".{digits}g")


class Errors:
    """The worst of some errors, and the first that is too large."""

    def __init__(self, tolerance: Fraction, places: int) -> None:
        self.tolerance, self.unit = enclosed(tolerance), arb(10) ** -places
        self.error = self.unit
        self.worst: Place | None = None
        self.first: Wrong | None = None
        self.count = 0

    def note(self, error: Any, place: Place) -> bool:
        """Whether it is the first that is too large."""
        if not error <= self.error:
            self.error, self.worst = error.upper() if error.is_finite() else arb.pos_inf(), place
        return not (self.first or error <= self.tolerance)

    @property
    def digits(self) -> float | None:
        if not self.count:
            return None
        return math.floor(float(-10 * self.error.log_base(10)) + 1e-9) / 10 if self.error < 1 else 0.0

    def finding(self, check: str, status: str, detail: str, trials: int, wrong: Wrong | None = None) -> Finding:
        wrong, at = self.first or wrong, None
        if wrong:
            status, detail, at = FAILED, wrong.why, wrong.place
        return Finding(check, status, detail, trials, at, self.digits, self.worst)


class Meter(Errors):
    """Errors are relative. Only a field that can cancel has a floor, which follows the size of what cancels."""

    def __init__(self, job: Job, tolerance: Fraction | None = None, source: str = "the true value") -> None:
        super().__init__(tolerance or job.terms.tolerance, job.places)
        self.fields: Fields = job.template.engine.fields
        self.source, self.seen = source, 0
        self.tiny = arb(sys.float_info.min if job.template.engine.origin.scalar_dtype is not object else 0)
        self.gain = self.outcome = self.loss = ZERO

    def floors(self, trial: Mapping[str, Any], true: Answer) -> dict[str, Any]:
        """For each field, the size of its terms. A logarithm's argument, and a hinge, are near 1."""
        if self.fields.values == "loss":  # a sum of losses cancels only as far as some are negative
            losses = [x for x in values(trial.get("loss", trial.get("observed", ()))) if str(x).lstrip()[0] == "-"]
            self.gain = max([self.gain, *(-enclosed(x).mid() for x in losses)])
            return {"loss": self.gain, "entropy": 1}
        if self.fields.outcome != "real":
            return {"loss": 1, "entropy": 1}
        self.seen += 1
        loss, prediction = (abs(enclosed(true.get(field, 0))).mid() for field in ("loss", "prediction"))
        self.outcome = (self.outcome + (prediction + abs(enclosed(trial.get("y", 0))) - self.outcome) / self.seen).mid()
        self.loss = (self.loss + (loss - self.loss) / self.seen).mid()
        size = self.outcome
        if size < self.unit:  # it may be nothing but the width of an enclosure of 0
            size = max([size, *(abs(enclosed(x).mid()) for x in values(trial.get("x", ())))])
        return {"prediction": size, "loss": self.loss.max(size * loss.sqrt().max(CANCELLED * size)), "entropy": 1}

    def compare(self, place: Place, trial: Mapping[str, Any], given: Answer, true: Answer) -> None:
        """Raises `Undecided` if the true values are not known well enough, and `Wrong` if the two differ in shape."""
        floors = None
        for field in NUMERIC:
            if (field in given) != (field in true):
                raise Wrong(place, f"the answer {'lacks' if field in true else 'should not have'} {field}")
            if field not in true:
                continue
            floors = self.floors(trial, true) if floors is None else floors
            if field == "prediction" and self.fields.decides:
                if type(given[field]) is not int or given[field] != true[field]:
                    raise Flipped(place._replace(field=field), f"{given[field]} should be {true[field]}")
                self.count += 1
                continue
            floor = self.tiny.max(CANCELLED * arb(floors.get(field, 0)))
            try:
                for label, a, b in paired(field, given[field], true[field]):
                    if b is not None:
                        self.measure(place, field, label, a, enclosed(b), floor)
            except Undecided:
                raise
            except (DataError, TypeError, KeyError, ValueError) as error:
                raise Wrong(place._replace(field=field), f"it is malformed: {error}") from None

    def measure(self, place: Place, field: str, label: Any, given: Any, true: Any, floor: Any) -> None:
        self.count += 1
        given = arb(given) if type(given) is float else nearest(given, true)
        size, gap = abs(true).max(floor), abs(given - true)
        if gap <= self.error * size:
            return
        if not true.rad() <= self.unit * size:
            raise Undecided("the enclosures have grown too wide")
        name = field if label is None else f"{field}[{label}]"
        if self.note(gap / size, place := place._replace(field=name)):
            n = max(15, 3 - math.floor(float(self.tolerance.log_base(10))))
            self.first = Wrong(place, f"{shown(given, n)}, but {self.source} is {shown(true, n)}")


def values(row: Any) -> Iterable[Any]:
    return row.values() if hasattr(row, "values") and callable(row.values) else row  # type: ignore[no-any-return]


def paired(field: str, given: Any, true: Any) -> Iterable[tuple[Any, Any, Any]]:
    """Each number of a field with its label, as it was given and as it should be."""
    if field == "top":
        given, true = ([each["probability"] for each in side] for side in (given, true))
    if isinstance(true, dict):
        if not isinstance(given, dict) or given.keys() != true.keys():
            raise DataError("its names are not the graph's")
        return zip(true, map(given.get, true), true.values(), strict=True)
    if isinstance(true, Sequence):
        if not isinstance(given, list) or len(given) != len(true):
            raise DataError(f"it should be an array of {len(true)}")
        return zip(range(len(true)), given, true, strict=True)
    return [(None, given, true)]
