"""On a real scheduler with worker processes, the answers are those of one process."""

import ipaddress
import os
import random
import signal
import threading
from pathlib import Path

import psutil
import pytest

from pkcore.parallel import cluster, rounds, verifying

OPTIONS = "-g grid:rows=3,cols=3 -l hedge:eta=1 --key k --sequence n"


@pytest.fixture(scope="module")
def client():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PK_COMPILE", "never")
        with cluster.connected(2, None) as client:
            yield client


@pytest.fixture
def log(pk, client):
    """Two files of keyed trials, with duplicates and late feedback, and a bad line near the end."""
    chance, texts = random.Random(0), []
    for n, line in enumerate(pk("simulate -g grid:rows=3,cols=3 -l hedge -n 1500").out.splitlines()):
        start = f'{{"k":{chance.randrange(30)},"n":'
        if n % 7 == 0:
            texts += [f'{start}{2 * n},"id":{n},"hold":true}}', f'{start}{2 * n + 1},"for":{n},{line[1:]}']
        else:
            texts += [f"{start}{2 * n},{line[1:]}"] * (1 + (n % 500 == 1))
    texts[1400] = '{"k":3,"n":1e9,"for":"nothing","loss":[1,1,1,1,1,1,1,1,1,1,1,1]}'
    texts[1410] = '{"n":1}'
    Path("a.jsonl").write_text("\n".join(texts[:900]))
    Path("b.jsonl").write_text("\n".join(texts[900:]))
    return "a.jsonl b.jsonl"


def test_a_keyed_log_and_its_state(pk, client, log):
    alone = pk(f"stream {OPTIONS} {log} --state alone.db")
    spread = pk(f"stream {OPTIONS} {log} --state spread.db --scheduler {client.scheduler.address}")
    assert spread == alone and "b.jsonl: line 501: no prediction" in spread.err
    assert pk("state spread.db").answers and sorted(pk("state spread.db").out.split()) == sorted(
        pk("state alone.db").out.split()
    )
    rest = (pk(f"stream {log} --resume --on-error skip --state {name}.db") for name in ("alone", "spread"))
    assert next(rest) == next(rest)


def test_a_worker_is_killed_midway(pk, client, log, monkeypatch):
    command, play, killed = f"stream {OPTIONS} {log} --on-error skip --backend mp", rounds.Rounds.round, []

    def sabotaged(self, marked, rows):
        if len(rows) > 300 and not killed:
            killed.append(next(iter(client.run(os.getpid).values())))
            threading.Timer(0.05, os.kill, (killed[0], signal.SIGKILL)).start()
        return play(self, marked, rows)

    monkeypatch.setattr(rounds.Rounds, "round", sabotaged)
    assert pk(f"{command} --scheduler {client.scheduler.address}").out == pk(command).out
    assert killed and killed[0] not in client.run(os.getpid).values()


def test_verify_gives_one_report_though_a_worker_is_killed(pk, client, monkeypatch):
    trials = [{"k": i % 9, "loss": [i % 2, 0.3, i % 5 / 7]} for i in range(900)]
    command, bundles, killed = "verify -g experts:n=3 -l hedge:eta=1 --key k --json", verifying.bundles, []

    def sabotaged(parts):
        for i, bundle in enumerate(bundles(parts)):
            if i == 3:
                killed.append(next(iter(client.run(os.getpid).values())))
                os.kill(killed[0], signal.SIGKILL)
            yield bundle

    monkeypatch.setattr(verifying, "bundles", sabotaged)
    spread = pk(f"{command} --scheduler {client.scheduler.address}", trials)
    assert killed and spread.status == 0 and spread.out == pk(command, trials).out


def test_the_local_cluster_listens_on_loopback_only(client):
    processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
    hosts = [c.laddr.ip for process in processes for c in process.net_connections() if c.status == psutil.CONN_LISTEN]
    assert len(hosts) > 2 and all(ipaddress.ip_address(host).is_loopback for host in hosts)


def test_compare(pk, client, log, monkeypatch):
    command = f"compare {OPTIONS} -l hedge:eta=0.01 -l hedge:eta=5 {log} --on-error skip"
    alone = [{**row, "seconds": 0} for row in pk(f"{command} --json").answers]
    spread = pk(f"{command} --json --scheduler {client.scheduler.address}").answers
    assert [{**row, "seconds": 0} for row in spread] == alone
    assert [row["learner"] for row in alone] == ["hedge:eta=5", "hedge:eta=1", "hedge:eta=0.01"]
    answers = pk(f"stream {OPTIONS} {log} --on-error skip").answers
    assert alone[1]["loss"] == pytest.approx(sum(answer.get("loss", 0) for answer in answers))

    monkeypatch.setattr(cluster, "installed", lambda: False)
    run = pk(f"{command} --workers 2")
    assert "in turn" in run.err and run.out.splitlines()[1].startswith("1     hedge:eta=5 ")
    assert "b.jsonl: line 501" in pk(command.removesuffix("--on-error skip")).err


def test_workers_from_the_command_line(pk, spawn, log):
    process = spawn(f"stream {OPTIONS} a.jsonl --workers 2")
    assert process.communicate() == tuple(text.encode() for text in pk(f"stream {OPTIONS} a.jsonl")[1:])
    assert "need --key" in pk("stream -g experts:n=2 -l hedge --workers 2").err


def test_compare_ranks_like_with_like(pk):
    trials = [{"x": [0, 1], "y": 1}, {"x": {"1": 1}, "y": 9}]
    ranked = pk("compare -g experts:n=2 -l eg:eta=1 -l gd:eta=1 --on-error skip --json", trials).answers
    assert [row["skipped"] for row in ranked] == [0, 1] and ranked[0]["loss"] > ranked[1]["loss"]
    assert pk("compare -g subset:n=2 -l perceptron -l gd:eta=1", trials[:1]).status == 2


@pytest.mark.parametrize("backend", ["mp", "interval"])
def test_compare_ranks_losses_past_the_range_of_doubles(pk, backend):
    command = f"compare -g experts:n=2 -l hedge:eta=0 -l hedge:eta=1e-400 -l hedge:eta=0.0 --backend {backend} --json"
    assert pk(command, [{"loss": ["1e400", 0]}] * 2).answers[0]["learner"] == "hedge:eta=1e-400"


def test_workers_outlive_ctrl_c(client):
    """Or else a run with --state would wait for ever for the round that it is to save."""
    pids = client.run(os.getpid)
    client.run(signal.raise_signal, signal.SIGINT)
    assert client.submit(abs, -1).result(20) == 1 and client.run(os.getpid) == pids
