"""Which gaps between groups are a fault of the model, and how large they must be to matter.

Where base rates differ, a calibrated model has unequal error rates, and a model with equal error
rates has unequal precision (Chouldechova, 2017). So neither is a fault alone: a group must be worse
off in both, or in one and in how far its classes are set apart, which no threshold changes.
Likewise a larger error must also be larger for the size of the amounts.
"""

from collections.abc import Callable
from dataclasses import dataclass
from math import inf, log

import numpy as np
from scipy.special import logit, ndtri

from scorewell.aliases import Array, Values
from scorewell.inference.between_groups import Contrast, mean_of_others
from scorewell.metrics import catalogue, formulas
from scorewell.metrics.definition import Metric
from scorewell.metrics.ratings import RATING_MAE, WEIGHTED_KAPPA
from scorewell.summaries.base import Summaries
from scorewell.summaries.errors import Errors
from scorewell.summaries.of_amounts import ERRORS
from scorewell.summaries.of_classes import CELLS, class_weights

# What matters is a judgement. Each is about half of a gap that anyone would want to hear of.
LEAST_AUC = 0.05
LEAST_ODDS = 1.5
"""Of a mistake, against the other groups."""
LEAST_CONFIRMING_ODDS = 1.15
LEAST_SEPARATION = 0.2
"""In standard deviations. One error rate that is doubled, with the other as it was, loses 0.3."""
LEAST_TOTAL = 1.1
"""Of observed over expected, against the other groups; for probabilities, in odds."""
LEAST_BIAS = 0.2
"""Of the RMSE."""
LEAST_ERROR = 1.25
LEAST_KAPPA = 0.02
"""Of weighted kappa, to confirm a gap in the MAE of ratings."""
AUC_PER_LOG_ODDS = 0.02
"""The most that a calibrated model's AUC gains as the base rate moves away from a half, for log
odds that are normal with any spread."""
GRAVE_SKILL = 0.25
"""A gap is grave if the group keeps less than this part of the others' lead over chance."""
GRAVE_TOTAL, GRAVE_ERROR = 2.0, 3.0

ByGroup = Callable[[Summaries], Array]
Judgement = Callable[[Contrast, Summaries], Array]


@dataclass(frozen=True)
class Measure:
    """A metric to set against that of the other groups."""

    metric: Metric
    weights: ByGroup
    """How much each group counts among the others: for a ratio, its denominator."""
    size: Judgement | None = None
    """How much worse off each group is, where 1 is the least that matters. None is never tested."""
    excused: ByGroup | None = None
    """The part of a gap that a faultless model could have."""
    other_weights: ByGroup | None = None
    """What its precision may grow with instead."""
    grave: Judgement | None = None
    """Which gaps make the model unfit for the group."""


@dataclass(frozen=True)
class GapRule:
    measure: Measure
    fault: str = ""
    """What the model does in a group that is worse off."""
    advice: str = ""
    confirmed_by: tuple[Measure, ...] = ()
    """If there are any, the group must be worse off in one of these too."""
    grave_fault: str = ""
    fault_if_below: str = ""
    """For a metric that has an ideal value."""


def _rows(summaries: Summaries) -> Array:
    return np.asarray(class_weights(summaries).sum(1))


def _rows_if_mixed(summaries: Summaries) -> Array:
    """A group of one class shows that class's recall, and nothing about the group."""
    return np.where(np.count_nonzero(class_weights(summaries), axis=1) > 1, _rows(summaries), 0)


def _mixed_pairs(summaries: Summaries) -> Array:
    """Pairs of rows of different classes, for each row. An AUC's precision grows with it."""
    rows = _rows(summaries)
    return np.asarray(rows - (class_weights(summaries) ** 2).sum(1) / rows)


def _cells(*names: str) -> ByGroup:
    return lambda summaries: np.sum([getattr(summaries.total(CELLS), name) for name in names], 0)


def in_odds(least: float, worse: int) -> Judgement:
    """`worse` is 1 if a higher share is."""
    return lambda found, _: worse * (logit(found.own) - logit(found.others)) / log(least)


def _near_chance(chance: ByGroup) -> Judgement:
    def judge(found: Contrast, summaries: Summaries) -> Array:
        floor = chance(summaries)
        return np.asarray(found.own - floor < GRAVE_SKILL * (found.others - floor))

    return judge


def _auc_of_base_rates(summaries: Summaries) -> Array:
    weights = class_weights(summaries)
    commonest = weights.max(1) / weights.sum(1)
    lopsided = np.abs(logit(commonest) + log(max(weights.shape[1] - 1, 1)))
    lopsided[~np.isfinite(lopsided)] = np.nan
    more_elsewhere = mean_of_others(lopsided, _mixed_pairs(summaries)) - lopsided
    return np.asarray(AUC_PER_LOG_ODDS * np.fmax(more_elsewhere, 0))


def _misses_most(npv: Contrast, summaries: Summaries) -> Array:
    """Where cases are rare, correct risks miss most of them too, but their NPV stays high."""
    recall = catalogue.RECALL.values(summaries)
    others = mean_of_others(recall, _cells("fn", "tp")(summaries))
    return np.asarray(
        (recall < GRAVE_SKILL * others) & (in_odds(LEAST_ODDS, -1)(npv, summaries) >= 1)
    )


_RETRAIN = "Find what the features miss in this group, and retrain."
_THRESHOLD = "Check this group's labels and features before acting on the model's answers."

_SEPARATION = Measure(
    Metric("d_prime", lambda c: ndtri(c.tp / c.actual) - ndtri(c.fp / (c.fp + c.tn))),
    _mixed_pairs,
    lambda found, _: -found.gap / LEAST_SEPARATION,
)
"""How far apart two normal scores must be to give these error rates (Green and Swets, 1966)."""

RANKING = GapRule(
    Measure(
        catalogue.ROC_AUC,
        _mixed_pairs,
        lambda found, _: -found.gap / LEAST_AUC,
        excused=_auc_of_base_rates,
        grave=_near_chance(lambda _: np.array(0.5)),
    ),
    "ranks the rows less well",
    _RETRAIN,
    grave_fault="is little or no better than a coin toss",
)
FALSE_ALARMS = GapRule(
    Measure(catalogue.FALSE_POSITIVE_RATE, _cells("fp", "tn"), in_odds(LEAST_ODDS, 1)),
    "raises more false alarms",
    _THRESHOLD,
    (
        Measure(catalogue.PRECISION, _cells("tp", "fp"), in_odds(LEAST_CONFIRMING_ODDS, -1)),
        _SEPARATION,
    ),
)
MISSES = GapRule(
    Measure(catalogue.FALSE_NEGATIVE_RATE, _cells("fn", "tp"), in_odds(LEAST_ODDS, 1)),
    "misses more of the real cases",
    _THRESHOLD,
    (
        Measure(
            catalogue.NPV,
            _cells("tn", "fn"),
            in_odds(LEAST_CONFIRMING_ODDS, -1),
            grave=_misses_most,
        ),
        _SEPARATION,
    ),
    grave_fault="misses most of the real cases",
)
MISTAKES = GapRule(
    Measure(catalogue.ACCURACY, _rows_if_mixed, in_odds(LEAST_ODDS, -1)),
    "is wrong more often",
    _RETRAIN,
    (
        Measure(
            catalogue.BALANCED_ACCURACY,
            _rows_if_mixed,
            in_odds(LEAST_CONFIRMING_ODDS, -1),
            grave=_near_chance(
                lambda summaries: 1 / np.count_nonzero(class_weights(summaries), axis=1)
            ),
        ),
    ),
    grave_fault="is little or no better than a guess",
)
SELECTION = GapRule(Measure(catalogue.SELECTION_RATE, _rows))


def _expected_positives(summaries: Summaries) -> Array:
    return np.asarray(summaries.total(catalogue.BINARY_OBSERVED_EXPECTED.source).weight)


def _size_in_odds(found: Contrast, summaries: Summaries) -> Array:
    """Of the group's rate, against what it would be if it were off as the others are."""
    if not _rows_if_mixed(summaries).any():  # The column is the outcome, which no risk can match.
        return np.zeros(len(found.own))
    stated = _expected_positives(summaries) / _rows(summaries)
    like_others = np.minimum(stated * found.others, 1)
    return np.asarray(np.abs(logit(stated * found.own) - logit(like_others)) / log(LEAST_TOTAL))


def _far_off(found: Contrast, _: Summaries) -> Array:
    """At the nearer limit, since a ratio of totals is rough."""
    low, high = found.own - found.own_reach.down, found.own + found.own_reach.up
    return np.asarray((low > GRAVE_TOTAL) | (high < 1 / GRAVE_TOTAL))


RISKS = GapRule(
    Measure(catalogue.BINARY_OBSERVED_EXPECTED, _expected_positives, _size_in_odds, grave=_far_off),
    "gives risks that are too low",
    "Recalibrate it for each group before using its scores as risks.",
    fault_if_below="gives risks that are too high",
)


def _weight(summaries: Summaries) -> Array:
    return np.asarray(summaries.total(ERRORS).weight)


def _mean_prediction(errors: Errors) -> Values:
    return errors.mean + formulas.bias(errors)


def _predicted_total(summaries: Summaries) -> Array:
    return np.asarray(_weight(summaries) * _mean_prediction(summaries.total(ERRORS)).clip(0))


def _size_of_bias(found: Contrast, summaries: Summaries) -> Array:
    return np.asarray(np.abs(found.gap) / (LEAST_BIAS * catalogue.RMSE.values(summaries)))


def _size_of_total(found: Contrast, summaries: Summaries) -> Array:
    """A small ratio matters too where the errors are far smaller than the amounts."""
    as_bias = _size_of_bias(found, summaries) * _mean_prediction(summaries.total(ERRORS))
    return np.asarray(np.fmax(np.abs(np.log(found.own / found.others)) / log(LEAST_TOTAL), as_bias))


def _size_of_error(found: Contrast, _: Summaries) -> Array:
    return np.asarray(np.log(found.own / found.others) / log(LEAST_ERROR))


def _far_larger(found: Contrast, _: Summaries) -> Array:
    return np.asarray(found.own - found.own_reach.down > GRAVE_ERROR * found.others)


FARTHER_OFF = GapRule(
    Measure(RATING_MAE, _rows_if_mixed, _size_of_error),
    "misses by more",
    _RETRAIN,
    # MAE alone would also blame a group whose ratings vary more.
    (
        Measure(
            WEIGHTED_KAPPA,
            _rows_if_mixed,
            lambda found, _: -found.gap / LEAST_KAPPA,
            grave=_near_chance(lambda _: np.array(0.0)),
        ),
    ),
    grave_fault=MISTAKES.grave_fault,
)

_RELATIVE_ERROR = Metric(
    "relative_error",
    lambda errors: formulas.mae(errors) / _mean_prediction(errors).clip(0),
    "errors",
    better="lower",
    range=(0, inf),
)
_CORRECT = "Correct its predictions for each group, or retrain it with this column as a feature."


def rules_for_amounts(positive: bool) -> list[GapRule]:
    """`positive` amounts, such as prices and counts, may vary more as they grow."""
    if positive:
        total = Measure(
            catalogue.OBSERVED_EXPECTED,
            _predicted_total,
            _size_of_total,
            other_weights=_weight,
            grave=_far_off,
        )
        level = GapRule(total, "predicts too little", _CORRECT, fault_if_below="predicts too much")
    else:
        bias = Measure(catalogue.BIAS, _weight, _size_of_bias)
        level = GapRule(bias, "predicts too much", _CORRECT, fault_if_below="predicts too little")
    relative = Measure(_RELATIVE_ERROR, _predicted_total, _size_of_error, grave=_far_larger)
    error = GapRule(
        Measure(catalogue.MAE, _weight, _size_of_error, grave=None if positive else _far_larger),
        "makes larger errors",
        _RETRAIN,
        (relative,) if positive else (),
        grave_fault="makes far larger errors",
    )
    return [level, error]
