import numpy as np
import polars as pl
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

import scorewell as sw

GOAL = "precision>=0.99"


def outcomes(result):
    return [requirement.outcome for requirement in result.requirements]


def weak_scores(rows=500):
    rng = np.random.default_rng(0)
    score = expit(rng.normal(-1, 0.5, rows))
    return (rng.random(rows) < score).astype(int), score


@pytest.mark.parametrize(
    ("label", "metric", "passes"),
    [
        (0, "accuracy", False),
        (0, "balanced_accuracy", False),
        (0, "npv", False),
        (0, "specificity", True),
        (1, "f1_macro", False),
        (1, "f1", False),
        (1, "precision", False),
        (1, "recall", True),
    ],
)
def test_one_class_shows_only_the_metrics_of_that_class(label, metric, passes):
    same = np.full(2000, label)
    result = sw.evaluate(same, same, require=f"{metric}>=0.9")
    assert result[metric].value == 1
    assert result.passed == passes
    assert ("one class" in result.requirements[0].message) != passes
    assert sw.compare(same, {"a": same, "b": same}, metric=metric, champion="a").passed == passes


@pytest.mark.parametrize("bias", [-2, 2])
@pytest.mark.parametrize(
    ("bar", "outcome"),
    [
        ("bias<=1", "falls-short"),
        ("bias>=-1", "falls-short"),
        ("bias>=0", "falls-short"),
        ("bias<=2", "too-thin"),
        ("bias<=3", "met"),
        ("bias>-3", "met"),
    ],
)
def test_a_bar_on_bias_is_on_its_size(bias, bar, outcome):
    truth = np.linspace(0, 10, 200)
    assert outcomes(sw.evaluate(truth, truth + bias + np.tile([-1, 1], 100), require=bar)) == [
        outcome
    ]


@pytest.mark.parametrize("metrics", [None, ["recall"]])
@pytest.mark.parametrize("bar", ["recall>=0.1", "roc_auc>=0.1"])
def test_a_goal_out_of_reach_fails_the_gate(bar, metrics):
    truth, score = weak_scores()
    options = {"threshold": GOAL, "require": bar, "metrics": metrics}
    for result in (
        sw.evaluate(truth, y_score=score, **options),
        sw.compare(truth, y_score={"a": score, "b": score**2}, **options),
        sw.cross_validate(LogisticRegression(), score[:, None], truth, n_jobs=1, **options),
    ):
        assert not result.passed
        assert result.requirements[0].outcome == "falls-short"
        assert GOAL in result.requirements[0].text


def test_a_goal_out_of_reach_is_exit_1(cli, tmp_path):
    truth, score = weak_scores()
    pl.DataFrame({"actual": truth, "score": score}).write_csv(path := tmp_path / "rows.csv")
    status, out, _ = cli("evaluate", path, "--threshold", GOAL, "--require", "recall>=0.5")
    assert (status, f"FAIL threshold {GOAL}" in out) == (1, True)


@pytest.mark.parametrize(("unanswered", "outcome"), [(0, "met"), (20, "met"), (150, "too-thin")])
def test_a_bar_must_hold_with_unanswered_rows_as_mistakes(unanswered, outcome):
    truth = np.tile([0.0, 1.0], 500)
    pred = np.where(np.arange(1000) >= 980, 1 - truth, truth)
    pred[:unanswered] = np.nan
    result = sw.evaluate(truth, pred, missing="drop", require="accuracy>=0.9")
    as_mistakes = sw.evaluate(truth, np.where(np.isnan(pred), 1 - truth, pred))["accuracy"]
    assert result["accuracy"].low > 0.95
    assert (as_mistakes.low >= 0.9) == (outcome == "met")
    assert outcomes(result) == [outcome]


@pytest.mark.parametrize("bar", ["rmse<=1.3", "mae<=1", "median_absolute_error<=0.85", "bias<=0.3"])
def test_a_bar_on_amounts_does_not_pass_on_the_easy_rows(bar):
    rng = np.random.default_rng(0)
    truth = rng.normal(0, 5, 2000)
    pred, places = truth + rng.normal(size=2000), np.arange(2000)
    few, many = (np.where(places < count, np.nan, pred) for count in (3, 600))
    assert sw.evaluate(truth, few, missing="drop", require=bar).passed
    assert not sw.evaluate(truth, many, missing="drop", require=bar).passed
    unlabelled = np.where(places < 600, np.nan, truth)
    assert sw.evaluate(unlabelled, pred, missing="drop", require=bar).passed
