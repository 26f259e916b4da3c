"""Put one model's evaluation together."""

from collections.abc import Iterator, Sequence

import numpy as np

from scorewell.checks.base import Evidence
from scorewell.checks.gate import cannot_check, judge
from scorewell.checks.sample import sample_of
from scorewell.checks.slices import weak_slices_of
from scorewell.checks.verdict import verdict
from scorewell.engine.predictions import Predictions
from scorewell.inference.intervals import estimates
from scorewell.metrics.definition import Metric
from scorewell.results.evaluation import Evaluation, Slice
from scorewell.results.files import full_paths
from scorewell.results.values import Requirement
from scorewell.schema.options import Options


def assess(
    model: Predictions,
    options: Options,
    metrics: Sequence[Metric] | None = None,
    seeks_slices: bool = True,
) -> Evaluation:
    """`metrics` take the place of those that the options ask for."""
    settled, summaries, task = model.settled, model.summaries, model.settled.task
    metrics = metrics or options.metrics_for(task)
    confidence = summaries.sampling.level(options.confidence)
    evidence = Evidence(
        summaries=summaries,
        held=settled.held,
        stretch=settled.stretch,
        estimates={metric: estimates(metric, summaries, confidence)[0] for metric in metrics},
        headline=task.headline(task.class_shares(summaries), metrics),
        confidence=confidence,
        seed=options.seed,
        threshold_given=options.threshold is not None or bool(options.costs),
        unmet_goal=settled.unmet_goal,
        unanswered=settled.origin.unanswered,
        seeks_slices=seeks_slices,
    )
    findings, notes = evidence.findings(), settled.notes
    if evidence.has_done(sample_of):
        sampled = len(evidence.once(sample_of).rows)
        if sampled < len(summaries):
            notes.append(f"Patterns were looked for in a random {sampled:,} rows.")
    evaluation = Evaluation(
        task=task.name,
        rows=settled.origin.rows,
        dropped=settled.origin.dropped,
        confidence=options.confidence,
        metrics={metric.name: estimate for metric, estimate in evidence.estimates.items()},
        meanings={metric.name: metric.meaning for metric in metrics},
        headline=evidence.headline.name,
        verdict=verdict(evidence),
        findings=findings,
        requirements=list(_requirements(evidence, options)),
        baseline=task.reference and task.reference.description,
        positive=task.positive,
        threshold=task.threshold,
        slices=list(_slices(model, metrics, confidence)),
        weak_slices=evidence.once(weak_slices_of),
        notes=notes,
        options=options.recorded(),
        sources=settled.origin.paths,
        _inputs=full_paths(settled.origin.paths),
    )
    return task.add_details(evaluation, evidence)


def _requirements(evidence: Evidence, options: Options) -> Iterator[Requirement]:
    """Each bar in turn. If there are any, a threshold's goal is one of them."""
    no_threshold = None
    if options.criteria and options.rule and evidence.unmet_goal:
        no_threshold = f"no threshold meets the goal {options.rule.goal}."
        yield Requirement(f"threshold {options.rule.goal}", "falls-short", evidence.unmet_goal)
    by_name = {metric.name: metric for metric in evidence.estimates}
    for criterion in options.criteria:
        if no_threshold and criterion.metric not in by_name:
            yield cannot_check(str(criterion), no_threshold)
            continue
        metric = by_name[criterion.metric]
        estimate = evidence.estimates[metric]
        yield judge(criterion, metric, estimate, evidence.summaries, evidence.unanswered)


def _slices(model: Predictions, metrics: Sequence[Metric], confidence: float) -> Iterator[Slice]:
    """Every metric for each value of each `by` column."""
    for grouping in model.settled.schema.groupings:
        summaries = model.grouped(grouping)
        by_metric = {metric.name: estimates(metric, summaries, confidence) for metric in metrics}
        sizes = np.diff(summaries.layout.group_edges).tolist()
        for group, value in enumerate(grouping.values):
            yield Slice(
                column=grouping.title,
                value=value if isinstance(value, int | float | str | None) else str(value),
                rows=sizes[group],
                metrics={name: by_group[group] for name, by_group in by_metric.items()},
            )
