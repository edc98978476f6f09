"""The losses of `eg`, each a function of the activation a and the outcome y (section 5.2)."""

from typing import NamedTuple

from pkcore import Backend, Scalar


class Square(NamedTuple):
    @property
    def outcome(self) -> str:
        return "real"

    def transfer(self, S: Backend, a: Scalar) -> Scalar:
        return a

    def value(self, S: Backend, a: Scalar, y: Scalar) -> Scalar:
        return (a - y) * (a - y)

    def slope(self, S: Backend, a: Scalar, y: Scalar) -> Scalar:
        return 2 * (a - y)


class Logistic(NamedTuple):
    @property
    def outcome(self) -> str:
        return "binary"

    def transfer(self, S: Backend, a: Scalar) -> Scalar:
        return S.ratio(S.one, S.plus(S.one, S.exp(-a)))

    def value(self, S: Backend, a: Scalar, y: Scalar) -> Scalar:
        return S.ln(S.plus(S.one, S.exp(-a if y else a)))

    def slope(self, S: Backend, a: Scalar, y: Scalar) -> Scalar:
        return -self.transfer(S, -a) if y else self.transfer(S, a)


class Hinge(NamedTuple):
    @property
    def outcome(self) -> str:
        return "decision"

    def transfer(self, S: Backend, a: Scalar) -> Scalar:
        return S.ratio(S.one if a >= 0 else S.zero, S.one)

    def value(self, S: Backend, a: Scalar, y: Scalar) -> Scalar:
        return S.larger(1 - (a if y else -a), 0 * y)

    def slope(self, S: Backend, a: Scalar, y: Scalar) -> Scalar:
        return (1 - 2 * y) if (a if y else -a) < 1 else 0 * y


def square(S: Backend) -> Square:
    """(a − y)², for a real y."""
    return Square()


def logistic(S: Backend) -> Logistic:
    """Predicts the probability that y is 1, and loses −ln of the probability that it gave y."""
    return Logistic()


def hinge(S: Backend) -> Hinge:
    """Predicts 1 if a ≥ 0, and loses what the margin lacks of 1."""
    return Hinge()
