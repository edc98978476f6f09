"""A graph's kernel in a backend: what Python users hold, and what `pk kernel` runs."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from pkcore import build, jit
from pkcore.errors import DataError
from pkcore.intake.rows import ABSENT, RowReader
from pkcore.intake.tables import table_of
from pkcore.kernels.pairs import kernels, sums
from pkcore.learning.answers import NUMBERS_AT_ONCE
from pkcore.numbers.wide import Wide
from pkcore.protocols import Array, Backend

FEW = 100


class Kernel:
    """The path kernel of a graph, K(x, z) = Σ_P ∏_{e∈P} x_e·z_e.

    >>> Kernel("grid:rows=2,cols=2")([1, 2, 3, 4])
    11.0
    """

    def __init__(self, graph: Any, *, backend: str | Backend = "float", digits: int | None = None) -> None:
        self.graph = build.graph(graph)
        self.backend, self.digits, self.R = backend, digits, build.backend(backend, digits).signed
        self.sweep = jit.Tiered(sums)

    def __repr__(self) -> str:
        return f"<Kernel in {self.backend}; {repr(self.graph).strip('<>')}>"

    def __getstate__(self) -> tuple[Any, ...]:
        return self.graph, self.backend, self.digits  # scikit-learn copies its kernels

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        Kernel.__init__(self, state[0], backend=state[1], digits=state[2])

    def __call__(self, x: Any, z: Any = None) -> Any:
        """K(x, z) of two instances: arrays, or mappings in which a left-out input is 0. No `z` means all ones.

        Of two tables it is their Gram matrix, so that it can be the `kernel` of scikit-learn's `SVC`.
        """
        if len(getattr(x, "shape", ())) == 2 or (
            isinstance(x, list | tuple) and x and (np.ndim(x[0]) or hasattr(x[0], "keys"))
        ):
            return self.gram(x, z)
        return self.pairs([x], [ABSENT if z is None else z]).tolist()[0]

    def table(self, field: str, rows: Any) -> Array:
        return RowReader(self.R, self.graph.inputs, field, sparse=True).dense(table_of(self.R, field, rows), absent=1)

    def pairs(self, x: Any, z: Any) -> Array:
        """K(x[i], z[i]) for each i. One that no double can hold is an mpmath number."""
        x, z = self.table("x", x), self.table("z", z)
        if len(x) != len(z):
            raise DataError(f"x has {len(x):,} rows, and z has {len(z):,}")
        return kernels(self.R, self.graph, x, z, self.sweep)

    @cached_property
    def plain(self) -> Callable[[Array, Array], tuple[Array, Array]]:
        from pkcore.kernels.gram import PlainGram

        return PlainGram(self.graph)

    def gram(self, X: Any, Z: Any = None) -> Array:
        """K(X[i], Z[j]) for all i and j. No `Z` means `X` again."""
        x = self.table("x", X)
        z = x if Z is None else self.table("z", Z)
        return self.matrix(z, x).T.copy() if len(z) < FEW < len(x) else self.matrix(x, z)

    def matrix(self, x: Array, z: Array) -> Array:
        """The Gram matrix of two checked tables. It is fastest with many rows in `z`."""
        from pkcore.kernels.gram import threaded

        if isinstance(self.R, Wide) and not self.graph.cyclic and len(x) and len(z):
            gram, left = self.plain(x, z)
        else:
            gram, left = np.empty((len(x), len(z)), self.R.scalar_dtype), np.arange(len(x) * len(z))
        step = max(1, NUMBERS_AT_ONCE // max(1, x.shape[1]))

        def job(start: int) -> None:
            i, j = np.divmod(left[start : start + step], len(z))
            gram[i, j] = kernels(self.R, self.graph, x[i], z[j], self.sweep)
            if not gram.dtype.hasobject and np.isinf(gram[i, j]).any():
                raise DataError("a kernel is too large for a double; scale the inputs down, or use backend='mp'")

        threaded(job, range(0, len(left), step), 0 if gram.dtype.hasobject else len(left) * self.graph.cost)
        return gram
