from fractions import Fraction
from typing import Annotated

import pkcore


class Optimistic(pkcore.Rule):
    """Hedge that counts the latest loss twice, as its guess at the next one."""

    eta: Annotated[Fraction, "The learning rate."] = Fraction(1)

    def start(self, paths):
        if self.eta <= 0:
            raise pkcore.UsageError("eta must be positive")
        self.guess = paths.full(0)

    def exponents(self, paths, trial, prediction):
        old, self.guess = self.guess, trial.x
        return -self.eta * (trial.x + self.guess - old)
