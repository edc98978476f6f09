"""pk simulate"""

from typing import Annotated

import msgspec
from typer import Option

from pkcore import build
from pkcore.cli import options
from pkcore.cli.files import writing
from pkcore.model import Model
from pkcore.simulation import simulated


@options.grouped
def simulate(
    graph: options.GraphSpec,
    shape: options.Shape,
    learner: options.LearnerSpec,
    trials: Annotated[int, Option("--trials", "-n", metavar="N", min=0, help="How many to write.")] = 100,
    seed: options.Seed = 0,
    output: options.Output = None,
) -> None:
    """Write example trials that this learner can read on this graph.

    \b
    Examples:
      pk simulate --graph experts:n=3 --learner bayes --trials 5
      pk simulate -g grid:rows=3,cols=3 -l hedge | pk stream -g grid:rows=3,cols=3 -l hedge --emit best --every 50
    """
    paths = build.graph(graph, **shape.keywords())
    batches = simulated(Model(paths, learner), trials, seed)
    with writing(output, graph, shape.inputs) as write:
        for batch in batches:
            write(msgspec.json.Encoder().encode_lines(batch))
