"""Whether probabilities mean what they say, and whether acting on them pays."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from math import ceil, isfinite, log10
from typing import TYPE_CHECKING

import numpy as np

from scorewell.report.drawing import COLOURS, GUIDE, RED, Line, draw_band, draw_lines
from scorewell.report.outline import presentation
from scorewell.report.parts import Chart, Legend, Parts, TextTable, cell
from scorewell.report.sections import Topic
from scorewell.results.diagnosis import Calibration
from scorewell.results.evaluation import Evaluation
from scorewell.results.risk_tables import CalibrationTable, DecisionCurve
from scorewell.results.values import Estimate
from scorewell.wording import number, percent

if TYPE_CHECKING:
    from matplotlib.axes import Axes


_MAX_BANDS = 2
"""Only the first lines get a shaded interval, since more bands would hide each other."""
_ROOM_BELOW = 0.25
"""How far a decision curve shows below zero, as a part of its height. Treating all falls far."""
_CROWDED = 0.03
"""An even scale hides the rows if half of them lie within this part of it from one end."""
_MOST_DECADES = 3


def _parts(result: Evaluation) -> Parts:
    parts: Parts = {}
    if result.calibration:
        parts["calibration"] = _calibration_chart(result, result.calibration)
    if result.decision:
        caption = "The model is worth using at the thresholds where it is above both other lines."
        draw = partial(_draw_decision, result.decision)
        parts["decision"] = Chart("Decision curve", caption, draw)
    if result.calibration and result.calibration.table:
        parts["bands"] = _calibration(result.calibration.table, presentation(result).probabilities)
    return parts


def _calibration_chart(result: Evaluation, calibration: Calibration) -> Chart:
    subject = presentation(result).probabilities
    named = {
        "Error": calibration.error,
        "slope": calibration.slope,
        "intercept": calibration.intercept,
    }
    figures = [f"{name} {number(value)}" for name, value in named.items() if isfinite(value)]
    caption = f"{subject} mean what they say where they follow the diagonal. {', '.join(figures)}."
    return Chart("Calibration", caption, partial(_draw_calibration, calibration))


def _draw_calibration(calibration: Calibration, axes: Axes) -> Legend:
    """The dots are the table's bands, of which a finding quotes one."""
    draw_reliability([("", calibration)], axes, marker="")
    if (table := calibration.table) is None:
        return []
    (dots,) = axes.plot(table.stated, table.observed, "o", color=RED, markersize=4, clip_on=False)
    top = max(axes.get_xlim()[1], *table.stated, *table.observed)
    axes.set(xlim=(0, top), ylim=(0, top))
    middle = np.searchsorted(np.cumsum(table.share), 0.5)
    typical = table.stated[middle], table.observed[middle]
    if max(typical) < _CROWDED * top:
        _stretch(axes, 0, min(table.stated), min(top, 1))
    elif min(typical) > 1 - _CROWDED:
        _stretch(axes, 1, 1 - max(table.stated), 1)
    return [(axes.lines[-2], "smoothed, with its interval"), (dots, "bands of rows")]


def _stretch(axes: Axes, end: int, nearest: float, top: float) -> None:
    """Give both axes a log scale of the distance from 0 or 1, with room for that end itself."""
    decades = ceil(-log10(max(nearest, top / 10**_MOST_DECADES)))
    even = 10.0**-decades / 2
    scale = (lambda p: np.arcsinh((p - end) / even), lambda x: end + even * np.sinh(x))
    distances = [0, *(10.0**-power for power in range(decades + 1))]
    ticks = [tick for distance in distances if (tick := abs(end - distance)) <= top]
    axes.set_xscale("function", functions=scale)
    axes.set_yscale("function", functions=scale)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_ticks(ticks, list(map(percent, ticks)))
        axis.set_label_text(f"{axis.get_label_text()} (log scale)")
    axes.set(xlim=(0, top), ylim=(0, top))


def cells(
    values: Sequence[float], lows: Sequence[float | None], highs: Sequence[float | None]
) -> list[str]:
    return [
        cell(Estimate(value) if low == high else Estimate(value, low, high))
        for value, low, high in zip(values, lows, highs, strict=True)
    ]


def _calibration(table: CalibrationTable, subject: str) -> TextTable:
    bands = zip(table.start, table.end, strict=True)
    columns = {
        "band": [f"{percent(start)} to {percent(end)}" for start, end in bands],
        "of the rows": [percent(share) for share in table.share],
        "stated": [number(stated) for stated in table.stated],
        "observed": cells(table.observed, table.low, table.high),
    }
    caption = f"{subject}, against what happened."
    return TextTable.of_columns("Calibration by band", columns, "<>><", caption)


def draw_reliability(
    curves: Sequence[tuple[object, Calibration]], axes: Axes, marker: str = "o"
) -> Legend:
    """Observed shares against stated probabilities, zoomed in if all of them are small."""
    axes.plot([0, 1], [0, 1], **GUIDE)  # Unlike `draw_guide`, this suits any scale.
    for (_, curve), colour in zip(curves[:_MAX_BANDS], COLOURS, strict=False):
        draw_band(axes, curve.stated, curve.low, curve.high, colour)
    largest = max(max(*curve.stated, *curve.observed, 1e-6) for _, curve in curves)
    top = min(1.01, 1.1 * largest)
    axes.set(xlabel="Stated probability", ylabel="Observed share", xlim=(0, top), ylim=(0, top))
    lines = [Line(name, curve.stated, curve.observed) for name, curve in curves]
    return draw_lines(axes, lines, marker=marker, markersize=3)


def _draw_decision(curve: DecisionCurve, axes: Axes) -> Legend:
    draw_band(axes, curve.threshold, curve.low, curve.high)
    named = {
        "model": curve.net_benefit,
        "treat all": curve.treat_all,
        "treat none": curve.treat_none,
    }
    top = 1.1 * max(*curve.net_benefit, *curve.treat_all, *filter(None, curve.high), 1e-6)
    # Beyond the highest score nothing is flagged, so there is nothing to see.
    last = max(np.flatnonzero(curve.net_benefit), default=len(curve.threshold))
    end = curve.threshold[min(last + 2, len(curve.threshold) - 1)]
    axes.set(
        xlabel="Threshold", ylabel="Net benefit", xlim=(0, end), ylim=(-_ROOM_BELOW * top, top)
    )
    return draw_lines(axes, [Line(name, curve.threshold, y) for name, y in named.items()])


CALIBRATION = Topic("Whether the probabilities can be believed", _parts)
