"""The direct algorithms, with one weight per path. Nothing here comes from pkcore."""

from collections import Counter
from fractions import Fraction
from itertools import product
from math import prod
from typing import NamedTuple

import mpmath
from hypothesis import strategies as st

mp = mpmath.MPContext()
mp.dps = 80
TOLERANCE = {"float": 1e-12, "log": 1e-12, "mp": 1e-48, "exact": 1e-48}


class Arc(NamedTuple):
    tail: str
    head: str
    name: str
    input: str
    prior: Fraction | None


def real(x):
    return mp.mpf(Fraction(str(x))) if not hasattr(x, "_mpf_") else mp.make_mpf(x._mpf_)


def close(got, want, backend="float"):
    return abs(real(got) - want) <= TOLERANCE[backend] * max(abs(want), mp.mpf("1e-3"))


def all_close(got, want, backend="float"):
    return got.keys() == want.keys() and all(close(got[key], want[key], backend) for key in want)


def walks(arcs, hops, at="s"):
    """Every walk to t of at most that many arcs."""
    if at == "t":
        yield ()
    elif hops:
        for arc in arcs:
            if arc.tail == at:
                yield from ((arc, *rest) for rest in walks(arcs, hops - 1, arc.head))


class Direct:
    def __init__(self, paths, inputs, prior=None):
        self.paths, self.inputs = list(paths), list(inputs)
        self.W = [real(prod(arc.prior or 1 for arc in path) if prior is None else prior(path)) for path in self.paths]
        self.update([1] * len(self.paths))

    def values(self, path, x):
        return [real(x[self.inputs.index(arc.input)]) for arc in path if arc.input != "ε"]

    def sums(self, x):
        return [sum(self.values(path, x), mp.zero) for path in self.paths]

    def products(self, x):
        return [prod(self.values(path, x), start=mp.one) for path in self.paths]

    def mean(self, per_path):
        return mp.fdot(self.W, per_path)

    def update(self, factors):
        """(5.3)"""
        total = self.mean(factors)
        self.W = [w * b / total for w, b in zip(self.W, factors, strict=True)]
        return total

    def marginals(self):
        counts = [Counter(arc.input for arc in path) for path in self.paths]
        return {name: self.mean([count[name] for count in counts]) for name in self.inputs}

    def entropy(self):
        return -sum(w * mp.ln(w) for w in self.W if w)


def hedge(direct, loss, eta):
    losses = direct.sums(loss)
    expected = direct.mean(losses)
    direct.update([mp.exp(-eta * x) for x in losses])
    return expected


def adahedge(direct, trials):
    """The expected loss of each trial."""
    prior, L, delta = direct.W, [0] * len(direct.paths), 0
    for loss in trials:
        losses = direct.sums(loss)
        expected = direct.mean(losses)
        eta = mp.ln(len(L)) / delta if delta else None
        mixed = -mp.ln(direct.mean([mp.exp(-eta * x) for x in losses])) / eta if delta else min(losses)
        delta += mp.chop(expected - mixed, 1e-60)
        L = [a + b for a, b in zip(L, losses, strict=True)]
        if delta:
            direct.W = prior
            direct.update([mp.exp(-mp.ln(len(L)) / delta * x) for x in L])
        yield expected


def solved(arcs, a):
    """K_u and F_u of a graph with cycles, by inverting I − A."""
    vertices = sorted({v for arc in arcs for v in arc[:2]})
    A = mp.eye(len(vertices))
    for arc in arcs:
        if arc.tail != "t":
            A[vertices.index(arc.tail), vertices.index(arc.head)] -= real(a[arc.name])
    G = A**-1
    K = {u: G[i, vertices.index("t")] for i, u in enumerate(vertices)}
    return K, {u: G[vertices.index("s"), i] for i, u in enumerate(vertices)}


@st.composite
def networks(draw, cyclic=False, priors=True):
    """Small graphs from s to t, with parallel edges, shared inputs, ε edges and dead ends."""
    vertices = ["s", *"abcd"[: draw(st.integers(0, 4))], "t"]
    ends = st.tuples(st.sampled_from(vertices), st.sampled_from(vertices))
    pairs = draw(st.lists(ends, max_size=10))
    if not cyclic:
        pairs = [sorted(pair, key=vertices.index) for pair in pairs if pair[0] != pair[1]]
    middle = draw(st.sampled_from(vertices[:-1]))
    pairs = draw(st.permutations(pairs + ([("s", "t")] if middle == "s" else [("s", middle), (middle, "t")])))
    prior = st.fractions(Fraction(1, 4), 3, max_denominator=4) if priors and draw(st.booleans()) else st.none()
    inputs = ["x", *(draw(st.sampled_from([f"e{i}", f"e{i}", "x", "y", "ε"])) for i in range(1, len(pairs)))]
    return [Arc(*pair, f"e{i}", inputs[i], draw(prior)) for i, pair in enumerate(pairs)]


def inputs_of(arcs):
    return list(dict.fromkeys(arc.input for arc in arcs if arc.input != "ε"))


def rows(width, low, high, denominator=8, trials=4):
    value = st.integers(int(low * denominator), int(high * denominator)).map(lambda k: Fraction(k, denominator))
    return st.lists(st.lists(value, min_size=width, max_size=width), min_size=1, max_size=trials)


def expressions(stars=False):
    """Nested tuples: a symbol, "1", or an operator with its operands."""

    def grown(inner):
        wide = st.lists(st.sampled_from("abcd1"), min_size=9, max_size=19).map(lambda items: ("+", *items))
        joined = st.tuples(st.sampled_from("+ "), inner, inner) | st.tuples(st.sampled_from("+ "), inner, inner, inner)
        folded = st.tuples(st.sampled_from("^%"), inner, st.integers(1, 3))
        return st.one_of(joined, joined, folded, wide, *[st.tuples(st.just("*"), inner)] * stars)

    trees = st.recursive(st.sampled_from("abcd1"), grown, max_leaves=6)
    return trees.filter(lambda tree: set(spelled(tree)) & set("abcd") and counted(tree) <= 150)


def spelled(tree):
    if isinstance(tree, str):
        return tree
    operator, first, *rest = tree
    if operator in "+ ":
        return f"({operator.join(map(spelled, tree[1:]))})"
    return f"({spelled(first)}){operator}{''.join(map(str, rest))}"


def counted(tree):
    if isinstance(tree, str):
        return 1
    if tree[0] in "+ *":
        return (sum if tree[0] == "+" else prod)(map(counted, tree[1:]))
    return counted(tree[1]) ** tree[2] if tree[0] == "^" else counted(tree[1]) * tree[2]


def words(tree, dual=False):
    """Each derivation of an expression without stars, as arcs; a choice leaves an ε arc with its local prior."""
    if isinstance(tree, str):
        return [(Arc("", "", tree, "ε" if tree == "1" else tree, None),)]
    children = [words(child, dual) for child in tree[1:]] if tree[0] in "+ " else [words(tree[1], dual)] * tree[2]
    if (tree[0] in "+%") != dual:
        return [(Arc("", "", "1", "ε", Fraction(1, len(children))), *word) for child in children for word in child]
    return [sum(parts, ()) for parts in product(*children)]
