"""A fitted scikit-learn decision tree as a graph and trials for `pruning`. Edge "i" leads into the tree's node i."""

from typing import Any

import numpy as np

import pkcore


def prunings(estimator: Any) -> pkcore.Graph:
    """The dual of the tree. A stem above the root lets a pruning predict with the root alone."""
    tree = estimator.tree_
    parent = np.full(tree.node_count, tree.node_count)
    inner = np.flatnonzero(tree.children_left >= 0)
    parent[tree.children_left[inner]] = parent[tree.children_right[inner]] = inner
    return pkcore.graph(pkcore.Dual(pkcore.Network.of((int(u), v, str(v)) for v, u in enumerate(parent))))


def instances(estimator: Any, X: Any) -> list[dict[str, float]]:
    """For each row of X, the `x` of its trial: what each node on its way predicts.

    That is a regressor's mean, or a binary classifier's probability of its second class.
    """
    value, classifier = estimator.tree_.value, hasattr(estimator, "classes_")
    if value.shape[1:] != (1, 2 if classifier else 1):
        raise pkcore.UsageError("the tree must have one output and, if it is a classifier, two classes")
    predictions = (value[:, 0, 1] / value[:, 0].sum(axis=1) if classifier else value[:, 0, 0]).tolist()
    ways = estimator.decision_path(X)
    return [{str(v): predictions[v] for v in way.tolist()} for way in np.split(ways.indices, ways.indptr[1:-1])]
