"""The conformance suite, which `pk plugins check` runs. A plugin's own tests can run it too:

@pytest.mark.parametrize("check", checks("my-plugin"), ids=str)
def test_conformance(check):
    check()

Each kind of plugin has a module here. A check is a function of a `Subject`, and its docstring is what it claims.
"""

import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from pkcore import jit, specs
from pkcore.conformance import families, files, learners, losses, registration, semirings
from pkcore.conformance.findings import Inapplicable, Nonconforming, explained, require
from pkcore.conformance.subjects import Subject, declared_examples, examples
from pkcore.entries import Entry, Plugin, cause
from pkcore.errors import UsageError, suggestion
from pkcore.registry import load_file, registry

__all__ = ["Check", "Inapplicable", "Nonconforming", "checks"]

CHECKS: dict[str, list[Callable[[Subject], None]]] = {
    "learner": learners.CHECKS,
    "graph": families.CHECKS,
    "backend": semirings.CHECKS,
    "loss": losses.CHECKS,
    "format": [files.reads, files.survives_damage],
    "reader": [files.reads, files.survives_damage],
    "writer": [files.round_trip],
    "theorem": [registration.has_a_learner],
}
COMPILED = {"learner": [learners.compiles], "loss": [losses.compiles]}


@dataclass(frozen=True)
class Check:
    subject: str
    claim: str
    test: Callable[[], None]

    def __str__(self) -> str:
        return f"{self.subject}: {self.claim}"

    def run(self) -> None:
        """Raises `Nonconforming` with a counter-example, or `Inapplicable` with the reason."""
        with jit.forced("never"), explained():
            self.test()

    def __call__(self) -> bool:
        """Runs it, and returns whether it applies."""
        try:
            self.run()
        except Inapplicable:
            return False
        return True


def checks(name: str | None = None, *, compiled: bool = False) -> list[Check]:
    """The checks of a plugin's package, module or file; of one spec, such as "hedge:eta=1"; or of all plugins.

    With `compiled`, learners are also compiled, which takes some seconds each.
    """
    if plugins := plugins_called(name):
        return [check for plugin in plugins for check in of_plugin(plugin, compiled)]
    called, colon, _ = (name or "").partition(":")
    if entries := [entry for entry in registry().entries if entry.name == called]:
        return [check for entry in entries for check in of_entry(entry, compiled, name if colon else None)]
    raise UsageError(f"no plugin is called {name!r}; {hint(name or '')}")


def plugins_called(name: str | None) -> list[Plugin]:
    def key(word: str) -> str:
        return re.sub(r"[-_.]+", "-", word.lower()).removeprefix("pk-")

    registry().load_all()
    if name is None:
        return registry().plugins
    if name.endswith(".py"):
        return [load_file(name)]
    wanted = key(os.path.basename(os.path.abspath(name)))  # a package's folder has its name
    return [plugin for plugin in registry().plugins if wanted in (key(plugin.package), key(plugin.name))]


def hint(name: str) -> str:
    if os.path.isdir(name):
        return f"install it first, with pip install {os.path.join(os.curdir, name)}"
    packages = {plugin.package for plugin in registry().plugins if plugin.package}
    return suggestion(name, sorted(packages | {entry.name for entry in registry().entries}))


def of_plugin(plugin: Plugin, compiled: bool) -> Iterator[Check]:
    subject = f"plugin {plugin.name}"
    if plugin in registry().broken:
        yield Check(subject, "it loads", partial(require, False, registry().broken[plugin]))
    elif declared_examples(plugin):
        yield Check(subject, claim(registration.has_sound_examples), partial(registration.has_sound_examples, plugin))
    for entry in registry().entries:
        if entry.plugin == plugin:
            yield from of_entry(entry, compiled)


def of_entry(entry: Entry, compiled: bool, spec: str | None = None) -> Iterator[Check]:
    if spec and entry.kind in registration.ARGUMENTS:
        specs.bound(entry.kind, spec)  # a bad spec is the user's mistake, and not the plugin's
    try:
        entry.load()
        subjects = [Subject(entry, each) for each in ([spec] if spec else examples(entry))]
    except Exception as error:
        yield Check(f"{entry.kind} {entry.name}", claim(registration.loads), partial(require, False, cause(error)))
        return
    yield Check(str(subjects[0]), claim(registration.loads), partial(registration.loads, entry))
    for subject in subjects:
        for test in CHECKS[entry.kind] + (COMPILED.get(entry.kind, []) if compiled else []):
            yield Check(str(subject), claim(test), partial(test, subject))


def claim(test: Callable[..., None]) -> str:
    return str(test.__doc__).partition("\n")[0]
