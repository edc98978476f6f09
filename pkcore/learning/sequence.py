"""Takes checked trials in order, and decides how each is run."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np

from pkcore.errors import DataError, UsageError
from pkcore.learning.answers import Answers, Wanted
from pkcore.learning.engine import Engine, Refusal
from pkcore.learning.roster import NO_KEY
from pkcore.learning.trials import Batch, row_of

if TYPE_CHECKING:
    from pkcore.learning.feedback import Feedback


class Late(NamedTuple):
    """A trial in two steps: the id that it holds or settles, and whether it has the losses of its path only."""

    holds: bytes | None
    settles: bytes | None
    observed: bool


class Trials(NamedTuple):
    batch: Batch
    keys: Sequence[bytes] | None = None
    numbers: Sequence[Any] | None = None
    """Each trial's --sequence number."""
    late: Late | None = None


class Duplicate(NamedTuple):
    row: int


class Observer(Protocol):
    """Follows one call of `Sequencer.run`, and may look at the model between two trials."""

    def next_stop(self, row: int) -> int:
        """A later row, before which it must be told of the answers so far."""

    def answered(self, row: int, answers: Answers) -> None:
        """The model has just learned the trials from this row on that these answers are for."""


class Sequencer:
    """Drops duplicates, sends trials of two steps through `Feedback`, and gives the rest to the engine in runs."""

    def __init__(self, engine: Engine, missing: str | None, semi_bandit: bool, pending: int) -> None:
        self.engine, self.missing, self.semi_bandit, self.pending = engine, missing, semi_bandit, pending
        self.number: Any = None
        """The --sequence number of the last trial that was learned."""
        self.observe: Callable[[Trials], Observer] | None = None
        if semi_bandit and (engine.fields.values != "loss" or missing not in (None, "neutral")):
            raise UsageError("--semi-bandit needs a learner that reads loss, and a loss for every input")
        if missing == "unavailable" and not engine.learner.members():
            raise UsageError("--missing unavailable needs a learner with weights on the graph")

    @cached_property
    def feedback(self) -> "Feedback":
        from pkcore.learning.feedback import Feedback

        return Feedback(self.engine, self.missing, self.semi_bandit, self.pending)

    def run(self, trials: Trials, wanted: Wanted) -> Iterator[Answers | Refusal | Duplicate]:
        """Whenever this yields, the model has learned just what it has answered."""
        (batch, keys, numbers, _), apart, row = trials, self.apart(trials), 0
        observer = self.observe(trials) if self.observe else None
        if keys is None:
            self.engine.select(NO_KEY)
        ends = np.flatnonzero(apart).tolist()
        if numbers is not None:
            ends = sorted(ends + [i for i in range(1, len(numbers)) if numbers[i] <= numbers[i - 1]])
        ends.append(len(apart))
        while row < len(apart):
            if numbers is not None and self.repeats(numbers[row]):
                yield Duplicate(row)
                row += 1
                continue
            end = ends[bisect_right(ends, row)]
            rows = range(row, min(end, observer.next_stop(row)) if observer else end)
            for piece in [self.one(trials, row, wanted)] if apart[row] else self.engine.run(batch, wanted, rows, keys):
                if observer and isinstance(piece, Answers):
                    observer.answered(row, piece)
                row += 1 if isinstance(piece, Refusal) else len(piece.t)
                if numbers is not None and not isinstance(piece, Refusal):
                    self.number = numbers[row - 1]
                yield piece

    def repeats(self, number: Any) -> bool:
        return self.number is not None and number <= self.number

    def apart(self, trials: Trials) -> Any:
        """Which trials must run apart from the others, because they take more than one step."""
        batch = trials.batch
        if self.missing == "unavailable" and not trials.late:
            return np.diff(batch.x_ends) < len(self.engine.given.inputs)
        return batch.feedback & self.semi_bandit | bool(trials.late)

    def one(self, trials: Trials, row: int, wanted: Wanted) -> Answers | Refusal:
        (holds, settles, observed), batch = trials.late or Late(None, None, False), row_of(trials.batch, row)
        self.engine.select(NO_KEY if trials.keys is None else trials.keys[row])
        try:
            if holds is not None:
                answers = self.feedback.hold(holds, batch, wanted)
            elif settles is not None:
                answers = self.feedback.settle(settles, batch, observed, wanted)
            else:
                answers = self.feedback.both_steps(batch, observed, wanted)
        except DataError as error:
            return Refusal(row, error)
        return answers
