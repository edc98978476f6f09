"""`pk stream` itself: throughput, start-up and memory."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import orjson
import pytest

from pkcore.cli import app

PK = str(Path(sys.executable).with_name("pk"))


def pk(command):
    app(command.split(), standalone_mode=False)


@pytest.mark.parametrize("who", ["pk", "orjson"])
@pytest.mark.parametrize(("n", "digits"), [(2, 3), (10, 3), (10, 17), (100, 3)])
def test_stream(timed, tmp_path, n, digits, who):
    width, path = 2 * n * (n - 1), tmp_path / "trials.jsonl"
    loss = np.random.default_rng(0).random((min(500_000, 6_000_000 // width), width)).round(digits)
    path.write_bytes(b"".join(orjson.dumps({"loss": row.tolist()}) + b"\n" for row in loss))

    def decode():
        with path.open("rb") as lines:
            for line in lines:
                np.array(orjson.loads(line)["loss"], float)

    def stream():
        pk(f"stream -g grid:rows={n},cols={n} -l hedge:eta=0.1 --emit loss -q {path} -o {tmp_path}/out")

    timed(f"Stream, grid {n}², {digits} digits", who, stream if who == "pk" else decode, loss.size, "number", rounds=5)


@pytest.mark.parametrize("who", ["pk", "import numpy"])
def test_first_answer(timed, who):
    stream = [PK, "stream", "-g", "grid:rows=2,cols=2", "-l", "hedge:eta=1"]
    command = stream if who == "pk" else [sys.executable, "-c", who]
    options = {"input": b'{"loss":[1,0,0,1]}', "capture_output": True, "check": True}
    timed("First answer, whole process", who, lambda: subprocess.run(command, **options), 1e6, None)


def peak_megabytes(script):
    """Of a new process. Its own high-water mark, which unlike its rusage owes nothing to this one's."""
    report = "import atexit; atexit.register(lambda: print(open('/proc/self/status').read().split('VmHWM:')[1]))\n"
    output = subprocess.check_output([sys.executable, "-c", report + script], cwd=Path(__file__).parent)
    return int(output.split()[0]) / 1000


@pytest.mark.parametrize("who", ["pk", "OpenFst"])
def test_memory(note, tmp_path, who):
    path = tmp_path / "trials.jsonl"
    path.write_bytes((orjson.dumps({"loss": np.random.default_rng(0).random(978_600).round(3).tolist()}) + b"\n") * 4)
    command = f"stream -g grid:rows=700,cols=700 -l hedge:eta=1 -q {path} -o {tmp_path}/out"
    ours = f"from pkcore.cli import app; app({command.split()})"
    theirs = "import peers; t, h, _ = peers.grid(700); peers.automaton(t, h, 1 + t % 7 / 7).push()"
    peaks = [peak_megabytes(ours if who == "pk" else theirs) for _ in range(2)]
    note("Peak memory, grid 700²", who, peaks[-1], "MB")  # the first run may have had to compile


def test_memory_over_ten_million_trials(note, tmp_path):
    for trials in (10**6, 10**6, 10**7):
        (tmp_path / "trials.jsonl").write_bytes(b'{"loss":[0.1,0.5,0.9,0.3]}\n' * trials)
        command = f"stream -g grid:rows=2,cols=2 -l hedge -q {tmp_path}/trials.jsonl -o /dev/null"
        peak = peak_megabytes(f"from pkcore.cli import app; app({command.split()})")
        note("Peak memory of a long stream", f"{trials:,} trials", peak, "MB")
