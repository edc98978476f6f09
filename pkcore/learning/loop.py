"""The way of a trial: draw, attempt, accept, read out. A single trial is a batch of one."""

import math
from typing import Any

from pkcore.errors import OutOfRange
from pkcore.learning.readouts import Columns, Reader, read_after, read_before, room
from pkcore.learning.totals import TRIALS, WITH_FEEDBACK, Totals, add
from pkcore.learning.trials import Batch, trial_of
from pkcore.protocols import Backend, Plan

DONE, READ = 0, 1


def run(
    S: Backend, G: Plan, learner: Any, totals: Totals, batch: Batch, start: int, out: Columns, reader: Reader | None
) -> None:
    """Answer trials from `start` on, while `out` has room. After an exception, `out.counts` names the refused one."""
    for i in range(len(out.loss)):
        trial, t = trial_of(batch, start + i), totals.counts[TRIALS] + 1
        if reader is not None:
            if not (room(reader, out.path, i) and room(reader, out.best, out.counts[READ])):
                return
            read_before(S, G, learner, reader, t, out, i)

        out.loss[i] = loss = learner.attempt(S, G, trial, out.prediction[i])
        if not (abs(loss) < math.inf and abs(out.prediction[i, 0]) < math.inf):
            raise OutOfRange
        if trial.feedback:
            learner.accept(S, G, trial)
            totals.counts[WITH_FEEDBACK] += 1
            add(totals.loss, 0, S.rounded(loss))
        totals.counts[TRIALS] = t

        if reader is not None and t % out.every == 0:
            read_after(S, G, learner, reader, out, out.counts[READ])
            out.counts[READ] += 1
        out.counts[DONE] += 1
