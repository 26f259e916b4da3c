import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit, logit
from sklearn.metrics import precision_recall_curve

import scorewell as sw
from benchmarks.faults import FAULTS, classifier, goal_holds, named, regressor


def codes(result):
    return {finding.code for finding in result.findings}


@pytest.mark.parametrize(
    ("model", "fault"),
    [*((classifier, f) for f in list(FAULTS)[:4]), *((regressor, f) for f in list(FAULTS)[3:])],
)
def test_planted_faults_are_named(model, fault):
    assert named(model, 3000, fault, 20) >= 0.85


@pytest.mark.parametrize("model", [classifier, regressor])
def test_healthy_models_are_left_alone(model):
    assert named(model, 300, None, 200) <= 0.05
    assert named(model, 250_000, None, 1) == 0


def test_clusters_do_not_raise_false_findings():
    rng, cluster = np.random.default_rng(0), np.arange(3000) // 50

    def run():
        feature, shared = rng.normal(size=(2, 60))[:, cluster]
        odds = rng.normal(size=3000)
        amounts = sw.evaluate(
            odds + shared + rng.normal(size=3000), odds, features=feature, cluster=cluster
        )
        truth = logit(rng.random(60))[cluster] < odds
        return codes(amounts) | codes(
            sw.evaluate(truth, y_score=expit(odds), features=feature, cluster=cluster)
        )

    assert sum(bool(run() & set(FAULTS)) for _ in range(40)) <= 5


def test_a_weak_slice_is_described_in_words():
    result = sw.evaluate(**regressor(np.random.default_rng(1), 6000, "weak-slice"))
    (found,) = result.weak_slices
    assert found.description == "age > 67 and zone = c"
    assert found.error.low < 1.7 * (2 / np.pi) ** 0.5 < found.error.high


def test_awkward_features_are_searched():
    rng = np.random.default_rng(0)
    gaps = np.where(rng.random(2000) < 0.2, np.nan, rng.normal(size=2000))
    features = pd.DataFrame(
        {
            "gaps": gaps,
            "same": 1,
            "none": np.nan,
            "id": np.arange(2000).astype(str),
            "flag": gaps > 0,
        }
    ).assign(day=pd.date_range("2026-01-01", periods=2000, tz="UTC"), huge=rng.pareto(0.1, 2000))
    pred = rng.normal(size=2000)
    result = sw.evaluate(pred + rng.normal(0, 1 + 2 * np.isnan(gaps)), pred, features=features)
    assert result.weak_slices[0].description == "gaps is missing"


def test_outliers_are_named_by_row():
    arguments = regressor(np.random.default_rng(0), 500)
    arguments["y_true"][321] += 40
    arguments["y_true"][3] = np.nan
    assert any(
        "(worst: row 321)" in f.message for f in sw.evaluate(**arguments, missing="drop").findings
    )


def test_autocorrelation_is_tested_only_along_time():
    arguments = regressor(np.random.default_rng(0), 3000, "autocorrelated")
    assert "autocorrelated" not in codes(sw.evaluate(arguments["y_true"], arguments["y_pred"]))
    order = np.random.default_rng(0).permutation(3000)
    days = pd.date_range("2020-01-01", periods=3000).strftime("%d/%m/%Y")[order]
    assert "autocorrelated" in codes(
        sw.evaluate(arguments["y_true"][order], arguments["y_pred"][order], time=days)
    )


def test_calibration_matches_a_logistic_fit():
    arguments = classifier(np.random.default_rng(0), 3000, "miscalibrated")
    truth, odds = arguments["y_true"] * 1, logit(arguments["y_score"])
    found, family = sw.evaluate(**arguments).calibration, sm.families.Binomial()
    slope = sm.GLM(truth, sm.add_constant(odds), family).fit().params[1]
    intercept = sm.GLM(truth, np.ones(3000), family, offset=odds).fit().params[0]
    assert (found.slope, found.intercept) == pytest.approx((slope, intercept), abs=0.003)
    assert found.observed == sorted(found.observed)


@pytest.mark.parametrize("goal", ["precision>=0.5", "recall>=0.8"])
def test_a_goal_holds_on_new_data(goal):
    reached, holds, on_the_curve = goal_holds(goal, 1000, 100)
    assert min(reached, holds) >= 0.9 > on_the_curve


def test_a_goal_out_of_reach_sets_no_threshold():
    rng = np.random.default_rng(0)
    result = sw.evaluate(rng.random(500) < 0.1, y_score=rng.random(500), threshold="precision>=0.9")
    assert (result.threshold, result.confusion) == (None, None)
    assert "goal-out-of-reach" in codes(result)


def test_best_f1_and_lowest_cost():
    arguments = classifier(np.random.default_rng(0), 3000)
    truth, score = arguments["y_true"], arguments["y_score"]
    precision, recall, thresholds = precision_recall_curve(truth, score)
    best = thresholds[np.argmax(precision * recall / (precision + recall + 1e-12))]
    assert sw.evaluate(truth, y_score=score, threshold="f1").threshold == best
    costly = sw.evaluate(truth, y_score=score, costs={"fp": 1, "fn": 4})
    assert costly.threshold == pytest.approx(0.2, abs=0.06)
    assert costly["cost"].value == pytest.approx(
        (costly.confusion.fp + 4 * costly.confusion.fn) / 3000
    )


def test_metrics_at_a_chosen_threshold_are_not_flattered():
    rng, gaps = np.random.default_rng(0), []
    for _ in range(150):
        truth = rng.random(20_200) < 0.15
        score = rng.normal(1.0 * truth)
        result = sw.evaluate(truth[:200], y_score=score[:200], threshold="f1", metrics=["f1"])
        seen, new = (
            sw.metrics.f1_score(truth[r], score[r] >= result.threshold)
            for r in (slice(200), slice(200, None))
        )
        gaps.append([result["f1"].value - new, seen - new])
    corrected, uncorrected = np.mean(gaps, 0)
    assert abs(corrected) < 0.02 < 0.04 < uncorrected


@pytest.mark.parametrize(
    "options", [{"threshold": "best"}, {"threshold": "recall>=1"}, {"costs": {"fp": 1}}]
)
def test_bad_rules_are_refused(options):
    with pytest.raises(sw.InputError, match="takes"):
        sw.evaluate([0, 1], y_score=[0.2, 0.7], **options)
