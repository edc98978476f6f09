"""A learner on a graph in a backend: what Python users hold, and what `pk stream` runs."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from pkcore import build, specs
from pkcore.errors import DataError
from pkcore.learning.answers import AFTER, NUMBERS_AT_ONCE, PATHS, Answers
from pkcore.learning.engine import Engine, Factory, Refusal
from pkcore.learning.intake import Intake, pieces
from pkcore.learning.totals import Summary, summary
from pkcore.learning.trials import Batch
from pkcore.protocols import Backend, Graph, Scalar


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
        seed: int = 0,
    ) -> None:
        factory = specs.bound("learner", learner) if isinstance(learner, str) else learner
        S = build.backend(backend, digits)
        self.graph = build.graph(graph) if isinstance(graph, str) else graph
        self.engine = Engine(self.graph, factory, S, seed)
        self.intake = Intake(S, self.graph.inputs, self.engine.fields, missing)
        self.name = learner if isinstance(learner, str) else type(self.engine.learner).__name__

    def __repr__(self) -> str:
        return f"<{self.name} on {self.graph!r}, after {self.engine.t} trials>"

    def predict(self, *, emit: Collection[str] | None = None) -> dict[str, Any]:
        """The path that the next trial will take. This changes nothing, and is not a trial."""
        emit = self.engine.chosen(emit) if emit else [f for f in self.engine.chosen(None) if f not in AFTER]
        return first(self.engine.read(emit), emit)

    def learn(self, *, emit: Collection[str] | None = None, **trial: Any) -> dict[str, Any]:
        """Answer one trial, whose fields are those of a line of `pk stream`. A `DataError` has changed nothing."""
        emit = self.engine.chosen(emit)
        (answers,) = self.engine.run(self.intake.trials([trial]), emit)
        if isinstance(answers, Refusal):
            raise answers.error
        return {"t": answers.t[0], **({"id": trial["id"]} if "id" in trial else {}), **first(answers, emit)}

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
        if (rows := trials.get(field := self.engine.fields.values)) is None:
            raise DataError(f"learn_many needs {field}, with a row per trial")
        if hasattr(rows, "columns"):  # a data frame goes by its names
            rows = rows.to_dict("records")
        step = max(1, NUMBERS_AT_ONCE // max(1, len(self.graph.inputs)))
        for start in range(0, len(rows), step):
            for offset, batch in pieces(rows[start : start + step], self.gathered):
                if isinstance(batch, DataError):
                    raise DataError(f"row {start + offset}: {batch}")
                yield start + offset, batch

    def gathered(self, rows: Sequence[Any]) -> Batch:
        return self.intake.table(rows) if isinstance(rows, np.ndarray) and rows.ndim == 2 else self.intake.columns(rows)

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

    def summary(self) -> Summary:
        engine = self.engine
        return summary(engine.S, self.graph, engine.learner, engine.totals, engine.fields.regret)


def first(answers: Answers, emit: Collection[str]) -> dict[str, Any]:
    return {field: value for field in emit for value in answers.objects(field, np.ndarray.tolist)}
