"""Draws a sketch. Graphviz places boxes of the right sizes, and never sees a name; matplotlib writes the names."""

import math
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pygraphviz
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.font_manager import FontProperties
from matplotlib.patches import FancyBboxPatch, PathPatch, Polygon
from matplotlib.path import Path
from matplotlib.textpath import text_to_path

from pkcore import limits
from pkcore.errors import UsageError
from pkcore.report.history import heaviest
from pkcore.report.sketch import EPSILON, FAR, GAP, Sketch, excerpt
from pkcore.report.style import BLUE, FONT, GREY, INK, PALE, WIDTH, Panel, legible, number

EXCERPT_EDGES = 20, 12, 6
"""Tried in turn, until an excerpt fits."""
MAP_EDGES = 10_000
TANGLE_EDGES = 30
"""A network with cycles and more edges than this is laid out by springs, and only its heaviest edges get a text."""
FAINT = 0.005
INCH, MARGIN = 72, 8
"""In points, which are Graphviz's unit."""
HALO = {"boxstyle": "round,pad=0.1", "fc": "white", "lw": 0, "alpha": 0.85}
SHADES = LinearSegmentedColormap.from_list("flow", [PALE, "#6f9fd3", BLUE])


class Room(NamedTuple):
    pages: float
    """How many page widths a drawing may take."""
    edges: int
    height: float
    """A graph is drawn whole up to so many edges, and so many inches."""


IN_REPORT, ALONE = Room(1, 60, 10), Room(2.5, 150, math.inf)


def drawing(sketch: Sketch, edges: int | None, room: Room) -> Panel:
    """Of that many edges; by default, of as many as fit."""
    if edges is not None and not 1 <= edges <= limits.DRAWN_EDGES:
        raise UsageError(f"--edges must be from 1 to {limits.DRAWN_EDGES}")
    if edges is not None:
        return laid_out_panel(excerpt(sketch, edges) if len(sketch.tails) > edges else sketch, room)
    if len(sketch.tails) <= room.edges * (2.5 if sketch.mesh else 1):
        whole = laid_out_panel(sketch, room)
        if sketch.mesh or whole.width > WIDTH / 4 or whole.height <= room.height:  # no tower of parallel edges
            return whole
    return lattice_map(sketch) or laid_out_panel(fitting_excerpt(sketch, room), room)


def fitting_excerpt(sketch: Sketch, room: Room) -> Sketch:
    for count in EXCERPT_EDGES:
        part = excerpt(sketch, int(count * room.pages))
        width, height = size_of(laid_out(part))
        if width < 1.2 * WIDTH * INCH * room.pages and height < 5 * INCH * room.pages:
            break
    return part


def laid_out_panel(sketch: Sketch, room: Room) -> Panel:
    """From left to right or, if that is far too wide, from top to bottom."""
    layout = laid_out(sketch)
    width, height = size_of(layout)
    if width > 1.5 * WIDTH * INCH * room.pages:
        upright = laid_out(sketch, "TB")
        if size_of(upright)[0] < width and size_of(upright)[1] < 2 * WIDTH * INCH:
            layout, (width, height) = upright, size_of(upright)
    return Panel("Graph", note_on(sketch), width / INCH, height / INCH, partial(draw, sketch, layout))


def note_on(sketch: Sketch) -> str:
    return sketch.note if np.isnan(sketch.flows).all() else f"Each edge shows how often {sketch.taken}. {sketch.note}"


def boldness(sketch: Sketch) -> Any:
    """Of each edge, from 0 to 1. Where all flows are small, even the largest is not at its boldest."""
    flows = np.nan_to_num(sketch.flows)
    return flows / (max(flows.max(), flows.max() ** 0.5) or 1)


def tangled(sketch: Sketch) -> bool:
    return sketch.mesh and len(sketch.tails) > TANGLE_EDGES


def edge_texts(sketch: Sketch) -> list[str]:
    least = 0.0
    if tangled(sketch):  # a little above the cut, so that edges which tie there all go without
        least = max(FAINT, np.sort(np.nan_to_num(sketch.flows))[-TANGLE_EDGES // 2] * 1.001)
    return ["" if flow < least else edge_text(sketch, e, flow) for e, flow in enumerate(sketch.flows.tolist())]


def edge_text(sketch: Sketch, e: int, flow: float) -> str:
    if sketch.labels[e] == GAP:
        return "…"
    word = legible(sketch.word(e), 24)
    if math.isnan(flow):
        return word
    amount = f"{flow:.2f}" if flow < 10 else number(flow, 3)
    return f"{word}: {amount}" if word else amount


def vertex_text(sketch: Sketch, v: int) -> str:
    if sketch.vertices is None:
        return {sketch.source: "s", sketch.sink: "t"}.get(v, "")
    return legible((sketch.captions[v] if sketch.captions else "") or sketch.vertices[v], 24)


def width_of(text: str) -> float:
    """In points."""
    return float(text_to_path.get_text_width_height_descent(text, FontProperties(size=FONT), False)[0])


def laid_out(sketch: Sketch, direction: str = "LR") -> Any:
    # The limits on Graphviz's passes keep a dense network to seconds.
    graph = pygraphviz.AGraph(
        strict=False, directed=True, rankdir=direction, nodesep=0.12, ranksep=0.25, nslimit=5, nslimit1=5, mclimit=0.5
    )
    for v in dict.fromkeys([sketch.source, *sketch.tails.tolist(), *sketch.heads.tolist()]):
        text = vertex_text(sketch, v)
        width, height = (max(20, width_of(text) + 12), 20) if text else (7, 7)
        shape = "box" if width > height else "circle"
        graph.add_node(v, label="", shape=shape, fixedsize="true", width=width / INCH, height=height / INCH)
    for e, (text, bold) in enumerate(zip(edge_texts(sketch), boldness(sketch), strict=True)):
        label = {"label": empty_label(width_of(text) + 8)} if text else {}
        graph.add_edge(sketch.tails[e], sketch.heads[e], key=e, arrowsize=0.7, weight=1 + int(9 * bold), **label)
    if tangled(sketch):
        graph.graph_attr.update(overlap="false", sep="+14", splines="line")
        for edge in graph.edges():
            edge.attr.update(weight=1, len=0.9 + len(sketch.tails) / len(graph) / 5)
    graph.layout("neato" if tangled(sketch) else "dot")
    return graph


def empty_label(width: float) -> str:
    return f'<<table border="0" fixedsize="true" width="{width:.0f}" height="15"><tr><td></td></tr></table>>'


def size_of(layout: Any) -> tuple[float, float]:
    _, _, width, height = map(float, layout.graph_attr["bb"].split(","))
    return width + 2 * MARGIN, height + 2 * MARGIN


def point(text: str) -> Any:
    """From Graphviz's x,y or, for the tip of an arrow, e,x,y."""
    return np.array(text.split(",")[-2:], float)


def draw(sketch: Sketch, layout: Any, figure: Any) -> None:
    """In the middle of the figure, and smaller if it must be."""
    size, room = np.array(size_of(layout)), figure.bbox.size * INCH / figure.dpi
    scale = min(1, *room / size)
    low, high = (size - room / scale) / 2 - MARGIN, (size + room / scale) / 2 - MARGIN
    axes = figure.add_axes((0, 0, 1, 1), xlim=(low[0], high[0]), ylim=(low[1], high[1]))
    axes.set_axis_off()
    write = partial(axes.text, ha="center", va="center_baseline", size=FONT * scale, zorder=4)
    for e, (text, bold) in enumerate(zip(edge_texts(sketch), boldness(sketch), strict=True)):
        edge, known = layout.get_edge(sketch.tails[e], sketch.heads[e], key=e).attr, not np.isnan(sketch.flows[e])
        dashes = {GAP: ":", EPSILON: "--"}.get(sketch.labels[e], "-")
        draw_arrow(axes, edge["pos"], bold, scale, SHADES(bold**0.5) if known else GREY, dashes)
        if text:
            ink = GREY if known and bold < FAINT else INK
            write(*point(edge["lp"]), text, color=ink, bbox=HALO if tangled(sketch) else None)
    for node in layout.nodes():
        is_end = int(node) in (sketch.source, sketch.sink)
        draw_box(axes, node.attr, scale, INK if is_end else "white")
        write(*point(node.attr["pos"]), vertex_text(sketch, int(node)), color="white" if is_end else INK)


def draw_arrow(axes: Any, spline: str, bold: float, scale: float, colour: Any, dashes: str) -> None:
    tip, *curve = map(point, spline.replace("\\\n", "").split())
    path, width = Path(curve, [Path.MOVETO, *[Path.CURVE4] * (len(curve) - 1)]), (0.7 + 3.5 * bold) * scale
    axes.add_artist(PathPatch(path, fill=False, ec=colour, lw=width, ls=dashes, zorder=1 + bold))
    dx, dy = tip - curve[-1]
    across = np.array([dy, -dx]) * (0.3 + 0.35 * bold)
    axes.add_artist(Polygon([tip, curve[-1] + across, curve[-1] - across], fc=colour, lw=0, zorder=1 + bold))


def draw_box(axes: Any, node: Any, scale: float, fill: str) -> None:
    (x, y), width, height = point(node["pos"]), float(node["width"]) * INCH, float(node["height"]) * INCH
    corner, style = (x - width / 2, y - height / 2), f"round,pad=0,rounding_size={height / 2}"
    axes.add_artist(FancyBboxPatch(corner, width, height, boxstyle=style, fc=fill, ec=INK, lw=0.8 * scale, zorder=3))


def lattice_map(sketch: Sketch) -> Panel | None:
    """A long and wide graph without names, as a whole: a column for each distance from the source. Or else None."""
    if sketch.vertices or sketch.sink is None:
        return None
    column = sketch.from_source.hops
    order = np.argsort(column, kind="stable")[: np.count_nonzero(column < FAR)]
    sizes = np.bincount(column[order])
    if len(sizes) < 6 or np.median(sizes) < 3:
        return None
    places, middles = np.zeros((len(column), 2)), np.repeat(np.cumsum(sizes) - (sizes + 1) / 2, sizes)
    places[order] = np.stack([column[order], middles - np.arange(len(order))], axis=1)
    part = sketch.only(heaviest(np.nan_to_num(sketch.flows), MAP_EDGES)[::-1])  # the heaviest are drawn last, on top
    note = note_on(sketch)
    if len(sketch.tails) > MAP_EDGES:
        note += f"The {MAP_EDGES:,} heaviest of {len(sketch.tails):,} edges are shown."
    return Panel("Graph", note, WIDTH, 5, partial(draw_map, part, places, np.clip(200 / len(sizes), 1, 4)))


def draw_map(sketch: Sketch, places: Any, widest: float, figure: Any) -> None:
    axes, bold = figure.add_axes((0, 0, 1, 1)), boldness(sketch) ** 0.5
    lines = list(np.stack([places[sketch.tails], places[sketch.heads]], axis=1))
    look = {"colors": SHADES(bold), "linewidths": widest * (0.1 + bold), "capstyle": "round"}
    axes.add_collection(LineCollection(lines, rasterized=len(lines) > 1000, **look))
    for v, text in ((sketch.source, "s"), (sketch.sink, "t")):
        axes.text(*places[v], text, ha="center", va="center", color="white", bbox={"boxstyle": "circle", "fc": INK})
    axes.update_datalim(places)
    axes.margins(0.03)
    axes.autoscale_view()
    axes.set_axis_off()
