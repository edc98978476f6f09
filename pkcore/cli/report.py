"""pk report"""

import sys
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import structs
from typer import Option

from pkcore.cli import files as io
from pkcore.cli import options
from pkcore.cli.replay import check_output, starting_point
from pkcore.errors import UsageError, listing
from pkcore.intake.keys import name_of
from pkcore.report.record import TOP, Report, kind_of
from pkcore.stream.pump import Channels, pump
from pkcore.stream.sources import Source
from pkcore.stream.trials import TrialStream


@options.grouped
def report(
    *,
    files: options.Files = None,
    graph: Annotated[str | None, options.GRAPH] = None,
    learner: Annotated[str | None, options.LEARNER] = None,
    shape: options.Shape,
    learning: options.Learning,
    reading: options.Reading,
    state: Annotated[Path | None, Option(metavar="FILE", help="Start from this state, which is not changed.")] = None,
    show: Annotated[
        list[str] | None, Option(metavar="VALUE", help="A value of --key to show.  [default: the first three]")
    ] = None,
    rule: Annotated[str | None, Option(metavar="A,B,…", help="A disjunction's literals, for the bound.")] = None,
    whole_bound: Annotated[bool, Option("--whole-bound", help="Follow the bound even where it is slow.")] = False,
    edges: options.Edges = None,
    title: Annotated[str | None, Option(metavar="TEXT", help="The heading.")] = None,
    answers: Annotated[Path | None, Option(metavar="FILE", help="Write the answers too.")] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help=".html, .png, .svg or .pdf; by default, HTML.")
    ] = None,
    quiet: options.Quiet = False,
) -> None:
    """Learn from trials as pk stream does, and draw the run: loss, regret, bound, weights and graph.

    \b
    Examples:
      pk simulate -g grid:rows=3,cols=3 -l hedge | pk report -g grid:rows=3,cols=3 -l hedge -o run.html
      pk report -g links.csv --max-hops 4 -l hedge --key site --show oslo delays.jsonl -o run.png
    """
    piped = output is None or str(output) == "-"
    kind = "html" if output is None or piped else kind_of(output)
    if piped and (sys.stdout.isatty() or str(answers) == "-"):
        raise UsageError("name the report's file with --output, as in --output run.html")
    model, wire = starting_point(graph, learner, shape, learning, reading, state)
    if show and wire.key is None:
        raise UsageError("--show names a value of --key, which is not given")
    run = Report(
        model,
        title=title or f"{model.name} on {graph or state}",
        keys=[key for value in show for key in meanings(value)] if show else None,
        rule=options.names(rule),
        whole_bound=whole_bound,
        edges=edges,
        top=wire.top or TOP,
    )
    trials = TrialStream(model, wire if answers else structs.replace(wire, emit=(), top=None))
    source = Source(files or [], trials.layout(), wire.format)
    check_output(output, source, state, graph, shape.inputs, answers)
    check_output(answers, source, state, graph, shape.inputs)
    with io.writing(answers) if answers else nullcontext(lambda data: None) as write:
        if files or state is None or not sys.stdin.isatty():  # a state alone is drawn as it is
            with io.reading(source), run.recording():
                run.skipped = pump(Channels(source, write), trials, wire.skip)
    for value in show or ():
        drop_unseen_meanings(run, value)
    page = run.rendered(kind)
    with io.writing(output) as write:
        write(page)
    if not (quiet or piped):
        print(f"pk: wrote {output}", file=sys.stderr)


def meanings(value: str) -> list[Any]:
    """The keys that a word on the command line may stand for: 7 is the text "7", or the number."""
    with suppress(msgspec.DecodeError):
        return [value, msgspec.json.decode(value)]
    return [value]


def drop_unseen_meanings(run: Report, value: str) -> None:
    keys = [key for key in map(name_of, meanings(value)) if key in run.tracks]
    unseen = [key for key in keys if not run.tracks[key].summary().trials]
    if unseen == keys:
        raise UsageError(f"no trial has the key {value!r}; the keys are {listing(map(str, run.model.keys()))}")
    for key in unseen:
        del run.tracks[key]
