"""pk verify"""

import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import msgspec
import typer
from typer import Option

from pkcore.cli import files as io
from pkcore.cli import options
from pkcore.cli.replay import check_output, starting_point
from pkcore.errors import DataError, UsageError
from pkcore.model import Model
from pkcore.stream.sources import Source

NOT_VERIFIED = 3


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
    from pkcore.verification import Verifier
    from pkcore.verification.job import unwatched

    model, wire = starting_point(graph, learner, shape, learning, reading, state)
    reading.key, reading.sequence = wire.key, wire.sequence
    asked = tolerance, max_digits, options.words(checks), options.names(rule), theorem
    verifier = Verifier(model, wire.emit, wire.every, wire.top, *asked, wire.skip)
    spread.check_keyed(wire)
    lines = io.TrialFiles(files, reading, Model(model.given, **model.settings))
    if against and str(against) == "-" and Path("-") in lines.source.paths:
        raise UsageError("the trials and --against cannot both come from standard input")
    answers = None if against is None else recorded(Source([against]), wire.key)
    check_output(output, lines.source, state, graph, shape.inputs, against)
    with ExitStack() as stack:
        elsewhere = None
        if spread:
            from pkcore.parallel import verifying

            elsewhere = partial(verifying.spread, stack.enter_context(spread.connected()))
        watch = watched if sys.stderr.isatty() and not quiet else unwatched
        verdict = verifier.verdict(lines, answers, wire.key, watch, elsewhere)
    with io.writing(output) as write:
        write((msgspec.json.encode(verdict.plain()) if json else str(verdict).encode()) + b"\n")
    if not verdict.passed:
        raise typer.Exit(NOT_VERIFIED)


def recorded(source: Source, key: str | None) -> Iterator[dict[str, Any]]:
    """Each number keeps its text, but for those that name a trial."""
    fields, literals = msgspec.json.Decoder(dict[str, msgspec.Raw]), msgspec.json.Decoder(float_hook=str)
    try:
        for lines in source.batches():
            for number, text in zip(lines.numbers, lines.texts, strict=True):
                try:
                    yield {
                        name: msgspec.json.decode(raw) if name in ("id", "for", key) else literals.decode(raw)
                        for name, raw in fields.decode(text).items()
                    }
                except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
                    raise DataError(f"line {number}: not a JSON object ({error})") from None
    except DataError as error:
        raise DataError(f"{source.paths[0]}: {error}") from None


def watched(label: str, items: Iterable[Any], count: int) -> Iterable[Any]:
    from tqdm import tqdm

    return tqdm(items, label, count, leave=False, ncols=79, nrows=24, delay=1, unit="")
