"""Each benchmark is one side of a row. The table at the end gives the rows' ratios, all from this one run."""

from collections import defaultdict
from pathlib import Path

import pytest

ROWS = defaultdict(dict)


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
