"""The compiler's cache, in the places where users run it."""

import json
import subprocess
import sys

import numpy as np
import pytest

import pkcore
from conftest import USERS_ENVIRONMENT
from pkcore import jit

LEARNER = """
import numpy, pkcore
from helper import scaled
from pk_learners.hedge import FIELDS, Hedge

class Scaled(Hedge):
    def factor(self, S, trial, j, prediction):
        return S.exp(scaled(trial.x[j]))

model = pkcore.Model("experts:n=2", lambda graph, S: (pkcore.multiplicative(graph, S, Scaled(1.0)), FIELDS))
print(model.learn_many(loss=numpy.tile([1.0, 0.0], (50_000, 1)))["loss"][-1])
"""


def python(script, folder, **environment):
    arguments = [sys.executable, "-B", "-c", script]
    return subprocess.Popen(arguments, cwd=folder, env=USERS_ENVIRONMENT | environment, stdout=subprocess.PIPE)


def test_cold_starts_at_once_share_a_cache_that_an_edit_elsewhere_makes_stale(tmp_path):
    (tmp_path / "learner.py").write_text(LEARNER)
    for rate, starts, loss in [(-1, 3, 0.0), (1, 1, 1.0)]:
        (tmp_path / "helper.py").write_text(f"RATE = {rate}\ndef scaled(x): return RATE * x\n")
        processes = [python("import learner", tmp_path, NUMBA_CACHE_DIR=str(tmp_path / "cache")) for _ in range(starts)]
        assert [json.loads(process.communicate()[0]) for process in processes] == [loss] * starts
    assert len(list((tmp_path / "cache").rglob("*.code"))) == 2


@pytest.mark.parametrize("source", ["helper.RATE", "rate"])
def test_a_constant_of_a_module_or_a_closure_is_part_of_the_key(tmp_path, source):
    script = f"""
import helper, pkcore
def scaler(rate):
    return lambda x: {source} * x
print(pkcore.run_compiled(scaler(helper.RATE), 1, 10))
"""
    for rate in (2, 3):
        (tmp_path / "helper.py").write_text(f"RATE = {rate}")
        process = python(script, tmp_path, PK_COMPILE="always", NUMBA_CACHE_DIR=str(tmp_path))
        assert int(process.communicate()[0]) == 10 * rate


def test_compiled_code_may_call_a_function_through_its_module(tmp_path):
    script = """
import numpy, pkcore
def fill(values, full):
    return pkcore.spread(values[:0].view(numpy.int64), values[:0], 7.0, full)[0]
print(pkcore.run_compiled(fill, 1, numpy.zeros(1), numpy.zeros(1)))
"""
    assert python(script, tmp_path, PK_COMPILE="always", NUMBA_CACHE_DIR=str(tmp_path)).communicate()[0] == b"7.0\n"


def test_cached_code_runs_without_numba_and_a_damaged_file_is_made_again(tmp_path):
    script = """
import sys, pkcore
def root(x):
    if x < 0:
        raise pkcore.DataError("negative")
    return x ** 0.5
print(pkcore.run_compiled(root, 1, 9.0), "numba" in sys.modules)
try:
    pkcore.run_compiled(root, 1, -1.0)
except pkcore.DataError as error:
    print(error, pkcore.run_compiled(root, 1, 4))
"""

    def run():
        return python(script, tmp_path, PK_COMPILE="always", NUMBA_CACHE_DIR=str(tmp_path)).communicate()[0].split()

    assert run() == [b"3.0", b"True", b"negative", b"2.0"]
    max(tmp_path.glob("*.code"), key=lambda file: file.stat().st_mtime_ns).unlink()
    assert run() == [b"3.0", b"False", b"negative", b"2.0"]  # numba still loads after that, and compiles
    for file in tmp_path.glob("*.code"):
        file.write_bytes(file.read_bytes()[:-99])
    assert run() == [b"3.0", b"True", b"negative", b"2.0"]


def test_a_middling_job_loads_stored_code_but_compiles_none(tmp_path):
    script = """
import sys, pkcore
def twice(x): return 2 * x
tiered = pkcore.Tiered(twice)
print(tiered({}, 4), tiered.compiled is not None, "numba" in sys.modules)
"""
    for work, expected in [(5000, b"8 False False"), (50_000, b"8 True True"), (5000, b"8 True False")]:
        process = python(script.format(work), tmp_path, PK_COMPILE="auto", NUMBA_CACHE_DIR=str(tmp_path))
        assert process.communicate()[0].strip() == expected


def test_with_no_folder_to_write_to(tmp_path):
    (tmp_path / "file").touch()
    script = 'import pkcore; print(pkcore.graph("grid:rows=2,cols=3").count())'
    process = python(script, tmp_path, PK_COMPILE="always", NUMBA_CACHE_DIR=str(tmp_path / "file" / "cache"))
    assert process.communicate()[0] == b"3\n"


def test_other_tuples_may_use_the_names_of_protocol_methods(tmp_path):
    script = """
import collections, numba, pkcore.jit.compiler
Row = collections.namedtuple("Row", "total times")
print(numba.njit(lambda row: row.total + row.times)(Row(1, 2)))
"""
    assert python(script, tmp_path).communicate()[0] == b"3\n"


def test_a_small_job_does_not_load_the_compiler(tmp_path):
    script = """
import sys, pkcore
pkcore.Model("experts:n=2", "hedge").learn(loss=[1, 0])
print(sorted({"numba", "mpmath", "gmpy2"} & set(sys.modules)))
"""
    assert python(script, tmp_path).communicate()[0] == b"[]\n"


def test_graphs_are_built_the_same_compiled(monkeypatch):
    def built():
        network = pkcore.graph("regex:(a+b c)^3%2 (" + "+".join("defghijklm") + ")").network()
        graphs = [pkcore.graph("regex:a (b* c)*").network(), pkcore.Dual(network)]
        return repr([pkcore.graph(network, undirected=True, max_hops=6).plan, *(pkcore.graph(g).plan for g in graphs)])

    plans = set()
    for compiled in ("never", "always"):
        monkeypatch.setenv("PK_COMPILE", compiled)
        plans.add(built())
    assert len(plans) == 1


def weighted(pair):
    return pair[0][0] + 10 * pair[0][1] + pair[1]


def test_a_compiled_call_with_other_arrays_than_the_first_is_right(monkeypatch):
    monkeypatch.setenv("PK_COMPILE", "always")
    tiered, x = jit.Tiered(weighted), np.arange(4.0)
    for array, expected in [(x, 10), (x[::2], 20), (np.arange(4), 10), (np.frombuffer(x.tobytes()), 10), (x + 1, 21)]:
        assert tiered(1, (array, 0)) == expected


def test_many_small_calls_add_up_to_a_compilation(monkeypatch):
    monkeypatch.setenv("PK_COMPILE", "auto")
    compiled = []
    monkeypatch.setattr(jit.Tiered, "compile", lambda self, args, afresh=True: afresh and compiled.append(args))
    for i in range(25):
        assert jit.run(abs, jit.PATIENCE / 2, -i) == i
    assert compiled == [(-i,) for i in range(20, 25)]
