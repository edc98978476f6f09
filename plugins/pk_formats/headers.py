"""Where a table of trials starts, and whether it has a header."""

from collections.abc import Callable, Iterator

from pk_formats.decimals import NUMBER
from pk_formats.tables import Row, Table, folded
from pkcore import DataError, Layout


def find(table: Table, layout: Layout, known: Callable[[str], bool]) -> Row | None:
    """Start the table at its first trial, and give that row; None if there is none. `known` tells a column's name.

    This reads no further than that row unless it must, so that a live pipe gets its first answer.
    """
    head, above = table.head(), list[Row]()
    for row in head:
        if layout.header:
            if folded(row.cells) != folded(layout.header) or numeric(row):
                if len(row.cells) == len(layout.header) or numeric(row):
                    table.start(row, layout.header)
                    return row
                above.append(row)
            continue
        if numeric(row) and not above and row.cells == list(layout.inputs[: len(row.cells) + 1]):
            if len(row.cells) < 3:
                raise DataError(
                    f"line {row.line} may be a header or a trial; if it is a header, write words there, "
                    f"and if it is a trial, add --columns {','.join(row.cells)}"
                )
        elif numeric(row) or is_positive(row, layout) or (above and follows(row, above[-1], known, numbered(layout))):
            return begin(table, layout, known, above, row, head)
        above.append(row)
    if above and layout.header:
        raise DataError(
            f"--columns names {len(layout.header)} columns, and line {above[0].line} has {len(above[0].cells)}"
        )
    if above:
        header = max(above, key=lambda row: (sum(map(known, row.cells)), len(row.cells)))
        table.start(header)
        return next((row for row in above if row.line > header.line), header._replace(cells=[]))
    return None


def begin(
    table: Table, layout: Layout, known: Callable[[str], bool], above: list[Row], row: Row, below: Iterator[Row]
) -> Row:
    """`row` is a trial. Of the rows above it, one may be the header, or the last may be a trial too."""
    named = [other for other in above if any(map(known, other.cells))]
    wide = [
        other for other in above if len(other.cells) >= len(row.cells) and other.separator in (row.separator, *",;\t|")
    ]
    if header := max(reversed(named or wide), key=lambda other: sum(map(known, other.cells)), default=None):
        if named or not is_trial(header, row, below, layout):
            table.start(header)
            return row
        row = header
    # The first trial's last cells may be empty.
    width = min(len(layout.inputs) + bool(numbered(layout)), table.taken[row.line - 1].count(row.separator) + 1)
    table.start(row, [str(i + 1) for i in range(max(len(row.cells), width))])
    return row


def is_trial(first: Row, second: Row, below: Iterator[Row], layout: Layout) -> bool:
    if any(map(NUMBER.fullmatch, first.cells)):
        return True
    if any(map(NUMBER.fullmatch, second.cells)) or not numbered(layout):
        return False
    # Words above words. A header's are all different, and none comes again in its column.
    if len(set(first.cells)) < len(first.cells) or any(
        any(map(str.__eq__, first.cells, row.cells)) for rows in ([second], below) for row in rows
    ):
        return True
    raise DataError(
        f"line {first.line} may be a header or a trial; if it is a header, give --outcome a name from it, "
        "and if it is a trial, name the columns with --columns"
    )


def follows(row: Row, last: Row, known: Callable[[str], bool], outcome: int) -> bool:
    """Whether this is a row of the table that `last` is in, and not its header under a title."""
    if row.separator != last.separator or len(row.cells) > len(last.cells) or len(last.cells) == 1 < outcome:
        return False
    if any(map(known, last.cells)):
        return sum(map(known, row.cells)) < sum(map(known, last.cells))
    if any(map(known, row.cells)) or (row.separator == " " and len(row.cells) < len(last.cells)):
        return False
    return any(map(NUMBER.fullmatch, row.cells)) or 0 < outcome <= len(row.cells) == len(last.cells)


def numbered(layout: Layout) -> int:
    """--outcome as a column's number, from 1; or else 0."""
    column = layout.column or ""
    return int(column) if column.isascii() and column.isdigit() and len(column) < 10 else 0


def is_positive(row: Row, layout: Layout) -> bool:
    return 0 < numbered(layout) <= len(row.cells) and row.cells[numbered(layout) - 1] == layout.positive


def numeric(row: Row) -> bool:
    return all(map(NUMBER.fullmatch, filter(None, row.cells)))
