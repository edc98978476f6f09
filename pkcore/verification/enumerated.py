"""The direct algorithm as a `Plan`: one weight for each path, and every sum spelled out over them."""

from collections import Counter
from copy import copy
from functools import reduce
from math import prod
from typing import Any, NamedTuple

import numpy as np

from pkcore.arrays import transient
from pkcore.plans import check_normaliser, restart
from pkcore.protocols import Array, Backend, Factors, Graph, Scalar, Semiring, Weight
from pkcore.trees.expression import CONCAT, COPIES, POWER, UNION
from pkcore.trees.tree import Tree
from pkcore.verification.walks import Walks


@transient("prior")
class PathWeights(NamedTuple):
    """Row 0 of each array is in force, and row 1 is prepared."""

    prior: Array
    W: Array
    """By path, not normalised."""
    total: Array
    B: Array
    """By input, the product of its factors."""


class Enumerated:
    """For `mp` and `exact`, whose weights are plain numbers. A path that has tied copies is listed once."""

    def __init__(self, graph: Any, walks: Walks, paths: list[list[int]]) -> None:
        self.graph, self.walks, self.paths, self.reads = graph, walks, paths, graph.plan.reads
        self.n, self.used = len(graph.inputs), False
        """`used` says whether the learner has asked for any sum over paths."""
        self.inputs = [[i for i in self.reads[path].tolist() if i < self.n] for path in paths]
        self.copies = [prod(map(walks.copies, path)) for path in paths]
        self.counts = list(map(Counter, paths))

    def in_place(self) -> Graph:
        """The graph, with this for its plan."""
        graph = copy(self.graph)
        graph.plan, graph.start, graph.workspace = self, self.start, lambda R: None
        for name in {"count", "depth", "network", "primal"} & set(dir(graph)):  # these depend on its shape alone
            setattr(graph, name, getattr(self.graph, name))
        return graph  # type: ignore[no-any-return]

    def start(self, S: Backend) -> PathWeights:
        priors = self.walks.priors(S)
        W = np.array([prod(priors[path], start=S.one * k) for path, k in zip(self.paths, self.copies, strict=True)])
        return PathWeights(W, np.array([W, W]), np.full(2, W.sum()), np.full((2, self.n), S.one))

    def dense(self, at: Array, x: Array, neutral: Any) -> list[Any]:
        full = np.full(self.n, neutral, object)
        full[at if len(at) else slice(len(x))] = x
        return full.tolist()  # type: ignore[no-any-return]

    def evaluate(self, R: Semiring, work: None, x: Array) -> Weight:
        self.used = True
        terms = [reduce(R.times, (x[i] for i in inputs), R.one) for inputs in self.inputs]
        return reduce(R.plus, (term for term, k in zip(terms, self.copies, strict=True) for _ in range(k)))

    def room(self, W: PathWeights, at: Array, count: int) -> Factors:
        return Factors(at, np.empty(count, object))

    def prepare(self, S: Backend, W: PathWeights, factors: Factors, restart: bool) -> Weight:
        self.used = True
        b, old = self.dense(*factors, S.one), W.prior if restart else W.W[0]
        W.W[1] = [prod((b[i] for i in inputs), start=W_P) for W_P, inputs in zip(old, self.inputs, strict=True)]
        W.B[1] = b if restart else W.B[0] * b
        W.total[1] = W.W[1].sum()  # the denominator of (5.3)
        check_normaliser(S, W.total[1])
        return W.total[1]

    def commit(self, S: Backend, W: PathWeights) -> None:
        for array in W[1:]:
            array[0] = array[1]

    def total(self, S: Backend, W: PathWeights) -> Weight:
        return W.total[0]

    def product(self, W: PathWeights, i: int) -> Weight:
        return W.B[0, i]

    def expect(self, S: Backend, W: PathWeights, at: Array, x: Array) -> Scalar:
        self.used = True
        values = self.dense(at, x, S.zero)
        sums = [sum(values[i] for i in inputs) for inputs in self.inputs]
        return (W.W[0] * sums).sum() / W.total[0]  # (5.1)

    def flows(self, S: Backend, W: PathWeights, out: Array) -> None:
        self.used = True
        m = [S.zero] * len(out)
        for W_P, counts in zip(W.W[0] / W.total[0], self.counts, strict=True):
            for e, count in counts.items():
                m[e] += W_P if count == 1 else W_P * count
        out[:] = m

    def pushed(self, S: Backend, W: PathWeights, out: Array) -> None:
        self.flows(S, W, out)
        self.apportion(S, W, out.copy(), out)

    def masses(self, S: Backend, W: PathWeights, share: Weight, out: Array) -> None:
        self.flows(S, W, flows := np.empty_like(out))
        out += flows * share

    def apportion(self, S: Backend, W: PathWeights, masses: Array, flows: Array) -> None:
        """The chance of each edge, given that a path gets to its tail; None where no path does."""
        flows[:] = masses
        if isinstance(self.graph, Tree):
            self.apportion_nodes(S, masses, flows)
            if self.graph.inner:
                apportion_edges(self.graph.inner.plan, flows[len(self.graph.plan.kind) :])
        else:
            apportion_edges(self.graph.plan, flows)

    def apportion_nodes(self, S: Backend, m: Array, w: Array) -> None:
        """A node's weight is that of its first edges together, as in the digraph of the expression."""
        G, w[0] = self.graph.plan, S.one
        for v, above in enumerate(G.parent.tolist()[1:], 1):
            if G.kind[above] in (UNION, COPIES):
                reached = m[above] and w[above] is not None
                w[v] = w[above] * m[v] / m[above] / self.walks.copies(above) if reached else None
            elif G.kind[above] in (CONCAT, POWER) and v == G.first[above]:
                w[v] = w[above]
            else:
                w[v] = S.one

    def entropy(self, S: Backend, W: PathWeights, flows: Array) -> Scalar:
        chances = zip(W.W[0] / W.total[0], self.copies, strict=True)
        return -sum(S.rounded(p) * S.ln(p / k) for p, k in chances if p)

    def swept(self, S: Backend, W: PathWeights) -> Any:
        """Partial feedback depends on the draw, which must therefore be the very one that the engine makes."""
        restart(S, self.graph, own := self.graph.start(S), W.B[0].copy())
        self.scratch = own
        return own

    def draw(self, S: Backend, W: PathWeights, stream: np.uint64, out: Array) -> int:
        return int(self.graph.plan.draw(S, self.swept(S, W), stream, out))

    def erase(self, W: PathWeights, path: Array, out: Array) -> int:
        return int(self.graph.plan.erase(self.scratch, path, out))

    def best(self, R: Any, W: PathWeights, out: Array) -> int:
        path = self.paths[int(np.argmax(W.W[0] / self.copies))]
        out[: len(path)] = path
        return len(path)


def apportion_edges(G: Any, flows: Array) -> None:
    """In place, at each vertex of a digraph."""
    for leaving in np.split(flows, G.first[2:-1]):
        total = leaving.sum()
        leaving[:] = leaving / total if total else None
