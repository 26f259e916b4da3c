"""Time the verbs beside what a user would otherwise run. Writes a table in docs/benchmarks.md.

python -m benchmarks.verbs [NAME]
"""

import json
import os
import subprocess
import sys
import tempfile
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import rapidstats
import sklearn.metrics as sk
from scipy import stats
from scipy.special import expit, logit

import scorewell as sw
from benchmarks.harness import best_time, duration, hardware, markdown, publish, times
from benchmarks.winners import delong


def predictions(rows, seed=0):
    rng = np.random.default_rng(seed)
    truth = (rng.random(rows) < 0.3).astype(np.int64)
    return truth, expit(1.5 * (rng.normal(size=rows) + 1.5 * (truth - 0.5)) + np.log(3 / 7))


def point_values(truth, score):
    pred = (score >= 0.5).astype(np.int64)
    for function in (sk.classification_report, sk.confusion_matrix, sk.matthews_corrcoef):
        function(truth, pred)
    for function in (sk.average_precision_score, sk.log_loss, sk.brier_score_loss):
        function(truth, score)
    return sk.roc_auc_score(truth, score)


def auc_of(truth, score, **options):
    return sw.evaluate(truth, y_score=score, **options)["roc_auc"].value


def intervals():
    data = predictions(100_000)

    def resample():
        rapidstats.Bootstrap(1000, seed=0).roc_auc(*data)

    ours = partial(auc_of, *data)
    yield "`evaluate`, 100k rows", ours, "rapidstats' bootstrap of AUC alone", resample, 100


def amounts():
    def six_values(truth, pred):
        for function in (sk.mean_absolute_error, sk.mean_absolute_percentage_error, sk.r2_score):
            function(truth, pred)
        for function in (sk.median_absolute_error, sk.max_error):
            function(truth, pred)
        return sk.root_mean_squared_error(truth, pred)

    def rmse_of(truth, pred):
        return sw.evaluate(truth, pred)["rmse"].value

    for rows, goal in ((2_500, 1), (8_000_000, 2)):
        rng = np.random.default_rng(0)
        pred = rng.normal(20, 4, rows)
        data = pred + rng.normal(size=rows), pred
        name, rival = f"`evaluate`, amounts, {rows:,} rows", "six point values by scikit-learn"
        yield name, partial(rmse_of, *data), rival, partial(six_values, *data), goal


def evaluation():
    for rows, goal in ((2_000, 1), (10_000_000, 8)):
        data = predictions(rows)
        ours = partial(auc_of, *data)
        yield (
            f"`evaluate`, {rows:,} rows",
            ours,
            "seven point values by scikit-learn",
            partial(point_values, *data),
            goal,
        )
    groups = np.random.default_rng(0).integers(0, 1000, rows)
    yield (
        "the same, `by=` 1,000 groups",
        partial(ours, by=groups),
        "the same with no groups",
        ours,
        1 / 3,
    )


def slices():
    truth, score = predictions(1_000_000)
    rng = np.random.default_rng(1)
    features = {
        f"x{i}": rng.normal(size=len(truth)) if i % 4 else rng.integers(0, 9, len(truth))
        for i in range(20)
    }
    truth ^= (features["x1"] > 1) & (features["x4"] < 3) & (rng.random(len(truth)) < 0.3)

    def ten():
        return min(sk.roc_auc_score(truth, score) for _ in range(10))

    ours = partial(auc_of, truth, score, features=features)
    yield "`evaluate` with slice search, 1M rows by 20", ours, "ten AUCs by scikit-learn", ten, 1


def monitoring():
    def loop(reference, logs, every):
        for _, window in logs.groupby(np.arange(len(logs)) // every):
            area = sk.roc_auc_score(window.actual, window.score)
            sk.balanced_accuracy_score(window.actual, window.score >= 0.5)
            for name in logs.columns[1:]:
                stats.ks_2samp(reference[name], window[name].dropna(), method="asymp")
                window[name].isna().mean()
        return area

    def ours(reference, logs, every):
        return sw.monitor(reference, logs, every=every).windows[-1].metrics["roc_auc"].value

    rng = np.random.default_rng(0)
    for every, goal in ((200, 1), (192_308, 5)):
        frames = [
            pd.DataFrame(
                dict(zip(("actual", "score"), predictions(rows, rows), strict=True))
                | {f"x{i}": rng.normal(size=rows) for i in range(20)}
            )
            for rows in (min(100_000, 10 * every), 52 * every)
        ]
        name = f"`monitor`, {52 * every:,} rows by 20, 52 windows"
        yield (
            name,
            partial(ours, *frames, every),
            "a pandas and SciPy loop",
            partial(loop, *frames, every),
            goal,
        )


def comparison():
    for rows in (2_000, 1_000_000):
        truth, score = predictions(rows)
        scores = {"a": score, "b": expit(logit(score) + np.random.default_rng(1).normal(size=rows))}

        def ours(truth=truth, scores=scores):
            return sw.compare(truth, y_score=scores).models["b"]["roc_auc"].value

        def theirs(truth=truth, scores=scores):
            delong(truth == 1, *scores.values())
            return [point_values(truth, each) for each in scores.values()][-1]

        yield (
            f"`compare`, {rows:,} rows",
            ours,
            "point values for both, and DeLong's test",
            theirs,
            1,
        )


SCRIPT = """import sys, pandas as pd, sklearn.metrics as sk
rows = pd.read_csv(sys.argv[1]); y, s = rows.y_true, rows.y_score; p = (s >= 0.5).astype(int)
for f in sk.classification_report, sk.confusion_matrix, sk.matthews_corrcoef: f(y, p)
for f in sk.average_precision_score, sk.log_loss, sk.brier_score_loss: f(y, s)
print(sk.roc_auc_score(y, s))"""


def whole_processes():
    def script(path):
        return float(subprocess.check_output([sys.executable, "-c", SCRIPT, path]))

    def command(path, cold=False):
        with tempfile.TemporaryDirectory() as cache:
            environment = os.environ | ({"NUMBA_CACHE_DIR": cache} if cold else {})
            call = [sys.executable, "-m", "scorewell", "evaluate", path, "--json"]
            out = subprocess.check_output(call, env=environment, stderr=subprocess.DEVNULL)
        return json.loads(out)["metrics"]["roc_auc"]["value"]

    with tempfile.TemporaryDirectory() as folder:
        for rows, cold, goal in ((2_000, False, 1), (2_000, True, 1 / 6), (10_000_000, False, 6)):
            pl.DataFrame(
                dict(zip(("y_true", "y_score"), predictions(rows), strict=True))
            ).write_csv(path := f"{folder}/rows.csv")
            name = f"`scorewell evaluate`, CSV of {rows:,} rows"
            if cold:
                name += ", first run ever"
            yield (
                name,
                partial(command, path, cold),
                "a script of the seven point values",
                partial(script, path),
                goal,
            )


JOBS = [intervals, evaluation, amounts, slices, comparison, monitoring, whole_processes]


def main(only=""):
    rows = []
    for job in (job for job in JOBS if only in job.__name__):
        for name, ours, rival, theirs, goal in job():
            ours()
            (value, fast), (expected, slow) = best_time(ours, 1), best_time(theirs)
            assert expected is None or np.allclose(value, expected, 1e-9, 0), (
                name,
                value,
                expected,
            )
            ratio = times(slow / fast) if goal >= 1 else f"{times(fast / slow)} as long"
            aim = times(goal) if goal >= 1 else f"at most {times(1 / goal)}"
            rows.append(
                [
                    name,
                    duration(fast),
                    rival,
                    duration(slow),
                    ratio,
                    f"{aim} (miss)" if slow / fast < goal else aim,
                ]
            )
            print(*rows[-1], sep=" | ", flush=True)
    if not only:
        table = markdown(["job", "time", "against", "its time", "faster", "goal"], rows)
        publish(
            "benchmarks.md", "verbs", f"{table}\n\nMeasured on {hardware('scikit-learn', 'polars')}"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
