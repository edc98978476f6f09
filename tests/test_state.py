"""--state, --resume and --sequence: however a run is cut, its answers are those of an unbroken one."""

import copy
import json
import os
import random
import resource
import shutil
import signal
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest

import pkcore
from pkcore import Model, UsageError
from pkcore.registry import registry
from pkcore.state import keeper

GRID, SUBSET = "grid:rows=3,cols=3", "subset:n=4"
RUNS = {
    "hedge": GRID,
    "hedge:eta=1": f"{GRID} --undirected",
    "adahedge": "regex:(a+b)(c+d+1)",
    "bayes": "regex:a*(b+c)",
    "eg": "experts:n=3",
    "beg": "subset:n=9",
    "winnow": "winnow:n=30",
    "normalized-winnow:k=3,negations=true": "winnow:n=9",
    "pruning": "dual:tree:depth=3",
    "ctw": "contexts:depth=6,alphabet=3",
    "gd:eta=1/64": SUBSET,
    "perceptron": SUBSET,
    "halving": SUBSET,
    "weighted-majority": SUBSET,
    "eg-pm:eta=1/4": SUBSET,
}
HEDGE = f"-g {GRID} -l hedge:eta=1"
INTERPRETED = {"PK_COMPILE": "never"}


@pytest.fixture(autouse=True)
def interpreted(monkeypatch):
    monkeypatch.setenv("PK_COMPILE", "never")


def lines(pk, count, options=HEDGE):
    return pk(f"simulate {options} -n {count}").out.splitlines(keepends=True)


def test_no_learner_is_left_out():
    assert {spec.partition(":")[0] for spec in RUNS} == set(registry().names("learner"))


@pytest.mark.parametrize(
    ("learner", "backend"),
    [*((learner, "float") for learner in RUNS), ("ctw", "exact"), ("hedge", "mp"), ("hedge:eta=1", "interval")],
)
def test_every_learner_goes_on_from_random_cuts(pk, learner, backend):
    options = f"-g {RUNS[learner]} -l {learner}"
    trials, cuts = lines(pk, 24, options), sorted(random.Random(learner).sample(range(24), 3))
    whole = pk(f"stream {options} --backend {backend}", "".join(trials))
    parts = [pk(f"stream {options} --backend {backend} --state s.db", "".join(trials[: cuts[0]]))]
    parts += [pk("stream --state s.db", "".join(trials[a:b])) for a, b in zip(cuts, [*cuts[1:], 24], strict=True)]
    assert len(whole.answers) == 24 and "".join(part.out for part in parts) == whole.out
    assert parts[-1].err == whole.err


def test_a_state_holds_its_graph_its_names_and_numbers_past_any_double(pk):
    Path("g.csv").write_text("from,to,name,prior\ns,t,a,1/3\ns,t,b,2/3\n")
    pk("stream -g g.csv -l hedge:eta=1 --state s.db", [{"loss": [1e30, 0]}])
    Path("g.csv").unlink()
    assert pk("stream --state s.db", [{"loss": [0, 1e30]}]).answers[0]["weights"]["a"] == pytest.approx(1 / 3)
    pk("stream -g winnow:n=3 -l winnow:alpha=2 --open --state w.db", [{"on": ["b", "a"], "y": 0}])
    assert list(pk("stream --state w.db", [{"on": ["c", "a"]}]).answers[0]["weights"]) == ["b", "a", "c"]


def test_python_saves_loads_and_copies(tmp_path):
    model = Model([("s", "t"), ("s", "a"), ("a", "t")], "hedge:beta=1/2,depth=1", backend="exact")
    model.learn(loss=[1, 0, 0], key="a", sequence=5)
    model.learn(id=1, hold=True, key="a")
    model.save(tmp_path / "s.db")
    for twin in (Model.load(tmp_path / "s.db"), copy.deepcopy(model)):
        assert twin.learn(loss=[1, 0, 0], key="a", sequence=5) == {"duplicate": True}
        assert str(twin.learn(for_=1, loss=[1, 0, 0], key="a")["loss"]) == "1/3"
    with pytest.raises(UsageError, match="made with --seed 0"):
        Model.load(tmp_path / "s.db", seed=1)


@pytest.mark.parametrize("fixture", sorted(Path(__file__).with_name("states").glob("*.db")), ids=lambda path: path.stem)
def test_each_format_still_opens(pk, fixture):
    shutil.copy(fixture, "s.db")
    trials, answers = (fixture.with_suffix(f".{part}.jsonl").read_text() for part in ("trials", "answers"))
    run = pk("stream --state s.db --emit loss", trials)
    expected = [json.loads(line) for line in answers.splitlines()]
    for answer, right in zip(run.answers, expected, strict=True):
        assert answer == (pytest.approx(right) if isinstance(right.get("loss"), float) else right)


@pytest.mark.parametrize(
    "other", ["-l hedge:eta=2", "-g grid:rows=2,cols=5", "--backend log", "--prior local", "--seed 1", "--key k"]
)
def test_options_that_contradict_a_state_are_refused(pk, other):
    trial = "".join(lines(pk, 1))
    pk(f"stream {HEDGE} --state s.db", trial)
    Path("out").write_text("earlier answers")
    run = pk(f"stream {other} --state s.db -o out", trial)
    assert run.status == 2 and "was made with" in run.err and Path("out").read_text() == "earlier answers"
    assert pk(f"stream -g {GRID} -l hedge:eta=1.0 --missing neutral --state s.db", [{"loss": {}}]).answers[0]["t"] == 2


@pytest.mark.parametrize("output", ["s.db", "./s.db-wal", "t.jsonl", "g.csv"])
def test_output_overwrites_no_input_and_no_state(pk, output):
    Path("g.csv").write_text("from,to\ns,t\n")
    Path("t.jsonl").write_text("{}\n")
    run = pk(f"stream -g dual:g.csv -l hedge:eta=1 --state s.db t.jsonl -o {output}")
    assert run.status == 2 and "would overwrite" in run.err and not Path("s.db").exists()


def test_foreign_and_damaged_files_are_left_alone(pk):
    trial = "".join(lines(pk, 1))
    pk(f"stream {HEDGE} --state s.db", trial)
    good = Path("s.db").read_bytes()
    with closing(sqlite3.connect("s.db")) as db:
        (row,) = db.execute("SELECT data FROM rows").fetchone()
    with closing(sqlite3.connect("other.db")) as db:
        db.execute("CREATE TABLE sales (x)")
    flipped = good.replace(row, row[:40] + bytes([row[40] ^ 1]) + row[41:])
    for content in (b"notes\n" * 99, Path("other.db").read_bytes(), good[: len(good) // 2], flipped):
        Path("s.db").write_bytes(content)
        run = pk(f"stream {HEDGE} --state s.db", trial)
        assert run.status == 1 and "left as it is" in run.err and Path("s.db").read_bytes() == content


def test_a_run_that_a_bad_line_stopped_goes_on_once_that_is_mended(pk):
    trials = lines(pk, 9)
    command, whole = f"stream {HEDGE} --state s.db t.jsonl -o out", pk(f"stream {HEDGE}", "".join(trials)).out
    Path("t.jsonl").write_text("".join([*trials[:5], "oops\n", *trials[6:]]))
    assert pk(command).status == 1
    assert "--resume" in pk(command).err and "--abandon" in pk("stream --state s.db", trials[0]).err
    Path("t.jsonl").write_text("".join([trials[1], *trials[1:]]))
    assert "has changed" in pk(f"{command} --resume").err
    Path("t.jsonl").write_text("".join(trials))
    assert pk(f"{command} --resume").status == 0 and Path("out").read_text() == whole
    pk("stream --state s.db", trials[0])
    assert "nothing to do" in pk(f"{command} --resume").err and Path("out").read_text() == whole
    Path("t.jsonl").write_text(trials[0])
    assert "has changed" in pk(f"{command} --resume").err
    assert pk("state s.db").answers[0]["t"] == 10


def test_resume_learns_no_file_twice_and_passes_over_none(pk):
    for name, text in (("mon", "".join(lines(pk, 2))), ("tue", "".join(lines(pk, 3))), ("sat", ""), ("sun", "")):
        Path(name).write_text(text)
    shutil.copy("mon", "copy")
    command = f"stream {HEDGE} --state s.db --resume"
    assert [pk(f"{command} {files}").status for files in ("mon", "mon tue", "copy", "sat", "sun tue")] == [
        0,
        2,
        2,
        0,
        0,
    ]
    assert pk("state s.db").answers[0]["t"] == 5


def test_a_second_pass_over_a_file_is_resumed(pk):
    command = "stream -g experts:n=2 -l bayes --state s.db t.jsonl"
    Path("t.jsonl").write_text('{"factor":[1,1]}\n?\n')
    assert pk(f"{command} --on-error skip").status == 0 and pk(command).status == 1
    assert pk(f"{command} --resume --on-error skip").answers[0]["line"] == 2
    assert "nothing to do" in pk(f"{command} --resume").err


@pytest.mark.parametrize("name", [":memory:", "file:s?mode=memory"])
def test_any_name_is_a_file(pk, name):
    assert [pk(f"stream {HEDGE} --state {name}", [{}]).answers[0]["t"] for _ in range(2)] == [1, 2]


def test_a_state_is_a_regular_file(pk):
    os.mkfifo("pipe")
    assert "not a regular file" in pk(f"stream {HEDGE} --state pipe").err


def test_pk_state_lists_every_key_in_order(pk):
    pk(f"stream {HEDGE} --key k --state s.db", [{"k": key} for key in ("b", 10, False, "a", 9)])
    assert [answer["key"] for answer in pk("state s.db").answers] == [9, 10, "a", "b", False]


def test_numbers_that_left_their_range_go_on_alike_from_a_state(tmp_path):
    rng, model = random.Random(1), Model(pkcore.graph(GRID, undirected=True), "hedge:eta=1")
    model.learn(loss=[1e308] * 12)
    model.save(tmp_path / "s.db")
    loaded, trials = Model.load(tmp_path / "s.db"), [[rng.random() for _ in range(12)] for _ in range(3)]
    assert [model.learn(loss=loss) for loss in trials] == [loaded.learn(loss=loss) for loss in trials]


def wait_for(condition):
    end = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < end
        time.sleep(0.005)


def test_a_run_over_a_file_is_killed_at_random_moments(pk, spawn):
    Path("t.jsonl").write_text("".join(lines(pk, 1500)))
    whole, chance, out = pk(f"stream {HEDGE} --backend mp t.jsonl").out, random.Random(0), Path("out")
    command = f"stream {HEDGE} --backend mp --state s.db --resume t.jsonl -o out"
    for size, number in zip((1, 300_000, 600_000), (signal.SIGKILL, signal.SIGTERM, signal.SIGKILL), strict=True):
        process = spawn(command, INTERPRETED)
        wait_for(lambda size=size: out.exists() and out.stat().st_size >= size)
        time.sleep(chance.random() / 20)
        process.send_signal(number)
        assert process.wait() in (-9, 143)
        assert pk("state s.db").answers[0]["t"] >= out.read_text().count("\n")
        assert "unfinished run" in pk("stream --state s.db", "{}").err
    assert pk(command).status == 0 and out.read_text() == whole


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT])
def test_a_pipe_is_killed_and_sends_everything_again(pk, spawn, number):
    trials = [f'{{"n":{n},{line[1:]}' for n, line in enumerate(lines(pk, 30))]
    whole = pk(f"stream {HEDGE}", "".join(trials)).answers
    process = spawn(f"stream {HEDGE} --state s.db --sequence n", INTERPRETED)
    for t, line in enumerate(trials[:20]):
        process.stdin.write(line.encode())
        process.stdin.flush()
        assert json.loads(process.stdout.readline()) == whole[t]
    assert pk("state s.db").answers[0]["weights"] == whole[19]["weights"]
    assert "another writer" in pk("stream --state s.db", "{}").err
    process.send_signal(number)
    assert process.wait() in (-9, 130)
    again = pk("stream --state s.db", "".join(trials)).answers
    assert again == [{"n": n, "duplicate": True} for n in range(20)] + whole[20:]


def test_a_full_disk_loses_nothing_that_was_answered(pk, spawn):
    trials = lines(pk, 40)
    limit = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))}
    process = spawn(f"stream {HEDGE} --state s.db", INTERPRETED | {"PYTHONDONTWRITEBYTECODE": "1"}, bufsize=0, **limit)
    answered = 0
    while process.stdin.write(trials[answered].encode()) and process.stdout.readline():
        answered += 1
    assert process.wait() == 1 and b"disk" in process.stderr.read() and answered
    rest = pk("stream --state s.db", "".join(trials[answered:]))
    assert rest.answers == pk(f"stream {HEDGE}", "".join(trials)).answers[answered:]


def test_the_file_does_not_grow_with_the_stream(pk, monkeypatch):
    monkeypatch.setattr(keeper, "PAUSE", 0)
    given, sizes = "".join(lines(pk, 100)), []
    for _ in range(4):
        pk(f"stream {HEDGE} --state s.db", given)
        sizes.append(Path("s.db").stat().st_size)
    assert sizes[1] == sizes[3] and [path.name for path in Path().glob("s.db*")] == ["s.db"]
    assert pkcore.Model.load("s.db").summary().trials == 400
