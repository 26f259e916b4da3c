"""Choose the metric to lead with, and say what it shows."""

from collections.abc import Sequence

from scorewell.diagnosis.classes import class_shares, rare_class
from scorewell.metrics.definition import Metric
from scorewell.results.values import Estimate, Finding
from scorewell.summaries.bundle import Summaries
from scorewell.wording import number, title


def headline(summaries: Summaries, metrics: Sequence[Metric]) -> Metric:
    """The metric that suits the data best, of those at hand."""
    rows = summaries.rows
    if not rows.classes:
        order = ["rmse", "r2", "mae"]
    elif (rare := rare_class(class_shares(summaries))) is None:
        order = ["roc_auc", "accuracy"] if rows.task == "binary" else ["accuracy", "roc_auc"]
    else:
        # Average precision is about the positive class, so it says little if that is the usual one.
        order = ["roc_auc"] if rows.task == "binary" and rare == 0 else ["average_precision"]
        order += ["balanced_accuracy", "mcc", "f1", "f1_macro", "roc_auc"]
    if rows.classes and (class_shares(summaries) > 0).sum() < 2:
        order = ["accuracy"]
    named = {metric.name: metric for metric in metrics}
    return next((named[name] for name in order if name in named), metrics[0])


def trivial_model(summaries: Summaries, metric: Metric) -> str:
    """The baseline in words."""
    rows = summaries.rows
    if not rows.classes:
        return f"always predicting the {'median' if metric.baseline == 'median' else 'mean'}"
    if metric.summary in ("ranks", "losses"):
        return "giving every row the same score"
    return f"always answering {rows.classes[class_shares(summaries).argmax()]!r}"


def judge(summaries: Summaries, metric: Metric, estimate: Estimate) -> tuple[str, list[Finding]]:
    """The verdict in one sentence, and a finding if the model does not beat the baseline."""
    name = title(metric.name)
    if estimate.undefined:
        return f"The model cannot be judged by {name}, because {estimate.undefined}.", []
    if estimate.baseline is None or metric.better == "zero":
        return f"The model's {name} is {estimate}.", []
    trivial = trivial_model(summaries, metric)
    evidence = f"its {name} is {estimate}, against {number(estimate.baseline)} for {trivial}"
    if metric.merit(estimate.value - estimate.baseline) > 1e-12 * abs(estimate.baseline):
        return f"The model beats the baseline: {evidence}.", []
    advice = (
        f"The model's {name} does not beat {trivial}. Check that predictions and true values "
        "are on the same rows, then revisit the features or the threshold."
    )
    finding = Finding("no-better-than-baseline", "problem", advice)
    return f"The model is no better than the baseline: {evidence}.", [finding]
