"""Evaluations of amounts, forecasts, ranges and grades."""

import numpy as np
import polars as pl

import scorewell as sw
from tests.problems import problem

LONG = "days_since_the_last_recorded_inspection_建物の最後の点検からの日数"


def prices(rows=3000):
    """In the millions, with errors that curve with age, and an hour that fails its bar."""
    rng = np.random.default_rng(0)
    age, hour = rng.uniform(0, 80, rows), rng.integers(0, 24, rows)
    predicted = rng.normal(2.5e7, 4e6, rows)
    noise = rng.normal(0, np.where(hour == 3, 4e6, 1e6))
    return sw.evaluate(
        predicted + 2000 * (age - 40) ** 2 - 1e6 + noise,
        predicted,
        features={LONG: age},
        by={"hour": hour.astype(str)},
        require="mae<2000000 in every group",
    )


def ranges(hours=400):
    """Of a daily cycle near zero, and too narrow."""
    rng = np.random.default_rng(0)
    middle = 1e-7 * np.sin(np.arange(hours) * np.pi / 12)
    return sw.evaluate(
        middle + rng.normal(0, 2e-8, hours),
        middle[:, None] + [-2e-8, 0, 2e-8],
        quantiles=[0.05, 0.5, 0.95],
        time=np.datetime64("2026-03-01T00") + np.arange(hours),
    )


def targets(rows=1500):
    """One is skewed; the other differs only in its last digits, and curves with age."""
    rng = np.random.default_rng(0)
    age, claim, gauge = rng.uniform(0, 80, rows), rng.lognormal(7, 1.5, rows), rng.random(rows)
    actual = {
        LONG: claim * rng.lognormal(0, 0.6, rows),
        "gauge": 1e6 + 0.4 * gauge + 5e-5 * (age - 40) ** 2 + rng.normal(0, 0.02, rows),
    }
    predicted = {LONG: claim, "gauge": 1e6 + 0.4 * gauge + 0.027}
    return sw.evaluate(pl.DataFrame(actual), pl.DataFrame(predicted), features={"age": age})


def least_squares(rows=400):
    rng = np.random.default_rng(0)
    area = rng.normal(1500, 400, rows)
    X = {"area": area, LONG: area + rng.normal(0, 40, rows), "tax": rng.normal(0, 1e8, rows)}
    X["district"] = rng.integers(0, 14, rows).astype(str)
    return sw.ols(X, 5e6 + 4060 * area + 2e-3 * X["tax"] + rng.normal(0, 3e5, rows))


PAGES = {
    "prices": prices,
    "quantiles": ranges,
    "targets": targets,
    "least squares": least_squares,
    "grades": lambda: sw.evaluate(**problem("graded", 500, 0)),
}
