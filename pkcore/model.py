"""A learner on a graph in a backend: what Python users hold, and what `pk stream` runs."""

from collections.abc import Collection, Iterator, Mapping
from copy import copy
from operator import length_hint
from typing import Any

import numpy as np

from pkcore import build, specs
from pkcore.errors import DataError, UsageError
from pkcore.learning.answers import AFTER, NUMBERS_AT_ONCE, PATHS, Answers
from pkcore.learning.engine import Engine, Factory, Refusal
from pkcore.learning.intake import Intake, pieces
from pkcore.learning.rows import ABSENT, RowReader, listed
from pkcore.learning.totals import Summary, summary
from pkcore.learning.trials import Batch
from pkcore.learning.vocabulary import Vocabulary
from pkcore.plans import weighted_kernel
from pkcore.protocols import Backend, Graph, Scalar, Weights
from pkcore.trees.tree import Tree


class Model:
    """
    >>> model = Model("experts:n=2", "bayes")
    >>> model.learn(factor=[1, 0.5])["prediction"]
    0.75
    """

    def __init__(
        self,
        graph: Graph | str,
        learner: str | Factory,
        *,
        backend: str | Backend = "float",
        digits: int | None = None,
        missing: str | None = None,
        open_names: bool = False,
        seed: int = 0,
    ) -> None:
        factory = specs.bound("learner", learner) if isinstance(learner, str) else learner
        S = build.backend(backend, digits)
        self.graph = build.graph(graph) if isinstance(graph, str) else graph
        if open_names:
            self.graph = opened(self.graph)
        self.engine = Engine(
            build.for_sparse_trials(self.graph) if missing and not open_names else self.graph, factory, S, seed
        )
        self.intake = Intake(S, self.graph.inputs, self.engine.fields, missing)
        if open_names and (self.engine.fields.graph or not self.intake.rows.sparse):
            raise UsageError("--open needs a learner without negations, whose trials may leave inputs out")
        self.name = learner if isinstance(learner, str) else type(self.engine.learner).__name__

    def __repr__(self) -> str:
        return f"<{self.name} on {self.graph!r}, after {self.engine.t} trials>"

    def predict(self, *, emit: Collection[str] | None = None, **trial: Any) -> dict[str, Any]:
        """What the next trial would answer before its feedback. This changes nothing, and is not a trial."""
        if self.intake.feedback in trial:
            raise UsageError(f"predict takes no {self.intake.feedback}; use learn")
        emit = self.engine.chosen(emit) if emit else [f for f in self.engine.chosen(None) if f not in AFTER]
        with self.intake.tentatively(keep=False):
            return first(self.engine.peek(self.single(trial), emit), emit)

    def learn(self, *, emit: Collection[str] | None = None, **trial: Any) -> dict[str, Any]:
        """Answer one trial, whose fields are those of a line of `pk stream`. A `DataError` has changed nothing."""
        emit = self.engine.chosen(emit)
        with self.intake.tentatively():
            (answers,) = self.engine.run(self.single(trial), emit)
            return {"t": self.engine.t, **({"id": trial["id"]} if "id" in trial else {}), **first(answers, emit)}

    def single(self, trial: Mapping[str, Any]) -> Batch:
        self.intake.check_fields(trial)
        return self.intake.columns({field: [trial.get(field, ABSENT)] for field in self.intake.reads})

    def learn_many(self, *, emit: Collection[str] | None = None, **trials: Any) -> dict[str, Any]:
        """Learn from a row per trial, and give a row per trial of each field; by default, of prediction and loss.

        At a bad row this stops with a `DataError` that names it. The rows before it have been learned.
        """
        emit = self.engine.chosen([f for f in self.engine.fields.answers if f not in PATHS] if emit is None else emit)
        parts: dict[str, list[Any]] = {field: [] for field in emit}
        for start, batch in self.batches(trials):
            for answers in self.engine.run(batch, emit):
                if isinstance(answers, Refusal):
                    raise DataError(f"row {start + answers.row}: {answers.error}")
                for field in emit:
                    parts[field].append(answers.column(field))
        return {
            field: [path for part in columns for path in part] if field in PATHS else np.concatenate(columns or [[]])
            for field, columns in parts.items()
        }

    def batches(self, trials: Mapping[str, Any]) -> Iterator[tuple[int, Batch]]:
        self.intake.check_fields(trials)
        given = {field: listed(trials[field]) for field in self.intake.reads if field in trials}
        if len(counts := set(map(len, given.values()))) != 1:
            raise DataError(f"learn_many needs {' and '.join(given or self.intake.reads)}, with a row for each trial")

        def gathered(rows: range) -> Batch:
            absent = dict.fromkeys(self.intake.reads, [ABSENT] * len(rows))
            with self.intake.tentatively():
                return self.intake.columns(absent | {f: items[rows.start : rows.stop] for f, items in given.items()})

        rows = range(counts.pop())
        step = max(1, NUMBERS_AT_ONCE // (1 + sum(length_hint(items[0]) for items in given.values() if rows)))
        for start in rows[::step]:
            for offset, batch in pieces(rows[start : start + step], gathered, start):
                if isinstance(batch, DataError):
                    raise DataError(f"row {offset}: {batch}")
                yield offset, batch

    def read(self, field: str) -> Any:
        return first(self.engine.read(self.engine.chosen([field])), [field])[field]

    def weights(self) -> dict[str, Scalar]:
        """By edge, pushed so that P1–P3 hold."""
        return self.read("weights")  # type: ignore[no-any-return]

    def marginals(self) -> dict[str, Scalar]:
        """By input: how often a drawn path reads it, in expectation."""
        return self.read("marginals")  # type: ignore[no-any-return]

    def best(self) -> list[str]:
        """The edges of the heaviest path."""
        return self.read("best")  # type: ignore[no-any-return]

    def entropy(self) -> Scalar:
        """Of the distribution over paths, in nats."""
        return self.read("entropy")

    def choices(self) -> list[list[Scalar]]:
        """An expression's weights μ: for each union its children's, and for each star its chance to repeat."""
        if not isinstance(self.graph, Tree):
            raise UsageError("only an expression has weights μ; a digraph has `weights`")
        with np.errstate(all="ignore"):
            return self.graph.choices(self.engine.S, self.only_weights())

    def kernel(self, x: Any) -> Scalar:
        """K(w, x) = Σ_P W_P ∏_{e∈P} x_e, on a tree the pseudo-kernel (C.9), for x ≥ 0. A left-out input is 1."""
        rows = RowReader(self.engine.S, self.graph.inputs, "x", sparse=True).read([x])
        if (rows.x < 0).any():
            raise DataError("x must not be negative")
        return weighted_kernel(self.engine.S, self.engine.graph, self.only_weights(), rows.at, rows.x)

    def only_weights(self) -> Weights:
        if len(members := self.engine.learner.members()) != 1:
            raise UsageError("this learner is not one vector of weights")
        return members[0]

    def summary(self) -> Summary:
        engine = self.engine
        return summary(engine.S, engine.graph, engine.learner, engine.totals, engine.fields.regret)


def opened(graph: Graph) -> Graph:
    """The graph with a vocabulary of its own, for one model."""
    if graph.edges is not graph.inputs or not isinstance(graph.inputs.names, range):
        raise UsageError("--open needs a family with one edge for each numbered input, such as winnow or subset")
    own: Any = copy(graph)
    own.inputs = own.edges = Vocabulary(len(graph.inputs))
    return own  # type: ignore[no-any-return]


def first(answers: Answers | Refusal, emit: Collection[str]) -> dict[str, Any]:
    if isinstance(answers, Refusal):
        raise answers.error
    return {field: value for field in emit for value in answers.objects(field, np.ndarray.tolist)}
