"""Typical uses of `evaluate`, whose verdicts `verdicts.txt` holds.

After a change of wording, run `python -m tests.checks.situations`, and read what changed.
"""

import textwrap
from pathlib import Path

import numpy as np
from scipy.special import expit, ndtri

import scorewell as sw

SNAPSHOT = Path(__file__).with_name("verdicts.txt")


def risks(rng, rows=5000, slope=1.8, intercept=-0.5, **options):
    """Outcomes and their true probabilities."""
    risk = expit(intercept + slope * rng.normal(size=rows))
    return {"y_true": rng.random(rows) < risk, "y_score": risk, **options}


def rare_risks(rng, **options):
    return risks(rng, slope=0.7, intercept=-2.8, **options)


def rescored(arguments, change):
    return {**arguments, "y_score": change(arguments["y_score"])}


def noise(rng, rows=5000, **options):
    return {"y_true": rng.random(rows) < 0.3, "y_score": rng.random(rows), **options}


def coin_toss_for_women(rng):
    sex = rng.choice(["F", "M"], 20_000, p=[0.3, 0.7])
    arguments = risks(rng, 20_000, by={"sex": sex})
    return rescored(arguments, lambda risk: np.where(sex == "F", rng.permutation(risk), risk))


def weak_region(rng):
    region = rng.choice(["Boston", "Denver", "St. Louis"], 8000, p=[0.5, 0.4, 0.1])
    arguments = risks(rng, 8000, features={"City": region})
    flipped = (region == "St. Louis") & (rng.random(8000) < 0.25)
    return {**arguments, "y_true": arguments["y_true"] ^ flipped}


def leak(rng):
    truth = rng.random(2000) < 0.3
    return {"y_true": truth, "y_score": rng.normal(8.0 * truth)}


def tickets(rng):
    classes = ["billing", "login", "refund", "shipping"]
    truth = rng.choice(classes, 3000)
    right = rng.random(3000) < np.where(truth == "refund", 0.5, 0.9)
    return {"y_true": truth, "y_pred": np.where(right, truth, rng.choice(classes, 3000))}


def house_prices(rng):
    value = 300_000 * np.exp(0.4 * rng.normal(size=1500))
    return {"y_true": value * np.exp(0.12 * rng.normal(size=1500) - 0.12**2 / 2), "y_pred": value}


def claim_counts(rng):
    mean = np.exp(-2.5 + 0.5 * rng.normal(size=50_000))
    return {"y_true": rng.poisson(mean), "y_pred": mean}


def underpriced_book(rng):
    counts = claim_counts(rng)
    return {"y_true": rng.gamma(counts["y_true"], 2000), "y_pred": 0.6 * 2000 * counts["y_pred"]}


def lagging_forecast(rng):
    price = 100 + rng.normal(size=405).cumsum()
    average = np.convolve(price, np.full(5, 0.2), "valid")[:-1]
    return {"y_true": price[5:], "y_pred": average, "time": np.datetime64("2025") + days(400)}


def good_forecast(rng):
    expected = 200 + 40 * np.sin(np.arange(400) * 2 * np.pi / 7)
    sales = expected + rng.normal(0, 10, 400)
    return {"y_true": sales, "y_pred": expected, "time": np.datetime64("2025") + days(400)}


def days(count):
    return np.arange(count).astype("timedelta64[D]")


def undeclared_time(rng):
    level, errors = rng.normal(size=1000), np.convolve(rng.normal(size=1019), np.ones(20), "valid")
    return {"y_true": 10 * level + errors, "y_pred": 10 * level}


def ranges(rng, width=1.0):
    """An 80% range and a median, which are the true ones at a width of 1."""
    centre, levels = rng.normal(100, 20, 3000), [0.1, 0.5, 0.9]
    quantiles = centre[:, None] + 5 * width * ndtri(levels)
    return {"y_true": rng.normal(centre, 5), "y_pred": quantiles, "quantiles": levels}


SITUATIONS = {
    "a good classifier": risks,
    "scores with no threshold": lambda rng: rescored(risks(rng), lambda risk: 1000 * risk),
    "rare risks at the default threshold": rare_risks,
    "rare risks with costs": lambda rng: rare_risks(rng, costs={"fp": 1, "fn": 15}),
    "costs at which no flag pays": lambda rng: rare_risks(rng, costs={"fp": 5, "fn": 1}),
    "a goal out of reach": lambda rng: rare_risks(rng, threshold="precision>=0.9"),
    "labels that are all negative": lambda rng: {
        "y_true": rng.random(1000) < 0.05,
        "y_pred": np.zeros(1000, bool),
    },
    "noise": lambda rng: noise(rng, 20_000),
    "noise with costs": lambda rng: noise(rng, costs={"fp": 1, "fn": 5}),
    "sixty rows of a weak model": lambda rng: risks(rng, 60, slope=0.4),
    "fifty rows of a good model": lambda rng: risks(rng, 50),
    "the other class's probability": lambda rng: rescored(risks(rng), lambda risk: 1 - risk),
    "a leak": leak,
    "risks that are too high": lambda rng: rescored(risks(rng), np.sqrt),
    "a coin toss for one group": coin_toss_for_women,
    "a weak region": weak_region,
    "a requirement that is met": lambda rng: risks(rng, require="roc_auc>=0.8"),
    "a requirement that fails": lambda rng: risks(rng, require="recall>=0.9"),
    "a requirement that is too close to call": lambda rng: risks(rng, 500, require="auc>=0.86"),
    "four classes": tickets,
    "house prices": house_prices,
    "the true means of claim counts": claim_counts,
    "a book priced 40% too low": underpriced_book,
    "a forecast that lags": lagging_forecast,
    "a good forecast": good_forecast,
    "rows in time, with no time given": undeclared_time,
    "true quantiles": ranges,
    "ranges that are a little narrow": lambda rng: ranges(rng, 0.85),
    "ranges that are far too narrow": lambda rng: ranges(rng, 0.3),
}


def entry(name):
    verdict = sw.evaluate(**SITUATIONS[name](np.random.default_rng(0))).verdict
    return f"# {name}\n{textwrap.fill(verdict, 100, break_on_hyphens=False)}"


if __name__ == "__main__":
    SNAPSHOT.write_text("\n\n".join(map(entry, SITUATIONS)) + "\n", encoding="utf-8")
