"""Finds the plugins, and what they register.

The built-in ones load at once. Other installed plugins are imported only when a name is not among those, so they cost
nothing until one of them is used.
"""

import os
import re
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import redirect_stdout, suppress
from functools import cache
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

from pkcore.entries import FILE, OWN, Entry, Plugin, cause, registered
from pkcore.errors import UsageError, suggestion


class Registry:
    """A plugin that is broken, or a name that two plugins claim, is an error only for those who ask for it."""

    def __init__(self) -> None:
        self.plugins: list[Plugin] = []
        self.loaded: list[Entry] = []
        self.broken: dict[Plugin, str] = {}
        self.files: list[Path] = []
        self.complete = False
        for module in own_modules():
            self.install(Plugin(module, OWN, module))

    @property
    def entries(self) -> list[Entry]:
        """What all the plugins register. This imports every one of them."""
        self.load_all()
        return self.loaded

    def load_all(self) -> None:
        if not self.complete:
            from importlib.metadata import entry_points

            self.complete = True
            for point in sorted(entry_points(group="pk"), key=lambda point: point.value):
                self.install(Plugin(point.module, point.dist.name if point.dist else point.name, point.module))

    def install(self, plugin: Plugin) -> None:
        if plugin not in self.plugins:
            with suppress(UsageError):  # it is in `broken`
                self.add(plugin, lambda: import_module(plugin.module))

    def add(self, plugin: Plugin, load: Callable[[], ModuleType]) -> None:
        self.plugins.append(plugin)
        try:
            with redirect_stdout(sys.stderr):  # standard output carries data only
                self.loaded += registered(plugin, load())
        except (Exception, SystemExit) as error:
            self.broken[plugin] = f"the plugin {plugin.name} is broken: {cause(error)}"
            raise UsageError(self.broken[plugin]) from error

    def names(self, kind: str) -> list[str]:
        """All the names of a kind. `has` and `ending` are quicker, as they import no more than they must."""
        return sorted({entry.name for entry in self.entries if entry.kind == kind})

    def claims(self, kind: str, name: str) -> list[Entry]:
        first = [e for e in self.loaded if (e.kind, e.name) == (kind, name) and not e.plugin.foreign]
        return first or [e for e in self.entries if (e.kind, e.name) == (kind, name)]

    def has(self, kind: str, name: str) -> bool:
        return bool(self.claims(kind, name))

    def ending(self, kind: str, file: str | os.PathLike[str]) -> str | None:
        """The longest end of the file's name that is registered, such as ".fst.txt". The built-in ones come first."""
        name = os.path.basename(file).lower()
        ends = [name[dot.start() :] for dot in re.finditer(r"\.", name)]
        first = {entry.name for entry in self.loaded if entry.kind == kind and not entry.plugin.foreign}
        return next(filter((first if first.intersection(ends) else self.names(kind)).__contains__, ends), None)

    def find(self, kind: str, name: str) -> Callable[..., Any]:
        found = self.claims(kind, name)
        if len(found) > 1:
            raise UsageError(clash(found))
        if not found:
            hint = suggestion(name, self.names(kind))
            hint += "" if hint.endswith("?") else "; or load its plugin, with --plugin FILE.py"
            raise UsageError("\n".join([f"unknown {kind} {name!r}; {hint}", *self.broken.values()]))
        return found[0].load()

    def rivals(self, entry: Entry) -> list[Entry]:
        """All the entries of this kind and name."""
        return [other for other in self.entries if other[:2] == entry[:2]]

    def blame(self, error: BaseException) -> str | None:
        """A message for an unexpected exception that was raised in, or under, the code of a plugin that is not ours."""
        from traceback import walk_tb

        suspects = {p.module.partition(".")[0]: p.name for p in self.plugins if p.package != OWN}
        for frame, line in reversed(list(walk_tb(error.__traceback__))):
            if name := suspects.get(frame.f_globals.get("__name__", "").partition(".")[0]):
                return f"the plugin {name} failed at {frame.f_code.co_filename}, line {line}: {cause(error)}"
        return None


def own_modules() -> Iterator[str]:
    """pk's own entry points. importlib.metadata would read every package's, and adds a sixth to the start-up."""
    for folder in filter(os.path.isdir, sys.path):
        with suppress(OSError):
            for name in os.listdir(folder):
                if name.startswith(f"{OWN}-") and name.endswith(".dist-info"):
                    section = Path(folder, name, "entry_points.txt").read_text("utf-8").partition("[pk]")[2]
                    yield from re.findall(r"= *(\S+)", section.partition("[")[0])
                    return


def clash(rivals: list[Entry]) -> str:
    kind, name, *_ = rivals[0]
    return f"the {kind} {name} is in the plugins {' and '.join(e.plugin.name for e in rivals)}; rename or remove one"


@cache
def registry() -> Registry:
    return Registry()


def load_file(path: str | os.PathLike[str]) -> Plugin:
    """Register a plugin that is one Python file, and is not installed. Loading it again does nothing."""
    file, known = Path(path).resolve(), registry()
    # The name is the same in every process, for the compiler's cache, and hides no installed module.
    plugin = Plugin(os.fspath(path), FILE, f"pk_file_{zlib.crc32(bytes(file)):08x}")
    if file in known.files:
        return next(other for other in reversed(known.plugins) if other.module == plugin.module)
    spec = spec_from_file_location(plugin.module, file)
    if not file.is_file():
        raise UsageError(f"there is no plugin file {path}")
    if spec is None:
        raise UsageError(f"the plugin {path} is not a file that ends in .py")

    def load() -> ModuleType:
        sys.modules[plugin.module] = module = module_from_spec(spec)
        exec(compile(file.read_bytes(), file, "exec"), vars(module))  # an import would leave a __pycache__ beside it
        return module

    known.add(plugin, load)
    known.files.append(file)
    for entry in known.loaded:
        if entry.plugin == plugin and len(rivals := known.claims(entry.kind, entry.name)) > 1:
            known.loaded = [other for other in known.loaded if other.plugin != plugin]
            known.files.pop()
            raise UsageError(clash(rivals))
    return plugin
