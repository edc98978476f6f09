"""Are the answers right? Certified by enclosures of the whole run where those stay tight, and else step by step."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace

from pkcore.errors import DataError, UsageError
from pkcore.learning.answers import PATHS
from pkcore.model import Model
from pkcore.numbers.balls import Undecided
from pkcore.numbers.exact import Exact
from pkcore.numbers.intervals import Intervals
from pkcore.numbers.mpfr import Mpfr
from pkcore.numbers.multiprecision import Multiprecision
from pkcore.protocols import Backend
from pkcore.verification.accuracy import Flipped, Meter, shown
from pkcore.verification.findings import AGREES, CERTIFIED, SKIPPED, UNDECIDED, Finding, Place, Wrong
from pkcore.verification.job import Answer, Entry, Job, refused
from pkcore.verification.routes import Routes
from pkcore.verification.steps import Stepper

FIRST_DIGITS = 62
"""With its guard digits, 256 bits."""
Arithmetic = Callable[[int], Backend]


def digits(job: Job) -> Iterator[Finding]:
    most = job.terms.most_digits
    first = precision = min(max(FIRST_DIGITS, job.places + 30), most)
    finding, reached = Replay(job, Intervals, precision).finding(), -1
    while finding.status == UNDECIDED:
        # If more digits got no further, it is a tie. If they did, the enclosures widen by so much on each trial.
        tied, reached = finding.trials == reached, finding.trials
        needed = 0 if tied or reached < 10 else precision * len(job.entries) // reached
        if precision == most or needed > most:
            stuck = tied and job.template.engine.fields.decides
            finding = exactly(job, first) or (finding if stuck else compared(job, first, reached))
            break
        precision = min(max(2 * precision, needed * 5 // 4), most)
        finding = Replay(job, Intervals, precision).finding()
    yield finding


def exactly(job: Job, precision: int) -> Finding | None:
    """Rationals decide every tie, for the learners that stay within them."""
    engine = job.template.engine
    if engine.fields.decides and not (job.start and engine.origin.tolerance):
        with suppress(UsageError):
            if (found := Replay(job, Exact, precision).finding()).status != UNDECIDED:
                return found
    return None


def compared(job: Job, precision: int, certified: int) -> Finding:
    arithmetic = Multiprecision if job.template.engine.origin.scalar_dtype is object else Mpfr
    while True:
        finding = Stepwise(job, arithmetic, precision, certified).finding()
        if finding.status != UNDECIDED or precision == job.terms.most_digits:
            return finding
        precision = min(2 * precision, job.terms.most_digits)


class Replay:
    """The run that is checked, beside one in an arithmetic that can vouch for it."""

    def __init__(self, job: Job, arithmetic: Arithmetic, precision: int) -> None:
        self.job, self.arithmetic, self.precision = job, arithmetic, precision
        self.run, self.truth = job.model(), job.model(arithmetic(precision))
        unique = len(self.run.engine.learner.members()) == 1  # a mix's best path is that of any heaviest member
        self.fields = [each for each in job.terms.wanted.fields if each not in PATHS or (each == "best" and unique)]
        self.scope, self.trials = Intervals(max(precision, job.places + 10)).scope, 0
        self.label = f"digits, at {precision}"
        with self.scope():
            self.meter = Meter(job)
            self.routes = Routes(self.truth, self.run.engine.graph, self.meter.tolerance)

    def finding(self) -> Finding:
        with self.scope():
            for entry in self.job.lines(self.label):
                self.run.select(entry.trial.get("key"))
                place = entry.place(self.run.engine.t + ("for" not in entry.trial))
                try:
                    self.trials += self.check(entry, place)
                except Flipped as flip:
                    return self.flipped(entry, flip)
                except Wrong as wrong:
                    return self.result(wrong)
                except Undecided as error:
                    if self.meter.first:
                        break
                    why = f"{error.args[0]}, even at {self.precision} digits; --max-digits raises that"
                    return replace(self.result(), status=UNDECIDED, detail=why, at=place)
            return self.result()

    def result(self, wrong: Wrong | None = None) -> Finding:
        if not (wrong or self.meter.count or self.routes.count):
            return Finding("digits", SKIPPED, "the answers hold no numbers and no paths")
        paths = "" if self.meter.count else "the paths are real; the answers hold no numbers"
        paths = paths or "from the state's own numbers" * bool(self.job.start)
        return self.meter.finding("digits", CERTIFIED, paths, self.trials, wrong)

    def check(self, entry: Entry, place: Place) -> bool:
        """Whether the trial was answered."""
        own = self.job.tried(self.run, entry, self.job.terms.wanted.fields)
        if isinstance(own, DataError):
            self.check_refusal(entry, place, own)
            return False
        given = own if entry.recorded is None else entry.recorded
        if "error" in given:
            raise Wrong(place, f"the trial is sound, but its answer is an error: {given['error']}")
        if given.get("t") != own["t"]:
            raise Wrong(place, f"its answer has t = {given.get('t')}: one is missing, extra or out of order")
        for field in PATHS:
            if (field in given) != (field in own):
                raise Wrong(place, f"the answer {'lacks' if field in own else 'should not have'} {field}")
        self.routes.before(place, entry.trial, given)
        self.compare(entry, place, own, given, self.true(self.truth, entry, place))
        return True

    def true(self, model: Model, entry: Entry, place: Place) -> Answer:
        if not isinstance(answer := self.job.tried(model, entry, self.fields), DataError):
            return answer
        if refused(answer) and self.arithmetic is not Exact:
            raise Wrong(place, f"it was answered, but should have been refused: {answer}")
        raise answer if isinstance(answer, Undecided) else Undecided(str(answer))

    def compare(self, entry: Entry, place: Place, own: Answer, given: Answer, true: Answer) -> None:
        self.meter.compare(place, entry.trial, given, true)
        self.routes.after(place, given, true)

    def check_refusal(self, entry: Entry, place: Place, error: DataError) -> None:
        """A backend may refuse a literal, and `exact` an update. Any other refusal must not come of rounding."""
        with suppress(DataError):
            with self.run.intake.tentatively(keep=False):
                self.run.single(entry.trial)
            if self.run.engine.S.tolerance and not isinstance(error, Undecided):
                self.job.answer(self.truth, entry)
                raise Wrong(place, f"the trial is sound, but was refused: {error}")
        self.job.refuse(entry, error)
        if entry.recorded is not None and "error" not in entry.recorded:
            raise Wrong(entry.place(), f"it has an answer, but is a bad line: {error}")

    def flipped(self, entry: Entry, flip: Flipped) -> Finding:
        """The margin is found by taking that trial again, from the true state before it."""
        job, run, truth = self.job, self.job.model(), self.job.model(self.arithmetic(self.precision))
        for earlier in job.lines("margin"):
            if earlier.order == entry.order:
                break
            if not isinstance(job.tried(run, earlier), DataError):
                job.answer(truth, earlier)
        if self.meter.first or not (call := Stepper(job, self.precision).closest_call(truth, entry)):
            return self.result(flip)
        a, b = call
        margin = 0.0 if (a - b).contains(0) else abs(float(a - b))
        close = margin <= job.terms.tolerance * (max(abs(float(a)), abs(float(b))) if a and b else 1)
        why = f"{flip.why}, by a margin of {margin:.3g} ({shown(a)} against {shown(b)})"
        return replace(self.result(Wrong(flip.place, "rounding flipped the decision: " * close + why)), margin=margin)


class Stepwise(Replay):
    """For learners that feed their predictions back, which widens enclosures far more than it does errors."""

    def __init__(self, job: Job, arithmetic: Arithmetic, precision: int, certified: int) -> None:
        super().__init__(job, arithmetic, precision)
        self.rough, self.stepper = job.model(arithmetic((precision + 1) // 2)), Stepper(job, precision)
        self.certified, self.steps, self.label = certified, 0, f"steps, at {precision}"
        self.step: Answer | DataError | None = None
        with self.scope():
            self.apart = Meter(job, job.terms.tolerance / 1000)
            self.local = Meter(job, source="the step from the run's own state")

    def check(self, entry: Entry, place: Place) -> bool:
        self.step = self.stepper.step(self.run, entry, self.fields)
        return super().check(entry, place)

    def compare(self, entry: Entry, place: Place, own: Answer, given: Answer, true: Answer) -> None:
        try:
            self.apart.compare(place, entry.trial, self.true(self.rough, entry, place), true)
        except Wrong as wrong:
            self.apart.first = wrong
        if self.apart.first:
            raise Undecided("the run differs from itself at half the precision")
        super().compare(entry, place, own, given, true)
        if isinstance(self.step, dict):
            with suppress(Undecided):
                self.local.compare(place, entry.trial, own, self.step)
                self.steps += self.trials >= self.certified
        if self.local.first:
            raise self.local.first

    def result(self, wrong: Wrong | None = None) -> Finding:
        found = super().result(wrong)
        if found.at:
            sound = self.meter.first and not self.local.first and not self.has_record
            return replace(
                found, detail=found.detail + "; each step is right, but the run amplifies rounding" * bool(sound)
            )
        unsure = self.trials - self.certified - self.steps
        steps = f"all steps but {unsure:,} are" if unsure > 0 else "each step is"
        key = "" if (key := next(iter(self.job.entries)).trial.get("key")) is None else f" of key {key}"
        detail = (
            f"not certified after the first {self.certified:,} trials{key}: from there {steps} certified from the "
            f"run's own state, and the run agrees at {(self.precision + 1) // 2} and {self.precision} digits"
        )
        return replace(found, status=AGREES, detail=detail) if found.status == CERTIFIED else found

    @property
    def has_record(self) -> bool:
        return next(iter(self.job.entries)).recorded is not None
