"""How a check fails, and how it compares numbers."""

import cmath
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from pkcore.entries import cause
from pkcore.errors import PkError
from pkcore.registry import registry

TOLERANCE = 1e-9


class Nonconforming(AssertionError):
    """A plugin breaks a contract. The message has a counter-example."""


class Inapplicable(Exception):
    """A check has nothing to say about this plugin. The message says why."""


def require(holds: object, otherwise: str) -> None:
    if not holds:
        raise Nonconforming(otherwise)


@contextmanager
def explained(*lines: str) -> Iterator[None]:
    """Turns a failure or a crash into `Nonconforming`, and adds these lines to its message."""
    try:
        yield
    except Inapplicable:
        raise
    except (Nonconforming, PkError) as error:
        raise Nonconforming("\n".join([str(error), *lines])) from error.__cause__
    except (Exception, SystemExit) as error:
        raise Nonconforming("\n".join([registry().blame(error) or cause(error), *lines])) from error


def plain(value: Any) -> Any:
    """The value, with doubles for the numbers of any backend."""
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return list(map(plain, value))
    return float(value) if hasattr(value, "__float__") and not isinstance(value, complex) else value


def leaves(value: Any, where: str = "") -> dict[str, Any]:
    """What nested dicts and lists hold, under names such as marginals['a']."""
    if not (isinstance(value, Mapping | list | tuple) and value):
        return {where: value}
    found: dict[str, Any] = {}
    for key, item in value.items() if isinstance(value, Mapping) else enumerate(value):
        found |= leaves(item, f"{where}[{key!r}]" if where else str(key))
    return found


def difference(got: Any, want: Any, tolerance: float = 0) -> str | None:
    """The first place where two values differ."""
    got, want = leaves(plain(got)), leaves(plain(want))
    for where in want | got:
        a, b = got.get(where), want.get(where)
        numbers = isinstance(a, float | complex) and isinstance(b, float | complex)
        if not (cmath.isclose(a, b, rel_tol=tolerance, abs_tol=tolerance / 100) if numbers else a == b):
            return f"{where} is {a!r}, not {b!r}"
    return None


def require_same(context: str, got: Any, want: Any, tolerance: float = 0) -> None:
    if found := difference(got, want, tolerance):
        raise Nonconforming(f"{context}, {found}")
