"""Tables as people save them: under a title, with any usual separator, and with empty rows."""

import csv
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple, TextIO

from pk_formats.text import NOT_UTF8, legible
from pkcore import LINE_BYTES, DataError

SEPARATORS = "\t;,| "  # the first two before the comma, which may be a decimal mark
HEAD_LINES = 200
BLOCK_CHARACTERS = 2**16


class Row(NamedTuple):
    line: int
    separator: str
    cells: list[str]
    """Without the empty ones at its end."""


class Table:
    """Look through its `head` for the header, `start` there, and read the `rows` or `blocks` below."""

    def __init__(self, text: TextIO) -> None:
        self.text, self.line = text, 0
        self.ahead: deque[str] = deque()
        self.taken: list[str] = []

    def lines(self) -> Iterator[str]:
        while line := self.ahead.popleft() if self.ahead else self.text.readline(LINE_BYTES):
            self.line += 1
            if len(line) == LINE_BYTES:
                raise DataError(f"line {self.line} is longer than the limit of {LINE_BYTES:,} characters")
            self.taken.append(line)
            yield line

    def rewind(self, line: int) -> None:
        """Go back to just below that line, which is one of those taken last."""
        while self.line > line:
            self.ahead.appendleft(self.taken.pop())
            self.line -= 1

    def head(self) -> Iterator[Row]:
        """The first rows that are not empty, each split at the separator that it seems to have."""
        sniffer = csv.Sniffer()
        sniffer.preferred = list(SEPARATORS)
        for line in islice(self.lines(), HEAD_LINES):
            separator = ","
            with suppress(csv.Error):
                separator = sniffer.sniff(line[:1000].strip("\n "), SEPARATORS).delimiter
            with suppress(csv.Error):
                cells = next(csv.reader([line.strip("\n ")], delimiter=separator, skipinitialspace=True), [])
                if cells := trimmed([cell.strip(" \t\xa0\ufeff") for cell in cells]):
                    yield Row(self.line, separator, cells)

    def start(self, row: Row, header: list[str] | None = None) -> None:
        """Below this row, which is the header; or, if the header is given, at this row."""
        self.separator, self.header = row.separator, header or row.cells
        self.rewind(row.line - bool(header))
        if not legible("".join(self.header)):
            raise DataError(f"line {row.line}: {NOT_UTF8}")
        # Joined files repeat their header. One of numbers could not be told from a row.
        self.repeat = folded(self.header) if any(map(str.isalpha, "".join(self.header))) else [""]

    def split(self, lines: Iterator[str] | list[str]) -> Iterator[list[str]]:
        if self.separator == " ":
            lines = (line.lstrip(" ") for line in lines)
        return csv.reader(lines, delimiter=self.separator, skipinitialspace=True, strict=True)

    def rows(self) -> Iterator[tuple[int, list[str] | DataError]]:
        """Each row's first line, and its cells, which may be fewer than the header's."""
        reader, width = self.split(self.lines()), len(self.header)
        while True:
            first, self.taken = self.line + 1, []
            try:
                cells = list(map(str.strip, next(reader)))
            except StopIteration:
                return
            except csv.Error as error:
                self.rewind(first)  # a stray quote must not swallow the rows below it
                reader = self.split(self.lines())
                yield first, DataError(f"{error}; look for a stray quotation mark")
                continue
            if not all(map(legible, self.taken)):
                yield first, DataError(NOT_UTF8)
            elif any(cells[width:]):
                yield first, DataError(f"{len(trimmed(cells))} cells under a header of {width}")
            elif any(cells) and not self.repeats(cells[:width]):
                yield first, cells[:width]

    def repeats(self, cells: list[str]) -> bool:
        return cells[0].lstrip("\ufeff").casefold() == self.repeat[0] and folded(cells[1:]) == self.repeat[1:]

    def blocks(self, key: int) -> Iterator[tuple[Sequence[int], list[Sequence[str]]]]:
        """Many rows of a file at once, as their lines and their columns. `key` is a column that is seldom empty."""
        width = len(self.header)
        while lines := [*self.ahead, *self.text.readlines(BLOCK_CHARACTERS)]:
            self.ahead, last = deque(lines), self.line + len(lines)
            with suppress(csv.Error, ValueError):  # most blocks have one full row a line, and need no closer look
                columns = [list(map(str.strip, column)) for column in zip(*self.split(lines), strict=True)]
                if len(columns) == width and len(columns[0]) == len(lines) and legible("".join(lines)):
                    keys = "\n".join(["", *columns[key], ""]).casefold()
                    if "\n\n" not in keys and f"{self.repeat[key]}\n" not in keys:
                        self.ahead, self.line = deque(), last
                        yield range(last - len(lines) + 1, last + 1), list(columns)
                        continue
            numbers, rows = [], []
            for line, cells in self.rows():
                if isinstance(cells, DataError):
                    raise DataError(f"line {line}: {cells}")
                numbers.append(line)
                rows.append(cells + [""] * (width - len(cells)))
                if self.line >= last:
                    break
            if rows:
                yield numbers, list(zip(*rows, strict=True))


def trimmed(cells: list[str]) -> list[str]:
    while cells and not cells[-1]:
        cells.pop()
    return cells


def folded(cells: Sequence[str]) -> list[str]:
    return [cell.casefold() for cell in cells]
