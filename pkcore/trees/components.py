"""Digraphs that stand as leaves of a tree. They are joined into one, which is solved only when a trial touches it.

`C` is None in a tree without any. It is an argument of its own, so that the compiler can drop this code.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from pkcore.digraphs.plan import DigraphPlan, DigraphWeights, side, stage, swept, unpushed
from pkcore.digraphs.sweeps import Part, Sums, flow, forward, kernels
from pkcore.digraphs.walks import erase, walk
from pkcore.protocols import Array, Backend, Scalar, Semiring


class Components(NamedTuple):
    G: DigraphPlan
    inputs: Array
    """The tree's input for each of the digraph's."""
    nodes: Array
    parts: Array
    """For each component its source, and the range of its vertices."""
    offset: int
    """In the tree's numbering of edges, where the digraph's begin."""


def part(C: Components, c: int) -> Part:
    return C.parts[c, 0], C.parts[c, 1], C.parts[c, 2]


def gather(C: Components, values: Array, out: Array) -> None:
    for i in range(len(C.inputs)):
        out[i] = values[C.inputs[i]]


def report(C: Components, inner: Array, K: Array) -> None:
    for c in range(len(C.nodes)):
        K[C.nodes[c]] = inner[C.parts[c, 0]]


def solve_in(R: Semiring, C: Components | None, work: Any, B: Array, K: Array) -> None:
    if C is not None:
        gather(C, B, work.B)
        work.B[-1] = R.one
        kernels(R, C.G, C.G.cycles, work)
        report(C, work.K, K)


def stage_in(S: Backend, C: Components | None, W: DigraphWeights, B: Array, K: Array) -> None:
    if C is not None:
        gather(C, B, side(W, True).B)
        stage(S, C.G, W)
        report(C, side(W, True).K, K)


def commit_in(S: Backend, C: Components | None, W: DigraphWeights) -> None:
    if C is not None:
        C.G.commit(S, W)


def heaviest_in(R: Any, C: Components | None, W: DigraphWeights, K: Array) -> None:
    if C is not None:
        report(C, swept(R, C.G, W).K, K)


def values_in(C: Components | None, W: DigraphWeights, x: Array) -> None:
    if C is not None:
        gather(C, x, W.values)


def expect_in(S: Backend, C: Components | None, W: DigraphWeights, c: int) -> Scalar:
    if C is None:
        return S.ratio(S.zero, S.one)
    if not S.regular(side(W, False).K[C.parts[c, 0]]):
        return S.ratio(S.zero, S.one)
    return flow(S, C.G, C.G.cycles, side(W, False), W.visits, part(C, c), W.values, None)


def flows_in(S: Backend, C: Components | None, W: DigraphWeights, out: Array) -> None:
    if C is not None:
        m = out[C.offset :]
        for e in range(len(m)):
            m[e] = S.ratio(S.zero, S.one)
        for c in range(len(C.nodes)):
            if out[C.nodes[c]]:
                flow(S, C.G, C.G.cycles, side(W, False), W.visits, part(C, c), W.values[:0], m)
                for e in range(C.G.first[C.parts[c, 1]], C.G.first[C.parts[c, 2]]):
                    m[e] *= out[C.nodes[c]]


def pushed_in(S: Backend, C: Components | None, W: DigraphWeights, out: Array) -> None:
    if C is not None:
        C.G.pushed(S, W, out[C.offset :])


def masses_in(S: Backend, C: Components | None, W: DigraphWeights, nodes: Array, out: Array) -> None:
    if C is not None:
        sums, F = unpushed(S, C.G, C.G.cycles, W), W.spare.K
        for c in range(len(C.nodes)):
            if S.regular(sums.K[C.parts[c, 0]]):
                F[C.parts[c, 0]] = S.divide(nodes[C.nodes[c]], sums.K[C.parts[c, 0]])
        forward(S, C.G, C.G.cycles, sums, F, out[C.offset :])


def apportion_in(S: Backend, C: Components | None, W: DigraphWeights, masses: Array, out: Array) -> None:
    if C is not None:
        C.G.apportion(S, W, masses[C.offset :], out[C.offset :])


def entropy_in(S: Backend, C: Components | None, W: DigraphWeights, flows: Array) -> Scalar:
    if C is not None:
        return C.G.entropy(S, W, flows[C.offset :])
    return S.ln(S.one)


def walk_in(R: Any, C: Components | None, W: DigraphWeights, c: int, stream: np.uint64 | None, out: Array) -> int:
    length = 0
    if C is not None:
        sums = side(W, False)
        if stream is None:
            sums = Sums(sums.B, sums.prior, W.spare.K, sums.lu, sums.scratch)
        length = walk(R, C.G, sums, C.parts[c, 0], stream, out)
        for i in range(length):
            out[i] += C.offset
    return length


def erase_in(C: Components | None, W: DigraphWeights, c: int, path: Array, out: Array) -> int:
    """`path` is the walk through the component alone."""
    length = 0
    if C is not None:
        for i in range(len(path)):
            out[i] = path[i] - C.offset
        length = erase(C.G, W.seen, C.parts[c, 0], out[: len(path)], out)  # in place: it never reads behind itself
        for i in range(length):
            out[i] += C.offset
    return length
