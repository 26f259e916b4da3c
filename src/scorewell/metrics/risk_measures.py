"""The measures that lenders and clinicians ask for. They are computed only when named."""

import re
from dataclasses import replace
from functools import cache, partial
from math import inf, nan

from scorewell.aliases import Array, Values
from scorewell.errors import InputError
from scorewell.inference.jackknife import Allowance
from scorewell.inference.methods import DeLong
from scorewell.inference.risk_methods import (
    BiasedUpwards,
    Within,
    bias_of_band_gaps,
    bias_of_widest_gap,
    bounds_of_benefit,
    bounds_of_lift,
)
from scorewell.metrics import formulas
from scorewell.metrics.definition import Metric
from scorewell.summaries.counts import Counts
from scorewell.summaries.cuts import Depths
from scorewell.summaries.of_calibration import BAND_GAPS, Line
from scorewell.summaries.of_cuts import AtDepth, AtWidestGap, Benefits
from scorewell.summaries.ranking import Ranks

AREA_ALLOWANCE = Allowance(unseen_row=0.17, skewed_units=0.5, least_freedom=10)
"""No one row can move ROC AUC far, so it needs a smaller allowance than other rankings do."""
ONE_CLASS = "the true values are all of one class"

_of_scores = partial(Metric, summary="ranks", tasks=("binary",))


def _gini(ranks: Ranks) -> Values:
    return 2 * formulas.roc_auc(ranks)[..., 0] - 1


def _gap_between_classes(cells: Counts) -> Values:
    return abs(formulas.recall(cells) - formulas.false_positive_rate(cells))


def _lift(cells: Counts) -> Values:
    return formulas.precision(cells) / formulas.ratio(cells.actual, sum(cells))


def _intercept(coefficients: Array) -> Values:
    return coefficients[..., 0]


def _slope(coefficients: Array) -> Values:
    return 1 + coefficients[..., 1]


GINI = _of_scores(
    "gini",
    _gini,
    range=(-1, 1),
    heading="Gini",
    meaning="twice ROC AUC minus one: 0 for chance and 1 for a perfect ranking",
    undefined=ONE_CLASS,
    method=DeLong(allowance=AREA_ALLOWANCE),
)
KS = _of_scores(
    "ks",
    _gap_between_classes,
    own_summary=AtWidestGap(),
    range=(0, 1),
    heading="KS",
    meaning="the widest gap between the shares of the two classes that a threshold flags",
    undefined=ONE_CLASS,
    method=BiasedUpwards(bias=bias_of_widest_gap),
)
NET_BENEFIT = Metric(
    "net_benefit",
    formulas.mean_loss,
    own_summary=Benefits(),
    range=(-inf, 1),
    meaning="true positives per row, less false ones weighted by the odds of the threshold",
    method=Within(bounds=bounds_of_benefit),
    shows_skill=True,
    needs_option="threshold",
    tasks=("binary",),
)
# The base rate is calibrated and useless, so these three have no baseline to beat.
CALIBRATION_INTERCEPT = _of_scores(
    "calibration_intercept",
    _intercept,
    own_summary=Line(terms=1),
    better="zero",
    baseline=nan,
    meaning="what the log odds lack on average; above 0, the probabilities are too low",
    undefined=ONE_CLASS,
)
CALIBRATION_SLOPE = _of_scores(
    "calibration_slope",
    _slope,
    own_summary=Line(terms=2),
    better=1,
    baseline=nan,
    meaning="the slope of the true log odds on the stated ones; below 1, those are too extreme",
    undefined="the probabilities of the two classes do not overlap, or are all the same",
)
CALIBRATION_ERROR = _of_scores(
    "calibration_error",
    formulas.mean_loss,
    own_summary=BAND_GAPS,
    better="lower",
    range=(0, 1),
    baseline=nan,
    meaning="the mean gap between stated and observed, over up to ten bands of probability",
    method=BiasedUpwards(bias=bias_of_band_gaps),
)
OF_RISKS = (GINI, KS, NET_BENEFIT, CALIBRATION_INTERCEPT, CALIBRATION_SLOPE, CALIBRATION_ERROR)

_RECALL_AT = _of_scores(
    "recall@K",
    formulas.recall,
    range=(0, 1),
    meaning="the share of all positives that are in the top K",
    undefined="there are no positive rows",
)
AT_DEPTH = {
    "precision": replace(
        _RECALL_AT,
        name="precision@K",
        formula=formulas.precision,
        meaning="the share of the top K that are positive",
        undefined="",
    ),
    "recall": _RECALL_AT,
    "lift": replace(
        _RECALL_AT,
        name="lift@K",
        formula=_lift,
        range=(0, inf),
        meaning="how many times commoner positives are in the top K than overall",
        method=Within(bounds=bounds_of_lift),
    ),
}
"""The pattern of each family, which `at_depth` fills in."""


@cache
def at_depth(name: str) -> Metric | None:
    """The metric with a name such as `lift@10%` or `precision@100`, if it is of such a family."""
    family, at, amount = name.partition("@")
    if not at or family not in AT_DEPTH:
        return None
    pattern = AT_DEPTH[family]
    if re.fullmatch(r"\d*\.?\d+%", amount) and 0 < float(amount[:-1]) <= 100:
        depth, rows = Depths((float(amount[:-1]) / 100,)), f"{amount} of rows"
        reasons = [pattern.undefined]
    elif re.fullmatch(r"[1-9]\d{0,14}", amount):
        depth, rows = Depths((int(amount),), are_shares=False), f"{int(amount):,} rows"
        reasons = [f"fewer than {rows} are ranked together", pattern.undefined]
    else:
        raise InputError(
            f"{name!r} needs a number of rows or a share up to 100% after the @; write it like "
            f"'{family}@100' or '{family}@10%'"
        )
    return replace(
        pattern,
        name=name,
        own_summary=AtDepth(depth),
        meaning=pattern.meaning.replace("K", rows),
        undefined=", or ".join(filter(None, reasons)) or Metric.undefined,
    )
