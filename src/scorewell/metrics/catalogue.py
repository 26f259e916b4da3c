"""The metrics that have names."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from difflib import get_close_matches
from functools import partial
from math import inf
from typing import Any

from scorewell.aliases import Values
from scorewell.columns.rows import Rows
from scorewell.errors import InputError, listing, option
from scorewell.metrics import formulas, losses
from scorewell.metrics.definition import Metric
from scorewell.summaries.counts import Counts
from scorewell.wording import title

_share = partial(Metric, range=(0, 1))
_error = partial(Metric, better="lower", range=(0, inf))
_CLASSES = ("binary", "multiclass")


def _macro(formula: Callable[[Any], Values], summary: Any) -> Values:
    return formulas.class_mean(formula(summary))


def _weighted(formula: Callable[[Counts], Values], counts: Counts) -> Values:
    return formulas.class_mean(formula(counts), counts.actual)


def _median(sizes: Any) -> Values:
    return sizes.quantile(0.5)


def _averages() -> Iterator[Metric]:
    for name, formula in (
        ("precision", formulas.precision_of_present),
        ("recall", formulas.recall_of_present),
        ("f1", formulas.f_score),
    ):
        for average, averaged, meaning in (
            ("macro", partial(_macro, formula), "with every class counting the same"),
            ("weighted", partial(_weighted, formula), "with each class counting by its size"),
            ("micro", formulas.accuracy, "over all rows together, which equals accuracy"),
        ):
            yield _share(
                f"{name}_{average}", averaged, "counts", meaning=f"{title(name)} {meaning}"
            )


_ALL = (
    _share(
        "roc_auc",
        partial(_macro, formulas.roc_auc),
        "ranks",
        meaning="how often a positive row outscores a negative one",
        undefined="the true values are all of one class",
    ),
    _share(
        "average_precision",
        partial(_macro, formulas.average_precision),
        "ranks",
        meaning="precision, averaged over the thresholds at which each positive is found",
        undefined="there are no positive rows",
    ),
    _share("accuracy", formulas.accuracy, "counts", meaning="the share of rows that are right"),
    _share(
        "balanced_accuracy",
        formulas.balanced_accuracy,
        "counts",
        meaning="the share that is right in each class, averaged over the classes",
    ),
    _share(
        "precision",
        formulas.precision,
        meaning="the share of predicted positives that are real",
        undefined="no row is predicted positive",
    ),
    _share(
        "recall",
        formulas.recall,
        meaning="the share of real positives that are found",
        undefined="there are no positive rows",
    ),
    _share(
        "f1",
        formulas.f_score,
        meaning="the harmonic mean of precision and recall",
        undefined="no row is positive or predicted positive",
    ),
    _share(
        "specificity",
        formulas.specificity,
        meaning="the share of real negatives that are cleared",
        undefined="there are no negative rows",
    ),
    _share(
        "npv",
        formulas.npv,
        meaning="the share of predicted negatives that are real",
        undefined="no row is predicted negative",
    ),
    *_averages(),
    Metric(
        "mcc",
        formulas.mcc,
        "counts",
        range=(-1, 1),
        baseline=0,
        meaning="the correlation between true and predicted classes",
        undefined="the true or the predicted labels are all of one class",
    ),
    Metric(
        "kappa",
        formulas.kappa,
        "counts",
        range=(-1, 1),
        baseline=0,
        meaning="how much of the way from chance to perfect agreement the model gets",
        undefined="the true and the predicted labels are all of one class",
    ),
    Metric.from_loss(
        "log_loss",
        losses.log_loss,
        range=(0, inf),
        tasks=_CLASSES,
        meaning="the mean surprise at the true class; confident mistakes cost the most",
    ),
    Metric.from_loss(
        "brier",
        losses.brier,
        range=(0, 2),
        tasks=_CLASSES,
        meaning="the mean squared error of the probabilities",
    ),
    _error("rmse", formulas.rmse, "errors", meaning="the typical error, with large ones stressed"),
    _error("mae", formulas.mae, "errors", baseline="median", meaning="the mean size of an error"),
    Metric(
        "r2",
        formulas.r2,
        "errors",
        range=(-inf, 1),
        baseline=0,
        meaning="the share of the mean's squared error that the model removes; can be negative",
        undefined="the true values are all the same",
    ),
    Metric(
        "adjusted_r2",
        formulas.adjusted_r2,  # type: ignore[arg-type]  # `choose` supplies n_features.
        "errors",
        range=(-inf, 1),
        baseline=0,
        meaning="R², less what that many features would gain by luck on their training rows",
        undefined="the true values are all the same, or the rows are too few for the features",
    ),
    _error("mse", formulas.mse, "errors", meaning="the mean squared error"),
    Metric.from_loss(
        "mape",
        losses.relative_error,
        range=(0, inf),
        baseline="median",
        tasks=("regression",),
        meaning="the mean error as a fraction of the true value",
        undefined="a true value is zero",
    ),
    _error(
        "median_absolute_error",
        _median,
        "sizes",
        baseline="median",
        meaning="half of the errors are smaller than this",
    ),
    _error("max_error", formulas.max_error, "errors", meaning="the largest error"),
    Metric(
        "bias",
        formulas.bias,
        "errors",
        better="zero",
        baseline=0,
        meaning="the mean of predicted minus actual",
    ),
)

METRICS = {metric.name: metric for metric in _ALL}


def cost_metric(fp: float, fn: float) -> Metric:
    meaning = f"the mean cost of a row, at {fp:g} for a false alarm and {fn:g} for a miss"
    formula = partial(formulas.cost, fp=fp, fn=fn)
    return Metric("cost", formula, better="lower", range=(0, max(fp, fn)), meaning=meaning)


def named(wanted: "Sequence[str | Metric] | str | Metric | None") -> list[Metric] | None:
    """The metrics that the caller asks for, or None for all that apply."""
    if wanted is None:
        return None
    found: dict[str, Metric] = {}
    for item in [wanted] if isinstance(wanted, str) or not isinstance(wanted, Sequence) else wanted:
        if not isinstance(item, str | Metric):
            raise InputError(f"{item!r} is not a metric; pass a name or a scorewell.Metric")
        if isinstance(item, str) and item not in METRICS:
            close = [name for name in METRICS if item.lower() in name] or get_close_matches(
                item, METRICS
            )
            hint = f"did you mean {close[0]!r}?" if close else f"choose from {listing(METRICS, 40)}"
            raise InputError(f"there is no metric {item!r}; {hint}")
        metric = METRICS[item] if isinstance(item, str) else item
        if found.setdefault(metric.name, metric) != metric:
            raise InputError(f"two metrics are called {metric.name!r}; give each its own name")
    if not found:
        raise InputError(f"{option('metrics')} is empty; name a metric, or leave it out")
    return list(found.values())


def need_positive(wanted: Sequence[Metric] | None) -> bool:
    """Whether any of the metrics depends on which class is positive."""
    return wanted is None or any(metric.summary != "counts" for metric in wanted)


def choose(wanted: Sequence[Metric] | None, rows: Rows, n_features: int | None) -> list[Metric]:
    """The wanted metrics, fitted to the rows; by default, all that apply."""
    if n_features is not None and (n_features < 0 or rows.task != "regression"):
        raise InputError(f"{option('n_features')} is for regression, and must be 0 or more")
    chosen = []
    for metric in wanted or _ALL:
        lack = metric.lacks(rows)
        if metric is METRICS["adjusted_r2"] and not lack:
            lack = option("n_features") if n_features is None else None
            metric = replace(metric, formula=partial(metric.formula, n_features=n_features))  # type: ignore[call-arg]
        if metric is METRICS["brier"] and rows.task == "binary":
            metric = replace(metric, range=(0, 1))
        if wanted and lack:
            macro = f"{metric.name}_macro"
            cure = (
                f"try {macro!r}"
                if macro in METRICS and rows.task == "multiclass"
                else "leave it out"
            )
            raise InputError(f"{metric.name!r} needs {lack}; supply that, or {cure}")
        averaged = metric.name.endswith(("_macro", "_micro", "_weighted"))
        if wanted or not (lack or (averaged and rows.task == "binary")):
            chosen.append(metric)
    return chosen
