"""The `exact` backend: rationals. Only read-outs, such as a logarithm, may leave them."""

from typing import Any

import gmpy2
from gmpy2 import mpq

from pkcore import limits
from pkcore.errors import DataError
from pkcore.numbers.field import Field
from pkcore.numbers.literals import rational
from pkcore.protocols import Array, Scalar, Weight

IRRATIONAL = "the update has an irrational factor, which --backend exact cannot hold; use --backend mp"
TOO_LONG = f"an exact number would pass the limit of {limits.EXACT_BITS:,} bits; use --backend mp"


def bits(a: Weight) -> int:
    return int(max(a.numerator.bit_length(), a.denominator.bit_length()))


class Exact(Field):
    zero, one, infinity, tolerance = mpq(0), mpq(1), gmpy2.inf(), mpq(0)

    def times(self, a: Weight, b: Weight) -> Weight:
        if isinstance(product := super().times(a, b), mpq) and bits(product) > limits.EXACT_BITS:
            raise DataError(TOO_LONG)
        return product

    def exp(self, x: Scalar) -> Weight:
        if x:
            raise DataError(IRRATIONAL)
        return self.one

    def power(self, base: Scalar, x: Scalar) -> Weight:
        if x.denominator > 1:
            # A number of b bits has no whole root beyond the b-th, unless it is 1.
            degree = min(x.denominator, bits(base) + 1)
            (p, whole_p), (q, whole_q) = (gmpy2.iroot(n, degree) for n in (base.numerator, base.denominator))
            if not (whole_p and whole_q):
                raise DataError(IRRATIONAL)
            base = mpq(p, q)
        if (bits(base) - 1) * abs(x.numerator) > limits.EXACT_BITS:
            raise DataError(TOO_LONG)
        return base**x.numerator

    def number(self, literal: object) -> Scalar:
        return mpq(rational(literal))

    def dumped(self, x: Scalar) -> Any:
        if isinstance(x, mpq):
            return ["/", hex(x.numerator), hex(x.denominator)]
        return "infinity" if isinstance(x, gmpy2.mpfr) and x == self.infinity else super().dumped(x)

    def loaded(self, plain: Any) -> Scalar:
        if plain[0] == "/":
            return mpq(int(plain[1], 16), int(plain[2], 16))
        return self.infinity if plain == "infinity" else super().loaded(plain)

    def written(self, scalars: Array) -> list[Any]:
        return [str(x) if isinstance(x, mpq | int) else self.decimal(x) for x in scalars]


def backend(*, digits: int = 50) -> Exact:
    """Rationals; an update that would leave them is refused."""
    return Exact(digits)
