"""Edge lists as people save them."""

import json
from pathlib import Path

import pandas
import pytest

import pkcore

CLEAN = "from,to,name,prior\nKöln,b,in,0.25\nb,t,out,1\nKöln,t,direct,0.75\n"
SAVED = {
    "clean": CLEAN,
    "excel": "\ufeff" + CLEAN.replace("\n", "\r\n") + ",,,\r\n",
    "old mac": CLEAN.replace("\n", "\r"),
    "semicolons": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", " | "),
    "spaces": CLEAN.replace(",", "   "),
    "quoted": "".join(
        ",".join(f'"{c}"' for c in line.replace(".", "§").split(",")) + "\n" for line in CLEAN.split()
    ).replace("§", ","),
    "title": "Links from Köln, to the sea\n\n" + CLEAN.replace("from,to,name", "SRC, Dst, Name"),
    "other columns": "".join(
        f"{weight},{line}\n" for weight, line in zip(["weight", 9, 8, 7], CLEAN.split(), strict=True)
    ),
    "header twice": CLEAN.replace("\nb,", "\n\nfrom,to,name,prior\nb,"),
    "o and two dots": CLEAN.replace("Köln", "Ko\u0308ln", 1),
    "header in a comment": "# " + CLEAN.replace(",", " "),
    "short row": CLEAN.replace("out,1", "out"),
}
WEIGHTS = {"in": "1/4", "out": "1", "direct": "3/4"}


def weights(pk, name, content):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    run = pk(f"stream -g {name} -l bayes --backend exact --source Köln", "{}")
    return run.answers[0]["weights"] if run.status == 0 else run.err


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_tables(pk, content):
    assert weights(pk, "Links.CSV", content) == WEIGHTS


def test_json(pk):
    edges = [
        {"from": "Köln", "to": 1, "name": "in", "prior": 0.1},
        {"From": "1", "to": "t", "input": None, "weight": 7},
    ]
    edges.append({"from": "Köln", "to": "t", "name": "direct", "prior": "3/10"})
    assert weights(pk, "g.json", json.dumps({"edges": edges})) == {"in": "1/4", "direct": "3/4"}


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("g.csv", "left,right\na,b\n", "from/source/src and to/target/dst; line 1 has 'left', 'right'"),
        ("g.csv", "from,to\na,b\n\nb,\n", "line 4: an edge needs both"),
        ("g.csv", "from,to,prior\na,b,0,5\n", "line 2: 4 cells"),
        ("g.csv", "from,to,prior\na,b,1\na,b,-1\n", "line 3: as a prior, -1 is negative"),
        ("g.csv", "from,to,prior\na,b,high\n", "line 2: as a prior, 'high' is not a number"),
        ("g.csv", "from;to;prior\na;b;1,000\na;b;2\n", "line 2: as a prior, 1,000 may have"),
        ("g.csv", "from;to;prior\na;b;0,5\na;b;1.000\n", "line 3: as a prior, 1.000 may have"),
        ("g.csv", "from,source,to\na,b,c\n", "from and source"),
        ("g.csv", 'from,to\na,"b\nb,c\n', "unexpected end"),
        ("g.csv", CLEAN.encode("cp1252"), "line 2: the text is not UTF-8"),
        ("g.csv", CLEAN.encode("utf-16"), "line 1: the text is not UTF-8"),
        ("g.csv", "source,target\nsource,a\na,target\nsource,target\n", "line 4 may be a header or an edge"),
        ("g.csv", "source,a\nsource,target\na,target\n", "line 2 may be a header or an edge"),
        ("g.json", '{\n"edges":"Köln"}'.encode("cp1252"), "line 2: the text is not UTF-8"),
        ("g.json", '{"edges":[{"from":1,"to":2},[2,3]]}', "edge 2 is not an object"),
        ("g.json", '{"edges":\n[{"from":1,}]}', "line 2"),
        ("g.json", '{"edges":[{"from":1,"to":2},{"from":2}]}', "edge 2: an edge needs"),
        ("g.json", '{"edges":[{"from":1,"to":2,"prior":true}]}', "edge 1's 'prior'"),
        ("g.json", "[]", '"edges"'),
        ("g.xlsx", "", "no known format"),
    ],
)
def test_faults_are_named(pk, name, content, cause):
    assert cause in weights(pk, name, content)


def test_vertices_may_be_called_source_and_target(pk):
    Path("g.csv").write_text("Links\nsource,target\nsource,a\na,target\n")
    assert pk("graph -g g.csv").answers[0]["inputs"] == ["source->a", "a->target"]


@pytest.mark.parametrize(
    "edge", [{"from": "a", "to": "t"}, {"a", "t"}, "a->t", ("a",), ("a", "t", 0.5), ("a", "t", {"weight": 2}), 7]
)
def test_what_is_not_an_edge_is_refused(edge):
    with pytest.raises(pkcore.DataError, match=r"edge 2 is .*; an edge is \(tail, head, name"):
        pkcore.graph([("s", "a"), edge])


def test_whole_numbers_in_a_column_of_floats():
    frame = pandas.DataFrame({"from": [1, 2, 1], "to": [2.0, 3.0, 3.0], "name": [7, None, 9]})
    assert list(pkcore.graph(frame).inputs) == ["7", "2->3", "9"]
