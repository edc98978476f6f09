"""How a check fails, and how its counter-example is made small."""

import math
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import numpy as np

from pkcore.errors import PkError
from pkcore.registry import cause, registry

TOLERANCE = 1e-9
T = TypeVar("T")


class Nonconforming(AssertionError):
    """A plugin breaks a contract. The message has a counter-example."""


class Inapplicable(Exception):
    """A check has nothing to say about this plugin."""


def require(holds: object, otherwise: str) -> None:
    if not holds:
        raise Nonconforming(otherwise)


def complaint(test: Callable[..., object], *args: Any) -> str | None:
    """Why the test fails, if it does. A crash is a failure too."""
    try:
        test(*args)
    except Inapplicable:
        raise
    except (Nonconforming, PkError) as error:
        return str(error)
    except Exception as error:
        return registry().blame(error) or cause(error)
    return None


def shrunk(test: Callable[[list[T]], object], items: list[T], fewest: int) -> tuple[list[T], str] | None:
    """If the test fails on the items: some of them on which it still does, none of which can be left out, and why."""
    if (why := complaint(test, items)) is None:
        return None
    for i in reversed(range(len(items))):
        try:
            if len(items) > fewest and (still := complaint(test, fewer := items[:i] + items[i + 1 :])):
                items, why = fewer, still
        except Inapplicable:
            continue
    return items, why


def plain(value: Any) -> Any:
    """With doubles for the numbers of any backend."""
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return list(map(plain, value))
    return float(value) if hasattr(value, "__float__") else value


def difference(got: Any, want: Any, tolerance: float = 0, where: str = "") -> str | None:
    """The first place where two plain values differ."""
    if isinstance(got, list) and isinstance(want, list):
        got, want = dict(enumerate(got)), dict(enumerate(want))
    if isinstance(got, dict) and isinstance(want, dict):
        places = {key: f"{where}[{key!r}]" if where else str(key) for key in want | got}
        found = (difference(got.get(key), want.get(key), tolerance, place) for key, place in places.items())
        return next(filter(None, found), None)
    if isinstance(got, float) and isinstance(want, float):
        got = want if math.isclose(got, want, rel_tol=tolerance, abs_tol=tolerance / 100) else got
    return None if got == want else f"{where} is {got!r}, not {want!r}"


def require_same(context: str, got: Any, want: Any, tolerance: float = 0) -> None:
    if found := difference(plain(got), plain(want), tolerance):
        raise Nonconforming(f"{context}, {found}")
