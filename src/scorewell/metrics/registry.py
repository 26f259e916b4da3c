"""Every metric's name. A task may have its own definition under a name, such as `accuracy`."""

from scorewell.metric_names import family_and_target
from scorewell.metrics import catalogue as usual
from scorewell.metrics.definition import Metric
from scorewell.metrics.deviances import OF_SKEWED_AMOUNTS
from scorewell.metrics.forecasts import OF_FORECASTS
from scorewell.metrics.grades import MEAN_GRADE
from scorewell.metrics.label_sets import HAMMING_LOSS
from scorewell.metrics.quantiles import PINBALL, WIS, of_quantile_family
from scorewell.metrics.ratings import WEIGHTED_KAPPA
from scorewell.metrics.risk_measures import OF_RISKS
from scorewell.metrics.targets import over_targets
from scorewell.metrics.top_classes import TOP_2_ACCURACY, top_k_named

_LISTED = (
    *(usual.ROC_AUC, usual.AVERAGE_PRECISION, usual.ACCURACY, usual.BALANCED_ACCURACY),
    *(usual.PRECISION, usual.RECALL, usual.F1, usual.SPECIFICITY, usual.NPV),
    *(usual.FALSE_POSITIVE_RATE, usual.FALSE_NEGATIVE_RATE, usual.SELECTION_RATE),
    *(*usual.AVERAGES, usual.MCC, usual.KAPPA, usual.LOG_LOSS, usual.BRIER),
    TOP_2_ACCURACY,
    HAMMING_LOSS,
    WEIGHTED_KAPPA,
    *OF_RISKS,
    *(usual.RMSE, usual.MAE, usual.R2, usual.adjusted_r2(None), usual.MSE, usual.MAPE),
    *(usual.MEDIAN_ERROR, usual.MAX_ERROR, usual.BIAS, usual.OBSERVED_EXPECTED),
    *OF_FORECASTS,
    *OF_SKEWED_AMOUNTS,
    MEAN_GRADE,
    *(PINBALL, WIS),
)
METRICS = {metric.name: metric for metric in _LISTED}


def _of_one_target(name: str) -> Metric | None:
    """Such as `mae[price]`."""
    family, target = family_and_target(name)
    return over_targets(METRICS[family], target) if target and family in METRICS else None


FAMILIES = (usual.of_binary_family, top_k_named, of_quantile_family, _of_one_target)
"""Each gives the metric for a name with a number in it, such as `lift@10%`, or else None."""


def named(name: str) -> Metric | None:
    """The metric with a usual name."""
    return METRICS.get(name) or next(filter(None, (family(name) for family in FAMILIES)), None)


def title(name: str) -> str:
    """How running text calls the metric that a result lists under `name`."""
    metric = (
        METRICS.get(name) or top_k_named(name) or _of_one_target(name) or of_quantile_family(name)
    )
    return metric.title if metric else name.replace("_", " ")
