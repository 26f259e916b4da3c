"""False alarms and missed changes in `monitor`. Writes tables in docs/monitoring.md.

python -m benchmarks.alarms [RUNS]
"""

import sys

import numpy as np
import polars as pl
from scipy.special import expit, ndtri

import scorewell as sw
from benchmarks.harness import markdown, publish

LEVELS = pl.Series([f"level {i}" for i in range(300)], dtype=pl.Categorical)


def period(rng, rows, auc=0.9, shift=0.0, gaps=0.0, columns=20, task="binary"):
    """Predictions, with features that are normal, skewed, whole, patchy or categorical."""
    found = {f"x{i}": rng.standard_normal(rows, np.float32) for i in range(columns)}
    found["x0"] = np.where(rng.random(rows) < gaps, np.nan, found["x0"] + shift)
    if columns == 20:
        found["x1"], found["x2"] = np.exp(2 * found["x1"]), found["x2"].round()
        found["x3"] = np.where(found["x4"] > 1.3, np.nan, found["x3"])
        found |= {
            f"x{i}": LEVELS.gather((rng.zipf(power, rows) - 1) % 300)
            for i, power in ((5, 1.5), (6, 3))
        }
    if task == "regression":
        pred = rng.normal(size=rows)
        return pl.DataFrame({"actual": pred + rng.standard_t(4, rows), "predicted": pred, **found})
    truth = rng.random(rows) < 0.3
    evidence = rng.normal(2**0.5 * ndtri(auc) * (truth - 0.5))
    return pl.DataFrame({"actual": truth, "score": expit(1.81 * evidence - 0.85), **found})


def false_alarms(reference, window, runs, windows=52, task="binary"):
    rng = np.random.default_rng([reference, window])
    draws = (
        [period(rng, rows, task=task) for rows in (reference, window * windows)]
        for _ in range(runs)
    )
    return np.mean([bool(sw.monitor(*pair, every=window).alerts) for pair in draws])


def caught(kind, runs, quiet_windows=20, **change):
    """The share of runs with an alert of this kind in the first window of a change."""
    rng, hits = np.random.default_rng(0), 0
    for _ in range(runs):
        logs = pl.concat([period(rng, 1000 * quiet_windows), period(rng, 1000, **change)])
        alerts = sw.monitor(period(rng, 5000), logs, every=1000).alerts
        hits += any((alert.kind, alert.window) == (kind, quiet_windows) for alert in alerts)
    return hits / runs


def main(runs=100):
    runs, rng = int(runs), np.random.default_rng(0)
    grid = [
        (200, 100, 2),
        (200, 1000, 1),
        (5000, 100, 1),
        (5000, 1000, 1),
        (100_000, 100, 0.3),
        (200, 100_000, 0.1),
        (100_000, 100_000, 0.1),
    ]
    rows = [
        [f"{a:,}", f"{b:,}", int(runs * c), f"{false_alarms(a, b, int(runs * c)):.1%}"]
        for a, b, c in grid
    ]
    rows.append(
        [
            "200, regression",
            "1,000",
            runs,
            f"{false_alarms(200, 1000, runs, task='regression'):.1%}",
        ]
    )
    publish(
        "monitoring.md",
        "quiet",
        markdown(["reference rows", "window rows", "runs", "runs with any alert"], rows),
    )
    rows = [
        ["AUC falls from 0.90 to 0.76", f"{caught('performance', runs, auc=0.76):.0%}"],
        [
            "a feature shifts by half a standard deviation",
            f"{caught('feature', runs, shift=0.5):.0%}",
        ],
        ["a feature turns 30% missing", f"{caught('data-quality', runs, gaps=0.3):.0%}"],
    ]
    tiny = len(sw.monitor(period(rng, 1_000_000), period(rng, 1_000_000, shift=0.02)).alerts)
    text = (
        f"A shift of 0.02 standard deviations, with a million rows on each side, raises {tiny} "
        "alerts."
    )
    publish(
        "monitoring.md",
        "quick",
        f"{markdown(['change', 'caught in its first window'], rows)}\n\n{text}",
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
