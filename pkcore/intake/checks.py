"""Makes a `Batch` of users' trials. Compiled code checks nothing, so every check of a trial is here."""

import math
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

import numpy as np

from pkcore import jit
from pkcore.errors import DataError, UsageError, suggestion
from pkcore.intake.ones import OnReader
from pkcore.intake.rows import ABSENT, NO_INPUTS, RowReader, Rows
from pkcore.intake.tables import Ragged, Table
from pkcore.intake.values import scalars
from pkcore.intake.vocabulary import Vocabulary
from pkcore.learning.trials import Batch, Fields, Memo
from pkcore.names import Names
from pkcore.protocols import Array, Backend, Graph

FEEDBACK = ("loss", "factor", "observed", "y")
T = TypeVar("T")


class Intake:
    def __init__(self, S: Backend, inputs: Names, fields: Fields, missing: str | None) -> None:
        if missing not in (None, "neutral", "last", "unavailable"):
            raise UsageError(f"--missing can be neutral, last or unavailable, not {missing!r}")
        if missing not in (None, "neutral") and (fields.sparse or fields.values is None):
            raise UsageError(f"this learner has a meaning of its own for a left-out input, so not --missing {missing}")
        self.S, self.fields, self.inputs = S, fields, inputs
        self.rows = RowReader(S, inputs, fields.values or "x", fields.sparse or missing is not None, missing)
        self.on, self.routes = OnReader(S, inputs), RowReader(S, inputs, "route", sparse=False)
        self.no_memo = Memo(scalars(S, []), np.zeros(3, np.int64))
        self.feedback = "y" if fields.outcome else fields.values or ""
        values = {"x": ("x", "on"), None: ()}.get(fields.values, (fields.values,))
        self.reads: tuple[str, ...] = tuple(filter(None, (*values, fields.outcome and "y", fields.extra)))
        self.lates = ("hold", "for", *["observed"] * (fields.values == "loss"))
        self.refuses = tuple(field for field in FEEDBACK if field not in self.reads + self.lates)

    @contextmanager
    def tentatively(self, keep: bool = True) -> Iterator[None]:
        """Names that are first met in here take no inputs if it fails, or without `keep`."""
        kept: float = len(self.inputs.places) if isinstance(self.inputs, Vocabulary) else 0
        try:
            with jit.scope(self.S):
                yield
            kept = math.inf if keep else kept
        finally:
            if isinstance(self.inputs, Vocabulary):
                self.inputs.forget(kept)

    def check_fields(self, given: Collection[str]) -> None:
        for field in self.refuses:
            if field in given:
                reads = " and ".join(repr(name) for name in self.reads if name not in ("on", self.fields.extra))
                raise DataError(f"this learner does not read {field!r}; it reads {reads}")
        if self.feedback not in given and "observed" not in given:
            for field in given:
                if field not in (known := ("id", *self.reads, *self.lates)):
                    hint = suggestion(field, known)
                    raise DataError(f"unknown field {field!r} in a trial without feedback; {hint}")

    def single(self, given: Mapping[str, Any], edges: Callable[[], Mapping[str, str]]) -> Batch:
        """One trial, which may be held, late or observed. `edges` gives the input of each edge, by name."""
        hold, observed = given.get("hold", False), given.get("observed", ABSENT)
        feedback = self.feedback in given or observed is not ABSENT
        if not isinstance(hold, bool | np.bool_):
            raise DataError("hold must be true or false")
        if hold and (feedback or "for" in given or "id" not in given):
            raise DataError("a trial with hold needs an id, and has no feedback; a later line brings that, with for")
        if "for" in given and not feedback:
            raise DataError(f"a line with for brings feedback, and this has no {self.feedback}")
        items = {field: [given.get(field, ABSENT)] for field in self.reads}
        if "for" in given and self.fields.outcome:  # its values are those of the held trial
            return self.columns(items | {self.fields.extra or "": [ABSENT]}, nothing(self.S, 1))
        if observed is ABSENT:
            return self.columns(items)
        if "loss" in given or not hasattr(observed, "keys"):
            raise DataError("observed must be an object with the loss of each edge that was taken, and replaces loss")
        losses: dict[str, Any] = {}
        for name, loss in observed.items():
            if losses.setdefault(name := edges().get(str(name), str(name)), loss) != loss:
                raise DataError(f"observed gives the input {name!r} two losses")
        return self.columns({"loss": [losses]}, RowReader(self.S, self.inputs, "observed", sparse=True).read([losses]))

    def columns(self, given: Mapping[str, Any], rows: Rows | None = None) -> Batch:
        """A batch from a column for each field, in which a trial that lacks the field has ABSENT."""
        outcomes = given[self.feedback]
        if self.fields.outcome not in (None, "real") and isinstance(outcomes, list):
            with suppress(TypeError, ValueError):  # most labels and symbols fit a byte, and then need no closer look
                outcomes = np.frombuffer(bytes(outcomes), np.uint8)
        feedback, outcomes = present(outcomes)
        y = np.full(len(feedback), self.S.number(0), self.S.scalar_dtype)
        if self.fields.outcome:
            y[feedback] = self.outcomes(outcomes)
        rows = rows or self.values(given)
        if self.fields.values == "factor" and len(rows.x) and rows.x.min() < 0:
            raise DataError(f"the factor {rows.x.min()} is negative")
        self.check_range("x", rows.x)
        extras = self.extras(given.get(self.fields.extra or "", ()), len(y))
        return Batch(*rows, y, feedback, *extras, self.no_memo, self.no_memo.values)

    def values(self, given: Mapping[str, Any]) -> Rows:
        if self.fields.values is None:
            return nothing(self.S, len(given["y"]))
        if self.fields.values != "x":
            return self.rows.read(given[self.fields.values])
        x, on = present(given["x"])[0], present(given["on"])[0]
        if x.all() and not on.any():
            return self.rows.read(given["x"])
        if on.all() and not x.any():
            return self.on.read(given["on"])
        raise DataError("a trial needs x or on, and not both")  # a batch that has some of each is split by this

    def outcomes(self, given: Any) -> Array:
        if self.fields.outcome == "real":
            return self.check_range("y", scalars(self.S, given))
        if isinstance(given, np.ndarray) and given.dtype == bool:
            given = given.astype(np.int64)
        elif not isinstance(given, np.ndarray) and set(map(type, given)) & {bool, np.bool_}:
            given = [int(item) if isinstance(item, bool | np.bool_) else item for item in given]
        if self.fields.outcome == "symbol":
            return self.symbols("y", given)
        y = scalars(self.S, given)
        if (bad := (y != 0) & (y != 1) & (y != -1)).any():
            raise DataError(f"y must be 0 or 1, −1 or 1, or false or true, not {y[bad][0]}")
        return np.where(y == 1, y, 0 * y + 0)

    def symbols(self, field: str, given: Any) -> Array:
        y = scalars(self.S, given)
        whole = isinstance(given, np.ndarray) and given.dtype.kind in "iu"
        if (bad := (y < 0) | (y >= self.fields.symbols) | (not whole and y % 1 != 0)).any():
            raise DataError(f"{field} holds {y[bad][0]}, but the symbols are 0 to {self.fields.symbols - 1}")
        return y

    def check_range(self, field: str, values: Array) -> Array:
        if self.fields.within and len(values):
            low, high = self.fields.within
            for value in (values.min(), values.max()):
                if not self.S.number(low) <= value <= self.S.number(high):
                    raise DataError(f"{field} holds {value}, which is outside this learner's range [{low}, {high}]")
        return values

    def extras(self, given: Any, count: int) -> tuple[Array, Array]:
        lengths, values = np.zeros(count + 1, np.int64), self.no_memo.values
        if not self.fields.extra:
            return values, lengths
        has, rows = present(given)
        if len(rows) and self.fields.extra == "route":
            values, lengths[1:][has] = self.routes.dense(rows, 0).reshape(-1), len(self.inputs)
        elif len(rows):
            if not set(map(type, rows)) <= {list, tuple, np.ndarray}:
                raise DataError("context must be an array of symbols")
            values = self.symbols("context", [symbol for row in rows for symbol in (0, *row)])
            lengths[1:][has] = [1 + len(row) for row in rows]
        return values, lengths.cumsum()


def as_line(keywords: Mapping[str, Any]) -> dict[str, Any]:
    """The fields of a trial that Python gave as keywords, where `for` must be spelt `for_`."""
    return {"for" if name == "for_" else name: value for name, value in keywords.items()}


def edge_inputs(graph: Graph) -> dict[str, str]:
    """The input of each edge whose name is not that of an input."""
    if graph.edges is graph.inputs:
        return {}
    pairs = zip(graph.labels.tolist(), graph.plan.reads.tolist(), strict=True)
    named = ((graph.edges[k], i) for k, i in pairs if k >= 0 and i < len(graph.inputs))
    return {edge: graph.inputs[i] for edge, i in named if edge not in graph.inputs.places}


def nothing(S: Backend, count: int) -> Rows:
    none = np.zeros(count + 1, np.int64)
    return Rows(scalars(S, []), none, NO_INPUTS, none)


def present(items: Any) -> tuple[Array, Any]:
    """Which items are not ABSENT, and those items."""
    kinds = {None} if isinstance(items, Table | Ragged) else set(map(type, items))
    if type(ABSENT) not in kinds:
        return np.ones(len(items), bool), items
    if len(kinds) == 1:
        return np.zeros(len(items), bool), []
    return np.array([item is not ABSENT for item in items]), [item for item in items if item is not ABSENT]


def pieces(items: Any, gather: Callable[[Any], T], start: int = 0) -> Iterator[tuple[int, T | DataError]]:
    """Gather all the items at once or, if that fails, in halves, down to the bad ones. Each piece has its offset."""
    try:
        piece: T | DataError = gather(items)
    except DataError as error:
        piece = error
    if isinstance(piece, DataError) and (half := len(items) // 2):
        yield from pieces(items[:half], gather, start)
        yield from pieces(items[half:], gather, start + half)
    else:
        yield start, piece
