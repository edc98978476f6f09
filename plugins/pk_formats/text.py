"""A file's text."""

import io
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, TextIO

from pkcore import DataError

NOT_UTF8 = "the text is not UTF-8; save the file in that encoding"


@contextmanager
def decoded(file: BinaryIO) -> Iterator[TextIO]:
    """Text as it arrives. A bad byte spoils only its own line, which `legible` then tells."""
    buffered: Any = file if hasattr(file, "peek") else io.BufferedReader(file)
    encoding = json.detect_encoding(buffered.peek(4)[:4])
    text = io.TextIOWrapper(buffered, encoding, "surrogateescape" if "8" in encoding else "strict")
    try:
        yield text
    except UnicodeError:
        raise DataError(NOT_UTF8) from None
    finally:  # the file is the caller's to close
        if not text.closed and text.detach() is not file:
            buffered.detach()


def legible(text: str) -> bool:
    return text.isascii() or text.encode(errors="ignore").decode() == text


def text_of(path: Path) -> str:
    with path.open("rb") as file, decoded(file) as lines:
        text = lines.read()
    if not legible(text):
        raise DataError(f"line {[*map(legible, text.split(chr(10)))].index(False) + 1}: {NOT_UTF8}")
    return text
