"""From paired differences to a leaderboard and a sentence."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from math import inf, isnan
from typing import TypeVar

from scipy.special import ndtri

from scorewell.checks.gate import Criterion
from scorewell.errors import InputError, listing, option
from scorewell.inference.methods import PairedTest
from scorewell.inference.paired import holm
from scorewell.metrics.definition import Metric
from scorewell.results.comparison import Comparison, Difference
from scorewell.results.evaluation import Evaluation
from scorewell.results.values import Finding, Requirement
from scorewell.schema.options import Options
from scorewell.tasks.base import Task
from scorewell.wording import number, roughly

POWER = 0.8
"""The chance of settling a tie that `rows_needed` is worked out for."""

Model = TypeVar("Model")


def shared_metrics(tasks: Sequence[Task], options: Options) -> list[Metric]:
    """Those that every model has."""
    first, *others = (options.metrics_for(task) for task in tasks)
    shared = [metric for metric in first if all(metric in metrics for metrics in others)]
    if not shared:
        raise InputError(
            f"the models have no metric in common; pass {option('threshold')} for the scores"
        )
    return shared


def differences(
    metric: Metric, models: Mapping[str, Model], test: Callable[[Model, Model], PairedTest]
) -> list[Difference]:
    """Every pair's difference, with Holm's correction across them."""
    tests = {(a, b): test(models[a], models[b]) for a, b in combinations(models, 2)}
    deciding = [1.0 if t.p_value is None else t.p_deciding or t.p_value for t in tests.values()]
    return [
        Difference(
            a=a,
            b=b,
            metric=metric.name,
            value=found.value,
            low=found.low,
            high=found.high,
            method=found.method,
            p_value=found.p_value,
            p_adjusted=None if found.p_value is None else adjusted,
            undefined=metric.undefined if isnan(found.value) else None,
        )
        for ((a, b), found), adjusted in zip(tests.items(), holm(deciding), strict=True)
    ]


def rank(models: Mapping[str, Evaluation], metric: Metric, pairs: list[Difference]) -> Comparison:
    def merit(name: str) -> float:
        value = models[name][metric.name].value
        return -inf if isnan(value) else float(metric.merit(value))

    ranked = {name: models[name] for name in sorted(models, key=merit, reverse=True)}
    best = next(iter(ranked.values()))
    beaten = {
        min(pair.a, pair.b, key=merit)
        for pair in pairs
        if pair.metric == metric.name
        and pair.p_adjusted is not None
        and pair.p_adjusted < 1 - best.confidence
    }
    contenders = [name for name in ranked if name not in beaten]
    result = Comparison(
        verdict="",
        task=best.task,
        rows=best.rows,
        confidence=best.confidence,
        metric=metric.name,
        models=ranked,
        contenders=contenders,
        winner=contenders[0] if len(contenders) == 1 else None,
        differences=pairs,
        findings=_findings(ranked),
    )
    return _concluded(result, metric)


def _findings(ranked: Mapping[str, Evaluation]) -> list[Finding]:
    """Every model's problems, and the leader's warnings too."""
    findings = []
    for place, (name, model) in enumerate(ranked.items()):
        shown = ("problem", "warning") if place == 0 else ("problem",)
        findings += [
            replace(finding, message=f"{name!r}: {finding.message}")
            for finding in model.findings
            if finding.severity in shown
        ]
    return findings


def _concluded(result: Comparison, metric: Metric) -> Comparison:
    leader, rival, *_ = result.models if result.winner else result.contenders
    gap = result.difference(leader, rival)
    if gap.undefined:
        reason = f"for {rival!r}, {gap.undefined}"
        return replace(result, verdict=f"The models cannot be ranked by {metric.title}: {reason}.")
    ahead, behind = (
        number(result.models[name][metric.name].value, abs(gap.value)) for name in (leader, rival)
    )
    evidence = f"{metric.title} {ahead} against {behind} for {rival!r}, a difference of {gap}"
    if result.winner:
        return replace(result, verdict=f"{leader!r} wins, with {evidence}.")
    verdict = f"The data cannot tell which model is best: {leader!r} has {evidence}."
    if len(result.models) > 2:
        verdict += f" Still in contention: {listing(result.contenders)}."
    if metric.better == "zero":
        return replace(result, verdict=f"{verdict} They are judged by its size, whatever its sign.")
    more = _rows_needed(result, gap)
    if more is None:
        return replace(result, verdict=verdict)
    advice = f"About {roughly(more)} more rows would settle it, if the gap is real."
    return replace(result, verdict=f"{verdict} {advice}", rows_needed=more)


def _rows_needed(result: Comparison, gap: Difference) -> int | None:
    if gap.low is None or gap.high is None or abs(gap.value) <= 1e-6 * (gap.high - gap.low):
        return None
    error = (gap.high - gap.low) / 2 / ndtri(0.5 + result.confidence / 2)
    pairs = len(result.models) * (len(result.models) - 1) / 2
    errors_needed = ndtri(1 - (1 - result.confidence) / 2 / pairs) + ndtri(POWER)
    growth = (errors_needed * error / gap.value) ** 2
    return max(result.rows // 2, round(result.rows * (growth - 1)))


def requirements_of(
    models: Mapping[str, Evaluation], exempt: str | None = None
) -> list[Requirement]:
    """The models' own requirements, each led by its model's name."""
    return [
        replace(requirement, text=f"{name!r} {requirement.text}")
        for name, model in models.items()
        if name != exempt
        for requirement in model.requirements
    ]


def no_worse(result: Comparison, metric: Metric, champion: str, margin: float) -> list[Requirement]:
    """That each challenger is no worse than the champion by more than the margin."""
    if metric.better == "zero":
        raise InputError(
            f"{option('margin')} does not apply to {metric.name!r}; choose another metric"
        )
    criterion = Criterion(metric.name, "<=", margin)
    if metric.better == "higher":
        criterion = Criterion(metric.name, ">=", -margin)
    return [
        criterion.check(
            result.difference(name, champion),
            f"{name!r} no worse than {champion!r} by over {margin:g}",
            f"the difference in {metric.title}",
        )
        for name in result.models
        if name != champion
    ]
