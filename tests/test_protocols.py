"""What others can build on the protocols: several weight vectors on a graph, a mix of learners, a bare semiring."""

from typing import NamedTuple

import numpy as np
import pytest

import oracle
import pkcore
from oracle import Arc, Direct, all_close, close, inputs_of, mp, walks
from pk_learners.hedge import FIELDS, Hedge
from pkcore import DataError, Model, UsageError, multiplicative

ARCS = [Arc(u, v, f"e{i}", f"e{i}", None) for i, (u, v) in enumerate(["st", "sa", "sa", "ab", "ab", "sb", "bt"], 1)]
LOSSES = np.random.default_rng(0).integers(0, 9, (6, 7)) / 8


class Mix(NamedTuple):
    """Hedge at η = 1 over two learners."""

    first: pkcore.Learner
    second: pkcore.Learner
    v: np.ndarray
    staged: np.ndarray

    def attempt(self, S, G, trial, prediction):
        losses = self.first.attempt(S, G, trial, prediction), self.second.attempt(S, G, trial, prediction)
        for i in range(2):
            self.staged[i] = S.times(self.v[i], S.exp(-losses[i]))
        return S.ratio(self.share(S, 0), S.one) * losses[0] + S.ratio(self.share(S, 1), S.one) * losses[1]

    def accept(self, S, G, trial):
        self.first.accept(S, G, trial)
        self.second.accept(S, G, trial)
        for i in range(2):
            self.v[i] = self.staged[i]

    def hindsight(self, S, G, i):
        return self.first.hindsight(S, G, i)

    def members(self):
        return self.first.members() + self.second.members()

    def share(self, S, i):
        return S.divide(self.v[i], S.plus(self.v[0], self.v[1]))


def mix(graph, S):
    slow, fast = (multiplicative(graph, S, Hedge(S.number(eta))) for eta in ("1/4", 3))
    return Mix(slow, fast, np.full(2, S.one, S.dtype), np.zeros(2, S.dtype)), FIELDS


def test_two_weight_vectors_share_a_graph_and_nothing_else():
    graph = pkcore.graph(ARCS)
    pairs = [(Model(graph, "hedge:eta=1"), Direct(walks(ARCS, 4), inputs_of(ARCS))) for _ in range(2)]
    for t, loss in enumerate(LOSSES):
        model, direct = pairs[t % 2]
        assert close(model.learn(loss=loss)["loss"], oracle.hedge(direct, loss, 1))
    assert all(all_close(model.marginals(), direct.marginals()) for model, direct in pairs)


@pytest.mark.parametrize(("backend", "compiled"), [("float", "always"), ("log", "never"), ("mp", "never")])
def test_a_mix_of_two_learners(monkeypatch, backend, compiled):
    monkeypatch.setenv("PK_COMPILE", compiled)
    model = Model(pkcore.graph(ARCS), mix, backend=backend)
    members, v = [Direct(walks(ARCS, 4), inputs_of(ARCS)) for _ in range(2)], [0.5, 0.5]
    for loss in LOSSES:
        answer = model.learn(loss=loss, emit=["loss", "path", "marginals", "weights", "best"])
        losses = [oracle.hedge(direct, loss, eta) for direct, eta in zip(members, (0.25, 3), strict=True)]
        assert close(answer["loss"], mp.fdot(v, losses), backend)
        v = [share * mp.exp(-x) for share, x in zip(v, losses, strict=True)]
        v = [share / sum(v) for share in v]
        m = {name: mp.fdot(v, [direct.marginals()[name] for direct in members]) for name in inputs_of(ARCS)}
        assert all_close(answer["marginals"], m, backend)
        shares = {arc.name: m[arc.name] / sum(m[e.name] for e in ARCS if e.tail == arc.tail) for arc in ARCS}
        assert all_close(answer["weights"], shares, backend)
        heaviest = members[v.index(max(v))]
        assert answer["best"] == [arc.name for arc in heaviest.paths[heaviest.W.index(max(heaviest.W))]]
    with pytest.raises(UsageError, match="no entropy"):
        model.entropy()


def test_a_trial_that_one_member_refuses_changes_neither():
    model = Model(pkcore.graph([("s", "s", "loop", None, "1/2"), "st"], source="s"), mix)
    with pytest.raises(DataError, match="diverge"):
        model.learn(loss=[-1, 0])  # e^(1/4)/2 < 1 < e³/2
    assert model.marginals() == {"loop": 1, "s->t": 1}


class Words:
    """A semiring with neither star nor division: sets of sorted words."""

    zero, one, dtype, properties = frozenset(), frozenset({""}), object, frozenset()

    def plus(self, a, b):
        return a | b

    def times(self, a, b):
        return frozenset("".join(sorted(u + v)) for u in a for v in b)


def test_a_bare_semiring_serves_sums_and_is_refused_by_name_for_the_rest():
    x = np.array([frozenset(digit) for digit in "1234567"])
    assert pkcore.evaluate(Words(), pkcore.graph(ARCS), x) == {"1", "247", "257", "347", "357", "67"}
    with pytest.raises(UsageError, match="Words has no star"):
        pkcore.evaluate(Words(), pkcore.graph(ARCS, undirected=True), x)
    with pytest.raises(UsageError, match="Words cannot divide"):
        Model("experts:n=2", "bayes", backend=Words())
