"""The `log` backend: a weight is its logarithm, as a double and the rest that rounding would have dropped.

Without that rest, a million losses near 100 would cost a marginal half of its digits.
"""

import math
from typing import Any, Self

import numpy as np

from pkcore.errors import OutOfRange
from pkcore.numbers.doubles import LARGEST_LOG, TOLERANCE, Doubles, two_sum

ZERO, ONE, INFINITY = complex(-math.inf, 0), complex(0, 0), complex(math.inf, 0)


def log(x: float) -> float:
    return math.log(x) if x > 0 else -math.inf


def exp(x: float) -> float:
    return math.exp(x) if x <= 709.782712893384 else math.inf  # Python would raise, and compiled code would not


def difference(a: complex, b: complex) -> float:
    return (a.real - b.real) + (a.imag - b.imag)


class Logs(Doubles):
    zero, one = ZERO, ONE

    @property
    def signed(self) -> "Logs":
        return SignedLogs()

    def plus(self, a: complex, b: complex) -> complex:
        if self.less(a, b):
            a, b = b, a
        if b.real == -math.inf or a.real == math.inf:
            return a
        return self.times(a, complex(math.log1p(math.exp(difference(b, a))), 0.0))

    def times(self, a: complex, b: complex) -> complex:
        high, low = two_sum(a.real, b.real)
        if not abs(high) < math.inf:
            return INFINITY if high == math.inf else ZERO  # the NaN of 0·∞ is zero too
        high, low = two_sum(high, low + (a.imag + b.imag))
        return complex(high, low)

    def divide(self, a: complex, b: complex) -> complex:
        return self.times(a, complex(-b.real, -b.imag))

    def star(self, a: complex) -> complex:
        return complex(-math.log(-math.expm1(a.real)), 0.0) if a.real < -TOLERANCE else INFINITY

    def less(self, a: complex, b: complex) -> bool:
        return a.real < b.real or (a.real == b.real and a.imag < b.imag)

    def regular(self, a: complex) -> bool:
        if LARGEST_LOG <= abs(a.real) < math.inf:
            raise OutOfRange
        return abs(a.real) < math.inf

    def weight(self, x: float) -> complex:
        return complex(log(x), 0.0)

    def ratio(self, a: complex, b: complex) -> float:
        return exp(difference(a, b))

    def exp(self, x: float) -> complex:
        if not abs(x) < LARGEST_LOG:
            raise OutOfRange
        return self.times(self.one, complex(x, 0.0))

    def power(self, base: float, x: float) -> complex:
        return self.exp(x * math.log(base))

    def ln(self, a: complex) -> float:
        return a.real

    def precise(self, context: Any, a: complex) -> Any:
        """A weight as a number of that mpmath context."""
        return context.exp(context.mpf(a.real) + a.imag)


class SignedLogs(Logs):
    """Logarithms with a sign, for kernels. They keep no running sums, so the second double can be the sign."""

    zero, one = complex(-math.inf, 1), complex(0, 1)

    @property
    def signed(self) -> Self:
        return self

    def plus(self, a: complex, b: complex) -> complex:
        if a.real < b.real:
            a, b = b, a
        if b.real == -math.inf or a.real == math.inf:
            return a
        if a.imag == b.imag:
            return complex(a.real + math.log1p(math.exp(b.real - a.real)), a.imag)
        return complex(a.real + log(-math.expm1(b.real - a.real)), a.imag)

    def times(self, a: complex, b: complex) -> complex:
        return self.zero if min(a.real, b.real) == -math.inf else complex(a.real + b.real, a.imag * b.imag)

    def divide(self, a: complex, b: complex) -> complex:
        return self.times(a, complex(-b.real, b.imag))

    def star(self, a: complex) -> complex:
        rest = 1 - self.ratio(a, self.one)
        return complex(-math.log(rest) if rest > TOLERANCE else math.inf, 1.0)

    def weight(self, x: float) -> complex:
        return complex(log(abs(x)), np.copysign(1.0, x))

    def ratio(self, a: complex, b: complex) -> float:
        return a.imag * b.imag * exp(a.real - b.real)

    def precise(self, context: Any, a: complex) -> Any:
        return a.imag * context.exp(a.real)


def backend() -> Logs:
    """Logarithms, with compensated sums. Compiled."""
    return Logs()
