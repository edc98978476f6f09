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

TOTAL, NEXT, SYMBOL, COUNT, CHILD = 0, 1, 2, 4, 6
UNSEEN, ROOT = np.uint32(0), np.uint32(1)  # unsigned, so that compiled code need not wrap an index around
MOST = 2**31 - 1


@transient("context", "nodes", "way")
class CTW(NamedTuple):
    """A node is a row with two cells, for an even symbol and an odd one: how often it followed, and its child.

    Further symbols go in a chain of rows, which bits never need. Row 0 stays empty, and stands for every unseen node.
    """

    used: Array
    odds: Array
    """μ/(1 − μ), as a weight: μ itself would stall next to 1, and underflow."""
    rows: Array
    history: Array
    """The last symbols, most recent first."""
    context: Array
    nodes: Array
    """The context's nodes, from the root down."""
    way: Array
    """For each depth: μ, 1 − μ, and that node's probability of y."""

    def attempt(self, S: Backend, G: Any, trial: Trial, prediction: Array) -> Scalar:
        if self.used[0] + 3 * G.depth + 1 > len(self.rows):
            raise Full
        if self.rows[ROOT, TOTAL] == MOST:
            raise DataError("ctw has reached its limit of 2,147,483,647 symbols")
        one, y, v = S.ratio(S.one, S.one), int(trial.y), ROOT
        for d in range(G.depth):
            self.context[d] = self.history[d]
        for d in range(G.depth if len(trial.extra) else 0):
            self.context[d] = int(trial.extra[-1 - d]) if d < len(trial.extra) else 0
        for d in range(G.depth if len(trial.memo.values) else 0):  # late feedback is for the context of its time
            self.context[d] = int(remembered(trial, one * int(self.context[d])))
        below, spread = one, 0 * one  # the chance that a pruning goes below here, and what every symbol gets
        for symbol in range(G.alphabet):
            prediction[symbol] = spread
        for d in range(G.depth + 1):
            mu, rest = one, 0 * one
            if d < G.depth:
                odds = S.ratio(self.odds[v], S.one) if v else one
                rest = one / (one + odds)
                mu = odds * rest if rest else one
            row, c, self.nodes[d] = self.rows[v], int(self.context[d]), v
            half = one / (2 * int(row[TOTAL]) + G.alphabet)
            share, n_y, v = below * mu * half, 0, UNSEEN
            while True:
                for odd in range(2):
                    prediction[row[SYMBOL + odd]] += share * (2 * int(row[COUNT + odd]))
                n_y += int(row[COUNT + (y & 1)] * (row[SYMBOL + (y & 1)] == y))
                v = max(v, row[CHILD + (c & 1)] if row[SYMBOL + (c & 1)] == c else UNSEEN)
                if not row[NEXT]:
                    break
                row = self.rows[row[NEXT]]
            self.way[d, 0], self.way[d, 1], self.way[d, 2] = mu, rest, (2 * n_y + 1) * half
            spread, below = spread + share, below * rest
        for symbol in range(G.alphabet):
            prediction[symbol] = remembered(trial, prediction[symbol] + spread)
        return 0 - S.ln(S.weight(prediction[y]))

    def accept(self, S: Backend, G: Any, trial: Trial) -> None:
        if self.nodes[G.depth] == UNSEEN:
            add_nodes(S, self)
        y, K = int(trial.y), self.way[G.depth, 2]
        count(self, self.nodes[G.depth], y)
        for up in range(G.depth):
            d = np.uint32(G.depth - 1 - up)
            v, mu, rest, p = self.nodes[d], self.way[d, 0], self.way[d, 1], self.way[d, 2]
            self.odds[v] = S.times(self.odds[v], S.weight(p / K))  # (C.11)
            K = mu * p + rest * K  # (C.10)
            count(self, v, y)
        for age in range(G.depth, 0, -1):
            self.history[age] = self.history[age - 1]
        self.history[0] = y

    def members(self) -> tuple[()]:
        return ()

    def grown(self) -> Self:
        if 2 * len(self.rows) > MOST:
            raise DataError("the context tree has passed its limit of a billion rows; use a smaller depth")
        return self._replace(odds=doubled(self.odds), rows=doubled(self.rows))


def add_nodes(S: Backend, tree: CTW) -> None:
    """Give nodes to the part of the context that occurs for the first time."""
    for d in range(1, len(tree.nodes)):
        if tree.nodes[d] == UNSEEN:
            c = int(tree.context[d - 1])
            row = row_of(tree, tree.nodes[d - 1], c)
            tree.nodes[d] = tree.rows[row, CHILD + (c & 1)] = tree.used[0]
            tree.odds[tree.used[0]] = S.one
            tree.used[0] += 1


def count(tree: CTW, v: np.uint32, y: int) -> None:
    tree.rows[v, TOTAL] += 1
    tree.rows[row_of(tree, v, y), COUNT + (y & 1)] += 1


def row_of(tree: CTW, v: np.uint32, symbol: int) -> np.uint32:
    """The row of node v that has a cell for the symbol. A new symbol takes the first that is free."""
    odd, rows = symbol & 1, tree.rows
    while (rows[v, SYMBOL + odd] != symbol) & (rows[v, COUNT + odd] | rows[v, CHILD + odd] != 0):
        if not rows[v, NEXT]:
            rows[v, NEXT] = tree.used[0]
            tree.used[0] += 1
        v = rows[v, NEXT]
    rows[v, SYMBOL + odd] = symbol
    return v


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
        used=np.full(1, 2),
        odds=np.full(64, S.one, S.dtype),
        rows=np.zeros((64, 8), np.uint32),
        history=np.zeros(depths, np.int64),
        context=np.zeros(depths, np.int64),
        nodes=np.zeros(depths, np.uint32),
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
