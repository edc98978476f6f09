"""What a worker does: from some keys' states and lines, to their answers and new states.

It is a pure function, so when a worker dies Dask simply runs it again on another.
"""

import threading
import time
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import msgspec

from pkcore import build
from pkcore.codec import decoded, encoded
from pkcore.learning.roster import NO_KEY
from pkcore.learning.shelf import Row, Shelf
from pkcore.model import Model
from pkcore.registry import load_file, registry
from pkcore.state.models import recipe
from pkcore.stream.lines import LINES_AT_ONCE, Lines
from pkcore.stream.trials import TrialStream
from pkcore.stream.wire import Wire


class Result(NamedTuple):
    answers: bytes
    """A line for each trial; an empty one if it was refused."""
    faults: dict[int, str]
    rows: list[Row]
    seconds: float


def packed(model: Model, wire: Wire) -> bytes:
    """All that a worker needs to make the same stream."""
    plugins = [str(Path(path).resolve()) for path in registry().files]
    return encoded(None, (recipe(model.given), model.settings, msgspec.json.encode(wire), plugins))


@lru_cache(32)
def unpacked(setup: bytes, thread: int) -> TrialStream:
    """Each thread has its own, which it keeps from task to task."""
    (description, options), settings, wire, plugins = decoded(None, setup)
    for path in plugins:
        load_file(Path(path))
    return TrialStream(Model(build.graph(description, **options), **settings), msgspec.json.decode(wire, type=Wire))


def advance(setup: bytes, text: bytes, rows: list[Row]) -> Result:
    stream = unpacked(setup, threading.get_ident())
    engine, began = stream.model.engine, time.perf_counter()
    engine.shelf, engine.key, stream.model.sequencer.number = Shelf(), NO_KEY, None
    engine.restock(rows)
    engine.shelf.changes()  # from here on, only what these lines change is sent back

    texts, out, faults = [*filter(None, text.split(b"\n"))], bytearray(), {}
    step = min(LINES_AT_ONCE, 1 + len(texts) * 2**20 // len(text))
    for start in range(0, len(texts), step):
        lines = Lines(texts[start : start + step], range(start, start + step))
        for piece in stream.answers(stream.prepared(lines)):
            if isinstance(piece, tuple):
                faults[piece[0]] = str(piece[1])
            out += b"\n" if isinstance(piece, tuple) else piece
    return Result(bytes(out), faults, list(engine.shelve().changes()), time.perf_counter() - began)
