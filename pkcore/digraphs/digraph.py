"""A network, trimmed and ordered into a `Graph`."""

from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np

from pkcore import limits
from pkcore.digraphs.fill import least_fill, pattern
from pkcore.digraphs.hops import unrolled
from pkcore.digraphs.network import Network
from pkcore.digraphs.order import components, grouped
from pkcore.digraphs.plan import DigraphPlan, DigraphWeights
from pkcore.digraphs.priors import weights_of
from pkcore.digraphs.sweeps import Sums
from pkcore.errors import DataError, UsageError
from pkcore.names import Names
from pkcore.numbers.selective import Shortest
from pkcore.plans import converted, evaluate, restart
from pkcore.protocols import Array, Backend, Semiring


class Digraph:
    """The walks of a network from its source to its sink; with `max_hops`, those of at most that many edges."""

    def __init__(self, network: Network, *, max_hops: int | None = None, prior: str | None = None) -> None:
        component, live = trimmed(network)
        self.revisits = bool((component[network.tails[live]] == component[network.heads[live]]).any())
        self.dropped = len(network.tails) - len(live)
        self.vertices, self.captions, self.max_hops = network.vertices, network.captions, max_hops
        if max_hops is not None:
            network, self.dropped = unrolled(network, max_hops)
            component, live = trimmed(network)
        self.cyclic = self.revisits and max_hops is None
        self.plan, order = planned(network, component, live, self.cyclic)
        self.inputs, self.edges = network.inputs, network.names
        self.labels = network.labels[order].astype(np.int32, copy=False)
        self.shortcut = network.shortcut
        self.priors = None if network.priors is None else network.priors[order]
        self.prior = prior or ("file" if self.priors is not None else "local" if self.cyclic else "paths")

        vertices, cycles = len(self.plan.place), self.plan.cycles
        self.longest = max(limits.WALK_EDGES, vertices) if self.cyclic else vertices - 1
        self.cost = len(order) + (0 if cycles is None else int(((np.diff(cycles.start) + 1.0) ** 2).sum()))

    def __repr__(self) -> str:
        return f"<{'cyclic' if self.cyclic else 'acyclic'} digraph: {len(self.edges)} edges, {len(self.inputs)} inputs>"

    def workspace(self, R: Semiring) -> Sums:
        if self.cyclic and "star" not in R.properties:
            raise UsageError(f"the semiring {type(R).__name__} has no star, which a graph with cycles needs")
        vertices, cycles = len(self.plan.place), self.plan.cycles
        entries, width = (0, 0) if cycles is None else (vertices + 2 * len(cycles.later), vertices)
        shapes = len(self.inputs) + 1, 0, vertices, entries, (4, width)
        return Sums(*(np.zeros(shape, R.dtype) for shape in shapes))

    def start(self, S: Backend) -> DigraphWeights:
        restart(S, self, W := self.blank(S))
        return W

    def blank(self, S: Backend) -> DigraphWeights:
        """Room for weights, which a first update must fill."""
        if (prior := self.prior) == "paths" and self.cyclic:
            raise UsageError("--prior paths diverges on a graph with cycles; use --prior local, or --max-hops")
        n, vertices = len(self.inputs), len(self.plan.place)
        B, K = np.full((2, n + 1), S.one, S.dtype), np.full((2, vertices), S.zero, S.dtype)
        visits, spare, scaled = np.full(vertices, S.number(0), S.scalar_dtype), self.workspace(S), None
        if self.cyclic and S.scalar_dtype is np.float64:
            scaled = Sums(
                np.ones(n + 1), np.zeros(len(self.labels)), np.zeros(vertices), np.zeros(0), np.zeros((4, vertices))
            )
        # Only a file's zeros can cut a vertex off from the start. It then keeps uniform weights.
        kept = self.uniform(S.number, S.scalar_dtype) if prior == "file" else np.zeros(len(self.labels), S.scalar_dtype)
        return DigraphWeights(
            flags=np.zeros(2, np.int64),
            prior=self.prior_weights(S, prior),
            B=B,
            K=K,
            lu=np.zeros((2, len(spare.lu)), S.scalar_dtype),
            kept=kept,
            spare=spare,
            scaled=scaled,
            values=np.zeros(n, S.scalar_dtype),
            visits=visits,
            seen=np.zeros(int(self.plan.place.max()) + 1, np.int64),
        )

    def prior_weights(self, S: Backend, prior: str) -> Array:
        if prior == "local":
            return self.uniform(lambda share: S.weight(S.number(share)), S.dtype)
        if prior == "file" and self.priors is not None:
            return weights_of(S, self.priors)
        return np.empty(0, S.dtype)

    def uniform(self, convert: Callable[[Fraction], Any], dtype: Any) -> Array:
        """One over the out-degree, for each edge."""
        degrees = np.diff(self.plan.first)[1:]
        return np.repeat(converted(degrees, lambda degree: convert(Fraction(1, degree)), dtype), degrees)

    def network(self) -> Network:
        """Trimmed, in the plan's order, and with the prior spelled out."""
        plan = self.plan
        tails = np.repeat(np.arange(len(plan.place), dtype=np.int32), np.diff(plan.first))
        reads = np.where(plan.reads < len(self.inputs), plan.reads.view(np.int32), -1)
        priors = (
            {"paths": None, "file": self.priors}[self.prior]
            if self.prior != "local"
            else self.uniform(Fraction, object)
        )
        vertices, heads = Names(range(len(plan.place))), plan.head.view(np.int32)
        return Network(vertices, tails, heads, self.inputs, reads, self.edges, self.labels, priors, plan.source, 0)

    def count(self) -> int | None:
        if self.cyclic:
            return None
        # (2.1) on integers would keep every K_u, and their digits grow with the depth. This forgets them as it goes.
        first, head = self.plan.first.tolist(), self.plan.head.tolist()
        ways = {self.plan.source: 1}
        for u in range(self.plan.source, 0, -1):
            here = ways.pop(u)
            for v in head[first[u] : first[u + 1]]:
                ways[v] = ways.get(v, 0) + here
        return ways[0]

    def depth(self) -> int:
        work = self.workspace(Shortest())
        evaluate(Shortest(), self, np.full(len(self.inputs), -1.0), work)
        # A vertex splits the graph in series if no edge from above it ends below it.
        lowest = np.minimum.reduceat(self.plan.head, self.plan.first[1:-1].astype(np.int64))
        cuts = np.flatnonzero(np.minimum.accumulate(lowest[::-1])[::-1] == np.arange(len(lowest)))
        return int(-np.diff(work.K[[*cuts, self.plan.source]]).min())


def trimmed(network: Network) -> tuple[Array, Array]:
    """The component of each vertex, and the edges that lie on a source–sink path."""
    source, sink = network.ends()
    component = components(network.tails, network.heads, len(network.vertices), source, sink)
    if component[source] < 0:
        raise DataError(f"there is no path from {network.vertices[source]!r} to {network.vertices[sink]!r}")
    return component, np.flatnonzero((component[network.tails] > 0) & (component[network.heads] >= 0)).astype(np.uint32)


def planned(network: Network, component: Array, live: Array, cyclic: bool) -> tuple[DigraphPlan, Array]:
    """The plan, and the network's edge for each of its edges."""
    tails, heads = network.tails[live], network.heads[live]
    inner = np.flatnonzero(component[tails] == component[heads])
    later = least_fill(tails[inner], heads[inner])
    rank = np.zeros(len(component), np.int32)
    rank[list(later)] = np.arange(len(later))
    vertices = np.lexsort((rank, component))[np.count_nonzero(component < 0) :].astype(np.uint32)
    number = np.zeros(len(component), np.uint32)
    number[vertices] = np.arange(len(vertices))

    del tails, heads, rank  # on a million edges, these would set the peak of memory
    first, order = grouped(number[network.tails[live]], len(vertices))
    order = live[order]
    heads, reads = number[network.heads[order]], network.reads[order].astype(np.uint32)
    np.minimum(reads, len(network.inputs), out=reads)  # ε's −1 has wrapped around
    cycles = pattern(later, number, component[vertices], number[network.tails[order]], heads) if cyclic else None
    place = (vertices if network.places is None else network.places[vertices]).astype(np.uint32)
    return DigraphPlan(first, heads, reads, int(number[network.ends()[0]]), place, cycles), order
