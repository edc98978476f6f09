"""From the values per input that users give, as arrays or by name, to checked scalars."""

import struct
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from pkcore.errors import DataError, listing
from pkcore.names import Names
from pkcore.protocols import Array, Backend

NO_INPUTS = np.empty(0, np.int64)


def scalars(S: Backend, values: Any, typed: bool = False) -> Array:
    """One row. With `typed`, a decoder has already refused true and false, which would pack as 1 and 0."""
    if S.scalar_dtype is np.float64:
        if isinstance(values, np.ndarray) and values.dtype.kind in "fiu":
            return finite(np.require(values, np.float64, ["C", "W"]))
        if typed or set(map(type, values)) <= {float, int}:
            try:
                return finite(np.frombuffer(bytearray(struct.pack(f"{len(values)}d", *values))))
            except (struct.error, OverflowError):
                pass  # fractions, or a fault that `number` will name
    return np.fromiter(map(S.number, values), S.scalar_dtype, len(values))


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
