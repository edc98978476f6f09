"""What every learner must keep to. Each check runs on each small graph that the learner takes."""

import copy
import json
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pkcore import build, jit
from pkcore.conformance.findings import TOLERANCE, Inapplicable, Nonconforming, plain, require, require_same, shrunk
from pkcore.conformance.paths import check_weights
from pkcore.errors import DataError, Full, OutOfRange, UsageError
from pkcore.guarantees import Guarantees
from pkcore.intake.rows import ABSENT
from pkcore.learning.trials import trial_of
from pkcore.model import Model
from pkcore.protocols import Graph
from pkcore.simulation import simulated
from pkcore.verification.enumerated import Enumerated
from pkcore.verification.walks import walks_of

Trial = dict[str, Any]
Answer = dict[str, Any]
TRIALS, MOST_PATHS = 6, 2000
GRAPHS: dict[str, dict[str, Any]] = {
    "experts:n=2": {},
    "choose:n=3,k=2": {},  # with ε edges, and inputs that are shared
    "grid:rows=2,cols=2": {"undirected": True},
    "regex:a*(b+c)": {},
    "subset:n=3": {},
    "winnow:n=3": {},
    "dual:tree:depth=2": {},
    "contexts:depth=2": {},
}


@cache
def small_graphs() -> dict[str, Graph]:
    """By their options on the command line."""
    return {" --".join([repr(spec), *options]): build.graph(spec, **options) for spec, options in GRAPHS.items()}


class Case(NamedTuple):
    graph: Graph
    learner: str
    backend: str = "float"

    def model(self, **settings: Any) -> Model:
        settings.setdefault("backend", self.backend)
        return Model(self.graph, self.learner, **settings)

    def trials(self) -> list[Trial]:
        return [trial for batch in simulated(self.model(backend="float"), TRIALS, 0) for trial in batch]

    def answers(self, trials: list[Trial], **settings: Any) -> list[Answer]:
        model = self.model(**settings)
        return [answer(model, trial) for trial in trials]


def answer(model: Model, trial: Trial, **more: Any) -> Answer:
    """All that does not depend on draws. A refusal is an answer too."""
    emit = [field for field in model.engine.fields.answers if field != "path"]
    try:
        given = model.learn(**trial, **more, emit=emit + ["marginals"] * bool(model.engine.learner.members()))
    except DataError as error:
        return {"refusal": str(error)}
    return {field: value for field, value in given.items() if field not in ("t", "for")}


def compare(context: str, got: list[Answer], want: list[Answer], tolerance: float = 0) -> None:
    for t, pair in enumerate(zip(got, want, strict=True), 1):
        require_same(f"{context}: at trial {t}", *pair, tolerance)


def question(model: Model, trial: Trial) -> Trial:
    return {field: value for field, value in trial.items() if field != model.intake.feedback}


def learns(case: Case, trials: list[Trial]) -> None:
    """it learns, and alike each time"""
    first = case.answers(trials)
    if len(trials) == TRIALS and all("refusal" in each for each in first):
        raise Nonconforming(f"it refuses every trial ({first[0]['refusal']}); give its Fields examples that it takes")
    compare("in a second run", case.answers(trials), first)


def keeps_a_distribution(case: Case, trials: list[Trial]) -> None:
    """P1–P4 hold"""
    if not (model := case.model()).engine.learner.members():
        raise Inapplicable("it has no weights on the graph")
    for trial in trials:
        answer(model, trial)
        check_weights(model)


def agrees_with_paths(case: Case, trials: list[Trial]) -> None:
    """it agrees with one weight for each enumerated path"""
    if case.graph.cyclic or (walks := walks_of(case.graph)) is None or (case.graph.count() or 0) > MOST_PATHS:
        raise Inapplicable("the paths cannot be listed")
    try:
        want = case.answers(trials, backend="mp")
    except Exception as error:  # which the check of the backends reports
        raise Inapplicable("it does not run in mp") from error
    direct = case._replace(graph=Enumerated(case.graph, walks, list(walks.paths())).in_place())
    compare("with a weight for each path", direct.answers(trials, backend="mp"), want, TOLERANCE)


def predicts_harmlessly(case: Case, trials: list[Trial]) -> None:
    """predicting changes nothing"""
    model, got = case.model(), []
    for t, trial in enumerate(trials, 1):
        said = answer(model, question(model, trial))
        got.append(answer(model, trial))
        if model.engine.fields.outcome and "prediction" in said.keys() & got[-1]:
            before, after = ({"the prediction": each["prediction"]} for each in (said, got[-1]))
            require_same(f"when trial {t} comes with its y", after, before)
    compare("when each trial is first asked without its feedback", got, case.answers(trials))


def attempt(model: Model, trial: Trial) -> bool:
    """What a learner gets when the trial is then refused by another member of its mix, or by the loop."""
    now = model.engine.now
    with suppress(DataError, Full, OutOfRange), jit.scope(now.S), np.errstate(all="ignore"):
        prediction = np.zeros(max(1, now.fields.symbols), now.S.scalar_dtype)
        now.learner.attempt(
            now.S, now.graph.plan, trial_of(model.engine.converted(model.single(trial).batch), 0), prediction
        )
    return True


def spoilt(value: float, model: Model, trial: Trial) -> bool:
    """Whether the trial is refused if all its values are this."""
    field = model.engine.fields.values or ""
    bad = {field: [value] * len(model.graph.inputs)} if field in trial else {"y": value}
    return "refusal" in answer(model, trial | bad)


def refuses_harmlessly(case: Case, trials: list[Trial]) -> None:
    """a refused trial changes nothing"""
    probes: dict[str, Callable[[Model, Trial], bool]] = {"an attempt that is not accepted": attempt}
    probes |= {f"a refused trial of {value}s": partial(spoilt, value) for value in (0, -999, 999)}
    want = case.answers(trials)
    for name, refused in probes.items():
        model, got = case.model(), []
        for trial, other in zip(trials, reversed(trials), strict=True):
            if not refused(model, other):
                break
            got.append(answer(model, trial))
        compare(f"when {name} comes before each trial", got, want[: len(got)])


def batches(case: Case, trials: list[Trial]) -> None:
    """batches equal single trials"""
    taken = [pair for pair in zip(trials, case.answers(trials), strict=True) if "refusal" not in pair[1]]
    if taken:
        columns: Trial = {field: [trial.get(field, ABSENT) for trial, _ in taken] for t, _ in taken for field in t}
        got = (model := case.model()).learn_many(**columns)
        want = [{field: single[field] for field in got} for _, single in taken]
        compare("in one batch", [dict(zip(got, row, strict=True)) for row in zip(*got.values(), strict=True)], want)
        if "marginals" in (last := taken[-1][1]):
            require_same("after one batch", {"marginals": model.marginals()}, {"marginals": last["marginals"]})


def resumes(case: Case, trials: list[Trial]) -> None:
    """it resumes at any cut"""
    want, model = case.answers(trials), case.model()
    for cut, trial in enumerate(trials):
        if cut == 1:
            with tempfile.TemporaryDirectory() as folder:
                model.save(Path(folder, "state.db"))
                resumed = Model.load(Path(folder, "state.db"))
        else:
            resumed = copy.deepcopy(model)  # which goes through the same bytes
        got = want[:cut] + [answer(resumed, later) for later in trials[cut:]]
        compare(f"resumed after trial {cut}", got, want)
        answer(model, trial)


def separates_keys(case: Case, trials: list[Trial]) -> None:
    """keys are independent"""
    model, got = case.model(), []
    for trial, other in zip(trials, reversed(trials), strict=True):
        answer(model, other, key="other")
        got.append(answer(model, trial, key="own"))
    compare("between the trials of another key", got, case.answers(trials))


def takes_late_feedback(case: Case, trials: list[Trial]) -> None:
    """feedback may come on a later line"""
    model, got, want = case.model(), [], case.answers(trials)
    for t, trial in enumerate(trials):
        if "refusal" in want[t]:
            break
        answer(model, question(model, trial), id=t, hold=True)
        got.append(answer(model, {model.intake.feedback: trial[model.intake.feedback]}, for_=t))
    compare("when each trial is held and then settled", got, want[: len(got)], TOLERANCE)


def takes_sparse_trials(case: Case, trials: list[Trial]) -> None:
    """a sparse trial equals its dense form"""
    model = case.model()
    if (field := model.engine.fields.values) is None or not all(isinstance(t.get(field), list) for t in trials):
        raise Inapplicable("its trials are not arrays")
    neutral, last = int(field == "factor"), model.graph.inputs[len(model.graph.inputs) - 1]
    dense = [trial | {field: [neutral] * (len(trial[field]) - 1) + trial[field][-1:]} for trial in trials]
    got = case.answers([trial | {field: {last: trial[field][-1]}} for trial in trials], missing="neutral")
    compare(f"when a trial gives only the input {last}", got, case.answers(dense), TOLERANCE)


def agrees_with(backend: str, case: Case, trials: list[Trial]) -> None:
    """A backend may refuse what its numbers cannot hold or decide."""
    try:
        got = case.answers(trials, backend=backend)
    except UsageError as error:
        raise Inapplicable(str(error)) from None
    want = case.answers(trials)
    taken = next((t for t, each in enumerate(got) if "refusal" in each), len(got))
    compare(f"in --backend {backend}", got[:taken], want[:taken], TOLERANCE)
    if backend in ("log", "mp") and taken < len(got):
        require("refusal" in want[taken], f"only --backend {backend} refuses trial {taken + 1}: {got[taken]}")


def backends_agree(case: Case, trials: list[Trial]) -> None:
    """the backends agree"""
    for backend in ("log", "mp", "exact", "interval"):
        with suppress(Inapplicable):
            try:
                agrees_with(backend, case, trials)
            except (TypeError, AttributeError) as error:
                error.add_note(f"in --backend {backend}, whose numbers are not floats")
                raise


def keeps_its_bounds(case: Case, trials: list[Trial]) -> None:
    """its theorems hold"""
    guarantees = Guarantees(model := case.model())
    for trial in trials:
        if "refusal" not in answer(model, trial):
            guarantees.observe(trial)
    if not (bounds := [bound for bound in guarantees.bounds() if bound.value is not None]):
        raise Inapplicable("none applies")
    for bound in bounds:
        loss, most = float(model.summary(regret=False).loss), plain(bound.value)
        gap = abs(loss - most) if bound.equality else loss - most
        require(gap <= TOLERANCE * (1 + abs(most)), f"the loss is {loss}, and {bound.name} gives {most}")


def compiles(case: Case, trials: list[Trial]) -> None:
    """compiled code gives the same bits"""
    with jit.forced("always"):
        got = case.answers(trials)
    compare("compiled", got, case.answers(trials))


Law = Callable[[Case, list[Trial]], None]
LAWS: list[Law] = [
    learns,
    keeps_a_distribution,
    agrees_with_paths,
    predicts_harmlessly,
    refuses_harmlessly,
    batches,
    resumes,
    separates_keys,
    takes_late_feedback,
    takes_sparse_trials,
    backends_agree,
    keeps_its_bounds,
]


def suited(learner: str, graphs: dict[str, Graph], backend: str) -> Iterator[tuple[str, Case]]:
    refusals = []
    for name, graph in graphs.items():
        try:
            (case := Case(graph, learner, backend)).model()
        except UsageError as error:
            refusals.append(str(error))
        else:
            yield name, case
    if len(refusals) == len(graphs):
        raise Nonconforming(f"it takes none of the small graphs: {refusals[0]}; name one that it does in PK_EXAMPLES")


def hold(law: Law, learner: str, graphs: dict[str, Graph], backend: str = "float") -> None:
    """A failure shows the fewest trials, on the first graph that has one."""
    reasons = []
    cases = list(suited(learner, graphs, backend))[: 1 if law is compiles else None]
    for name, case in cases:
        try:
            found = shrunk(partial(law, case), case.trials(), fewest=TRIALS if law is compiles else 1)
        except Inapplicable as reason:
            reasons.append(reason)
            continue
        if found:
            options = f"--graph {name} --learner {learner}" + f" --backend {backend}" * (backend != "float")
            raise Nonconforming("\n".join([found[1], f"with {options}, on", *map(json.dumps, found[0])]))
    if len(reasons) == len(cases):
        raise reasons[0]
