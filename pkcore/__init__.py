"""Online learning over all the paths of a graph, with one weight per edge. Each name is imported on its first use."""

import lazy_loader

__getattr__, _, _ = lazy_loader.attach_stub(__name__, __file__)

# The names for writing plugins are public too, but stay out of `dir` and `import *`.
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
