"""Trials of many keys in one compiled call, which copies each key's state in and out by itself."""

from collections.abc import Callable, Sequence
from itertools import takewhile
from typing import Any, NamedTuple

import numpy as np

from pkcore.learning.instance import HEADER, Instance
from pkcore.learning.last import Last
from pkcore.learning.loop import DONE, run
from pkcore.learning.readouts import Columns, Reader
from pkcore.learning.shelf import LEARNER, Shelf
from pkcore.learning.totals import TRIALS, Totals
from pkcore.learning.trials import Batch
from pkcore.protocols import Array, Backend, Plan

BYTES_AT_ONCE = 2**23
FIRST = HEADER.size


class States(NamedTuple):
    parts: tuple[Array, ...]
    """The bytes of the learner in use."""
    table: Array
    """A state in each row."""
    seeds: Array
    """The seed of each key that has had no trial yet."""
    rows: Array
    """For each trial, its key's row of `table`."""


def run_keyed(
    S: Backend,
    G: Plan,
    learner: Any,
    totals: Totals,
    last: Last | None,
    reader: Reader | None,
    batch: Batch,
    start: int,
    out: Columns,
    states: States,
) -> None:
    for i in range(len(states.rows)):
        copy(states, i, False)
        if totals.counts[TRIALS] == 0:
            totals.stream[0] = states.seeds[states.rows[i]]
        run(S, G, learner, totals, last, reader, batch, start, i + 1, out)
        if out.counts[DONE] == i:
            return
        copy(states, i, True)


def copy(states: States, i: int, back: bool) -> None:
    state = states.table[states.rows[i], FIRST:]
    for part in states.parts:
        source, target = (part, state) if back else (state, part)
        for j in range(len(part)):
            target[j] = source[j]
        state = state[len(part) :]


def gathered(
    now: Instance, shelf: Shelf, keys: Sequence[bytes], blank: bytes, seed_of: Callable[[bytes], int]
) -> tuple[list[bytes], States]:
    """The distinct keys and their states, up to the first whose state does not fit the arrays of `now`."""
    size, header = HEADER.size + now.size, HEADER.pack(*now.form)
    found: dict[bytes, bytes] = {}
    for key in dict.fromkeys(keys):
        state = shelf.near.get(key) or shelf.row(key, LEARNER).data or blank
        if len(state) != size or not state.startswith(header) or len(found) * size > BYTES_AT_ONCE:
            keys = list(takewhile(key.__ne__, keys))
            break
        found[key] = state
    table = np.frombuffer(bytearray().join(found.values()), np.uint8).reshape(-1, size)
    seeds = np.array([seed_of(key) if state is blank else 0 for key, state in found.items()], np.uint64)
    rows = np.fromiter(map(dict(zip(found, range(len(found)), strict=True)).__getitem__, keys), np.int64, len(keys))
    return list(found), States(tuple(map(np.asarray, now.parts)), table, seeds, rows)
