"""A field's values per input, for many trials at once: from tables, or from arrays and objects by name."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any, NamedTuple

import msgspec
import numpy as np

from pkcore.errors import DataError, listing
from pkcore.intake.tables import Frame, Sparse, Table, row_as_table
from pkcore.intake.values import packed, scalars
from pkcore.intake.vocabulary import Vocabulary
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


class RowReader:
    """Reads one field. `sparse` lets a row leave inputs out; `missing` says what that means, and allows empty cells."""

    def __init__(self, S: Backend, inputs: Names, field: str, sparse: bool, missing: str | None = None) -> None:
        self.S, self.inputs, self.field, self.sparse, self.missing = S, inputs, field, sparse, missing
        self.skips_zeros = field not in ("factor", "route") and missing in (None, "neutral")
        """Whether an input that is left out counts as 0."""

    def read(self, rows: Any) -> Rows:
        """A table, or a list with an array, an object or ABSENT for each trial."""
        if isinstance(rows, list) and len(rows) == 1:
            rows = row_as_table(self.S, self.field, rows[0])
        if len(rows) == 0:
            return Rows(scalars(self.S, []), ends((), 0), NO_INPUTS, ends((), 0))
        if isinstance(rows, Frame):
            return self.frame(rows)
        if isinstance(rows, Sparse):
            return self.compressed(rows.matrix)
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
                raise self.left_out(row.keys())
        single = len(rows) == 1 and isinstance(literals[0], list | np.ndarray)
        x = self.scalars(literals[0] if single else list(chain.from_iterable(literals)))
        return Rows(x, ends(map(len, literals), len(rows)), at, at_ends)

    def left_out(self, names: Iterable[Any]) -> DataError:
        given = set(map(str, names))
        absent = listing((name for name in self.inputs if name not in given), 5)
        if self.field == "route":
            return DataError(f"route leaves out {absent}; it must cover every edge")
        neutral = int(self.field == "factor")
        return DataError(f"{self.field} leaves out {absent}; to count them as {neutral}, use --missing neutral")

    def scalars(self, values: Any) -> Array:
        """An array of booleans is a usual way to hold features, but as losses or factors it is a slip."""
        if self.field in ("x", "z") and isinstance(values, np.ndarray):
            if values.dtype == bool:
                values = values.astype(np.uint8)
            elif values.dtype == object:
                values = [int(item) if isinstance(item, bool | np.bool_) else item for item in values]
        return scalars(self.S, values)

    def positions(self, rows: Sequence[Any]) -> tuple[Array, Array]:
        first = list(rows[0])
        if len(rows) > 1 and all(map(first.__eq__, map(list, rows))):  # as a program writes them
            at, _ = self.positions(rows[:1])
            return np.tile(at, len(rows)), np.arange(len(rows) + 1) * len(at)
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
        self.check_width(len(row))
        return (), row

    def check_width(self, width: int) -> None:
        if isinstance(self.inputs, Vocabulary):
            raise DataError(f"with open names, {self.field} must be an object")
        if width != len(self.inputs):
            raise DataError(f"{self.field} has {width:,} values, but the graph has {len(self.inputs):,} inputs")

    def table(self, table: Array) -> Rows:
        count, width = table.shape
        self.check_width(width)
        x = self.scalars(table.reshape(-1))
        return Rows(x, np.arange(count + 1) * width, NO_INPUTS, np.zeros(count + 1, np.int64))

    def compressed(self, matrix: Any) -> Rows:
        self.check_width(matrix.shape[1])
        if not self.skips_zeros:
            return self.table(matrix.toarray())
        row_ends = matrix.indptr.astype(np.int64)
        return Rows(self.scalars(matrix.data), row_ends, matrix.indices.astype(np.int64), row_ends)

    def frame(self, frame: Frame) -> Rows:
        at, cells = self.columns(frame.names), frame.cells
        if len(at) < len(self.inputs) and not self.sparse:
            raise self.left_out(frame.names)
        order = np.argsort(at)
        if (np.diff(at) < 0).any():
            at, cells = at[order], cells[:, order]
        filled = cells == cells
        if filled.all() and len(at) == len(self.inputs) and not isinstance(self.inputs, Vocabulary):
            return self.table(cells)
        if not (self.missing or filled.all()):
            name = frame.names[order[np.argmin(filled.all(axis=0))]]
            advice = "; fill it, or give a Model `missing`" * (self.field != "route")
            raise DataError(f"{self.field} has an empty cell in the column {name!r}{advice}")
        # A full row is an array here too, so that its rounding does not depend on the rows beside it.
        named = filled & (filled.sum(axis=1) < len(self.inputs))[:, None]
        x_ends, at_ends = (np.concatenate([[0], np.cumsum(marks.sum(axis=1))]) for marks in (filled, named))
        return Rows(self.scalars(cells[filled]), x_ends, np.broadcast_to(at, cells.shape)[named], at_ends)

    def columns(self, names: list[str]) -> Array:
        if len(set(names)) < len(names):
            raise DataError(f"{self.field} names an input twice")
        try:
            return self.inputs.positions(names)
        except DataError as error:
            if isinstance(self.inputs.names, range) and len(names) == len(self.inputs):
                raise DataError(f"{error}. To name a family's inputs, use pkcore.graph(spec, inputs=columns)") from None
            raise

    def dense(self, rows: Any, absent: int) -> Array:
        """The rows as a full table, with 0 for a left-out input, and `absent` throughout a row that is ABSENT."""
        (x, x_ends, at, at_ends), width = self.read(rows), len(self.inputs)
        if not len(at) and len(x) == len(rows) * width:
            return x.reshape(len(rows), width)
        table = np.empty((len(rows), width), self.S.scalar_dtype)
        table.fill(self.S.ratio(self.S.zero, self.S.one))  # a bare semiring's zero and one need not be 0 and 1
        lengths, named = np.diff(x_ends), np.diff(at_ends)
        by_name = np.repeat(named > 0, lengths)
        table[np.repeat(np.arange(len(rows)), named), at] = x[by_name]
        table[lengths > named] = x[~by_name].reshape(-1, width)
        if not isinstance(rows, Table):
            filler = np.fromiter([self.S.ratio(self.S.one if absent else self.S.zero, self.S.one)], table.dtype)
            table[[row is ABSENT for row in rows]] = filler
        return table
