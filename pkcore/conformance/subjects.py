"""What is checked: something that a plugin registers, with an example of its parameters."""

import sys
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

from pkcore import build, specs
from pkcore.conformance.cases import SMALL_GRAPHS, Case, cases_of, small_graphs
from pkcore.entries import FILE_KINDS, Entry, Plugin
from pkcore.errors import UsageError

GUESSES = {int: "3", float: "1/8", Fraction: "1/8"}


@dataclass
class Subject:
    entry: Entry
    spec: str
    """For a file, that is its ending, a colon and its text."""

    def __str__(self) -> str:
        return f"{self.entry.kind} {self.entry.name if self.entry.kind in FILE_KINDS else self.spec}"

    @cached_property
    def cases(self) -> list[Case]:
        """A learner on the small graphs, and on its plugin's example graphs, since it may be made for those alone."""
        graphs = small_graphs(*SMALL_GRAPHS)
        for spec in declared_examples(self.entry.plugin).get("graph", ()):
            with suppress(Exception):  # the family's own checks report it
                graphs[repr(spec)] = build.graph(spec)
        return cases_of(self.spec, graphs)


def declared_examples(plugin: Plugin) -> Any:
    return getattr(sys.modules[plugin.module], "PK_EXAMPLES", {})


def examples(entry: Entry) -> list[str]:
    """The specs in PK_EXAMPLES, or else one with small values for the required parameters."""
    declared = declared_examples(entry.plugin).get(entry.kind, ())
    if given := [spec for spec in declared if spec.partition(":")[0] == entry.name]:
        return given
    if entry.kind in (*FILE_KINDS, "theorem"):
        return [entry.name]
    factory = entry.load()
    required = {key: p for key, p in specs.parameters(factory).items() if p.required}
    values = {key: next(iter(p.choices), GUESSES.get(p.kind)) for key, p in required.items()}
    if specs.reads_text(factory) or None in values.values():
        raise UsageError(f"it needs an example, as in PK_EXAMPLES = {{{entry.kind!r}: ['{entry.name}:…']}}")
    text = ",".join(f"{key}={value}" for key, value in values.items())
    return [f"{entry.name}:{text}" if text else entry.name]
