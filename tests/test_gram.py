"""Gram matrices against the general sweep, pair by pair."""

import pickle

import numpy as np
import pytest
from hypothesis import given

import pkcore
from oracle import expressions, networks, spelled
from pkcore import DataError, Kernel
from pkcore.kernels import gram


def check(graph, x, z, backend="float"):
    exact = Kernel(graph, backend="exact")
    want, scale = (np.array([[float(exact(f(a), f(b))) for b in z] for a in x]) for f in (np.positive, np.abs))
    assert (np.abs(Kernel(graph, backend=backend).gram(x, z).astype(float) - want) <= 1e-13 * scale).all()


def tables(graph, rows=(2, 3), size=1.0):
    random = np.random.default_rng(0)
    return [random.normal(0, size, (count, len(graph.inputs))) for count in rows]


@given(expressions())
def test_expressions(tree):
    check(graph := pkcore.graph(f"regex:{spelled(tree)}"), *tables(graph))


@given(networks())
def test_digraphs(arcs):
    check(graph := pkcore.graph(arcs, source="s", sink="t"), *tables(graph))


@pytest.mark.parametrize("backend", ["float", "log", "mp"])
@pytest.mark.parametrize(
    "spec",
    [
        "subset:n=9",
        "choose:n=9,k=3",
        "choose:n=2,k=0",
        "dual:tree:depth=2,arity=9",
        "tree:depth=2,arity=9",
        "regex:(a b*)*",
    ],
)
def test_families(spec, backend):
    check(graph := pkcore.graph(spec), *tables(graph, size=0.4), backend)


def test_threads_and_tiles():
    x, z = tables(graph := pkcore.graph("polynomial:n=20,degree=5"), rows=(301, 700))
    np.testing.assert_allclose(Kernel(graph)(x, z), (1 + x @ z.T) ** 5, rtol=1e-9, atol=1e-12)


def test_values_beyond_doubles_on_the_way_do_no_harm():
    x = np.array([[1e-200, 1e-200, 1e200, 1e200, 1], [1e200, 1e200, 1e-200, 1e-200, 0], [1, 1, 1, 1, 1]])
    check(graph := pkcore.graph("regex:a b c d + e"), x, np.ones((2, 5)))
    with pytest.raises(DataError, match="too large"):
        Kernel(graph).gram(np.full((1, 5), 1e100))


def test_as_the_kernel_of_a_support_vector_machine():
    from sklearn.base import clone
    from sklearn.svm import SVC

    x = np.random.default_rng(0).choice([-1.0, 1.0], (200, 4))
    y = x[:, 0] * x[:, 2] * x[:, 3]  # a parity, which no linear rule fits
    machine = clone(SVC(kernel=Kernel("subset:n=4"))).fit(x[:150], y[:150])
    assert pickle.loads(pickle.dumps(machine)).score(x[150:], y[150:]) == 1


@pytest.mark.parametrize(
    "spec", ["choose:n=12,k=2", "choose:n=12,k=3", "subset:n=12", "regex:(a+b+c+d+e+f+g+h)(i+j+k)l"]
)
def test_lopsided_and_extreme_rows_in_any_block(spec, monkeypatch):
    monkeypatch.setattr(gram, "PAIRS_AT_ONCE", 1)
    monkeypatch.setattr(gram, "SUMS_AT_ONCE", 33 * 131)
    x, z = map(np.abs, tables(graph := pkcore.graph(spec), rows=(40, 131)))
    x[0, 0], x[1, 2:] = 1e12, 0
    x[35] = [1e-200, 0, 0, 0, 0, 0, 0, 0, 1e-200, 0, 0, 1e200]  # too small on the way
    if "k=3" in spec or "regex" in spec:
        x[32] = [1e200, 0, 0, 0, 0, 0, 0, 0, 1e200, 0, 0, 1e-200]
    kernel = Kernel(graph)
    want = kernel.pairs(np.repeat(x, 131, axis=0), np.tile(z, (40, 1))).reshape(40, 131)
    np.testing.assert_allclose(kernel.gram(x, z), want, rtol=1e-13)
    np.testing.assert_allclose(kernel.gram(z, x[:3]), want[:3].T, rtol=1e-13)
    assert kernel.gram(x[:0], z).shape == (0, 131)


@pytest.mark.parametrize("spec", ["subset:n=3", "choose:n=3,k=2"])
def test_a_shortcut_does_not_outlive_its_family(spec):
    for graph in (pkcore.graph("dual:subset:n=3"), pkcore.graph(spec, max_hops=3), pkcore.graph(spec, inputs="abc")):
        check(graph, *tables(graph))


def test_a_union_that_is_used_twice_is_one_matrix_product():
    assert len(Kernel("polynomial:n=20,degree=3").plain.program.unions) == 1


def test_a_long_subset_kernel_is_trusted_unless_it_underflowed_on_the_way():
    x, z = tables(graph := pkcore.graph("subset:n=1000"), size=0.3)
    assert not len(Kernel(graph).plain(x, z)[1])
    x[0], z[0] = [-0.9] * 400 + [9] * 400 + [1e-9] * 200, 1  # down to 1e-400, and back
    assert Kernel(graph).gram(x, z)[0, 0] == pytest.approx(1 + 200e-9, rel=1e-10)
