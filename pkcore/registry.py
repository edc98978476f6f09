"""Finds the installed plugins, and what they register."""

import pkgutil
from collections.abc import Callable
from functools import cache
from importlib.metadata import entry_points
from typing import Any, NamedTuple

import pluggy

from pkcore import hooks
from pkcore.errors import UsageError, suggestion

KINDS = {
    "backend": "pk_backends",
    "graph": "pk_graphs",
    "learner": "pk_learners",
    "format": "pk_formats",
    "writer": "pk_writers",
    "reader": "pk_readers",
    "loss": "pk_losses",
    "theorem": "pk_theorems",
}


class Entry(NamedTuple):
    kind: str
    name: str
    plugin: str
    target: Callable[..., Any] | str

    def load(self) -> Callable[..., Any]:
        try:
            return pkgutil.resolve_name(self.target) if isinstance(self.target, str) else self.target
        except Exception as error:
            raise UsageError(f"the plugin {self.plugin} cannot load its {self.kind} {self.name}: {error!r}") from error


class Registry:
    """A plugin that is broken, or a name that two plugins claim, is an error only for those who ask for it."""

    def __init__(self) -> None:
        self.entries: list[Entry] = []
        self.faults: list[str] = []
        for point in sorted(entry_points(group="pk"), key=lambda point: point.value):
            try:
                self.add(point.value, point.load())
            except Exception as error:
                self.faults.append(f"the plugin {point.value} is broken: {error!r}")

    def add(self, name: str, plugin: object) -> None:
        manager = pluggy.PluginManager("pk")
        manager.add_hookspecs(hooks)
        manager.register(plugin, name)
        manager.check_pending()
        self.entries += [
            Entry(kind, key, name, target)
            for kind, hook in KINDS.items()
            for factories in getattr(manager.hook, hook)()
            for key, target in factories.items()
        ]

    def names(self, kind: str) -> list[str]:
        return sorted({entry.name for entry in self.entries if entry.kind == kind})

    def find(self, kind: str, name: str) -> Callable[..., Any]:
        found = [entry for entry in self.entries if (entry.kind, entry.name) == (kind, name)]
        if len(found) > 1:
            raise UsageError(f"the {kind} {name} is in the plugins {' and '.join(e.plugin for e in found)}; remove one")
        if not found:
            raise UsageError(
                "\n".join([f"unknown {kind} {name!r}; {suggestion(name, self.names(kind))}", *self.faults])
            )
        return found[0].load()


@cache
def registry() -> Registry:
    return Registry()
