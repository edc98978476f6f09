"""Reading files: a grid of a million edges in each format, and tables of trials. Times are CPU times."""

import csv
import time
from functools import cache

import numpy as np
import orjson
import pytest

import pkcore
from pkcore.stream.sources import Source
from pkcore.stream.trials import TrialStream

# The first of each only loads the compiled code.
SIDES = 224, 224, 708  # 100,000 and 1,000,000 edges
ROWS = 20_000, 20_000, 200_000


def seconds(job):
    start = time.process_time()
    job()
    return time.process_time() - start


@cache
def grid(side, priors):
    pairs = [
        (v, v + step)
        for v in range(side**2)
        for step in (1, side)
        if v + step < side**2 and (step > 1 or (v + 1) % side)
    ]
    weights = np.random.default_rng(0).random(len(pairs)).round(9).tolist()
    return [(f"v{u}", f"v{v}", *[w] * priors) for (u, v), w in zip(pairs, weights, strict=True)]


def lines(pattern, rows):
    return "".join(pattern.format(*row) for row in rows)


def graph_text(ending, edges):
    def each(before, prior, after):
        return lines(before + prior * (len(edges[0]) > 2) + after + "\n", edges)

    match ending:
        case ".csv":
            return f"from,to{',prior' * (len(edges[0]) > 2)}\n" + each("{0},{1}", ",{2}", "")
        case ".json":
            return '{"edges":[' + each('{{"from":"{0}","to":"{1}"', ',"prior":{2}', "}},")[:-2] + "]}"
        case ".fst.txt":
            return each("{0} {1} {0} {0}", " {2}", "").replace("v", "") + f"{edges[-1][1][1:]}\n"
        case ".dot":
            return "digraph {\n" + each("{0} -> {1}", ' [prior="{2}"]', ";") + "}"
        case ".gml":
            return "graph [ directed 1\n" + each('edge [ source "{0}" target "{1}"', " prior {2:.9f}", " ]") + "]"
    body = each('<edge source="{0}" target="{1}">', '<data key="p">{2}</data>', "</edge>")
    return f'<graphml><key id="p" for="edge" attr.name="prior"/><graph edgedefault="directed">{body}</graph></graphml>'


@pytest.mark.parametrize("priors", [False, True], ids=["plain", "priors"])
@pytest.mark.parametrize("ending", [".csv", ".json", ".fst.txt", ".dot", ".gml", ".graphml"])
def test_graphs(ending, priors, tmp_path, note):
    """From the file to a model that is ready for its first trial."""
    for side in SIDES:
        (file := tmp_path / f"grid{ending}").write_text(graph_text(ending, edges := grid(side, priors)))
        cost = seconds(lambda: pkcore.Model(file, "bayes"))
        row = f"load {ending}{' with priors' * priors}"
        note(row, "pk" if side == SIDES[-1] else "a tenth of the size", cost * 1e9 / len(edges), "ns per edge")


@pytest.mark.parametrize("ending", [".csv", ".json", ".fst.txt", ".dot"])
def test_weights(ending, tmp_path, note):
    for side in SIDES:
        model = pkcore.Model(f"grid:rows={side},cols={side}", "bayes")
        model.learn(factor=1 + np.random.default_rng(0).random(count := len(model.graph.inputs)) / 100, emit=["loss"])
        cost = seconds(lambda: pkcore.write(model, tmp_path / f"weights{ending}"))  # noqa: B023
        note(f"write {ending}", "pk" if side == SIDES[-1] else "a tenth of the size", cost * 1e9 / count, "ns per edge")


def table(file, count):
    values = np.random.default_rng(0).random((count, 51)).round(6)
    file.write_text(
        ",".join(f"x{i}" for i in range(50))
        + ",y\n"
        + "".join(orjson.dumps(row).decode()[1:-1] + "\n" for row in values.tolist())
    )
    return pkcore.Model("experts:n=50", "eg:eta=1"), lambda: [
        list(map(float, row)) for row in csv.reader(file.read_text().splitlines()[1:])
    ]


def sparse(value):
    def make(file, count):
        from sklearn.datasets import load_svmlight_file

        indices = np.random.default_rng(0).integers(1, 2000, (count, 50)).cumsum(axis=1)
        file.write_text(lines("1" + f" {{}}:{value}" * 50 + "\n", indices.tolist()))
        return pkcore.Model("winnow:n=100000", "winnow:alpha=2"), lambda: load_svmlight_file(file)

    return make


@pytest.mark.parametrize(
    ("name", "make", "peer"),
    [
        ("dense.csv", table, "csv and float"),
        ("ones.svm", sparse(1), "scikit-learn"),
        ("values.svm", sparse(0.25), "scikit-learn"),
    ],
)
def test_trials(name, make, peer, tmp_path, note):
    """From the file to checked batches, which is all but the learning."""
    for count in ROWS:
        model, other = make(file := tmp_path / name, count)
        stream = TrialStream(model)
        cost = seconds(lambda: [len(stream.prepared(b)[1]) for b in Source([file], stream.layout()).batches()])  # noqa: B023
        note(
            f"read {name}",
            "pk" if count == ROWS[-1] else "a tenth of the size",
            cost * 1e9 / count / 50,
            "ns per value",
        )
    note(f"read {name}", peer, seconds(other) * 1e9 / count / 50, "ns per value")
