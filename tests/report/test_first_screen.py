"""The verdict, the key figures and the first chart tell one story."""

import re
import warnings

import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure
from scipy.special import expit
from sklearn.tree import DecisionTreeClassifier

import scorewell as sw
from scorewell.report.markdown import as_markdown
from scorewell.report.outline import outline
from tests.report.gallery import result_of


def classes(count, lost=0.0, seed=0, rows=40):
    """Class 1 loses a share of its rows to class 2."""
    rng = np.random.default_rng(seed)
    truth = np.repeat(np.arange(count), rows)
    pred = np.where(rng.random(len(truth)) < 0.85, truth, rng.integers(0, count, len(truth)))
    pred[(truth == 1) & (rng.random(len(truth)) < lost)] = 2
    return np.char.mod("c%d", truth), np.char.mod("c%d", pred)


def risks(centre, rows=4000):
    rng = np.random.default_rng(0)
    odds = centre + 1.5 * rng.normal(size=rows)
    return rng.random(rows) < expit(odds), expit(odds)


def tiles(result):
    return {each.label.removesuffix(" (cross-fitted)"): each for each in outline(result).figures}


@pytest.mark.parametrize("count", [4, 30, 2000])
def test_a_class_that_is_far_behind_is_named_and_denies_a_clean_bill(count):
    truth, pred = classes(count, lost=0.9)
    verdict = sw.evaluate(truth, pred).verdict
    right = (pred[truth == "c1"] == "c1").sum()
    assert f"only {right} of the 40 rows of its weakest class, 'c1'" in verdict
    assert "which it most often takes for 'c2'" in verdict
    assert "That class is far behind" in verdict
    assert "requirements, but" in sw.evaluate(truth, pred, require=["accuracy>=0.3"]).verdict


def test_bad_luck_among_many_small_classes_or_in_one_cluster_is_not_far_behind():
    for seed in range(5):
        assert "far behind" not in sw.evaluate(*classes(500, seed=seed, rows=4)).verdict
    truth, pred = classes(60, lost=1)
    assert "takes for" not in sw.evaluate(truth, pred, cluster=truth).verdict


@pytest.mark.parametrize(
    "rule", [{"threshold": 0.1}, {"threshold": "recall>=0.5"}, {"costs": {"fp": 1, "fn": 20}}]
)
def test_a_threshold_that_was_asked_for_is_on_the_first_screen(rule):
    truth, score = risks(-4)
    result = sw.evaluate(truth, y_score=score, **rule)
    _, precision, recall, threshold = tiles(result).items()
    assert (precision[0], recall[0], threshold[0]) == ("precision", "recall", "threshold")
    flagged = (score >= float(threshold[1].value)).sum()
    assert threshold[1].remarks[0].startswith(f"flags {flagged:,} of 4,000")
    assert outline(result).lead == "precision_recall"


def test_accuracy_is_no_key_figure_when_a_class_is_rare():
    truth, score = risks(-4)
    assert not {"accuracy", "threshold"} & tiles(sw.evaluate(truth, score > 0.1)).keys()


@pytest.mark.parametrize("centre", [-6, 6])
def test_the_bands_of_probabilities_near_an_end_are_spread_over_the_chart(centre):
    truth, score = risks(centre)
    result = sw.evaluate(truth, y_score=score)
    result.plot("calibration", ax=(axes := Figure().add_subplot()))
    middle = (axes.transData + axes.transAxes.inverted()).transform([np.median(score)] * 2)
    assert 0.2 < middle[0] < 0.8
    assert middle[0] == pytest.approx(middle[1])


def test_long_names_fit_beside_a_plotted_matrix():
    figure = result_of("300 classes").plot("confusion")
    with warnings.catch_warnings():
        warnings.filterwarnings("error", ".*constrained_layout")
        figure.draw_without_rendering()
    boxes = [label.get_window_extent() for label in figure.axes[0].get_yticklabels()]
    pyplot.close(figure)
    assert all(box.x0 >= 0 and box.count_overlaps(boxes) == 1 for box in boxes)


def test_tiny_scores_have_one_style_and_no_missing_slope():
    truth, score = risks(0, 400)
    result = sw.evaluate(truth, y_score=score * 1e-11, threshold="f1")
    parts = outline(result).parts
    assert not any("0.000" in each.figures["Threshold"] for each in parts["matrix"].settings)
    assert not re.search("slope n/a", as_markdown(result) + parts["calibration"].caption)


def test_weights_that_add_up_to_one_are_given_as_shares():
    truth, score = risks(0, 400)
    result = sw.evaluate(truth, y_score=score, sample_weight=np.full(400, 1 / 400))
    table = outline(result).parts["matrix"].table
    assert f"{(score >= 0.5).mean():.0%} of the rows are flagged" in table.caption
    assert table.rows[1][2] == f"TP {(truth & (score >= 0.5)).mean():.0%}"


def test_a_figure_reads_the_same_in_the_verdict_and_its_tile():
    truth, score = risks(-6)
    result = sw.evaluate(truth, y_score=score)
    baseline = tiles(result)["average precision"].remarks[1].removeprefix("baseline ")
    assert f"against {baseline} for" in result.verdict
    rng = np.random.default_rng(0)
    actual = rng.normal(0, 900, 100)
    result = sw.evaluate(actual, actual + rng.normal(0, 115, 100))
    assert f"misses by {tiles(result)['MAE'].value} on average" in result.verdict


def test_printing_puts_the_slider_back(tab, page_of):
    tab.open(page_of("threshold"))
    tab.unfold()
    own = tab.each("#explorer td")
    tab.page.evaluate("document.getElementById('slider').focus()")
    tab.page.keyboard.press("End")
    assert tab.each("#explorer td") != own
    tab.page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert tab.each("#explorer td") == own


def test_rows_that_cannot_tell_do_not_condemn_the_model():
    truth, score = np.array([0, 0, 1, 0, 0, 0, 1, 0, 0, 0]), np.linspace(1, 9, 10)
    few = sw.evaluate(truth, y_score=score, metrics=["roc_auc"])
    assert few.verdict.startswith("The data cannot tell")
    assert "Do not use" not in str(few) + str(sw.evaluate(np.zeros(10, int), y_score=score / 10))
    many = sw.evaluate(np.tile(truth, 20), y_score=np.tile(score, 20), metrics=["roc_auc"])
    assert "Do not use" in many.verdict


def test_cross_validation_names_no_argument_that_it_lacks():
    truth, score = risks(0, 200)
    result = sw.cross_validate(DecisionTreeClassifier(), score[:, None], truth)
    assert "labels-as-scores" in str(result)
    assert "y_score" not in str(result)
