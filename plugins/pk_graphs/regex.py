"""Regular expressions (section 4), parsed without recursion, so that nesting has no limit."""

import re
from pathlib import Path
from typing import Any, NoReturn

from pkcore import Builder, DataError, Expression, Network, UsageError, described

TOKEN = re.compile(
    r"""(?P<epsilon> 1(?![0-9]|[^\W\d_]) | ε(?!\w) )
    | (?P<symbol> [^\W\d]\w* )
    | (?P<number> [0-9]+ )
    | \[ (?P<digraph> [^][]* ) \]
    | (?P<comment> \#.* )
    | (?P<operator> [+)*] | [\^%] (?:\s*(?P<count>[0-9]+))? )
    | (?P<open> \( )
    | (?P<other> \S )""",
    re.VERBOSE,
)
LARGEST_COUNT = 2**31 - 1


def regex(text: str, /) -> Expression:
    """An expression: a+b, a b, a*, 1 for ε, a^n (n in a row), a%n (n side by side), [FILE] for a digraph."""
    return Parser(text, UsageError).parsed()


def read(path: Path) -> Expression:
    """An expression, as for regex. It may take many lines, and # starts a comment."""
    try:
        return Parser(path.read_text("utf-8-sig"), DataError, path.parent).parsed()
    except UnicodeDecodeError:
        raise DataError("the file is not UTF-8; save it in that encoding") from None


class Parser:
    """`fault` is the class of its errors, and `folder` is where the files in brackets are."""

    def __init__(self, text: str, fault: type[Exception], folder: Path = Path()) -> None:
        self.text, self.fault, self.folder, self.builder = text, fault, folder, Builder()
        self.inputs: dict[str, int] = {}
        self.terms: list[Any] = []
        """The finished terms of the union that is being read."""
        self.factors: list[Any] = []
        """Those of the term that is being read."""
        self.outer: list[tuple[int, list[Any], list[Any]]] = []
        """For each open parenthesis: its position, and the terms and factors before it."""

    def parsed(self) -> Expression:
        leaves = iter(self.leaves())
        for token in TOKEN.finditer(self.text):
            if token.lastgroup == "open":
                self.outer.append((token.start(), self.terms, self.factors))
                self.terms, self.factors = [], []
            elif token.lastgroup == "operator":
                self.apply(token)
            elif token.lastgroup != "comment":
                self.factors.append(next(leaves))
        if self.outer:
            self.fail(self.outer[-1][0], "this '(' is never closed")
        if not self.factors:
            self.fail(len(self.text.rstrip()), "an expression is missing")
        return self.builder.finish(self.end_union(), self.inputs)

    def apply(self, token: re.Match[str]) -> None:
        at, operator = token.start(), token[0][0]
        if not self.factors:
            self.fail(at, f"{operator!r} needs an expression before it")
        if operator == "+":
            self.end_term()
        elif operator == ")":
            if not self.outer:
                self.fail(at, "this ')' closes nothing")
            inner = self.end_union()
            _, self.terms, self.factors = self.outer.pop()
            self.factors.append(inner)
        elif operator == "*":
            self.factors[-1] = self.builder.star(self.factors[-1])
        else:
            if not 1 <= (count := float(token["count"] or 0)) <= LARGEST_COUNT:
                self.fail(at, f"{operator!r} needs a number from 1 to {LARGEST_COUNT:,} after it")
            fold = self.builder.power if operator == "^" else self.builder.copies
            self.factors[-1] = fold(self.factors[-1], int(count))

    def end_term(self) -> None:
        self.terms.append(self.factors[0] if len(self.factors) == 1 else self.builder.concat(self.factors))
        self.factors = []

    def end_union(self) -> Any:
        self.end_term()
        return self.builder.union(self.terms)

    def leaves(self) -> list[Any]:
        """The node of each symbol, ε and digraph, in order. This first pass makes all the edges in one call."""
        reads: list[int] = []
        components: dict[int, Any] = {}
        for token in TOKEN.finditer(self.text):
            if token.lastgroup == "symbol":
                reads.append(self.inputs.setdefault(token[0], len(self.inputs)))
            elif token.lastgroup == "epsilon":
                reads.append(-1)
            elif token.lastgroup == "digraph":
                components[len(reads) + len(components)] = self.component(token)
            elif token.lastgroup == "number":
                self.fail(token.start(), "the only number that stands alone is 1, for ε; a symbol starts with a letter")
            elif token.lastgroup == "other":
                self.fail(token.start(), f"unexpected {token[0]!r}; the operators are + (union), *, ^n and %n")
        edges = iter(self.builder.leaves(reads).tolist())
        return [components[k] if k in components else next(edges) for k in range(len(reads) + len(components))]

    def component(self, token: re.Match[str]) -> Any:
        spec = token["digraph"].strip()
        is_expression = spec.lower().endswith(".regex")  # it is not read, as it may be this very file
        network = None if is_expression else described(spec if ":" in spec else str(self.folder / spec))
        if not isinstance(network, Network):
            self.fail(token.start(), "only a digraph can stand in brackets")
        for name in network.inputs:
            self.inputs.setdefault(name, len(self.inputs))
        return self.builder.component(network)

    def fail(self, at: int, cause: str) -> NoReturn:
        """Shows the text around that position, with a mark under it."""
        line, start = self.text.count("\n", 0, at) + 1, self.text.rfind("\n", 0, at) + 1
        left = max(start, at - 40)
        shown = self.text[left : at + 40].partition("\n")[0].expandtabs(1)
        where = f"line {line}, column {at - start + 1}" if "\n" in self.text else f"column {at + 1}"
        raise self.fault(f"{where}: {cause}\n  {shown}\n  {' ' * (at - left)}^")
