"""The other family: weights that are a sum of expanded instances, W = Σ α_t Φ(x_t), reached through the kernel."""

from fractions import Fraction
from typing import Any, NamedTuple, Self

import numpy as np

from pkcore import (
    Array,
    Backend,
    Fields,
    Full,
    Graph,
    Plan,
    Scalar,
    Trial,
    UsageError,
    doubled,
    kernel_of,
    remembered,
    spread,
    transient,
)


@transient("work", "products")
class Additive(NamedTuple):
    eta: Scalar
    decides: bool
    R: Any
    cyclic: bool
    used: Array
    alpha: Array
    """After the `used` coefficients comes that of the last attempt, and likewise in `instances`."""
    instances: Array
    work: Any
    products: Array

    def attempt(self, S: Backend, G: Plan, trial: Trial, prediction: Array) -> Scalar:
        R, t, one = self.R, self.used[0], S.ratio(S.one, S.one)
        if t == len(self.alpha):
            raise Full
        x, given, total = self.instances[t], spread(trial.at, trial.x, 0 * one, self.instances[t]), R.zero
        for i in range(len(x)):
            x[i] = given[i]
        for s in range(t):
            K = kernel_of(R, G, self.work, self.instances[s], x, self.cyclic, self.products)
            total = R.plus(total, R.times(R.weight(self.alpha[s]), K))
        if self.cyclic:  # an instance whose own features diverge must not be stored
            kernel_of(R, G, self.work, x, x, True, self.products)
        y_hat = R.ratio(total, R.one)
        if self.decides:  # the sign survives where the value is too small for a scalar
            y_hat = one if (y_hat if y_hat or not R.regular(total) else R.ratio(R.one, total)) >= 0 else 0 * one
        y_hat = remembered(trial, y_hat)
        prediction[0], error = y_hat + 0, y_hat - trial.y if trial.feedback else 0 * one
        self.alpha[t] = -2 * self.eta * error
        return error * error

    def accept(self, S: Backend, G: Plan, trial: Trial) -> None:
        if self.alpha[self.used[0]]:
            self.used[0] += 1

    def members(self) -> tuple[()]:
        return ()

    def grown(self) -> Self:
        return self._replace(alpha=doubled(self.alpha), instances=doubled(self.instances))


def learner(graph: Graph, S: Backend, eta: Fraction, decides: bool) -> tuple[Additive, Fields]:
    R, n = S.signed, len(graph.inputs)
    alpha, instances = np.zeros(4, S.scalar_dtype), np.zeros((4, n), S.scalar_dtype)
    state = np.zeros(1, np.int64), alpha, instances, graph.workspace(R), np.zeros(n, R.dtype)
    outcome = "binary" if decides else "real"
    fields = Fields("x", ("prediction", "loss"), regret=False, outcome=outcome, decides=decides, sparse=True, effort=30)
    return Additive(S.number(eta), decides, R, graph.cyclic, *state), fields


def gd(graph: Graph, S: Backend, *, eta: Fraction) -> tuple[Additive, Fields]:
    """Gradient descent on the square loss over the path features: α_t = −2η(ŷ − y)."""
    if eta <= 0:
        raise UsageError("gd's eta must be positive")
    return learner(graph, S, eta, decides=False)


def perceptron(graph: Graph, S: Backend) -> tuple[Additive, Fields]:
    """The perceptron over the path features: α_t = ±1 after a mistake."""
    return learner(graph, S, Fraction(1, 2), decides=True)
