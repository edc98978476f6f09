"""Section 9: at most (α + 1)(d/ln α + A) mistakes, where d is the divergence from a rule with A attribute errors."""

from collections.abc import Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from fractions import Fraction
from functools import partial

from pkcore import Backend, Bound, DataError, Graph, Hindsight, Scalar, Trial, UsageError, Vocabulary, input_of

NAME = "mistake bound"
ALPHAS, GUESSES = (2, 16, 256), ((4, 64), (2, 8), (16, 8), (256, 8))
"""The voters that the manual promises for a learner without a rate: their α or, if k is unknown too, (α, k)."""


@dataclass
class Disjunction:
    """The mistake bound against the disjunction or conjunction that --rule gives."""

    kind: str
    graph: Graph
    """The one that the weights are on. With `negations` it has twice the inputs of a trial."""
    S: Backend
    _: KW_ONLY
    alpha: Fraction | None
    eta: Fraction | None
    threshold: Fraction | None
    start: Fraction | None = None
    k: int | None = None
    conjunction: bool
    negations: bool
    rule: Sequence[str] = ()

    def __post_init__(self) -> None:
        self.rule = list(dict.fromkeys(self.rule))
        self.errors: Scalar = 0
        self.literals()  # a misspelt one is refused before any trial

    def literals(self) -> list[int]:
        """Looked up each time, as with open names a literal may not have been met yet."""
        if isinstance(inputs := self.graph.inputs, Vocabulary):
            return [inputs.places[name] for name in self.rule if name in inputs.places]
        try:
            return list(inputs.positions(self.rule).tolist()) if self.rule else []
        except DataError as error:
            raise UsageError(f"--rule: {error}") from None

    def observe(self, trial: Trial) -> None:
        """Adds the trial's attribute errors. A conjunction counts as the disjunction of the complements."""
        if not self.rule:
            return
        S, n = self.S, len(self.graph.inputs) // (2 if self.negations else 1)
        x, total = {input_of(trial, j): value for j, value in enumerate(trial.x)}, S.number(0)
        for i in self.literals():
            value = x.get(i % n, 0)
            total += 1 - value if (i >= n) != self.conjunction else value
        self.errors += S.larger(1 - total, S.number(0)) if bool(trial.y) != self.conjunction else total

    def bounds(self) -> Iterator[Bound]:
        n, r = len(self.graph.inputs), len(self.rule)
        k, note = min(self.k or n, n), f"against the rule, which has {self.errors:.6g} attribute errors"
        if not r:
            yield Bound(NAME, None, "it needs a rule to compare with: give --rule")
        elif self.threshold is not None:
            yield Bound(NAME, None, "it is proven for the default threshold")
        elif r > k:
            yield Bound(NAME, None, f"the rule has more than {k} literals")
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
        S, n, r, A = self.S, len(self.graph.inputs), len(self.rule), self.errors
        start = self.start or Fraction(1, max(n, 2) if self.kind == "beg" else n)
        if self.kind == "winnow":
            d = r * self.ln(1 / start) - r + n * S.number(start)
        elif self.kind == "beg":
            d = r * self.ln(1 / start) - (n - r) * self.ln(1 - start)
        else:
            d, A = k * self.ln(Fraction(n, r)), A * S.number(Fraction(k, r))
        return (S.ratio(S.exp(eta), S.one) + 1) * (d / eta + A)


Beg, Winnow, NormalizedWinnow = (partial(Disjunction, kind) for kind in ("beg", "winnow", "normalized-winnow"))


class Halving:
    """At most log₂ N mistakes."""

    def __init__(self, graph: Graph, S: Backend) -> None:
        self.most = Hindsight(graph, S).ln_N / S.ln(S.weight(S.number(2)))

    def observe(self, trial: Trial) -> None:
        """The learner refuses a trial that no path agrees with."""

    def bounds(self) -> Iterator[Bound]:
        yield Bound(NAME, self.most, "against a path that is always right")
