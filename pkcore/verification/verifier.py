"""Runs the checks on each key of a log, and gives one verdict."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple

from pkcore import limits
from pkcore.errors import DataError, UsageError, suggestion
from pkcore.guarantees import Guarantees
from pkcore.learning.answers import AFTER, BEFORE
from pkcore.model import Model, listed
from pkcore.numbers.literals import rational
from pkcore.verification.digits import check_digits
from pkcore.verification.direct import check_direct
from pkcore.verification.findings import SKIPPED, BadTrial, Finding, Verdict, merged
from pkcore.verification.invariants import check_invariants
from pkcore.verification.job import Answer, Job, Settings, Watch, unwatched
from pkcore.verification.log import KeyLog, Line, Log
from pkcore.verification.theorems import check_theorems

CHECKS = ("digits", "invariants", "direct", "theorems")
MAX_DIGITS = 1000


class Outcome(NamedTuple):
    """Of one key."""

    findings: list[Finding]
    skipped: int
    bad: BadTrial | None = None


Spread = Callable[[Model, Settings, Iterable[KeyLog]], Iterable[Outcome]]
"""Checks the keys on a cluster, and gives their outcomes in order."""


def run_checks(job: Job) -> Outcome:
    asked, findings, stop = job.settings.checks, list[Finding](), None
    try:
        if "digits" in asked:
            findings.append(check_digits(job))
            stop = findings[0].at
        if "invariants" in asked:
            findings.append(check_invariants(job))
        if "direct" in asked:  # a fault in recorded answers is none of the replay's
            findings.append(check_direct(job, until=None if job.has_record else stop))
        if "theorems" in asked:
            findings += check_theorems(job)
    except BadTrial as bad:
        if stop is None or bad.place.order < stop.order:
            return Outcome([], 0, bad)
        # The run had already gone wrong, so the trial may be sound.
        done = {finding.check for finding in findings}
        findings += [Finding(name, SKIPPED, f"the run stops at {bad.place}") for name in asked if name not in done]
    return Outcome(findings, job.skipped)


@dataclass
class Verifier:
    """The run starts from `model`, which stays as it is. The other fields are options of `pk verify`."""

    model: Model
    emit: Collection[str] | None = None
    every: int = 1
    top: int | None = None
    tolerance: Any = None
    max_digits: int | None = None
    checks: Collection[str] | None = None
    rule: Sequence[str] | None = None
    theorem: str | None = None
    skip: bool = False

    def __post_init__(self) -> None:
        digits, checks = getattr(self.model.engine.origin, "digits", None), listed(self.checks)
        self.settings = Settings(
            wanted=self.model.engine.chosen(listed(self.emit), self.every, self.top),
            tolerance=valid_tolerance(self.tolerance, digits),
            max_digits=valid_max_digits(self.max_digits, digits),
            checks=CHECKS if checks is None else valid_checks(checks),
            unlimited=checks is not None,
            skip=self.skip,
            rule=self.rule,
            theorem=self.theorem,
        )
        Guarantees(self.model, self.theorem, self.rule)  # which refuses what does not suit the learner

    def verdict(
        self,
        lines: Iterable[Line],
        answers: Iterable[Answer] | None = None,
        watch: Watch = unwatched,
        spread: Spread | None = None,
    ) -> Verdict:
        if answers is not None and "digits" not in self.settings.checks:
            raise UsageError("it is the check of digits that reads --against; add it to --checks")
        with closing(Log(self.model, self.skip)) as log:
            log.fill(lines, answers)
            settings = self.settings._replace(names=log.names())
            if answers is not None and self.emit is None:
                recorded = [field for field in BEFORE + AFTER if field in log.fields and self.offers(field)]
                settings = settings._replace(wanted=self.model.engine.chosen(recorded, self.every, self.top))
            findings, trials, bad = [log.mismatch] if log.mismatch else [], sum(map(len, log)), log.bad
            for outcome in self.outcomes(settings, log, watch, spread):
                findings, trials = merged([*findings, *outcome.findings]), trials - outcome.skipped
                bad = min(filter(None, [bad, outcome.bad]), key=lambda each: each.place.order, default=None)
            empty = not len(log)
        if bad:
            raise DataError(f"{bad.place.where}: {bad.why}")
        findings += [Finding(name, SKIPPED, "not asked for") for name in CHECKS if name not in settings.checks]
        findings += [Finding(name, SKIPPED, "there are no trials") for name in settings.checks if empty]
        return Verdict(trials, sorted(merged(findings), key=position))

    def offers(self, field: str) -> bool:
        try:
            self.model.engine.chosen([field])
        except UsageError:
            return False
        return True

    def outcomes(self, settings: Settings, log: Log, watch: Watch, spread: Spread | None) -> Iterable[Outcome]:
        """Progress is shown over the keys or, if there is only one, over its trials."""
        many = len(log) > 1

        def here() -> Iterator[Outcome]:
            for key in log:
                yield run_checks(Job(self.model, settings, key, key.start, unwatched if many else watch))

        outcomes = spread(self.model, settings, log) if spread else here()
        return watch("keys", outcomes, len(log)) if many else outcomes


def position(finding: Finding) -> int:
    """The findings of the last check are named after their bounds."""
    return CHECKS.index(finding.check if finding.check in CHECKS else "theorems")


def valid_tolerance(given: Any, digits: int | None) -> Fraction:
    if given is None:
        return Fraction(1, 10 ** (max(1, digits - 2) if digits else 9))
    try:
        tolerance = rational(given)
    except DataError as error:
        raise UsageError(f"--tolerance: {error}") from None
    if not Fraction(1, 10 ** (limits.DIGITS // 2)) <= tolerance < 1:
        raise UsageError(f"--tolerance must be below 1, and at least 1e-{limits.DIGITS // 2}")
    return tolerance


def valid_max_digits(given: int | None, digits: int | None) -> int:
    if given is None:
        return min(max(MAX_DIGITS, 4 * (digits or 0)), limits.DIGITS)
    if not 1 <= given <= limits.DIGITS:
        raise UsageError(f"--max-digits must be between 1 and {limits.DIGITS:,}")
    return given


def valid_checks(names: Collection[str]) -> Collection[str]:
    for name in names or [""]:
        if name not in CHECKS:
            raise UsageError(f"there is no check {name!r}; {suggestion(name, CHECKS)}")
    return names
