"""From the values per input that users give, as arrays or by name, to checked scalars."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import msgspec
import numpy as np

from pkcore.errors import DataError, listing
from pkcore.names import Names
from pkcore.protocols import Array, Backend

NO_INPUTS = np.empty(0, np.int64)
TAGGED_DOUBLE = np.dtype([("tag", "u1"), ("x", ">f8")])


def scalars(S: Backend, values: Any) -> Array:
    """One row of numbers, or of their texts."""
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


def is_row(values: Any) -> bool:
    return values.ndim == 1 if isinstance(values, np.ndarray) else isinstance(values, list | tuple)


def by_input(field: str, values: Any, inputs: Names, sparse: bool) -> tuple[Sequence[int], Any]:
    """(at, literals) of one trial. `at` is empty if every input has its value, in order."""
    if isinstance(values, Mapping) or hasattr(values, "keys"):
        names, literals = list(map(str, values.keys())), [value for _, value in values.items()]
        at = inputs.positions(names)
        if len(set(at)) < len(at):
            raise DataError(f"{field} names an input twice")
        if len(at) < len(inputs) and not sparse:
            given = set(names)
            raise DataError(
                f"{field} leaves out {listing((name for name in inputs if name not in given), 5)}; "
                "if they should count as a loss of 0 or a factor of 1, use --missing neutral"
            )
        return at, literals
    if not is_row(values):
        raise DataError(f"{field} must be an array with a number for each input, or an object by name")
    if len(values) != len(inputs):
        raise DataError(f"{field} has {len(values):,} values, but the graph has {len(inputs):,} inputs")
    return (), values
