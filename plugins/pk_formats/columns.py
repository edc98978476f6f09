"""What each column of a table of trials holds: an input, the outcome, or a field that is copied."""

import unicodedata
from collections import Counter
from shlex import quote

from pk_formats.decimals import NUMBER
from pk_formats.headers import numbered, outcome_number
from pkcore import DataError, Layout, listing, suggestion


class KnownNames:
    """The fields and inputs that a header may name. Letter case matters only where it tells two names apart."""

    def __init__(self, layout: Layout) -> None:
        self.fields = ({layout.column or "y": "y"} if layout.outcome else {}) | layout.carried
        inputs = () if layout.open or has_numbered_inputs(layout) else layout.inputs
        self.by_key: dict[str, str | None] = {}
        for name in [*self.fields, *inputs]:
            self.by_key[key_of(name)] = name if self.by_key.get(key_of(name), name) == name else None

    def is_known(self, cell: str) -> bool:
        return key_of(cell) in self.by_key and not NUMBER.fullmatch(cell)

    def respelled(self, header: list[str]) -> list[str]:
        """With each known name in its own spelling, unless another column has that spelling already."""
        present = set(header)
        names = (self.by_key.get(key_of(cell)) or cell for cell in header)
        return [cell if name in present else name for cell, name in zip(header, names, strict=True)]


def key_of(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def has_numbered_inputs(layout: Layout) -> bool:
    return isinstance(layout.inputs.names, range)


class Columns:
    """Columns are numbered from 0. `words` are those in which the first trial has a word; they only shape messages."""

    def __init__(self, layout: Layout, known: KnownNames, header: list[str], words: set[int]) -> None:
        self.layout, self.header, self.words = layout, known.respelled(header), words
        self.has_header = header != numbered(len(header))
        self.check_distinct()
        fields = {i: known.fields[name] for i, name in enumerate(self.header) if name in known.fields}
        self.carried = {i: field for i, field in fields.items() if field != "y"}
        self.outcome = self.find_outcome(fields)
        # A first column without a name holds the row numbers of R or pandas.
        rest = [i for i, name in enumerate(self.header) if i not in fields and i != self.outcome and (name or i > 0)]
        if layout.outcome and self.outcome is None:
            self.check_no_outcome(rest)
        self.inputs = self.matched(rest) if layout.values and not layout.open else {i: self.header[i] for i in rest}
        """The input of each column that has one. If all inputs are here, they are in the graph's order."""

    def check_distinct(self) -> None:
        for name, count in Counter(self.header).items():
            if name and count > 1:
                raise DataError(
                    f"two columns are called {name!r}; if this line is a trial and the table has no header, "
                    "give --outcome a column's number, or name the columns with --columns"
                )

    def find_outcome(self, fields: dict[int, str]) -> int | None:
        column = self.layout.column
        if not column or column in self.header:
            return next((i for i, field in fields.items() if field == "y"), None)
        if not 0 < outcome_number(self.layout) <= len(self.header):
            raise DataError(f"--outcome {column} is not a column; {suggestion(column, self.header)}")
        return outcome_number(self.layout) - 1

    def check_no_outcome(self, rest: list[int]) -> None:
        """A table without an outcome asks for predictions, but only if it has no column to spare."""
        if self.layout.open or len(rest) > (len(self.layout.inputs) if self.layout.values else 0):
            choice = f"one of {listing(self.header)}" if self.has_header else f"a number from 1 to {len(self.header)}"
            raise DataError(f"no column is called y; name the outcome with --outcome and {choice}")

    def matched(self, columns: list[int]) -> dict[int, str]:
        """By name or, if there are no names to go by, in order."""
        inputs = self.layout.inputs
        if not columns:
            raise DataError(f"no column holds an input; the graph has {listing(inputs, 3) or 'none'}")
        if not self.has_header:
            return self.in_order(columns)
        unknown = [i for i in columns if self.header[i] not in inputs.places]
        if not unknown:
            if len(columns) == len(inputs):
                columns = sorted(columns, key=lambda i: inputs.places[self.header[i]])
            return {i: self.header[i] for i in columns}
        # Numbered inputs may have any titles, or count from 1. But beside columns 0 and 1, a column t is not input 0.
        untitled = len(unknown) == len(columns) or all(self.header[i].isdigit() for i in unknown)
        if has_numbered_inputs(self.layout) and untitled:
            return self.in_order(columns)
        name, keep = self.header[unknown[0]], self.keep([i for i in unknown if i in self.words] or unknown[:3])
        raise DataError(f"the column {name!r} is not an input; add {keep} to pass it on, or {suggestion(name, inputs)}")

    def in_order(self, columns: list[int]) -> dict[int, str]:
        inputs = self.layout.inputs
        if len(columns) == len(inputs):
            return dict(zip(columns, inputs, strict=True))
        words = [i for i in columns if i in self.words]
        numbers, remedies = len(columns) - len(words), []
        if words and (numbers or self.layout.values != "x"):
            remedies.append(f"add {self.keep(words)} for what is not a number")
        if words and self.layout.values == "x" and numbers != len(inputs):
            remedies.append("add --open, with a large n, to read words as categories")
        if numbers and numbers != len(inputs):
            remedies.append(f"use a graph with {numbers:,} inputs, and --keep each column that is not one")
        raise DataError(f"{len(columns):,} columns are left for {len(inputs):,} inputs; {'; or '.join(remedies)}")

    def keep(self, columns: list[int]) -> str:
        return " ".join(f"--keep {quote(self.header[i])}" for i in columns[:12])
