"""The commands, as users run them."""

import json
import os
import pty
import select
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from oracle import close, mp
from pkcore import jit
from pkcore.stream import flat, lines

HEDGE = "stream -g experts:n=2 -l hedge:beta=1/2,depth=1"
EVERYTHING = "--emit loss,path,simple_path,weights,marginals,best,entropy"


def test_default_fields(pk):
    assert pk("stream -g experts:n=2 -l bayes --backend exact", '{"id":[1, 2.50],"factor":[1,"1/2"]}').out.startswith(
        '{"t":1,"id":[1, 2.50],"prediction":"3/4","path":['
    )
    fields = {
        "experts:n=2": ["t", "path", "weights"],
        "experts:n=101": ["t", "path"],
        "grid:rows=2,cols=2 --undirected": ["t", "simple_path", "weights"],
        "grid:rows=2,cols=2 --undirected --max-hops 4": ["t", "path", "simple_path", "weights"],
    }
    assert {graph: list(pk(f"stream -l hedge:eta=1 -g {graph}", "{}").answers[0]) for graph in fields} == fields


def test_a_question_changes_no_weight_and_the_summary_counts_it(pk):
    run = pk(f"{HEDGE} --emit loss", '\ufeff{"loss":[1,0]}\r\n\r\n  \n{"id":null}\n{"loss":{"1":0,"0":1},"note":1}')
    assert run.answers == [{"t": 1, "loss": 0.5}, {"t": 2, "id": None}, {"t": 3, "loss": pytest.approx(1 / 3)}]
    summary = {line[:17].strip(): line[17:] for line in run.err.splitlines()}
    assert summary == {
        "trials": "3 (2 with feedback)",
        "total loss": "0.833333333333333",
        "best fixed path": "0",
        "regret": "0.833333333333",
        "prior": "paths",
        "dropped edges": "0",
    }


def test_every(pk):
    answers = pk(f"{HEDGE} --emit loss,entropy --every 3", [{"loss": [0, 0]}] * 7).answers
    assert [a["t"] for a in answers if "entropy" in a] == [3, 6] and all("loss" in a for a in answers)


BAD_LINES = {
    '{"loss":[NaN,0]}': "NaN",
    '{"loss":[null,0]}': "null",
    '{"loss":[true,0]}': "number",
    '{"loss":[[1],[0]]}': "number",
    '{"loss":["one",0]}': "'one' is not a number",
    '{"loss":[1]}': "1 values, but the graph has 2",
    '{"loss":"10"}': "array",
    '{"loss":null}': "array",
    '{"loss":[1,': "not valid JSON",
    '{"loss":[1,0]} {"loss":[1,0]}': "not valid JSON",
    '{"loss":{"0":1,"01":1}}': "no input '01'",
    '{"loss":{"0":1}}': "--missing",
    '{"Loss":[1,0]}': "did you mean 'loss'",
    '{"factor":[1,0]}': "it reads 'loss'",
    '{"loss":[1,0],"y":null}': "does not read 'y'",
    '{"loss":[1,0],"for":3}': "unknown or settled",
    "[1,0]": "not a JSON object",
    '{"id":"\udcff"}': "UTF-8",
    '{"id":' + "[" * 100_000 + "]" * 100_000 + "}": "JSON",
}


@pytest.mark.parametrize("backend", ["float", "exact"])
@pytest.mark.parametrize(("line", "cause"), BAD_LINES.items(), ids=range(len(BAD_LINES)))
def test_a_bad_line_is_named_and_loses_nothing(pk, backend, line, cause):
    good, command = '{"loss":[1,0]}\n', f"{HEDGE} --backend {backend}"
    given = f"{good * 2}\n{line}\n{good}".encode(errors="surrogateescape")
    clean, stopped, skipped = pk(command, good * 3), pk(command, given), pk(f"{command} --on-error skip", given)
    assert (stopped.status, stopped.answers) == (1, clean.answers[:2])
    assert "line 4: " in stopped.err and cause in stopped.err
    answers = skipped.answers
    assert answers.pop(2)["line"] == 4 and answers == clean.answers and skipped.status == 0


@pytest.mark.parametrize(("factor", "cause"), [("1e999", "too large"), ("1e-400", "too small"), ("-1", "negative")])
def test_factors_that_a_double_cannot_be(pk, factor, cause):
    run = pk("stream -g experts:n=2 -l bayes", f'{{"factor":[1,{factor}]}}')
    assert run.status == 1 and cause in run.err


def test_an_exponent_past_the_limit(pk):
    run = pk(f"{HEDGE} --backend mp", '{"loss":[1e999999999999999999999,0]}')
    assert run.status == 1 and "line 1: the exponent" in run.err


def test_a_trial_that_the_learner_refuses_keeps_its_place_among_the_answers(pk):
    trials = [{"id": i, "factor": factor} for i, factor in enumerate([[1, 1], [0, 0], [1, 0], [0, 1], [1, 1]])]
    answers = pk("stream -g experts:n=2 -l bayes --on-error skip", trials).answers
    assert [(a.get("t"), a.get("id"), a.get("line")) for a in answers] == [
        (1, 0, None),
        (None, None, 2),
        (2, 2, None),
        (None, None, 4),
        (3, 4, None),
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("-g experts:n=2 -l hegde", "did you mean 'hedge'"),
        ("-g experts:n=2 -l hedge:etta=1", "did you mean 'eta'"),
        ("-g experts:n=2 -l hedge:beta=1", "between 0 and 1"),
        ("-g experts:n=2 -l hedge:eta=1,beta=1/2", "not both"),
        ("-g experts:n=2 -l hedge:eta=nan", "not a number"),
        ("-g experts:n=2.5 -l bayes", "whole number"),
        ("-g grid:rows=2 -l bayes", "needs cols"),
        ("-g nowhere.csv -l bayes", "cannot read"),
        ("-g experts:n=2 -l bayes nowhere.jsonl", "cannot open"),
        ("-g experts:n=2 -l bayes --emit wieghts", "did you mean 'weights'"),
        ("-g experts:n=2 -l bayes --digits 30", "--backend mp"),
        ("-g experts:n=2 -l hedge --backend exact", "--backend mp"),
        ("-g experts:n=2 -l bayes --output stdin", "overwrite"),
    ],
)
def test_bad_usage(pk, options, message):
    run = pk(f"stream {options}", "{}")
    assert (run.status, run.out) == (2, "") and message in run.err
    assert Path("stdin").read_text() == "{}"


@pytest.mark.parametrize(
    "setting",
    [
        "-g grid:rows=3,cols=4 -l hedge",
        "-g grid:rows=3,cols=4 -l bayes --backend log",
        "-g grid:rows=3,cols=3 --undirected -l hedge:beta=1/3,depth=0.01",
    ],
)
def test_answers_do_not_depend_on_batches_or_on_the_compiler(pk, monkeypatch, setting):
    given = pk(f"simulate {setting.partition(' --backend')[0]} --trials 40").out.replace("}\n", "}\n{}\n", 3)
    outputs, emit = set(), EVERYTHING.removesuffix(",entropy" if setting.endswith("hedge") else "")  # a mix has none
    monkeypatch.setattr(jit, "PATIENCE", 200)  # so that "auto" changes over on the way
    for compiled, size in [("never", 2**20), ("never", 7), ("always", 2**20), ("always", 333), ("auto", 250)]:
        monkeypatch.setenv("PK_COMPILE", compiled)
        monkeypatch.setattr(jit, "warm", set())
        monkeypatch.setattr(lines, "CHUNK_BYTES", size)
        outputs.add(pk(f"stream {setting} {emit} --every 2", given))
    assert len(outputs) == 1 and len(outputs.pop().answers) == 43


@pytest.mark.parametrize("policy", ["stop", "skip"])
def test_a_large_file_that_is_read_ahead_is_answered_as_a_pipe_is(pk, spawn, policy):
    padded = b'{"loss":[1,0],"note":"%b"}\n' % (b"." * 10_000)
    given, command = padded * 150 + b"oops\n" + padded * 150, f"{HEDGE} --on-error {policy}"
    run, piped = pk(command, given), spawn(command).communicate(given)
    assert (run.out, run.err) == (piped[0].decode(), piped[1].decode()) and "151" in run.out + run.err


def test_a_draw_depends_on_the_seed_and_t_alone(pk):
    def paths(options):
        return [a["path"] for a in pk(f"stream -g grid:rows=4,cols=4 -l bayes {options}", [{}] * 9).answers]

    assert paths("") == paths(EVERYTHING) == paths("--backend exact") != paths("--seed 1")


def test_a_live_pipe_is_answered_line_by_line_and_may_be_closed_early(spawn):
    process = spawn(HEDGE, bufsize=0)
    for t in (1, 2):
        process.stdin.write(b'{"loss":')
        process.stdin.write(b"[1,0]}\n")
        assert select.select([process.stdout], [], [], 60)[0]
        assert json.loads(process.stdout.readline())["t"] == t
    process.stdout.close()
    process.stdin.write(b"{}\n")
    assert (process.wait(60), process.stderr.read()) == (0, b"")


def test_progress_is_shown_on_a_terminal(spawn):
    screen, terminal = pty.openpty()
    spawn(HEDGE, stderr=terminal).communicate(b"{}\n")
    assert b"B/s" in os.read(screen, 10_000)
    os.close(screen)
    os.close(terminal)


def test_a_full_disk_is_an_error(spawn):
    with open("/dev/full", "wb") as full:
        process = spawn(HEDGE, stdout=full)
        assert b"No space left" in process.communicate(b"{}\n")[1] and process.returncode == 1


def test_memory_is_flat(spawn):
    process, peaks = spawn(f"{HEDGE} --emit loss", stdout=subprocess.DEVNULL), []
    for _ in range(3):
        process.stdin.write(b'{"loss":[1,0]}\n' * 700_000)
        peaks.append(int(Path(f"/proc/{process.pid}/status").read_text().split("VmHWM:")[1].split()[0]))
    assert b"2100000 (" in process.communicate()[1]
    assert peaks[-1] - peaks[0] < 8_000  # kB; a leak of one number per trial would be 11,000


def test_kernel(pk):
    given = [{"x": [1, 2, 3, 4], "id": "a"}, {"x": {"0": 2, "2": 1}, "z": [-1, 1, "1/4", 1]}, {"x": {}}]
    assert (
        pk("kernel -g grid:rows=2,cols=2", given).out == '{"id":"a","kernel":11.0}\n{"kernel":-0.5}\n{"kernel":0.0}\n'
    )
    run = pk("kernel -g grid:rows=2,cols=2", [given[0], {"x": [1] * 4, "Z": [0] * 4}])
    assert run.status == 1 and len(run.answers) == 1 and "line 2: unknown field 'Z'" in run.err


@pytest.mark.parametrize("backend", ["float", "log"])
def test_a_kernel_past_a_double_is_written_as_text(pk, backend):
    large, small = pk(
        f"kernel -g grid:rows=1,cols=4 --backend {backend}", [{"x": [x] * 3} for x in (-1e200, 1e-200)]
    ).answers
    assert close(large["kernel"], mp.mpf("-1e600")) and close(mp.mpf(small["kernel"]) * 10**600, 1)


def test_graph(pk):
    (answer,) = pk("graph -g grid:rows=2,cols=3").answers
    assert (answer["inputs"], answer["paths"]) == (list("0123456"), "3") and close(answer["log_total"], mp.ln(3))
    run = pk("graph -g grid:rows=2,cols=2 --undirected")
    assert run.answers[0]["paths"] is None and "log_total" not in run.answers[0] and "diverges" in run.err


def test_simulate_is_seeded(pk):
    short, long, other = (
        pk(f"simulate -g experts:n=3 -l bayes {o}").answers for o in ("-n 2", "-n 5", "-n 2 --seed 1")
    )
    assert short == long[:2] != other and len(long) == 5


@pytest.mark.parametrize("command", ["stream", "compare", "kernel", "graph", "simulate", "plugins list"])
def test_the_examples_in_the_help_run(pk, tmp_path, command):
    (tmp_path / "links.csv").write_text("from,to\noslo,bonn\nrome,bonn\n")
    (tmp_path / "delays.jsonl").write_text('{"loss":[1,2]}\n')
    examples = pk(f"{command} --help").out.partition("Example")[2].split("\n\n")[0].splitlines()[1:]
    assert examples
    for example in examples:
        script = f'set -o pipefail; pk() {{ {shlex.quote(sys.executable)} -m pkcore "$@"; }}; {example}'
        printed = subprocess.run(["bash", "-c", script], capture_output=True, check=True).stdout
        assert printed or (tmp_path / example.partition(" -o ")[2]).read_bytes()


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("[[1],2]", "Expected a number, got `array` - at `loss[0]`"),
        ("[1,true]", "Expected a number, got `bool` - at `loss[1]`"),
        ("[1,1e999]", "too large for a double"),
        ("[1,2,3]", "loss has 3 values"),
        ("7", "Expected an array or an object, got `int` - at `loss`"),
    ],
)
def test_a_bad_row_is_found_among_many_good_ones(pk, row, cause):
    good = '{"loss":[0.25,18446744073709551615]}\n' * 400
    result = pk("stream -g experts:n=2 -l hedge:eta=0 --emit loss", f'{good}{{"loss":{row}}}\n{good}')
    assert result.status == 1 and "line 401" in result.err and cause in result.err
    assert [answer["loss"] for answer in result.answers] == [2.0**63] * 400


@pytest.mark.parametrize("name", ["plain", 'a "quoted"\\name', "naïve"])
def test_any_name_is_written_as_it_is(pk, tmp_path, name):
    (tmp_path / "g.json").write_text(json.dumps({"edges": [{"from": "s", "to": "t", "name": name}]}))
    answers = pk("stream -g g.json -l bayes --emit weights,marginals", [{"factor": [1]}] * 3).answers
    assert answers[-1] == {"t": 3, "weights": {name: 1}, "marginals": {name: 1}}


ODD_LINES = [
    '{"F":[1,1,1]Y}',
    ' {"F":[1,0,1]Y}\r',
    '{"F":[1,1,1],"F":[0,0,1]Y}',
    '{"F":[1,1,1]Y},{"F":[1,1,1]Y}',
    '{"F":[1,1,1]Y},{"F":[1\n1,1]Y}',
    '{"F":[[1],1,1]Y}',
    '{"F":[1,1]Y}',
    '{"F":[]Y}',
    '{"F":[1,"1/2",1]Y}',
    '{"F":[1,1e-400,0.5]Y}',
    '{"F":[1,-1,9]Y}',
    '{"F":[1,true,1]Y}',
    '{"F":[1,1,1]Y,"id":7}',
    '{"F":[1,1,1],"Y":1}',
    '{"F":[1,1,1],"y":null}',
    '{"F":[1,1,1],"y":true}',
    '{"F":[1,1,1],"y":{}}',
    '{"F":[1,1,1],"y":"1"}',
    '{"F":"["Y}',
    "[1,1,1]",
]


@pytest.mark.parametrize(
    ("setting", "field", "y"),
    [
        ("-g experts:n=3 -l hedge:eta=1", "loss", ""),
        ("-g experts:n=3 -l bayes", "factor", ""),
        ("-g experts:n=3 -l eg:eta=1 --rename z=x", "z", ',"y":0.5'),
        ("-g winnow:n=3 -l winnow:alpha=2", "on", ',"y":1'),
    ],
)
def test_lines_that_are_decoded_together_are_answered_as_each_would_be_alone(pk, monkeypatch, setting, field, y):
    monkeypatch.setenv("PK_COMPILE", "never")
    for odd in ODD_LINES:
        given = "\n".join(['{"F":[2,1,1]Y}', odd, '{"F":[1,2,2]Y}']).replace("F", field).replace("]Y", "]" + y)
        runs = set()
        for least in (0, 2**30):
            monkeypatch.setattr(flat, "FEW_BYTES", least)
            runs.add(pk(f"stream {setting} --on-error skip", given.replace('"Y}', f'"{y}}}')))
        assert len(runs) == 1 and runs.pop().answers[0]["t"] == 1
