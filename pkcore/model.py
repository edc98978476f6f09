"""A learner on a graph in a backend: what Python users hold, and what `pk stream` runs."""

from collections.abc import Collection, Mapping
from functools import cached_property, reduce
from os import PathLike
from typing import Any

import msgspec
import numpy as np

from pkcore import build, jit, limits, specs
from pkcore.errors import DataError, UsageError
from pkcore.intake.checks import Intake, as_line, edge_inputs
from pkcore.intake.keys import name_of
from pkcore.intake.many import is_one_key, run_many
from pkcore.intake.rows import RowReader
from pkcore.intake.vocabulary import Vocabulary, opened
from pkcore.learning.answers import AFTER, PATHS, Answers, Wanted
from pkcore.learning.engine import Engine, Refusal
from pkcore.learning.instance import Factory
from pkcore.learning.roster import NO_KEY
from pkcore.learning.sequence import Duplicate, Late, Sequencer, Trials
from pkcore.learning.totals import Summary, combined
from pkcore.learning.trials import Fields
from pkcore.numbers.literals import rational
from pkcore.plans import weighted_kernel
from pkcore.protocols import Array, Backend, Scalar, Weights
from pkcore.trees.tree import Tree


class Model:
    """A learner on a graph, in a backend. Each is given as a spec, as on the command line, or as an object.

    >>> model = Model("experts:n=2", "bayes")
    >>> model.learn(factor=[1, 0.5])["prediction"]
    0.75
    """

    def __init__(
        self,
        graph: Any,
        learner: str | Factory,
        *,
        backend: str | Backend = "float",
        digits: int | None = None,
        missing: str | None = None,
        open_names: bool = False,
        semi_bandit: bool = False,
        pending: int = limits.PENDING,
        seed: int = 0,
        as_tree: bool | None = None,
    ) -> None:
        factory = specs.bound("learner", learner) if isinstance(learner, str) else learner
        if isinstance(factory, type) and hasattr(factory, "factory"):  # a subclass of `Rule`, and not an instance
            factory = factory.factory()
        S = build.backend(backend, digits)
        self.graph = self.given = build.graph(graph)
        if open_names:
            self.graph = opened(self.graph)
        as_tree = missing == "neutral" and not open_names if as_tree is None else as_tree
        runs_on = build.for_sparse_trials(self.graph) if as_tree else self.graph
        self.engine = Engine(runs_on, factory, S, seed, missing == "last", semi_bandit)
        self.intake = Intake(S, self.graph.inputs, self.engine.fields, missing)
        self.sequencer = Sequencer(self.engine, missing, semi_bandit, pending)
        if open_names and (
            self.engine.fields.graph or not (self.engine.fields.sparse or missing in ("neutral", "unavailable"))
        ):
            raise UsageError("--open needs a learner without negations, whose trials may leave inputs out")
        if pending < 1:
            raise UsageError("--pending must be at least 1")
        kind = learner if hasattr(learner, "factory") else self.engine.learner  # a `Rule` goes by its own name
        self.name = learner if isinstance(learner, str) else getattr(kind, "__name__", type(kind).__name__)
        self.settings: dict[str, Any] = {
            "learner": learner,
            "backend": backend,
            "digits": getattr(S, "digits", None) if isinstance(backend, str) else None,
            "missing": missing and str(missing),
            "open_names": open_names,
            "semi_bandit": semi_bandit,
            "pending": pending,
            "seed": seed,
            "as_tree": runs_on is not self.graph,
        }

    def adjust(self, missing: str | None = None, pending: int | None = None) -> None:
        """Change `missing` or `pending`, the two settings that may change between trials."""
        changes: dict[str, Any] = {
            name: value for name, value in {"missing": missing, "pending": pending}.items() if value is not None
        }
        if not changes.items() <= self.settings.items():
            new, shelf = Model(self.given, **self.settings | changes), self.engine.shelve()
            new.intake.inputs.positions(self.names_met())
            new.engine.shelf, new.sequencer.number = shelf, self.sequencer.number
            new.engine.reload()
            vars(self).update(vars(new))

    @property
    def fields(self) -> Fields:
        """What the learner reads from a trial, and what it answers."""
        return self.engine.fields

    def names_met(self) -> list[str]:
        """The open names that have taken an input so far."""
        return list(self.intake.inputs.places) if isinstance(self.intake.inputs, Vocabulary) else []

    def __repr__(self) -> str:
        keys, t = len(self.keys()), self.engine.t
        learned = f"{keys:,} key{'s' * (keys != 1)}" if keys else f"{t:,} trial{'s' * (t != 1)}"
        return f"<Model: {self.name} in {self.settings['backend']}, {learned}; {repr(self.graph).strip('<>')}>"

    def predict(self, *, emit: Collection[str] | None = None, key: Any = None, **trial: Any) -> dict[str, Any]:
        """What the next trial would answer before its feedback. This changes nothing, and is not a trial."""
        if fields := {self.intake.feedback, *self.intake.lates} & trial.keys():
            raise UsageError(f"predict takes no {fields.pop()}; use learn")
        wanted = self.engine.chosen(listed(emit)) if emit else self.engine.chosen(None).without(*AFTER)
        self.intake.check_fields(trial)
        self.select(key)
        with self.intake.tentatively(keep=False), self.engine.unnoticed(trial=True):
            (answers,) = self.sequencer.run(self.single(trial)._replace(keys=[self.engine.key]), wanted)
            return first(answers, wanted)

    def learn(
        self,
        *,
        emit: Collection[str] | None = None,
        top: int | None = None,
        key: Any = None,
        sequence: Any = None,
        **trial: Any,
    ) -> dict[str, Any]:
        """Answer one trial, whose fields are those of a line of `pk stream`. A `DataError` has changed nothing."""
        wanted = self.engine.chosen(listed(emit), top=top)
        self.intake.check_fields(trial := as_line(trial))
        numbers = None if sequence is None else [rational(sequence)]
        with self.intake.tentatively(keep=not (numbers and self.sequencer.repeats(*numbers))):
            trials = self.single(trial)._replace(keys=None if key is None else [name_of(key)], numbers=numbers)
            (answers,) = self.sequencer.run(trials, wanted)
            copied: dict[str, Any] = {field: trial[field] for field in ("id", "for") if field in trial}
            if isinstance(answers, Duplicate):
                return {**copied, "duplicate": True}
            return {"t": self.engine.t, **copied, **first(answers, wanted)}

    def single(self, trial: Mapping[str, Any]) -> Trials:
        batch = self.intake.single(trial, lambda: self.edge_inputs)
        holds = name_of(trial["id"]) if trial.get("hold") else None
        late = Late(holds, name_of(trial["for"]) if "for" in trial else None, "observed" in trial)
        return Trials(batch, late=late if any(late) else None)

    @cached_property
    def edge_inputs(self) -> dict[str, str]:
        return edge_inputs(self.engine.given)

    def learn_many(
        self, *, emit: Collection[str] | None = None, top: int | None = None, key: Any = None, **trials: Any
    ) -> dict[str, Any]:
        """Learn from a row per trial, and give a row per trial of each field; by default, of prediction and loss.

        `key` is one for all the rows, or has one for each. At a bad row this stops with a `DataError` that names it.
        The rows before it have been learned.
        """
        default = [field for field in self.engine.fields.answers if field not in PATHS]
        wanted = self.engine.chosen(default if emit is None else listed(emit), top=top)
        if fields := {*self.intake.lates, "sequence"} & as_line(trials).keys():
            raise UsageError(f"learn_many takes no {fields.pop()}; use learn")
        return run_many(self.intake, self.sequencer, trials, key, wanted)

    def predict_many(self, *, key: Any = None, **trials: Any) -> Array:
        """The prediction for each row, from the weights as they are. This changes nothing."""
        if fields := {self.intake.feedback, *self.intake.lates} & trials.keys():
            raise UsageError(f"predict_many takes no {fields.pop()}; use learn_many")
        if key is not None and not is_one_key(key):
            raise UsageError("predict_many takes one key, for all the rows")
        wanted = self.engine.chosen(["prediction"])
        self.select(key)
        with self.intake.tentatively(keep=False), self.engine.unnoticed(trial=True):
            return np.asarray(run_many(self.intake, self.sequencer, trials, key, wanted)["prediction"])

    def select(self, key: Any) -> None:
        self.engine.select(NO_KEY if key is None else name_of(key))

    def keys(self) -> list[Any]:
        """The keys that have had a trial."""
        return [msgspec.json.decode(key) for key in self.engine.shelve().keys() if key]  # noqa: SIM118

    def read(self, field: str, key: Any = None, top: int | None = None) -> Any:
        self.select(key)
        if not self.engine.t and key is None and any(self.engine.shelf.keys()):
            raise UsageError("there is a learner for each key; say which, with --key")
        wanted = self.engine.chosen([field], top=top)
        return first(self.engine.read(wanted), wanted)[field]

    def weights(self, key: Any = None) -> dict[str, Scalar]:
        """The weight of each edge, pushed so that P1–P3 hold."""
        return self.read("weights", key)  # type: ignore[no-any-return]

    def marginals(self, key: Any = None) -> dict[str, Scalar]:
        """For each input, how often a drawn path reads it, in expectation."""
        return self.read("marginals", key)  # type: ignore[no-any-return]

    def best(self, key: Any = None) -> list[str]:
        """The edges of the heaviest path."""
        return self.read("best", key)  # type: ignore[no-any-return]

    def top(self, k: int, key: Any = None) -> list[dict[str, Any]]:
        """The k heaviest paths, each with its probability."""
        if k < 1:
            raise UsageError("k must be at least 1")
        return self.read("top", key, k)  # type: ignore[no-any-return]

    def entropy(self, key: Any = None) -> Scalar:
        """The entropy of the distribution over paths, in nats."""
        return self.read("entropy", key)

    def choices(self, key: Any = None) -> list[list[Scalar]]:
        """An expression's weights μ: for each union its children's, and for each star its chance to repeat."""
        if not isinstance(self.graph, Tree):
            raise UsageError("only an expression has weights μ; a digraph has `weights`")
        W = self.only_weights(key)
        with np.errstate(all="ignore"), jit.scope(self.engine.S):
            return self.graph.choices(self.engine.S, W)

    def kernel(self, x: Any, key: Any = None) -> Scalar:
        """K(w, x) = Σ_P W_P ∏_{e∈P} x_e, on a tree the pseudo-kernel (C.9), for x ≥ 0. A left-out input is 1."""
        W = self.only_weights(key)
        with jit.scope(self.engine.S):
            rows = RowReader(self.engine.S, self.graph.inputs, "x", sparse=True).read([x])
            if (rows.x < 0).any():
                raise DataError("x must not be negative")
            K = weighted_kernel(self.engine.S, self.engine.graph, W, rows.at, rows.x)
            return K.item() if isinstance(K, np.generic) else K

    def only_weights(self, key: Any = None) -> Weights:
        self.select(key)
        if len(members := self.engine.learner.members()) != 1:
            raise UsageError("this learner is not one vector of weights")
        return members[0]

    def summary(self, key: Any = None, *, regret: bool = True) -> Summary:
        """The totals of one key, or else of all together. Without `regret` no best fixed path is sought."""
        engine = self.engine

        def shelved(key: bytes) -> Summary:
            with engine.borrowed(engine.shelf.row(key, b"").data or b""):
                return engine.now.summary(regret)._replace(keys=int(key != NO_KEY))

        self.select(key)
        if key is not None or not any(engine.shelf.keys()):
            return engine.now.summary(regret)
        with jit.scope(engine.S):
            return reduce(combined, map(shelved, sorted(engine.shelve().keys())))  # whatever order they came in

    def save(self, path: str | PathLike[str]) -> None:
        """Write a state file, as --state keeps it."""
        from pkcore.state.models import save

        save(self, path)

    @staticmethod
    def load(path: str | PathLike[str], **settings: Any) -> "Model":
        """Read a state file, even while a stream is writing it. A learner that is no spec must be given again."""
        from pkcore.state.recovery import load

        return load(path, **settings)

    def __getstate__(self) -> tuple[Any, ...]:
        from pkcore.state.models import progress

        shelf = self.engine.shelve()
        return self.given, self.settings, progress(self), list(shelf.rows(shelf.keys()))

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        from pkcore.state.models import restore

        Model.__init__(self, state[0], **state[1])
        restore(self, *state[2:])


def listed(emit: Collection[str] | None) -> Collection[str] | None:
    return emit.split(",") if isinstance(emit, str) else emit


def first(answers: Answers | Refusal | Duplicate, wanted: Wanted) -> dict[str, Any]:
    if isinstance(answers, Refusal):
        raise answers.error
    assert isinstance(answers, Answers)
    return {field: value for field in wanted.fields for value in answers.objects(field, np.ndarray.tolist)}
