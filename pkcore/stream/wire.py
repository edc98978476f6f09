"""The options that say how lines are read and answered, and the fields that a line carries beside its trial."""

from collections.abc import Sequence
from operator import attrgetter
from typing import Any

import msgspec
from msgspec import UNSET, Raw, UnsetType

from pkcore.errors import DataError, UsageError
from pkcore.intake.keys import name_of
from pkcore.numbers.literals import rational


class Wire(msgspec.Struct, frozen=True, omit_defaults=True):
    emit: tuple[str, ...] | None = None
    every: int = 1
    top: int | None = None
    key: str | None = None
    sequence: str | None = None
    keep: tuple[str, ...] = ()
    rename: tuple[tuple[str, str], ...] = ()
    """Pairs of a field as it is written, and as it is read."""
    format: str | None = None
    outcome: str | None = None
    positive: str | None = None
    columns: tuple[str, ...] | None = None
    skip: bool = False

    def __post_init__(self) -> None:
        if any(len(set(side)) < len(side) for side in zip(*self.rename, strict=True)):
            raise UsageError("--rename names a field twice")

    def written(self, field: str) -> str:
        """What the field is called in a line."""
        return next((old for old, new in self.rename if new == field), field)

    def read(self, names: Sequence[str]) -> list[str]:
        """What these fields of a line are read as. One whose name another has taken is passed over."""
        new, taken = dict(self.rename), {name for _, name in self.rename}
        return [new.get(name, name) for name in names if name in new or name not in taken]

    @property
    def copied(self) -> list[str]:
        return [field for field in dict.fromkeys((self.key, *self.keep)) if field is not None and field != "id"]

    @property
    def carried(self) -> list[str]:
        return [field for field in dict.fromkeys((self.key, self.sequence, *self.keep)) if field is not None]


class Carried:
    """Decodes the key, the sequence number and the kept fields, each as it was written."""

    def __init__(self, wire: Wire) -> None:
        self.wire, self.fields = wire, wire.carried
        names = list(dict.fromkeys(map(wire.written, self.fields)))
        self.getters = {field: attrgetter(f"f{names.index(wire.written(field))}") for field in self.fields}
        fields = [(f"f{i}", Raw | UnsetType, msgspec.field(default=UNSET, name=name)) for i, name in enumerate(names)]
        self.decoder = msgspec.json.Decoder(msgspec.defstruct("Carried", fields, gc=False))

    def columns(self, texts: Sequence[bytes]) -> dict[str, list[Any]]:
        try:
            records = list(map(self.decoder.decode, texts if self.fields else ()))
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            raise DataError("the line is not a JSON object") from None
        return {field: as_text(field, list(map(getter, records))) for field, getter in self.getters.items()}

    def keys(self, columns: dict[str, list[Any]]) -> list[bytes] | None:
        return None if self.wire.key is None else list(map(name_of, needed("--key", self.wire.key, columns)))

    def numbers(self, columns: dict[str, list[Any]]) -> list[Any] | None:
        if self.wire.sequence is None:
            return None
        texts = map(bytes, needed("--sequence", self.wire.sequence, columns))
        try:
            return [int(t) if t.isdigit() and len(t) < 99 else rational(t.decode().strip('"')) for t in texts]
        except DataError as error:
            raise DataError(f"{self.wire.sequence}: {error}") from None


def needed(option: str, field: str, columns: dict[str, list[Any]]) -> list[Any]:
    if not all(columns[field]) or Raw(b"null") in columns[field]:
        raise DataError(f"the field {field!r} of {option} is missing")
    return columns[field]


def as_text(field: str, raws: list[Any]) -> list[Any]:
    """The decoder does not look inside what it hands over raw."""
    try:
        b"".join(filter(None, raws)).decode()
    except UnicodeDecodeError:
        raise DataError(f"the {field} is not UTF-8") from None
    return raws
