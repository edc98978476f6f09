"""What the compiled backends share: scalars are doubles, and a weight is a pair of doubles.

The pair is stored as a complex number, only because NumPy and numba both hold one unboxed.
"""

import math
import sys
from typing import Any, NamedTuple

import numpy as np

from pkcore.errors import DataError
from pkcore.numbers.literals import rational
from pkcore.protocols import Array

TOLERANCE = 2.0**-40
LARGEST_LOG = 1e15
"""Up to e to this power, a pair of doubles holds a weight to full precision."""


class Doubles(NamedTuple):
    """A subclass gives `zero` and `one`."""

    tolerance: float = TOLERANCE

    @property
    def dtype(self) -> Any:
        return np.complex128

    @property
    def scalar_dtype(self) -> Any:
        return np.float64

    @property
    def properties(self) -> frozenset[str]:
        return frozenset({"star", "divide"})

    def rounded(self, x: float) -> float:
        return x

    def larger(self, a: float, b: float) -> float:
        return b if b > a else a

    def number(self, literal: object) -> float:
        if (isinstance(literal, float) and math.isfinite(literal)) or (type(literal) is int and abs(literal) < 2**53):
            return np.float64(literal)
        value = rational(literal)
        if value and not sys.float_info.min <= abs(value) <= sys.float_info.max:
            size = "large" if abs(value) > 1 else "small"
            raise DataError(f"a number is too {size} for a double; use --backend mp")
        return np.float64(value)

    def written(self, scalars: Array) -> list[Any]:
        return scalars.tolist()  # type: ignore[no-any-return]


def two_sum(a: float, b: float) -> tuple[float, float]:
    """a + b, and what rounding took from it (Knuth)."""
    total = a + b
    part = total - a
    return total, (a - (total - part)) + (b - part)
