"""Edge lists as JSON."""

import json
from pathlib import Path
from typing import Any

from pk_formats.text import text_of
from pkcore import EPSILON, DataError, Edge, Network


def read(path: Path) -> Network:
    """{"source": …, "sink": …, "edges": [{"from": …, "to": …, "name": …, "input": …, "prior": …}]}"""
    try:  # numbers stay text: a prior means what it says, and the vertex 1 is the vertex "1"
        document = json.loads(text_of(path), parse_float=str, parse_int=str, object_pairs_hook=fields)
    except json.JSONDecodeError as error:
        raise DataError(f"line {error.lineno}, column {error.colno}: {error.msg}") from None
    except RecursionError:
        raise DataError("the JSON is nested too deeply") from None
    if not isinstance(document, dict) or not isinstance(document.get("edges"), list):
        raise DataError('a graph is an object with a list of "edges"')
    edges = (edge(item, f"edge {e}") for e, item in enumerate(document["edges"], 1))
    return Network.of(edges, word(document, "source", "the graph"), word(document, "sink", "the graph"))


def fields(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    return {key.lower(): value for key, value in pairs}


def edge(item: Any, where: str) -> Edge:
    if not isinstance(item, dict):
        raise DataError(f"{where} is not an object")
    tail, head, name, reads, prior = (word(item, key, where) for key in ("from", "to", "name", "input", "prior"))
    if tail is None or head is None:
        raise DataError(f'{where} needs "from" and "to"')
    return Edge(tail, head, name, EPSILON if item.get("input", "") is None else reads, prior)


def word(item: dict[str, Any], key: str, where: str) -> str | None:
    if not isinstance(value := item.get(key), str | None):
        raise DataError(f"{where}'s {key!r} must be a string or a number")
    return value or None
