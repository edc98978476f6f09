"""What is remembered of a run: evenly spaced points, which thin out as it grows."""

import math
from typing import Any, NamedTuple

import numpy as np

from pkcore.protocols import Array

POINTS, FEWEST_POINTS, WORK = 256, 16, 2**21
INPUTS = 2**15
"""A point keeps the marginals of only so many inputs, the heaviest."""
LARGEST = 1e300
"""An axis needs some room beyond its values."""


class Point(NamedTuple):
    trials: int
    with_feedback: int
    loss: float
    best: float = math.nan
    bound: float = math.nan
    at: Array = np.empty(0, np.int64)
    marginals: Array = np.empty(0)


class History:
    """A point costs a few sweeps, so a graph of a high `cost` gets fewer."""

    def __init__(self, first: Point, cost: int = 1) -> None:
        self.points, self.stride, self.lines = [first], 1, 0
        self.most = 2 * (max(FEWEST_POINTS, min(POINTS, WORK // cost)) // 2)

    @property
    def due(self) -> int:
        """How many more lines with feedback until the next point."""
        return self.stride * len(self.points) - self.lines

    def pace(self, cost: int, values: int) -> None:
        """Sparse trials cost far less than a point does, so for them the points start further apart."""
        if not self.lines and self.most < POINTS:
            self.stride = max(1, cost // (64 * (values + 10)))

    def add(self, point: Point) -> None:
        self.points.append(point)
        if len(self.points) > self.most:
            self.points, self.stride = self.points[::2], 2 * self.stride

    def ending(self, last: Point) -> list[Point]:
        return [*(point for point in self.points if point[:2] != last[:2]), last]


def plain(x: Any) -> float:
    """Any backend's scalar as a double; NaN, which is not drawn, if there is none."""
    try:
        return value if x is not None and abs(value := float(x)) < LARGEST else math.nan
    except OverflowError:
        return math.nan


def heaviest(values: Array, count: int) -> Array:
    """The places of the largest, in order of size; of equal ones, the first."""
    if len(values) <= count:
        return np.argsort(-values, kind="stable")
    least = -np.sort(-values)[count - 1]  # np.partition is slow where most are equal
    above = np.flatnonzero(values > least)
    return np.append(above[heaviest(values[above], count)], np.flatnonzero(values == least)[: count - len(above)])
