"""Scalars that enclose a true value: python-flint's `arb`, with comparisons that never guess.

`arb` answers False to any comparison that it cannot decide, so `if a >= threshold` would take a branch unproven.
"""

import operator
from collections.abc import Callable
from numbers import Rational
from typing import Any

from flint import arb, ctx, fmpq

from pkcore.errors import DataError

INFINITY = arb.pos_inf()


class Undecided(DataError):
    """The enclosures are too wide to go on."""

    def __init__(self, what: str = "two enclosures overlap, so a comparison cannot be decided") -> None:
        super().__init__(what)

    def __str__(self) -> str:
        return f"{self.args[0]}; use more --digits, or for a true tie --backend exact"


class Calls:
    """While `sides` is a list, each ordering that a computed value takes part in adds its two sides."""

    sides: list[tuple[Any, Any]] | None = None


def ball(x: Any) -> Any:
    """Any number as a scalar. A float is its binary value."""
    if isinstance(x, Ball):
        return x
    if isinstance(x, Rational):
        return known(fmpq(int(x.numerator), int(x.denominator)), Literal)
    return Ball(x) if isinstance(x, arb | float) or hasattr(x, "_mpf_") else NotImplemented


def known(q: Any, kind: Any) -> Any:
    x = kind(q)
    x.q = q
    return x


def exact_value(x: Any) -> Any:
    """The value of `x` as a fraction, or None if it is not known exactly."""
    if isinstance(x, Known):
        return x.q
    return x.fmpq() if x.is_exact() and x.is_finite() and abs(x.man_exp()[1]) < 2**16 else None


def larger(a: Any, b: Any) -> Any:
    """max(a, b); where they overlap, an enclosure of whichever it is."""
    a, b = ball(a), ball(b)
    if isinstance(a, Known) and isinstance(b, Known):
        return b if b.q > a.q else a
    return a if arb.__ge__(a, b) else b if arb.__ge__(b, a) else Ball(a.max(b))


def arithmetic(enclosing: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    def method(a: Any, b: Any) -> Any:
        if (c := enclosing(a, b)) is NotImplemented:
            return b if (b := ball(b)) is NotImplemented else Ball(enclosing(a, b))
        return Ball(c)

    return method


def rational(enclosing: Callable[[Any, Any], Any], exact: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    otherwise = arithmetic(enclosing)

    def method(a: Any, b: Any) -> Any:
        if type(b) is Ball:
            return Ball(enclosing(a, b))
        try:
            q = exact(a.q, b if type(b) is int else b.q)
        except (AttributeError, ZeroDivisionError):
            return otherwise(a, b)
        if q.height_bits() > ctx.prec:
            return Ball(q)
        c = Known(q)
        c.q = q
        return c

    return method


def comparison(proves: Any, refutes: Any, exact: Any, orders: bool = True) -> Callable[[Any, Any], Any]:
    def method(a: Any, b: Any) -> Any:
        if type(b) is not int and (b := ball(b)) is NotImplemented:
            return b
        if orders and Calls.sides is not None and not (type(a) is Literal and type(b) in (Literal, int)):
            Calls.sides.append((a, b))
        if proves(a, b):
            return True
        if refutes(a, b):
            return False
        p, q = (0, 0) if a is b else (exact_value(a), exact_value(ball(b)))
        if p is None or q is None:
            raise Undecided
        return exact(p, q)

    return method


def quotient(a: Any, b: Any) -> Any:
    """arb's ∞/b has an infinite radius."""
    c = arb.__truediv__(a, b)
    if c is NotImplemented or c.is_finite() or not (arb.__abs__(a) >= INFINITY and arb(b).is_finite() and arb(b) != 0):
        return c
    return INFINITY if arb.__gt__(a, 0) == (arb(b) > 0) else -INFINITY


class Ball(arb):  # type: ignore[misc]
    """An enclosure. It is truthy unless it is exactly zero, which makes `if x:` a sound way to skip work."""

    __slots__ = ()

    __add__ = __radd__ = arithmetic(arb.__add__)
    __mul__ = __rmul__ = arithmetic(arb.__mul__)
    __sub__, __rsub__ = arithmetic(arb.__sub__), arithmetic(arb.__rsub__)
    __truediv__, __rtruediv__ = arithmetic(quotient), arithmetic(arb.__rtruediv__)
    __pow__, __rpow__ = arithmetic(arb.__pow__), arithmetic(arb.__rpow__)
    __lt__ = comparison(arb.__lt__, arb.__ge__, operator.lt)
    __le__ = comparison(arb.__le__, arb.__gt__, operator.le)
    __gt__ = comparison(arb.__gt__, arb.__le__, operator.gt)
    __ge__ = comparison(arb.__ge__, arb.__lt__, operator.ge)
    __eq__ = comparison(arb.__eq__, arb.__ne__, operator.eq, orders=False)
    __ne__ = comparison(arb.__ne__, arb.__eq__, operator.ne, orders=False)

    def __neg__(self) -> Any:
        return Ball(arb.__neg__(self))

    def __pos__(self) -> Any:
        return self

    def __abs__(self) -> Any:
        return Ball(arb.__abs__(self))

    def __bool__(self) -> bool:
        return not self.is_zero()

    def __floor__(self) -> int:
        whole = self.floor().unique_fmpz() if (q := exact_value(self)) is None else q.floor()
        if whole is None:
            raise Undecided("an enclosure holds a whole number, so it cannot be rounded")
        return int(whole)

    def __int__(self) -> int:
        return self.__floor__() if self >= 0 else -int(-self)

    def __mod__(self, b: Any) -> Any:
        return self - b * (self / b).__floor__()

    def __format__(self, spec: str) -> str:
        """With a format, such as .15g, the midpoint."""
        from mpmath import MPContext

        if not spec:
            return str(self)
        (context := MPContext()).prec = max(53, self.bits())
        return format(context.mpf(self.mid()._mpf_) if self.is_finite() else float(self), spec)

    def __str__(self) -> str:
        return str(self.str(max(15, self.bits() * 3 // 10)))

    __repr__ = __str__


class Known(Ball):
    """A fraction, for as long as it is no longer than the precision. So a tie such as 3·(1/3) ≥ 1 can be decided."""

    __slots__ = ("q",)
    q: Any

    __add__ = __radd__ = rational(arb.__add__, operator.add)
    __mul__ = __rmul__ = rational(arb.__mul__, operator.mul)
    __sub__, __rsub__ = rational(arb.__sub__, operator.sub), rational(arb.__rsub__, lambda a, b: b - a)
    __truediv__, __rtruediv__ = rational(quotient, operator.truediv), rational(arb.__rtruediv__, lambda a, b: b / a)

    def __neg__(self) -> Any:
        return known(-self.q, Known)

    def __abs__(self) -> Any:
        return self if self.q >= 0 else -self

    def __str__(self) -> str:
        return str(self.q)

    __repr__ = __str__


class Literal(Known):
    """A fraction that the user wrote, and that no arithmetic has touched."""

    __slots__ = ()
