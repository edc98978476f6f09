"""Builds graphs, backends and losses from their specs and options."""

import gc
import os
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias, cast

from pkcore import specs
from pkcore.digraphs.digraph import Digraph
from pkcore.digraphs.network import Network
from pkcore.errors import DataError, UsageError, listing
from pkcore.names import Names
from pkcore.protocols import Backend, Graph, Loss
from pkcore.registry import registry
from pkcore.trees.conversion import as_network
from pkcore.trees.expression import STAR, Expression
from pkcore.trees.recognition import rooted_tree, series_parallel
from pkcore.trees.tree import Tree

FEW_EDGES = 200


@dataclass(frozen=True)
class Dual:
    """The prunings of a graph, once the options have been applied to that graph."""

    of: "Description"


Description: TypeAlias = Network | Expression | Dual


def graph(
    spec: str | os.PathLike[str] | Description | Iterable[Sequence[Any]],
    *,
    source: str | int | None = None,
    sink: str | int | None = None,
    undirected: bool = False,
    max_hops: int | None = None,
    prior: str | None = None,
    inputs: Sequence[str] | None = None,
) -> Graph:
    """A graph from a family's spec, a file, or edges (tail, head, name, input, prior) of which two parts are enough.

    `inputs` gives names to the numbered inputs of a family.
    """
    if prior not in (None, "paths", "local"):
        raise UsageError(f"--prior can be paths or local, not {prior!r}")
    options = {"source": source, "sink": sink, "undirected": undirected, "max_hops": max_hops, "prior": prior}
    options["inputs"] = None if inputs is None else list(map(str, inputs))  # type: ignore[assignment]
    text = os.fspath(spec) if isinstance(spec, str | os.PathLike) else None
    made: Any = spec if text is None else described(text)
    made = made if isinstance(made, Description) or hasattr(made, "plan") else Network.of(made)
    paths: Any = built(made, **options)  # type: ignore[arg-type]
    # What a state stores. A family is made again from its spec, but a file may be gone by then.
    if text is not None or paths is not made:
        family = text is not None and (paths is made or isinstance(paths.inputs.names, range))
        paths.recipe = text if family else made, options
    return cast(Graph, paths)


def built(
    spec: Any,
    source: str | int | None,
    sink: str | int | None,
    undirected: bool,
    max_hops: int | None,
    prior: str | None,
    inputs: list[str] | None,
) -> Graph:
    if hasattr(spec, "plan"):  # a family with a representation of its own
        if (
            undirected
            or {source, sink, max_hops, inputs and 1} != {None}
            or prior not in (None, cast(Graph, spec).prior)
        ):
            raise UsageError("this graph takes none of the options for networks, priors and inputs")
        return cast(Graph, spec)
    made, duals = spec, 0
    while isinstance(made, Dual):
        made, duals = made.of, duals + 1
    if not isinstance(made, Network | Expression):
        raise UsageError("this graph has no dual")
    if inputs is not None:
        made = renamed(made, inputs)

    if isinstance(made, Expression) and (undirected or {source, sink} != {None}):
        raise UsageError("--source, --sink and --undirected need a network, and this graph is an expression")
    if isinstance(made, Expression) and max_hops is not None:
        if made.has(STAR):
            raise UsageError("--max-hops cannot bound a star; for at most n turns of H, write (1+H)^n")
        made = as_network(made)
    if isinstance(made, Network):
        made = made.between(source, sink)
        if not (duals and not undirected and max_hops is None and (tree := rooted_tree(made))):
            network = made.undirected() if undirected else made
            digraph = Digraph(network, max_hops=max_hops, prior=None if duals else prior)
            if digraph.dropped and (twins := made.twins()):
                message = "the vertex {!r} is a dead end, and is not the same as {!r}".format(*twins)
                warnings.warn_explicit(message, UserWarning, "pk", 0)
            if not duals:
                return digraph
            tree = series_parallel(digraph)
        made = tree
    for _ in range(duals):
        made = made.dual()
    return Tree(made, prior=prior)


def network_behind(paths: Digraph) -> Network | None:
    """The network as it was before it was trimmed or unrolled. To save memory, a graph does not keep it."""
    if not hasattr(paths, "recipe"):
        return None
    spec, options = paths.recipe
    made = described(spec) if isinstance(spec, str) else spec
    if not isinstance(made, Network | Expression):
        return None
    made = made if options["inputs"] is None else renamed(made, options["inputs"])
    made = (made if isinstance(made, Network) else as_network(made)).between(options["source"], options["sink"])
    return made.undirected() if options["undirected"] else made


def for_sparse_trials(paths: Graph) -> Graph:
    """The same paths and prior as a tree, if they are series-parallel: there a trial costs only what it touches."""
    if not isinstance(paths, Digraph) or paths.revisits or len(paths.labels) <= FEW_EDGES:
        return paths
    try:
        return Tree(series_parallel(paths))
    except DataError:
        return paths


def renamed(made: Network | Expression, inputs: list[str]) -> Network | Expression:
    if not isinstance(made.inputs.names, range):
        raise UsageError("--inputs names the numbered inputs of a family, and this graph's have names")
    if len(inputs) != len(made.inputs) or len(set(inputs)) < len(inputs):
        raise UsageError(f"--inputs needs {len(made.inputs):,} different names, and has {len(set(inputs)):,}")
    parts = (name.partition("#") for name in made.names)
    names = inputs if made.names is made.inputs else [inputs[int(i)] + mark + turn for i, mark, turn in parts]
    return replace(made, inputs=Names(inputs), names=names)


def described(spec: str) -> Description:
    """What a family or a file's reader makes of the spec."""
    name, known = spec.partition(":")[0].strip(), registry()
    family = not {*name} & {*"./\\"} and known.has("graph", name)  # a file's name need not load every plugin
    ending = None if family else known.ending("format", spec)
    if family or not (ending or os.path.exists(spec)):
        return specs.bound("graph", spec)()  # type: ignore[no-any-return]
    if ending is None:
        endings = listing(known.names("format"), 20)
        raise UsageError(
            "\n".join([f"{spec} is of no known format; a graph's file ends in {endings}", *known.broken.values()])
        )
    collecting = gc.isenabled()
    gc.disable()  # a reader makes millions of tuples and no cycles; sweeping them would double its time
    try:
        return known.find("format", ending)(Path(spec))  # type: ignore[no-any-return]
    except OSError as error:
        raise UsageError(f"cannot read {spec}: {error.strerror}") from None
    except DataError as error:
        raise DataError(f"{spec}: {error}") from None
    finally:
        if collecting:
            gc.enable()


def backend(spec: str | Backend = "float", digits: int | None = None) -> Backend:
    if not isinstance(spec, str):
        return spec
    factory = specs.bound("backend", spec)
    if digits is not None and "digits" not in specs.parameters(factory):
        raise UsageError(f"--digits has no meaning for --backend {spec}; use --backend mp")
    return factory() if digits is None else factory(digits=digits)  # type: ignore[no-any-return]


def loss(name: str, S: Backend) -> Loss:
    """The one that a plugin has registered under this name."""
    return cast(Loss, specs.bound("loss", name)(S))
