"""Time `scorewell.metrics` beside scikit-learn, rapidstats, scors and polars-ds.

python -m benchmarks.metrics headline   writes that table of docs/benchmarks.md; or `forms`
python -m benchmarks.metrics 50000 f1   one size, and only the cases whose names match
"""

import os
import subprocess
import sys
import tempfile
import tracemalloc
import warnings
from functools import partial
from timeit import timeit

import numpy as np
import sklearn.metrics

import scorewell.metrics
from benchmarks.harness import best_times, duration, hardware, markdown, publish, times
from benchmarks.metric_cases import COUNTING, RANKING, SUMS, cases, draw, peers

SIZES = {"headline": (10_000_000, 100_000, 1_000), "forms": (100_000, 1_000)}
RANKED_FORMS = ("weights", "sorted", "sorted downwards", "sorted, weights")
HEADLINE = [
    *(f"`{name}`" for name in (*RANKING, *COUNTING, *SUMS)),
    "`roc_auc_score`, weights",
    "`roc_auc_score`, sorted",
    "`mean_squared_error`, list",
]


def agree(ours, theirs, tolerance):
    if isinstance(ours, str):
        return ours == theirs
    if isinstance(ours, tuple):
        return all(agree(a, b, tolerance) for a, b in zip(ours, theirs, strict=True))
    return np.shape(ours) == np.shape(theirs) and np.allclose(ours, theirs, tolerance, 1e-12)


def target(name, form, rows):
    """How many times faster than scikit-learn, and than the fastest of the others."""
    if form == "list":
        return 1, 1
    if name in RANKING and form in RANKED_FORMS:
        return 3, 2
    goals = {
        10_000_000: ((RANKING, 30, 6), (COUNTING, 100, 8), (SUMS, 5, 3)),
        1_000: ((RANKING, 30, 2), (COUNTING, 30, 2), (SUMS, 30, 2)),
    }
    return next(
        (goal for names, *goal in goals.get(rows, ()) if name in names and not form), (3, 1)
    )


def agreeing_peers(name, arguments, options, value):
    for peer, call in peers(name, arguments, options).items():
        try:
            theirs = call()
        except (TypeError, ValueError, NotImplementedError):
            continue  # The peer does not take this form.
        if agree(value, theirs, 1e-4):
            yield peer, call
        else:
            print(f"  {peer} gives {theirs}, not {value}; it is left out")


def measure(rows, wanted, seed=0):
    for name, form, arguments, options in cases(rows, seed):
        label = f"`{name}`" + (f", {form}" if form else "")
        if not wanted(label):
            continue
        ours = partial(getattr(scorewell.metrics, name), *arguments, **options)
        theirs = partial(getattr(sklearn.metrics, name), *arguments, **options)
        others = dict(agreeing_peers(name, arguments, options, ours()))
        values, (time, slow, *taken) = best_times([ours, theirs, *others.values()], budget=0.1)
        assert agree(*values[:2], 1e-4 if form == "float32" else 1e-9), (label, values)
        rivals = dict(zip(others, taken, strict=True))
        fastest = min(rivals, key=rivals.get, default=None)
        ratios = [slow / time] + ([rivals[fastest] / time] if rivals else [])
        missed = any(r < goal for r, goal in zip(ratios, target(name, form, rows), strict=False))
        cell = f"{duration(time)}: {' / '.join(map(times, ratios))}" + (" (miss)" if missed else "")
        print(f"{rows:>10,} {label:<50} {cell} {fastest or ''}", flush=True)
        yield label, cell, ratios[0]


def start_up():
    def run(package, **environment):
        code = f"from {package}.metrics import roc_auc_score as f; f([0, 1], [0.2, 0.7])"
        return partial(
            subprocess.run, [sys.executable, "-c", code], check=True, env=os.environ | environment
        )

    with tempfile.TemporaryDirectory() as cache:
        ours = run("scorewell", NUMBA_CACHE_DIR=cache)
        cold = timeit(ours, number=1)
        _, (warm, theirs) = best_times([ours, run("sklearn")], budget=2)
    return (
        f"A new process that imports and calls `roc_auc_score` takes {duration(warm)}, against "
        f"{duration(theirs)} with scikit-learn. The first ever, which "
        f"compiles, takes {duration(cold)}."
    )


def memory(rows):
    plain, shares = draw(rows, 0), []
    for name, kind in ((RANKING[0], "scores"), (COUNTING[0], "labels"), (SUMS[0], "amounts")):
        tracemalloc.start()
        getattr(scorewell.metrics, name)(*plain[kind])
        shares.append(f"{tracemalloc.get_traced_memory()[1] / 1e6:.1f} MB for `{name}`")
        tracemalloc.stop()
    return f"Peak extra memory on {16 * rows / 1e6:.0f} MB of input is {', '.join(shares)}."


def main(part, pattern=""):
    warnings.simplefilter("ignore")
    if part.isdigit():
        list(measure(int(part), lambda label: pattern in label, seed=1))
        return

    def wanted(label):
        return (label in HEADLINE) == (part == "headline")

    columns = [{label: rest for label, *rest in measure(size, wanted)} for size in SIZES[part]]
    labels = HEADLINE
    if part == "forms":
        labels = sorted(columns[0], key=lambda label: min(column[label][1] for column in columns))
        machine = hardware("scikit-learn", "rapidstats", "scors", "polars-ds")
        facts = f"{start_up()}\n{memory(SIZES['headline'][0])}\n\nMeasured on {machine}"
        publish("benchmarks.md", "start-up", facts)
    header = ["function", *(f"{size:,} rows" for size in SIZES[part])]
    rows = [[label, *(column[label][0] for column in columns)] for label in labels]
    publish("benchmarks.md", part, markdown(header, rows))


if __name__ == "__main__":
    main(*sys.argv[1:])
