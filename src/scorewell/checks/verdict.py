"""Choose the metric to lead with, and say what it shows."""

from collections.abc import Mapping, Sequence

from scorewell.aliases import Array, Task
from scorewell.checks.classes import class_shares, rare_class
from scorewell.checks.sample_size import thin_findings
from scorewell.inference.intervals import estimates
from scorewell.inference.paired import Entrant, difference
from scorewell.metrics.catalogue import METRICS
from scorewell.metrics.definition import Metric
from scorewell.results.values import Estimate, Finding
from scorewell.summaries.bundle import Summaries
from scorewell.wording import number, title

_FAIR = ("accuracy", "balanced_accuracy", "mcc", "kappa")


def headline(summaries: Summaries, metrics: Sequence[Metric]) -> Metric:
    rows = summaries.rows
    return leading(rows.task, class_shares(summaries) if rows.classes else None, metrics)


def leading(task: Task, shares: Array | None, metrics: Sequence[Metric]) -> Metric:
    """The metric that suits the task and the classes' shares best, of those at hand."""
    if shares is None:
        order = ["rmse", "r2", "mae"]
    elif (shares > 0).sum() < 2:
        order = ["accuracy"]
    elif (rare := rare_class(shares)) is None:
        order = ["roc_auc", "accuracy"] if task == "binary" else ["accuracy", "roc_auc"]
    else:
        # Average precision is about the positive class, so it says little if that is the usual one.
        order = ["roc_auc"] if task == "binary" and rare == 0 else ["average_precision"]
        order += ["balanced_accuracy", "mcc", "f1", "f1_macro", "roc_auc"]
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


def judge(
    summaries: Summaries, metric: Metric, found: Mapping[str, Estimate], confidence: float
) -> tuple[str, list[Finding]]:
    """The verdict in one sentence, with the findings about the baseline and the number of rows."""
    name, estimate = title(metric.name), found[metric.name]
    thin = list(thin_findings(summaries, metric, found))
    if estimate.undefined:
        return f"The model cannot be judged by {name}, because {estimate.undefined}.", thin
    if estimate.baseline is None or metric.better == "zero":
        return f"The model's {name} is {estimate}.", thin
    if metric.summary in ("cells", "counts") and metric.name not in _FAIR:
        # A constant answer can make recall or F1 look good, so they cannot show skill.
        fair = METRICS["balanced_accuracy"]
        verdict, findings = judge(
            summaries, fair, {fair.name: estimates(fair, summaries, confidence)[0]}, confidence
        )
        findings = [finding for finding in findings if finding.code != "too-few-rows"]
        return f"{verdict} Its {name} is {estimate}.", [*findings, *thin]
    trivial = trivial_model(summaries, metric)
    evidence = f"its {name} is {estimate}, against {number(estimate.baseline)} for {trivial}"
    ahead = metric.merit(estimate.value - estimate.baseline) > 1e-12 * abs(estimate.baseline)
    if ahead and _beats_baseline(summaries, metric, estimate, confidence):
        return f"The model beats the baseline: {evidence}.", thin
    if ahead:
        verdict = f"The data cannot tell whether the model beats the baseline: {evidence}."
        advice = f"Its lead over {trivial} could be luck. Test on more rows before relying on it."
    else:
        verdict = f"The model is no better than the baseline: {evidence}."
        advice = (
            f"The model's {name} does not beat {trivial}. Check that predictions and true values "
            "are on the same rows, then revisit the features or the threshold."
        )
    finding = Finding("no-better-than-baseline", "warning" if ahead else "problem", advice)
    return verdict, [finding, *thin]


def _beats_baseline(
    summaries: Summaries, metric: Metric, estimate: Estimate, confidence: float
) -> bool:
    """A paired test against the trivial model, for a model whose value is the better one."""
    if metric.summary == "ranks":
        # Chance gives an AUC of a half on any rows, and AUC tests a ranking with the most power.
        area = estimates(METRICS["roc_auc"], summaries, confidence)[0]
        if area.low is None or area.low > 0.5:
            return area.low is not None
    if metric.summary in ("ranks", "sizes") or not isinstance(metric.baseline, str):
        ends = (estimate.low, estimate.high)
        return all(end is not None and metric.merit(end - estimate.baseline) > 0 for end in ends)  # type: ignore[operator]
    entrants = (Entrant.of(metric, s) for s in (summaries, summaries.trivial(metric.baseline)))
    p_value = difference(metric, next(entrants), next(entrants), confidence).p_value
    return p_value is not None and p_value < 1 - confidence
