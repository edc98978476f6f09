"""Trials in the format of LIBSVM and SVMlight."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Annotated, Any, BinaryIO

import msgspec
from msgspec import Raw

from pk_formats.decimals import literal
from pk_formats.outcomes import outcome_reader
from pk_formats.tables import Table
from pk_formats.text import NOT_UTF8, decoded, legible
from pkcore import DataError, Layout, UsageError

Index = Annotated[int, msgspec.Meta(ge=0)]
VALUES = msgspec.json.Decoder(dict[Index, float])
POSITIONS = msgspec.json.Decoder(list[Index])


def read(file: BinaryIO, layout: Layout) -> Iterator[tuple[int, dict[str, Any] | DataError]]:
    """A line is a label, then INDEX:VALUE for the inputs that are not 0. Index i is input i."""
    if layout.values != "x":
        raise UsageError(f"a libsvm file holds x and y, and this learner reads {layout.values or 'y alone'}")
    outcome = outcome_reader(layout, literal)
    with decoded(file) as text:
        table = Table(text)
        for line in table.lines():
            table.taken.clear()
            if not (words := line.partition("#")[0].lstrip("\ufeff").split(None, 1)):
                continue
            label, pairs = ("", " ".join(words)) if ":" in words[0] else (words[0], "".join(words[1:]))
            try:
                if not legible(label + pairs):
                    raise DataError(NOT_UTF8)
                trial = quickly(pairs.rstrip(), layout) or values(pairs.split(), layout)
                if label:
                    trial["y"] = outcome(label)
                yield table.line, trial
            except DataError as error:
                yield table.line, error


def quickly(pairs: str, layout: Layout) -> dict[str, Any] | None:
    """The usual line, which a few replacements turn into JSON. Any doubt is left to `values`."""
    count = pairs.count(" ") + 1
    if not (layout.sparse or count == len(layout.inputs)) or pairs.count(":") != count or '"' in pairs or "," in pairs:
        return None
    if not (layout.open or isinstance(layout.inputs.names, range)):
        return None
    with suppress(msgspec.DecodeError):
        if layout.sparse and f"{pairs} ".count(":1 ") == count:
            indices: Collection[int] = POSITIONS.decode(f"[{pairs[:-2].replace(':1 ', ',')}]")
            trial: dict[str, Any] = {"on": indices}
        else:
            trial = {"x": Raw('{"' + pairs.replace(":", '":').replace(" ", ',"') + "}")}
            indices = VALUES.decode(trial["x"])
        if len(set(indices)) == count and (layout.open or max(indices) < len(layout.inputs)):
            return trial
    return None


def values(pairs: list[str], layout: Layout) -> dict[str, Any]:
    x, trial, n = dict[str, Any](), dict[str, Any](), len(layout.inputs)
    for pair in pairs:
        index, colon, value = pair.rpartition(":")
        if index == "qid":
            trial |= {layout.carried[index]: literal(value)} if index in layout.carried else {}
            continue
        if not (colon and index):
            raise DataError(f"{pair[:40]!r} is not INDEX:VALUE")
        if index.isascii() and index.isdigit() and len(index) < 19:
            if int(index) >= n and not layout.open:
                raise DataError(f"index {index} is past the inputs 0 to {n - 1}; use n={int(index) + 1} or more")
            index = str(int(index)) if layout.open else layout.inputs[int(index)]
        if index in x:
            raise DataError(f"the index of {pair[:40]} occurs twice")
        x[index] = literal(value)
    return trial | {"x": x if layout.sparse else dict.fromkeys(layout.inputs, 0) | x}
