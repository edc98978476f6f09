"""The checks of a semiring, and those that a backend must pass as well."""

import inspect
import math
from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction
from functools import partial, reduce, wraps
from itertools import product
from typing import Any

import msgspec
import numpy as np

from pkcore import build, jit
from pkcore.conformance.cases import cases_of, hold, small_graphs
from pkcore.conformance.findings import TOLERANCE, Inapplicable, difference, plain, require, require_same
from pkcore.conformance.laws import agrees_with_float, resumes
from pkcore.conformance.paths import inputs_along, network_of
from pkcore.conformance.subjects import Subject
from pkcore.errors import DataError
from pkcore.kernels.kernel import Kernel
from pkcore.plans import evaluate

LITERALS = ("0", "1", "2", "1/2", "3", "1/4", "5/8")
LAWS: dict[str, Callable[..., tuple[Any, Any]]] = {
    "a + zero = a": lambda R, a: (R.plus(a, R.zero), a),
    "a × one = a": lambda R, a: (R.times(a, R.one), a),
    "a × zero = zero": lambda R, a: (R.times(a, R.zero), R.zero),
    "a + b = b + a": lambda R, a, b: (R.plus(a, b), R.plus(b, a)),
    "a × b = b × a": lambda R, a, b: (R.times(a, b), R.times(b, a)),
    "(a + b) + c = a + (b + c)": lambda R, a, b, c: (R.plus(R.plus(a, b), c), R.plus(a, R.plus(b, c))),
    "(a × b) × c = a × (b × c)": lambda R, a, b, c: (R.times(R.times(a, b), c), R.times(a, R.times(b, c))),
    "a × (b + c) = a × b + a × c": lambda R, a, b, c: (R.times(a, R.plus(b, c)), R.plus(R.times(a, b), R.times(a, c))),
}
STAR = {"star(a) = one + a × star(a)": lambda R, a: (R.star(a), R.plus(R.one, R.times(a, R.star(a))))}


def elements(R: Any) -> dict[str, Any]:
    found = {}
    for literal in LITERALS:
        with suppress(DataError):
            found[literal] = R.weight(R.number(literal))
    require(found, f"its method number refuses all of {', '.join(LITERALS)}")
    return found | {"zero": R.zero, "one": R.one}


def shown(R: Any, a: Any) -> Any:
    """The element in plain numbers."""
    if "divide" not in R.properties:
        return plain(a)
    if R.regular(a):
        return float(R.ratio(a, R.one))
    return math.inf if R.less(R.zero, a) else 0.0


def equal(R: Any, a: Any, b: Any) -> bool:
    return not difference(shown(R, a), shown(R, b), TOLERANCE)


def laws(R: Any) -> None:
    """the semiring laws hold"""
    for text, law in (LAWS | STAR if "star" in R.properties else LAWS).items():
        letters = list(inspect.signature(law).parameters)[1:]
        for chosen in product(elements(R).items(), repeat=len(letters)):
            left, right = law(R, *(element for _, element in chosen))
            values = ", ".join(f"{letter} = {name}" for letter, (name, _) in zip(letters, chosen, strict=True))
            require(equal(R, left, right), f"{text} fails for {values}: {shown(R, left)} is not {shown(R, right)}")


def sums(R: Any) -> None:
    """sums agree with enumerated paths"""
    known = {name: a for name, a in elements(R).items() if name in LITERALS}
    for spec in ("experts:n=2", "grid:rows=2,cols=3", "regex:(a+b+1)^2 c+a"):
        graph = build.graph(spec)
        names = [list(known)[-1 - i % len(known)] for i in range(len(graph.inputs))]
        x = np.fromiter(map(known.get, names), R.dtype, len(names))
        want = reduce(R.plus, (reduce(R.times, x[path], R.one) for path in inputs_along(network_of(graph))))
        got = evaluate(R, graph, x)
        require(equal(R, got, want), f"on {spec} at {names}, the sum is {shown(R, got)}, not {shown(R, want)}")
        kernel = Kernel(graph, backend=R)
        (written,) = kernel.R.written(kernel.pairs([names], [names]))
        require(b"null" not in msgspec.json.encode(written), f"on {spec}, it writes {written!r}, which is no JSON")


def arithmetic(S: Any) -> None:
    """its arithmetic is that of the real numbers"""
    if "divide" not in S.properties:
        raise Inapplicable("it cannot divide")
    for p, q in product(map(Fraction, LITERALS[1:]), repeat=2):
        (x, a), (y, b) = ((S.number(r), S.weight(S.number(r))) for r in (p, q))
        got = {"a + b": S.plus(a, b), "a × b": S.times(a, b), "a / b": S.divide(a, b)}
        with suppress(DataError):  # a backend may refuse what is irrational
            got |= {"power(a, b)": S.power(x, y), "exp(−b)": S.exp(-y)}
        got = {name: shown(S, weight) for name, weight in got.items()}
        got |= {
            "ratio(a, b)": S.ratio(a, b),
            "ln(a)": S.ln(a),
            "larger(a, b)": S.larger(x, y),
            "less(a, b)": S.less(a, b),
        }
        want = {"a + b": p + q, "a × b": p * q, "a / b": p / q, "power(a, b)": p**q, "exp(−b)": math.exp(-q)}
        want |= {"ratio(a, b)": p / q, "ln(a)": math.log(p), "larger(a, b)": max(p, q), "less(a, b)": p < q}
        require_same(f"for a = {p}, b = {q}", got, {name: want[name] for name in got}, TOLERANCE)
    tiny = reduce(lambda a, _: S.times(a, a), range(12), S.weight(S.number("1/2")))
    require(S.regular(tiny), "2^−4096 is zero in it, so a path that falls behind could never come back")
    require(not S.regular(S.zero) and not S.regular(S.star(S.one)), "regular must be false of zero and of star(one)")


def serves_learners(subject: Subject) -> None:
    """learners agree with float in it, and resume"""
    if "divide" not in build.backend(subject.spec).properties:
        raise Inapplicable("it cannot divide")
    graphs = small_graphs("choose:n=3,k=2", "grid:rows=2,cols=2", "regex:a*(b+c)")
    for learner in ("bayes", "hedge:eta=1"):
        hold(partial(agrees_with_float, subject.spec), cases_of(learner, graphs))
    hold(resumes, cases_of("bayes", small_graphs("choose:n=3,k=2"), subject.spec))


def of_the_semiring(test: Callable[[Any], None]) -> Callable[[Subject], None]:
    @wraps(test)
    def check(subject: Subject) -> None:
        with jit.scope(R := build.backend(subject.spec)), np.errstate(all="ignore"):
            test(R)

    return check


CHECKS = [*map(of_the_semiring, (laws, sums, arithmetic)), serves_learners]
