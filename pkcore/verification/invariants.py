"""P1–P4 after every update, for each of a learner's vectors of weights.

P1 says that the pushed weights multiply to the paths' weights. Both sides, summed over the paths with a variable z_i
for each input, are polynomials, and they are compared at a random point.
"""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import numpy as np

from pkcore import jit
from pkcore.digraphs.digraph import Digraph
from pkcore.learning.readouts import chance
from pkcore.numbers.intervals import Intervals
from pkcore.protocols import Array, Backend, Plan, Weight, Weights
from pkcore.trees.expression import COMPONENT, CONCAT, COPIES, LEAF, POWER, STAR, UNION
from pkcore.trees.tree import Tree
from pkcore.verification.accuracy import Errors, enclosed, nearest, shown
from pkcore.verification.findings import PASSED, SKIPPED, Finding, Place, Wrong
from pkcore.verification.job import Job

CHECK, ONE = "invariants", enclosed(1)


def invariants(job: Job) -> Iterator[Finding]:
    model, trials, sides = job.model(), 0, dict[int, Any]()
    engine = model.engine
    if not engine.learner.members() or not isinstance(engine.graph, Digraph | Tree):
        yield Finding(CHECK, SKIPPED, "the learner has no weights on the edges of a digraph or an expression")
        return
    exact = not engine.S.tolerance
    with Intervals(job.places + 10).scope(), np.errstate(all="ignore"):
        # A product of a million weights has a million roundings.
        tolerance = job.terms.tolerance * (1 if engine.graph.cyclic else 1 + engine.graph.longest // 1000)
        errors, probe = Errors(tolerance, job.places), Probe(engine.S, engine.graph)
        for entry, answer in job.replay(CHECK, model):
            trials, place, S = trials + 1, entry.place(answer["t"]), engine.S
            probe, members = probe if probe.S is S else Probe(S, engine.graph), engine.learner.members()
            with jit.scope(S):
                if len(members) > 1:
                    total = sum(chance(S, engine.learner, i) for i in range(len(members)))
                    hold(errors, place, exact, "P3", "the shares of the mix add up to", total)
                for i, W in enumerate(members):
                    side = int(W.flags[0]), repr(engine.graph.plan.total(S, W)) * (S.dtype is not object)
                    if sides.get(i) != side:  # a mistake-driven learner seldom updates
                        sides[i] = side
                        for claim in probe.claims(W):
                            hold(errors, place, exact, *claim)
            if errors.first:
                break
        found = errors.finding(CHECK, PASSED, f"P1–P4 hold{' exactly' * exact} after every update", trials)
    yield Finding(CHECK, PASSED, found.detail, trials) if exact and not found.at else found


def hold(errors: Errors, place: Place, exact: bool, name: str, what: str, value: Any) -> None:
    """The value must be 1."""
    errors.count += 1
    if not (error := abs(nearest(value, ONE) - 1)) <= errors.error or (exact and value != 1):
        place = place._replace(field=name)
        if errors.note(error, place) or (exact and not errors.first):
            errors.first = Wrong(place, f"{what} {shown(enclosed(value))}, not 1")


class Probe:
    """A second set of weights on the graph, whose priors are the pushed weights of the first."""

    def __init__(self, S: Backend, graph: Any) -> None:
        self.S, self.graph, self.sweep = S, graph, jit.Tiered(totals)
        self.push, self.flow = jit.Tiered(pushed), jit.Tiered(flows)
        self.w, self.m = np.zeros((2, len(graph.labels)), S.scalar_dtype)
        self.links, work = np.zeros(len(graph.labels), S.dtype), graph.workspace(S)
        if isinstance(graph, Digraph):
            self.work = work._replace(prior=self.links)
        else:
            own, inner = np.split(self.links, [len(graph.plan.kind)])
            self.work = work._replace(sums=work.sums._replace(prior=own))
            self.work = self.work._replace(inner=work.inner and work.inner._replace(prior=inner))
        # On long paths z is near 1, so that it cannot make one count whose pushed weights have underflowed.
        scale, n = 128 * (1 if graph.cyclic else 1 + graph.longest // 100), len(graph.inputs)
        with jit.scope(S):
            points = np.array([S.weight(S.number(Fraction(scale - k, scale))) for k in range(64)], S.dtype)
        self.z, self.ones = points[np.random.default_rng(0).integers(64, size=n)], np.full(n, S.one, S.dtype)

    def claims(self, W: Weights) -> Iterator[tuple[str, str, Any]]:
        """Numbers that must be 1."""
        S, graph, w = self.S, self.graph, self.w
        if not S.regular(graph.plan.total(S, W)):
            yield "P4", "the paths weigh 0 or ∞, so their normalised weight is", 0
            return
        self.push(graph.cost, S, graph.plan, W, w)
        sums = outflows(graph, w) if isinstance(graph, Digraph) else self.branchings(W)
        farthest = sums[np.argmax(np.abs(sums - 1).astype(float) if S.tolerance else sums != 1)]
        yield "P2", "the edges that leave a vertex add up to", farthest
        if abs(float(farthest) - 1) < 1e-3:  # or their sum over cycles might diverge
            links, root = (w, 1) if isinstance(graph, Digraph) else self.linked()
            work = self.work, self.links, self.ones, self.z, np.empty(0, np.int64)
            total, ratio = self.sweep(3 * graph.cost, S, graph.plan, W, links, *work)
            yield "P3", "the paths' weights add up to", total * root
            yield "P1", "the products of the pushed weights, over the paths' own weights, average", ratio * root

    def branchings(self, W: Weights) -> Array:
        """In a tree, w is the weight of a node's first edges together. Each result is 1 plus an error in that."""
        G, size = self.graph.plan, len(self.graph.plan.kind)
        if self.graph.starred:
            self.flow(self.graph.cost, self.S, G, W, self.m)
        w, inner, v = self.w[:size], np.flatnonzero(G.kind > COMPONENT), np.arange(1, size)
        kind, first, above = G.kind[inner], G.first[inner].astype(np.int64), G.kind[G.parent[v]]
        together = np.add.reduceat(w, first) if len(inner) else w[:0]
        folded = w[first] * np.where(kind == COPIES, G.value[inner], 1).astype(w.dtype)
        passed_on = (1 + np.where(kind == UNION, together, folded) - w[inner])[kind != STAR]
        afresh = w[v[(above == STAR) | ((above == CONCAT) & (v != G.first[G.parent[v]]))]]
        digraphs = [outflows(self.graph.inner, self.w[size:])[:-1]] if self.graph.inner else []
        return np.concatenate([w[:1], passed_on, afresh, *digraphs])

    def linked(self) -> tuple[Array, Any]:
        """The pushed weights as a factor from each node to its parent, and the root's."""
        G, w, m = self.graph.plan, self.w, self.m
        links = w.copy()
        links[: len(G.kind)][~np.isin(G.kind, (LEAF, COMPONENT))] = self.S.number(1)
        for v in np.flatnonzero((G.kind == POWER) | (G.kind == STAR)).tolist():
            child = G.first[v]
            if G.kind[v] == STAR:  # its own weights are not among the pushed ones, but follow from its turns
                repeat = m[child] / (m[child] + m[v]) if m[v] > 1e-280 or (not self.doubles and m[v]) else 0 * m[v]
                links[v], links[child] = links[v] * w[v] * (1 - repeat), links[child] * repeat
            else:  # only the first copy's edges carry w[v]
                rest = 1 / w[v] if (w[v] > 1e-280 if self.doubles else w[v]) else 0 * w[v]
                links[v], links[child] = links[v] * w[v], links[child] * rest
        return links, links[0]

    @property
    def doubles(self) -> bool:
        return self.S.scalar_dtype is not object


def outflows(graph: Digraph, w: Array) -> Array:
    return np.add.reduceat(w, graph.plan.first[1:-1].astype(np.int64))


def pushed(S: Backend, G: Plan, W: Weights, out: Array) -> None:
    G.pushed(S, W, out)


def flows(S: Backend, G: Plan, W: Weights, out: Array) -> None:
    G.flows(S, W, out)


def totals(
    S: Backend, G: Plan, W: Weights, w: Array, work: Any, links: Array, ones: Array, z: Array, none: Array
) -> tuple[Weight, Weight]:
    """Σ_P ∏ w_e; and Σ_P ∏ w_e·z_e over Σ_P W_P ∏ z_e, which is the normaliser of an update that is never made."""
    for e in range(len(w)):
        links[e] = S.weight(w[e])
    factors = G.room(W, none, len(z))
    for i in range(len(z)):
        factors.b[i] = z[i]
    kernel = S.divide(G.prepare(S, W, factors, False), G.total(S, W))
    return S.ratio(G.evaluate(S, work, ones), S.one), S.ratio(G.evaluate(S, work, z), kernel)
