"""A `Network` from Python's objects: a list of edges, a data frame or a networkx graph."""

from collections.abc import Iterable, Mapping, Sequence, Set, Sized
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from operator import itemgetter
from typing import Any

import numpy as np

from pkcore.digraphs.edges import MANY_EDGES, EdgeList
from pkcore.digraphs.network import Edge, Network, composed
from pkcore.errors import DataError, UsageError

OPTIONAL = Edge._fields[2:]
SHAPE = "an edge is (tail, head, name, input, prior), of which the last three may be left out"


def network_from(edges: Any) -> Network:
    if hasattr(edges, "is_directed"):
        return from_networkx(edges)
    return from_frame(edges) if hasattr(edges, "columns") else from_edges(edges)


def from_edges(edges: Iterable[Sequence[Any]]) -> Network:
    if isinstance(edges, Mapping) or not isinstance(edges, Iterable):
        raise UsageError(f"a graph is a spec, a file's name or a list of edges, and not this {type(edges).__name__}")
    collected, rows = EdgeList("edge"), iter(edges)
    while block := list(islice(rows, MANY_EDGES)):
        tails, heads, names, inputs, priors = columns_of(block, collected.size + 1)
        priors = ["" if prior is None else prior for prior in priors]
        collected.extend(texts(tails), texts(heads), texts(names), texts(inputs), priors)
    return collected.network()


def columns_of(edges: list[Any], first: int) -> list[list[Any]]:
    """The five columns; one that no edge has is empty. `first` is the number of the first edge, for errors."""

    def refuse(edge: Any) -> DataError:
        number = next(number for number, other in enumerate(edges, first) if other is edge)
        return DataError(f"edge {number} is {edge!r:.80}; {SHAPE}")

    for kind in set(map(type, edges)):
        if issubclass(kind, Mapping | Set) or not issubclass(kind, Sized):
            raise refuse(next(edge for edge in edges if type(edge) is kind))
    if (sizes := set(map(len, edges))) != {2}:
        for edge in edges:
            if not 2 <= len(edge) <= (2 if isinstance(edge, str) else 5):  # "ab" is an edge, but "a->b" is a slip
                raise refuse(edge)
    rows = edges if len(sizes) == 1 else [Edge(*edge) for edge in edges]
    columns = [list(map(itemgetter(i), rows)) if i < max(sizes) else [] for i in range(5)]
    for kind in set(map(type, columns[2])):
        if issubclass(kind, float | np.floating | Mapping):  # other libraries put a weight or attributes third
            raise refuse(next(edge for edge, name in zip(edges, columns[2], strict=True) if type(name) is kind))
    return columns


def texts(cells: list[Any]) -> list[str]:
    return ["" if cell is None else str(cell) for cell in cells]


def attributed(
    edges: Iterable[Sequence[Any]],
    directed: Sequence[bool] | bool,
    captions: Mapping[str, Any],
    graph: Mapping[str, Any],
) -> Network:
    """From `Edge`s, whether each is directed, the labels of the vertices, and the graph's own attributes."""
    network = from_edges(edges)
    captions = {composed(v): composed(label).strip() for v, label in captions.items() if label}
    if any(captions.values()):
        network = replace(network, captions=[captions.get(v, "") for v in network.vertices])
    if not np.all(directed):
        network = network.both_ways(~np.broadcast_to(directed, len(network.tails)))
    with suppress(UsageError):  # a graph's "source" may instead say where its data came from
        network = network.between(graph.get("source") or None, None)
    with suppress(UsageError):
        network = network.between(None, graph.get("sink") or None)
    return network


def from_frame(frame: Any) -> Network:
    """Of pandas or polars, with the columns of an edge list. An empty cell is a field that is not given."""
    titles = {str(title).lower(): title for title in frame.columns}
    ends = ("from", "source", "src"), ("to", "target", "dst")
    if not all(titles.keys() & names for names in ends):
        raise DataError("a data frame of edges needs the columns from and to, or source and target")

    def column(*names: str) -> list[Any]:
        title = next((titles[name] for name in names if name in titles), None)
        return [None] * len(frame) if title is None else list(map(cell_value, frame[title].to_list()))

    return from_edges(zip(column(*ends[0]), column(*ends[1]), *map(column, OPTIONAL), strict=True))


def cell_value(cell: Any) -> Any:
    """None if it is empty. pandas makes floats of whole numbers beside an empty cell, and 1.0 must still name 1."""
    if type(cell).__name__ == "NAType" or cell != cell:
        return None
    return int(cell) if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53 else cell


def from_networkx(graph: Any) -> Network:
    if len(captions := {str(v): label for v, label in graph.nodes(data="label")}) < len(graph):
        raise DataError("two vertices are written alike, as 1 and '1' are")
    edges = ((u, v, *map(given.get, OPTIONAL)) for u, v, given in graph.edges(data=True))
    network = attributed(edges, graph.is_directed(), captions, {})
    return network.between(graph.graph.get("source"), graph.graph.get("sink"))
