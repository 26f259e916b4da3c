"""From paired differences to a leaderboard and a sentence."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from math import inf, isnan
from typing import Any

from scipy.special import ndtri

from scorewell.checks.gate import Bar
from scorewell.errors import listing
from scorewell.inference.paired import Test, holm
from scorewell.metrics.definition import Metric
from scorewell.results.comparison import Comparison, Difference
from scorewell.results.evaluation import Evaluation
from scorewell.results.values import Requirement
from scorewell.wording import number, roughly, title

POWER = 0.8


def differences(
    metric: Metric, names: Sequence[str], test: Callable[[str, str], Test]
) -> list[Difference]:
    """Every pair's difference, with Holm's correction across them."""
    tests = {pair: test(*pair) for pair in combinations(names, 2)}
    adjusted = holm(
        [1.0 if t.p_value is None else t.p_deciding or t.p_value for t in tests.values()]
    )
    return [
        Difference(
            a=a,
            b=b,
            metric=metric.name,
            p_adjusted=None if found.p_value is None else p_value,
            undefined=metric.undefined if isnan(found.value) else None,
            value=found.value,
            low=found.low,
            high=found.high,
            p_value=found.p_value,
            method=found.method,
        )
        for ((a, b), found), p_value in zip(tests.items(), adjusted, strict=True)
    ]


def rank(
    models: Mapping[str, Evaluation], metric: Metric, pairs: list[Difference], **fields: Any
) -> Comparison:
    def merit(name: str) -> float:
        value = models[name][metric.name].value
        return -inf if isnan(value) else float(metric.merit(value))

    order = sorted(models, key=merit, reverse=True)
    best = models[order[0]]
    beaten = {
        min(pair.a, pair.b, key=merit)
        for pair in pairs
        if pair.metric == metric.name
        and pair.p_adjusted is not None
        and pair.p_adjusted < 1 - best.confidence
    }
    contenders = [name for name in order if name not in beaten]
    result = Comparison(
        verdict="",
        task=best.task,
        rows=best.rows,
        confidence=best.confidence,
        metric=metric.name,
        models={name: models[name] for name in order},
        contenders=contenders,
        winner=contenders[0] if len(contenders) == 1 else None,
        differences=pairs,
        findings=[
            replace(finding, message=f"{name!r}: {finding.message}")
            for name in order
            for finding in models[name].findings
            if finding.severity == "problem" or (name == order[0] and finding.severity == "warning")
        ],
        **fields,
    )
    return _concluded(result, metric)


def _concluded(result: Comparison, metric: Metric) -> Comparison:
    leader, *rest = result.contenders[:2] if result.winner is None else result.models
    gap = result.difference(leader, rest[0])
    name, values = title(metric.name), [result.models[m][metric.name] for m in (leader, rest[0])]
    if gap.undefined:
        return replace(
            result,
            verdict=f"The models cannot be ranked by {name}: for {rest[0]!r}, {gap.undefined}.",
        )
    step = abs(gap.value)
    evidence = (
        f"{name} {number(values[0].value, step)} against {number(values[1].value, step)} for "
        f"{rest[0]!r}, a difference of {gap}"
    )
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
    reach = ndtri(1 - (1 - result.confidence) / 2 / pairs) + ndtri(POWER)
    return max(result.rows // 2, round(result.rows * ((reach * error / gap.value) ** 2 - 1)))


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
    bar = Bar(metric.name, *((">=", -margin) if metric.better == "higher" else ("<=", margin)))
    return [
        bar.check(
            result.difference(name, champion),
            f"{name!r} no worse than {champion!r} by over {margin:g}",
            f"the difference in {title(metric.name)}",
        )
        for name in result.models
        if name != champion
    ]
