"""Arrays, numbers and graphs as plain data, in MessagePack. Reading it back runs no code of the file's choosing."""

from collections.abc import Sequence
from dataclasses import fields, is_dataclass
from fractions import Fraction
from typing import Any

import msgspec
import numpy as np

from pkcore.errors import UsageError

RECORDS: dict[str, type] = {}
"""The dataclasses that may be stored, by name."""


def encoded(S: Any, value: Any) -> bytes:
    return msgspec.msgpack.encode(plain(S, value))


def decoded(S: Any, data: bytes | memoryview) -> Any:
    return restored(S, msgspec.msgpack.decode(data))


def plain(S: Any, value: Any) -> Any:
    """Text, bytes, doubles and small integers stand for themselves. All else is a list that starts with its kind."""
    if value is None or type(value) in (str, bytes, float, bool) or (type(value) is int and abs(value) < 2**63):
        return value
    if isinstance(value, np.ndarray):
        cells = [plain(S, cell) for cell in value.ravel().tolist()] if value.dtype.hasobject else value.tobytes()
        return ["array", value.dtype.str, value.shape, cells]
    if isinstance(value, np.generic):
        return ["scalar", value.dtype.str, value.tobytes()]
    if isinstance(value, str):
        return str(value)
    if isinstance(value, int | Fraction):
        return [type(value).__name__, hex(value.numerator), hex(value.denominator)]
    if isinstance(value, complex):
        return ["complex", value.real, value.imag]
    if isinstance(value, range):
        return ["range", value.start, value.stop, value.step]
    if isinstance(value, dict):
        return ["dict", *(plain(S, list(part)) for part in (value, value.values()))]
    if is_dataclass(value) and type(value).__name__ in RECORDS:
        parts = {field.name: getattr(value, field.name) for field in fields(value)}
        return ["record", type(value).__name__, {name: plain(S, v) for name, v in parts.items() if not callable(v)}]
    if type(value).__name__ in RECORDS:  # names
        return ["record", type(value).__name__, {"names": plain(S, value.names)}]
    if isinstance(value, Sequence | set):
        kind = "tuple" if isinstance(value, tuple) else "set" if isinstance(value, set) else "list"
        return [kind, *(plain(S, item) for item in value)]
    try:
        return ["number", S.dumped(value)]
    except (AttributeError, TypeError):
        raise UsageError(f"a state holds numbers, arrays, lists and dicts, and no {type(value).__name__}") from None


def restored(S: Any, data: Any) -> Any:
    if not isinstance(data, list):
        return data
    match data:
        case "number", number:
            return S.loaded(number)
        case "array", dtype, shape, bytes(cells):
            return np.frombuffer(cells, dtype).reshape(shape).copy()
        case "array", _, shape, cells:
            return np.fromiter((restored(S, cell) for cell in cells), object, len(cells)).reshape(shape)
        case "scalar", dtype, cell:
            return np.frombuffer(cell, dtype)[0]
        case "int", above, _:
            return int(above, 16)
        case "Fraction", above, below:
            return Fraction(int(above, 16), int(below, 16))
        case "complex", real, imaginary:
            return complex(real, imaginary)
        case "range", *ends:
            return range(*ends)
        case "dict", keys, values:
            return dict(zip(restored(S, keys), restored(S, values), strict=True))
        case "record", kind, parts:
            return RECORDS[kind](**{name: restored(S, part) for name, part in parts.items()})
    return {"list": list, "tuple": tuple, "set": set}[data[0]](restored(S, item) for item in data[1:])
