"""The gains, calibration and decision tables, and recalibration."""

import re

import numpy as np
import polars as pl
import pytest
from scipy.special import expit, logit, softmax
from sklearn.metrics import log_loss

import scorewell as sw
from tests.metrics.test_risk_measures import evaluate, risks

RNG = np.random.default_rng(0)


@pytest.mark.parametrize(
    "sampling",
    [
        {},
        {"sample_weight": RNG.lognormal(size=800)},
        {"cluster": RNG.integers(40, size=800)},
        {"time": np.arange(800) // 8},
    ],
    ids=["plain", "weights", "clusters", "time"],
)
def test_the_tables_hold_the_metrics_and_their_intervals(sampling):
    truth, score = risks(800)
    result = evaluate(truth, score.round(2), threshold=0.23, **sampling)
    gains = result.to_frame("gains")
    for name, row in (("precision@10%", 0), ("recall@30%", 2), ("lift@10%", 0)):
        family, found = name.split("@")[0], result[name]
        in_table = gains.select(family, f"{family}_low", f"{family}_high").row(row)
        assert in_table == pytest.approx((found.value, found.low, found.high), rel=1e-7)
    found, decision = result["net_benefit"], result.to_frame("decision").filter(threshold=0.23)
    in_table = decision.select("net_benefit", "low", "high", "treat_all").row(0)
    assert in_table == pytest.approx((found.value, found.low, found.high, found.baseline), rel=1e-7)
    assert result.calibration.slope == result["calibration_slope"].value
    gaps = (pl.col("observed") - pl.col("stated")).abs() * pl.col("share")
    error = result.to_frame("calibration").select(gaps.sum()).item()
    assert [error, result.calibration.error] == pytest.approx([result["ece"].value] * 2)


def test_the_bands_can_be_recomputed_from_the_rows():
    truth, score = risks(1000)
    for band in sw.evaluate(truth, y_score=score).to_frame("calibration").iter_rows(named=True):
        inside = (score >= band["start"]) & (score < band["end"])
        expected = inside.mean(), score[inside].mean(), truth[inside].mean()
        assert (band["share"], band["stated"], band["observed"]) == pytest.approx(expected)


@pytest.mark.parametrize("rows", [4, 500])
def test_they_are_saved_and_shown(rows, tmp_path):
    truth, score = np.resize([0, 1, 0], rows), risks(rows)[1]
    result = sw.evaluate(truth, y_score=score)
    result.save(tmp_path / "result.json")
    loaded = sw.load(tmp_path / "result.json")
    for table in ("gains", "calibration", "decision"):
        assert loaded.to_frame(table).equals(result.to_frame(table))
    assert (loaded.recalibrate(score) == result.recalibrate(score)).all()
    loaded.save(tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text()
    assert all(title in page for title in ("Gains", "Calibration by band", "Decision curve"))
    assert "lift" not in repr(result)


def test_a_table_that_does_not_apply_says_what_it_needs():
    truth, score = risks(100)
    result = sw.evaluate(truth, y_score=logit(score))
    assert result.to_frame("gains").height == 10
    with pytest.raises(sw.InputError, match="with probabilities"):
        result.to_frame("decision")


@pytest.mark.parametrize(
    "bend",
    [
        lambda odds: expit(odds + 1),
        lambda odds: expit(8 * odds),
        lambda odds: expit(odds + 1.5 * np.tanh(2 * odds)),
        lambda odds: 600 + 20 * odds,
        lambda odds: np.exp(odds / 2) + 1,
    ],
    ids=["too high", "extreme", "bent", "points", "skewed points"],
)
def test_recalibration_nearly_finds_the_true_risks_and_keeps_the_order(bend):
    (truth, score), (later, best) = risks(10_000), risks(10_000, seed=1)
    corrected = sw.evaluate(truth, y_score=bend(logit(score))).recalibrate(bend(logit(best)))
    assert log_loss(later, corrected) < 1.02 * log_loss(later, best)
    assert (np.diff(corrected[best.argsort()]) >= -1e-12).all()


@pytest.mark.parametrize("extremity", [2, 12])
def test_the_finding_says_what_a_correction_gains(extremity):
    truth, score = risks(20_000)
    result = sw.evaluate(truth, y_score=expit(extremity * logit(score)))
    (message,) = (each.message for each in result.findings if each.code == "miscalibrated")
    promised = float(re.search(r"to about (\d\.\d+)", message)[1])
    later, best = risks(100_000, seed=1)
    reached = log_loss(later, result.recalibrate(expit(extremity * logit(best))))
    assert promised == pytest.approx(reached, abs=0.015)


def test_a_small_calibrated_sample_is_hardly_made_worse():
    later, best = risks(20_000, seed=100)
    results = (evaluate(*risks(100, seed), "brier") for seed in range(40))
    losses = [log_loss(later, result.recalibrate(best)) for result in results]
    assert np.mean(losses) < 1.01 * log_loss(later, best)


def test_one_probability_for_all_rows_is_shifted():
    corrected = sw.evaluate([0, 0, 0, 1] * 500, y_score=[0.9] * 2000).recalibrate([0.8, 0.9])
    assert corrected[0] < corrected[1] == pytest.approx(0.25, abs=0.01)


def test_with_several_classes_the_highest_probability_is_corrected():
    rng = np.random.default_rng(0)
    logits = rng.normal(size=(6000, 4))
    truth, stated = (logits + rng.gumbel(size=logits.shape)).argmax(1), softmax(2 * logits, 1)
    corrected = sw.evaluate(truth[:3000], y_score=stated[:3000]).recalibrate(stated[3000:])
    top = stated[3000:].argmax(1)
    assert corrected.sum(1) == pytest.approx(1)
    assert corrected[np.arange(3000), top].mean() == pytest.approx(
        np.mean(top == truth[3000:]), abs=0.03
    )
    assert log_loss(truth[3000:], corrected) < log_loss(truth[3000:], stated[3000:]) - 0.05


def test_two_columns_come_back_in_their_order():
    truth, score = risks(2000, shift=1)
    both = np.column_stack([score, 1 - score])
    result = sw.evaluate(truth, y_score=both, labels=[1, 0], positive=1)
    assert result.recalibrate(both)[:, 0] == pytest.approx(result.recalibrate(score))
    assert result.recalibrate(score).mean() == pytest.approx(truth.mean(), abs=0.01)


@pytest.mark.parametrize(
    ("scores", "message"),
    [
        ([2.0], "these scores are not"),
        ([np.nan], "missing"),
        (["high"], "must be numbers"),
        ([[0.2, 0.8]], "the positive class's score"),
    ],
)
def test_scores_of_another_kind_are_refused(scores, message):
    with pytest.raises(sw.InputError, match=message):
        evaluate(*risks(100)).recalibrate(scores)


def test_labels_cannot_be_recalibrated():
    with pytest.raises(sw.InputError, match="no scores"):
        sw.evaluate([0, 1, 1], [0, 1, 0]).recalibrate([0.5])
