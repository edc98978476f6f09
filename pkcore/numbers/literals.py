"""What a user's number means, exactly."""

import re
from decimal import Decimal
from fractions import Fraction
from numbers import Rational

import numpy as np

from pkcore import limits
from pkcore.errors import DataError

DECIMAL = re.compile(r"[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE](?P<exponent>[+-]?\d+))?", re.ASCII)
PLAIN = re.compile(r"(-?\d{1,40})\.(\d{1,40})", re.ASCII)
TENS = [10**k for k in range(41)]
JSON_WORDS = {"True": "true", "False": "false", "None": "null"}


def rational(literal: object) -> Fraction:
    """A number, a decimal or "p/q". A float means the decimal that it prints as: 0.1 is 1/10."""
    if isinstance(literal, bool | np.bool_) or literal is None:
        raise DataError(f"{JSON_WORDS[str(literal)]} is not a number")
    if isinstance(literal, Rational):
        return Fraction(int(literal.numerator), int(literal.denominator))
    text = str(literal)
    above, slash, below = text.partition("/")
    if not slash:
        return decimal(above, text)
    if not (divisor := decimal(below, text)):
        raise DataError(f"{text[:40]!r} divides by zero")
    return decimal(above, text) / divisor


def quotient(literal: object) -> tuple[int, int]:
    """`rational` as two integers, which may share a factor. That is quicker for a short, plain decimal."""
    if type(literal) is int:
        return literal, 1
    if isinstance(literal, float):  # its text is known to be well formed
        whole, _, part = float.__repr__(literal).partition(".")
        if part.isdigit():
            return int(whole + part), TENS[len(part)]
    elif type(literal) in (str, Decimal) and (plain := PLAIN.fullmatch(str(literal))):
        return int(plain[1] + plain[2]), TENS[len(plain[2])]
    return rational(literal).as_integer_ratio()


def decimal(part: str, text: str) -> Fraction:
    if len(part) > limits.DIGITS:
        raise DataError(f"a number has more than the limit of {limits.DIGITS:,} digits")
    if not (match := DECIMAL.fullmatch(part.strip())):
        raise DataError(f"{text[:40]!r} is not a number")
    if abs(float(match["exponent"] or 0)) > limits.LITERAL_EXPONENT:
        raise DataError(f"the exponent of {text[:40]} is past the limit of ±{limits.LITERAL_EXPONENT:,}")
    return Fraction(Decimal(match[0]))
