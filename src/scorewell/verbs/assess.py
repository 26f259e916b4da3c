"""Put one model's evaluation together."""

from collections.abc import Iterator, Sequence

from scorewell.checks.base import Evidence, Groups
from scorewell.checks.gate import cannot_check, judge
from scorewell.checks.gate_parts import judge_classes, judge_groups
from scorewell.checks.groups import gaps_of
from scorewell.checks.order import runs_of
from scorewell.checks.sample import sample_of
from scorewell.checks.slices import weak_slices_of
from scorewell.checks.standing import standing_of
from scorewell.checks.timeline import timeline_of
from scorewell.checks.verdict import verdict
from scorewell.engine.predictions import Predictions
from scorewell.inference.between_groups import loadings
from scorewell.inference.intervals import estimates
from scorewell.metrics.definition import Metric
from scorewell.results.base import today
from scorewell.results.evaluation import Deciding, Design, Evaluation, Slice
from scorewell.results.files import full_paths
from scorewell.results.values import Requirement
from scorewell.schema.options import Options
from scorewell.schema.schema import Schema


def assess(
    model: Predictions,
    options: Options,
    metrics: Sequence[Metric] | None = None,
    seeks_slices: bool = True,
    tests_lead: bool = True,
) -> Evaluation:
    """`metrics` take the place of those that the options ask for.

    Without `tests_lead`, the test against the baseline and the verdict are left to the caller.
    """
    settled, summaries, task = model.settled, model.summaries, model.settled.task
    metrics = metrics or options.metrics_for(task)
    confidence = summaries.sampling.level(options.confidence)
    evidence = Evidence(
        summaries=summaries,
        held=settled.held,
        stretch=settled.stretch,
        sampled=settled.sampled,
        estimates={metric: estimates(metric, summaries, confidence)[0] for metric in metrics},
        headline=options.headline(task, task.class_shares(summaries), metrics),
        confidence=confidence,
        seed=options.seed,
        threshold_given=options.threshold is not None or bool(options.costs),
        rule=options.rule,
        unmet_goal=settled.unmet_goal,
        unanswered=settled.origin.unanswered,
        groups=[
            Groups(each.title, each.values, model.grouped(each))
            for each in settled.schema.groupings
        ],
        series=settled.schema.census.series or (),
        seeks_slices=seeks_slices,
        tests_lead=tests_lead,
    )
    task.confirm_verdict(evidence)
    findings, notes = evidence.findings(), settled.notes
    cross_fitted = []
    if evidence.cross_fitted:
        cross_fitted = [each.name for each in metrics if each.source.reads == "predictions"]
        notes.append(
            "Cross-fitted figures allow for the choice of threshold: each row is scored by the "
            "one that the other rows would have chosen."
        )
    if evidence.has_done(sample_of):
        sampled = len(evidence.once(sample_of).rows)
        if sampled < len(summaries):
            notes.append(f"Patterns were looked for in a random {sampled:,} rows.")
    requirements = list(_requirements(evidence, options))
    evaluation = Evaluation(
        task=task.name,
        rows=settled.origin.rows,
        dropped=settled.origin.dropped,
        confidence=options.confidence,
        metrics={metric.name: estimate for metric, estimate in evidence.estimates.items()},
        meanings={metric.name: metric.meaning for metric in metrics},
        headline=evidence.headline.name,
        deciding=_deciding(evidence),
        design=_design(settled.schema),
        verdict=verdict(evidence, requirements) if tests_lead else "",
        findings=findings,
        requirements=requirements,
        baseline=task.reference and task.reference.description,
        positive=task.positive,
        threshold=task.threshold,
        cross_fitted=cross_fitted,
        slices=[
            each for groups in evidence.groups for each in _slices(groups, metrics, confidence)
        ],
        gaps=gaps_of(evidence),
        weak_slices=evidence.once(weak_slices_of),
        timeline=timeline_of(evidence),
        runs=runs_of(evidence),
        notes=notes,
        options=options.recorded(),
        card=options.statements,
        date=today(),
        sources=settled.origin.paths,
        _inputs=full_paths(settled.origin.paths),
    )
    return task.add_details(evaluation, evidence)


def _deciding(evidence: Evidence) -> Deciding | None:
    standing = evidence.once(standing_of)
    metric = standing.metric
    if not standing.rows and any(each.name == metric.name for each in evidence.estimates):
        return None
    return Deciding(metric.title + standing.rows, metric.meaning, standing.estimate)


def _design(schema: Schema) -> Design:
    census = schema.census
    used = {
        "sample_weight": schema.sampling.weighted,
        "cluster": census.clustered,
        "time": census.times is not None,
        "series": bool(census.series),
    }
    clusters = len(census.clusters) if census.clusters else None
    return Design([role for role in used if used[role]], clusters, len(census.series or ()))


def _requirements(evidence: Evidence, options: Options) -> Iterator[Requirement]:
    """Each bar in turn. If there are any, a threshold's goal is one of them."""
    no_threshold = None
    if options.criteria and options.rule and evidence.unmet_goal:
        no_threshold = f"no threshold meets the goal {options.rule.goal}."
        yield Requirement(f"threshold {options.rule.goal}", "falls-short", evidence.unmet_goal)
    by_name = {metric.name: metric for metric in evidence.estimates}
    for criterion in options.criteria:
        if criterion.scope == "class":
            yield judge_classes(criterion, evidence)
            continue
        if no_threshold and criterion.metric not in by_name:
            yield cannot_check(str(criterion), no_threshold)
            continue
        metric = by_name[criterion.metric]
        if metric.range == (0, 1):  # Any other scale that rows settle may be wider than it seems.
            criterion.refuse_beyond(0, 1)
        if criterion.scope == "group":
            yield judge_groups(criterion, metric, evidence)
            continue
        estimate = evidence.estimates[metric]
        yield judge(criterion, metric, estimate, evidence.summaries, evidence.unanswered)


def _slices(groups: Groups, metrics: Sequence[Metric], confidence: float) -> Iterator[Slice]:
    """Every metric for each group."""
    by_metric = {metric.name: estimates(metric, groups.summaries, confidence) for metric in metrics}
    shared = {
        m.name: found.tolist() for m in metrics if (found := loadings(m, groups.summaries)).size
    }
    for place, (value, rows) in enumerate(zip(groups.values, groups.rows.tolist(), strict=True)):
        yield Slice(
            column=groups.column,
            value=value,
            rows=rows,
            metrics={name: by_group[place] for name, by_group in by_metric.items()},
            loadings={name: by_group[place] for name, by_group in shared.items()},
        )
