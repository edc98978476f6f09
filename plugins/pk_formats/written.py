"""A network's edges as the fields that a file needs, to give the same network when it is read."""

from collections.abc import Callable
from contextlib import suppress
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal, Inexact
from fractions import Fraction
from functools import cache
from typing import Any

from pkcore import EPSILON, Array, Cost, DataError, Network, UsageError, distinct, rational

DIGITS = Context(prec=60, Emin=MIN_EMIN, Emax=MAX_EMAX, traps=[])


def columns(network: Network) -> dict[str, list[str]]:
    """Without the columns that only repeat the defaults."""
    vertices, known_names, inputs = list(network.vertices), [*network.names, ""], [*network.inputs, EPSILON]
    tails, heads = ([vertices[v] for v in ends.tolist()] for ends in (network.tails, network.heads))
    names, reads = [known_names[k] for k in network.labels.tolist()], [inputs[i] for i in network.reads.tolist()]
    defaults = distinct(f"{u}->{v}" for u, v, read in zip(tails, heads, reads, strict=True) if read != EPSILON)
    fields = {"from": tails, "to": heads}
    if list(filter(None, names)) != defaults:
        fields["name"] = names
    if reads != names:
        fields["input"] = reads
    if network.priors is not None:
        fields["prior"] = texts(network.priors, prior_text)
    return fields


def texts(priors: Array, text: Callable[[Any], str]) -> list[str]:
    known = cache(text)  # fractions and costs are slow to write, and often repeat
    return [text(prior) if type(prior) is float else known(prior) for prior in priors.tolist()]


def decimal(x: Fraction | float, context: Context = DIGITS) -> Decimal:
    return Decimal(str(x)) if isinstance(x, float) else context.divide(x.numerator, x.denominator)


def prior_text(prior: Fraction | float | Cost) -> str:
    """A decimal if that is exact, and else p/q. Only e^(−cost) is rounded."""
    if isinstance(prior, float):
        return str(prior)
    if isinstance(prior, Cost):
        with suppress(DataError):
            if rational(text := str(DIGITS.exp(decimal(-prior.cost)))):
                return text
        raise UsageError(f"the prior e^{decimal(-prior.cost):.6g} is past this format's range; use --to fst")
    value = decimal(prior, context := Context(prec=60, traps=[]))
    return f"{Decimal(prior.numerator)}/{Decimal(prior.denominator)}" if context.flags[Inexact] else str(value)
