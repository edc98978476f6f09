"""The way out when a compiled backend's range ends: the same state, in numbers whose exponents have no end."""

from typing import Any

import numpy as np

from pkcore.protocols import Array


def widened(S: Any, to: Any, array: Array) -> Array:
    """Weights or scalars of `S`. Whole numbers and flags stay as they are."""
    if array.dtype.kind not in "cf":
        return array
    convert = (lambda a: S.precise(to.context, a)) if array.dtype.kind == "c" else to.context.mpf
    return np.fromiter(map(convert, array.ravel().tolist()), object, array.size).reshape(array.shape)


def carry(S: Any, to: Any, old: Any, new: Any) -> None:
    """Copy each array within `old` to its place within `new`, which has the same shape."""
    if isinstance(new, np.ndarray):
        new[...] = widened(S, to, old)
    elif isinstance(new, tuple | list):
        for pair in zip(old, new, strict=True):
            carry(S, to, *pair)
