"""`pk verify` on a cluster. Keys are independent, and a key's check is a pure function of its lines."""

import threading
from collections import deque
from collections.abc import Iterable, Iterator
from typing import Any

from pkcore.learning.shelf import Row
from pkcore.model import Model
from pkcore.parallel.cluster import placements
from pkcore.parallel.tasks import packed, unpacked
from pkcore.stream.wire import Wire
from pkcore.verification.job import Entry, Job, Settings
from pkcore.verification.log import KeyLog
from pkcore.verification.verifier import Outcome, run_checks

TASK_LINES, TASK_BYTES = 200, 2**20
LARGEST_KEY = 2**25
"""A key whose lines take more bytes is checked by the client, from its disk, so that no process holds them."""


def check_keys(setup: bytes, settings: Settings, keys: list[tuple[list[Entry], list[Row]]]) -> list[Outcome]:
    model = unpacked(setup, threading.get_ident()).model
    return [run_checks(Job(model, settings, *key)) for key in keys]


def bundles(parts: Iterable[KeyLog]) -> Iterator[list[KeyLog]]:
    """Small keys go together."""
    bundle: list[KeyLog] = []
    for part in parts:
        if bundle and part.size > LARGEST_KEY:
            yield bundle
            bundle = []
        bundle.append(part)
        if sum(map(len, bundle)) >= TASK_LINES or sum(each.size for each in bundle) >= TASK_BYTES:
            yield bundle
            bundle = []
    if bundle:
        yield bundle


def spread(client: Any, model: Model, settings: Settings, parts: Iterable[KeyLog]) -> Iterator[Outcome]:
    setup, running, room = packed(model, Wire()), deque[Any](), 3 * len(placements(client))
    for bundle in bundles(parts):
        if bundle[0].size > LARGEST_KEY:
            running.append([run_checks(Job(model, settings, bundle[0], bundle[0].start))])
        else:
            keys = [(list(part), part.start) for part in bundle]
            running.append(client.submit(check_keys, setup, settings, keys, pure=False))
        if len(running) > room:
            yield from finished(running.popleft())
    while running:
        yield from finished(running.popleft())


def finished(task: Any) -> list[Outcome]:
    return task if isinstance(task, list) else task.result()
