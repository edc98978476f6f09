"""pk verify"""

import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import msgspec
import typer
from typer import Option

from pkcore.cli import files as io
from pkcore.cli import options
from pkcore.cli.replay import check_output, starting_point
from pkcore.errors import DataError, UsageError
from pkcore.model import Model
from pkcore.stream.sources import Source
from pkcore.stream.trials import TrialStream

if TYPE_CHECKING:
    from pkcore.verification.log import Line

NOT_VERIFIED = 3
FIELDS = msgspec.json.Decoder(dict[str, msgspec.Raw])
VALUE, LITERAL = msgspec.json.Decoder(float_hook=float), msgspec.json.Decoder(float_hook=str)


@options.grouped
def verify(
    *,
    files: options.Files = None,
    graph: Annotated[str | None, options.GRAPH] = None,
    learner: Annotated[str | None, options.LEARNER] = None,
    against: Annotated[Path | None, Option(metavar="ANSWERS", help="Check these recorded answers.")] = None,
    tolerance: Annotated[
        str | None, Option(metavar="X", help="The relative error allowed.  [default: 1e-9, or two short of --digits]")
    ] = None,
    max_digits: Annotated[
        int | None, Option(metavar="N", min=1, help="Raise the precision up to this.  [default: 1000]")
    ] = None,
    checks: Annotated[
        str | None, Option(metavar="A,B,…", help="Only these of digits, invariants, direct and theorems, each in full.")
    ] = None,
    rule: Annotated[
        str | None, Option(metavar="A,B,…", help="The disjunction that a mistake bound is measured against.")
    ] = None,
    theorem: Annotated[
        str | None, Option(metavar="SPEC", help="Hold the learner to the theorems of this one, such as hedge:eta=1.")
    ] = None,
    shape: options.Shape,
    learning: options.Learning,
    reading: options.Reading,
    state: Annotated[Path | None, Option(metavar="FILE", help="Start from this state, which is only read.")] = None,
    spread: options.Cluster,
    json: Annotated[bool, Option("--json", help="One JSON object, not a table.")] = False,
    output: options.Output = None,
    quiet: Annotated[bool, Option("--quiet", "-q", help="No progress bar.")] = False,
) -> None:
    """Replay a run at high precision: prove that it was right, or show where it was not.

    The exit status is 3 unless it passed.

    \b
    Examples:
      pk simulate -g grid:rows=3,cols=3 -l hedge | pk verify -g grid:rows=3,cols=3 -l hedge:eta=1
      echo '{"factor":[1,"1/3"]}' | pk verify -g experts:n=2 -l bayes --backend exact --json
    """
    from pkcore.verification.job import unwatched
    from pkcore.verification.verifier import Verifier

    model, wire = starting_point(graph, learner, shape, learning, reading, state)
    verifier = Verifier(
        model,
        emit=wire.emit,
        every=wire.every,
        top=wire.top,
        tolerance=tolerance,
        max_digits=max_digits,
        checks=options.words(checks),
        rule=options.names(rule),
        theorem=theorem,
        skip=wire.skip,
    )
    spread.check_keyed(wire)
    stream = TrialStream(Model(model.given, **model.settings), wire)  # reading a table may give it open names
    source = Source(files or [], stream.layout(), wire.format)
    if against and str(against) == "-" and Path("-") in source.paths:
        raise UsageError("the trials and --against cannot both come from standard input")
    answers = None if against is None else recorded(Source([against]), wire.copied)
    check_output(output, source, state, graph, shape.inputs, against)
    with ExitStack() as stack:
        on_cluster = None
        if spread:
            from pkcore.parallel import verifying

            on_cluster = partial(verifying.spread, stack.enter_context(spread.connected()))
        watch = watched if sys.stderr.isatty() and not quiet else unwatched
        verdict = verifier.verdict(lines_of(source, stream, wire.copied if against else []), answers, watch, on_cluster)
    with io.writing(output) as write:
        write((msgspec.json.encode(verdict.plain()) if json else str(verdict).encode()) + b"\n")
    if not verdict.passed:
        raise typer.Exit(NOT_VERIFIED)


def lines_of(source: Source, stream: TrialStream, copied: list[str]) -> Iterator["Line"]:
    """Each trial as `Model.learn` takes it. A bad line gives its error."""
    from pkcore.verification.log import Line

    def decoded(where: str, text: bytes) -> Line:
        try:
            trial, raws = stream.keywords(text), stream.carried.columns([text])
        except DataError as error:
            return Line(where, error)
        return Line(where, trial, {field: VALUE.decode(raws[field][0] or b"null") for field in copied})

    with io.reading(source):
        for lines in source.batches():
            if lines.fault:
                yield Line(source.where(lines.file, lines.numbers[0]), lines.fault)
            for number, text in zip(lines.numbers, lines.texts, strict=False):
                yield decoded(source.where(lines.file, number), text)


def recorded(source: Source, copied: list[str]) -> Iterator[dict[str, Any]]:
    """Each number keeps its text, except in the fields that were copied from the trial."""
    try:
        for lines in source.batches():
            for number, text in zip(lines.numbers, lines.texts, strict=True):
                try:
                    yield {
                        field: (VALUE if field in ("id", "for", *copied) else LITERAL).decode(raw)
                        for field, raw in FIELDS.decode(text).items()
                    }
                except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
                    raise DataError(f"line {number}: not a JSON object ({error})") from None
    except DataError as error:
        raise DataError(f"{source.paths[0]}: {error}") from None


def watched(label: str, items: Iterable[Any], count: int) -> Iterable[Any]:
    from tqdm import tqdm

    return tqdm(items, label, count, leave=False, ncols=79, nrows=24, delay=1, unit="")
