"""A digraph as the user gave it, before it is trimmed and ordered."""

import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any, NamedTuple, Self

import numpy as np

from pkcore import limits
from pkcore.errors import UsageError, listing, suggestion
from pkcore.names import Names, distinct
from pkcore.protocols import Array

EPSILON = "ε"

Shortcut = Callable[[Array], Callable[[Array, Array], float]]
"""A family's own routine for Gram matrices in plain doubles. Given z, it returns a function `fill(x, out)`.

`fill` returns ln of the largest factor by which an underflow's error can have grown, or infinity if it has no bound.
"""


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
    """Which edges have the default name, "tail->head"."""
    places: Array | None = field(default=None, repr=False)
    """If this network unrolls another: the vertex of that one for which each vertex stands."""
    shortcut: Shortcut | None = None
    captions: Sequence[str] | None = None
    """The label that a file gives each vertex beside its name, or ""."""
    paired: Array | None = None
    """Which edges have their reverse already."""

    @classmethod
    def numbered(cls, tails: Array, heads: Array, source: int, sink: int) -> Self:
        """Edge e is called "e", and reads an input of the same name."""
        names, order = Names(range(len(tails))), np.arange(len(tails), dtype=np.int32)
        vertices = Names(range(max(tails.max(), heads.max()) + 1))
        return cls(vertices, tails, heads, names, order, names, order, source=source, sink=sink)

    @classmethod
    def of(cls, edges: Iterable[Any], source: str | int | None = None, sink: str | int | None = None) -> "Network":
        """From a networkx graph, a data frame, or `Edge`s. A tuple with the first fields of an `Edge` will do."""
        from pkcore.digraphs.objects import network_from

        return network_from(edges).between(source, sink)

    def __repr__(self) -> str:
        return f"<Network: {len(self.vertices):,} vertices, {len(self.tails):,} edges, {len(self.inputs):,} inputs>"

    def to_networkx(self) -> Any:
        """A MultiDiGraph whose edges have a name, an input and a prior, and which has its source and its sink."""
        import networkx

        source, sink = (self.vertices[v] for v in self.ends())
        graph = networkx.MultiDiGraph(source=source, sink=sink)
        for e, (u, v, k, i) in enumerate(zip(self.tails, self.heads, self.labels, self.reads, strict=True)):
            fields = {"input": self.inputs[i] if i >= 0 else EPSILON}
            if k >= 0:
                fields["name"] = self.names[k]
            if self.priors is not None:
                fields["prior"] = self.priors[e]
            graph.add_edge(self.vertices[u], self.vertices[v], **fields)
        for v, caption in zip(self.vertices, self.captions or (), strict=False):
            if caption:
                graph.add_node(v, label=caption)
        return graph

    def between(self, source: str | int | None, sink: str | int | None) -> Self:
        """With the ends that are named here."""
        return replace(
            self,
            shortcut=self.shortcut if source is None and sink is None else None,
            source=self.source if source is None else self.vertex(composed(source), "source"),
            sink=self.sink if sink is None else self.vertex(composed(sink), "sink"),
        )

    def vertex(self, name: str, role: str) -> int:
        """By its name or, failing that, by its label."""
        if name in self.vertices:
            return self.vertices.index(name)
        found = [v for v, caption in enumerate(self.captions or ()) if caption == name]
        if len(found) > 1:
            names = listing(self.vertices[v] for v in found)
            raise UsageError(f"{len(found)} vertices have the label {name!r}; give --{role} one of their ids: {names}")
        if not found:
            choices = chain(filter(None, self.captions or ()), self.vertices)
            raise UsageError(f"the {role} {name!r} is not a vertex; {suggestion(name, choices)}")
        return found[0]

    def ends(self) -> tuple[int, int]:
        """The source and the sink. One that was not named is the only vertex that could be it."""
        sources = self.absent_from(self.heads) if self.source is None else [self.source]
        sinks = self.absent_from(self.tails) if self.sink is None else [self.sink]
        if self.paired is not None and not sources and not sinks:
            raise UsageError(f"the graph is undirected; choose its ends with --source and --sink: {self.listed([])}")
        doubts = []
        for found, role, direction in ((sources, "source", "incoming"), (sinks, "sink", "outgoing")):
            if len(found) != 1:
                which = f"{len(found)} vertices have no" if found else "every vertex has"
                doubts.append(f"{which} {direction} edges; choose the {role} with --{role}: {self.listed(found)}")
        if doubts:
            raise UsageError("\nand ".join(doubts))
        if sources == sinks:
            raise UsageError(f"the source and the sink are the same vertex, {self.vertices[sinks[0]]!r}")
        return sources[0], sinks[0]

    def absent_from(self, ends: Array) -> list[int]:
        """The vertices that are not among these tails or heads."""
        return np.flatnonzero(np.bincount(ends, minlength=len(self.vertices)) == 0).tolist()

    def listed(self, vertices: list[int]) -> str:
        """For a message: these vertices, or all if there are none."""
        return listing(map(self.shown, vertices or range(len(self.vertices))), 30)

    def shown(self, v: int) -> str:
        caption = self.captions[v] if self.captions else ""
        return f"{caption} ({self.vertices[v]})" if caption not in ("", self.vertices[v]) else self.vertices[v]

    def twins(self) -> tuple[str, str] | None:
        """A dead end, and a vertex of which it may be a misspelling."""
        if not isinstance(self.vertices, list):  # a family's, which are numbers
            return None
        dead_ends = {*self.absent_from(self.heads), *self.absent_from(self.tails)} - {*self.ends()}
        suspects = {folded(self.vertices[v]): self.vertices[v] for v in dead_ends}
        for v, name in enumerate(self.vertices if suspects else ()):
            if v not in dead_ends and folded(name) in suspects:
                return suspects[folded(name)], name
        return None

    def copies(self, edges: Array, **changes: Any) -> Self:
        """A network whose edges have the inputs and priors of these edges. `changes` gives their ends and names."""
        priors = None if self.priors is None else self.priors[edges]
        stale: dict[str, Any] = {"spelled": None, "shortcut": None, "paired": None}
        return replace(self, reads=self.reads[edges], priors=priors, **stale | changes)

    def undirected(self) -> Self:
        """With each edge's reverse. The source and the sink are found first, while the edges still show them."""
        source, sink = self.ends()
        lone = np.ones(len(self.tails), bool) if self.paired is None else ~self.paired
        return replace(self, source=source, sink=sink).both_ways(lone)

    def both_ways(self, which: Array) -> Self:
        """With the reverse of these edges, which reads the same input. A loop is its own reverse."""
        back = np.flatnonzero(which & (self.tails != self.heads))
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
            spelled=None if self.spelled is None else np.concatenate([self.spelled, self.spelled[back]]),
            paired=np.concatenate([which if self.paired is None else which | self.paired, np.ones(len(back), bool)]),
        )


def composed(vertex: str | int) -> str:
    """An ö is one vertex, whether it was saved as one character or as two."""
    return unicodedata.normalize("NFC", str(vertex))


def folded(vertex: str) -> str:
    return unicodedata.normalize("NFKC", vertex).casefold().strip(". ")


def check_size(edges: int) -> None:
    if edges > limits.EDGES:
        raise UsageError(f"the graph would have more than the limit of {limits.EDGES:,} edges")
