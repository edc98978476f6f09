"""An edge's prior as the user gave it, and as a weight of a backend."""

from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from typing import TypeAlias

import numpy as np

from pkcore import jit
from pkcore.plans import converted
from pkcore.protocols import Array, Backend, Weight


@dataclass(frozen=True, slots=True)
class Cost:
    """The prior e^(−cost), which is not a fraction."""

    cost: Fraction | float


Prior: TypeAlias = Fraction | float | Cost
"""A float means the decimal that it prints as, and is 0 or of normal size. It is much cheaper than a fraction."""


def weights_of(S: Backend, priors: Array) -> Array:
    numbers = [prior.cost if type(prior) is Cost else prior for prior in priors.tolist()]
    if S.scalar_dtype is not np.float64 or float not in map(type, numbers):
        return converted(priors, partial(weight_of, S), S.dtype)
    # Floats come in large numbers, so a compiled loop converts them.
    is_float = np.array([isinstance(number, float) for number in numbers])
    is_cost = np.array([type(prior) is Cost for prior in priors.tolist()])
    floats, weights = np.where(is_float, np.array(numbers, object), 0.0).astype(float), np.empty(len(priors), S.dtype)
    jit.run(weigh, len(priors), S, floats, is_cost, weights)
    weights[~is_float] = converted(priors[~is_float], partial(weight_of, S), S.dtype)
    return weights


def weigh(S: Backend, x: Array, is_cost: Array, out: Array) -> None:
    for e in range(len(x)):
        out[e] = S.exp(-x[e]) if is_cost[e] else S.weight(x[e])


def weight_of(S: Backend, prior: Prior) -> Weight:
    if isinstance(prior, Cost):
        return S.exp(-S.number(prior.cost))
    shift = prior.numerator.bit_length() - prior.denominator.bit_length() if isinstance(prior, Fraction) else 0
    if abs(shift) > 1000:  # too large or too small for a double, though not for a weight
        return S.times(S.weight(S.number(prior / Fraction(2) ** shift)), S.power(S.number(2), S.number(shift)))
    return S.weight(S.number(prior))
