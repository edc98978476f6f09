"""Options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from pkcore.errors import UsageError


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
Inputs = Annotated[str | None, Option(metavar="A,B,…", help="Names for a family's inputs; @FILE has one a line.")]
Prior = Annotated[Priors | None, Option(help="Start uniform over paths, or uniform at each choice.")]
BackendName = Annotated[str, Option("--backend", metavar="NAME", help="The arithmetic: float, log, mp or exact.")]
Digits = Annotated[int | None, Option(metavar="N", help="Decimal digits of --backend mp.  [default: 50]")]
Seed = Annotated[int, Option(metavar="N", help="The same seed gives the same draws.")]
OnError = Annotated[Policies, Option(help="Stop at a bad line, or answer it with its error and go on.")]
Input = Annotated[Path | None, Argument(metavar="FILE", help="JSON lines; by default, standard input.")]
Output = Annotated[Path | None, Option("--output", "-o", metavar="FILE", help="Write here, not to standard output.")]


def names(inputs: str | None) -> list[str] | None:
    if inputs is None:
        return None
    try:
        items = Path(inputs[1:]).read_text("utf-8-sig").splitlines() if inputs.startswith("@") else inputs.split(",")
    except (OSError, UnicodeError) as error:
        raise UsageError(f"cannot read the names in {inputs[1:]}: {error}") from None
    return [item.strip() for item in items if item.strip()]
