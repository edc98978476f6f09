"""Feedback that comes late, or only in part. Any learner gets it as two steps of the loop.

The first gives a prediction. The second brings values for all inputs, and is scored on what the first said.
"""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any, NamedTuple

import numpy as np

from pkcore import jit
from pkcore.codec import decoded, encoded
from pkcore.errors import DataError, listing
from pkcore.learning.answers import AFTER, PATHS, Answers, Wanted
from pkcore.learning.engine import Engine
from pkcore.learning.shelf import Row
from pkcore.learning.totals import ESTIMATED, EXPIRED, PENDING, TRIALS, Tally, add
from pkcore.learning.trials import USED, Batch, Memo, with_values
from pkcore.plans import Blocked, spread
from pkcore.protocols import Array, Backend, Plan, Weights

NOTHING = Wanted(())


class Given(NamedTuple):
    """A prediction that waits for its feedback. It has what the learner remembered of it, or else the learner."""

    x: Array
    at: Array
    extra: Array
    memo: Array
    state: bytes | None


class Feedback:
    def __init__(self, engine: Engine, missing: str | None, semi_bandit: bool, pending: int) -> None:
        self.engine, self.semi_bandit, self.pending = engine, semi_bandit, pending
        self.sleeps, self.n = missing == "unavailable", len(engine.given.inputs)
        self.blockers = {wide: jit.Tiered(block) for wide in (False, True)}
        self.adders = {wide: jit.Tiered(add_all, 2) for wide in (False, True)}
        self.rooms: dict[Backend, Array] = {}

    def hold(self, name: bytes, batch: Batch, wanted: Wanted) -> Answers:
        """Answer a trial, and keep its prediction under `name`. Past --pending, the oldest one expires."""
        engine = self.engine
        if engine.shelf.row(engine.key, name).data is not None:
            raise DataError(f"a prediction with the id {name.decode()} is already held")
        answers, given = self.give(batch, wanted, hold=True)
        engine.shelf.write(Row(engine.key, name, engine.t, encoded(engine.S, tuple(given))))
        counts = engine.now.totals.counts
        counts[PENDING] += 1
        while counts[PENDING] > self.pending:
            self.drop(engine.shelf.oldest(engine.key))
            counts[EXPIRED] += 1
        return answers

    def settle(self, name: bytes, batch: Batch, observed: bool, wanted: Wanted) -> Answers:
        """Learn from the feedback for the prediction that is held under `name`."""
        engine = self.engine
        if (data := engine.shelf.row(engine.key, name).data) is None:
            expired = ", or has expired; see --pending" if engine.now.totals.counts[EXPIRED] else ""
            raise DataError(f"no prediction with the id {name.decode()} is held: it is unknown or settled{expired}")
        answers = self.learn(Given(*decoded(engine.S, data)), batch, observed, wanted)
        self.drop(name)
        return answers

    def drop(self, name: bytes) -> None:
        self.engine.shelf.write(Row(self.engine.key, name, 0, None))
        self.engine.now.totals.counts[PENDING] -= 1

    def both_steps(self, batch: Batch, observed: bool, wanted: Wanted) -> Answers:
        """Predict and then learn, for a line that brings its feedback with it."""
        engine, t = self.engine, self.engine.t
        if not batch.feedback[0]:
            return self.give(batch, wanted, hold=False)[0]
        before = Wanted(tuple(field for field in wanted.fields if field in PATHS and field not in AFTER))
        try:
            first, given = self.give(batch, before, hold=False, sleeps=not observed)
            second = self.learn(given, batch, observed, wanted, held=False)
        except DataError:
            engine.now.totals.counts[TRIALS] = t
            raise
        return second._replace(out=second.out._replace(path=first.out.path, simple_path=first.out.simple_path))

    def give(self, batch: Batch, wanted: Wanted, hold: bool, sleeps: bool = True) -> tuple[Answers, Given]:
        """The first step: answer without feedback, and keep what the second step will need."""
        engine, outcome = self.engine, self.engine.fields.outcome
        asleep = self.asleep(batch) if sleeps else batch.at[:0]
        question = batch._replace(feedback=np.zeros(1, bool))
        question = question if outcome else with_values(question, batch.x[:0], batch.at[:0])
        if len(asleep):
            with self.without(asleep, state := bytes(engine.now)):
                answers = engine.step(question, wanted.without(*AFTER))
            engine.now.totals.counts[TRIALS] += 1
            if set(wanted.fields) & set(AFTER):  # of the weights as they are, with no input blocked
                read = engine.read(wanted)
                after = {field: getattr(read.out, field) for field in AFTER if field != "top"}
                answers = answers._replace(out=answers.out._replace(**after), top=read.top)
            return answers, Given(batch.x, batch.at, batch.extra, batch.x[:0], state)
        answers, memo = self.recorded(question, wanted)
        x, at = (engine.now.last.values, batch.at[:0]) if engine.now.last else (batch.x, batch.at)
        return answers, Given(x, at, batch.extra, memo, None if (outcome and len(memo)) or not hold else self.earlier())

    def earlier(self) -> bytes:
        """The state from before a trial without feedback."""
        with self.engine.unnoticed(trial=True):
            self.engine.now.totals.counts[TRIALS] -= 1
            return bytes(self.engine.now)

    def learn(self, given: Given, batch: Batch, observed: bool, wanted: Wanted, held: bool = True) -> Answers:
        """The second step: update the weights as they are now, but report the loss of what was `given`."""
        engine, memo, said = self.engine, given.memo, batch.said
        if engine.fields.outcome:
            batch = with_values(batch, given.x, given.at)
            batch = batch._replace(extra=given.extra, extra_ends=np.array([0, len(given.extra)]))
        full, asleep = batch, batch.at[:0] if observed else self.asleep(batch)
        with nullcontext() if given.state is None else self.without(asleep, given.state), jit.scope(engine.S):
            if observed or self.semi_bandit:
                memo, (batch, said) = memo[:0], self.estimated(batch, observed, held)
            elif given.state is not None:
                batch = self.completed(batch) if len(asleep) else batch
                scored, memo = self.recorded(full, NOTHING)
                said = np.append(scored.out.loss, scored.out.prediction)
        late = batch._replace(said=said, memo=Memo(memo, np.array([0, 1, observed or self.semi_bandit])))
        with engine.unnoticed(trial=False) if observed or engine.fields.outcome else nullcontext():
            answers = engine.step(late, wanted.without("path", "simple_path"))
        engine.now.totals.counts[ESTIMATED] += observed or len(asleep) > 0
        if self.semi_bandit and not observed:
            with jit.scope(engine.S):
                losses = self.dense(engine.converted(full))
            self.adders[engine.now.form.wide](self.n, engine.S, engine.now.totals.seen, losses)
        return answers

    def recorded(self, batch: Batch, wanted: Wanted) -> tuple[Answers, Array]:
        """A step, and what the learner remembers of it."""
        engine, S = self.engine, self.engine.S
        if S not in self.rooms:
            self.rooms[S] = np.zeros(engine.fields.symbols + 2 * engine.graph.cost + 1024, S.scalar_dtype)
        memo = Memo(self.rooms[S], np.zeros(3, np.int64))
        answers = engine.step(batch._replace(memo=memo), wanted)
        # If the numbers have just left their range, the step wrote to a converted copy.
        return answers, memo.values[: memo.marks[USED] * (engine.S is S)].copy()

    def dense(self, batch: Batch) -> Array:
        S = self.engine.S
        return spread(batch.at, batch.x, S.number(0), np.empty(self.n, S.scalar_dtype))

    def asleep(self, batch: Batch) -> Array:
        """The inputs that --missing unavailable rules out."""
        if not self.sleeps or len(batch.x) == self.n or not (batch.feedback[0] or self.engine.fields.outcome):
            return batch.at[:0]
        return np.setdiff1d(np.arange(self.n), batch.at)

    @contextmanager
    def without(self, asleep: Array, state: bytes) -> Iterator[None]:
        """Run on a copy of `state` in which no path reads the inputs that are `asleep`."""
        engine = self.engine
        with engine.borrowed(state):
            try:
                for W in engine.learner.members() if len(asleep) else ():
                    self.blockers[engine.now.form.wide](engine.graph.cost, engine.S, engine.graph.plan, W, asleep)
            except Blocked:
                raise DataError("every path needs an input that is unavailable") from None
            yield

    def completed(self, batch: Batch) -> Batch:
        """An unavailable input gets the mean value of those that were used, and so neither wins nor loses."""
        m, batch = self.engine.marginals(), self.engine.converted(batch)
        neutral = self.engine.S.number(int(self.engine.fields.values == "factor"))
        mean = (m[batch.at] * batch.x).sum() / m.sum() if m.sum() else neutral
        return with_values(batch, spread(batch.at, batch.x, mean, np.empty_like(m)), batch.at[:0])

    def estimated(self, batch: Batch, observed: bool, held: bool) -> tuple[Batch, Array]:
        """ℓ̂_i = ℓ_i·(times taken)/m_i, which is ℓ_i in expectation; and the loss of the path that was taken."""
        engine, batch = self.engine, self.engine.converted(batch)
        loss, m = self.dense(batch), engine.marginals()
        taken = self.taken(batch, observed, held)
        used = np.flatnonzero(taken)
        if not all(m[used]):
            raise DataError("observed names a path that had no chance to be drawn")
        with np.errstate(over="ignore"):
            paid, estimates = loss[used] * taken[used].astype(loss.dtype), np.full_like(loss, engine.S.number(0))
            estimates[used], total = paid / m[used], np.array([sum(paid, engine.S.number(0))], loss.dtype)
        if loss.dtype.kind == "f" and not np.isfinite([*estimates[used], *total]).all():
            raise DataError("the path's loss, over its chance, is too large for a double; use --backend mp")
        return with_values(batch, estimates, batch.at[:0]), total

    def taken(self, batch: Batch, observed: bool, held: bool) -> Array:
        """How often the path reads each input. Where the user took it, that may have been without its loops."""
        engine = self.engine
        with engine.unnoticed(trial=True):
            engine.now.totals.counts[TRIALS] -= not held
            question = with_values(batch, batch.x[:0], batch.at[:0])._replace(feedback=np.zeros(1, bool))
            out = engine.step(question, Wanted(("path", "simple_path"))).out
        reads = [engine.graph.plan.reads[edges[: ends[1]]] for edges, ends in (out.path, out.simple_path)]
        counts = [np.bincount(inputs, minlength=self.n + 1)[: self.n] for inputs in reads]
        for count in counts:
            if not observed or np.array_equal(np.flatnonzero(count), np.sort(batch.at)):
                return count
        names = listing(engine.given.inputs[i] for i in np.flatnonzero(counts[1]).tolist())
        remedy = "" if held else '; to be told the path first, send "hold", and then this with "for"'
        raise DataError(f"observed must name the edges of the path that was drawn, which reads {names}{remedy}")


def block(S: Backend, G: Plan, W: Weights, at: Any) -> None:
    """Give these inputs the factor 0."""
    factors = G.room(W, at, len(at))
    for j in range(len(at)):
        factors.b[j] = S.zero
    G.prepare(S, W, factors, False)
    G.commit(S, W)


def add_all(S: Backend, to: Tally, losses: Array) -> None:
    for i in range(len(losses)):
        add(to, i, losses[i])
