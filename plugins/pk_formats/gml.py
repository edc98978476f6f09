"""GML. networkx refuses files with parallel edges, and it and igraph lose which way an undirected edge was written."""

import html
import re
from pathlib import Path
from typing import Any

from pk_formats.text import text_of
from pkcore import DataError, Network, attributed

ITEM = re.compile(r'(?:\s|#[^\n]*)*+(?:(\])|([A-Za-z_][\w.-]*+)\s*+(?:(\[)|"([^"]*+)"|([-+.\w]++))|(\Z))')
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
    return attributed(edges, graph.get("directed", "0") != "0", captions, graph)


def parsed(text: str) -> Pairs:
    """A file is keys with values, and a value is a word, a string or such a list in brackets."""
    stack, at = [Pairs()], 0
    while (item := ITEM.match(text, at)) and item[6] is None and not (item[1] and len(stack) == 1):
        closes, key, opens, string, word, _ = item.groups()
        if closes:
            stack.pop()
        else:
            value = Pairs() if opens else word or ENTITY.sub(lambda entity: html.unescape(entity[0]), string)
            stack[-1].append((key.lower(), value))
            stack += [value] if isinstance(value, list) else []
        at = item.end()
    if item is None or item[1]:
        at = len(text) - len(text[at:].lstrip())
        raise DataError(f"line {text.count(chr(10), 0, at) + 1}: {text[at : at + 20]!r} is not a key with a value")
    if len(stack) > 1:
        raise DataError("the file ends before its brackets are closed")
    return stack[0]


def lists(pairs: Pairs, wanted: str) -> list[Pairs]:
    return [value for key, value in pairs if key == wanted and isinstance(value, list)]


def words(pairs: Pairs) -> dict[str, str]:
    return {key: value for key, value in pairs if isinstance(value, str)}
