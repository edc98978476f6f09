"""GML. networkx refuses the parallel edges of real networks, and igraph forgets which way an edge was written."""

import html
import re
from pathlib import Path
from typing import Any

from pk_formats.text import text_of
from pkcore import DataError, Network, attributed

ITEM = re.compile(
    r"""(?:\s|\#[^\n]*)*+  # space and comments
    (?: (?P<close>\])
      | (?P<key>[A-Za-z_][\w.-]*+) \s*+ (?: (?P<open>\[) | "(?P<string>[^"]*+)" | (?P<word>[-+.\w]++) )
      | (?P<end>\Z)
      | (?P<fault>) )""",
    re.VERBOSE,
)
ENTITY = re.compile(r"&#?\w{1,10};")
FIELDS = "source", "target", "name", "input", "prior"
Pairs = list[tuple[str, Any]]


def read(path: Path) -> Network:
    """An edge may have a name, an input and a prior, a node a label, and the graph a source and a sink."""
    if len(graphs := lists(parsed(text_of(path)), "graph")) != 1:
        raise DataError(f"a GML file must hold one graph, and this has {len(graphs)}")
    graph = words(graphs[0])
    edges = (tuple(map(words(edge).get, FIELDS)) for edge in lists(graphs[0], "edge"))
    captions = {v.get("id", ""): v.get("label", v.get("name")) for v in map(words, lists(graphs[0], "node"))}
    return attributed(edges, graph.get("directed", "0") not in ("0", "false"), captions, graph)


def parsed(text: str) -> Pairs:
    """A file is keys with values, and a value is a word, a string or such a list in brackets."""
    stack = [Pairs()]
    for item in ITEM.finditer(text):
        kind = item.lastgroup
        if kind == "word":
            stack[-1].append((item["key"].lower(), item["word"]))
        elif kind == "string":
            stack[-1].append((item["key"].lower(), ENTITY.sub(unescaped, item["string"])))
        elif kind == "open":
            stack[-1].append((item["key"].lower(), inner := Pairs()))
            stack.append(inner)
        elif kind == "close" and len(stack) > 1:
            stack.pop()
        elif kind != "end":
            at = item.start(kind or 0)
            line = text.count("\n", 0, at) + 1
            raise DataError(f"line {line}: {text[at : at + 20]!r} is not a key with a value")
    if len(stack) > 1:
        raise DataError("the file ends before its brackets are closed")
    return stack[0]


def unescaped(entity: re.Match[str]) -> str:
    return html.unescape(entity[0])


def lists(pairs: Pairs, wanted: str) -> list[Pairs]:
    return [value for key, value in pairs if key == wanted and isinstance(value, list)]


def words(pairs: Pairs) -> dict[str, str]:
    return {key: value for key, value in pairs if isinstance(value, str)}
