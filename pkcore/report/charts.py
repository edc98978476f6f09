"""The panels that show a history: losses, and weights over time."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.ticker import EngFormatter, MaxNLocator

from pkcore.protocols import Array
from pkcore.report.history import Point, heaviest
from pkcore.report.style import BLUE, GREY, ORANGE, WIDTH, Panel, legible, number

LINES, ROWS = 8, 20
"""The most inputs that are drawn as lines, and as a heat map."""
WINDOWS = 64
COLOURS = BLUE, ORANGE, "#2a9d6f", "#a23b8f", "#d9a400", "#4cb5e0", "#7a4b2a", GREY
HEAT = LinearSegmentedColormap.from_list("heat", ["#f7f9fc", "#8db8e2", BLUE, "#0b2447"]).with_extremes(bad="#ddd")


def losses(points: Sequence[Point], mistakes: bool) -> Panel:
    columns = [(point.trials, point.with_feedback, point.loss, point.best, point.bound) for point in points]
    t, with_feedback, loss, best, bound = np.array(columns, float).T
    has_regret = not np.isnan(best[-1])

    def draw(figure: Any) -> None:
        axes = figure.subplots(1, 3 if has_regret else 2)
        figure.subplots_adjust(left=0.07, right=0.965, bottom=0.14, top=0.91, wspace=0.24)
        curves(axes[0], "Mistakes" if mistakes else "Total loss", t, loss, best, bound)
        if has_regret:
            axes[1].axhline(0, color=GREY, lw=0.6)
            curves(axes[1], "Regret", t, loss - best, None, bound - best)
        ends = window_ends(with_feedback)
        axes[-1].stairs(np.diff(loss[ends]) / np.diff(with_feedback[ends]), t[ends], baseline=None, color=BLUE, lw=1.4)
        axes[-1].set_title("Mistakes per trial" if mistakes else "Loss per trial")
        for each in axes:
            over_trials(each, t)

    note = "At each trial, the best fixed path is the best for the trials so far." if has_regret else ""
    return Panel("Loss", note, WIDTH, 3.3, draw)


def window_ends(with_feedback: Array) -> Array:
    """The points between which the loss is averaged."""
    distinct = np.unique(with_feedback, return_index=True)[1]
    ends = np.append(distinct[: -1 : math.ceil(len(distinct) / WINDOWS)], len(with_feedback) - 1)
    sizes = np.diff(with_feedback[ends])
    if len(sizes) > 1 and sizes[-1] < sizes[-2] / 2:  # a short last window would be noisy
        return np.delete(ends, -2)
    return ends


def curves(axes: Any, title: str, t: Array, learner: Array, best: Array | None, bound: Array) -> None:
    """Points that are NaN are left out."""
    for label, values, colour, order in (("learner", learner, BLUE, 3), ("best fixed path", best, ORANGE, 2.5)):
        if values is not None and (known := ~np.isnan(values)).any():
            axes.plot(t[known], values[known], color=colour, lw=1.6, label=ending(label, values), zorder=order)
    if (known := ~np.isnan(bound)).sum() > 1:
        low, high = axes.get_ylim()
        loose = bound[known].max() > high + 4 * (high - low)  # to show all of it would flatten the rest
        label = ending("bound", bound) + (" (above)" if loose else "")
        axes.plot(t[known], bound[known], color=GREY, lw=1.2, ls="--", label=label, scaley=not loose)
        if loose:
            axes.set_ylim(low, high)
    axes.set_title(title)
    if axes.get_legend_handles_labels()[0]:
        axes.legend(loc="best", frameon=True, edgecolor="none")


def ending(label: str, values: Array) -> str:
    return label if np.isnan(values[-1]) else f"{label}: {number(values[-1], 5)}"


def over_trials(axes: Any, t: Array, grid: bool = True) -> None:
    axes.set(xlabel="trials", xlim=(t[0], max(t[-1], t[0] + 1)), axisbelow=True)
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.grid(grid)


def weights(points: Sequence[Point], inputs: Sequence[str]) -> Panel:
    met, table, unknown = tabulated(points, len(inputs))
    # An input is shown if it is heavy at the end, was heavy on the way, or changed much.
    change = np.where(unknown.any(axis=1), 0, table.std(axis=1))
    chosen = heaviest(table[:, -1] + table.mean(axis=1) + 3 * change, ROWS)
    if len(inputs) > ROWS:
        chosen = chosen[table[chosen].max(axis=1) >= table.max() / 100]
    table[unknown] = np.nan
    t, names = np.array([point.trials for point in points]), [legible(inputs[i], 24) for i in met[chosen].tolist()]
    note = "How often a drawn path reads each input."
    if len(names) < len(inputs):
        note += f" Of {len(inputs):,}, these weigh or change most."
    draw, height = (lines, 3.0) if len(names) <= LINES else (heat, 0.7 + 0.18 * len(names))
    return Panel("Weights over time", note, WIDTH, height, partial(draw, t, table[chosen], names))


def tabulated(points: Sequence[Point], inputs: int) -> tuple[Array, Array, Array]:
    """The inputs that any point has kept; their marginals, with a column for each point; and which are unknown.

    A marginal that was not kept is below all that were. It counts as 0 if even those are too small to see.
    """
    met = np.unique(np.concatenate([point.at for point in points]))
    table = np.zeros((len(met), len(points)))
    for column, point in zip(table.T, points, strict=True):
        column[met.searchsorted(point.at)] = point.marginals
    least_kept = np.array([point.marginals.min() if len(point.at) < inputs else 0 for point in points])
    return met, table, (table < least_kept) & (least_kept > table.max() / 100)


def lines(t: Array, table: Array, names: list[str], figure: Any) -> None:
    axes = figure.add_axes((0.07, 0.16, 0.72, 0.8))
    widths = np.geomspace(3, 1.1, len(names))  # so that lines which coincide all show
    drawn = [axes.plot(t, row, color=c, lw=width)[0] for row, c, width in zip(table, COLOURS, widths, strict=False)]
    legend = axes.legend(drawn, ["input"] * len(names), loc="upper left", bbox_to_anchor=(1.01, 1))
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set_text(name)  # a legend would pass over a name that starts with _
    over_trials(axes, t)


def heat(t: Array, table: Array, names: list[str], figure: Any) -> None:
    left = 0.03 + 0.0075 * max(5, *map(len, names))
    bottom = 0.5 * figure.dpi / figure.bbox.height  # half an inch
    axes = figure.add_axes((left, bottom, 0.89 - left, 0.98 - bottom))
    scale = figure.add_axes((0.925, bottom, 0.012, 0.98 - bottom))
    edges = np.concatenate([t[:1], (t[1:] + t[:-1]) / 2, t[-1:]])
    mesh = axes.pcolormesh(edges, np.arange(len(names) + 1) - 0.5, table, cmap=HEAT, vmin=0, rasterized=True)
    axes.set_yticks(range(len(names)), names)
    axes.invert_yaxis()
    axes.tick_params(axis="y", length=0)
    figure.colorbar(mesh, scale).outline.set_visible(False)
    over_trials(axes, t, grid=False)
