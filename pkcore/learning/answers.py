"""The answers to a run of trials, as columns."""

from collections.abc import Collection, Iterable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from pkcore.errors import UsageError, suggestion
from pkcore.learning.readouts import Columns, Paths
from pkcore.learning.trials import Fields
from pkcore.protocols import Array, Backend, Graph

BEFORE = ("prediction", "path", "simple_path", "loss")
AFTER = ("weights", "marginals", "best", "top", "entropy")
PATHS = ("path", "simple_path", "best")
FEW_EDGES = 100
"""Up to this size, an answer has the weights by default."""
NUMBERS_AT_ONCE = 2**20


class Wanted(NamedTuple):
    """--emit, --every and --top."""

    fields: tuple[str, ...]
    every: int = 1
    top: int = 0

    @property
    def reads(self) -> bool:
        """Whether any of them is read from the weights."""
        return not set(self.fields) <= {"prediction", "loss"}

    def without(self, *fields: str) -> "Wanted":
        return self._replace(fields=tuple(field for field in self.fields if field not in fields))


def chosen(graph: Graph, fields: Fields, members: int, emit: Collection[str] | None, top: bool) -> tuple[str, ...]:
    """The fields in `emit`, if a learner with that many members has them; without `emit`, the default ones."""
    offered = [field for field in BEFORE + AFTER if field != "prediction" or field in fields.answers]
    if not members:
        offered = [field for field in offered if field not in PATHS + AFTER]
    if emit is None:
        default = {*fields.answers, *["weights"] * (len(graph.edges) <= FEW_EDGES)}
        if fields.routes and graph.revisits:
            default = default - ({"path"} if graph.cyclic else set()) | {"simple_path"}
        emit = [field for field in offered if field in default]
    emit = tuple(dict.fromkeys([*emit, *["top"] * top]))
    for field in emit:
        if field not in offered:
            raise UsageError(f"this learner has no {field!r} to emit; {suggestion(field, offered)}")
    if "entropy" in emit and members > 1:
        raise UsageError("a mix of learners is not in product form, and has no entropy; one with a rate has")
    return emit


def columns(S: Backend, graph: Graph, fields: Fields, wanted: Wanted, trials: int) -> Columns:
    """Room for that many trials, or for fewer if their answers are large."""
    emit, every, symbols = wanted.fields, wanted.every, fields.symbols
    widths = {"weights": len(graph.edges), "marginals": len(graph.inputs)}
    width = 1 + symbols + sum(widths.get(field, 0) for field in emit)
    trials = readings = min(trials, max(1, NUMBERS_AT_ONCE // width))  # with keys, any trial may be an Nth

    def table(field: str, *shape: int) -> Array:
        return np.empty((readings if field in emit else 0, *shape), S.scalar_dtype)

    def paths(wanted: bool, count: int) -> Paths:
        size = min(count * graph.longest, graph.longest + NUMBERS_AT_ONCE)
        return Paths(np.empty(size, np.uint32), np.zeros(count + 1, np.int64)) if wanted else NO_PATHS

    return Columns(
        counts=np.zeros(2, np.int64),
        every=every,
        t=np.empty(trials, np.int64),
        prediction=np.zeros((trials, symbols or 1), S.scalar_dtype),
        loss=np.empty(trials, S.scalar_dtype),
        path=paths("path" in emit or "simple_path" in emit, trials),
        simple_path=paths("simple_path" in emit, trials),
        weights=table("weights", widths["weights"]),
        marginals=table("marginals", widths["marginals"]),
        best=paths("best" in emit, readings + 1),
        entropy=table("entropy"),
    )


NO_PATHS = Paths(np.empty(0, np.uint32), np.empty(0, np.int64))


class Answers(NamedTuple):
    """The filled columns of the trials `t`, and what it takes to give them names."""

    S: Backend
    graph: Graph
    t: Array
    feedback: Array
    fields: Fields
    out: Columns
    top: list[Any]

    def rows(self, field: str) -> Array:
        """Which of the trials have this field."""
        if field in AFTER:
            return np.arange(len(self.t)) if self.out.every == 1 else (self.t % self.out.every == 0).nonzero()[0]
        if field in PATHS and not len(getattr(self.out, field).ends):  # late feedback draws none
            return self.t[:0]
        always = field in PATHS or (field == "prediction" and self.fields.outcome)
        return np.arange(len(self.t)) if always else self.feedback.nonzero()[0]

    def column(self, field: str) -> Any:
        """The field of those trials: an array with a row each, or for paths, lists of names."""
        if field == "top":
            return self.top
        rows, column = self.rows(field), getattr(self.out, field)
        if field in PATHS:
            return named(self.graph, column, len(rows)) if len(rows) else []
        column = column[: len(rows)] if field in AFTER or len(rows) == len(self.t) else column[rows]
        column = column[:, 0] if field == "prediction" and not self.fields.symbols else column
        return (column != 0).astype(np.int64) if field == "prediction" and self.fields.decides else column

    def objects(self, field: str, convert: Any) -> Iterable[Any]:
        """The column with an object per row. `convert` makes a list from a row of scalars."""
        column = self.column(field)
        if field == "top":
            return [[{"path": path, "probability": convert(np.array([p]))[0]} for path, p in paths] for paths in column]
        if field in PATHS:
            return column  # type: ignore[no-any-return]
        if column.ndim == 1:
            return column.tolist() if column.dtype.kind == "i" else convert(column)  # type: ignore[no-any-return]
        if field == "prediction":
            return column.tolist() if column.dtype.kind == "f" else list(map(convert, column))
        names = list(self.names(field)) if len(column) else []
        return [dict(zip(names, convert(row), strict=True)) for row in column]

    def names(self, field: str) -> Sequence[str]:
        return self.graph.edges if field == "weights" else self.graph.inputs


def named(graph: Graph, paths: Paths, count: int) -> list[list[str]]:
    ends = paths.ends[: count + 1]
    labels = graph.labels[paths.edges[: ends[-1]]]
    if np.count_nonzero(unnamed := labels < 0):
        ends, labels = ends - np.concatenate([[0], unnamed.cumsum()])[ends], labels[~unnamed]
    edges = graph.edges if len(labels) < len(graph.edges) else list(graph.edges)
    names = list(map(edges.__getitem__, labels.tolist()))
    return [names[start:end] for start, end in pairwise(ends.tolist())]
