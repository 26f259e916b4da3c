"""The table of the latest windows."""

from scorewell.metrics.registry import title
from scorewell.report.parts import BRIEF_ROWS, FULL_ROWS, TextTable, cell
from scorewell.results.monitoring import Monitoring, Window
from scorewell.wording import number, percent

TITLE = "The latest windows"
_BRIEF_METRICS, _FULL_METRICS = 2, 4
"""As many as fit across a terminal, and across a page."""


def estimated_metrics(result: Monitoring) -> list[str]:
    return list(dict.fromkeys(name for window in result.windows for name in window.estimated))


def main_metrics(result: Monitoring, brief: bool = False) -> list[str]:
    """The first metric and those of incidents; then, unless it is `brief`, others."""
    watched = list(result.reference)
    alerting = [each.subject for each in result.incidents if each.kind == "performance"]
    names = list(dict.fromkeys([*watched[:1], *alerting, *([] if brief else watched)]))
    return names[: _BRIEF_METRICS if brief else _FULL_METRICS]


def table(result: Monitoring, brief: bool) -> TextTable:
    metrics, estimated = main_metrics(result, brief), estimated_metrics(result)
    header = ["window", "rows", "labelled", *map(title, metrics)]
    how = "" if brief else ", without labels"  # A terminal has room only in the caption.
    header += [f"estimated {title(name)}{how}" for name in estimated]
    align = "<>>" + "<" * len(metrics) + ">" * len(estimated)
    reference = ["reference", f"{result.reference_rows:,}", ""]
    reference += [cell(result.reference[name]) for name in metrics]
    reference += [""] * len(estimated)

    shown = result.windows[-(BRIEF_ROWS if brief else FULL_ROWS) :]
    measured = [window for window in result.windows if window.metrics]
    if measured and measured[-1].index < shown[0].index:  # Labels can lag far behind.
        shown = [measured[-1], *shown[1:]]
    rows = [_row(window, metrics, estimated) for window in (shown if brief else shown[::-1])]
    remarks = [] if shown[-1].finished else ["* Not checked, as it is unfinished."]
    if brief and estimated:
        remarks.append("The last column is estimated without labels.")
    if not brief and len(shown) < len(result.windows):
        remarks.append(f"The result's JSON has all {len(result.windows):,} windows.")
    return TextTable(TITLE, header, [reference, *rows], align, " ".join(remarks))


def _row(window: Window, metrics: list[str], estimated: list[str]) -> list[str]:
    heading = window.label if window.finished else f"{window.label}*"
    labelled = percent(window.labelled / window.rows) if window.rows else ""
    if window.selective:
        labelled += " (selective)"
    row = [heading, f"{window.rows:,}", labelled]
    for name in metrics:
        row.append(cell(window.metrics[name]) if name in window.metrics else "")
    for name in estimated:
        row.append(number(window.estimated[name].value) if name in window.estimated else "")
    return row
