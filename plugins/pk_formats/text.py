"""A file's text."""

import json
from pathlib import Path

from pkcore import DataError


def text_of(path: Path) -> str:
    data = path.read_bytes()
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise DataError(f"line {line} is not UTF-8; save the file in that encoding") from None
