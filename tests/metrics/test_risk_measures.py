"""The measures that lenders and clinicians ask for, against independent answers."""

import json
from itertools import permutations

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from scipy.special import expit, logit
from scipy.stats import ks_2samp
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import scorewell as sw
from benchmarks.risk_models import Risks, covered
from scorewell.metrics.risk_measures import OF_RISKS
from tests.problems import problems, take, values

NAMES = [*(metric.name for metric in OF_RISKS), "precision@10%", "recall@30%", "lift@10%"]


def risks(rows, seed=0, slope=1.0, shift=0.0):
    rng = np.random.default_rng(seed)
    odds = rng.normal(-1, 1.5, rows)
    return (rng.random(rows) < expit(slope * odds + shift)).astype(int), expit(odds)


def evaluate(truth, score, names=NAMES, **more):
    return sw.evaluate(truth, y_score=score, metrics=names, **{"threshold": 0.2} | more)


def from_the_top(truth, score, share):
    """The positives in a share of the rows, if each row counts as the mean of its ties."""
    frame = pl.DataFrame({"y": truth, "s": score}).sort("s", descending=True)
    found = np.append(0, frame.select(pl.col("y").mean().over("s"))["y"].cum_sum())
    return np.interp(share * len(truth), np.arange(len(found)), found)


def oracles(truth, score, threshold=0.2):
    odds, flagged, family = logit(score), score >= threshold, sm.families.Binomial()
    harm = threshold / (1 - threshold)
    return {
        "gini": 2 * roc_auc_score(truth, score) - 1,
        "ks": ks_2samp(score[truth == 1], score[truth == 0], method="asymp").statistic,
        "net_benefit": np.mean(flagged * np.where(truth, 1, -harm)),
        "calibration_intercept": sm.GLM(truth, odds**0, family, offset=odds).fit().params[0],
        "calibration_slope": sm.GLM(truth, sm.add_constant(odds), family).fit().params[1],
        "precision@10%": from_the_top(truth, score, 0.1) / (0.1 * len(truth)),
        "recall@30%": from_the_top(truth, score, 0.3) / truth.sum(),
        "lift@10%": from_the_top(truth, score, 0.1) / (0.1 * truth.sum()),
    }


def assert_agrees(truth, score):
    expected = oracles(truth, score)
    assert values(evaluate(truth, score, list(expected))) == pytest.approx(expected, abs=1e-7)


def test_agrees_on_real_data(reference):
    classes = pl.read_csv(reference / "binary" / "two_class_example.csv")
    assert_agrees((classes["truth"] == "Class1").to_numpy() * 1, classes["Class1"].to_numpy())
    pima = pl.read_csv(reference / "imbalanced" / "pima_diabetes.csv")
    assert_agrees(pima["diabetes"].to_numpy(), expit((pima["glucose"].to_numpy() - 140) / 20))


@pytest.mark.parametrize(
    "change",
    [
        lambda p: p,
        lambda p: 1 - p,
        lambda p: p.round(1).clip(0.05, 0.95),
        lambda p: expit(4 * logit(p)),
        lambda p: expit(logit(p) / 200),
    ],
    ids=["as given", "inverted", "tied", "extreme", "timid"],
)
def test_agrees_on_awkward_scores(change):
    truth, score = risks(9001, slope=0.8, shift=0.3)
    assert_agrees(truth, change(score))


def test_the_slope_has_the_robust_error_of_statsmodels():
    truth, score = risks(5000, slope=0.7)
    fit = sm.GLM(truth, sm.add_constant(logit(score)), sm.families.Binomial()).fit(cov_type="HC0")
    found = evaluate(truth, score)["calibration_slope"]
    assert found.high - found.low == pytest.approx(2 * 1.96 * fit.bse[1], rel=0.06)


def test_gini_has_the_interval_of_roc_auc():
    gini, area = evaluate(*risks(200), ["gini", "roc_auc"]).metrics.values()
    assert (gini.low, gini.high) == pytest.approx((2 * area.low - 1, 2 * area.high - 1))


@settings(max_examples=15)
@given(problems(["binary"], weighted=False))
def test_order_does_not_matter_and_whole_weights_equal_repeated_rows(arguments):
    rng, options = np.random.default_rng(0), {"metrics": NAMES, "threshold": 0.3}
    weight = rng.integers(1, 4, len(arguments["y_true"]))
    repeated = take(arguments, rng.permutation(np.repeat(np.arange(len(weight)), weight)))
    found = values(sw.evaluate(**arguments, sample_weight=weight / 7, **options))
    assert found == pytest.approx(values(sw.evaluate(**repeated, **options)), abs=1e-7, nan_ok=True)


def test_ties_at_the_cut_give_the_mean_over_their_orders():
    truth, score = np.array([1, 1, 0, 0, 1, 0]), [9, 5, 5, 5, 5, 1]
    means = [truth[[0, *order]][:3].mean() for order in permutations([1, 2, 3, 4])]
    assert evaluate(truth, score, "precision@3")["ppv@3"].value == pytest.approx(np.mean(means))


def test_each_group_has_its_own_top():
    (truth, score), group = risks(600), np.repeat(["large", "small"], [550, 50])
    names = [*NAMES, "recall@100"]
    result = evaluate(truth, score, names, by={"size": group})
    for found in result.slices:
        alone = evaluate(truth[group == found.value], score[group == found.value], names)
        for name in names:
            ours, theirs = found[name], alone[name]
            assert (ours.low, ours.high) == pytest.approx((theirs.low, theirs.high), abs=1e-7)
    assert "fewer than 100 rows" in result.slices[1]["recall@100"].undefined


def test_more_rows_than_there_are_meet_no_requirement():
    assert not evaluate(*risks(50), "gini", require="recall@100>=0.5").passed


def test_what_has_no_value_says_why():
    apart = evaluate([0] * 5 + [1] * 5, np.linspace(0.1, 0.9, 10))
    assert [name for name in NAMES if apart[name].undefined] == ["calibration_slope"]
    one_class = evaluate([0] * 10, np.linspace(0.1, 0.9, 10), labels=[0, 1])
    defined = [name for name in NAMES if not one_class[name].undefined]
    assert defined == ["net_benefit", "calibration_error", "precision@10%"]


@pytest.mark.parametrize(
    ("name", "more", "message"),
    [
        ("lift@0.1", {}, "write it like 'lift@100' or 'lift@10%'"),
        ("lift@0", {}, "write it like"),
        ("recall@150%", {}, "up to 100%"),
        ("lift", {}, "like 'lift@10%'"),
        ("f1@10", {}, "take a number of rows or a share"),
        ("net_benefit", {"threshold": "f1"}, "the risk at which you would act"),
        ("net_benefit", {"threshold": 1.0}, "from 0 to below 1"),
    ],
)
def test_bad_requests_are_refused(name, more, message):
    with pytest.raises(sw.InputError, match=message):
        evaluate(*risks(50), name, **more)


def test_other_spellings_name_the_same_metric():
    result = evaluate(*risks(50), ["Sensitivity@10.0 %", "recall@10%", "ECE"])
    assert list(result) == ["recall@10%", "calibration_error"]


@pytest.mark.parametrize("threshold", [0.1, 0.8])
def test_net_benefit_must_beat_treating_all_and_none(threshold):
    truth, score = risks(2000)
    result = evaluate(truth, np.roll(score, 1), "net_benefit", threshold=threshold)
    treat_all = truth.mean() - (1 - truth.mean()) * threshold / (1 - threshold)
    assert result["net_benefit"].baseline == pytest.approx(max(treat_all, 0))
    assert "no-better-than-baseline" in [finding.code for finding in result.findings]


@pytest.mark.parametrize("shape", ["smooth", "noise"])
def test_intervals_hold_the_truth_even_at_zero(shape):
    assert (
        min(covered(Risks("binary", 300, 0.8, 0.5, shape=shape), 200, huge=200_000).values()) > 0.9
    )


@pytest.mark.parametrize("name", NAMES)
def test_the_better_model_wins(name):
    truth, score = risks(4000)
    worse = expit(np.random.default_rng(1).normal(logit(score) + 1, 2))
    models = {"worse": worse, "true": score}
    assert sw.compare(truth, y_score=models, metric=name, threshold=0.2).winner == "true"


def test_a_steeper_slope_is_not_a_better_one():
    truth, score = risks(4000)
    models = {"timid": expit(logit(score) / 2), "true": score}
    assert sw.compare(truth, y_score=models, metric="calibration_slope").winner == "true"


def test_on_the_command_line(cli, tmp_path):
    truth, score = risks(2000)
    pl.DataFrame({"bad": truth, "risk": score}).write_csv(path := tmp_path / "loans.csv")
    given = "evaluate", path, "--truth", "bad", "--score", "risk", "--json", "--require"
    status, printed, _ = cli(*given, "lift@10%>=2")
    assert status == 0
    assert json.loads(printed)["metrics"]["lift@10%"]["low"] > 2
    assert cli(*given, "lift@10%>=4")[0] == 1


def test_depths_are_measured_within_folds():
    truth, score = risks(600)
    X, names = logit(score)[:, None], [*NAMES, "precision@20"]
    result = sw.cross_validate(
        LogisticRegression(), X, truth, metrics=names, threshold=0.2, n_jobs=1
    )
    folds = result.to_frame("predictions").partition_by("fold")
    by_fold = [fold.top_k(20, by="prob_1")["actual"].mean() for fold in folds]
    assert result["precision@20"].value == pytest.approx(np.mean(by_fold))
    assert result.gains.precision_low[0] == result["precision@10%"].low
    unasked = sw.cross_validate(LogisticRegression(), X, truth, n_jobs=1).gains
    assert unasked.precision[0] == pytest.approx(result["precision@10%"].value)
    assert unasked.precision_low[0] == pytest.approx(result["precision@10%"].low, abs=0.02)


@pytest.mark.parametrize("name", ["net_benefit", "calibration_slope"])
def test_a_search_can_aim_at_them(name):
    truth, score = risks(400)
    X, space = logit(score)[:, None], {"C": [1e-4, 1.0]}
    options = {"metric": name, "threshold": 0.2, "method": "grid", "n_jobs": 1}
    result = sw.tune(LogisticRegression(C=1e-4), X, truth, space=space, **options)
    assert result.metric == name
    assert result.score.low < result.score.high
    assert result.params == {"C": 1.0}
