"""A mix of learners. A meta learner weighs them, as the parallel edges of a graph whose losses are theirs."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from pkcore.arrays import transient
from pkcore.digraphs.digraph import Digraph
from pkcore.digraphs.network import Edge, Network
from pkcore.errors import UsageError
from pkcore.jit.fingerprint import classes
from pkcore.learning.instance import Factory
from pkcore.learning.readouts import masses
from pkcore.learning.trials import ESTIMATES, Memo, Trial, remembered
from pkcore.protocols import Array, Backend, Learner, Loss, Plan, Scalar, Weight, Weights


@transient("weights", "choice", "losses", "predictions", "unread")
class Mix(NamedTuple):
    learners: tuple[Any, ...]
    meta: Any
    masses: Array
    """The learners' shares as weights, which cannot underflow."""
    shares: Array
    anchored: Array
    """Whether `anchor` has done its work, and whether it will have if the last attempt is accepted."""
    loss: Loss | None
    choice: Plan
    """The meta learner's graph."""
    weights: tuple[Weights, ...]
    """The members of all the learners, in one tuple."""
    losses: Array
    predictions: Array
    unread: Array
    """Room for the meta learner's prediction, which is not used."""

    def attempt(self, S: Backend, G: Plan, trial: Trial, prediction: Array) -> Scalar:
        for k in range(1 if estimates(trial) else len(self.learners)):
            self.losses[k] = self.learners[k].attempt(S, G, trial, self.predictions[k])
        if estimates(trial):
            return self.losses[0]
        for j in range(len(prediction)):
            prediction[j] = remembered(trial, average(self.shares, self.predictions[:, j]))
        loss = scored(S, self, self.loss, trial, prediction)
        if trial.feedback and any_loss(self):
            self.meta.attempt(S, self.choice, of_meta(self, trial), self.unread)
        return loss

    def accept(self, S: Backend, G: Plan, trial: Trial) -> None:
        for k in range(1 if estimates(trial) else len(self.learners)):
            self.learners[k].accept(S, G, trial)
        if estimates(trial):
            for k in range(len(self.shares)):
                self.masses[k] = S.zero if k else S.one
                self.shares[k] = S.ratio(self.masses[k], S.one)
        elif any_loss(self):
            self.meta.accept(S, self.choice, of_meta(self, trial))
            self.anchored[0] = self.anchored[1]
            weigh(S, self)

    def hindsight(self, S: Backend, G: Plan, i: int) -> Scalar:
        return self.learners[0].hindsight(S, G, i)

    def members(self) -> tuple[Weights, ...]:
        return self.weights

    def share(self, S: Backend, i: int) -> Weight:
        each = len(self.weights) // len(self.learners)
        return S.times(self.masses[i // each], self.learners[i // each].share(S, i % each))

    def grown(self) -> "Mix":
        learners = tuple(learner.grown() for learner in self.learners)
        return self._replace(learners=learners, weights=members_of(learners))


def estimates(trial: Trial) -> bool:
    """Whether the losses are a semi-bandit's estimates, too noisy for all but the learner that drew the path."""
    return bool(trial.memo.marks[ESTIMATES])


def any_loss(self: Mix) -> bool:
    """Whether any learner has a loss. In most trials of a vote none has, and the meta learner is skipped."""
    found = False
    for loss in self.losses:
        found |= bool(loss)
    return found


def of_meta(self: Mix, trial: Trial) -> Trial:
    return Trial(self.losses, trial.at[:0], trial.y, True, trial.extra[:0], Memo(trial.x[:0], trial.memo.marks))


def average(shares: Array, values: Array) -> Scalar:
    total = shares[0] * values[0]
    for k in range(1, len(shares)):
        total += shares[k] * values[k]
    return total


def scored(S: Backend, self: Mix, loss: Loss | None, trial: Trial, prediction: Array) -> Scalar:
    """The loss of the mix. With a `Loss` the meta learner follows its gradient (5.9), and so seeks the best blend."""
    if loss is None:
        expected = remembered(trial, average(self.shares, self.losses))
        if trial.feedback:
            anchor(S, self, trial, S.ratio(S.one, S.one))
        return expected
    a = prediction[0]
    prediction[0] = loss.transfer(S, a)
    if not trial.feedback:
        return 0 * trial.y
    slope = least_slope(S, loss, a, trial)
    for k in range(len(self.losses)):
        self.losses[k] = slope * self.predictions[k, 0]
    anchor(S, self, trial, slope)
    return loss.value(S, a, trial.y)


def least_slope(S: Backend, loss: Loss, a: Scalar, trial: Trial) -> Scalar:
    """The λ′ nearest to 0 within rounding of a. A rate that has no scale would take a full step on a rounding error."""
    reach, zero = largest(S, trial.x, abs(a)) / 2**40, 0 * trial.y
    return S.larger(loss.slope(S, a - reach, trial.y), zero) - S.larger(-loss.slope(S, a + reach, trial.y), zero)


def largest(S: Backend, values: Array, least: Scalar) -> Scalar:
    """The greatest absolute value, or `least`."""
    for x in values:
        least = S.larger(least, abs(x))
    return least


def anchor(S: Backend, self: Mix, trial: Trial, slope: Scalar) -> None:
    """Add the size of the first values to the first losses, which favours no learner.

    A meta learner that tunes itself takes its scale from those losses, and they may have cancelled to a rounding error.
    """
    self.anchored[1] = self.anchored[0]
    if S.tolerance and not self.anchored[0]:
        offset = abs(slope) * largest(S, trial.x, 0 * slope) + abs(self.losses[0])
        self.anchored[1] = bool(offset)
        for k in range(len(self.losses)):
            self.losses[k] += offset


def weigh(S: Backend, self: Mix) -> None:
    masses(S, self.choice, self.meta, self.masses)  # parallel edges keep their order
    for k in range(len(self.shares)):
        self.shares[k] = S.ratio(self.masses[k], S.one)


def members_of(learners: Sequence[Learner]) -> tuple[Weights, ...]:
    return tuple(W for learner in learners for W in learner.members())


def mix(S: Backend, learners: Sequence[Learner], meta: Factory, loss: Loss | None = None, symbols: int = 0) -> Mix:
    """Each learner learns by itself, and `meta` makes a learner of `loss`, such as Hedge, that gives them their shares.

    The mix predicts the average of their predictions, which have `symbols` numbers each if they are distributions.
    With a `Loss` that average is its activation. Without one, its loss is that of a learner drawn by the shares.
    Semi-bandit feedback goes to the first learner, which then has the whole share until full feedback comes.
    The learners must differ in their numbers only, not in their classes, so that compiled code can loop over them.
    """
    if len({tuple(classes(learner)) for learner in learners}) != 1:
        raise UsageError("a mix needs one or more learners, all of the same classes")
    k, zero = len(learners), S.number(0)
    choice = Digraph(Network.of(Edge("s", "t", str(i)) for i in range(k)).between(None, None))
    shares, losses = np.full((2, k), zero, S.scalar_dtype)
    state = np.full(k, S.one, S.dtype), shares, np.zeros(2, bool)
    room = losses, np.full((k, symbols or 1), zero, S.scalar_dtype), np.full(1, zero, S.scalar_dtype)
    made = Mix(tuple(learners), meta(choice, S)[0], *state, loss, choice.plan, members_of(learners), *room)
    weigh(S, made)
    return made
