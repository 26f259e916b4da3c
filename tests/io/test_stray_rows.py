"""Rows that are no data are named by their line, and never scored."""

import numpy as np
import polars as pl
import pytest
import xlsxwriter

import scorewell as sw
from scorewell.io import decoding, text
from scorewell.io.names import FileOptions
from scorewell.verbs.models.file_features import TrainingFile
from scorewell.verbs.models.from_file import cross_validate_file

RANDOM = np.random.default_rng(0)
Y, P = RANDOM.gamma(5, 10, (2, 300)).round(2)
AMOUNTS = [f"{y},{p}" for y, p in zip(Y, P, strict=True)]
MARKS = [f"{y},{p}" for y, p in RANDOM.integers(0, 2, (300, 2))]
WORDS = [f"{y},{p}" for y, p in RANDOM.choice(["cat", "dog", "total"], (300, 2))]
SUMS, MEANS = f"{Y.sum():.0f},{P.sum():.0f}", f"{Y.mean():.2f},{P.mean():.2f}"
MEDIANS = f"{np.median(Y):.0f},{np.median(P):.0f}"
STAGES = [f"{y},{p}" for y, p in RANDOM.integers(1, 5, (300, 2))]


def after(labels, rows):
    return [
        f"{labels.format(i=i, side=['north', 'south'][i % 2])},{row}" for i, row in enumerate(rows)
    ]


def inserted(row, rows, place=250):
    return [*rows[:place], row, *rows[place:]]


STRAYS = {
    "a total on top with no label": (["y,pred", SUMS, *AMOUNTS], 2),
    "a total in the middle with no label": (["y,pred", *AMOUNTS, SUMS, *AMOUNTS], 302),
    "a median under names": (["n,y,pred", *after("shop {i}", AMOUNTS), f"Median,{MEDIANS}"], 302),
    "a total of a few rows": (["n,y,pred", *["a,1.5,2"] * 4, ",6,8"], 6),
    "a total under ids": (["id,y,pred", *after("{i}", AMOUNTS), f"Total,{SUMS}"], 302),
    "a total on top": (["area,y,pred", f"Total,{SUMS}", *after("{side}", AMOUNTS)], 2),
    "a total and a footnote": (["a,y,pred", *after("{side}", AMOUNTS), f"All,{SUMS}", "Note"], 302),
    "a mean called so on the right": (
        ["y,pred,a,b,name", *(f"{row},1,2,x" for row in AMOUNTS), f"{MEANS},1,2,Mean"],
        302,
    ),
    "a total of money": (
        ["y,pred,a", *['"$1,000.50",$9.50,x'] * 20, '"$20,010",$190,Sum', "1"],
        22,
    ),
    "a total with no label": (["y,pred", *AMOUNTS, SUMS], 302),
    "a mean under names": (["name,y,pred", *after("shop {i}", AMOUNTS), f"Mean,{MEANS}"], 302),
    "a total among marks": (["y,pred", *MARKS, "Total,150"], 302),
    "a total among words": (["y,pred", *WORDS, "Total,300"], 302),
    "a header among words": (["y,pred", *inserted("y,pred", WORDS)], 252),
    "a header among marks": (["y,pred", *inserted("\ufeffpred,y", MARKS)], 252),
    "units": (["y,pred", "kg,kg", *MARKS], 2),
    "units over words": (["y,pred", "(class),(class)", *WORDS], 2),
    "pandas' second header": ([",y,pred", ",first,first", *after("{i}", WORDS)], 2),
    "a half among marks": (["y,pred", *inserted("0.5,1", MARKS)], 252),
    "a half beside scores": (["y,score", *inserted("0.5,0.3", MARKS)], 252),
    "a word among marks": (["y,pred", *inserted("tbd,1", MARKS)], 252),
    "a formula": (["y,pred", *inserted("cat,=A252", WORDS)], 252),
    "an error": (["y,pred", *inserted("#REF!,cat", WORDS)], 252),
}


@pytest.fixture
def save(tmp_path):
    def save(lines):
        (path := tmp_path / "table.csv").write_text("\n".join(lines))
        return str(path)

    return save


@pytest.mark.parametrize("memory", ["1GB", 5000])
@pytest.mark.parametrize("kind", STRAYS)
def test_a_stray_row_is_named(kind, memory, save):
    lines, line = STRAYS[kind]
    with pytest.raises(sw.InputError, match=rf"line {line}\b"):
        sw.evaluate(data=save(lines), memory=memory)


@pytest.mark.parametrize(
    "kind", ["a total under ids", "a header among words", "a half among marks"]
)
def test_in_a_file_of_many_blocks(kind, save, monkeypatch):
    monkeypatch.setattr(decoding, "BLOCK", 500)
    monkeypatch.setattr(text, "BLOCK", 500)
    lines, line = STRAYS[kind]
    with pytest.raises(sw.InputError, match=rf"line {line}\b"):
        sw.evaluate(data=save(lines), memory=5000)


@pytest.mark.parametrize("kind", ["a total under ids", "a half among marks", "a word among marks"])
def test_in_a_training_file(kind, save):
    lines, line = STRAYS[kind]
    with pytest.raises(sw.InputError, match=rf"line {line}\b"):
        cross_validate_file(
            TrainingFile.read(save(lines), {"y": "y"}, None, FileOptions()), ["linear"]
        )


@pytest.mark.parametrize(
    "lines",
    [
        ["y,pred", *sorted(WORDS)],
        ["y,pred", *MARKS[:250], *["total,total"] * 50],
        ["firm,y,pred", *inserted(f"Total,{AMOUNTS[0]}", after("firm {i}", AMOUNTS[1:]))],
        ["rating,y,pred", *after("average", AMOUNTS)],
        ["y,pred", *AMOUNTS[1:], "5000,4000"],
        ["y,pred", *(f"{2.0**i / 3},{2.0**i / 3}" for i in range(-280, 20))],
        ["firm,y,pred", *after("firm {i}", AMOUNTS[1:]), "Total,30,80"],
        ["note,y,pred", *inserted("average,30,80", after("", AMOUNTS[1:]))],
        ["y,pred", *WORDS[1:], "average,cat"],
        ["y,pred,age", "bird,bird,", *(f"{row},3" for row in WORDS[1:])],
        ["y,pred", *inserted("5+,5+", STAGES[1:])],
        ["y,pred", *["y,pred", "y,y", "pred,pred", "z,z"] * 75],
    ],
    ids=[
        *[
            "a class",
            "among numbers",
            "a name",
            "a rating",
            "an outlier",
            "doubling",
            "a last name",
        ],
        *["a lone note", "a last class", "a first class", "a predicted word", "classes as names"],
    ],
)
def test_rows_that_only_look_stray_are_scored(lines, save):
    assert sw.evaluate(data=save(lines)).rows == 300


def test_a_few_small_counts_may_add_up_by_chance(save):
    assert sw.evaluate(data=save(["y,pred", "1,1", "1,2", "2,1", "2,2", "6,6"])).rows == 5


def test_a_total_on_top_of_a_file_whose_labels_are_not_read(save, monkeypatch):
    monkeypatch.setattr(text, "BLOCK", 500)
    with pytest.raises(sw.InputError, match=r"totals of its columns at line 2\b"):
        sw.evaluate(data=save(STRAYS["a total on top"][0]))


def test_the_monitor_names_a_total_that_has_no_time_to_give_it_away(save):
    clean, path = {"y": Y, "pred": P}, save(STRAYS["a total under ids"][0])
    for reference, logs in ((clean, path), (path, clean)):
        with pytest.raises(sw.InputError, match="'Total' at line 302"):
            sw.monitor(reference, logs)


def test_a_named_task_settles_a_rare_value(save):
    assert sw.evaluate(data=save(STRAYS["a half among marks"][0]), task="regression").rows == 301
    assert sw.evaluate(data=save(STRAYS["a word among marks"][0]), task="multiclass").rows == 301


def test_the_monitor_sets_a_repeated_header_aside(save):
    rows = [f"2026-01-{1 + i // 10:02},{row}" for i, row in enumerate(AMOUNTS)]
    reference = pl.read_csv("\n".join(["day,y,pred", *rows]).encode())
    result = sw.monitor(reference, save(["day,y,pred", *inserted("day,y,pred", rows)]), time="day")
    assert sum(window.rows for window in result.windows) == 300


def workbook(path, stored=None, total=False):
    """Its predictions are formulas, which have the values that are `stored`."""
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet("A & B")
        sheet.write_row("B2", ["id", "y", "pred"])
        for row in range(30):
            sheet.write_row(row + 2, 1, [row, Y[row]])
            sheet.write_formula(
                row + 2, 3, f"=C{row + 3}", None, 0 if stored is None else stored[row]
            )
        if total:
            sheet.write_row(32, 1, ["Total", Y[:30].sum(), P[:30].sum()])
    return path


def test_in_a_workbook(tmp_path):
    path = tmp_path / "book.xlsx"
    assert sw.evaluate(data=workbook(path, P)).rows == 30
    assert sw.evaluate("y", "id", data=workbook(path)).rows == 30
    with pytest.raises(sw.InputError, match="uncalculated formula in column 'pred' at row 3;"):
        sw.evaluate(data=workbook(path))
    with pytest.raises(sw.InputError, match=r"missing value \(at row 32"):
        sw.evaluate(data=workbook(path, [*P[:29], "#DIV/0!"]))
    with pytest.raises(sw.InputError, match="'Total' at row 33"):
        sw.evaluate(data=workbook(path, P, total=True))
