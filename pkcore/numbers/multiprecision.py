"""The `mp` backend, and the arithmetic that the compiled backends move to when their range runs out."""

import sys
from functools import cache
from typing import Any

from pkcore import limits
from pkcore.errors import DataError
from pkcore.numbers.doubles import TOLERANCE
from pkcore.numbers.field import Field
from pkcore.numbers.literals import rational
from pkcore.protocols import Array, Scalar, Weight


class Multiprecision(Field):
    def __init__(self, digits: int) -> None:
        super().__init__(digits)
        self.zero, self.one, self.infinity = self.context.zero, self.context.one, self.context.inf
        self.tolerance = self.context.eps * TOLERANCE / sys.float_info.epsilon  # as many last places as in `float`

    def exp(self, x: Scalar) -> Weight:
        if self.context.mag(x) > 4 * limits.LITERAL_EXPONENT:
            raise DataError("the update has run away: its exponent is past the limit; use a smaller rate")
        return self.context.exp(x)

    def power(self, base: Scalar, x: Scalar) -> Weight:
        return base**x

    def number(self, literal: object) -> Scalar:
        return self.context.mpf(rational(literal))

    def written(self, scalars: Array) -> list[Any]:
        return [self.decimal(x) for x in scalars]


class Unbounded(Multiprecision):
    """Answers as doubles give them, from numbers whose exponents have no end."""

    def __init__(self) -> None:
        super().__init__(17)
        self.tolerance = self.context.mpf(TOLERANCE)

    def written(self, scalars: Array) -> list[Any]:
        return [float(x) if abs(x) <= sys.float_info.max else self.decimal(x) for x in scalars]


@cache
def unbounded() -> Unbounded:
    return Unbounded()


def backend(*, digits: int = 50) -> Multiprecision:
    """mpmath, at --digits decimal digits."""
    return Multiprecision(digits)
