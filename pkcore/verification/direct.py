"""Direct against indirect: the same learner, with one weight for each path in place of the sweeps."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from pkcore import build
from pkcore.errors import DataError, UsageError
from pkcore.hindsight import Hindsight
from pkcore.model import Model
from pkcore.numbers.intervals import Intervals
from pkcore.verification.accuracy import Flipped, Meter
from pkcore.verification.enumerated import Enumerated
from pkcore.verification.findings import FAILED, PASSED, SKIPPED, Finding, Place, Wrong
from pkcore.verification.job import RESUMED, Job
from pkcore.verification.walks import walks_of

CHECK = "direct"
PATHS, STEPS = 2000, 2_000_000
"""Unless this check is asked for by name: the most paths, and the most of their edges over all trials."""
MOST_EDGES = 5_000_000


def direct(job: Job, until: Place | None = None) -> Iterator[Finding]:
    """From `until` on, the run is known to be wrong."""
    engine = job.template.engine
    graph = job.template.given if job.template.settings["open_names"] else engine.given
    if job.start:
        yield Finding(CHECK, SKIPPED, RESUMED)
    elif (walks := walks_of(graph)) is None:
        yield Finding(CHECK, SKIPPED, "this graph does not list its paths")
    elif graph.cyclic:
        yield Finding(CHECK, SKIPPED, "the graph has cycles, and so endless paths")
    elif (count := how_many(job)) * graph.longest > MOST_EDGES:
        yield Finding(CHECK, SKIPPED, f"the paths are too many to list: together they may pass {MOST_EDGES:,} edges")
    elif count > PATHS and not job.terms.chosen:
        yield Finding(CHECK, SKIPPED, f"the graph has more than {PATHS:,} paths; --checks direct lifts that limit")
    else:
        plan = Enumerated(graph, walks, list(walks.paths()))
        found, flipped = compared(job, plan, "mp", until)
        if flipped:  # perhaps by the rounding of a tie in mpmath
            with suppress(UsageError):
                found = min(found, compared(job, plan, "exact", until)[0], key=lambda each: each.status == FAILED)
        yield found


def how_many(job: Job) -> float:
    """Roughly: an exact count may have millions of digits."""
    return round(math.exp(min(Hindsight(job.template.engine.given, build.backend()).ln_N, 100)))


def compared(job: Job, plan: Enumerated, backend: str, until: Place | None) -> tuple[Finding, bool]:
    """And whether it ended at a decision."""
    run, trials, wrong = job.model(), 0, None
    settings: dict[str, Any] = job.template.settings | {"backend": backend, "digits": job.places + 10, "as_tree": False}
    model = Model(plan.in_place(), **settings)
    plan.used, members = False, len(run.engine.learner.members())
    fields = ["loss", *{"prediction"} & {*run.engine.fields.answers}]
    fields += ["weights", "marginals", "entropy"][: 0 if not members else 3 if members == 1 else 2]
    most = None if job.terms.chosen else max(10, STEPS // (sum(map(len, plan.paths)) + 20) // max(1, members))
    with Intervals(job.places + 20).scope():
        meter = Meter(job, source="the sum over the paths")
        for entry, answer in job.replay(CHECK, run, fields):
            if trials == most or (until and entry.order >= until.order) or meter.first or run.engine.fields.graph:
                break
            try:
                if isinstance(true := job.tried(model, entry, fields), DataError):
                    raise Wrong(entry.place(answer["t"]), f"with one weight per path, {true}")
                meter.compare(entry.place(answer["t"]), entry.trial, answer, true)
            except Wrong as error:
                wrong = error
                break
            trials += 1
        found = meter.finding(
            CHECK, PASSED, f"{sum(plan.copies):,} paths, each with a weight of its own", trials, wrong
        )
    if not (plan.used or found.at):
        why = "no trial is left to compare" if until and not trials else "the learner runs no sweep on this graph"
        return Finding(CHECK, SKIPPED, why), False
    if trials == most and len(job.entries) > trials:
        found = replace(found, detail=f"{found.detail}; --checks direct takes every trial")
    return found, isinstance(wrong, Flipped)
