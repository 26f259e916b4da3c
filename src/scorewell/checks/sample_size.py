"""Whether there are enough rows, and how many would be."""

from collections.abc import Iterator, Mapping
from math import isfinite

from scorewell.inference.jackknife import spread_of
from scorewell.metrics.catalogue import METRICS
from scorewell.metrics.definition import Metric
from scorewell.results.values import Estimate, Finding
from scorewell.summaries.bundle import Summaries
from scorewell.wording import roughly, title

TOO_WIDE, USEFUL = 0.2, 0.1
"""Widths of an interval, as parts of a bounded metric's range; twice these, of an error's size."""

STEADY = 15
"""With fewer degrees of freedom than this, a few errors decide the mean squared error."""


def thin_findings(
    summaries: Summaries, metric: Metric, found: Mapping[str, Estimate]
) -> Iterator[Finding]:
    estimate, rows = found[metric.name], len(summaries)
    clustered = summaries.layout.clustered
    how = ", by adding clusters" if clustered else ""
    if estimate.low is None or estimate.high is None:
        if "fewer than" in (estimate.method or ""):
            unit = "clusters" if clustered else "rows"
            advice = (
                "30 or more clusters"
                if clustered
                else "some 100 rows of each class"
                if summaries.rows.classes
                else "some 200 rows"
            )
            yield _finding(
                f"There are too few {unit} for any interval. A useful one takes {advice}."
            )
        return
    span = metric.range[1] - metric.range[0]
    scale = span if isfinite(span) else 2 * estimate.value if metric.range[0] == 0 else 1
    width = (estimate.high - estimate.low) / scale if scale and metric.better != "zero" else 0
    parts, needed = [], 0.0
    if width > TOO_WIDE:
        parts.append(
            f"The interval of {title(metric.name)}, {estimate.texts()[1]}, is too wide to act on."
        )
        needed = rows * (min(width, 1) / USEFUL) ** 2
    if found.keys() & {"mse", "rmse", "r2", "adjusted_r2"}:
        freedom = spread_of(METRICS["mse"], summaries).shape()[1].item()
        if freedom < STEADY:
            parts.append(
                "A few large errors decide RMSE, MSE and R², so their intervals may be too narrow; "
                "MAE is steadier."
            )
            needed = max(needed, rows * 4 * STEADY / freedom)
    if parts:
        yield _finding(f"{' '.join(parts)} Label about {roughly(needed)} rows in all{how}.")


def _finding(message: str) -> Finding:
    return Finding("too-few-rows", "warning", message)
