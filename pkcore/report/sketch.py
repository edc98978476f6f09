"""What is drawn of a graph: the network that its user knows, or the heaviest part of it."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from pkcore import jit
from pkcore.digraphs.digraph import Digraph
from pkcore.digraphs.hops import distances
from pkcore.digraphs.network import Network
from pkcore.digraphs.order import grouped
from pkcore.protocols import Array, Graph
from pkcore.report.history import heaviest
from pkcore.trees.conversion import as_network
from pkcore.trees.expression import COPIES, KIND, POWER, VALUE
from pkcore.trees.tree import Tree

EPSILON, GAP = -1, -2
FAR = 2**32


@dataclass(frozen=True)
class Sketch:
    tails: Array
    heads: Array
    labels: Array
    """Each edge's number for `name`; or EPSILON; or GAP, which stands for a path that is left out."""
    flows: Array
    """NaN where it is not known."""
    name: Callable[[int], str]
    source: int
    sink: int | None
    """A tree has none."""
    vertices: Sequence[str] | None = None
    """None if they are only numbered."""
    captions: Sequence[str] | None = None
    note: str = ""
    input: Callable[[int], str] = str
    """By an edge's number for `name`."""
    mesh: bool = False
    """Whether it is a network with cycles, which has no left and right."""
    taken: str = "a drawn path takes it"

    def only(self, edges: Array) -> "Sketch":
        tails, heads, labels, flows = (column[edges] for column in (self.tails, self.heads, self.labels, self.flows))
        return replace(self, tails=tails, heads=heads, labels=labels, flows=flows)

    def word(self, e: int) -> str:
        """The edge's name, or else its input; not one that says no more than its ends do."""
        if (k := self.labels[e]) == EPSILON:
            return "ε"
        if self.vertices is None:
            return self.name(k)
        tail, head = self.vertices[self.tails[e]], self.vertices[self.heads[e]]
        spelled = f"{tail}->{head}", f"{head}->{tail}"
        return next((word for word in (self.name(k), self.input(k)) if re.sub(r"#\d+$", "", word) not in spelled), "")

    @cached_property
    def from_source(self) -> "Nearness":
        return nearness(self.heads, self.tails, self.source)

    @cached_property
    def to_sink(self) -> "Nearness":
        return nearness(self.tails, self.heads, self.sink or 0)


class Nearness(NamedTuple):
    """Of each vertex, to one end of the graph."""

    hops: Array
    """The fewest, or FAR if there is no way."""
    onward: Array
    """The next vertex on such a way."""

    def first_of(self, vertices: set[int], v: int) -> int:
        """On the way from v to the end, which is one of them."""
        onward: Any = self.onward.data  # a memoryview is quicker to index
        while (v := onward[v]) not in vertices:
            pass
        return v


def nearness(tails: Array, heads: Array, end: int) -> Nearness:
    size = int(max(tails.max(), heads.max())) + 1
    (into, order), hops, onward = grouped(heads, size), np.full(size, FAR, np.int64), np.empty(size, np.int64)
    jit.run(distances, len(order) / 4, into, tails[order].astype(np.int64), int(end), hops, onward)
    nearer = hops[tails] > hops[heads]
    onward[tails[nearer]] = heads[nearer]
    return Nearness(hops, onward)


def sketch_of(graph: Graph, runs_on: Graph, flows: Array | None) -> Sketch | None:
    """`flows` belong to the plan of `runs_on`, which has the same names. None if the graph has no edges to show."""
    # The last cell stays NaN. It is that of the label EPSILON.
    by_name = np.full(len(graph.edges) + 1, np.nan)
    if flows is not None:
        by_name[:-1] = np.bincount(runs_on.labels + 1, flows, len(by_name))[1:]
    if isinstance(graph, Tree):
        return of_tree(graph, by_name)
    if isinstance(graph, Digraph):
        return of_digraph(graph, flows if flows is not None and runs_on is graph else by_name[graph.labels])
    return None


def of_digraph(graph: Digraph, flows: Array) -> Sketch:
    plan, place = graph.plan, graph.plan.place.astype(np.int64)
    reads = np.empty(len(graph.edges) + 1, np.int64)
    reads[graph.labels] = plan.reads
    sketch = Sketch(
        tails=np.repeat(place, np.diff(plan.first)),
        heads=place[plan.head],
        labels=graph.labels,
        flows=flows,
        name=graph.edges.__getitem__,
        source=place[plan.source],
        sink=place[0],
        vertices=None if isinstance(getattr(graph.vertices, "names", None), range) else graph.vertices,
        captions=graph.captions,
        note=f"Edges on no path are left out: {graph.dropped:,}. " if graph.dropped else "",
        input=lambda k: graph.inputs[reads[k]] if reads[k] < len(graph.inputs) else "ε",
        mesh=graph.revisits,
    )
    return folded(sketch) if graph.max_hops else sketch


def folded(sketch: Sketch) -> Sketch:
    """Undoes --max-hops: the copies of an edge become one, which has the label of the first."""

    def name(k: int) -> str:
        return sketch.name(k).rpartition("@")[0]

    names: dict[str, int] = {}
    originals = (names.setdefault(name(k), k) if k >= 0 else k for k in sketch.labels)
    rows = np.stack([sketch.tails, sketch.heads, np.fromiter(originals, np.int64)])
    (tails, heads, labels), edge = np.unique(rows, axis=1, return_inverse=True)
    flows, note = np.bincount(edge, sketch.flows), sketch.note + "An edge's hops are added up. "
    return replace(sketch, tails=tails, heads=heads, labels=labels, flows=flows, name=name, note=note)


def of_tree(graph: Tree, by_name: Array) -> Sketch:
    nodes = graph.expression.nodes.copy()
    repeated = np.isin(nodes[KIND], (POWER, COPIES)) & (nodes[VALUE] > 1)
    nodes[VALUE, repeated] = 1
    expression = replace(graph.expression, nodes=nodes)
    network: Network = as_network(expression.dual() if expression.is_dual else expression)
    note = "A part that is repeated is drawn once, with its copies added up. " if repeated.any() else ""
    tails, heads, labels = network.tails, network.heads, network.labels
    source, sink = network.ends()
    sketch = Sketch(tails, heads, labels, by_name[labels], graph.edges.__getitem__, source, sink, note=note)
    if not expression.is_dual:
        return sketch
    sketch = replace(sketch, taken="a drawn pruning cuts there")
    inner = heads != sink
    if np.bincount(heads[inner], minlength=1).max() > 1:  # branches join again
        return sketch
    leaves = len(network.vertices) + np.arange(len(heads))  # what is pruned is a tree, so its leaves come apart
    return replace(sketch, heads=np.where(inner, heads, leaves), sink=None)


def excerpt(sketch: Sketch, count: int) -> Sketch:
    """The heaviest edges, with a GAP for each path that is needed to join them to the source and the sink."""
    weight = np.where(sketch.labels >= 0, np.nan_to_num(sketch.flows), -1)  # named edges first
    part = sketch.only(np.sort(heaviest(weight, min(count, int((weight > 0).sum()) or count))))
    note = f"The {len(part.tails):,} heaviest of {len(weight):,} edges are shown"
    gaps = sorted(gaps_of(sketch, part))
    tails, heads = np.array(gaps, np.int64).reshape(-1, 2).T
    return replace(
        part,
        tails=np.append(part.tails, tails),
        heads=np.append(part.heads, heads),
        labels=np.append(part.labels, np.full(len(gaps), GAP)),
        flows=np.append(part.flows, np.full(len(gaps), np.nan)),
        note=sketch.note + note + ("; a dotted line stands for others. " if gaps else ". "),
    )


def gaps_of(sketch: Sketch, part: Sketch) -> set[tuple[int, int]]:
    """A way into each vertex of the part that has none, and a way out."""
    ends = {sketch.source} if sketch.sink is None else {sketch.source, sketch.sink}
    tails, heads = set(part.tails.tolist()), set(part.heads.tolist())
    shown = ends | tails | heads
    gaps = {(sketch.from_source.first_of(shown, v), v) for v in tails - heads - ends}
    if sketch.sink is not None:
        gaps |= {(v, sketch.to_sink.first_of(shown, v)) for v in heads - tails - ends}
    return gaps
