"""A model as facts and rows, and back."""

import hashlib
import os
import zlib
from collections.abc import Iterable, Mapping
from typing import Any

from pkcore import build, specs
from pkcore.arrays import arrays
from pkcore.codec import RECORDS, decoded, encoded
from pkcore.digraphs.network import Network
from pkcore.digraphs.priors import Cost
from pkcore.errors import DataError, UsageError
from pkcore.learning.shelf import Row
from pkcore.model import Model
from pkcore.names import Names
from pkcore.protocols import Graph
from pkcore.state.file import StateFile
from pkcore.trees.expression import Expression

RECORDS.update({kind.__name__: kind for kind in (Network, Expression, build.Dual, Names, Cost)})
MAY_CHANGE = ("missing", "pending")


def recipe(graph: Any) -> tuple[Any, dict[str, Any]]:
    if hasattr(graph, "recipe"):
        return graph.recipe  # type: ignore[no-any-return]
    if hasattr(graph, "expression"):
        return graph.expression, {"prior": None if graph.prior == "file" else graph.prior}
    raise UsageError("a state needs a graph that pkcore.graph has made")


def settings(model: Model) -> bytes:
    """A learner or backend that is no spec cannot be stored, and must be given again."""
    unnamed = {name: None for name in ("learner", "backend") if not isinstance(model.settings[name], str)}
    return encoded(None, model.settings | unnamed)


def constants(model: Model) -> dict[str, Any]:
    """The facts that no trial changes."""
    return {
        "graph": zlib.compress(encoded(None, recipe(model.given)), 1),
        "settings": settings(model),
        "arrays": layout(model),
    }


def layout(model: Model) -> dict[str, Any]:
    """What the bytes of a row mean. The numbering of the graph's edges is part of that."""
    engine = model.engine
    with engine.borrowed(engine.blank()):
        named = {name: a for name, a in engine.now.named.items() if not name.startswith("last.")}
    return {"plan": digest(engine.graph), **{name: [a.dtype.str, *a.shape] for name, a in named.items()}}


def digest(graph: Graph) -> str:
    total = hashlib.sha256(graph.labels.astype("<i8").tobytes())
    for _, array in arrays(graph.plan):
        total.update(array.astype("<i8").tobytes())
    return total.hexdigest()


def progress(model: Model) -> bytes:
    """What trials change, beside the rows."""
    return encoded(None, {"sequence": model.sequencer.number, "names": model.names_met()})


def restore(model: Model, changed: bytes, rows: Iterable[Row]) -> None:
    facts = decoded(None, changed)
    model.sequencer.number = facts["sequence"]
    model.intake.inputs.positions(facts["names"])
    model.engine.restock(rows)


def save(model: Model, path: str | os.PathLike[str]) -> None:
    with StateFile(path, write=True) as file, file.transaction():
        shelf = model.engine.shelve()
        file.clear("facts", "rows", "journal")
        file.note(**constants(model), progress=progress(model))
        file.store(shelf.rows(shelf.keys()))


def opened(file: StateFile, graph: Any, shape: Mapping[str, Any], given: Mapping[str, Any]) -> Model:
    """The model of the file's last snapshot. Whatever is given must agree with it."""
    if not {"graph", "settings", "arrays", "progress"} <= (facts := file.facts()).keys():
        raise DataError(f"the state {file.path} is empty") if file.new else file.damaged()
    (description, options), settings = decoded(None, zlib.decompress(facts["graph"])), decoded(None, facts["settings"])
    paths = build.graph(description, **options)
    if graph is not None or shape:
        same = (
            graph if hasattr(graph, "plan") else build.graph(description if graph is None else graph, **options | shape)
        )
        if identity(same) != identity(paths):
            raise contradiction(file, "another graph, or other options for it", "them")
    for name, value in given.items():
        if name not in settings:
            raise UsageError(f"a model has no setting {name!r}")
        if not agrees(name, value, settings[name]):
            option = f"--{name.removesuffix('_names').replace('_', '-')}"
            stored = (
                f"{option} {settings[name]}"
                if settings[name] not in (None, False) or name == "seed"
                else f"no {option}"
            )
            raise contradiction(file, stored, option)
    for name in ("learner", "backend"):
        if given.get(name, settings[name]) is None:
            raise UsageError(f"the {name} of {file.path} has no name; give it again, in Python")
    model = Model(paths, **{**settings, **given})
    if layout(model) != facts["arrays"]:
        raise DataError(f"{file.path} was written by another version of the learner {model.name}")
    restore(model, facts["progress"], file.rows())
    return model


def identity(graph: Any) -> tuple[Any, ...]:
    names = [list(graph.inputs), list(graph.edges)]
    priors = [getattr(part, "priors", None) for part in (graph, getattr(graph, "inner", None))]
    shape = [item for item in graph.plan if isinstance(item, int)]
    return names, graph.prior, digest(graph), shape, [None if p is None else p.tolist() for p in priors]


def agrees(name: str, given: Any, stored: Any) -> bool:
    if name not in ("learner", "backend") or given == stored:
        return bool(given == stored)
    if stored is None or not isinstance(given, str):
        return stored is None and not isinstance(given, str)
    one, other = (specs.bound(name, spec) for spec in (given, stored))
    return all(getattr(one, part, None) == getattr(other, part, one) for part in ("func", "args", "keywords"))


def contradiction(file: StateFile, stored: str, option: str) -> UsageError:
    return UsageError(f"the state {file.path} was made with {stored}; leave {option} out, or start another state")
