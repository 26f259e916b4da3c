"""python -m benchmarks.importances coverage [RUNS] | precision [RUNS] | speed [CASE...]"""

import sys
from functools import partial

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from scipy.signal import lfilter
from scipy.special import expit
from sklearn.ensemble import RandomForestRegressor
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LogisticRegression

import scorewell as sw
from benchmarks.harness import best_times, duration, hardware, markdown, publish, times

TRUE_WEIGHTS = np.array([1.5, 0.3, 0.0])
FITTED_WEIGHTS = np.array([1.5, 0.3, 0.1])
"""A strong feature, a weak one, and noise that the model has given a little weight."""
POPULATION = 2_000_000


class Amounts:
    def predict(self, rows):
        return rows @ FITTED_WEIGHTS


class Classes:
    classes_ = (0, 1)

    def __init__(self, shift):
        self.shift = shift

    def predict_proba(self, rows):
        return expit(rows @ FITTED_WEIGHTS + self.shift)

    def predict(self, rows):
        return (self.predict_proba(rows) >= 0.5) * 1


def independent(rng, rows):
    return rng.normal(size=(rows, 4)), {}


def skewed(rng, rows):
    return rng.exponential(size=(rows, 4)) - 1, {}


def weighted(rng, rows):
    return rng.normal(size=(rows, 4)), {"sample_weight": rng.exponential(size=rows)}


def clustered(rng, rows):
    """Clusters of some 10 rows, of unequal sizes, which hold 70% of every variance."""
    sizes = rng.gamma(2, size=rows // 10)
    cluster = rng.choice(len(sizes), rows, p=sizes / sizes.sum())
    shared = rng.normal(size=(len(sizes), 4))[cluster]
    return 0.7**0.5 * shared + 0.3**0.5 * rng.normal(size=(rows, 4)), {"cluster": cluster}


def in_time(rng, rows):
    series = lfilter([0.6], [1, -0.8], rng.normal(size=(rows + 50, 4)), axis=0)[50:]
    return series, {"time": np.arange(rows)}


def draw(design, metric, rng, rows):
    """The model, X, y and the options. The last of the design's columns is the error."""
    values, options = design(rng, rows)
    features, signal = values[:, :3], values[:, :3] @ TRUE_WEIGHTS + 1.7 * values[:, 3]
    if metric == "rmse":
        return Amounts(), features, signal, options
    shift = -3.0 if metric == "average_precision" else 0.0
    return Classes(shift), features, (signal + shift > 0) * 1, options


LOSSES = {
    "rmse": lambda model, rows, y: sw.metrics.root_mean_squared_error(y, model.predict(rows)),
    "accuracy": lambda model, rows, y: -np.mean(y == model.predict(rows)),
    "roc_auc": lambda model, rows, y: -sw.metrics.roc_auc_score(y, model.predict_proba(rows)),
    "average_precision": lambda model, rows, y: (
        -sw.metrics.average_precision_score(y, model.predict_proba(rows))
    ),
}
DESIGNS = [
    *((independent, metric) for metric in LOSSES),
    (skewed, "rmse"),
    (weighted, "roc_auc"),
    (clustered, "rmse"),
    (clustered, "roc_auc"),
    (in_time, "rmse"),
]


def true_importances(design, metric, population=POPULATION):
    rng = np.random.default_rng(1)
    model, features, y, _ = draw(design, metric, rng, population)
    return plain_losses(metric, model, features, y, rng)


def plain_losses(metric, model, features, y, rng):
    losses = []
    for place in range(3):
        shuffled = features.copy()
        shuffled[:, place] = rng.permutation(features[:, place])
        losses.append(LOSSES[metric](model, shuffled, y))
    return np.array(losses) - LOSSES[metric](model, features, y)


def simulate(design, metric, rows, runs):
    """Values, lower limits and upper limits, each with the axes (run, feature)."""
    rng, found = np.random.default_rng(rows), []
    for run in range(runs):
        *given, options = draw(design, metric, rng, rows)
        result = sw.validate(*given, metrics=[metric], features=False, seed=run, **options)
        found.append([(e.value, e.low, e.high) for e in (result.importances[i] for i in range(3))])
    return np.array(found, float).transpose(2, 0, 1)


def precision(runs=300):
    """The error of the values, over that of five independent shuffles as scikit-learn makes."""
    lines = []
    for metric in ("rmse", "roc_auc"):
        truth, rng, errors = true_importances(independent, metric), np.random.default_rng(0), []
        for run in range(int(runs)):
            *given, _ = draw(independent, metric, rng, 2000)
            found = sw.validate(*given, metrics=[metric], features=False, seed=run).importances
            plain = np.mean([plain_losses(metric, *given, rng) for _ in range(5)], 0)
            errors.append([[found[place].value for place in range(3)] - truth, plain - truth])
        ours, theirs = np.sqrt(np.mean(np.square(errors), 0))
        lines.append([f"`{metric}`", *(f"{ratio:.2f}x" for ratio in ours / theirs)])
    publish("validating.md", "precision", markdown(["metric", "strong", "weak", "noise"], lines))


def coverage(runs=400):
    lines = []
    for design, metric in DESIGNS:
        truth = true_importances(design, metric)
        for rows in (200, 2000):
            value, low, high = simulate(design, metric, rows, int(runs))
            covered = ((low <= truth) & (truth <= high)).mean(0)
            width = np.nanmean(high - low, 0) / (2 * 1.96 * np.nanstd(value, 0))
            cells = [f"{c:.1%}, {w:.2f}x" for c, w in zip(covered, width, strict=True)]
            name, power = design.__name__.replace("_", " "), (low[:, 1] > 0).mean()
            lines.append([name, f"`{metric}`", f"{rows:,}", *cells, f"{power:.0%}"])
            print(*lines[-1], sep="  ", flush=True)
    header = ["rows are", "metric", "rows", "strong", "weak", "noise", "weak one found"]
    publish("validating.md", "coverage", markdown(header, lines))


CASES = {
    "logistic": (partial(LogisticRegression), 2_000, 20, "roc_auc"),
    "forest": (partial(RandomForestRegressor, 30, max_depth=8), 2_000, 10, "rmse"),
    "LightGBM": (partial(LGBMClassifier, n_estimators=50, verbose=-1), 20_000, 10, "roc_auc"),
    "logistic, long": (partial(LogisticRegression), 200_000, 10, "roc_auc"),
    "logistic, wide": (partial(LogisticRegression), 1_000, 1_000, "roc_auc"),
}


def race(name):
    """Each side's time, and how far their values are apart, on the same test rows."""
    make, rows, columns, metric = CASES[name]
    rng, weights = np.random.default_rng(0), 1.5 / np.arange(1, columns + 1)

    def sample(count):
        features = rng.normal(size=(count, columns))
        signal = features @ weights + rng.normal(size=count)
        frame = pd.DataFrame(features).add_prefix("x") if columns < 1000 else features
        return frame, signal if metric == "rmse" else (signal > 0) * 1

    model, test = make().fit(*sample(5_000)), sample(rows)
    scoring = "neg_root_mean_squared_error" if metric == "rmse" else metric

    def ours(rows, y, importances=True):
        return sw.validate(model, rows, y, metric=metric, importances=importances).importances

    def theirs(rows, y, jobs=None):
        options = {"scoring": scoring, "random_state": 0, "n_jobs": jobs}
        return permutation_importance(model, rows, y, **options).importances_mean

    few = sample(5_000 if rows > 5_000 else rows)
    ours(*few, importances=[0])  # These load the kernels, and start the peer's workers.
    permutation_importance(model, few[0][:50], few[1][:50], n_repeats=1, n_jobs=-1)
    calls = [
        lambda: ours(*test),
        lambda: ours(*test, importances=False),
        lambda: theirs(*test),
        lambda: theirs(*test, jobs=-1),
    ]
    (found, _, expected, _), (whole, rest, serial, parallel) = best_times(calls)
    values = np.array([found[place].value for place in range(columns)])
    gap = np.abs(values - expected).max() / expected.max()
    ratios = [
        times(serial / (whole - rest)),
        times(parallel / (whole - rest)),
        times(serial / whole),
    ]
    return [name, f"{rows:,} by {columns:,}", duration(whole - rest), *ratios, f"{gap:.1%}"]


def speed(*names):
    lines = []
    for name in names or CASES:
        lines.append(race(name))
        print(*lines[-1], sep="  ", flush=True)
    header = [
        "model",
        "test rows",
        "importances take",
        "faster by",
        "than `n_jobs=-1`",
        "whole call faster by",
        "largest gap",
    ]
    if not names:
        table = markdown(header, lines)
        publish("validating.md", "speed", f"{table}\n\n{hardware('scikit-learn', 'lightgbm')}")


if __name__ == "__main__":
    {"coverage": coverage, "precision": precision, "speed": speed}[sys.argv[1]](*sys.argv[2:])
