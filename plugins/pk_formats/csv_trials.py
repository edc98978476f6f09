"""Trials as the rows of a table."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from shlex import quote
from typing import Any, BinaryIO

from msgspec import Raw

from pk_formats import headers
from pk_formats.decimals import JSON_NUMBER, NUMBER, Decimals
from pk_formats.outcomes import TRUTHS, outcome_reader
from pk_formats.tables import Table
from pk_formats.text import decoded
from pkcore import DataError, Layout, listing, suggestion

TOTALS = {"total", "totals", "grand total", "subtotal", "sum", "mean", "average"}
DIGIT = re.compile(r"\d")


def read(file: BinaryIO, layout: Layout) -> Iterator[tuple[int, dict[str, Any] | DataError]]:
    """A row per trial and a column per input, beside the outcome and the columns that are kept."""
    with decoded(file) as text:
        table, words = Table(text), Words(layout)
        if (first := headers.find(table, layout, words.known)) is None:
            return
        try:
            columns = Columns(layout, words, table, first.cells)
        except DataError as error:
            raise DataError(f"line {max(table.line, 1)}: {error}") from None
        for line, cells in table.rows():
            try:
                yield line, cells if isinstance(cells, DataError) else columns.trial(cells)
            except DataError as error:
                yield line, error


def plain(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


class Words:
    """What a header's cells may name. Letter case matters only where it tells two names apart."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.numbered = isinstance(layout.inputs.names, range)
        self.fields = ({layout.column or "y": "y"} if layout.outcome else {}) | layout.carried
        self.spellings: dict[str, str | None] = {}
        for name in [*self.fields, *(() if layout.open or self.numbered else layout.inputs)]:
            self.spellings[plain(name)] = name if self.spellings.get(plain(name), name) == name else None

    def known(self, cell: str) -> bool:
        return plain(cell) in self.spellings and not NUMBER.fullmatch(cell)

    def meant(self, header: list[str]) -> list[str]:
        exact = set(header)
        near = [self.spellings.get(plain(cell)) or cell for cell in header]
        return [cell if name in exact else name for cell, name in zip(header, near, strict=True)]


class Columns:
    """What each column is for. `example` is the first row, which helps to say what is amiss."""

    def __init__(self, layout: Layout, words: Words, table: Table, example: list[str]) -> None:
        self.layout, self.decimals = layout, Decimals(table.separator)
        self.header = header = words.meant(table.header)
        self.outcome = outcome_reader(layout, self.decimals.number, self.decimals.text)
        if len(set(filter(None, header))) < len(list(filter(None, header))):
            twice = next(name for name, count in Counter(filter(None, header)).items() if count > 1)
            raise DataError(
                f"two columns are called {twice!r}; if this line is a trial and the table has no header, "
                "give --outcome a column's number, or name the columns with --columns"
            )
        fields = {i: words.fields[name] for i, name in enumerate(header) if name in words.fields}
        self.y = next((i for i, field in fields.items() if field == "y"), None)
        if layout.column and layout.column not in header:
            if not 0 < headers.numbered(layout) <= len(header):
                raise DataError(f"--outcome {layout.column} is no column; {suggestion(layout.column, header)}")
            self.y = headers.numbered(layout) - 1
        self.carried = [(i, field) for i, field in fields.items() if field != "y"]
        # Such as dates. A spreadsheet's last row may say Total there.
        self.counters = [
            i for i, cell in enumerate(example[: len(header)]) if DIGIT.search(cell) and (i in fields or not header[i])
        ]
        self.kinds: dict[str, bool] = {}  # with --open, whether a column holds words
        # A first column without a name is the row numbers of R or pandas.
        self.at = [i for i, name in enumerate(header) if i not in fields and i != self.y and (name or i)]
        self.names = [header[i] for i in self.at]
        headed = header != [str(i + 1) for i in range(len(header))]
        if (
            layout.outcome
            and self.y is None
            and (layout.open or len(self.at) > len(layout.inputs) * bool(layout.values))
        ):
            kind = f"one of {listing(header)}" if headed else f"a number from 1 to {len(header)}"
            raise DataError(f"no column is called y; name the outcome with --outcome and {kind}")
        if layout.values and not layout.open:
            self.match(words.numbered, headed, example)

    def match(self, numbered: bool, headed: bool, example: list[str]) -> None:
        """Give each column its input: by name or, if there are no names to go by, in order."""
        inputs = self.layout.inputs
        strange = [i for i in self.at if not headed or self.header[i] not in inputs.places]
        texts = [self.header[i] for i in strange if i < len(example) and example[i] and self.is_text(example[i])]
        keep = " ".join(f"--keep {quote(name)}" for name in texts[:12] or [self.header[i] for i in strange[:3]])
        guessable = headed or self.layout.values == "x"  # whether words may be labels or categories, and not a slip
        if strange and len(self.at) == len(inputs) and (numbered or not headed) and not (texts and guessable):
            self.names = list(inputs)
        elif strange and (numbered or not headed) and len(strange) > len(texts) - (len(texts) == len(self.at)):
            left, remedy = len(self.at) - len(texts), []
            if texts and (left or self.layout.values != "x"):
                remedy.append(f"add {keep} for what is no number")
            if texts and self.layout.values == "x" and left != len(inputs):
                remedy.append("add --open, with a large n, to read words as categories")
            if left and left != len(inputs):
                remedy.append(f"use a graph with {left:,} inputs, and --keep each column that is none")
            cause = f"{len(self.at):,} columns are left for {len(inputs):,} inputs"
            cause = f"the column {texts[0]} holds a word" if len(self.at) == len(inputs) else cause
            raise DataError(f"{cause}; {'; or '.join(remedy)}")
        elif strange:
            name = self.header[strange[0]]
            raise DataError(f"the column {name!r} is no input; add {keep} to pass it on, or {suggestion(name, inputs)}")
        elif len(self.at) == len(inputs):
            self.at = [i for _, i in sorted(zip(inputs.positions(self.names).tolist(), self.at, strict=True))]
            self.names = list(inputs)
        elif not self.at:
            raise DataError(f"no column holds an input, such as {inputs[0]}")

    def is_text(self, cell: str) -> bool:
        return not NUMBER.fullmatch(cell) and self.truth(cell) is None and cell.casefold() not in ("na", "nan", "inf")

    def truth(self, cell: str) -> int | None:
        return TRUTHS.get(cell.casefold()) if self.layout.outcome == "binary" and not self.layout.open else None

    def trial(self, cells: list[str]) -> dict[str, Any]:
        if len(cells) < len(self.header):
            raise DataError(f"{len(cells)} cells under a header of {len(self.header)}")
        if any(cells[i].casefold().rstrip(":") in TOTALS for i in self.counters):
            raise DataError("this row sums up the others, and is no trial; remove it")
        trial = {field: carried(field, cells[i]) for i, field in self.carried if cells[i]}
        if field := self.layout.values:
            given = [cells[i] for i in self.at]
            whole = not self.layout.open and len(given) == len(self.layout.inputs)
            if whole and (array := self.decimals.array(given)) is not None:
                trial[field] = array
            elif any(given) or (field == "x" and "for" not in trial):
                self.decimals.settle(given)
                trial[field] = dict(
                    self.value(name, cell) for name, cell in zip(self.names, given, strict=True) if cell
                )
        if self.y is not None and (label := cells[self.y]):
            self.decimals.settle([label])
            trial["y"] = self.outcome(label)
        return trial

    def value(self, name: str, cell: str) -> tuple[str, Any]:
        if self.layout.open and self.layout.values == "x":
            if self.kinds.setdefault(name, word := not NUMBER.fullmatch(cell)) != word:
                raise DataError(
                    f"the column {name} has both numbers and words, and here {cell!r}; "
                    "leave a missing value empty, and write each category as a word"
                )
            if word:
                return unicodedata.normalize("NFC", f"{name}={cell}"), 1
        try:
            return name, self.decimals.number(cell) if (truth := self.truth(cell)) is None else truth
        except DataError as error:
            raise DataError(f"in the column {self.header[self.at[self.names.index(name)]]}, {error}") from None


def carried(field: str, cell: str) -> Any:
    if field != "hold":
        return Raw(cell) if JSON_NUMBER.fullmatch(cell) else cell
    if (truth := (TRUTHS | {"1": 1, "0": 0}).get(cell.casefold())) is None:
        raise DataError(f"hold must be true or false, not {cell!r}")
    return bool(truth)
