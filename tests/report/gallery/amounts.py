"""Evaluations of amounts, ranges and grades."""

import numpy as np

import scorewell as sw
from tests.problems import problem


def prices(rows=3000):
    """In the millions, with errors that curve with age."""
    rng = np.random.default_rng(0)
    age, hour = rng.uniform(0, 80, rows), rng.integers(0, 24, rows)
    predicted = rng.normal(2.5e7, 4e6, rows)
    actual = predicted + 2000 * (age - 40) ** 2 - 1e6 + rng.normal(0, 1e6, rows)
    return sw.evaluate(actual, predicted, features={"age": age}, by={"hour": hour})


PAGES = {
    "prices": prices,
    "quantiles": lambda: sw.evaluate(**problem("quantile", 500, 0)),
    "targets": lambda: sw.evaluate(**problem("multioutput", 500, 1)),
    "grades": lambda: sw.evaluate(**problem("graded", 500, 0)),
}
