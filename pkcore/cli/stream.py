"""pk stream"""

import sys
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from msgspec import structs
from typer import Option

from pkcore import build, limits
from pkcore.cli import options
from pkcore.cli.files import channels, check_apart, inputs_of, state_files
from pkcore.errors import UsageError
from pkcore.model import Model
from pkcore.protocols import Scalar
from pkcore.stream.pump import Stream, pump
from pkcore.stream.sources import Source
from pkcore.stream.trials import TrialStream
from pkcore.stream.wire import Wire

if TYPE_CHECKING:
    from pkcore.state.file import StateFile


@options.grouped
def stream(
    *,
    files: options.Files = None,
    graph: Annotated[str | None, options.GRAPH] = None,
    learner: Annotated[str | None, options.LEARNER] = None,
    shape: options.Shape,
    learning: options.Learning,
    reading: options.Reading,
    state: Annotated[Path | None, Option(metavar="FILE", help="Load the learner from here, and keep it here.")] = None,
    resume: Annotated[bool, Option("--resume", help="Go on with the state's run over these files.")] = False,
    abandon: Annotated[bool, Option("--abandon", help="Give up the state's unfinished run.")] = False,
    spread: options.Cluster,
    output: options.Output = None,
    quiet: options.Quiet = False,
) -> None:
    """Learn from trials, one a line, and answer each.

    \b
    Examples:
      echo '{"loss":[1,0]}' | pk stream --graph experts:n=2 --learner hedge:eta=1
      echo '{"factor":[1,"1/3"]}' | pk stream -g experts:n=2 -l bayes --backend exact
      pk stream -g links.csv --undirected --source oslo --sink rome --max-hops 4 -l hedge delays.jsonl
      echo '{"shop":"a","x":[1,3],"y":2}' | pk stream -g experts:n=2 -l eg:eta=1 --key shop --state shops.db
    """
    if (resume or abandon) and (state is None or resume == abandon):
        raise UsageError("--resume and --abandon each need --state, and exclude one another")
    check_apart(output, graph, shape.inputs, *state_files(state))
    wire, settings, keeper, kept = reading.wire(), learning.keywords(), None, 0
    with ExitStack() as stack:
        file = stack.enter_context(locked(state)) if state else None
        model, wire = started(file, graph, learner, shape, settings, wire)
        spread.check_keyed(wire)
        source = Source(files or [], TrialStream(model, wire).layout(), wire.format)
        check_apart(output, *inputs_of(source))
        if file:
            from pkcore.state.keeper import Durable
            from pkcore.state.runs import planned

            run = planned(file, model, source, wire, output, resume, abandon, settings)
            if run and run.finished:
                print(f"pk: the run over {source.paths[0]} has finished; there is nothing to do", file=sys.stderr)
                return
            keeper, kept = Durable(file, model, source, wire, run), run.size if run and run.output else 0
        trials: Stream = (local := TrialStream(model, wire))
        source.layout = local.layout()  # --missing may have changed
        if spread:
            from pkcore.parallel.rounds import BATCH_BYTES, Rounds

            trials, source.batch_bytes = Rounds(local, stack.enter_context(spread.connected())), BATCH_BYTES
        ends = stack.enter_context(channels(source, output, keep=kept))
        if keeper:
            stack.enter_context(keeper.keeping())
        skipped = pump(ends, trials, wire.skip, keeper)
    if not quiet:
        print(*(f"{label:<17}{value}" for label, value in summary_lines(model, skipped)), sep="\n", file=sys.stderr)


def locked(path: Path) -> "StateFile":
    from pkcore.state.file import StateFile  # a run without a state need not import SQLite

    return StateFile(path, write=True)


def started(
    file: "StateFile | None",
    graph: str | None,
    learner: str | None,
    shape: options.Shape,
    settings: dict[str, Any],
    wire: Wire,
) -> tuple[Model, Wire]:
    """The state's model if there is one, or else a new one."""
    if file and not file.new:
        from pkcore.state.recovery import recovered

        model = recovered(file, graph, shape.keywords(), settings | options.given({"learner": learner}))
        return model, continued(file, model, wire)
    if graph is None or learner is None:
        raise UsageError("give --graph and --learner, or a --state that exists")
    return Model(build.graph(graph, **shape.keywords()), learner, **settings), wire


def continued(file: "StateFile", model: Model, wire: Wire) -> Wire:
    """`wire` with the --key and --sequence that the state was made with."""
    stored: dict[str, Any] = options.given(file.facts().get("fields", {}))
    keys = model.engine.shelve().keys()
    for name, field in stored.items():
        if getattr(wire, name) not in (None, field):
            raise UsageError(f"the state {file.path} was made with --{name} {field}; leave that out, or use --rename")
    wire = structs.replace(wire, **stored)
    if wire.key is None and any(keys):
        raise UsageError(f"the state {file.path} has a learner for each key; name their field with --key")
    if wire.key is not None and list(model.engine.shelf.rows([b""]))[:1]:
        raise UsageError(f"the state {file.path} was made with no --key; leave that out, or start another state")
    return wire


def summary_lines(model: Model, skipped: int) -> Iterator[tuple[str, str]]:
    summary = model.summary(regret=sum(1 for _ in model.engine.shelve().keys()) <= limits.SUMMED_KEYS)  # noqa: SIM118
    yield "trials", f"{summary.trials} ({summary.with_feedback} with feedback)"
    counts = {"keys": summary.keys, "pending": summary.pending, "expired": summary.expired, "skipped lines": skipped}
    yield from ((label, str(count)) for label, count in counts.items() if count)
    yield "total loss", shown(summary.loss)
    if summary.best_loss is not None:
        yield "best fixed path", shown(summary.best_loss, 12)
        yield "regret", shown(summary.regret, 12)
    yield "prior", model.graph.prior
    yield "dropped edges", str(model.graph.dropped)
    if model.engine.S is not model.engine.origin:
        yield "arithmetic", "a number passed the compiled range, so the run went on in mpmath"


def shown(x: Scalar, digits: int = 15) -> str:
    return format(x + 0, f".{digits}g")
