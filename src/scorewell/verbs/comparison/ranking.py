"""From paired differences to a leaderboard and a sentence."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from math import inf, isnan

from scipy.special import ndtri

from scorewell.checks.sample_size import within_reach
from scorewell.checks.verdict import fault_of
from scorewell.errors import InputError, listing, option, plural
from scorewell.metrics.definition import Metric
from scorewell.results.base import today
from scorewell.results.comparison import Comparison, Difference
from scorewell.results.evaluation import Evaluation
from scorewell.results.values import Finding, Requirement
from scorewell.schema.options import Options
from scorewell.tasks.base import Task
from scorewell.wording import number, roughly

POWER = 0.8
"""The chance of settling a tie that `rows_needed` is worked out for."""
_OTHER_GROUNDS = "Choose on other grounds, such as cost or simplicity"
ORDERED_ROWS = "ordered-rows"
ALWAYS_SHOWN = ("invalid-predictions", ORDERED_ROWS)
"""The codes of findings that put the ranking itself in doubt, whichever model they are of."""


def shared_metrics(tasks: Sequence[Task], options: Options) -> list[Metric]:
    """Those that every model has. Where a range depends on the input, the widest counts."""
    by_name: dict[str, list[Metric]] = {}
    for metric in (each for task in tasks for each in options.metrics_for(task)):
        by_name.setdefault(metric.name, []).append(metric)
    shared = [
        max(versions, key=lambda metric: metric.range[1] - metric.range[0])
        for versions in by_name.values()
        if len(versions) == len(tasks)
    ]
    if not shared:
        raise InputError(
            f"the models have no metric in common; pass {option('threshold')} for the scores"
        )
    return shared


def rank(
    models: Mapping[str, Evaluation],
    metric: Metric,
    pairs: list[Difference],
    unanswered: Mapping[str, int] | None = None,
) -> Comparison:
    metric.refuse_to_decide()
    values = {name: model[metric.name].value for name, model in models.items()}
    unanswered = unanswered or dict.fromkeys(models, 0)
    merits = {name: -inf if isnan(value) else metric.merit(value) for name, value in values.items()}
    ranked = {name: models[name] for name in sorted(models, key=merits.__getitem__, reverse=True)}
    best = next(iter(ranked.values()))
    if best.name is not None:  # It names the comparison, and each model has a name of its own.
        ranked = {name: replace(model, name=name) for name, model in ranked.items()}
    result = Comparison(
        verdict="",
        date=today(),
        task=best.task,
        rows=best.rows,
        confidence=best.confidence,
        metric=metric.name,
        models=ranked,
        contenders=[],
        differences=pairs,
        findings=_findings(ranked),
    )
    contenders = _contenders(result, metric)
    winner = contenders[0] if len(contenders) == 1 else None
    result = replace(result, contenders=contenders, winner=winner)
    result = _concluded(result, metric, values, unanswered)
    return replace(result, verdict=" ".join([result.verdict, *_reservations(result, unanswered)]))


def is_clear_lead(gap: Difference, metric: Metric) -> bool:
    """Whether the whole interval says that `gap.a` is the better."""
    if gap.low is None or gap.high is None:
        return False
    return gap.low > 0 if metric.better == "higher" else gap.high < 0


def _contenders(result: Comparison, metric: Metric) -> list[str]:
    """From the best down, each model that no contender clearly beats.

    So any two contenders are tied, and one that is left alone has beaten every other model itself.
    """
    contenders: list[str] = []
    for name in result.models:
        if not any(is_clear_lead(result.difference(other, name), metric) for other in contenders):
            contenders.append(name)
    return contenders


def _findings(ranked: Mapping[str, Evaluation]) -> list[Finding]:
    """Every model's problems and what bears on the ranking, and the leader's warnings too."""
    findings = []
    for place, (name, model) in enumerate(ranked.items()):
        shown = ("problem", "warning") if place == 0 else ("problem",)
        findings += [
            finding.said_of(name)
            for finding in model.findings
            if finding.severity in shown or finding.code in ALWAYS_SHOWN
        ]
    return findings


def _concluded(
    result: Comparison, metric: Metric, values: Mapping[str, float], unanswered: Mapping[str, int]
) -> Comparison:
    leader, rival = result.best_two()
    gap = result.difference(leader, rival)
    if gap.undefined:
        reason = f"for {rival!r}, {gap.undefined}"
        return replace(result, verdict=f"The models cannot be ranked by {metric.title}: {reason}.")
    ahead, behind = (number(values[name], abs(gap.value)) for name in (leader, rival))
    difference = "a difference" if metric.ideal is None else f"a difference in {metric.distance}"
    evidence = f"{metric.title} {ahead} against {behind} for {rival!r}, {difference} of {gap}"
    if result.winner:
        return replace(result, verdict=f"{leader!r} wins, with {evidence}.")
    verdict = f"The data cannot tell which model is best: {leader!r} has {evidence}."
    if len(result.models) > 2:
        verdict += f" Still in contention: {listing(result.contenders)}."
    if metric.ideal is not None:
        how = f"its {metric.distance}, {'on either side' if metric.ideal else 'whatever its sign'}"
        return replace(result, verdict=f"{verdict} They are judged by {how}. {_OTHER_GROUNDS}.")
    more = _rows_needed(result, gap)
    if more is None or unanswered[leader] > unanswered[rival]:
        return replace(result, verdict=f"{verdict} {_OTHER_GROUNDS}.")
    advice = f"About {roughly(more)} more rows would settle it, if the gap is real."
    advice += " Until then, take the simplest or cheapest."
    if not within_reach(result.rows + more, result.rows):
        advice = f"{_OTHER_GROUNDS}, since it would take {roughly(more)} more rows to tell."
    return replace(result, verdict=f"{verdict} {advice}", rows_needed=more)


def problems_of(model: Evaluation) -> list[Finding]:
    """Those of the model itself, which being the best of several does not mend."""
    return [f for f in model.findings if f.severity == "problem" and f.code not in ALWAYS_SHOWN]


def _reservations(result: Comparison, unanswered: Mapping[str, int]) -> Iterator[str]:
    """What the verdict must add about the leader, and about the rows."""
    leader, rival = result.best_two()
    if problems := problems_of(result.models[leader]):
        yield f"But {leader!r} is unfit to use as it is: {fault_of(problems[0].message)}."
    if unanswered[leader] > min(unanswered.values()):
        yield (
            f"But {leader!r} left {plural(unanswered[leader], 'row')} unanswered: the values leave "
            "out such rows, and the interval allows for failing on them."
        )
    findings = [*result.models[leader].findings, *result.models[rival].findings]
    if any(finding.code == ORDERED_ROWS for finding in findings):
        yield "This cannot be sure, because the rows' errors follow their order."


def _rows_needed(result: Comparison, gap: Difference) -> int | None:
    low, high = gap.classical_low, gap.classical_high
    if low is None or high is None or abs(gap.value) <= 1e-6 * (high - low):
        return None
    error = (high - low) / 2 / ndtri(0.5 + result.confidence / 2)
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
