"""What it costs to leave a stream running: state, keys, a live pipe, and a cluster."""

import hashlib
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import orjson
import pytest

PK = str(Path(sys.executable).with_name("pk"))


WAYS = {"pk": "t.jsonl", "with --state": "--state s.db t.jsonl", "and from stdin": "--state s.db < t.jsonl"}


def written(path, trials, width, keys=1):
    random = np.random.default_rng(0)
    with path.open("wb") as file:
        for _ in range(trials // 1000):
            rows = zip(random.integers(keys, size=1000).tolist(), random.random((1000, width)).round(3), strict=True)
            file.writelines(orjson.dumps({"k": k, "loss": row.tolist()}) + b"\n" for k, row in rows)


def run(folder, command):
    (folder / "s.db").unlink(missing_ok=True)
    subprocess.run(f"{PK} stream -q --emit loss -o out {command}", shell=True, cwd=folder, check=True)


@pytest.mark.parametrize(("n", "trials"), [(2, 2_000_000), (10, 200_000)])
@pytest.mark.parametrize("who", WAYS)
def test_state(timed, tmp_path, who, n, trials):
    written(tmp_path / "t.jsonl", trials, 2 * n * (n - 1))
    command = f"-g grid:rows={n},cols={n} -l hedge:eta=1 {WAYS[who]}"
    timed(f"Whole process, grid {n}²", who, lambda: run(tmp_path, command), trials, "trial", 3)


@pytest.mark.parametrize("learner", ["hedge:eta=1", "hedge"])
@pytest.mark.parametrize("keys", [1, 100, 100_000])
def test_keys(timed, tmp_path, keys, learner):
    written(tmp_path / "t.jsonl", 300_000, 12, keys)
    command = f"-g grid:rows=3,cols=3 -l {learner} --key k t.jsonl"
    timed(f"Keys, {learner} on grid 3²", f"{keys:,} keys", lambda: run(tmp_path, command), 300_000, "trial", 1)


@pytest.mark.parametrize("options", ["-l hedge:eta=1", "-l hedge", "-l hedge --state s.db"])
def test_a_live_pipe(note, tmp_path, options):
    written(tmp_path / "t.jsonl", 4000, 40)
    command = [PK, *f"stream -g grid:rows=5,cols=5 -q {options}".split()]
    subprocess.run([*command, "t.jsonl", "-o", "out"], cwd=tmp_path, check=True)  # so that its code is on disk
    waits = []
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0, cwd=tmp_path) as process:
        for line in (tmp_path / "t.jsonl").read_bytes().splitlines(keepends=True):
            began = time.perf_counter()
            process.stdin.write(line)
            assert process.stdout.read(2**16).endswith(b"\n")
            waits.append(time.perf_counter() - began)
    for name, wait in zip(("median", "99th percentile"), np.quantile(waits[1:], [0.5, 0.99]), strict=True):
        note(f"A line over a live pipe, grid 5², {options}", name, wait * 1e6, "µs")


def test_two_workers(note, tmp_path):
    """The one process is held to one core, as it would otherwise decode on the second."""
    written(tmp_path / "t.jsonl", 140_000, 180, 50)
    command = f"{PK} stream -g grid:rows=10,cols=10 --undirected -l hedge --key k -q --emit loss"
    # Long and short batches have loops of their own, and neither side should pay for compiling them.
    warm_up = f"head -3000 t.jsonl > few.jsonl && {command} few.jsonl -o out && cat few.jsonl | {command} -o out"
    subprocess.run(warm_up, shell=True, cwd=tmp_path, check=True)
    digests = set()
    for who, line in {"pk": f"{command} --workers 2", "one core": f"taskset -c 0 {command}"}.items():
        began = time.perf_counter()
        subprocess.run(f"{line} t.jsonl -o out", shell=True, cwd=tmp_path, check=True)
        note("A keyed log on two workers", who, time.perf_counter() - began, "s")
        digests.add(hashlib.sha256((tmp_path / "out").read_bytes()).digest())
    assert len(digests) == 1
