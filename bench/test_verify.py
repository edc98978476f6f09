"""A certified replay against mpmath at the same precision, and what a million trials cost `float` and `log`."""

import numpy as np
import orjson
import pytest

import pkcore

DIGITS = 62  # with the guard digits, 256 bits


@pytest.mark.parametrize("backend", ["interval", "mp"])
@pytest.mark.parametrize("name", ["relay", "grid"])
def test_replay(request, timed, name, backend):
    if name == "relay":
        folder = request.getfixturevalue("data") / "relay"
        graph = pkcore.graph(folder / "network.csv", max_hops=3)
        loss = [orjson.loads(line)["loss"] for line in (folder / "trials.jsonl").read_bytes().splitlines()]
    else:
        graph, loss = pkcore.graph("grid:rows=10,cols=10"), np.random.default_rng(0).random((200, 180)).tolist()

    def job():
        return pkcore.Model(graph, "hedge:eta=1", backend=backend, digits=DIGITS).learn_many(loss=loss)["loss"]

    who = "pk" if backend == "interval" else "mp"
    losses = timed(f"certified replay, {name}", who, job, len(loss) * len(graph.labels), "edge", rounds=3)
    doubles = pkcore.Model(graph, "hedge:eta=1").learn_many(loss=loss)["loss"]
    assert losses.astype(float) == pytest.approx(doubles, rel=1e-12)


@pytest.mark.parametrize("offset", [0, 100])
def test_digits_after_a_million_trials(note, offset):
    """Each input loses `offset` and a uniform number below 1, so that no path dies out."""
    graph, random = "grid:rows=3,cols=3", np.random.default_rng(0)
    models = [pkcore.Model(graph, "hedge:eta=0.01", backend=backend) for backend in ("interval", "float", "log")]
    for _ in range(100):
        loss = (1000 * offset + random.integers(1000, size=(10_000, 12))) / 1000
        lasts = [model.learn_many(loss=loss)["loss"][-1:] for model in models]
    fields = {"loss": lasts, "weights": [list(model.weights().values()) for model in models]}
    with models[0].engine.S.scope():
        for field, (true, *others) in fields.items():
            for backend, given in zip(("float", "log"), others, strict=True):
                error = max(float(abs((b - float(a)) / b).upper()) for a, b in zip(given, true, strict=True))
                note(f"a million losses from {offset}: {field}", backend, -np.log10(error), "correct digits")
                assert error < 1e-9
