"""Evaluations of classes and labels."""

import numpy as np
from scipy.special import expit

import scorewell as sw
from tests.problems import problem

LONG = "Billing, payments and refunds / disputed charge on a closed account"


def risks(rows=4000, **options):
    rng = np.random.default_rng(0)
    risk = expit(-3 + 2 * rng.normal(size=rows))
    return sw.evaluate(rng.random(rows) < risk, y_score=risk, **options)


def named_classes(count, rows):
    rng = np.random.default_rng(count)
    names = np.array([f"{LONG} {number}" for number in range(count)])
    truth = rng.integers(0, count, rows)
    predicted = np.where(rng.random(rows) < 0.2, rng.integers(0, count, rows), truth)
    predicted[(truth == 7) & (rng.random(rows) < 0.8)] = count - 2
    return sw.evaluate(names[truth], names[predicted])


def worded_ratings(rows=3_000):
    """Weights in the millions, an empty rating and long names."""
    rng = np.random.default_rng(0)
    names = np.array(
        [f"{'非常に満足している' * 2} {number}, or thereabouts" for number in range(7)]
    )
    truth = rng.integers(0, 6, rows)
    predicted = (truth + rng.choice([-1, 0, 1, 2], rows, p=[0.05, 0.45, 0.4, 0.1])).clip(0, 6)
    options = {"labels": list(names), "sample_weight": rng.uniform(1e4, 1e5, rows)}
    return sw.evaluate(names[truth], names[predicted], task="ordinal", **options)


def rare_and_unflagged(rows=20_000):
    rng = np.random.default_rng(0)
    risk = expit(-5.3 + 1.1 * rng.normal(size=rows))
    truth = np.where(rng.random(rows) < risk, LONG, "other")
    return sw.evaluate(truth, y_score=risk, positive=LONG)


PAGES = {
    "threshold": lambda: risks(threshold="recall>=0.8", card={"owner": "Risk team"}),
    "rare class": rare_and_unflagged,
    "30 classes": lambda: named_classes(30, 3000),
    "300 classes": lambda: named_classes(300, 12_000),
    "label sets": lambda: sw.evaluate(**problem("multilabel", 500, 3), threshold="f1"),
    "ratings": worded_ratings,
}
