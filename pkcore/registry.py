"""Finds the installed plugins, and what they register."""

import os
import pkgutil
import sys
import zlib
from collections.abc import Callable
from functools import cache
from importlib.metadata import entry_points
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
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
        self.files: list[Path] = []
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


def load_file(path: str | os.PathLike[str]) -> None:
    """Register a plugin that is one Python file, and is not installed. Loading it again does nothing."""
    file = Path(path).resolve()
    if file in registry().files:
        return
    # The name is the same in every process, for the compiler's cache, and hides no installed module.
    spec = spec_from_file_location(f"pk_file_{zlib.crc32(bytes(file)):08x}", file)
    if spec is None or spec.loader is None or not file.is_file():
        raise UsageError(f"the plugin {path} is not a file that ends in .py")
    sys.modules[spec.name] = module = module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
        registry().add(str(path), module)
    except Exception as error:
        raise UsageError(f"the plugin {path} is broken: {error!r}") from error
    registry().files.append(file)
