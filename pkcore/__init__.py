"""Online learning over all the paths of a graph, with one weight per edge. This is the whole public API."""

from typing import TYPE_CHECKING

from pkcore.arrays import aligned, transient
from pkcore.build import Dual, backend, described, graph, loss
from pkcore.digraphs.edges import EdgeList, attributed
from pkcore.digraphs.network import EPSILON, Cost, Edge, Network, check_size
from pkcore.errors import DataError, Full, OutOfRange, PkError, UsageError, listing, suggestion
from pkcore.export import network_of, write
from pkcore.hindsight import Bound, Hindsight
from pkcore.hooks import hookimpl
from pkcore.jit import Tiered
from pkcore.jit import run as run_compiled
from pkcore.kernels.kernel import Kernel
from pkcore.kernels.pairs import kernel_of
from pkcore.learning.growth import doubled
from pkcore.learning.layout import Layout
from pkcore.learning.mix import Mix, least_slope, mix
from pkcore.learning.multiplicative import Multiplicative, multiplicative
from pkcore.learning.paths import Paths
from pkcore.learning.rule import Rule
from pkcore.learning.totals import Summary, Tally, add, tally
from pkcore.learning.trials import Batch, Fields, Trial, input_of, remembered
from pkcore.limits import LINE_BYTES
from pkcore.model import Model
from pkcore.names import Names, distinct
from pkcore.numbers.bare import BareSemiring
from pkcore.numbers.literals import rational
from pkcore.numbers.selective import Shortest
from pkcore.plans import evaluate, restart, spread
from pkcore.protocols import (
    Array,
    Backend,
    Graph,
    Learner,
    Loss,
    LossUpdate,
    PathLearner,
    Plan,
    RegretLearner,
    Scalar,
    Semiring,
    Update,
    Weight,
    Weights,
)
from pkcore.report.record import Report
from pkcore.trees.expression import Builder, Expression, named_by_input
from pkcore.trees.tree import Tree

if TYPE_CHECKING:
    from pkcore.verification import verify
else:

    def __getattr__(name):
        if name != "verify":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from pkcore.verification import verify  # which loads flint and mpmath

        return verify


__all__ = [
    "EPSILON",
    "LINE_BYTES",
    "Array",
    "Backend",
    "BareSemiring",
    "Batch",
    "Bound",
    "Builder",
    "Cost",
    "DataError",
    "Dual",
    "Edge",
    "EdgeList",
    "Expression",
    "Fields",
    "Full",
    "Graph",
    "Hindsight",
    "Kernel",
    "Layout",
    "Learner",
    "Loss",
    "LossUpdate",
    "Mix",
    "Model",
    "Multiplicative",
    "Names",
    "Network",
    "OutOfRange",
    "PathLearner",
    "Paths",
    "PkError",
    "Plan",
    "RegretLearner",
    "Report",
    "Rule",
    "Scalar",
    "Semiring",
    "Shortest",
    "Summary",
    "Tally",
    "Tiered",
    "Tree",
    "Trial",
    "Update",
    "UsageError",
    "Weight",
    "Weights",
    "add",
    "aligned",
    "attributed",
    "backend",
    "check_size",
    "described",
    "distinct",
    "doubled",
    "evaluate",
    "graph",
    "hookimpl",
    "input_of",
    "kernel_of",
    "least_slope",
    "listing",
    "loss",
    "mix",
    "multiplicative",
    "named_by_input",
    "network_of",
    "rational",
    "remembered",
    "restart",
    "run_compiled",
    "spread",
    "suggestion",
    "tally",
    "transient",
    "verify",
    "write",
]
