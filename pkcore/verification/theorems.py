"""The learner's total loss against each of its bounds: at the end, and at each doubling of the run."""

import math

from pkcore.errors import DataError, OutOfRange
from pkcore.guarantees import Guarantees
from pkcore.hindsight import Bound
from pkcore.numbers.intervals import Intervals
from pkcore.numbers.multiprecision import Multiprecision
from pkcore.protocols import Backend, Scalar
from pkcore.verification.accuracy import enclosed, shown
from pkcore.verification.findings import FAILED, PASSED, SKIPPED, Finding, Place
from pkcore.verification.job import RESUMED, Job


def theorems(job: Job) -> list[Finding]:
    if job.start:
        return [Finding("theorems", SKIPPED, RESUMED)]
    try:
        return followed(job, None)
    except (OutOfRange, DataError):  # the bounds have left the range of doubles
        return followed(job, Multiprecision(job.places))


def followed(job: Job, S: Backend | None) -> list[Finding]:
    model, trials, key = job.model(), 0, None
    guarantees = Guarantees(model if S is None else job.model(S), job.terms.theorem, job.terms.rule)
    findings: dict[str, Finding] = {}

    def judge(place: Place) -> None:
        loss, bounds = model.summary(key, regret=False).loss, guarantees.bounds()
        if S is None and not all(abs(bound.value or 0) < math.inf for bound in bounds):
            raise OutOfRange
        with Intervals(job.places + 10).scope():
            found = {bound.name: judged(job, bound, loss, trials, place) for bound in bounds}
        failed = {name: each for name, each in findings.items() if each.status == FAILED}
        findings.clear()
        findings.update(found | failed)

    place = Place(0, "")
    for entry, answer in job.replay("theorems", model) if guarantees.theorem else ():
        guarantees.observe(entry.trial)
        trials, key, place = trials + 1, entry.trial.get("key"), entry.place(answer["t"])
        if trials >= 16 and trials.bit_count() == 1:
            judge(place)
    judge(place)
    return list(findings.values())


def judged(job: Job, bound: Bound, loss: Scalar, trials: int, place: Place) -> Finding:
    if bound.value is None:
        return Finding(bound.name, SKIPPED, bound.note)
    total, most = enclosed(loss).mid(), enclosed(bound.value).mid()
    excess = abs(total - most) if bound.equality else total - most
    holds = excess <= enclosed(job.terms.tolerance) * abs(total).max(1 if bound.equality else 0)
    L, B = (float(x) if abs(float(x)) < math.inf else None for x in (total, most))
    sign = ("=" if holds else "≠") if bound.equality else "≤" if holds else ">"
    slack = f", with a slack of {shown(most - total, 6)}" if excess <= 0 else " within the tolerance"
    slack = slack if holds and not bound.equality else ""
    key = "" if place.key is None or not holds else f", for key {place.key}"
    detail = f"loss {shown(total, 9)} {sign} {shown(most, 9)}{slack}, {bound.note}{key}"
    return Finding(bound.name, PASSED if holds else FAILED, detail, trials, None if holds else place, loss=L, bound=B)
