"""The way out when a compiled backend's range ends: the same state, in numbers whose exponents have no end."""

from typing import Any

import numpy as np

from pkcore.arrays import arrays
from pkcore.protocols import Array


def widened(S: Any, to: Any, array: Array) -> Array:
    """Weights or scalars of `S`. Whole numbers and flags stay as they are."""
    if array.dtype.kind not in "cf":
        return array
    convert = (lambda a: S.precise(to.context, a)) if array.dtype.kind == "c" else to.context.mpf
    return np.fromiter(map(convert, array.ravel().tolist()), object, array.size).reshape(array.shape)


def carry(S: Any, to: Any, old: Any, new: Any) -> None:
    """Copy the state within `old` to its place within `new`. Constants stay as a restored state would find them."""
    for (_, source), (_, target) in zip(arrays(old), arrays(new), strict=True):
        target[...] = widened(S, to, source)
