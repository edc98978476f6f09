"""The path kernel of section 2, K(x, z) = Σ_P ∏_{e∈P} x_e·z_e, for inputs of either sign."""

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from pkcore import build, jit
from pkcore.errors import DataError
from pkcore.learning.intake import ABSENT
from pkcore.learning.values import by_input, scalars
from pkcore.protocols import Array, Backend, Graph, Plan, Scalar, Weight

DIVERGES = "the sum over the cycles diverges: in absolute value they weigh 1 or more, or too nearly 1 to tell"


def sums(R: Backend, G: Plan, work: Any, x: Array, z: Array, cyclic: bool, products: Array, out: Array) -> None:
    for i in range(len(out)):
        # A series whose terms have no order has a sum only if it converges absolutely. So that is tested first.
        for turn in range(0 if cyclic else 1, 2):
            for j in range(len(products)):
                x_j, z_j = (abs(x[i, j]), abs(z[i, j])) if turn == 0 else (x[i, j], z[i, j])
                products[j] = R.times(R.weight(x_j), R.weight(z_j))
            out[i] = G.evaluate(R, work, products)
            if turn == 0 and not R.regular(out[i]) and R.less(R.zero, out[i]):
                raise DataError(DIVERGES)


class Kernel:
    """
    >>> Kernel("grid:rows=2,cols=2")([1, 2, 3, 4])
    11.0
    """

    def __init__(self, graph: Graph | str, *, backend: str | Backend = "float", digits: int | None = None) -> None:
        self.graph = build.graph(graph) if isinstance(graph, str) else graph
        self.R = build.backend(backend, digits).signed
        self.work = self.graph.workspace(self.R)
        self.sums = jit.Tiered(sums)

    def __call__(self, x: Any, z: Any = None) -> Scalar:
        """Each is an array, or a mapping in which a left-out input is 0. No `z` means all ones."""
        return self.pairs([x], [ABSENT if z is None else z]).tolist()[0]

    def pairs(self, x: Sequence[Any], z: Sequence[Any]) -> Array:
        """K(x[i], z[i]) for each i. One that no double can hold is an mpmath number."""
        R, graph = self.R, self.graph
        out, products = np.zeros(len(x), R.dtype), np.zeros(len(graph.inputs), R.dtype)
        tables = self.table("x", x), self.table("z", z)
        self.sums(len(x) * graph.cost, R, graph.plan, self.work, *tables, graph.cyclic, products, out)
        with np.errstate(all="ignore"):
            return np.array([scalar(R, k) for k in out.tolist()])

    def table(self, field: str, rows: Sequence[Any]) -> Array:
        table = np.full((len(rows), len(self.graph.inputs)), self.R.number(0), self.R.scalar_dtype)
        for i, row in enumerate(rows):
            if row is ABSENT:
                table[i] = self.R.number(1)
            else:
                at, literals = by_input(field, row, self.graph.inputs, True)
                table[i, list(at) if len(at) else slice(len(literals))] = scalars(self.R, literals)
        return table


def scalar(R: Any, k: Weight) -> Scalar:
    x = R.ratio(k, R.one)
    if R.scalar_dtype is not np.float64 or sys.float_info.min <= abs(x) <= sys.float_info.max or not R.regular(k):
        return x + 0  # which turns −0.0 into 0.0
    from pkcore.numbers.multiprecision import unbounded

    return R.precise(unbounded().context, k)
