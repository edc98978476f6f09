import json
import os
import subprocess
import sys
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

from pkcore.cli import main

# Code compiled in this process checks its bounds. Child processes run as users' do.
USERS_ENVIRONMENT = dict(os.environ)
USERS_ENVIRONMENT.pop("NUMBA_BOUNDSCHECK", None)
os.environ["NUMBA_BOUNDSCHECK"] = "1"

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=40, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def answers(self):
        return [json.loads(line, parse_constant=pytest.fail) for line in self.out.splitlines()]


@pytest.fixture
def pk(tmp_path, monkeypatch, capfd):
    """Runs a command in this process, in an empty folder. Its input is text, bytes or a list of trials."""
    monkeypatch.chdir(tmp_path)

    def run(command, given=""):
        if isinstance(given, list):
            given = "".join(json.dumps(trial) + "\n" for trial in given)
        (tmp_path / "stdin").write_bytes(given.encode() if isinstance(given, str) else given)
        monkeypatch.setattr(sys, "argv", ["pk", *(command.split() if isinstance(command, str) else command)])
        with open(tmp_path / "stdin") as stdin, pytest.raises(SystemExit) as stop:
            monkeypatch.setattr(sys, "stdin", stdin)
            main()
        return Outcome(stop.value.code, *capfd.readouterr())

    return run


@pytest.fixture
def spawn():
    """Starts a real `pk` process on pipes."""
    started = []

    def start(command, environment=(), **options):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE) | options
        arguments = [sys.executable, "-m", "pkcore", *command.split()]
        started.append(subprocess.Popen(arguments, env=USERS_ENVIRONMENT | dict(environment), **pipes))
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()
