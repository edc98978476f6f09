"""Adds a state of the current format for each run below, with trials that go on from it and their answers.

Run it in this folder. States that are already here are what users may have: they are never written again.
"""

import json
import subprocess
import sys
from pathlib import Path

from pkcore.state.file import VERSION

GRID, SUBSET = "-g grid:rows=2,cols=3", "-g subset:n=3"
RUNS = {
    "hedge": f"{GRID} -l hedge",
    "cycles": f"{GRID} --undirected -l hedge:eta=1",
    "share": f"{GRID} -l hedge:eta=1,share=0.1 --backend log",
    "discount": f"{GRID} -l hedge:eta=1,discount=0.9 --backend interval",
    "adahedge": "-g ../../examples/network.csv -l adahedge --backend mp",
    "bayes": "-g regex:a*(b+c) -l bayes --backend exact",
    "eg": "-g experts:n=3 -l eg",
    "beg": "-g subset:n=9 -l beg:eta=1",
    "winnow": "-g winnow:n=9 -l winnow",
    "pruning": "-g dual:tree:depth=2 -l pruning",
    "ctw": "-g contexts:depth=4,alphabet=3 -l ctw",
    "gd": f"{SUBSET} -l gd:eta=1/64",
    "eg-pm": f"{SUBSET} -l eg-pm:eta=1/4",
    "weighted-majority": f"{SUBSET} -l weighted-majority",
    "held": "-g experts:n=2 -l hedge --key k --sequence n",
}
HELD = [
    {"k": "a", "n": 1, "loss": [1, 0]},
    {"k": "b", "n": 2, "id": 7, "hold": True},
    {"k": "b", "n": 3, "loss": [0, 3]},
    {"k": "b", "n": 3, "loss": [0, 3]},
    {"k": "b", "n": 4, "for": 7, "loss": [2, 0]},
    {"k": "a", "n": 5, "loss": [1, 0]},
]


def pk(command, given=""):
    arguments = [sys.executable, "-m", "pkcore", *command.split()]
    return subprocess.run(arguments, input=given, text=True, stdout=subprocess.PIPE, check=True).stdout


for name, options in RUNS.items():
    if (state := Path(f"{VERSION}-{name}.db")).exists():
        continue
    if name == "held":
        lines = [json.dumps(trial) + "\n" for trial in HELD]
    else:
        lines = pk(f"simulate {options.partition(' --backend')[0]} -n 12").splitlines(keepends=True)
    before, after = lines[: len(lines) // 2], lines[len(lines) // 2 :]
    pk(f"stream {options} -q --state {state}", "".join(before))
    unbroken = pk(f"stream {options} -q --emit loss", "".join(lines)).splitlines(keepends=True)
    state.with_suffix(".trials.jsonl").write_text("".join(after))
    state.with_suffix(".answers.jsonl").write_text("".join(unbroken[len(before) :]))
