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


PAGES = {
    "threshold": lambda: risks(threshold="recall>=0.8", card={"owner": "Risk team"}),
    "30 classes": lambda: named_classes(30, 3000),
    "300 classes": lambda: named_classes(300, 12_000),
    "label sets": lambda: sw.evaluate(**problem("multilabel", 500, 3)),
    "ratings": lambda: sw.evaluate(**problem("ordinal", 500, 2)),
}
