from itertools import product
from typing import Annotated

import pkcore


def trellis(*, steps: Annotated[int, "The length of a sequence."], states: int = 2) -> pkcore.Network:
    """A path for each sequence of states. Being in state s at step t reads the input t.s."""
    if min(steps, states) < 1:
        raise pkcore.UsageError("steps and states must be at least 1")
    pkcore.check_size(steps * states**2 + states)
    layers = [["start"], *([f"{t}.{s}" for s in range(states)] for t in range(steps))]
    moves = [pkcore.Edge(u, v, input=v) for t in range(steps) for u, v in product(layers[t], layers[t + 1])]
    return pkcore.Network.of(moves + [pkcore.Edge(u, "end", input=pkcore.EPSILON) for u in layers[-1]])
