"""A field's values per input, for many trials at once: from arrays, from objects by name, or from `on`."""

from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

import msgspec
import numpy as np

from pkcore.errors import DataError, listing
from pkcore.learning.values import packed, scalars
from pkcore.learning.vocabulary import Vocabulary
from pkcore.names import Names
from pkcore.protocols import Array, Backend

ABSENT = msgspec.UNSET
NO_INPUTS = np.empty(0, np.int64)


class Rows(NamedTuple):
    """Row i has the values x[x_ends[i] : x_ends[i + 1]], and likewise for `at`, of which a full array has none."""

    x: Array
    x_ends: Array
    at: Array
    at_ends: Array


def ends(lengths: Any, count: int) -> Array:
    return np.cumsum(np.fromiter(chain([0], lengths), np.int64, count + 1))


def listed(items: Any) -> Any:
    """A row per trial. A data frame goes by its columns' names, and a series by position."""
    if hasattr(items, "columns"):
        return items.to_dict("records")
    if hasattr(items, "toarray"):
        return items.toarray()
    return items if isinstance(items, np.ndarray) else list(items)


class RowReader:
    def __init__(self, S: Backend, inputs: Names, field: str, sparse: bool) -> None:
        self.S, self.inputs, self.field, self.sparse = S, inputs, field, sparse

    def read(self, rows: Any) -> Rows:
        """A table, or a list with an array, an object or ABSENT for each trial."""
        if len(rows) == 0:
            return Rows(scalars(self.S, []), ends((), 0), NO_INPUTS, ends((), 0))
        if isinstance(rows, np.ndarray) and rows.ndim == 2:
            return self.table(rows)
        if self.S.scalar_dtype is np.float64 and (table := packed(rows, len(self.inputs))) is not None:
            return self.table(table)
        literals: Sequence[Any]
        if set(map(type, rows)) == {dict}:
            names, literals = rows, list(map(dict.values, rows))
        else:
            names, literals = zip(*map(self.parts, rows), strict=True)
        at, at_ends = self.positions(names)
        for row in () if self.sparse else rows:
            if hasattr(row, "keys") and len(row) < len(self.inputs):
                given = set(map(str, row.keys()))
                raise DataError(
                    f"{self.field} leaves out {listing((name for name in self.inputs if name not in given), 5)}; "
                    + (
                        "it must cover every edge"
                        if self.field == "route"
                        else f"to count them as {int(self.field == 'factor')}, use --missing neutral"
                    )
                )
        single = len(rows) == 1 and isinstance(literals[0], list | np.ndarray)
        x = scalars(self.S, literals[0] if single else list(chain.from_iterable(literals)))
        return Rows(x, ends(map(len, literals), len(rows)), at, at_ends)

    def positions(self, rows: Sequence[Any]) -> tuple[Array, Array]:
        names = list(chain.from_iterable(rows))
        if set(map(type, names)) - {str}:  # a JSON object's keys are all text, and differ
            names = list(map(str, names))
            if any(len(set(map(str, row))) < len(row) for row in rows):
                raise DataError(f"{self.field} names an input twice")
        return self.inputs.positions(names), ends(map(len, rows), len(rows))

    def parts(self, row: Any) -> tuple[Any, Any]:
        if row is ABSENT:
            return (), ()
        if hasattr(row, "keys"):
            if len(set(row.keys())) < len(row):
                raise DataError(f"{self.field} names an input twice")
            return list(row.keys()), [value for _, value in row.items()]
        if not (row.ndim == 1 if isinstance(row, np.ndarray) else isinstance(row, list | tuple)):
            raise DataError(f"{self.field} must be an array with a number for each input, or an object by name")
        if isinstance(self.inputs, Vocabulary):
            raise DataError(f"with open names, {self.field} must be an object")
        if len(row) != len(self.inputs):
            raise DataError(f"{self.field} has {len(row):,} values, but the graph has {len(self.inputs):,} inputs")
        return (), row

    def table(self, table: Array) -> Rows:
        count, width = table.shape
        self.parts(table[0])
        return Rows(
            scalars(self.S, table.reshape(-1)), np.arange(count + 1) * width, NO_INPUTS, np.zeros(count + 1, np.int64)
        )

    def dense(self, rows: Any, absent: int) -> Array:
        """As a table, with 0 for an input that is left out, and `absent` throughout a row that is."""
        x, x_ends, at, at_ends = self.read(rows)
        if not len(at) and len(x) == len(rows) * len(self.inputs):
            return x.reshape(len(rows), len(self.inputs))
        table = np.full((len(rows), len(self.inputs)), self.S.number(0), self.S.scalar_dtype)
        for i, row in enumerate(rows):
            values, places = x[x_ends[i] : x_ends[i + 1]], at[at_ends[i] : at_ends[i + 1]]
            table[i, places if len(places) else slice(len(values))] = values
            if row is ABSENT:
                table[i] = self.S.number(absent)
        return table
