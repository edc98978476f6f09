"""Edge lists as tables."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from pk_formats.decimals import Decimals
from pk_formats.tables import Row, Table, folded
from pk_formats.text import decoded
from pk_formats.written import columns
from pkcore import DataError, EdgeList, Network, UsageError, listing

ENDS = [
    (("from", "source", "src"), ("to", "target", "dst")),
    (("cause",), ("effect",)),
    (("tail",), ("head",)),
    (("parent",), ("child",)),
    (("origin", "from", "source", "src"), ("destination", "dest")),
]
OTHERS = ("name",), ("input",), ("prior",), ("path_end",)
FORMULA = re.compile(r"'*[=+@-](?!\d+$)")  # what a spreadsheet would run, and so gets a leading apostrophe


def read(path: Path) -> Network:
    """A row per edge, with the columns from and to, and optionally name, input and prior."""
    with path.open("rb") as file, decoded(file) as text:
        table, edges, ends = Table(text), EdgeList(), dict[str, str]()
        row, places = header(table.head())
        table.start(row)
        for lines, block in table.blocks(places[0] or 0):
            tails, heads, names, inputs, priors, roles = (() if i is None else unescaped(block[i]) for i in places)
            edges.extend(tails, heads, names, inputs, priors, lines)
            for u, v, cell in zip(tails, heads, roles, strict=False):
                ends |= {role: end for role, end in (("source", u), ("sink", v)) if role in cell}
    decimals = Decimals(table.separator)
    decimals.settle(edges.priors.numbers)
    return edges.network(decimals.text, float if decimals.mark == "." else None).between(
        ends.get("source"), ends.get("sink")
    )


def header(head: Iterator[Row]) -> tuple[Row, list[int | None]]:
    rows, found = [], []
    for row in head:
        rows.append(row)
        cells = folded(row.cells)
        found += [(row, cells, pair) for pair in ENDS if all(set(names) & set(cells) for names in pair)]
        if found and found[-1][0].separator != " ":
            break
    if found:  # a title may read "Links from here to there"
        row, cells, pair = min(found, key=lambda one: one[0].separator == " ")
        return row, [column(cells, names) for names in (*pair, *OTHERS)]
    if not rows:
        raise DataError("the graph has no edges")
    widest = max(rows, key=lambda row: (row.separator != " ", len(row.cells)))
    raise DataError(
        f"no header row has the columns {' and '.join(map('/'.join, ENDS[0]))}; line {widest.line} has "
        f"{listing(repr(cell[:30]) for cell in widest.cells)}. Rename two columns, or add a first line from,to"
    )


def column(header: Sequence[str], names: tuple[str, ...]) -> int | None:
    found = [i for i, cell in enumerate(header) if cell in names]
    if len(found) > 1:
        raise DataError(f"the columns {' and '.join(header[i] for i in found)} mean the same; rename one")
    return found[0] if found else None


def unescaped(cells: Sequence[str]) -> Sequence[str]:
    if "'" not in "".join(cells):
        return cells
    return [cell[1:] if cell[:1] == "'" and FORMULA.match(cell) else cell for cell in cells]


def escaped(cell: str) -> str:
    if cell != cell.strip() or "\r" in cell:
        raise UsageError(f"a table cannot keep the white space in {cell!r}; use --to json")
    return f"'{cell}" if FORMULA.match(cell) else cell


def write(network: Network, separator: str = ",") -> bytes:
    """With a column path_end, if the edges alone would not show the source and the sink."""
    table, (source, sink) = columns(network), network.ends()
    try:
        evident = replace(network, source=None, sink=None).ends() == (source, sink)
    except UsageError:
        evident = False
    if not evident:
        table["path_end"] = roles = [""] * len(network.tails)
        roles[(network.tails == source).argmax()] = "source"
        last = (network.heads == sink).argmax()
        roles[last] = f"{roles[last]} sink".lstrip()
    out = io.StringIO()
    rows = zip(*(map(escaped, cells) for cells in table.values()), strict=True)
    csv.writer(out, delimiter=separator, lineterminator="\n").writerows([list(table), *rows])
    return out.getvalue().encode()


def write_tabs(network: Network) -> bytes:
    """Tab-separated."""
    return write(network, "\t")
