"""The outline of an evaluation, whose task and findings say what it shows."""

from collections.abc import Iterator

from scorewell.checks.verdict import fault_of
from scorewell.errors import plural
from scorewell.report.outline import Outline, facts, outline, points, presentation, summary
from scorewell.report.parts import Section, TextTable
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
    targets,
    threshold,
)
from scorewell.results.evaluation import Evaluation

_OF_TASKS = {
    "threshold": threshold.THRESHOLD,
    "classes": classes.CLASSES,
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
    shared = [groups.GROUPS, importances.IMPORTANCES, fits.FOLDS]
    return [fits.COEFFICIENTS, metrics.METRICS, *own, *shared]


@facts.register
def _facts(result: Evaluation) -> str:
    parts = [plural(result.rows, "row"), result.task]
    if result.positive is not None:
        parts.append(f"positive class {result.positive!r}")
    if result.threshold is not None:
        parts.append(f"threshold {result.threshold:g}")
    return ", ".join(parts) + "."


@summary.register
def _summary(result: Evaluation) -> Iterator[TextTable]:
    for topic in _topics(result):
        yield from topic.summary(result)


@outline.register
def _outline(result: Evaluation) -> Outline:
    """It leads with the chart of the finding that the verdict rests on, or else with its task's."""
    found = points(result, "metrics")
    quoted = [point for point in found if point.code and fault_of(point.message) in result.verdict]
    leads = [name for point in quoted[:1] for name in point.evidence]
    return Outline(
        metrics.key_figures(result),
        [*leads, *presentation(result).leads],
        found,
        [Section(topic.title, topic.parts(result)) for topic in _topics(result)],
    )
