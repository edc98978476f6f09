"""What is the same for every plan: the check of P4, sparse values, and single calls from Python."""

from typing import Any

import numpy as np

from pkcore import jit
from pkcore.errors import DataError
from pkcore.protocols import Array, Backend, Graph, Plan, Semiring, Weight, Weights

BLOCKED = "every path would have weight 0"
DIVERGES = (
    "the sum over the cycles diverges: they weigh 1 or more, or too nearly 1 for this backend to tell; "
    "--max-hops makes the sum finite"
)


def check_normaliser(S: Backend, total: Weight) -> None:
    """P4: 0 < Σ_P W_P ∏ b_e < ∞."""
    if not S.regular(total):
        if S.less(S.zero, total):
            raise DataError(DIVERGES)
        raise DataError(BLOCKED)


def spread(at: Array, x: Array, neutral: Any, full: Array) -> Array:
    """One value for every input: `x` itself if it has that, or else `full`, filled in."""
    if len(at) == 0 and len(x) == len(full):
        return x
    for i in range(len(full)):
        full[i] = neutral
    for j in range(len(at)):
        full[at[j]] = x[j]
    return full


def evaluate(R: Semiring, graph: Graph, x: Array, work: Any = None) -> Weight:
    """Σ_P ∏_{e∈P} x_e in any semiring, for one weight per input."""
    return jit.run(evaluated, graph.cost, R, graph.plan, graph.workspace(R) if work is None else work, x)


def evaluated(R: Semiring, G: Plan, work: Any, x: Array) -> Weight:
    return G.evaluate(R, work, x)


def restart(S: Backend, graph: Graph, W: Weights) -> None:
    """Set the weights to their prior."""
    try:
        jit.run(restarted, graph.cost, S, graph.plan, W, np.empty(0, np.int64))
    except DataError as error:
        raise DataError(f"with this prior, {error}") from None


def restarted(S: Backend, G: Plan, W: Weights, none: Array) -> None:
    G.prepare(S, W, G.room(W, none, 0), True)
    G.commit(S, W)
