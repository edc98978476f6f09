"""What is the same for every plan: the check of P4, sparse values, and single calls from Python."""

from collections.abc import Callable
from typing import Any

import numpy as np

from pkcore import jit
from pkcore.errors import DataError
from pkcore.limits import WALK_EDGES
from pkcore.protocols import Array, Backend, Factors, Graph, Plan, Scalar, Semiring, Weight, Weights

LONG_WALK = f"a drawn walk is longer than the limit of {WALK_EDGES:,} edges; use --max-hops"
BLOCKED = "every path would have weight 0"
DIVERGES = (
    "the sum over the cycles diverges: they weigh 1 or more, or too nearly 1 for this backend to tell; "
    "--max-hops makes the sum finite"
)


class Blocked(DataError):
    pass


def check_normaliser(S: Backend, total: Weight) -> None:
    """P4: 0 < Σ_P W_P ∏ b_e < ∞."""
    if not S.regular(total):
        if S.less(S.zero, total):
            raise DataError(DIVERGES)
        raise Blocked(BLOCKED)


def append(path: Array, length: int, edge: int) -> int:
    if length == len(path):
        raise DataError(LONG_WALK)
    path[length] = edge
    return length + 1


def spread(at: Array, x: Array, neutral: Any, full: Array) -> Array:
    """One value for every input: `x` itself if it has that, or else `full`, filled in."""
    if len(at) == 0 and len(x) == len(full):
        return x
    for i in range(len(full)):
        full[i] = neutral
    for j in range(len(at)):
        full[at[j]] = x[j]
    return full


def load(R: Semiring, x: Array, B: Array) -> None:
    """A weight per input, and then the one of ε."""
    for i in range(len(x)):
        B[i] = x[i]
    B[-1] = R.one


def converted(values: Array, convert: Callable[[Any], Any], dtype: Any) -> Array:
    """`convert` of each value. A million edges have few distinct priors, and each is converted once."""
    if values.dtype.hasobject:
        known = {value: convert(value) for value in set(values)}
        return np.fromiter(map(known.get, values), dtype, len(values))
    distinct, which = np.unique(values, return_inverse=True)
    return np.array([convert(value) for value in distinct.tolist()], dtype)[which]


def evaluate(R: Semiring, graph: Graph, x: Array, work: Any = None) -> Weight:
    """Σ_P ∏_{e∈P} x_e in any semiring, for one weight per input."""
    return jit.run(evaluated, graph.cost, R, graph.plan, graph.workspace(R) if work is None else work, x)


def evaluated(R: Semiring, G: Plan, work: Any, x: Array) -> Weight:
    return G.evaluate(R, work, x)


def weighted_kernel(S: Backend, graph: Graph, W: Weights, at: Array, x: Array) -> Scalar:
    """K(w, x): the normaliser of an update by x, which is never committed."""
    try:
        return jit.run(normaliser, len(x) if len(at) else graph.cost, S, graph.plan, W, at, x)
    except Blocked:
        return S.number(0)


def normaliser(S: Backend, G: Plan, W: Weights, at: Array, x: Array) -> Scalar:
    factors = G.room(W, at, len(x))
    for j in range(len(x)):
        factors.b[j] = S.weight(x[j])
    return S.ratio(G.prepare(S, W, factors, False), G.total(S, W))


def restart(S: Backend, graph: Graph, W: Weights, b: Array | None = None) -> None:
    """Set the weights to their prior, times a factor for each input if there are any."""
    try:
        jit.run(
            restarted, graph.cost, S, graph.plan, W, np.empty(0, np.int64), np.empty(0, S.dtype) if b is None else b
        )
    except DataError as error:
        raise DataError(f"with this prior, {error}") from None


def restarted(S: Backend, G: Plan, W: Weights, none: Array, b: Array) -> None:
    G.prepare(S, W, Factors(none, b), True)
    G.commit(S, W)
