import numpy as np
import pytest
from sklearn import metrics as sk

import scorewell as sw
from tests.problems import problem


def codes(result):
    return {finding.code for finding in result.findings}


def test_auc_of_four_rows():
    assert sw.evaluate([0, 0, 1, 1], y_score=[0.1, 0.4, 0.35, 0.8])["roc_auc"].value == 0.75


def test_a_residual_is_actual_minus_predicted():
    result = sw.evaluate([5], [8])
    assert (result.residuals.mean, result.residuals.median, result["bias"].value) == (-3, -3, 3)


def test_calling_everyone_healthy_is_no_better_than_the_baseline():
    result = sw.evaluate(["ill"] * 100 + ["healthy"] * 900, ["healthy"] * 1000, positive="ill")
    assert (result["accuracy"].value, result["accuracy"].baseline) == (0.9, 0.9)
    assert result["recall"].value == 0
    assert result["precision"].undefined
    assert {"no-better-than-baseline", "imbalance"} <= codes(result)
    assert result.headline == "balanced_accuracy"
    assert str(result).startswith("The model is no better than the baseline")


def test_imbalance_leads_with_average_precision():
    truth = np.arange(1000) < 50
    result = sw.evaluate(truth, y_score=np.random.default_rng(0).normal(2 * truth))
    assert result.headline == "average_precision"
    assert "imbalance" in codes(result)
    assert result.threshold is None


def test_confusion_matrix_is_named():
    result = sw.evaluate(list("aaabbbbbbb"), list("abbaaabbbb"), positive="a")
    confusion = result.confusion
    assert (confusion.tp, confusion.fn, confusion.fp, confusion.tn) == (1, 2, 3, 4)
    assert result.to_frame("confusion").rows() == [("b", 4, 3), ("a", 2, 1)]
    assert "FP (type I) 3" in str(result)
    assert result.classes["b"]["recall"].value == 4 / 7


def test_curves_match_scikit_learn():
    arguments = problem("binary", 300, 1, weighted=True, ties=True)
    curve = sw.evaluate(**arguments).to_frame("curves")
    given = {key: arguments[key] for key in ("y_true", "y_score", "sample_weight")}
    fpr, tpr, thresholds = sk.roc_curve(**given, drop_intermediate=False)
    ours = curve.select("false_positive_rate", "recall", "threshold").to_numpy().T
    np.testing.assert_allclose(ours, [fpr[1:], tpr[1:], thresholds[1:]])
    np.testing.assert_allclose(curve["precision"], sk.precision_recall_curve(**given)[0][-2::-1])


def test_ignoring_a_class_does_not_raise_macro_precision():
    result = sw.evaluate([0, 1, 2, 2], [0, 1, 1, 1])
    assert result["precision_macro"].value == pytest.approx((1 + 1 / 3 + 0) / 3)
    assert result.classes[2]["precision"].undefined


def test_macro_auc_leaves_out_an_absent_class():
    score = [[0.8, 0.1, 0.1], [0.1, 0.8, 0.1]]
    result = sw.evaluate(["a", "b"], y_score=score, labels=["a", "b", "c"])
    assert result["roc_auc"].value == 1
    assert "absent-class" in codes(result)


@pytest.mark.parametrize("weight", [None, np.r_[0, np.full(49_999, 0.3)]])
def test_a_constant_target_has_no_r2(weight):
    truth = np.r_[0.1 if weight is None else 7, np.full(49_999, 0.1)]
    assert sw.evaluate(truth, truth + 0.01, sample_weight=weight)["r2"].undefined


def test_r2_survives_a_large_offset():
    arguments = problem("regression", 50_000, 0, ties=True)
    moved = arguments | {key: arguments[key] + 1e12 for key in ("y_true", "y_pred")}
    assert sw.evaluate(**moved)["r2"].value == pytest.approx(
        sw.evaluate(**arguments)["r2"].value, rel=1e-12
    )


def test_only_the_wanted_metrics_are_computed():
    result = sw.evaluate(["a", "b", "a"], ["a", "b", "b"], metrics=["accuracy"])
    assert (list(result), result.positive) == (["accuracy"], None)


@pytest.mark.parametrize(
    ("metrics", "cause"),
    [
        (["roc_acu"], "did you mean 'roc_auc'"),
        (["roc_auc"], "needs scores"),
        (["mae", "recall"], "regression"),
    ],
)
def test_a_metric_that_cannot_be_had_is_refused(metrics, cause):
    with pytest.raises(sw.InputError, match=cause):
        sw.evaluate([0, 1], [0, 1], metrics=metrics)


@pytest.mark.parametrize("metric", ["f1", "recall"])
def test_flagging_everything_beats_no_baseline(metric):
    result = sw.evaluate(np.arange(600) < 200, np.ones(600, bool), metrics=[metric])
    assert "no-better-than-baseline" in codes(result)
