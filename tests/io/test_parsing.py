"""Only some columns are parsed, yet every row is checked and keeps its line."""

import csv
import io

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import scorewell as sw
from scorewell.io import decoding, text
from scorewell.io.files import Files
from scorewell.io.names import FileOptions
from scorewell.io.parsing import Parser
from scorewell.io.times import uniform_iso_times
from scorewell.kernels.delimited import SOUND, TOO_MANY_CELLS, number_rows
from tests.problems import problem, values

ARGUMENTS = problem("binary", 60, 0)
TRUTH, SCORE = ARGUMENTS["y_true"], ARGUMENTS["y_score"]
ROWS = [f"{y},{p},a,b" for y, p in zip(TRUTH, SCORE, strict=True)]


@pytest.fixture(params=["in place", "in blocks"])
def save(request, tmp_path, monkeypatch):
    if request.param == "in blocks":
        monkeypatch.setattr(decoding, "BLOCK", 1000)
        monkeypatch.setattr(text, "_MOST_MAPPED", 0)

    def save(*lines):
        path = tmp_path / "table.csv"
        path.write_bytes("\n".join(lines).encode())
        return str(path)

    return save


CELLS = st.sampled_from(["", " ", "1", "x" * 70, "a,b", 'say "so"', "two\nlines", "\n", "é"])


@given(st.lists(st.lists(CELLS, max_size=5), max_size=12), st.sampled_from(["\n", "\r\n"]))
def test_rows_are_numbered_as_pythons_reader_does(rows, ending):
    stream = io.StringIO()
    csv.writer(stream, lineterminator=ending).writerows(rows)
    reader = csv.reader(io.StringIO(stream.getvalue(), newline=""))
    expected, line, fault = [], 1, SOUND
    for row in reader:
        if any(cell.strip() for cell in row[3:]):
            fault = TOO_MANY_CELLS
            break
        expected.append(line if any(map(str.strip, row)) else 0)
        line = reader.line_num + 1
    content, lines = np.frombuffer(stream.getvalue().encode(), np.uint8), np.zeros(20, np.uint32)
    assert number_rows(content, ord(","), 3, False, 1, lines) == (len(expected), fault, line)
    assert lines[: len(expected)].tolist() == expected


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (["1,0.5,a,b,c"], "more cells at line 52"),
        (["1,0.5,a,b,,,,c"], "more cells at line 52"),
        (["1,0.5,a,b,c", "1,0.5,a"], "more cells at line 52"),
        (['1,0.5,a,"b'], "quotation mark .see line 52"),
        (['1,0.5,a,5"', '0,0.5,a,6"'], "quotation mark .see line 52"),
        (['1,0.5,5",6"'], "quotation mark .see line 52"),
        (['1,0.5,a,"cut', '0,0.5,a,"short'], "quotation mark .see line 52"),
        (['1,0.5,a,"two\nlines"', "1"], r"missing value \(at line 54"),
        (["", ",,,", ",,a,"], r"missing value \(at line 54"),
        (["1,0.5x,a,b"], "line 52: '0.5x'"),
    ],
)
def test_damage_is_named_by_line_even_in_unread_columns(damage, cause, save):
    with pytest.raises(sw.InputError, match=cause):
        sw.evaluate(data=save("y,p,one,two", *ROWS[:50], *damage, *ROWS[50:]))


@pytest.mark.parametrize("rest", ["a,b\r", 'a,say "so" now\n', "a,b,,\r\n"])
def test_harmless_oddities_late_in_a_file(rest, save):
    content = ROWS[58].removesuffix("a,b") + rest + ROWS[59]
    found = sw.evaluate(data=save("y,p,one,two", *ROWS[:58], content))
    assert values(found) == values(sw.evaluate(TRUTH, y_score=SCORE))


def test_a_column_keeps_its_spelling_if_a_late_cell_needs_it(save):
    rows = [f"01,{2**53 + 1},0.5"] * 250
    table = Files([save("code,id,p", *rows, "other,1,50%")], FileOptions(), bool)
    code, ids, score = table.read(["code", "id", "p"], {}).values()
    assert code.labels().classes == ["01", "other"]
    assert ids.labels().classes == [1, 2**53 + 1]
    assert set(score.values) == {0.5}


def test_files_in_batches_agree_on_which_columns_are_text(tmp_path):
    (tmp_path / "a.csv").write_text("y,pred\n" + "01,01\n2,01\n" * 150)
    (tmp_path / "b.csv").write_text("y,pred\n" + "2,2\n" * 300 + "other,2\n" * 50)
    whole, batched = (sw.evaluate(data=tmp_path, memory=size) for size in ("1GB", 10_000))
    assert list(whole.classes) == list(batched.classes) == ["01", "2", "other"]


def test_small_files_are_joined_and_parsed_once(tmp_path, monkeypatch):
    for number in range(30):
        (tmp_path / f"{number:02}.csv").write_text("\n".join(["y,p,one,two", *ROWS]))
    expected, parsed, parse = values(sw.evaluate(data=tmp_path)), [], Parser.file
    monkeypatch.setattr(
        Parser, "file", lambda *given: parsed.append(given[1].name) or parse(*given)
    )
    assert values(sw.evaluate(data=tmp_path, memory=150_000)) == expected
    assert parsed.count("17.csv") == 1
    (tmp_path / "17.csv").write_text("\n".join(["y,p,one,two", *ROWS[:9], "1,,a,b"]))
    with pytest.raises(sw.InputError, match=r"line 11 of .*17\.csv"):
        sw.evaluate(data=tmp_path, memory=150_000)


def test_twenty_thousand_columns(tmp_path):
    path, padding = tmp_path / "wide.csv", ",0" * 19_998
    names = "".join(f",c{place}" for place in range(19_998))
    path.write_text(f"y,p{names}\n1,0.9{padding}\n0,0.1{padding}\n")
    assert sw.evaluate(data=path)["roc_auc"].value == 1


@pytest.mark.parametrize(
    ("header", "row"),
    [
        (",,actual,score", "0,{i},{y},{p}"),
        (",,,actual,score", "test,fold,x{i},{y},{p}"),
        ("actual,score,,", "{y},{p},{i},a"),
        ("Unnamed: 0.1,Unnamed: 0,actual,score", "{i},{i},{y},{p}"),
        ("[actual],[score]", "{y},{p}"),
        ("['actual', 'score']", "{y},{p}"),
        ("['actual', 'score']", "[{y}, {p}]"),
        ('["actual", "score"]', "{y},{p}"),
        ("actual [0/1],score [%]", "{y},{p}"),
        ("actual (test),score (test)", "{y},{p}"),
    ],
)
def test_odd_headers(header, row, tmp_path):
    path = tmp_path / "table.csv"
    rows = [row.format(i=i, y=TRUTH[i], p=SCORE[i]) for i in range(60)]
    path.write_text("\n".join([header, *rows]))
    expected = values(sw.evaluate(TRUTH, y_score=SCORE))
    assert values(sw.evaluate(data=path)) == expected
    assert values(sw.evaluate("actual", y_score="score", data=path)) == expected


def test_amounts_in_two_units_are_not_paired_unasked(tmp_path):
    (path := tmp_path / "table.csv").write_text("actual [kg],predicted [g]\n1.5,1400\n2.5,2600\n")
    with pytest.raises(sw.InputError, match="no column is clearly"):
        sw.evaluate(data=path)


VECTORS = [
    "[{},{}]",
    "[{} {}]",
    "[[{}\n {}]]",
    "DenseVector([{}, {}])",
    "(2,[0,1],[{},{}])",
    "array([{}, {}], dtype=float32)",
    "[np.float64({}), np.float64({})]",
]


@pytest.mark.parametrize("form", VECTORS)
def test_probabilities_saved_as_text(form, tmp_path):
    cells = [form.format(1 - p, p) for p in SCORE]
    pl.DataFrame({"label": TRUTH, "probability": cells}).write_csv(path := tmp_path / "a.csv")
    expected = values(sw.evaluate(TRUTH, y_score=np.column_stack([1 - SCORE, SCORE])))
    assert values(sw.evaluate(data=path)) == expected
    assert values(sw.evaluate(data=path, memory=2000)) == expected


def test_ranges_stay_classes(save):
    rows = [f'"[{low}, {low + 0.5}]","[0.0, 0.5]"' for low in (0.0, 0.5, 1.0)]
    assert sw.evaluate(data=save("y,pred", *rows)).task == "multiclass"


@pytest.mark.parametrize(
    ("cell", "cause"),
    [("[0.5]", "unreadable list"), ("[0.1 ... 0.2]", "unreadable list"), ("NA", "missing value")],
)
def test_a_damaged_vector_is_named_by_line(cell, cause, save):
    rows = [f"{y},[{1 - p} {p}]" for y, p in zip(TRUTH, SCORE, strict=True)]
    with pytest.raises(sw.InputError, match=f"{cause} .at line 62"):
        sw.evaluate(data=save("label,probability", *rows, f"1,{cell}"))


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["2026-03-04", None, "2026-03-04"], ["2026-03-04", "NaT", "2026-03-04"]),
        (["2026-03-04T12:00:00+02:00"], ["2026-03-04T10:00"]),
        (["2026-03-04", "04-03-26"], None),
        (["2026-03-04", "2026-03-04 10:00"], None),
    ],
)
def test_only_times_in_one_iso_form_take_the_short_way(cells, expected):
    found = uniform_iso_times(pl.Series(cells))
    if expected is None:
        assert found is None
    else:
        np.testing.assert_array_equal(found, np.array(expected, "datetime64[us]"))
