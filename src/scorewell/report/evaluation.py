"""The outline of an evaluation, whose task and findings say what it shows."""

from collections.abc import Iterator

import numpy as np

from scorewell.checks.classes import rare_class
from scorewell.checks.standing import NO_LEAD
from scorewell.checks.verdict import is_quoted
from scorewell.errors import plural
from scorewell.report.outline import Outline, facts, outline, points, presentation, summary
from scorewell.report.parts import Point, Section, TextTable
from scorewell.report.sections import (
    Topic,
    classes,
    errors,
    fits,
    grades,
    groups,
    importances,
    labels,
    levels,
    metrics,
    ranking,
    risks,
    slices,
    targets,
    threshold,
    time,
)
from scorewell.results.evaluation import Design, Evaluation
from scorewell.wording import exactly

_OF_TASKS = {
    "threshold": threshold.THRESHOLD,
    "classes": classes.CLASSES,
    "ratings": classes.RATINGS,
    "labels": labels.LABELS,
    "ranking": ranking.RANKING,
    "calibration": risks.CALIBRATION,
    "errors": errors.ERRORS,
    "targets": targets.TARGETS,
    "levels": levels.LEVELS,
    "grades": grades.GRADES,
}


def _topics(result: Evaluation) -> list[Topic]:
    own = [_OF_TASKS[name] for name in presentation(result).sections]
    shared = [
        time.TIME,
        time.RUNS,
        slices.SLICES,
        groups.GROUPS,
        importances.IMPORTANCES,
        fits.FOLDS,
    ]
    return [fits.COEFFICIENTS, metrics.METRICS, *own, *shared]


@facts.register
def _facts(result: Evaluation) -> str:
    parts = [plural(result.rows, "row"), result.task]
    parts += _design(result.design)
    if result.positive is not None:
        parts.append(f"positive class {result.positive!r}")
    if result.short_threshold is not None:
        parts.append(f"threshold {exactly(result.short_threshold)}")
    return ", ".join(parts) + "."


def _design(design: Design) -> list[str]:
    words = {
        "sample_weight": "weighted",
        "cluster": f"in {plural(design.clusters, 'cluster')}" if design.clusters else "in clusters",
        "time": "along time",
        "series": f"{design.series:,} series",
    }
    return [words.get(role, role) for role in design.roles]


@summary.register
def _summary(result: Evaluation) -> Iterator[TextTable]:
    for topic in _topics(result):
        yield from topic.summary(result)


@outline.register
def _outline(result: Evaluation) -> Outline:
    found = points(result, "metrics")
    of_topics = [figure for topic in _topics(result) for figure in topic.figures(result)]
    return Outline(
        metrics.key_figures(result, of_topics),
        _leads(result, found),
        found,
        [Section(topic.title, topic.parts(result)) for topic in _topics(result)],
    )


def _leads(result: Evaluation, found: list[Point]) -> list[str]:
    """A fit's terms; or the evidence of what the verdict rests on; or else the usual charts."""
    quoted = [point for point in found if point.code and is_quoted(point.message, result.verdict)]
    standing = [point for point in found if point.code == NO_LEAD.code]
    unmet = [point for point in found if not point.code and point.level == "problem"]
    evidence = [name for point in [*quoted, *standing, *unmet][:1] for name in point.evidence]
    usual = presentation(result)
    of_headline = usual.leads_of_headlines.get(result.headline, "")
    of_rare = "precision_recall" if _has_rare_positives(result) else ""
    return ["terms", *evidence, "importances", of_rare, of_headline, *usual.leads]


def _has_rare_positives(result: Evaluation) -> bool:
    if result.positive is None or not result.curves:
        return False
    curve = result.threshold_curves[0]
    weights = np.array([curve.negatives, curve.positives])
    return rare_class(weights / weights.sum()) == 1
