"""The manual's examples, as they are printed."""

import doctest
import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from conftest import USERS_ENVIRONMENT
from pkcore import model
from pkcore.kernels import kernel
from pkcore.trees import expression

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
COMMANDS = [pair for page in PAGES for pair in re.findall(r"```console\n\$ (.*)\n([^`]*)```", page.read_text("utf-8"))]


@pytest.mark.parametrize(("command", "output"), COMMANDS, ids=range(len(COMMANDS)))
def test_commands(command, output):
    environment = USERS_ENVIRONMENT | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    assert subprocess.check_output(command, shell=True, cwd=ROOT, env=environment, text=True) == output


@pytest.mark.parametrize(
    "page", [page for page in PAGES if ">>>" in page.read_text("utf-8")], ids=lambda page: page.name
)
def test_python(page):
    assert doctest.testfile(str(page), module_relative=False, encoding="utf-8").failed == 0


@pytest.mark.parametrize("module", [model, kernel, expression])
def test_docstrings(module):
    failed, attempted = doctest.testmod(module)
    assert attempted and not failed


def test_the_page_on_commands_is_current():
    page = runpy.run_path(str(ROOT / "docs/write_cli.py"))["page"]()
    assert (ROOT / "docs/cli.md").read_text("utf-8") == page, "run `make docs`"
