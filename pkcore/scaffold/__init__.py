"""`pk plugins new`: a package from the templates in this folder."""

import re
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from string import Template

from pkcore import hooks
from pkcore.errors import UsageError
from pkcore.registry import registry

TESTS = "# tests\n"
"""In a kind's template, the line between the plugin and its own test."""


def write(name: str, kind: str) -> list[Path]:
    """Makes the folder `name`, and returns its files."""
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9]*([-_][A-Za-z0-9]+)*", name) or len(name) > 64:
        raise UsageError(
            f"{name!r} is no name for a plugin; use up to 64 letters and digits, with - or _ between words"
        )
    # The prefix keeps a plugin called json or numpy from hiding or replacing that package.
    words = re.split("[-_]", re.sub("^pk[-_]", "", name.lower()))
    package, module, ending = "-".join(["pk", *words]), "_".join(["pk", *words]), f".{name.lower()}"
    if (folder := Path(name)).exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UsageError(f"{name} is there already; choose another name, or remove it")
    if registry().has(registered := kind.replace("semiring", "backend"), ending if kind == "format" else name):
        raise UsageError(f"there is a {registered} called {name} already; choose another name")
    if find_spec(module):
        raise UsageError(f"there is a module called {module} already; choose another name")

    def filled(template: str) -> str:
        text = files(__name__).joinpath(f"{template}.in").read_text("utf-8")
        return Template(text).substitute(
            name=name, package=package, module=module, ending=ending, kind=kind, api=hooks.API
        )

    plugin, _, tests = filled(f"{kind}.py").partition(TESTS)
    texts = {
        "pyproject.toml": filled("pyproject.toml"),
        "README.md": filled("README.md"),
        f"{module}/__init__.py": plugin.rstrip() + "\n",
        f"tests/test_{module}.py": f"{filled('test.py')}\n\n{tests}",
    }
    for path, text in texts.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text, "utf-8")
    return [folder / path for path in texts]
