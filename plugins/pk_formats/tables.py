"""Tables as people save them: under a title, with any usual separator, and with empty rows."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple, TextIO

from pk_formats.text import NOT_UTF8, is_utf8, read_line
from pkcore import DataError

SEPARATORS = "\t;,| "  # the first two come before the comma, which may be a decimal mark
COMMENT_MARK = re.compile(r"^# (?=[^\W\d])")  # NumPy, for one, writes it before a header
RULER = re.compile(r"[| :]*--+(?:[ :]*[|+][ :]*--+)+[| :]*\n?")  # under the header in Markdown, and from databases
HEAD_LINES = 200
BLOCK_CHARACTERS = 2**16
Block = tuple[Sequence[int], Sequence[Sequence[str]]]
"""Some rows: their line numbers, and their cells by column."""


class Row(NamedTuple):
    """A line near the top of a file, which may be a title, the header or data."""

    line: int
    separator: str
    cells: list[str]
    """Without the empty ones at its end."""
    width: int
    """With them."""


class Table:
    """Look through its `head` for the header, `start` there, and read the `rows` or `blocks` below."""

    def __init__(self, text: TextIO) -> None:
        self.text, self.line = text, 0
        self.recent: list[str] = []
        """The lines that `rewind` can go back over."""
        self.unread: deque[str] = deque()
        """Those that it has gone back over."""
        self.repeated_at = 0
        """The last line that was passed over as a repeat of the header."""

    def lines(self) -> Iterator[str]:
        while line := self.unread.popleft() if self.unread else read_line(self.text, self.line + 1):
            self.line += 1
            self.recent.append(line)
            yield "\n" if self.line <= HEAD_LINES and RULER.fullmatch(line) else line

    def rewind(self, line: int) -> None:
        """Go back to just below that line."""
        while self.line > line:
            self.unread.appendleft(self.recent.pop())
            self.line -= 1

    def head(self) -> Iterator[Row]:
        """The first rows that are not empty, each split at the separator that it seems to have."""
        sniffer = csv.Sniffer()
        sniffer.preferred = list(SEPARATORS)
        for line in islice(self.lines(), HEAD_LINES):
            if self.line == 1 and not is_utf8(line):
                raise DataError(f"line 1: {NOT_UTF8}")
            line, separator = COMMENT_MARK.sub("", line.strip("\n ")), ","
            with suppress(csv.Error):  # a single cell has no separator
                separator = sniffer.sniff(line[:1000], SEPARATORS).delimiter
            with suppress(csv.Error):
                cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
                if filled := trimmed([cell.strip(" \t\xa0\ufeff") for cell in cells]):
                    yield Row(self.line, separator, filled, len(cells))

    def start(self, row: Row, header: list[str] | None = None) -> None:
        """Below this row, which is the header; or, if the header is given, at this row."""
        self.separator, self.header = row.separator, header or row.cells
        self.rewind(row.line - 1 if header else row.line)
        if not is_utf8("".join(self.header)):
            raise DataError(f"line {row.line}: {NOT_UTF8}")
        # Joined files repeat their header. A header of numbers could not be told from a row.
        has_letters = any(map(str.isalpha, "".join(self.header)))
        self.repeat = folded(self.header) if has_letters else [""]

    def split(self, lines: Iterable[str]) -> Iterator[list[str]]:
        if self.separator == " ":
            lines = (line.lstrip(" ") for line in lines)
        return csv.reader(lines, delimiter=self.separator, skipinitialspace=True, strict=True)

    def rows(self) -> Iterator[tuple[int, list[str] | DataError]]:
        """Each row's first line, and its cells, which may be fewer than the header's."""
        reader, width = self.split(self.lines()), len(self.header)
        while True:
            first, self.recent = self.line + 1, []
            try:
                cells = list(map(str.strip, next(reader)))
            except StopIteration:
                return
            except csv.Error as error:
                self.rewind(first)  # a stray quote must not swallow the rows below it
                reader = self.split(self.lines())
                yield first, DataError(f"{error}; look for a stray quotation mark")
                continue
            if not all(map(is_utf8, self.recent)):
                yield first, DataError(NOT_UTF8)
            elif any(cells[width:]):
                yield first, DataError(f"{len(trimmed(cells))} cells under a header of {width}")
            elif not any(cells):
                continue
            elif cells[0].lstrip("\ufeff").casefold() == self.repeat[0] and folded(cells[1:width]) == self.repeat[1:]:
                self.repeated_at = first
            else:
                yield first, cells[:width]

    def blocks(self, key: int) -> Iterator[Block]:
        """The rows of a file, many at once. A bad row is an error. `key` is a column that data never leaves empty."""
        while lines := [*self.unread, *self.text.readlines(BLOCK_CHARACTERS)]:
            first, last = self.line + 1, self.line + len(lines)
            if columns := self.regular_columns(lines, key):
                self.unread, self.line = deque(), last
                yield range(first, last + 1), columns
            else:
                self.unread = deque(lines)
                if rows := dict(self.full_rows(last)):
                    yield list(rows), list(zip(*rows.values(), strict=True))

    def regular_columns(self, lines: list[str], key: int) -> list[list[str]] | None:
        """The columns, if each line is one full row of data. Most blocks are like that, and need no closer look."""
        if RULER.fullmatch(lines[0]):
            return None
        try:
            columns = [list(map(str.strip, column)) for column in zip(*self.split(lines), strict=True)]
        except (csv.Error, ValueError):
            return None
        if len(columns) != len(self.header) or len(columns[0]) != len(lines) or not is_utf8("".join(lines)):
            return None
        keys = "\n".join([*columns[key], ""]).casefold()
        return columns if all(columns[key]) and f"{self.repeat[key]}\n" not in keys else None

    def full_rows(self, last: int) -> Iterator[tuple[int, list[str]]]:
        """Up to that line, with empty cells added to a short row."""
        for line, cells in self.rows():
            if isinstance(cells, DataError):
                raise DataError(f"line {line}: {cells}")
            yield line, cells + [""] * (len(self.header) - len(cells))
            if self.line >= last:
                return


def trimmed(cells: list[str]) -> list[str]:
    while cells and not cells[-1]:
        cells.pop()
    return cells


def folded(cells: Sequence[str]) -> list[str]:
    return [cell.casefold() for cell in cells]
