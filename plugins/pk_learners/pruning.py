"""Section 10: predicting nearly as well as the best pruning, by the loss update on the dual graph."""

from collections.abc import Iterator
from fractions import Fraction
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np

from pkcore import (
    Array,
    Backend,
    DataError,
    Fields,
    Graph,
    Learner,
    Network,
    Plan,
    Scalar,
    Tree,
    Trial,
    UsageError,
    Weight,
    Weights,
    input_of,
    multiplicative,
    remembered,
    transient,
)

NO_PATH = "x must name the edges of exactly one path from the source to the sink; or give a route as well"


@transient("tail", "head", "downward", "leaving", "visits", "outflow")
class Primal(NamedTuple):
    """The graph that is pruned. Input i runs from tail[i] to head[i]. The sink is 0, as is a dropped edge's tail."""

    tail: Array
    head: Array
    downward: Array
    """The inputs, from the source down."""
    source: int
    leaving: Array
    visits: Array
    outflow: Array


def follow(S: Backend, G: Primal, trial: Trial, p: Array) -> None:
    """Check that the trial's edges are one path. Each then has p_e = 1."""
    for j in range(len(trial.x)):
        G.leaving[G.tail[input_of(trial, j)]], p[j] = j + 1, S.ratio(S.one, S.one)
    u, length = G.source, 0
    while u != 0 and G.leaving[u]:
        u, length = int(G.head[input_of(trial, G.leaving[u] - 1)]), length + 1
    for j in range(len(trial.x)):
        G.leaving[G.tail[input_of(trial, j)]] = 0
    if u != 0 or length != len(trial.x):
        raise DataError(NO_PATH)


def route(S: Backend, G: Primal, trial: Trial, p: Array) -> None:
    """(10.5): p_e, the probability that the route takes e."""
    v, one = trial.extra, S.ratio(S.one, S.one)
    if len(trial.x) != len(v):
        raise DataError("with a route, x must cover every edge")
    for u in range(len(G.visits)):
        G.visits[u], G.outflow[u] = one if u == G.source else 0 * one, 0 * one
    for i in G.downward:
        if v[i] < 0:
            raise DataError("the route has a negative probability")
        G.visits[G.head[i]] += G.visits[G.tail[i]] * v[i]
        G.outflow[G.tail[i]] += v[i]
    for u in range(1, len(G.visits)):
        if G.visits[u] and abs(G.outflow[u] - 1) > S.tolerance:
            raise DataError('the route must add up to 1 over the edges that leave each vertex; write a third as "1/3"')
    for j in range(len(trial.x)):
        i = input_of(trial, j)
        p[j] = G.visits[G.tail[i]] * v[i] if G.tail[i] != 0 else 0 * one


@transient("p", "terms", "complement")
class Pruning(NamedTuple):
    eta: Scalar
    log_loss: bool
    vovk: bool
    low: Scalar
    high: Scalar
    primal: Primal
    p: Array
    terms: Array
    complement: Array
    """1 − ŷ for the log loss, found without subtracting from a ŷ that is nearly 1."""

    def predict(self, S: Backend, G: Plan, W: Weights, trial: Trial) -> Scalar:
        if len(trial.extra):
            route(S, self.primal, trial, self.p)
        else:
            follow(S, self.primal, trial, self.p)
        if self.vovk:
            lean = mix_loss(self, S, G, W, trial, self.low) - mix_loss(self, S, G, W, trial, self.high)
            return min(max((self.low + self.high + lean / (self.high - self.low)) / 2, self.low), self.high)
        terms = self.terms[: len(trial.x)]
        if self.log_loss:
            for j in range(len(terms)):
                terms[j] = self.p[j] * (1 - trial.x[j])
            self.complement[0] = remembered(trial, G.expect(S, W, trial.at, terms))
        for j in range(len(terms)):
            terms[j] = self.p[j] * trial.x[j]
        return G.expect(S, W, trial.at, terms)  # (10.6)

    def factor(self, S: Backend, trial: Trial, j: int, prediction: Scalar) -> Weight:
        return factor_for(self, S, self.p[j], trial.x[j], trial.y)

    def score(self, S: Backend, trial: Trial, y_hat: Scalar, normaliser: Weight) -> tuple[Scalar, Scalar]:
        if not trial.feedback:
            return y_hat, trial.y
        if not self.log_loss:
            return y_hat, (y_hat - trial.y) * (y_hat - trial.y)
        return y_hat, surprise(S, y_hat, trial.y) + surprise(S, self.complement[0], 1 - trial.y)

    def loss_of(self, S: Backend, product: Weight) -> Scalar:
        return -S.ln(product) / S.rounded(self.eta)


def factor_for(self: Pruning, S: Backend, p: Scalar, x: Scalar, y: Scalar) -> Weight:
    """b_e = e^(−η·p_e·ℓ(y, x_e)), from (10.2)."""
    if self.log_loss:
        return S.times(power(S, x, self.eta * p * y), power(S, 1 - x, self.eta * p * (1 - y)))
    return S.exp(-self.eta * p * (x - y) * (x - y))


def power(S: Backend, base: Scalar, x: Scalar) -> Weight:
    if not x:
        return S.one
    return S.weight(base) if not base or not x - 1 else S.power(base, x)


def surprise(S: Backend, chance: Scalar, share: Scalar) -> Scalar:
    return 0 - S.rounded(share) * S.ln(S.weight(chance)) if share else S.rounded(share)


def mix_loss(self: Pruning, S: Backend, G: Plan, W: Weights, trial: Trial, y: Scalar) -> Scalar:
    """Vovk's g(y) = −ln K(w, b)/η, from an update that is not committed."""
    factors = G.room(W, trial.at, len(trial.x))
    for j in range(len(trial.x)):
        factors.b[j] = factor_for(self, S, self.p[j], trial.x[j], y)
    return -S.ln(S.divide(G.prepare(S, W, factors, False), G.total(S, W))) / self.eta


def examples(network: Network, low: float, high: float, random: Any) -> Iterator[dict[str, Any]]:
    """Random paths whose edges each have a fixed prediction; that of the second edge is right, up to noise."""
    first = np.searchsorted(network.tails, np.arange(len(network.vertices) + 1))
    x = random.integers(10, 91, len(network.tails)) / 100
    while True:
        u, path = network.ends()[0], []
        while u != 0:
            path.append(e := int(random.integers(first[u], first[u + 1])))
            u = network.heads[e]
        y = x[path[:2][-1]] + int(random.integers(-9, 10)) / 100
        yield {
            "x": {network.inputs[network.reads[e]]: float(low + (high - low) * x[e]) for e in path},
            "y": round(float(low + (high - low) * y), 12),
        }


def pruning(
    graph: Graph,
    S: Backend,
    *,
    eta: Fraction | None = None,
    loss: Literal["square", "log"] = "square",
    vovk: bool = False,
    low: Fraction = Fraction(0),
    high: Fraction = Fraction(1),
) -> tuple[Learner, Fields]:
    """Predicts y from the predictions x on one path, nearly as well as the best pruning (section 10)."""
    if not isinstance(graph, Tree):
        raise UsageError("pruning runs on the dual of a tree or a series-parallel graph: dual:SPEC")
    network, n = graph.primal(), len(graph.inputs)
    if network.reads.min() < 0 or len(np.unique(network.reads)) < len(network.reads):
        raise UsageError("pruning needs an input of its own for each edge: no ε edges, and none shared")
    if not low < high or (loss == "log" and (low != 0 or high != 1)) or (eta is not None and eta <= 0):
        raise UsageError("pruning needs a positive eta, and low < high; with the log loss the range is [0, 1]")
    vovk = vovk and loss == "square"  # for the log loss, Vovk's prediction is the weighted average
    eta = eta or (Fraction(1) if loss == "log" else Fraction(4 if vovk else 1, 2) / (high - low) ** 2)
    tail, head = np.zeros((2, n), np.int64)
    tail[network.reads], head[network.reads] = network.tails, network.heads
    size = len(network.vertices)
    visits, outflow, p, terms, complement = (np.zeros(k, S.scalar_dtype) for k in (size, size, n, n, 1))
    primal = Primal(
        tail, head, network.reads[::-1].copy(), network.ends()[0], np.zeros(size, np.int64), visits, outflow
    )
    update = Pruning(S.number(eta), loss == "log", vovk, S.number(low), S.number(high), primal, p, terms, complement)
    trials = partial(examples, network, float(low), float(high))
    fields = Fields(
        "x", ("prediction", "loss"), outcome="real", sparse=True, within=(low, high), extra="route", examples=trials
    )
    return multiplicative(graph, S, update), fields
