"""What can be read from any learner, through its members: one vector of weights, or the several of a mix."""

from typing import Any, NamedTuple

import numpy as np

from pkcore.chance import fork, uniform
from pkcore.jit import separable
from pkcore.protocols import Array, Backend, PathLearner, Plan, Scalar


class Paths(NamedTuple):
    """Path i is edges[ends[i] : ends[i + 1]]."""

    edges: Array
    ends: Array


class Columns(NamedTuple):
    """Room for answers. A column that is not wanted is empty."""

    counts: Array
    """How many trials are answered, and after how many of them the weights were read."""
    every: int
    t: Array
    prediction: Array
    loss: Array
    path: Paths
    simple_path: Paths
    weights: Array
    marginals: Array
    best: Paths
    entropy: Array


class Reader(NamedTuple):
    """What read-outs need beside the learner."""

    heaviest: Any
    labels: Array
    longest: int
    flow: Array
    scratch: Array
    masses: Array


def room(reader: Reader, paths: Paths, i: int) -> bool:
    return len(paths.ends) == 0 or paths.ends[i] + reader.longest <= len(paths.edges)


@separable
def read_before(
    S: Backend, G: Plan, learner: PathLearner, reader: Reader, stream: np.uint64, out: Columns, i: int
) -> None:
    if len(out.path.ends):
        path = out.path.edges[out.path.ends[i] :]
        length = draw(S, G, learner, stream, path[: reader.longest])
        out.path.ends[i + 1] = out.path.ends[i] + length
        if len(out.simple_path.ends):
            edges, ends = out.simple_path
            ends[i + 1] = ends[i] + G.erase(learner.members()[0], path[:length], edges[ends[i] :])


@separable
def read_after(S: Backend, G: Plan, learner: PathLearner, reader: Reader, out: Columns, i: int) -> None:
    if len(out.marginals) or len(out.entropy):
        flows(S, G, learner, reader.flow, reader.scratch)
    if len(out.marginals):
        marginals(S, G, reader.flow, out.marginals[i])
    if len(out.entropy):
        out.entropy[i] = G.entropy(S, learner.members()[0], reader.flow)
    if len(out.weights):
        weights(S, G, learner, reader, out.weights[i])
    if len(out.best.ends):
        edges, ends = out.best
        ends[i + 1] = ends[i] + best(S, reader.heaviest, G, learner, edges[ends[i] :])


def chance(S: Backend, learner: PathLearner, i: int) -> Scalar:
    return S.ratio(learner.share(S, i), S.one)


def draw(S: Backend, G: Plan, learner: PathLearner, stream: np.uint64, out: Array) -> int:
    members, chosen, left = learner.members(), 0, uniform(stream, 0)
    for i in range(len(members)):
        if left >= 0 and chance(S, learner, i) > 0:
            chosen = i
            left -= float(chance(S, learner, i))
    return G.draw(S, members[chosen], fork(stream, 1), out)


def best(S: Backend, R: Any, G: Plan, learner: PathLearner, out: Array) -> int:
    return G.best(R, learner.members()[heaviest(S, learner)], out)


def heaviest(S: Backend, learner: PathLearner) -> int:
    """The member with the largest share. Of those that only rounding may have parted, the first."""
    found = 0
    for i in range(1, len(learner.members())):
        if float(chance(S, learner, i)) > float(chance(S, learner, found)) + 2.0**-30:
            found = i
    return found


def flows(S: Backend, G: Plan, learner: PathLearner, out: Array, scratch: Array) -> None:
    members = learner.members()
    for i in range(len(members)):
        G.flows(S, members[i], scratch)
        share = chance(S, learner, i)
        for e in range(len(out)):
            out[e] = share * scratch[e] if i == 0 else out[e] + share * scratch[e]


def marginals(S: Backend, G: Plan, flow: Array, out: Array) -> None:
    for i in range(len(out)):
        out[i] = S.ratio(S.zero, S.one)
    for e in range(len(flow)):
        if G.reads[e] < len(out):
            out[G.reads[e]] += flow[e]


def masses(S: Backend, G: Plan, learner: PathLearner, out: Array) -> None:
    """The flows, as weights."""
    members = learner.members()
    for e in range(len(out)):
        out[e] = S.zero
    for i in range(len(members)):
        G.masses(S, members[i], learner.share(S, i), out)


def weights(S: Backend, G: Plan, learner: PathLearner, reader: Reader, out: Array) -> None:
    """The pushed weights, in the order of the edges' names. A mix gives each edge's share of its vertex's flow."""
    members, flow, labels = learner.members(), reader.flow, reader.labels
    if len(members) == 1:
        G.pushed(S, members[0], flow)
    else:
        masses(S, G, learner, reader.masses)
        G.apportion(S, members[0], reader.masses, flow)
    for k in range(len(out)):
        out[k] = S.ratio(S.zero, S.one)
    for e in range(len(flow)):
        if labels[e] >= 0:
            out[labels[e]] = flow[e]
