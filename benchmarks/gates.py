"""How often does a worse challenger pass the champion gate? Writes the tables in docs/gates.md.

python -m benchmarks.gates [RUNS]

No constant was chosen on these generators or seeds.
"""

import sys
from collections import defaultdict
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import expit, softmax

from benchmarks.harness import markdown, publish
from scorewell.columns.rows import Observations, Rows
from scorewell.inference.paired import difference
from scorewell.summaries.batch import Batch
from scorewell.tasks.binary import Binary
from scorewell.tasks.multiclass import Multiclass
from scorewell.tasks.regression import Regression

SEED = 9218
POPULATION = 2_000_000
"""The rows on which the true difference is worked out."""
JITTER = 0.02
"""Keeps a near copy from being identical, which would pass by rule."""
TEXTBOOK_POWER = 0.8

BINARY = Binary(classes=(0, 1), has_scores=True, probabilities=True)
MULTICLASS = Multiclass(classes=(0, 1, 2, 3), has_scores=True, probabilities=True)
REGRESSION = Regression(n_features=2)


class Size(NamedTuple):
    rows: int
    rare: int
    """The rows of the positive or the rarest class. For amounts, all of them."""


class Change(NamedTuple):
    """How the challenger differs from the champion."""

    kind: str
    kept: float = 1.0
    """The correlation of their noise."""
    failures: float = 0.0
    """How many rows of a sample it is expected to fail on."""
    of_rare: bool = True
    """Whether those are rows of the rare class."""
    shift: float = 0.0
    spread: float = 1.0
    failed_error: float = 4.5
    """For amounts, in standard deviations of the usual error."""


def noises(rng, shape, change):
    """The challenger's and the champion's, of unit variance and with tails heavier than normal."""
    old, fresh = rng.logistic(0, 3**0.5 / np.pi, (2, *shape))
    new = change.kept * old + (1 - change.kept**2) ** 0.5 * fresh
    return new + rng.uniform(-JITTER, JITTER, shape), old


def failing(rng, change, size, rare):
    if change.of_rare:
        return rare & (rng.random(len(rare)) < change.failures / size.rare)
    return ~rare & (rng.random(len(rare)) < change.failures / (size.rows - size.rare))


def two_classes(rng, change, size, copies=1):
    rare = np.arange(size.rows * copies) < size.rare * copies
    new, old = noises(rng, rare.shape, change)
    centre = np.where(rare, 0.9, -1.5)
    new = centre + new * np.where(rare, change.spread, 1) + change.shift
    wrong = np.where(rare, -1, 1) * rng.uniform(2, 3.5, len(rare))
    new = np.where(failing(rng, change, size, rare), wrong, new)
    return [
        Rows(BINARY, rare.view(np.int8), (odds > 0).view(np.int8), expit(1.6 * odds))
        for odds in (new, centre + old)
    ]


def four_classes(rng, change, size, copies=1):
    places = np.arange(size.rows * copies)
    rare = places < size.rare * copies
    truth = np.where(rare, 3, places % 3).astype(np.int8)
    own = np.eye(4)[truth]
    new, old = noises(rng, own.shape, change)
    new = 2.2 * own + new * np.where(rare, change.spread, 1)[:, None]
    new[:, 3] += change.shift
    new -= 4.5 * own * failing(rng, change, size, rare)[:, None]
    return [
        Rows(MULTICLASS, truth, odds.argmax(1).astype(np.int8), softmax(1.2 * odds, 1))
        for odds in (new, 2.2 * own + old)
    ]


def amounts(rng, change, size, copies=1):
    truth = 30 + rng.gamma(4, 2, size.rows * copies)
    new, old = noises(rng, truth.shape, change)
    failed = failing(rng, change, size, np.ones(len(truth), bool))
    new = np.where(failed, -change.failed_error, change.spread * new + change.shift)
    return [Rows(REGRESSION, truth, truth + errors) for errors in (new, old)]


FAILS, SHIFTED, SPREAD = KINDS = ("fails on a few rows", "shifted", "other spread")
CHANGES = (
    Change(FAILS, failures=2.5),
    Change(FAILS, failures=4.5),
    Change(FAILS, failures=5, kept=0.9),
    Change(SHIFTED, shift=-0.35),
    Change(SHIFTED, shift=0.25, kept=0.8),
    Change(SPREAD, spread=1.6, kept=0.6),
)
OF_COMMON_ROWS = Change(FAILS, failures=4.5, of_rare=False)
EQUAL = Change("equal", kept=0.8)
GRID = (
    (two_classes, (Size(250, 10), Size(200, 40), Size(1000, 300)), (*CHANGES, OF_COMMON_ROWS)),
    (four_classes, (Size(160, 10), Size(600, 90)), CHANGES),
    (amounts, (Size(10, 10), Size(60, 60), Size(1000, 1000)), CHANGES),
)
BEYOND = (
    ("errors of 20 standard deviations on 1 row in 200", amounts, Size(200, 200), "rmse",
     Change(FAILS, failures=1, failed_error=20)),
    ("errors 20% smaller, but of 4.5 standard deviations on 1 row in 50", amounts, Size(100, 100),
     "rmse", Change(FAILS, failures=2, spread=0.8)),
)  # fmt: skip
"""Challengers that the gate's allowance is not made for."""


def tested_metrics(task):
    metrics = task.named_metrics().values()
    return [metric for metric in metrics if not (metric.inference.untestable or task.lacks(metric))]


def summarised(models):
    return [Batch.of(Observations(rows)) for rows in models]


def deficit_limits(metric, low, high):
    """Limits for how much worse the first model is."""
    return (-high, -low) if metric.better == "higher" else (low, high)


def simulate(draw, metrics, runs, rng):
    """By metric: each run's limits for the deficit, then the textbook's. NaN if there are none."""
    found = {metric.name: np.full((runs, 4), np.nan) for metric in metrics}
    for run in range(runs):
        new, old = summarised(draw(rng))
        for metric in metrics:
            test = difference(metric, new, old, 0.95)
            if test.classical is not None:
                found[metric.name][run] = (
                    *deficit_limits(metric, test.low, test.high),
                    *deficit_limits(metric, test.classical.low, test.classical.high),
                )
    return found


def false_passes(generate, change, size, runs, names=None, seed=SEED, population=POPULATION):
    """By metric: how often the worse model passes at a margin of its true deficit, and how often
    it would by the textbook's limits. Where the change helps, the champion is the challenger."""
    rng, draw = np.random.default_rng([seed, *size]), partial(generate, change=change, size=size)
    new, old = map(Batch.for_values, draw(rng, copies=population // size.rows))
    metrics = [each for each in tested_metrics(new.task) if names is None or each.name in names]
    limits, shares = simulate(draw, metrics, runs, rng), {}
    for metric in metrics:
        deficit = metric.merit(metric.values(old)[0]) - metric.merit(metric.values(new)[0])
        lows, highs = limits[metric.name][:, ::2], limits[metric.name][:, 1::2]
        shares[metric.name] = (highs <= deficit if deficit >= 0 else lows >= deficit).mean(0)
    return shares


def power_and_width(generate, size, runs):
    """By metric, for equal models: the share that pass at the margin that gives the textbook's
    limits their power, and the median width over theirs."""
    rng, draw = np.random.default_rng([SEED, *size]), partial(generate, change=EQUAL, size=size)
    cells = {}
    for name, limits in simulate(draw, tested_metrics(draw(rng)[0].task), runs, rng).items():
        low, high, textbook_low, textbook_high = limits.T
        margin = np.nanquantile(textbook_high, TEXTBOOK_POWER)
        width = np.nanmedian((high - low) / (textbook_high - textbook_low))
        cells[name] = f"{np.mean(high <= margin):.0%}, {width:.2f}x"
    return cells


def main(runs=2000):
    runs, highest, textbook, costs = int(runs), defaultdict(float), defaultdict(float), {}
    for generate, sizes, changes in GRID:
        for size in sizes:
            for change in changes:
                for name, (ours, theirs) in false_passes(generate, change, size, runs).items():
                    highest[name, change.kind] = max(highest[name, change.kind], ours)
                    textbook[name] = max(textbook[name], theirs)
        smallest, largest = (power_and_width(generate, sizes[end], runs // 2) for end in (0, -1))
        for name in smallest:
            costs.setdefault(name, (smallest[name], largest[name]))
    rows = [
        [
            f"`{name}`",
            *(f"{highest[name, kind]:.1%}" for kind in KINDS),
            f"{share:.1%}",
            *costs[name],
        ]
        for name, share in textbook.items()
    ]
    header = ["metric", *KINDS, "classical limits", "power, width: fewest rows", "most rows"]
    publish("gates.md", "gates", markdown(header, rows))
    rows = []
    for words, generate, size, name, change in BEYOND:
        passes, _ = false_passes(generate, change, size, runs, [name])[name]
        rows.append([words, size.rows, f"`{name}`", f"{passes:.1%}"])
    publish("gates.md", "beyond", markdown(["challenger", "rows", "metric", "passes"], rows))


if __name__ == "__main__":
    main(*sys.argv[1:])
