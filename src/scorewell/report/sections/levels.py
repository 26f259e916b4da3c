"""The table of predicted quantiles by level, and the charts of their coverage."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from scorewell.checks.promises import share_in_words
from scorewell.columns.levels import central_ranges, in_percent
from scorewell.metrics.quantiles import coverage
from scorewell.report.drawing import COLOURS, MAX_LINES, Line, draw_guide, draw_lines
from scorewell.report.parts import BRIEF_ROWS, Chart, Legend, Parts, Range, Ranges, TextTable, cell
from scorewell.report.sections import Topic
from scorewell.results.evaluation import Evaluation
from scorewell.results.values import Estimate
from scorewell.wording import number, percent

if TYPE_CHECKING:
    from matplotlib.axes import Axes


Shares = Mapping[float, Estimate]
"""What was observed, by the share that was promised."""

_BRIEF_LEVELS = 5
"""An odd number, so that the middle one is among them."""
_MOST_AS_BARS = 2
"""So few ranges would make no curve."""


def _parts(result: Evaluation) -> Parts:
    parts = level_charts({"": result})
    if 0 < len(ranges := _ranges(result)) <= _MOST_AS_BARS:
        parts["coverage"] = _bars(ranges)
    for table in _tables(result, brief=False):
        parts["by_level"] = table
    return parts


def _tables(result: Evaluation, brief: bool) -> Iterator[TextTable]:
    levels, caption = result.levels, "Each level is the share of outcomes that should be below it."
    if brief and len(levels) > BRIEF_ROWS:
        caption = f"{_BRIEF_LEVELS} of {len(levels)} levels. The report has them all."
        places = np.linspace(0, len(levels) - 1, _BRIEF_LEVELS).round().astype(int)
        levels = [levels[place] for place in places]
    if len(levels) <= (1 if brief else 0):  # A summary's metrics say it all for a lone level.
        return
    header = ["level", "at or below", "on it", "pinball", "baseline"]
    rows = [
        [
            f"{in_percent(each.level)}%",
            share_in_words(each.below),
            percent(each.tied),
            cell(each.pinball),
            number(each.pinball.baseline, like=each.pinball.value),
        ]
        for each in levels
    ]
    align = "><><>"
    if any(each.crossed for each in levels):
        header, align = [*header, "above the next"], f"{align}>"
        for row, each in zip(rows, levels, strict=True):
            row.append("" if each.crossed is None else percent(each.crossed))
    yield TextTable("By level", header, rows, align, caption)


def _ranges(result: Evaluation) -> Shares:
    names = {held: coverage(held).name for held in central_ranges([e.level for e in result.levels])}
    return {held: result[name] for held, name in names.items() if name in result.metrics}


def _bars(ranges: Shares) -> Ranges:
    rows = []
    for promised, held in ranges.items():
        name = f"the {in_percent(promised)}% ranges"
        rows += [Range(name, held, "held"), Range(name, Estimate(promised), "promised", "muted")]
    caption = "Ranges that hold less than they promise are too narrow."
    measure = "Share of the outcomes"
    return Ranges("Coverage of the ranges", caption, measure, rows, bars=True, write=percent)


def level_charts(models: Mapping[str, Evaluation]) -> Parts:
    """`coverage` is of the central ranges, or of the levels if there are none."""
    shown = [(name, model) for name, model in models.items() if model.levels][:MAX_LINES]
    if not shown:
        return {}
    by_level = [(name, {each.level: each.below for each in model.levels}) for name, model in shown]
    caption = "True quantiles follow the diagonal. Under it they are too low, and over it too high."
    if any(each.tied for _, model in shown for each in model.levels):
        caption += " Outcomes exactly on a quantile lift its point."
    levels = Chart("Outcomes below each level", caption, partial(_draw, by_level, "at or below"))
    by_range = [(name, _ranges(model)) for name, model in shown]
    if not by_range[0][1]:
        return {"coverage": levels}
    caption = "Ranges under the diagonal hold fewer outcomes than they promise."
    ranges = Chart("Coverage of the ranges", caption, partial(_draw, by_range, "in the range"))
    return {"coverage": ranges, "coverage:levels": levels}


def _draw(models: Sequence[tuple[str, Shares]], where: str, axes: Axes) -> Legend:
    draw_guide(axes)
    for (_, shares), colour in zip(models, COLOURS, strict=False):
        low, high = np.array([(each.low, each.high) for each in shares.values()], float).T
        axes.vlines(list(shares), low, high, color=colour, alpha=0.4, linewidth=2)
    lines = [Line(name, [*shares], [e.value for e in shares.values()]) for name, shares in models]
    axes.set(xlabel="Promised share", ylabel=f"Observed share {where}")
    axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    return draw_lines(axes, lines, marker="o", markersize=4)


LEVELS = Topic("Whether the ranges hold what they promise", _parts, partial(_tables, brief=True))
