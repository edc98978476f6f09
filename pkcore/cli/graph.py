"""pk graph"""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np
from typer import Option

from pkcore import build, export, jit, limits
from pkcore.cli import options
from pkcore.cli.files import writing
from pkcore.digraphs.network import Network
from pkcore.errors import UsageError
from pkcore.protocols import Backend, Graph
from pkcore.registry import registry

PICTURES = "png", "svg", "pdf"
To = Annotated[
    str | None,
    Option(metavar="FORMAT", help="Write the edges as json, csv, tsv, dot or fst; or draw as png, svg or pdf."),
]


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
    to: To = None,
    push: Annotated[bool, Option("--push", help="Write the pushed weights as the priors.")] = False,
    edges: options.Edges = None,
    output: options.Output = None,
) -> None:
    """Describe a graph: its inputs, its number of paths, and ln of its total weight under the file's priors.

    With --to, or an --output whose name ends in a format, write its edges or draw it instead.

    \b
    Examples:
      pk graph --graph grid:rows=2,cols=3
      pk graph -g links.csv --undirected --source oslo --sink rome --max-hops 4
      pk graph -g grid:rows=2,cols=2 --push --to dot
      pk graph -g grid:rows=3,cols=3 -o grid.png
    """
    kind = (to or (output.suffix if output else "")).lstrip(".").lower()
    writer = None if kind in PICTURES else writer_of(to, output, *PICTURES)
    if edges and kind not in PICTURES:
        raise UsageError("--edges is for a picture: png, svg or pdf")
    if push and not (writer or kind in PICTURES):
        raise UsageError("--push needs --to, or an --output whose name ends in a format")
    paths, S = build.graph(graph, **shape.keywords()), build.backend(backend, digits)
    if "divide" not in S.properties:
        raise UsageError(f"--backend {backend} cannot divide, and so serves only pk kernel")
    if kind in PICTURES:
        from pkcore.report.contents import picture
        from pkcore.report.pages import alone

        data = alone(picture(paths, S, edges), kind)
    elif writer:
        data = writer(export.pushed(paths, S) if push else export.network_of(paths))
    else:
        with jit.scope(S):
            data = msgspec.json.encode(description(S, paths)) + b"\n"
    with writing(output, graph, shape.inputs) as write:
        write(data)


def writer_of(to: str | None, output: Path | None, *others: str) -> Callable[[Network], bytes] | None:
    """None if neither option asks for a graph's file. `others` are more formats to suggest."""
    if to is not None:
        ending = f".{to.lstrip('.')}"
        writer = export.writer_for(ending) or export.writer_for(f"{ending}.txt")
    elif output is not None:
        writer, to = export.writer_for(output.name), registry().ending("format", output.name)
    else:
        return None
    if writer or to is None:
        return writer
    formats = [ending[1:].removesuffix(".txt") for ending in registry().names("writer")]
    raise UsageError(f"cannot write the format {to.lstrip('.')!r}; choose from {', '.join([*formats, *others])}")


def description(S: Backend, paths: Graph) -> Description:
    from gmpy2 import mpz  # Python's own int takes quadratic time to print, and refuses past 4,300 digits

    count = paths.count()
    return Description(
        inputs=list(paths.inputs),
        paths=None if count is None else str(mpz(count)),
        log_total=log_total(S, paths, count),
        edges=len(paths.edges),
        dropped=paths.dropped,
    )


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
