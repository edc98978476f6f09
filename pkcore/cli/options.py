"""Options that several commands share, alone and in groups."""

import inspect
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, is_dataclass
from enum import StrEnum
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from pkcore import limits
from pkcore.errors import UsageError
from pkcore.stream.wire import Wire


class Priors(StrEnum):
    paths = "paths"
    local = "local"


class Policies(StrEnum):
    stop = "stop"
    skip = "skip"


class Missing(StrEnum):
    neutral = "neutral"
    last = "last"
    unavailable = "unavailable"


GRAPH = Option("--graph", "-g", metavar="SPEC", help="A file of edges, or a family such as grid:rows=3,cols=3.")
LEARNER = Option("--learner", "-l", metavar="SPEC", help="Such as hedge, hedge:eta=1 or bayes; see pk plugins list.")
BACKEND = Option("--backend", metavar="NAME", help="The arithmetic: float (the default), log, mp, exact or interval.")
SEED = Option(metavar="N", help="The same seed gives the same draws.")
EMIT = "Fields of each answer, from prediction, path, simple_path, loss, weights, marginals, best, top and entropy."

GraphSpec = Annotated[str, GRAPH]
LearnerSpec = Annotated[str, LEARNER]
BackendName = Annotated[str, BACKEND]
Digits = Annotated[int | None, Option(metavar="N", help="Decimal digits of mp and interval.  [default: 50]")]
Seed = Annotated[int, SEED]
OnError = Annotated[Policies, Option(help="Stop at a bad line, or answer it with its error and go on.")]
Input = Annotated[Path | None, Argument(metavar="FILE", help="JSON lines; by default, standard input.")]
Files = Annotated[
    list[Path] | None,
    Argument(metavar="FILE...", help="Trials as JSON lines, CSV or libsvm, also gzipped; by default, standard input."),
]
Output = Annotated[Path | None, Option("--output", "-o", metavar="FILE", help="Write here, not to standard output.")]
Top = Annotated[int | None, Option(metavar="K", min=1, help="Write the K heaviest paths, as top.")]
Edges = Annotated[int | None, Option(metavar="N", min=1, max=limits.DRAWN_EDGES, help="Draw the N heaviest edges.")]
Quiet = Annotated[bool, Option("--quiet", "-q", help="No summary.")]


@dataclass
class Shape:
    """What is done to a graph once it is read."""

    source: Annotated[str | None, Option(metavar="VERTEX", help="Where paths start, if the graph does not say.")] = None
    sink: Annotated[str | None, Option(metavar="VERTEX", help="Where paths end, if the graph does not say.")] = None
    undirected: Annotated[bool, Option("--undirected", help="Add each edge's reverse, with the same input.")] = False
    max_hops: Annotated[int | None, Option(metavar="H", help="Keep only the walks of at most H edges.")] = None
    inputs: Annotated[str | None, Option(metavar="A,B,…", help="Name a family's inputs; @FILE has one a line.")] = None
    prior: Annotated[Priors | None, Option(help="Start uniform over paths, or uniform at each choice.")] = None

    def keywords(self) -> dict[str, Any]:
        """The keywords of `pkcore.graph` that were given."""
        return given(vars(self) | {"inputs": names(self.inputs)})


@dataclass
class Learning:
    """How a model learns, beside its graph and its learner."""

    backend: Annotated[str | None, BACKEND] = None
    digits: Digits = None
    missing: Annotated[
        Missing | None, Option(help="A left-out input is 0 (a factor: 1), has its last value, or cannot be used.")
    ] = None
    open_names: Annotated[bool, Option("--open", help="Each new name takes the next free input.")] = False
    semi_bandit: Annotated[bool, Option("--semi-bandit", help="Of each loss, see only the drawn path's.")] = False
    pending: Annotated[
        int | None, Option(metavar="N", min=1, help="Held predictions that a learner keeps.  [default: 10000]")
    ] = None
    seed: Annotated[int | None, SEED] = None

    def keywords(self) -> dict[str, Any]:
        """The keywords of `Model` that were given."""
        return given(vars(self))


@dataclass
class Reading:
    """How trials are read, and what their answers hold."""

    emit: Annotated[str | None, Option(metavar="A,B,…", help=EMIT)] = None
    every: Annotated[
        int, Option(metavar="N", min=1, max=2**62, help="Write the last five on every Nth trial only.")
    ] = 1
    top: Top = None
    key: Annotated[str | None, Option(metavar="FIELD", help="One learner for each value of this field.")] = None
    sequence: Annotated[
        str | None, Option(metavar="FIELD", help="An increasing number; a trial sent again is not learned.")
    ] = None
    keep: Annotated[list[str] | None, Option(metavar="FIELD", help="Copy this field to the answer.")] = None
    rename: Annotated[list[str] | None, Option(metavar="OLD=NEW", help="Read the field OLD as NEW.")] = None
    format: Annotated[
        str | None, Option(metavar="NAME", help="jsonl, csv, tsv or libsvm, if the file's name does not say.")
    ] = None
    outcome: Annotated[str | None, Option(metavar="COLUMN", help="The column of a table that holds y.")] = None
    positive: Annotated[str | None, Option(metavar="LABEL", help="The outcome that counts as 1.")] = None
    columns: Annotated[
        str | None, Option(metavar="A,B,…", help="Names for the columns of a table without a header.")
    ] = None
    on_error: OnError = Policies.stop

    def wire(self) -> Wire:
        pairs = [item.split("=") for option in self.rename or () for item in option.split(",")]
        if any(len(pair) != 2 or not all(pair) for pair in pairs):
            raise UsageError("--rename takes OLD=NEW, as in --rename latency=loss")
        rename = tuple((old, new) for old, new in pairs)
        key, sequence = (dict(rename).get(field or "", field) for field in (self.key, self.sequence))
        keep = tuple(dict(rename).get(field, field) for option in self.keep or () for field in option.split(","))
        table = (
            self.format,
            self.outcome,
            self.positive,
            None if self.columns is None else tuple(names(self.columns) or ()),
        )
        return Wire(
            words(self.emit), self.every, self.top, key, sequence, keep, rename, *table, self.on_error == "skip"
        )


@dataclass
class Cluster:
    """Where to run, if not in this process."""

    workers: Annotated[int | None, Option(metavar="N", min=1, help="Start a Dask cluster on this machine.")] = None
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Join this Dask cluster.")] = None

    def __bool__(self) -> bool:
        return bool(self.workers or self.scheduler)

    def check_keyed(self, wire: Wire) -> None:
        if self and wire.key is None:
            raise UsageError("one learner is sequential, so --workers and --scheduler need --key")

    def connected(self) -> AbstractContextManager[Any]:
        from pkcore.parallel.cluster import connected

        return connected(self.workers, self.scheduler)


def words(text: str | None) -> tuple[str, ...] | None:
    return None if text is None else tuple(text.replace(",", " ").split())


def given(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None and value is not False}


def grouped(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command an option for each field of its parameters that are dataclasses."""
    own = inspect.signature(command).parameters
    groups: dict[str, Any] = {name: p.annotation for name, p in own.items() if is_dataclass(p.annotation)}
    parts = {name: inspect.signature(groups[name]).parameters if name in groups else {name: own[name]} for name in own}

    @wraps(command)
    def expanded(**options: Any) -> None:
        made = {name: group(**{field: options.pop(field) for field in parts[name]}) for name, group in groups.items()}
        command(**made, **options)

    flat = [p.replace(kind=p.KEYWORD_ONLY) for part in parts.values() for p in part.values()]
    vars(expanded)["__signature__"] = inspect.Signature(flat)
    expanded.__annotations__ = {p.name: p.annotation for p in flat}
    return expanded


def names(inputs: str | None) -> list[str] | None:
    if inputs is None:
        return None
    try:
        items = Path(inputs[1:]).read_text("utf-8-sig").splitlines() if inputs.startswith("@") else inputs.split(",")
    except (OSError, UnicodeError) as error:
        raise UsageError(f"cannot read the names in {inputs[1:]}: {error}") from None
    return [item.strip() for item in items if item.strip()]
