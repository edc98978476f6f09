"""A stranger's way in, from the built wheel: the tutorial as it is printed, and the example package."""

import doctest
import re
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from conftest import USERS_ENVIRONMENT

ROOT = Path(__file__).parent.parent
BLOCKS = re.findall(r"(?s)(?:`([^`\n]+)`:\n\n)?```([\w-]+)\n(.*?)```", (ROOT / "docs/tutorial.md").read_text("utf-8"))


@pytest.fixture(scope="module")
def shell(tmp_path_factory):
    """Runs commands in a new environment that has the wheel. It borrows the libraries, so that pip needs no index."""
    home = tmp_path_factory.mktemp("environment")
    venv.create(home, symlinks=True)
    (site,) = home.glob("lib/*/site-packages")
    (site / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    for tool in ("pip", "pytest"):
        (home / "bin" / tool).write_text(f'#!/bin/sh\nexec python -m {tool} "$@"\n')
        (home / "bin" / tool).chmod(0o755)
    environment = {
        name: value for name, value in USERS_ENVIRONMENT.items() if not name.startswith(("PYTHON", "PYTEST"))
    }
    environment |= {"PATH": f"{home / 'bin'}:{environment['PATH']}", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    environment |= {"PIP_NO_INDEX": "1", "PIP_NO_BUILD_ISOLATION": "0"}  # pip reads this 0 as "no isolation"

    def run(command, folder):
        return subprocess.run(command, shell=True, cwd=folder, env=environment, capture_output=True, text=True)

    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", home], cwd=ROOT, check=True)
    installed = run("pip install --no-deps --ignore-installed --no-compile *.whl", home)
    assert run("python -c 'import pkcore; print(pkcore.__file__)'", home).stdout.startswith(str(site)), installed
    return run


def test_the_tutorial(shell, tmp_path):
    assert {language for _, language, _ in BLOCKS} == {"shell-session", "python", "json"}
    for file, language, text in BLOCKS:
        if language != "shell-session":
            (tmp_path / file).write_text(text, "utf-8")
        for command, printed in re.findall(r"(?m)^\$ (.*)\n((?:[^$].*\n)*)", text):
            done = shell(command, tmp_path)
            assert doctest.OutputChecker().check_output(printed, done.stdout, doctest.ELLIPSIS), done
            assert done.returncode == (2 if printed.startswith("pk: ") else 0), done


def test_the_example_package(shell, tmp_path):
    shutil.copytree(ROOT / "examples/pk-trellis", tmp_path / "pk-trellis")
    done = shell("pip install ./pk-trellis && pk plugins list && pytest -q pk-trellis/tests", tmp_path)
    assert done.returncode == 0, done
    assert all(f"\n  {name}" in done.stdout for name in ("viterbi", "trellis:steps,[states]", "optimistic:[eta]"))
