"""`cross_validate` beside scikit-learn's, on all the cores. Writes a table in the docs.

python -m benchmarks.cross_validation
"""

import json
import subprocess
import sys
import time
import warnings
from math import inf
from statistics import median
from typing import Any, NamedTuple

import pandas as pd
from lightgbm import LGBMClassifier
from sklearn import ensemble, model_selection
from sklearn.base import is_classifier
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVR

from benchmarks import real_data
from benchmarks.harness import duration, hardware, markdown, publish

OF_CLASSES = ["roc_auc", "average_precision", "accuracy", "f1", "neg_log_loss"]
OF_AMOUNTS = ["r2", "neg_root_mean_squared_error", "neg_mean_absolute_error"]
WARM_UP_CALLS, TIMED_CALLS, FEWEST_TIMED_CALLS = 3, 15, 3
SLOW = 1.0
"""After this many seconds of timing, the fewest calls will do."""
SETTLING = 2.0
"""The seconds of calls after which both tools have started their processes."""


class Case(NamedTuple):
    name: str
    model: Any
    source: str
    rows: int
    frame: bool = True


CODED = make_column_transformer(
    (OneHotEncoder(handle_unknown="ignore"), ["x1", "x5", "x7"]), remainder=StandardScaler()
)
USED_IN_DEVELOPMENT = [
    Case(name, model, "late flights", rows)
    for name, model, most_rows in (
        ("logistic, in a pipeline", make_pipeline(CODED, LogisticRegression()), 100_000),
        ("forest", ensemble.RandomForestClassifier(), 10_000),
        ("neighbours", KNeighborsClassifier(), 30_000),
        ("histogram boosting", ensemble.HistGradientBoostingClassifier(), 100_000),
        ("LightGBM", LGBMClassifier(verbose=-1, n_jobs=1), 100_000),
    )
    for rows in (1_000, most_rows)
]
UNSEEN = [
    Case("naive Bayes", GaussianNB(), "cell images", 200, frame=False),
    Case("extra trees", ensemble.ExtraTreesClassifier(), "cell images", 500),
    Case("logistic", LogisticRegression(), "mothers at work", 20_000, frame=False),
    Case("ridge regression", Ridge(), "hotel rates", 500, frame=False),
    Case("ridge regression", Ridge(), "film ratings", 20_000),
    Case("scaled SVR", make_pipeline(StandardScaler(), SVR()), "hotel rates", 2_000, frame=False),
    Case("boosted regression", ensemble.GradientBoostingRegressor(), "hotel rates", 5_000),
]
CASES = [*USED_IN_DEVELOPMENT, *UNSEEN]


def call_of(case, tool):
    source = (real_data.USED_IN_DEVELOPMENT | real_data.UNSEEN)[case.source]
    features, truth = real_data.load(source)
    rows = real_data.split(source, len(truth), 0)[0][: case.rows]
    X, y = pd.DataFrame(features[rows]).add_prefix("x").fillna(0), truth[rows]
    X = X if case.frame else X.to_numpy()
    kind, metrics = model_selection.KFold, OF_AMOUNTS
    if is_classifier(case.model):
        kind, metrics = model_selection.StratifiedKFold, OF_CLASSES
    folds = kind(5, shuffle=True, random_state=0)

    def ours():
        import scorewell as sw  # The first call pays for the import.

        sw.cross_validate(case.model, X, y, folds, metrics=metrics)

    def theirs():
        model_selection.cross_validate(case.model, X, y, cv=folds, scoring=metrics, n_jobs=-1)

    return ours if tool == "scorewell" else theirs


def seconds_of(call, most, fewest, budget=SLOW):
    seconds = []
    while len(seconds) < fewest or (len(seconds) < most and sum(seconds) < budget):
        started = time.perf_counter()
        call()
        seconds.append(time.perf_counter() - started)
    return seconds


def measure(case, tool):
    """The seconds of the first call, of the first three, and the median of later calls."""
    warnings.simplefilter("ignore")
    call = call_of(case, tool)
    warm_up = seconds_of(call, WARM_UP_CALLS, WARM_UP_CALLS)
    seconds_of(call, inf, 1, SETTLING - sum(warm_up))
    return warm_up[0], sum(warm_up), median(seconds_of(call, TIMED_CALLS, FEWEST_TIMED_CALLS))


def race(number):
    """A row of the table. Each tool has a fresh process, so neither warms the other's workers."""
    command = [sys.executable, "-m", "benchmarks.cross_validation", str(number)]
    ours, theirs = (
        json.loads(subprocess.check_output([*command, tool])) for tool in ("scorewell", "peer")
    )
    case = CASES[number]
    name = case.name if number < len(USED_IN_DEVELOPMENT) else f"{case.name} †"
    row = [name, f"{case.rows:,}", "frame" if case.frame else "array"]
    row += [
        f"{their / our:.2f}x ({duration(our)})" for our, their in zip(ours, theirs, strict=True)
    ]
    print(*row, flush=True)
    return row


def write(rows):
    header = ["estimator", "rows", "in", "first call", "first three", "later calls"]
    text = f"{markdown(header, rows)}\n\nOn {hardware('scikit-learn', 'lightgbm')}"
    publish("cross-validating.md", "folds", text)


if __name__ == "__main__":
    if len(sys.argv) > 1:
        print(json.dumps(measure(CASES[int(sys.argv[1])], sys.argv[2])))
    else:
        write([race(number) for number in range(len(CASES))])
