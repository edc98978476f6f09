"""Replays a run beside the true one, which is the same learner in a better arithmetic, and compares each answer."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from pkcore.errors import DataError
from pkcore.learning.answers import PATHS
from pkcore.model import Model
from pkcore.numbers.balls import Calls, Undecided, ball
from pkcore.numbers.exact import Exact
from pkcore.numbers.intervals import Intervals
from pkcore.protocols import Backend
from pkcore.verification.accuracy import Meter, WrongDecision, check_presence, shown
from pkcore.verification.carrying import Carrier
from pkcore.verification.findings import AGREES, CERTIFIED, SKIPPED, UNDECIDED, Finding, Place, Wrong
from pkcore.verification.job import Answer, Entry, Job
from pkcore.verification.log import OUT_OF_STEP
from pkcore.verification.paths import DRAWN, PathChecker

CHECK = "digits"
Arithmetic = Callable[[int], Backend]


class Replay:
    """Of each trial, `own` is the answer of `run`, `given` the recorded one or else that, and `true` is `truth`'s."""

    label = "digits"

    def __init__(self, job: Job, arithmetic: Arithmetic, precision: int) -> None:
        self.job, self.arithmetic, self.precision, self.trials = job, arithmetic, precision, 0
        self.run, self.truth = job.new_model(), job.new_model(arithmetic(precision))
        self.fields = [field for field in job.settings.wanted.fields if field not in DRAWN]
        self.scope = Intervals(max(precision, job.digits + 10)).scope
        with self.scope():
            self.meter = Meter(job)
            self.paths = PathChecker(self.truth, self.run.engine.graph, self.meter.tolerance)

    def finding(self, until: Place | None = None) -> Finding:
        """A wrong number does not end the replay, which goes on to find the worst."""
        with self.scope():
            for entry in self.job.watched(f"{self.label}, at {self.precision}"):
                if until and entry.order > until.order:
                    break
                place = entry.place(entry.t_in(self.run))
                try:
                    self.check(entry, place)
                except WrongDecision as wrong:
                    return self.with_margin(entry, wrong)
                except Wrong as wrong:
                    return self.result(wrong)
                except Undecided as error:
                    return self.result() if self.meter.first else self.undecided(place, error.args[0])
            return self.result()

    def check(self, entry: Entry, place: Place) -> None:
        own = self.job.attempt(self.run, entry, self.job.settings.wanted.fields)
        if isinstance(own, DataError):
            self.check_refusal(entry, place, own)
            return
        given = own if entry.recorded is None else entry.recorded
        if "error" in given:
            raise Wrong(place, f"the trial is sound, but its answer is an error: {given['error']}")
        if given.get("t") != own["t"]:
            raise Wrong(place, f"its answer has t = {given.get('t')}: {OUT_OF_STEP}")
        check_presence(place, PATHS, given, own)
        self.paths.check_drawn(place, entry.trial, given)
        true = self.true_answer(entry, place)
        self.meter.compare(place, entry.trial, given, true)
        self.paths.check_ranked(place, given, true)
        self.check_step(entry, place, own)
        self.trials += 1

    def check_step(self, entry: Entry, place: Place, own: Answer) -> None:
        """There is no need, where the whole run is proven."""

    def true_answer(self, entry: Entry, place: Place) -> Answer:
        answer = self.job.attempt(self.truth, entry, self.fields)
        if not isinstance(answer, DataError):
            return answer
        if isinstance(answer, Undecided):
            raise answer
        if self.arithmetic is Exact:  # the update has left the rationals
            raise Undecided(str(answer))
        raise Wrong(place, f"it was answered, but should have been refused: {answer}")

    def check_refusal(self, entry: Entry, place: Place, error: DataError) -> None:
        """A backend may refuse a literal, and `exact` an update. Any other refusal must not come of rounding."""
        may_be_rounding = self.run.engine.S.tolerance and not isinstance(error, Undecided) and self.can_read(entry)
        if may_be_rounding and not isinstance(self.job.attempt(self.truth, entry), DataError):
            raise Wrong(place, f"the trial is sound, but was refused: {error}")
        self.job.skip_or_stop(entry, error)
        if entry.recorded is not None and "error" not in entry.recorded:
            raise Wrong(entry.place(), f"it has an answer, but is a bad line: {error}")

    def can_read(self, entry: Entry) -> bool:
        with suppress(DataError), self.run.intake.tentatively(keep=False):
            self.run.single(entry.trial)
            return True
        return False

    def result(self, wrong: Wrong | None = None) -> Finding:
        if not (wrong or self.meter.count or self.paths.count):
            return Finding(CHECK, SKIPPED, "the answers hold no numbers and no paths")
        if not self.meter.count:
            detail = "the paths are real; the answers hold no numbers"
        else:
            detail = "from the state's own numbers" if self.job.start else ""
        return self.meter.finding(CHECK, CERTIFIED, detail, self.trials, wrong)

    def undecided(self, place: Place | None, why: str) -> Finding:
        detail = f"{why}, even at {self.precision} digits; --max-digits raises that"
        with self.scope():
            return replace(self.result(), status=UNDECIDED, detail=detail, at=place)

    def with_margin(self, entry: Entry, wrong: WrongDecision) -> Finding:
        """How close the decision was. To see that, the trial is taken again from the true state before it."""
        if self.meter.first:  # an earlier fault is the one to report
            return self.result(wrong)
        sides = Stepper(self.job, self.precision).closest_comparison(self.truth_before(entry), entry)
        if sides is None:
            return self.result(wrong)
        a, b = sides
        margin = 0.0 if (a - b).contains(0) else abs(float(a - b))
        why = f"{wrong.why}, by a margin of {margin:.3g} ({shown(a)} against {shown(b)})"
        if not margin or relative_gap(a, b) <= self.job.settings.tolerance:
            why = f"rounding flipped the decision: {why}"
        return replace(self.result(Wrong(wrong.place, why)), margin=margin)

    def truth_before(self, entry: Entry) -> Model:
        run, truth = self.job.new_model(), self.job.new_model(self.arithmetic(self.precision))
        for earlier in self.job.watched("margin"):
            if earlier.order == entry.order:
                break
            if not isinstance(self.job.attempt(run, earlier), DataError):
                self.job.attempt(truth, earlier)
        return truth


class Stepwise(Replay):
    """For learners that feed their predictions back, which widens enclosures far more than it does errors.

    Here `truth` is only floating point at a high precision. What is proven is each step, from the run's own state.
    """

    label = "steps"

    def __init__(self, job: Job, arithmetic: Arithmetic, precision: int, certified: int) -> None:
        super().__init__(job, arithmetic, precision)
        self.stepper, self.certified, self.unproven = Stepper(job, precision), certified, 0
        self.step: Answer | DataError | None = None
        with self.scope():
            self.step_meter = Meter(job, source="the step from the run's own state")

    def check(self, entry: Entry, place: Place) -> None:
        self.step = self.stepper.step(self.run, entry, self.fields)
        super().check(entry, place)

    def check_step(self, entry: Entry, place: Place, own: Answer) -> None:
        proven = self.trials < self.certified
        if isinstance(self.step, dict):
            with suppress(Undecided):
                self.step_meter.compare(place, entry.trial, own, self.step)
                proven = True
        if self.step_meter.first:
            raise self.step_meter.first
        self.unproven += not proven

    def result(self, wrong: Wrong | None = None) -> Finding:
        found = super().result(wrong)
        if found.status == CERTIFIED:
            steps = f"all steps but {self.unproven:,} are" if self.unproven else "each step is"
            key = "" if self.job.key is None else f" of key {self.job.key}"
            detail = (
                f"not certified after the first {self.certified:,} trials{key}: from there {steps} certified from "
                f"the run's own state, and the whole run agrees with one at {self.precision} digits"
            )
            return replace(found, status=AGREES, detail=detail)
        if self.meter.first and not self.step_meter.first and not self.job.has_record:
            return replace(found, detail=f"{found.detail}; each step is right, but the run amplifies rounding")
        return found


class Stepper:
    """Takes one step in enclosures, from the very numbers that another model holds."""

    def __init__(self, job: Job, digits: int) -> None:
        self.job, self.model = job, job.new_model(Intervals(digits))
        self.carrier = Carrier(self.model.engine.origin)

    def step(self, source: Model, entry: Entry, fields: Sequence[str]) -> Answer | DataError:
        """`source` has not yet learned the trial."""
        self.carrier.carry(source.engine.now, self.model.engine.now)
        return self.job.attempt(self.model, entry, fields)

    def closest_comparison(self, source: Model, entry: Entry) -> tuple[Any, Any] | None:
        """Its two sides, among all the comparisons that the step makes."""
        sides: list[tuple[Any, Any]] = []
        Calls.sides = sides
        try:
            self.step(source, entry, ("prediction",))
        finally:
            Calls.sides = None
        finite = [(ball(a), ball(b)) for a, b in sides if ball(a).is_finite() and ball(b).is_finite()]
        return min(finite, key=lambda pair: relative_gap(*pair), default=None)


def relative_gap(a: Any, b: Any) -> float:
    """Or the absolute one, if either is 0."""
    sizes = abs(float(a)), abs(float(b))
    return abs(float(a - b)) / (max(sizes) if all(sizes) else 1)
