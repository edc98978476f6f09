"""The event loop of `pk stream`: decode what has arrived, step, encode. It knows no learner by name."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, groupby, pairwise, starmap
from typing import Any, NamedTuple

import msgspec
from msgspec import UNSET

from pkcore.errors import DataError, UsageError
from pkcore.intake.checks import pieces
from pkcore.intake.layout import Layout
from pkcore.intake.vocabulary import Vocabulary
from pkcore.learning.answers import Answers
from pkcore.learning.engine import Refusal
from pkcore.learning.sequence import Duplicate, Trials
from pkcore.model import Model
from pkcore.stream.lines import Lines
from pkcore.stream.records import Records, each, has_tiny, ids
from pkcore.stream.wire import Carried, Wire, as_text

AS_WRITTEN = Wire()


class Decoded(NamedTuple):
    trials: Trials
    copies: dict[str, list[Any]]
    """The fields that answers may repeat, as they were written."""
    named: int = 0
    """With open names, how many there were before these trials."""


class TrialStream:
    def __init__(self, model: Model, wire: Wire = AS_WRITTEN) -> None:
        self.model, self.intake, self.wire = model, model.intake, wire
        self.wanted = model.engine.chosen(wire.emit, wire.every, wire.top)
        self.open = isinstance(self.intake.inputs, Vocabulary)
        self.in_step = self.open or self.intake.S.scalar_dtype is object  # interpreted code leaves a thread no time
        fields = (*self.intake.reads, *self.intake.lates)
        self.records = Records(self.intake.S, fields, self.intake.refuses, self.check_fields, dict(wire.rename))
        self.carried, self.encoder = Carried(wire), msgspec.json.Encoder()
        self.copied = ["id", "for", *(field for field in wire.copied if field != "for")]
        names = ["t", *self.copied, *self.wanted.fields]
        if clash := {name for name in self.copied if names.count(name) > 1 or name in ("error", "duplicate")}:
            name = clash.pop()
            raise UsageError(f"answers have a {name} of their own; copy the trial's under another name, with --rename")
        self.answer = struct_of(names)
        self.shapes: dict[str, Any] = {}

    def layout(self) -> Layout:
        fields, wire = self.model.engine.fields, self.wire
        carried = {wire.written(name): wire.written(name) for name in ("id", "hold", "for", *wire.carried)}
        column = wire.outcome or (wire.written("y") if wire.written("y") != "y" else None)
        header = None if wire.columns is None else list(wire.columns)
        sparse = self.intake.rows.sparse
        return Layout(
            self.intake.inputs, self.open, fields.values, fields.outcome, sparse, column, wire.positive, header, carried
        )

    def check_fields(self, written: Collection[str]) -> None:
        own = (*self.intake.reads, *self.intake.refuses, *self.intake.lates)
        given = self.wire.read(list(written))
        self.intake.check_fields([name for name in given if name in own or name not in self.carried.fields])

    def prepared(self, lines: Lines) -> tuple[Sequence[int], Iterable[Any]]:
        # An answer that lists inputs must not show a name that only a later line brings.
        step = 1 if self.open and self.wanted.reads else len(lines.texts)
        starts = range(0, len(lines.texts), step)
        decoded = chain.from_iterable(self.decoded(lines.texts[i : i + step], i) for i in starts)
        return lines.numbers, decoded if self.open else list(decoded)

    def decoded(self, texts: list[bytes], start: int) -> Iterator[tuple[int, Decoded | DataError]]:
        if whole := self.plain(texts):
            yield start, whole
            return
        for offset, records in pieces(texts, self.records.decode):
            if isinstance(records, DataError):
                yield start + offset, records
                continue
            own = texts[offset : offset + len(records)]
            for run in self.runs(records):
                yield from pieces(run, lambda rows: self.checked(own, records, rows), start + offset + run.start)  # noqa: B023

    def plain(self, texts: list[bytes]) -> Decoded | None:
        """The lines at once, if they hold good trials and nothing else. That spares making a record of each."""
        arrays = [field for field in self.intake.reads if field not in ("y", self.intake.fields.extra)]
        if arrays and not (self.open or self.carried.fields) and (columns := self.records.plain(texts, arrays)):
            absent = [UNSET] * len(texts)
            with suppress(DataError):
                batch = self.intake.columns(dict.fromkeys(self.intake.reads, absent) | columns)
                if not (self.intake.feedback == "factor" and has_tiny(batch.x)):
                    return Decoded(Trials(batch), dict.fromkeys(self.copied, absent))
        return None

    def runs(self, records: list[Any]) -> list[range]:
        """The runs of trials that can share a batch: those with x, those with on, and each late one alone."""
        lates = (each(field, records) for field in self.intake.lates if field not in records[0].absent)
        on = each("on", records) if "on" in self.intake.reads else []
        if all(marks.count(UNSET) == len(records) for marks in lates) and (all(on) or not any(on)):
            return [range(len(records))]
        kinds = (-1 - i if self.is_late(r) else bool(getattr(r, "on", None)) for i, r in enumerate(records))
        ends = [0]
        for _, run in groupby(kinds):
            ends.append(ends[-1] + len(list(run)))
        return [range(*pair) for pair in pairwise(ends)]

    def is_late(self, record: Any) -> bool:
        return any(
            getattr(record, field) is not UNSET and getattr(record, field) is not False for field in self.intake.lates
        )

    def checked(self, texts: list[bytes], records: list[Any], rows: range) -> Decoded:
        texts, records = texts[rows.start : rows.stop], records[rows.start : rows.stop]
        copies, late = self.carried.columns(texts), self.is_late(records[0])
        keys, numbers = self.carried.keys(copies), self.carried.numbers(copies)
        copies["id"], copies["for"] = ids(records), as_text("for", [getattr(records[0], "for")]) * len(records)
        named = len(self.intake.inputs.places) if self.open else 0
        with self.intake.tentatively():
            if late:
                self.records.check_names(texts[0])
                fields = ((field, self.records.column(field, records)[0]) for field in ("id", *self.records.values))
                trials = self.model.single({field: value for field, value in fields if value is not UNSET})
            else:
                trials = Trials(self.intake.columns({f: self.records.column(f, records) for f in self.intake.reads}))
                for i in (~trials.batch.feedback).nonzero()[0]:
                    self.records.check_names(texts[i])
            if self.intake.feedback == "factor" and has_tiny(trials.batch.x):
                self.records.check_tiny(texts)
            if self.open and numbers and len(rows) > 1 and len(self.intake.inputs.places) > named:
                last = self.model.sequencer.number
                if any(a is not None and b <= a for a, b in pairwise([last, *numbers])):
                    raise DataError("a duplicate must come alone, so that it can give its new names back")
        return Decoded(trials._replace(keys=keys, numbers=numbers), copies, named)

    def answers(self, prepared: tuple[Sequence[int], Iterable[Any]]) -> Iterator[bytes | tuple[int, DataError]]:
        numbers, decoded = prepared
        for offset, piece in decoded:
            if isinstance(piece, DataError):
                yield numbers[offset], piece
                continue
            done = 0
            for answers in self.model.sequencer.run(piece.trials, self.wanted):
                if self.open and len(piece.trials.batch.y) == 1 and not isinstance(answers, Answers):
                    self.intake.inputs.forget(piece.named)  # type: ignore[attr-defined]
                if isinstance(answers, Refusal):
                    yield numbers[offset + done], answers.error
                elif isinstance(answers, Duplicate):
                    yield self.duplicate({field: column[done] for field, column in piece.copies.items()})
                else:
                    copies = (piece.copies[field][done : done + len(answers.t)] for field in self.copied)
                    columns = (padded(answers, field, self.objects(answers, field)) for field in self.wanted.fields)
                    yield self.encoder.encode_lines(map(self.answer, answers.t.tolist(), *copies, *columns))
                done += len(answers.t) if isinstance(answers, Answers) else 1

    def objects(self, answers: Answers, field: str) -> Iterable[Any]:
        if field in ("weights", "marginals") and len(answers.t) > 1 and not self.open:
            if field not in self.shapes:
                self.shapes[field] = record_of(answers.names(field))
            if shape := self.shapes[field]:
                return starmap(shape, map(answers.S.written, answers.column(field)))
        return answers.objects(field, answers.S.written)

    def duplicate(self, copies: dict[str, Any]) -> bytes:
        return self.encoder.encode({**{f: raw for f, raw in copies.items() if raw}, "duplicate": True}) + b"\n"

    def keywords(self, text: bytes) -> dict[str, Any]:
        """The line as `Model.learn` takes it, with each number's own text."""
        self.records.check_names(text)
        copies, raws = self.carried.columns([text]), self.records.names.decode(text)
        trial = {}
        for field in ("id", *self.records.values):
            if (name := self.wire.written(field)) in raws and self.wire.read([name]) == [field]:
                trial[field] = self.records.value(raws[name], literal=field not in ("id", "for"))
        if keys := self.carried.keys(copies):
            trial["key"] = msgspec.json.decode(keys[0])
        if numbers := self.carried.numbers(copies):
            trial["sequence"] = numbers[0]
        return trial


def struct_of(names: Sequence[str]) -> Any:
    """A class that is written as an object with these keys, and is quicker to make than a dict."""
    fields = [(f"f{i}", Any, msgspec.field(name=name)) for i, name in enumerate(names)]
    return msgspec.defstruct("Answer", fields, gc=False)


def record_of(names: Sequence[str]) -> Any:
    """`struct_of` for users' names; None if they are many, or hold what it cannot escape."""
    unfit = len(names) > 1000 or any(re.search(r'["\\\x00-\x1f]', name) for name in names)
    return None if unfit else struct_of(names)


def padded(answers: Answers, field: str, values: Iterable[Any]) -> Iterable[Any]:
    """The field of every trial, with UNSET, which is not written, for those that have none."""
    if len(rows := answers.rows(field)) == len(answers.t):
        return values
    column: list[Any] = [UNSET] * len(answers.t)
    for i, value in zip(rows.tolist(), values, strict=True):
        column[i] = value
    return column
