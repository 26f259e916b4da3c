"""The weakest of several series, by name."""

from scorewell.report.outline import presentation
from scorewell.report.parts import Parts, Range, Ranges, TextTable
from scorewell.results.diagnosis import Panel, SeriesErrors, Timeline
from scorewell.results.evaluation import Evaluation
from scorewell.results.values import Estimate
from scorewell.wording import capitalised, number

_MOST_DRAWN = 3
"""With two bars each, so many fit on a first screen."""
_BIAS = "mean of predicted minus actual"


def series_parts(result: Evaluation, whole: Timeline) -> Parts:
    panel = whole.panel
    if not panel or not panel.weakest:
        return {}
    note = f" The figures are from a random {whole.rows:,} rows." * (whole.rows < result.rows)
    parts: Parts = {"series": _weakest(result, panel, note)}
    if panel.offsets:
        parts[f"offsets:{panel.offsets[0].name}"] = _offsets(panel, note)
    return {**parts, "series_table": _table(result, panel, note)}


def _which(shown: list[SeriesErrors], panel: Panel) -> str:
    if len(shown) == panel.count:
        return f"All {panel.count} series"
    return f"{len(shown)} of {panel.count:,} series"


def _order(shown: list[SeriesErrors], panel: Panel) -> str:
    rival = "the others" if shown[0].baseline_error is None else "the baseline"
    return f"{_which(shown, panel)}, from the one that does worst in total against {rival}."


def _weakest(result: Evaluation, panel: Panel, note: str) -> Ranges:
    look, shown, rows = presentation(result), panel.weakest[:_MOST_DRAWN], []
    for each in shown:
        if each.baseline_error is None:
            rows.append(Range(each.name, Estimate(each.error)))
            continue
        is_worse = each.error > each.baseline_error
        rows += [
            Range(each.name, Estimate(each.error), "model", "bad" if is_worse else "plain"),
            Range(each.name, Estimate(each.baseline_error), "baseline", "muted"),
        ]
    caption, measure = _order(shown, panel) + note, capitalised(look.row_error)
    return Ranges("The weakest series", caption, measure, rows, bars=True, write=look.write_error)


def _offsets(panel: Panel, note: str) -> Ranges:
    rows = [
        Range(each.name, Estimate(each.bias)) for each in panel.offsets if each.bias is not None
    ]
    remark = "too high" if rows[0].estimate.value > 0 else "too low"
    rows[0] = rows[0]._replace(remark=remark, tone="bad")
    caption = f"{_which(panel.offsets, panel)}, from the furthest off. Each should be at zero."
    return Ranges("Each series' offset", caption + note, capitalised(_BIAS), rows, 0.0)


def _table(result: Evaluation, panel: Panel, note: str) -> TextTable:
    look, shown = presentation(result), panel.weakest
    columns = {
        "series": [each.name for each in shown],
        "rows": [f"{each.rows:,}" for each in shown],
        look.row_error: [look.write_error(each.error) for each in shown],
    }
    if shown[0].baseline_error is not None:
        columns["baseline"] = [number(each.baseline_error) for each in shown]
    if shown[0].bias is not None:
        columns[_BIAS] = [number(each.bias, like=each.error) for each in shown]
    align = "<".ljust(len(columns), ">")
    return TextTable.of_columns("By series", columns, align, _order(shown, panel) + note)
