"""Keys and ids are JSON values. Two that mean the same are the same, however they were written."""

from typing import Any

import msgspec
import numpy as np

from pkcore.errors import DataError


def name_of(value: Any) -> bytes:
    """The canonical JSON text of a Python value, or of raw JSON."""
    try:
        if isinstance(value, msgspec.Raw):
            text = bytes(value)
            if text.isdigit() or (text[0] == 34 and text.isascii() and b"\\" not in text):
                return text
            value = msgspec.json.decode(text)
        value = value.item() if isinstance(value, np.generic) else value
        return msgspec.json.encode(int(value) if isinstance(value, float) and value % 1 == 0 else value, order="sorted")
    except (TypeError, ValueError, RecursionError, msgspec.MsgspecError) as error:
        raise DataError(f"a key or an id must be a JSON value ({error})") from None
