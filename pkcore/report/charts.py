"""A history's curves."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.ticker import EngFormatter, MaxNLocator

from pkcore.protocols import Array
from pkcore.report.history import Point, heaviest
from pkcore.report.style import BLUE, GREY, ORANGE, WIDTH, Panel, legible, number

LINES, ROWS, WINDOWS = 8, 20, 64
COLOURS = BLUE, ORANGE, "#2a9d6f", "#a23b8f", "#d9a400", "#4cb5e0", "#7a4b2a", GREY
HEAT = LinearSegmentedColormap.from_list("heat", ["#f7f9fc", "#8db8e2", BLUE, "#0b2447"]).with_extremes(bad="#ddd")
MARGINAL = "How often a drawn path reads each input."


def losses(points: Sequence[Point], mistakes: bool) -> Panel:
    t, seen, loss, best, bound = np.array([point[:5] for point in points], float).T
    regret = not np.isnan(best[-1])

    def draw(figure: Any) -> None:
        first, *middle, last = axes = figure.subplots(1, 2 + regret)
        figure.subplots_adjust(left=0.07, right=0.965, bottom=0.14, top=0.91, wspace=0.24)
        curves(first, "Mistakes" if mistakes else "Total loss", t, {"learner": loss, "best fixed path": best}, bound)
        for each in middle:
            each.axhline(0, color=GREY, lw=0.6)
            curves(each, "Regret", t, {"learner": loss - best}, bound - best)
        ends = np.unique(seen, return_index=True)[1]
        ends = np.append(ends[: -1 : -(-len(ends) // WINDOWS)], len(t) - 1)
        if len(ends) > 2 and 2 * np.diff(seen[ends])[-1] < np.diff(seen[ends])[-2]:  # too few trials for a mean
            ends = np.delete(ends, -2)
        last.stairs(np.diff(loss[ends]) / np.diff(seen[ends]), t[ends], baseline=None, color=BLUE, lw=1.4)
        last.set_title("Mistakes per trial" if mistakes else "Loss per trial")
        for each in axes:
            over_trials(each, t)

    note = "At each trial, the best fixed path is the best for the trials so far." * regret
    return Panel("Loss", note, WIDTH, 3.3, draw)


def curves(axes: Any, title: str, t: Array, lines: dict[str, Array], bound: Array) -> None:
    for (label, values), colour in zip(lines.items(), (BLUE, ORANGE), strict=False):
        if (known := ~np.isnan(values)).any():
            axes.plot(
                t[known],
                values[known],
                color=colour,
                lw=1.6,
                label=ending(label, values),
                zorder=3 - (colour != BLUE) / 2,
            )
    if (known := ~np.isnan(bound)).sum() > 1:
        low, high = axes.get_ylim()
        loose = bound[known].max() > high + 4 * (high - low)  # it would flatten the rest
        label = ending("bound", bound) + " (above)" * int(loose)
        axes.plot(t[known], bound[known], color=GREY, lw=1.2, ls="--", label=label, scaley=not loose)
        axes.set_ylim(*(low, high) if loose else (None, None))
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
    """Of the inputs that are heaviest at the end, were so on the way, or changed most."""
    t, met = np.array([point.trials for point in points]), np.unique(np.concatenate([point.at for point in points]))
    table = np.zeros((len(met), len(points)))
    for column, point in zip(table.T, points, strict=True):
        column[met.searchsorted(point.at)] = point.marginals
    floors = [point.marginals.min() * (len(point.at) < len(inputs)) for point in points]
    unknown = (table < floors) & (np.array(floors) > table.max() / 100)  # not kept, and yet it may show
    chosen = heaviest(table[:, -1] + table.mean(axis=1) + 3 * table.std(axis=1) * ~unknown.any(axis=1), ROWS)
    if len(inputs) > ROWS:
        chosen = chosen[table[chosen].max(axis=1) >= table.max() / 100]
    table[unknown] = np.nan
    names = [legible(inputs[i], 24) for i in met[chosen].tolist()]
    note = MARGINAL + f" Of {len(inputs):,}, these weigh or change most." * (len(names) < len(inputs))
    draw, height = (lines, 3.0) if len(names) <= LINES else (heat, 0.7 + 0.18 * len(names))
    return Panel("Weights over time", note, WIDTH, height, partial(draw, t, table[chosen], names))


def lines(t: Array, table: Array, names: list[str], figure: Any) -> None:
    axes = figure.add_axes((0.07, 0.16, 0.72, 0.8))
    widths = np.geomspace(3, 1.1, len(names))  # so that lines which coincide all show
    drawn = [axes.plot(t, row, color=c, lw=width)[0] for row, c, width in zip(table, COLOURS, widths, strict=False)]
    legend = axes.legend(drawn, ["input"] * len(names), loc="upper left", bbox_to_anchor=(1.01, 1))
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set_text(name)  # a legend would pass over a name that starts with _
    over_trials(axes, t)


def heat(t: Array, table: Array, names: list[str], figure: Any) -> None:
    left, bottom = 0.03 + 0.0075 * max(5, *map(len, names)), 0.5 * figure.dpi / figure.bbox.height
    axes, scale = (
        figure.add_axes((x, bottom, width, 0.98 - bottom)) for x, width in ((left, 0.89 - left), (0.925, 0.012))
    )
    edges = np.concatenate([t[:1], (t[1:] + t[:-1]) / 2, t[-1:]])
    mesh = axes.pcolormesh(edges, np.arange(len(names) + 1) - 0.5, table, cmap=HEAT, vmin=0, rasterized=True)
    axes.set_yticks(range(len(names)), names)
    axes.invert_yaxis()
    axes.tick_params(axis="y", length=0)
    figure.colorbar(mesh, scale).outline.set_visible(False)
    over_trials(axes, t, grid=False)
