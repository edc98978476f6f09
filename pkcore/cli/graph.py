"""pk graph"""

import sys
from typing import Any

import msgspec
import numpy as np

from pkcore import build, limits
from pkcore.cli import options
from pkcore.cli.files import writing
from pkcore.protocols import Backend, Graph


class Description(msgspec.Struct):
    inputs: list[str]
    paths: str | None
    log_total: Any
    edges: int
    dropped: int


@options.grouped
def graph(
    graph: options.GraphSpec,
    shape: options.Shape,
    backend: options.BackendName = "float",
    digits: options.Digits = None,
    output: options.Output = None,
) -> None:
    """Describe a graph: its inputs, its number of paths, and ln of its total weight under the file's priors.

    \b
    Examples:
      pk graph --graph grid:rows=2,cols=3
      pk graph -g links.csv --undirected --source oslo --sink rome --max-hops 4
    """
    from gmpy2 import mpz  # Python's own int takes quadratic time to print, and refuses past 4,300 digits

    paths = build.graph(graph, **shape.keywords())
    count = paths.count()
    description = Description(
        inputs=list(paths.inputs),
        paths=None if count is None else str(mpz(count)),
        log_total=log_total(build.backend(backend, digits), paths, count),
        edges=len(paths.edges),
        dropped=paths.dropped,
    )
    with writing(output, graph) as write:
        write(msgspec.json.encode(description) + b"\n")


def log_total(S: Backend, paths: Graph, count: int | None) -> Any:
    if paths.cyclic and paths.prior != "file":
        print("pk: no log_total: with cycles and without priors, the total weight diverges", file=sys.stderr)
        return msgspec.UNSET
    if count is not None and paths.prior != "file":  # from its leading bits, as the count may be past any double
        shift = max(0, count.bit_length() - (1000 if S.scalar_dtype is np.float64 else 4 * limits.DIGITS))
        total = S.ln(S.weight(S.number(count >> shift))) + shift * S.ln(S.weight(S.number(2)))
    else:
        total = S.ln(paths.plan.total(S, paths.start(S)))
    return S.written(np.array([total]))[0]
