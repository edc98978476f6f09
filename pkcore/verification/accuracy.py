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
from pkcore.numbers.intervals import Intervals
from pkcore.numbers.literals import DECIMAL, rational
from pkcore.numbers.mpfr import plain
from pkcore.verification.findings import FAILED, Finding, Place, Wrong
from pkcore.verification.job import Answer, Job

NUMERIC = ("prediction", "loss", "weights", "marginals", "top", "entropy")
CANCELLED = 1e-4
"""A sum that cancels to less than this share of its terms is measured against that share."""
ZERO = arb(0)


class WrongDecision(Wrong):
    """A classifier's prediction is wrong. The two runs learn differently from there on."""


def enclosed(x: Any) -> Any:
    """Any backend's scalar, or its text, as an `arb`."""
    if isinstance(x, float | arb):
        return arb(x)
    if hasattr(type(x), "_mpf_"):
        return arb(plain(x))
    if isinstance(x, str) and DECIMAL.fullmatch(x):
        return arb(x)
    q = x if isinstance(x, Rational) and not isinstance(x, bool) else rational(x)
    return arb(fmpq(int(q.numerator), int(q.denominator)))


def nearest(given: Any, true: Any) -> Any:
    """A number as it is; of an enclosure, the point nearest to the truth."""
    if isinstance(given, arb):
        return true.mid().max(given.lower()).min(given.upper())
    return enclosed(given)


def shown(x: Any, digits: int = 15) -> str:
    return format(Ball(x.mid()), f".{digits}g")


class Errors:
    """The worst of some relative errors, and the first that is too large."""

    def __init__(self, tolerance: Fraction, digits: int) -> None:
        self.tolerance = enclosed(tolerance)
        self.resolution = arb(10) ** -digits
        """Smaller errors are not told apart."""
        self.largest, self.count = self.resolution, 0
        self.worst: Place | None = None
        self.first: Wrong | None = None

    def note(self, error: Any, place: Place) -> bool:
        """Whether it is the first that is too large. Like `<=` on `arb`, this takes doubt for an error."""
        if not error <= self.largest:
            self.largest, self.worst = error.upper() if error.is_finite() else arb.pos_inf(), place
        return not (self.first or error <= self.tolerance)

    @property
    def digits(self) -> float | None:
        """The correct ones of the worst number, rounded down to a tenth."""
        if not self.count:
            return None
        return math.floor(float(-10 * self.largest.log_base(10)) + 1e-9) / 10 if self.largest < 1 else 0.0

    def finding(self, check: str, status: str, detail: str, trials: int, wrong: Wrong | None = None) -> Finding:
        """With this status and detail, unless something was wrong."""
        if wrong := self.first or wrong:
            return Finding(check, FAILED, wrong.why, trials, wrong.place, self.digits, self.worst)
        return Finding(check, status, detail, trials, None, self.digits, self.worst)


class Terms:
    """Follows the size of the terms of each field that can cancel. A logarithm's argument, and a hinge, are near 1."""

    def __init__(self, fields: Fields, resolution: Any) -> None:
        self.fields, self.resolution, self.seen = fields, resolution, 0
        self.largest_gain = self.mean_outcome = self.mean_loss = ZERO

    def sizes(self, trial: Mapping[str, Any], true: Answer) -> dict[str, Any]:
        if self.fields.values == "loss":
            return {"loss": self.of_losses(trial), "entropy": 1}
        if self.fields.outcome == "real":
            return self.of_regression(trial, true) | {"entropy": 1}
        return {"loss": 1, "entropy": 1}

    def of_losses(self, trial: Mapping[str, Any]) -> Any:
        """Their sum cancels only as far as some are negative."""
        for x in values(trial.get("loss", trial.get("observed", ()))):
            if str(x).lstrip().startswith("-"):
                self.largest_gain = max(self.largest_gain, -enclosed(x).mid())
        return self.largest_gain

    def of_regression(self, trial: Mapping[str, Any], true: Answer) -> dict[str, Any]:
        self.seen += 1
        loss, prediction = (abs(enclosed(true.get(field, 0))).mid() for field in ("loss", "prediction"))
        outcome = prediction + abs(enclosed(trial.get("y", 0)))
        self.mean_outcome = size = (self.mean_outcome + (outcome - self.mean_outcome) / self.seen).mid()
        self.mean_loss = (self.mean_loss + (loss - self.mean_loss) / self.seen).mid()
        if size < self.resolution:  # it may be nothing but the width of an enclosure of 0
            size = max([size, *(abs(enclosed(x).mid()) for x in values(trial.get("x", ())))])
        # An error δ in the prediction changes its square loss by about δ·√loss.
        return {"prediction": size, "loss": self.mean_loss.max(size * loss.sqrt().max(CANCELLED * size))}


class Meter(Errors):
    """Compares whole answers. An error is relative to the true value, or to a floor where that has cancelled."""

    def __init__(self, job: Job, source: str = "the true value") -> None:
        super().__init__(job.settings.tolerance, job.digits)
        S, fields = job.template.engine.origin, job.template.engine.fields
        self.source, self.decides, self.terms = source, fields.decides, Terms(fields, self.resolution)
        self.tiny = ZERO if S.scalar_dtype is object else arb(sys.float_info.min)
        self.intervals = isinstance(S, Intervals)

    def compare(self, place: Place, trial: Mapping[str, Any], given: Answer, true: Answer) -> None:
        """Raises `Undecided` if the true values are not known well enough, and `Wrong` if the two differ in shape."""
        check_presence(place, NUMERIC, given, true)
        fields = [field for field in NUMERIC if field in true]
        sizes = self.terms.sizes(trial, true) if fields else {}
        for field in fields:
            at = place._replace(field=field)
            if field == "prediction" and self.decides:
                if type(given[field]) is not int or given[field] != true[field]:
                    raise WrongDecision(at, f"{given[field]} should be {true[field]}")
                self.count += 1
                continue
            floor = self.tiny.max(CANCELLED * arb(sizes.get(field, 0)))
            try:
                for label, a, b in paired(field, given[field], true[field]):
                    if b is not None:  # the direct algorithm has no weight for an edge that no path reaches
                        self.measure(at, label, a, enclosed(b), floor)
            except Undecided:
                raise
            except (DataError, TypeError, KeyError, ValueError) as error:
                raise Wrong(at, f"it is malformed: {error}") from None

    def measure(self, place: Place, label: Any, given: Any, true: Any, floor: Any) -> None:
        self.count += 1
        if self.intervals and isinstance(given, list):  # an enclosure as it is written
            low, high = map(enclosed, given)
            given = true.mid().max(low).min(high)
        else:
            given = nearest(given, true)
        size, gap = abs(true).max(floor), abs(given - true)
        if gap <= self.largest * size:
            return
        if not true.rad() <= self.resolution * size:
            raise Undecided("the enclosures have grown too wide")
        if label is not None:
            place = place._replace(field=f"{place.field}[{label}]")
        if self.note(gap / size, place):
            digits = max(15, 3 - math.floor(float(self.tolerance.log_base(10))))
            self.first = Wrong(place, f"{shown(given, digits)}, but {self.source} is {shown(true, digits)}")


def check_presence(place: Place, fields: Iterable[str], given: Answer, true: Answer) -> None:
    for field in fields:
        if (field in given) != (field in true):
            raise Wrong(place, f"the answer {'lacks' if field in true else 'should not have'} {field}")


def values(row: Any) -> Iterable[Any]:
    """Of an array, or of an object by name. A pandas Series is the former, though it has `values`."""
    return row.values() if callable(getattr(row, "values", None)) else row  # type: ignore[no-any-return]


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
