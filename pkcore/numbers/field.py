"""What the Python backends share: weights and scalars are the same kind of number, with the usual operators."""

from typing import Any, Self

import mpmath

from pkcore import limits
from pkcore.errors import UsageError
from pkcore.protocols import Scalar, Weight

GUARD_DIGITS = 15


class Field:
    dtype = scalar_dtype = object
    properties = frozenset({"star", "divide"})
    zero: Weight
    one: Weight
    infinity: Weight
    tolerance: Scalar

    def __init__(self, digits: int) -> None:
        if not 1 <= digits <= limits.DIGITS:
            raise UsageError(f"--digits must be between 1 and {limits.DIGITS:,}")
        self.digits = digits
        self.context: Any = mpmath.MPContext()  # private, so that no other code can change its precision
        self.context.dps = digits + GUARD_DIGITS

    def __repr__(self) -> str:
        return f"{type(self).__name__}(digits={self.digits})"

    @property
    def signed(self) -> Self:
        return self

    def plus(self, a: Weight, b: Weight) -> Weight:
        return a + b

    def times(self, a: Weight, b: Weight) -> Weight:
        return a * b if a and b else self.zero

    def divide(self, a: Weight, b: Weight) -> Weight:
        return a / b

    ratio = divide

    def star(self, a: Weight) -> Weight:
        return 1 / (1 - a) if 1 - a > self.tolerance else self.infinity

    def less(self, a: Weight, b: Weight) -> bool:
        return bool(a < b)

    def regular(self, a: Weight) -> bool:
        return bool(a and a != self.infinity)

    def weight(self, x: Scalar) -> Weight:
        return x

    def ln(self, a: Weight) -> Scalar:
        return self.context.ln(self.rounded(a))

    def rounded(self, x: Scalar) -> Scalar:
        return self.context.convert(x)

    def larger(self, a: Scalar, b: Scalar) -> Scalar:
        return b if b > a else a

    def dumped(self, x: Scalar) -> Any:
        """Any weight or scalar as plain data, from which `loaded` makes the same number. Hexadecimal has no limit."""
        if not self.context.isfinite(x := self.context.convert(x)):
            return str(x)
        mantissa, exponent = x.man_exp
        return [hex(-mantissa if x < 0 else mantissa), hex(exponent)]

    def loaded(self, plain: Any) -> Scalar:
        return self.context.mpf(plain if isinstance(plain, str) else tuple(int(part, 16) for part in plain))

    def decimal(self, x: Scalar) -> str:
        return str(self.context.nstr(self.rounded(x), self.digits))
