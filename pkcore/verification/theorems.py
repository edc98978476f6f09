"""The learner's total loss against each of its bounds: at the end, and at each doubling of the run."""

import math
from typing import Any

from pkcore.errors import DataError, OutOfRange
from pkcore.guarantees import Guarantees
from pkcore.hindsight import Bound
from pkcore.numbers.intervals import Intervals
from pkcore.numbers.multiprecision import Multiprecision
from pkcore.protocols import Backend, Scalar
from pkcore.verification.accuracy import enclosed, shown
from pkcore.verification.findings import FAILED, PASSED, SKIPPED, Finding, Place
from pkcore.verification.job import RESUMED, Job

CHECK = "theorems"


def check_theorems(job: Job) -> list[Finding]:
    if job.start:
        return [Finding(CHECK, SKIPPED, RESUMED)]
    try:
        return follow_bounds(job, None)
    except (OutOfRange, DataError):  # the bounds have left the range of doubles
        return follow_bounds(job, Multiprecision(job.digits))


def follow_bounds(job: Job, S: Backend | None) -> list[Finding]:
    """They are computed in `S`, or else in the run's own backend. A bound that has failed once stays failed."""
    run, trials, place = job.new_model(), 0, Place(0, "")
    guarantees = Guarantees(run if S is None else job.new_model(S), job.settings.theorem, job.settings.rule)
    failed: dict[str, Finding] = {}

    def judge_all() -> dict[str, Finding]:
        loss, bounds = run.summary(job.key, regret=False).loss, guarantees.bounds()
        if S is None and not all(abs(bound.value or 0) < math.inf for bound in bounds):
            raise OutOfRange
        with Intervals(job.digits + 10).scope():
            return {bound.name: judge(job, bound, loss, trials, place) for bound in bounds} | failed

    for entry, answer in job.replay(CHECK, run) if guarantees.theorem else ():
        guarantees.observe(entry.trial)
        trials, place = trials + 1, entry.place(answer["t"])
        if trials >= 16 and trials.bit_count() == 1:
            failed = {name: finding for name, finding in judge_all().items() if finding.status == FAILED}
    return list(judge_all().values())


def judge(job: Job, bound: Bound, loss: Scalar, trials: int, place: Place) -> Finding:
    if bound.value is None:
        return Finding(bound.name, SKIPPED, bound.note)
    L, B, tolerance = enclosed(loss).mid(), enclosed(bound.value).mid(), enclosed(job.settings.tolerance)
    if bound.equality:
        holds = abs(L - B) <= tolerance * abs(L).max(1)
        relation = f"{'=' if holds else '≠'} {shown(B, 9)}"
    elif L <= B:
        holds, relation = True, f"≤ {shown(B, 9)}, with a slack of {shown(B - L, 6)}"
    else:
        holds = tolerance * abs(L) >= L - B
        relation = f"≤ {shown(B, 9)} within the tolerance" if holds else f"> {shown(B, 9)}"
    detail = f"loss {shown(L, 9)} {relation}, {bound.note}"
    if not holds:
        return Finding(bound.name, FAILED, detail, trials, place, loss=double(L), bound=double(B))
    detail += "" if job.key is None else f", for key {job.key}"
    return Finding(bound.name, PASSED, detail, trials, loss=double(L), bound=double(B))


def double(x: Any) -> float | None:
    return float(x) if math.isfinite(float(x)) else None
