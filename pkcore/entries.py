"""What one plugin registers: its hooks are called once, and what they return is checked."""

import pkgutil
import re
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from types import ModuleType
from typing import Any, NamedTuple

import pluggy

from pkcore import hooks
from pkcore.errors import UsageError, suggestion

KINDS = {
    "backend": "pk_backends",
    "graph": "pk_graphs",
    "learner": "pk_learners",
    "loss": "pk_losses",
    "format": "pk_formats",
    "writer": "pk_writers",
    "reader": "pk_readers",
    "theorem": "pk_theorems",
}
FILE_KINDS = ("format", "writer", "reader")
OWN, FILE = "pkcore", ""


class Plugin(NamedTuple):
    name: str
    """Its module, or the path of its file."""
    package: str
    """What pip calls it; `FILE` for one that is not installed."""
    module: str

    @property
    def foreign(self) -> bool:
        """Whether it is installed beside pk. Such a plugin cannot replace a built-in, or one that was asked for."""
        return self.package not in (OWN, FILE)


class Entry(NamedTuple):
    kind: str
    name: str
    plugin: Plugin
    target: Callable[..., Any] | str

    def load(self) -> Callable[..., Any]:
        try:
            with redirect_stdout(sys.stderr):
                target = pkgutil.resolve_name(self.target) if isinstance(self.target, str) else self.target
        except (Exception, SystemExit) as error:
            what = f"{self.kind} {self.name}"
            raise UsageError(f"the plugin {self.plugin.name} cannot load its {what}: {cause(error)}") from error
        return target.factory() if isinstance(target, type) and hasattr(target, "factory") else target  # a `Rule`


def registered(plugin: Plugin, module: ModuleType) -> list[Entry]:
    if (version := getattr(module, "PK_API", hooks.API)) != hooks.API:
        raise UsageError(f"it is written for version {version!r} of the plugin API, and this pk has {hooks.API}")
    manager = pluggy.PluginManager("pk")
    manager.add_hookspecs(hooks)
    manager.register(module, plugin.name)
    for hook in manager.get_hookcallers(module) or ():
        if not hook.has_spec():
            raise UsageError(f"there is no hook {hook.name}; {suggestion(hook.name, KINDS.values())}")
    entries = [
        Entry(kind, name, plugin, target)
        for kind, hook in KINDS.items()
        for factories in getattr(manager.hook, hook)()
        for name, target in factories.items()
    ]
    for kind, name, _, target in entries:
        if not (isinstance(name, str) and (isinstance(target, str) or callable(target))):
            raise UsageError(f"{KINDS[kind]} must map names to factories, and maps {name!r} to {target!r}")
        if kind in FILE_KINDS and not re.fullmatch(r"\.[^A-Z:]+", name):
            raise UsageError(
                f"{KINDS[kind]} takes the end of a file's name in lower case, such as '.csv', not {name!r}"
            )
        if kind not in FILE_KINDS and not re.fullmatch(r"[\w+-]+", name):
            raise UsageError(f"no spec can name its {kind} {name!r}; use letters, digits, - and _")
    if not entries and plugin.package != OWN:
        raise UsageError("it registers nothing; it needs a function such as pk_learners, marked with @pkcore.hookimpl")
    return entries


def cause(error: BaseException) -> str:
    text = str(error) if isinstance(error, UsageError) else f"{type(error).__name__}: {error}"
    return "; ".join([text, *getattr(error, "__notes__", ())])
