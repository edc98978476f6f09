"""One step in enclosures, from the very numbers that another model holds."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from mpmath import MPContext

from pkcore.errors import DataError
from pkcore.model import Model
from pkcore.numbers.balls import Ball, Calls, ball
from pkcore.numbers.intervals import Intervals
from pkcore.protocols import Array
from pkcore.verification.job import Answer, Entry, Job


class Stepper:
    def __init__(self, job: Job, digits: int) -> None:
        self.job, self.model = job, job.model(Intervals(digits))
        self.context: Any = MPContext()
        self.context.dps = 2 * digits
        self.known: dict[str, tuple[Array, Array]] = {}
        """Each array of doubles as it last was, and as enclosures: most steps change few of its cells."""

    def step(self, source: Model, entry: Entry, fields: Sequence[str]) -> Answer | DataError:
        """`source` has not yet learned the trial."""
        for model in (source, self.model):
            model.select(entry.trial.get("key"))
        old, new = source.engine.now, self.model.engine.now
        while new.form.growths < old.form.growths:
            new.grow()
        for name, array in old.named.items():
            if name in new.named:
                target = new.named[name][tuple(map(slice, array.shape))]
                target[...] = self.converted(name, old.S, array) if target.dtype.hasobject else array
        return self.job.tried(self.model, entry, fields)

    def converted(self, name: str, S: Any, array: Array) -> Array:
        if array.dtype.hasobject:
            return lifted(array)  # type: ignore[no-any-return]
        if name not in self.known or self.known[name][0].shape != array.shape:
            self.known[name] = np.full_like(array, np.nan), np.empty(array.shape, object)
        last, balls = self.known[name]
        cells = array[changed := array != last].tolist()
        numbers = (S.precise(self.context, a) for a in cells) if array.dtype.kind == "c" else cells
        last[...], balls[changed] = array, np.fromiter(map(Ball, numbers), object, len(cells))
        return balls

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


def lifted(value: Any) -> Any:
    """A copy, with enclosures for all its numbers but the whole ones."""
    if isinstance(value, np.ndarray):
        if value.dtype.kind not in "fO":
            return value.copy()
        return np.fromiter(map(lifted, value.ravel().tolist()), object, value.size).reshape(value.shape)
    if isinstance(value, dict):
        return {key: lifted(item) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(map(lifted, value))
    if isinstance(value, int | np.integer | np.bool_ | str | bytes | set | None):
        return set(value) if isinstance(value, set) else value
    return Ball(float(value)) if (number := ball(value)) is NotImplemented else number
