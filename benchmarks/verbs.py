"""Time the verbs beside what a user would otherwise run.

python -m benchmarks.verbs         writes a table in docs/benchmarks.md
python -m benchmarks.verbs TEXT    prints the jobs whose names hold the text
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import polars as pl
import rapidstats
from scipy.special import expit, logit, softmax
from sklearn.metrics import roc_auc_score
from sklearn.tree import DecisionTreeRegressor

import scorewell as sw
from benchmarks import peers
from benchmarks.harness import best_times, duration, hardware, markdown, publish, times
from benchmarks.winners import delong

SMALL, LARGE = 2_000, 1_000_000
FEATURES, WINDOWS, GROUPS, BATCHES = 20, 50, 50, 100


class Job(NamedTuple):
    """The two calls return the same value, or else one of them returns None."""

    name: str
    ours: Callable
    rival: str
    theirs: Callable
    budget: float = 0.3


def predictions(rows, seed=0):
    rng = np.random.default_rng(seed)
    truth = (rng.random(rows) < 0.3).astype(np.int64)
    return truth, expit(1.5 * (rng.normal(size=rows) + 1.5 * (truth - 0.5)) + np.log(3 / 7))


def columns(rows, features=0, seed=0):
    truth, score = predictions(rows, seed)
    rng = np.random.default_rng(seed + 1)
    others = {f"x{i}": rng.normal(size=rows) for i in range(features)}
    return {"y_true": truth, "y_score": score, **others}


def evaluating(metric, *arguments, **options):
    return lambda: sw.evaluate(*arguments, **options)[metric].value


def binary(rows):
    truth, score = predictions(rows)
    rng = np.random.default_rng(1)
    ours = partial(evaluating, "roc_auc", truth, y_score=score)
    theirs = partial(peers.binary_values, truth, score)
    yield Job("`evaluate`, binary, arrays", ours(), "scikit-learn", theirs)
    weights = {"sample_weight": rng.random(rows) + 0.1}
    yield Job("`evaluate`, weights", ours(**weights), "scikit-learn", partial(theirs, **weights))
    clusters = rng.integers(0, rows // 10, rows)
    yield Job("`evaluate`, clusters", ours(cluster=clusters), "scikit-learn", theirs)
    minutes = np.datetime64("2024-01-01T00:00", "us") + np.arange(rows) * np.timedelta64(1, "m")
    yield Job("`evaluate`, in time", ours(time=minutes), "scikit-learn", theirs)
    table = pd.DataFrame(columns(rows)).assign(group=rng.integers(0, GROUPS, rows))
    loop = partial(peers.group_areas, table)
    name = f"`evaluate`, by {GROUPS} groups"
    yield Job(name, ours(by=table["group"]), "a pandas loop, AUC alone", loop)


def other_tasks(rows):
    rng = np.random.default_rng(0)
    truth = rng.integers(0, 5, rows)
    scores = softmax(rng.normal(size=(rows, 5)) + 2 * np.eye(5)[truth], axis=1)
    ours = evaluating("mcc", truth, y_score=scores)
    theirs = partial(peers.class_values, truth, scores)
    yield Job("`evaluate`, 5 classes, probabilities", ours, "scikit-learn", theirs)
    labels = truth, scores.argmax(axis=1)
    theirs = partial(peers.label_values, *labels)
    yield Job("`evaluate`, 5 classes, labels", evaluating("mcc", *labels), "scikit-learn", theirs)


def amounts(rows):
    rng = np.random.default_rng(0)
    pred = rng.normal(20, 4, rows)
    data = pred + rng.normal(size=rows), pred
    theirs = partial(peers.amount_values, *data)
    yield Job("`evaluate`, regression", evaluating("rmse", *data), "scikit-learn", theirs)


def slices(rows):
    features = columns(rows, FEATURES)
    truth, score = features.pop("y_true"), features.pop("y_score")
    truth ^= (features["x1"] > 1) & (features["x4"] < 0) & (predictions(rows, 2)[0] == 1)

    def error_tree():
        some = slice(100_000)
        matrix = np.column_stack([values[some] for values in features.values()])
        DecisionTreeRegressor(max_depth=2).fit(matrix, (truth[some] - score[some]) ** 2)
        return roc_auc_score(truth, score)

    ours = evaluating("roc_auc", truth, y_score=score, features=features)
    name = f"`evaluate`, weak slices in {FEATURES} features"
    yield Job(name, ours, "AUC, and a tree of the errors", error_tree)


def resampling(rows):
    truth, score = predictions(rows)

    def resample():
        rapidstats.Bootstrap(1000, seed=0).roc_auc(truth, score)

    ours = evaluating("roc_auc", truth, y_score=score)
    yield Job("`evaluate`, intervals", ours, "rapidstats' 1,000 resamples of AUC", resample)


def tables(rows):
    frame, polars_frame = pd.DataFrame(columns(rows)), pl.DataFrame(columns(rows))

    def by_rapidstats():
        truth, score = polars_frame
        rapidstats.metrics.confusion_matrix(truth, score >= 0.5)
        rapidstats.metrics.average_precision(truth, score)
        rapidstats.metrics.brier_loss(truth, score)
        return rapidstats.metrics.roc_auc(truth, score)

    ours = partial(evaluating, "roc_auc")
    theirs = partial(peers.table_values, frame)
    yield Job("`evaluate`, pandas", ours(data=frame), "scikit-learn", theirs)
    yield Job("`evaluate`, Polars", ours(data=polars_frame), "rapidstats", by_rapidstats)
    with tempfile.TemporaryDirectory() as folder:
        for kind, write, read in (
            ("CSV", polars_frame.write_csv, pd.read_csv),
            ("Parquet", polars_frame.write_parquet, pd.read_parquet),
        ):
            write(path := f"{folder}/rows.{kind.lower()}")

            def script(read=read, path=path):
                return peers.table_values(read(path))

            yield Job(f"`evaluate`, {kind} file", ours(data=path), "pandas, scikit-learn", script)


def stream(rows):
    batches = list(zip(*(np.split(each, BATCHES) for each in predictions(rows)), strict=True))

    def ours():
        evaluator = sw.Evaluator()
        for truth, score in batches:
            evaluator.update(truth, y_score=score)
        return evaluator.result()["roc_auc"].value

    def theirs():
        return peers.binary_values(*map(np.concatenate, zip(*batches, strict=True)))

    yield Job(f"`Evaluator`, {BATCHES} batches", ours, "a list, scikit-learn", theirs)


def comparison(rows):
    truth, score = predictions(rows)
    scores = {"a": score, "b": expit(logit(score) + np.random.default_rng(1).normal(size=rows))}

    def ours():
        return sw.compare(truth, y_score=scores).models["b"]["roc_auc"].value

    def theirs():
        delong(truth == 1, *scores.values())
        return [peers.binary_values(truth, each) for each in scores.values()][-1]

    yield Job("`compare`, 2 models", ours, "scikit-learn, DeLong's test", theirs)


def monitoring(rows):
    every = rows // WINDOWS
    reference = pd.DataFrame(columns(min(100_000, 10 * every), FEATURES, seed=2))
    logs = pd.DataFrame(columns(rows, FEATURES))

    def ours():
        return sw.monitor(reference, logs, every=every).windows[-1].metrics["roc_auc"].value

    name = f"`monitor`, {FEATURES} features, {WINDOWS} windows"
    yield Job(name, ours, "a loop of KS tests", partial(peers.watch, reference, logs, every))


def command_line(rows):
    def run(*arguments, **environment):
        call = [sys.executable, *arguments]
        subprocess.run(call, env=os.environ | environment, capture_output=True, check=True)

    with tempfile.TemporaryDirectory() as folder:
        pl.DataFrame(columns(rows)).write_csv(path := Path(folder, "rows.csv"))
        ours = partial(run, "-m", "scorewell", "evaluate", path)
        script = "a pandas and scikit-learn script", partial(run, peers.__file__, path)
        yield Job("`scorewell evaluate`", ours, *script, budget=4)
        if rows == SMALL:
            with_page = partial(ours, "-o", path.with_suffix(".html"))
            yield Job("`scorewell evaluate -o report.html`", with_page, *script, budget=4)

            def compiling():
                ours(NUMBA_CACHE_DIR=tempfile.mkdtemp(dir=folder))

            yield Job("`scorewell evaluate`, first run ever", compiling, *script)


BOTH = SMALL, LARGE
SIZES = {
    binary: BOTH,
    other_tasks: BOTH,
    amounts: (2_500, 8_000_000),
    slices: BOTH,
    resampling: (SMALL, 20_000),
    tables: BOTH,
    stream: BOTH,
    comparison: BOTH,
    monitoring: (10_000, LARGE),
    command_line: BOTH,
}


def race(job, rows):
    values, (ours, theirs) = best_times([job.ours, job.theirs], job.budget)
    assert None in values or np.allclose(*values, 1e-9, 0), (job.name, values)
    ratio = theirs / ours
    cells = [job.name, f"{rows:,}", duration(ours), job.rival, duration(theirs), times(ratio)]
    print(*cells, sep=" | ", flush=True)
    return ratio, cells


def main(only=""):
    results = [
        race(job, rows)
        for jobs, sizes in SIZES.items()
        for rows in sizes
        for job in jobs(rows)
        if only in job.name
    ]
    if not only:
        header = ["job", "rows", "scorewell", "against", "its time", "ratio"]
        table = markdown(header, [cells for _, cells in sorted(results)])
        machine = hardware("scikit-learn", "pandas", "polars", "rapidstats")
        publish("benchmarks.md", "verbs", f"{table}\n\nMeasured on {machine}")


if __name__ == "__main__":
    main(*sys.argv[1:])
