"""Semirings that cannot divide. They learn nothing, but serve `pk kernel` and `evaluate`."""

import math
from typing import Any, Self

from pkcore.errors import DataError
from pkcore.numbers.literals import rational
from pkcore.protocols import Array, Weight


def as_json(a: Any) -> Any:
    if isinstance(a, tuple | list | frozenset):
        return list(map(as_json, sorted(a) if isinstance(a, frozenset) else a))
    if isinstance(a, float):
        return float(a) if math.isfinite(a) else str(float(a))
    return a if isinstance(a, int) else str(a)


class BareSemiring:
    """A subclass gives `zero`, `one`, `plus`, `times` and, to sum over cycles, `star`.

    In a kernel, an input that is left out is `zero`, and no z means `one` throughout.
    """

    zero: Weight
    one: Weight
    dtype = scalar_dtype = object

    @property
    def properties(self) -> frozenset[str]:
        return frozenset({"star"} if hasattr(self, "star") else ())

    def number(self, literal: object) -> Weight:
        """The element that a user's number stands for. Raise `DataError` if there is none."""
        try:
            return float(rational(literal))
        except OverflowError:
            raise DataError("a number is too large for a double") from None

    def written(self, elements: Array) -> list[Any]:
        """The elements as JSON values. JSON has no infinity, so that becomes text."""
        return list(map(as_json, elements))

    # The rest is how a kernel treats any backend: here, nothing needs converting and no sum diverges.

    @property
    def signed(self) -> Self:
        return self

    def weight(self, x: Weight) -> Weight:
        return x

    def ratio(self, a: Weight, one: Weight) -> Weight:
        return a

    def regular(self, a: Weight) -> bool:
        return True
