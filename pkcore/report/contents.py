"""What a report says, in order, whatever it is then written as."""

import math
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from pkcore import jit, limits
from pkcore.errors import DataError, UsageError
from pkcore.intake.keys import name_of
from pkcore.learning.answers import Wanted
from pkcore.learning.engine import Engine
from pkcore.learning.readouts import chance
from pkcore.learning.roster import NO_KEY
from pkcore.learning.totals import Summary
from pkcore.model import Model
from pkcore.protocols import Array, Backend, Graph, Plan, Scalar, Weights
from pkcore.report import charts
from pkcore.report.drawing import ALONE, IN_REPORT, drawing
from pkcore.report.history import plain
from pkcore.report.record import Report
from pkcore.report.sketch import sketch_of
from pkcore.report.style import Panel, legible, number, styled
from pkcore.report.track import Track

COSTLIEST_KEYS, PATH_EDGES = 10, 40
RANKED_COST = 50_000
"""On a costlier graph, no heaviest paths are listed."""
Rows = list[tuple[str, str]]


class Section(NamedTuple):
    title: str
    about: str
    facts: Rows
    """Labels, and their numbers."""
    panels: list[Panel]
    heading: str
    rows: Rows
    """A table under that heading, of numbers and what they belong to."""


def contents(report: Report) -> list[Section]:
    """A section for each key that is followed and, if there are keys, one for all of them before those."""
    keys = sorted(islice(report.model.engine.shelve().keys(), limits.SUMMED_KEYS + 1))
    report.follow(keys if keys or report.tracks else [NO_KEY])  # a state may have keys that no trial had
    with styled():
        sections = [of_track(report, track) for track in report.tracks.values()]
        if list(report.tracks) != [NO_KEY]:
            sections.insert(0, of_all_keys(report, few=len(keys) <= limits.SUMMED_KEYS))
    first = sections[0]
    skipped = [("skipped lines", f"{report.skipped:,}")] if report.skipped else []
    title, about = legible(report.title or report.model.name), f"{description(report.model)}. {first.about}"
    return [first._replace(title=title, about=about, facts=first.facts + skipped), *sections[1:]]


def description(model: Model) -> str:
    graph, backend = model.graph, model.settings["backend"]
    size = f"{len(graph.edges):,} edges, {len(graph.inputs):,} inputs; " if len(graph.edges) else ""
    return f"{size}prior: {graph.prior}; arithmetic: {backend if isinstance(backend, str) else type(backend).__name__}"


def of_all_keys(report: Report, few: bool) -> Section:
    """Only a `few` keys are worth a search each, for the regret and for the costliest."""
    totals, mistakes, panels = report.model.summary(regret=few), report.model.fields.decides, []
    if report.total.with_feedback:
        panel = charts.losses(report.together.ending(report.total), mistakes)
        whole = report.total.with_feedback == totals.with_feedback
        panels.append(panel if whole else panel._replace(note="Only of the trials that this report saw."))
    about, rows = f"All keys together, then {len(report.tracks):,} of them.", costliest(report.model) if few else []
    return Section("", about, list(facts(totals, mistakes)), panels, "Keys with the most loss", rows)


def costliest(model: Model) -> Rows:
    totals = {name_of(key).decode(): model.summary(key, regret=False) for key in model.keys()}  # noqa: SIM118
    losses = {key: np.nan_to_num(plain(each.loss), nan=math.inf) for key, each in totals.items()}
    keys = sorted(totals, key=lambda key: (-losses[key], key))[:COSTLIEST_KEYS]
    return [(shown(totals[key].loss), f"{legible(key, 80)}, in {totals[key].trials:,} trials") for key in keys]


def of_track(report: Report, track: Track) -> Section:
    title = f"Key {legible(track.key.decode(), 80)}" if track.key else "Without a key"
    known, bound = list(facts(track.summary(), report.model.fields.decides)), track.bound()
    if bound.value is None:
        about = f"No bound: {bound.note}."
    else:
        about = f"Bound on the loss: {bound.name}, {bound.note}."
        known.append(("bound", shown(bound.value)))
    panels, rows = list(panels_of(report, track)), list(heaviest_paths(track.engine, report.top))
    return Section(title, legible(about), known, panels, paths_heading(track.engine), rows)


def panels_of(report: Report, track: Track) -> Iterator[Panel]:
    points, runs_on = track.points(), track.engine.graph
    if points[-1].with_feedback > points[0].with_feedback:
        yield charts.losses(points, report.model.fields.decides)
        if len(points[-1].at):
            yield charts.weights([point for point in points if len(point.at)], runs_on.inputs)
    graph = runs_on if report.model.fields.graph else report.model.graph  # a learner may bring a graph of its own
    if sketch := sketch_of(graph, runs_on, track.flows()):
        yield drawing(sketch, report.edges, IN_REPORT)


def facts(totals: Summary, mistakes: bool) -> Iterator[tuple[str, str]]:
    yield "trials", f"{totals.trials:,}"
    if totals.with_feedback != totals.trials:
        yield "with feedback", f"{totals.with_feedback:,}"
    counts = {"keys": totals.keys, "pending": totals.pending, "expired": totals.expired}
    yield from ((label, f"{count:,}") for label, count in counts.items() if count)
    yield "mistakes" if mistakes else "total loss", shown(totals.loss)
    if totals.best_loss is not None:
        yield "best fixed path", shown(totals.best_loss)
        yield "regret", shown(totals.regret)


def shown(x: Scalar) -> str:
    return format(x, ".6g") if math.isnan(plain(x)) else number(plain(x))


def paths_heading(engine: Engine) -> str:
    with jit.scope(engine.S), np.errstate(all="ignore"):
        shares = [plain(chance(engine.S, engine.learner, i)) for i in range(len(engine.learner.members()))]
    if len(shares) > 1:
        return f"Heaviest paths of one member, which has {max(shares):.0%} of the mix"
    return "Heaviest paths"


def heaviest_paths(engine: Engine, count: int) -> Iterator[tuple[str, str]]:
    if not count or not engine.learner.members() or engine.fields.decides or engine.graph.cost > RANKED_COST:
        return
    try:
        (ranked,) = engine.top(Wanted(("top",), top=count))
    except DataError:  # enclosures that overlap have no order
        return
    for path, probability in ranked:
        names = [legible(name, 40) for name in path[:PATH_EDGES]]
        if len(path) > PATH_EDGES:
            names.append(f"… ({len(path):,} edges)")
        yield f"{plain(probability):.3g}" if plain(probability) else "≈ 0", ",  ".join(names) or "ε"


def picture(graph: Graph, S: Backend, edges: int | None) -> Panel:
    """The graph alone, at its prior."""
    flows = np.zeros(len(graph.labels), S.scalar_dtype)
    if len(flows):
        with jit.scope(S), np.errstate(all="ignore"):
            jit.run(prior_flows, graph.cost, S, graph.plan, graph.start(S), flows)
    if not (sketch := sketch_of(graph, graph, flows.astype(float))):
        raise UsageError("this graph has no edges to draw")
    with styled():
        return drawing(sketch, edges, ALONE)


def prior_flows(S: Backend, G: Plan, W: Weights, out: Array) -> None:
    G.flows(S, W, out)
