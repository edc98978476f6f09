"""Section 10: Theorem 4, against the best pruning."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

from pkcore import Backend, Bound, Hindsight, Scalar, Tree, Trial, input_of

BEST = "against the best pruning"


class Pruning:
    def __init__(self, graph: Tree, S: Backend, log_loss: bool, eta: Fraction, limit: Fraction) -> None:
        self.S, self.log_loss, self.eta, self.limit = S, log_loss, eta, limit
        self.prunings, self.primal = Hindsight(graph, S), graph.primal()

    def loss(self, y: Scalar, x: Scalar) -> Scalar:
        if not self.log_loss:
            return (x - y) * (x - y)
        terms = [(share, chance) for share, chance in ((y, x), (1 - y, 1 - x)) if share]
        if not all(chance for _, chance in terms):
            return math.inf
        return sum(-share * self.S.ln(self.S.weight(chance)) for share, chance in terms)

    def chances(self, v: Any) -> dict[int, Scalar]:
        """(10.5): p_e, by input."""
        G, p, visits = self.primal, {}, defaultdict(int, {self.primal.ends()[0]: 1})
        for tail, head, i in zip(*(column[::-1].tolist() for column in (G.tails, G.heads, G.reads)), strict=True):
            p[i] = visits[tail] * v[i]
            visits[head] += p[i]
        return p

    def observe(self, trial: Trial) -> None:
        p, L = self.chances(trial.extra) if len(trial.extra) else None, self.prunings.L
        for j, x in enumerate(trial.x):
            i = input_of(trial, j)
            if p_e := 1 if p is None else p.get(i, 0):
                loss = self.loss(trial.y, x)
                L[i] += loss if loss is math.inf else p_e * loss

    def bounds(self) -> Iterator[Bound]:
        if self.eta > self.limit:
            yield Bound("Theorem 4", None, f"eta is above {self.limit}, the most that this loss allows")
        else:
            yield Bound("Theorem 4", self.prunings.best(self.S.number(self.eta)), BEST)


def pruning(
    graph: Tree, S: Backend, *, eta: Fraction | None, loss: str, vovk: bool, low: Fraction, high: Fraction
) -> Pruning:
    """Theorem 4: the loss is at most L_R + ln(1/W_{1,R})/η for each pruning R."""
    limit = Fraction(1) if loss == "log" else Fraction(4 if vovk else 1, 2) / (high - low) ** 2
    return Pruning(graph, S, loss == "log", eta or limit, limit)


class ContextTree:
    """Theorem 4 for the log loss, against the best pruning of Krichevsky–Trofimov estimates."""

    def __init__(self, graph: Any, S: Backend) -> None:
        self.S, self.depth, self.alphabet = S, graph.plan.depth, graph.plan.alphabet
        self.history = [0] * self.depth
        self.children: dict[tuple[int, int], int] = {}
        """A node is a context, most recent symbol first. Node 0 is the empty one."""
        self.counts: list[Counter[int]] = [Counter()]
        self.depths, self.L = [0], [S.rounded(S.number(0))]

    def observe(self, trial: Trial) -> None:
        S, y, v = self.S, int(trial.y), 0
        context = [*map(int, trial.extra[::-1]), *[0] * self.depth] if len(trial.extra) else self.history
        for d in range(self.depth + 1):
            seen = self.counts[v]
            self.L[v] -= S.ln(S.weight(S.number(2 * seen[y] + 1) / (2 * seen.total() + self.alphabet)))
            seen[y] += 1
            if d < self.depth:
                v = self.child(v, context[d])
        self.history = [y, *self.history][: self.depth]

    def child(self, v: int, symbol: int) -> int:
        if (v, symbol) not in self.children:
            self.children[v, symbol] = len(self.L)
            self.counts.append(Counter())
            self.depths.append(self.depths[v] + 1)
            self.L.append(self.S.rounded(self.S.number(0)))
        return self.children[v, symbol]

    def bounds(self) -> Iterator[Bound]:
        """A pruning pays ln 2 at each of its nodes that could have children."""
        S = self.S
        ln_2, zero = S.ln(S.weight(S.number(2))), S.rounded(S.number(0))

        def price(d: int) -> Scalar:
            return ln_2 if d < self.depth else zero

        def least(v: int) -> Scalar:
            """The better of ending at v and going on to its children."""
            d = self.depths[v]
            return ln_2 - S.larger(-self.L[v], -below[v]) if d < self.depth else self.L[v]

        below = [self.alphabet * price(d + 1) for d in self.depths]  # as if no child had seen a symbol
        for (parent, _), v in reversed(self.children.items()):  # children come after their parents
            below[parent] += least(v) - price(self.depths[v])
        yield Bound("Theorem 4", least(0), BEST)
