"""Is a model that wins overall, or that challenges the champion, worse in some group?"""

from collections.abc import Mapping
from dataclasses import replace
from math import isfinite, isnan

from scorewell.checks.base import gravest_first
from scorewell.checks.of_verbs import FAILS_IN_A_GROUP, LOSES_IN_A_GROUP
from scorewell.engine.predictions import Predictions
from scorewell.errors import plural
from scorewell.inference.paired import differences_by_group
from scorewell.metrics.definition import Metric
from scorewell.results.comparison import Comparison
from scorewell.results.groups import GroupDifference, and_more_groups, where
from scorewell.results.values import Requirement
from scorewell.verbs.comparison.ranking import problems_of
from scorewell.wording import edge, number

LEAST_LOSS = 0.01
"""For a winner: of a score that runs up to 1, or as a part of an error. A gate has its margin."""


def with_groups(
    result: Comparison,
    models: Mapping[str, Predictions],
    metric: Metric,
    champion: str | None = None,
    margin: float = 0.0,
) -> Comparison:
    """Add each challenger minus the champion in each group, and the leader minus each rival."""
    leader = next(iter(result.models))
    if not models[leader].settled.schema.groupings:
        return result
    gated = []
    if champion is not None:
        gated = [(name, champion) for name in result.models if name != champion]
    led = [(leader, name) for name in result.models if name not in (leader, champion)]
    by_pair = {pair: _differences(result, metric, models, *pair) for pair in (*gated, *led)}
    failures = [worse for pair in gated if (worse := _worse(by_pair[pair], metric, margin))]
    losses = []
    for pair in led if result.winner else ():
        worse = [gap for gap in _worse(by_pair[pair], metric, 0) if _matters(result, metric, gap)]
        losses += [worse] if worse else []

    problems, warnings, requirements = [], [], []
    for worse in failures:
        a, b, facts = worse[0].a, worse[0].b, _facts(result, metric, worse)
        advice = f"Keep {b!r} until {a!r} is mended there."
        problems.append(FAILS_IN_A_GROUP.finding(f"{facts} {advice}", worse[0].column))
        text = f"{a!r} no worse than {b!r} by over {edge(margin)} in any group"
        others = f", and in {plural(len(worse) - 1, 'other group')}" if worse[1:] else ""
        place = where(worse[0].column, worse[0].group)
        requirements.append(Requirement(text, "falls-short", f"It is worse {place}{others}."))
    for worse in losses:
        advice = f"Weigh that loss against the gain before choosing {leader!r}."
        message = f"{_facts(result, metric, worse)} {advice}"
        warnings.append(LOSES_IN_A_GROUP.finding(message, worse[0].column))
    opening = "It is also" if problems_of(result.models[leader]) else "But it is"
    reservations = [
        f"{opening} clearly worse than {gap.b!r} {where(gap.column, gap.group)}."
        for gap, *_ in (*failures, *losses)
        if gap.a == result.winner
    ]
    shown = [*gated, *(() if leader == champion else led)]  # Not the same pair both ways round.
    return replace(
        result,
        verdict=" ".join([result.verdict, *reservations[:1]]),
        group_differences=[gap for pair in shown for gap in by_pair[pair]],
        findings=gravest_first([*problems, *warnings, *result.findings]),
        requirements=[*result.requirements, *requirements],
    )


def _differences(
    result: Comparison, metric: Metric, models: Mapping[str, Predictions], a: str, b: str
) -> list[GroupDifference]:
    """With Bonferroni's correction for all the groups and rivals, which holds at any margin."""
    tests = [
        (ours.title, group, test)
        for ours, theirs in zip(
            *(models[name].settled.schema.groupings for name in (a, b)), strict=True
        )
        for group, test in zip(
            ours.values,
            differences_by_group(metric, models[a].grouped(ours), models[b].grouped(theirs)),
            strict=True,
        )
    ]
    count = max(1, sum(test.gap is not None for *_, test in tests)) * (len(models) - 1)
    found = []
    for column, group, test in tests:
        low = high = p_adjusted = None
        if test.gap is not None:
            low, high = test.gap.limits(1 - (1 - result.confidence) / count)
            p_adjusted = min(1.0, count * test.gap.p_value())
        found.append(
            GroupDifference(
                test.value,
                low,
                high,
                method=test.method,
                undefined=metric.undefined if isnan(test.value) else None,
                column=column,
                group=group,
                a=a,
                b=b,
                metric=metric.name,
                p_adjusted=p_adjusted,
            )
        )
    return found


def _worse(gaps: list[GroupDifference], metric: Metric, margin: float) -> list[GroupDifference]:
    """Those whose whole interval is a loss of more than the margin, from the surest down."""

    def least_loss(gap: GroupDifference) -> float:
        if gap.low is None or gap.high is None:
            return 0.0
        return -gap.high if metric.better == "higher" else gap.low

    return sorted((gap for gap in gaps if least_loss(gap) > margin), key=least_loss, reverse=True)


def _value(result: Comparison, model: str, gap: GroupDifference) -> float:
    return result.models[model].group(gap.column, gap.group)[gap.metric].value


def _matters(result: Comparison, metric: Metric, gap: GroupDifference) -> bool:
    bounded = metric.better == "higher" and isfinite(metric.range[1])
    return abs(gap.value) >= LEAST_LOSS * (1 if bounded else abs(_value(result, gap.b, gap)))


def _facts(result: Comparison, metric: Metric, worse: list[GroupDifference]) -> str:
    gap, *others = worse
    ours, theirs = (number(_value(result, name, gap), abs(gap.value)) for name in (gap.a, gap.b))
    difference = "a difference" if metric.ideal is None else f"a difference in {metric.distance}"
    facts = (
        f"{gap.a!r} is clearly worse than {gap.b!r} {where(gap.column, gap.group)}. There its "
        f"{metric.title} is {ours}, against {theirs}, {difference} of {gap}."
    )
    named = [where(each.column, each.group) for each in others]
    return f"{facts} It is also worse {and_more_groups(named)}." if named else facts
