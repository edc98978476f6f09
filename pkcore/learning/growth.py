"""Compiled code cannot allocate. A learner whose state grows raises `Full`, and has a method `grown`."""

import numpy as np

from pkcore.protocols import Array


def doubled(array: Array) -> Array:
    """A copy with twice the rows; the new ones are zero."""
    larger = np.zeros((2 * len(array), *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    return larger
