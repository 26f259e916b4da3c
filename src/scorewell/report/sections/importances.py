"""The table and the chart of the loss when each feature is shuffled."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from scorewell.metrics.registry import title
from scorewell.report.outline import interval_heading
from scorewell.report.parts import FULL_ROWS, MOST_RANGES, Parts, Range, Ranges, TextTable, cell
from scorewell.report.sections import Topic
from scorewell.results.evaluation import Evaluation

# These are judgements of what a reader can take in.
_BRIEF_FEATURES = 5
_BRIEF_MODELS = 3


def importance_tables(models: Mapping[str, Evaluation], brief: bool) -> Iterator[TextTable]:
    """A column for each model, in the first one's order of features. A lone model has no name."""
    measured = [(name, model) for name, model in models.items() if model.importances]
    if not measured:
        return
    measured = measured[: _BRIEF_MODELS if brief else None]
    _, first = measured[0]
    features = list(dict.fromkeys(name for _, model in measured for name in model.importances))
    shown = features[: _BRIEF_FEATURES if brief else FULL_ROWS]
    metric = title(first.importance_metric or first.headline)
    caption = f"How much worse {metric} gets when the feature is shuffled"
    caption += f", with its {interval_heading(first)}."
    if len(shown) < len(features):
        caption += f" The top {len(shown)} of {len(features):,}."
    header = ["feature", *(name or "importance" for name, _ in measured)]
    rows = [[feature, *(_cell(model, feature) for _, model in measured)] for feature in shown]
    yield TextTable("Importances", header, rows, "<" * len(header), caption)


def importance_parts(models: Mapping[str, Evaluation]) -> Parts:
    """The first model's chart, and the table of them all."""
    name, first = next(iter(models.items()))
    parts = _ranges(first, name)
    for table in importance_tables(models, brief=False):
        parts["importance_table"] = table
    return parts


def _cell(model: Evaluation, feature: str) -> str:
    return cell(model.importances[feature]) if feature in model.importances else ""


def _ranges(model: Evaluation, name: str) -> Parts:
    if not model.importances:
        return {}
    top = list(model.importances.items())[:MOST_RANGES]
    metric = title(model.importance_metric or model.headline)
    caption = "The loss when a feature is shuffled. Features that stand in for each other share it."
    if len(top) < len(model.importances):
        caption += f" The top {len(top)} of {len(model.importances):,}."
    heading = f"Importances for {name}" if name else "Importances"
    rows = [Range(feature, estimate) for feature, estimate in top]
    return {"importances": Ranges(heading, caption, f"How much worse {metric} gets", rows, 0.0)}


IMPORTANCES = Topic(
    "Which features it leans on",
    lambda result: importance_parts({"": result}),
    lambda result: importance_tables({"": result}, brief=True),
)
