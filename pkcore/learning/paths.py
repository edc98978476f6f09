"""The current weights as a `Rule` sees them: whole arrays in, and each sweep compiled once it is worth it."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from pkcore import jit
from pkcore.errors import DataError, OutOfRange
from pkcore.learning.readouts import marginals
from pkcore.protocols import Array, Backend, Graph, Plan, Scalar, Weight, Weights

EVERY_INPUT = np.empty(0, np.int64)
INEXACT = "--backend exact got a number that is not rational; write a constant as paths.number('0.1'), or use mp"


class Paths:
    """The distribution W over paths. Values per input are arrays of the backend's numbers, in the order of `inputs`."""

    def __init__(self, graph: Graph, S: Backend, W: Weights) -> None:
        self.graph, self.inputs, self.S, self.W = graph, graph.inputs, S, W
        self.tiers: dict[object, jit.Tiered] = {}
        self.kind = type(S.number(1))

    def __repr__(self) -> str:
        return f"<paths of {self.graph!r}>"

    def number(self, literal: object) -> Scalar:
        """A constant, such as "1/3", with all the digits of the backend."""
        return self.S.number(literal)

    def full(self, literal: object) -> Array:
        """That constant for each input."""
        return np.full(len(self.inputs), self.number(literal), self.S.scalar_dtype)

    def expect(self, x: Any) -> Scalar:
        """Σ_P W_P Σ_{e∈P} x_e, as in (5.1)."""
        return self.sweep(expectation, self.W, EVERY_INPUT, self.per_input(x))

    def marginals(self) -> Array:
        """How often a drawn path reads each input, in expectation."""
        self.sweep(counts, self.W, np.zeros(len(self.graph.labels), self.S.scalar_dtype), out := self.full(0))
        return out

    def kernel(self, b: Any) -> Scalar:
        """Σ_P W_P ∏_{e∈P} b_e, for b ≥ 0."""
        return self.S.ratio(self.prepare(b, exponents=False), self.graph.plan.total(self.S, self.W))

    def ln_kernel(self, exponents: Any) -> Scalar:
        """ln Σ_P W_P ∏_{e∈P} e^(exponent of e), which cannot overflow."""
        return self.S.ln(self.S.divide(self.prepare(exponents, exponents=True), self.graph.plan.total(self.S, self.W)))

    def exp(self, x: Any) -> Any:
        """Of a number, or of each in an array; and so are `ln` and `sqrt`."""
        return self.each(x, np.exp, lambda a: self.S.ratio(self.S.exp(a), self.S.one))

    def ln(self, x: Any) -> Any:
        return self.each(x, np.log, lambda a: self.S.ln(self.S.weight(a)))

    def sqrt(self, x: Any) -> Any:
        return self.each(
            x, np.sqrt, lambda a: self.S.ratio(self.S.power(a, self.number("1/2")), self.S.one) if a else a
        )

    def larger(self, x: Any, y: Any) -> Any:
        """max(x, y), also of two enclosures that cannot be told apart."""
        if self.S.scalar_dtype is np.float64:
            return np.maximum(x, y, dtype=np.float64)
        return np.frompyfunc(lambda a, b: self.S.larger(self.scalar(a), self.scalar(b)), 2, 1)(x, y)

    def each(self, x: Any, doubles: np.ufunc, otherwise: Callable[[Scalar], Scalar]) -> Any:
        if self.S.scalar_dtype is np.float64:
            return doubles(x)
        return np.frompyfunc(lambda a: otherwise(self.scalar(a)), 1, 1)(x)

    def scalar(self, x: Any) -> Scalar:
        """As the backend's own kind of number. A float means the decimal that it prints as."""
        if type(x) is self.kind:
            return x
        if isinstance(x, bool | np.bool_):
            return self.number(int(x))
        if isinstance(x, float | np.floating):
            return self.number(x) if math.isfinite(x) else x
        if hasattr(x, "denominator"):
            return self.number(x)
        if self.S.tolerance == 0:
            raise DataError(INEXACT)
        return x

    def per_input(self, x: Any) -> Array:
        if np.shape(x) != (len(self.inputs),):
            raise TypeError(f"expected a number for each of the {len(self.inputs)} inputs, not the shape {np.shape(x)}")
        if self.S.scalar_dtype is np.float64:
            return np.require(x, np.float64, ["C", "W"])
        return np.fromiter(map(self.scalar, x), object, len(x))

    def prepare(self, values: Any, exponents: bool, restart: bool = False) -> Weight:
        return self.sweep(prepared, self.W, EVERY_INPUT, self.per_input(values), exponents, restart)

    def sweep(self, function: Callable[..., Any], *args: Any) -> Any:
        if function not in self.tiers:
            self.tiers[function] = jit.Tiered(function)
        return self.tiers[function](self.graph.cost, self.S, self.graph.plan, *args)


def expectation(S: Backend, G: Plan, W: Weights, at: Array, x: Array) -> Scalar:
    return G.expect(S, W, at, x)


def counts(S: Backend, G: Plan, W: Weights, flow: Array, out: Array) -> None:
    G.flows(S, W, flow)
    marginals(S, G, flow, out)


def prepared(S: Backend, G: Plan, W: Weights, at: Array, values: Array, exponents: bool, restart: bool) -> Weight:
    factors, finite = G.room(W, at, len(values)), True
    for value in values:
        finite &= abs(value) < math.inf
    if not finite:
        for value in values:
            if value != value:
                raise DataError("the learner's update is not a number")
        raise OutOfRange
    if exponents:
        for j in range(len(values)):
            factors.b[j] = S.exp(values[j])
    else:
        for j in range(len(values)):
            if values[j] < 0:
                raise DataError("the learner's update has a negative factor")
            factors.b[j] = S.weight(values[j])
    return G.prepare(S, W, factors, restart)
