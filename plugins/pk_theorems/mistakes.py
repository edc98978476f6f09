"""Section 9: at most (α + 1)(d/ln α + A) mistakes, where d is the divergence from a rule with A attribute errors."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial

import numpy as np

from pkcore import Backend, Bound, DataError, Graph, Scalar, Trial, UsageError, evaluate, input_of

NAME = "mistake bound"
ALPHAS, GUESSES = (2, 16, 256), ((4, 64), (2, 8), (16, 8), (256, 8))
"""The voters that the manual promises for a learner without a rate: their α or, if k is unknown too, (α, k)."""


@dataclass
class Disjunction:
    """`graph` is the one that the weights are on, which with `negations` has twice the inputs of a trial."""

    kind: str
    graph: Graph
    S: Backend
    alpha: Fraction | None
    eta: Fraction | None
    threshold: Fraction | None
    start: Fraction | None
    k: int | None
    conjunction: bool
    negations: bool
    rule: Sequence[str] | None
    errors: Scalar = 0

    def literals(self) -> list[int]:
        """Looked up each time, as with open names a literal may not have been met yet."""
        inputs, names = self.graph.inputs, list(dict.fromkeys(self.rule or ()))
        if type(inputs).__name__ == "Vocabulary":
            return [inputs.places[name] for name in names if name in inputs.places]
        try:
            return list(inputs.positions(names).tolist()) if names else []
        except DataError as error:
            raise UsageError(f"--rule: {error}") from None

    def observe(self, trial: Trial) -> None:
        if self.rule is None:
            return
        S, n = self.S, len(self.graph.inputs) // (1 + self.negations)
        x, total = {input_of(trial, j): value for j, value in enumerate(trial.x)}, S.number(0)
        for i in self.literals():
            value = x.get(i % n, 0)
            total += 1 - value if (i >= n) != self.conjunction else value
        self.errors += S.larger(1 - total, S.number(0)) if bool(trial.y) != self.conjunction else total

    def bounds(self) -> Iterator[Bound]:
        n, r = len(self.graph.inputs), len(set(self.rule or ()))
        k, note = min(self.k or n, n), f"against the rule, which has {self.errors:.6g} attribute errors"
        if not r or self.threshold is not None or r > k:
            why = "it is proven for the default threshold" if self.threshold else f"the rule has more than {k} literals"
            yield Bound(NAME, None, why if r else "it needs a rule to compare with: give --rule")
        elif self.alpha or self.eta:
            yield Bound(NAME, self.mistakes(self.ln(self.alpha) if self.alpha else self.S.number(self.eta), k), note)
        else:
            guesses = self.kind == "normalized-winnow" and self.k is None
            voters = [(2, n), *GUESSES] if guesses else [(alpha, k) for alpha in ALPHAS]
            fewest = min(self.mistakes(self.ln(alpha), min(size, n)) for alpha, size in voters if r <= size)
            yield Bound(NAME, self.S.number("2.41") * (fewest + self.ln(len(voters)) / self.ln(2)), note)

    def ln(self, x: Fraction | int) -> Scalar:
        return self.S.ln(self.S.weight(self.S.number(x)))

    def mistakes(self, eta: Scalar, k: int) -> Scalar:
        S, n, r, A = self.S, len(self.graph.inputs), len(set(self.rule or ())), self.errors
        start = self.start or Fraction(1, max(n, 1 + (self.kind == "beg")))
        if self.kind == "winnow":
            d = r * self.ln(1 / start) - r + n * S.number(start)
        elif self.kind == "beg":
            d = r * self.ln(1 / start) - (n - r) * self.ln(1 - start)
        else:
            d, A = k * self.ln(Fraction(n, r)), A * S.number(Fraction(k, r))
        return (S.ratio(S.exp(eta), S.one) + 1) * (d / eta + A)


def disjunction(
    kind: str,
    graph: Graph,
    S: Backend,
    *,
    alpha: Fraction | None = None,
    eta: Fraction | None = None,
    threshold: Fraction | None = None,
    start: Fraction | None = None,
    k: int | None = None,
    conjunction: bool = False,
    negations: bool = False,
    rule: Sequence[str] | None = None,
) -> Disjunction:
    """The mistake bound against the disjunction or conjunction that --rule gives."""
    theorem = Disjunction(kind, graph, S, alpha, eta, threshold, start, k, conjunction, negations, rule)
    theorem.literals()
    return theorem


beg, winnow, normalized_winnow = (partial(disjunction, kind) for kind in ("beg", "winnow", "normalized-winnow"))


class Halving:
    def __init__(self, graph: Graph, S: Backend) -> None:
        N = evaluate(S, graph, np.full(len(graph.inputs), S.one, S.dtype))
        self.most = S.ln(N) / S.ln(S.weight(S.number(2)))

    def observe(self, trial: Trial) -> None:
        """The learner refuses a trial that no path agrees with."""

    def bounds(self) -> Iterator[Bound]:
        yield Bound(NAME, self.most, "against a path that is always right")


def halving(graph: Graph, S: Backend) -> Halving:
    """At most log₂ N mistakes."""
    return Halving(graph, S)
