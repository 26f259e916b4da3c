"""Several amounts in each row."""

import numpy as np
from sklearn import metrics

import scorewell as sw
from benchmarks.coverage import NOISES
from benchmarks.tasks import Design, Race, main

SCALES = np.array([1, 30, 0.01])


def amounts(noise):
    """Three targets in unlike units, whose errors are correlated."""

    def draw(normal, rows):
        signal = 20 + 2 * normal(3)
        errors = NOISES[noise](0.6**0.5 * normal(3) + 0.4**0.5 * normal(1))
        return {"y_true": (signal + errors) * SCALES, "y_pred": (signal + 0.1) * SCALES}

    return draw


DESIGNS = [Design(noise, amounts(noise), (100, 1000)) for noise in ("normal", "Laplace")]
FUNCTIONS = (
    *(metrics.r2_score, metrics.mean_absolute_error, metrics.root_mean_squared_error),
    *(metrics.mean_squared_error, metrics.mean_absolute_percentage_error),
    metrics.median_absolute_error,
)


def races():
    """The peer gives each target's values, of those metrics that it has."""
    rng = np.random.default_rng(0)
    for rows, targets in ((1_000_000, 3), (1_000_000, 20), (2000, 3)):
        truth = rng.normal(20, 2, (rows, targets))
        pred = truth + rng.normal(size=truth.shape) * rng.uniform(0.5, 1, targets)
        truth, pred = pred, truth

        def peer(truth=truth, pred=pred):
            largest = list(map(metrics.max_error, truth.T, pred.T))  # It takes one at a time.
            return [largest, *(each(truth, pred, multioutput="raw_values") for each in FUNCTIONS)]

        def ours(truth=truth, pred=pred):
            return sw.evaluate(truth, pred)

        yield Race(f"{rows:,} rows by {targets} targets", ours, {"scikit-learn": peer})


if __name__ == "__main__":
    main("multioutput", DESIGNS, races)
