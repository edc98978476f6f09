"""Syntax trees: sparse trials from the JSON line to the answer, and Gram matrices."""

import itertools

import numpy as np
import pytest
from sklearn.metrics.pairwise import polynomial_kernel

import pkcore
from conftest import streamer

TRIALS = 20_000


@pytest.mark.parametrize("depth", [10, 20])
def test_one_path_of_a_tree(timed, tmp_path, depth):
    random = np.random.default_rng(0)
    leaves = 2**depth + random.integers(2**depth, size=TRIALS)
    paths = ((leaves[:, None] >> np.arange(depth)) - 2).tolist()
    trials = [{"loss": {str(e): round(random.random(), 3) for e in path}} for path in paths]
    job = streamer(pkcore.Model(f"dual:tree:depth={depth}", "hedge:eta=1", missing="neutral"), trials, tmp_path)
    timed("Sparse trial, dual:tree", f"depth {depth}", job, TRIALS, "trial")


@pytest.mark.parametrize("n", [10_000, 1_000_000])
@pytest.mark.parametrize("family", ["subset", "winnow", "experts"])
def test_fifty_inputs(timed, tmp_path, family, n):
    random = np.random.default_rng(0)
    touched = random.integers(n, size=(TRIALS, 50)).tolist()
    trials = [{"loss": {str(i): round(random.random(), 3) for i in inputs}} for inputs in touched]
    job = streamer(pkcore.Model(f"{family}:n={n}", "hedge:eta=1", missing="neutral"), trials, tmp_path)
    timed(f"Sparse trial, {family}", f"n = {n:,}", job, TRIALS, "trial")


def grouped_products(x, z, size=5):
    """The subset kernel: a few inputs' 2^size features at a time."""

    def features(block):
        columns = np.ones((len(block), 1))
        for column in block.T:
            columns = np.hstack([columns, columns * column[:, None]])
        return columns

    groups = [(features(x[:, i : i + size]), features(z[:, i : i + size]).T) for i in range(0, x.shape[1], size)]
    gram = np.ones((len(x), len(z)))
    for rows, (left, right) in itertools.product(range(0, len(x), 250), groups):  # blocks that fit the cache
        gram[rows : rows + 250] *= left[rows : rows + 250] @ right
    return gram


def newton(x, z):
    """The sum over triples from the power sums. It cancels badly when one input is large."""
    p1, p2, p3 = x @ z.T, (x * x) @ (z * z).T, (x * x * x) @ (z * z * z).T
    return ((p1 * p1 - 3 * p2) * p1 + 2 * p3) / 6


GRAMS = {
    "subset:n=100": grouped_products,
    "choose:n=100,k=3": newton,
    "polynomial:n=100,degree=3": lambda x, z: polynomial_kernel(x, z, degree=3, gamma=1, coef0=1),
}


@pytest.mark.parametrize("who", ["pk", "peer"])
@pytest.mark.parametrize("spec", GRAMS)
def test_gram(timed, spec, who):
    x, z = np.random.default_rng(0).normal(0, 0.3, (2, 2000, 100))
    gram = pkcore.Kernel(spec).gram if who == "pk" else GRAMS[spec]
    result = timed(f"Gram 2000×2000, {spec}", who, lambda: gram(x, z), 1e6, None)
    np.testing.assert_allclose(result[:50], GRAMS[spec](x[:50], z), rtol=1e-9, atol=1e-11)
