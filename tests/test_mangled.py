"""Whatever is done to a trial, a spec or a file, the outcome is an answer or a message, and a refusal changes nothing.

The `pk` fixture lets any other exception through, and refuses NaN in an answer.
"""

import gzip
import json
import os
import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pkcore import Model, PkError
from test_graph_files import FILES

pytestmark = pytest.mark.filterwarnings("ignore:the vertex")
EFFORT = int(os.environ.get("PK_EFFORT", "1"))
"""Raise it to search for longer."""

SCRAPS = [
    *(bytes([byte]) for byte in b"01-.,;:=/\\\"'[]{}()<>+*^%# \t\r\n\0\xff"),
    *"""null true NaN Infinity 1e999 1e-999 1e308 1e99999 5e-324 1/0 -1 0.5 99999999999999999999 [] {} [[1]] "a" ε ² ٣
    \\ud800 &x; -> -- prior""".encode().split(),
]


@st.composite
def mangled(draw, text):
    """With a few of its words or signs dropped, replaced, repeated or added to, or with its end cut off."""
    tokens = re.findall(rb"[\w.]+|\W", text.encode())
    for _ in range(draw(st.integers(1, 3))):
        i, scrap = draw(st.integers(0, len(tokens))), draw(st.sampled_from(SCRAPS + tokens))
        before, token, after = tokens[:i], tokens[i : i + 1], tokens[i + 1 :]
        edits = [[scrap, *after]] * 4 + [after, [scrap, *token, *after], [*token, *token, *after], []]
        tokens = before + draw(st.sampled_from(edits))
    return b"".join(tokens)


@pytest.fixture(autouse=True)
def interpreted(monkeypatch):
    """Python checks every index, and has nothing to compile."""
    monkeypatch.setenv("PK_COMPILE", "never")


def ends_well(run):
    assert run.status in (0, 1, 2) and (run.status == 0 or run.err.strip())
    return run.answers


STREAMS = [
    ("grid:rows=2,cols=2", "hedge", '{"id":"a","loss":[1,0.5,"1/3",0]}'),
    ("regex:a (b+c)*", "hedge:eta=1", '{"loss":{"a":1,"b":0.5,"c":2}}'),
    ("regex:a+b c", "bayes", '{"factor":[1,0.5,2],"id":7,"hold":false}'),
    ("experts:n=2", "eg", '{"x":[1,3],"y":2}'),
    ("experts:n=2", "eg:eta=1", '{"x":{"0":1,"1":3},"y":2}'),
    ("winnow:n=3", "winnow", '{"on":[0,2],"y":1}'),
    ("subset:n=3", "beg", '{"x":[0,1,0.5],"y":false}'),
    ("subset:n=2", "perceptron", '{"x":[1,-2],"y":-1}'),
    ("dual:regex:a (b+c)", "pruning", '{"x":{"a":0.5,"b":1},"y":1}'),
    ("contexts:depth=2", "ctw", '{"context":[0,1],"y":1}'),
]
BACKENDS = st.sampled_from(["float", "float", "log", "mp", "interval"])


@pytest.mark.parametrize(("graph", "learner", "trial"), STREAMS, ids=[learner for _, learner, _ in STREAMS])
@settings(max_examples=15 * EFFORT)
@given(st.data(), BACKENDS)
def test_a_refused_line_leaves_no_trace(pk, graph, learner, trial, data, backend):
    good, bad = trial.encode(), data.draw(st.lists(mangled(trial), min_size=3, max_size=3))
    lines = b"\n".join([good, *bad, good]).split(b"\n")

    def run(lines):
        Path("s.db").unlink(missing_ok=True)
        options = f"-l {learner} --backend {backend} --state s.db --on-error skip -q"
        answers = ends_well(pk(["stream", "-g", graph, *options.split()], b"\n".join(lines)))
        return answers, ends_well(pk("state s.db"))

    answers, state = run(lines)
    refused = {answer["line"] for answer in answers if "error" in answer}
    assert len(answers) == sum(bool(line.strip()) for line in lines) and 1 not in refused and state
    kept = [line for number, line in enumerate(lines, 1) if number not in refused]
    assert run(kept) == ([answer for answer in answers if "error" not in answer], state)


VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-1, 3)
    | st.floats()
    | st.sampled_from(["a", "0", "1/3", "1/0", b"", 10**400]),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.sampled_from(["a", "b", "0", 1]), inner),
    max_leaves=5,
)
FIELDS = st.sampled_from(["loss", "factor", "x", "y", "on", "context", "route", "observed", "hold", "for", "id", "key"])


@pytest.mark.parametrize(("graph", "learner", "trial"), STREAMS, ids=[learner for _, learner, _ in STREAMS])
@settings(max_examples=30 * EFFORT)
@given(st.data())
def test_a_refused_call_leaves_no_trace(graph, learner, trial, data):
    model, trial = Model(graph, learner), json.loads(trial)
    model.learn(**trial)
    field = data.draw(st.sampled_from(list(trial)) | FIELDS)
    before = model.__getstate__()[1:]
    try:
        model.learn(**trial | {field: data.draw(VALUES)})
    except PkError:
        assert model.__getstate__()[1:] == before


TABLES = [
    ("t.csv", "-g experts:n=2 -l eg:eta=1 --keep day", 'Title\nday,a,b,y\n1 May,0.5,"1",2\n2 May,1,3,2\n'),
    ("t.tsv.gz", "-g winnow:n=9 -l winnow --open --outcome 1 --positive p", "p\tx\t1\ne\tx\t0\n"),
    ("t.svm", "-g winnow:n=4 -l winnow", "+1 1:1 3:1\n-1 qid:1 0:0.5 2:1 # half\n"),
]


@pytest.mark.parametrize(("name", "options", "text"), TABLES, ids=[name for name, *_ in TABLES])
@settings(max_examples=40 * EFFORT)
@given(st.data(), st.sampled_from([None, None, None, -3, 12]))
def test_files_of_trials(pk, name, options, text, data, cut):
    content = data.draw(mangled(text))
    Path(name).write_bytes(gzip.compress(content)[:cut] if name.endswith(".gz") else content)
    answers = ends_well(pk(f"stream {options} --on-error skip {name}"))
    assert [answer["t"] for answer in answers if "t" in answer] == list(range(1, 1 + sum("t" in a for a in answers)))


GRAPHS = FILES | {
    "g.csv": 'Links\nfrom,to,name,input,prior\ns,b,in,x,0.25\nb,t,"out",ε,1\nb,b,,,1/2\ns,t,,x,\n',
    "g.json": '{"source":"s","sink":2,"edges":[{"from":"s","to":2,"name":"a","input":null,"prior":0.5},'
    '{"from":"s","to":2}]}',
    "g.fst.txt": "0 1 a x 0.5\n0 2 <eps> y\n2 1 b <eps> 1\n1 1 c c 2\n1\n2 2.0\n",
    "g.regex": "# a comment\n(a + b c)^2 (1 + d)%2 [grid:rows=2,cols=2]*\n",
}
SHAPES = st.sampled_from(["", "", "", "--undirected", "--max-hops 3", "--prior local", "--backend exact"])


@pytest.mark.parametrize("name", GRAPHS)
@settings(max_examples=50 * EFFORT)
@given(st.data(), SHAPES, st.sampled_from(["json", "csv", "dot", "fst"]))
def test_files_of_graphs(pk, name, data, shape, form):
    Path(name).write_bytes(data.draw(mangled(GRAPHS[name])))
    if ends_well(pk(f"graph -g {name} {shape}")):
        ends_well(pk(f"stream -g {name} {shape} -l bayes", "{}"))
        ends_well(pk(f"graph -g {name} {shape} --to {form} -o out"))


SPECS = [
    *("grid:rows=2,cols=3", "polynomial:n=2,degree=2,homogeneous=true", "choose:n=3,k=2", "dual:tree:depth=2,arity=2"),
    *("contexts:depth=2,alphabet=3", "winnow:n=3", "regex:a+((b+c)(d+1)^2+e%2)f*", "regex:[experts:n=2] (a b*)*"),
]
LEARNERS = [
    ("experts:n=2", "hedge:beta=1/2,depth=1", '{"loss":[1,0]}'),
    ("experts:n=2", "eg:eta=0.5,loss=square", '{"x":[1,0],"y":1}'),
    ("subset:n=2", "beg:alpha=2,threshold=1,start=0.5", '{"on":[1],"y":1}'),
    ("subset:n=2", "eg-pm:eta=1,scale=2", '{"x":[1,0],"y":1}'),
    ("subset:n=2", "gd:eta=1", '{"x":[1,0],"y":1}'),
]


def argument(text):
    """As a shell would pass it."""
    return os.fsdecode(text.replace(b"\0", b""))


@settings(max_examples=200 * EFFORT)
@given(st.sampled_from(SPECS).flatmap(mangled))
def test_specs_of_graphs_and_expressions(pk, spec):
    ends_well(pk(["graph", f"--graph={argument(spec)}"]))


@settings(max_examples=150 * EFFORT)
@given(st.sampled_from(LEARNERS), st.data(), BACKENDS | st.just("exact") | mangled("mp:digits=20").map(argument))
def test_specs_of_learners(pk, case, data, backend):
    graph, learner, trial = case
    spec = argument(data.draw(mangled(learner)))
    ends_well(pk(["stream", "-g", graph, f"--learner={spec}", f"--backend={backend}"], f"{trial}\n{trial}"))
