"""A command's input and output."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from pkcore.cli import options
from pkcore.errors import DataError, UsageError
from pkcore.stream.pump import Channels
from pkcore.stream.sources import Source

if TYPE_CHECKING:
    from pkcore.model import Model


def check_apart(output: Path | None, *others: int | str | Path | None) -> None:
    """`others` are files' names or descriptors, or specs that may name files."""
    if output is None or str(output) == "-" or (output.exists() and not output.is_file()):
        return
    for other in others:
        if isinstance(other, str):  # dual:FILE, regex:a + [FILE], @FILE
            words = other.removeprefix("regex:").replace("[", "]").split("]")
            check_apart(output, *(Path(word.strip().rpartition("dual:")[2].removeprefix("@")) for word in words))
        elif other is not None and (
            os.path.samestat(os.stat(other), output.stat())
            if os.path.exists(other) and output.exists()
            else isinstance(other, Path) and os.path.realpath(other) == os.path.realpath(output)
        ):
            raise UsageError(f"--output {output} would overwrite an input or the state")


def inputs_of(source: Source) -> list[Path | int]:
    return [sys.stdin.fileno() if str(path) == "-" else path for path in source.paths]


@contextmanager
def writing(path: Path | None, *inputs: int | str | Path | None, keep: int = 0) -> Iterator[Callable[[bytes], None]]:
    """A function that writes and flushes, after the first `keep` bytes. It will not write over an input."""
    check_apart(path, *inputs)
    try:
        with ExitStack() as stack:
            try:
                out: Any = sys.stdout.buffer
                if path is not None and str(path) != "-":
                    out = stack.enter_context(path.open("r+b" if keep else "wb"))
                    if keep:
                        out.truncate(out.seek(keep))
            except OSError as error:
                raise UsageError(f"cannot open {path}: {error.strerror}") from None

            def write(data: bytes) -> None:
                out.write(data)
                out.flush()

            yield write
    except BrokenPipeError:  # the reader has had enough, as `head` does
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        raise typer.Exit from None


@contextmanager
def reading(source: Source, watched: bool = False) -> Iterator[None]:
    """With a progress bar if somebody is at a terminal, and is not already watching the answers there."""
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


class trials:
    """The trials of these files as `Model.learn` takes them, each with its place. A bad line gives its error."""

    def __init__(self, files: Sequence[Path] | None, how: options.Reading, model: "Model") -> None:
        from pkcore.stream.trials import TrialStream

        self.stream = TrialStream(model, how.wire())
        self.source = Source(files or [], self.stream.layout(), how.format)
        self.replayable, self.size, self.emit = (
            self.source.replayable,
            self.source.size,
            list(self.stream.wanted.fields),
        )

    def __iter__(self) -> Iterator[tuple[str, dict[str, Any] | DataError]]:
        with reading(self.source):
            for lines in self.source.batches():
                if lines.fault:
                    yield self.source.where(lines.file, lines.numbers[0]), lines.fault
                for number, text in zip(lines.numbers, lines.texts, strict=False):
                    try:
                        trial: dict[str, Any] | DataError = self.stream.keywords(text)
                    except DataError as error:
                        trial = error
                    yield self.source.where(lines.file, number), trial
