"""The other names of metrics: common words, and scikit-learn's strings, functions and scorers."""

import inspect
import re
from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import Any

from scorewell.aliases import Label
from scorewell.errors import InputError, option

_FUNCTIONS = {
    "accuracy_score": "accuracy",
    "adjusted_r2_score": "adjusted_r2",
    "average_precision_score": "average_precision",
    "balanced_accuracy_score": "balanced_accuracy",
    "brier_score_loss": "brier",
    "cohen_kappa_score": "kappa",
    "f1_score": "f1",
    "hamming_loss": "hamming_loss",
    "log_loss": "log_loss",
    "matthews_corrcoef": "mcc",
    "max_error": "max_error",
    "mean_absolute_error": "mae",
    "mean_absolute_percentage_error": "mape",
    "mean_gamma_deviance": "gamma_deviance",
    "mean_pinball_loss": "pinball",
    "mean_poisson_deviance": "poisson_deviance",
    "mean_squared_error": "mse",
    "mean_tweedie_deviance": "tweedie_deviance",
    "median_absolute_error": "median_absolute_error",
    "npv_score": "npv",
    "precision_score": "precision",
    "r2_score": "r2",
    "recall_score": "recall",
    "roc_auc_score": "roc_auc",
    "root_mean_squared_error": "rmse",
    "root_mean_squared_log_error": "rmsle",
    "specificity_score": "specificity",
    "top_k_accuracy_score": "top_2_accuracy",
}
_NEGATED = {
    "neg_brier_score": "brier",
    "neg_log_loss": "log_loss",
    "neg_max_error": "max_error",
    "neg_mean_absolute_error": "mae",
    "neg_mean_absolute_percentage_error": "mape",
    "neg_mean_gamma_deviance": "gamma_deviance",
    "neg_mean_pinball_loss": "pinball",
    "neg_mean_poisson_deviance": "poisson_deviance",
    "neg_mean_squared_error": "mse",
    "neg_mean_tweedie_deviance": "tweedie_deviance",
    "neg_median_absolute_error": "median_absolute_error",
    "neg_root_mean_squared_error": "rmse",
    "neg_root_mean_squared_log_error": "rmsle",
}
"""scikit-learn's scoring strings for minus a metric."""
_LOSSES = {*_NEGATED.values(), "hamming_loss"}
_WORDS = {
    "roc_auc": ("auc", "auroc", "auc_roc", "roc_auc_ovr", "c_statistic"),
    "average_precision": ("ap", "pr_auc", "auprc"),
    "top_2_accuracy": ("top_k_accuracy",),
    "accuracy": ("acc", "subset_accuracy"),
    "hamming_loss": ("hamming", "hamming_distance"),
    "precision": ("ppv", "positive_predictive_value"),
    "recall": ("sensitivity", "tpr", "true_positive_rate"),
    "specificity": ("tnr", "true_negative_rate"),
    "npv": ("negative_predictive_value",),
    "false_positive_rate": ("fpr",),
    "false_negative_rate": ("fnr", "miss_rate"),
    "f1_macro": ("macro_f1",),
    "f1_micro": ("micro_f1",),
    "f1_weighted": ("weighted_f1",),
    "kappa": ("cohen_kappa",),
    "weighted_kappa": ("qwk", "quadratic_kappa", "quadratic_weighted_kappa"),
    "log_loss": ("logloss", "cross_entropy"),
    "brier": ("brier_score",),
    "r2": ("r_squared",),
    "pinball": ("pinball_loss", "quantile_loss", "quantile_score"),
    "wis": ("weighted_interval_score",),
    "gini": ("gini_coefficient", "accuracy_ratio", "somers_d"),
    "ks": ("ks_statistic", "kolmogorov_smirnov"),
    "calibration_intercept": ("calibration_in_the_large",),
    "calibration_error": ("ece", "expected_calibration_error"),
}
OTHER_NAMES = {word: name for name, words in _WORDS.items() for word in words}
OTHER_NAMES |= _FUNCTIONS | _NEGATED

_ONE_AGAINST_REST = "'roc_auc' is the plain mean of each class against the rest"
_NEAREST = {
    "roc_auc_ovo": f"{_ONE_AGAINST_REST}, and equals it only for two classes",
    "roc_auc_ovo_weighted": f"{_ONE_AGAINST_REST}, and equals it only for two classes",
    "roc_auc_ovr_weighted": f"{_ONE_AGAINST_REST}, and equals it only for two classes",
    "explained_variance": "'r2' equals it only if the errors have a mean of zero",
    "d2_absolute_error_score": "'relative_mae' is one minus it",
    "d2_brier_score": "'brier' ranks models as it does",
    "d2_log_loss_score": "'log_loss' ranks models as it does",
    "d2_pinball_score": "'pinball' ranks models as it does",
    "d2_tweedie_score": "'tweedie_deviance' ranks models as it does with a power of 1.5",
    "mean_squared_log_error": "'rmsle' is its square root",
    "neg_mean_squared_log_error": "'rmsle' is the square root of minus it",
    "jaccard": "'f1' ranks models as it does",
}
"""Advice for scoring strings that are easily taken for one of our metrics, but differ from it."""

_AVERAGED = ("precision", "recall", "f1")
_AVERAGES = ("macro", "micro", "weighted")
_BY_POWER = {0: "mse", 1: "poisson_deviance", 1.5: "tweedie_deviance", 2: "gamma_deviance"}
"""What `mean_tweedie_deviance` is at each power. Its default is 0."""
_HARMLESS = (("zero_division", 0), ("multi_class", "ovr"))
"""Arguments that are not a function's defaults, but say what our metric does anyway."""
_RESPONSES = {
    "roc_auc": ("predict_proba", "decision_function"),
    "average_precision": ("predict_proba", "decision_function"),
    "log_loss": ("predict_proba",),
    "brier": ("predict_proba",),
}
"""What a scorer must ask of the model for these metrics. The others take `predict`."""
_OWN_METRIC = "pass a metric's name, or define your own with scorewell.Metric"


def usual_name(name: str, own: Collection[str] = ()) -> str:
    """What results call a metric. A name among the caller's `own` stays as it is."""
    if name in own:
        return name
    family, target = family_and_target(name)
    if target:
        return f"{usual_name(family)}[{target}]"
    family, at, depth = name.casefold().partition("@")
    if at:
        family, depth = family.strip(), re.sub(r"[\s_]|\.0*(?=\s*%)", "", depth)
    if top := re.fullmatch(r"top[_-]?(\d+)(?:_acc|_accuracy)?", family):
        family = f"top_{top[1]}_accuracy"
    return OTHER_NAMES.get(family, family) + at + depth


def family_and_target(name: str) -> tuple[str, str | None]:
    """`mae` and `price` for `mae[price]`."""
    found = re.fullmatch(r"(\w+)\[(.+)\]", name)
    return (found[1], found[2]) if found else (name, None)


def is_negated(name: str) -> bool:
    """Whether the name is that of minus its metric, as `neg_log_loss` is."""
    return name.casefold() in _NEGATED


def nearest_advice(name: str) -> str | None:
    return _NEAREST.get(name)


def name_for(wanted: object, own: Collection[str] = (), positive: Label | None = None) -> str:
    """The usual name for a name, a function or a scorer. `positive` is the caller's option."""
    if isinstance(wanted, str):
        return usual_name(wanted, own)
    if hasattr(wanted, "_score_func"):
        return _of_scorer(wanted, positive)
    return _of_function(wanted, {}, positive)


def _of_scorer(scorer: Any, positive: Label | None) -> str:
    name = _of_function(scorer._score_func, scorer._kwargs, positive)
    is_loss = name.rstrip("_.0123456789") in _LOSSES
    if is_loss != (scorer._sign < 0):
        raise InputError(
            f"{scorer!r} takes a worse {name} for a better one; make it with "
            f"greater_is_better={not is_loss}, or pass {name!r}"
        )
    asked, suitable = scorer._response_method, _RESPONSES.get(name, ("predict",))
    if name.startswith("top_"):
        suitable = _RESPONSES["roc_auc"]
    if not set([asked] if isinstance(asked, str) else asked) <= set(suitable):
        raise InputError(
            f"{scorer!r} is not {name}, which is computed from {suitable[0]}; make it with "
            f"response_method={suitable[0]!r}, or pass {name!r}"
        )
    return name


def _of_function(function: Any, arguments: Mapping[str, Any], positive: Label | None) -> str:
    if isinstance(function, partial) and not function.args:
        return _of_function(function.func, {**function.keywords, **arguments}, positive)
    module = getattr(function, "__module__", None) or ""
    ours = inspect.isfunction(function) and module.startswith(
        ("sklearn.metrics.", "scorewell.metrics.")
    )
    if not ours:
        raise InputError(f"{function!r} is not a metric; {_OWN_METRIC}")
    name, others = _FUNCTIONS.get(function.__name__), dict(arguments)
    if function.__name__ == "fbeta_score" and "beta" in others:
        name = f"f{others.pop('beta'):g}"
    if name is None:
        raise InputError(f"the function {function.__name__} has no counterpart here; {_OWN_METRIC}")
    if function.__name__ == "top_k_accuracy_score":
        name = f"top_{others.pop('k', 2)}_accuracy"
    if name in _AVERAGED and others.get("average") in _AVERAGES:
        name = f"{name}_{others.pop('average')}"
        others.pop("pos_label", None)  # An average has no positive class.
    if function.__name__ == "mean_tweedie_deviance" and others.get("power", 0) in _BY_POWER:
        name = _BY_POWER[others.pop("power", 0)]
    if function.__name__ == "cohen_kappa_score" and others.get("weights") == "quadratic":
        name = "weighted_kappa"
        del others["weights"]
    if function.__name__ == "mean_pinball_loss" and "alpha" in others:
        name = f"pinball_{100 * others.pop('alpha'):g}"
    label = others.pop("pos_label", None)
    if label is not None and label != (1 if positive is None else positive):
        raise InputError(
            f"{function.__name__} has pos_label={label!r}; pass {option('positive', label)} too, "
            "as all metrics share one positive class"
        )
    _refuse_changes(function, others, name)
    return name


def _refuse_changes(function: Callable[..., Any], arguments: Mapping[str, Any], name: str) -> None:
    """Refuse any argument that could give the function another value than the metric's."""
    parameters = inspect.signature(function).parameters
    defaults = [(key, parameter.default) for key, parameter in parameters.items()]
    for key, value in arguments.items():
        plain = isinstance(value, str | int | float | None)
        if not (plain and (key, value) in (*defaults, *_HARMLESS)):
            raise InputError(
                f"{function.__name__} with {key}={value!r} is not {name!r}, and has no "
                f"counterpart here; {_OWN_METRIC}"
            )
