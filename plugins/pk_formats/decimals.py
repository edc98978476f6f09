"""Numbers in a table's cells, with a decimal point or a decimal comma."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress

import msgspec
from msgspec import Raw

from pkcore import DataError, rational

NUMBER = re.compile(r"[-+−]?[.,]?\d(?:[\d.,' \xa0\u202f]*)(?:[eE][-+]?\d+|/\d+)?", re.ASCII)
JSON_NUMBER = re.compile(r"-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][-+]?\d{1,2})?", re.ASCII)
DOUBTFUL = re.compile(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}")
GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([.,' \xa0\u202f])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d*)?")
DOUBLES = msgspec.json.Decoder(list[float])


class Decimals:
    """ "1,250" could be either of two numbers. It is accepted only once another cell has shown the decimal mark."""

    def __init__(self, separator: str) -> None:
        self.mark, self.grouped = "", False
        self.usual = "" if separator == ";" else "."  # semicolons are the custom where 1.250 is a whole number

    def settle(self, cells: Collection[str]) -> None:
        self.grouped = self.grouped or any("," in cell and "." in cell and GROUPED.fullmatch(cell) for cell in cells)
        for cell in () if self.mark else cells:
            if NUMBER.fullmatch(cell) and not DOUBTFUL.fullmatch(cell):
                self.mark = self.mark or "".join(re.findall("[.,]", ungrouped(cell))[:1])

    def text(self, cell: str) -> str:
        """With a decimal point. It may still be no number."""
        if not DOUBTFUL.fullmatch(cell) or (self.grouped and cell[-4] != self.mark):
            return ungrouped(cell).replace(",", ".") if NUMBER.fullmatch(cell) else cell
        if cell[-4] != (self.mark or self.usual):
            raise DataError(f"{cell} may have a decimal mark or a thousands separator; write it without")
        return cell.replace(",", ".").replace("−", "-")

    def number(self, cell: str) -> Raw | str:
        return literal(self.text(cell))

    def array(self, cells: Sequence[str]) -> Raw | None:
        """A whole row as JSON, if its cells are plain numbers."""
        text = ";".join(cells)
        if not self.mark and ("." in text or "," in text):
            self.settle(cells)
        if not any(mark in text for mark in ".," if mark != self.mark):
            data = f"[{text.replace(',', '.').replace(';', ',')}]".encode()
            with suppress(msgspec.DecodeError):
                if len(DOUBLES.decode(data)) == len(cells):
                    return Raw(data)
        return None


def ungrouped(cell: str) -> str:
    match = GROUPED.fullmatch(cell := cell.replace("−", "-"))
    return cell.replace(match[1], "") if match else cell


def literal(text: str) -> Raw | str:
    """A number for a line of JSON: as it stands if JSON allows that, and else as a string."""
    if JSON_NUMBER.fullmatch(text):
        return Raw(text)
    rational(text)
    return text
