"""Observes a model as it learns, and adds a point to a history whenever one is due."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pkcore.errors import UsageError
from pkcore.guarantees import Guarantees
from pkcore.intake.keys import name_of
from pkcore.learning.answers import Answers
from pkcore.learning.roster import NO_KEY
from pkcore.learning.sequence import Trials
from pkcore.model import Model
from pkcore.protocols import Array
from pkcore.report.history import History, Point, plain
from pkcore.report.track import Track

KEYS, TOP = 3, 5
"""By default, a report follows so many keys, and lists so many paths."""


class Report:
    """Learn through this in place of the model, then `save`.

    With keys, it follows those in `keys`, or else the first three. `rule` lists the literals of a disjunction, for
    the mistake bound. `edges` is how many edges to draw, and `top` how many of the heaviest paths to list.
    """

    def __init__(
        self,
        model: Model,
        *,
        title: str | None = None,
        keys: Iterable[Any] | None = None,
        rule: Sequence[str] | None = None,
        whole_bound: bool = False,
        edges: int | None = None,
        top: int = TOP,
    ) -> None:
        Guarantees(model, rule=rule)  # a wrong rule is refused before any trial
        self.model, self.title, self.edges, self.top = model, title, edges, top
        self.new_track = partial(Track, model, rule=rule, whole_bound=whole_bound)
        self.tracks = {key: self.new_track(key) for key in map(name_of, () if keys is None else keys)}
        self.most_tracks = KEYS if keys is None else 0
        self.total = Point(0, 0, 0.0)
        """Of all the keys together, over the trials that this report has seen."""
        self.together = History(self.total)
        self.skipped = 0

    def learn(self, **trial: Any) -> dict[str, Any]:
        with self.recording():
            return self.model.learn(**trial)

    def learn_many(self, **trials: Any) -> dict[str, Any]:
        with self.recording():
            return self.model.learn_many(**trials)

    def save(self, path: str | PathLike[str]) -> None:
        """As .html, .png, .svg or .pdf."""
        Path(path).write_bytes(self.rendered(kind_of(Path(path))))

    def rendered(self, kind: str = "html") -> bytes:
        from pkcore.report.contents import contents
        from pkcore.report.pages import rendered

        return rendered(contents(self), kind)

    def _repr_html_(self) -> str:
        from pkcore.report.pages import framed

        return framed(self.rendered())

    def follow(self, keys: Iterable[bytes]) -> None:
        """Start a track for each new key, while there is room."""
        for key in keys:
            if len(self.tracks) >= self.most_tracks:
                return
            if key not in self.tracks:
                self.tracks[key] = self.new_track(key)

    @contextmanager
    def recording(self) -> Iterator[None]:
        """Whatever the model learns in here goes into the report."""
        self.model.sequencer.observe = partial(Recorder, self)
        try:
            yield
        finally:
            self.model.sequencer.observe = None


class Schedule(NamedTuple):
    history: History
    point: Callable[[], Point]
    rows: Array
    """Those of a batch that count towards the history's next point."""


class Recorder:
    """The `Observer` of one batch of trials."""

    def __init__(self, report: Report, trials: Trials) -> None:
        self.report, self.trials = report, trials
        feedback, values = trials.batch.feedback, int(trials.batch.x_ends[1] - trials.batch.x_ends[0])
        report.follow(trials.keys or [NO_KEY])
        keys = np.array(trials.keys or [NO_KEY], object)
        self.rows = {
            track: np.flatnonzero(np.broadcast_to(keys == np.array(key, object), len(feedback)))
            for key, track in report.tracks.items()
        }
        self.schedules = [
            Schedule(history, point, rows[feedback[rows]])
            for track, rows in self.rows.items()
            for history, point in track.histories(values)
        ]
        if trials.keys is not None:
            self.schedules.append(Schedule(report.together, lambda: report.total, np.flatnonzero(feedback)))

    def next_stop(self, row: int) -> int:
        stop = len(self.trials.batch.feedback)
        for history, _, rows in self.schedules:
            if len(ahead := between(rows, row, stop)) >= history.due:
                stop = int(ahead[history.due - 1]) + 1
        return stop

    def answered(self, row: int, answers: Answers) -> None:
        end = row + len(answers.t)
        for track, rows in self.rows.items():
            if len(own := between(rows, row, end)):
                track.running.observe(self.trials, own)
        if self.trials.keys is not None:
            self.add_to_total(answers)
        for history, point, rows in self.schedules:
            history.seen += len(between(rows, row, end))
            if not history.due:
                history.add(point())

    def add_to_total(self, answers: Answers) -> None:
        total, losses = self.report.total, answers.column("loss")
        loss = sum(losses.tolist() if losses.dtype.kind == "f" else map(plain, losses))
        trials = 0 if self.trials.late and self.trials.late.settles else len(answers.t)  # late feedback is no new trial
        self.report.total = Point(total.trials + trials, total.with_feedback + len(losses), plain(total.loss + loss))


def between(rows: Array, start: int, end: int) -> Array:
    return rows[rows.searchsorted(start) : rows.searchsorted(end)]


def kind_of(path: Path) -> str:
    kind = path.suffix.lower().removeprefix(".")
    if kind not in ("html", "htm", "png", "svg", "pdf"):
        raise UsageError(f"the name {path} must end in .html, .png, .svg or .pdf")
    return "html" if kind == "htm" else kind
