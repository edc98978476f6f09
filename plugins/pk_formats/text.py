"""A file's text, which is UTF-8 with or without a byte order mark."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TextIO

from pkcore import LINE_BYTES, DataError

NOT_UTF8 = "the text is not UTF-8; save the file in that encoding"


def text_of(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        line = len(error.object[: error.end].splitlines())
        raise DataError(f"line {line}: {NOT_UTF8}") from None


@contextmanager
def decoded(file: BinaryIO) -> Iterator[TextIO]:
    """Text as it arrives. A bad byte must spoil only its own line, so it is kept for `is_utf8` to find."""
    text = io.TextIOWrapper(file, "utf-8-sig", "surrogateescape")
    try:
        yield text
    finally:
        if not text.closed:
            text.detach()  # the file is the caller's to close


def is_utf8(text: str) -> bool:
    return text.isascii() or text.encode(errors="ignore").decode() == text


def read_line(text: TextIO, number: int) -> str:
    """The next line, which has this number; "" at the end."""
    if len(line := text.readline(LINE_BYTES)) == LINE_BYTES:
        raise DataError(f"line {number} is longer than the limit of {LINE_BYTES:,} characters")
    return line
