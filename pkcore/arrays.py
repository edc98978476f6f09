"""A learner's state is the arrays within its tuples, less those that are marked `transient`.

A transient array is scratch space, or a constant that the learner's factory makes again.
"""

from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import numpy as np

from pkcore.protocols import Array

T = TypeVar("T", bound=type)


def transient(*fields: str) -> Callable[[T], T]:
    """Marks fields of a `NamedTuple` as no part of the state."""

    def mark(kind: Any) -> Any:
        kind.transient = fields
        return kind

    return mark


def arrays(value: Any, name: str = "") -> Iterator[tuple[str, Array]]:
    """Each under a name such as ".W.B"."""
    if isinstance(value, np.ndarray):
        yield name, value
    elif isinstance(value, tuple | list):
        for field, item in zip(getattr(value, "_fields", range(len(value))), value, strict=True):
            if field not in getattr(value, "transient", ()):
                yield from arrays(item, f"{name}.{field}")
