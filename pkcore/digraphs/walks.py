"""Single paths through a digraph, from any vertex to the sink."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from pkcore.chance import uniform
from pkcore.digraphs.sweeps import Sums, onward, push
from pkcore.plans import append
from pkcore.protocols import Array

if TYPE_CHECKING:
    from pkcore.digraphs.plan import DigraphPlan


def walk(R: Any, G: DigraphPlan, sums: Sums, u: int, stream: np.uint64 | None, out: Array) -> int:
    """Drawn from the weights; or without a stream, along the heaviest edge each time. Returns the length."""
    length = 0
    while u != 0:
        chosen = start = G.first[u] + 0  # a sum with 0 is signed, as the counters below must be to mix with it
        if stream is None:
            for e in range(start + 1, G.first[u + 1]):
                if R.less(onward(R, G, sums, chosen), onward(R, G, sums, e)):
                    chosen = e
        else:
            left = uniform(stream, length)
            for e in range(start, G.first[u + 1]):
                w_e = float(push(R, G, sums, u, e))
                if w_e > 0:  # if rounding leaves something over, it goes to the last edge that can be taken
                    chosen, left = e, left - w_e
                    if left < 0:
                        break
        length, u = append(out, length, chosen), int(G.head[chosen])
    return length


def erase(G: DigraphPlan, seen: Array, start: int, path: Array, out: Array) -> int:
    """Erasing loops as they close leaves the walk that always goes on from its last visit to a vertex."""
    u = start
    for i in range(len(path)):
        seen[G.place[u]] = i
        u = int(G.head[path[i]])
    u, length = start, 0
    while u != 0:
        out[length] = path[seen[G.place[u]]]
        u = int(G.head[out[length]])
        length += 1
    return length
