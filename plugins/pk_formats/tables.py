"""Tables as people save them: under a title, with any usual separator, and with empty rows."""

import csv
import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pk_formats.text import text_of
from pkcore import DataError

SEPARATORS = ",;\t| "


def table(path: Path, *required: tuple[str, ...]) -> tuple[list[str], Iterator[tuple[int, list[str]]]]:
    """The header in lower case, and the rows with their lines. The header has a name from each of `required`."""
    lines = io.StringIO(text_of(path), newline="")
    for number, line in enumerate(lines, 1):
        if all(re.search("|".join(names), line, re.IGNORECASE) for names in required):
            try:
                separator = csv.Sniffer().sniff(line.strip("\r\n "), SEPARATORS).delimiter
            except csv.Error:
                continue
            header = [
                cell.strip().lower() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            ]
            if all(set(names) & set(header) for names in required):
                return header, rows(
                    csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True), number, header
                )
    raise DataError(f"no header row has the columns {' and '.join('/'.join(names) for names in required)}")


def rows(reader: Any, above: int, header: list[str]) -> Iterator[tuple[int, list[str]]]:
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            if any(cells[len(header) :]):
                raise csv.Error(f"{len(cells)} cells under a header of {len(header)}")
            if any(cells) and [cell.lower() for cell in cells] != header:  # joined files repeat their header
                yield above + reader.line_num, cells + [""] * (len(header) - len(cells))
    except csv.Error as error:
        raise DataError(f"line {above + reader.line_num}: {error}") from None


def with_decimal_points(cells: list[tuple[int, str]]) -> list[str]:
    """A column of numbers. "1,250" could be either of two, and is accepted only if its column settles which."""
    doubtful = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
    marks = {mark for _, cell in cells if not doubtful.fullmatch(cell) for mark in ".," if mark in cell} or {"."}
    for line, cell in cells:
        if doubtful.fullmatch(cell) and {cell[-4]} != marks:
            raise DataError(f"line {line}: {cell} may have a decimal mark or a thousands separator; write it without")
    return [cell.replace(",", ".") for _, cell in cells]
