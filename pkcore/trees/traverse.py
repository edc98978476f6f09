"""Traverse (figure 14), without recursion: each node counts its own turns."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from pkcore.chance import fork, uniform
from pkcore.plans import append
from pkcore.protocols import Array
from pkcore.trees.components import walk_in
from pkcore.trees.expression import COMPONENT, CONCAT, LEAF, POWER, STAR, UNION
from pkcore.trees.sweeps import Sums, term

if TYPE_CHECKING:
    from pkcore.trees.plan import TreePlan, TreeWeights


def traverse(R: Any, G: TreePlan, W: TreeWeights, sums: Sums, stream: np.uint64 | None, out: Array) -> int:
    """Write a path that is drawn from μ or, without a stream, the heaviest one. Returns its length."""
    v, length, step = 0, 0, 0
    W.turn[0] = 0
    while True:
        kind, turn, child = G.kind[v], int(W.turn[v]), int(G.first[v])
        W.turn[v] += 1
        step += 1
        down = turn == 0
        if kind in (LEAF, COMPONENT):
            length, down = append(out, length, v), False
            if kind == COMPONENT and stream is None:
                length += walk_in(R, G.components, W.inner, G.value[v], None, out[length:])
            elif kind == COMPONENT and stream is not None:
                length += walk_in(R, G.components, W.inner, G.value[v], fork(stream, step), out[length:])
        elif kind == CONCAT:
            child, down = child + turn, child + turn < G.first[v + 1]
        elif kind == POWER:
            down = turn < G.value[v]
        elif kind == STAR:
            down = repeats(R, term(R, sums, child), stream, step)
        elif kind == UNION and down:
            child = choice(R, G, sums, v, stream, step)
        if down:
            v, W.turn[child] = child, 0
        elif v == 0:
            return length
        else:
            v = int(G.parent[v])


def repeats(R: Any, mu: Any, stream: np.uint64 | None, step: int) -> bool:
    if stream is None:
        return False  # every turn weighs less than one
    return uniform(stream, step) < float(R.ratio(mu, R.one))


def choice(R: Any, G: TreePlan, sums: Sums, v: int, stream: np.uint64 | None, step: int) -> int:
    chosen = int(G.first[v])
    if stream is None:
        for child in range(G.first[v] + 1, G.first[v + 1]):
            if R.less(term(R, sums, chosen), term(R, sums, child)):
                chosen = child
    else:
        left = uniform(stream, step)
        for child in range(G.first[v], G.first[v + 1]):
            mu = float(R.ratio(term(R, sums, child), sums.K[v]))
            if mu > 0 and left >= 0:
                chosen, left = child, left - mu
    return int(chosen)
