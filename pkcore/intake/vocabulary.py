"""Inputs whose names are not known in advance: each new name takes the next free input."""

from collections.abc import Sequence
from copy import copy
from typing import Any

from pkcore.errors import DataError, UsageError
from pkcore.names import Names
from pkcore.protocols import Array, Graph

FREE = "(free {})"


class Vocabulary(Names):
    """An input that is still free is called "(free i)"."""

    def __init__(self, size: int) -> None:
        self.words = list(map(FREE.format, range(size)))
        super().__init__(self.words)
        self.places = {}

    def positions(self, names: Sequence[str]) -> Array:
        for name in dict.fromkeys(names):
            if name not in self.places:
                if len(self.places) == len(self):
                    raise DataError(f"{name!r} is a new name, but all {len(self):,} inputs are taken; use a larger n")
                if name == FREE.format(name[6:-1]):
                    raise DataError(f"{name!r} is how an input without a name is written, so it cannot be a name")
                self.words[len(self.places)] = name
                self.places[name] = len(self.places)
        return super().positions(names)

    def forget(self, kept: float) -> None:
        """Free the inputs that were taken last."""
        while len(self.places) > kept:
            _, i = self.places.popitem()
            self.words[i] = FREE.format(i)


def opened(graph: Graph) -> Graph:
    """The graph with a vocabulary of its own, for one model."""
    if graph.edges is not graph.inputs or not isinstance(graph.inputs.names, range):
        raise UsageError("--open needs a family with one edge for each numbered input, such as winnow or subset")
    own: Any = copy(graph)
    own.inputs = own.edges = Vocabulary(len(graph.inputs))
    return own  # type: ignore[no-any-return]
