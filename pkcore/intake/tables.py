"""Arrays, data frames and sparse matrices with a row per trial, as tables that can be sliced by rows.

No library is imported for this: a data frame is whatever has `columns` and `to_numpy`, as pandas' and polars' do.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from operator import length_hint
from typing import Any

import numpy as np

from pkcore.errors import DataError
from pkcore.protocols import Array, Backend

BY_INPUT = ("loss", "factor", "x", "z", "route")
TIMES = re.compile("date|time|duration", re.IGNORECASE)
"""The types that polars would turn into a count of some unit, beside a column of numbers."""


@dataclass(frozen=True)
class Frame:
    """Columns that are named after inputs. NaN marks an empty cell."""

    names: list[str]
    cells: Array

    def __len__(self) -> int:
        return len(self.cells)

    def __getitem__(self, rows: slice) -> "Frame":
        return Frame(self.names, self.cells[rows])


@dataclass(frozen=True)
class Sparse:
    """One of scipy's matrices, by rows, with no entry stored twice. What it does not store is 0."""

    matrix: Any

    def __len__(self) -> int:
        return int(self.matrix.shape[0])

    def __getitem__(self, rows: slice) -> "Sparse":
        return Sparse(self.matrix[rows])


@dataclass(frozen=True)
class Ragged:
    """Rows of any lengths, as decoded from JSON. Row i is items[ends[i] : ends[i + 1]]."""

    items: Array
    ends: Array

    def __len__(self) -> int:
        return len(self.ends) - 1


Table = np.ndarray | Frame | Sparse


def table_of(S: Backend, field: str, given: Any) -> Any:
    """A `Table`, or else a list with an item for each trial."""
    if hasattr(given, "tocsr"):
        if field not in BY_INPUT or given.ndim != 2:
            raise DataError(f"{field} cannot be this sparse matrix; x can be one, with a row for each trial")
        return compressed(given)
    if field in BY_INPUT and (frame := frame_of(S, given)) is not None:
        return frame
    if field == "on" and is_frame(given):
        raise DataError("on lists the inputs that are 1; a data frame with a column for each input is x")
    if hasattr(given, "__array__"):
        array = unmasked(given)
        if array.ndim and (array.ndim > 1 or array.dtype != object):
            return single_column(array) if field == "y" else array
        given = array.tolist()
    if isinstance(given, str | bytes | Mapping) or not isinstance(given, Iterable):
        raise DataError(f"{field} must have a row for each trial")
    return list(given)


def is_frame(given: Any) -> bool:
    return hasattr(given, "to_numpy") and hasattr(given, "columns")


def single_column(y: Array) -> Array:
    if y.size != len(y):
        raise DataError(f"y must have one number for each trial, and its shape is {y.shape}")
    return y.reshape(-1)


def row_as_table(S: Backend, field: str, row: Any) -> Any:
    """A single trial's values, as a table of one row."""
    if not hasattr(row, "shape") or (type(row) is np.ndarray and row.ndim == 1):
        return [row]
    if len(row.shape) == 2:
        if row.shape[0] != 1:
            raise DataError(f"{field} has {row.shape[0]:,} rows, and a trial is one")
        return table_of(S, field, row)
    if hasattr(row, "tocsr"):
        return compressed(row.reshape(1, -1))
    if hasattr(row, "keys"):  # a series of pandas
        return Frame(list(map(str, row.keys())), with_gaps(np.asarray(row))[None])
    return [unmasked(row)]


def unmasked(given: Any) -> Array:
    """What lies under a mask is no value, and must not pass for one."""
    if isinstance(given, np.ndarray) and np.any(getattr(given, "mask", False)):
        return np.where(given.mask, np.nan, given.data)  # type: ignore[attr-defined]
    return np.asarray(given)


def compressed(given: Any) -> Sparse:
    matrix = given.tocsr()
    try:
        matrix.check_format(full_check=True)  # compiled code trusts the indices
    except ValueError as error:
        raise DataError(f"the sparse matrix is damaged: {error}") from None
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    return Sparse(matrix)


def frame_of(S: Backend, given: Any) -> Frame | None:
    """Of a data frame, a structured array, or a mapping of columns."""
    doubles = S.scalar_dtype is np.float64
    if is_frame(given):
        names = list(given.columns)
        if any(TIMES.match(str(kind)) for kind in set(given.dtypes)):
            raise DataError("a column holds times or durations; give a number, in the unit that is meant")
        if len(set(names)) < len(names):
            raise DataError("two columns have the same name")
        # This gives all columns one type, which may round large integers. So other backends go column by column.
        if doubles and (cells := given.to_numpy()).dtype != object:
            return Frame(list(map(str, names)), cells)
    elif isinstance(given, Mapping) or getattr(getattr(given, "dtype", None), "names", None):
        names = list(given if isinstance(given, Mapping) else given.dtype.names)
    else:
        return None
    columns = [with_gaps(column_of(given[name])) for name in names]
    if len({column.shape for column in columns}) != 1 or columns[0].ndim != 1:
        raise DataError("the columns must be of one length, with a number for each trial")
    numeric = doubles and all(column.dtype.kind in "fiub" for column in columns)
    return Frame(list(map(str, names)), np.array(columns, np.float64 if numeric else object).T)


def column_of(given: Any) -> Array:
    return unmasked(given) if hasattr(given, "__array__") else np.array(given, object)


def with_gaps(column: Array) -> Array:
    """NaN for the other ways to write an empty cell: None, and pandas' NA."""
    if column.dtype != object:
        return column
    return np.where([item is None or type(item).__name__ == "NAType" for item in column.flat], np.nan, column)


def numbers_in_a_row(table: Any) -> int:
    """About how many."""
    if isinstance(table, Sparse):
        return int(table.matrix.nnz // len(table))
    return len(table.names) if isinstance(table, Frame) else length_hint(table[0])
