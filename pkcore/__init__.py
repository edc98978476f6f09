"""Online learning over all the paths of a graph, with one weight per edge. This is the whole public API."""

from typing import TYPE_CHECKING

from pkcore.build import Dual, graph
from pkcore.digraphs.network import Network
from pkcore.errors import DataError, PkError, UsageError
from pkcore.export import write
from pkcore.kernels.kernel import Kernel
from pkcore.learning.totals import Summary
from pkcore.model import Model
from pkcore.report.record import Report
from pkcore.trees.expression import Builder

# isort: off
# For writing plugins. These are public too, but stay out of `dir` and `import *`.
from pkcore.arrays import aligned as aligned, transient as transient
from pkcore.build import backend as backend, described as described, loss as loss
from pkcore.digraphs.edges import EdgeList as EdgeList, attributed as attributed
from pkcore.digraphs.network import EPSILON as EPSILON, Cost as Cost, Edge as Edge, check_size as check_size
from pkcore.errors import Full as Full, OutOfRange as OutOfRange, listing as listing, suggestion as suggestion
from pkcore.export import network_of as network_of
from pkcore.hindsight import Bound as Bound, Hindsight as Hindsight
from pkcore.hooks import hookimpl as hookimpl
from pkcore.jit import Tiered as Tiered, run_compiled as run_compiled
from pkcore.kernels.pairs import kernel_of as kernel_of
from pkcore.learning.growth import doubled as doubled
from pkcore.learning.layout import Layout as Layout
from pkcore.learning.mix import least_slope as least_slope, mix as mix
from pkcore.learning.multiplicative import Multiplicative as Multiplicative, multiplicative as multiplicative
from pkcore.learning.paths import Paths as Paths
from pkcore.learning.rule import Rule as Rule
from pkcore.learning.totals import Tally as Tally, add as add, tally as tally
from pkcore.learning.trials import (
    Batch as Batch,
    Fields as Fields,
    Trial as Trial,
    input_of as input_of,
    remembered as remembered,
)
from pkcore.limits import LINE_BYTES as LINE_BYTES
from pkcore.names import Names as Names, distinct as distinct
from pkcore.numbers.bare import BareSemiring as BareSemiring
from pkcore.numbers.literals import rational as rational
from pkcore.numbers.selective import Shortest as Shortest
from pkcore.plans import evaluate as evaluate, restart as restart, spread as spread
from pkcore.protocols import (
    Array as Array,
    Backend as Backend,
    Graph as Graph,
    Learner as Learner,
    Loss as Loss,
    LossUpdate as LossUpdate,
    PathLearner as PathLearner,
    Plan as Plan,
    RegretLearner as RegretLearner,
    Scalar as Scalar,
    Semiring as Semiring,
    Update as Update,
    Weight as Weight,
    Weights as Weights,
)
from pkcore.trees.expression import Expression as Expression, named_by_input as named_by_input
from pkcore.trees.tree import Tree as Tree

# isort: on

if TYPE_CHECKING:
    from pkcore.verification import verify
else:

    def __getattr__(name):
        if name != "verify":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from pkcore.verification import verify  # which loads flint and mpmath

        return verify


__all__ = [
    "Builder",
    "DataError",
    "Dual",
    "Kernel",
    "Model",
    "Network",
    "PkError",
    "Report",
    "Summary",
    "UsageError",
    "graph",
    "verify",
    "write",
]


def __dir__() -> list[str]:
    return __all__
