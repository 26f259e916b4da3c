"""Inputs on which metric libraries have gone wrong."""

import numpy as np
import pandas as pd
import pytest

import scorewell as sw

VALUES = {
    "uint8-residual": (
        "mse",
        {
            "y_true": np.array([12, 200, 35], np.uint8),
            "y_pred": np.array([60, 170, 30], np.uint8),
            "task": "regression",
        },
        1076.3333333333333,
        None,
    ),
    "mcc-count-overflow": (
        "mcc",
        {
            "y_true": np.repeat([1, 0], [50000, 50000]),
            "y_pred": np.repeat([1, 0, 1, 0], [48000, 2000, 3000, 47000]),
            "task": "binary",
        },
        0.9001800540180064,
        None,
    ),
    "float32-weight-sum": (
        "roc_auc",
        {
            "y_true": np.repeat([0, 1, 0], [1, 1, 90000]),
            "sample_weight": np.repeat([16777216, 1, 1], [1, 1, 90000]).astype(np.float32),
            "y_score": np.repeat([0.9, 0.6, 0.3], [1, 1, 90000]).astype(np.float32),
            "task": "binary",
        },
        0.005335794597045535,
        None,
    ),
    "float16-mse": (
        "mse",
        {
            "y_true": np.array([900, 120, 640], np.float16),
            "y_pred": np.array([500, 100, 600], np.float16),
            "task": "regression",
        },
        54000.0,
        None,
    ),
    "column-vs-flat": (
        "mse",
        {"y_true": [2.0, 5.0, 9.0], "y_pred": [[2.5], [4.0], [9.0]], "task": "regression"},
        0.4166666666666667,
        None,
    ),
    "auc-tie-at-top": (
        "roc_auc",
        {"y_true": [1, 0, 1, 0, 0, 1], "y_score": [0.8, 0.8, 0.8, 0.3, 0.3, 0.1], "task": "binary"},
        0.5555555555555556,
        None,
    ),
    "auc-all-tied": (
        "roc_auc",
        {"y_true": [1, 0, 0, 1, 0], "y_score": [0.3, 0.3, 0.3, 0.3, 0.3], "task": "binary"},
        0.5,
        None,
    ),
    "threshold-equality": (
        "recall",
        {
            "y_true": [1, 1, 0, 0],
            "threshold": 0.4,
            "y_score": [0.9, 0.4, 0.3, 0.1],
            "task": "binary",
        },
        1.0,
        None,
    ),
    "large-logits": (
        "roc_auc",
        {
            "y_true": [0, 1, 0, 0, 1, 1, 0],
            "y_score": np.array([41, 58, 49, 44, 47, 55, 40], np.float32),
            "task": "binary",
        },
        0.9166666666666666,
        None,
    ),
    "tiny-scores": (
        "roc_auc",
        {
            "y_true": [0, 1, 0, 0, 1, 1, 0],
            "y_score": [
                1.2e-13,
                8.100000000000001e-13,
                4.699999999999999e-13,
                3.3e-13,
                4.0999999999999997e-13,
                6.6e-13,
                5e-14,
            ],
            "task": "binary",
        },
        0.9166666666666666,
        None,
    ),
    "hard-labels-as-scores": (
        "roc_auc",
        {
            "y_true": [0, 1, 0, 0, 1, 1, 0],
            "y_score": [0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0],
            "task": "binary",
        },
        0.8333333333333334,
        "labels-as-scores",
    ),
    "wrong-proba-column": (
        "roc_auc",
        {
            "y_true": [0, 1, 0, 0, 1, 1, 0],
            "y_score": [0.88, 0.19, 0.53, 0.67, 0.59, 0.34, 0.95],
            "task": "binary",
        },
        0.08333333333333333,
        None,
    ),
    "labels-minus-one": (
        "roc_auc",
        {
            "y_true": [-1, 1, -1, -1, 1, 1, -1],
            "y_score": [0.12, 0.81, 0.47, 0.33, 0.41, 0.66, 0.05],
            "task": "binary",
        },
        0.9166666666666666,
        None,
    ),
    "logloss-label-order": (
        "log_loss",
        {
            "y_true": ["low", "high", "mid"],
            "labels": ["low", "mid", "high"],
            "y_score": [[0.7, 0.2, 0.1], [0.1, 0.3, 0.6], [0.25, 0.5, 0.25]],
            "task": "multiclass",
        },
        0.5202159160882228,
        None,
    ),
    "macro-f1-absent": (
        "f1_macro",
        {
            "y_true": [0, 3, 3, 1],
            "y_pred": [0, 3, 3, 1],
            "labels": [0, 1, 2, 3],
            "task": "multiclass",
        },
        1.0,
        "absent-class",
    ),
    "uint8-mae": (
        "mae",
        {
            "y_true": np.array([10, 200, 30, 90], np.uint8),
            "y_pred": np.array([40, 180, 25, 100], np.uint8),
            "task": "regression",
        },
        16.25,
        None,
    ),
}
UNDEFINED = {
    "r2-constant-y": (
        "r2",
        {"y_true": [4.0, 4.0, 4.0], "y_pred": [4.5, 3.0, 4.0], "task": "regression"},
    ),
    "auc-one-class": (
        "roc_auc",
        {"y_true": [0, 0, 0, 0], "y_score": [0.1, 0.6, 0.3, 0.2], "task": "binary"},
    ),
    "ap-no-positives": (
        "average_precision",
        {"y_true": [0, 0, 0, 0], "y_score": [0.1, 0.6, 0.3, 0.2], "task": "binary"},
    ),
    "mcc-one-class": (
        "mcc",
        {"y_true": [0, 0, 0, 0, 0], "y_pred": [0, 0, 0, 0, 0], "task": "binary"},
    ),
    "mape-zero": (
        "mape",
        {"y_true": [0.0, 50.0, 80.0], "y_pred": [2.0, 45.0, 88.0], "task": "regression"},
    ),
}
REFUSED = {
    "string-positive-class": (
        r"which is positive",
        {
            "y_true": ["ok", "fraud", "ok", "ok", "fraud", "fraud", "ok"],
            "y_score": [0.12, 0.81, 0.47, 0.33, 0.41, 0.66, 0.05],
            "task": "binary",
        },
    ),
    "three-labels-in-binary": (
        r"2 is not one of.*two classes",
        {
            "y_true": [0, 1, 2, 0, 1, 2, 0],
            "y_score": [0.12, 0.81, 0.47, 0.33, 0.41, 0.66, 0.05],
            "task": "binary",
        },
    ),
    "nan-score": (
        r"y_score has 1 missing value \(at row 0\)",
        {
            "y_true": [0, 1, 0, 0, 1, 1, 0],
            "y_score": np.array([np.nan, 0.81, 0.47, 0.33, 0.41, 0.66, 0.05], np.float64),
            "task": "binary",
        },
    ),
    "nan-regression-pandas": (
        r"y_true has 1 missing value \(at row 1\)",
        {
            "y_true": pd.Series([3, np.nan, 8, 6], index=[0, 1, 2, 3]),
            "y_pred": pd.Series([2.5, 40.0, 7.0, 6.5], index=[0, 1, 2, 3]),
            "task": "regression",
        },
    ),
    "index-misaligned": (
        r"same keys in a different order",
        {
            "y_true": pd.Series([10.0, 20.0, 30.0], index=[7, 8, 9]),
            "y_pred": pd.Series([31.0, 11.0, 21.0], index=[9, 7, 8]),
            "task": "regression",
        },
    ),
    "scores-as-predictions": (
        r"look like scores.*threshold",
        {
            "y_true": [0, 1, 0, 0, 1, 1, 0],
            "y_pred": [0.12, 0.81, 0.47, 0.33, 0.41, 0.66, 0.05],
            "task": "binary",
        },
    ),
    "labels-drop-rows": (
        r"row 2: 'Dog' is not one of",
        {
            "y_true": ["cat", "dog", "Dog", "cat"],
            "y_pred": ["cat", "dog", "cat", "dog"],
            "labels": ["cat", "dog"],
            "task": "binary",
        },
    ),
    "negative-weight": (
        r"1 negative weight \(at row 1\)",
        {
            "y_true": [1, 0, 1, 0],
            "sample_weight": [2.0, -1.5, 1.0, 1.0],
            "y_score": [0.9, 0.7, 0.5, 0.2],
            "task": "binary",
        },
    ),
    "empty": (
        r"no rows",
        {"y_true": np.array([], np.int64), "y_score": np.array([], np.float64), "task": "binary"},
    ),
}


@pytest.mark.parametrize("case", VALUES)
def test_value(case):
    metric, arguments, value, finding = VALUES[case]
    result = sw.evaluate(**arguments)
    assert result[metric].value == pytest.approx(value, rel=1e-12)
    assert finding is None or finding in {f.code for f in result.findings}


@pytest.mark.parametrize("case", UNDEFINED)
def test_undefined(case):
    metric, arguments = UNDEFINED[case]
    estimate = sw.evaluate(**arguments)[metric]
    assert np.isnan(estimate.value)
    assert estimate.undefined


@pytest.mark.parametrize("case", REFUSED)
def test_refused(case):
    cause, arguments = REFUSED[case]
    with pytest.raises(sw.InputError, match=cause):
        sw.evaluate(**arguments)
