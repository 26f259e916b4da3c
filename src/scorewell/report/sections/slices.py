"""The weak slices, each set against the rest of the rows."""

from __future__ import annotations

from scorewell.report.outline import interval_heading, presentation
from scorewell.report.parts import FULL_ROWS, Parts, Range, Ranges, TextTable, cell
from scorewell.report.sections import Topic
from scorewell.results.diagnosis import WeakSlice
from scorewell.results.evaluation import Evaluation
from scorewell.results.values import Estimate
from scorewell.wording import capitalised, number, percent

_METHOD = "A slice is found in half of the rows, and confirmed in the rest."
_REST = "all other rows"


def _parts(result: Evaluation) -> Parts:
    if not result.weak_slices:
        return {}
    named = {finding.subject for finding in result.findings}  # An old result's have none.
    shown = [weak for weak in result.weak_slices if weak.description in named]
    pictures: Parts = {
        f"weak_slice:{weak.description}": _picture(result, weak)
        for weak in shown or result.weak_slices[:1]
    }
    return {**pictures, "weak_slices": _table(result)}


def _picture(result: Evaluation, weak: WeakSlice) -> Ranges:
    """Of the figures that its finding quotes first."""
    look, name = presentation(result), weak.name
    share, rest = (f"{percent(each)} of the rows" for each in (weak.share, 1 - weak.share))
    caption, write = _METHOD, look.write_error
    measure = capitalised(look.row_error)
    if weak.actual_elsewhere is not None:
        measure, write = "Mean amount", number
        rows = [
            Range(name, _as_estimate(weak.actual), "actual", "bad"),
            Range(name, _as_estimate(weak.predicted), "predicted", "muted"),
            Range(_REST, _as_estimate(weak.actual_elsewhere), "actual"),
            Range(_REST, _as_estimate(weak.predicted_elsewhere), "predicted", "muted"),
        ]
    elif weak.missed is not None:
        measure, write = "Outcomes beyond the limits", percent
        here = Range(name, _as_estimate(weak.missed), share, "bad")
        rows = [here, Range(_REST, _as_estimate(weak.missed_elsewhere), rest)]
    else:
        rows = [
            Range(name, weak.error, share, "bad"),
            Range(_REST, _as_estimate(weak.elsewhere), rest),
        ]
        if weak.expected is not None:
            expected = Range("what the model expects there", Estimate(weak.expected), tone="muted")
            rows.insert(1, expected)
        caption = f"The thin line is the {interval_heading(result)}. {caption}"
    return Ranges(f"A weak slice: {name}", caption, measure, rows, bars=True, write=write)


def _as_estimate(value: float | None) -> Estimate:
    return Estimate() if value is None else Estimate(value)


def _table(result: Evaluation) -> TextTable:
    look, slices = presentation(result), result.weak_slices[:FULL_ROWS]
    header = ["slice", "share of rows", look.row_error, "elsewhere"]
    rows = [
        [
            weak.name,
            percent(weak.share),
            cell(weak.error, look.write_error),
            look.write_error(weak.elsewhere),
        ]
        for weak in slices
    ]
    align = "<><>"
    if slices[0].actual is not None:
        header, align = [*header, "mean actual", "mean predicted"], f"{align}>>"
        for row, weak in zip(rows, slices, strict=True):
            row += [number(weak.actual), number(weak.predicted)]
    return TextTable("Weak slices", header, rows, align, _METHOD)


SLICES = Topic("Where it does worse", _parts)
