"""The tables and charts of a comparison."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from scorewell.metrics.registry import named, title
from scorewell.report.compared_groups import group_parts, group_tables
from scorewell.report.drawing import MAX_LINES
from scorewell.report.outline import Outline, facts, interval_heading, outline, points, summary
from scorewell.report.parts import BRIEF_ROWS, Chart, Parts, Range, Ranges, Section, TextTable, cell
from scorewell.report.sections.importances import importance_parts, importance_tables
from scorewell.report.sections.levels import level_charts
from scorewell.report.sections.metrics import brief_metrics, by_relevance, key_figure
from scorewell.report.sections.ranking import curve_charts
from scorewell.report.sections.risks import draw_reliability
from scorewell.results.comparison import Comparison
from scorewell.wording import p_value


@facts.register
def _facts(result: Comparison) -> str:
    leader = next(iter(result.models.values()))
    thresholds = {model.threshold for model in result.models.values()}
    shared_threshold = thresholds.pop() if len(thresholds) == 1 else None
    return f"{len(result.models)} models on {facts(replace(leader, threshold=shared_threshold))}"


@summary.register
def _summary(result: Comparison) -> Iterator[TextTable]:
    yield _leaderboard(result, brief=True)
    yield _best_two(result, brief=True)
    yield from group_tables(result, brief=True)
    yield from importance_tables(result.models, brief=True)


@outline.register
def _outline(result: Comparison) -> Outline:
    figures = [key_figure(name, model[result.metric]) for name, model in result.models.items()]
    sections = [
        Section("The standings", _standings(result)),
        Section("Every metric", {"best_two": _best_two(result, brief=False)}),
        Section("Curves", _curves(result)),
        Section("By group", group_parts(result)),
        Section("Which features they lean on", importance_parts(result.models)),
    ]
    return Outline(figures[:2], ["differences"], points(result, "standings"), sections)


def summary_tables(result: Comparison) -> Iterator[TextTable]:
    """The brief ones, less that of every metric."""
    yield _leaderboard(result, brief=False)
    yield from group_tables(result, brief=True)
    yield from importance_tables(result.models, brief=True)


def _standing(result: Comparison, name: str) -> str:
    if name == result.winner:
        return "winner"
    if name in result.contenders:
        return "contender"
    leader = next(iter(result.models))
    for other in result.contenders:
        gap = result.difference(name, other)
        if gap.low is not None and gap.high is not None and not gap.low <= 0 <= gap.high:
            return "beaten" if other == leader else f"beaten by {other}"
    return "beaten"


def _leaderboard(result: Comparison, brief: bool) -> TextTable:
    leader = next(iter(result.models))
    rows = []
    for name, model in result.models.items():
        row = [name, _standing(result, name), cell(model[result.metric])]
        if name == leader:
            row += ["", ""]
        else:
            gap = result.difference(name, leader)
            row += [cell(gap), p_value(gap.p_adjusted)]
        rows.append(row)
    metric_name = result.metric if brief else title(result.metric)
    header = ["model", "", metric_name, "minus the leader", "p"]
    caption = f"Brackets hold the {interval_heading(result)}."
    if len(rows) > 2:
        caption += " Differences and p-values have Holm's correction."
    return TextTable("Leaderboard", header, rows, "<<<<>", caption, marked_row=0)


def _best_two(result: Comparison, brief: bool) -> TextTable:
    leader, runner_up, *_ = result.models
    rows = []
    metrics = dict.fromkeys(gap.metric for gap in result.differences)
    relevant = (brief_metrics if brief else by_relevance)(result.models[leader])
    shown = [metric for metric in dict.fromkeys([result.metric, *relevant]) if metric in metrics]
    for metric in shown:
        name = metric if brief else title(metric)
        leader_value, _interval = result.models[leader][metric].texts()
        runner_up_value, _interval = result.models[runner_up][metric].texts()
        gap = result.difference(leader, runner_up, metric)
        rows.append([name, leader_value, runner_up_value, cell(gap), p_value(gap.p_adjusted)])
    header = ["metric", leader, runner_up, "difference", "p"]
    by_distance = [
        f"For {title(name)}, the difference is in {known.distance}."
        for name in shown
        if (known := named(name)) and known.ideal is not None
    ]
    if len(by_distance) > BRIEF_ROWS:
        by_distance = ["For a metric with a best value, the difference is in distance from that."]
    return TextTable("The best two, by every metric", header, rows, "<>><>", " ".join(by_distance))


def _standings(result: Comparison) -> Parts:
    leader, *others = result.models
    values = [Range(name, model[result.metric]) for name, model in result.models.items()]
    gaps = [Range(name, result.difference(name, leader)) for name in others]
    overlap = "These intervals can overlap even when one model is clearly better."
    paired = "The rows are paired, so these are the intervals to judge by."
    metric = title(result.metric)
    return {
        "leaderboard": Ranges("Each model", overlap, metric, values),
        "differences": Ranges(f"Each model minus {leader}", paired, metric, gaps, 0.0),
        "standings": _leaderboard(result, brief=False),
    }


def _curves(result: Comparison) -> Parts:
    models = result.models.items()
    curves = [(name, model.curves[0]) for name, model in models if len(model.curves) == 1]
    parts = curve_charts(curves, "the best models")
    calibrations = [(name, model.calibration) for name, model in models if model.calibration]
    if calibrations:
        caption = "Probabilities that mean what they say follow the diagonal."
        draw = partial(draw_reliability, calibrations[:MAX_LINES])
        parts["calibration"] = Chart("Calibration", caption, draw)
    return parts | level_charts(result.models)
