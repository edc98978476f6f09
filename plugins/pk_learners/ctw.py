"""Context-tree weighting (Willems, Shtarkov and Tjalkens, 1995): section 10 with the log loss, η = 1 and μ = 1/2.

Each node predicts with the Krichevsky–Trofimov estimate (n_y + 1/2)/(n + A/2).
"""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np

from pkcore import (
    Array,
    Backend,
    DataError,
    Fields,
    Full,
    Graph,
    Scalar,
    Trial,
    UsageError,
    doubled,
    remembered,
    transient,
)

FIRST, TOTAL = range(2)
SYMBOL, COUNT, CHILD, NEXT = range(4)
NODES, CELLS = range(2)
MOST = 2**31 - 1


@transient("context", "way", "found")
class CTW(NamedTuple):
    """A node lists a cell for each symbol that has followed it or leads to a child. 0 is no cell, or no child."""

    used: Array
    odds: Array
    """μ/(1 − μ), as a weight: μ itself would stall next to 1, and underflow."""
    nodes: Array
    cells: Array
    history: Array
    """Most recent first."""
    context: Array
    way: Array
    """For each depth: μ, 1 − μ, and that node's probability of y."""
    found: Array
    """For each depth: the cells of y and of the context, if they exist."""

    def attempt(self, S: Backend, G: Any, trial: Trial, prediction: Array) -> Scalar:
        if self.used[NODES] + G.depth > len(self.nodes) or self.used[CELLS] + 2 * G.depth + 1 > len(self.cells):
            raise Full
        if self.nodes[0, TOTAL] == MOST:
            raise DataError("ctw has reached its limit of 2,147,483,647 symbols")
        one, y, v = S.ratio(S.one, S.one), int(trial.y), 0
        for d in range(G.depth):
            given = int(trial.extra[-1 - d]) if d < len(trial.extra) else 0
            self.context[d] = int(remembered(trial, one * (given if len(trial.extra) else int(self.history[d]))))
        below, spread = one, 0 * one  # the chance that a pruning goes below here, and what every symbol gets
        for symbol in range(G.alphabet):
            prediction[symbol] = spread
        for d in range(G.depth + 1):
            mu, rest = one, 0 * one
            if d < G.depth:
                odds = S.ratio(self.odds[v], S.one) if v >= 0 else one
                rest = one / (one + odds)
                mu = odds * rest if rest else one
            half = one / (2 * int(self.nodes[v, TOTAL] if v >= 0 else 0) + G.alphabet)
            cell, v, p_y = int(self.nodes[v, FIRST]) if v >= 0 else 0, -1, half
            self.found[d, 0] = self.found[d, 1] = 0
            while cell:
                symbol, share = self.cells[cell, SYMBOL], 2 * int(self.cells[cell, COUNT]) * half
                prediction[symbol] += below * mu * share
                if symbol == y:
                    p_y, self.found[d, 0] = half + share, cell
                if symbol == self.context[d]:
                    v, self.found[d, 1] = int(self.cells[cell, CHILD]) or -1, cell
                cell = int(self.cells[cell, NEXT])
            self.way[d, 0], self.way[d, 1], self.way[d, 2] = mu, rest, p_y
            spread, below = spread + below * mu * half, below * rest
        for symbol in range(G.alphabet):
            prediction[symbol] = remembered(trial, prediction[symbol] + spread)
        return 0 - S.ln(S.weight(prediction[y]))

    def accept(self, S: Backend, G: Any, trial: Trial) -> None:
        K = self.way[G.depth, 2]
        for d in range(G.depth - 1, -1, -1):  # (C.10) from the deepest context up, leaving each node's odds ratio
            mu, rest, p = self.way[d, 0], self.way[d, 1], self.way[d, 2]
            self.way[d, 2], K = p / K, mu * p + rest * K
        v = 0
        for d in range(G.depth + 1):
            self.nodes[v, TOTAL] += 1
            self.cells[self.found[d, 0] or cell_of(self, v, int(trial.y)), COUNT] += 1
            if d < G.depth:
                self.odds[v] = S.times(self.odds[v], S.weight(self.way[d, 2]))  # (C.11)
                cell = self.found[d, 1] or cell_of(self, v, self.context[d])
                if not self.cells[cell, CHILD]:
                    self.cells[cell, CHILD], self.odds[self.used[NODES]] = self.used[NODES], S.one
                    self.used[NODES] += 1
                v = int(self.cells[cell, CHILD])
        for d in range(G.depth, 0, -1):
            self.history[d] = self.history[d - 1]
        self.history[0] = int(trial.y)

    def members(self) -> tuple[()]:
        return ()

    def grown(self) -> Self:
        if 2 * len(self.cells) > MOST:
            raise DataError("the context tree has passed its limit of a billion cells; use a smaller depth")
        return self._replace(odds=doubled(self.odds), nodes=doubled(self.nodes), cells=doubled(self.cells))


def cell_of(tree: CTW, v: int, symbol: int) -> int:
    """Node v's cell for a symbol, which is made if it is new."""
    cell = int(tree.nodes[v, FIRST])
    while cell and tree.cells[cell, SYMBOL] != symbol:
        cell = int(tree.cells[cell, NEXT])
    if not cell:
        cell = int(tree.used[CELLS])
        tree.cells[cell, SYMBOL], tree.cells[cell, NEXT], tree.nodes[v, FIRST] = symbol, tree.nodes[v, FIRST], cell
        tree.used[CELLS] += 1
    return cell


def examples(alphabet: int, random: Any) -> Iterator[dict[str, Any]]:
    """Mostly the sum of the last two symbols, plus one."""
    older = old = 0
    while True:
        older, old = old, (older + old + 1) % alphabet if random.random() < 0.9 else int(random.integers(alphabet))
        yield {"y": old}


def ctw(graph: Graph, S: Backend) -> tuple[CTW, Fields]:
    """Predicts the next symbol y nearly as well as the best pruning of a context tree (section 10)."""
    if getattr(graph, "family", None) != "contexts":
        raise UsageError("ctw runs on contexts:depth=D,alphabet=A")
    shape: Any = graph.plan
    depths = shape.depth + 1
    learner = CTW(
        used=np.ones(2, np.int64),
        odds=np.full(64, S.one, S.dtype),
        nodes=np.zeros((64, 2), np.int32),
        cells=np.zeros((128, 4), np.int32),
        history=np.zeros(depths, np.int64),
        context=np.zeros(depths, np.int64),
        found=np.zeros((depths, 2), np.int32),
        way=np.zeros((depths, 3), S.scalar_dtype),
    )
    return learner, Fields(
        None,
        ("prediction", "loss"),
        regret=False,
        outcome="symbol",
        symbols=shape.alphabet,
        extra="context",
        examples=partial(examples, shape.alphabet),
    )
