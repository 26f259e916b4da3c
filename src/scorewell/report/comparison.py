"""The outline of a comparison: who wins, who is tied and who is beaten."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from scorewell.metrics.registry import named, title
from scorewell.report.compared_groups import group_parts, group_tables
from scorewell.report.drawing import MAX_LINES
from scorewell.report.outline import (
    Outline,
    facts,
    first_of,
    interval_heading,
    outline,
    points,
    summary,
)
from scorewell.report.parts import (
    BRIEF_ROWS,
    Chart,
    Explorer,
    KeyFigure,
    Parts,
    Point,
    Range,
    Ranges,
    Section,
    TextTable,
    Tone,
    belonging_to,
    cell,
    is_clear,
)
from scorewell.report.sections.importances import importance_parts, importance_tables
from scorewell.report.sections.levels import level_charts
from scorewell.report.sections.metrics import brief_metrics, by_relevance, key_figure
from scorewell.report.sections.ranking import curve_charts
from scorewell.report.sections.risks import draw_reliability
from scorewell.results.comparison import Comparison
from scorewell.results.values import Estimate
from scorewell.verbs.comparison.champion import compared_by
from scorewell.wording import p_value, roughly

_MOST_DRAWN = 8
"""So many models fit on a page's first screen, even with long names."""
_MOST_EVIDENCE = 4
"""Once a page has so many charts of single models, it takes none from further models."""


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
    found, evidence = _points_and_evidence(result)
    sections = [
        Section("The standings", _standings(result)),
        Section("The best two, by every metric", {"best_two": _best_two(result, brief=False)}),
        Section("Curves", _curves(result)),
        Section("By group", group_parts(result)),
        Section("Which features they lean on", importance_parts(result.models)),
        Section("Each model's own faults", evidence),
    ]
    return Outline(list(_key_figures(result)), ["differences"], found, sections)


def _key_figures(result: Comparison) -> Iterator[KeyFigure]:
    leader, rival = result.best_two()
    metric, role = title(result.metric), "winner" if result.winner else "leader"
    yield key_figure(f"{role}'s {metric}", result.models[leader][result.metric])
    gap = result.difference(leader, rival)
    if not gap.undefined:
        yield key_figure("its difference from the next best", gap)
    if not result.winner:
        yield KeyFigure("models still tied", f"{len(result.contenders)} of {len(result.models)}")
    if result.rows_needed:
        rows = f"about {roughly(result.rows_needed)}"
        yield KeyFigure("more rows to tell", rows, ["if the gap is real"])


def _points_and_evidence(result: Comparison) -> tuple[list[Point], Parts]:
    """A finding about one model links to the part of that model's own report that shows it."""
    found, evidence = points(result, "standings"), Parts()
    for name, model in result.models.items():
        told = {finding.said_of(name).message for finding in model.findings}
        places = [place for place, point in enumerate(found) if point.message in told]
        parts = outline(model).on_page if places and len(evidence) < _MOST_EVIDENCE else {}
        for place in places:
            shown = first_of(found[place].evidence, parts) or first_of(["metrics"], parts)
            found[place] = found[place]._replace(evidence=[f"own:{name}:{shown}", "standings"])
            if shown:
                part = parts[shown]
                if isinstance(part, Explorer):  # A page has room for one slider only.
                    part = part.table
                evidence[f"own:{name}:{shown}"] = belonging_to(name, part)
    return found, evidence


def summary_tables(result: Comparison) -> Iterator[TextTable]:
    """The brief ones, less that of every metric."""
    yield _leaderboard(result, brief=False)
    yield from group_tables(result, brief=True)
    yield from importance_tables(result.models, brief=True)


def _standing(result: Comparison, name: str) -> tuple[str, Tone]:
    if name == result.winner:
        return "winner", "good"
    if name in result.contenders:
        return "tied for best", "plain"
    victor = next((x for x in result.contenders if is_clear(result.difference(name, x))), None)
    leader = next(iter(result.models))
    if victor in (None, leader):
        return "beaten", "muted"
    return f"beaten by {victor}", "muted"


def _leaderboard(result: Comparison, brief: bool) -> TextTable:
    leader = next(iter(result.models))
    rows = []
    for name, model in result.models.items():
        row = [name, _standing(result, name)[0], cell(model[result.metric])]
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
    leader, runner_up = result.best_two()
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
    names = list(result.models)[:_MOST_DRAWN]
    leader, metric = names[0], title(result.metric)
    values, gaps = [], []
    for name in names:
        gap = Estimate(0.0) if name == leader else result.difference(name, leader)
        values.append(Range(name, result.models[name][result.metric], *_standing(result, name)))
        gaps.append(Range(name, gap, *_standing(result, name)))
    cut = ""
    if len(names) < len(result.models):
        cut = f" These are the best {len(names)} of {len(result.models):,} models."
    overlap = "These intervals can overlap even when one model is clearly better." + cut
    paired = "A model is beaten if its whole interval is clear of the upright line." + cut
    known = named(result.metric)
    measure = f"{compared_by(known) if known else metric}, minus the leader's"
    return {
        "differences": Ranges("How far each model is behind", paired, measure, gaps, 0.0),
        "leaderboard": Ranges("Each model on its own", overlap, metric, values),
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
