"""One key's trials with all that a check needs to replay them."""

import math
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

from pkcore.errors import DataError
from pkcore.learning.answers import AFTER, Wanted
from pkcore.learning.shelf import Row
from pkcore.model import Model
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
    """A line of the log."""

    order: int
    where: str
    trial: dict[str, Any]
    recorded: Answer | None
    names_met: int
    """How many open names all the keys together have met by now."""

    def place(self, t: int | None = None) -> Place:
        return Place(self.order, self.where, t, self.trial.get("key"))

    def t_in(self, model: Model) -> int:
        """The t that the model will give it. Late feedback does not advance t."""
        return model.engine.t + ("for" not in self.trial)


class Settings(NamedTuple):
    wanted: Wanted
    tolerance: Fraction
    max_digits: int
    checks: Collection[str]
    unlimited: bool
    """Checks that the user has named have no limit on their work."""
    skip: bool
    rule: Sequence[str] | None
    theorem: str | None
    names: Sequence[str] = ()
    """The open names, in the order in which the whole log brings them."""


@dataclass
class Job:
    template: Model
    """New models are made like this one, which learns nothing."""
    settings: Settings
    entries: Collection[Entry]
    start: Sequence[Row]
    """The key's state before its first trial, if that is not the prior."""
    watch: Watch = unwatched
    skipped: int = 0
    last_skipped: int = -1
    """Each check meets the same bad lines, which count once."""

    @cached_property
    def key(self) -> Any:
        return next(iter(self.entries)).trial.get("key")

    @cached_property
    def has_record(self) -> bool:
        return next(iter(self.entries)).recorded is not None

    @property
    def digits(self) -> int:
        """To which a true value must be known: three more than the backend has, or than the tolerance asks."""
        tolerance = self.settings.tolerance
        asked = math.ceil(math.log10(tolerance.denominator) - math.log10(tolerance.numerator))
        return max(getattr(self.template.engine.origin, "digits", 17), asked) + 3

    def new_model(self, S: Backend | None = None) -> Model:
        """At the start of the run, in the backend that is verified or else in `S`."""
        arithmetic: dict[str, Any] = {} if S is None else {"backend": S, "digits": None}
        model = Model(self.template.given, **self.template.settings | arithmetic)
        if self.start:
            rows = self.start if S is None else Carrier(S).rows(self.template.engine, model.engine, self.start)
            model.engine.restock(rows)
        model.select(self.key)
        return model

    def attempt(self, model: Model, entry: Entry, fields: Sequence[str] = ()) -> Answer | DataError:
        """Have the model learn the entry: its answer, or why it refused."""
        wanted = self.settings.wanted
        if entry.names_met and entry.names_met > len(model.intake.inputs.places):
            model.intake.inputs.positions(self.settings.names[: entry.names_met])
        if entry.t_in(model) % wanted.every:
            fields = [field for field in fields if field not in AFTER]
        try:
            return model.learn(emit=fields, top=wanted.top if "top" in fields else None, **entry.trial)
        except DataError as error:
            return error

    def watched(self, label: str) -> Iterable[Entry]:
        return self.watch(label, self.entries, len(self.entries))

    def replay(self, label: str, model: Model, fields: Sequence[str] = ()) -> Iterator[tuple[Entry, Answer]]:
        """The trials that the model accepts, each just after it has learned it."""
        for entry in self.watched(label):
            if isinstance(answer := self.attempt(model, entry, fields), DataError):
                self.skip_or_stop(entry, answer)
            else:
                yield entry, answer

    def skip_or_stop(self, entry: Entry, error: DataError) -> None:
        """At a bad line, as --on-error says."""
        if not self.settings.skip:
            raise BadTrial(entry.place(), str(error))
        if entry.order > self.last_skipped:
            self.skipped, self.last_skipped = self.skipped + 1, entry.order
