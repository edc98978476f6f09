"""pk verify passes what is right, and above all catches and locates what is wrong."""

import doctest
import gc
import json
import math
import sys
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import given, settings

import oracle
import pkcore
from pk_learners.hedge import FIELDS, Hedge
from pkcore import DataError, Model, Rule, jit, verification, verify
from pkcore.digraphs import plan, sweeps
from pkcore.numbers.doubles import Doubles
from pkcore.numbers.mpfr import Mpfr, plain
from pkcore.simulation import simulated
from pkcore.trees import plan as tree_plan
from pkcore.verification.walks import walks_of

GRID, FIGURE_4 = "grid:rows=3,cols=3", "regex:e1+((e2+e3)(e4+e5)+e6)e7"
RUN = f"-g {GRID} -l hedge:eta=1"


@pytest.fixture(autouse=True, scope="module")
def interpreted():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PK_COMPILE", "never")
        patch.setattr(jit, "warm", set())
        yield


def examples(graph, learner, count=25, seed=1):
    return list(chain.from_iterable(simulated(Model(graph, learner), count, seed)))


def statuses(verdict):
    return {finding.check: finding.status for finding in verdict.findings}


def against(pk, run, trials, change=lambda answers: None, emit=""):
    """Record a run, change the record, and verify it."""
    answers = pk(f"stream {run} {emit}", trials).answers
    change(answers)
    Path("answers").write_text("".join(json.dumps(answer) + "\n" for answer in answers))
    outcome = pk(f"verify {run} --against answers --json", trials)
    return outcome.status, outcome.answers[0]["checks"][0]


def test_the_example():
    assert doctest.testmod(verification) == (0, 1)


@pytest.mark.parametrize(
    ("graph", "learner", "enumerable"),
    [
        (GRID, "hedge", True),
        (GRID, "hedge:beta=1/2,share=1/4", True),
        (GRID, "adahedge", True),
        ("experts:n=3", "eg", True),
        (GRID, "eg:eta=0.3", True),
        (GRID, "eg:eta=1,loss=hinge", True),
        ("regex:(a+b c)^3+d", "bayes", True),
        ("dual:regex:(a+b)^2 c", "hedge:eta=1", True),
        ("regex:((a+1)^2 b)*+c", "hedge:eta=1", False),
        ("subset:n=5", "beg", True),
        ("subset:n=5", "beg:eta=1,negations=true", False),
        ("winnow:n=3", "winnow", True),
        ("winnow:n=12", "normalized-winnow:eta=1", False),
        ("subset:n=4", "gd:eta=0.01", True),
        ("subset:n=4", "perceptron", True),
        ("subset:n=4", "halving", False),
        ("subset:n=4", "eg-pm:eta=0.05", False),
        ("contexts:depth=3,alphabet=3", "ctw", False),
        ("dual:regex:a(b+c(d+e))", "pruning:vovk=true", True),
    ],
)
def test_each_learner_passes(graph, learner, enumerable):
    engine = Model(graph, learner).engine
    read = ["weights", "marginals", "path", "simple_path", "best", "top"] * bool(engine.learner.members())
    verdict = verify(graph, learner, examples(graph, learner), emit=[*engine.fields.answers, *read])
    assert verdict.passed, str(verdict)
    assert (verdict["digits"].status, verdict["digits"].trials) == ("certified", 25) and verdict["digits"].digits >= 11
    assert verdict["direct"].status == ("passed" if enumerable else "skipped")
    assert verdict["invariants"].status == ("passed" if read else "skipped")


@pytest.mark.parametrize(("backend", "digits"), [("log", 13), ("mp", 50), ("exact", 50), ("interval", 50)])
def test_each_backend_passes(backend, digits):
    verdict = verify(FIGURE_4, "bayes", examples(FIGURE_4, "bayes"), backend=backend)
    assert set(statuses(verdict).values()) == {"certified", "passed"} and verdict["digits"].digits >= digits
    assert ("exactly" in verdict["invariants"].detail) == (backend == "exact")


@settings(max_examples=15)
@given(oracle.networks())
def test_the_paths_that_are_listed_are_the_oracles(arcs):
    edges = [(*arc[:3], pkcore.EPSILON if arc.input == "ε" else arc.input, arc.prior) for arc in arcs]
    graph = pkcore.graph(edges, source="s", sink="t")
    listed = [[graph.edges[k] for k in graph.labels[path]] for path in walks_of(graph).paths()]
    assert sorted(listed) == sorted([arc.name for arc in walk] for walk in oracle.walks(arcs, 20))
    assert verify(graph, "bayes", examples(graph, "bayes", 4))["direct"].status == "passed"


@settings(max_examples=15)
@given(oracle.expressions(stars=True))
def test_any_expression_passes(tree):
    graph = f"regex:{oracle.spelled(tree)}"
    verdict = verify(graph, "bayes", examples(graph, "bayes", 3), emit="path,simple_path,best,top,weights")
    assert verdict.passed, str(verdict)


@pytest.mark.parametrize("shape", ["", "--max-hops 4", "-g regex:a+[net.csv]*b --prior local"])
def test_networks_with_cycles(pk, shape):
    Path("net.csv").write_text("from,to\ns,a\ns,b\na,b\nb,a\na,t\nb,t\n")
    run = f"{'-g net.csv' * ('-g' not in shape)} {shape} -l hedge:eta=1"
    trials = pk(f"simulate {run}").out
    status, digits = against(pk, run, trials, emit="--emit loss,path,simple_path,best,weights")
    assert (status, digits["status"]) == (0, "certified")


def test_the_digits_are_counted_rightly():
    verdict = verify("experts:n=3", "bayes", [{"factor": [1, 0, 0]}], [{"t": 1, "prediction": "0.3333333333330"}])
    assert verdict.passed and verdict["digits"].digits == 12


@pytest.mark.parametrize(
    ("run", "field", "label"),
    [
        (RUN, "loss", None),
        (RUN, "weights", "7"),
        (f"-g {GRID} -l eg:eta=1", "loss", None),
        (f"{RUN} --backend mp", "loss", None),
    ],
)
def test_one_changed_number_is_located(pk, run, field, label):
    def change(answers):
        holder, name = (answers[16][field], label) if label else (answers[16], field)
        holder[name] = float(holder[name]) * (1 + 1e-6)

    status, digits = against(pk, run, examples(GRID, run.split()[3]), change)
    assert (status, digits["status"]) == (3, "failed") and 5.9 <= digits["digits"] <= 6
    place = {"where": "line 17", "trial": 17, "field": f"{field}[{label}]" if label else field}
    assert digits["at"] == digits["worst"] == place


@pytest.mark.parametrize(
    ("change", "where", "why"),
    [
        (lambda a: a.pop(), "line 25", "missing"),
        (lambda a: a.pop(4), "line 5", "t = 6"),
        (lambda a: a.append(a[-1]), "answer 26", "extra"),
        (lambda a: a.insert(3, a.pop(4)), "line 4", "out of order"),
        (lambda a: a[6].update(id=1), "line 7", "the id 1"),
        (lambda a: a[6].pop("loss"), "line 7", "lacks loss"),
        (lambda a: a[6].pop("path"), "line 7", "lacks path"),
        (lambda a: a[6]["weights"].pop("0"), "line 7", "names"),
        (lambda a: a[6].update(loss=None), "line 7", "malformed"),
        (lambda a: a[6].update(loss="NaN"), "line 7", "malformed"),
        (lambda a: a[6].update(loss=[0, 99]), "line 7", "malformed"),
        (lambda a: a[6]["path"].pop(), "line 7", "no path"),
        (lambda a: a[6]["path"].reverse(), "line 7", "no path"),
        (lambda a: a.__setitem__(6, {"line": 7, "error": "x"}), "line 7", "is sound"),
    ],
)
def test_a_damaged_record_fails(pk, change, where, why):
    status, digits = against(pk, RUN, examples(GRID, "hedge"), change)
    assert (status, digits["at"]["where"]) == (3, where) and why in digits["detail"]


def test_a_path_must_have_weight_and_the_best_the_most():
    trials = [{"factor": [0, 1, 0.5]}] * 2

    def found(field, first, second):
        return verify("experts:n=3", "bayes", trials, [{"t": 1, field: first}, {"t": 2, field: second}])["digits"]

    assert found("path", ["0"], ["2"]).status == found("best", ["1"], ["1"]).status == "certified"
    assert found("path", ["0"], ["0"]).detail == "['0'] has weight 0"
    assert found("best", ["1"], ["2"]).detail == "it should be ['1'], which is heavier"


@pytest.mark.parametrize("learner", ["hedge:eta=1", "hedge"])
def test_ranked_paths_must_be_in_their_places(learner):
    """Of the three paths, the last two tie."""
    trials = [{"loss": [0, 0.001, 0.001]}]

    def found(best, top):
        answer = Model("experts:n=3", learner).learn(emit="best,top", **trials[0])
        ranked = [each | {"path": [name]} for each, name in zip(answer["top"], top, strict=True)]
        return verify("experts:n=3", learner, trials, [answer | {"best": [best], "top": ranked}])["digits"]

    assert found("0", "012").status == found("0", "021").status == "certified"
    assert [found(*each).at.field for each in (("1", "012"), ("0", "102"), ("0", "010"))] == [
        "best",
        "top[0]",
        "top[2]",
    ]


def test_a_field_that_the_learner_does_not_have_fails():
    digits = verify("experts:n=2", "hedge", [{}], [{"t": 1, "entropy": math.log(2)}])["digits"]
    assert (digits.status, digits.detail) == ("failed", "the answer should not have entropy")


def test_a_kept_field_must_be_the_trials(pk):
    run, trials = "-g experts:n=2 -l hedge:eta=1 --keep site", [{"loss": [1, 0], "site": [1.5]}, {"loss": [1, 0]}]
    assert against(pk, run, trials)[0] == 0
    status, digits = against(pk, run, trials, lambda answers: answers[0].update(site=[2.5]))
    assert status == 3 and "the site [2.5], not [1.5]" in digits["detail"]


def test_too_few_digits_decide_nothing():
    assert verify("experts:n=2", "hedge:eta=1", [{"loss": [1, 0]}], max_digits=1)["digits"].status == "undecided"


class PlainDoubles(Doubles):
    zero, one = 0.0, 1.0
    dtype = np.float64
    plus, times, divide, ratio, less = map(staticmethod, (np.add, np.multiply, np.divide, np.divide, np.less))
    weight, exp, ln = map(staticmethod, (np.float64, np.exp, np.log))

    def regular(self, a):
        return 0 < a < math.inf


@pytest.mark.parametrize(("lead", "trial", "why"), [(0, 2, "is sound, but was refused"), (400, 4, "the true value")])
def test_plain_doubles_that_underflow_are_caught(lead, trial, why):
    """Both weights underflow; or else the second does, and is missed when the first has fallen back."""
    trials = [{"loss": [400 - lead, 400]}] * 2 + [{"loss": [70, 0]}] * 2
    digits = verify("experts:n=2", "hedge:eta=1", trials, backend=PlainDoubles())["digits"]
    assert (digits.status, digits.at.trial) == ("failed", trial) and why in digits.detail
    assert verify("experts:n=2", "hedge:eta=1", trials)


def test_local_normalisation_is_caught(monkeypatch):
    """Every backend shares this fault, so that the digits agree."""

    def local(S, G, sums, u, e):
        total = S.zero
        for other in range(G.first[u], G.first[u + 1]):
            total = S.plus(total, sweeps.weight(S, G, sums, other))
        return S.ratio(sweeps.weight(S, G, sums, e), total)

    for module in (sweeps, plan):
        monkeypatch.setattr(module, "push", local)
    verdict = verify(GRID, "hedge:eta=1", examples(GRID, "hedge"))
    assert verdict["digits"].status == "certified" and not verdict
    assert (verdict["invariants"].at[2:], verdict["direct"].at.trial) == ((1, None, "P1"), 1)


@pytest.mark.parametrize("backend", ["float", "exact"])
def test_weights_that_are_not_pushed_down_a_tree_are_caught(monkeypatch, backend):
    monkeypatch.setattr(tree_plan, "push_down", lambda S, G, w: w.__setitem__(0, S.number(1)))
    assert verify(FIGURE_4, "bayes", examples(FIGURE_4, "bayes"), backend=backend)["invariants"].at.field == "P2"


def test_a_flipped_sign_is_caught():
    def flipped(graph, S):
        return pkcore.multiplicative(graph, S, Hedge(S.number(-1))), FIELDS

    verdict = verify(GRID, flipped, examples(GRID, "hedge", 100), theorem="hedge:eta=1")
    found = verdict["Hoeffding's bound"]
    assert not verdict and found.status == "failed" and found.slack < 0 and found.at.trial == 16


def test_a_decision_that_rounding_flipped():
    """0.7/2 + 0.1/2 is 0.4, but less in doubles."""
    trials = [{"x": [0, 0], "y": 0}, {"x": [0.7, 0.1], "y": 1}]
    digits = verify("winnow:n=2", "winnow:alpha=2,threshold=0.4", trials)["digits"]
    assert (digits.status, digits.at.trial, digits.margin) == ("failed", 2, 0)
    assert digits.detail.startswith("rounding flipped the decision: 0 should be 1")
    assert verify("winnow:n=2", "winnow:alpha=2,threshold=0.4", trials, backend="exact")


def test_a_wrong_decision_is_not_blamed_on_rounding():
    verdict = verify("winnow:n=2", "winnow:alpha=2,threshold=0.4", [{"on": [0]}], [{"t": 1, "prediction": 0}])
    assert verdict["digits"].margin == pytest.approx(0.1) and "rounding" not in verdict["digits"].detail


def test_an_irrational_tie_is_undecided(pk):
    """The weight is e⁻¹·e·1/2."""
    trials = [{"on": [0], "y": 0}, {"on": [0], "y": 1}, {"on": [0], "y": 1}]
    outcome = pk("verify -g winnow:n=2 -l winnow:eta=1,threshold=1/2 --max-digits 200", trials)
    assert outcome.status == 3 and "undecided  trial 3 (line 3)" in outcome.out and "even at 200 digits" in outcome.out


class Following(Rule):
    """EG in plain Python, with a rate that falls."""

    reads = "x"
    eta: float = 8

    def start(self, paths):
        self.t = 0

    def exponents(self, paths, trial, prediction):
        self.t += 1
        return -2 * (self.eta + self.eta / self.t) * (prediction - trial.y) * trial.x


def noisy(count):
    x = np.random.default_rng(0).random((count, 3)).round(2)
    return [{"x": row, "y": (row[0] + row[1] + row[2] ** 2) / 3} for row in x]


@pytest.mark.parametrize("learner", ["eg:eta=2", Following(eta=2)])
def test_enclosures_that_widen(learner):
    assert verify("experts:n=3", learner, noisy(200), checks=["digits"])["digits"].status == "certified"
    digits = verify("experts:n=3", learner, noisy(200), checks=["digits"], max_digits=40)["digits"]
    assert (digits.status, digits.trials) == ("agrees", 200) and "each step is certified" in digits.detail


def test_a_chaotic_run_fails_though_each_step_is_right():
    digits = verify("experts:n=3", "eg:eta=40", noisy(300), checks=["digits"], max_digits=62)["digits"]
    assert digits.status == "failed" and "each step is right" in digits.detail


def test_a_replay_that_is_itself_in_doubt_fails_nothing():
    def status(max_digits):
        options = {"backend": "mp", "digits": 20, "tolerance": "1e-32", "max_digits": max_digits}
        return verify("experts:n=3", "eg:eta=40", noisy(80), checks=["digits"], **options)["digits"].status

    assert (status(35), status(70)) == ("undecided", "failed")


class Sloppy(NamedTuple):
    """An EG whose 150th prediction in doubles is off."""

    update: object
    calls: np.ndarray

    def predict(self, S, G, W, trial):
        self.calls[0] += 1
        a = self.update.predict(S, G, W, trial)
        return a * (1 + 1e-7) if self.calls[0] == 150 and S.dtype is not object else a

    def factor(self, *args):
        return self.update.factor(*args)

    def score(self, *args):
        return self.update.score(*args)


def test_one_wrong_step_among_those_that_only_agree():
    def sloppy(graph, S):
        learner, fields = Model(graph, "eg:eta=2", backend=S).engine.factory(graph, S)
        return learner._replace(update=Sloppy(learner.update, np.zeros(1, int))), fields

    digits = verify("experts:n=3", sloppy, noisy(200), checks=["digits"], max_digits=40)["digits"]
    assert digits.at[2:] == (150, None, "prediction") and "each step is right" not in digits.detail


SPARSE = [{"loss": [0.5, 0.25, 1]}, {"loss": {"0": 0.1, "2": 0.7}}, {}, {"loss": {"1": -0.3}}] * 3
LATE = [{"id": 1, "hold": True}, {"id": 2, "hold": True}, {"for": 2, "loss": [1, 0, 2]}, {"for": 1, "loss": [0, 1, 1]}]
KEYED = [{"shop": f"s{i % 3}", "n": i - (i == 7), "loss": [i % 2, 0.3, i % 5 / 7]} for i in range(30)]


@pytest.mark.parametrize(
    ("options", "trials"),
    [
        *((f"--missing {missing}", SPARSE) for missing in ("neutral", "last", "unavailable")),
        ("--semi-bandit --seed 3", [{"loss": [0.5, 0.25, 1]}] * 20),
        ("", LATE * 2),
        ("--key shop --sequence n --every 2", KEYED),
        ("--open --missing neutral --key k", [{"k": i % 2, "loss": {"abc"[i % 3]: 1}} for i in range(8)]),
        ("--on-error skip", '{"loss":[1,0,0]}\nnot JSON\n\n{"loss":[1]}\n{"loss":[1e999,0,0]}\n{"loss":[0,0,1]}\n'),
        ("--rename ms=loss --keep site --backend interval", [{"ms": [1, 2, 3], "site": "x"}] * 3),
        ("--format csv", "0,1,2\n0.1,0.2,0.3\n1,0,0\n"),
    ],
    ids=lambda value: value if isinstance(value, str) and value.startswith("-") else "",
)
@pytest.mark.parametrize("learner", ["hedge:eta=1", "hedge"])
def test_the_options_of_stream(pk, learner, options, trials):
    status, digits = against(pk, f"-g experts:n=3 -l {learner} {options}", trials)
    assert status == 0 and digits["status"] in ("certified", "agrees") and digits["digits"] > 11, digits


HELD = [{"id": i, "hold": True, "x": [0.1, i]} for i in (1, 2)], [{"for": i, "y": 0.3} for i in (2, 1)]


@pytest.mark.parametrize(
    ("run", "before", "after"),
    [
        ("-g experts:n=3 -l hedge --key shop --sequence n", KEYED[:11], KEYED[9:]),
        ("-g experts:n=3 -l hedge:eta=1 --backend log --missing last", SPARSE[:2] + LATE[:2], LATE[2:] + SPARSE[1:]),
        ("-g experts:n=3 -l hedge:eta=1 --open --missing neutral", [{"loss": {"b": 1e30}}], [{"loss": {"a": 1}}] * 2),
        ("-g experts:n=2 -l eg:eta=1 --backend mp", *HELD),
        ("-g experts:n=3 -l eg", *([{**t, "x": t["x"].tolist()} for t in noisy(count)] for count in (5, 60))),
        ("-g contexts:depth=9 -l ctw --backend exact", [{"y": i * i % 7 % 2} for i in range(40)], [{"y": 1}] * 3),
    ],
)
def test_a_run_that_goes_on_from_a_state(pk, run, before, after):
    pk(f"stream {run} --state now", before)
    pk(f"stream {run} --state then", before)
    Path("answers").write_text(pk("stream --state now", after).out)
    kept, outcome = Path("then").read_bytes(), pk("verify --state then --against answers --max-digits 90", after)
    assert outcome.status == 0 and "starts from a state" in outcome.out and Path("then").read_bytes() == kept, outcome
    assert pk("verify --state now --against answers", after).status != 0


def test_a_fault_is_located_by_key(pk):
    _, digits = against(pk, "-g experts:n=3 -l hedge:eta=1 --key shop", KEYED, lambda a: a[10].update(loss=0.5))
    assert digits["at"] == {"where": "line 11", "trial": 4, "key": "s1", "field": "loss"}


def test_workers_give_the_same_report(pk):
    trials = [{"shop": i % 7, "loss": [i % 2, 0.3, i % 5 / 7]} for i in range(280)]
    run = "verify -g experts:n=3 -l hedge:eta=1 --key shop --json"
    alone = pk(run, trials)
    assert pk(f"{run} --workers 2", trials)[:2] == alone[:2] and alone.answers[0]["trials"] == 280


@pytest.mark.parametrize(
    ("options", "trials", "status", "message"),
    [
        ("", '{"loss":[1,0]}\n\n{"loss":[1]}\n', 1, "line 3"),
        ("--key k", '{"k":1,"loss":[1,0]}\n{"k":2,"loss":[1]}\n{"k":1,"loss":[1]}\n{\n', 1, "line 2"),
        ("--backend exact", '{"loss":[1,0]}\n', 1, "irrational"),
        ("--against stdin", "[]\n", 1, "stdin: line 1"),
        ("--against nowhere", "", 2, "cannot open"),
        ("-o no/verdict", "?", 2, "no such folder"),
        ("--tolerance 0", "", 2, "--tolerance"),
        ("--checks digit", "", 2, "did you mean 'digits'"),
        ("--rule 0", "", 2, "--rule"),
        ("--workers 2", "", 2, "need --key"),
    ],
)
def test_bad_input(pk, options, trials, status, message):
    outcome = pk(f"verify -g experts:n=2 -l hedge:eta=1 {options}", trials)
    assert (outcome.status, outcome.out) == (status, "") and message in outcome.err


def test_what_did_not_run_has_not_passed():
    assert set(statuses(empty := verify(GRID, "hedge", [])).values()) == {"skipped"} and not empty
    verdict = verify("regex:a b*", "hedge:eta=1", [{"loss": [2, 1]}], checks=["digits", "direct", "theorems"])
    skipped = {each.check: each.detail for each in verdict.findings if each.status == "skipped"}
    assert skipped.keys() == {"invariants", "direct", "Theorem 3"} and "cycles" in skipped["Theorem 3"]
    with pytest.raises(DataError, match="row 1"):
        verify(GRID, "hedge", [{}, {"loss": [1]}])


@pytest.mark.parametrize(
    ("graph", "learner"),
    [("regex:a(b+c)*d", "hedge:eta=1e12"), (GRID, "hedge"), ("subset:n=3", "gd:eta=0.1"), ("winnow:n=9", "winnow")],
)
def test_mpfr_gives_what_mpmath_does(graph, learner):
    """Also past its own exponents, and after its state was stored."""
    quick, slow = (Model(graph, learner, backend=S) for S in (Mpfr(50), "mp"))
    for i, trial in enumerate(examples(graph, learner, 12)):
        got, want = (model.learn(key=i % 2, **trial)["loss"] for model in (quick, slow))
        assert abs(slow.engine.S.context.convert(plain(got)) - want) <= 1e-50 * abs(want)


def test_bounds_past_the_range_of_doubles():
    trials = [{"loss": loss} for loss in ([1e30, 0], [0, 1e30], [1e308, 1e308], [1e308, 1e308])]
    verdict = verify(pkcore.graph("experts:n=2", prior="local"), "hedge:eta=1", trials)
    assert verdict and verdict["Hoeffding's bound"].detail.startswith("loss 2e+308 ≤ 2e+308")


def test_a_skipped_line_is_no_trial():
    verdict = verify("experts:n=2", "bayes", [{"factor": row} for row in ([0, 1], [1, 0], [1, 1])], skip=True)
    assert verdict and verdict.trials == 2 and "only" not in str(verdict)


def test_memory_is_flat():
    blocks = {}

    def watch(label, entries, count):
        for i, entry in enumerate(entries):
            if i in (30, 130):
                gc.collect()
                blocks.setdefault(label, []).append(sys.getallocatedblocks())
            yield entry

    lines = verification.numbered((noisy(10) * 14)[:131])  # few literals, as a bounded cache holds the last ones
    assert verification.Verifier(Model("experts:n=3", "eg"), max_digits=62).verdict(lines, watch=watch)
    growth = [counts[1] - counts[0] for counts in blocks.values() if len(counts) == 2]
    assert len(growth) == 4 and max(growth) < 1000, blocks


def test_a_mix_is_measured_even_where_hardly_any_path_goes():
    """The edge c has a flow of 10⁻¹³ after trial 16."""
    trials, model = [{"loss": [0, 900, 0.5, 0.25]}, {"loss": [0.1, 900, 0, 0.25]}] * 8, Model("regex:a+b(c+d)", "hedge")
    answers = [model.learn(**trial) for trial in trials]
    answers[15]["weights"]["c"] *= 1 + 1e-6
    assert verify("regex:a+b(c+d)", "hedge", trials, answers)["digits"].at[2:] == (16, None, "weights[c]")
