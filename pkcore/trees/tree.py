"""An expression, laid out as a `Graph`."""

from fractions import Fraction

import numpy as np

from pkcore import jit, limits
from pkcore.digraphs.digraph import Digraph
from pkcore.digraphs.network import Network
from pkcore.digraphs.order import grouped
from pkcore.digraphs.priors import weights_of
from pkcore.errors import UsageError
from pkcore.numbers.selective import Shortest
from pkcore.plans import converted, evaluate, restart
from pkcore.protocols import Array, Backend, Scalar, Semiring
from pkcore.trees.conversion import as_network
from pkcore.trees.expression import COMPONENT, CONCAT, COPIES, KIND, LEAF, POWER, STAR, UNION, VALUE, Expression
from pkcore.trees.joined import joined
from pkcore.trees.layout import laid_out
from pkcore.trees.plan import TreePlan, TreeWeights, Work, shares, side
from pkcore.trees.sweeps import Sums, term


class Tree:
    """The words of a regular expression. Each way to derive a word is a path of its own."""

    def __init__(self, expression: Expression, *, prior: str | None = None) -> None:
        self.expression, self.inputs, self.edges = expression, expression.inputs, expression.names
        self.family, self.shortcut = expression.family, expression.shortcut
        self.starred, digraphs = expression.has(STAR), [Digraph(part) for part in expression.components]
        self.cyclic = self.revisits = self.starred or any(graph.cyclic for graph in digraphs)
        self.dropped = expression.dropped + sum(graph.dropped for graph in digraphs)
        given = expression.priors is not None or any(graph.priors is not None for graph in digraphs)
        otherwise = "local" if self.cyclic or expression.is_dual else "paths"
        self.prior = prior or ("file" if given and not self.starred else otherwise)
        self.priors = None if prior else expression.priors
        for graph in digraphs:
            graph.prior = prior or ("file" if graph.priors is not None else otherwise)

        self.origin, first, parent, owner = laid_out(expression)
        kind, value = expression.nodes[KIND, self.origin].astype(np.uint8), expression.nodes[VALUE, self.origin]
        n, size, leaves = len(self.inputs), len(kind), np.flatnonzero(kind == LEAF)
        reads, self.labels = np.full(size, n, np.uint32), np.full(size, -1, np.int32)
        reads[leaves] = np.minimum(expression.reads[value[leaves]].astype(np.uint32), n)  # ε's −1 wraps around
        self.labels[leaves] = expression.labels[value[leaves]]
        readers, self.inner, components = np.arange(size, dtype=np.uint32), None, None
        if digraphs:
            nodes = np.flatnonzero(kind == COMPONENT)
            nodes = nodes[np.argsort(value[nodes])]
            self.inner, components = joined([graph.network() for graph in digraphs], nodes, size)
            inner, owners = self.inner.plan, np.zeros(len(self.inner.labels), np.uint32)
            for node, (_, low, high) in zip(nodes, components.parts, strict=True):
                owners[inner.first[low] : inner.first[high]] = node
            reads = np.concatenate([reads, np.append(components.inputs, n).astype(np.uint32)[inner.reads]])
            readers, self.labels = np.concatenate([readers, owners]), np.concatenate([self.labels, self.inner.labels])
        leaves_first, order = grouped(reads[reads < n], n)
        helper, looped = self.origin == self.origin[owner], np.zeros(size, bool)
        helper[0] = False
        read = readers[reads < n][order]
        self.plan = TreePlan(kind, value, first, parent, owner, helper, looped, reads, leaves_first, read, components)
        self.cost = size + (self.inner.cost if self.inner else 0)

        lengths = np.array([len(graph.plan.place) for graph in digraphs], float)
        longest = jit.run(measure, size / 2, self.plan[:5], looped, lengths, np.zeros(size))
        if longest > limits.EDGES:
            raise UsageError(f"a path would have more than the limit of {limits.EDGES:,} edges")
        self.longest = max(int(longest), limits.WALK_EDGES * self.cyclic)

    def __repr__(self) -> str:
        return f"<syntax tree: {len(self.edges)} edges, {len(self.inputs)} inputs>"

    def network(self) -> Network:
        """The digraph of figures 3 and 9, with every n-fold copy written out."""
        return as_network(self.expression)

    def primal(self) -> Network:
        """The graph whose prunings these paths are, with its edges in order from the sink up."""
        if not self.expression.is_dual or self.expression.has(POWER, COPIES):
            raise UsageError(
                "this needs the dual of a tree or a series-parallel graph, without n-fold nodes: dual:SPEC"
            )
        return Digraph(as_network(self.expression.dual()), prior="paths").network()

    def workspace(self, R: Semiring) -> Work:
        if self.starred and "star" not in R.properties:
            raise UsageError(f"the semiring {type(R).__name__} has no star, which this expression needs")
        sums = Sums(*(np.zeros(size, R.dtype) for size in (len(self.inputs) + 1, 0, len(self.plan.kind))))
        return Work(sums, self.inner and self.inner.workspace(R))

    def start(self, S: Backend) -> TreeWeights:
        if (prior := self.prior) == "paths" and self.cyclic:
            raise UsageError("--prior paths diverges under a star or on cycles; use --prior local")
        n, size, zero = len(self.inputs), len(self.plan.kind), S.number(0)
        kept = np.zeros(size, S.scalar_dtype)
        if self.priors is not None or self.inner:  # only a file's zeros can cut a union off from the start
            siblings = np.maximum(np.diff(self.plan.first)[self.plan.parent], 1)
            kept = converted(siblings, lambda k: S.number(Fraction(1, k)), S.scalar_dtype)
        W = TreeWeights(
            flags=np.zeros(5, np.int64),
            prior=self.prior_weights(S, prior),
            B=np.full((2, n + 1), S.one, S.dtype),
            K=np.full((2, size), S.zero, S.dtype),
            stale_nodes=np.zeros(size, np.uint32),
            stale_inputs=np.zeros(n, np.uint32),
            kept=kept,
            inner=self.inner and self.inner.blank(S),
            spare=self.workspace(S).sums,
            values=np.full(n, zero, S.scalar_dtype),
            means=np.full(size, zero, S.scalar_dtype),
            pending=np.zeros(size, np.int32),
            order=np.zeros(size, np.uint32),
            turn=np.zeros(size, np.int32),
        )
        restart(S, self, W)
        return W

    def prior_weights(self, S: Backend, prior: str) -> Array:
        G = self.plan
        if prior == "local":
            real = ~G.helper
            real[0] = False
            degree, above = np.bincount(G.owner[real], minlength=len(real)), G.kind[G.owner]
            ways = np.select(
                [above == UNION, above == COPIES, above == STAR], [degree[G.owner], G.value[G.owner], 2], 1
            )
            ways = np.where(real, ways, 1) * np.where(G.kind == STAR, 2, 1)  # a star's own half is for its exit
            return converted(ways, lambda k: S.weight(S.number(Fraction(1, k))), S.dtype)
        if prior == "paths" or self.priors is None:
            return np.empty(0, S.dtype)
        weights, leaves = np.full(len(G.kind), S.one, S.dtype), G.kind == LEAF
        weights[leaves] = weights_of(S, self.priors[G.value[leaves]])
        return weights

    def choices(self, S: Backend, W: TreeWeights) -> list[list[Scalar]]:
        """The weights μ of C.3: for each union its children's, for each star its chance to repeat; as they close."""
        G, mu = self.plan, np.zeros(len(self.plan.kind), S.scalar_dtype)
        found: dict[int, list[tuple[int, Scalar]]] = {}
        for v in np.flatnonzero(G.kind == UNION).tolist():
            shares(S, G, W, v, mu)
            for child in range(G.first[v], G.first[v + 1]):
                mu[child] *= mu[v] if G.helper[v] else 1
                if not G.helper[child]:
                    found.setdefault(self.origin[v], []).append((child, mu[child]))
        for v in np.flatnonzero(G.kind == STAR).tolist():
            found[self.origin[v]] = [(0, S.ratio(term(S, side(W, False), G.first[v]), S.one))]
        return [[m for _, m in sorted(found[key], key=lambda pair: self.position(pair[0]))] for key in sorted(found)]

    def position(self, v: int) -> list[int]:
        """Orders siblings that hang from different helpers."""
        trail = [v]
        while self.plan.helper[v := self.plan.parent[v]]:
            trail.append(v)
        return trail[::-1]

    def count(self) -> int | None:
        from pkcore.numbers.counting import Counting

        R = Counting()
        return None if self.cyclic else int(evaluate(R, self, np.array([R.one] * len(self.inputs), object)))

    def depth(self) -> int:
        G, work = self.plan, self.workspace(Shortest())
        evaluate(Shortest(), self, np.full(len(self.inputs), -1.0), work)
        depth, series = 0.0, np.zeros(1, np.int64)
        while len(series):  # from the root down through the concatenations
            splits = np.isin(G.kind[series], (CONCAT, POWER))
            depth = max(depth, -work.sums.K[series[~splits]].min(initial=0))
            series = np.concatenate([series[:0], *(np.arange(G.first[v], G.first[v + 1]) for v in series[splits])])
        return int(depth)


def measure(shape: tuple[Array, ...], looped: Array, components: Array, length: Array) -> float:
    """Mark the nodes under a star, and find the most leaves on a path that takes each star once."""
    kind, value, _, parent, _ = shape
    for v in range(1, len(kind)):
        looped[v] = looped[parent[v]] or kind[parent[v]] == STAR
    for v in range(len(kind) - 1, -1, -1):
        if kind[v] == LEAF or kind[v] == COMPONENT:
            length[v] = 1 if kind[v] == LEAF else components[value[v]]
        elif kind[v] == POWER:
            length[v] *= value[v]
        if v != 0:
            above = length[parent[v]]
            length[parent[v]] = above + length[v] if kind[parent[v]] == CONCAT else max(above, length[v])
    return float(length[0])
