"""The estimators under their libraries' own checks, and against the models that they wrap."""

import numpy as np
import pandas as pd
import pytest
from river import checks, evaluate, metrics, multiclass
from scipy import sparse
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.utils.estimator_checks import check_estimator

from pk_adapters import river, sklearn
from pkcore import DataError, Model, UsageError

RANDOM = np.random.default_rng(0)
X = RANDOM.random((60, 4))
Y = X @ [0.5, 0, 0.5, 0]
NAMES = list("abcd")
ROWS = pd.DataFrame(X, columns=NAMES).to_dict("records")


@pytest.fixture(autouse=True)
def interpreted(request, monkeypatch):
    """Only the perceptron, over the libraries' data, has enough work to repay the compiler."""
    if "PathClassifier" not in request.node.name:
        monkeypatch.setenv("PK_COMPILE", "never")


@pytest.mark.parametrize("name", sklearn.__all__)
def test_the_checks_of_scikit_learn(name):
    results = check_estimator(getattr(sklearn, name)(), on_skip=None)
    assert {result["check_name"] for result in results if result["status"] != "passed"} <= {"check_array_api_input"}


@pytest.mark.parametrize("name", river.__all__)
def test_the_checks_of_river(name):
    checks.check_estimator(getattr(river, name)(n=6 if name == "PathRegressor" else 9))  # its data's features


def test_pieces_of_any_form_equal_one_fit_and_the_model():
    model, pieces = Model("experts:n=4", "eg"), sklearn.PathRegressor()
    model.learn_many(x=X, y=Y)
    pieces.partial_fit(X[:7], Y[:7]).partial_fit(sparse.coo_array(X[7:]), Y[7:])
    whole = sklearn.PathRegressor().fit(X[:9], -Y[:9]).fit(X, Y)
    want = X @ list(model.marginals().values())
    assert pieces.predict(X) == pytest.approx(want) and whole.predict(X) == pytest.approx(want)
    assert whole.score(X, Y) > 0.9


def test_columns_go_by_name():
    frame = pd.DataFrame(X, columns=NAMES)
    model = Model("regex:c+(d+b)a", "eg:eta=1")
    model.learn_many(x=frame, y=Y)
    assert sklearn.PathRegressor("regex:c+(d+b)a", "eg:eta=1").fit(frame, Y).model_.weights() == model.weights()
    assert list(sklearn.PathRegressor().fit(frame, Y).model_.marginals()) == NAMES
    with pytest.raises(DataError, match="no input 'a'"):
        sklearn.PathRegressor("regex:c+(d+b)e").fit(frame, Y)


def test_a_search_finds_the_kernel_that_a_parity_needs():
    x = np.random.default_rng(0).choice([-1, 1], (80, 3))
    graphs = ["experts:n={n}", "subset:n={n}"]
    search = GridSearchCV(sklearn.PathClassifier(passes=2), {"graph": graphs}, cv=2)
    search.fit(x, np.where(x.prod(axis=1) > 0, "even", "odd"))
    assert (search.best_params_["graph"], search.best_score_) == ("subset:n={n}", 1)


@pytest.mark.parametrize("learner", ["winnow", "beg:eta=1"])
def test_a_rule_from_counts(learner):
    counts = np.random.default_rng(0).poisson(0.3, (150, 8))
    y = counts[:, 2] + counts[:, 5] > 0
    assert (
        sklearn.RuleClassifier(learner).fit(sparse.csr_array(counts[:120]), y[:120]).score(counts[120:], y[120:]) == 1
    )
    stream = [({f"word{i}": count for i, count in enumerate(row)}, y_t) for row, y_t in zip(counts, y, strict=True)]
    assert evaluate.progressive_val_score(stream, river.RuleClassifier(learner, n=8), metrics.Accuracy()).get() > 0.85


def test_probabilities_only_where_there_are_any():
    assert not hasattr(sklearn.PathClassifier(), "predict_proba")
    logistic = ("experts:n={n}", "eg:eta=1,loss=logistic")
    fitted, streamed = sklearn.PathClassifier(*logistic).fit(X, Y > 0.5), river.PathClassifier(*logistic, n=4)
    for row, y in zip(ROWS, Y, strict=True):
        streamed.learn_one(row, y > 0.5)
    p = 1 / (1 + np.exp(-X[0] @ list(fitted.model_.marginals().values())))
    assert fitted.predict_proba(X[:1])[0] == pytest.approx([1 - p, p])
    assert streamed.predict_proba_one(ROWS[0]) == pytest.approx({False: 1 - p, True: p})


@pytest.mark.parametrize("learner", ["eg:eta=1", "eg"])
def test_progressive_validation_is_the_models_own_loss(learner):
    loss = Model("experts:n=4", learner).learn_many(x=X, y=Y)["loss"].mean()
    score = evaluate.progressive_val_score(
        zip(ROWS, Y, strict=True), river.PathRegressor(learner=learner), metrics.MSE()
    )
    assert score.get() == pytest.approx(loss, rel=1e-9 if "eta" in learner else 0.5)  # its rate depends on n


def test_forecasters_come_and_go():
    blend = river.PathRegressor(learner="eg:eta=1")
    blend.learn_one({"a": 0, "b": 1}, 1)
    assert blend.predict_one({"b": 7, "a": None}) == pytest.approx(7)
    assert blend.predict_one({"a": 0, "b": 1}) == pytest.approx(1 / (1 + np.exp(-1)))
    assert blend.predict_one({"a": 0, "new": 1}) == pytest.approx(1 / (1 + np.exp(-0.5)))


def test_a_kernel_regressor_counts_a_left_out_feature_as_zero():
    regressor = river.PathRegressor("subset:n={n}", "gd:eta=1/2", n=4)
    regressor.learn_one({"a": 2}, 1)
    assert (regressor.predict_one({"a": 3, "b": 5}), regressor.predict_one({})) == (7, 1)


def test_learners_that_only_decide_serve_in_multiclass_wrappers():
    x, y = np.eye(3)[[0, 1, 2] * 4], ["a", "b", "c"] * 4
    assert OneVsRestClassifier(sklearn.RuleClassifier()).fit(x, y).score(x, y) == 1
    streamed = multiclass.OneVsRestClassifier(river.RuleClassifier(n=3))
    for row, label in zip(x, y, strict=True):
        streamed.learn_one(dict(enumerate(row)), label)
    assert [streamed.predict_one({i: 1}) for i in range(3)] == y[:3]


def test_an_expression_with_n_takes_columns_by_name():
    frame = pd.DataFrame(X, columns=NAMES[::-1])
    fitted = (sklearn.PathRegressor(f"regex:(a+b)^{n} (c+d)", "eg:eta=1").fit(frame, Y) for n in ("{n}", 4))
    assert next(fitted).model_.marginals() == next(fitted).model_.marginals()


def test_a_regressor_takes_a_boolean_target():
    assert sklearn.PathRegressor().fit([[1]], [True]).model_.summary().loss == pytest.approx(0)
    (streamed := river.PathRegressor(n=1)).learn_one({"a": 1}, True)
    assert streamed.model.summary().loss == pytest.approx(0)


def test_a_fit_that_fails_leaves_no_model():
    rules = sklearn.RuleClassifier(binarize=None)
    with pytest.raises(DataError, match="outside"):
        rules.fit([[0], [1], [2]], [0, 1, 1])
    with pytest.raises(NotFittedError):
        rules.predict([[0]])


def test_what_is_refused():
    with pytest.raises(UsageError, match="does not suit"):
        sklearn.PathRegressor(learner="hedge").fit(X, Y)
    with pytest.raises(UsageError, match="does not suit"):
        river.PathClassifier(learner="eg:eta=1")
    with pytest.raises(DataError, match="4 features, but the graph has 3"):
        sklearn.PathRegressor("experts:n=3").fit(X, Y)
    with pytest.raises(DataError, match="not among the classes"):
        sklearn.RuleClassifier().partial_fit(X[:1], ["b"], classes=["a", "b"]).partial_fit(X[:1], ["c"])
    with pytest.raises(DataError, match="not a number"):
        river.RuleClassifier(n=4).learn_one({"a": "red"}, True)
    with pytest.raises(DataError, match="finite"):
        river.RuleClassifier(n=4).learn_one({"a": np.nan}, True)
