"""How time and memory grow with features, classes, groups and windows.

python -m benchmarks.growth         writes a table in docs/scale.md
python -m benchmarks.growth TEXT    prints the jobs whose names hold the text

Each size runs in a process of its own, under a memory cap. It needs Linux.
"""

import multiprocessing
import resource
import sys
import tracemalloc
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
import polars as pl
from scipy.special import expit, softmax

import scorewell as sw
from benchmarks.harness import best_time, duration, hardware, markdown, publish, times

MEMORY_CAP = 2 << 30
GROWTH = 10


def binary(rows, features=0, seed=0):
    rng = np.random.default_rng(seed)
    score = expit(rng.normal(size=rows))
    columns = {"y_true": (rng.random(rows) < score).astype(int), "y_score": score}
    return pl.DataFrame(columns | {f"x{i}": rng.normal(size=rows) for i in range(features)})


def groups(rows, count):
    return np.strings.add("shop ", np.random.default_rng(1).integers(0, count, rows).astype(str))


def searched_features(count):
    table = binary(10_000, count)
    return partial(sw.evaluate, data=table, features=table.columns[2:])


def monitored_features(count):
    return partial(sw.monitor, binary(2_000, count, 1), binary(4_000, count), every=200)


def predicted_classes(count):
    rng, rows = np.random.default_rng(0), 100_000
    truth = rng.integers(0, count, rows)
    pred = np.where(rng.random(rows) < 0.7, truth, rng.integers(0, count, rows))
    return partial(sw.evaluate, truth, pred, task="multiclass")


def scored_classes(count):
    rng, rows = np.random.default_rng(0), 10_000
    truth, logits = rng.permutation(rows) % count, rng.normal(size=(rows, count))
    logits[np.arange(rows), truth] += 3
    return partial(sw.evaluate, truth, y_score=softmax(logits, axis=1))


def labels(count):
    rng = np.random.default_rng(0)
    scores = rng.random((5_000, count))
    return partial(sw.evaluate, (rng.random(scores.shape) < scores).astype(int), y_score=scores)


def targets(count):
    rng = np.random.default_rng(0)
    pred = rng.normal(size=(5_000, count))
    return partial(sw.evaluate, pred + rng.normal(size=pred.shape), pred)


def evaluated_groups(count):
    return partial(sw.evaluate, data=binary(50 * count), by=groups(50 * count, count))


def grouped_amounts(count):
    _, _, pred, noise = binary(50 * count, 2)
    return partial(sw.evaluate, pred + noise, pred, by=groups(50 * count, count))


def compared_groups(count):
    truth, score, *noises = binary(50 * count, 3)
    scores = {noise.name: expit(4 * score - 2 + noise).to_numpy() for noise in noises}
    return partial(sw.compare, truth, y_score=scores, by=groups(50 * count, count))


def windows(count):
    return partial(sw.monitor, binary(2_000, 5, 1), binary(100 * count, 5), every=100)


def segments(count):
    reference, logs = (
        binary(rows, 5, rows).with_columns(shop=groups(rows, count))
        for rows in (1_000 * count, 2_000 * count)
    )
    return partial(sw.monitor, reference, logs, by="shop", every=200 * count)


JOBS = {
    "`evaluate`, features of 10,000 rows": (searched_features, 100),
    "`monitor`, features of 20 windows": (monitored_features, 100),
    "`evaluate`, classes of 100,000 labels": (predicted_classes, 500),
    "`evaluate`, classes of 10,000 rows of probabilities": (scored_classes, 100),
    "`evaluate`, labels of 5,000 rows": (labels, 50),
    "`evaluate`, targets of 5,000 rows": (targets, 20),
    "`evaluate`, binary, groups of 50 rows": (evaluated_groups, 500),
    "`evaluate`, regression, groups of 50 rows": (grouped_amounts, 500),
    "`compare`, 3 models, groups of 50 rows": (compared_groups, 200),
    "`monitor`, groups of 2,000 rows": (segments, 5),
    "`monitor`, windows of 100 rows": (windows, 365),
}
"""What makes each job's call, and its usual size."""


def measure(make, size):
    """The seconds, and the most bytes that Python and NumPy hold at once beyond the input."""
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    verb = make(size)

    def job():
        result = verb()
        return str(result), result.to_json()

    _, seconds = best_time(job)
    tracemalloc.start()
    job()
    return seconds, tracemalloc.get_traced_memory()[1]


def in_new_process(*arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(measure, *arguments).result()


def main(only=""):
    rows = []
    for name, (make, usual) in JOBS.items():
        if only not in name:
            continue
        sizes = usual, GROWTH * usual
        seconds, memory = zip(*(in_new_process(make, size) for size in sizes), strict=True)
        rows.append([name, f"{sizes[0]:,} to {sizes[1]:,}"])
        for (before, after), show in ((seconds, duration), (memory, lambda n: f"{n / 1e6:.1f} MB")):
            rows[-1] += [f"{show(before)} to {show(after)}", times(after / before)]
        print(*rows[-1], sep=" | ", flush=True)
    if not only:
        table = markdown(["job, and what grows", "from", "time", "grew", "memory", "grew"], rows)
        publish("scale.md", "breadth", f"{table}\n\nMeasured on {hardware('polars')}")


if __name__ == "__main__":
    main(*sys.argv[1:])
