"""What can go wrong, and the exit status that each cause gets."""

from collections.abc import Iterable
from itertools import islice


class PkError(ValueError):
    """A fault in what the user gave, with a message that is meant for them."""

    status = 1


class DataError(PkError):
    """A bad trial or graph. A refused trial has changed nothing."""


class UsageError(PkError):
    """A bad option, spec or combination of them."""

    status = 2


class OutOfRange(ArithmeticError):
    """A number that machine words cannot hold. A model catches this, and goes on with unbounded exponents."""


class Full(Exception):
    """A learner needs larger arrays for this trial. The model replaces it by `learner.grown()`, and tries again."""


def suggestion(word: str, choices: Iterable[str]) -> str:
    """The end of a message about an unknown word: the nearest choice, or else the first few."""
    from difflib import get_close_matches

    choices = list(islice(choices, 300))  # a stream may have a bad name on every line
    if near := [c for c in choices if c.lower() == word.lower()] or get_close_matches(word, choices, n=1):
        return f"did you mean {near[0]!r}?"
    return f"choose from {', '.join(choices[:20])}{', …' * (len(choices) > 20)}" if choices else "there are none"


def listing(names: Iterable[str], most: int = 12) -> str:
    names = list(names)
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")
