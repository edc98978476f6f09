"""The field `on`: the inputs that are 1, by position or by name."""

from itertools import chain
from typing import Any

import numpy as np

from pkcore import jit
from pkcore.errors import DataError
from pkcore.intake.rows import Rows, ends
from pkcore.intake.tables import Ragged
from pkcore.intake.vocabulary import Vocabulary
from pkcore.names import Names
from pkcore.protocols import Array, Backend


class OnReader:
    def __init__(self, S: Backend, inputs: Names) -> None:
        self.S, self.inputs, self.seen, self.once = S, inputs, np.zeros(len(inputs), bool), jit.Tiered(once)

    def read(self, rows: Any) -> Rows:
        items: Any
        if isinstance(rows, Ragged):
            items, at_ends = rows.items, rows.ends
        elif isinstance(rows, np.ndarray) and rows.ndim == 2:
            items, at_ends = rows.reshape(-1), np.arange(len(rows) + 1) * rows.shape[1]
        else:
            items, at_ends = flattened(rows)
        at = self.positions(items)
        at = at[: self.once(len(at) / 10, at, at_ends, self.seen)]
        return Rows(np.full(len(at), self.S.number(1), self.S.scalar_dtype), at_ends, at, at_ends)

    def positions(self, items: Any) -> Array:
        kinds = {items.dtype.type} if isinstance(items, np.ndarray) else set(map(type, items))
        if len(items) and not isinstance(self.inputs, Vocabulary) and all(np.dtype(k).kind in "iu" for k in kinds):
            at = np.asarray(items)
            if at.min() >= 0 and at.max() < len(self.inputs):
                return at.astype(np.int64)
        return self.inputs.positions(items if kinds == {str} else list(map(self.name, items)))

    def name(self, item: Any) -> str:
        whole = isinstance(item, int | np.integer) and not isinstance(item, bool)
        if isinstance(item, str) or (whole and isinstance(self.inputs, Vocabulary)):
            return str(item)
        if not (whole and 0 <= item < len(self.inputs)):
            raise DataError(f"on holds {item}, which is neither a name nor a position from 0 to {len(self.inputs) - 1}")
        return str(self.inputs[item])


def flattened(rows: Any) -> tuple[list[Any], Array]:
    if not set(map(type, rows)) <= {list, tuple, np.ndarray}:
        raise DataError("on must be an array of the inputs that are 1")
    return list(chain.from_iterable(rows)), ends(map(len, rows), len(rows))


def once(at: Array, ends: Array, seen: Array) -> int:
    """Drop each row's repeats, in place: a word that occurs twice is on, and no more. Returns how many are left."""
    start = kept = 0
    for row in range(1, len(ends)):
        for j in range(start, ends[row]):
            if not seen[at[j]]:
                seen[at[j]], at[kept] = True, at[j]
                kept += 1
        for j in range(ends[row - 1], kept):
            seen[at[j]] = False
        start, ends[row] = ends[row], kept
    return kept
