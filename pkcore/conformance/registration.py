"""Checks of a plugin's names, parameters and examples, whatever its kind."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction
from functools import partial
from typing import Any

from pkcore import specs
from pkcore.conformance.findings import Nonconforming, explained, require
from pkcore.conformance.subjects import Subject, declared_examples
from pkcore.entries import KINDS, Entry, Plugin
from pkcore.errors import PkError, suggestion
from pkcore.registry import clash, registry

ARGUMENTS = {"graph": 0, "backend": 0, "loss": 1, "learner": 2}
"""How many of a factory's arguments pk gives it. A spec gives the others."""


def loads(entry: Entry) -> None:
    """it loads, under a name of its own"""
    factory = entry.load()
    if len(rivals := registry().rivals(entry)) > 1:
        raise Nonconforming(clash(rivals))
    if entry.kind not in ARGUMENTS:
        return
    for key, p in specs.parameters(factory).items():
        require(p.choices or p.kind in specs.TYPES, f"no spec can give its parameter {key}, which is a {p.kind}")
    for own in list(inspect.signature(factory).parameters.values())[ARGUMENTS[entry.kind] :]:
        require(own.kind != own.POSITIONAL_OR_KEYWORD, f"no spec can give its parameter {own.name}; put * before it")


def has_sound_examples(plugin: Plugin) -> None:
    """PK_EXAMPLES names only what is registered"""
    for kind, examples in declared_examples(plugin).items():
        require(kind in KINDS, f"there is no kind {kind!r}; {suggestion(kind, KINDS)}")
        require(isinstance(examples, list | tuple), f"PK_EXAMPLES[{kind!r}] must be a list")
        for example in examples:
            registry().find(kind, example.partition(":")[0])


def has_a_learner(subject: Subject) -> None:
    """a learner has its name"""
    registry().find("learner", subject.entry.name)


def extreme_parameters(use: Callable[[Subject, Callable[..., Any]], object]) -> Callable[[Subject], None]:
    """The check for one kind of plugin, which `use(subject, factory)` puts to work."""

    def check(subject: Subject) -> None:
        """a parameter of 0 or −1 works, or is refused in a message"""
        factory = specs.bound(subject.entry.kind, subject.spec)
        for key, p in specs.parameters(factory).items():
            for value in (0, -1) if p.kind in (int, float, Fraction) else ():
                with explained(f"with {key}={value}; raise pkcore.UsageError for a bad parameter"), suppress(PkError):
                    use(subject, partial(factory, **{p.name: p.kind(value)}))

    return check
