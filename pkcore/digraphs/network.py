"""A digraph as the user gave it, before it is trimmed and ordered."""

import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import compress
from typing import Any, NamedTuple, Self

import numpy as np

from pkcore import limits
from pkcore.errors import DataError, UsageError, listing, suggestion
from pkcore.names import Names, distinct
from pkcore.numbers.literals import rational
from pkcore.protocols import Array, Backend, Weight

EPSILON = "ε"


@dataclass(frozen=True)
class Cost:
    """The prior e^(−cost), which no fraction is."""

    cost: Fraction


def weight_of(S: Backend, prior: Fraction | Cost) -> Weight:
    return S.exp(-S.number(prior.cost)) if isinstance(prior, Cost) else S.weight(S.number(prior))


class Edge(NamedTuple):
    tail: str | int
    head: str | int
    name: str | None = None
    """Defaults to "tail->head", or to no name on an ε edge."""
    input: str | None = None
    """Defaults to the name. `EPSILON` reads none."""
    prior: Any = None


@dataclass(frozen=True)
class Network:
    """Edge e runs from `tails[e]` to `heads[e]`, reads input `reads[e]`, and is called `names[labels[e]]`.

    −1 stands for no input, and for no name.
    """

    vertices: Sequence[str]
    tails: Array
    heads: Array
    inputs: Names
    reads: Array
    names: Sequence[str]
    labels: Array
    priors: Array | None = None
    source: int | None = None
    sink: int | None = None
    spelled: Array | None = None
    """Which edges are named after their ends."""
    places: Array | None = field(default=None, repr=False)
    """If this network unrolls another: the vertex of that one for which each vertex stands."""
    shortcut: Callable[[Array, Array], Array | None] | None = None
    """A family's own way to a Gram matrix, with NaN for each entry that it cannot vouch for; None if it declines."""

    @classmethod
    def numbered(cls, tails: Array, heads: Array, source: int, sink: int) -> Self:
        """Edge e is called "e", and reads an input of the same name."""
        names, order = Names(range(len(tails))), np.arange(len(tails), dtype=np.int32)
        vertices = Names(range(max(tails.max(), heads.max()) + 1))
        return cls(vertices, tails, heads, names, order, names, order, source=source, sink=sink)

    @classmethod
    def of(
        cls,
        edges: Iterable[Sequence[Any]],
        source: str | int | None = None,
        sink: str | int | None = None,
        where: Callable[[int], str] = lambda e: f"edge {e + 1}",
    ) -> Self:
        """From `Edge`s, or tuples that start as one does. `where` names an edge's place for an error."""
        rows = [edge if isinstance(edge, Edge) else Edge(*edge) for edge in edges]
        if not rows:
            raise DataError("the graph has no edges")
        check_size(len(rows))
        vertices: dict[str, int] = {}
        rows = [Edge(composed(edge.tail), composed(edge.head), *edge[2:]) for edge in rows]
        ends = np.array([vertices.setdefault(str(v), len(vertices)) for edge in rows for v in edge[:2]], np.int32)
        named = np.array([edge.name is not None or edge.input != EPSILON for edge in rows])
        labels = np.where(named, np.cumsum(named) - 1, -1)
        names = distinct(f"{e.tail}->{e.head}" if e.name is None else str(e.name) for e in compress(rows, named))
        inputs: dict[str, int] = {}
        wanted = (names[k] if e.input is None else str(e.input) for e, k in zip(rows, labels.tolist(), strict=True))
        reads = [
            -1 if edge.input == EPSILON else inputs.setdefault(name, len(inputs))
            for edge, name in zip(rows, wanted, strict=True)
        ]
        priors = checked_priors([edge.prior for edge in rows], where)
        spelled = np.array([edge.name is None for edge in rows])
        network = cls(
            list(vertices), ends[::2], ends[1::2], Names(list(inputs)), np.array(reads), names, labels, priors
        )
        return replace(network, spelled=spelled).between(source, sink)

    def between(self, source: str | int | None, sink: str | int | None) -> Self:
        """With the ends that are named here."""
        return replace(
            self,
            shortcut=self.shortcut if source is None and sink is None else None,
            source=self.source if source is None else self.vertex(composed(source), "source"),
            sink=self.sink if sink is None else self.vertex(composed(sink), "sink"),
        )

    def vertex(self, name: str, role: str) -> int:
        if name not in self.vertices:
            raise UsageError(f"the {role} {name!r} is not a vertex; {suggestion(name, self.vertices)}")
        return self.vertices.index(name)

    def ends(self) -> tuple[int, int]:
        """The source and the sink. One that was not named is the only vertex that could be it."""
        source = self.only_without(self.heads, "source", "incoming") if self.source is None else self.source
        sink = self.only_without(self.tails, "sink", "outgoing") if self.sink is None else self.sink
        if source == sink:
            raise UsageError(f"the source and the sink are the same vertex, {self.vertices[source]!r}")
        return source, sink

    def only_without(self, ends: Array, role: str, direction: str) -> int:
        found = np.flatnonzero(np.bincount(ends, minlength=len(self.vertices)) == 0)
        if len(found) == 1:
            return int(found[0])
        cause = f"{len(found)} vertices have no" if len(found) else "every vertex has"
        candidates = [self.vertices[v] for v in found.tolist()] or self.vertices
        raise UsageError(f"{cause} {direction} edges; choose the {role} with --{role}: {listing(candidates, 30)}")

    def copies(self, edges: Array, **changes: Any) -> Self:
        """A network whose edges read and weigh what these edges do."""
        priors = None if self.priors is None else self.priors[edges]
        return replace(self, reads=self.reads[edges], priors=priors, spelled=None, shortcut=None, **changes)

    def undirected(self) -> Self:
        """With each edge's reverse, which reads the same input. A loop is its own reverse."""
        source, sink = self.ends()
        back = np.flatnonzero(self.tails != self.heads)
        check_size(len(self.tails) + len(back))
        named = self.labels[back] >= 0
        reversed_names = (
            f"{self.vertices[self.heads[e]]}->{self.vertices[self.tails[e]]}"
            if self.spelled is not None and self.spelled[e]
            else self.names[self.labels[e]]
            for e in back[named].tolist()
        )
        return self.copies(
            np.concatenate([np.arange(len(self.tails)), back]),
            tails=np.concatenate([self.tails, self.heads[back]]),
            heads=np.concatenate([self.heads, self.tails[back]]),
            names=distinct([*self.names, *reversed_names]),
            labels=np.concatenate([self.labels, np.where(named, len(self.names) + np.cumsum(named) - 1, -1)]),
            source=source,
            sink=sink,
        )


def composed(vertex: str | int) -> str:
    """An ö is one vertex, whether it was saved as one character or as two."""
    return unicodedata.normalize("NFC", str(vertex))


def checked_priors(literals: list[Any], where: Callable[[int], str]) -> Array | None:
    values = {None: Fraction(1)}
    for e, literal in enumerate(literals):
        if literal not in values:
            try:
                values[literal] = rational(literal)
            except DataError as error:
                raise DataError(f"{where(e)}: the prior {error}") from None
            if values[literal] < 0:
                raise DataError(f"{where(e)}: the prior {literal} is negative")
    return np.fromiter(map(values.get, literals), object) if len(values) > 1 else None


def check_size(edges: int) -> None:
    if edges > limits.EDGES:
        raise UsageError(f"the graph would have more than the limit of {limits.EDGES:,} edges")
