"""Regular expressions (section 4), parsed on a stack of our own, so that nesting has no limit."""

import re
from pathlib import Path
from typing import Any, NoReturn

from pkcore import Builder, DataError, Expression, Network, UsageError, described

TOKEN = re.compile(r"(?P<symbol>[^\W\d]\w*)|(?P<number>[0-9]+)|\[(?P<digraph>[^][]*)\]|#.*|(?P<mark>\S)")
FOLD = re.compile(r"\s*([0-9]{1,18})")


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
    def __init__(self, text: str, fault: type[Exception], folder: Path = Path()) -> None:
        self.text, self.fault, self.folder, self.builder = text, fault, folder, Builder()
        self.inputs: dict[str, int] = {}

    def fail(self, at: int, cause: str) -> NoReturn:
        start, line = self.text.rfind("\n", 0, at) + 1, self.text.count("\n", 0, at) + 1
        left = max(start, at - 40)
        shown = self.text[left : at + 40].partition("\n")[0].expandtabs(1)
        where = f"line {line}, " * ("\n" in self.text) + f"column {at - start + 1}"
        raise self.fault(f"{where}: {cause}\n  {shown}\n  {' ' * (at - left)}^")

    def parsed(self) -> Expression:
        tokens = [token for token in TOKEN.finditer(self.text) if token.lastgroup]
        leaves = iter(self.leaves(tokens))
        b = self.builder
        opened: list[tuple[int, list[Any], list[Any]]] = []
        terms: list[Any] = []
        factors: list[Any] = []
        for i, token in enumerate(tokens):
            at, mark = token.start(), token["mark"]
            if token.lastgroup == "number" and i and tokens[i - 1]["mark"] in ("^", "%"):
                continue
            if mark is None:
                factors.append(next(leaves))
            elif mark == "(":
                opened.append((at, terms, factors))
                terms, factors = [], []
            elif mark not in "+)*^%":
                self.fail(at, f"unexpected {mark!r}")
            elif not factors:
                self.fail(at, f"{mark!r} needs an expression before it")
            elif mark == "*":
                factors[-1] = b.star(factors[-1])
            elif mark in "^%":
                if not (count := FOLD.match(self.text, at + 1)) or not 0 < int(count[1]) < 2**31:
                    self.fail(at, f"{mark!r} needs a number from 1 to {2**31 - 1:,} after it")
                factors[-1] = (b.power if mark == "^" else b.copies)(factors[-1], int(count[1]))
            elif mark == "+":
                terms.append(self.product(factors))
                factors = []
            elif opened:
                whole = b.union([*terms, self.product(factors)])
                _, terms, factors = opened.pop()
                factors.append(whole)
            else:
                self.fail(at, "this ')' closes nothing")
        if opened:
            self.fail(opened[-1][0], "this '(' is never closed")
        if not factors:
            self.fail(len(self.text.rstrip()), "an expression is missing")
        return b.finish(b.union([*terms, self.product(factors)]), self.inputs)

    def product(self, factors: list[Any]) -> Any:
        return factors[0] if len(factors) == 1 else self.builder.concat(factors)

    def leaves(self, tokens: list[re.Match[str]]) -> list[Any]:
        """The node of each symbol, ε and digraph, in order. All the edges are made in one call."""
        reads: list[int] = []
        components: dict[int, Any] = {}
        for i, token in enumerate(tokens):
            if token.lastgroup == "symbol" and token[0] != "ε":
                reads.append(self.inputs.setdefault(token[0], len(self.inputs)))
            elif token.lastgroup == "digraph":
                components[len(reads) + len(components)] = self.component(token)
            elif token.lastgroup != "mark" and not (token["number"] and i and tokens[i - 1]["mark"] in ("^", "%")):
                if token[0] not in ("1", "ε") or self.text[token.end() : token.end() + 1].isalpha():
                    self.fail(
                        token.start(), "the only number that stands alone is 1, for ε; a symbol starts with a letter"
                    )
                reads.append(-1)
        edges = iter(self.builder.leaves(reads).tolist())
        return [components[k] if k in components else next(edges) for k in range(len(reads) + len(components))]

    def component(self, token: re.Match[str]) -> Any:
        spec = token["digraph"].strip()
        network = (
            described(str(self.folder / spec) if ":" not in spec else spec) if not spec.endswith(".regex") else None
        )
        if not isinstance(network, Network):
            self.fail(token.start(), "only a digraph can stand in brackets")
        for name in network.inputs:
            self.inputs.setdefault(name, len(self.inputs))
        return self.builder.component(network)
