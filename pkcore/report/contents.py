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
from pkcore.learning.readouts import chance
from pkcore.learning.roster import NO_KEY
from pkcore.learning.totals import Summary
from pkcore.protocols import Array, Backend, Graph, Plan, Scalar, Weights
from pkcore.report import charts
from pkcore.report.drawing import drawing
from pkcore.report.history import plain
from pkcore.report.record import Report
from pkcore.report.sketch import sketch_of
from pkcore.report.style import Panel, legible, number, styled
from pkcore.report.track import Track

ROOM_ALONE, PATH_EDGES, RANKED_COST = 2.5, 40, 50_000


class Section(NamedTuple):
    title: str
    about: str
    facts: list[tuple[str, str]]
    panels: list[Panel]
    heading: str
    rows: list[tuple[str, str]]
    """A table under that heading, of numbers and what they belong to."""


def contents(report: Report) -> list[Section]:
    model, keys = report.model, report.model.engine.shelve().keys
    report.follow(sorted(islice(keys(), limits.SUMMED_KEYS)) or ([] if report.tracks else [NO_KEY]))
    graph, title = model.graph, legible(report.title or model.name)
    size = f"{len(graph.edges):,} edges, {len(graph.inputs):,} inputs; " * bool(len(graph.edges))
    backend = model.settings["backend"]
    about = f"{size}prior: {graph.prior}; arithmetic: {backend if isinstance(backend, str) else type(backend).__name__}"
    skipped = [("skipped lines", f"{report.skipped:,}")] * bool(report.skipped)
    with styled():
        sections = [of_track(report, track) for track in report.tracks.values()]
        if list(report.tracks) == [NO_KEY]:
            (only,) = sections
            return [only._replace(title=title, about=f"{about}. {only.about}", facts=only.facts + skipped)]
        totals = model.summary(regret=(few := sum(1 for _ in keys()) <= limits.SUMMED_KEYS))
        points = report.together.ending(report.total)
        panels = [charts.losses(points, model.engine.fields.decides)] if report.total.with_feedback else []
        if panels and report.total.with_feedback != totals.with_feedback:
            panels = [panels[0]._replace(note="Only of the trials that this report saw.")]
        about += f". All keys together, then {len(sections):,} of them."
        known, rows = [*facts(totals, model.engine.fields.decides), *skipped], costliest_keys(report) if few else []
        return [Section(title, about, known, panels, "Keys with the most loss", rows), *sections]


def costliest_keys(report: Report) -> list[tuple[str, str]]:
    each = [(report.model.summary(key, regret=False), name_of(key).decode()) for key in report.model.keys()]  # noqa: SIM118
    each.sort(key=lambda pair: (-plain(pair[0].loss), pair[1]))
    return [(shown(totals.loss), f"{legible(key, 80)}, in {totals.trials:,} trials") for totals, key in each[:10]]


def of_track(report: Report, track: Track) -> Section:
    engine, totals, bound = track.engine, track.summary(), track.bound()
    points, known, panels = track.points(), list(facts(totals, engine.fields.decides)), []
    if bound.value is None:
        about = f"No bound: {bound.note}."
    else:
        about = f"Bound on the loss: {bound.name}, {bound.note}."
        known.append(("bound", shown(bound.value)))
    if points[-1].with_feedback > points[0].with_feedback:
        panels.append(charts.losses(points, engine.fields.decides))
        panels += [charts.weights([p for p in points if len(p.at)], engine.graph.inputs)] if len(points[-1].at) else []
    graph = engine.graph if engine.fields.graph else report.model.graph
    if sketch := sketch_of(graph, engine.graph, track.flows()):
        panels.append(drawing(sketch, report.edges))
    title = f"Key {legible(track.key.decode(), 80)}" if track.key else "Without a key"
    with jit.scope(engine.S):
        shares = [plain(chance(engine.S, engine.learner, i)) for i in range(len(engine.learner.members()))]
    heading = "Heaviest paths" + (f" of one member, which has {max(shares):.0%} of the mix" if shares[1:] else "")
    return Section(title, legible(about), known, panels, heading, list(heaviest_paths(track, report.top)))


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


def heaviest_paths(track: Track, count: int) -> Iterator[tuple[str, str]]:
    engine = track.engine
    engine.select(track.key)
    if not count or not engine.learner.members() or engine.fields.decides or engine.graph.cost > RANKED_COST:
        return
    try:
        (ranked,) = engine.top(Wanted(("top",), top=count))
    except DataError:  # enclosures that overlap have no order
        return
    for path, probability in ranked:
        names = [legible(name, 40) for name in path[:PATH_EDGES]] + [f"… ({len(path):,} edges)"] * (
            len(path) > PATH_EDGES
        )
        yield format(chance, ".3g") if (chance := plain(probability)) else "≈ 0", ",  ".join(names) or "ε"


def picture(graph: Graph, S: Backend, edges: int | None) -> Panel:
    """The graph alone, at its prior."""
    flows = np.zeros(len(graph.labels), S.scalar_dtype)
    if len(flows):
        with jit.scope(S), np.errstate(all="ignore"):
            jit.run(prior_flows, graph.cost, S, graph.plan, graph.start(S), flows)
    if not (sketch := sketch_of(graph, graph, flows.astype(float))):
        raise UsageError("this graph has no edges to draw")
    with styled():
        return drawing(sketch, edges, ROOM_ALONE)


def prior_flows(S: Backend, G: Plan, W: Weights, out: Array) -> None:
    G.flows(S, W, out)
