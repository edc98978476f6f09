"""Colours and sizes, and text that matplotlib takes as it stands."""

import unicodedata
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import matplotlib.style

BLUE, ORANGE, GREY, PALE, INK = "#1f5fa8", "#c8551b", "#6b7280", "#c4c9d1", "#1c2330"
WIDTH, FONT = 11.0, 9.0
SETTINGS: dict[Any, Any] = {
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "pk",
    "font.size": FONT,
    "text.color": INK,
    "axes.edgecolor": PALE,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
    "axes.titleweight": "bold",
    "axes.titlesize": FONT + 1,
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-4, 6),
    "grid.color": "#eceef1",
    "legend.frameon": False,
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
}


class Panel(NamedTuple):
    """`draw` fills a figure, or a part of one, of this size in inches."""

    title: str
    note: str
    width: float
    height: float
    draw: Callable[[Any], object]


@contextmanager
def styled() -> Iterator[None]:
    """Whatever the user's own settings are."""
    with matplotlib.style.context(["default", SETTINGS]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def legible(text: str, most: int = 10_000) -> str:
    """On one line, with escapes for what XML cannot hold, and without the middle of what is too long."""
    if len(text) > most:
        text = f"{text[: most // 2]}…{text[1 - most // 2 :]}"
    return "".join(ascii(c)[1:-1] if unicodedata.category(c) in ("Cc", "Cs", "Cn") else c for c in text)


def number(x: float, digits: int = 6) -> str:
    return f"{x:,.0f}" if 10**digits <= abs(x) + 0.5 < 1e12 else f"{x + 0:,.{digits}g}"
