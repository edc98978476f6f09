"""Plugins that are found through their entry points, as a stranger's are."""

import pytest

from pkcore.registry import load_file, registry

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

    yield plugin
    registry.cache_clear()


def test_a_family_is_listed_and_runs(pk, install):
    install("pk_pairs", FAMILY % "pair")
    assert "pair:[length]  (pk_pairs)\n      Two chains side by side." in pk("plugins list").out
    assert pk("graph -g pair:length=5").answers[0]["paths"] == "32"


def test_a_broken_plugin_is_named_and_harms_no_other(pk, install):
    install("pk_broken", "raise ImportError('no such thing')")
    assert pk("graph -g experts:n=2").status == 0
    assert "pk_broken is broken" in pk("plugins list").err


def test_a_name_that_is_claimed_twice_is_not_guessed_at(pk, install):
    install("pk_rival", FAMILY % "grid")
    install("pk_first", FAMILY % "pair")
    install("pk_second", FAMILY % "pair")
    assert "pk_first and pk_second" in pk("graph -g pair").err
    assert pk("graph -g experts:n=2").status == 0


def test_a_file_is_loaded_once(pk, install, tmp_path):
    (tmp_path / "mine.py").write_text(FAMILY % "pair")
    load_file("mine.py")
    load_file(tmp_path / "mine.py")
    assert registry().files == [tmp_path / "mine.py"]
    assert pk("graph -g pair:length=2").answers[0]["paths"] == "4"
