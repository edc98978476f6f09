"""Copies a learner's state into another arithmetic, without rounding any number."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from flint import arb
from mpmath import MPContext

from pkcore import jit
from pkcore.codec import decoded, encoded
from pkcore.learning.engine import Engine
from pkcore.learning.feedback import Given
from pkcore.learning.instance import Form, Instance, form_of
from pkcore.learning.shelf import LEARNER, Row
from pkcore.numbers.balls import ball
from pkcore.numbers.exact import Exact
from pkcore.numbers.intervals import Intervals
from pkcore.numbers.mpfr import Mpfr, plain
from pkcore.protocols import Array


class Carrier:
    """To the arithmetic `S`. Only rationals can be carried to `exact`."""

    def __init__(self, S: Any) -> None:
        self.S = S
        self.context: Any = MPContext()
        self.context.dps = 2 * S.digits
        self.known: dict[str, tuple[Array, Array]] = {}
        """Each array of doubles as it last was, and as it was carried: most steps change few of its cells."""

    def carry(self, old: Instance, new: Instance) -> None:
        """Overwrite the arrays of `new`, which is in `S`."""
        while new.form.growths < old.form.growths:
            new.grow()
        for name, array in old.named.items():
            if name in new.named:
                target = new.named[name][tuple(map(slice, array.shape))]
                target[...] = self.converted(name, old.S, array) if target.dtype.hasobject else array

    def converted(self, name: str, S: Any, array: Array) -> Array:
        if array.dtype.hasobject:
            return self.copied(array)  # type: ignore[no-any-return]
        if name not in self.known or self.known[name][0].shape != array.shape:
            self.known[name] = np.full(array.shape, np.nan, np.result_type(array, float)), np.empty(array.shape, object)
        last, carried = self.known[name]
        changed = array != last
        cells = array[changed].tolist()
        # The compiled backends store a weight as a complex number, which only they can read.
        numbers = (S.precise(self.context, a) for a in cells) if array.dtype.kind == "c" else cells
        last[...], carried[changed] = array, np.fromiter(map(self.number, numbers), object, len(cells))
        return carried

    def copied(self, value: Any) -> Any:
        """Any nest of containers, with all its numbers carried except the integers."""
        if isinstance(value, np.ndarray):
            if value.dtype.kind not in "fO":
                return value.copy()
            return np.fromiter(map(self.copied, value.ravel().tolist()), object, value.size).reshape(value.shape)
        if isinstance(value, dict):
            return {key: self.copied(item) for key, item in value.items()}
        if type(value) in (list, tuple):
            return type(value)(map(self.copied, value))
        if isinstance(value, int | np.integer | np.bool_ | str | bytes | set | None):
            return set(value) if isinstance(value, set) else value
        return self.number(value)

    def number(self, x: Any) -> Any:
        if isinstance(self.S, Exact):
            return x
        x = plain(x)
        if isinstance(self.S, Intervals):
            return ball(x)
        x = self.S.context.convert(x.mid() if isinstance(x, arb) else x)
        return self.S.narrowed(x) if isinstance(self.S, Mpfr) else x

    def rows(self, source: Engine, target: Engine, rows: Iterable[Row]) -> Iterator[Row]:
        """Of one key: its learner, and then its held predictions."""

        def state(data: bytes) -> bytes:
            old, new = source.made(form_of(data)), target.made(Form())
            old.restore(data)
            self.carry(old, new)
            return bytes(new)

        S = source.origin
        with jit.scope(self.S):
            for row in rows:
                if row.slot == LEARNER:
                    S = source.made(form_of(row.data or b"")._replace(growths=0)).S
                    yield row._replace(data=state(row.data or b""))
                else:
                    *arrays, earlier = Given(*decoded(S, row.data or b""))
                    yield row._replace(data=encoded(self.S, (*map(self.copied, arrays), earlier and state(earlier))))
