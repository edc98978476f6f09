"""The event loop of `pk stream`: decode what has arrived, step, encode. It knows no learner by name."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from operator import attrgetter
from typing import Any

import msgspec
from msgspec import UNSET

from pkcore.errors import DataError
from pkcore.learning.answers import Answers
from pkcore.learning.engine import Refusal
from pkcore.learning.intake import pieces
from pkcore.learning.trials import Batch
from pkcore.learning.vocabulary import Vocabulary
from pkcore.model import Model
from pkcore.stream.lines import Lines
from pkcore.stream.records import Records, has_tiny, ids


class TrialStream:
    def __init__(self, model: Model, emit: Sequence[str] | None = None, every: int = 1) -> None:
        self.engine, self.intake, self.every = model.engine, model.intake, every
        self.emit = self.engine.chosen(emit)
        self.in_step = isinstance(self.intake.inputs, Vocabulary)
        self.field = self.engine.fields.values
        self.records = Records(self.intake.S, self.intake.reads, self.intake.refuses, self.intake.check_fields)
        self.answer = msgspec.defstruct("Answer", ["t", "id", *self.emit], gc=False)
        self.encoder = msgspec.json.Encoder()

    def prepared(self, lines: Lines) -> tuple[Sequence[int], Iterable[Any]]:
        if not self.in_step:
            return lines.numbers, list(pieces(lines.texts, self.decoded))
        # An answer that lists inputs must not show a name that only a later line brings.
        step = 1 if set(self.emit) - {"prediction", "loss"} else len(lines.texts)
        starts = range(0, len(lines.texts), step)
        return lines.numbers, chain.from_iterable(pieces(lines.texts[i : i + step], self.decoded, i) for i in starts)

    def answers(self, prepared: tuple[Sequence[int], Iterable[Any]]) -> Iterator[bytes | tuple[int, DataError]]:
        numbers, decoded = prepared
        for offset, piece in decoded:
            if isinstance(piece, DataError):
                yield numbers[offset], piece
                continue
            (batch, given), done = piece, 0
            for answers in self.engine.run(batch, self.emit, self.every):
                if isinstance(answers, Refusal):
                    yield numbers[offset + done], answers.error
                    done += 1
                else:
                    yield self.encoded(answers, given[done : done + len(answers.t)])
                    done += len(answers.t)

    def decoded(self, texts: list[bytes]) -> tuple[Batch, list[Any]]:
        with self.intake.tentatively():
            return self.checked(texts)

    def checked(self, texts: list[bytes]) -> tuple[Batch, list[Any]]:
        records = self.records.decode(texts)
        batch = self.intake.columns({field: list(map(attrgetter(field), records)) for field in self.intake.reads})
        for i in (~batch.feedback).nonzero()[0]:
            self.records.check_names(texts[i])
        if self.field == "factor" and has_tiny(batch.x):
            self.records.check_tiny(texts)
        return batch, ids(records)

    def encoded(self, answers: Answers, given: list[Any]) -> bytes:
        columns = (padded(answers, field) for field in self.emit)
        return self.encoder.encode_lines(map(self.answer, answers.t, given, *columns))


def padded(answers: Answers, field: str) -> Iterable[Any]:
    """The field of every trial, with UNSET, which is not written, for those that have none."""
    rows, values = answers.rows(field), answers.objects(field, answers.S.written)
    if len(rows) == len(answers.t):
        return values
    column: list[Any] = [UNSET] * len(answers.t)
    for i, value in zip(rows.tolist(), values, strict=True):
        column[i] = value
    return column
