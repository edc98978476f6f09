"""A whole Hedge trial from arrays (expected loss, factors, push); for OpenFst, the push alone."""

import numpy as np
import pytest

import peers
import pkcore

ETA = 0.1


@pytest.mark.parametrize(
    ("n", "both_ways", "who"),
    [(n, False, who) for n in (10, 100, 700) for who in ("pk", "OpenFst", "scipy", "NumPy")]
    + [(n, True, who) for n in (30, 100) for who in ("pk", "OpenFst", "scipy")],
)
def test_trial(timed, n, both_ways, who):
    tails, heads, reads = peers.grid(n, both_ways)
    row = f"Hedge, {'two-way ' * both_ways}grid {n}²"
    graph = pkcore.graph(f"grid:rows={n},cols={n}", undirected=both_ways)
    loss = np.random.default_rng(n).random((max(4, 4_000_000 // graph.cost), reads.max() + 1))
    model = pkcore.Model(graph, f"hedge:eta={ETA}")
    w = np.array(list(model.weights().values()))
    w = w[w > 0]  # without the edges that leave the sink
    answers = model.learn_many(loss=loss[:2], emit=["weights", "loss"])
    x = loss[0, reads]

    if who == "pk":
        timed(row, who, lambda: model.learn_many(loss=loss), len(loss) * len(tails), "edge")
    elif who == "OpenFst":
        machine = peers.automaton(tails, heads, ETA * x - np.log(w))
        copies = iter([machine.copy() for _ in range(4)])
        pushed = timed(row, who, lambda: next(copies).push(remove_total_weight=True), len(tails), "edge", rounds=3)
        # It stops at a tolerance, and gives a source that has incoming edges a new start state.
        assert both_ways or peers.first_weight(pushed) == pytest.approx(answers["weights"][0, 0], rel=1e-2)
    else:
        peer = peers.Linear(tails, heads, both_ways) if who == "scipy" else peers.Levels(n, tails, heads)
        order = getattr(peer, "order", np.arange(len(tails)))
        w, x = w[order], x[order]
        _, w = timed(row, who, lambda: peer.trial(w, x, ETA), len(tails), "edge")
        expected, _ = peer.trial(w, loss[1, reads][order], ETA)
        assert expected == pytest.approx(answers["loss"][1], rel=1e-9)
