"""OpenFst's text format, as fstprint writes it and fstcompile reads it."""

import math
from decimal import Context
from fractions import Fraction
from pathlib import Path

from pk_formats.text import text_of
from pk_formats.written import decimal, texts
from pkcore import EPSILON, Cost, DataError, EdgeList, Network, distinct, rational

SILENT = {"<eps>", "<epsilon>", "@0@", "@_EPSILON_SYMBOL_@", EPSILON}
NEVER = {"inf", "infinity", "+inf"}
LARGEST_COST = 10**12


def read(path: Path) -> Network:
    """Weights are −ln prior, input labels are the inputs, and each final state gets an ε edge to a new sink."""
    rows = [(line, cells) for line, text in enumerate(text_of(path).split("\n"), 1) if (cells := text.split())]
    if wide := next((row for row in rows if len(row[1]) > 5), None):
        raise DataError(f"line {wide[0]} has {len(wide[1])} fields, and an arc has at most 5")
    arcs = [row for row in rows if len(row[1]) > 2]
    finals = {cells[0]: (line, "".join(cells[1:])) for line, cells in rows if len(cells) <= 2}
    finals = {state: final for state, final in finals.items() if final[1].lower() not in NEVER}
    if not finals:
        raise DataError("there is no final state; add a line that holds one, alone or with its weight")
    weight = 3 if path.name.lower().endswith(".fsa.txt") or is_acceptor(arcs) else 4
    if wide := next((row for row in arcs if not 0 <= len(row[1]) - weight <= 1), None):
        raise DataError(f"line {wide[0]} has {len(wide[1])} fields, and this file's arcs have {weight} or {weight + 1}")
    labels = {cells[2] for _, cells in arcs}
    silent = SILENT | ({"0"} if all(map(str.isdigit, labels)) else set())
    states = {state for _, cells in arcs for state in cells[:2]} | set(finals)
    sink = distinct([*states, "final"])[-1]

    table = [(c[0], c[1], "", EPSILON if c[2] in silent else c[2], "".join(c[weight:]), line) for line, c in arcs]
    table += [(state, sink, "", EPSILON, cost, line) for state, (line, cost) in finals.items()]
    edges = EdgeList()
    edges.extend(*zip(*table, strict=True))
    if (start := rows[0][1][0]) not in states:
        raise DataError(f"the first state, {start}, has no arcs")
    return edges.network(prior, plain).between(start, sink)


def is_acceptor(arcs: list[tuple[int, list[str]]]) -> bool:
    """A fourth field is an acceptor's weight, or a transducer's output label."""
    if (sizes := {len(cells) for _, cells in arcs}) != {4}:
        return 5 not in sizes
    inputs, fourths = ([cells[i] for _, cells in arcs] for i in (2, 3))
    if inputs == fourths or not all(map(is_weight, set(fourths))):
        return False
    if all(map(str.isdigit, inputs + fourths)):
        raise DataError(
            "the fourth fields may be weights or output labels; for an acceptor, end the file's name in .fsa.txt, "
            f"and for a transducer, add the weight 0 to line {arcs[0][0]}"
        )
    return True


def is_weight(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return True


def prior(weight: str) -> Cost | int:
    if weight.lower() in NEVER:
        return 0
    if abs(cost := rational(weight)) > LARGEST_COST:
        raise DataError(f"e^−({weight[:40]}) is past the limit of {LARGEST_COST:,} for a weight")
    return Cost(cost) if cost else 1


def plain(cost: float) -> Cost | None:
    return Cost(cost) if 0 < cost <= LARGEST_COST else None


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
    labels = [*distinct([*SILENT, *("_".join(name.split()) or "_" for name in network.inputs)])[len(SILENT) :], "<eps>"]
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
