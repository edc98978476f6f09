"""Draws a sketch. Graphviz places boxes of the right sizes, and never sees a name; matplotlib writes the names."""

import math
from functools import partial
from typing import Any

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

WHOLE, EXCERPTS, MAPPED, CROWD, FAINT, MARGIN = 60, (20, 12, 6), 10_000, 30, 0.005, 8
HALO = {"boxstyle": "round,pad=0.1", "fc": "white", "lw": 0, "alpha": 0.85}
SHADES = LinearSegmentedColormap.from_list("flow", [PALE, "#6f9fd3", BLUE])


def drawing(sketch: Sketch, edges: int | None, room: float = 1) -> Panel:
    """That many `edges`; by default, as many as fit into `room` times the width of a page."""
    if edges is not None and not 1 <= edges <= limits.DRAWN_EDGES:
        raise UsageError(f"--edges must be from 1 to {limits.DRAWN_EDGES}")
    if len(sketch.tails) > (edges or WHOLE * room * (2.5 if sketch.mesh else 1)):
        if edges is None and (panel := overview(sketch)):
            return panel
        entire = sketch
        for count in [edges] if edges else EXCERPTS:
            sketch = excerpt(entire, edges or int(count * room))
            if edges or max(np.divide(size_of(laid_out(sketch)), (1.2 * WIDTH, 5))) < 72 * room:
                break
    laid = laid_out(sketch)
    if size_of(laid)[0] > 1.5 * 72 * WIDTH * room and size_of(upright := laid_out(sketch, "TB"))[1] < 2 * 72 * WIDTH:
        laid = min(laid, upright, key=lambda laid: size_of(laid)[0])
    width, height = size_of(laid)
    return Panel("Graph", note_on(sketch), width / 72, height / 72, partial(draw, sketch, laid))


def note_on(sketch: Sketch) -> str:
    return f"Each edge shows how often {sketch.taken}. " * (not np.isnan(sketch.flows).all()) + sketch.note


def shares(sketch: Sketch) -> Any:
    """How bold each edge is, from 0 to 1."""
    flows = np.nan_to_num(sketch.flows)
    return flows / (max(flows.max(), flows.max() ** 0.5) or 1)


def tangled(sketch: Sketch) -> bool:
    return sketch.mesh and len(sketch.tails) > CROWD


def edge_texts(sketch: Sketch) -> list[str]:
    """In a tangle, only for the edges that stand out."""
    flows = np.nan_to_num(sketch.flows)
    least = max(FAINT, np.sort(flows)[-CROWD // 2] * 1.001) if tangled(sketch) else 0

    def text(e: int, flow: float) -> str:
        if sketch.labels[e] == GAP:
            return "…"
        amount = "" if math.isnan(flow) else f"{flow:.2f}" if flow < 10 else number(flow, 3)
        return "" if flow < least else ": ".join(filter(None, [legible(sketch.word(e), 24), amount]))

    return [text(e, flow) for e, flow in enumerate(sketch.flows.tolist())]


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
        graph.add_node(v, label="", shape=shape, fixedsize="true", width=width / 72, height=height / 72)
    for e, (text, share) in enumerate(zip(edge_texts(sketch), shares(sketch), strict=True)):
        room = (
            f'<<table border="0" fixedsize="true" width="{width_of(text) + 8:.0f}" height="15"><tr><td/></tr></table>>'
        )
        label = {"label": room.replace("<td/>", "<td></td>")} if text else {}
        graph.add_edge(sketch.tails[e], sketch.heads[e], key=e, arrowsize=0.7, weight=1 + int(9 * share), **label)
    if tangled(sketch):
        graph.graph_attr.update(overlap="false", sep="+14", splines="line")
        for edge in graph.edges():
            edge.attr.update(weight=1, len=0.9 + len(sketch.tails) / len(graph) / 5)
    graph.layout("neato" if tangled(sketch) else "dot")
    return graph


def size_of(laid: Any) -> tuple[float, float]:
    _, _, width, height = map(float, laid.graph_attr["bb"].split(","))
    return width + 2 * MARGIN, height + 2 * MARGIN


def point(text: str) -> Any:
    return np.array(text.split(",")[-2:], float)


def draw(sketch: Sketch, laid: Any, figure: Any) -> None:
    (width, height), axes = size_of(laid), figure.add_axes((0, 0, 1, 1))
    room = figure.bbox.size * 72 / figure.dpi
    scale = min(1, room[0] / width, room[1] / height)
    (left, right), (low, high) = (
        np.array([-1, 1]) * side / scale / 2 + size / 2 - MARGIN
        for side, size in zip(room, (width, height), strict=True)
    )
    axes.set(xlim=(left, right), ylim=(low, high))
    axes.set_axis_off()
    write = partial(axes.text, ha="center", va="center_baseline", size=FONT * scale, zorder=4)
    for e, (text, share) in enumerate(zip(edge_texts(sketch), shares(sketch), strict=True)):
        edge, kind = laid.get_edge(sketch.tails[e], sketch.heads[e], key=e).attr, sketch.labels[e]
        colour = GREY if np.isnan(sketch.flows[e]) else SHADES(share**0.5)
        tip, *curve = map(point, edge["pos"].replace("\\\n", "").split())
        dashes = {GAP: ":", EPSILON: "--"}.get(kind, "-")
        path, order = Path(curve, [Path.MOVETO, *[Path.CURVE4] * (len(curve) - 1)]), 1 + share
        axes.add_artist(PathPatch(path, fill=False, ec=colour, lw=(0.7 + 3.5 * share) * scale, ls=dashes, zorder=order))
        across = (tip - curve[-1])[::-1] * (1, -1) * (0.3 + 0.35 * share)
        axes.add_artist(Polygon([tip, curve[-1] + across, curve[-1] - across], fc=colour, lw=0, zorder=order))
        if text:
            ink = INK if share >= FAINT or np.isnan(sketch.flows[e]) else GREY
            write(*point(edge["lp"]), text, color=ink, bbox=HALO if tangled(sketch) else None)
    for node in laid.nodes():
        size, centre = np.array([node.attr["width"], node.attr["height"]], float) * 72, point(node.attr["pos"])
        end, style = int(node) in (sketch.source, sketch.sink), f"round,pad=0,rounding_size={size[1] / 2}"
        look: Any = {"fc": INK if end else "white", "ec": INK, "lw": 0.8 * scale, "zorder": 3}
        axes.add_artist(FancyBboxPatch(tuple(centre - size / 2), size[0], size[1], boxstyle=style, **look))
        write(*centre, vertex_text(sketch, int(node)), color="white" if end else INK)


def overview(sketch: Sketch) -> Panel | None:
    """A lattice without names as a whole, with each vertex at its distance from the source."""
    if sketch.vertices or sketch.sink is None:
        return None
    layer = sketch.forward[0]
    order = np.argsort(layer, kind="stable")[: np.count_nonzero(layer < FAR)]
    sizes = np.bincount(layer[order])
    if len(sizes) < 6 or np.median(sizes) < 3:
        return None
    places, middles = np.zeros((len(layer), 2)), np.repeat(np.cumsum(sizes) - (sizes + 1) / 2, sizes)
    places[order] = np.stack([layer[order], middles - np.arange(len(order))], axis=1)
    part = sketch.only(heaviest(np.nan_to_num(sketch.flows), MAPPED)[::-1])
    share, boldest = shares(part), np.clip(200 / len(sizes), 1, 4)

    def draw(figure: Any) -> None:
        axes, lines = figure.add_axes((0, 0, 1, 1)), np.stack([places[part.tails], places[part.heads]], axis=1)
        look = {"colors": SHADES(share**0.5), "linewidths": boldest * (0.1 + share**0.5), "capstyle": "round"}
        axes.add_collection(LineCollection(list(lines), rasterized=len(lines) > 1000, **look))
        for v, text in ((sketch.source, "s"), (sketch.sink, "t")):
            axes.text(*places[v], text, ha="center", va="center", color="white", bbox={"boxstyle": "circle", "fc": INK})
        axes.update_datalim(places)
        axes.margins(0.03)
        axes.autoscale_view()
        axes.set_axis_off()

    note = note_on(sketch) + f"The {MAPPED:,} heaviest of {len(sketch.tails):,} edges are shown." * (
        len(sketch.tails) > MAPPED
    )
    return Panel("Graph", note, WIDTH, 5, draw)
