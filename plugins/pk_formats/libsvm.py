"""Trials in the format of LIBSVM and SVMlight."""

from collections.abc import Collection, Iterator
from itertools import count
from typing import Annotated, Any, BinaryIO

import msgspec
from msgspec import Raw

from pk_formats.decimals import json_number
from pk_formats.outcomes import outcome_reader
from pk_formats.text import NOT_UTF8, decoded, is_utf8, read_line
from pkcore import DataError, Layout, UsageError

Index = Annotated[int, msgspec.Meta(ge=0)]
VALUES = msgspec.json.Decoder(dict[Index, float])
INDICES = msgspec.json.Decoder(list[Index])


def read(file: BinaryIO, layout: Layout) -> Iterator[tuple[int, dict[str, Any] | DataError]]:
    """A line is a label, then INDEX:VALUE for the inputs that are not 0. Index i is input i."""
    if layout.values != "x":
        raise UsageError(f"a libsvm file holds x and y, and this learner reads {layout.values or 'y alone'}")
    outcome = outcome_reader(layout)
    with decoded(file) as text:
        for number in count(1):
            if not (line := read_line(text, number)):
                return
            if not (line := line.partition("#")[0].lstrip("\ufeff").strip()):
                continue
            first, *rest = line.split(None, 1)
            label, pairs = ("", line) if ":" in first else (first, "".join(rest))
            try:
                if not is_utf8(line):
                    raise DataError(NOT_UTF8)
                trial = as_json(pairs, layout) or pair_by_pair(pairs.split(), layout)
                if label:
                    trial["y"] = outcome(label)
                yield number, trial
            except DataError as error:
                yield number, error


def as_json(pairs: str, layout: Layout) -> dict[str, Any] | None:
    """The usual line, which a few replacements turn into JSON. None for any other, and for a bad one."""
    size = pairs.count(" ") + 1
    if pairs.count(":") != size or '"' in pairs or "," in pairs:
        return None
    if not (layout.open or isinstance(layout.inputs.names, range)) or not (layout.sparse or size == len(layout.inputs)):
        return None
    indices: Collection[int]
    try:
        if layout.sparse and pairs.endswith(":1") and ":" not in (ones := pairs[:-2].replace(":1 ", ",")):
            trial: dict[str, Any] = {"on": Raw(f"[{ones}]")}
            indices = set(INDICES.decode(trial["on"]))
        else:
            trial = {"x": Raw('{"' + pairs.replace(":", '":').replace(" ", ',"') + "}")}
            indices = VALUES.decode(trial["x"])
    except msgspec.DecodeError:
        return None
    return trial if len(indices) == size and (layout.open or max(indices) < len(layout.inputs)) else None


def pair_by_pair(pairs: list[str], layout: Layout) -> dict[str, Any]:
    trial: dict[str, Any] = {}
    x: dict[str, Any] = {}
    for pair in pairs:
        index, _, value = pair.rpartition(":")
        if not index:
            raise DataError(f"{pair[:40]!r} is not INDEX:VALUE")
        if index == "qid":
            if index in layout.carried:
                trial[layout.carried[index]] = json_number(value)
        elif (name := input_at(index, layout)) in x:
            raise DataError(f"the index of {pair[:40]} occurs twice")
        else:
            x[name] = json_number(value)
    return trial | {"x": x if layout.sparse else dict.fromkeys(layout.inputs, 0) | x}


def input_at(index: str, layout: Layout) -> str:
    """An index that is not a number is the input's name."""
    if not (index.isascii() and index.isdigit() and len(index) < 19):
        return index
    i, n = int(index), len(layout.inputs)
    if layout.open:
        return str(i)
    if i >= n:
        raise DataError(f"index {index} is past the inputs 0 to {n - 1}; use n={i + 1} or more")
    return str(layout.inputs[i])
