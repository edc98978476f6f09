"""Φ(x) written out: every path of a small graph, and its product of inputs."""

import math
from array import array
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from pkcore import Array, Backend, Graph, Trial, UsageError, evaluate, spread, transient

PATHS, SYMBOLS = 2**20, 2**25


@transient("inputs", "ends", "x", "X")
class Features(NamedTuple):
    """Path P reads inputs[ends[P] : ends[P + 1]]."""

    inputs: Array
    ends: Array
    R: Any
    x: Array
    X: Array


def expand(S: Backend, features: Features, trial: Trial) -> None:
    R, x = features.R, spread(trial.at, trial.x, S.ratio(S.zero, S.one), features.x)
    for P in range(len(features.X)):
        X_P = R.one
        for i in features.inputs[features.ends[P] : features.ends[P + 1]]:
            X_P = R.times(X_P, R.weight(x[i]))
        features.X[P] = R.ratio(X_P, R.one)


class Size(NamedTuple):
    """A semiring that counts paths, and in the imaginary part their symbols."""

    zero: complex = 0j
    one: complex = 1 + 0j

    @property
    def dtype(self) -> Any:
        return complex

    @property
    def properties(self) -> frozenset[str]:
        return frozenset()

    def plus(self, a: complex, b: complex) -> complex:
        return a + b

    def times(self, a: complex, b: complex) -> complex:
        return complex(a.real * b.real, a.real * b.imag + a.imag * b.real)

    def star(self, a: complex) -> complex:
        return complex(math.inf, math.inf)


class Terms:
    """The free semiring. A weight is an input's number, None for ε, or an operator with its two operands."""

    zero, one, dtype, properties = ("+",), None, object, frozenset[str]()

    def plus(self, a: Any, b: Any) -> Any:
        return "+", a, b

    def times(self, a: Any, b: Any) -> Any:
        return b if a is None else a if b is None else ("*", a, b)

    def star(self, a: Any) -> Any:
        raise NotImplementedError


def paths_of(term: Any) -> Iterator[list[int]]:
    """Multiply the term out. Each choice that is put off remembers the path so far, and what is left to read."""
    path: list[int] = []
    choices: list[tuple[int, Any]] = [(0, (term, None))]
    while choices:
        length, left = choices.pop()
        del path[length:]
        while left:
            term, left = left
            if isinstance(term, int):
                path.append(term)
            elif term and term[0] == "+":
                choices.append((len(path), (term[2], left)))
                left = term[1], left
            elif term:
                left = term[1], (term[2], left)
        yield path


def features_of(graph: Graph, S: Backend, learner: str) -> Features:
    n = len(graph.inputs)
    size = complex(math.inf) if graph.cyclic else evaluate(Size(), graph, np.full(n, 1 + 1j))
    if not (size.real <= PATHS and size.imag <= SYMBOLS):
        raise UsageError(
            f"{learner} keeps a weight for each path, and this graph has more than {PATHS:,} of them, or they are too "
            "long. Its weights cannot be pushed: its factor depends on a path's product of inputs, and so is not a "
            "product over the edges. Use gd or perceptron, which need only the kernel, or eg, beg or winnow"
        )
    if graph.prior != "paths":
        raise UsageError(f"{learner} starts uniform over the paths; use --prior paths")
    inputs, ends = array("i"), [0]
    for path in paths_of(evaluate(Terms(), graph, np.arange(n).astype(object))):
        inputs.extend(path)
        ends.append(len(inputs))
    x, X = np.zeros(n, S.scalar_dtype), np.zeros(len(ends) - 1, S.scalar_dtype)
    return Features(np.array(inputs, np.int32), np.array(ends), S.signed, x, X)
