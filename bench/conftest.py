"""Each benchmark is one side of a row. The table at the end gives the rows' ratios, all from this one run."""

import gc
from collections import defaultdict
from pathlib import Path

import orjson
import pytest

from pkcore.cli.files import channels
from pkcore.stream.pump import pump
from pkcore.stream.trials import TrialStream
from pkcore.stream.wire import Wire

ROWS = defaultdict(dict)


def streamer(model, trials, folder, emit=("loss",)):
    """`pk stream` from file to file, from the point where it has built its model."""
    (folder / "trials.jsonl").write_bytes(b"".join(orjson.dumps(trial) + b"\n" for trial in trials))

    def job():
        usual = gc.get_threshold()
        gc.set_threshold(100_000)  # as the command does
        with channels(folder / "trials.jsonl", folder / "out", "") as ends:
            pump(ends, TrialStream(model, Wire(emit)), skip=False)
        gc.set_threshold(*usual)

    return job


def pytest_addoption(parser):
    parser.addoption("--data", type=Path, help="a folder of public data; docs/performance.md says what it holds")


@pytest.fixture
def data(request):
    return request.config.getoption("--data") or pytest.skip("needs --data")


@pytest.fixture
def note():
    def record(row, who, value, unit):
        ROWS[row, unit][who] = value

    return record


@pytest.fixture
def timed(benchmark, note):
    """Times `job` after one call to warm up, and notes its best round in ns for each of `count` units."""

    def run(row, who, job, count, unit, rounds=9):
        benchmark.group = row
        result = benchmark.pedantic(job, rounds=rounds, warmup_rounds=1)
        note(row, who, benchmark.stats.stats.min * 1e9 / count, f"ns per {unit}" if unit else "ms")
        return result

    return run


def pytest_terminal_summary(terminalreporter):
    terminalreporter.section("ratios: the other's cost over pk's")
    for (row, unit), sides in ROWS.items():
        ours = sides.get("pk")
        cells = (
            f"{who} {value:,.1f}" + (f" ({value / ours:.2f}×)" if ours and who != "pk" else "")
            for who, value in sides.items()
        )
        terminalreporter.line(f"{row}, {unit}: {'; '.join(cells)}")
