import json
import math

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import scorewell as sw
from scorewell.io import records
from scorewell.io.files import Files, part_frames
from scorewell.io.names import FileOptions
from scorewell.io.parts import LINE
from tests.problems import problem, values

ARGUMENTS = problem("binary", 300, 0)
PAIRS = list(zip(ARGUMENTS["y_true"].tolist(), ARGUMENTS["y_score"].tolist(), strict=True))
NESTED = [{"doc": {"gold": y}, "answer": {"best": {"p": p}, "cost": 3}} for y, p in PAIRS]


@pytest.fixture
def write(tmp_path):
    def write(rows):
        lines = [row if isinstance(row, str) else json.dumps(row) for row in rows]
        (path := tmp_path / "a.jsonl").write_text("\n".join(lines) + "\n")
        return path

    return write


def stored(path, *names):
    (part,) = Files([path], FileOptions(), lambda _: True).parts
    return pl.concat(part_frames(part, names, {}, None))


@pytest.mark.parametrize("memory", ["1GB", "10kB"])
def test_nested_fields_have_dotted_names(memory, write, tmp_path, monkeypatch):
    monkeypatch.setattr(records, "BLOCK", 8000)
    pl.DataFrame(NESTED).write_parquet(parquet := tmp_path / "a.parquet")
    (array := tmp_path / "a.json").write_text(json.dumps(NESTED, indent=1))
    expected = values(sw.evaluate(ARGUMENTS["y_true"], y_score=ARGUMENTS["y_score"]))
    for data in (write(NESTED), parquet, array):
        found = sw.evaluate("doc.gold", y_score="answer.best.p", data=data, memory=memory)
        assert values(found) == pytest.approx(expected)


def test_pythons_constants_are_numbers_only_outside_strings(write):
    note = 'a \\" NaN, "b": NaN \\'
    rows = [{"note": note, "x": math.nan}, {"note": "Infinity", "x": 1}]
    assert stored(write(rows), "note", "x").rows() == [(1, note, None), (2, "Infinity", 1)]
    rows.append({"x": -math.inf})
    assert stored(write(rows), "x")["x"].to_list() == [None, 1, -math.inf]
    assert stored(write([json.dumps(rows)]), "x")["x"].to_list() == [None, 1, -math.inf]


@pytest.mark.parametrize("block", [500, records.BLOCK])
@pytest.mark.parametrize(
    ("last", "name", "value"),
    [
        ({"a": 1.5}, "a", 1.5),
        ({"a": 1, "late": {"b": "x"}}, "late.b", "x"),
        ({"a": 1, "gap": 2}, "gap", 2),
        ({"a": 1, "gap": {"b": 2}}, "gap.b", 2),
        ({"a": {"b": [2]}}, "a.b", [2]),
        ('{"a": 1, "late" : 2}', "late", 2),
    ],
)
def test_the_last_line_may_change_the_fields(block, last, name, value, write, monkeypatch):
    monkeypatch.setattr(records, "BLOCK", block)
    frame = stored(write([{"a": 1, "gap": None}] * 150 + [last]), name)
    assert frame.row(-1) == (151, value)


@settings(max_examples=25)
@given(
    numbers=st.lists(st.none() | st.integers(-9, 9) | st.floats(), min_size=1, max_size=8),
    other=st.lists(st.sampled_from([None, True, "NaN", [1], ["a", {}], {"b": 1}, {}]), min_size=8),
    block=st.sampled_from([30, 1000]),
)
def test_a_number_reads_back_whatever_is_beside_it(numbers, other, block, write, monkeypatch):
    monkeypatch.setattr(records, "BLOCK", block)
    rows = [{"other": each, "x": x} for x, each in zip(numbers, other, strict=False)]
    frame = stored(write([line for row in rows for line in (row, " ")]), "x")
    assert frame["x"].to_list() == [x if x == x else None for x in numbers]
    assert frame[LINE].to_list() == list(range(1, 2 * len(rows), 2))


@pytest.mark.parametrize("memory", ["1GB", "1kB"])
@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ('{"y": 1, "p": 0.', "line 42 of .* not valid JSON"),
        ("[1, 0.5]", "line 42 of .* not a JSON object"),
        ('{"y": 1, "p": NaN}', r"missing value \(at line 42"),
        ('{"y": 1, "p": "high"}', "line 42: 'high'"),
    ],
)
def test_errors_name_the_line(bad, cause, memory, write, monkeypatch):
    monkeypatch.setattr(records, "BLOCK", 500)
    good = [{"y": y, "p": p} for y, p in PAIRS[:40]]
    with pytest.raises(sw.InputError, match=cause):
        sw.evaluate("y", y_score="p", data=write([*good, "", bad, *good]), memory=memory)
