"""OpenFst's text format, as fstprint writes it and fstcompile reads it."""

import math
import re
from decimal import Context
from fractions import Fraction
from pathlib import Path

from pk_formats.text import text_of
from pk_formats.written import decimal, texts
from pkcore import EPSILON, Cost, DataError, EdgeList, Network, distinct

EPSILONS = {"<eps>", "<epsilon>", "@0@", "@_EPSILON_SYMBOL_@", EPSILON}
INFINITIES = {"inf", "infinity", "+inf"}
LARGEST_COST = 10**12
NUMBER = re.compile(r"[-+]?(?:(?:\d+[.,]?\d*|\.\d+)(?:e[-+]?\d+)?|inf|infinity)", re.IGNORECASE)
Lines = dict[int, list[str]]
"""The fields of some lines, by line number."""


def read(path: Path) -> Network:
    """Weights are −ln prior, input labels are the inputs, and each final state gets an ε edge to a new sink."""
    lines = {number: fields for number, line in enumerate(text_of(path).split("\n"), 1) if (fields := line.split())}
    arcs, finals = {number: fields for number, fields in lines.items() if len(fields) > 2}, final_states(lines)
    start, states = next(iter(lines.values()))[0], {state for arc in arcs.values() for state in arc[:2]} | set(finals)
    if start not in states:
        raise DataError(f"the first state, {start}, has no arcs")
    sink = distinct([*states, "final"])[-1]

    edges = EdgeList()
    weights = weights_of(arcs, path.name.lower().endswith(".fsa.txt") or is_acceptor(arcs))
    tails, heads, labels = ([arc[i] for arc in arcs.values()] for i in range(3))
    edges.extend(tails, heads, (), inputs_of(labels), weights, list(arcs))
    numbers, costs = zip(*finals.values(), strict=True)
    edges.extend(list(finals), [sink] * len(finals), (), [EPSILON] * len(finals), costs, numbers)

    def prior(weight: str) -> Cost | Fraction:
        if weight.lower() in INFINITIES:
            return Fraction(0)
        if not -LARGEST_COST <= (cost := edges.number(weight)) <= LARGEST_COST:
            raise DataError(f"e^−({weight[:40]}) is past the limit of {LARGEST_COST:,} for a weight")
        return Cost(cost) if cost else Fraction(1)

    return edges.network(prior).between(start, sink)


def final_states(lines: Lines) -> dict[str, tuple[int, str]]:
    """The line and the weight of each. A state whose final weight is infinite is not final."""
    listed = {fields[0]: (number, "".join(fields[1:])) for number, fields in lines.items() if len(fields) <= 2}
    finals = {state: (number, weight) for state, (number, weight) in listed.items() if weight.lower() not in INFINITIES}
    if not finals:
        raise DataError("there is no final state; add a line that holds one, alone or with its weight")
    return finals


def is_acceptor(arcs: Lines) -> bool:
    """An acceptor's arcs have 3 or 4 fields, and a transducer's 4 or 5. So a fourth is a weight or an output label."""
    if (sizes := set(map(len, arcs.values()))) != {4}:
        return 5 not in sizes
    inputs, fourths = ([arc[i] for arc in arcs.values()] for i in (2, 3))
    if inputs == fourths:
        return False
    if all(map(str.isdigit, fourths)):
        raise DataError(
            "the fourth fields may be weights or output labels; for an acceptor, end the file's name in .fsa.txt, "
            f"and for a transducer, add the weight 0 to line {next(iter(arcs))}"
        )
    # One mistyped weight must not turn all the others into labels.
    numbers = list(filter(NUMBER.fullmatch, fourths))
    return len(numbers) == len(fourths) or 2 * sum(not number.isdigit() for number in numbers) >= len(fourths)


def weights_of(arcs: Lines, acceptor: bool) -> list[str]:
    size = 3 if acceptor else 4
    for number, arc in arcs.items():
        if not size <= len(arc) <= size + 1:
            raise DataError(f"line {number} has {len(arc)} fields, and this file's arcs have {size} or {size + 1}")
    return [arc[size] if len(arc) > size else "" for arc in arcs.values()]


def inputs_of(labels: list[str]) -> list[str]:
    epsilons = EPSILONS | {"0"} if all(map(str.isdigit, labels)) else EPSILONS
    return [EPSILON if label in epsilons else label for label in labels]


def weight_text(prior: Fraction | float | Cost) -> str:
    if isinstance(prior, Cost):
        return str(decimal(prior.cost))
    if not prior:
        return "Infinity"
    return str(0 - math.log(prior) if isinstance(prior, float) else Context(prec=20).ln(decimal(1 / prior)))


def write(network: Network) -> bytes:
    """A transducer with equal labels. States are numbered, and white space in a label becomes "_"."""
    source, sink = network.ends()
    spare = len(network.vertices)
    words = ["_".join(name.split()) or "_" for name in network.inputs]
    labels = [*distinct([*EPSILONS, *words])[len(EPSILONS) :], "<eps>"]  # no input may read as ε, and −1 must
    weights = [""] * len(network.tails) if network.priors is None else texts(network.priors, weight_text)
    # A final state's arcs would count, so those that leave the sink start from a state that nothing reaches.
    arcs = zip(network.tails.tolist(), network.heads.tolist(), network.reads.tolist(), weights, strict=True)
    lines = [f"{spare if u == sink else u}\t{v}\t{labels[i]}\t{labels[i]}\t{w}".rstrip() for u, v, i, w in arcs]
    if network.tails[0] != source:  # the first line names the start
        lines.insert(0, f"{source}\tInfinity")
    if "0" in labels and (network.reads >= 0).all():  # among numbers alone, the label 0 would be ε
        lines.append(f"{sink}\t{spare + 1}\t<eps>\t<eps>")
        sink = spare + 1
    return "\n".join([*lines, f"{sink}\n"]).encode()
