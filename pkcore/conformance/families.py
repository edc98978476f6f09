"""The checks of a family of graphs."""

import json
import math
import os
import subprocess
import sys
from typing import Any

import numpy as np

from pkcore import build
from pkcore.conformance import laws
from pkcore.conformance.cases import cases_of, hold
from pkcore.conformance.findings import TOLERANCE, Inapplicable, require, require_same
from pkcore.conformance.paths import inputs_along, network_of
from pkcore.conformance.registration import extreme_parameters
from pkcore.conformance.subjects import Subject
from pkcore.digraphs.network import Network
from pkcore.entries import OWN
from pkcore.kernels.kernel import Kernel
from pkcore.registry import registry
from pkcore.state.models import identity
from pkcore.trees.expression import Expression


def check_description(made: Any) -> None:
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


def inputs_in_a_new_process(spec: str) -> Any:
    """There a set of strings has another order."""
    plugins = [f"--plugin={file}" for file in registry().files]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "PYTHONHASHSEED": "random"}
    command = [sys.executable, "-m", "pkcore", "graph", f"--graph={spec}", *plugins]
    done = subprocess.run(command, env=environment, capture_output=True, encoding="utf-8")
    require(done.returncode == 0, f"in a new process, {done.stderr.strip()}")
    return json.loads(done.stdout)["inputs"]


def builds(subject: Subject) -> None:
    """it gives a graph, and the same each time"""
    check_description(build.described(subject.spec))
    graph = build.graph(subject.spec)
    same = all(identity(build.graph(subject.spec)) == identity(graph) for _ in range(3))
    require(same, "it gives another graph the next time, so a state could not make it again")
    if subject.entry.plugin.package != OWN:
        same = inputs_in_a_new_process(subject.spec) == list(graph.inputs)
        require(same, "in a new process its inputs differ, or have another order; does it iterate over a set?")


def sums(subject: Subject) -> None:
    """its count and kernel agree with enumerated paths"""
    graph = build.graph(subject.spec)
    paths = inputs_along(network_of(graph))
    require(graph.count() == len(paths), f"it counts {graph.count()} paths, and has {len(paths)}")
    x, z = np.random.default_rng(0).uniform(0.8, 1.2, (2, len(graph.inputs))).round(2).tolist()  # for long paths too
    want = {"the kernel": sum(math.prod(x[i] * z[i] for i in path) for path in paths)}
    for got in (Kernel(graph)(x, z), Kernel(graph).gram([x], [z])[0, 0]):
        require_same(f"at x = {x}, z = {z}", {"the kernel": got}, want, TOLERANCE)


def serves_a_learner(subject: Subject) -> None:
    """P1–P4 hold on it, and a learner resumes"""
    if not len((graph := build.graph(subject.spec)).inputs):
        raise Inapplicable("it has no inputs")
    for law in (laws.keeps_a_distribution, laws.resumes):
        hold(law, cases_of("bayes", {repr(subject.spec): graph}))


CHECKS = [builds, sums, serves_a_learner, extreme_parameters(lambda _, factory: build.graph(factory()))]
