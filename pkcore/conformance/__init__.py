"""The conformance suite: what `pk plugins check` runs, and a plugin's own tests can.

@pytest.mark.parametrize("check", checks("my-plugin"), ids=str)
def test_conformance(check):
    check()
"""

import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Any

from pkcore import build, jit, specs
from pkcore.conformance import families, files, learners, losses, semirings
from pkcore.conformance.findings import Inapplicable, Nonconforming, complaint, require
from pkcore.errors import UsageError, suggestion
from pkcore.model import Model
from pkcore.protocols import Graph
from pkcore.registry import FILE_KINDS, Entry, Plugin, cause, clash, load_file, registry

__all__ = ["Check", "Nonconforming", "checks"]

GUESSES = {int: "3", float: "1/8", Fraction: "1/8"}
Tests = Iterator[tuple[Any, Callable[[], None]]]


@dataclass(frozen=True)
class Check:
    subject: str
    claim: str
    test: Callable[[], None]

    def __str__(self) -> str:
        return f"{self.subject}: {self.claim}"

    def __call__(self) -> bool:
        """Whether it applies. If it fails, this raises `Nonconforming` with a counter-example."""
        try:
            with jit.forced("never"):
                why = complaint(self.test)
        except Inapplicable:
            return False
        if why is not None:
            raise Nonconforming(why)
        return True


def checks(name: str | None = None, *, compiled: bool = False) -> list[Check]:
    """Of a plugin's package, module or file; of one spec, such as "hedge:eta=1"; or of all that is installed.

    With `compiled`, learners are also compiled, which takes some seconds each.
    """
    known = registry()
    plugins = [load_file(name)] if name and name.endswith(".py") else plugins_called(name)
    found = [
        Check(f"plugin {p.name}", "it loads", partial(require, False, known.broken[p]))
        for p in plugins
        if p in known.broken
    ]
    subjects: list[tuple[Entry, str | None]] = [(entry, None) for entry in known.entries if entry.plugin in plugins]
    given = subjects or [(e, name) for e in known.entries if name and e.name == name.partition(":")[0]]
    if not (found or given):
        names = {*(p.package for p in known.plugins if p.package), *(entry.name for entry in known.entries)}
        hint = (
            f"install it first, with pip install {os.path.join(os.curdir, name or '')}"
            if Path(name or "").is_dir()
            else None
        )
        raise UsageError(f"no plugin is called {name!r}; {hint or suggestion(name or '', sorted(names))}")
    return found + [check for entry, spec in given for check in checks_of(entry, spec, compiled)]


def checks_of(entry: Entry, spec: str | None, compiled: bool) -> Iterator[Check]:
    try:
        entry.load()
        chosen = [spec] if spec and ":" in spec else examples(entry)
    except Exception as error:
        yield Check(f"{entry.kind} {entry.name}", claim(registers), partial(require, False, cause(error)))
        return
    for example in chosen:
        subject = f"{entry.kind} {entry.name if entry.kind in FILE_KINDS else example}"
        first: list[tuple[Any, Callable[[], None]]] = (
            [(registers, partial(registers, entry))] if example is chosen[0] else []
        )
        yield from (Check(subject, claim(law), test) for law, test in (*first, *tests(entry, example, compiled)))


def plugins_called(name: str | None) -> list[Plugin]:
    def key(word: str) -> str:
        return re.sub(r"[-_.]+", "-", word.lower()).removeprefix("pk-")

    registry().load_all()
    return [
        p
        for p in registry().plugins
        if name is None or key(os.path.basename(os.path.abspath(name))) in (key(p.package), key(p.name))
    ]


def claim(law: Any) -> str:
    return str(law.__doc__).partition("\n")[0]


def registers(entry: Entry) -> None:
    """it loads, under a name of its own"""
    factory = entry.load()
    if len(rivals := registry().rivals(entry)) > 1:
        raise Nonconforming(clash(rivals))
    for key, p in specs.parameters(factory).items() if entry.kind != "theorem" else ():
        require(p.choices or p.kind in specs.TYPES, f"no spec can give its parameter {key}, which is a {p.kind}")


def declared(plugin: Plugin, kind: str) -> list[str]:
    return list(getattr(sys.modules[plugin.module], "PK_EXAMPLES", {}).get(kind, ()))


def examples(entry: Entry) -> list[str]:
    """The plugin's own, or else one with small values for the parameters that are required."""
    if given := [spec for spec in declared(entry.plugin, entry.kind) if spec.partition(":")[0] == entry.name]:
        return given
    if entry.kind in (*FILE_KINDS, "theorem"):
        return [entry.name]
    factory = entry.load()
    needed = {key: p for key, p in specs.parameters(factory).items() if p.required}
    values = {key: next(iter(p.choices), GUESSES.get(p.kind)) for key, p in needed.items()}
    if specs.reads_text(factory) or None in values.values():
        raise UsageError(f"it needs an example, as in PK_EXAMPLES = {{{entry.kind!r}: ['{entry.name}:…']}}")
    return [entry.name + ":" * bool(values) + ",".join(f"{key}={value}" for key, value in values.items())]


def graphs_for(plugin: Plugin) -> dict[str, Graph]:
    """A learner may be made for a family of its own plugin."""
    graphs = dict(learners.small_graphs())
    for spec in declared(plugin, "graph"):
        with suppress(Exception):  # which the family's checks report
            graphs[repr(spec)] = build.graph(spec)
    return graphs


def tests(entry: Entry, spec: str, compiled: bool) -> Tests:
    def hold(law: learners.Law) -> None:
        learners.hold(law, spec, graphs_for(entry.plugin))

    def extremes() -> None:
        _, case = next(learners.suited(spec, graphs_for(entry.plugin), "float"))
        families.extremes("learner", lambda factory: Model(case.graph, factory).learn(**case.trials()[0]), spec)

    if entry.kind == "learner":
        yield from ((law, partial(hold, law)) for law in learners.LAWS + [learners.compiles] * compiled)
        yield families.extremes, extremes
    elif entry.kind in FILE_KINDS:
        yield from files.tests(entry.kind, spec)
    elif entry.kind == "graph":
        yield from families.tests(spec)
    elif entry.kind == "backend":
        yield from semirings.tests(spec)
    elif entry.kind == "loss":
        yield from losses.tests(spec, compiled)
