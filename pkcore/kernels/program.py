"""An acyclic graph's sweep as a straight-line program, found by running the sweep on symbols.

The program is then run on many pairs at once. So Gram matrices need no recurrence of their own, for any family.
"""

from collections import Counter
from functools import cache
from typing import NamedTuple

import numpy as np

from pkcore.plans import evaluate
from pkcore.protocols import Array, Graph

ZERO, ONE, FIRST_INPUT = 0, 1, 2
MANY_LEAVES = 8


class Symbols:
    """The free semiring. A weight is the number of a value: zero, one, an input, or an operation on two others."""

    zero, one, dtype, properties = ZERO, ONE, object, frozenset[str]()

    def __init__(self, inputs: int) -> None:
        self.first = FIRST_INPUT + inputs
        self.operations: list[tuple[str, int, int]] = []

    def made(self, operator: str, a: int, b: int) -> int:
        self.operations.append((operator, a, b))
        return self.first + len(self.operations) - 1

    def plus(self, a: int, b: int) -> int:
        return a + b if ZERO in (a, b) else self.made("+", a, b)

    def times(self, a: int, b: int) -> int:
        return a * b if min(a, b) <= ONE else self.made("*", a, b)

    def star(self, a: int) -> int:
        raise NotImplementedError


class Program(NamedTuple):
    """Each step (d, i, a, b, c) is r[d] = x[i]·r[a]·r[b] + r[c], where x[0] = 0 and x[1] = 1.

    The first registers hold 0, 1 and z, in the order of x; then each of the `unions`' sums of x_i·z_i.
    """

    steps: Array
    unions: list[Array]
    registers: int


def traced(graph: Graph) -> Program:
    R = Symbols(n := len(graph.inputs))
    result = evaluate(R, graph, np.arange(FIRST_INPUT, FIRST_INPUT + n).astype(object))
    operations = dict(enumerate(R.operations, R.first))
    uses = Counter(v for _, a, b in R.operations for v in (a, b))
    unions: list[Array] = []
    steps: list[list[int]] = []  # on values; a union's number is negative, and an input stands for its z

    def scale(v: int) -> int:
        return v if FIRST_INPUT <= v < R.first else ONE

    def fresh(*step: int) -> int:
        steps.append([R.first + len(operations) + len(steps), *step])
        return steps[-1][0]

    def terms(v: int) -> list[int]:
        """What a sum adds up, through the sums that nothing else uses."""
        found, stack = [], list(operations[v][1:])
        while stack:
            if (u := stack.pop()) in operations and operations[u][0] == "+" and uses[u] == 1:
                stack += operations[u][1:]
            else:
                found.append(u)
        return sorted(found)  # in the order of the sweep

    def factors(v: int, own: bool) -> tuple[int, ...]:
        return operations[v][1:] if v in operations and operations[v][0] == "*" and (own or uses[v] == 1) else (v, ONE)

    @cache  # or a union that is used twice would be multiplied out twice
    def products(v: int) -> list[tuple[int, ...]]:
        if v not in operations or operations[v][0] == "*":
            return [factors(v, own=True)]
        parts = terms(v)
        if len(leaves := [u for u in parts if scale(u) != ONE]) >= MANY_LEAVES:
            unions.append(np.array(leaves) - FIRST_INPUT)
            parts = [-len(unions), *(u for u in parts if scale(u) == ONE)]
        return [factors(u, own=False) for u in parts]

    value: dict[int, int] = {}
    stack = [(result, products(result))]
    while stack:  # depth first, so that few values are alive at a time
        v, sum_of = stack[-1]
        if waiting := [u for pair in sum_of for u in pair if u in operations and u not in value]:
            stack += [(u, products(u)) for u in dict.fromkeys(waiting)]
            continue
        if stack.pop() and v in value:
            continue
        pairs = [[value.get(u, u) for u in pair] for pair in sum_of]
        plain = next((pair for pair in pairs if pair[1] == ONE == scale(pair[0]) and len(pairs) > 1), None)
        total = ZERO if plain is None else pairs.pop(pairs.index(plain))[0]
        for a, b in pairs:
            if scale(a) != ONE and scale(b) != ONE:
                b = fresh(b, b, ONE, ZERO)
            total = fresh(max(scale(a), scale(b)), a, b, total)
        value[v] = total
    return allocated(scheduled(steps), R.first, unions)


def scheduled(steps: list[list[int]]) -> list[list[int]]:
    """Take each step as soon as its inputs have been met, so that each input is fetched once."""
    ready = {ZERO: 0, ONE: 0}
    for d, _, *sources in steps:
        ready[d] = max(ready.setdefault(v, len(ready)) for v in sources)
    return sorted(steps, key=lambda step: ready[step[0]])


def allocated(steps: list[list[int]], first: int, unions: list[Array]) -> Program:
    """Give the values registers, and take each back after its last use, so that they stay in the cache."""
    last = {v: k for k, step in enumerate(steps) for v in step[2:]}
    register = {-1 - k: first + k for k in range(len(unions))}
    free: list[int] = []
    count = first + len(unions)
    for k, (d, i, *sources) in enumerate(steps):
        register[d], count = (free.pop(), count) if free else (count, count + 1)
        steps[k] = [register[d], i, *(register.get(v, v) for v in sources)]
        free += [register[v] for v in set(sources) if v >= first and last[v] == k]
    return Program(np.array(steps, np.uint32), unions, count)
