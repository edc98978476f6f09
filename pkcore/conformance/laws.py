"""The laws of a learner. Most run a case in some other way, and compare that with its plain run."""

import copy
import json
import math
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import partial
from pathlib import Path

import numpy as np

from pkcore import jit
from pkcore.conformance.cases import Case, Trial, answer, compare
from pkcore.conformance.findings import TOLERANCE, Inapplicable, explained, leaves, plain, require, require_same
from pkcore.conformance.paths import check_weights
from pkcore.errors import DataError, Full, OutOfRange, UsageError
from pkcore.guarantees import Guarantees
from pkcore.intake.rows import ABSENT
from pkcore.jit.fingerprint import compilable
from pkcore.learning.rule import Ruled
from pkcore.learning.trials import trial_of
from pkcore.model import Model
from pkcore.verification.enumerated import Enumerated
from pkcore.verification.walks import walks_of

MOST_PATHS = 2000


def repeats(case: Case) -> None:
    """a second run gives the same answers"""
    first = case.answers
    compare("in a second run", case.run(), first)


def keeps_a_distribution(case: Case) -> None:
    """P1–P4 hold"""
    if not (model := case.model()).engine.learner.members():
        raise Inapplicable("it has no weights on the graph")
    for trial in case.trials:
        answer(model, trial)
        check_weights(model)


def agrees_with_paths(case: Case) -> None:
    """it agrees with one weight for each enumerated path"""
    if case.graph.cyclic or (walks := walks_of(case.graph)) is None or (case.graph.count() or 0) > MOST_PATHS:
        raise Inapplicable("the paths cannot be listed")
    try:
        want = case.run(backend="mp")
    except Exception as error:  # the check of the backends reports it
        raise Inapplicable("it does not run in mp") from error
    direct = replace(case, graph=Enumerated(case.graph, walks, list(walks.paths())).in_place())
    compare("with a weight for each path", direct.run(backend="mp"), want, TOLERANCE)


def without_feedback(model: Model, trial: Trial) -> Trial:
    return {field: value for field, value in trial.items() if field != model.intake.feedback}


def predicts_harmlessly(case: Case) -> None:
    """predicting changes nothing"""
    model, got = case.model(), []
    for t, trial in enumerate(case.trials, 1):
        asked = answer(model, without_feedback(model, trial))
        got.append(answer(model, trial))
        if model.fields.outcome and "prediction" in asked.keys() & got[-1]:
            before, after = ({"the prediction": each["prediction"]} for each in (asked, got[-1]))
            require_same(f"when trial {t} comes with its y", after, before)
    compare("when each trial is first asked without its feedback", got, case.answers)


def attempt_only(model: Model, trial: Trial) -> bool:
    """What a learner goes through when another member of its mix, or the loop, refuses the trial."""
    now = model.engine.now
    with suppress(DataError, Full, OutOfRange), jit.scope(now.S), np.errstate(all="ignore"):
        prediction = np.zeros(max(1, now.fields.symbols), now.S.scalar_dtype)
        batch = model.engine.converted(model.single(trial).batch)
        now.learner.attempt(now.S, now.graph.plan, trial_of(batch, 0), prediction)
    return True


def refuses_constant(value: int, model: Model, trial: Trial) -> bool:
    """Whether the trial is refused if all its values are this one."""
    field = model.fields.values or ""
    trial = trial | ({field: [value] * len(model.graph.inputs)} if field in trial else {"y": value})
    with explained(f"for {json.dumps(trial)}; raise pkcore.DataError to refuse a trial"):
        return "refusal" in answer(model, trial)


def refuses_harmlessly(case: Case) -> None:
    """a refused trial changes nothing"""
    probes: dict[str, Callable[[Model, Trial], bool]] = {"an attempt that is not accepted": attempt_only}
    probes |= {f"a refused trial of {value}s": partial(refuses_constant, value) for value in (0, -999, 999)}
    for name, refused in probes.items():
        model, got = case.model(), []
        for trial, other in zip(case.trials, reversed(case.trials), strict=True):
            if not refused(model, other):
                break
            got.append(answer(model, trial))
        compare(f"when {name} comes before each trial", got, case.answers[: len(got)])


def takes_batches(case: Case) -> None:
    """batches equal single trials"""
    trials = [trial for trial, single in zip(case.trials, case.answers, strict=True) if "refusal" not in single]
    singles = [single for single in case.answers if "refusal" not in single]
    if not trials:
        raise Inapplicable("it refuses every trial")
    model, fields = case.model(), {field for trial in trials for field in trial}
    columns: Trial = {field: [trial.get(field, ABSENT) for trial in trials] for field in fields}
    batch = model.learn_many(**columns)
    got = [{field: column[t] for field, column in batch.items()} for t in range(len(trials))]
    compare("in one batch", got, [{field: single[field] for field in batch} for single in singles])
    if "marginals" in singles[-1]:
        require_same("after one batch", {"marginals": model.marginals()}, {"marginals": singles[-1]["marginals"]})


def saved_and_loaded(model: Model) -> Model:
    with tempfile.TemporaryDirectory() as folder:
        model.save(Path(folder, "state.db"))
        return Model.load(Path(folder, "state.db"))


def resumes(case: Case) -> None:
    """it resumes at any cut"""
    want, model = case.answers, case.model()
    for cut, trial in enumerate(case.trials):
        resumed = saved_and_loaded(model) if cut == 1 else copy.deepcopy(model)  # the same bytes, without a file
        got = want[:cut] + [answer(resumed, later) for later in case.trials[cut:]]
        compare(f"resumed after trial {cut}", got, want)
        answer(model, trial)


def separates_keys(case: Case) -> None:
    """keys are independent"""
    model, got = case.model(), []
    for trial, other in zip(case.trials, reversed(case.trials), strict=True):
        answer(model, other, key="other")
        got.append(answer(model, trial, key="own"))
    compare("between the trials of another key", got, case.answers)


def takes_late_feedback(case: Case) -> None:
    """feedback may come on a later line"""
    want, model, got = case.answers, case.model(), []
    for t, trial in enumerate(case.trials):
        if "refusal" in want[t]:
            break
        answer(model, without_feedback(model, trial), id=t, hold=True)
        got.append(answer(model, {model.intake.feedback: trial[model.intake.feedback]}, for_=t))
    compare("when each trial is held and then settled", got, want[: len(got)], TOLERANCE)


def array_field(case: Case) -> str:
    """The field in which each trial has an array with a value for each input."""
    if (field := case.model().fields.values) is None or not all(isinstance(t.get(field), list) for t in case.trials):
        raise Inapplicable("its example trials are not arrays")
    return field


def takes_sparse_trials(case: Case) -> None:
    """a sparse trial equals its dense form"""
    field, last = array_field(case), case.graph.inputs[-1]
    others = [int(field == "factor")] * (len(case.graph.inputs) - 1)
    got = case.run([trial | {field: {last: trial[field][-1]}} for trial in case.trials], missing="neutral")
    want = case.run([trial | {field: [*others, trial[field][-1]]} for trial in case.trials])
    compare(f"when a trial gives only the input {last}", got, want, TOLERANCE)


def agrees_with_float(backend: str, case: Case) -> None:
    """A backend other than log and mp may refuse what its numbers cannot hold or decide."""
    want = case.answers
    with explained(f"in --backend {backend}, whose numbers are not floats"):
        try:
            got = case.run(backend=backend)
        except UsageError as error:
            raise Inapplicable(str(error)) from None
    taken = next((t for t, each in enumerate(got) if "refusal" in each), len(got))
    compare(f"in --backend {backend}", got[:taken], want[:taken], TOLERANCE)
    if backend in ("log", "mp") and taken < len(got):
        require("refusal" in want[taken], f"only --backend {backend} refuses trial {taken + 1}: {got[taken]}")


def backends_agree(case: Case) -> None:
    """the backends agree"""
    for backend in ("log", "mp", "exact", "interval"):
        with suppress(Inapplicable):
            agrees_with_float(backend, case)


def keeps_its_digits(case: Case) -> None:
    """it keeps more digits in mp than a double has

    An answer must respond at the same slope to a change in the 10th digit of the values, and to one in the 25th.
    """
    field = array_field(case)

    def last_answer(h: Fraction) -> Trial:
        moved = [[Fraction(str(x)) * (1 - i * h) for i, x in enumerate(trial[field], 1)] for trial in case.trials]
        return leaves(case.run([t | {field: x} for t, x in zip(case.trials, moved, strict=True)], backend="mp")[-1])

    before, coarse, fine = map(last_answer, (Fraction(0), Fraction(1, 10**10), Fraction(1, 10**25)))
    if "refusal" in before | coarse | fine:
        raise Inapplicable("it refuses a trial whose values have moved a little")
    for name, value in before.items():
        slopes = float(coarse[name] - value) * 1e10, float(fine[name] - value) * 1e25
        jumps = max(map(abs, slopes)) > 1e4  # at a threshold
        require(
            jumps or math.isclose(*slopes, rel_tol=1e-3, abs_tol=1e-3),
            f"in --backend mp, {name} has only the digits of a double; float() and math's functions round to those",
        )


def keeps_its_bounds(case: Case) -> None:
    """its theorems hold"""
    guarantees = Guarantees(model := case.model())
    for trial in case.trials:
        if "refusal" not in answer(model, trial):
            guarantees.observe(trial)
    loss, bounds = float(model.summary(regret=False).loss), guarantees.bounds()
    if all(bound.value is None for bound in bounds):
        raise Inapplicable(bounds[0].note if bounds else "none is stated")
    for bound in bounds:
        if (most := plain(bound.value)) is not None:
            gap = abs(loss - most) if bound.equality else loss - most
            require(gap <= TOLERANCE * (1 + abs(most)), f"the loss is {loss}, and {bound.name} gives {most}")


def compiled_agrees(case: Case) -> None:
    """This is not run by `hold`, whose search for a smaller case would compile again each time."""
    learner = case.model().engine.learner
    if not (compilable((learner,)) or isinstance(learner, Ruled)):  # a rule's sweeps are compiled
        raise Inapplicable("part of it is not a NamedTuple of numbers and arrays, so it stays in Python")
    with explained(str(case)):
        with jit.forced("always"):
            got = case.run()
        compare("compiled", got, case.answers)
