"""Whether the predictions are too high or too low in total."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from scorewell.checks.base import About, Check, Evidence
from scorewell.checks.patterns import FEWEST_ROWS
from scorewell.checks.residuals import BIAS_CODE, bias_level, shifts
from scorewell.checks.spread import FEW_NEGATIVE, spread_of
from scorewell.checks.unusual import OUTLIERS
from scorewell.columns.rows import ROUNDING
from scorewell.inference.intervals import estimates
from scorewell.metrics.catalogue import BIAS, OBSERVED_EXPECTED, RMSE
from scorewell.metrics.definition import Metric
from scorewell.summaries.base import Summaries
from scorewell.summaries.of_amounts import ERRORS, SORTED_TRUTHS, Quantiles
from scorewell.wording import number, percent

LEAST_BIAS = 0.1
"""The least mean residual that matters, as a part of the RMSE."""
LEAST_SHORTFALL = 0.05
GRAVE_SHORTFALL = 0.2
"""As parts of the true total: what matters however noisy the rows are, and what is a problem."""


class Bias(NamedTuple):
    message: str
    grave: bool


def has_total(summaries: Summaries) -> bool:
    """Whether the true values add up to something, as none but a few refunds are below zero."""
    (truths,) = Quantiles.of(summaries, SORTED_TRUTHS).groups
    return bool(truths.quantile(FEW_NEGATIVE) >= 0 and summaries.total(ERRORS).mean.item() > 0)


def _bias(evidence: Evidence) -> Bias | None:
    summaries = evidence.summaries
    bias, rmse = BIAS.values(summaries).item(), RMSE.values(summaries).item()
    mean, adds_up = summaries.total(ERRORS).mean.item(), has_total(summaries)
    shortfall = abs(bias) / mean if adds_up else 0.0
    stands_out = abs(bias) >= LEAST_BIAS * rmse > ROUNDING * abs(mean)
    if not (stands_out or shortfall >= LEAST_SHORTFALL):
        return None
    side, grave = "high" if bias > 0 else "low", shortfall >= GRAVE_SHORTFALL
    cure = f"Refit or rescale the model so that it predicts {'less' if bias > 0 else 'more'}."
    if evidence.finds(OUTLIERS.code):
        cure = "Check the outliers first, as they may be the cause."
    if adds_up and mean + bias > 0:
        if not _differs(OBSERVED_EXPECTED, 1, evidence):
            return None
        (ratio,) = estimates(OBSERVED_EXPECTED, summaries, evidence.confidence)
        message = (
            f"Predictions are {percent(shortfall)} too {side} in total. The true values add up to "
            f"{ratio} times the predictions, and average {number(mean, abs(bias))} against "
            f"{number(mean + bias, abs(bias))}. "
        )
        if bias < 0 and evidence.once(spread_of).skewed:
            message += "One common cause is fitting to logs or to absolute errors. "
        return Bias(message + cure, grave)
    if not _differs(BIAS, 0, evidence):
        return None
    message = (
        f"Predictions are too {side} by {number(abs(bias))} on average. That is "
        f"{percent((bias / rmse) ** 2)} of the squared error. {cure}"
    )
    return Bias(message, grave)


def _differs(metric: Metric, fair: float, evidence: Evidence) -> bool:
    (estimate,) = estimates(metric, evidence.summaries, 1 - bias_level(evidence))
    if estimate.low is None or estimate.high is None:  # Every error is the same.
        return len(evidence.summaries) >= FEWEST_ROWS
    return not estimate.low <= fair <= estimate.high


def _far_off(evidence: Evidence) -> Iterator[str]:
    if (bias := evidence.once(_bias)) and bias.grave:
        yield bias.message


def _biased(evidence: Evidence) -> Iterator[str | About]:
    if (bias := evidence.once(_bias)) and not bias.grave:
        yield bias.message
    yield from shifts(evidence)


_of_bias = partial(Check, BIAS_CODE, share=10, shown_in=("total", "residuals"), metrics=("bias",))
FAR_OFF = _of_bias("problem", "The total is far off", _far_off)
BIASED = _of_bias("warning", "The errors lean one way", _biased)
