"""The main job, from an installed copy and outside the checkout."""

import json
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


def run(*command, **options):
    return subprocess.run([str(part) for part in command], check=True, capture_output=True, **options).stdout


@pytest.mark.parametrize("kind", ["wheel", "git"])
def test_an_install_runs_the_demo(tmp_path, kind):
    source, site = tmp_path / "source", tmp_path / "site"
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".*", "__pycache__"))
    pip, offline = [sys.executable, "-m", "pip"], ["--no-deps", "--no-build-isolation", "--no-index"]
    if kind == "wheel":
        run(*pip, "wheel", *offline, "--wheel-dir", tmp_path, source)
        (target,) = tmp_path.glob("*.whl")
    else:
        if not shutil.which("git"):
            pytest.skip("git is not installed")
        for step in ("init", "add .", "-c user.name=pk -c user.email=pk@example.invalid commit -m copy"):
            run("git", *step.split(), cwd=source)
        target = f"git+{source.as_uri()}"
    run(*pip, "install", *offline, "--target", site, target)
    assert {path.name for path in site.iterdir() if not path.suffix} == {
        "bin",
        "pkcore",
        "pk_adapters",
        "pk_formats",
        "pk_graphs",
        "pk_learners",
        "pk_theorems",
    }

    # -S leaves out the .pth file that points to the checkout, and keeps the libraries.
    libraries = {"PYTHONPATH": f"{site}:{sysconfig.get_path('purelib')}"}
    job = ["stream", "-g", source / "examples/network.csv", "-l", "hedge", source / "examples/delays.jsonl"]
    answers = run(sys.executable, "-S", site / "bin/pk", *job, env=libraries, cwd=tmp_path).splitlines()
    assert len(answers) == 7 and json.loads(answers[0])["loss"] == pytest.approx(0.75)
