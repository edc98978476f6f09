"""From specs and options to graphs and backends."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from pkcore import specs
from pkcore.digraphs.digraph import Digraph
from pkcore.digraphs.network import Network
from pkcore.errors import DataError, UsageError, listing
from pkcore.protocols import Backend, Graph
from pkcore.registry import registry


def graph(
    spec: str | os.PathLike[str] | Network | Iterable[Sequence[Any]],
    *,
    source: str | int | None = None,
    sink: str | int | None = None,
    undirected: bool = False,
    max_hops: int | None = None,
    prior: str | None = None,
) -> Graph:
    """A graph from a family's spec, a file, or edges (tail, head, name, input, prior) of which two parts are enough."""
    if prior not in (None, "paths", "local"):
        raise UsageError(f"--prior can be paths or local, not {prior!r}")
    if isinstance(spec, str | os.PathLike):
        spec = described(os.fspath(spec))
    network = (spec if isinstance(spec, Network) else Network.of(spec)).between(source, sink)
    return Digraph(network.undirected() if undirected else network, max_hops=max_hops, prior=prior)


def described(spec: str) -> Any:
    """What a family or a file's reader makes of the spec."""
    endings = registry().names("format")
    matches = [ending for ending in endings if spec.lower().endswith(ending)]
    if spec.partition(":")[0].strip() in registry().names("graph") or not (matches or os.path.exists(spec)):
        return specs.bound("graph", spec)()
    if not matches:
        raise UsageError(f"{spec} is of no known format; a graph's file ends in {listing(endings)}")
    try:
        return registry().find("format", max(matches, key=len))(Path(spec))
    except OSError as error:
        raise UsageError(f"cannot read {spec}: {error.strerror}") from None
    except DataError as error:
        raise DataError(f"{spec}: {error}") from None


def backend(spec: str | Backend = "float", digits: int | None = None) -> Backend:
    if not isinstance(spec, str):
        return spec
    factory = specs.bound("backend", spec)
    if digits is not None and "digits" not in specs.parameters(factory):
        raise UsageError(f"--digits has no meaning for --backend {spec}; use --backend mp")
    return factory() if digits is None else factory(digits=digits)  # type: ignore[no-any-return]
