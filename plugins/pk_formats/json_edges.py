"""Edge lists as JSON."""

from itertools import chain, repeat
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from msgspec import Raw

from pk_formats.decimals import json_number
from pk_formats.text import text_of
from pk_formats.written import columns
from pkcore import EPSILON, DataError, EdgeList, Network

BLOCK = 4096
DECODER = msgspec.json.Decoder(float_hook=str)  # keeps a prior's digits


def read(path: Path) -> Network:
    """{"source": …, "sink": …, "edges": [{"from": …, "to": …, "name": …, "input": …, "prior": …}]}"""
    edges = EdgeList("edge")
    source, sink, directed = read_into(edges, text_of(path).encode())
    network = edges.network().between(source, sink)
    return network.both_ways(np.ones(len(network.tails), bool)) if directed in (False, "false") else network


def read_into(edges: EdgeList, data: bytes) -> list[Any]:
    """Returns "source", "sink" and "directed". To save memory, the edges are decoded a block at a time."""
    try:
        document = lowered(msgspec.json.decode(data, type=dict[str, Raw]))
        items = msgspec.json.decode(document.get("edges", document.get("links", b"null")), type=list[Raw])
    except msgspec.ValidationError:
        raise DataError('a graph is an object with a list of "edges"') from None
    except msgspec.DecodeError as error:
        raise DataError(with_line(str(error), data)) from None
    except RecursionError:
        raise DataError("the JSON is nested too deeply") from None
    for start in range(0, len(items), BLOCK):
        block = parsed(b"[%b]" % b",".join(items[start : start + BLOCK]))
        tails, heads, names, inputs, priors = columns_of(block, start + 1)
        edges.extend(tails, heads, names, inputs, priors)
    return [parsed(bytes(document.get(key, b"null"))) for key in ("source", "sink", "directed")]


def with_line(message: str, data: bytes) -> str:
    """The decoder's message, with a line in the place of a byte's position."""
    cause, _, byte = message.partition(" (byte ")
    at = int(byte.rstrip(")")) if byte else len(data)
    line, near = data.count(b"\n", 0, at) + 1, data[at : at + 20].decode(errors="ignore")
    return f"line {line}: {cause} at {near!r}" if near else f"line {line}: {cause}"


def parsed(data: bytes) -> Any:
    try:
        return DECODER.decode(data)
    except (msgspec.DecodeError, RecursionError) as error:
        raise DataError(f"the JSON cannot be read: {error}") from None


def lowered(item: dict[str, Any]) -> dict[str, Any]:
    return {key.lower(): value for key, value in item.items()}


def columns_of(items: list[Any], first: int) -> list[list[str]]:
    """As `EdgeList.extend` takes them. `first` is the number of the first edge, for errors."""
    if set(map(type, items)) != {dict}:
        number = next(number for number, item in enumerate(items, first) if type(item) is not dict)
        raise DataError(f"edge {number} is not an object")
    keys = set(chain.from_iterable(items))
    if any(key != key.lower() for key in keys):
        return columns_of(list(map(lowered, items)), first)
    ends = "from" if "from" in keys else "source", "to" if "to" in keys else "target"
    return [
        column(items, key, first) if key in keys or key in ends else [] for key in (*ends, "name", "input", "prior")
    ]


def column(items: list[Any], key: str, first: int) -> list[str]:
    values: list[Any] = list(map(dict.get, items, repeat(key), repeat("")))
    if set(map(type, values)) == {str}:
        return values
    for number, value in enumerate(values, first):
        if value is not None and type(value) not in (str, int):
            raise DataError(f"edge {number}'s {key!r} must be a string or a number")
    null = EPSILON if key == "input" else ""
    return [null if value is None else str(value) for value in values]


def write(network: Network) -> bytes:
    """One edge on each line."""
    table: dict[str, list[Any]] = columns(network)
    if "prior" in table:
        table["prior"] = list(map(json_number, table["prior"]))
    if "input" in table:
        table["input"] = [None if name == EPSILON else name for name in table["input"]]
    rows = ({key: x for key, x in zip(table, row, strict=True) if x != ""} for row in zip(*table.values(), strict=True))
    source, sink = (msgspec.json.encode(network.vertices[v]) for v in network.ends())
    return b'{"source":%b,"sink":%b,"edges":[\n%b\n]}\n' % (source, sink, b",\n".join(map(msgspec.json.encode, rows)))
