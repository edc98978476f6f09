"""What readers and writers of files must keep to. An example is an ending, a colon, and the text of a file."""

import io
import json
import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from pkcore import build
from pkcore.conformance.families import well_formed
from pkcore.conformance.findings import TOLERANCE, Inapplicable, Nonconforming, complaint, require, require_same
from pkcore.conformance.paths import inputs_along, network_of
from pkcore.digraphs.network import EPSILON
from pkcore.errors import DataError, PkError, UsageError
from pkcore.intake.layout import Layout
from pkcore.model import Model
from pkcore.protocols import Graph
from pkcore.registry import registry

SAMPLES: dict[str, list[tuple[Any, ...]]] = {
    "a chain": [("s", "a"), ("a", "t")],
    "parallel edges with names": [("s", "t", "x"), ("s", "t", "y")],
    "priors": [("s", "t", None, None, "1/4"), ("s", "a", None, None, "3/4"), ("a", "t")],
    "a shared input and an ε edge": [("s", "a", "x", "i"), ("a", "t", "y", "i"), ("s", "t", None, EPSILON)],
    "names with spaces, quotes and commas": [("s", "t", 'a "b", ö'), ("s", "t", "c")],
}
Read = Callable[[str, bytes], Any]


def graph_in(ending: str, data: bytes) -> Graph:
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, f"graph{ending}")).write_bytes(data)
        well_formed(made := build.described(str(path)))
    return build.graph(made)


def meaning(graph: Graph) -> dict[str, Any]:
    """What any learner sees of a graph, whatever its vertices and the order of its edges."""
    names = [re.sub(r"\s", "_", name) for name in graph.inputs]  # some formats have no way to write a space
    facts: dict[str, Any] = {"marginals": dict(zip(names, Model(graph, "bayes").marginals().values(), strict=True))}
    with suppress(Inapplicable):
        facts["paths"] = sorted([names[i] for i in path] for path in inputs_along(network_of(graph)))
    return facts


def trials_in(ending: str, data: bytes) -> dict[str, Any]:
    """For the first of two learners on experts:n=3 that the reader suits."""
    refusal: PkError = DataError("it gives no trial")
    for learner in ("hedge:eta=1", "eg:eta=1"):
        model = Model("experts:n=3", learner)
        fields, trials, last = model.engine.fields, [], 0
        layout = Layout(model.graph.inputs, False, fields.values, fields.outcome, False, None, None, None, {})
        try:
            for line, trial in registry().find("reader", ending)(io.BytesIO(data), layout):
                require(line > last, f"it gives line {line} after line {last}; lines count from 1")
                if isinstance(trial, DataError):
                    raise trial
                trials.append(model.learn(**json.loads(msgspec.json.encode(trial)), emit=["marginals"]))
                last = line
        except PkError as error:
            refusal = error
        else:
            if trials:
                return {"trials": trials}
    raise refusal


def reads(read: Read, ending: str, data: bytes) -> None:
    """it reads its example, also as Windows saves it"""
    want = read(ending, data)
    with suppress(UnicodeError):
        windows = data.decode().replace("\n", "\r\n").encode("utf-8-sig")
        with suppress(PkError):
            require_same("with a byte order mark and CRLF", read(ending, windows), want)


def survives(read: Read, ending: str, data: bytes) -> None:
    """a damaged file works, or is refused in a message"""

    def tried(damaged: bytes) -> None:
        with suppress(PkError):
            read(ending, damaged)

    cuts = range(0, len(data), 1 + len(data) // 40)
    changed = (data[:cut] + byte + data[cut + 1 :] for cut in cuts for byte in (b"?", b"\xff"))
    for damaged in (*(data[:cut] for cut in cuts), b"?\n", b"\xff\n", *changed):
        if why := complaint(tried, damaged):
            raise Nonconforming(f"{why}\non the file {damaged!r}; raise pkcore.DataError, and name the line")


def written(ending: str, edges: list[tuple[Any, ...]]) -> bytes:
    data = registry().find("writer", ending)(network_of(build.graph(edges)))
    require(isinstance(data, bytes), f"it gives a {type(data).__name__}, not bytes")
    return bytes(data)


def round_trip(ending: str) -> None:
    """what it writes is read back as the same graph"""
    written(ending, SAMPLES["a chain"])
    if not registry().has("format", ending):
        raise Inapplicable("nothing reads this format")
    for name, edges in SAMPLES.items():
        try:
            data = written(ending, edges)
        except UsageError:  # a format need not hold everything, but must say so
            continue
        got, want = partial(graph_in, ending, data), meaning(build.graph(edges))
        if why := complaint(lambda got, want: require_same("read back", meaning(got()), want, TOLERANCE), got, want):
            raise Nonconforming(f"{why}\nfor {name}, which it writes as {data!r}")


def example(kind: str, spec: str, test: Callable[[Read, str, bytes], None]) -> None:
    ending, _, text = spec.partition(":")
    if not (text or (kind == "format" and registry().has("writer", ending))):
        raise Nonconforming(f"it needs an example, as in PK_EXAMPLES = {{{kind!r}: ['{ending}:the text of a file']}}")
    read: Read = trials_in if kind == "reader" else lambda *file: meaning(graph_in(*file))
    test(read, ending, text.encode() or written(ending, SAMPLES["a chain"]))


def tests(kind: str, spec: str) -> Iterator[tuple[Any, Callable[[], None]]]:
    if kind == "writer":
        yield round_trip, partial(round_trip, spec)
    else:
        yield from ((test, partial(example, kind, spec, test)) for test in (reads, survives))
