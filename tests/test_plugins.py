"""Plugins that are found through their entry points, as a stranger's are."""

import subprocess
import sys
from pathlib import Path

import pytest

from pkcore.conformance import checks
from pkcore.registry import load_file, registry

BUILT_IN = {"pk_formats", "pk_graphs", "pk_learners", "pk_theorems"}
FAMILY = '''
import pkcore

def pair(*, length: int = 1):
    """Two chains side by side."""
    return pkcore.Network.of([(i, i + 1) for i in range(length) for _ in range(2)])

@pkcore.hookimpl
def pk_graphs():
    return {"%s": pair}
'''


@pytest.fixture
def install(tmp_path, monkeypatch):
    def plugin(module, source):
        (tmp_path / f"{module}.py").write_text(source)
        (info := tmp_path / f"{module}-1.dist-info").mkdir()
        (info / "METADATA").write_text(f"Name: {module}\nVersion: 1\n")
        (info / "entry_points.txt").write_text(f"[pk]\n{module} = {module}\n")
        monkeypatch.syspath_prepend(tmp_path)
        registry.cache_clear()

    before = set(sys.modules)
    registry.cache_clear()
    yield plugin
    for name in {name for name in sys.modules if name.startswith("pk_") and "." not in name} - before - BUILT_IN:
        del sys.modules[name]
    registry.cache_clear()


def test_a_family_is_listed_and_runs(pk, install):
    install("pk_pairs", FAMILY % "pair")
    assert "pair:[length]  (pk_pairs)\n      Two chains side by side." in pk("plugins list").out
    assert pk("graph -g pair:length=5").answers[0]["paths"] == "32"


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("import no_such_thing", "No module named 'no_such_thing'"),
        ("def (", "SyntaxError"),
        ("print('hello'); raise SystemExit(1)", "SystemExit"),
        (FAMILY % "pair" + "PK_API = 2", "written for version 2 of the plugin API, and this pk has 1"),
        (FAMILY.replace("pk_graphs", "pk_graph") % "pair", "no hook pk_graph; did you mean 'pk_graphs'?"),
        (FAMILY.replace("@pkcore.hookimpl", "") % "pair", "it registers nothing"),
        (FAMILY.replace(": pair}", ": 3}") % "pair", "must map names to factories"),
        (FAMILY % "a:b", "no spec can name its graph 'a:b'"),
        (FAMILY.replace("pk_graphs", "pk_formats") % "txt", "such as '.csv', not 'txt'"),
    ],
    ids=range(9),
)
def test_a_broken_plugin_is_named_and_harms_no_other(pk, install, source, cause):
    install("pk_broken", source)
    install("pk_sound", FAMILY % "twins")
    assert pk("graph -g twins").answers[0]["paths"] == "2"
    listed, asked, checked = pk("plugins list"), pk("graph -g pair"), pk("plugins check broken")
    assert (listed.status, asked.status, checked.status) == (0, 2, 3)
    assert all(
        "the plugin pk_broken is broken" in text and cause in text for text in (listed.err, asked.err, checked.out)
    )


def test_a_factory_that_cannot_be_imported_harms_no_other(pk, install):
    install("pk_half", FAMILY.replace(": pair}", ': pair, "gone": "no_such_module:f"}') % "pair")
    assert pk("graph -g pair").status == 0
    assert all("pk_half cannot load its graph gone" in pk(c).err for c in ("graph -g gone", "plugins list"))


def test_a_name_that_is_claimed_twice_is_not_guessed_at(pk, install):
    install("pk_first", FAMILY % "pair")
    install("pk_second", FAMILY % "pair")
    assert "the graph pair is in the plugins pk_first and pk_second" in pk("graph -g pair").err
    assert pk("graph -g experts:n=2").status == 0


def test_no_plugin_replaces_a_built_in(pk, install):
    install("pk_rival", FAMILY % "grid")
    assert "pk_graphs and pk_rival" in pk("plugins list").err and pk("plugins check rival").status == 3
    assert pk("graph -g grid:rows=3,cols=3").answers[0]["paths"] == "6"
    Path("mine.py").write_text(FAMILY % "grid")
    assert "pk_graphs and mine.py" in pk("graph -g grid:rows=3,cols=3 --plugin mine.py").err


def test_an_unused_plugin_is_not_imported(install, tmp_path, spawn):
    install("pk_slow", "import pathlib; pathlib.Path('imported').touch()" + FAMILY % "pair")
    (tmp_path / "net.v2.csv").write_text("from,to,name\ns,t,a\ns,t,b\n")
    (tmp_path / "log.2.csv").write_text("a,b\n1,0\n")
    path = {"PYTHONPATH": ":".join(sys.path)}
    for command, used in [
        ("stream -g net.v2.csv -l hedge log.2.csv", False),
        ("stream -h", False),
        ("graph -g pair", True),
    ]:
        assert spawn(command, path, cwd=tmp_path, stdout=subprocess.DEVNULL).wait() == 0
        assert (tmp_path / "imported").exists() == used


def test_a_file_is_loaded_once(pk, install, tmp_path):
    (tmp_path / "mine.py").write_text(FAMILY % "pair")
    load_file("mine.py")
    load_file(tmp_path / "mine.py")
    assert registry().files == [tmp_path / "mine.py"]
    assert pk("graph -g pair:length=2").answers[0]["paths"] == "4"


TYPED = """
from typing import Annotated, Literal
import pkcore

class Typed(pkcore.Rule):
    size: Annotated[int, "How many."]
    rate_of_decay: Annotated[float, "How fast."] | None = None
    mode: Literal["soft", "hard"] = "soft"

    def factors(self, paths, trial, prediction):
        return trial.x * (1 // self.size)

@pkcore.hookimpl
def pk_learners():
    return {"typed": Typed}
"""


def test_types_give_help_and_validation(pk, install):
    install("pk_typed", TYPED)
    assert pk("plugins list typed").out.splitlines()[1:] == [
        "  typed:size,[rate-of-decay],[mode]  (pk_typed)",
        "      size: a whole number; required. How many.",
        "      rate-of-decay: a number; optional. How fast.",
        "      mode: soft or hard; default soft.",
    ]
    for spec, message in {
        "typd": "did you mean 'typed'?",
        "typed": "typed needs size",
        "typed:size=1/2": "1/2 is not a whole number",
        "typed:size=1,mode=hart": "did you mean 'hard'?",
        "typed:size=1,rate-of-decai=1": "did you mean 'rate-of-decay'?",
    }.items():
        refused = pk(f"stream -g experts:n=2 -l {spec}")
        assert refused.status == 2 and message in refused.err


def test_a_crash_in_a_plugin_names_its_line(pk, install):
    install("pk_typed", TYPED)
    crashed = pk("stream -g experts:n=2 -l typed:size=0", [{"loss": [1, 1]}])
    assert "the plugin pk_typed failed at" in crashed.status and "line 11: ZeroDivisionError" in crashed.status


@pytest.mark.parametrize("kind", ["learner", "graph", "semiring", "backend", "loss", "format"])
def test_each_new_plugin_passes_its_checks_and_its_own_test(pk, install, tmp_path, kind):
    assert pk(f"plugins new My-{kind} --kind {kind}").status == 0
    install(f"pk_my_{kind}", Path(f"My-{kind}/pk_my_{kind}/__init__.py").read_text("utf-8"))
    assert sum(check() for check in checks(f"My-{kind}")) >= 3
    exec(Path(f"My-{kind}/tests/test_pk_my_{kind}.py").read_text("utf-8"), tests := {})
    (own,) = (test for name, test in tests.items() if name.startswith("test_") and name != "test_conformance")
    own(*[tmp_path][: own.__code__.co_argcount])


def test_a_new_plugin_overwrites_and_hides_nothing(pk):
    assert pk("plugins new json").status == 0 and Path("json/pk_json/__init__.py").exists()
    for name, cause in {
        "json": "there already",
        "hedge": "a learner called",
        "graphs": "a module",
        "../up": "no name",
    }.items():
        refused = pk(["plugins", "new", name])
        assert refused.status == 2 and cause in refused.err
    assert "install it first" in pk("plugins check json").err


def test_one_more_of_each_kind(pk, install):
    more = ["--plugin", str(Path(__file__).parent.parent / "examples/more_plugins.py")]

    def run(command, given=""):
        return pk(command.split() + more, given)

    assert pk(["plugins", "check", more[1]]).status == 0
    pairs = [{"x": [1, 1, 1, 1]}, {"x": [1, 2, 1, 1], "z": [1, 0, 0, 0]}, {"x": {"0": 1}}]
    kernels = [answer["kernel"] for answer in run("kernel -g grid:rows=2,cols=2 --backend ties", pairs).answers]
    assert kernels == [[2, 2], [3, 2], ["inf", 0]]
    assert "cannot divide" in run("graph -g experts:n=2 --backend ties").err
    total = run("graph -g experts:n=2 --backend mpfr").answers[0]["log_total"]
    assert total.startswith("0.69314718055994530941723212145")

    assert run("graph -g grid:rows=2,cols=2 -o g.edges").status == 0
    Path("t.rows").write_text("1 0 1 0 3\n")
    assert run("stream -g g.edges -l eg:eta=1,loss=pinball:tau=1/4 t.rows").answers[0]["loss"] == (3 - 1) / 4
    trials = run("simulate -g ladder:rungs=2 -l forgiving -n 3").out
    assert run("verify -g ladder:rungs=2 -l forgiving --backend mpfr", trials).status == 0
