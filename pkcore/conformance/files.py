"""The checks of graph formats, of their writers, and of readers of trials."""

import io
import json
import re
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from pkcore import build
from pkcore.conformance.families import check_description
from pkcore.conformance.findings import TOLERANCE, Inapplicable, Nonconforming, explained, require, require_same
from pkcore.conformance.paths import inputs_along, network_of
from pkcore.conformance.subjects import Subject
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


def graph_in(ending: str, data: bytes) -> Graph:
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, f"graph{ending}")).write_bytes(data)
        check_description(made := build.described(str(path)))
    return build.graph(made)


def meaning(graph: Graph) -> dict[str, Any]:
    """What any learner sees of a graph, whatever its vertices and the order of its edges."""
    names = [re.sub(r"\s", "_", name) for name in graph.inputs]  # some formats have no way to write a space
    facts: dict[str, Any] = {"marginals": dict(zip(names, Model(graph, "bayes").marginals().values(), strict=True))}
    with suppress(Inapplicable):
        facts["paths"] = sorted([names[i] for i in path] for path in inputs_along(network_of(graph)))
    return facts


def trials_in(ending: str, data: bytes) -> dict[str, Any]:
    """The answers to the file's trials on experts:n=3, from hedge or, if the reader does not suit that, from eg."""
    refusal: PkError = DataError("it gives no trial")
    for learner in ("hedge:eta=1", "eg:eta=1"):
        model = Model("experts:n=3", learner)
        fields, trials, last = model.fields, [], 0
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


def written(ending: str, edges: list[tuple[Any, ...]]) -> bytes:
    data = registry().find("writer", ending)(network_of(build.graph(edges)))
    require(isinstance(data, bytes), f"it gives a {type(data).__name__}, not bytes")
    return bytes(data)


def example_file(subject: Subject) -> bytes:
    """From PK_EXAMPLES, or else from the format's writer."""
    kind, (ending, _, text) = subject.entry.kind, subject.spec.partition(":")
    if text:
        return text.encode()
    if kind == "format" and registry().has("writer", ending):
        return written(ending, SAMPLES["a chain"])
    raise Nonconforming(f"it needs an example, as in PK_EXAMPLES = {{{kind!r}: ['{ending}:the text of a file']}}")


def contents(subject: Subject, data: bytes) -> dict[str, Any]:
    ending = subject.entry.name
    return trials_in(ending, data) if subject.entry.kind == "reader" else meaning(graph_in(ending, data))


def reads(subject: Subject) -> None:
    """it reads its example, also as Windows saves it"""
    want = contents(subject, data := example_file(subject))
    with suppress(UnicodeError):  # the format is not text
        windows = data.decode().replace("\n", "\r\n").encode("utf-8-sig")
        with suppress(PkError):  # a refusal is no misreading
            require_same("with a byte order mark and CRLF", contents(subject, windows), want)


def survives_damage(subject: Subject) -> None:
    """a damaged file works, or is refused in a message"""
    data = example_file(subject)
    cuts = range(0, len(data), 1 + len(data) // 40)
    shortened = [data[:cut] for cut in cuts]
    changed = [data[:cut] + byte + data[cut + 1 :] for cut in cuts for byte in (b"?", b"\xff")]
    for damaged in (*shortened, b"?\n", b"\xff\n", *changed):
        with explained(f"on the file {damaged!r}; raise pkcore.DataError, and name the line"), suppress(PkError):
            contents(subject, damaged)


def round_trip(subject: Subject) -> None:
    """what it writes is read back as the same graph"""
    ending = subject.entry.name
    written(ending, SAMPLES["a chain"])  # which no format may refuse
    if not registry().has("format", ending):
        raise Inapplicable("nothing reads this format")
    for name, edges in SAMPLES.items():
        try:
            data = written(ending, edges)
        except UsageError:  # a format need not hold everything, but must say so
            continue
        with explained(f"for {name}, which it writes as {data!r}"):
            require_same("read back", meaning(graph_in(ending, data)), meaning(build.graph(edges)), TOLERANCE)
