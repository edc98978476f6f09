"""Options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option


class Priors(StrEnum):
    paths = "paths"
    local = "local"


class Policies(StrEnum):
    stop = "stop"
    skip = "skip"


GraphSpec = Annotated[
    str, Option("--graph", "-g", metavar="SPEC", help="A file of edges, or a family such as grid:rows=3,cols=3.")
]
LearnerSpec = Annotated[
    str, Option("--learner", "-l", metavar="SPEC", help="Such as hedge, hedge:eta=1 or bayes; see pk plugins list.")
]
Source = Annotated[str | None, Option(metavar="VERTEX", help="Where paths start, if the graph does not say.")]
Sink = Annotated[str | None, Option(metavar="VERTEX", help="Where paths end, if the graph does not say.")]
Undirected = Annotated[bool, Option("--undirected", help="Add each edge's reverse, which reads the same input.")]
MaxHops = Annotated[int | None, Option(metavar="H", help="Keep only the walks of at most H edges.")]
Prior = Annotated[Priors | None, Option(help="Start uniform over paths, or uniform at each choice.")]
BackendName = Annotated[str, Option("--backend", metavar="NAME", help="The arithmetic: float, log, mp or exact.")]
Digits = Annotated[int | None, Option(metavar="N", help="Decimal digits of --backend mp.  [default: 50]")]
Seed = Annotated[int, Option(metavar="N", help="The same seed gives the same draws.")]
OnError = Annotated[Policies, Option(help="Stop at a bad line, or answer it with its error and go on.")]
Input = Annotated[Path | None, Argument(metavar="FILE", help="JSON lines; by default, standard input.")]
Output = Annotated[Path | None, Option("--output", "-o", metavar="FILE", help="Write here, not to standard output.")]
