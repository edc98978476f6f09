"""Arrays, sparse matrices and data frames give what the same trials give one by one, as plain lists and objects."""

import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

import pkcore
from pkcore import DataError, Kernel, Model, UsageError

GRAPH = "regex:a+(b+c)d"
NAMES = list("abcd")
X = np.array([[1, 0, 0.5, 0], [0, 0, 0, 0], [0.25, 1, 1, 0.5], [0, 1, 0, 0], [1, 0, 0, 1]])


@pytest.fixture(autouse=True)
def interpreted(monkeypatch):
    monkeypatch.setenv("PK_COMPILE", "never")


def shuffled(x):
    return {name: x[:, NAMES.index(name)] for name in "cadb"}


def stored_twice(x):
    half = sparse.csr_array(x / 2)
    return sparse.csr_array((half.data.repeat(2), half.indices.repeat(2), 2 * half.indptr), x.shape)


FORMS = {
    "float32": lambda x: np.asfortranarray(x, np.float32),
    "matrix": lambda x: x.view(np.matrix),
    "csr": sparse.csr_matrix,
    "csc": sparse.csc_array,
    "dok": sparse.dok_array,
    "stored twice": stored_twice,
    "pandas": lambda x: pd.DataFrame(shuffled(x), index=range(len(x), 0, -1)),
    "nullable": lambda x: pd.DataFrame(shuffled(x)).convert_dtypes(),
    "polars": lambda x: pl.DataFrame(shuffled(x)),
    "records": lambda x: pd.DataFrame(shuffled(x)).to_records(index=False),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("learner", "field", "settings"),
    [
        ("hedge:eta=1", "loss", {}),
        ("hedge:eta=1", "loss", {"missing": "last"}),  # a sparse matrix's zeros are values, and not gaps
        ("hedge:eta=1", "loss", {"backend": "mp"}),
        ("eg:eta=1", "x", {}),
    ],
)
def test_every_form_of_table(form, learner, field, settings):
    single, many = (Model(GRAPH, learner, **settings) for _ in range(2))
    y = [0.5, 0, 1, 1, 0.25]
    want = [
        single.learn(**{field: row}, **{"y": y_t} if field == "x" else {})["loss"]
        for row, y_t in zip(X.tolist(), y, strict=True)
    ]
    got = many.learn_many(**{field: FORMS[form](X)}, **{"y": pd.Series(y)} if field == "x" else {})["loss"]
    assert got.astype(float) == pytest.approx(list(map(float, want)), rel=1e-14)
    assert list(map(float, many.weights().values())) == pytest.approx(list(map(float, single.weights().values())))


@pytest.mark.parametrize("form", FORMS)
def test_gram_matrices(form):
    a, b, c, d = (X[:, None] * X[None, :3]).transpose(2, 0, 1)
    assert Kernel(GRAPH).gram(FORMS[form](X), FORMS[form](X[:3])).tolist() == (a + (b + c) * d).tolist()


def test_a_sparse_matrix_of_factors_has_zeros():
    model = Model("experts:n=2", "bayes", missing="neutral")
    model.learn_many(factor=sparse.csr_array([[0, 0.5]]))
    assert model.weights() == {"0": 0, "1": 1}


def test_a_sparse_matrix_is_never_spread_out():
    x = sparse.csr_array((np.ones(3, bool), ([0, 1, 499], [7, 7, 7])), (500, 2000))
    model = Model("winnow:n=2000", "winnow:alpha=2,start=1/4,threshold=1")
    assert model.learn_many(x=x[:3], y=[1, 1, 0])["prediction"].tolist() == [0, 0, 0]
    tracemalloc.start()
    on = np.flatnonzero(model.predict_many(x=x))
    peak, _ = tracemalloc.get_traced_memory()[1], tracemalloc.stop()
    assert on.tolist() == [0, 1, 499] and peak < 500 * 2000


@pytest.mark.parametrize(
    "row",
    [
        sparse.csr_matrix(X[2]),
        sparse.coo_array(X[2]),
        pd.DataFrame(shuffled(X)).iloc[2],
        pd.DataFrame(shuffled(X)).iloc[2:3],
        pl.DataFrame(shuffled(X))[2],
        pl.Series(X[2]),
        X[2:3],
    ],
)
def test_a_single_row(row):
    assert Model(GRAPH, "hedge:eta=1").learn(loss=row)["loss"] == pytest.approx((0.25 + 1.5 + 1.5) / 3)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, lambda c: pd.DataFrame(c).convert_dtypes(), dict])
@pytest.mark.parametrize("missing", ["neutral", "last", "unavailable", None])
def test_an_empty_cell_is_a_left_out_input(frame, missing):
    table = frame({"d": [1.0, 2.0], "c": [0.5, None], "b": [1, 3], "a": [0, 1]})
    single, many = (Model(GRAPH, "hedge:eta=1", missing=missing) for _ in range(2))
    single.learn(loss=[0, 1, 0.5, 1])
    if missing:
        assert many.learn_many(loss=table)["loss"][1] == single.learn(loss={"a": 1, "b": 3, "d": 2})["loss"]
    else:
        with pytest.raises(DataError, match="row 1: loss has an empty cell in the column 'c'"):
            many.learn_many(loss=table)
    assert many.weights() == single.weights()


def test_exact_numbers_in_a_frame():
    frame = pd.DataFrame({"a": [2**60 + 1], "b": [0.1], "c": ["1/3"], "d": [3]})
    assert Kernel(GRAPH, backend="exact").gram(frame, [[1] * 4])[0, 0] * 10 == 10 * (2**60 + 1) + 13


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_boolean_columns_and_open_names(frame):
    x = frame({"spam": [True, False, True], "ham": [0.0, 1.0, 0.0]})
    model = Model("winnow:n=4", "winnow:alpha=2,start=1/2,threshold=1", open_names=True)
    assert model.learn_many(x=x, y=frame({"y": [True, False, True]}))["prediction"].tolist() == [0, 0, 1]
    assert model.marginals()["spam"] == 2 * model.marginals()["ham"]


def damaged():
    matrix = sparse.csr_array(X)
    matrix.indices[0] = 99
    return matrix


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (pd.DataFrame(X, columns=list("abce")), "no input 'e'"),
        (pl.DataFrame(shuffled(X)).drop("b"), "leaves out b"),
        (pd.DataFrame(X, columns=list("abca")), "same name"),
        (pd.DataFrame(shuffled(X)).assign(a="fast"), "fast"),
        ({"a": [1, 2], "b": [1]}, "of one length"),
        (sparse.csr_array(X[:, :3]), "has 3 values"),
        (sparse.csr_array(X * np.nan), "not a finite"),
        (damaged(), "damaged"),
        (np.ma.masked_equal(X, 1), "not a finite"),
        (pl.DataFrame(shuffled(X)).with_columns(a=pl.duration(seconds=1)), "durations"),
        (X.astype(int).astype("m8[s]"), "duration"),
        (pl.DataFrame(shuffled(X)).lazy(), "a row for each trial"),
        (1.5, "a row for each trial"),
    ],
)
def test_bad_tables(table, message):
    model = Model(GRAPH, "hedge:eta=1")
    with pytest.raises(DataError, match=message):
        model.learn_many(loss=table)
    assert model.summary().trials == 0


def test_named_columns_on_a_numbered_family():
    frame = pd.DataFrame(shuffled(X))
    with pytest.raises(DataError, match="inputs=columns"):
        Kernel("subset:n=4")(frame)
    assert Kernel(pkcore.graph("subset:n=4", inputs=frame.columns))(frame)[0, 0] == 2.5


def test_keys_for_many_rows():
    model = Model(GRAPH, "eg:eta=1")
    model.learn_many(x=X, y=np.ones(5), key="fives")
    model.learn_many(x=X, y=np.ones(5), key=pl.Series([1, 2, 1, 1, 2]))
    assert {key: model.summary(key).trials for key in model.keys()} == {"fives": 5, 1: 3, 2: 2}  # noqa: SIM118
    with pytest.raises(DataError, match="x has 5 and y has 5 and key has 2"):
        model.learn_many(x=X, y=np.ones(5), key=[1, 2])
    with pytest.raises(UsageError, match="one key"):
        model.predict_many(x=X, key=[1, 2, 1, 1, 2])
    assert model.predict_many(x=X, key=1).tolist() == [model.predict(x=x, key=1)["prediction"] for x in X]
    assert model.summary().trials == 10


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_a_frame_of_edges(frame):
    edges = {"Source": list("ssa"), "Target": list("tat"), "name": ["direct", None, None], "prior": [0.25, 0.75, 1.0]}
    assert Model(frame(edges), "bayes").weights() == {"direct": 0.25, "s->a": 0.75, "a->t": 1}
    with pytest.raises(DataError, match="columns from and to"):
        pkcore.graph(frame({"tail": ["s"], "head": ["t"]}))


def test_tables_in_the_wrong_field():
    model, ones = Model("winnow:n=2", "winnow:alpha=2,threshold=1", backend="exact"), pd.DataFrame([[True, 0.5]] * 2)
    with pytest.raises(DataError, match="is x"):
        model.learn_many(on=ones.astype(int), y=[0, 1])
    with pytest.raises(DataError, match="one number for each trial"):
        model.learn_many(x=ones, y=np.eye(2))
    assert model.predict_many(x=ones).tolist() == [0, 0]  # 1/2 + 1/4 is below the threshold


def test_kernels_of_pairs():
    assert Kernel(GRAPH).pairs(FORMS["polars"](X), FORMS["csr"](X)).tolist() == Kernel(GRAPH)(X).diagonal().tolist()
    with pytest.raises(DataError, match="5 rows, and z has 2"):
        Kernel(GRAPH).pairs(X, X[:2])
