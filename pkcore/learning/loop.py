"""The way of a trial: draw, attempt, accept, read out. A single trial is a batch of one."""

import math
from typing import Any

from pkcore.chance import fork
from pkcore.errors import OutOfRange
from pkcore.learning.last import Last, filled, note
from pkcore.learning.readouts import Columns, Reader, read_after, read_before, room
from pkcore.learning.totals import TRIALS, WITH_FEEDBACK, Totals, add
from pkcore.learning.trials import LATE, USED, Batch, trial_of
from pkcore.protocols import Backend, Plan

DONE, READ = 0, 1


def run(
    S: Backend,
    G: Plan,
    learner: Any,
    totals: Totals,
    last: Last | None,
    reader: Reader | None,
    batch: Batch,
    start: int,
    end: int,
    out: Columns,
) -> int:
    """Row i of `out` answers trial start + i. Go on up to row `end` while there is room, and return the next row.

    After an exception, `out.counts` names the refused one.
    """
    for i in range(out.counts[DONE], end):
        trial, t = filled(last, trial_of(batch, start + i)), totals.counts[TRIALS] + 1 - batch.memo.marks[LATE]
        if reader is not None:
            if not (room(reader, out.path, i) and room(reader, out.best, out.counts[READ])):
                return i
            read_before(S, G, learner, reader, fork(totals.stream[0], t), out, i)

        batch.memo.marks[USED] = 0
        loss = learner.attempt(S, G, trial, out.prediction[i])
        if len(batch.said):
            loss = batch.said[0]
            for k in range(1, len(batch.said)):
                out.prediction[i, k - 1] = batch.said[k]
        if not (abs(loss) < math.inf and abs(out.prediction[i, 0]) < math.inf):
            raise OutOfRange
        if trial.feedback:
            learner.accept(S, G, trial)
            totals.counts[WITH_FEEDBACK] += 1
            add(totals.loss, 0, S.rounded(loss))
        note(last, trial)
        totals.counts[TRIALS], out.t[i], out.loss[i] = t, t, loss

        if reader is not None and t % out.every == 0:
            read_after(S, G, learner, reader, out, out.counts[READ])
            out.counts[READ] += 1
        out.counts[DONE] += 1
    return end
