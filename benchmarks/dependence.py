"""Do intervals and winners hold on rows in time? Writes the tables in docs/time.md.

python -m benchmarks.dependence [RUNS]

The constants of the method were chosen on Gaussian noise, with one model's errors independent of
the other's. Here the noise has heavy tails, and the models share half of it.
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from itertools import product
from pathlib import Path

import numpy as np
import polars as pl
from scipy.signal import lfilter
from scipy.special import expit
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.model_selection import GroupKFold, cross_val_predict

import scorewell as sw
from benchmarks.harness import markdown, publish

BIKES = Path(__file__).parents[2] / "shared" / "data" / "drift" / "bike_sharing_hour.csv"
SIZES = (100, 500, 5000)
METRICS = {
    "amounts": ("rmse", "mae", "r2", "bias"),
    "classes": ("roc_auc", "accuracy", "f1", "log_loss"),
}
WARM_UP = 200


def shocks(rng, *shape):
    """Of unit variance, from Student's t with 10 degrees of freedom."""
    return rng.standard_t(10, shape) * 0.8**0.5


def lingering(correlation, rng, rows, lag=1):
    memory = np.zeros(lag + 1)
    memory[[0, lag]] = 1, -correlation
    return lfilter([(1 - correlation**2) ** 0.5], memory, shocks(rng, rows + WARM_UP))[WARM_UP:]


def overlapping(horizon, rng, rows):
    """The error of a forecast is the sum of the shocks since it was made."""
    return np.convolve(shocks(rng, rows + horizon - 1), np.full(horizon, horizon**-0.5), "valid")


def seasonal(rng, rows):
    """A cycle of 12 steps that the model misses, in noise that recurs with it."""
    cycle = np.sin(2 * np.pi * np.arange(rows) / 12)
    return 0.6 * cycle + 0.82**0.5 * lingering(0.5, rng, rows, lag=12)


def day_effects(rng, rows):
    return 0.3**0.5 * shocks(rng, rows // 10).repeat(10) + 0.7**0.5 * shocks(rng, rows)


def shared_shocks(rng, rows):
    own = np.column_stack([lingering(0.3, rng, rows // 10) for _ in range(10)])
    return (0.4**0.5 * lingering(0.3, rng, rows // 10)[:, None] + 0.6**0.5 * own).ravel()


GENERATORS = {
    "independent": (shocks, 1),
    "independent, 10 rows a time": (shocks, 10),
    "AR(0.5)": (partial(lingering, 0.5), 1),
    "AR(0.9)": (partial(lingering, 0.9), 1),
    "7-step horizons": (partial(overlapping, 7), 1),
    "24-step horizons": (partial(overlapping, 24), 1),
    "seasonal errors": (seasonal, 1),
    "day effects, 10 rows a day": (day_effects, 10),
    "ten series, shared shocks": (shared_shocks, 10),
}
"""The noise, and how many rows share a time."""


def simulated(name, task, rng, rows):
    """The arguments for two equally good models."""
    noise, each = GENERATORS[name]
    signal, shared = shocks(rng, rows), noise(rng, rows)
    own = {model: noise(rng, rows) for model in "ab"}
    if task == "amounts":
        outputs = {model: 10 + 2 * signal + 0.7 * errors for model, errors in own.items()}
        given = {"y_true": 10 + 2 * signal + 0.7 * shared, "y_pred": outputs}
    else:
        outputs = {model: expit(2 * signal + errors - 1) for model, errors in own.items()}
        given = {"y_true": 2 * signal + 1.5 * shared > 1, "y_score": outputs}
    return given | {"time": np.arange(rows) // each}


@cache
def bike_days():
    """Hourly rentals, with two models' predictions for days that they were not fitted on."""
    table = pl.read_csv(BIKES)
    inputs = table.select("hr", "workingday", "weathersit", "temp", "hum", "yr").to_numpy()
    rentals, days = table["cnt"].to_numpy().astype(float), table["dteday"].rank("dense").to_numpy()
    predict = partial(cross_val_predict, X=inputs, y=rentals, groups=days, cv=GroupKFold(5))
    models = [
        HistGradientBoostingRegressor(max_depth=depth, max_iter=60, random_state=0)
        for depth in (4, 8)
    ]
    by_day = np.split(np.arange(len(days)), np.flatnonzero(np.diff(days)) + 1)
    return rentals, np.array([predict(model) for model in models]), table["hr"].to_numpy(), by_day


def real(hourly, task, rng, rows):
    """Days drawn at random. On each, a coin decides which model is which, so they are equal."""
    rentals, predictions, hours, by_day = bike_days()
    drawn = [by_day[day] for day in rng.integers(len(by_day), size=round(rows / 24))]
    chosen, sizes = np.concatenate(drawn), list(map(len, drawn))
    day, coin = np.arange(len(drawn)).repeat(sizes), rng.integers(2, size=len(drawn)).repeat(sizes)
    outputs = {"a": predictions[coin, chosen], "b": predictions[1 - coin, chosen]}
    given = {"y_true": rentals[chosen], "y_pred": outputs}
    if task == "classes":
        scores = {model: expit((each - 250) / 40) for model, each in outputs.items()}
        given = {"y_true": rentals[chosen] > 250, "y_score": scores}
    return given | {"time": 24 * day + hours[chosen] * hourly}


DRAWS = {name: partial(simulated, name) for name in GENERATORS}
if BIKES.exists():
    DRAWS |= {"bike days, by date": partial(real, 0), "bike days, by hour": partial(real, 1)}


@cache
def truths(name, task):
    given = DRAWS[name](task, np.random.default_rng(1), 6_000_000) | {"time": None}
    models = sw.compare(**given, metrics=METRICS[task]).models.values()
    return {metric: np.mean([each[metric].value for each in models]) for metric in METRICS[task]}


def cell(runs, name, task, rows):
    """The worst metric's coverage and false winners, with time and without; and its width."""
    rng, metrics, true = np.random.default_rng([2027, rows]), METRICS[task], truths(name, task)
    covered, winners, widths = np.zeros((3, runs, 2, len(metrics)))
    for run in range(runs):
        given = DRAWS[name](task, rng, rows)
        for side, time in enumerate((given["time"], None)):
            result = sw.compare(**given | {"time": time}, metrics=metrics)
            for place, metric in enumerate(metrics):
                at, estimates = (run, side, place), [m[metric] for m in result.models.values()]
                ends = [(each.low, each.high) for each in estimates if each.low is not None]
                inside = [low <= true[metric] <= high for low, high in ends]
                covered[at] = np.mean(inside) if ends else np.nan
                widths[at] = np.mean(np.diff(ends)) if ends else np.nan
                winners[at] = (result.difference("a", "b", metric).p_adjusted or 1) < 0.05
    coverage, width = np.nanmean(covered, 0).min(1), np.nanmean(widths[:, 0] / widths[:, 1], 0)
    return coverage, winners.mean(0).max(1), width.max()


def power(name, runs):
    """How often a model whose errors are 15% smaller wins, with time and without."""
    rng, wins = np.random.default_rng(2027), np.zeros(2)
    for _ in range(runs):
        given = simulated(name, "amounts", rng, 500)
        given["y_pred"]["a"] += 0.15 * (given["y_true"] - given["y_pred"]["a"])
        for side, time in enumerate((given["time"], None)):
            wins[side] += sw.compare(**given | {"time": time}, metrics="rmse").winner == "a"
    return wins / runs


def main(runs=400):
    keys, runs = list(product(DRAWS, METRICS, SIZES)), int(runs)
    with ProcessPoolExecutor() as pool:
        cells = pool.map(partial(cell, runs), *zip(*keys, strict=True), chunksize=len(SIZES))
        found = dict(zip(keys, cells, strict=True))
        powers = list(pool.map(partial(power, runs=runs), GENERATORS))
    header = ["errors", "of", *(f"{rows:,} rows" for rows in SIZES), "500, without `time=`"]
    coverage, winners = [], []
    for name, task in product(DRAWS, METRICS):
        own = [found[name, task, rows] for rows in SIZES]
        shares = [f"{cover[0]:.1%} ({width:.2f}x)" for cover, _, width in own]
        coverage.append([name, task, *shares, f"{own[1][0][1]:.1%}"])
        winners.append([name, task, *(f"{won[0]:.1%}" for _, won, _ in own), f"{own[1][1][1]:.1%}"])
    publish("time.md", "coverage", markdown(header, coverage))
    publish("time.md", "winners", markdown(header, winners))
    shares = zip(GENERATORS, powers, strict=True)
    rows = [[name, *(f"{share:.0%}" for share in both)] for name, both in shares]
    publish("time.md", "power", markdown(["errors", "with `time=`", "without"], rows))


if __name__ == "__main__":
    main(*sys.argv[1:])
