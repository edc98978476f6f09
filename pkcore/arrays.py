"""A learner's state is the arrays within its tuples, less those that are marked `transient`.

A transient array is scratch space, or a constant that the learner's factory makes again.
"""

from collections.abc import Callable, Iterator, MutableMapping, MutableSequence, MutableSet
from typing import Any, TypeVar

import numpy as np

from pkcore.errors import UsageError
from pkcore.protocols import Array

T = TypeVar("T", bound=type)


def transient(*fields: str) -> Callable[[T], T]:
    """Marks fields of a `NamedTuple` as no part of the state."""

    def mark(kind: Any) -> Any:
        kind.transient = fields
        return kind

    return mark


def arrays(value: Any, name: str = "") -> Iterator[tuple[str, Array]]:
    """The arrays of the state within `value`, each under a name such as ".W.B"."""
    if isinstance(value, np.ndarray):
        yield name, value
    elif isinstance(value, tuple | list):
        for field, item in zip(getattr(value, "_fields", range(len(value))), value, strict=True):
            if field not in getattr(value, "transient", ()):
                yield from arrays(item, f"{name}.{field}")


def check_storable(part: Any, where: str = "the learner") -> None:
    """Refuse a learner that could keep something where `arrays` would not find it."""
    if isinstance(part, tuple) or (
        isinstance(part, list) and part and all(isinstance(p, tuple | np.ndarray) for p in part)
    ):
        for field, item in zip(getattr(part, "_fields", range(len(part))), part, strict=True):
            if field not in getattr(part, "transient", ()):
                check_storable(item, f"{type(part).__name__}.{field}")
        return
    changes = isinstance(part, MutableMapping | MutableSequence | MutableSet | Iterator) or hasattr(part, "random")
    learns = hasattr(part, "attempt") or (hasattr(part, "factor") and hasattr(part, "score"))
    if changes or learns or where == "the learner":
        raise UsageError(
            f"{where} is a {type(part).__name__}, whose contents no state or key would hold; "
            "write the learner as a subclass of pkcore.Rule, or as a NamedTuple of numbers and arrays"
        )


def aligned(rows: int, width: int) -> Array:
    """Zeros that start on a cache line, so that no load straddles two."""
    flat = np.zeros(rows * width + 8)
    return flat[-flat.ctypes.data // 8 % 8 :][: rows * width].reshape(rows, width)
