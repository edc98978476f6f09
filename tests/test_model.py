"""The Python API."""

from pathlib import Path

import numpy as np
import pytest

import pkcore
from pkcore import DataError, Model, UsageError, backend, described

GRID = "grid:rows=2,cols=2"


def test_one_at_a_time_equals_many_at_once():
    loss = np.random.default_rng(0).random((5, 4))
    single, many = Model(GRID, "hedge"), Model(GRID, "hedge")
    answers = [single.learn(loss=row) for row in loss]
    columns = many.learn_many(loss=np.asfortranarray(loss), emit=["loss", "path", "weights"])
    assert columns["loss"].tolist() == [a["loss"] for a in answers]
    assert columns["path"] == [a["path"] for a in answers]
    assert columns["weights"].tolist() == [list(a["weights"].values()) for a in answers]


def test_predict_shows_the_next_path_and_changes_nothing():
    model = Model("grid:rows=5,cols=5", "bayes")
    for t in range(1, 5):
        predicted, answer = model.predict(), model.learn(factor=np.ones(40))
        assert (answer["t"], predicted) == (t, {"path": answer["path"]})


@pytest.mark.parametrize("row", [[1, 2, 3], [1, 2, 3, True], [1, 2, 3, np.nan], [1, 2, 3, 10**400], None, {"9": 1}])
def test_a_bad_row_is_named_and_the_rows_before_it_are_learned(row):
    model = Model(GRID, "hedge:eta=1")
    with pytest.raises(DataError, match="row 2: "):
        model.learn_many(loss=[[0] * 4, {0: 1, 1: 0, 2: 0, 3: 0}, row, [0] * 4])
    assert model.summary().trials == 2


@pytest.mark.parametrize("loss", [np.ones((2, 3)), np.ones(4), np.ones((2, 4), bool), np.full((2, 4), np.inf)])
def test_arrays_of_the_wrong_shape_or_kind(loss):
    with pytest.raises(DataError, match="row 0: "):
        Model(GRID, "hedge:eta=1").learn_many(loss=loss)


def test_reprs_are_short_whatever_the_size():
    model = Model("subset:n=2000", "hedge:eta=1", backend="mp", missing="neutral")
    model.learn(loss={}, key="a", emit="loss")
    assert repr(model) == "<Model: hedge:eta=1 in mp, 1 key; syntax tree: 2000 edges, 2000 inputs>"
    parts = model.graph.inputs, model.summary(), backend("interval"), *map(described, ["dual:subset:n=99", GRID])
    assert all(len(text) < 100 and " at 0x" not in text for text in map(repr, parts))


def test_what_cannot_be_read_is_refused_with_the_reason():
    with pytest.raises(UsageError, match="at least 1"):
        Model(GRID, "hedge").top(0)
    with pytest.raises(UsageError, match="a mix"):
        Model(GRID, "hedge").entropy()


def test_the_manual_lists_every_everyday_name():
    table = (Path(__file__).parent.parent / "docs/python.md").read_text("utf-8").partition("## Graphs")[0]
    assert [name for name in dir(pkcore) if f"`{name}`" not in table or not getattr(pkcore, name)] == []
