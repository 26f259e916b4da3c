"""Whether there are enough rows, and how many would be."""

from collections.abc import Iterator
from math import isfinite

import numpy as np

from scorewell.checks.base import Check, Evidence
from scorewell.checks.spread import spread_of
from scorewell.inference.intervals import estimates, too_few_units
from scorewell.inference.methods import Jackknife
from scorewell.metrics.catalogue import MSE, OBSERVED_EXPECTED
from scorewell.metrics.definition import Metric
from scorewell.results.values import Estimate
from scorewell.summaries.base import Summaries
from scorewell.wording import roughly

TOO_WIDE = 0.2
"""An interval's width, as a part of a bounded metric's range or of twice an error's size."""
USEFUL_WIDTH = 0.1
MOST_GROWTH, FEW_ROWS = 10, 1000
"""Advice asks for up to this many times the rows, or this many in all. A judgement: cases such as
sales or patients cannot be had at will."""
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
    sentences = []
    width = _relative_width(metric, estimate, estimate.high - estimate.low)
    if width > TOO_WIDE:
        interval = estimate.texts()[1]
        sentences.append(f"The interval of {metric.title}, {interval}, is wide.")
        sentences.append(_to_narrow(summaries, width))
    if any(each.squares_errors for each in evidence.estimates):
        with np.errstate(all="ignore"):
            influence = Jackknife().influence(MSE, summaries)
            freedom = sampling.timeless(influence.by_unit, influence.units).freedom.item()
        if freedom < STEADY_FREEDOM:
            sentences.append(
                "A few large errors decide RMSE, MSE and R², so their intervals may be too narrow. "
                "Look at those rows, and do not act on small differences in these metrics."
            )
    if sentences and not _knows_the_total(evidence):
        yield " ".join(sentences)


def _knows_the_total(evidence: Evidence) -> bool:
    """Where errors grow with the amounts, their squares stay rough on very many rows.

    The rows are then enough if they show how the true total compares with the predicted one.
    """
    if not (evidence.headline.squares_errors and evidence.once(spread_of).grows):
        return False
    (ratio,) = estimates(OBSERVED_EXPECTED, evidence.summaries, evidence.confidence)
    if ratio.low is None or ratio.high is None:
        return False
    return _relative_width(OBSERVED_EXPECTED, ratio, ratio.high - ratio.low) <= TOO_WIDE


def within_reach(needed: float, rows: int) -> bool:
    """Whether a test on `rows` can be expected to grow to `needed` rows in all."""
    return needed <= max(MOST_GROWTH * rows, FEW_ROWS)


def _to_narrow(summaries: Summaries, width: float) -> str:
    needed = len(summaries) * (min(width, 1) / USEFUL_WIDTH) ** 2
    rows = f"about {roughly(needed)} rows in all"
    if within_reach(needed, len(summaries)):
        return f"Plan for its worse end, or test on {rows}{summaries.sampling.how_to_grow}."
    return f"Plan for its worse end, since a narrow one would take {rows}."


def _relative_width(metric: Metric, estimate: Estimate, width: float) -> float:
    (lowest, highest), value = metric.range, estimate.value
    if metric.ideal == 0:
        return 0.0
    if metric.baseline == "best constant" and estimate.baseline:  # Its range is far wider.
        return width / (2 * estimate.baseline)
    if isfinite(highest - lowest):
        return width / (highest - lowest)
    if lowest == 0:
        return width / (2 * value) if value else 0.0
    return width


TOO_FEW_ROWS = Check(
    "too-few-rows",
    "warning",
    "Too few rows to be sure",
    _too_few_rows,
    closing="These rows give only rough figures, so use it only if somewhat worse would do too.",
)
