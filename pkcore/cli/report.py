"""pk report"""

import sys
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import structs
from typer import Option

from pkcore import build
from pkcore.cli import options
from pkcore.cli.files import check_apart, inputs_of, reading, writing
from pkcore.cli.stream import continued
from pkcore.errors import UsageError, listing
from pkcore.intake.keys import name_of
from pkcore.model import Model
from pkcore.report.record import Report, kind_of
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
    how: options.Reading,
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
    kind, wire, settings = "html" if output is None or piped else kind_of(output), how.wire(), learning.keywords()
    if piped and (sys.stdout.isatty() or str(answers) == "-"):
        raise UsageError("name the report's file with --output, as in --output run.html")
    if state is not None:
        from pkcore.state.file import StateFile
        from pkcore.state.recovery import load

        model = load(state, graph, shape.keywords(), **settings | options.given({"learner": learner}))
        with StateFile(state, write=False) as file:
            wire = continued(file, model, wire)
    elif graph is None or learner is None:
        raise UsageError("give --graph and --learner, or --state")
    else:
        model = Model(build.graph(graph, **shape.keywords()), learner, **settings)
    if show and wire.key is None:
        raise UsageError("--show names a value of --key, which is not given")
    title = title or " on ".join(filter(None, [model.name, graph or str(state)]))
    keys = [key for value in show for key in meanings(value)] if show else None
    run = Report(
        model, title=title, keys=keys, rule=options.names(rule), whole_bound=whole_bound, edges=edges, top=wire.top or 5
    )

    trials = TrialStream(model, wire if answers else structs.replace(wire, emit=(), top=None))
    source = Source(files or [], trials.layout(), wire.format)
    others = *inputs_of(source), graph, shape.inputs, state, *(Path(f"{state}{end}") for end in ("-wal", "-shm"))
    check_apart(output, answers, *others)
    if output is not None and not piped and not output.parent.is_dir():
        raise UsageError(f"cannot open {output}: there is no such folder")
    with ExitStack() as stack:
        write = stack.enter_context(writing(answers, *others)) if answers else len
        if files or state is None or not sys.stdin.isatty():
            with reading(source), run.recording():
                run.skipped = pump(Channels(source, write), trials, wire.skip)
    for value in show or ():
        keep_found(run, value)
    page = run.rendered(kind)
    with writing(output) as write:
        write(page)
    if not (quiet or piped):
        print(f"pk: wrote {output}", file=sys.stderr)


def meanings(value: str) -> list[Any]:
    """7 may be the number or the text."""
    with suppress(msgspec.DecodeError):
        return [value, msgspec.json.decode(value)]
    return [value]


def keep_found(run: Report, value: str) -> None:
    names = [name for name in map(name_of, meanings(value)) if name in run.tracks]
    unmet = [name for name in names if not run.tracks[name].summary().trials]
    if unmet == names:
        raise UsageError(f"no trial has the key {value!r}; the keys are {listing(map(str, run.model.keys()))}")
    for name in unmet:
        del run.tracks[name]
