"""The contracts between arithmetic, graphs and learners. Any one of each kind works with any of the others.

Names follow the paper, and are the same everywhere: `S` is a backend, `R` a bare semiring, `G` a graph's plan and
`W` one vector of weights on it.

A class that is a `NamedTuple` of numbers, arrays and other such tuples can be compiled, if its methods keep to plain
loops and allocate nothing. Python runs the very same methods for every other class.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from pkcore.learning.trials import Trial
    from pkcore.names import Names

Array: TypeAlias = NDArray[Any]
Weight: TypeAlias = Any
"""An element of a semiring. Only that semiring's methods may touch it."""
Scalar: TypeAlias = Any
"""A signed number of a backend, such as a loss. It has Python's + − × ÷ and comparisons.

Enclosures that overlap cannot be compared. So a test that only skips work is `if x`: whether x may be other than 0.
"""
Weights: TypeAlias = Any
"""One weight per edge, and what a plan derives from them: a tuple of plain arrays, which a learner owns."""


class Factors(NamedTuple):
    at: Array
    b: Array


class Semiring(Protocol):
    """What a sum over paths needs. `times` commutes, and zero times anything is zero."""

    @property
    def zero(self) -> Weight: ...

    @property
    def one(self) -> Weight: ...

    @property
    def dtype(self) -> Any:
        """How NumPy stores a weight."""

    @property
    def properties(self) -> frozenset[str]:
        """What else it can do. "star": it can sum over cycles. "divide": it is a `Backend`, and can push weights."""

    def plus(self, a: Weight, b: Weight) -> Weight: ...

    def times(self, a: Weight, b: Weight) -> Weight: ...

    def star(self, a: Weight) -> Weight:
        """1 + a + a² + …, which is the semiring's infinity if that diverges."""


class Backend(Semiring, Protocol):
    """A semiring for the weights in [0, ∞], signed scalars for everything else, and the ways between the two."""

    @property
    def scalar_dtype(self) -> Any:
        """How NumPy stores a scalar."""

    @property
    def tolerance(self) -> Scalar:
        """A relative difference so small that rounding alone may have made it."""

    @property
    def signed(self) -> Backend:
        """The same arithmetic with negative weights too, for kernels."""

    def divide(self, a: Weight, b: Weight) -> Weight: ...

    def less(self, a: Weight, b: Weight) -> bool: ...

    def regular(self, a: Weight) -> bool:
        """Whether `a` is neither zero nor infinite."""

    def weight(self, x: Scalar) -> Weight: ...

    def ratio(self, a: Weight, b: Weight) -> Scalar:
        """a / b, as a scalar."""

    def exp(self, x: Scalar) -> Weight: ...

    def power(self, base: Scalar, x: Scalar) -> Weight: ...

    def ln(self, a: Weight) -> Scalar: ...

    def larger(self, a: Scalar, b: Scalar) -> Scalar:
        """max(a, b), also of two enclosures that cannot be told apart."""

    def rounded(self, x: Scalar) -> Scalar:
        """`x` in bounded space, for totals that are only reported."""

    def number(self, literal: object) -> Scalar:
        """The scalar that a user's number, or its text, stands for."""

    def written(self, scalars: Array) -> list[Any]:
        """A row of scalars as the JSON values of an answer."""


class Plan(Protocol):
    """The sweeps of one graph. Edges are numbered in the plan's own order, and a path is an array of those numbers.

    Values per input come as two arrays: `x[j]` belongs to input `at[j]`, and other inputs are neutral.
    If `at` is empty, `x[j]` belongs to input j.
    """

    @property
    def reads(self) -> Array:
        """The input of each edge. An ε edge has the number of inputs here."""

    def evaluate(self, R: Semiring, work: Any, x: Array) -> Weight:
        """Σ_P ∏_{e∈P} x_e, without the prior, for one weight per input."""

    def room(self, W: Weights, at: Array, count: int) -> Factors:
        """Where to write that many factors for `prepare`, which uses them up."""

    def prepare(self, S: Backend, W: Weights, factors: Factors, restart: bool) -> Weight:
        """Stage the update (5.3) on top of `W` or, with `restart`, of the prior.

        Returns the new total weight. Nothing that can be read from `W` changes until `commit`.
        """

    def commit(self, S: Backend, W: Weights) -> None:
        """Put the last `prepare` into force. This cannot fail."""

    def total(self, S: Backend, W: Weights) -> Weight:
        """The weight of all paths, before it is normalised: the prior times every factor so far."""

    def product(self, W: Weights, i: int) -> Weight:
        """All the factors of input i so far, multiplied."""

    def expect(self, S: Backend, W: Weights, at: Array, x: Array) -> Scalar:
        """Σ_P W_P Σ_{e∈P} x_e, as in (5.1)."""

    def pushed(self, S: Backend, W: Weights, out: Array) -> None:
        """The edge weights (6.1), for which P1–P3 hold."""

    def flows(self, S: Backend, W: Weights, out: Array) -> None:
        """How often a drawn path takes each edge, in expectation."""

    def masses(self, S: Backend, W: Weights, share: Weight, out: Array) -> None:
        """Add `share` times each edge's flow to `out`, as weights: even the rarest vertex has its own choices."""

    def apportion(self, S: Backend, W: Weights, masses: Array, out: Array) -> None:
        """From the masses of a mix, each edge's share of its vertex's flow."""

    def entropy(self, S: Backend, W: Weights, flows: Array) -> Scalar:
        """−Σ_P W_P ln W_P, from the flows of `W`."""

    def draw(self, S: Backend, W: Weights, stream: np.uint64, out: Array) -> int:
        """Write a path that is drawn from the weights, and return its length."""

    def erase(self, W: Weights, path: Array, out: Array) -> int:
        """Write `path` without its loops, and return that length."""

    def best(self, R: Any, W: Weights, out: Array) -> int:
        """Write the heaviest path, and return its length. `R` is `Heaviest(S)`."""


class Graph(Protocol):
    """An immutable set of paths with a prior. It holds no weights, so any number of learners can share it."""

    @property
    def inputs(self) -> Names: ...

    @property
    def edges(self) -> Sequence[str]:
        """The names of the edges, the dropped ones too."""

    @property
    def labels(self) -> Array:
        """For each edge of the plan, its place in `edges`; −1 for an unnamed ε edge."""

    @property
    def plan(self) -> Plan: ...

    @property
    def prior(self) -> str:
        """ "paths", "local" or "file"."""

    @property
    def dropped(self) -> int:
        """How many edges lie on no path."""

    @property
    def cyclic(self) -> bool:
        """Whether there are infinitely many paths."""

    @property
    def revisits(self) -> bool:
        """Whether the network has cycles, even if a limit on hops has unrolled them."""

    @property
    def longest(self) -> int:
        """The most edges that a drawn path may have."""

    @property
    def cost(self) -> int:
        """Roughly how many products one sweep takes."""

    def workspace(self, R: Semiring) -> Any:
        """Scratch arrays for `Plan.evaluate`."""

    def start(self, S: Backend) -> Weights:
        """New weights, at the prior."""

    def count(self) -> int | None:
        """The number of paths; None if it is infinite."""

    def depth(self) -> int:
        """Theorem 3's D on an acyclic graph: the most inputs on a path through one factor of its series split."""


class Update(Protocol):
    """A multiplicative update (5.3). It sees values per input, and never a vertex or a node of a tree."""

    def predict(self, S: Backend, G: Plan, W: Weights, trial: Trial) -> Scalar:
        """What the current weights say of the trial."""

    def factor(self, S: Backend, trial: Trial, j: int, prediction: Scalar) -> Weight:
        """b_e for the input that has the trial's j-th value."""

    def score(self, S: Backend, trial: Trial, prediction: Scalar, normaliser: Weight) -> tuple[Scalar, Scalar]:
        """The prediction and the loss to report. `normaliser` is the denominator of (5.3), or one without feedback."""


class LossUpdate(Update, Protocol):
    """An update of the form (5.4), whose regret can be measured."""

    def loss_of(self, S: Backend, product: Weight) -> Scalar:
        """The total loss (5.5) of an input whose factors have this product."""


class Loss(Protocol):
    """What a prediction costs, as a function of the activation a (5.7). It is convex in a."""

    @property
    def outcome(self) -> str:
        """What y is: "real"; "binary", 0 or 1; or "decision", which is binary with a prediction of 0 or 1 too."""

    def transfer(self, S: Backend, a: Scalar) -> Scalar:
        """The prediction, σ(a)."""

    def value(self, S: Backend, a: Scalar, y: Scalar) -> Scalar:
        """The loss."""

    def slope(self, S: Backend, a: Scalar, y: Scalar) -> Scalar:
        """λ′, its derivative with respect to a."""


class Learner(Protocol):
    """What the loop calls. A learner's arrays are its whole state; its other fields are settings."""

    def attempt(self, S: Backend, G: Plan, trial: Trial, prediction: Array) -> Scalar:
        """Write the prediction, stage the update and return the loss. Raise `DataError` to refuse the trial."""

    def accept(self, S: Backend, G: Plan, trial: Trial) -> None:
        """Put the last attempt into force. This cannot fail."""

    def members(self) -> tuple[Weights, ...]:
        """The weight vectors whose mixture is its distribution over paths: most have one, and some have none."""


class PathLearner(Learner, Protocol):
    """A learner with members. Its paths, weights and marginals can be read."""

    def share(self, S: Backend, i: int) -> Weight:
        """The probability of the i-th member, as a weight."""


class RegretLearner(Learner, Protocol):
    """A learner with `Fields.regret`."""

    def hindsight(self, S: Backend, G: Plan, i: int) -> Scalar:
        """The total loss of input i. The best fixed path has the least sum of these."""
