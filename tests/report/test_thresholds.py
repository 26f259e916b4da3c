"""One set of counts for a threshold, and thresholds that can be typed back."""

import re
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from matplotlib.figure import Figure
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

import scorewell as sw
from scorewell.columns import rows as sampling
from scorewell.report.markdown import as_markdown
from scorewell.report.outline import facts, outline
from scorewell.summaries.short_thresholds import shortened
from scorewell.wording import exactly
from tests.report.gallery import result_of

SCALES = {
    "probabilities": expit,
    "ties": lambda odds: expit(odds).round(1),
    "float32": lambda odds: expit(odds).astype(np.float32),
    "tied float32": lambda odds: expit(odds).round(1).astype(np.float32),
    "logits": lambda odds: 9 * odds,
    "millions": lambda odds: 1e7 * odds,
    "tiny": lambda odds: 1e-9 * expit(odds),
    "whole": lambda odds: (600 + 40 * odds).astype(int),
}
RULES = [{}, {"threshold": "recall>=0.6"}, {"threshold": "f1"}, {"costs": {"fp": 1, "fn": 4}}]


def rows_on(scale, seed, rows=1500, centre=-1.0):
    rng = np.random.default_rng(seed)
    odds = centre + 1.5 * rng.normal(size=rows)
    given = {"y_true": rng.random(rows) < expit(odds), "y_score": SCALES[scale](odds)}
    if scale == "logits":
        given["logits"] = True
    if seed % 2:
        given["sample_weight"] = rng.integers(1, 9, rows) * 1000
    return given


def numbers(cells):
    return [float(text.split()[-1].replace(",", "")) for text in cells]


def counts_at(text, given):
    """TN, FP, FN and TP, for the threshold as it was printed."""
    result = sw.evaluate(**given, threshold=float(text), metrics=["accuracy"])
    return pytest.approx(np.ravel(result.confusion.matrix).tolist(), rel=1e-9)


def explorer_of(result):
    return outline(result).parts["matrix"]


@pytest.mark.parametrize("scale", SCALES)
@pytest.mark.parametrize("seed", range(len(RULES)))
def test_printed_thresholds_give_their_counts_when_typed_back(scale, seed):
    given = rows_on(scale, seed)
    result = sw.evaluate(**given, **RULES[seed])
    explorer = explorer_of(result)
    for setting in [explorer.own, *explorer.settings[seed::17], explorer.settings[-1]]:
        assert numbers(setting.cells) == counts_at(setting.figures["Threshold"], given)
    assert explorer.settings[explorer.start] == explorer.own
    assert [text for row in explorer.table.rows for text in row[1:]] == explorer.own.cells
    if result.threshold is not None:
        assert facts(result).endswith(f"threshold {explorer.own.figures['Threshold']}.")
        assert numbers(explorer.own.cells) == counts_at(result.threshold, given)

    gains = outline(result).parts["gains_table"]
    for row in gains.rows[seed::4]:
        row = dict(zip(gains.header, row, strict=True))
        tn, fp, fn, tp = counts_at(row["threshold"], given).expected
        printed = float(row.get("which flags", row["top"]).rstrip("%"))
        assert 100 * (tp + fp) / (tn + fp + fn + tp) == pytest.approx(printed, abs=0.5)


@pytest.mark.parametrize(
    ("scores", "threshold", "text"),
    [
        ([0.5791, 0.5852849], 0.5852849, "0.58"),
        ([0.58528, 0.5852849], 0.5852849, "0.585284"),
        (np.float32([0.69, 0.7]), float(np.float32(0.7)), "0.7"),
        ([-2.71, -2.64], -2.64, "-2.7"),
        ([-0.3, 0.4], 0.4, "0"),
        ([1_234_567, 1_250_001], 1_250_001, "1250000"),
        ([0.3, 0.1 + 0.2], 0.1 + 0.2, "0.30000000000000004"),
        ([0.2, 0.93], np.nextafter(0.93, 1), "0.96"),
    ],
)
def test_a_threshold_is_the_shortest_decimal_that_flags_the_same_rows(scores, threshold, text):
    assert exactly(shortened(threshold, np.asarray(scores))) == text


def test_a_large_input_has_thresholds_that_can_be_typed_back(monkeypatch, tmp_path):
    monkeypatch.setattr(sampling, "SAMPLE", 2000)
    given = rows_on("probabilities", 0, 30_000)
    pl.DataFrame(given).write_parquet(path := tmp_path / "rows.parquet")
    result = sw.evaluate("y_true", y_score="y_score", data=path, memory="1MB", threshold="f1")
    assert "The threshold was chosen on a random 2,000 rows." in result.notes
    assert "cross-fitted" not in str(result).lower()
    explorer = explorer_of(result)
    for setting in [explorer.own, *explorer.settings[::20]]:
        assert numbers(setting.cells) == counts_at(setting.figures["Threshold"], given)


def test_after_cross_validation_the_counts_are_those_of_the_pooled_rows():
    given = rows_on("logits", 0, 400)
    features, truth = given["y_score"][:, None], given["y_true"].astype(int)
    result = sw.cross_validate(LogisticRegression(), features, truth, threshold="f1")
    table = result.predictions()
    pooled = {"y_true": table["actual"], "y_score": table["prob_1"]}
    explorer = explorer_of(result)
    for setting in [explorer.own, *explorer.settings[::20]]:
        assert numbers(setting.cells) == counts_at(setting.figures["Threshold"], pooled)
    assert "threshold" not in outline(result).parts["gains_table"].header


def test_the_cross_fitted_estimate_is_labelled_and_gives_no_second_set_of_counts(tmp_path):
    given = rows_on("probabilities", 2, 300)
    result = sw.evaluate(**given, threshold="recall>=0.8")
    assert result.plain_confusion.fn != result.confusion.fn
    assert "cross-fitted estimate" in result.verdict
    result.save(tmp_path / "saved.json")
    for text in (str(result), as_markdown(result), str(sw.load(tmp_path / "saved.json"))):
        assert re.findall(r"\(type II\) (\d+)", text) == [str(result.plain_confusion.fn)]
        assert "recall (cross-fitted)" in text
    labels = [figure.label for figure in outline(result).figures]
    assert labels[:2] == ["ROC AUC", "precision (cross-fitted)"]
    assert "cross-fitted" not in as_markdown(sw.evaluate(**given, threshold=0.3)).lower()


def test_cross_fitted_counts_of_an_earlier_release_are_not_put_down_to_the_threshold():
    result = sw.evaluate(**rows_on("probabilities", 2, 300), threshold="recall>=0.8")
    explorer = explorer_of(replace(result, stops=[], plain_confusion=None, cross_fitted=[]))
    assert explorer.table.caption.startswith("With the cross-fitted labels")
    assert explorer.own not in explorer.settings


def test_labels_beside_scores_are_not_passed_off_as_a_threshold():
    given = rows_on("probabilities", 0)
    result = sw.evaluate(**given, y_pred=np.roll(given["y_true"], 1))
    own = explorer_of(result).own
    assert own.figures["Threshold"] == "as predicted"
    assert numbers(own.cells) == np.ravel(result.confusion.matrix).tolist()


def test_thresholds_in_findings_can_be_typed_back():
    given = rows_on("probabilities", 0, centre=-4)
    found = {f.code: f.message for f in sw.evaluate(**given, threshold="precision>=0.95").findings}
    pattern = r"best case is (\S+), with precision (\S+) on"
    text, precision = re.search(pattern, found["goal-out-of-reach"]).groups()
    _, fp, _, tp = counts_at(text, given).expected
    assert tp / (tp + fp) == pytest.approx(float(precision), abs=5e-4)

    threshold = float(np.sort(given["y_score"])[-1])
    strict = sw.evaluate(**given, threshold=threshold)
    text = re.search(r"at the threshold of (\S+) it flags only", strict.verdict)[1]
    assert sum(counts_at(text, given).expected[1::2]) == 1


def test_each_labels_threshold_flags_the_rows_that_its_own_does():
    rng = np.random.default_rng(0)
    scores = rng.random((400, 3), np.float32)
    result = sw.evaluate(rng.random((400, 3)) < scores, y_score=scores, threshold="f1")
    for label, _, text, *_ in outline(result).parts["label_table"].rows:
        column, exact = scores[:, int(label)], result.classes[int(label)].threshold
        assert np.array_equal(column >= float(text), column >= exact)
        assert len(text) <= len("0.12345")


def test_most_of_the_track_is_useful_when_positives_are_rare():
    result = result_of("rare class")
    assert result.per_class[1].share < 0.01
    recalls = [float(each.figures["Recall here"]) for each in explorer_of(result).settings]
    assert np.mean([0.1 <= recall <= 0.9 for recall in recalls]) > 0.7


@pytest.mark.parametrize(("centre", "lead"), [(0, "roc"), (-3, "precision_recall")])
def test_the_first_chart_is_the_headlines_and_marks_the_threshold(centre, lead):
    result = sw.evaluate(**rows_on("probabilities", 0, centre=centre), threshold=0.2)
    assert outline(result).lead == lead
    recall = result["recall"].value
    points = {
        "roc": [result["false_positive_rate"].value, recall],
        "precision_recall": [recall, result["precision"].value],
    }
    result.plot(ax=(axes := Figure().add_subplot()))
    assert axes.lines[-1].get_xydata().ravel() == pytest.approx(points[lead])


def on_page(tab):
    figures = tab.each("#explorer dd")
    return figures[0], numbers(tab.each("#explorer td")), figures[1]


def test_the_slider_works_by_keyboard_speaks_its_value_and_goes_back(tab, tmp_path):
    given = rows_on("probabilities", 2)
    sw.evaluate(**given, threshold="recall>=0.8").save(path := tmp_path / "page.html")
    tab.open(path)
    tab.unfold()
    assert tab.each("#slider", "it.labels[0].textContent") == ["Try another threshold"]
    tab.page.evaluate("document.getElementById('slider').focus()")
    seen = [on_page(tab)]
    for key in ("ArrowRight", "End", "Home"):
        tab.page.keyboard.press(key)
        seen.append(on_page(tab))
        (spoken,) = tab.each("#slider", "it.getAttribute('aria-valuetext')")
        assert spoken.startswith(f"Threshold {seen[-1][0]}, Flagged {seen[-1][2]}")
    assert len({threshold for threshold, _, _ in seen}) == len(seen)
    for threshold, cells, flagged in seen:
        assert cells == counts_at(threshold, given)
        assert flagged.startswith(f"{cells[1] + cells[3]:,.0f} of 1,500")
    cost = float(tab.each("#cost")[0])
    assert cost == pytest.approx(1 - given["y_true"].mean(), abs=5e-4)
    assert tab.each("#own-caption", "it.hidden") == [True]

    tab.page.evaluate("document.getElementById('reset').focus()")
    tab.page.keyboard.press("Enter")
    assert on_page(tab) == seen[0]
    assert tab.each("#slider", "it.value === it.defaultValue") == [True]
    assert tab.each("#own-caption", "it.hidden") == [False]


def test_the_counts_show_on_paper_and_without_scripts(tab, page_of, tmp_path):
    bare = tmp_path / "bare.html"
    page = page_of("threshold").read_text("utf-8").replace("<details>", "<details open>")
    bare.write_text(re.sub("<script>.*?</script>", "", page, flags=re.DOTALL), "utf-8")
    expected = np.ravel(result_of("threshold").plain_confusion.matrix).tolist()
    for path, view in ((bare, "desk"), (page_of("threshold"), "printed")):
        tab.open(path, view)
        tab.unfold()
        assert on_page(tab)[1] == expected
        assert all(tab.each("#explorer :is(td, dd)", "it.offsetWidth > 0"))
        assert not any(tab.each("#explorer :is(input, button)", "it.offsetWidth > 0"))
