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

END_TITLES = [
    (("from", "source", "src"), ("to", "target", "dst")),
    (("cause",), ("effect",)),
    (("tail",), ("head",)),
    (("parent",), ("child",)),
    (("origin", "from", "source", "src"), ("destination", "dest")),
]
OTHER_TITLES = ("name",), ("input",), ("prior",), ("path_end",)
FORMULA = re.compile(r"'*[=+@-](?!\d+$)")  # what a spreadsheet would run, and so gets a leading apostrophe


def read(path: Path) -> Network:
    """A row per edge, with the columns from and to, and optionally name, input and prior."""
    edges, source, sink = EdgeList(), None, None
    with path.open("rb") as file, decoded(file) as text:
        table = Table(text)
        header, (tail, head), under_data = find_header(table.head())
        others = [column_of(header, titles) for titles in OTHER_TITLES]
        table.start(header)
        for lines, block in table.blocks(tail):
            tails, heads = unescaped(block[tail]), unescaped(block[head])
            names, inputs, priors, roles = (() if i is None else unescaped(block[i]) for i in others)
            edges.extend(tails, heads, names, inputs, priors, lines)
            for u, v, role in zip(tails, heads, folded(roles), strict=False):
                source, sink = u if "source" in role else source, v if "sink" in role else sink
    decimals = Decimals(table.separator)
    decimals.observe(edges.priors.values())
    network = edges.network(lambda cell: edges.number(decimals.with_point(cell)))
    if line := table.repeated_at or (header.line if under_data else 0):
        check_not_an_edge(line, header.cells[tail], header.cells[head], network)
    return network.between(source, sink)


def find_header(head: Iterator[Row]) -> tuple[Row, list[int], bool]:
    """The header, the columns of an edge's two ends, and whether a row above it looks like an edge."""
    rows: list[Row] = []
    header = None
    for row in head:
        rows.append(row)
        if row.separator != " " and end_titles(row):
            header = row
            break
    # A header with spaces between its cells is the last resort, as a title may read "Links from here to there".
    if header := header or next(filter(end_titles, rows), None):
        ends = [i for titles in end_titles(header) if (i := column_of(header, titles)) is not None]
        return header, ends, any(row.line < header.line and len(row.cells) == len(header.cells) for row in rows)
    if not rows:
        raise DataError("the graph has no edges")
    widest = max(rows, key=lambda row: (row.separator != " ", len(row.cells)))
    raise DataError(
        f"no header row has the columns from/source/src and to/target/dst; line {widest.line} has "
        f"{listing(repr(cell[:30]) for cell in widest.cells)}. Rename two columns, or add a first line from,to"
    )


def end_titles(row: Row) -> Sequence[tuple[str, ...]]:
    """The first pair of `END_TITLES` that the row has, if any."""
    cells = set(folded(row.cells))
    return next((pair for pair in END_TITLES if all(cells.intersection(titles) for titles in pair)), ())


def column_of(header: Row, titles: tuple[str, ...]) -> int | None:
    found = {i: cell for i, cell in enumerate(folded(header.cells)) if cell in titles}
    if len(found) > 1:
        raise DataError(f"the columns {' and '.join(found.values())} mean the same; rename one")
    return next(iter(found), None)


def check_not_an_edge(line: int, tail: str, head: str, network: Network) -> None:
    """That line was taken for a header. But a network may have vertices called source and target."""
    if {tail.casefold(), head.casefold()}.intersection(folded(network.vertices)):
        other = "tail,head" if tail.casefold() != "tail" else "from,to"
        raise DataError(
            f"line {line} may be a header or an edge from {tail!r} to {head!r}; "
            f"give the file one header, on its first line, that calls the ends {other}"
        )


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
    table = columns(network)
    if not shows_ends(network):
        table["path_end"] = path_ends(network)
    out = io.StringIO()
    writer = csv.writer(out, delimiter=separator, lineterminator="\n")
    writer.writerow(table)
    writer.writerows(zip(*(map(escaped, cells) for cells in table.values()), strict=True))
    return out.getvalue().encode()


def shows_ends(network: Network) -> bool:
    try:
        return replace(network, source=None, sink=None).ends() == network.ends()
    except UsageError:
        return False


def path_ends(network: Network) -> list[str]:
    """A cell for each edge. It marks one that leaves the source, and one that enters the sink."""
    (source, sink), cells = network.ends(), [""] * len(network.tails)
    first, last = (network.tails == source).argmax(), (network.heads == sink).argmax()
    cells[first] = "source"
    cells[last] = "source sink" if last == first else "sink"
    return cells


def write_tabs(network: Network) -> bytes:
    """Tab-separated."""
    return write(network, "\t")
