"""Are the answers right? This finds an arithmetic that can tell: enclosures, then rationals, then step by step."""

from contextlib import suppress

from pkcore.errors import UsageError
from pkcore.numbers.exact import Exact
from pkcore.numbers.intervals import Intervals
from pkcore.numbers.mpfr import Mpfr
from pkcore.numbers.multiprecision import Multiprecision
from pkcore.verification.findings import FAILED, UNDECIDED, Finding
from pkcore.verification.job import Job
from pkcore.verification.replay import Replay, Stepwise

FIRST_DIGITS = 62
"""With its guard digits, 256 bits."""


def check_digits(job: Job) -> Finding:
    precision = min(max(FIRST_DIGITS, job.digits + 30), job.settings.max_digits)
    finding, tie = in_enclosures(job, precision)
    if finding.status != UNDECIDED:
        return finding
    if job.template.engine.fields.decides:
        if exact := in_rationals(job, precision):
            return exact
        if tie:  # rounding would decide it either way
            return finding
    if precision < job.digits:  # a replay that is no more precise than the run shows nothing
        return finding
    return step_by_step(job, precision, certified=finding.trials)


def in_enclosures(job: Job, precision: int) -> tuple[Finding, bool]:
    """At as many digits as the whole run needs. Also whether it stopped at a tie, where more digits got no further."""
    reached, most = -1, job.settings.max_digits
    while True:
        finding = Replay(job, Intervals, precision).finding()
        tie, reached = finding.trials == reached, finding.trials
        # Enclosures lose about as many digits on each trial.
        needed = 0 if tie or reached < 10 else precision * len(job.entries) // reached
        if finding.status != UNDECIDED or precision == most or needed > most:
            return finding, tie
        precision = min(max(2 * precision, needed * 5 // 4), most)


def in_rationals(job: Job, precision: int) -> Finding | None:
    """They decide every tie, for the learners that stay within them."""
    if job.start and job.template.engine.origin.tolerance:  # the state has been rounded
        return None
    with suppress(UsageError):
        if (finding := Replay(job, Exact, precision).finding()).status != UNDECIDED:
            return finding
    return None


def step_by_step(job: Job, precision: int, certified: int) -> Finding:
    """This replay rounds too. So where it differs from the run, one at half the precision must differ as well."""
    arithmetic = Multiprecision if job.template.engine.origin.scalar_dtype is object else Mpfr
    while True:
        replay = Stepwise(job, arithmetic, precision, certified)
        finding = replay.finding()
        if finding.status == FAILED and not replay.step_meter.first:
            again = Replay(job, arithmetic, (precision + 1) // 2).finding(until=finding.at)
            if again.at != finding.at:
                finding = replay.undecided(finding.at, "the replay differs from itself at half the precision")
        if finding.status != UNDECIDED or precision == job.settings.max_digits:
            return finding
        precision = min(2 * precision, job.settings.max_digits)
