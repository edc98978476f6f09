"""One learner with its totals, and its state as bytes."""

import struct
from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from pkcore import jit
from pkcore.arrays import arrays, check_storable
from pkcore.learning.last import no_last_values
from pkcore.learning.readouts import Reader
from pkcore.learning.totals import Summary, no_totals, summary
from pkcore.learning.trials import Fields
from pkcore.numbers.selective import Heaviest
from pkcore.protocols import Array, Backend, Graph, Learner

Factory = Callable[[Graph, Backend], tuple[Learner, Fields]]
HEADER, LENGTH = struct.Struct("<B?"), struct.Struct("<Q")


class Form(NamedTuple):
    """All that decides the sizes and types of a learner's arrays."""

    growths: int = 0
    wide: bool = False
    """Whether its numbers have left the compiled range."""


class Instance:
    def __init__(self, graph: Graph, factory: Factory, S: Backend, form: Form, last: bool, tallied: bool) -> None:
        self.S, self.form = S, form
        with jit.scope(S):
            self.learner: Any
            self.learner, self.fields = factory(graph, S)
            check_storable(self.learner)
            for _ in range(form.growths):
                self.learner = self.learner.grown()  # only a learner that raises Full has it
            self.graph = self.fields.graph or graph
            self.totals = no_totals(S, len(graph.inputs) * tallied)
            self.last = no_last_values(S, len(graph.inputs), self.fields) if last else None
            flow, scratch = np.zeros((2, len(self.graph.labels)), S.scalar_dtype)
            room = flow, scratch, np.zeros(len(flow), S.dtype)
            self.reader = Reader(Heaviest(S, S.zero, S.one), self.graph.labels, self.graph.longest, *room)

    def arguments(self, reads: bool) -> tuple[Any, ...]:
        """The first six of `loop.run`."""
        return self.S, self.graph.plan, self.learner, self.totals, self.last, self.reader if reads else None

    def summary(self, regret: bool) -> Summary:
        return summary(self.S, self.graph, self.learner, self.totals, regret and self.fields.regret)

    def grow(self) -> None:
        self.learner, self.form = self.learner.grown(), self.form._replace(growths=self.form.growths + 1)
        for derived in ("named", "parts", "size"):
            vars(self).pop(derived, None)

    @cached_property
    def named(self) -> dict[str, Array]:
        """The last values come last, as a state may go on with them or without."""
        return dict([*arrays(self.learner, "learner"), *arrays(self.totals, "totals"), *arrays(self.last, "last")])

    @cached_property
    def parts(self) -> list[Any]:
        """The bytes of each array in place or, if it holds objects, the array."""
        return [a if a.dtype.hasobject else a.reshape(-1).view(np.uint8).data for a in self.named.values() if a.size]

    @cached_property
    def size(self) -> int:
        return sum(array.nbytes * (16 if array.dtype.hasobject else 1) for array in self.named.values())

    def __len__(self) -> int:
        return self.size

    def __bytes__(self) -> bytes:
        parts = (part if type(part) is memoryview else self.boxed(part) for part in self.parts)
        return b"".join([HEADER.pack(*self.form), *parts])

    def boxed(self, array: Array) -> bytes:
        from pkcore.codec import encoded

        data = encoded(self.S, array)
        return LENGTH.pack(len(data)) + data

    def restore(self, state: bytes) -> None:
        """Overwrite the arrays with the bytes of an instance of the same form."""
        data, start = memoryview(state), HEADER.size
        if self.last is not None:
            self.last.known[0] = False
        for part in self.parts:
            if start == len(data):
                return
            if type(part) is memoryview:
                part[:] = data[start : (start := start + len(part))]
            else:
                from pkcore.codec import decoded

                end = start + LENGTH.size + LENGTH.unpack_from(data, start)[0]
                part[...], start = decoded(self.S, data[start + LENGTH.size : end]), end


def form_of(state: bytes) -> Form:
    return Form(*HEADER.unpack_from(state))
