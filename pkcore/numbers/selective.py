"""Semirings whose sum picks one path."""

import math
from typing import Any, NamedTuple

from pkcore.protocols import Backend, Scalar, Weight


class Shortest(NamedTuple):
    """The tropical semiring (min, +), over any backend's scalars."""

    zero: Scalar = math.inf
    one: Scalar = 0.0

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


class Heaviest(NamedTuple):
    """(max, ×) over a backend's weights, for graphs on which every reachable cycle weighs less than one."""

    S: Backend
    zero: Weight
    one: Weight

    def plus(self, a: Weight, b: Weight) -> Weight:
        return b if self.S.less(a, b) else a

    def times(self, a: Weight, b: Weight) -> Weight:
        return self.S.times(a, b)

    def star(self, a: Weight) -> Weight:
        return self.one

    def less(self, a: Weight, b: Weight) -> bool:
        return self.S.less(a, b)
