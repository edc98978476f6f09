"""pk simulate"""

from typing import Annotated

import msgspec
from typer import Option

from pkcore import build
from pkcore.cli import options
from pkcore.cli.files import writing
from pkcore.model import Model
from pkcore.simulation import simulated


def simulate(
    graph: options.GraphSpec,
    learner: options.LearnerSpec,
    trials: Annotated[int, Option("--trials", "-n", metavar="N", min=0, help="How many to write.")] = 100,
    source: options.Source = None,
    sink: options.Sink = None,
    undirected: options.Undirected = False,
    max_hops: options.MaxHops = None,
    inputs: options.Inputs = None,
    seed: options.Seed = 0,
    output: options.Output = None,
) -> None:
    """Write example trials that this learner can read on this graph.

    \b
    Examples:
      pk simulate --graph experts:n=3 --learner bayes --trials 5
      pk simulate -g grid:rows=3,cols=3 -l hedge | pk stream -g grid:rows=3,cols=3 -l hedge --emit best --every 50
    """
    paths = build.graph(
        graph, source=source, sink=sink, undirected=undirected, max_hops=max_hops, inputs=options.names(inputs)
    )
    batches = simulated(Model(paths, learner), trials, seed)
    with writing(output, graph) as write:
        for batch in batches:
            write(msgspec.json.Encoder().encode_lines(batch))
