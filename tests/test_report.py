"""pk report and the pictures of pk graph: the numbers that are drawn, and the page as a browser sees it."""

import io
import json
import math
import random
import re
import shutil
import subprocess
from html import escape, unescape
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.image import imread

import pkcore
from pkcore import DataError, Model, Report
from pkcore.guarantees import Guarantees
from pkcore.learning.sequence import Trials
from pkcore.registry import registry
from pkcore.report import history, track
from pkcore.report.contents import contents
from pkcore.report.sketch import GAP, excerpt, sketch_of
from test_state import RUNS

DIAMOND = "regex:a+b(c+d)"
PATHS = [[0], [1, 2], [1, 3]]
NAMES = ["<script>document.title=1</script>", r"$\frac{$", "_hidden", 'a"b&amp;\\N', "東京", "bell\a"]
BROWSER = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")


@pytest.fixture(autouse=True)
def interpreted(monkeypatch):
    monkeypatch.setenv("PK_COMPILE", "never")


def losses(count, width=4):
    return np.random.default_rng(1).integers(0, 9, (count, width)) / 8


def points_of(report, key=b""):
    return report.tracks[key].points()


def facts(page):
    return [dict(re.findall("<dt>(.*?)</dt><dd>(.*?)</dd>", section)) for section in page.split("<section>")[1:]]


def texts(svg):
    return [text.text for text in ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")]


def edges_of(sketch):
    return {sketch.name(k): flow for k, flow in zip(sketch.labels, sketch.flows, strict=True) if k >= 0}


def sketched(report):
    report.follow([b""])
    return sketch_of(report.model.graph, report.model.engine.graph, report.tracks[b""].flows())


@pytest.mark.parametrize("backend", ["float", "log", "interval"])
def test_every_point_is_that_of_the_explicit_algorithm(backend, monkeypatch):
    monkeypatch.setattr(history, "POINTS", 16)
    loss, report, eta = losses(75), Report(Model(DIAMOND, "hedge:eta=1/2", backend=backend)), 0.5
    report.learn_many(loss=loss[:50])
    for row in loss[50:]:
        report.learn(loss=row)
    paid = np.array([[row[path].sum() for path in PATHS] for row in loss])
    L = np.vstack([np.zeros(3), paid.cumsum(axis=0)])
    W = np.exp(-eta * L) / np.exp(-eta * L).sum(axis=1, keepdims=True)
    assert [point.trials for point in points_of(report)] == [*range(0, 75, 8), 75]
    for point in points_of(report):
        t = point.trials
        start = L[t].min() + math.log(3) / eta
        bounds = start + eta * (np.ptp(paid[:t], axis=1) ** 2).sum() / 8, start * 2 * eta / (1 - math.exp(-2 * eta))
        assert point[2:5] == pytest.approx(((W[:t] * paid[:t]).sum(), L[t].min(), min(bounds)))
        assert point.marginals == pytest.approx([W[t, 0], W[t, 1] + W[t, 2], W[t, 1], W[t, 2]])


def test_a_compiled_bound_takes_just_its_rows(monkeypatch):
    monkeypatch.setenv("PK_COMPILE", "always")
    model = Model("experts:n=2", "hedge:eta=1", missing="neutral")
    batch, guarantees = model.intake.columns({"loss": [[1, 0], [9, 0], {"1": 1 / 2}]}), Guarantees(model)
    guarantees.follow(Trials(batch), np.array([0, 2]))
    start = 1 / 2 + math.log(2)
    assert [bound.value for bound in guarantees.bounds()] == pytest.approx([start / (1 - 1 / math.e), start + 5 / 32])


def test_the_curves_hold_the_points():
    report = Report(Model(DIAMOND, "bayes"))
    report.learn_many(factor=[[1, 1, 1 / 2, 1 / 4], [1 / 8, 1, 1, 1]])
    (section,) = contents(report)
    for panel in section.panels[:2]:
        panel.draw(figure := Figure())
        drawn = [line.get_ydata() for axes in figure.axes for line in axes.lines if len(line.get_ydata()) == 3]
        loss, best = -np.log([1, 7 / 12, 7 / 24]), np.log([1, 1, 2])
        want = [loss, best, best + math.log(3), loss - best, [math.log(3)] * 3]
        want = want if panel.title == "Loss" else [[14, 9, 18], [7, 6, 12], [7, 12, 3], [7, 3, 6]] / np.float64(21)
        assert np.array(drawn) == pytest.approx(np.array(want))
    assert section.rows == [("0.571", "b,  c"), ("0.286", "b,  d"), ("0.143", "a")]


def test_every_learner_is_tried():
    assert {spec.partition(":")[0] for spec in RUNS} >= set(registry().names("learner"))


@pytest.mark.parametrize(("learner", "graph"), RUNS.items())
def test_a_report_changes_no_answer(pk, learner, graph):
    model = f"-g {graph} -l {learner}"
    trials = pk(f"simulate {model} -n 12").out
    stream, report = pk(f"stream {model}", trials), pk(f"report {model} --answers answers.jsonl", trials)
    assert (report.status, Path("answers.jsonl").read_text()) == (0, stream.out)
    (known,), total = facts(report.out), float(re.search(r"total loss +(\S+)", stream.err)[1])
    assert float(known.get("total loss") or known["mistakes"]) == pytest.approx(total, rel=1e-5)
    assert float(known.get("bound", "inf").replace(",", "")) >= total - 1e-4


@pytest.mark.parametrize(("learner", "backend"), [("eg:eta=0", "exact"), ("eg", "interval")])
def test_ties_in_exact_arithmetic(learner, backend):
    report = Report(Model("experts:n=3", learner, backend=backend))
    report.learn_many(x=[["0.1", "0.1", "0.3"]] * 3, y=["0.7"] * 3)
    assert facts(report.rendered().decode())[0]["trials"] == "3"


def test_keys_have_the_history_that_they_would_have_alone(monkeypatch):
    monkeypatch.setattr(history, "POINTS", 16)
    loss, keys = losses(120), random.Random(1).choices(["x", 7, "7", "y"], k=120)
    keyed = Report(Model(DIAMOND, "hedge:eta=1"), keys=[7, "y"])
    answers = keyed.learn_many(loss=loss, key=keys)
    for key in (7, "y"):
        alone = Report(Model(DIAMOND, "hedge:eta=1"))
        alone.learn_many(loss=[row for row, own in zip(loss, keys, strict=True) if own == key])
        assert [p[:5] for p in points_of(keyed, json.dumps(key).encode())] == [p[:5] for p in points_of(alone)]
    together = keyed.together.ending(keyed.total)
    assert [p.loss for p in together] == pytest.approx([answers["loss"][: p.trials].sum() for p in together])


def test_keys_are_chosen_by_their_value(pk):
    trials = [{"k": k, "loss": [1, 0]} for k in ("a", 7, "a", "b", "c")]
    command = "report -g experts:n=2 -l hedge:eta=0 --key k"
    assert [known["trials"] for known in facts(pk(command, trials).out)] == ["5", "2", "1", "1"]
    assert re.findall("<h2>(.*)</h2>", unescape(pk(f"{command} --show c --show 7", trials).out)) == ['Key "c"', "Key 7"]
    assert pk(f"{command} --show d", trials)[:2] == (2, "")


def test_bad_lines_and_duplicates_are_in_no_curve(pk):
    good = [{"n": n, "factor": [1, 0.5]} for n in range(4)]
    mixed = [good[0], good[1], good[0], {"n": 2, "factor": [0, 0]}, {"factor": 1}, *good[2:]]
    command = "report -g experts:n=2 -l bayes --sequence n"
    page = pk(f"{command} --on-error skip", mixed).out
    assert page.replace("<div><dt>skipped lines</dt><dd>2</dd></div>\n", "") == pk(command, good).out != page
    stopped = pk(f"{command} -o run.html", mixed)
    assert stopped.status == 1 and "line 4" in stopped.err and not Path("run.html").exists()
    with pytest.raises(DataError, match="row 2"):
        Report(Model("experts:n=2", "bayes")).learn_many(factor=[[1, 1], [1, 1], [0, 0]])


def test_a_bound_is_shown_only_where_it_holds(monkeypatch):
    def bound(*trials, learner="hedge:eta=1", unseen=(), whole_bound=False, **settings):
        report = Report(model := Model("experts:n=2", learner, **settings), whole_bound=whole_bound)
        for trial in trials:
            report.learn(**trial)
        for trial in unseen:
            model.learn(**trial)
        return report.tracks[b""].bound().value

    now, held = {"loss": [1, 0]}, [{"id": 1, "hold": True}, {"for_": 1, "loss": [1, 0]}]
    assert bound(now) == bound(*held) == pytest.approx(math.log(2) + 1 / 8)
    assert bound(now, {"loss": {"1": 0}}, missing="last") == bound(now, now)
    assert bound(held[0], now, held[1]) is bound(now, unseen=[now]) is bound(now, semi_bandit=True) is None
    monkeypatch.setattr(track, "SLOW_TRIALS", 2)
    assert bound(*held, *held) is None
    assert bound(*held, *held, whole_bound=True) == bound(now, now)


def test_a_state_is_read_and_not_changed(pk):
    trials = [{"loss": list(row)} for row in losses(6)]
    pk(f"stream -g {DIAMOND} -l hedge:eta=1 --state s.db", trials[:4])
    before, (later,) = Path("s.db").read_bytes(), facts(pk("report --state s.db", trials[4:]).out)
    (whole,) = facts(pk(f"report -g {DIAMOND} -l hedge:eta=1", trials).out)
    assert whole.pop("bound") and later == whole
    assert facts(pk("report --state s.db").out)[0]["trials"] == "4"
    assert Path("s.db").read_bytes() == before


@pytest.mark.parametrize(
    "options", ["-o run.txt", "-o d.html", "-o no/run.png", "-o t.html t.html", "--show 1", "--edges 401"]
)
def test_bad_usage_is_refused_before_any_trial(pk, options):
    Path("t.html").write_text("?")
    Path("d.html").mkdir()
    assert pk(f"report -g experts:n=2 -l hedge {options}", "?")[:2] == (2, "")
    assert Path("t.html").read_text() == "?"


def test_numbers_past_a_double_leave_gaps(pk):
    page = pk("report -g experts:n=2 -l hedge:eta=1", [{"loss": [1, 2]}, *[{"loss": [1e308, 1e308]}] * 3]).out
    assert re.fullmatch(r"3(\.0*)?e\+308", facts(page)[0]["total loss"])


def test_hops_are_folded_back_into_the_network():
    graph = pkcore.graph([("s", "a"), ("a", "a"), ("a", "t"), ("s", "t")], max_hops=4)
    assert edges_of(sketched(Report(Model(graph, "bayes")))) == pytest.approx(
        {"s->a": 3 / 4, "a->a": 3 / 4, "a->t": 3 / 4, "s->t": 1 / 4}
    )


@pytest.mark.parametrize("graph", ["grid:rows=3,cols=3", "regex:(a+b)^3 c*", "dual:tree:depth=2", "experts:n=201"])
def test_edges_show_the_marginals(graph):
    report = Report(model := Model(graph, "hedge" if "*" not in graph else "hedge:eta=1", missing="neutral"))
    report.learn_many(loss=losses(5, len(model.graph.inputs)))
    assert edges_of(sketched(report)) == pytest.approx(model.marginals())


def test_an_excerpt_has_the_heaviest_edges_on_a_way_from_source_to_sink():
    report = Report(Model("subset:n=50", "bayes", missing="neutral"))
    report.learn(factor={"7": 9, "8": 4, "30": 3})
    part = excerpt(sketched(report), 3)
    assert edges_of(part) == pytest.approx({"7": 0.9, "8": 0.8, "30": 0.75})
    onward, v, met = {u: (v, k) for u, v, k in zip(part.tails, part.heads, part.labels, strict=True)}, part.source, []
    while v != part.sink:
        v, k = onward[v]
        met.append(k)
    assert met == [GAP, 7, 8, GAP, 30, GAP]


def test_many_parallel_edges_are_cut_to_the_heaviest():
    (panel,) = contents(Report(Model("experts:n=50", "bayes")))[0].panels
    assert panel.height < 5 and "heaviest of 50 edges" in panel.note


def test_a_large_graph_keeps_few_points_and_inputs(monkeypatch):
    monkeypatch.setattr(history, "WORK", 256)
    monkeypatch.setattr(track, "INPUTS", 5)
    report = Report(Model("experts:n=30", "bayes"))
    report.learn_many(factor=[[1 + (i == 22) / 8 for i in range(30)]] * 100)
    assert [len(point.at) for point in points_of(report)].count(5) <= 17 and len(points_of(report)) == 101
    contents(report)[0].panels[1].draw(figure := Figure())
    assert figure.axes[0].get_legend().get_texts()[0].get_text() == "22"


@pytest.mark.parametrize(
    "graph", ["grid:rows=12,cols=12", "grid:rows=4,cols=4 --undirected", "winnow:n=300", "regex:1"]
)
def test_pk_graph_draws(pk, graph):
    assert pk(f"graph -g {graph} -o g.png").status == 0
    pixels = imread("g.png")
    assert max(pixels.shape) < 3000 and (pixels[..., :3].max(axis=2) < 0.3).any()


def test_a_picture_is_the_same_each_time():
    report = Report(Model(DIAMOND, "hedge"))
    report.learn_many(loss=losses(3))
    assert report.rendered("svg") == report.rendered("svg")
    assert imread(io.BytesIO(report.rendered("png"))).shape[1] == 1430
    assert report.rendered("pdf").startswith(b"%PDF")


@pytest.fixture
def awkward(pk):
    edges = [{"from": name, "to": "t", "name": f"e{i}"} for i, name in enumerate(NAMES[:3])]
    edges += [{"from": "s", "to": NAMES[i % 3], "name": name} for i, name in enumerate(NAMES)][:5]
    Path("g.json").write_text(json.dumps({"edges": edges}))
    trials = [{"k": NAMES[0], "loss": list(row)} for row in losses(9, 8)]
    return pk([*["report", "-g", "g.json", "-l", "hedge", "--key", "k", "--title"], "".join(NAMES)], trials).out


def test_names_stay_text(pk, awkward):
    assert "<script" not in awkward and "\a" not in awkward
    _, _, weights, _ = map(texts, re.findall("<svg.*?</svg>", awkward, re.DOTALL))
    assert {*NAMES[1:5], "<script>docu…=1</script>"} <= set(weights)
    drawn = texts(pk("graph -g g.json --to svg").out)
    assert {NAMES[1], f"{NAMES[3]}: 0.20", "東京: 0.20"} <= set(drawn)
    assert pk("graph -g g.json -o g.png").status == 0


PROBE = """<iframe style="width: 400px" srcdoc="%s" onload="
const page = this.contentDocument, all = name => [...page.querySelectorAll(name)];
document.body.textContent = JSON.stringify({
  title: page.title, heading: all('h2')[0].innerText, scripts: all('script').length,
  loaded: this.contentWindow.performance.getEntriesByType('resource').length,
  overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
  heights: all('svg').map(svg => svg.getBoundingClientRect().height),
  clipped: all('svg text').filter(text => {
    const a = text.getBoundingClientRect(), b = text.ownerSVGElement.getBoundingClientRect();
    return a.left < b.left - 1 || a.right > b.right + 1 || a.top < b.top - 1 || a.bottom > b.bottom + 1;
  }).map(text => text.textContent)})"></iframe>"""


@pytest.mark.skipif(not BROWSER, reason="no Chromium is installed")
def test_the_page_in_a_browser(awkward, tmp_path):
    (probe := tmp_path / "probe.html").write_text('<meta charset="utf-8">' + PROBE % escape(awkward), "utf-8")
    quiet = "--disable-background-networking", "--disable-component-update", "--host-resolver-rules=MAP * ~NOTFOUND"
    command = [BROWSER, "--headless", "--no-sandbox", *quiet, f"--user-data-dir={tmp_path}/profile", "--dump-dom"]
    dom = subprocess.run([*command, probe.as_uri()], capture_output=True, encoding="utf-8", timeout=120).stdout
    seen = json.loads(unescape(re.search("<body>(.*)</body>", dom, re.DOTALL)[1]))
    assert len(seen["heights"]) == 4 and min(seen.pop("heights")) > 50
    title = "".join(NAMES).replace("\a", r"\x07")
    assert seen == dict(title=title, heading=f'Key "{NAMES[0]}"', scripts=0, loaded=0, overflow=0, clipped=[])  # noqa: C408
