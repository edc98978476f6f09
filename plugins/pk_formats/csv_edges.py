"""Edge lists as tables."""

from pathlib import Path

from pk_formats.tables import table, with_decimal_points
from pkcore import DataError, Edge, Network

COLUMNS = (("from", "source", "src"), ("to", "target", "dst"), ("name",), ("input",), ("prior",))


def read(path: Path) -> Network:
    """A row per edge, with the columns from and to, and optionally name, input and prior."""
    header, rows = table(path, *COLUMNS[:2])
    places = [column(header, names) for names in COLUMNS]
    lines, edges = [], []
    for line, cells in rows:
        tail, head, *rest = ("" if place is None else cells[place] for place in places)
        if not (tail and head):
            raise DataError(f"line {line}: an edge needs both of its ends")
        lines.append(line)
        edges.append((tail, head, *rest))
    priors = with_decimal_points([(line, edge[4]) for line, edge in zip(lines, edges, strict=True)])
    return Network.of(
        (
            Edge(u, v, name or None, input or None, prior or None)
            for (u, v, name, input, _), prior in zip(edges, priors, strict=True)
        ),
        where=lambda e: f"line {lines[e]}",
    )


def column(header: list[str], names: tuple[str, ...]) -> int | None:
    found = [i for i, cell in enumerate(header) if cell in names]
    if len(found) > 1:
        raise DataError(f"the columns {' and '.join(header[i] for i in found)} mean the same; rename one")
    return found[0] if found else None
