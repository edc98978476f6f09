"""`pk stream` itself: throughput, start-up and memory."""

import compileall
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import orjson
import pytest

import pk_learners
import pkcore
from conftest import streamer

PK = str(Path(sys.executable).with_name("pk"))


@pytest.mark.parametrize("who", ["pk", "orjson"])
@pytest.mark.parametrize(("n", "digits"), [(2, 3), (10, 3), (10, 17), (100, 3)])
def test_stream(timed, tmp_path, n, digits, who):
    width, path = 2 * n * (n - 1), tmp_path / "trials.jsonl"
    loss = np.random.default_rng(0).random((min(500_000, 6_000_000 // width), width)).round(digits)
    model = pkcore.Model(f"grid:rows={n},cols={n}", "hedge:eta=0.1")
    stream = streamer(model, ({"loss": row.tolist()} for row in loss), tmp_path)

    def decode():
        with path.open("rb") as lines:
            for line in lines:
                np.array(orjson.loads(line)["loss"], float)

    timed(f"Stream, grid {n}², {digits} digits", who, stream if who == "pk" else decode, loss.size, "number", rounds=5)


@pytest.mark.parametrize("who", ["pk", "import numpy"])
def test_first_answer(timed, who):
    for package in (pkcore, pk_learners):  # as pip does for NumPy, but not for an editable install
        compileall.compile_dir(Path(package.__file__).parents[package is pk_learners], quiet=1)
    stream = [PK, "stream", "-g", "grid:rows=2,cols=2", "-l", "hedge:eta=1"]
    command = stream if who == "pk" else [sys.executable, "-c", who]
    options = {"input": b'{"loss":[1,0,0,1]}', "capture_output": True, "check": True}
    timed("First answer, whole process", who, lambda: subprocess.run(command, **options), 1e6, None)


@pytest.mark.parametrize("learner", ["hedge:eta=1", "hedge"])
def test_first_run_after_an_install(note, tmp_path, learner):
    """A job that is large enough to be compiled, with an empty cache and then with a full one."""
    command = f"{PK} simulate -g grid:rows=10,cols=10 -l hedge --trials 2000 -o t.jsonl"
    subprocess.run(command.split(), cwd=tmp_path, check=True)
    command = f"{PK} stream -g grid:rows=10,cols=10 -l {learner} -q t.jsonl -o out"
    for run in ("first", "second"):
        began = time.perf_counter()
        subprocess.run(command.split(), cwd=tmp_path, check=True, env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)})
        note(f"2,000 trials of {learner}, whole process", f"{run} run", time.perf_counter() - began, "s")


def peak_megabytes(script):
    """Of a new process. Its own high-water mark, which unlike its rusage owes nothing to this one's."""
    report = "import atexit; atexit.register(lambda: print(open('/proc/self/status').read().split('VmHWM:')[1]))\n"
    output = subprocess.check_output([sys.executable, "-c", report + script], cwd=Path(__file__).parent)
    return int(output.split()[0]) / 1000


@pytest.mark.parametrize("who", ["pk", "OpenFst"])
@pytest.mark.parametrize("given", ["arrays", "JSON lines"])
def test_memory(note, tmp_path, given, who):
    """Three trials. Each side holds the graph, reads a trial, updates and pushes."""
    path = tmp_path / "trials.jsonl"
    path.write_bytes((orjson.dumps({"loss": np.random.default_rng(0).random(978_600).round(3).tolist()}) + b"\n") * 3)
    trials = {
        "arrays": "(numpy.random.random(978_600) for _ in range(3))",
        "JSON lines": f"(orjson.loads(line)['loss'] for line in open('{path}', 'rb'))",
    }[given]
    command = f"stream -g grid:rows=700,cols=700 -l hedge:eta=1 -q {path} -o {tmp_path}/out"
    if who == "OpenFst":
        script = f"import numpy, orjson, peers; peers.hedge_by_pushing(700, {trials})"
    elif given == "arrays":
        script = "import numpy, pkcore; model = pkcore.Model('grid:rows=700,cols=700', 'hedge:eta=1')\n"
        script += f"for loss in {trials}: model.learn(loss=loss, emit=['loss'])"
    else:
        script = f"from pkcore.cli import application; application()({command.split()})"
    peaks = [peak_megabytes(script) for _ in range(2 if who == "pk" else 1)]  # a first run may have to compile
    note(f"Peak memory, grid 700², from {given}", who, peaks[-1], "MB")


def test_memory_over_ten_million_trials(note, tmp_path):
    for trials in (10**6, 10**6, 10**7):
        (tmp_path / "trials.jsonl").write_bytes(b'{"loss":[0.1,0.5,0.9,0.3]}\n' * trials)
        command = f"stream -g grid:rows=2,cols=2 -l hedge -q {tmp_path}/trials.jsonl -o /dev/null"
        peak = peak_megabytes(f"from pkcore.cli import application; application()({command.split()})")
        note("Peak memory of a long stream", f"{trials:,} trials", peak, "MB")


@pytest.mark.parametrize(
    ("setting", "trials"),
    [
        ("-g grid:rows=4,cols=4 -l hedge:eta=1", 300_000),
        ("-g grid:rows=4,cols=4 -l hedge:eta=1", 3_000_000),
        ("-g grid:rows=500,cols=500 -l hedge:eta=1", 20),
        ("-g winnow:n=100000 -l winnow", 20_000),
    ],
)
def test_report(note, tmp_path, setting, trials):
    subprocess.run(f"{PK} simulate {setting} --trials {trials} -o {tmp_path}/t.jsonl".split(), check=True)
    for who, command in {"pk": "stream --emit loss -o /dev/null", "report": f"report -o {tmp_path}/run.png"}.items():
        arguments = f"{command} {setting} -q {tmp_path}/t.jsonl".split()
        for _ in range(2):  # a first run may have to compile
            began = time.perf_counter()
            peak = peak_megabytes(f"from pkcore.cli import application; application()({arguments})")
        note(f"A report, {setting}, {trials:,} trials", who, time.perf_counter() - began, "s")
        note(f"A report, {setting}, {trials:,} trials", who, peak, "MB")
