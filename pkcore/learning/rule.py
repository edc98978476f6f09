"""Learners in plain Python: an ordinary class that turns a trial into a factor for each input."""

import dataclasses
import inspect
from collections.abc import Callable
from fractions import Fraction
from functools import cache
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, dataclass_transform

import numpy as np

from pkcore.arrays import transient
from pkcore.errors import UsageError
from pkcore.learning.paths import EVERY_INPUT, Paths
from pkcore.learning.totals import Tally, add, tally
from pkcore.learning.trials import Fields, Trial, remembered
from pkcore.protocols import Array, Backend, Graph, Plan, Scalar, Weight, Weights
from pkcore.specs import parameters


@dataclass_transform(kw_only_default=True, eq_default=False)
class Rule:
    """A learner. A subclass defines `factors` or `exponents`, and its annotated attributes are its parameters.

    Whatever it keeps in `self` is part of the state. Changes to that count only if the trial is learned.
    """

    reads: ClassVar[str] = "loss"
    """The field that `trial.x` comes from: "loss" or "factor", which are feedback, or "x", which has an outcome y."""
    outcome: ClassVar[str] = "real"
    """What y is: "real", or "binary" for 0 and 1."""
    cumulative: ClassVar[bool] = False
    """Whether each update multiplies the prior, and not the current weights. A rate that changes needs this."""

    def __init_subclass__(cls) -> None:
        cls.__doc__ = cls.__doc__ or " "  # or a dataclass would have its signature for its help
        dataclasses.dataclass(cls, kw_only=True, eq=False)

    def start(self, paths: Paths) -> None:
        """Set attributes before the first trial. Raise `UsageError` for a bad parameter or an unsuitable graph."""

    def predict(self, paths: Paths, trial: Trial) -> Scalar:
        """The expected sum of `trial.x` along a path; of factors, the expected product."""
        return paths.kernel(trial.x) if self.reads == "factor" else paths.expect(trial.x)

    def loss(self, paths: Paths, trial: Trial, prediction: Scalar) -> Scalar:
        """The loss to report: the expected loss, −ln of the expected product, or the square loss."""
        if self.reads == "x":
            return (prediction - trial.y) * (prediction - trial.y)
        return prediction if self.reads == "loss" else 0 - paths.ln(prediction)

    def factors(self, paths: Paths, trial: Trial, prediction: Scalar) -> Array | None:
        """b ≥ 0 for each input, as in (5.3), or None for no update. Raise `DataError` to refuse the trial."""
        return None

    def exponents(self, paths: Paths, trial: Trial, prediction: Scalar) -> Array | None:
        """ln b for each input, instead of `factors`. These cannot overflow or underflow."""
        return None

    def fields(self) -> Fields:
        if self.reads not in ("loss", "factor", "x") or self.outcome not in ("real", "binary"):
            raise UsageError(f"{type(self).__name__} must read loss, factor or x, and its outcome is real or binary")
        if self.reads == "x":
            return Fields("x", ("prediction", "loss"), regret=False, outcome=self.outcome)
        if self.reads == "factor":
            return Fields("factor", ("prediction", "path", "loss"), regret=False)
        summed = type(self).loss is Rule.loss and type(self).predict is Rule.predict  # else there is no regret
        return Fields("loss", ("path", "loss"), regret=summed, routes=True)

    def __call__(self, graph: Graph, S: Backend) -> tuple["Ruled", Fields]:
        """A rule is a learner's factory. The learner works on a copy of it."""
        check_methods(kind := type(self))
        # A list or an array on the class would be shared by all learners, and be part of no state.
        shared = inspect.getmembers(kind, lambda value: isinstance(value, list | dict | set | np.ndarray))
        given = {name: value for name, value in shared if not name.startswith("__")} | vars(self)
        for parameter in parameters(kind.factory()).values():
            if parameter.kind in (Fraction, float) and given.get(parameter.name) is not None:
                given[parameter.name] = S.number(given[parameter.name])
        files = {name: value for name, value in given.items() if isinstance(value, Path)}
        step = Step(kind, Paths(graph, S, W := graph.start(S)), files)
        rule = step.rule_from(given)
        rule.start(step.paths)
        fields, attributes = rule.fields(), np.array([step.state_of(vars(rule))])
        return Ruled(W, tally(S, len(graph.inputs) if fields.regret else 0), attributes, step), fields

    @classmethod
    @cache
    def factory(cls) -> Callable[..., tuple["Ruled", Fields]]:
        """The class as a function of a spec's parameters."""

        def factory(graph: Graph, S: Backend, **values: Any) -> tuple[Ruled, Fields]:
            return cls(**values)(graph, S)

        own = inspect.signature(cls, eval_str=True).parameters.values()
        vars(factory)["__signature__"] = inspect.Signature([p.replace(kind=p.KEYWORD_ONLY) for p in own])
        factory.__doc__ = cls.__doc__
        return factory


def check_methods(kind: type[Rule]) -> None:
    if (kind.factors is Rule.factors) == (kind.exponents is Rule.exponents):
        raise UsageError(f"{kind.__name__} must define one of the methods factors and exponents")
    for name in ("start", "predict", "loss", "factors", "exponents"):
        arguments = list(inspect.signature(getattr(Rule, name)).parameters)
        try:
            if inspect.isfunction(method := inspect.getattr_static(kind, name)):
                inspect.signature(method).bind(*arguments)
        except TypeError:
            raise UsageError(f"{kind.__name__}.{name} must take ({', '.join(arguments)})") from None


def copied(paths: Paths, value: Any, where: str) -> Any:
    """A copy that a state can hold, in which floats have become the backend's numbers."""
    doubles = paths.S.scalar_dtype is np.float64
    if type(value) is np.ndarray:
        if value.dtype.kind == "f" and not doubles:
            return np.frompyfunc(paths.scalar, 1, 1)(value)
        return value.copy()
    if type(value) is dict:
        return {key: copied(paths, item, f"{where}.{key}") for key, item in value.items()}
    if type(value) in (list, tuple, set):
        return type(value)(copied(paths, item, where) for item in value)
    if isinstance(value, float | Fraction):
        return paths.scalar(value)
    if isinstance(value, str | bytes | None) or hasattr(value, "__float__"):
        return value
    raise UsageError(
        f"{where} holds a {type(value).__name__}, which a state cannot; "
        "a rule keeps numbers, text and NumPy arrays, and lists, tuples, sets and dicts of them"
    )


@dataclasses.dataclass
class Step:
    """Runs a rule on one trial, and holds the outcome until it is accepted."""

    kind: type[Rule]
    paths: Paths
    files: dict[str, Path]
    """The parameters that are no part of the state. The spec gives them again."""
    attributes: dict[str, Any] | None = None
    x: Array = dataclasses.field(default_factory=lambda: np.empty(0))
    moved: bool = False

    def state_of(self, attributes: dict[str, Any]) -> dict[str, Any]:
        kept = (name for name in attributes if name not in self.files)
        return {name: copied(self.paths, attributes[name], f"{self.kind.__name__}.{name}") for name in kept}

    def rule_from(self, attributes: dict[str, Any]) -> Rule:
        rule = object.__new__(self.kind)
        vars(rule).update(self.state_of(attributes), **self.files)
        return rule

    def attempt(self, attributes: dict[str, Any], trial: Trial, prediction: Array) -> Scalar:
        rule, paths = self.rule_from(attributes), self.paths
        if rule.reads != "x" and not trial.feedback:
            return remembered(trial, paths.number(0))
        self.x = trial.x
        if len(trial.at) or len(trial.x) < len(paths.inputs):
            self.x = paths.full(1 if rule.reads == "factor" else 0)
            self.x[trial.at] = trial.x
        trial = trial._replace(x=self.x.copy(), at=EVERY_INPUT)  # the rule may write to it
        prediction[0] = predicted = remembered(trial, self.number("predict", rule.predict(paths, trial)))
        if not trial.feedback:
            return paths.number(0)
        loss = self.number("loss", rule.loss(paths, trial, predicted))
        self.moved = self.prepare(rule, trial, predicted)
        self.attributes = self.state_of(vars(rule))
        return paths.scalar(loss) if isinstance(loss, int | float | np.generic) else loss

    def prepare(self, rule: Rule, trial: Trial, prediction: Scalar) -> bool:
        """Stages the rule's update, if it has one."""
        method = "exponents" if self.kind.factors is Rule.factors else "factors"
        if (values := getattr(rule, method)(self.paths, trial, prediction)) is None:
            return False
        if np.shape(values) != trial.x.shape:
            wanted = f"a number for each of the {len(trial.x):,} inputs"
            raise UsageError(f"{self.kind.__name__}.{method} must return {wanted}, not the shape {np.shape(values)}")
        self.paths.prepare(values, method == "exponents", rule.cumulative)
        return True

    def number(self, method: str, value: Any) -> Scalar:
        if not hasattr(value, "__float__") or (isinstance(value, np.ndarray) and value.ndim):
            raise UsageError(f"{self.kind.__name__}.{method} must return a number, not {value!r:.60}")
        return value


class Single(NamedTuple):
    """One vector of weights, for the read-outs."""

    W: Weights

    def members(self) -> tuple[Weights]:
        return (self.W,)

    def share(self, S: Backend, i: int) -> Weight:
        return S.one


@transient("step")
class Ruled(NamedTuple):
    """The `Learner` that runs a `Rule`."""

    W: Weights
    L: Tally
    """Each input's total loss, if there is a regret to measure."""
    attributes: Array
    """One cell, which holds a dict of the rule's attributes."""
    step: Step

    def attempt(self, S: Backend, G: Plan, trial: Trial, prediction: Array) -> Scalar:
        return self.step.attempt(self.attributes[0], trial, prediction)

    def accept(self, S: Backend, G: Plan, trial: Trial) -> None:
        self.step.paths.sweep(committed, self.W, self.step.moved, self.L, self.step.x)
        self.attributes[0] = self.step.attributes

    def hindsight(self, S: Backend, G: Plan, i: int) -> Scalar:
        return self.L.sums[i] + self.L.rests[i]

    def members(self) -> tuple[Weights]:
        return (self.W,)

    def share(self, S: Backend, i: int) -> Weight:
        return S.one

    def separately(self, readout: Callable[..., Any], *args: Any) -> Any:
        """See `jit.separable`."""
        return self.step.paths.sweep(readout, Single(self.W), *args)


def committed(S: Backend, G: Plan, W: Weights, moved: bool, L: Tally, x: Array) -> None:
    if moved:
        G.commit(S, W)
    for i in range(len(L.sums)):
        add(L, i, S.rounded(x[i]))
