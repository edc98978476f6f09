"""Graphviz's language, read by Graphviz."""

import ctypes
import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from pk_formats.text import text_of
from pk_formats.written import columns
from pkcore import DataError, Network, UsageError, attributed

LAST_BRACE = re.compile(r"\}(?:\s|//.*|^#.*|/\*(?s:.*?)\*/)*+\Z", re.M)
FAULT = re.compile(r"^(?:Error|Warning(?=.*ambiguity)): (?:<\w+>: )?(.*)", re.M)
UNWRITABLE = re.compile(r'(?<!\\)(\\\\)*\\(["\n]|$)|[\0\r]')


def read(path: Path) -> Network:
    """An edge may have the attributes name, input and prior, and the graph a source and a sink."""
    text = text_of(path)
    try:  # Graphviz ignores all that follows the first graph, so an added attribute must show that it read to the end
        graph = parsed(LAST_BRACE.sub(" graph [pk_end=1] }", text, count=1))
    except DataError:
        parsed(text)  # for a message about the user's own words
        raise
    if "pk_end" not in graph.graph_attr:
        raise DataError("the file goes on after its graph has ended; look for a second graph, or a stray }")
    return attributed(*contents(graph), dict(graph.graph_attr))


def parsed(text: str) -> Any:
    import pygraphviz

    graph = pygraphviz.AGraph()
    with captured_stderr() as log:
        try:
            graph.from_string(text.replace("\0", "\ufffd").encode())
        except pygraphviz.DotError:
            log.write(b"Error: the file holds no graph")
        log.seek(0)
        messages = log.read().decode(errors="replace")
    # After some errors, and after a warning that it split a word, Graphviz gives a graph that is not the file's.
    if fault := FAULT.search(messages):
        raise DataError(fault[1].replace("memory exhausted", "a chain or a nesting is too long for Graphviz; split it"))
    graph.encoding = "utf-8"  # whatever its charset says, `text_of` has checked that
    return graph


def contents(graph: Any) -> tuple[list[tuple[Any, ...]], bool, dict[str, str]]:
    """The edges, whether they are directed, and the labels of the vertices.

    This calls Graphviz's own functions, as pygraphviz's objects for edges would take ten times as long as parsing.
    """
    from pygraphviz import graphviz as gv

    def each(first: Any, following: Any, *of: Any) -> Iterator[Any]:
        with suppress(StopIteration):
            item = first(graph.handle, *of)
            while item is not None:
                yield item
                item = following(graph.handle, item)

    def text(value: bytes | None) -> str:
        return value.decode() if value else ""

    nodes = list(each(gv.agfstnode, gv.agnxtnode))
    names = {int(v): text(gv.agnameof(v)) for v in nodes}
    if not all(names.values()):
        raise DataError("Graphviz keeps no name that is empty or starts with %; rename that vertex")
    edges = sorted((e for v in nodes for e in each(gv.agfstout, gv.agnxtout, v)), key=place_in_file)
    ends = ([names[int(end(e))] for e in edges] for end in (gv.agtail, gv.aghead))
    fields = (
        [text(gv.agget(e, key.encode())) for e in edges] if key in graph.edge_attr else [""] * len(edges)
        for key in ("name", "input", "prior")
    )
    captions = {names[int(v)]: caption(label.decode()) for v in nodes if (label := gv.agget(v, b"label"))}
    return list(zip(*ends, *fields, strict=True)), graph.is_directed(), captions


@contextmanager
def captured_stderr() -> Iterator[IO[bytes]]:
    """Graphviz tells what is wrong only to standard error."""
    with tempfile.TemporaryFile(buffering=0) as log:
        kept = os.dup(2)
        os.dup2(log.fileno(), 2)
        try:
            yield log
        finally:
            os.dup2(kept, 2)
            os.close(kept)


def place_in_file(edge: Any) -> int:
    """Edges are listed by vertex. Their order in the file is cgraph.h's macro AGSEQ, which pygraphviz does not wrap."""
    return ctypes.c_uint32.from_address(int(edge)).value >> 4


def caption(label: str) -> str:
    return "" if label == r"\N" else " ".join(re.sub(r"\\[nlr]", " ", label).split())


def quoted(text: str) -> str:
    if UNWRITABLE.search(text):
        raise UsageError(f"DOT has no way to write {text!r}; use --to json")
    return '"' + text.replace('"', '\\"') + '"'


def write(network: Network) -> bytes:
    if odd := [v for v in network.vertices if v.startswith("%")]:
        raise UsageError(f"Graphviz would rename the vertex {odd[0]!r}; use --to json")
    table, (source, sink) = columns(network), (quoted(network.vertices[v]) for v in network.ends())
    lines = ["digraph {", f"  graph [source={source}, sink={sink}, rankdir=LR];"]
    for v, label in zip(network.vertices, network.captions or (), strict=False):
        if escaped := label.replace("\\", "\\\\"):
            lines.append(f"  {quoted(v)} [label={quoted(escaped)}];")
    keys = list(table)[2:]
    for u, v, *cells in zip(*table.values(), strict=True):
        given = ", ".join(f"{key}={quoted(cell)}" for key, cell in zip(keys, cells, strict=True) if cell)
        lines.append(f"  {quoted(u)} -> {quoted(v)}{f' [{given}]' if given else ''};")
    return "\n".join([*lines, "}\n"]).encode()
