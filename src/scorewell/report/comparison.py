"""The tables and charts of a comparison."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from scorewell.metrics.registry import named, title
from scorewell.report.charts import Chart, charts
from scorewell.report.drawing import MAX_LINES, curve_charts, draw_estimates, draw_reliability
from scorewell.report.groups import (
    MOST_DRAWN,
    against_the_trend,
    compared_groups,
    pairs_of,
    shown_groups,
)
from scorewell.report.importances import importance_charts, importance_tables
from scorewell.report.levels import level_charts
from scorewell.report.tables import (
    BRIEF_ROWS,
    TextTable,
    cell,
    facts,
    group_name,
    interval_heading,
    is_essential,
    tables,
)
from scorewell.report.tasks import presentation
from scorewell.results.comparison import Comparison
from scorewell.wording import p_value


@facts.register
def _facts(result: Comparison) -> str:
    leader = next(iter(result.models.values()))
    thresholds = {model.threshold for model in result.models.values()}
    shared_threshold = thresholds.pop() if len(thresholds) == 1 else None
    return f"{len(result.models)} models on {facts(replace(leader, threshold=shared_threshold))}"


@tables.register
def _tables(result: Comparison, brief: bool) -> Iterator[TextTable]:
    yield _leaderboard(result, brief)
    yield _best_two(result, brief)
    yield from compared_groups(result, brief)
    yield from importance_tables(result.models, brief)


def summary_tables(result: Comparison) -> Iterator[TextTable]:
    """The brief ones, less that of every metric."""
    yield _leaderboard(result, brief=False)
    yield from compared_groups(result, brief=True)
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
    shown = [metric for metric in metrics if not brief or is_essential(metric, result)]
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


@charts.register
def _charts(result: Comparison) -> dict[str, Chart]:
    leader, *others = result.models
    models = result.models.items()
    values = [(name, model[result.metric]) for name, model in models]
    gaps = [(name, result.difference(name, leader)) for name in others]
    by_kind = {
        "leaderboard": Chart(
            "Each model",
            "These intervals can overlap even when one model is clearly better.",
            partial(draw_estimates, values, result.metric, None),
        ),
        "differences": Chart(
            f"Each model minus {leader}",
            "The rows are paired, so these are the intervals to judge by.",
            partial(draw_estimates, gaps, result.metric, 0.0),
        ),
    }
    if "curves of all models" in presentation(result).sections:
        curves = [(name, model.curves[0]) for name, model in models if model.curves]
        by_kind |= curve_charts(curves, "the best models")
    calibrations = [(name, model.calibration) for name, model in models if model.calibration]
    if calibrations:
        caption = "Probabilities that mean what they say follow the diagonal."
        draw = partial(draw_reliability, calibrations[:MAX_LINES])
        by_kind["calibration"] = Chart("Calibration", caption, draw)
    by_kind |= level_charts(result.models)
    return by_kind | _group_charts(result) | importance_charts(result.models[leader], leader)


def _group_charts(result: Comparison) -> dict[str, Chart]:
    """For each column, of the first pair of models."""
    by_column: dict[str, Chart] = {}
    for (column, a, b), gaps in pairs_of(result).items():
        named = against_the_trend(result, gaps)
        groups, caption = shown_groups(result.models[a], column, MOST_DRAWN, named)
        by_group = {gap.group: gap for gap in gaps}
        estimates = [(group_name(group.value), by_group[group.value]) for group in groups]
        draw = partial(draw_estimates, estimates, result.metric, 0.0)
        caption = f"The intervals are corrected for the number of groups. {caption}".strip()
        by_column.setdefault(column, Chart(f"{a} minus {b}, by {column}", caption, draw))
    return {f"groups_{n}" if n else "groups": each for n, each in enumerate(by_column.values())}
