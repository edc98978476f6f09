"""Several learners over one log, which is read once."""

import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any

from pkcore.errors import DataError
from pkcore.model import Model
from pkcore.stream.lines import Lines
from pkcore.stream.pump import flattened
from pkcore.stream.sources import Source


@dataclass
class Entrant:
    model: Model
    stream: Any
    """A `TrialStream`, or its `Rounds` on a cluster."""
    seconds: float = 0
    skipped: int = 0


def contest(entrants: Sequence[Entrant], source: Source, skip: bool, together: bool) -> None:
    """`together` says that they only wait for a cluster, which they can all do at once."""
    with ThreadPoolExecutor(len(entrants)) as pool:
        for lines in source.batches():
            faults = (pool.map if together else map)(partial(take, lines, skip), entrants)
            if found := [(fault[0], i, fault[1]) for i, fault in enumerate(faults) if fault]:
                line, i, error = min(found)
                raise DataError(f"{source.where(lines.file, line)}: {error} (for {entrants[i].model.name})")


def take(lines: Lines, skip: bool, entrant: Entrant) -> tuple[int, DataError] | None:
    """Learn these lines. Returns the bad one at which it stopped, if any."""
    stream, began = entrant.stream, time.perf_counter()
    pieces = [(lines.numbers[0], lines.fault)] if lines.fault else flattened(stream.answers(stream.prepared(lines)))
    for piece in pieces:
        if isinstance(piece, tuple) and not skip:
            return piece
        entrant.skipped += isinstance(piece, tuple)
    entrant.seconds = getattr(stream, "seconds", entrant.seconds + time.perf_counter() - began)
    return None
