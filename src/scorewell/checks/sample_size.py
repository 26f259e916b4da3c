"""Whether there are enough rows, and how many would be."""

from collections.abc import Iterator
from math import isfinite

import numpy as np

from scorewell.checks.base import Check, Evidence
from scorewell.inference.intervals import too_few_units
from scorewell.inference.methods import Jackknife
from scorewell.metrics.catalogue import MSE
from scorewell.metrics.definition import Metric
from scorewell.wording import roughly

TOO_WIDE = 0.2
"""An interval's width, as a part of a bounded metric's range or of twice an error's size."""
USEFUL_WIDTH = 0.1
STEADY_FREEDOM = 15
"""With fewer degrees of freedom, a few errors decide the mean squared error, whose interval then
covers too seldom in `benchmarks.coverage`."""


def _too_few_rows(evidence: Evidence) -> Iterator[str]:
    summaries, metric = evidence.summaries, evidence.headline
    estimate, sampling = evidence.estimates[metric], summaries.sampling
    if too_few_units(summaries)[0] and not estimate.undefined:
        enough = "30 or more clusters" if sampling.clustered else evidence.task.enough_rows
        yield f"There are too few {sampling.unit} for any interval. A useful one takes {enough}."
    if estimate.low is None or estimate.high is None:
        return
    sentences, needed = [], 0.0
    width = _relative_width(metric, estimate.value, estimate.high - estimate.low)
    if width > TOO_WIDE:
        interval = estimate.texts()[1]
        sentences.append(f"The interval of {metric.title}, {interval}, is too wide to act on.")
        needed = len(summaries) * (min(width, 1) / USEFUL_WIDTH) ** 2
    if any(each.squares_errors for each in evidence.estimates):
        with np.errstate(all="ignore"):
            influence = Jackknife().influence(MSE, summaries)
            freedom = sampling.timeless(influence.by_unit, influence.units).freedom.item()
        if freedom < STEADY_FREEDOM:
            sentences.append(
                "A few large errors decide RMSE, MSE and R², so their intervals may be too narrow; "
                "MAE is steadier."
            )
            needed = max(needed, len(summaries) * 4 * STEADY_FREEDOM / freedom)
    if sentences:
        how = sampling.how_to_grow
        yield f"{' '.join(sentences)} Label about {roughly(needed)} rows in all{how}."


def _relative_width(metric: Metric, value: float, width: float) -> float:
    lowest, highest = metric.range
    if metric.ideal == 0:
        return 0.0
    if isfinite(highest - lowest):
        return width / (highest - lowest)
    if lowest == 0:
        return width / (2 * value) if value else 0.0
    return width


TOO_FEW_ROWS = Check("too-few-rows", "warning", "Too few rows to be sure", _too_few_rows)
