"""What pk verify and pk report share: they run a log from the prior, or from a state that they only read."""

from pathlib import Path

from pkcore import build
from pkcore.cli import options
from pkcore.cli.files import check_apart, inputs_of, state_files
from pkcore.cli.stream import continued
from pkcore.errors import UsageError
from pkcore.model import Model
from pkcore.stream.sources import Source
from pkcore.stream.wire import Wire


def starting_point(
    graph: str | None,
    learner: str | None,
    shape: options.Shape,
    learning: options.Learning,
    reading: options.Reading,
    state: Path | None,
) -> tuple[Model, Wire]:
    wire, settings = reading.wire(), learning.keywords()
    if state is None:
        if graph is None or learner is None:
            raise UsageError("give --graph and --learner, or a --state")
        return Model(build.graph(graph, **shape.keywords()), learner, **settings), wire
    from pkcore.state.file import StateFile
    from pkcore.state.recovery import load

    model = load(state, graph, shape.keywords(), **settings | options.given({"learner": learner}))
    with StateFile(state, write=False) as file:
        return model, continued(file, model, wire)


def check_output(output: Path | None, source: Source, state: Path | None, *inputs: str | Path | None) -> None:
    """The output is opened only after the run, so that a failure leaves an old one whole. Find its faults first."""
    if output is None or str(output) == "-":
        return
    check_apart(output, *inputs_of(source), *state_files(state), *inputs)
    if output.is_dir():
        raise UsageError(f"cannot open {output}: it is a folder")
    if not output.parent.is_dir():
        raise UsageError(f"cannot open {output}: there is no such folder")
