"""Multiplicative learners over the product features X_P = ∏ x_e, with one weight for each path."""

import math
from collections.abc import Iterator
from fractions import Fraction
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from pk_learners.features import Features, expand, features_of
from pkcore import Array, Backend, DataError, Fields, Graph, Plan, Scalar, Trial, UsageError, remembered, transient


@transient("staged")
class Majority(NamedTuple):
    """Each feature is an expert, whose weight is multiplied by β^|y − X_P|. Halving is β = 0."""

    beta: Scalar
    features: Features
    W: Array
    staged: Array

    def attempt(self, S: Backend, G: Plan, trial: Trial, prediction: Array) -> Scalar:
        expand(S, self.features, trial)
        X, one, yes, no, left = self.features.X, S.ratio(S.one, S.one), S.zero, S.zero, S.zero
        for P in range(len(X)):
            yes, no = (
                S.plus(yes, S.times(self.W[P], S.weight(X[P]))),
                S.plus(no, S.times(self.W[P], S.weight(1 - X[P]))),
            )
            if trial.feedback:
                loss = abs(trial.y - X[P])
                if self.beta == 0 and loss != 0 and loss != 1:
                    raise DataError("halving needs an x of zeros and ones")
                b = S.one if loss == 0 else S.weight(self.beta) if loss == 1 else S.power(self.beta, loss)
                self.staged[P] = S.times(self.W[P], b)
                left = S.plus(left, self.staged[P])
        if trial.feedback and not S.regular(left):
            raise DataError("no path agrees with every trial so far; weighted-majority can bear that")
        prediction[0] = remembered(trial, 0 * one if S.less(yes, no) else one)
        return abs(prediction[0] - trial.y)

    def accept(self, S: Backend, G: Plan, trial: Trial) -> None:
        for P in range(len(self.W)):
            self.W[P] = self.staged[P]

    def members(self) -> tuple[()]:
        return ()


@transient("staged")
class PlusMinus(NamedTuple):
    """EG±: w = U·(W⁺ − W⁻)/Σ(W⁺ + W⁻), where W⁺ = e^θ, W⁻ = 1/W⁺, and θ steps by −2ηU·(ŷ − y)·X."""

    eta: Scalar
    U: Scalar
    features: Features
    W: Array
    staged: Array

    def attempt(self, S: Backend, G: Plan, trial: Trial, prediction: Array) -> Scalar:
        expand(S, self.features, trial)
        X, total, y_hat = self.features.X, S.zero, S.ratio(S.zero, S.one)
        for W_P in self.W:
            total = S.plus(total, S.plus(W_P, S.divide(S.one, W_P)))
        for P in range(len(X)):
            y_hat += self.U * (S.ratio(self.W[P], total) - S.ratio(S.divide(S.one, self.W[P]), total)) * X[P]
        y_hat = remembered(trial, y_hat)
        prediction[0], error = y_hat, y_hat - trial.y if trial.feedback else 0 * y_hat
        for P in range(len(X)):
            self.staged[P] = S.times(self.W[P], S.exp(-2 * self.eta * self.U * error * X[P]))
            S.regular(self.staged[P])  # which raises if its exponent has grown past the backend's range
        return error * error

    def accept(self, S: Backend, G: Plan, trial: Trial) -> None:
        for P in range(len(self.W)):
            self.W[P] = self.staged[P]

    def members(self) -> tuple[()]:
        return ()


def examples(features: Features, binary: bool, random: Any) -> Iterator[dict[str, Any]]:
    """Labelled by the feature of one of the shortest paths that reads anything."""
    lengths = np.diff(features.ends)
    P = int(np.where(lengths > 0, lengths, math.inf).argmin())
    target = features.inputs[features.ends[P] : features.ends[P + 1]]
    while True:
        x = np.where(random.random(len(features.x)) < (0.7 if binary else 0.5), 1, 0 if binary else -1)
        yield {"x": x.tolist(), "y": int(x[target].prod())}


def start(graph: Graph, S: Backend, name: str, binary: bool) -> tuple[tuple[Features, Array, Array], Fields]:
    features = features_of(graph, S, name)
    fields = Fields(
        "x",
        ("prediction", "loss"),
        regret=False,
        outcome="binary" if binary else "real",
        decides=binary,
        sparse=binary,
        within=(Fraction(0), Fraction(1)) if binary else None,
        effort=1 + len(features.inputs) // graph.cost,
        examples=partial(examples, features, binary),
    )
    return (features, np.full(len(features.X), S.one, S.dtype), np.zeros(len(features.X), S.dtype)), fields


def halving(graph: Graph, S: Backend) -> tuple[Majority, Fields]:
    """The majority vote of the paths whose product of x has never been wrong. Small graphs only."""
    state, fields = start(graph, S, "halving", binary=True)
    return Majority(S.number(0), *state), fields


def weighted_majority(graph: Graph, S: Backend, *, beta: Fraction = Fraction(1, 2)) -> tuple[Majority, Fields]:
    """A weighted vote of the paths' products of x, where each wrong vote costs a factor of beta. Small graphs only."""
    if not 0 < beta < 1:
        raise UsageError("weighted-majority's beta must lie strictly between 0 and 1")
    state, fields = start(graph, S, "weighted-majority", binary=True)
    return Majority(S.number(beta), *state), fields


def eg_pm(graph: Graph, S: Backend, *, eta: Fraction, scale: Fraction = Fraction(1)) -> tuple[PlusMinus, Fields]:
    """EG with weights of either sign, of total size `scale`, on the paths' products of x. Small graphs only."""
    if min(eta, scale) <= 0:
        raise UsageError("eg-pm's eta and scale must be positive")
    state, fields = start(graph, S, "eg-pm", binary=False)
    return PlusMinus(S.number(eta), S.number(scale), *state), fields
