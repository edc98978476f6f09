"""Online learning over all the paths of a graph, with one weight per edge. This is the whole public API."""

from pkcore.build import backend, graph
from pkcore.digraphs.network import EPSILON, Edge, Network, check_size
from pkcore.errors import DataError, PkError, UsageError
from pkcore.hooks import hookimpl
from pkcore.kernels import Kernel
from pkcore.learning.multiplicative import multiplicative
from pkcore.learning.totals import Summary, Tally, add, tally
from pkcore.learning.trials import Fields, Trial, input_of
from pkcore.model import Model
from pkcore.numbers.literals import rational
from pkcore.numbers.selective import Shortest
from pkcore.plans import evaluate, spread
from pkcore.protocols import Array, Backend, Graph, Learner, Plan, Scalar, Semiring, Update, Weight, Weights

__all__ = [
    "EPSILON",
    "Array",
    "Backend",
    "DataError",
    "Edge",
    "Fields",
    "Graph",
    "Kernel",
    "Learner",
    "Model",
    "Network",
    "PkError",
    "Plan",
    "Scalar",
    "Semiring",
    "Shortest",
    "Summary",
    "Tally",
    "Trial",
    "Update",
    "UsageError",
    "Weight",
    "Weights",
    "add",
    "backend",
    "check_size",
    "evaluate",
    "graph",
    "hookimpl",
    "input_of",
    "multiplicative",
    "rational",
    "spread",
    "tally",
]
