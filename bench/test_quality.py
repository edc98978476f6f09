"""What the learners achieve with nothing set. Each test holds a target, and notes its figures for the table."""

import subprocess
import sys
import tarfile
from itertools import pairwise
from time import process_time

import numpy as np
import orjson
import pytest

import pkcore
from pkcore import Model

PAIRS, RELAYS = 100, 20


@pytest.fixture
def round_trips(data):
    """By time, sender and receiver. A missing time is its link's median, and 10 on a link that was never measured."""
    times = {}
    for path in (data / "relay").glob("*.tar.bz2"):
        with tarfile.open(path) as archive:
            times |= {int(f.name.rpartition("_")[2]): np.loadtxt(archive.extractfile(f)) for f in archive if f.isfile()}
    times = np.ma.masked_equal([times[t] for t in sorted(times)], 0)
    return np.where(times.mask, np.ma.median(times, 0).filled(10), times.data)


def relay_network():
    """From host 0 to host 1 in at most three hops: the graph, its links, and each path as a row of zeros and ones."""
    relays = range(2, RELAYS + 2)
    links = [(u, v) for u in (0, *relays) for v in (1, *relays) if u != v]
    paths = [(0, 1), *((0, a, 1) for a in relays), *((0, a, b, 1) for a in relays for b in relays if a != b)]
    takes = np.array([[link in pairwise(path) for link in links] for path in paths], float)
    return pkcore.graph([(f"h{u}", f"h{v}") for u, v in links], max_hops=3), np.array(links).T, takes


def pairs(round_trips, links, count):
    for seed in range(count):
        hosts = np.random.default_rng(seed).choice(round_trips.shape[1], RELAYS + 2, replace=False)
        yield round_trips[:, *hosts[links]]


def last_best(by_path):
    """The losses of always taking the last trial's best path, and at first a random one."""
    return np.append(by_path[0].mean(), by_path[np.arange(1, len(by_path)), by_path[:-1].argmin(1)])


def mean_loss(graph, learner, loss, **options):
    return Model(graph, learner, **options).learn_many(loss=loss)["loss"].mean()


def test_routing(round_trips, note):
    (graph, links, takes), rows = relay_network(), []
    for loss in pairs(round_trips, links, PAIRS):
        by_path = loss @ takes.T
        ours = [mean_loss(graph, learner, loss) for learner in ("hedge", "adahedge")]
        rows.append([*ours, by_path[:, 0].mean(), by_path.mean(0).min(), last_best(by_path).mean()])
    means = dict(zip(["pk", "adahedge", "direct link", "best fixed", "last best"], np.mean(rows, 0), strict=True))
    for who, mean in means.items():
        note(f"Routing, {PAIRS} pairs", who, 1000 * mean, "mean loss × 1,000")
    for k, part in enumerate(np.split(np.array(rows), 4), 1):
        margin = 1 - part[:, 0].mean() / part[:, 3].mean()
        note(f"Routing, sets of {len(part)} pairs", f"set {k}", 100 * margin, "% below the best fixed path")
    assert means["pk"] <= min(0.65 * means["best fixed"], 1.05 * means["last best"])


@pytest.mark.parametrize("noise", ["coins", "uniform", "exponential"])
def test_routing_on_stationary_noise(note, noise):
    (graph, _, takes), rows = relay_network(), []
    for seed in range(10):
        random = np.random.default_rng(seed)
        mean, u = random.uniform(0.1, 0.9, takes.shape[1]), random.random((2000, takes.shape[1]))
        loss = {"coins": 1.0 * (u < mean), "uniform": 2 * u * mean, "exponential": -np.log(u) * mean}[noise]
        by_path = loss @ takes.T
        means = [*(mean_loss(graph, learner, loss) for learner in ("hedge", "adahedge")), last_best(by_path).mean()]
        rows.append(len(loss) * np.array(means) - by_path.sum(0).min())
    regrets = dict(zip(["pk", "adahedge", "last best"], np.mean(rows, 0), strict=True))
    for who, regret in regrets.items():
        note(f"Stationary noise, {noise}", who, regret, "regret")
    assert regrets["pk"] <= 2 * regrets["adahedge"]


def forecasts(data, name):
    table = np.genfromtxt(data / "experts" / name, delimiter=",", skip_header=1)
    if name == "experts.csv":
        return table, np.loadtxt(data / "experts/targets.csv", skiprows=1)
    return table[:, 2:], table[:, 1]


@pytest.mark.parametrize(("name", "target"), [("experts.csv", 1440), ("regional_experts.csv", 1050)])
def test_forecasts(data, note, name, target):
    x, y = forecasts(data, name)
    ours = Model(f"experts:n={x.shape[1]}", "eg").learn_many(x=x, y=y)["loss"].mean() ** 0.5
    note(name, "pk", ours, "RMSE")
    note(name, "best expert", ((x.T - y) ** 2).mean(1).min() ** 0.5, "RMSE")
    note(name, "average", ((x.mean(1) - y) ** 2).mean() ** 0.5, "RMSE")
    assert ours < target


def mistakes(n, on, y, folder):
    """Of each default, and of Vowpal Wabbit's FTRL with an L1 penalty."""
    rows = on.tolist()
    lines = (f"{2 * label - 1} | {' '.join(map(str, row))}\n" for row, label in zip(rows, y, strict=True))
    (folder / "trials.vw").write_text("".join(lines))
    options = "--quiet -d trials.vw -p out --ftrl --ftrl_alpha 1 --l1 1 --loss_function logistic"
    subprocess.run([sys.executable, "-m", "vowpalwabbit", *options.split()], cwd=folder, check=True)
    counts = {
        learner: Model(f"{family}:n={n}", learner).learn_many(on=rows, y=y)["loss"].sum()
        for learner, family in [("winnow", "winnow"), ("beg", "subset"), ("normalized-winnow", "winnow")]
    }
    fixed = Model(f"winnow:n={n}", "winnow:eta=1").learn_many(on=rows, y=y)["loss"].sum()
    return counts, {"winnow:eta=1": fixed, "Vowpal Wabbit": np.count_nonzero((np.loadtxt(folder / "out") > 0) != y)}


def test_ten_of_100000_literals(note, tmp_path):
    runs = []
    for seed in range(8):
        random = np.random.default_rng(seed)
        on, y = random.integers(10, 100_000, (50_000, 50)), random.integers(2, size=50_000)
        on[y == 1, 0] = random.integers(10, size=y.sum())
        ours, others = mistakes(100_000, on, y, tmp_path)
        runs.append(ours | others)
    means = {who: np.mean([run[who] for run in runs]) for who in runs[0]}
    for who, mean in means.items():
        note("10 of 100,000 literals", who, mean, "mistakes")
    assert all(means[who] < means["Vowpal Wabbit"] for who in ours)


def mushrooms(data, seed):
    table = np.loadtxt(data / "mushroom/agaricus-lepiota.data", str, delimiter=",")
    table = np.random.default_rng(seed).permutation(table)
    names, on = np.unique(np.char.add(table[:, 1:], np.arange(22).astype(str)), return_inverse=True)
    return len(names), on.reshape(-1, 22), (table[:, 0] == "p").astype(int)


def test_mushroom(data, note, tmp_path):
    runs = [ours | others for ours, others in (mistakes(*mushrooms(data, seed), tmp_path) for seed in range(8))]
    for who in runs[0]:
        note("Mushroom, shuffled", who, np.mean([run[who] for run in runs]), "mistakes")


@pytest.mark.parametrize("learner", ["hedge", "adahedge"])
def test_semi_bandit_regret_is_sublinear(note, learner):
    marks, regrets = [0, 1000, 4000, 16_000], []
    for seed in range(4):
        model, random = Model("grid:rows=4,cols=4", learner, semi_bandit=True, seed=seed), np.random.default_rng(seed)
        mean = random.uniform(0.1, 0.9, len(model.graph.inputs))
        for count in np.diff(marks):
            model.learn_many(loss=1.0 * (random.random((count, len(mean))) < mean))
            regrets.append(model.summary().regret)
    means = np.reshape(regrets, (4, -1)).mean(0)
    for T, regret in zip(marks[1:], means, strict=True):
        note(f"Semi-bandit {learner}, grid 4×4", f"T = {T}", regret, "regret")
    assert means[-1] / means[0] < (marks[-1] / marks[1]) ** (2 / 3)


def test_semi_bandit_on_relays(round_trips, note):
    (graph, links, takes), rows = relay_network(), []
    for loss in pairs(round_trips, links, 24):
        ours = [mean_loss(graph, learner, loss, semi_bandit=True) for learner in ("hedge", "adahedge")]
        rows.append([*ours, loss[:, 0].mean(), (loss @ takes.T).mean()])
    for who, mean in zip(["pk", "adahedge", "direct link", "random path"], np.mean(rows, 0), strict=True):
        note("Semi-bandit routing, 24 pairs", who, 1000 * mean, "mean loss × 1,000")


@pytest.mark.parametrize("name", ["relay", "experts.csv", "regional_experts.csv", "mushroom"])
def test_rounding_steers_no_default(data, note, name):
    """`float` on inputs that are rescaled, and reversed too if the graph allows it, against `mp` on the plain ones."""
    field, scale = "prediction", 3.7
    if name == "relay":
        lines = (data / "relay/trials.jsonl").read_text().splitlines()
        plain = {"loss": np.array([orjson.loads(line)["loss"] for line in lines])}
        links = [line.split(",") for line in (data / "relay/network.csv").read_text().split()[1:]]
        graphs, learner, field = [pkcore.graph(links[::way], max_hops=3) for way in (1, -1)], "hedge", "loss"
        changed = {"loss": scale * plain["loss"][:, ::-1]}
    elif name == "mushroom":
        n, on, y = mushrooms(data, 0)
        graphs, learner, scale = [f"winnow:n={n}"] * 2, "winnow", 1
        plain, changed = {"on": on.tolist(), "y": y}, {"on": (n - 1 - on).tolist(), "y": y}
    else:
        x, y = forecasts(data, name)
        graphs, learner = [f"experts:n={x.shape[1]}"] * 2, "eg"
        plain, changed = {"x": x, "y": y}, {"x": scale * x[:, ::-1], "y": scale * y}
    right = Model(graphs[0], learner, backend="mp").learn_many(**plain)[field].astype(float)
    for graph, trials, unit in zip(graphs, (plain, changed), (1, scale), strict=True):
        got = Model(graph, learner).learn_many(**trials)[field] / unit
        error = np.abs(got - right) / np.where(right, right, 1)
        note("float against mp", f"{name} × {unit}", 1e12 * error.max(), "largest relative error × 10¹²")
        assert error.max() < 1e-9


@pytest.mark.parametrize(
    ("graph", "name"),
    [
        *((f"grid:rows={n},cols={n}", name) for n in (10, 100) for name in ("hedge", "eg")),
        ("experts:n=65", "eg"),
        ("experts:n=65", "hedge"),
    ],
)
def test_speed_beside_a_fixed_rate(note, graph, name):
    """In CPU time, the best of five rounds, each with new learners."""
    graph, random, times = pkcore.graph(spec := graph), np.random.default_rng(0), {name: [], f"{name}:eta=0.1": []}
    x = random.random((2_000_000 // graph.cost, len(graph.inputs)))
    middle = Model(graph, "eg:eta=0").predict(x=np.full(x.shape[1], 0.5))["prediction"]
    trials = {"loss": x} if name == "hedge" else {"x": x, "y": random.normal(middle, 0.5, len(x))}
    for learner in [*times] * 6:
        model, start = Model(graph, learner), process_time()
        model.learn_many(**trials)
        times[learner].append(process_time() - start)
    tuned, fixed = (1e9 * min(rounds[1:]) / x.size for rounds in times.values())
    note(f"Self-tuning {name}, {spec}", "pk", fixed, "ns per input")
    note(f"Self-tuning {name}, {spec}", "tuning itself", tuned, "ns per input")
