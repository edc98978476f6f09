"""From edges by name to a `Network`, many at a time."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import compress, count, islice
from typing import Any

import numpy as np

from pkcore.digraphs.network import EPSILON, Cost, Edge, Network, check_size, composed
from pkcore.errors import DataError, UsageError
from pkcore.names import Names, Spelled, distinct
from pkcore.numbers.literals import rational
from pkcore.protocols import Array

MANY_EDGES = 2**16
MANY_PRIORS = 1000
PLAIN = re.compile(r"(?:\d+\.\d*|\d{1,15})(?:[eE][-+]?[01]?\d?\d)?", re.ASCII)


class Column:
    """Each distinct value is kept once, and numbered in the order in which it first appears."""

    def __init__(self, *first: Any) -> None:
        self.numbers: dict[Any, int] = defaultdict(count(len(first)).__next__, zip(first, count()))
        self.parts: list[Array] = []

    def extend(self, values: Sequence[Any], size: int) -> None:
        """No values stand for that many of the first."""
        numbers = map(self.numbers.__getitem__, values)
        self.parts.append(np.fromiter(numbers, np.int32, size) if values else np.broadcast_to(np.int32(0), size))


class EdgeList:
    """Takes the columns of an edge list in blocks. "" is a name, an input or a prior that is not given."""

    def __init__(self, unit: str = "line") -> None:
        self.ends, self.names, self.inputs, self.priors = Column(), Column(""), Column("", EPSILON), Column("")
        self.unit, self.size, self.lines = unit, 0, list[Sequence[int]]()

    def extend(
        self,
        tails: Sequence[str],
        heads: Sequence[str],
        names: Sequence[str] = (),
        inputs: Sequence[str] = (),
        priors: Sequence[Any] = (),
        lines: Sequence[int] = (),
    ) -> None:
        """`lines` says where each edge stands, for errors; by default they are counted."""
        size, ends = len(tails), [""] * (2 * len(tails))
        check_size(self.size + size)
        self.lines.append(lines or range(self.size + 1, self.size + size + 1))
        if not (all(tails) and all(heads)):
            line = next(line for line, *ends in zip(self.lines[-1], tails, heads, strict=True) if not all(ends))
            raise DataError(f"{self.unit} {line}: an edge needs both of its ends")
        ends[::2], ends[1::2] = tails, heads
        self.ends.extend(ends, 2 * size)
        for column, values in ((self.names, names), (self.inputs, inputs), (self.priors, priors)):
            column.extend(values, size)
        self.size += size

    def network(
        self, prior: Callable[[Any], Any] = lambda literal: literal, plain: Callable[[float], Any] | None = float
    ) -> Network:
        """`prior` makes a number, or its usual text, of what was given as a prior.

        `plain` does the same, and quicker, for the double of a plain decimal; None leaves those to `prior` too.
        """
        if not self.size:
            raise DataError("the graph has no edges")
        vertices, ends = list(self.ends.numbers), np.concatenate(self.ends.parts)
        self.ends = Column()  # its table is most of the memory
        if not (text := "".join(vertices)).isascii():
            self.ends.extend(list(map(composed, vertices)), len(vertices))
            vertices, ends = list(self.ends.numbers), self.ends.parts[0][ends]
        tails, heads = ends[::2].copy(), ends[1::2].copy()
        given, reads = np.concatenate(self.names.parts), np.concatenate(self.inputs.parts)
        reads[(reads == 0) & (given == self.names.numbers.get(EPSILON, -1))] = 1  # an input defaults to the name
        spelled, silent = given == 0, reads == 1
        named = ~(spelled & silent)
        labels = np.where(named, np.cumsum(named, dtype=np.int32) - 1, -1)

        names: Sequence[str]
        if spelled.all() and self.size > MANY_EDGES and "->" not in text and "#" not in text:
            names = Spelled(vertices, tails[named], heads[named])
        else:
            words, rows = list(self.names.numbers), zip(given.data, tails.data, heads.data, strict=True)
            names = distinct(words[k] or f"{vertices[u]}->{vertices[v]}" for k, u, v in compress(rows, named.data))
        if (reads[named] == 0).all():
            inputs, reads = names, labels
        else:
            words, wanted = list(self.inputs.numbers), Column()
            rows2 = zip(reads[~silent].data, labels[~silent].data, strict=True)
            wanted.extend([words[i] or names[k] for i, k in rows2], int((~silent).sum()))
            inputs, reads[~silent], reads[silent] = list(wanted.numbers), wanted.parts[0], -1
        priors = self.checked_priors(prior, plain)
        return Network(vertices, tails, heads, Names(inputs), reads, names, labels, priors, spelled=spelled)

    def checked_priors(self, meaning: Callable[[Any], Any], plain: Callable[[float], Any] | None) -> Array | None:
        if len(self.priors.numbers) == 1:
            return None
        which, literals = np.concatenate(self.priors.parts), list(self.priors.numbers)
        values: list[Any] = [Fraction(1), *[None] * (len(literals) - 1)]
        if plain and len(literals) > MANY_PRIORS:
            values[1:] = (None if x is None else plain(x) for x in doubles(literals[1:]))
        for k in [k for k, value in enumerate(values) if value is None]:
            try:
                values[k] = checked(meaning(literals[k]))
            except DataError as error:
                line = np.concatenate(self.lines)[np.argmax(which == k)]
                raise DataError(f"{self.unit} {line}: as a prior, {error}") from None
        return np.fromiter(values, object, len(values)).take(which)


def doubles(literals: list[Any]) -> list[float | None]:
    """Of each literal the double, if that prints as the same number and is not negative."""
    texts = list(map(str, literals))
    found = (float(text) if PLAIN.fullmatch(text) else None for text in texts)
    # Any 15 digits come back from a double.
    return [x if len(text) <= 16 or str(x) == text else None for x, text in zip(found, texts, strict=True)]


def checked(prior: Any) -> Any:
    if not isinstance(prior, Cost) and (prior := rational(literal := prior)).numerator < 0:
        raise DataError(f"{literal} is negative")
    return prior


def from_edges(edges: Iterable[Sequence[Any]]) -> Network:
    listed, rows = EdgeList("edge"), iter(edges)
    while block := list(islice(rows, MANY_EDGES)):
        if set(map(len, block)) != {len(Edge._fields)}:
            block = [Edge(*edge) for edge in block]
        *words, priors = (["" if cell is None else cell for cell in column] for column in zip(*block, strict=True))
        listed.extend(*(list(map(str, column)) for column in words), priors)  # type: ignore[arg-type, call-arg]
    return listed.network()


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
    with suppress(UsageError):  # a graph's "source" may as well say where its data came from
        network = network.between(graph.get("source") or None, None)
    with suppress(UsageError):
        network = network.between(None, graph.get("sink") or None)
    return network


def from_frame(frame: Any) -> Network:
    """Of pandas or polars, with the columns of an edge list. An empty cell is a field that is not given."""
    titles = {str(title).lower(): title for title in frame.columns}

    def column(*names: str) -> list[Any]:
        title = next((titles[name] for name in names if name in titles), None)
        cells = [None] * len(frame) if title is None else frame[title].to_list()
        return [None if type(cell).__name__ == "NAType" or cell != cell else cell for cell in cells]

    ends = ("from", "source", "src"), ("to", "target", "dst")
    if not all(titles.keys() & names for names in ends):
        raise DataError("a data frame of edges needs the columns from and to, or source and target")
    return from_edges(zip(*(column(*names) for names in ends), *map(column, Edge._fields[2:]), strict=True))


def from_networkx(graph: Any) -> Network:
    if len(captions := {str(v): label for v, label in graph.nodes(data="label")}) < len(graph):
        raise DataError("two vertices are written alike, as 1 and '1' are")
    edges = ((u, v, *map(given.get, Edge._fields[2:])) for u, v, given in graph.edges(data=True))
    return attributed(edges, graph.is_directed(), captions, {}).between(
        graph.graph.get("source"), graph.graph.get("sink")
    )
