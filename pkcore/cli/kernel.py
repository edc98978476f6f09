"""pk kernel"""

from pkcore import build
from pkcore.cli import options
from pkcore.cli.files import channels
from pkcore.kernels.kernel import Kernel
from pkcore.stream.pairs import PairStream
from pkcore.stream.pump import pump


@options.grouped
def kernel(
    graph: options.GraphSpec,
    shape: options.Shape,
    file: options.Input = None,
    backend: options.BackendName = "float",
    digits: options.Digits = None,
    on_error: options.OnError = options.Policies.stop,
    output: options.Output = None,
) -> None:
    """Compute the path kernel of x and z for each line. No z means all ones.

    \b
    Examples:
      echo '{"x":[1,2,3,4],"z":[1,1,1,-1]}' | pk kernel --graph grid:rows=2,cols=2
      echo '{"x":{"0":"1/3"}}' | pk kernel -g experts:n=2 --backend exact
    """
    paths = build.graph(graph, **shape.keywords())
    pairs = PairStream(Kernel(paths, backend=backend, digits=digits))
    with channels(file, output, graph, shape.inputs) as ends:
        pump(ends, pairs, on_error == "skip")
