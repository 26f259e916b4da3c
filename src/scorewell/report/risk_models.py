"""The gains table, the calibration table and the decision curve."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from scorewell.report.charts import COLOURS, Chart
from scorewell.report.drawing import Line, draw_lines
from scorewell.report.tables import TextTable, cell
from scorewell.report.tasks import presentation
from scorewell.results.evaluation import Evaluation
from scorewell.results.risk_tables import CalibrationTable, DecisionCurve, Gains, Limits
from scorewell.results.values import Estimate
from scorewell.wording import number, percent

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_ROOM_BELOW = 0.25
"""How far a decision curve shows below zero, as a part of its height. Treating all falls far."""


def risk_tables(result: Evaluation) -> Iterator[TextTable]:
    if result.gains:
        yield _gains(result.gains)
    if result.calibration and result.calibration.table:
        yield _calibration(result.calibration.table, presentation(result).probabilities)


def risk_charts(result: Evaluation) -> dict[str, Chart]:
    by_kind = {}
    if result.gains:
        caption = "The diagonal is taking rows at random."
        by_kind["gains"] = Chart("Gains", caption, partial(_draw_gains, result.gains), False)
    if result.decision:
        caption = "The model is worth using at the thresholds where it is above both other lines."
        draw = partial(_draw_decision, result.decision)
        by_kind["decision"] = Chart("Decision curve", caption, draw)
    return by_kind


def _cells(
    values: Sequence[float], lows: Sequence[float | None], highs: Sequence[float | None]
) -> list[str]:
    return [
        cell(Estimate(value) if low == high else Estimate(value, low, high))
        for value, low, high in zip(values, lows, highs, strict=True)
    ]


def _gains(gains: Gains) -> TextTable:
    columns = (
        map(percent, gains.share),
        map(number, gains.threshold),
        _cells(gains.precision, gains.precision_low, gains.precision_high),
        _cells(gains.recall, gains.recall_low, gains.recall_high),
        _cells(gains.lift, gains.lift_low, gains.lift_high),
    )
    header = ["top", "from score", "precision", "recall", "lift"]
    rows = list(map(list, zip(*columns, strict=True)))
    caption = "What taking the rows with the highest scores would give."
    return TextTable("Gains", header, rows, "<><<<", caption, after_charts=True)


def _calibration(table: CalibrationTable, subject: str) -> TextTable:
    columns = (
        (
            f"{percent(start)} to {percent(end)}"
            for start, end in zip(table.start, table.end, strict=True)
        ),
        map(percent, table.share),
        map(number, table.stated),
        _cells(table.observed, table.low, table.high),
    )
    header = ["band", "of the rows", "stated", "observed"]
    rows = list(map(list, zip(*columns, strict=True)))
    caption = f"{subject}, against what happened."
    return TextTable("Calibration by band", header, rows, "<>><", caption, after_charts=True)


def _draw_band(axes: Axes, x: Sequence[float], low: Limits, high: Limits) -> None:
    limits = np.array([low, high], float)
    axes.fill_between(x, limits[0], limits[1], color=COLOURS[0], alpha=0.15, linewidth=0)


def _draw_gains(gains: Gains, axes: Axes) -> None:
    shares = [0, *gains.share]
    _draw_band(axes, shares, [0, *gains.recall_low], [0, *gains.recall_high])
    lines = [Line("model", shares, [0, *gains.recall]), Line("chance", [0, 1], [0, 1])]
    draw_lines(axes, lines, "lower right")
    axes.set(xlabel="Share of the rows taken", ylabel="Share of the positives found")


def _draw_decision(curve: DecisionCurve, axes: Axes) -> None:
    _draw_band(axes, curve.threshold, curve.low, curve.high)
    named = {
        "model": curve.net_benefit,
        "treat all": curve.treat_all,
        "treat none": curve.treat_none,
    }
    draw_lines(axes, [Line(name, curve.threshold, y) for name, y in named.items()], "best")
    top = 1.1 * max(*curve.net_benefit, *curve.treat_all, *filter(None, curve.high), 1e-6)
    # Beyond the highest score nothing is flagged, so there is nothing to see.
    last = max(np.flatnonzero(curve.net_benefit), default=len(curve.threshold))
    end = curve.threshold[min(last + 2, len(curve.threshold) - 1)]
    axes.set(
        xlabel="Threshold", ylabel="Net benefit", xlim=(0, end), ylim=(-_ROOM_BELOW * top, top)
    )
