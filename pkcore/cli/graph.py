"""pk graph"""

import sys
from typing import Any

import msgspec
import numpy as np

from pkcore import build
from pkcore.cli import options
from pkcore.cli.files import writing
from pkcore.protocols import Backend, Graph


class Description(msgspec.Struct):
    inputs: list[str]
    paths: str | None
    log_total: Any
    edges: int
    dropped: int


def graph(
    graph: options.GraphSpec,
    source: options.Source = None,
    sink: options.Sink = None,
    undirected: options.Undirected = False,
    max_hops: options.MaxHops = None,
    inputs: options.Inputs = None,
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

    paths = build.graph(
        graph, source=source, sink=sink, undirected=undirected, max_hops=max_hops, inputs=options.names(inputs)
    )
    count = paths.count()
    description = Description(
        inputs=list(paths.inputs),
        paths=None if count is None else str(mpz(count)),
        log_total=log_total(build.backend(backend, digits), paths),
        edges=len(paths.edges),
        dropped=paths.dropped,
    )
    with writing(output, graph) as write:
        write(msgspec.json.encode(description) + b"\n")


def log_total(S: Backend, paths: Graph) -> Any:
    if paths.cyclic and paths.prior != "file":
        print("pk: no log_total: with cycles and without priors, the total weight diverges", file=sys.stderr)
        return msgspec.UNSET
    W = paths.start(S, "file" if paths.prior == "file" else "paths")
    return S.written(np.array([S.ln(paths.plan.total(S, W))]))[0]
