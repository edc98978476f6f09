"""The prunings of a context tree. It is far too large to build, so its learner makes the nodes that it meets."""

from typing import Any, NamedTuple, NoReturn

import numpy as np

from pkcore import DataError, Names, UsageError

DEPTH, ALPHABET, COUNT_BITS = 10_000, 2**20, 2**22


class Shape(NamedTuple):
    depth: int
    alphabet: int


class Contexts:
    family, prior, dropped, cyclic, revisits, longest = "contexts", "local", 0, False, False, 0
    inputs = edges = Names([])
    labels = np.empty(0, np.int32)

    def __init__(self, depth: int, alphabet: int) -> None:
        self.plan, self.cost = Shape(depth, alphabet), depth + 1

    def __repr__(self) -> str:
        return f"<context tree of depth {self.plan.depth} over {self.plan.alphabet} symbols>"

    def refuse(self, *arguments: Any) -> NoReturn:
        raise UsageError("a context tree has no inputs; its learner is ctw")

    workspace = start = depth = refuse

    def count(self) -> int:
        prunings = 1
        for _ in range(self.plan.depth):
            if (prunings.bit_length() - 1) * self.plan.alphabet > COUNT_BITS:
                raise DataError(f"the number of prunings has more than the limit of {COUNT_BITS:,} bits")
            prunings = 1 + prunings**self.plan.alphabet
        return prunings


def contexts(*, depth: int, alphabet: int = 2) -> Contexts:
    """The prunings of the tree of the last `depth` symbols, for ctw."""
    if not (0 <= depth <= DEPTH and 2 <= alphabet <= ALPHABET):
        raise UsageError(f"contexts needs a depth from 0 to {DEPTH:,}, and an alphabet of 2 to {ALPHABET:,} symbols")
    return Contexts(depth, alphabet)
