"""Estimators for scikit-learn. `partial_fit` runs a trial for each row, in order, and `fit` first starts afresh."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets, unique_labels
from sklearn.utils.validation import check_is_fitted, validate_data

import pkcore
from pk_adapters.common import BLEND, QUADRATIC, is_template, rule_graph, suited
from pkcore import Array, DataError, Graph, Model, UsageError

__all__ = ["PathClassifier", "PathRegressor", "RuleClassifier"]


class Estimator(BaseEstimator):  # type: ignore[misc]
    """After fitting, `model_` is the `pkcore.Model`."""

    _outcome: str

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def _graph(self) -> Any:
        return self.graph

    def _new_model(self, n: int, names: Sequence[str] | None = None) -> Model:
        graph = self._graph()
        if is_template(graph):
            graph = pkcore.graph(spec := graph.replace("{n}", str(n)))
            if names and is_numbered(graph) and len(graph.inputs) == n:
                graph = pkcore.graph(spec, inputs=names)
        return suited(Model(graph, self.learner), self._outcome)

    def _forget(self) -> None:
        if hasattr(self, "model_"):
            del self.model_

    def _start(self) -> None:
        """A graph with named inputs takes the columns of those names. Otherwise they go by position."""
        names = self.feature_names_in_.tolist() if hasattr(self, "feature_names_in_") else None
        model, self._order = self._new_model(self.n_features_in_, names), None
        inputs = model.graph.inputs
        if len(inputs) != self.n_features_in_:
            raise DataError(f"X has {self.n_features_in_:,} features, but the graph has {len(inputs):,} inputs")
        if names and list(inputs) != names and not is_numbered(model.graph):
            self._order = np.argsort(inputs.positions(names))
        self.model_ = model

    def _x(self, X: Any) -> Any:
        return X if self._order is None else X[:, self._order]

    def _y(self, y: Array, classes: Any) -> Array:
        return y.astype(float)

    def _learn(self, X: Any, y: Any, classes: Any = None, passes: int = 1) -> Self:
        first = not hasattr(self, "model_")
        X, y = validate_data(self, X, y, accept_sparse="csr", reset=first, y_numeric=self._outcome == "real")
        y = self._y(y, classes)
        if first:
            self._start()
        x = self._x(X)
        for _ in range(passes):
            self.model_.learn_many(x=x, y=y, emit=())
        return self

    def fit(self, X: Any, y: Any) -> Self:
        """If this fails, the estimator is left unfitted."""
        if not isinstance(self.passes, int | np.integer) or self.passes < 1:
            raise UsageError(f"passes must be a whole number of at least 1, not {self.passes!r}")
        self._forget()
        try:
            return self._learn(X, y, passes=int(self.passes))
        except BaseException:
            self._forget()
            raise

    def _predictions(self, X: Any) -> Array:
        check_is_fitted(self)
        x = self._x(validate_data(self, X, accept_sparse="csr", reset=False))
        return self.model_.predict_many(x=x).astype(float)


def is_numbered(graph: Graph) -> bool:
    return all(name == str(i) for i, name in enumerate(graph.inputs))


class PathRegressor(RegressorMixin, Estimator):  # type: ignore[misc]
    """A learner that predicts a number from x. By default it blends the columns, as forecasts of y.

    `graph` is whatever `pkcore.graph` takes; in a spec, {n} is the number of features. `fit` makes `passes` passes.
    """

    _outcome = "real"

    def __init__(self, graph: Any = BLEND, learner: Any = "eg", *, passes: int = 1) -> None:
        self.graph, self.learner, self.passes = graph, learner, passes

    def partial_fit(self, X: Any, y: Any) -> Self:
        return self._learn(X, y)

    def predict(self, X: Any) -> Array:
        return self._predictions(X)


class Classifier(ClassifierMixin, Estimator):  # type: ignore[misc]
    """Of two classes. The second in `classes_` is the learner's y = 1."""

    _outcome = "binary"

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> Self:
        """The first call needs `classes`, unless both occur in its `y`."""
        return self._learn(X, y, classes)

    def _y(self, y: Array, classes: Any) -> Array:
        check_classification_targets(y)
        if not hasattr(self, "model_"):
            found = unique_labels(y if classes is None else classes)
            if len(found) > 2:
                raise DataError(f"Only binary classification is supported. There are {len(found):,} classes.")
            if len(found) < 2:
                raise DataError("there is only one class, and two are needed; partial_fit can be given `classes`")
            self.classes_ = found
        elif classes is not None and not np.array_equal(unique_labels(classes), self.classes_):
            raise DataError(f"classes must stay {self.classes_.tolist()}")
        if not (known := np.isin(y, self.classes_)).all():
            raise DataError(f"y holds {y[~known][0]}, which is not among the classes {self.classes_.tolist()}")
        return np.asarray(y == self.classes_[1])

    def predict(self, X: Any) -> Array:
        second = self._predictions(X) >= 0.5
        return np.asarray(self.classes_[second.astype(int)])

    def _decides(self) -> bool:
        return (self.model_ if hasattr(self, "model_") else self._new_model(100)).fields.decides

    @available_if(_decides)  # type: ignore[untyped-decorator]
    def decision_function(self, X: Any) -> Array:
        """1 or −1, for a learner that only decides. Multiclass wrappers and scorers need this or probabilities."""
        return np.where(self._predictions(X) >= 0.5, 1.0, -1.0)

    @available_if(lambda self: not self._decides())  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Array:
        """Only for a learner that predicts a probability, such as eg:loss=logistic."""
        p = self._predictions(X)
        return np.stack([1 - p, p], axis=1)


class PathClassifier(Classifier):
    """A learner that predicts one of two classes from x. By default it is the perceptron with a quadratic kernel.

    `graph` is whatever `pkcore.graph` takes; in a spec, {n} is the number of features. `fit` makes `passes` passes.
    """

    def __init__(self, graph: Any = QUADRATIC, learner: Any = "perceptron", *, passes: int = 1) -> None:
        self.graph, self.learner, self.passes = graph, learner, passes


class RuleClassifier(Classifier):
    """Learns a disjunction of the features that exceed `binarize`. With None they go in as they are, in [0, 1]."""

    def __init__(self, learner: str = "winnow", *, binarize: float | None = 0.0, passes: int = 1) -> None:
        self.learner, self.binarize, self.passes = learner, binarize, passes

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # on the blobs of scikit-learn's checks, which no disjunction separates
        return tags

    def _graph(self) -> str:
        return rule_graph(self.learner)

    def _x(self, X: Any) -> Any:
        return X if self.binarize is None else self.binarize < X
