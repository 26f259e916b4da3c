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
MONDAY = np.datetime64("2025-01-06", "us")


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


def traffic(rng, days, day_effect=0.0, cycle=0.0, user_effect=0.0, rows_a_day=300):
    """Days of a service, whose users come back for about a week. Nothing changes."""
    weekend = np.arange(days) % 7 >= 5
    busy = np.exp(day_effect * rng.normal(size=days) - cycle * weekend)
    day = np.arange(days).repeat(rng.poisson(rows_a_day * busy))
    clock = rng.beta(3, 2, len(day))
    user = day // 7 * 1000 + (rng.random(len(day)) ** 2 * rows_a_day / 2).astype(int)

    def draw():
        own = rng.normal(size=len(day)) + day_effect * rng.normal(size=days)[day]
        own += user_effect * rng.normal(size=user.max() + 1)[user]
        return own + cycle * (weekend[day] + np.sin(2 * np.pi * clock))

    odds = 1.5 * draw() - 1
    columns = {
        "at": MONDAY + ((day + clock) * 86_400e6).astype("m8[us]"),
        "user": user,
        "score": expit(odds),
        "actual": odds + 1.5 * draw() > 0,
        "basket": np.exp(draw()),
        "items": np.minimum(np.exp(draw() / 2), 9).astype(int),
        "age": np.where(draw() > 1.6, np.nan, draw()),
        "channel": np.array(["app", "web", "shop", "phone"])[
            np.searchsorted([-0.5, 1, 2.2], draw())
        ],
    }
    return pl.DataFrame(columns).sort("at")


def false_alarms_in_time(runs, reference_days, every, **effects):
    """The share of runs, of 52 windows each, that have any alert."""
    rng, noisy = np.random.default_rng([2027, reference_days, len(effects)]), 0
    options = {
        "time": "at",
        "every": every,
        "cluster": "user" if "user_effect" in effects else None,
    }
    for _ in range(runs):
        rows = traffic(rng, reference_days + 52 * {"1d": 1, "1w": 7}[every], **effects)
        rows = rows if options["cluster"] else rows.drop("user")
        early = pl.col("at") < MONDAY + np.timedelta64(reference_days, "D")
        noisy += bool(sw.monitor(rows.filter(early), rows.filter(~early), **options).alerts)
    return noisy / runs


TRAFFIC = {
    "independent rows": {},
    "day effects": {"day_effect": 0.25},
    "a weekly and a daily cycle": {"cycle": 0.7},
    "repeat users": {"user_effect": 0.7},
    "all three": {"day_effect": 0.25, "cycle": 0.7, "user_effect": 0.7},
}


def quiet_table(runs):
    grid = [
        (200, 100, 2),
        (200, 1000, 1),
        (5000, 100, 1),
        (5000, 1000, 1),
        (100_000, 100, 0.3),
        (200, 100_000, 0.05),
        (100_000, 100_000, 0.05),
    ]
    rows = [
        [f"{a:,}", f"{b:,}", int(runs * c), f"{false_alarms(a, b, int(runs * c)):.1%}"]
        for a, b, c in grid
    ]
    of_amounts = false_alarms(200, 1000, runs, task="regression")
    rows.append(["200, regression", "1,000", runs, f"{of_amounts:.1%}"])
    return markdown(["reference rows", "window rows", "runs", "runs with any alert"], rows)


def traffic_table(runs):
    cells = ((28, "1d"), (56, "1d"), (56, "1w"))
    rows = [
        [name, *(f"{false_alarms_in_time(runs, *cell, **effects):.0%}" for cell in cells)]
        for name, effects in TRAFFIC.items()
    ]
    return markdown(["traffic", "28 days, daily", "56 days, daily", "56 days, weekly"], rows)


def quick_table(runs):
    rng = np.random.default_rng(0)
    planted = {
        "AUC falls from 0.90 to 0.76": caught("performance", runs, auc=0.76),
        "a feature shifts by half a standard deviation": caught("feature", runs, shift=0.5),
        "a feature turns 30% missing": caught("data-quality", runs, gaps=0.3),
    }
    rows = [[name, f"{share:.0%}"] for name, share in planted.items()]
    tiny = len(sw.monitor(period(rng, 1_000_000), period(rng, 1_000_000, shift=0.02)).alerts)
    return (
        f"{markdown(['change', 'caught in its first window'], rows)}\n\nA shift of 0.02 standard "
        f"deviations, with a million rows on each side, raises {tiny} alerts."
    )


def main(runs=100):
    publish("monitoring.md", "quiet", quiet_table(int(runs)))
    publish("monitoring.md", "traffic", traffic_table(int(runs)))
    publish("monitoring.md", "quick", quick_table(int(runs)))


if __name__ == "__main__":
    main(*sys.argv[1:])
