"""The field `on`: the inputs that are 1, by position or by name."""

from array import array
from itertools import chain
from typing import Any

import numpy as np

from pkcore import jit
from pkcore.errors import DataError
from pkcore.learning.rows import Rows, ends
from pkcore.learning.vocabulary import Vocabulary
from pkcore.names import Names
from pkcore.protocols import Array, Backend


class OnReader:
    def __init__(self, S: Backend, inputs: Names) -> None:
        self.S, self.inputs, self.seen, self.once = S, inputs, np.zeros(len(inputs), bool), jit.Tiered(once)

    def read(self, rows: Any) -> Rows:
        items: Any
        if isinstance(rows, np.ndarray) and rows.ndim == 2:
            items, at_ends = rows.reshape(-1), np.arange(len(rows) + 1) * rows.shape[1]
        elif set(map(type, rows)) <= {list, tuple, np.ndarray}:
            items, at_ends = list(chain.from_iterable(rows)), ends(map(len, rows), len(rows))
        else:
            raise DataError("on must be an array of the inputs that are 1")
        at = self.positions(items)
        at = at[: self.once(len(at) / 10, at, at_ends, self.seen)]
        return Rows(np.full(len(at), self.S.number(1), self.S.scalar_dtype), at_ends, at, at_ends)

    def positions(self, items: Any) -> Array:
        if not isinstance(self.inputs, Vocabulary) and len(items) and not isinstance(items[0], bool | np.bool_):
            try:
                whole = isinstance(items, np.ndarray) and items.dtype.kind in "iu"
                at = items.astype(np.int64) if whole else np.frombuffer(array("q", list(items)), np.int64)
                if at.min() >= 0 and at.max() < len(self.inputs):
                    return at
            except (TypeError, OverflowError):
                pass  # there are names, or a fault that `name` will find
        return self.inputs.positions(items if set(map(type, items)) == {str} else list(map(self.name, items)))

    def name(self, item: Any) -> str:
        whole = isinstance(item, int | np.integer) and not isinstance(item, bool)
        if isinstance(item, str) or (whole and isinstance(self.inputs, Vocabulary)):
            return str(item)
        if not (whole and 0 <= item < len(self.inputs)):
            raise DataError(f"on holds {item}, which is neither a name nor a position from 0 to {len(self.inputs) - 1}")
        return str(self.inputs[item])


def once(at: Array, ends: Array, seen: Array) -> int:
    """Drop each row's repeats, in place: a word that occurs twice is on, and no more. Returns how many are left."""
    start = kept = 0
    for row in range(1, len(ends)):
        for j in range(start, ends[row]):
            i = at[j]
            at[kept] = i
            kept += 0 if seen[i] else 1
            seen[i] = True
        for j in range(ends[row - 1], kept):
            seen[at[j]] = False
        start, ends[row] = ends[row], kept
    return kept
