"""The natural numbers, as a semiring that counts paths."""

from typing import Any

from gmpy2 import mpz

from pkcore import limits
from pkcore.errors import DataError


class Counting:
    zero, one, dtype, properties = mpz(0), mpz(1), object, frozenset[str]()

    def plus(self, a: Any, b: Any) -> Any:
        return a + b

    def times(self, a: Any, b: Any) -> Any:
        if a.bit_length() + b.bit_length() > limits.EXACT_BITS:
            raise DataError(f"the number of paths has more than the limit of {limits.EXACT_BITS:,} bits")
        return a * b

    def star(self, a: Any) -> Any:
        raise NotImplementedError
