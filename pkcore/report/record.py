"""Follows a model as it learns, and takes a point of its history between two trials."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from pkcore.errors import DataError, UsageError
from pkcore.guarantees import Guarantees
from pkcore.hindsight import Bound
from pkcore.intake.keys import name_of
from pkcore.learning.answers import Answers, Wanted
from pkcore.learning.engine import Refusal
from pkcore.learning.roster import NO_KEY
from pkcore.learning.sequence import Duplicate, Sequencer, Trials
from pkcore.learning.totals import WITH_FEEDBACK, Summary, summary
from pkcore.model import Model
from pkcore.protocols import Array
from pkcore.report.history import INPUTS, History, Point, heaviest, plain

KEYS = 3
SLOW_TRIALS, SLOW_WORK = 20_000, 2**28
"""A bound that costs far more than learning is followed for so many trials, or for so many edges in all of them."""
SLOW_POINTS = 8
"""Past that many points, such a bound is taken only at each such one."""


class Track:
    """One key's learner."""

    def __init__(self, model: Model, key: bytes, rule: Sequence[str] | None, whole: bool) -> None:
        self.engine, self.key = model.engine, key
        self.guarantees, self.observed = Guarantees(model, rule=rule), 0
        self.cost = cost = max(self.engine.graph.cost, len(self.engine.graph.inputs))
        limited = not whole and self.engine.origin.scalar_dtype is np.float64
        self.allowed, self.slow = min(SLOW_TRIALS, SLOW_WORK // cost) if limited else math.inf, 0
        self.ended: Bound | None = None
        self.history = History(self.point(), cost)
        self.losses = History(self.history.points[0])
        """Points that cost nothing, for a graph that allows few others."""

    @contextmanager
    def ending(self) -> Iterator[None]:
        """A bound that this arithmetic cannot follow is no fault of the trials."""
        try:
            yield
        except DataError as error:
            self.ended = Bound("", None, str(error))

    def histories(self, values: int) -> Iterator[tuple[History, Callable[[], Point]]]:
        self.history.pace(self.cost, values)
        yield self.history, self.next_point
        if self.history.most < self.losses.most:
            yield self.losses, self.loss_point

    def points(self) -> list[Point]:
        found = {point[:2]: point for point in (*self.losses.points, *self.history.ending(self.point()))}
        return [found[place] for place in sorted(found)]

    def loss_point(self) -> Point:
        totals = self.summary(regret=False)
        return Point(totals.trials, totals.with_feedback, plain(totals.loss))

    def observe(self, trials: Trials, rows: Array) -> None:
        if self.ended:
            return
        batch, n = trials.batch, len(self.engine.graph.inputs)
        if not self.guarantees.takes_many(trials):
            self.slow += len(rows)
        elif n > 100:  # its sweeps are dense
            self.slow += int((100 * (batch.x_ends[rows + 1] - batch.x_ends[rows]) < n)[batch.feedback[rows]].sum())
        if self.slow > self.allowed:
            self.ended = Bound("", None, "following it is slow, and stopped on the way; see --whole-bound")
            return
        with self.ending():
            self.guarantees.follow(trials, rows)
        self.observed += int(batch.feedback[rows].sum())

    def summary(self, regret: bool = True) -> Summary:
        self.engine.select(self.key)
        now = self.engine.now
        return summary(now.S, now.graph, now.learner, now.totals, regret and now.fields.regret)

    def bound(self) -> Bound:
        """The tightest, or else why there is none."""
        self.engine.select(self.key)
        if self.ended:
            return self.ended
        if self.observed != self.engine.now.totals.counts[WITH_FEEDBACK]:
            return Bound("", None, "the learner has had trials that this report did not see")
        bounds: list[Bound] = []
        with self.ending():
            bounds = [bound for bound in self.guarantees.bounds() if not bound.equality]
        if self.ended:
            return self.ended
        if all(bound.value is None for bound in bounds):  # a hypothesis that has failed stays so
            self.ended = next(iter(bounds), None)
        met = [bound for bound in bounds if not math.isnan(plain(bound.value))]
        unmet = next((bound.note for bound in bounds if bound.value is None), "none is finite")
        return min(met, key=lambda bound: plain(bound.value), default=Bound("", None, unmet))

    def marginals(self) -> Array:
        self.engine.select(self.key)
        if not self.engine.learner.members():
            return np.empty(0)
        return self.engine.read(Wanted(("marginals",))).out.marginals[0].astype(float, copy=False)  # type: ignore[no-any-return]

    def flows(self) -> Array | None:
        """By edge of the plan. Reading the marginals leaves them behind."""
        return self.engine.now.reader.flow.astype(float) if len(self.marginals()) else None

    def point(self, bounded: bool = True) -> Point:
        totals, marginals = self.summary(), self.marginals()
        at = heaviest(marginals, INPUTS) if len(marginals) > INPUTS else np.arange(len(marginals))
        loss, best, bound = map(plain, (totals.loss, totals.best_loss, self.bound().value if bounded else None))
        return Point(totals.trials, totals.with_feedback, loss, best, bound, at, marginals[at])

    def next_point(self) -> Point:
        count = len(self.history.points)
        return self.point(not self.slow or count < SLOW_POINTS or count % SLOW_POINTS == 0)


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
        top: int = 5,
    ) -> None:
        self.model, self.title, self.rule, self.edges, self.top = model, title, rule, edges, top
        Guarantees(model, rule=rule)  # a wrong rule is refused before any trial
        self.whole_bound = whole_bound
        self.tracks: dict[bytes, Track] = {}
        self.room = KEYS if keys is None else 0
        for key in keys or ():
            self.tracks[name_of(key)] = Track(model, name_of(key), rule, whole_bound)
        self.total = Point(0, 0, 0.0)
        self.together = History(self.total)
        """All keys' trials that came through here."""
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
        for key in keys:
            if key not in self.tracks:
                if len(self.tracks) >= self.room:
                    return
                self.tracks[key] = Track(self.model, key, self.rule, self.whole_bound)

    @contextmanager
    def recording(self) -> Iterator[None]:
        own = self.model.sequencer
        self.model.sequencer = Recorder(self, own)  # type: ignore[assignment]
        try:
            yield
        finally:
            self.model.sequencer = own


class Recorder:
    """Stands in for a `Sequencer`, and cuts its work where a point is due."""

    def __init__(self, report: Report, sequencer: Sequencer) -> None:
        self.report, self.sequencer = report, sequencer

    def __getattr__(self, name: str) -> Any:
        return getattr(self.sequencer, name)

    def run(self, trials: Trials, wanted: Wanted) -> Iterator[Answers | Refusal | Duplicate]:
        report, count, start = self.report, len(trials.batch.feedback), 0
        report.follow(trials.keys or [NO_KEY])
        keys = None if trials.keys is None else np.array(trials.keys, object)
        owners = [
            (track, np.full(count, key == NO_KEY) if keys is None else keys == np.array(key, object))
            for key, track in report.tracks.items()
        ]
        values = int(trials.batch.x_ends[1] - trials.batch.x_ends[0])
        histories = [(*pair, own) for track, own in owners for pair in track.histories(values)]
        histories += [] if keys is None else [(report.together, lambda: report.total, np.ones(count, bool))]
        counted = [(history, point, np.flatnonzero(own & trials.batch.feedback)) for history, point, own in histories]
        while start < count:
            places = ((rows, rows.searchsorted(start) + history.due - 1) for history, _, rows in counted)
            end = min((int(rows[i]) + 1 for rows, i in places if i < len(rows)), default=count)
            for piece in self.sequencer.run(part(trials, start, end), wanted):
                if isinstance(piece, Answers):
                    self.note(trials, piece, owners, start)
                    for history, point, rows in counted:
                        history.lines += int(rows.searchsorted(start + len(piece.t)) - rows.searchsorted(start))
                        if not history.due:
                            history.add(point())
                yield piece if isinstance(piece, Answers) else piece._replace(row=start)
                start += len(piece.t) if isinstance(piece, Answers) else 1

    def note(self, trials: Trials, answers: Answers, owners: list[tuple[Track, Array]], start: int) -> None:
        count, total = len(answers.t), self.report.total
        for track, own in owners:
            if len(rows := start + np.flatnonzero(own[start : start + count])):
                track.observe(trials, rows)
        if trials.keys is not None:
            losses, late = answers.column("loss").tolist(), trials.late and trials.late.settles
            loss = total.loss + sum(losses if answers.out.loss.dtype.kind == "f" else map(plain, losses))
            self.report.total = Point(total.trials + count * (not late), total.with_feedback + len(losses), plain(loss))


def part(trials: Trials, start: int, end: int) -> Trials:
    batch, rows, ends = trials.batch, slice(start, end), slice(start, end + 1)
    batch = batch._replace(
        x_ends=batch.x_ends[ends],
        at_ends=batch.at_ends[ends],
        extra_ends=batch.extra_ends[ends],
        y=batch.y[rows],
        feedback=batch.feedback[rows],
    )
    keys, numbers = (None if column is None else column[rows] for column in (trials.keys, trials.numbers))
    return trials._replace(batch=batch, keys=keys, numbers=numbers)


def kind_of(path: Path) -> str:
    kind = path.suffix.lower().removeprefix(".")
    if kind not in ("html", "htm", "png", "svg", "pdf"):
        raise UsageError(f"the name {path} must end in .html, .png, .svg or .pdf")
    return "html" if kind == "htm" else kind
