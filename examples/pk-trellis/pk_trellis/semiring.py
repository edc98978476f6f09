import pkcore


class Viterbi(pkcore.BareSemiring):
    """(max, ×) on probabilities: that of the likeliest path."""

    zero, one = 0.0, 1.0

    def plus(self, a, b):
        return max(a, b)

    def times(self, a, b):
        return a * b

    def star(self, a):
        return self.one

    def number(self, literal):
        if not 0 <= (p := super().number(literal)) <= 1:
            raise pkcore.DataError(f"{literal} is not a probability")
        return p
