"""Edge lists as JSON."""

import re
from itertools import chain, repeat
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from msgspec import Raw

from pk_formats.decimals import literal
from pk_formats.text import text_of
from pk_formats.written import columns
from pkcore import EPSILON, DataError, EdgeList, Network

BLOCK = 4096
DECODER = msgspec.json.Decoder(float_hook=str)  # a prior means what it says
SHAPE = 'a graph is an object with a list of "edges"'
FIELDS = ("from", "source"), ("to", "target"), ("name",), ("input",), ("prior",)


def read(path: Path) -> Network:
    """{"source": …, "sink": …, "edges": [{"from": …, "to": …, "name": …, "input": …, "prior": …}]}"""
    data, edges = text_of(path).encode(), EdgeList("edge")
    try:  # an edge stays bytes until its block's turn
        document = lowered(msgspec.json.decode(data, type=dict[str, Raw]))
        items = msgspec.json.decode(document.get("edges", document.get("links", b"0")), type=list[Raw])
    except msgspec.ValidationError:
        raise DataError(SHAPE) from None
    except msgspec.DecodeError as error:
        cause, byte = re.findall(r"(.*?)(?: \(byte (\d+)\))?$", str(error))[0]
        at = int(byte or len(data))
        near = f" at {data[at : at + 20].decode(errors='ignore')!r}" if byte else ""
        raise DataError(f"line {data.count(10, 0, at) + 1}: {cause}{near}") from None
    except RecursionError:
        raise DataError("the JSON is nested too deeply") from None
    for start in range(0, len(items), BLOCK):
        edges.extend(*fields(parsed(b"[%b]" % b",".join(items[start : start + BLOCK])), start))  # type: ignore[arg-type]
    source, sink, directed = (parsed(bytes(document.get(key, b"null"))) for key in ("source", "sink", "directed"))
    del data, document, items
    network = edges.network().between(source, sink)
    return network.both_ways(np.ones(len(network.tails), bool)) if directed is False else network


def parsed(data: bytes) -> Any:
    try:
        return DECODER.decode(data)
    except (msgspec.DecodeError, RecursionError) as error:
        raise DataError(f"the JSON cannot be read: {error}") from None


def lowered(item: dict[str, Any]) -> dict[str, Any]:
    return {key.lower(): value for key, value in item.items()}


def fields(items: list[Any], start: int) -> list[list[str]]:
    if set(map(type, items)) != {dict}:
        raise DataError(f"edge {start + [type(item) is dict for item in items].index(False) + 1} is not an object")
    keys = set(chain.from_iterable(items))
    if any(key != key.lower() for key in keys):
        return fields(list(map(lowered, items)), start)
    found = []
    for names in FIELDS:
        key = next((name for name in names if name in keys), names[0])
        values: list[Any] = list(map(dict.get, items, repeat(key), repeat("")))
        if not (kinds := set(map(type, values))) <= {str, int, type(None)}:
            e = next(e for e, value in enumerate(values) if type(value) not in (str, int, type(None)))
            raise DataError(f"edge {start + e + 1}'s {key!r} must be a string or a number")
        null = EPSILON if key == "input" else ""
        values = values if kinds == {str} else [null if value is None else str(value) for value in values]
        found.append(values if key in keys or names in FIELDS[:2] else [])
    return found


def write(network: Network) -> bytes:
    """An edge a line."""
    table: dict[str, list[Any]] = columns(network)
    if "prior" in table:
        table["prior"] = list(map(literal, table["prior"]))
    if "input" in table:
        table["input"] = [None if name == EPSILON else name for name in table["input"]]
    rows = ({key: x for key, x in zip(table, row, strict=True) if x != ""} for row in zip(*table.values(), strict=True))
    source, sink = (msgspec.json.encode(network.vertices[v]) for v in network.ends())
    return b'{"source":%b,"sink":%b,"edges":[\n%b\n]}\n' % (source, sink, b",\n".join(map(msgspec.json.encode, rows)))
