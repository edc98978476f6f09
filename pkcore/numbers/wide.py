"""The `float` backend: a weight is m·2^(512k), with a double m in [2⁻²⁵⁶, 2²⁵⁶) and a whole number k.

Most operations find equal k's and a result in range, and cost little more than on plain doubles. The other
cases choose between numbers, and not between branches, which at high rates no processor could predict.
"""

import math
from typing import Any, Self

import numpy as np

from pkcore.errors import OutOfRange
from pkcore.numbers.doubles import LARGEST_LOG, TOLERANCE, Doubles

LOW, HIGH, STEP = 2.0**-256, 2.0**256, 2.0**512
LOG2_E, LN_STEP = 1 / math.log(2), 512 * math.log(2)
# ln 2 in four parts. The first three have 13 bits, so that their products with n are exact.
LN2 = (0.693115234375, 3.1948089599609375e-05, -1.9044819055125117e-09, -1.7239444525614835e-13)
HALF_STEPS = np.array([0.0, *(HIGH**k for k in range(-3, 4)), math.inf])
ZERO, ONE, INFINITY = complex(0, -math.inf), complex(1, 0), complex(math.inf, math.inf)


def normal(m: float, k: float) -> complex:
    size = abs(m)
    if LOW <= size < HIGH:
        return complex(m, k)
    if 0 < size < math.inf:
        return complex(m * (STEP if size < LOW else 1 / STEP), k + (-1.0 if size < LOW else 1.0))
    if size != math.inf:
        return ZERO  # the NaN of 0·∞ is zero too
    if k != math.inf:
        raise OutOfRange  # on behalf of `exp`
    return INFINITY


def mantissa(a: complex, k: float) -> float:
    """The m of `a`, for a k that is at least its own. From two steps down, any sum rounds it away."""
    return a.real * (1.0 if a.imag == k else 1 / STEP if a.imag + 1 == k else 2.0**-640)


def two_to(n: float) -> float:
    """2^n for a whole n, by writing the exponent's bits."""
    return float(np.int64((np.int64(np.int32(n)) + 1023) << 52).view(np.float64))


class Wide(Doubles):
    zero, one = ZERO, ONE

    @property
    def signed(self) -> Self:
        return self

    def plus(self, a: complex, b: complex) -> complex:
        if a.imag == b.imag:
            return normal(a.real + b.real, a.imag)
        k = max(a.imag, b.imag)
        return normal(mantissa(a, k) + mantissa(b, k), k)

    def times(self, a: complex, b: complex) -> complex:
        return normal(a.real * b.real, a.imag + b.imag)

    def divide(self, a: complex, b: complex) -> complex:
        return normal(a.real / b.real, a.imag - b.imag)

    def star(self, a: complex) -> complex:
        rest = 1 - self.ratio(a, ONE)
        return normal(1 / rest, 0.0) if rest > TOLERANCE else INFINITY

    def less(self, a: complex, b: complex) -> bool:
        return a.imag < b.imag or (a.imag == b.imag and a.real < b.real)

    def regular(self, a: complex) -> bool:
        if abs(a.imag) < LARGEST_LOG / LN_STEP:
            return True
        if abs(a.imag) < math.inf:
            raise OutOfRange
        return False

    def weight(self, x: float) -> complex:
        if LOW <= abs(x) < HIGH:
            return complex(x, 0.0)
        once = normal(x, 0.0) if x != math.inf else INFINITY
        return normal(once.real, once.imag)

    def ratio(self, a: complex, b: complex) -> float:
        if a.imag == b.imag:
            return a.real / b.real
        half: float = HALF_STEPS[int(min(max(a.imag - b.imag, -4.0), 4.0)) + 4]
        return a.real / b.real * half * half

    def exp(self, x: float) -> complex:
        # e^x = e^r·2^n. Without a branch or a call, a loop over inputs compiles to vector instructions.
        inside = x if abs(x) < LARGEST_LOG else 0.0
        n, k = np.rint(inside * LOG2_E), np.rint(inside * (LOG2_E / 512))
        r = inside - n * LN2[0] - n * LN2[1] - n * LN2[2] - n * LN2[3]
        # The Taylor series to r¹³, grouped so that its terms do not wait for each other.
        r2, r4 = r * r, (r * r) * (r * r)
        low = (1 / 2 + r * (1 / 6)) + r2 * (1 / 24 + r * (1 / 120))
        middle = (1 / 720 + r * (1 / 5040)) + r2 * (1 / 40320 + r * (1 / 362880))
        high = (1 / 3628800 + r * (1 / 39916800)) + r2 * (1 / 479001600 + r * (1 / 6227020800))
        m = (1 + (r + r2 * (low + r4 * (middle + r4 * high)))) * two_to(n - 512 * k)
        return complex(m if abs(x) < LARGEST_LOG else math.inf, k)

    def power(self, base: float, x: float) -> complex:
        return self.exp(x * math.log(base))

    def ln(self, a: complex) -> float:
        return math.log(a.real) + a.imag * LN_STEP if a.real > 0 else -math.inf

    def precise(self, context: Any, a: complex) -> Any:
        """A weight as a number of that mpmath context."""
        return context.ldexp(a.real, 512 * int(a.imag) if math.isfinite(a.imag) else 0)


def backend() -> Wide:
    """Double precision, with an exponent that cannot overflow or underflow. Compiled."""
    return Wide()
