"""Floating point at any precision in MPFR, which `pk verify` uses as a quicker `mp`.

MPFR's exponents end at 2³⁰. A weight past that is an mpmath number; a scalar is rounded to 0 or ∞, as a double is.
"""

import operator
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

import gmpy2
from gmpy2 import is_regular, mpfr, mpq
from mpmath import mp
from mpmath.libmp import from_man_exp

from pkcore.numbers.literals import quotient
from pkcore.numbers.multiprecision import Multiprecision
from pkcore.protocols import Scalar, Weight

EXPONENT = 2**29


def plain(x: Any) -> Any:
    """An mpfr as mpmath and flint can read it. Its own `_mpf_` leaks memory, and is wrong for 0 and ∞."""
    if type(x) is not mpfr:
        return x
    return mp.make_mpf(from_man_exp(*map(int, x.as_mantissa_exp()))) if is_regular(x) else float(x)


def guarded(operation: Callable[[Any, Any], Any]) -> Callable[[Any, Weight, Weight], Weight]:
    def method(S: "Mpfr", a: Weight, b: Weight) -> Weight:
        if type(a) is mpfr is type(b) and is_regular(c := operation(a, b)):
            return c
        if operation is operator.mul and not (a and b):
            return S.zero
        return S.narrowed(operation(S.widened(a), S.widened(b)))

    return method


class Mpfr(Multiprecision):
    plus, times, divide = map(guarded, (operator.add, operator.mul, operator.truediv))  # type: ignore[assignment]

    def __init__(self, digits: int) -> None:
        super().__init__(digits)
        self.zero, self.one, self.infinity, self.bits = mpfr(0), mpfr(1), gmpy2.inf(), self.context.prec
        self.tolerance = self.rounded(self.tolerance)

    def scope(self) -> AbstractContextManager[Any]:
        return gmpy2.context(precision=self.bits)  # type: ignore[no-any-return]

    def widened(self, a: Weight) -> Any:
        return self.context.convert(plain(a))

    def narrowed(self, a: Any) -> Weight:
        if not a or not self.context.isfinite(a):
            return mpfr(float(a))
        mantissa, exponent = a.man_exp
        if abs(exponent) > EXPONENT:
            return a
        with self.scope():
            return mpfr(-mantissa if a < 0 else mantissa) * gmpy2.exp2(exponent)

    def rounded(self, x: Scalar) -> Scalar:
        if isinstance(x, self.context.mpf):
            return mpfr(float(x) if isinstance(x := self.narrowed(x), self.context.mpf) else x, self.bits)
        return x if type(x) is mpfr else mpfr(x, self.bits)

    def ratio(self, a: Weight, b: Weight) -> Scalar:
        return a / b if type(a) is mpfr is type(b) else self.rounded(self.divide(a, b))

    def less(self, a: Weight, b: Weight) -> bool:
        return bool(a < b if type(a) is mpfr is type(b) else self.widened(a) < self.widened(b))

    def regular(self, a: Weight) -> bool:
        return bool(is_regular(a) if type(a) is mpfr else a)

    def star(self, a: Weight) -> Weight:
        return super().star(self.rounded(a))

    def exp(self, x: Scalar) -> Weight:
        return b if is_regular(b := gmpy2.exp(x)) else self.narrowed(super().exp(self.widened(x)))

    def power(self, base: Scalar, x: Scalar) -> Weight:
        return b if is_regular(b := base**x) else self.narrowed(self.widened(base) ** self.widened(x))

    def ln(self, a: Weight) -> Scalar:
        return gmpy2.log(a) if type(a) is mpfr else self.rounded(self.context.ln(a))

    def number(self, literal: object) -> Scalar:
        return literal if type(literal) is mpfr else mpfr(mpq(*quotient(literal)), self.bits)

    def dumped(self, x: Scalar) -> Any:
        return super().dumped(self.widened(x))

    def loaded(self, plain: Any) -> Scalar:
        return self.narrowed(super().loaded(plain))
