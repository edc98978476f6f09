"""Numbers in a table's cells, with a decimal point or a decimal comma."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress

import msgspec
from msgspec import Raw

from pkcore import DataError, rational

NUMBER = re.compile(r"[-+−]?[.,]?\d(?:[\d.,' \xa0\u202f]*)(?:[eE][-+]?\d+|/\d+)?", re.ASCII)
JSON_NUMBER = re.compile(r"-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][-+]?\d{1,2})?", re.ASCII)
AMBIGUOUS = re.compile(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}")
"""Such as 1,250, whose mark may be a decimal one or separate thousands."""
GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([.,' \xa0\u202f])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d*)?")
"""With thousands separators, as in 1,200.5 or 1 200 300. The group is the separator."""
DOUBLES = msgspec.json.Decoder(list[float])


class Decimals:
    """Reads the numbers of one table. An ambiguous one is accepted only once another has shown the decimal mark."""

    def __init__(self, separator: str) -> None:
        self.mark = ""
        self.default_mark = "" if separator == ";" else "."  # semicolons are the custom where 1.250 is a whole number
        self.has_thousands = False

    def observe(self, cells: Collection[str]) -> None:
        """Learn the decimal mark from the first cell that shows it, and whether the other mark separates thousands."""
        self.has_thousands |= any("," in cell and "." in cell and GROUPED.fullmatch(cell) for cell in cells)
        for cell in cells:
            if self.mark:
                return
            if NUMBER.fullmatch(cell) and not AMBIGUOUS.fullmatch(cell):
                self.mark = next((mark for mark in ungrouped(cell) if mark in ".,"), "")

    def with_point(self, cell: str) -> str:
        """With a decimal point and no thousands separators. What is not a number is left as it is."""
        if self.mark == "." and cell.replace(".", "", 1).isdigit():
            return cell
        if AMBIGUOUS.fullmatch(cell):
            if cell[-4] == (self.mark or self.default_mark):
                return cell.replace(",", ".").replace("−", "-")
            if not self.has_thousands:
                raise DataError(f"{cell} may have a decimal mark or a thousands separator; write it without")
        return ungrouped(cell).replace(",", ".") if NUMBER.fullmatch(cell) else cell

    def number(self, cell: str) -> Raw | str:
        return json_number(self.with_point(cell))

    def array(self, cells: Sequence[str]) -> Raw | None:
        """A whole row as a JSON array, if all its cells are plain numbers. That is much faster than cell by cell."""
        text = ";".join(cells)
        if not self.mark and ("." in text or "," in text):
            self.observe(cells)
        if any(mark in text for mark in ".," if mark != self.mark):
            return None
        data = f"[{text.replace(',', '.').replace(';', ',')}]".encode()
        with suppress(msgspec.DecodeError):
            if len(DOUBLES.decode(data)) == len(cells):
                return Raw(data)
        return None


def ungrouped(cell: str) -> str:
    match = GROUPED.fullmatch(cell := cell.replace("−", "-"))
    return cell.replace(match[1], "") if match else cell


def json_number(text: str) -> Raw | str:
    """A number for a line of JSON, with its digits unchanged: bare if JSON allows that, and else as a string."""
    if JSON_NUMBER.fullmatch(text):
        return Raw(text)
    rational(text)  # refuses what is not a number
    return text
