"""The path kernel of section 2, K(x, z) = Σ_P ∏_{e∈P} x_e·z_e, for inputs of either sign."""

import sys
from typing import Any

import numpy as np

from pkcore import jit
from pkcore.errors import DataError
from pkcore.protocols import Array, Backend, Graph, Plan, Weight

DIVERGES = "the sum over the cycles diverges: in absolute value they weigh 1 or more, or too nearly 1 to tell"


def kernel_of(R: Backend, G: Plan, work: Any, x: Array, z: Array, cyclic: bool, products: Array) -> Weight:
    """K(x, z) in a signed semiring. `work` is the graph's workspace, and `products` has room for each input."""
    K = R.zero
    # A series whose terms have no order has a sum only if it converges absolutely. So that is tested first.
    for turn in range(0 if cyclic else 1, 2):
        for j in range(len(products)):
            x_j, z_j = (abs(x[j]), abs(z[j])) if turn == 0 else (x[j], z[j])
            products[j] = R.times(R.weight(x_j), R.weight(z_j))
        K = G.evaluate(R, work, products)
        if turn == 0 and not R.regular(K) and R.less(R.zero, K):
            raise DataError(DIVERGES)
    return K


def sums(
    R: Backend, G: Plan, work: Any, x: Array, z: Array, cyclic: bool, products: Array, out: Array, scalars: Array
) -> None:
    for i in range(len(out)):
        out[i] = kernel_of(R, G, work, x[i], z[i], cyclic, products)
        scalars[i] = R.ratio(out[i], R.one)


def kernels(R: Backend, graph: Graph, x: Array, z: Array, sweep: jit.Tiered) -> Array:
    """K(x[i], z[i]) for each i. One that no double can hold is an mpmath number. `sweep` is of `sums`."""
    out, products = np.zeros(len(x), R.dtype), np.zeros(len(graph.inputs), R.dtype)
    doubles = np.zeros(len(x), R.scalar_dtype)
    sweep(len(x) * graph.cost, R, graph.plan, graph.workspace(R), x, z, graph.cyclic, products, out, doubles)
    if R.scalar_dtype is np.float64:
        doubles += 0  # which turns −0.0 into 0.0
        beyond = np.flatnonzero(
            ~np.isfinite(doubles) | ((np.abs(doubles) < sys.float_info.min) & (out.real != R.zero.real))
        )
        if len(beyond):
            from pkcore.numbers.multiprecision import unbounded

            doubles = doubles.astype(object)
            doubles[beyond] = [R.precise(unbounded().context, k) for k in out[beyond].tolist()]  # type: ignore[attr-defined]
    return doubles
