"""The learners that tune themselves or follow change, against the same algorithms with one weight for each path."""

import math
from fractions import Fraction
from functools import partial

import numpy as np
import pytest

import pkcore
from pk_learners.ctw import ctw
from pk_learners.hedge import FIELDS, hedge
from pkcore import DataError, Model, UsageError

GRAPH = "regex:e+((a+b)(c+d)+f)g"
PATHS = np.array([[name in path for name in "eabcdfg"] for path in ["e", "acg", "adg", "bcg", "bdg", "fg"]], int)
HEDGES = [(1, 0, 0), (0.95, 0, 0), (1, 1, 0), (0.9, 1, 0), (0.5, 1, 0), (0.99, 1, 500)]
SLOPES = {"square": lambda a, y: 2 * (a - y), "logistic": lambda a, y: 1 / (1 + np.exp(-a)) - y}


@pytest.fixture(autouse=True)
def interpreted(monkeypatch):
    monkeypatch.setenv("PK_COMPILE", "never")


class Explicit:
    """The tuned learner of docs/learners.md. Each row of `paths` counts the inputs of one path."""

    def __init__(self, paths, discount=1, bold=False, optimism=0):
        self.paths, self.discount, self.bold, self.optimism = paths, discount, bold, optimism
        self.H, self.L, self.delta, self.D, self.unit = math.log(max(2, len(paths))), 0, 0, 0, 0
        self.ln_w = np.full(len(paths), -math.log(len(paths)))

    @property
    def w(self):
        return np.exp(self.ln_w)

    def learn(self, inputs):
        if not inputs.any():
            return
        loss, self.unit = self.paths @ inputs, self.unit or abs(inputs).max()
        floor = max(abs(self.w @ loss) / 2**12, abs(inputs).max() / 2**30)
        eta = self.H / (self.D if self.discount == 1 and self.D else max(self.D, floor))
        gap = floor if self.bold else self.w @ loss + np.logaddexp.reduce(self.ln_w - eta * loss) / eta
        self.delta, self.L = max(self.discount * self.delta + gap, floor), self.discount * self.L + loss
        self.D = self.unit * math.exp((round(8 * math.log(self.delta / self.unit)) + 0.5) / 8)
        exponents = -self.H / self.D * (self.L + self.optimism * loss)
        self.ln_w = exponents - np.logaddexp.reduce(exponents)


class Referee(Explicit):
    def __init__(self, size):
        super().__init__(np.eye(size))

    def judge(self, losses, size):
        self.learn(losses if self.unit else losses + size + abs(losses[0]))


def drifting(trials, n=7, seed=0):
    random = np.random.default_rng(seed)
    return (np.repeat(random.random((trials // 10, n)), 10, 0) + random.normal(0, 0.3, (trials, n))).round(1)


def floats(values):
    return np.array(values).astype(float)


@pytest.mark.parametrize("backend", ["float", "log", "mp", "interval"])
def test_hedge_is_the_explicit_mix(backend):
    members, meta, trials = [Explicit(PATHS, *each) for each in HEDGES], Referee(6), drifting(60)
    trials[[0, 20]] = 0
    model = Model(GRAPH, "hedge", backend=backend)
    got = model.learn_many(loss=trials.tolist(), emit=["loss", "marginals"])
    for loss, said, marginals in zip(trials, floats(got["loss"]), floats(got["marginals"]), strict=True):
        expected = np.array([member.w @ PATHS @ loss for member in members])
        assert said == pytest.approx(meta.w @ expected, abs=1e-9)
        meta.judge(expected, abs(loss).max())
        for member in members:
            member.learn(loss)
        assert marginals == pytest.approx(meta.w @ [member.w for member in members] @ PATHS, abs=1e-9)
    assert float(model.summary().best_loss) == pytest.approx((PATHS @ trials.sum(0)).min())


def test_a_discount_alone_gives_one_tuned_learner():
    model, explicit = Model(GRAPH, "hedge:discount=0.9"), Explicit(PATHS, 0.9)
    for loss in (trials := drifting(40)):
        assert model.learn(loss=loss)["loss"] == pytest.approx(explicit.w @ PATHS @ loss, abs=1e-9)
        explicit.learn(loss)
    assert model.summary().best_loss == pytest.approx((PATHS @ trials.sum(0)).min())


@pytest.mark.parametrize(("graph", "paths"), [(GRAPH, PATHS), ("experts:n=7", np.eye(7))])
@pytest.mark.parametrize("loss", SLOPES)
def test_eg_is_the_explicit_mix(graph, paths, loss):
    kinds = [(1, False), (0.99, False), (0.95, False)] + [(1, True), (0.9, True), (0.5, True)] * (paths is not PATHS)
    members, meta, slope = [Explicit(paths, d) for d, _ in kinds], Referee(len(kinds)), SLOPES[loss]
    model, random = Model(graph, f"eg:loss={loss}"), np.random.default_rng(1)
    for x in drifting(40):
        y = random.normal(x[1]) if loss == "square" else int(random.integers(2))
        a = np.array([member.w @ paths @ x for member in members])
        mixed = meta.w @ a
        predicted = mixed if loss == "square" else 1 / (1 + np.exp(-mixed))
        assert model.learn(x=x, y=y)["prediction"] == pytest.approx(predicted, abs=1e-8)
        meta.judge(slope(mixed, y) * a, abs(slope(mixed, y) * x).max())
        own = (x - y) ** 2 if loss == "square" else np.logaddexp(0, -x if y else x)
        for member, (_, direct), activation in zip(members, kinds, a, strict=True):
            member.learn(own if direct else slope(activation, y) * x)


@pytest.mark.parametrize("backend", ["float", "exact", "interval"])
@pytest.mark.parametrize(
    ("graph", "name", "voters"),
    [
        ("winnow", "winnow", ["alpha=2", "alpha=16", "alpha=256"]),
        ("subset", "beg", ["alpha=2", "alpha=16", "alpha=256"]),
        (
            "winnow",
            "normalized-winnow",
            [f"alpha={a},k={k}" for a, k in [(2, 70), (4, 64), (2, 8), (16, 8), (256, 8)]],
        ),
    ],
)
def test_a_disjunction_is_a_weighted_majority_of_its_rates(graph, name, voters, backend):
    random, graph = np.random.default_rng(0), f"{graph}:n=70"
    on = random.integers(70, size=(80, 6))
    trials = {"on": on.tolist(), "y": ((on < 6).any(1) ^ (random.random(80) < 0.1)).astype(int)}
    votes = np.array([Model(graph, f"{name}:{voter}").learn_many(**trials)["prediction"] for voter in voters]).T
    w, got = np.ones(len(voters)), Model(graph, name, backend=backend).learn_many(**trials)["prediction"]
    for vote, y, predicted in zip(votes, trials["y"], got, strict=True):
        assert predicted == (w @ vote >= w.sum() / 2)
        w[(vote != y) & (predicted != y)] /= 2
    assert len(set(w)) > 1


def test_discounting():
    model, L = Model(GRAPH, "hedge:eta=2,discount=0.8"), np.zeros(6)
    for loss in (trials := drifting(20)):
        w = np.exp(-2 * L) / np.exp(-2 * L).sum()
        assert model.learn(loss=loss)["loss"] == pytest.approx(w @ PATHS @ loss)
        L = 0.8 * L + PATHS @ loss
    assert model.summary().best_loss == pytest.approx((PATHS @ trials.sum(0)).min())


def test_fixed_share_is_the_mix_of_its_restarts():
    """A copy that starts after trial s lasts twice the largest power of two in s, or 8 trials if that is less."""
    alpha, model = Fraction(1, 4), Model(GRAPH, "hedge:beta=1/2,depth=1,share=1/4", backend="exact")
    prior = np.full(6, Fraction(1, 6))
    copies = {0: prior}
    for t, loss in enumerate(trials := np.random.default_rng(0).integers(2, size=(36, 7)), 1):
        assert model.learn(loss=loss.tolist())["loss"] == sum(copies.values()) @ (PATHS @ loss)
        b = [Fraction(1, 2) ** int(each) for each in PATHS @ loss]
        copies = {s: w * b for s, w in copies.items() if not s or t < s + min(2 * (s & -s), 8)}
        total = sum(copies.values()).sum()
        copies = {s: (1 - alpha) * w / total for s, w in copies.items()} | {t: alpha * prior}
    assert float(model.summary().best_loss) == pytest.approx((PATHS @ trials.sum(0)).min())


@pytest.mark.parametrize(
    "learner", ["hedge", "hedge:discount=0.9", "hedge:eta=1,discount=0.9", "hedge:eta=1,share=0.02"]
)
def test_change_is_followed(learner):
    loss = np.repeat(1 - np.eye(3), 60, 0)
    assert Model("experts:n=3", learner).learn_many(loss=loss)["loss"].sum() < 30  # each fixed path loses 120


def test_hedge_keeps_its_bound_against_an_adversary():
    model, T = Model("experts:n=2", "hedge"), 1000
    for _ in range(T):
        heavier = int(model.marginals()["1"] > 0.5)
        model.learn(loss=[1 - heavier, heavier], emit=["loss"])
    bound = 1.07 * (math.log(2) ** 0.5 + math.log(6) ** 0.5) * T**0.5 + 4.27 * (1 + 2**-12)
    assert bound / 10 < model.summary().regret <= bound


@pytest.mark.parametrize("scale", [3.7, 1e-200, 1e200])
@pytest.mark.parametrize("first", [[0.1, 0.2, -0.3], [0.3, 0.3, 0.3], [0.1, 0.2, 0.6]])
def test_no_default_is_steered_by_rounding(first, scale):
    """The first trial cancels to 0, ties all paths, or is predicted exactly."""
    x = np.vstack([first, first, drifting(30, 3)])
    y = np.append([0.3, 0.3] if first[2] > 0 else [0, 1], x[2:, 0])
    for learner, field, unit in [("hedge", "loss", scale), ("eg", "prediction", scale**0.5)]:
        plain, changed = (
            {"loss": s * x[:, ::way]} if learner == "hedge" else {"x": s * x[:, ::way], "y": s * y}
            for s, way in [(1, 1), (unit, -1)]
        )
        right = Model("experts:n=3", learner, backend="mp").learn_many(**{k: v.tolist() for k, v in plain.items()})
        got = Model("experts:n=3", learner).learn_many(**changed)[field]
        assert got.dtype == float and got / unit == pytest.approx(floats(right[field]), abs=1e-9)


def test_enclosures_of_hedge_stay_narrow():
    for learner in ("hedge", "hedge:eta=1,share=0.1"):
        model = Model("experts:n=2", learner, backend="interval", digits=20)
        assert model.learn_many(loss=drifting(300, 2).tolist())["loss"][-1].rad() < 1e-20


def test_hedge_on_cycles_finds_the_shortest_path_and_refuses_a_cycle_that_gains():
    model = Model("regex:(a+b)*(c+d)", "hedge")
    model.learn_many(loss=[[1, 2, 3, 1]] * 30)
    assert model.marginals() == pytest.approx({"a": 0, "b": 0, "c": 0, "d": 1}, abs=1e-3)
    before = model.marginals()
    with pytest.raises(DataError, match="diverges"):
        model.learn(loss=[-5, 0, 0, 0])
    assert model.marginals() == before


def test_a_mix_of_mixes_has_all_their_members():
    def pair(betas, graph, S):
        learners = [hedge(graph, S, beta=Fraction(1, k))[0] for k in betas]
        return pkcore.mix(S, learners, partial(hedge, beta=Fraction(1, 4)))

    def nested(graph, S):
        return pkcore.mix(S, [pair(betas, graph, S) for betas in [(2, 3), (4, 5)]], partial(hedge, eta=0)), FIELDS

    model = Model("regex:a+b", nested, backend="exact")
    assert model.learn(loss=[1, 0])["weights"]["a"] == sum(Fraction(1, 4 * (k + 1)) for k in (2, 3, 4, 5))


def test_a_mix_of_learners_that_grow_and_predict_distributions():
    def twins(graph, S):
        (first, fields), (second, _) = ctw(graph, S), ctw(graph, S)
        return pkcore.mix(S, [first, second], partial(hedge, eta=1), symbols=fields.symbols), fields

    y = np.random.default_rng(0).integers(3, size=400)
    mixed, single = (Model("contexts:depth=12,alphabet=3", learner) for learner in (twins, "ctw"))
    assert mixed.learn_many(y=y)["prediction"] == pytest.approx(single.learn_many(y=y)["prediction"])
    assert mixed.engine.now.form.growths


@pytest.mark.parametrize(
    ("graph", "learner", "cause"),
    [
        ("regex:a*", "adahedge", "--max-hops"),
        ("regex:a*", "eg", "--max-hops"),
        (GRAPH, "eg:normalized=false", "give it an eta"),
        (GRAPH, "eg:loss=squared", "did you mean 'square'"),
        (GRAPH, "hedge:share=0.1", "needs an eta"),
        (GRAPH, "hedge:eta=1,share=1", "below 1"),
        (GRAPH, "hedge:discount=1.5", "between 0 and 1"),
        (GRAPH, "hedge:eta=1,share=0.1,discount=0.9", "not both"),
        (GRAPH, lambda g, S: (pkcore.mix(S, [hedge(g, S)[0], hedge(g, S, eta=1)[0]], hedge), FIELDS), "same classes"),
    ],
)
def test_bad_specs(graph, learner, cause):
    with pytest.raises(UsageError, match=cause):
        Model(graph, learner)


def test_the_meta_learner_of_a_mix_can_be_a_mix():
    etas, losses = (0.5, 2), abs(drifting(30))
    mixed = Model(GRAPH, lambda g, S: (pkcore.mix(S, [hedge(g, S, eta=eta)[0] for eta in etas], hedge), FIELDS))
    apart = np.array([Model(GRAPH, f"hedge:eta={eta}").learn_many(loss=losses)["loss"] for eta in etas]).T
    apart[0] += (offset := losses[0].max() + apart[0, 0])  # as `anchor` does
    expected = Model("regex:p+q", "hedge").learn_many(loss=apart)["loss"]
    expected[0] -= offset
    assert mixed.learn_many(loss=losses)["loss"] == pytest.approx(expected, rel=1e-9)


def test_a_mix_leaves_estimates_to_its_first_learner_until_full_feedback_comes():
    mixed, first = (Model(GRAPH, learner) for learner in ("hedge", "hedge:discount=1"))
    for t, loss in enumerate(abs(drifting(30)).tolist()):
        paths = [model.learn(id=t, hold=True)["path"] for model in (mixed, first)]
        for model in (mixed, first):
            model.learn(for_=t, observed={edge: loss["eabcdfg".index(edge)] for edge in paths[0]})
        assert paths[0] == paths[1] and mixed.marginals() == pytest.approx(first.marginals())
    for model in (mixed, first):
        model.learn(loss=loss)
    assert mixed.marginals() != pytest.approx(first.marginals())


@pytest.mark.parametrize("backend", ["float", "log"])
@pytest.mark.parametrize("graph", ["regex:a + b (c + d)", "regex:a + b (c + d) e*", "edges", "edges and a loop"])
def test_a_mix_weighs_the_choices_of_a_vertex_that_hardly_any_path_reaches(graph, backend):
    edges = [("s", "t", "a"), ("s", "u", "b"), ("u", "t", "c"), ("u", "t", "d")] + [("u", "u", "e")] * ("loop" in graph)
    graph, rare = pkcore.graph(graph if "regex" in graph else edges), {"a": 0, "b": 5000, "c": 1, "d": 0, "e": 1}

    def mixed(graph, S):
        learners = [hedge(graph, S, eta=Fraction(eta))[0] for eta in (1, 2)]
        return pkcore.mix(S, learners, partial(hedge, eta=Fraction(1))), FIELDS

    weights = Model(graph, mixed, backend=backend).learn(loss={name: rare[name] for name in graph.inputs})["weights"]
    assert weights["b"] == 0 and weights["d"] / weights["c"] == pytest.approx(math.e, rel=1e-11)  # the slower learner's


def test_a_long_stream_costs_the_tuned_sums_no_digits():
    """The two paths tie in decimals. A plain sum of 0.1s would part them by far more than one rounding."""
    model = Model("regex:a b + c", "hedge:discount=1")
    model.learn_many(loss=np.tile([0.1, 0.2, 0.3], (3000, 1)))
    assert model.weights()["c"] == pytest.approx(0.5, abs=1e-9)
