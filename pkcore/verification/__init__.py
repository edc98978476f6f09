"""Proves that a run was right, or shows where it was not."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple

from pkcore import limits
from pkcore.errors import DataError, UsageError, suggestion
from pkcore.guarantees import Guarantees
from pkcore.learning.answers import AFTER, BEFORE
from pkcore.learning.instance import Factory
from pkcore.model import Model
from pkcore.numbers.literals import rational
from pkcore.verification.digits import digits
from pkcore.verification.direct import direct
from pkcore.verification.findings import SKIPPED, BadTrial, Finding, Verdict, merged
from pkcore.verification.invariants import invariants
from pkcore.verification.job import Answer, Job, Terms, Watch, unwatched
from pkcore.verification.log import Line, Log, Part
from pkcore.verification.theorems import theorems

CHECKS = ("digits", "invariants", "direct", "theorems")
MOST_DIGITS = 1000


class Outcome(NamedTuple):
    """Of one key."""

    findings: list[Finding]
    skipped: int
    bad: BadTrial | None = None


def checked(job: Job) -> Outcome:
    findings: list[Finding] = []
    try:
        if "digits" in job.terms.checks:
            findings += digits(job)
        until = findings[0].at if findings and next(iter(job.entries)).recorded is None else None
        for name, check in {
            "invariants": invariants,
            "direct": lambda job: direct(job, until),
            "theorems": theorems,
        }.items():
            findings += check(job) if name in job.terms.checks else ()
    except BadTrial as bad:  # one that the digits have found to be refused wrongly ends the other checks
        if not (findings and findings[0].at and findings[0].at.order <= bad.place.order):
            return Outcome([], 0, bad)
        findings += [Finding(name, SKIPPED, f"the run stops at {bad.place}") for name in undone(job, findings)]
    return Outcome(findings, job.skipped)


def undone(job: Job, findings: list[Finding]) -> list[str]:
    return [name for name in job.terms.checks if name not in {finding.check for finding in findings}]


Spread = Callable[[Model, Terms, Iterable[Part]], Iterable[Outcome]]
"""Checks the keys elsewhere, and gives their outcomes in order."""


@dataclass
class Verifier:
    """The run starts from `model`, which stays as it is."""

    model: Model
    emit: Collection[str] | None = None
    every: int = 1
    top: int | None = None
    tolerance: Any = None
    max_digits: int | None = None
    checks: Sequence[str] | None = None
    rule: Sequence[str] | None = None
    theorem: str | None = None
    skip: bool = False

    def __post_init__(self) -> None:
        own = getattr(self.model.engine.origin, "digits", None)
        try:
            default = Fraction(1, 10 ** max(1, own - 2) if own else 10**9)
            self.tolerance = default if self.tolerance is None else rational(self.tolerance)
        except DataError as error:
            raise UsageError(f"--tolerance: {error}") from None
        if not Fraction(1, 10 ** (limits.DIGITS // 2)) <= self.tolerance < 1 and self.tolerance != default:
            raise UsageError(f"--tolerance must be below 1, and at least 1e-{limits.DIGITS // 2}")
        self.max_digits = self.max_digits or min(max(MOST_DIGITS, 4 * (own or 0)), limits.DIGITS)
        if not 1 <= self.max_digits <= limits.DIGITS:
            raise UsageError(f"--max-digits must be between 1 and {limits.DIGITS:,}")
        for name in [""] if self.checks is not None and not self.checks else self.checks or ():
            if name not in CHECKS:
                raise UsageError(f"there is no check {name!r}; {suggestion(name, CHECKS)}")
        self.model.engine.chosen(self.emit, self.every, self.top)
        Guarantees(self.model, self.theorem, self.rule)  # which refuses what does not suit the learner

    def verdict(
        self,
        lines: Iterable[Line],
        answers: Iterable[Answer] | None = None,
        key_field: str | None = None,
        watch: Watch = unwatched,
        spread: Spread | None = None,
    ) -> Verdict:
        if answers is not None and "digits" not in (self.checks or CHECKS):
            raise UsageError("it is the check of digits that reads --against; add it to --checks")
        with closing(Log(self.model, self.skip, key_field)) as log:
            log.fill(lines, answers)
            terms, keys, trials = self.terms(log, answers is not None), len(log), sum(map(len, log))
            findings, bad = list(filter(None, [log.misfit])), list(filter(None, [log.bad]))
            local = (
                checked(Job(self.model, terms, part, part.start, watch if keys == 1 else unwatched)) for part in log
            )
            outcomes = spread(self.model, terms, log) if spread else local
            for outcome in watch("keys", outcomes, keys) if keys > 1 else outcomes:
                findings, trials = merged([*findings, *outcome.findings]), trials - outcome.skipped
                bad = sorted(filter(None, [*bad, outcome.bad]), key=lambda each: each.place.order)[:1]
        if bad:
            raise DataError(f"{bad[0].place.where}: {bad[0].why}")
        for name in CHECKS:
            if name not in terms.checks or (not keys and not (name == "digits" and log.misfit)):
                findings.append(
                    Finding(name, SKIPPED, "there are no trials" if name in terms.checks else "not asked for")
                )
        findings = merged(findings)
        return Verdict(trials, sorted(findings, key=lambda each: [*CHECKS[:3], each.check].index(each.check)))

    def terms(self, log: Log, recorded: bool) -> Terms:
        emit = self.emit
        if recorded and emit is None:
            emit = [field for field in BEFORE + AFTER if field in log.fields]
        wanted, checks = self.model.engine.chosen(emit, self.every, self.top), self.checks or CHECKS
        limit, names = self.max_digits or MOST_DIGITS, log.gate.names_met()
        return Terms(
            wanted, self.tolerance, limit, checks, bool(self.checks), self.skip, self.rule, self.theorem, names
        )


def verify(
    graph: Any,
    learner: str | Factory,
    trials: Iterable[Mapping[str, Any]],
    against: Iterable[Answer] | None = None,
    **options: Any,
) -> Verdict:
    """Check a run over these trials, each as `Model.learn` takes it; or the answers `against`, each as it gives them.

    The options are `Model`'s, and emit, every, top, tolerance, max_digits, checks, rule, theorem and skip.

    >>> verify("experts:n=2", "bayes", [{"factor": [1, 0.5]}])["digits"].status
    'certified'
    """
    own = {name: options.pop(name) for name in list(options) if name in Verifier.__annotations__}
    return Verifier(Model(graph, learner, **options), **own).verdict(numbered(trials), against)


def numbered(trials: Iterable[Mapping[str, Any]]) -> Iterator[Line]:
    for row, trial in enumerate(trials):
        yield f"row {row}", {"for" if name == "for_" else name: value for name, value in trial.items()}
