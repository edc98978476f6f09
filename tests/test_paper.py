"""The map from the paper to the code cites only what exists, and its departures that no other test shows."""

import ast
import re
from pathlib import Path

import pytest

from pkcore import Model, UsageError

ROOT = Path(__file__).parent.parent


def missing(text):
    for file, name in re.findall(r"`([\w/]+\.py)(?:::(\w+))?`", text):
        if not (ROOT / file).is_file():
            yield file
        elif name:
            nodes = ast.walk(ast.parse((ROOT / file).read_text("utf-8")))
            if name not in {node.name for node in nodes if isinstance(node, ast.FunctionDef | ast.ClassDef)}:
                yield f"{file}::{name}"


def test_every_file_and_name_exists():
    text = (ROOT / "docs/paper.md").read_text("utf-8")
    assert text.count(".py") == len(re.findall(r"`[\w/]+\.py(?:::\w+)?`", text)) > 0
    assert not list(missing(text))
    assert len(list(missing("`pkcore/gone.py`, `pkcore/model.py::gone`, `pkcore/model.py::learn`"))) == 2


def test_a_loop_costs_its_expected_count():
    """Half of the walks use the loop, which is what (5.2) would charge. On average they take it once."""
    model = Model([("s", "u", "in"), ("u", "u", "loop"), ("u", "t", "out")], "hedge:eta=1")
    assert model.learn(loss={"in": 0, "loop": 1, "out": 0})["loss"] == pytest.approx(1)


def test_beta_must_be_positive():
    with pytest.raises(UsageError, match="beta"):
        Model("experts:n=2", "hedge:beta=0")
