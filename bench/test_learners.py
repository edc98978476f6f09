"""Winnow beside Vowpal Wabbit, and `ctw` beside river."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import orjson
import pytest

import pkcore
from conftest import streamer

INPUTS, ON, TRIALS = 100_000, 50, 1_000_000


@pytest.fixture(scope="module")
def rules(tmp_path_factory):
    """The same trials in both formats: y is a disjunction of the first ten inputs."""
    random, folder = np.random.default_rng(0), tmp_path_factory.mktemp("rules")
    on, y = random.integers(10, INPUTS, (TRIALS, ON)), random.integers(2, size=TRIALS)
    on[y == 1, 0] = random.integers(10, size=y.sum())
    with open(folder / "trials.jsonl", "wb") as ours, open(folder / "trials.vw", "w") as theirs:
        for row, label in zip(map(np.ndarray.tolist, on), y.tolist(), strict=True):
            ours.write(orjson.dumps({"on": row, "y": label}) + b"\n")
            theirs.write(f"{2 * label - 1} | {' '.join(map(str, row))}\n")
    return folder, y


@pytest.mark.parametrize("who", ["pk", "winnow:eta=1", "Vowpal Wabbit"])
def test_winnow_from_file_to_file(timed, note, rules, who):
    folder, y = rules
    ours = f"{Path(sys.executable).with_name('pk')} stream -g winnow:n={INPUTS} -q trials.jsonl -o out -l"
    theirs = f"{sys.executable} -m vowpalwabbit --quiet -d trials.vw -p out"
    command = {"pk": f"{ours} winnow", "Vowpal Wabbit": theirs}.get(who, f"{ours} {who}")
    timed(
        "Winnow, whole process",
        who,
        lambda: subprocess.run(command.split(), cwd=folder, check=True),
        TRIALS,
        "trial",
        rounds=3,
    )
    lines = (folder / "out").read_bytes().splitlines()
    predicted = [orjson.loads(line)["prediction"] if command != theirs else float(line) > 0 for line in lines]
    note("Winnow, whole process", who, np.count_nonzero(predicted != y), "mistakes")


@pytest.mark.parametrize("who", ["pk", "pk stream", "river"])
def test_ctw(timed, tmp_path, who):
    """The bits of our own source. The forest of one tree gets the 16 bits before as its features."""
    text = b"".join(path.read_bytes() for path in sorted(Path(pkcore.__file__).parent.rglob("*.py")))[:60_000]
    bits = np.unpackbits(np.frombuffer(text, np.uint8), bitorder="little")
    model = pkcore.Model("contexts:depth=16", "ctw")
    if who == "river":
        from river.forest import AMFClassifier

        bits = bits[:20_000].tolist()
        examples = [(dict(enumerate(bits[t - 16 : t])), bits[t]) for t in range(16, len(bits))]

        def job():
            forest = AMFClassifier(n_estimators=1, seed=0)
            for x, y in examples:
                forest.predict_proba_one(x)
                forest.learn_one(x, y)

    elif who == "pk":

        def job():
            pkcore.Model("contexts:depth=16", "ctw").learn_many(y=bits)

    else:
        job = streamer(model, ({"y": y} for y in bits.tolist()), tmp_path, emit=None)
    timed("ctw at depth 16", who, job, len(bits), "symbol", rounds=3)


@pytest.mark.parametrize("name", ["bib", "geo", "paper1", "paper2", "progc", "progl", "trans"])
def test_ctw_on_the_calgary_corpus(data, note, name):
    text = np.fromfile(data / "calgary" / name, np.uint8)
    loss = pkcore.Model("contexts:depth=48", "ctw").learn_many(y=np.unpackbits(text, bitorder="little"), emit=["loss"])
    note("ctw at depth 48", name, 1000 * loss["loss"].sum() / np.log(2) / len(text), "bits per 1,000 bytes")
