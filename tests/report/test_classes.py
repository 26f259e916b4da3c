"""The weakest classes, what they are taken for, and a matrix that can be read."""

import numpy as np
import pytest

import scorewell as sw
from scorewell.report.markdown import as_markdown
from scorewell.report.outline import first_of, outline
from scorewell.report.page import as_page
from tests.report.gallery import result_of
from tests.report.gallery.classes import LONG


def cells_of(table):
    return np.array([[float(text.replace(",", "")) for text in row[1:]] for row in table.rows])


def test_the_worst_of_300_classes_is_named_with_the_class_that_takes_its_rows():
    result, worst, taker = result_of("300 classes"), f"{LONG} 7", f"{LONG} 298"
    labels = result.confusion.labels
    row = result.confusion.matrix[labels.index(worst)]
    taken = f"{taker} ({row[labels.index(taker)]} of {sum(row)} rows)"
    report = outline(result)
    first = report.parts[report.lead].rows[0]
    assert (first.name, first.remark) == (worst, f"taken for {taken}")
    assert f"class {worst}" in report.figures[-1].remarks
    assert f"| {worst} | {sum(row)} | {first.estimate} |" in as_markdown(result)
    assert taken in as_markdown(result)
    assert "298 (30 of 38 rows)" in " ".join(str(result).split())

    matrix = report.parts["matrix"]
    assert [row[0] for row in matrix.rows[:2]] == [f"#1 {worst}", f"#2 {taker}"]
    sizes = [result.classes[row[0].split(" ", 1)[1]].rows for row in matrix.rows]
    assert cells_of(matrix).sum(1).tolist() == sizes


def test_the_first_of_few_classes_is_the_one_that_the_verdict_names():
    result = sw.evaluate(list("aaaaaaaabbbbbbcc"), list("aaaaaabbbbbbbaca"))
    assert "weakest class, 'c'" in result.verdict
    report = outline(result)
    assert [row.name for row in report.parts["weakest"].rows] == ["c", "a", "b"]
    assert cells_of(report.parts["matrix"]).tolist() == [[6, 2, 0], [1, 5, 0], [1, 0, 1]]


def test_thin_and_empty_classes_do_not_hide_the_worst_and_strays_are_named():
    names = [f"topic {number}" for number in range(40)]
    truth = [*np.repeat(names[:25], 30), *names[25:38]]
    answers = ["unsure"] * 20 + truth[20:750] + [names[1]] * 13
    report = outline(sw.evaluate(truth, answers, labels=names, missing="wrong"))
    first, second = report.parts["weakest"].rows[:2]
    assert (first.name, first.remark) == ("topic 0", "taken for (no class) (20 of 30 rows)")
    assert second.remark == "taken for topic 1 (1 of 1 row)"
    assert report.parts["absent"].rows == [["2 of 40", "'topic 38', 'topic 39'"]]
    assert report.parts["matrix"].header[-2:] == ["rest", "(no class)"]


def test_ratings_lead_with_their_matrix_in_the_order_of_the_scale():
    scale = ["poor", "fair", "good", "great"]
    rng = np.random.default_rng(0)
    truth = rng.integers(0, 4, 500)
    answers = (truth + rng.integers(-1, 2, 500)).clip(0, 3)
    result = sw.evaluate(*np.take(scale, [truth, answers]), task="ordinal", labels=scale)
    report = outline(result)
    assert report.lead == "confusion"
    assert report.parts["matrix"].header[1:] == scale


def test_thousands_of_classes_make_a_small_page():
    rng = np.random.default_rng(0)
    truth = np.arange(30_000) % 5000
    answers = np.where(rng.random(30_000) < 0.3, rng.integers(0, 5000, 30_000), truth)
    assert len(as_page(sw.evaluate(truth, answers, task="multiclass"))) < 100_000


@pytest.mark.parametrize("name", ["300 classes", "ratings"])
@pytest.mark.parametrize("view", ["phone", "printed"])
def test_a_matrix_keeps_its_columns_under_their_headings(tab, page_of, name, view):
    tab.open(page_of(name), view)
    tab.unfold()
    lefts = "[...it.children].slice(1).map((cell) => Math.round(cell.getBoundingClientRect().x))"
    heading, *rows = tab.each(".matrix tr", lefts)
    assert heading == sorted(set(heading))
    assert rows == [heading] * len(rows)


def test_ratings_that_lean_link_to_their_matrix():
    rng = np.random.default_rng(0)
    truth = rng.integers(1, 6, 2000)
    rated = np.minimum(truth + (rng.random(2000) < 0.6), 5)
    report = outline(sw.evaluate(truth, rated, task="ordinal"))
    (leaning,) = [point for point in report.points if point.code == "biased"]
    assert first_of(leaning.evidence, report.on_page) == "confusion"


def test_the_mae_of_a_weak_slice_of_ratings_is_no_percentage():
    rng = np.random.default_rng(0)
    truth, shop = rng.integers(1, 6, 2000), rng.choice(list("abcd"), 2000)
    rated = np.where(shop == "a", 6 - truth, truth)
    result = sw.evaluate(truth, rated, task="ordinal", features={"shop": shop})
    mae = f"{np.abs(truth - rated)[shop == 'a'].mean():.2f}"
    assert outline(result).parts["weak_slices"].rows[0][2].startswith(f"{mae} [")
