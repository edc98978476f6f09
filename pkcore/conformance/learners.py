"""The checks of a learner: that it learns at all, and each of the laws on each small graph that it takes."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from pkcore.conformance import laws
from pkcore.conformance.cases import Law, answer, example_trials, hold
from pkcore.conformance.findings import TOLERANCE, Nonconforming, difference
from pkcore.conformance.registration import extreme_parameters
from pkcore.conformance.subjects import Subject
from pkcore.model import Model

MOST_TRIALS = 200


def learns(subject: Subject) -> None:
    """its answers depend on earlier trials"""
    for case in subject.cases:
        model = case.model()
        for trial in example_trials(model, MOST_TRIALS):
            if difference(answer(model, trial), case.run([trial])[0], TOLERANCE):
                return
    if refusal := subject.cases[0].answers[0].get("refusal"):
        raise Nonconforming(f"it refuses every trial ({refusal}); give its Fields examples that it takes")
    raise Nonconforming(f"after {MOST_TRIALS} trials it answers as a new learner does; does its update return None?")


def compiles(subject: Subject) -> None:
    """compiled code gives the same bits"""
    laws.compiled_agrees(subject.cases[0])


def first_trial(subject: Subject, factory: Any) -> None:
    case = subject.cases[0]
    Model(case.graph, factory).learn(**case.trials[0])


def obeys(law: Law, graphs: int | None = None) -> Callable[[Subject], None]:
    """The check of a law on that many graphs; by default, on all."""
    return wraps(law)(lambda subject: hold(law, subject.cases[:graphs]))


CHECKS = [
    obeys(laws.repeats),
    learns,
    obeys(laws.keeps_a_distribution),
    obeys(laws.agrees_with_paths),
    obeys(laws.predicts_harmlessly),
    obeys(laws.refuses_harmlessly),
    obeys(laws.takes_batches),
    obeys(laws.resumes),
    obeys(laws.separates_keys),
    obeys(laws.takes_late_feedback),
    obeys(laws.takes_sparse_trials),
    obeys(laws.backends_agree),
    obeys(laws.keeps_its_digits, graphs=1),
    obeys(laws.keeps_its_bounds),
    extreme_parameters(first_trial),
]
