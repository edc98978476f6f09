"""Direct against indirect: the same learner, with one weight for each path in place of the sweeps."""

import math
from contextlib import suppress
from typing import Any, NamedTuple

from pkcore import build
from pkcore.errors import DataError, UsageError
from pkcore.hindsight import Hindsight
from pkcore.model import Model
from pkcore.numbers.intervals import Intervals
from pkcore.verification.accuracy import Meter, WrongDecision
from pkcore.verification.enumerated import Enumerated
from pkcore.verification.findings import FAILED, PASSED, SKIPPED, Finding, Place, Wrong
from pkcore.verification.job import RESUMED, Job
from pkcore.verification.walks import walks_of

CHECK = "direct"
PATHS, WORK = 2000, 2_000_000
"""Unless this check is asked for by name: the most paths, and the most of their edges over all trials."""
MOST_EDGES = 5_000_000


class Comparison(NamedTuple):
    finding: Finding
    wrong_decision: bool = False


def check_direct(job: Job, until: Place | None = None) -> Finding:
    """From `until` on, the run is known to be wrong."""
    graph = job.template.given if job.template.settings["open_names"] else job.template.engine.given
    if why := obstacle(job):
        return Finding(CHECK, SKIPPED, why)
    if (walks := walks_of(graph)) is None:
        return Finding(CHECK, SKIPPED, "this graph does not list its paths")
    if why := too_large(job):
        return Finding(CHECK, SKIPPED, why)
    plan = Enumerated(graph, walks, list(walks.paths()))
    finding, wrong_decision = compare(job, plan, "mp", until)
    if wrong_decision:  # mpmath may be the one that rounded a tie
        with suppress(UsageError):
            if (exact := compare(job, plan, "exact", until).finding).status != FAILED:
                return exact
    return finding


def obstacle(job: Job) -> str | None:
    if job.start:
        return RESUMED
    return "the learner runs on a graph of its own" if job.template.engine.fields.graph else None


def too_large(job: Job) -> str | None:
    graph = job.template.engine.given
    if graph.cyclic:
        return "the graph has cycles, and so endless paths"
    count = round(math.exp(min(Hindsight(graph, build.backend()).ln_N, 100)))  # an exact one may have a million digits
    if count * graph.longest > MOST_EDGES:
        return f"the paths are too many to list: together they may pass {MOST_EDGES:,} edges"
    if count > PATHS and not job.settings.unlimited:
        return f"the graph has more than {PATHS:,} paths; --checks direct lifts that limit"
    return None


def compare(job: Job, plan: Enumerated, backend: str, until: Place | None) -> Comparison:
    settings: dict[str, Any] = job.template.settings | {"backend": backend, "digits": job.digits + 10, "as_tree": False}
    run, direct = job.new_model(), Model(plan.in_place(), **settings)
    direct.select(job.key)
    fields, most, trials, wrong = numeric_fields(run), most_trials(job, plan), 0, None
    plan.used = False
    with Intervals(job.digits + 20).scope():
        meter = Meter(job, source="the sum over the paths")
        try:
            for entry, answer in job.replay(CHECK, run, fields):
                if trials == most or meter.first or (until and entry.order >= until.order):
                    break
                place, true = entry.place(answer["t"]), job.attempt(direct, entry, fields)
                if isinstance(true, DataError):
                    raise Wrong(place, f"with one weight per path, {true}")
                meter.compare(place, entry.trial, answer, true)
                trials += 1
        except Wrong as error:
            wrong = error
        detail = f"{sum(plan.copies):,} paths, each with a weight of its own"
        if trials == most and trials < len(job.entries):
            detail += "; --checks direct takes every trial"
        finding = meter.finding(CHECK, PASSED, detail, trials, wrong)
    if plan.used or finding.status == FAILED:
        return Comparison(finding, isinstance(wrong, WrongDecision))
    why = "no trial is left to compare" if until and not trials else "the learner runs no sweep on this graph"
    return Comparison(Finding(CHECK, SKIPPED, why))


def numeric_fields(model: Model) -> list[str]:
    fields = ["prediction", "loss"] if "prediction" in model.fields.answers else ["loss"]
    if members := len(model.engine.learner.members()):
        fields += ["weights", "marginals", "entropy"] if members == 1 else ["weights", "marginals"]
    return fields


def most_trials(job: Job, plan: Enumerated) -> int | None:
    if job.settings.unlimited:
        return None
    members, edges = len(job.template.engine.learner.members()), sum(map(len, plan.paths))
    return max(10, WORK // (edges + 20) // max(1, members))
