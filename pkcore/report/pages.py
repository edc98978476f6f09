"""Writes a report's sections as one HTML page, which has no script and loads nothing, or as one picture."""

import io
import textwrap
from collections.abc import Iterator
from functools import partial
from html import escape
from typing import Any

from matplotlib.figure import Figure

from pkcore.report.contents import Section
from pkcore.report.style import BLUE, FONT, GREY, INK, WIDTH, Panel, legible, styled

DPI, PIXELS, TALLEST = 130, 8000, 14
"""A picture has at most so many pixels a side, and a panel in it so many inches of height."""
UNDATED: dict[str, Any] = {"svg": dict.fromkeys(["Date", "Creator", "Format", "Type"]), "pdf": {"CreationDate": None}}
POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
STYLE = f"""
body {{ font: 15px/1.5 system-ui, sans-serif; color: {INK}; background: white; margin: 2em auto; padding: 0 1em;
  max-width: {WIDTH}in; overflow-wrap: anywhere }}
h1, h2 {{ font-size: 1.6em; margin: 0 }} h2 {{ margin-top: 2em; padding-top: 1em; border-top: 1px solid #ddd }}
h3 {{ margin: 1.6em 0 0 }} p, dt {{ color: {GREY}; margin: 0.2em 0 }}
dl {{ display: flex; flex-wrap: wrap; gap: 0.5em 2.5em }} dd {{ margin: 0; font-size: 1.5em; color: {BLUE} }}
figure {{ margin: 0.5em 0; overflow: auto }} svg {{ display: block; margin: auto; width: 100%; height: auto }}
td {{ padding: 0.15em 1.5em 0.15em 0; vertical-align: top }} td:first-child {{ white-space: nowrap }}
"""


def rendered(sections: list[Section], kind: str) -> bytes:
    with styled():
        if kind == "html":
            return "\n".join(page(sections)).encode()
        return stacked([strip for section in sections for strip in strips(section)], kind)


def framed(html: bytes) -> str:
    """For a notebook, whose own style the page must not change."""
    return f'<iframe sandbox srcdoc="{escape(html.decode())}" style="width: 100%; height: 50em; border: 0"></iframe>'


def saved(figure: Figure, kind: str) -> bytes:
    out, dpi = io.BytesIO(), min(DPI, PIXELS / max(figure.get_size_inches()))
    figure.savefig(out, format=kind, dpi=dpi, metadata=UNDATED.get(kind))
    return out.getvalue()


def page(sections: list[Section]) -> Iterator[str]:
    yield '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">'
    yield f'<meta http-equiv="Content-Security-Policy" content="{POLICY}">'
    yield '<meta name="viewport" content="width=device-width, initial-scale=1">'
    yield f"<title>{escape(sections[0].title)}</title>\n<style>{STYLE}</style>"
    for section in sections:
        heading = "h1" if section is sections[0] else "h2"
        yield f"<section>\n<{heading}>{escape(section.title)}</{heading}>\n<p>{escape(section.about)}</p>\n<dl>"
        yield from (f"<div><dt>{label}</dt><dd>{escape(value)}</dd></div>" for label, value in section.facts)
        yield "</dl>"
        for panel in section.panels:
            yield f"<h3>{panel.title}</h3>\n<p>{escape(panel.note)}</p>"
            yield f'<figure aria-label="{panel.title}">{inline_svg(panel)}\n</figure>'
        if section.rows:
            yield f"<h3>{section.heading}</h3>\n<table>"
            yield from (f"<tr><td>{escape(amount)}</td><td>{escape(owner)}</td></tr>" for amount, owner in section.rows)
            yield "</table>"
        yield "</section>"


def inline_svg(panel: Panel) -> str:
    panel.draw(figure := Figure((panel.width, panel.height)))
    after_prologue = saved(figure, "svg").decode().partition("<svg")[2]
    return f'<svg style="min-width: {0.7 * panel.width:.2f}in; max-width: {1.25 * panel.width:.2f}in"{after_prologue}'


def alone(panel: Panel, kind: str) -> bytes:
    """One panel, above its note."""
    with styled():
        width = max(panel.width, 6)
        return stacked([panel._replace(width=width), words(panel.note, width=width)], kind)


def stacked(panels: list[Panel], kind: str) -> bytes:
    heights = [panel.height for panel in panels]
    figure = Figure((panels[0].width, sum(heights)))
    parts = figure.subfigures(len(panels), height_ratios=heights, hspace=0, squeeze=False)
    for panel, part in zip(panels, parts.flat, strict=True):
        panel.draw(part)
    return saved(figure, kind)


def strips(section: Section) -> Iterator[Panel]:
    """A picture has no HTML, so its text is drawn as panels too."""
    yield words(legible(section.title, 80), 16, above=0.3, weight="bold", color=INK)
    yield words(section.about)
    yield Panel("", "", WIDTH, 0.75, partial(numbers, section.facts))
    for panel in section.panels:
        yield words(panel.title, 11, above=0.15, weight="bold", color=INK)
        yield words(panel.note)
        yield panel._replace(height=min(TALLEST, panel.height * min(1, WIDTH / panel.width)))
    if section.rows:
        yield words(section.heading, 11, above=0.15, weight="bold", color=INK)
        yield from (words(owner, lead=amount, color=INK) for amount, owner in section.rows)
    yield words("", above=0.2)


def words(
    text: str, size: float = FONT, above: float = 0.02, width: float = WIDTH, lead: str = "", **look: Any
) -> Panel:
    """`lead` stands in a column before the text."""
    left = 1.15 if lead else 0.25
    lines = textwrap.wrap(text, int((width - left - 0.25) * 72 / (0.58 * size)))
    height = above + len(lines) * size * 1.4 / 72

    def draw(figure: Any) -> None:
        for x, part in ((0.25, lead), (left, "\n".join(lines))):
            figure.text(x / width, 1 - above / height, part, **{"color": GREY, "size": size, "va": "top"} | look)

    return Panel("", "", width, height, draw)


def numbers(facts: list[tuple[str, str]], figure: Any) -> None:
    for i, (label, value) in enumerate(facts):
        x = (0.25 + i * min(1.8, (WIDTH - 0.5) / len(facts))) / WIDTH
        figure.text(x, 0.6, label, color=GREY)
        figure.text(x, 0.2, value, color=BLUE, size=14 if len(facts) < 8 else 11)
