"""What must hold for every metric. A new metric needs one row in `ORACLES`."""

from functools import partial

import numpy as np
import pytest
from hypothesis import given
from sklearn import metrics as sk

import scorewell as sw
from scorewell.metrics.registry import METRICS
from scorewell.metrics.risk_measures import OF_RISKS
from scorewell.summaries.base import SumsByUnit
from scorewell.summaries.batch import Batch
from scorewell.summaries.sampling import Sampling
from scorewell.summaries.segments import Layout
from scorewell.tasks.choosing_metrics import usual_metrics
from scorewell.tasks.regression import Regression
from tests.problems import LEVELS, TASKS, problem, problems, rows_of, take, values


def bias(truth, pred, sample_weight):
    return np.average(pred - truth, weights=sample_weight)


def adjusted_r2(truth, pred, sample_weight):
    rows = len(truth)
    return 1 - (1 - sk.r2_score(truth, pred, sample_weight=sample_weight)) * (rows - 1) / (rows - 3)


def relative_mae(truth, pred, sample_weight):
    return 1 - sk.d2_absolute_error_score(truth, pred, sample_weight=sample_weight)


def wape(truth, pred, sample_weight):
    size = np.average(np.abs(truth), weights=sample_weight)
    return sk.mean_absolute_error(truth, pred, sample_weight=sample_weight) / size


def smape(truth, pred, sample_weight):
    return np.average(abs(truth - pred) / ((abs(truth) + abs(pred)) / 2), weights=sample_weight)


def observed_expected(truth, pred, sample_weight):
    observed, expected = (np.average(each, weights=sample_weight) for each in (truth, pred))
    return observed / expected if observed >= 0 and expected > 0 else np.nan


def pinball(truth, pred, sample_weight):
    loss = partial(sk.mean_pinball_loss, truth, sample_weight=sample_weight)
    return np.mean([loss(each, alpha=level) for each, level in zip(pred.T, LEVELS, strict=True)])


def coverage(truth, pred, sample_weight):
    return np.average((pred[:, 0] <= truth) & (truth <= pred[:, 2]), weights=sample_weight)


ORACLES = {
    "accuracy": sk.accuracy_score,
    "balanced_accuracy": sk.balanced_accuracy_score,
    "precision": sk.precision_score,
    "recall": sk.recall_score,
    "specificity": partial(sk.recall_score, pos_label=0),
    "npv": partial(sk.precision_score, pos_label=0),
    "false_positive_rate": lambda *given, **weights: 1 - ORACLES["specificity"](*given, **weights),
    "false_negative_rate": lambda *given, **weights: 1 - sk.recall_score(*given, **weights),
    "f1": sk.f1_score,
    "hamming_loss": sk.hamming_loss,
    "mcc": sk.matthews_corrcoef,
    "kappa": sk.cohen_kappa_score,
    "weighted_kappa": partial(sk.cohen_kappa_score, weights="quadratic"),
    "roc_auc": partial(sk.roc_auc_score, multi_class="ovr"),
    "average_precision": sk.average_precision_score,
    "log_loss": sk.log_loss,
    "brier": sk.brier_score_loss,
    "top_2_accuracy": sk.top_k_accuracy_score,
    **{
        f"{name}_{average}": partial(getattr(sk, f"{name}_score"), average=average)
        for name in ("precision", "recall", "f1")
        for average in ("macro", "micro", "weighted")
    },
    "r2": sk.r2_score,
    "adjusted_r2": adjusted_r2,
    "mae": sk.mean_absolute_error,
    "mse": sk.mean_squared_error,
    "rmse": sk.root_mean_squared_error,
    "mape": sk.mean_absolute_percentage_error,
    "median_absolute_error": sk.median_absolute_error,
    "max_error": lambda truth, pred, sample_weight: sk.max_error(truth, pred),
    "bias": bias,
    "observed_expected": observed_expected,
    "selection_rate": lambda truth, pred, sample_weight: np.average(pred, weights=sample_weight),
    "relative_mae": relative_mae,
    "wape": wape,
    "smape": smape,
    "rmsle": sk.root_mean_squared_log_error,
    "poisson_deviance": sk.mean_poisson_deviance,
    "gamma_deviance": sk.mean_gamma_deviance,
    "tweedie_deviance": partial(sk.mean_tweedie_deviance, power=1.5),
    "mean_grade": lambda _, grades, sample_weight: np.average(grades, weights=sample_weight),
    "pinball": pinball,
    "wis": lambda *given, **weights: 2 * pinball(*given, **weights),
    "coverage_80": coverage,
    "width_80": lambda _, pred, sample_weight: np.average(pred @ [-1, 0, 1], weights=sample_weight),
}
SCORED = ("roc_auc", "average_precision", "log_loss", "brier", "top_2_accuracy")
WITH_QUANTILES = (*TASKS, "multilabel", "ordinal", "quantile")
EVERY_TASK = (*WITH_QUANTILES, "multioutput", "graded")
close = partial(pytest.approx, rel=1e-10, abs=1e-12)


def evaluate(arguments):
    if arguments["task"] == "multiclass":
        return sw.evaluate(**arguments, require="top_2_accuracy>=0.5")
    if arguments["task"] != "regression":
        return sw.evaluate(**arguments)
    every = [metric.name for metric in (*Regression.usual_metrics, *Regression.other_metrics)]
    return sw.evaluate(**arguments, n_features=2, metrics=every)


def oracle(name, arguments):
    scored = name in SCORED or (name == "observed_expected" and arguments["task"] == "binary")
    given = arguments.get("grade", arguments.get("y_score" if scored else "y_pred"))
    return ORACLES[name](arguments["y_true"], given, sample_weight=arguments.get("sample_weight"))


def test_every_metric_has_an_oracle_and_is_reached():
    """Those of risk models have theirs in `test_risk_measures.py`."""
    reached = {name for task in EVERY_TASK for name in evaluate(problem(task, 30, 0))}
    listed = set(METRICS) - {metric.name for metric in OF_RISKS}
    assert set(ORACLES) == listed | {"coverage_80", "width_80"} == reached


@given(problems(["regression"]))
def test_mean_grade_is_a_weighted_mean_in_any_order_and_in_any_group(arguments):
    grades, weight = arguments["y_true"], arguments.get("sample_weight")
    given, first = {"grade": grades, "sample_weight": weight}, np.arange(len(grades)) < 3
    whole = sw.evaluate(**take(given | {"by": first}, slice(None, None, -1)))
    found = whole["mean_grade"]
    assert found.value == close(np.average(grades, weights=weight))
    assert 0 <= found.low < found.value < found.high <= 100
    assert values(whole.group("by", True)) == close(values(sw.evaluate(**take(given, first))))


@given(problems(EVERY_TASK))
def test_agrees_with_scikit_learn(arguments):
    found = values(evaluate(arguments))
    assert found == close({name: oracle(name, arguments) for name in found})


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("task", TASKS)
def test_agrees_on_enough_rows_to_use_threads(task, weighted):
    arguments = problem(task, 600_001, 3, weighted, ties=weighted)
    found = values(evaluate(arguments))
    names = [name for name in found if not name.endswith(("_micro", "_weighted"))]
    assert [found[name] for name in names] == close([oracle(name, arguments) for name in names])


@pytest.mark.filterwarnings("ignore")
@given(problems(TASKS))
def test_baseline_is_the_score_of_a_trivial_model(arguments):
    truth, weight = arguments["y_true"], arguments.get("sample_weight")
    for name, estimate in evaluate(arguments).metrics.items():
        if arguments["task"] != "regression":
            rates = np.bincount(truth, weight) / np.bincount(truth, weight).sum()
            pred, score = rates.argmax(), rates[1] if len(rates) == 2 else rates
            if METRICS[name].baseline == "median":
                pred = rates.cumsum().searchsorted(0.5)
        elif METRICS[name].baseline == "median" or name == "relative_mae":
            pred = score = sk.median_absolute_error(truth, 0 * truth, sample_weight=weight)
        elif name == "rmsle":
            pred = score = np.expm1(np.average(np.log1p(truth), weights=weight))
        else:
            pred = score = np.average(truth, weights=weight)
        trivial = {
            "y_pred": np.array([pred] * len(truth)),
            "y_score": np.array([score] * len(truth)),
        }
        if estimate.baseline is None:
            assert name == ("npv" if pred else "precision")
        else:
            expected = oracle(name.removeprefix("adjusted_"), arguments | trivial)
            assert estimate.baseline == close(expected), name


def length(arguments):
    return len(arguments.get("grade", arguments["y_true"]))


@given(problems(EVERY_TASK))
def test_row_order_does_not_matter(arguments):
    order = np.random.default_rng(0).permutation(length(arguments))
    assert values(evaluate(take(arguments, order))) == close(values(evaluate(arguments)))


@given(problems(["binary", "multiclass"]))
def test_names_of_labels_do_not_matter(arguments):
    names = np.array(["z", "m", "a", "q", "b"])[: arguments["y_true"].max() + 1]
    renamed = arguments | {key: names[arguments[key]] for key in ("y_true", "y_pred")}
    renamed |= {"positive": "m"} if arguments["task"] == "binary" else {"labels": names}
    assert values(evaluate(renamed)) == close(values(evaluate(arguments)))


@given(problems(EVERY_TASK, weighted=False))
def test_whole_weights_equal_repeated_rows(arguments):
    rows = length(arguments)
    weight = np.random.default_rng(rows).integers(0, 4, rows)
    weight[:5] = weight[-5:] = 2
    repeated = take(arguments, np.repeat(np.arange(rows), weight))
    # Adjusted R² is left out: a sampling weight adds no degrees of freedom.
    assert values(sw.evaluate(**arguments, sample_weight=weight)) == close(
        values(sw.evaluate(**repeated))
    )


def summaries_of(arguments, edges=None, groups=1):
    given = (arguments.get(key) for key in ("y_true", "y_pred", "y_score", "sample_weight"))
    rows = rows_of(arguments["task"], *given)
    return Batch(rows, Layout(np.array(edges or [0, len(rows)]), groups), Sampling())


@given(problems())
def test_the_sums_of_any_split_merge_into_the_whole(arguments):
    whole = summaries_of(arguments)
    cut = 1 + int(arguments["y_pred"].sum()) % (len(whole) - 1)
    parts = [summaries_of(take(arguments, part)) for part in (slice(cut), slice(cut, None))]
    for metric in usual_metrics(whole.task):
        if isinstance(metric.source, SumsByUnit):
            merged = metric.source.merge(*(part[metric.source] for part in parts)).pooled(1)
            assert metric.apply(merged) == close(metric.values(whole), nan_ok=True), metric.name


@given(problems(WITH_QUANTILES))
def test_a_slice_equals_a_filter(arguments):
    rows = len(arguments["y_true"])
    grouped = summaries_of(arguments, [0, 1, rows // 2, rows // 2, rows], groups=2)
    for group, part in enumerate((slice(rows // 2), slice(rows // 2, None))):
        alone = summaries_of(take(arguments, part))
        for metric in usual_metrics(alone.task):
            for read in (metric.values, metric.baselines):
                assert read(grouped)[group] == close(read(alone)[0], nan_ok=True), metric.name


@given(problems(["multioutput", "graded"]))
def test_a_group_equals_a_filter(arguments):
    first = np.arange(length(arguments)) < length(arguments) // 2
    grouped = sw.evaluate(**arguments, by={"first": first}).group("first", True)
    assert values(grouped) == close(values(sw.evaluate(**take(arguments, first))))


@given(problems())
def test_range_and_direction_are_as_declared(arguments):
    truth = arguments["y_true"]
    perfect = arguments | {"y_pred": truth}
    if "y_score" in arguments:
        perfect["y_score"] = truth * 1.0 if truth.max() == 1 else np.eye(truth.max() + 1)[truth]
    best = values(evaluate(perfect))
    for name, value in values(evaluate(arguments)).items():
        metric = METRICS[name]
        if metric.better == "neither":
            continue
        assert metric.range[0] <= value <= metric.range[1]
        assert metric.merit(best[name]) >= metric.merit(value)
        assert best[name] == close(1 if metric.better == "higher" else metric.ideal or 0)
