"""Decodes lines into records with known fields, and says what is wrong with those that are not."""

import re
import sys
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from functools import lru_cache
from operator import attrgetter
from typing import Any

import msgspec
import numpy as np
from msgspec import UNSET, Raw, UnsetType

from pkcore.errors import DataError
from pkcore.intake.tables import Ragged
from pkcore.protocols import Array, Backend
from pkcore.stream.flat import FlatReader, many
from pkcore.stream.wire import as_text

FAULTS = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)
KINDS = {"y": Any, "context": Any, "on": Raw | UnsetType, "hold": bool | UnsetType, "for": Raw | UnsetType}
DTYPES = {"on": np.int64}
MANY_LINES = 64
MAYBE_TINY = re.compile(rb"[eE]-0*[1-9]\d\d|\.0{200}")


class Records:
    """`values` are the fields that are read. Any others that `check` might refuse must be in `refused`.

    `renamed` maps a field as it is written to the one that it is read as.
    """

    def __init__(
        self,
        S: Backend,
        values: Iterable[str],
        refused: Iterable[str],
        check: Callable[[Collection[str]], None],
        renamed: Mapping[str, str] = {},
    ) -> None:
        self.S, self.check, self.values = S, check, list(values)
        # Doubles are decoded, and told from true and null, by the library. Other backends want each literal's text.
        self.typed = S.scalar_dtype is np.float64
        self.rows = [name for name in self.values if name not in KINDS and self.typed]
        self.row, self.flat = msgspec.json.Decoder(list[float | str] | dict[str, float | str]), FlatReader()
        row: Any = Raw | UnsetType if self.typed else Any
        kinds = {"id": Raw | UnsetType, **{name: KINDS.get(name, row) for name in self.values}}
        kinds |= dict.fromkeys(refused, UnsetType)
        # A field whose own name has been given to another is read from a name that no line has.
        self.written = {name: f"{name} (renamed)" if name in renamed else name for name in kinds}
        self.written |= {new: old for old, new in renamed.items() if new in kinds}
        self.kinds, self.decoder = kinds, lru_cache(16)(self.decoder_without)
        self.names = msgspec.json.Decoder(dict[str, Raw])
        self.literals = msgspec.json.Decoder(float_hook=str)

    def decoder_without(self, absent: tuple[str, ...]) -> Callable[[bytes], Any]:
        """A decoder that refuses these fields. Its records list them as `absent`."""
        kinds = self.kinds | dict.fromkeys(absent, UnsetType)
        fields = [(name, kind, msgspec.field(default=UNSET, name=self.written[name])) for name, kind in kinds.items()]
        record = msgspec.defstruct("Record", fields, gc=False, namespace={"absent": absent})
        return msgspec.json.Decoder(record, float_hook=float if self.typed else str).decode

    def decode(self, texts: list[bytes]) -> list[Any]:
        if len(texts) >= MANY_LINES:  # what the first lacks, they mostly all do, and then nobody need look for it
            with suppress(*FAULTS):
                first = self.decoder(())(texts[0])
                return list(map(self.decoder(tuple(f for f in self.kinds if getattr(first, f) is UNSET)), texts))
        try:
            return list(map(self.decoder(()), texts))
        except FAULTS as error:
            raise self.explained(texts[0], error) if len(texts) == 1 else DataError(str(error)) from None

    def explained(self, text: bytes, error: Exception) -> DataError:
        try:
            self.check(self.names.decode(text))
        except msgspec.ValidationError:
            return DataError(f"the line is not a JSON object{other_format(text)}")
        except FAULTS as fault:
            hint = "; NaN and Infinity are not numbers" if re.search(rb"NaN|Infinity", text) else other_format(text)
            return DataError(f"not valid JSON ({str(fault).removeprefix('JSON is malformed: ')}){hint}")
        return DataError(reworded(str(error)).replace("$.", ""))

    def plain(self, texts: list[bytes], arrays: Collection[str]) -> dict[str, Any] | None:
        """The columns of lines that hold only an array of numbers in one of these fields, and y if that is read."""
        others = [self.written["y"]] if "y" in self.values else []
        with suppress(*FAULTS):
            names = self.names.decode(texts[0]) if self.typed and len(texts) > 1 and many(texts) else {}
            for field in arrays:
                if names.keys() == {name := self.written[field], *others} and memoryview(names[name])[0] == ord("["):
                    found = self.flat.lines(texts, name, DTYPES.get(field, np.float64), others)
                    if found and (rows := as_rows(field, found[name])) is not None:
                        return {field: rows, "y": found[others[0]]} if others else {field: rows}
        return None

    def column(self, field: str, records: list[Any]) -> Any:
        """The field of each record. Where those are all arrays of numbers, in one piece."""
        items = each(field, records)
        if (field not in self.rows and field != "on") or field in records[0].absent:
            return items
        found = self.flat.arrays(items, DTYPES.get(field, np.float64))
        if found and (rows := as_rows(field, found)) is not None:
            return rows
        try:
            return [raw and (msgspec.json.decode(raw) if field == "on" else self.row.decode(raw)) for raw in items]
        except FAULTS as error:
            message = reworded(str(error)) + " - at `$`" * ("`$" not in str(error))
            raise DataError(message.replace("`$", f"`{self.written[field]}")) from None

    def check_names(self, text: bytes) -> None:
        try:
            self.check(self.names.decode(text))
        except FAULTS as error:
            raise self.explained(text, error) from None

    def value(self, raw: Raw, literal: bool) -> Any:
        try:
            return self.literals.decode(raw) if literal else msgspec.json.decode(raw)
        except FAULTS as error:
            raise DataError(f"not valid JSON ({error})") from None

    def check_tiny(self, texts: list[bytes]) -> None:
        """The decoder reads 1e-400 as 0, which as a factor would end a path for good."""
        for text in filter(MAYBE_TINY.search, texts if self.typed else ()):
            fields = self.names.decode(text)
            for row in (
                self.literals.decode(fields[name]) for name in map(self.written.get, self.values) if name in fields
            ):
                for literal in row.values() if isinstance(row, dict) else row if isinstance(row, list) else ():
                    self.S.number(literal)


def as_rows(field: str, rows: Ragged) -> Ragged | Array | None:
    """Values per input are a table, if their rows are equally long."""
    if field == "on":
        return rows
    return rows.items.reshape(len(rows), rows.ends[1]) if np.ptp(np.diff(rows.ends)) == 0 else None


def each(field: str, records: list[Any]) -> list[Any]:
    return [UNSET] * len(records) if field in records[0].absent else list(map(attrgetter(field), records))


def ids(records: list[Any]) -> list[Any]:
    """Each record's id as it was written, or UNSET."""
    return each("id", records) if "id" in records[0].absent else as_text("id", each("id", records))


def other_format(text: bytes) -> str:
    if b"\r" in text.strip():
        return "; end each line with a line feed, and not with a carriage return alone"
    if b"{" in text or text.lstrip().startswith((b"[", b"#", b"//", b"`")):
        return "; each line must be one whole object, and nothing else"
    kind = "libsvm" if re.search(rb" [0-9]+:", text) else "csv"
    return f"; if these are trials in another format, add --format {kind}"


def reworded(message: str) -> str:
    message = re.sub(r"`(array \| object|object \| array)`", "an array or an object", message)
    return message.replace("`float | str`", "a number").replace(
        "Number out of range", "A number is too large for a double"
    )


def has_tiny(x: Any) -> bool:
    return bool(len(x) and x.dtype == np.float64 and np.abs(x).min() < sys.float_info.min)
