"""pk compare"""

import sys
from contextlib import ExitStack
from typing import Annotated, Any

import msgspec
import numpy as np
from msgspec import structs
from typer import Option

from pkcore import build, jit
from pkcore.cli import options
from pkcore.cli.files import channels
from pkcore.cli.stream import shown
from pkcore.errors import UsageError
from pkcore.model import Model
from pkcore.parallel import cluster
from pkcore.parallel.contest import Entrant, contest
from pkcore.protocols import Scalar
from pkcore.stream.sources import Source
from pkcore.stream.trials import TrialStream


@options.grouped
def compare(
    *,
    files: options.Files = None,
    graph: options.GraphSpec,
    learner: Annotated[list[str], Option("--learner", "-l", metavar="SPEC", help="Give it once for each learner.")],
    shape: options.Shape,
    learning: options.Learning,
    reading: options.Reading,
    spread: options.Cluster,
    json: Annotated[bool, Option("--json", help="A JSON object for each learner, not a table.")] = False,
    output: options.Output = None,
) -> None:
    """Run several learners or settings over one log, and rank them by their loss.

    \b
    Example:
      pk simulate -g experts:n=5 -l hedge | pk compare -g experts:n=5 -l hedge -l hedge:eta=0.1 -l hedge:eta=10
    """
    paths, wire = build.graph(graph, **shape.keywords()), structs.replace(reading.wire(), emit=(), top=None)
    models = [Model(paths, spec, **learning.keywords()) for spec in learner]
    if len({(model.engine.fields.values, bool(model.engine.fields.outcome)) for model in models}) > 1:
        raise UsageError("these learners read different fields, so no one log suits them all")
    if len({model.engine.fields.decides for model in models}) > 1:
        raise UsageError("some of these learners count mistakes and some do not, so their losses cannot be ranked")
    entrants = [Entrant(model, TrialStream(model, wire)) for model in models]
    source, together = Source(files or [], entrants[0].stream.layout(), wire.format), bool(spread)
    if spread.workers and not cluster.installed():
        print("pk: Dask is not installed, so the learners run in turn", file=sys.stderr)
        together = False
    with ExitStack() as stack:
        write = stack.enter_context(channels(source, output, graph, shape.inputs)).write
        if together:
            from pkcore.parallel.rounds import BATCH_BYTES, Rounds

            client, source.batch_bytes = stack.enter_context(spread.connected()), BATCH_BYTES
            entrants = [Entrant(entrant.model, Rounds(entrant.stream, client)) for entrant in entrants]
        contest(entrants, source, wire.skip, together)
        ranked = [
            {"rank": rank, **row_of(entrant, json)} for rank, entrant in enumerate(sorted(entrants, key=score), 1)
        ]
        write(msgspec.json.Encoder().encode_lines(ranked) if json else table(ranked).encode())


def score(entrant: Entrant) -> tuple[int, Scalar]:
    """A learner pays nothing for a line that it skips, and must not win by that."""
    loss = entrant.model.summary(regret=False).loss
    return entrant.skipped, loss.mid() if hasattr(loss, "mid") else loss  # enclosures that overlap have no order


def row_of(entrant: Entrant, json: bool) -> dict[str, Any]:
    summary, S = entrant.model.summary(), entrant.model.engine.S
    row: dict[str, Any] = {"learner": entrant.model.name, "trials": summary.trials, "skipped": entrant.skipped}
    with jit.scope(S):
        for name, x in {"loss": summary.loss, "regret": summary.regret}.items():
            if x is not None:
                row[name] = S.written(np.array([x], S.scalar_dtype))[0] if json else shown(x, 9)
    return row | {"seconds": round(entrant.seconds, 2)}


def table(rows: list[dict[str, Any]]) -> str:
    names = ["rank", "learner", "trials", "skipped", "loss", "regret", "seconds"]
    names = [name for name in names if name != "skipped" or any(row[name] for row in rows)]
    cells = [names, *([str(row.get(name, "–")) for name in names] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "".join("  ".join(map(str.ljust, row, widths)).rstrip() + "\n" for row in cells)
