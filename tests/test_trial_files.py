"""Trials from tables and libsvm files."""

import io
import json
import os
from fractions import Fraction

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pk_formats import csv_trials, libsvm
from pkcore import DataError, Layout, Names, PkError

CARRIED = {name: name for name in ("id", "hold", "for")}
LOSSES = Layout(Names(["a", "b"]), False, "loss", None, False, None, None, None, CARRIED)
FORECASTS = LOSSES._replace(inputs=Names(range(2)), values="x", outcome="real")
WORDS = FORECASTS._replace(inputs=Names(range(50)), open=True, outcome="binary", sparse=True)
ONES = WORDS._replace(open=False)


def exact(value):
    if isinstance(value, dict):
        return {key: exact(item) if key not in ("id", "for", "day") else item for key, item in value.items()}
    return list(map(exact, value)) if isinstance(value, list) else Fraction(value)


def read(content, layout, reader=csv_trials, **changes):
    """By line, each trial with its numbers as fractions, or its error's text."""
    file = io.BytesIO(content.encode() if isinstance(content, str) else content)
    return {
        line: str(trial)
        if isinstance(trial, DataError)
        else exact(json.loads(msgspec.json.encode(trial), parse_float=str))
        for line, trial in reader.read(file, layout._replace(**changes))
    }


def by_position(trials, layout):
    field = layout.values
    return [
        t | {field: list(map(t[field].get, layout.inputs))} if type(t[field]) is dict else t for t in trials.values()
    ]


CLEAN = "a,b,y\n0.1,1250,3\n1.125,-0.5,0.25\n"
SAVED = {
    "clean": CLEAN,
    "excel": "\ufeff" + CLEAN.replace("\n", "\r\n,,\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "semicolons": "sep=;\n" + CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": "  " + CLEAN.replace(",", "   "),
    "titles": "Forecasts, by model\nExported 2024\n\n" + CLEAN.upper(),
    "padded title": "Forecasts,,\n,,\n" + CLEAN,
    "pandas": ",a,b,y\n0,0.1,1250,3\n1,1.125,-0.5,0.25\n",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "header twice": CLEAN.replace("3\n", "3\n\ufeffa,b,y\n"),
    "spellings": 'a,b,y\n.1,"1,250.0",+3.\n9/8,−0.5,25E-2\n',
}


@pytest.mark.parametrize("names", [["a", "b"], range(2)], ids=["by name", "by position"])
@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_tables_as_they_are_saved(content, names):
    layout = FORECASTS._replace(inputs=Names(names))
    expected = [{"x": ["0.1", 1250], "y": 3}, {"x": ["9/8", "-1/2"], "y": "1/4"}]
    assert by_position(read(content, layout), layout) == list(map(exact, expected))


def test_columns_go_by_name():
    assert read("b,id,a\n1,x7,2\n,007,3\n,8,\n", LOSSES) == {
        2: {"id": "x7", "loss": [2, 1]},
        3: {"id": "007", "loss": {"a": 3}},
        4: {"id": 8},
    }
    assert read("2,1,0\n5,6,7\n".replace("2,1,0", "2,1,0,y").replace("7", "7,"), FORECASTS, inputs=Names(range(3))) == {
        2: {"x": [7, 6, 5]}
    }


def test_late_feedback():
    trials = read("id,hold,for,p,q,y\n1,TRUE,,2,3,\n,,1,,,4\n", FORECASTS)
    assert trials == {2: {"id": 1, "hold": True, "x": [2, 3]}, 3: {"for": 1, "y": 4}}


@pytest.mark.parametrize(
    ("content", "changes", "first"),
    [
        ("1,2\n3,4\n", {}, 1),
        ("Losses of May\n\n1,2\n3,4\n", {}, 3),
        ("2,1\n4,3\n", {"header": ["b", "a"]}, 1),
        ("b,a\n2,1\n4,3\n", {"header": ["b", "a"]}, 2),
        ("Two links\np,q\n1,2\n3,4\n", {"inputs": Names(range(2))}, 3),
    ],
)
def test_no_trial_is_taken_for_a_header(content, changes, first):
    assert read(content, LOSSES, **changes) == {first: {"loss": [1, 2]}, first + 1: {"loss": [3, 4]}}


@pytest.mark.parametrize("content", ["0,1,2\n5,6,7\n", ",0,1,2\n0,5,6,7\n", "Losses\n0,1,2\n5,6,7\n"])
def test_a_header_of_numbers_is_not_a_trial(content):
    assert list(read(content, LOSSES, inputs=Names(range(3))).values()) == [{"loss": [5, 6, 7]}]


@pytest.mark.parametrize(
    "changes", [{"carried": {"1": "day"}}, {"carried": {"day": "day"}, "header": ["day", "a", "b"]}]
)
def test_a_first_trial_with_an_empty_last_cell_is_not_a_title(changes):
    trials = read("Mon,1,\nTue,2,3\nWed,4,5\n", LOSSES, **changes)
    assert trials[1] == {"day": "Mon", "loss": {"a": 1}} and len(trials) == 3


def test_a_single_trial_is_not_a_header():
    assert read("Mon,1,2\n", LOSSES, carried={"1": "day"}) == {1: {"day": "Mon", "loss": [1, 2]}}


def test_a_word_in_the_first_trial_spoils_only_that_trial():
    trials = read("p,q,y\n#DIV/0!,1,2\n3,4,5\n", FORECASTS)
    assert "'#DIV/0!' is not a number; if the column is not an input, add --keep p" in trials[2]
    assert trials[3] == {"x": [3, 4], "y": 5}


@pytest.mark.parametrize(("positive", "ys"), [("p", [1, 0, 1]), ("e", [0, 1, 0])])
def test_categories_without_a_header(positive, ys):
    trials = read("p,x,s\ne,b,?\np,x,\n", WORDS, column="1", positive=positive)
    assert [trial["y"] for trial in trials.values()] == ys
    assert [trial["x"] for trial in trials.values()] == [{"2=x": 1, "3=s": 1}, {"2=b": 1, "3=?": 1}, {"2=x": 1}]


def test_categories_under_a_header():
    trials = read("Mushrooms\nclass,cap,size\np,x,0.5\ne,b,1\n", WORDS, column="Class", positive="p")
    assert trials == {3: {"x": {"cap=x": 1, "size": 0.5}, "y": 1}, 4: {"x": {"cap=b": 1, "size": 1}, "y": 0}}


@pytest.mark.parametrize(
    ("content", "layout", "changes", "cause"),
    [
        ("day,y,p,q\n2020-01-06,1,2,3\n", FORECASTS, {}, "line 1: 3 columns are left for 2 inputs; add --keep day"),
        ("y,p,q,r\n1,2,3,4\n", FORECASTS, {}, "use a graph with 3 inputs"),
        ("load,p,q\n1,2,3\n", FORECASTS, {}, "name the outcome with --outcome and one of load, p, q"),
        ("load,p,q\n1,2,3\n", FORECASTS, {"column": "laod"}, "did you mean 'load'"),
        ("1,2,3\n", FORECASTS, {}, "--outcome and a number from 1 to 3"),
        ("a,c\n1,2\n", LOSSES, {}, "'c' is not an input; add --keep c"),
        ("a,a\n1,2\n", LOSSES, {}, "two columns are called 'a'"),
        ("a,b\n1,2\n", LOSSES, {"column": "b"}, "no outcome"),
        ("0,1\n1,0\n", LOSSES, {"inputs": Names(range(2))}, "may be a header or a trial"),
        ("0,1,2\n1,0,1\n", FORECASTS, {"column": "3"}, "may be a header or a trial"),
        ("t,0,1,y\n5,1,0,1\n", FORECASTS, {"inputs": Names(range(3))}, "'t' is not an input; add --keep t"),
        ("a,b\n1,2\n".encode("utf-16"), LOSSES, {}, "line 1: the text is not UTF-8"),
        ("class,cap\np,x\ne,b\n", WORDS, {"column": "1", "positive": "e"}, "may be a header or a trial"),
        ("p,x,x\ne,b,x\n", ONES, {"column": "1", "positive": "p"}, "add --open"),
    ],
)
def test_a_bad_header_says_what_to_add(content, layout, changes, cause):
    with pytest.raises(PkError, match=cause):
        read(content, layout, **changes)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (b"1;high", "in the column b, 'high' is not a number"),
        (b"1;NaN", "not a number"),
        (b"1;[2]", "not a number"),
        (b"1", "1 cells"),
        (b"1;2;3", "3 cells"),
        (b'1;"2', "stray quotation mark"),
        (b"1;\xe9", "not UTF-8"),
        (b"1;1,250", "1,250 may have a decimal mark or a thousands separator"),
        (b"1;1.250", "1.250 may have"),
    ],
)
def test_a_bad_row_spoils_no_other(row, cause):
    trials = read(b"a;b\n1;2\n%b\n3;4\n" % row, LOSSES)
    assert cause in trials.pop(3)
    assert trials == {2: {"loss": [1, 2]}, 4: {"loss": [3, 4]}}


def test_thousands_are_read_once_a_cell_has_shown_both_marks():
    assert read('a,b\n"1,200.5","1,300"\n', LOSSES) == {2: {"loss": {"a": 1200.5, "b": 1300}}}


def test_a_total_is_no_trial():
    trials = read("day,a,b\n5 May,1,2\nTotal,1,2\n", LOSSES, carried={"day": "day"})
    assert trials[2]["loss"] == [1, 2] and "sums up" in trials[3]


def test_a_word_among_numbers_is_no_category():
    trials = read("size,y\n0.5,1\nn/a,0\n", WORDS)
    assert "both numbers and words: first '0.5', and here 'n/a'" in trials[3]


def test_libsvm():
    text = "# by hand\n+1 3:1 7:1\n-1 qid:4 2:.5 # half\n\n4:1\n2 1:1\n1 50:1\n1 1:1 1:1\n1 1\n0\n"
    trials = read(text, ONES, libsvm)
    causes = {6: "--positive", 7: "use n=51", 8: "twice", 9: "INDEX:VALUE"}
    assert all(cause in trials.pop(line) for line, cause in causes.items())
    assert trials == {2: {"on": [3, 7], "y": 1}, 3: {"x": {"2": 0.5}, "y": 0}, 5: {"on": [4]}, 10: {"x": {}, "y": 0}}
    assert read("2.5 1:3\n", FORECASTS, libsvm) == {1: {"x": {"0": 0, "1": 3}, "y": 2.5}}


@pytest.mark.parametrize(("reader", "head"), [(csv_trials, b"Title\na,b,y\n1,2,3\n"), (libsvm, b"3 0:1 1:2\n")])
def test_a_live_pipe_is_not_waited_for(reader, head):
    ends = os.pipe()
    os.set_blocking(ends[0], False)  # so that waiting would end the stream, and not hang the test
    with open(ends[0], "rb") as source, open(ends[1], "wb", buffering=0) as producer:
        producer.write(head)
        trials = reader.read(source, FORECASTS)
        line, _ = next(trials)
        producer.write(head.splitlines(True)[-1])
        assert next(trials)[0] == line + 1
        trials.close()
        assert not source.closed


@settings(max_examples=400)
@given(
    st.lists(st.sampled_from([*'aby012,,;\t ".-e:\n\n\n\r\0#', "id", "hold", "\udcff", "1e999", "²"]), max_size=30),
    st.sampled_from([LOSSES, FORECASTS, WORDS, ONES, FORECASTS._replace(values=None, outcome="symbol")]),
    st.sampled_from([{}, {}, {"column": "2"}, {"column": "1", "positive": "a"}, {"header": ["a", "b"]}]),
    st.sampled_from([csv_trials, libsvm]),
)
def test_any_bytes_give_trials_or_errors(pieces, layout, changes, reader):
    content = "".join(pieces).encode(errors="surrogateescape")
    try:
        trials = read(content, layout, reader, **changes)
    except PkError:
        return
    assert all(0 < line <= len(content.splitlines()) for line in trials)
