"""The usual metrics of classes and of amounts. Each task lists those that it offers."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from math import inf
from typing import Any

from scorewell.aliases import Values
from scorewell.inference import small_classes
from scorewell.inference.averages import DeLongOverClasses, OverClasses
from scorewell.inference.medians import MedianError
from scorewell.inference.methods import NoInterval, Proportion, ShareRight
from scorewell.metrics import formulas, losses
from scorewell.metrics.definition import Metric
from scorewell.metrics.risk_measures import AREA_ALLOWANCE, at_depth
from scorewell.summaries.base import Summaries
from scorewell.summaries.counts import Counts
from scorewell.summaries.of_losses import LossSums
from scorewell.summaries.of_scores import RANKS
from scorewell.wording import edge

_share = partial(Metric, range=(0, 1))
_error = partial(Metric, better="lower", range=(0, inf))
_agreement = partial(Metric, summary="counts", range=(-1, 1), baseline=0, shows_skill=True)
_explained = partial(Metric, summary="errors", range=(-inf, 1), baseline=0, squares_errors=True)


def _macro(formula: Callable[[Any], Values], summary: object) -> Values:
    return formulas.class_mean(formula(summary))


def _weighted(formula: Callable[[Counts], Values], counts: Counts) -> Values:
    return formulas.class_mean(formula(counts), counts.actual)


def _macro_method(formula: Callable[[Counts], Values]) -> OverClasses:
    return OverClasses(plausible=partial(small_classes.macro_average, formula))


def _plausible_roc_auc(summaries: Summaries) -> small_classes.Plausible:
    return small_classes.macro_roc_auc(formulas.roc_auc(summaries.total(RANKS)), summaries)


def _plausible_average_precision(summaries: Summaries) -> small_classes.Plausible:
    areas = formulas.average_precision(summaries.total(RANKS))
    return small_classes.macro_average_precision(areas, summaries)


ROC_AUC = _share(
    "roc_auc",
    partial(_macro, formulas.roc_auc),
    "ranks",
    heading="ROC AUC",
    meaning="how often a positive row outscores a negative one",
    undefined="the true values are all of one class",
    method=DeLongOverClasses(allowance=AREA_ALLOWANCE, plausible=_plausible_roc_auc),
)
AVERAGE_PRECISION = _share(
    "average_precision",
    partial(_macro, formulas.average_precision),
    "ranks",
    meaning="precision, averaged over the thresholds at which each positive is found",
    undefined="there are no positive rows",
    method=OverClasses(
        plausible=_plausible_average_precision,
        bias_in_folds=small_classes.average_precision_in_folds,
    ),
    stronger_test=ROC_AUC,
)
ACCURACY = _share(
    "accuracy",
    formulas.accuracy,
    "counts",
    meaning="the share of rows that are right",
    method=ShareRight(lambda c: (c.tp.sum(-1), c.fn.sum(-1))),
    shows_skill=True,
)
ERROR_RATE = _share(
    "error",
    formulas.error_rate,
    "counts",
    better="lower",
    method=Proportion(lambda c: (c.fn.sum(-1), c.tp.sum(-1))),
)
BALANCED_ACCURACY = _share(
    "balanced_accuracy",
    formulas.balanced_accuracy,
    "counts",
    meaning="the share that is right in each class, averaged over the classes",
    method=_macro_method(formulas.recall),
    shows_skill=True,
)
PRECISION = _share(
    "precision",
    formulas.precision,
    meaning="the share of predicted positives that are real",
    undefined="no row is predicted positive",
    method=Proportion(lambda c: (c.tp, c.fp)),
)
RECALL = _share(
    "recall",
    formulas.recall,
    meaning="the share of real positives that are found",
    undefined="there are no positive rows",
    method=Proportion(lambda c: (c.tp, c.fn)),
)
F1 = _share(
    "f1",
    formulas.f_score,
    heading="F1",
    meaning="the harmonic mean of precision and recall",
    undefined="no row is positive or predicted positive",
    # It rises with the Jaccard index, which is a proportion.
    method=Proportion(lambda c: (c.tp, c.fp + c.fn), lambda jaccard: 2 * jaccard / (1 + jaccard)),
)
SPECIFICITY = _share(
    "specificity",
    formulas.specificity,
    meaning="the share of real negatives that are cleared",
    undefined="there are no negative rows",
    method=Proportion(lambda c: (c.tn, c.fp)),
)
NPV = _share(
    "npv",
    formulas.npv,
    heading="NPV",
    meaning="the share of predicted negatives that are real",
    undefined="no row is predicted negative",
    method=Proportion(lambda c: (c.tn, c.fn)),
)
FALSE_POSITIVE_RATE = _share(
    "false_positive_rate",
    formulas.false_positive_rate,
    better="lower",
    meaning="the share of real negatives that are flagged",
    undefined=SPECIFICITY.undefined,
    method=Proportion(lambda c: (c.fp, c.tn)),
)
FALSE_NEGATIVE_RATE = _share(
    "false_negative_rate",
    formulas.false_negative_rate,
    better="lower",
    meaning="the share of real positives that are missed",
    undefined=RECALL.undefined,
    method=Proportion(lambda c: (c.fn, c.tp)),
)
SELECTION_RATE = _share(
    "selection_rate",
    formulas.selection_rate,
    better="neither",
    meaning="the share of rows that are flagged",
    method=Proportion(lambda c: (c.tp + c.fp, c.fn + c.tn)),
)


def _averages(base: Metric, formula: Callable[[Counts], Values]) -> tuple[Metric, Metric, Metric]:
    """The macro, weighted and micro averages. `formula` is NaN for a class with no true rows."""

    def average(kind: str, averaged: Callable[[Counts], Values], how: str) -> Metric:
        heading, meaning = f"{base.title} {kind}", f"{base.title} {how}"
        return _share(f"{base.name}_{kind}", averaged, "counts", heading=heading, meaning=meaning)

    micro = average("micro", formulas.accuracy, "over all rows together, which equals accuracy")
    macro = average("macro", partial(_macro, formula), "with every class counting the same")
    weighted = average(
        "weighted", partial(_weighted, formula), "with each class counting by its size"
    )
    by_size = OverClasses(plausible=partial(small_classes.weighted_average, base.formula))
    return (
        replace(macro, method=_macro_method(base.formula)),
        replace(weighted, method=by_size),
        replace(micro, method=ACCURACY.method),
    )


PRECISION_MACRO, *_OTHER_PRECISIONS = _averages(PRECISION, formulas.precision_of_present)
RECALL_MACRO, _RECALL_WEIGHTED, _RECALL_MICRO = _averages(RECALL, formulas.recall)
F1_MACRO, *_OTHER_F1S = _averages(F1, formulas.f1_of_present)
AVERAGES = (
    *(PRECISION_MACRO, *_OTHER_PRECISIONS),
    # Weighted recall equals accuracy, which small classes do not bias.
    *(RECALL_MACRO, replace(_RECALL_WEIGHTED, method=None), _RECALL_MICRO),
    *(F1_MACRO, *_OTHER_F1S),
)

MCC = _agreement(
    "mcc",
    formulas.mcc_with_strays,
    heading="MCC",
    meaning="the correlation between true and predicted classes",
    undefined="the true or the predicted labels are all of one class",
)
KAPPA = _agreement(
    "kappa",
    formulas.kappa,
    meaning="how much of the way from chance to perfect agreement the model gets",
    undefined="the true and the predicted labels are all of one class",
)
LOG_LOSS = Metric.from_loss(
    "log_loss",
    losses.log_loss,
    range=(0, inf),
    meaning="the mean surprise at the true class; confident mistakes cost the most",
    own_summary=LossSums(losses.log_loss, of_log_odds=losses.log_loss_of_odds),
)
BRIER = Metric.from_loss(
    "brier",
    losses.brier,
    range=(0, 2),
    heading="Brier score",
    meaning="the mean squared error of the probabilities",
)
BINARY_BRIER = replace(BRIER, range=(0, 1))

RMSE = _error(
    "rmse",
    formulas.rmse,
    "errors",
    heading="RMSE",
    meaning="the typical error, with large ones stressed",
    squares_errors=True,
)
MAE = _error(
    "mae",
    formulas.mae,
    "errors",
    baseline="median",
    heading="MAE",
    meaning="the mean size of an error",
)
R2 = _explained(
    "r2",
    formulas.r2,
    heading="R²",
    meaning="the share of the mean's squared error that the model removes; can be negative",
    undefined="the true values are all the same",
)


@cache
def adjusted_r2(n_features: int | None) -> Metric:
    return _explained(
        "adjusted_r2",
        partial(formulas.adjusted_r2, n_features=n_features or 0),
        heading="adjusted R²",
        meaning="R², less what that many features would gain by luck on their training rows",
        undefined="the true values are all the same, or the rows are too few for the features",
        needs_option="n_features" if n_features is None else None,
    )


MSE = _error(
    "mse",
    formulas.mse,
    "errors",
    heading="MSE",
    meaning="the mean squared error",
    squares_errors=True,
)
MAPE = Metric.from_loss(
    "mape",
    losses.relative_error,
    range=(0, inf),
    baseline="median",
    heading="MAPE",
    meaning="the mean error as a fraction of the true value",
    undefined="a true value is zero",
)
MEDIAN_ERROR = _error(
    "median_absolute_error",
    lambda sizes: sizes.quantile(0.5),
    "sizes",
    baseline="median",
    meaning="half of the errors are smaller than this",
    method=MedianError(),
)
MAX_ERROR = _error(
    "max_error",
    formulas.max_error,
    "errors",
    meaning="the largest error",
    method=NoInterval("new rows can always hold a larger error"),
)
BIAS = Metric(
    "bias",
    formulas.bias,
    "errors",
    better="zero",
    baseline=0,
    meaning="the mean of predicted minus actual",
)
OBSERVED_EXPECTED = Metric(
    "observed_expected",
    formulas.observed_expected,
    "errors",
    better=1,
    range=(0, inf),
    baseline=1,
    heading="observed/expected",
    meaning="the true total over the predicted one; above 1, the model predicts too little",
    undefined="the predicted total is not above zero, or the true one is below it",
)
BINARY_OBSERVED_EXPECTED = replace(
    OBSERVED_EXPECTED,
    formula=formulas.mean_loss,
    summary="losses",
    loss=losses.observed,
    per=losses.expected,
    undefined="every probability is zero",
)


def of_binary_family(name: str) -> Metric | None:
    return at_depth(name) or _f_beta(name)


@cache
def _f_beta(name: str) -> Metric | None:
    """`f2` or `f0.5`."""
    if not re.fullmatch(r"f(?!1$)\d*\.?\d+", name) or not (beta := float(name[1:])):
        return None
    return replace(
        F1,
        name=name,
        formula=partial(formulas.f_score, beta=beta),
        heading=name.upper(),
        meaning=f"like F1, with recall counting {beta:g} times as much as precision",
        method=None,
    )


def cost_metric(fp: float, fn: float) -> Metric:
    return Metric(
        "cost",
        partial(formulas.cost, fp=fp, fn=fn),
        better="lower",
        range=(0, max(fp, fn)),
        baseline="best constant",
        shows_skill=True,
        heading="cost per row",
        meaning=f"the mean cost of a row, at {edge(fp)} for a false alarm and {edge(fn)} for a "
        "miss; the baseline is the cheaper of flagging every row and none",
    )
