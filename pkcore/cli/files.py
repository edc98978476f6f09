"""A command's input and output."""

import gc
import os
import stat
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import typer

from pkcore.errors import UsageError
from pkcore.stream.lines import CHUNK_BYTES
from pkcore.stream.pump import Channels


def opened(stack: ExitStack, path: Path | None, mode: str, default: Any) -> Any:
    try:
        return default.buffer if path is None or str(path) == "-" else stack.enter_context(path.open(mode))
    except OSError as error:
        raise UsageError(f"cannot open {path}: {error.strerror}") from None


@contextmanager
def writing(path: Path | None, *inputs: int | str) -> Iterator[Callable[[bytes], None]]:
    """A function that writes and flushes. It will not write over an input, which is a file's name or descriptor."""
    for other in inputs if path is not None and path.is_file() else ():
        if path is not None and os.path.exists(other) and os.path.samestat(os.stat(other), path.stat()):
            raise UsageError(f"--output {path} would overwrite an input")
    try:
        with ExitStack() as stack:
            out = opened(stack, path, "wb", sys.stdout)

            def write(data: bytes) -> None:
                out.write(data)
                out.flush()

            yield write
    except BrokenPipeError:  # the reader has had enough, as `head` does
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        raise typer.Exit from None


@contextmanager
def channels(source: Path | None, target: Path | None, graph: str) -> Iterator[Channels]:
    """With a progress bar if somebody is watching who is not already watching the answers."""
    with ExitStack() as stack:
        # A batch's lists die together, without cycles. Sweeping them on the way would cost as much as decoding them.
        stack.callback(gc.set_threshold, *gc.get_threshold())
        gc.set_threshold(100_000)
        file = opened(stack, source, "rb", sys.stdin)
        write = stack.enter_context(writing(target, file.fileno(), graph))
        status = os.fstat(file.fileno())
        total = status.st_size if stat.S_ISREG(status.st_mode) else None
        large = total is not None and total > CHUNK_BYTES
        if not sys.stderr.isatty() or file.isatty() or (target is None and sys.stdout.isatty()):
            yield Channels(file.read1, write, large)
            return
        from tqdm import tqdm

        bar = stack.enter_context(tqdm(total=total, unit="B", unit_scale=True, leave=False, ncols=79, nrows=24))

        def read(size: int) -> bytes:
            bar.update(len(chunk := file.read1(size)))
            return bytes(chunk)

        yield Channels(read, write, large)
