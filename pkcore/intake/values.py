"""Converts the numbers that users give to a backend's scalars, and checks them."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import msgspec
import numpy as np

from pkcore.errors import DataError
from pkcore.protocols import Array, Backend

TAGGED_DOUBLE = np.dtype([("tag", "u1"), ("x", ">f8")])


def scalars(S: Backend, values: Any) -> Array:
    """A row of numbers, or of their texts, as an array of scalars."""
    if isinstance(values, np.ndarray) and values.dtype.kind in "mM":
        raise DataError("a time or a duration is not a number; give one, in the unit that is meant")
    if S.scalar_dtype is np.float64:
        if isinstance(values, np.ndarray) and values.dtype.kind in "fiu":
            return finite(np.require(values, np.float64, ["C", "W"]))
        if (table := packed([values], len(values))) is not None:
            return finite(table[0])
        if set(map(type, values)) <= {float, int}:
            with suppress(OverflowError):  # which `number` will name
                return finite(np.array(values, np.float64))
    return np.fromiter(map(S.number, values), S.scalar_dtype, len(values))


def packed(rows: Sequence[Any], width: int) -> Array | None:
    """Lists of `width` floats as a table; None if there is anything else among them.

    MessagePack writes each float as a tag and 8 bytes, and does so five times as fast as NumPy reads a list.
    """
    try:
        if set(map(len, rows)) != {width} or width == 0:
            return None
        data = msgspec.msgpack.encode(rows)
    except (TypeError, OverflowError, UnicodeError):
        return None
    start, header = (1 if count < 2**4 else 3 if count < 2**16 else 5 for count in (len(rows), width))
    if len(data) != start + len(rows) * (header + 9 * width):
        return None
    cells = np.ndarray((len(rows), width), TAGGED_DOUBLE, data, start + header, (header + 9 * width, 9))
    return cells["x"].astype(np.float64) if (cells["tag"] == 0xCB).all() else None


def finite(x: Array) -> Array:
    if not np.isfinite(x).all():
        raise DataError(f"{x[~np.isfinite(x)][0]} is not a finite number")
    return x
