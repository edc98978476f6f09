"""From edges by name to a `Network`, a block of edges at a time."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from fractions import Fraction
from itertools import compress, count
from typing import Any

import numpy as np

from pkcore.digraphs.network import EPSILON, Network, check_size, composed
from pkcore.digraphs.priors import Cost, Prior
from pkcore.errors import DataError
from pkcore.names import Names, NamesByEnds, distinct
from pkcore.numbers.literals import rational
from pkcore.protocols import Array

MANY_EDGES = 2**16
MANY_PRIORS = 1000
PLAIN_DECIMAL = re.compile(r"-?(?:\d+\.\d*|\d{1,15})(?:[eE][-+]?[01]?\d?\d)?", re.ASCII)
NOT_GIVEN, NO_INPUT = 0, 1
"""The codes of "" in a column, and of ε in the column of inputs."""


class Column:
    """Each distinct value is kept once. Its code is its place in the order in which the values first appear."""

    def __init__(self, *first: Any) -> None:
        self.code_of: dict[Any, int] = defaultdict(count(len(first)).__next__, zip(first, count()))
        self.blocks: list[Array] = []

    def extend(self, values: Sequence[Any], size: int) -> None:
        """An empty sequence stands for `size` values that are not given."""
        if values:
            self.blocks.append(np.fromiter(map(self.code_of.__getitem__, values), np.int32, size))
        else:
            self.blocks.append(np.broadcast_to(np.int32(NOT_GIVEN), size))

    def values(self) -> list[Any]:
        return list(self.code_of)

    def codes(self) -> Array:
        return np.concatenate(self.blocks)


def coded(values: list[str]) -> tuple[list[str], Array]:
    """The distinct values, and the code of each value."""
    column = Column()
    column.extend(values, len(values))
    return column.values(), column.codes()


class EdgeList:
    """Collects the columns of an edge list. "" is a name, an input or a prior that is not given.

    `unit` is what an error counts in: lines or edges.
    """

    def __init__(self, unit: str = "line") -> None:
        self.ends, self.names, self.inputs, self.priors = Column(), Column(""), Column("", EPSILON), Column("")
        self.unit, self.size = unit, 0
        self.lines: list[Sequence[int]] = []

    def extend(
        self,
        tails: Sequence[str],
        heads: Sequence[str],
        names: Sequence[str] = (),
        inputs: Sequence[str] = (),
        priors: Sequence[Any] = (),
        lines: Sequence[int] = (),
    ) -> None:
        """`lines` says where each edge stands, for errors; by default the edges are counted."""
        size = len(tails)
        check_size(self.size + size)
        lines = lines or range(self.size + 1, self.size + size + 1)
        if not (all(tails) and all(heads)):
            line = next(line for line, u, v in zip(lines, tails, heads, strict=True) if not (u and v))
            raise DataError(f"{self.unit} {line}: an edge needs both of its ends")
        ends = [""] * (2 * size)
        ends[::2], ends[1::2] = tails, heads
        self.ends.extend(ends, 2 * size)
        self.names.extend(names, size)
        self.inputs.extend(inputs, size)
        self.priors.extend(priors, size)
        self.lines.append(lines)
        self.size += size

    def network(self, prior: Callable[[Any], Prior] | None = None) -> Network:
        """Call this once, at the end. `prior` reads what was given as a prior, if `number` alone cannot."""
        if not self.size:
            raise DataError("the graph has no edges")
        vertices, tails, heads = self.take_ends()
        name_codes, input_codes = self.names.codes(), self.inputs.codes()
        # An input defaults to the name, and so an edge that is called ε reads none.
        input_codes[(input_codes == NOT_GIVEN) & (name_codes == self.names.code_of.get(EPSILON, -1))] = NO_INPUT
        spelled = name_codes == NOT_GIVEN
        named = ~spelled | (input_codes != NO_INPUT)
        labels = np.where(named, np.cumsum(named, dtype=np.int32) - 1, -1)
        names = self.edge_names(vertices, tails[named], heads[named], name_codes[named])
        if (input_codes[named] == NOT_GIVEN).all():
            inputs, reads = names, labels
        else:
            inputs, reads = self.edge_inputs(input_codes, names, labels)
        priors = self.edge_priors(prior or self.number)
        return Network(vertices, tails, heads, Names(inputs), reads, names, labels, priors, spelled=spelled)

    def take_ends(self) -> tuple[list[str], Array, Array]:
        vertices, ends = self.ends.values(), self.ends.codes()
        self.ends = Column()  # frees most of the memory
        if not "".join(vertices).isascii():
            vertices, merged = coded(list(map(composed, vertices)))
            ends = merged[ends]
        return vertices, ends[::2].copy(), ends[1::2].copy()

    def edge_names(self, vertices: list[str], tails: Array, heads: Array, codes: Array) -> Sequence[str]:
        if self.size > MANY_EDGES and (codes == NOT_GIVEN).all() and not re.search("->|#", " ".join(vertices)):
            return NamesByEnds(vertices, tails, heads)
        given, edges = self.names.values(), zip(codes.data, tails.data, heads.data, strict=True)
        return distinct(given[k] or f"{vertices[u]}->{vertices[v]}" for k, u, v in edges)

    def edge_inputs(self, codes: Array, names: Sequence[str], labels: Array) -> tuple[Sequence[str], Array]:
        given, reading, reads = self.inputs.values(), codes != NO_INPUT, np.full(self.size, -1, np.int32)
        edges = compress(zip(codes.data, labels.data, strict=True), reading.data)
        inputs, reads[reading] = coded([given[i] or names[k] for i, k in edges])
        return inputs, reads

    def edge_priors(self, read: Callable[[Any], Prior]) -> Array | None:
        if not (literals := self.priors.values()[1:]):
            return None
        codes = self.priors.codes()
        priors: list[Prior] = [Fraction(1)]
        try:
            for literal in literals:
                if not isinstance(prior := read(literal), Cost) and prior < 0:
                    raise DataError(f"{literal} is negative")
                priors.append(prior)
        except DataError as error:
            line = np.concatenate(self.lines)[np.argmax(codes == len(priors))]
            raise DataError(f"{self.unit} {line}: as a prior, {error}") from None
        return np.fromiter(priors, object, len(priors)).take(codes)

    def number(self, literal: Any) -> Fraction | float:
        """Its exact value. Among many priors, that is a float if the float prints as the same number."""
        if len(self.priors.code_of) > MANY_PRIORS and PLAIN_DECIMAL.fullmatch(text := str(literal)):
            x = float(text) + 0.0  # −0 becomes 0
            if len(text) <= 16 or str(x) == text:  # a double keeps any 15 digits
                return x
        return rational(literal)
