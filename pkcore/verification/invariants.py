"""P1–P4 after every update, for each of a learner's vectors of weights.

P1 says that the pushed weights multiply to the paths' weights. Both sides, summed over the paths with a variable z_i
for each input, are polynomials, and they are compared at a random point.
"""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from pkcore import jit
from pkcore.digraphs.digraph import Digraph
from pkcore.learning.readouts import chance
from pkcore.numbers.intervals import Intervals
from pkcore.protocols import Array, Backend, PathLearner, Plan, Scalar, Weight, Weights
from pkcore.trees.expression import COMPONENT, CONCAT, COPIES, LEAF, POWER, STAR, UNION
from pkcore.trees.tree import Tree
from pkcore.verification.accuracy import Errors, enclosed, nearest, shown
from pkcore.verification.findings import PASSED, SKIPPED, Finding, Place, Wrong
from pkcore.verification.job import Job

CHECK, ONE = "invariants", enclosed(1)


class Claim(NamedTuple):
    """That a value is 1."""

    name: str
    what: str
    value: Scalar


def check_invariants(job: Job) -> Finding:
    run, trials = job.new_model(), 0
    graph, exact = run.engine.graph, not run.engine.S.tolerance
    if not run.engine.learner.members() or not isinstance(graph, Digraph | Tree):
        return Finding(CHECK, SKIPPED, "the learner has no weights on the edges of a digraph or an expression")
    # A product of a million weights has a million roundings.
    tolerance = job.settings.tolerance * (1 if graph.cyclic else 1 + graph.longest // 1000)
    with Intervals(job.digits + 10).scope(), np.errstate(all="ignore"):
        errors, probe = Errors(tolerance, job.digits), Probe(run.engine.S, graph)
        for entry, answer in job.replay(CHECK, run):
            trials, place = trials + 1, entry.place(answer["t"])
            if probe.S is not run.engine.S:  # a number has left the compiled range
                probe = Probe(run.engine.S, run.engine.graph)
            with jit.scope(probe.S):
                for claim in probe.claims(run.engine.learner):
                    measure(errors, place, claim, exact)
            if errors.first:
                break
        if exact and not errors.first:
            return Finding(CHECK, PASSED, "P1–P4 hold exactly after every update", trials)
        return errors.finding(CHECK, PASSED, "P1–P4 hold after every update", trials)


def measure(errors: Errors, place: Place, claim: Claim, exact: bool) -> None:
    errors.count += 1
    error, unequal = abs(nearest(claim.value, ONE) - 1), exact and claim.value != 1
    if unequal or not error <= errors.largest:
        place = place._replace(field=claim.name)
        if errors.note(error, place) or (unequal and not errors.first):
            errors.first = Wrong(place, f"{claim.what} {shown(enclosed(claim.value))}, not 1")


class Probe:
    """Pushes a learner's weights, and sums over the paths once more with the pushed weights for their prior."""

    def __init__(self, S: Backend, graph: Any) -> None:
        self.S, self.graph, self.versions = S, graph, dict[int, Any]()
        self.push, self.flow, self.sweep = jit.Tiered(pushed), jit.Tiered(flows), jit.Tiered(totals)
        self.w, self.m = np.zeros((2, len(graph.labels)), S.scalar_dtype)
        """The pushed weights, and the flows."""
        self.prior = np.zeros(len(graph.labels), S.dtype)
        self.work = workspace_with(S, graph, self.prior)
        self.ones, self.z = np.full(len(graph.inputs), S.one, S.dtype), random_point(S, graph)

    def claims(self, learner: PathLearner) -> Iterator[Claim]:
        members = learner.members()
        if len(members) > 1:
            shares = (chance(self.S, learner, i) for i in range(len(members)))
            yield Claim("P3", "the shares of the mix add up to", sum(shares))
        for i, W in enumerate(members):
            if self.versions.get(i) != (version := self.version(W)):  # a mistake-driven learner seldom updates
                self.versions[i] = version
                yield from self.claims_of(W)

    def version(self, W: Weights) -> tuple[int, str]:
        """An update changes the side in force. In doubles the total, which is cheap to read, is compared too."""
        return int(W.flags[0]), "" if self.S.dtype is object else repr(self.graph.plan.total(self.S, W))

    def claims_of(self, W: Weights) -> Iterator[Claim]:
        S, graph, is_tree = self.S, self.graph, isinstance(self.graph, Tree)
        if not S.regular(graph.plan.total(S, W)):
            yield Claim("P4", "the paths weigh 0 or ∞, so their normalised weight is", 0)
            return
        self.push(graph.cost, S, graph.plan, W, self.w)
        sums = self.tree_outflows() if is_tree else outflows(graph, self.w)
        farthest = sums[np.argmax(np.abs(sums - 1).astype(float) if S.tolerance else sums != 1)]
        yield Claim("P2", "the edges that leave a vertex add up to", farthest)
        if not abs(float(farthest) - 1) < 1e-3:  # their sum over cycles might diverge
            return
        w = self.tree_priors(W) if is_tree else self.w
        root = w[0] if is_tree else 1  # a sweep leaves out the root's prior
        work = self.work, self.prior, self.ones, self.z, np.empty(0, np.int64)
        total, ratio = self.sweep(3 * graph.cost, S, graph.plan, W, w, *work)
        yield Claim("P3", "the paths' weights add up to", total * root)
        yield Claim("P1", "the products of the pushed weights, over the paths' own weights, average", ratio * root)

    def tree_outflows(self) -> Array:
        """P2 in a tree, where w is the weight of a node's first edges together. Each result must be 1."""
        G, size = self.graph.plan, len(self.graph.plan.kind)
        w, parents, v = self.w[:size], np.flatnonzero(G.kind > COMPONENT), np.arange(1, size)
        kind, first, above = G.kind[parents], G.first[parents].astype(np.int64), G.kind[G.parent[v]]
        # A union shares its weight among its children. Other nodes pass it to their first child, or to its copies.
        shared = np.add.reduceat(w, first) if len(parents) else w[:0]
        passed = w[first] * np.where(kind == COPIES, G.value[parents], 1).astype(w.dtype)
        kept = (1 + np.where(kind == UNION, shared, passed) - w[parents])[kind != STAR]
        # The root, a star's child, and each later child of a concatenation start at a vertex of their own.
        starts = w[v[(above == STAR) | ((above == CONCAT) & (v != G.first[G.parent[v]]))]]
        digraphs = [outflows(self.graph.inner, self.w[size:])[:-1]] if self.graph.inner else []
        return np.concatenate([w[:1], kept, starts, *digraphs])

    def tree_priors(self, W: Weights) -> Array:
        """The pushed weights as a factor from each node to its parent."""
        G, w, m, zero = self.graph.plan, self.w, self.m, self.S.number(0)
        if self.graph.starred:
            self.flow(self.graph.cost, self.S, G, W, m)
        priors: Array = w.copy()
        priors[: len(G.kind)][(G.kind != LEAF) & (G.kind != COMPONENT)] = self.S.number(1)
        for v in np.flatnonzero((G.kind == POWER) | (G.kind == STAR)).tolist():
            child = G.first[v]
            priors[v] *= w[v]
            if G.kind[v] == STAR:  # its chance to repeat is not among the pushed weights, but follows from the flows
                repeat = m[child] / (m[child] + m[v]) if self.can_divide_by(m[v]) else zero
                priors[v] *= 1 - repeat
                priors[child] *= repeat
            else:  # only the first copy's edges carry w[v]
                priors[child] *= 1 / w[v] if self.can_divide_by(w[v]) else zero
        return priors

    def can_divide_by(self, x: Scalar) -> bool:
        return bool(x if self.S.scalar_dtype is object else x > 1e-280)


def workspace_with(S: Backend, graph: Any, prior: Array) -> Any:
    """For `Plan.evaluate`, which will read this array as the prior."""
    work = graph.workspace(S)
    if isinstance(graph, Digraph):
        return work._replace(prior=prior)
    nodes, edges = np.split(prior, [len(graph.plan.kind)])
    return work._replace(sums=work.sums._replace(prior=nodes), inner=work.inner and work.inner._replace(prior=edges))


def random_point(S: Backend, graph: Any) -> Array:
    """A z in (1/2, 1] for each input. On long paths it is near 1, or it could favour one whose weights underflowed."""
    scale = 128 * (1 if graph.cyclic else 1 + graph.longest // 100)
    with jit.scope(S):
        values = np.array([S.weight(S.number(Fraction(scale - k, scale))) for k in range(64)], S.dtype)
    return values[np.random.default_rng(0).integers(64, size=len(graph.inputs))]


def outflows(graph: Digraph, w: Array) -> Array:
    return np.add.reduceat(w, graph.plan.first[1:-1].astype(np.int64))


def pushed(S: Backend, G: Plan, W: Weights, out: Array) -> None:
    G.pushed(S, W, out)


def flows(S: Backend, G: Plan, W: Weights, out: Array) -> None:
    G.flows(S, W, out)


def totals(
    S: Backend, G: Plan, W: Weights, w: Array, work: Any, prior: Array, ones: Array, z: Array, none: Array
) -> tuple[Weight, Weight]:
    """Σ_P ∏ w_e; and Σ_P ∏ w_e·z_e over Σ_P W_P ∏ z_e, which is the normaliser of an update that is never made."""
    for e in range(len(w)):
        prior[e] = S.weight(w[e])
    factors = G.room(W, none, len(z))
    for i in range(len(z)):
        factors.b[i] = z[i]
    kernel = S.divide(G.prepare(S, W, factors, False), G.total(S, W))
    return S.ratio(G.evaluate(S, work, ones), S.one), S.ratio(G.evaluate(S, work, z), kernel)
