"""One step in enclosures, from the very numbers that another model holds."""

from collections.abc import Sequence
from typing import Any

from pkcore.errors import DataError
from pkcore.model import Model
from pkcore.numbers.balls import Calls, ball
from pkcore.numbers.intervals import Intervals
from pkcore.verification.carrying import Carrier
from pkcore.verification.job import Answer, Entry, Job


class Stepper:
    def __init__(self, job: Job, digits: int) -> None:
        self.job, self.model = job, job.model(Intervals(digits))
        self.carrier = Carrier(self.model.engine.origin)

    def step(self, source: Model, entry: Entry, fields: Sequence[str]) -> Answer | DataError:
        """`source` has not yet learned the trial."""
        for model in (source, self.model):
            model.select(entry.trial.get("key"))
        self.carrier.carry(source.engine.now, self.model.engine.now)
        return self.job.tried(self.model, entry, fields)

    def closest_call(self, source: Model, entry: Entry) -> tuple[Any, Any] | None:
        """The two sides of the step's closest comparison."""
        sides: list[tuple[Any, Any]] = []
        Calls.sides = sides
        try:
            self.step(source, entry, ("prediction",))
        finally:
            Calls.sides = None

        def closeness(pair: tuple[Any, Any]) -> float:
            a, b = map(float, pair)
            return abs(float(pair[0] - pair[1])) / (max(abs(a), abs(b)) if a and b else 1)

        finite = [(ball(a), ball(b)) for a, b in sides if ball(a).is_finite() and ball(b).is_finite()]
        return min(finite, key=closeness, default=None)
