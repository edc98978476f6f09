"""A command's input and output."""

import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from pathlib import Path
from typing import IO

import typer

from pkcore.errors import UsageError
from pkcore.stream.pump import Channels
from pkcore.stream.sources import Source


def check_apart(output: Path | None, *others: int | str | Path | None) -> None:
    """Refuse an output that is one of the others: files, descriptors, or specs that may name files."""
    if output is None or str(output) == "-" or (output.exists() and not output.is_file()):
        return
    for other in others:
        for file in files_in(other) if isinstance(other, str) else [other]:
            if file is not None and is_same(file, output):
                raise UsageError(f"--output {output} would overwrite an input or the state")


def files_in(spec: str) -> list[Path]:
    """Those that a spec may name: FILE, dual:FILE, @FILE, or [FILE] in an expression."""
    name = spec.strip().rpartition("dual:")[2].removeprefix("@")
    text, folder = spec, Path()
    if name.lower().endswith(".regex") and os.path.isfile(name):
        text, folder = Path(name).read_text("utf-8", "replace"), Path(name).parent
    return [Path(name), *(folder / inner.strip() for inner in re.findall(r"\[([^][]*)\]", text))]


def is_same(file: int | Path, output: Path) -> bool:
    if os.path.exists(file) and output.exists():
        return os.path.samestat(os.stat(file), output.stat())
    return isinstance(file, Path) and os.path.realpath(file) == os.path.realpath(output)


def state_files(state: Path | None) -> list[Path]:
    """The state, and the files that SQLite keeps beside it."""
    return [Path(f"{state}{ending}") for ending in ("", "-wal", "-shm") if state]


def inputs_of(source: Source) -> list[Path | int]:
    return [sys.stdin.fileno() if str(path) == "-" else path for path in source.paths]


@contextmanager
def writing(path: Path | None, *inputs: int | str | Path | None, keep: int = 0) -> Iterator[Callable[[bytes], None]]:
    """A function that writes and flushes, after the first `keep` bytes. It will not write over an input."""
    check_apart(path, *inputs)
    try:
        with opened(path, keep) as out:

            def write(data: bytes) -> None:
                out.write(data)
                out.flush()

            yield write
    except BrokenPipeError:  # the reader has stopped, as `head` does
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        raise typer.Exit from None


def opened(path: Path | None, keep: int) -> AbstractContextManager[IO[bytes]]:
    if path is None or str(path) == "-":
        return nullcontext(sys.stdout.buffer)
    try:
        if keep:
            os.truncate(path, keep)
        return path.open("ab" if keep else "wb")
    except OSError as error:
        raise UsageError(f"cannot open {path}: {error.strerror}") from None


@contextmanager
def reading(source: Source, watched: bool = False) -> Iterator[None]:
    """With a progress bar on a terminal, unless the answers are `watched` there."""
    with ExitStack() as stack:
        if sys.stderr.isatty() and not watched and (source.size is not None or not sys.stdin.isatty()):
            from tqdm import tqdm

            bar = tqdm(total=source.size, unit="B", unit_scale=True, leave=False, ncols=79, nrows=24)
            source.progress = lambda size: bar.update(size - bar.n)
            stack.enter_context(bar)
        yield


@contextmanager
def channels(
    source: Source | Path | None, target: Path | None, *others: str | Path | None, keep: int = 0
) -> Iterator[Channels]:
    source = source if isinstance(source, Source) else Source([source] if source else [])
    with (
        writing(target, *inputs_of(source), *others, keep=keep) as write,
        reading(source, target is None and sys.stdout.isatty()),
    ):
        yield Channels(source, write)
