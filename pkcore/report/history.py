"""What is remembered of a run: evenly spaced points, which thin out as it grows."""

import math
from typing import Any, NamedTuple

import numpy as np

from pkcore.protocols import Array

POINTS, FEWEST_POINTS = 256, 16
WORK = 2**21
"""The number of points times the graph's cost stays below this, down to the fewest points."""
LARGEST = 1e300
"""An axis needs some room beyond its values."""


class Point(NamedTuple):
    trials: int
    with_feedback: int
    loss: float
    best: float = math.nan
    bound: float = math.nan
    at: Array = np.empty(0, np.int64)
    """The inputs that `marginals` are of."""
    marginals: Array = np.empty(0)

    @property
    def time(self) -> tuple[int, int]:
        """Late feedback advances only the second."""
        return self.trials, self.with_feedback


class History:
    """A point after every `stride` trials with feedback. A point costs a few sweeps, so a costly graph gets fewer."""

    def __init__(self, first: Point, cost: int = 1) -> None:
        self.points, self.stride, self.seen = [first], 1, 0
        self.most = 2 * (max(FEWEST_POINTS, min(POINTS, WORK // cost)) // 2)  # even, so that thinning keeps the last

    @property
    def due(self) -> int:
        """How many more trials with feedback until the next point."""
        return self.stride * len(self.points) - self.seen

    def pace(self, cost: int, values: int) -> None:
        """Trials of few values cost far less than a point does, so for them the points start further apart."""
        if not self.seen and self.most < POINTS:
            self.stride = max(1, cost // (64 * (values + 10)))

    def add(self, point: Point) -> None:
        self.points.append(point)
        if len(self.points) > self.most:
            self.points, self.stride = self.points[::2], 2 * self.stride

    def ending(self, last: Point) -> list[Point]:
        """The points, with `last` as the final one."""
        return [*(point for point in self.points if point.time != last.time), last]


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
