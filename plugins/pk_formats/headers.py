"""Where a table of trials starts. Above its first trial there may be titles, a header, both or neither."""

from collections.abc import Callable
from itertools import chain

from pk_formats.decimals import NUMBER
from pk_formats.tables import Row, Table, folded
from pkcore import DataError, Layout


def start(table: Table, layout: Layout, is_known: Callable[[str], bool]) -> list[str] | None:
    """Start the table at its first trial, and give that trial's cells; None if the table is empty.

    `is_known` says whether a cell is the name of an input or a field. This reads no further than the first trial
    unless it must, so that a live pipe gets its first answer.
    """
    if layout.header:
        return start_with_header(table, layout.header)
    return Search(table, layout, is_known).start()


def start_with_header(table: Table, header: list[str]) -> list[str] | None:
    """With --columns. The file may have the same header too."""
    titles = []
    for row in table.head():
        if folded(row.cells) == folded(header) and not all_numbers(row):
            continue
        if all_numbers(row) or len(row.cells) == len(header) or (row.width == len(header) and any_number(row)):
            table.start(row, header)
            return row.cells
        titles.append(row)
    if titles:
        raise DataError(f"--columns names {len(header)} columns, and line {titles[0].line} has {len(titles[0].cells)}")
    return None


class Search:
    """Reads down to a row that must be data, and then looks for the header among the rows above it."""

    def __init__(self, table: Table, layout: Layout, is_known: Callable[[str], bool]) -> None:
        self.table, self.layout, self.is_known = table, layout, is_known
        self.rows, self.outcome = table.head(), outcome_number(layout)

    def start(self) -> list[str] | None:
        above: list[Row] = []
        for row in self.rows:
            if all_numbers(row) or self.is_positive(row) or (above and self.continues(above[-1], row)):
                return self.start_near(row, above)
            above.append(row)
        if not above:
            return None
        header = max(above, key=lambda row: (self.known(row), len(row.cells)))
        if any_number(header) and not self.known(header):  # the only trial
            return self.start_at(header)
        self.table.start(header)
        return next((row.cells for row in above if row.line > header.line), [])

    def known(self, row: Row) -> int:
        return sum(map(self.is_known, row.cells))

    def is_positive(self, row: Row) -> bool:
        return 0 < self.outcome <= len(row.cells) and row.cells[self.outcome - 1] == self.layout.positive

    def continues(self, last: Row, row: Row) -> bool:
        """Whether `row` is data in the table that `last` belongs to, and not the header under a title."""
        if row.separator != last.separator or len(row.cells) > len(last.cells) or len(last.cells) == 1 < self.outcome:
            return False
        if self.known(last):
            return self.known(row) < self.known(last)
        if self.known(row) or (row.separator == " " and len(row.cells) < len(last.cells)):
            return False
        return any_number(row) or 0 < self.outcome <= len(row.cells) == len(last.cells)

    def start_near(self, data: Row, above: list[Row]) -> list[str]:
        """The header is the row with the most known names or else, unless it is data, the last that is no title."""
        if named := [row for row in above if self.known(row)]:
            self.table.start(max(reversed(named), key=self.known))
            return data.cells
        fitting = [row for row in above if fits(row, data)]
        if not fitting:
            return self.start_at(data)
        if self.is_data(fitting[-1], data):
            return self.start_at(next(filter(any_number, fitting), fitting[-1]))
        self.table.start(fitting[-1])
        return data.cells

    def is_data(self, first: Row, second: Row) -> bool:
        """Whether `first`, which has no known name, is data like the row below it."""
        if any_number(first):
            return True
        if any_number(second) or not self.outcome:
            return False
        # Words above words. A header's are all different, and none comes again in its column.
        recurs = (any(map(str.__eq__, first.cells, row.cells)) for row in chain([second], self.rows))
        if len(set(first.cells)) < len(first.cells) or any(recurs):
            return True
        raise DataError(
            f"line {first.line} may be a header or a trial; if it is a header, give --outcome a name from it, "
            "and if it is a trial, name the columns with --columns"
        )

    def start_at(self, first: Row) -> list[str]:
        """The table has no header of words. Its columns are then called 1, 2, …"""
        if self.is_header_of_numbers(first):
            second = next(self.rows, None)
            self.table.start(first)
            return second.cells if second else []
        expected = len(self.layout.inputs) + bool(self.outcome) + sum(map(str.isdigit, self.layout.carried))
        width = max(len(first.cells), min(first.width, expected))  # its last cells may be empty
        self.table.start(first, numbered(width))
        return first.cells

    def is_header_of_numbers(self, row: Row) -> bool:
        """Such as 0,1,2, which names a family's inputs, and is what pandas writes for columns without names."""
        cells = row.cells if row.cells[0] else row.cells[1:]  # a column of row numbers has no name
        names_inputs = cells == self.layout.inputs[: len(cells) + 1]
        if names_inputs and len(cells) > 2:
            return True
        if names_inputs or (len(cells) > 2 and cells == [str(i) for i in range(len(cells))]):
            raise DataError(
                f"line {row.line} may be a header or a trial; if it is a header, remove it or write words there, "
                "and if it is a trial, name the columns with --columns"
            )
        return False


def fits(row: Row, data: Row) -> bool:
    """Whether the row is wide enough to be in the same table as the data. Any other row above it is a title."""
    if row.separator == " " != data.separator:
        return False
    return len(row.cells) >= len(data.cells) or (row.width == data.width and any_number(row))


def numbered(width: int) -> list[str]:
    return [str(i + 1) for i in range(width)]


def outcome_number(layout: Layout) -> int:
    """--outcome as a column's number, from 1; 0 if it is not a number."""
    column = layout.column or ""
    return int(column) if column.isascii() and column.isdigit() and len(column) < 10 else 0


def all_numbers(row: Row) -> bool:
    return all(NUMBER.fullmatch(cell) for cell in row.cells if cell)


def any_number(row: Row) -> bool:
    return any(map(NUMBER.fullmatch, row.cells))
