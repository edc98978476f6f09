"""One plugin of each kind, in one file. Try pk plugins check examples/more_plugins.py"""

import math
import re
from fractions import Fraction
from typing import Annotated, NamedTuple

import gmpy2
import numpy as np

import pkcore

PK_EXAMPLES = {
    "loss": ["pinball", "pinball:tau=9/10"],
    "reader": [".rows:0.5 1 0\n1 0 1\n"],
}


class Momentum(pkcore.Rule):
    """Predicts the probability that y is 1, and follows a running mean of the logistic loss's gradients."""

    eta: Fraction = Fraction(1)
    keep: Annotated[Fraction, "The share of the old mean in the new."] = Fraction(1, 2)
    reads, outcome = "x", "binary"

    def start(self, paths):
        self.mean = paths.full(0)

    def predict(self, paths, trial):
        return 1 / (1 + paths.exp(-paths.expect(trial.x)))

    def loss(self, paths, trial, prediction):
        return -paths.ln(prediction if trial.y else 1 - prediction)

    def exponents(self, paths, trial, prediction):
        self.mean = self.keep * self.mean + (1 - self.keep) * (prediction - trial.y) * trial.x
        return -self.eta * self.mean


class Forgiving(pkcore.Rule):
    """Bayes' rule with a floor under each factor, so that one failure does not rule an edge out."""

    floor: Fraction = Fraction(1, 2)
    reads = "factor"

    def factors(self, paths, trial, prediction):
        return paths.larger(trial.x, self.floor)


def ladder(*, rungs: int) -> pkcore.Network:
    """Two rails, with a rung in both directions at each step."""
    if rungs < 1:
        raise pkcore.UsageError("rungs must be at least 1")
    pkcore.check_size(4 * rungs)
    v = np.arange(2 * rungs)
    return pkcore.Network.numbered(np.r_[v, v[:-2]], np.r_[v ^ 1, v[2:]], 0, 2 * rungs - 1)


def runs(*, n: int) -> pkcore.Expression:
    """Up to n of a, and then up to n of b."""
    return pkcore.described(f"regex:(1+a)^{n} (1+b)^{n}")


class Ties(pkcore.BareSemiring):
    """The length of the shortest paths, and how many of them there are."""

    zero, one = (math.inf, 0), (0.0, 1)

    def plus(self, a, b):
        return (a[0], a[1] + b[1]) if a[0] == b[0] else min(a, b)

    def times(self, a, b):
        return a[0] + b[0], a[1] * b[1]

    def number(self, literal):
        return super().number(literal), 1


class Mpfr:
    """Binary floating point, by MPFR."""

    dtype = scalar_dtype = object
    properties = frozenset({"star", "divide"})
    zero, one, infinity = gmpy2.mpfr(0), gmpy2.mpfr(1), gmpy2.inf()

    def __init__(self, *, digits: int = 30):
        if digits < 16:
            raise pkcore.UsageError("digits must be at least 16")
        self.bits, self.signed = math.ceil(digits * math.log2(10)), self
        self.tolerance = gmpy2.exp2(12 - self.bits)

    def scope(self):
        return gmpy2.context(precision=self.bits)

    def plus(self, a, b):
        return a + b

    def times(self, a, b):
        return a * b if a and b else self.zero

    def divide(self, a, b):
        return a / b

    def star(self, a):
        return 1 / (1 - a) if 1 - a > self.tolerance else self.infinity

    def less(self, a, b):
        return a < b

    def weight(self, x):
        return x

    def number(self, literal):
        return gmpy2.mpfr(gmpy2.mpq(pkcore.rational(literal)), self.bits)

    def written(self, scalars):
        return list(map(str, scalars))

    def loaded(self, plain):
        return gmpy2.from_binary(plain)

    ratio, rounded = divide, weight
    regular, exp, ln, dumped = map(staticmethod, (gmpy2.is_regular, gmpy2.exp, gmpy2.log, gmpy2.to_binary))
    power, larger = pow, max


class Pinball(NamedTuple):
    tau: pkcore.Scalar

    outcome = "real"

    def transfer(self, S, a):
        return a

    def value(self, S, a, y):
        return S.larger(self.tau * (y - a), (1 - self.tau) * (a - y))

    def slope(self, S, a, y):
        return -self.tau if a < y else 1 - self.tau


def pinball(S, *, tau: Annotated[Fraction, "Which quantile."] = Fraction(1, 2)):
    """Its best prediction is a quantile of y."""
    if not 0 < tau < 1:
        raise pkcore.UsageError("tau must lie strictly between 0 and 1")
    return Pinball(S.number(tau))


def read_edges(path):
    """A tail, a head and a name on each line."""
    rows = [line.split() for line in path.read_text("utf-8-sig", "replace").splitlines()]
    for line, row in enumerate(rows, 1):
        if len(row) not in (0, 3):
            raise pkcore.DataError(f"line {line}: an edge is a tail, a head and a name")
    return pkcore.Network.of(filter(None, rows))


def write_edges(network):
    """A tail, a head and a name on each line."""
    rows = []
    for u, v, label, read in zip(network.tails, network.heads, network.labels, network.reads, strict=True):
        if network.priors is not None or read < 0 or network.names[label] != network.inputs[read]:
            raise pkcore.UsageError("this format has no priors, ε edges or shared inputs")
        rows.append(
            [re.sub(r"\s", "_", word) for word in (network.vertices[u], network.vertices[v], network.names[label])]
        )
    return "".join(" ".join(row) + "\n" for row in rows).encode()


def read_rows(file, layout):
    """A trial on each line: a number for each input, and then y if the learner reads one."""
    for line, text in enumerate(file, 1):
        if words := text.decode("utf-8-sig", "replace").split():
            yield line, {"x": words[:-1], "y": words[-1]} if layout.outcome else {layout.values: words}


@pkcore.hookimpl
def pk_learners():
    return {"momentum": Momentum, "forgiving": Forgiving}


@pkcore.hookimpl
def pk_graphs():
    return {"ladder": ladder, "runs": runs}


@pkcore.hookimpl
def pk_backends():
    return {"ties": Ties, "mpfr": Mpfr}


@pkcore.hookimpl
def pk_losses():
    return {"pinball": pinball}


@pkcore.hookimpl
def pk_formats():
    return {".edges": read_edges}


@pkcore.hookimpl
def pk_writers():
    return {".edges": write_edges}


@pkcore.hookimpl
def pk_readers():
    return {".rows": read_rows}
