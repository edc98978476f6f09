"""What a loss of `eg` must keep to."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import partial
from itertools import product
from typing import Any

from pkcore import build, specs
from pkcore.conformance import families, learners
from pkcore.conformance.findings import TOLERANCE, require

ACTIVATIONS = [Fraction(k, 4) for k in sorted(range(-12, 13), key=abs)]


def convex(spec: str) -> None:
    """it is convex and not negative, and slope is its derivative"""
    loss = specs.bound("loss", spec)(S := build.backend())
    require(loss.outcome in ("real", "binary", "decision"), "its outcome must be 'real', 'binary' or 'decision'")
    for y, a in product((0.0, 1.0, -0.5)[: 2 + (loss.outcome == "real")], map(float, ACTIVATIONS)):
        value, slope, said = loss.value(S, a, y), loss.slope(S, a, y), loss.transfer(S, a)
        require(value >= 0, f"at a = {a}, y = {y}, its value is {value}")
        require(loss.outcome != "decision" or said in (0, 1), f"at a = {a}, its decision is {said}, not 0 or 1")
        for b in (a + step for step in (2**-10, -(2**-10), 1, -1, 4, -4)):
            require(
                (there := loss.value(S, b, y)) >= value + slope * (b - a) - TOLERANCE,
                f"at a = {a}, y = {y}, its value is {value} and its slope {slope}; "
                f"but at a = {b} its value is {there}, which is below that tangent",
            )


def learning(laws: list[learners.Law], spec: str) -> None:
    """eg learns with it, alike in every backend"""
    for law, rate in product(laws, ("eta=1/2,", "")):
        learners.hold(law, f"eg:{rate}loss={spec}", dict(list(learners.small_graphs().items())[:1]))


def tests(spec: str, compiled: bool) -> Iterator[tuple[Any, Callable[[], None]]]:
    yield convex, partial(convex, spec)
    yield learning, partial(learning, [learners.learns, learners.resumes, learners.backends_agree], spec)
    if compiled:
        yield learners.compiles, partial(learning, [learners.compiles], spec)
    yield families.extremes, partial(families.extremes, "loss", lambda factory: factory(build.backend()), spec)
