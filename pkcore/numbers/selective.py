"""Semirings whose sum picks one path."""

import math
from typing import Any, NamedTuple

from pkcore.errors import DataError
from pkcore.protocols import Backend, Scalar, Weight


class Neutrals(NamedTuple):
    zero: Scalar
    one: Scalar


class Shortest(Neutrals):
    """The tropical semiring (min, +), over any backend's scalars."""

    def __new__(cls, zero: Scalar = math.inf, one: Scalar = 0.0) -> "Shortest":
        return super().__new__(EnclosedShortest if hasattr(one, "overlaps") else cls, zero, one)

    @property
    def dtype(self) -> Any:
        return float if isinstance(self.one, float) else object

    @property
    def properties(self) -> frozenset[str]:
        return frozenset({"star"})

    def plus(self, a: Scalar, b: Scalar) -> Scalar:
        return min(a, b)

    def times(self, a: Scalar, b: Scalar) -> Scalar:
        return self.zero if a == self.zero or b == self.zero else a + b

    def star(self, a: Scalar) -> Scalar:
        return self.one if a >= 0 else -self.zero


class EnclosedShortest(Shortest):
    """`Shortest` over intervals. They need not tell a tie from a close call: the hull encloses the minimum."""

    def plus(self, a: Scalar, b: Scalar) -> Scalar:
        from pkcore.numbers.balls import larger

        return -larger(-a, -b)

    def star(self, a: Scalar) -> Scalar:
        try:
            return super().star(a)
        except DataError:
            return -self.zero  # a cycle that may gain


class Weighed(NamedTuple):
    S: Backend
    zero: Weight
    one: Weight


class Heaviest(Weighed):
    """(max, ×) over a backend's weights, for graphs on which every reachable cycle weighs less than one."""

    def __new__(cls, S: Backend, zero: Weight, one: Weight) -> "Heaviest":
        return super().__new__(cls, getattr(S, "central", S), zero, one)  # intervals are ordered by their midpoints

    def plus(self, a: Weight, b: Weight) -> Weight:
        return b if self.S.less(a, b) else a

    def times(self, a: Weight, b: Weight) -> Weight:
        return self.S.times(a, b)

    def star(self, a: Weight) -> Weight:
        return self.one

    def less(self, a: Weight, b: Weight) -> bool:
        return self.S.less(a, b)
