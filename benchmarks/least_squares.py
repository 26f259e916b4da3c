"""`ols` beside statsmodels. Run `python -m benchmarks.least_squares speed`, or `coverage`."""

import sys
from functools import partial

import numpy as np
import pandas as pd
import statsmodels.api as sm
import statsmodels.formula.api as smf

import scorewell as sw
from benchmarks.harness import best_times, duration, hardware, markdown, publish

PAGE = "least-squares.md"
RUNS = 1000
SHAPES = [  # Rows, numbers, levels of a category, and whether they come as a frame.
    (500, 5, 0, False),
    (500, 5, 0, True),
    (500, 20, 0, False),
    (500, 5, 12, True),
    (5_000, 500, 0, False),
    (50_000, 5, 300, True),
    (1_000_000, 20, 0, False),
    (1_000_000, 20, 0, True),
]


def their_summary(X, y, levels):
    if levels:
        return smf.ols(f"y ~ {' + '.join(X)}", X.assign(y=y)).fit().summary()
    return sm.OLS(y, sm.add_constant(X)).fit().summary()


def speed():
    rng, table = np.random.default_rng(0), []
    for rows, numbers, levels, as_frame in SHAPES:
        X = rng.normal(size=(rows, numbers))
        y = X @ rng.normal(size=numbers) + rng.normal(size=rows)
        if as_frame:
            X = pd.DataFrame(X).add_prefix("x")
        if levels:
            X["shop"] = [f"shop {code}" for code in rng.integers(levels, size=rows)]
        fits = partial(sw.ols, X, y), partial(their_summary, X, y, levels)
        shape = f"{rows:,} by {numbers}" + (f", and text of {levels} levels" if levels else "")
        table.append([shape, "frame" if as_frame else "array"])
        results, seconds = best_times(fits)
        rendering = best_times([partial(str, result) for result in results])[1]
        for ours, theirs in (seconds, np.add(seconds, rendering)):
            table[-1] += [duration(ours), duration(theirs), f"{ours / theirs:.2f}"]
        print(*table[-1], sep=" | ", flush=True)
    header = ["input", "as", "scorewell", "statsmodels", "ratio"]
    header += ["scorewell, printed", "statsmodels, printed", "ratio"]
    publish(PAGE, "speed", f"{markdown(header, table)}\n\n{hardware('statsmodels')}")


def independent(rng, rows, spread, draw="normal"):
    x = getattr(rng, draw)(size=rows)
    return x, spread(x) * rng.normal(size=rows), {}


def rare_group(rng):
    x = (np.arange(200) < 10).astype(float)
    return x, (1 + 2 * x) * rng.normal(size=200), {}


def in_clusters(rng, sizes, treated=None):
    cluster = np.repeat(np.arange(len(sizes)), sizes)
    x = rng.normal(size=len(sizes))
    if treated:
        x = (rng.permutation(len(sizes)) < treated).astype(float)
    noise = 0.5 * rng.normal(size=len(sizes))[cluster] + rng.normal(size=len(cluster))
    return x[cluster], noise, {"cluster": cluster}


def in_time(rng, rows=500, memory=0.8):
    series = rng.normal(size=(rows, 2))
    for row in range(1, rows):
        series[row] += memory * series[row - 1]
    return *series.T, {"time": np.arange(rows)}


DESIGNS = {
    "equal spread, 30 rows": partial(independent, rows=30, spread=np.ones_like),
    "equal spread, 500 rows": partial(independent, rows=500, spread=np.ones_like),
    "spread grows with x, 30 rows": partial(independent, rows=30, spread=lambda x: 0.5 + abs(x)),
    "spread grows with x, 100 rows": partial(independent, rows=100, spread=lambda x: 0.5 + abs(x)),
    "spread grows with x, 500 rows": partial(independent, rows=500, spread=lambda x: 0.5 + abs(x)),
    "spread grows a little, 500 rows": partial(independent, rows=500, spread=lambda x: 6 + abs(x)),
    "spread is a skewed x, 200 rows": partial(independent, rows=200, spread=abs, draw="lognormal"),
    "10 rows of 200 have 3 times the spread": rare_group,
    "5 clusters of 20": partial(in_clusters, sizes=[20] * 5),
    "10 clusters of 2 to 150": partial(in_clusters, sizes=np.geomspace(2, 150, 10).astype(int)),
    "3 of 20 clusters treated": partial(in_clusters, sizes=[10] * 20, treated=3),
    "50 clusters of 10": partial(in_clusters, sizes=[10] * 50),
    "AR(0.8) in time, 500 rows": in_time,
}


def peer_interval(X, y, options):
    """With the errors that a user of statsmodels would ask for."""
    asked = {}
    if "cluster" in options:
        asked = {"cov_type": "cluster", "cov_kwds": {"groups": options["cluster"]}}
    if "time" in options:
        asked = {"cov_type": "HAC", "cov_kwds": {"maxlags": int(0.75 * len(y) ** (1 / 3))}}
    return sm.OLS(y, sm.add_constant(X)).fit(use_t=True, **asked).conf_int()[1]


def coverage():
    """The target is noise, so every true slope is zero."""
    rng, table = np.random.default_rng(1), []
    for name, draw in DESIGNS.items():
        runs = []
        for _ in range(RUNS):
            x, y, options = draw(rng)
            X = np.column_stack([x, rng.normal(size=(len(y), 2))])
            result, (low, high) = sw.ols(X, y, **options), peer_interval(X, y, options)
            term = result.coefficients["x0"]
            shares = result.fit.errors != "classical", term.low <= 0 <= term.high, low <= 0 <= high
            width = (term.high - term.low) / (high - low)
            runs.append([*shares, "beats" in result.verdict, width])
        shares = [f"{share:.1%}" for share in np.mean(runs, 0)[:-1]]
        table.append([name, *shares, f"{np.nanmedian(runs, 0)[-1]:.2f}"])
        print(*table[-1], sep=" | ", flush=True)
    header = ["design", "not classical", "covers", "statsmodels covers", "false verdicts", "width"]
    publish(PAGE, "coverage", markdown(header, table))


if __name__ == "__main__":
    {"speed": speed, "coverage": coverage}[sys.argv[1]]()
