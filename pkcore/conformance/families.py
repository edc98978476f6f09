"""What a family of graphs must keep to."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

from pkcore import build, specs
from pkcore.conformance import learners
from pkcore.conformance.findings import TOLERANCE, Inapplicable, Nonconforming, complaint, require, require_same
from pkcore.conformance.paths import inputs_along, network_of
from pkcore.digraphs.network import Network
from pkcore.errors import PkError
from pkcore.kernels.kernel import Kernel
from pkcore.state.models import identity
from pkcore.trees.expression import Expression


def well_formed(made: Any) -> None:
    """Compiled code trusts these arrays."""
    require(
        isinstance(made, build.Description) or hasattr(made, "plan"),
        f"it gives a {type(made).__name__}, not a Network, an Expression or a Dual",
    )
    if isinstance(made, Network | Expression):
        limits = {"reads": (-1, len(made.inputs)), "labels": (-1, len(made.names))}
        if isinstance(made, Network):
            limits |= dict.fromkeys(("tails", "heads"), (0, len(made.vertices)))
        for field, (low, end) in limits.items():
            values = getattr(made, field)
            require(len(values) == len(made.reads), f"{field} has {len(values)} items for {len(made.reads)} edges")
            require(((low <= values) & (values < end)).all(), f"{field} is not within {low} to {end - 1}: {values}")


def builds(spec: str) -> None:
    """it gives a graph, and the same each time"""
    well_formed(build.described(spec))
    first = identity(build.graph(spec))
    same = all(identity(build.graph(spec)) == first for _ in range(3))
    require(same, "it gives another graph the next time, so a state could not make it again")


def sums(spec: str) -> None:
    """its count and kernel agree with enumerated paths"""
    paths, n = inputs_along(network_of(graph := build.graph(spec))), len(graph.inputs)
    require(graph.count() == len(paths), f"it counts {graph.count()} paths, and has {len(paths)}")
    x, z = np.random.default_rng(0).integers(1, 5, (2, n)).tolist()
    want = {"the kernel": sum(math.prod(x[i] * z[i] for i in path) for path in paths)}
    for got in (Kernel(graph)(x, z), Kernel(graph).gram([x], [z])[0, 0]):
        require_same(f"at x = {x}, z = {z}", {"the kernel": got}, want, TOLERANCE)


def learning(spec: str) -> None:
    """P1–P4 hold on it, and a learner resumes"""
    if not len((graph := build.graph(spec)).inputs):
        raise Inapplicable("it has no inputs")
    for law in (learners.keeps_a_distribution, learners.resumes):
        learners.hold(law, "bayes", {repr(spec): graph})


def extremes(kind: str, use: Callable[[Any], object], spec: str) -> None:
    """a parameter of 0 or −1 works, or is refused in a message"""
    factory = specs.bound(kind, spec)

    def tried(name: str, value: Any) -> None:
        with suppress(PkError):
            use(partial(factory, **{name: value}))

    for key, parameter in specs.parameters(factory).items():
        for value in (0, -1) if parameter.kind in (int, float, Fraction) else ():
            if why := complaint(tried, parameter.name, parameter.kind(value)):
                raise Nonconforming(f"with {key}={value}: {why}\nraise pkcore.UsageError for a bad parameter")


def tests(spec: str) -> Iterator[tuple[Any, Callable[[], None]]]:
    yield from ((test, partial(test, spec)) for test in (builds, sums, learning))
    yield extremes, partial(extremes, "graph", lambda factory: build.graph(factory()), spec)
