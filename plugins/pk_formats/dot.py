"""Graphviz's language, read by Graphviz."""

import ctypes
import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from pk_formats.text import text_of
from pk_formats.written import columns
from pkcore import DataError, Network, UsageError, attributed


def read(path: Path) -> Network:
    """An edge may have the attributes name, input and prior, and the graph a source and a sink."""
    import pygraphviz

    graph, text = pygraphviz.AGraph(), text_of(path)
    with complaints() as log:
        try:
            graph.from_string(text.replace("\0", "\ufffd").encode())
            failed = False
        except pygraphviz.DotError:
            failed = True
        log.seek(0)
        said = log.readline().decode(errors="replace").strip()
    if failed or "ambiguity" in said:
        raise DataError(re.sub(r"^\w+: (<\w+>: )?", "", said) or "the file holds no graph")
    graph.encoding, directed = "utf-8", graph.is_directed()  # whatever its charset says, `text_of` has checked that
    edges = [(edge[0], edge[1], attributes(edge), directed) for edge in sorted(graph.edges(), key=turn)]
    captions = {str(v): caption(v.attr["label"] or "") for v in graph.nodes()}
    return attributed(edges, captions, dict(graph.graph_attr))


@contextmanager
def complaints() -> Iterator[IO[bytes]]:
    """Graphviz tells what is wrong only to standard error."""
    with tempfile.TemporaryFile(buffering=0) as log:
        kept = os.dup(2)
        os.dup2(log.fileno(), 2)
        try:
            yield log
        finally:
            os.dup2(kept, 2)
            os.close(kept)


def turn(edge: Any) -> int:
    """Edges are listed by vertex. Their order in the file is cgraph.h's macro AGSEQ, which pygraphviz does not wrap."""
    return ctypes.c_uint32.from_address(int(edge.handle)).value >> 4


def attributes(edge: Any) -> dict[str, str | None]:
    return {key: edge.attr[key] or None for key in ("name", "input", "prior")}  # by key, so that defaults count


def caption(label: str) -> str:
    return "" if label == r"\N" else " ".join(re.sub(r"\\[nlr]", " ", label).split())


def quoted(text: str) -> str:
    if re.search(r'(?<!\\)(\\\\)*\\(["\n]|$)|[\0\r]', text):
        raise UsageError(f"DOT has no way to write {text!r}; use --to json")
    return '"' + text.replace('"', '\\"') + '"'


def write(network: Network) -> bytes:
    table, (source, sink) = columns(network), (quoted(network.vertices[v]) for v in network.ends())
    lines = ["digraph {", f"  graph [source={source}, sink={sink}, rankdir=LR];"]
    for v, label in zip(network.vertices, network.captions or (), strict=False):
        lines += [f"  {quoted(v)} [label={quoted(label.replace(chr(92), chr(92) * 2))}];"] if label else []
    keys = list(table)[2:]
    for u, v, *cells in zip(*table.values(), strict=True):
        given = ", ".join(f"{key}={quoted(cell)}" for key, cell in zip(keys, cells, strict=True) if cell)
        lines.append(f"  {quoted(u)} -> {quoted(v)}{f' [{given}]' if given else ''};")
    return "\n".join([*lines, "}\n"]).encode()
