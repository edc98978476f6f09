"""Trials as the rows of a table."""

import re
import unicodedata
from collections.abc import Iterator
from typing import Any, BinaryIO

from msgspec import Raw

from pk_formats import headers
from pk_formats.columns import Columns, KnownNames
from pk_formats.decimals import JSON_NUMBER, NUMBER, Decimals
from pk_formats.outcomes import TRUTHS, outcome_reader
from pk_formats.tables import Table
from pk_formats.text import decoded
from pkcore import DataError, Layout

TOTALS = {"total", "totals", "grand total", "subtotal", "sum", "mean", "average"}
NOT_A_NUMBER = {"", "na", "n/a", "nan", "inf"}
"""What may stand in a column of numbers, and so does not show that the column holds words."""


def read(file: BinaryIO, layout: Layout) -> Iterator[tuple[int, dict[str, Any] | DataError]]:
    """A row per trial and a column per input, beside the outcome and the columns that are kept."""
    with decoded(file) as text:
        table, known = Table(text), KnownNames(layout)
        if (first := headers.start(table, layout, known.is_known)) is None:
            return
        try:
            reader = RowReader(layout, known, table, first[: len(table.header)])
        except DataError as error:
            raise DataError(f"line {max(table.line, 1)}: {error}") from None
        for line, cells in table.rows():
            try:
                yield line, cells if isinstance(cells, DataError) else reader.trial(cells)
            except DataError as error:
                yield line, error


class RowReader:
    """Makes a trial of each row. `first` is the table's first trial."""

    def __init__(self, layout: Layout, known: KnownNames, table: Table, first: list[str]) -> None:
        self.layout, self.decimals = layout, Decimals(table.separator)
        self.outcome = outcome_reader(layout, self.decimals.with_point)
        self.truths = TRUTHS if layout.outcome == "binary" and not layout.open else {}
        words = {i for i, cell in enumerate(first) if self.is_word(cell)}
        self.columns = columns = Columns(layout, known, table.header, words)
        self.complete = not layout.open and len(columns.inputs) == len(layout.inputs)
        # The columns of dates or row numbers, where a spreadsheet's last row may say Total.
        self.counters = [
            i
            for i, cell in enumerate(first)
            if re.search(r"\d", cell) and (i in columns.carried or not table.header[i])
        ]
        self.first_cells: dict[int, str] = {}
        """With --open, each column's first value, which shows whether it holds numbers or categories."""

    def is_word(self, cell: str) -> bool:
        return not (NUMBER.fullmatch(cell) or cell.casefold() in NOT_A_NUMBER or cell.casefold() in self.truths)

    def trial(self, cells: list[str]) -> dict[str, Any]:
        columns = self.columns
        if len(cells) < len(columns.header):
            raise DataError(f"{len(cells)} cells under a header of {len(columns.header)}")
        if any(cells[i].casefold().rstrip(":") in TOTALS for i in self.counters):
            raise DataError("this row sums up the others, and is not a trial; remove it")
        trial = {field: carried(field, cells[i]) for i, field in columns.carried.items() if cells[i]}
        if field := self.layout.values:
            given = [cells[i] for i in columns.inputs]
            # An empty row is an x of zeros, but it is no loss or factor, and late feedback has no x.
            if any(given) or (field == "x" and "for" not in trial):
                trial[field] = self.values(given)
        if columns.outcome is not None and (label := cells[columns.outcome]):
            self.decimals.observe([label])
            trial["y"] = self.outcome(label)
        return trial

    def values(self, cells: list[str]) -> Raw | dict[str, Any]:
        if self.complete and (array := self.decimals.array(cells)) is not None:
            return array
        self.decimals.observe(cells)
        return dict(self.value(i, cell) for i, cell in zip(self.columns.inputs, cells, strict=True) if cell)

    def value(self, i: int, cell: str) -> tuple[str, Any]:
        """The input that this cell of column i sets, and its value."""
        name = self.columns.inputs[i]
        if self.layout.open and self.layout.values == "x" and self.is_category(i, cell):
            return unicodedata.normalize("NFC", f"{name}={cell}"), 1
        if cell.casefold() in self.truths:
            return name, self.truths[cell.casefold()]
        try:
            return name, self.decimals.number(cell)
        except DataError as error:
            raise DataError(f"in the column {self.columns.header[i]}, {error}{self.advice(i)}") from None

    def is_category(self, i: int, cell: str) -> bool:
        first = self.first_cells.setdefault(i, cell)
        if (is_word := not NUMBER.fullmatch(cell)) != (not NUMBER.fullmatch(first)):
            raise DataError(
                f"the column {self.columns.header[i]} has both numbers and words: first {first!r}, and here {cell!r}; "
                "leave a missing value empty, and write each category as a word"
            )
        return is_word

    def advice(self, i: int) -> str:
        if i not in self.columns.words:
            return ""
        categories = "; if it holds categories, add --open, with a large n" if self.layout.values == "x" else ""
        return f"; if the column is not an input, add {self.columns.keep([i])}{categories}"


def carried(field: str, cell: str) -> Any:
    if field != "hold":
        return Raw(cell) if JSON_NUMBER.fullmatch(cell) else cell
    if (truth := (TRUTHS | {"1": 1, "0": 0}).get(cell.casefold())) is None:
        raise DataError(f"hold must be true or false, not {cell!r}")
    return bool(truth)
