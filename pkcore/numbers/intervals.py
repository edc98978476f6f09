"""The `interval` backend: each number encloses the true one.

A scalar is a `Ball`. A weight is one too or, which is faster, a bare `arb`: only this class compares weights.
"""

import operator
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from decimal import MAX_EMAX, MIN_EMIN, ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from functools import lru_cache
from math import ceil, log2
from threading import RLock
from typing import Any, Self

import numpy as np
from flint import arb, ctx, fmpq

from pkcore import limits
from pkcore.errors import UsageError
from pkcore.numbers.balls import INFINITY, Ball, Known, Literal, Undecided, ball, known, larger
from pkcore.numbers.literals import quotient
from pkcore.protocols import Array, Scalar, Weight

GUARD_DIGITS = 15
RADIUS_BITS = 30
PRECISION = RLock()
"""flint has one precision for all threads."""
NOUGHT = arb(0)
HASHED = {str, int, float, np.float64}


def combined(operation: Callable[[Any, Any], Any], bare: Callable[[Any, Any], Any], a: Weight, b: Weight) -> Weight:
    """The operation on two weights that are not both bare. Fractions stay exact while they are short."""
    if isinstance(a, Known) and isinstance(b, Known):
        return c if isinstance(c := operation(a, b), Known) else arb(c)
    return bare(a, b)


class Intervals:
    dtype = scalar_dtype = object
    properties = frozenset({"star", "divide"})

    def __init__(self, digits: int) -> None:
        if not 1 <= digits <= limits.DIGITS:
            raise UsageError(f"--digits must be between 1 and {limits.DIGITS:,}")
        self.digits, self.bits = digits, ceil((digits + GUARD_DIGITS) * log2(10))
        self.zero, self.one = ball(0), ball(1)
        self.tolerance = known(fmpq(1, 2 ** (self.bits - 13)), Literal)  # as many last places as in `float`
        self.recent = lru_cache(4096, typed=True)(self.literal)  # measurements have few digits, and so repeat
        self.outward = [Context(digits, way, MIN_EMIN, MAX_EMAX) for way in (ROUND_FLOOR, ROUND_CEILING)]

    def __repr__(self) -> str:
        return f"{type(self).__name__}(digits={self.digits})"

    @contextmanager
    def scope(self) -> Iterator[None]:
        """Set flint's precision. Outside this, results still enclose the truth, but are wider."""
        with PRECISION:
            before, ctx.prec = ctx.prec, self.bits
            try:
                yield
            finally:
                ctx.prec = before

    @property
    def signed(self) -> Self:
        return self

    @property
    def central(self) -> "Intervals":
        return Central(self.digits)

    def plus(self, a: Weight, b: Weight) -> Weight:
        return a + b if type(a) is arb is type(b) else combined(operator.add, arb.__add__, a, b)

    def times(self, a: Weight, b: Weight) -> Weight:
        c = a * b if type(a) is arb is type(b) else combined(operator.mul, arb.__mul__, a, b)
        if c.is_finite():
            return c
        if arb(a).is_zero() or arb(b).is_zero():
            return self.zero
        self.regular(a), self.regular(b)  # each must be known not to be zero
        return INFINITY

    def divide(self, a: Weight, b: Weight) -> Weight:
        return a / b if type(a) is arb is type(b) else combined(operator.truediv, arb.__truediv__, a, b)

    def ratio(self, a: Weight, b: Weight) -> Scalar:
        return Ball(a / b) if type(a) is arb is type(b) else ball(a) / ball(b)

    def star(self, a: Weight) -> Weight:
        try:
            return self.weight(1 / (1 - ball(a))) if ball(a) < 1 else INFINITY
        except Undecided:
            raise Undecided("the cycles weigh too nearly 1 to tell whether their sum diverges") from None

    def less(self, a: Weight, b: Weight) -> bool:
        return bool(ball(a) < ball(b))

    def regular(self, a: Weight) -> bool:
        a = a if type(a) is arb else arb(a)
        if a.is_finite() and a != NOUGHT:
            return True
        if a.is_zero() or a >= INFINITY:
            return False
        raise Undecided("the enclosure of a weight has grown too wide to tell it from 0")

    def weight(self, x: Scalar) -> Weight:
        return arb(x) if type(x) is Ball else ball(x)

    def exp(self, x: Scalar) -> Weight:
        if (x := x if isinstance(x, arb) else ball(x)).is_zero():
            return self.one
        if not (b := x.exp()).is_finite():
            raise Undecided("an exponent is too large, or its enclosure too wide")
        return b

    def power(self, base: Scalar, x: Scalar) -> Weight:
        base, x = ball(base), ball(x)
        whole = isinstance(base, Known) and isinstance(x, Known) and x.q.q == 1 and base
        if whole and abs(x.q.p) * (base.q.height_bits() - 1) <= self.bits:
            return known(base.q ** int(x.q.p), Known)
        return arb(base) ** arb(x)

    def ln(self, a: Weight) -> Scalar:
        if (a := arb(a)).is_zero():
            return Ball(-INFINITY)
        return self.zero if (x := a.log()).is_zero() else Ball(x)

    def rounded(self, x: Scalar) -> Scalar:
        return ball(x)

    def larger(self, a: Scalar, b: Scalar) -> Scalar:
        return larger(a, b)

    def number(self, literal: object) -> Scalar:
        return self.recent(literal) if type(literal) in HASHED else self.literal(literal)

    def literal(self, literal: object) -> Scalar:
        if isinstance(literal, Ball):
            return literal
        q = fmpq(*quotient(literal))
        if ctx.prec != self.bits:
            with self.scope():
                return known(q, Literal)
        x = Literal(q)
        x.q = q
        return x

    def written(self, scalars: Array) -> list[Any]:
        with self.scope():
            return [self.ends(ball(x)) for x in scalars]

    def ends(self, x: Scalar) -> list[str]:
        """The ends of the enclosure as decimals, rounded outward."""
        if isinstance(x, Known):
            return [str(way.divide(Decimal(str(x.q.p)), Decimal(str(x.q.q)))).lower() for way in self.outward]
        if not x.is_finite():
            raise Undecided("the enclosure of an answer is not finite")
        middle, radius, exponent = x.mid_rad_10exp(self.digits)
        ends = [way.create_decimal(str(middle + d)) for way, d in zip(self.outward, (-radius, radius), strict=True)]
        if abs(exponent) > MAX_EMAX // 2:
            return [f"{end:f}e{exponent}" for end in ends]
        return [str(self.outward[0].scaleb(end, int(exponent)).normalize(self.outward[0])).lower() for end in ends]

    def dumped(self, x: Any) -> Any:
        """Any weight or scalar as plain data, from which `loaded` makes the same number."""
        if isinstance(x, Known):
            return ["fraction", hex(int(x.q.p)), hex(int(x.q.q))]
        kind = "scalar" if isinstance(x, Ball) else "weight"
        if not x.is_finite():
            return [kind, "inf" if arb(x) >= INFINITY else "-inf" if arb(x) <= -INFINITY else "nan"]
        return [kind, *(hex(int(part)) for each in (x.mid(), x.rad()) for part in each.man_exp())]

    def loaded(self, plain: Any) -> Any:
        kind, *parts = plain
        make = Ball if kind == "scalar" else arb
        if len(parts) == 1:
            return make(float(parts[0]))
        numbers = [int(part, 16) for part in parts]
        with self.scope():
            if kind == "fraction":
                return known(fmpq(*numbers), Known)
            m, e, r, f = numbers
            # arb rounds a radius that it is given up by one place, even if it fits.
            return make((m, e), ((r << 2 * RADIUS_BITS) - 1, f - 2 * RADIUS_BITS)) if r else make((m, e))


class Central(Intervals):
    """Intervals ordered by their midpoints, to pick the heaviest path, where either side of a tie will do."""

    def less(self, a: Weight, b: Weight) -> bool:
        return bool(arb(a).mid() < arb(b).mid())


def backend(*, digits: int = 50) -> Intervals:
    """Certified enclosures, at --digits decimal digits."""
    return Intervals(digits)
