"""A stream that learns on a cluster, a round of lines at a time.

This process keeps the states. It divides a round's keys among tasks, and takes back their answers and new states. So
--state and --resume work as they do alone, and no process ever holds more of the log than a round.
"""

import heapq
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from pkcore.errors import DataError, UsageError
from pkcore.intake.checks import pieces
from pkcore.learning.roster import NO_KEY
from pkcore.parallel.cluster import placements
from pkcore.parallel.tasks import advance, packed
from pkcore.stream.lines import Lines
from pkcore.stream.pump import Piece
from pkcore.stream.trials import TrialStream

BATCH_BYTES = 2**25
ROUND_SECONDS = 3.0
"""Long enough that waiting for a round's last task costs little."""


class Marked(NamedTuple):
    """A line whose key or number cannot be read has none. Whoever gets it will say why."""

    lines: Lines
    keys: list[bytes]
    numbers: list[Any]


class Rounds:
    in_step = False

    def __init__(self, local: TrialStream, client: Any) -> None:
        if local.open:
            raise UsageError("with --open all keys share their names, so they cannot learn apart; leave --workers out")
        self.local, self.client, self.model = local, client, local.model
        self.setup = client.submit(bytes, packed(local.model, local.wire))  # sent once to each worker
        self.step = 256
        """The lines in a round."""
        self.seconds = self.longest = 0.0
        """The time of all tasks together, and of the last round's slowest."""

    def prepared(self, lines: Lines) -> Marked:
        carried, marked = self.local.carried, Marked(lines, [], [])

        def marks(texts: list[bytes]) -> tuple[list[Any], list[Any]]:
            columns = carried.columns(texts)
            return carried.keys(columns) or [NO_KEY] * len(texts), carried.numbers(columns) or [None] * len(texts)

        for _, piece in pieces(lines.texts, marks):
            keys, numbers = ([NO_KEY], [None]) if isinstance(piece, DataError) else piece
            marked.keys.extend(keys)
            marked.numbers.extend(numbers)
        return marked

    def answers(self, marked: Marked) -> Iterator[Piece | list[Piece]]:
        start, (texts, numbers, *_) = 0, marked.lines
        while start < len(texts):
            end, repeats = self.next_run(marked.numbers, start)
            if repeats:
                yield from self.local.answers(self.local.prepared(Lines(texts[start:end], numbers[start:end])))
            else:
                began = time.monotonic()
                answers = self.round(marked, range(start, end))
                if end - start == self.step:
                    self.adapt_step(time.monotonic() - began)
                yield answers
            start = end

    def adapt_step(self, took: float) -> None:
        """Moving the states takes about as long in any round. It should be no more than a tenth of one."""
        aim = min(max(ROUND_SECONDS, 10 * (took - self.longest)), 20 * ROUND_SECONDS)
        self.step = max(1, int(self.step * min(8, aim / took)))

    def next_run(self, numbers: Sequence[Any], start: int) -> tuple[int, bool]:
        """Where the next run of lines ends, and whether they are duplicates. In any other, --sequence only rises."""
        last, end = self.model.sequencer.number, min(len(numbers), start + self.step)
        if self.local.wire.sequence is None:
            return end, False
        repeats = None not in (last, numbers[start]) and numbers[start] <= last
        for i in range(start, end):
            if (None not in (last, numbers[i]) and numbers[i] <= last) != repeats:
                return i, repeats
            last = last if repeats or numbers[i] is None else numbers[i]
        return end, repeats

    def round(self, marked: Marked, rows: range) -> list[Piece]:
        engine, (texts, lines, *_) = self.model.engine, marked.lines
        places, shelf = placements(self.client), engine.shelve()
        parts = partitioned(marked.keys, rows, len(places))
        tasks = [
            self.client.submit(
                advance, self.setup, b"\n".join([texts[i] for i in own]), [*shelf.rows(keys)], pure=False, **place
            )
            for (keys, own), place in zip(parts, places if len(parts) > 1 else [{}], strict=False)
        ]
        results = self.client.gather(tasks)
        answers: list[Any] = [None] * len(rows)
        faults: dict[int, Piece] = {}
        for (_, own), result in zip(parts, results, strict=True):
            for i, answer in zip(own, result.answers.split(b"\n"), strict=False):
                answers[i - rows.start] = answer
            faults |= {own[k]: (lines[own[k]], DataError(cause)) for k, cause in result.faults.items()}
        if faults and not self.local.wire.skip:  # other keys have learned past the bad line, so go again without it
            return [*self.round(marked, range(rows.start, min(faults))), faults[min(faults)]]

        self.longest = max((result.seconds for result in results), default=0)
        self.seconds += sum(result.seconds for result in results)
        engine.restock(row for result in results for row in result.rows)
        learned = (marked.numbers[i] for i in reversed(rows) if i not in faults)
        self.model.sequencer.number = next(learned, self.model.sequencer.number)
        if faults or not rows:
            return [faults.get(i) or answer + b"\n" for i, answer in zip(rows, answers, strict=True)]
        return [b"\n".join(answers) + b"\n"]


def partitioned(keys: Sequence[bytes], rows: range, count: int) -> list[tuple[list[bytes], list[int]]]:
    """Up to that many parts of whole keys, as even as can be: the busiest key left goes to the smallest."""
    by_key = defaultdict(list)
    for i in rows:
        by_key[keys[i]].append(i)
    parts: list[tuple[list[bytes], list[int]]] = [([], []) for _ in range(count)]
    loads = [(0, part) for part in range(count)]
    for key, own in sorted(by_key.items(), key=lambda item: -len(item[1])):
        load, part = loads[0]
        parts[part][0].append(key)
        parts[part][1].extend(own)
        heapq.heapreplace(loads, (load + len(own), part))
    return [(held, sorted(own)) for held, own in parts if own]
