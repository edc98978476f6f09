"""What is to be verified, and the replay of one key's trials that every check starts from."""

import math
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple

from pkcore.errors import DataError
from pkcore.learning.answers import AFTER, Wanted
from pkcore.learning.shelf import Row
from pkcore.model import Model
from pkcore.numbers.balls import Undecided
from pkcore.protocols import Backend
from pkcore.verification.carrying import Carrier
from pkcore.verification.findings import BadTrial, Place

RESUMED = "the run starts from a state, and not from the prior"
Answer = dict[str, Any]
Watch = Callable[[str, Iterable[Any], int], Iterable[Any]]
"""Shows progress: from a label, some items and their number, to those items."""


def unwatched(label: str, items: Iterable[Any], count: int) -> Iterable[Any]:
    return items


class Entry(NamedTuple):
    order: int
    where: str
    trial: dict[str, Any]
    recorded: Answer | None
    names: int
    """How many open names all the keys together have met by now."""

    def place(self, t: int | None = None) -> Place:
        return Place(self.order, self.where, t, self.trial.get("key"))


class Terms(NamedTuple):
    """All that a job is beside its model."""

    wanted: Wanted
    tolerance: Fraction
    most_digits: int
    checks: Sequence[str]
    chosen: bool
    """Whether the user named the checks, which then have no limit on their work."""
    skip: bool
    rule: Sequence[str] | None
    theorem: str | None
    names: Sequence[str]


@dataclass
class Job:
    template: Model
    """It learns nothing."""
    terms: Terms
    entries: Collection[Entry]
    start: Sequence[Row]
    """The key's state before its first trial, if that is not the prior."""
    watch: Watch = unwatched
    skipped: int = 0
    last_skipped: int = -1
    """Each check meets the same bad lines, which count once."""

    @property
    def places(self) -> int:
        """The decimal digits to which a true value must be known."""
        tolerance = self.terms.tolerance
        asked = math.ceil(math.log10(tolerance.denominator) - math.log10(tolerance.numerator))
        return max(getattr(self.template.engine.origin, "digits", 17), asked) + 3

    def model(self, S: Backend | None = None) -> Model:
        """A new one: as it is to be verified, or in another arithmetic."""
        arithmetic: dict[str, Any] = {} if S is None else {"backend": S, "digits": None}
        model = Model(self.template.given, **self.template.settings | arithmetic)
        if self.start:
            carried = S is not None and Carrier(S).rows(self.template.engine, model.engine, self.start)
            model.engine.restock(carried or self.start)
        return model

    def answer(self, model: Model, entry: Entry, fields: Sequence[str] = ()) -> Answer:
        if entry.names > len(model.intake.inputs.places if entry.names else ()):
            model.intake.inputs.positions(self.terms.names[: entry.names])
        if self.terms.wanted.every > 1:
            model.select(entry.trial.get("key"))
            if (model.engine.t + ("for" not in entry.trial)) % self.terms.wanted.every:
                fields = [name for name in fields if name not in AFTER]
        return model.learn(emit=fields, top=self.terms.wanted.top if "top" in fields else None, **entry.trial)

    def tried(self, model: Model, entry: Entry, fields: Sequence[str] = ()) -> Answer | DataError:
        try:
            return self.answer(model, entry, fields)
        except DataError as error:
            return error

    def lines(self, label: str) -> Iterable[Entry]:
        return self.watch(label, self.entries, len(self.entries))

    def replay(self, label: str, model: Model, fields: Sequence[str] = ()) -> Iterator[tuple[Entry, Answer]]:
        """The trials that the model accepts, each just after it has learned it."""
        for entry in self.lines(label):
            if isinstance(answer := self.tried(model, entry, fields), DataError):
                self.refuse(entry, answer)
            else:
                yield entry, answer

    def refuse(self, entry: Entry, error: DataError) -> None:
        if not self.terms.skip:
            raise BadTrial(entry.place(), str(error))
        if entry.order > self.last_skipped:
            self.skipped, self.last_skipped = self.skipped + 1, entry.order


def refused(answer: Answer | DataError) -> bool:
    """For a cause other than too few digits."""
    return isinstance(answer, DataError) and not isinstance(answer, Undecided)
