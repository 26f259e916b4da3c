"""What a user would run in place of each verb. Each returns a value that scorewell also gives.

python benchmarks/peers.py FILE    the script that the command line is timed against
"""

import sys

import numpy as np
import pandas as pd
import sklearn.metrics as sk
from scipy.special import kolmogorov


def binary_values(truth, score, **weights):
    pred = (score >= 0.5).astype(np.int64)
    for function in (sk.classification_report, sk.confusion_matrix, sk.matthews_corrcoef):
        function(truth, pred, **weights)
    for function in (sk.average_precision_score, sk.log_loss, sk.brier_score_loss):
        function(truth, score, **weights)
    return sk.roc_auc_score(truth, score, **weights)


def table_values(table):
    return binary_values(table["y_true"], table["y_score"])


def label_values(truth, pred):
    for function in (sk.classification_report, sk.confusion_matrix):
        function(truth, pred)
    return sk.matthews_corrcoef(truth, pred)


def class_values(truth, probabilities):
    sk.log_loss(truth, probabilities)
    sk.roc_auc_score(truth, probabilities, multi_class="ovr")
    return label_values(truth, probabilities.argmax(axis=1))


def amount_values(truth, pred):
    for function in (sk.mean_absolute_error, sk.mean_absolute_percentage_error, sk.r2_score):
        function(truth, pred)
    for function in (sk.median_absolute_error, sk.max_error):
        function(truth, pred)
    return sk.root_mean_squared_error(truth, pred)


def group_areas(table):
    for _, group in table.groupby("group"):
        sk.roc_auc_score(group["y_true"], group["y_score"])
    return sk.roc_auc_score(table["y_true"], table["y_score"])


def watch(reference, logs, every):
    """Each window's AUC and balanced accuracy, and each column's missing share and KS test."""
    usual = {name: np.sort(reference[name]) for name in reference.columns.drop("y_true")}
    columns = {name: logs[name].to_numpy() for name in logs}
    for start in range(0, len(logs), every):
        window = {name: values[start : start + every] for name, values in columns.items()}
        area = sk.roc_auc_score(window["y_true"], window["y_score"])
        sk.balanced_accuracy_score(window["y_true"], window["y_score"] >= 0.5)
        for name, ascending in usual.items():
            missing = np.isnan(window[name])
            missing.mean()
            _ks_test(ascending, np.sort(window[name][~missing]))
    return area


def _ks_test(usual, present):
    """The asymptotic p-value, for two sorted samples."""
    gaps = np.arange(len(present)) / len(present) - usual.searchsorted(present) / len(usual)
    distance = max(gaps.max() + 1 / len(present), -gaps.min())
    return kolmogorov(distance / np.sqrt(1 / len(usual) + 1 / len(present)))


if __name__ == "__main__":
    print(table_values(pd.read_csv(sys.argv[1])))
