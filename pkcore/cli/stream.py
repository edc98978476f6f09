"""pk stream"""

import sys
from collections.abc import Iterator
from enum import StrEnum
from typing import Annotated

from typer import Option

from pkcore import build
from pkcore.cli import options
from pkcore.cli.files import channels
from pkcore.model import Model
from pkcore.protocols import Scalar
from pkcore.stream.pump import pump
from pkcore.stream.trials import TrialStream

EMIT = "Fields of each answer, from prediction, path, simple_path, loss, weights, marginals, best and entropy."


class Missing(StrEnum):
    neutral = "neutral"


@options.grouped
def stream(
    graph: options.GraphSpec,
    shape: options.Shape,
    learner: options.LearnerSpec,
    file: options.Input = None,
    backend: options.BackendName = "float",
    digits: options.Digits = None,
    emit: Annotated[str | None, Option(metavar="A,B,…", help=EMIT)] = None,
    every: Annotated[
        int, Option(metavar="N", min=1, max=2**62, help="Write the last four on every Nth trial only.")
    ] = 1,
    missing: Annotated[
        Missing | None, Option(help="An input that is left out has a loss or x of 0, a factor of 1.")
    ] = None,
    open_names: Annotated[bool, Option("--open", help="Each new name takes the next free input.")] = False,
    on_error: options.OnError = options.Policies.stop,
    seed: options.Seed = 0,
    output: options.Output = None,
    quiet: Annotated[bool, Option("--quiet", "-q", help="No summary.")] = False,
) -> None:
    """Learn from trials, one JSON object a line, and answer each.

    \b
    Examples:
      echo '{"loss":[1,0]}' | pk stream --graph experts:n=2 --learner hedge:eta=1
      echo '{"factor":[1,"1/3"]}' | pk stream -g experts:n=2 -l bayes --backend exact
      pk stream -g links.csv --undirected --source oslo --sink rome --max-hops 4 -l hedge delays.jsonl
    """
    paths = build.graph(graph, **shape.keywords())
    model = Model(paths, learner, backend=backend, digits=digits, missing=missing, open_names=open_names, seed=seed)
    trials = TrialStream(model, None if emit is None else emit.replace(",", " ").split(), every)
    with channels(file, output, graph) as ends:
        skipped = pump(ends, trials, on_error == "skip")
    if not quiet:
        print(*(f"{label:<17}{value}" for label, value in report(model, skipped)), sep="\n", file=sys.stderr)


def report(model: Model, skipped: int) -> Iterator[tuple[str, str]]:
    summary = model.summary()
    yield "trials", f"{summary.trials} ({summary.with_feedback} with feedback)"
    if skipped:
        yield "skipped lines", str(skipped)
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
