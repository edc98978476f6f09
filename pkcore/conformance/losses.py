"""The checks of a loss for `eg`."""

from itertools import product

from pkcore import build
from pkcore.conformance import laws
from pkcore.conformance.cases import Case, cases_of, hold, small_graphs
from pkcore.conformance.findings import TOLERANCE, require
from pkcore.conformance.registration import extreme_parameters
from pkcore.conformance.subjects import Subject

ACTIVATIONS = [k / 4 for k in sorted(range(-12, 13), key=abs)]
STEPS = (2**-10, -(2**-10), 1, -1, 4, -4)


def convex(subject: Subject) -> None:
    """it is convex and not negative, and slope is its derivative"""
    loss = build.loss(subject.spec, S := build.backend())
    require(loss.outcome in ("real", "binary", "decision"), "its outcome must be 'real', 'binary' or 'decision'")
    outcomes = (0.0, 1.0, -0.5) if loss.outcome == "real" else (0.0, 1.0)
    for y, a in product(outcomes, ACTIVATIONS):
        value, slope, prediction = loss.value(S, a, y), loss.slope(S, a, y), loss.transfer(S, a)
        require(value >= 0, f"at a = {a}, y = {y}, its value is {value}")
        if loss.outcome == "decision":
            require(prediction in (0, 1), f"at a = {a}, its decision is {prediction}, not 0 or 1")
        for step in STEPS:
            require(
                (there := loss.value(S, a + step, y)) >= value + slope * step - TOLERANCE,
                f"at a = {a}, y = {y}, its value is {value} and its slope {slope}; "
                f"but at a = {a + step} its value is {there}, which is below that tangent",
            )


def cases(subject: Subject) -> list[Case]:
    """eg with this loss, at a fixed rate and at a tuned one."""
    learners = f"eg:eta=1/2,loss={subject.spec}", f"eg:loss={subject.spec}"
    return [case for learner in learners for case in cases_of(learner, small_graphs("experts:n=2"))]


def serves_eg(subject: Subject) -> None:
    """eg learns with it, alike in every backend"""
    both = cases(subject)
    for law in (laws.repeats, laws.resumes, laws.backends_agree, laws.keeps_its_digits):
        hold(law, both)


def compiles(subject: Subject) -> None:
    """compiled code gives the same bits"""
    for case in cases(subject):
        laws.compiled_agrees(case)


CHECKS = [convex, serves_eg, extreme_parameters(lambda _, factory: factory(build.backend()))]
