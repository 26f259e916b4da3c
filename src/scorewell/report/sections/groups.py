"""The groups of each `by` column, and the weak slices."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from scorewell.aliases import Label
from scorewell.metrics.registry import title
from scorewell.report.outline import presentation
from scorewell.report.parts import (
    BRIEF_ROWS,
    FULL_ROWS,
    MOST_RANGES,
    Parts,
    Range,
    Ranges,
    TextTable,
    cell,
    is_clear,
)
from scorewell.report.sections import Topic
from scorewell.results.evaluation import Evaluation, Slice
from scorewell.results.groups import GapToOthers
from scorewell.wording import number, p_value, percent

# These are judgements of what a reader can take in.
BRIEF_GROUPS = 2 * BRIEF_ROWS
_METRICS_PER_GROUP = 3
_PREFERRED_METRICS = (
    *("precision", "recall", "f1_macro", "mae", "bias"),
    *("wis", "coverage_90", "coverage_80", "coverage_95"),
)
_FLAG = " *"
_SHORT = {"false_positive_rate": "fpr", "false_negative_rate": "fnr"}


def columns_of(result: Evaluation) -> list[str]:
    return list(dict.fromkeys(group.column for group in result.slices))


def shown_groups(
    result: Evaluation, column: str, most: int, named: Sequence[Label | None] = ()
) -> tuple[list[Slice], str]:
    """The groups that findings name and then the largest, in their own order; and a caption."""
    groups = [group for group in result.slices if group.column == column]
    if len(groups) <= most:
        return groups, ""
    first = {*named, *(gap.group for gap in result.gaps if gap.flagged and gap.column == column)}
    ranked = sorted(groups, key=lambda group: (group.value not in first, -group.rows))
    kept = {group.value for group in ranked[:most]}
    which = "those that do worse, and the largest" if first else "the largest"
    caption = f"{most} of {len(groups):,} groups: {which}. The JSON has them all."
    return [group for group in groups if group.value in kept], caption


def group_name(value: Label | None) -> str:
    return "(missing)" if value is None else str(value)


def _summary(result: Evaluation) -> Iterator[TextTable]:
    for column in columns_of(result):
        yield from _tables(result, column, brief=True).values()


def _parts(result: Evaluation) -> Parts:
    parts: Parts = {"weak_slices": _weak_slices(result)} if result.weak_slices else {}
    for column in columns_of(result):
        parts[f"slices:{column}"] = _ranges(result, column)
        for name, table in _tables(result, column, brief=False).items():
            parts[f"{name}:{column}"] = table
    return parts


def _tables(result: Evaluation, column: str, brief: bool) -> dict[str, TextTable]:
    groups, caption = shown_groups(result, column, BRIEF_GROUPS if brief else FULL_ROWS)
    tables = {"groups": _metrics(result, column, groups, caption)}
    if gaps := [gap for gap in result.gaps if gap.column == column]:
        tables["gaps"] = _gaps(gaps, groups, brief)
        if not brief and (clear := [gap for gap in gaps if is_clear(gap)]):
            tables["clear_gaps"] = _clear_gaps(clear)
    return tables


def _ranges(result: Evaluation, column: str) -> Ranges:
    """Of the metric that shows a gap, or else the first that is tested for one."""
    groups, caption = shown_groups(result, column, MOST_RANGES)
    gaps = [gap for gap in result.gaps if gap.column == column and gap.metric in result.metrics]
    metric = min(gaps, key=lambda gap: not gap.flagged).metric if gaps else result.headline
    rows = [Range(group_name(group.value), group[metric]) for group in groups]
    caption = f"The upright line is all rows. {caption}".strip()
    return Ranges(f"By {column}", caption, title(metric), rows, result[metric].value)


def _weak_slices(result: Evaluation) -> TextTable:
    header = ["slice", "share of rows", presentation(result).row_error, "elsewhere"]
    rows = [
        [weak.description, percent(weak.share), cell(weak.error), number(weak.elsewhere)]
        for weak in result.weak_slices
    ]
    align = "<><>"
    if result.weak_slices[0].actual is not None:
        header, align = [*header, "mean actual", "mean predicted"], f"{align}>>"
        for row, weak in zip(rows, result.weak_slices, strict=True):
            row += [number(weak.actual), number(weak.predicted)]
    caption = "Found in half of the rows, and confirmed in the other half."
    return TextTable("Weak slices", header, rows, align, caption)


def _metrics(result: Evaluation, column: str, groups: list[Slice], caption: str) -> TextTable:
    by_preference = dict.fromkeys([result.headline, *_PREFERRED_METRICS, *result.metrics])
    metrics = [name for name in by_preference if name in result.metrics][:_METRICS_PER_GROUP]
    rows = [
        [group_name(group.value), f"{group.rows:,}", *(cell(group[name]) for name in metrics)]
        for group in groups
    ]
    header, align = [column, "rows", *metrics], "<>" + "<" * len(metrics)
    return TextTable(f"By {column}", header, rows, align, caption)


def _gaps(gaps: list[GapToOthers], groups: list[Slice], brief: bool) -> TextTable:
    """A column for each metric."""
    by_place = {(gap.group, gap.metric): gap for gap in gaps}
    metrics = list(dict.fromkeys(gap.metric for gap in gaps))
    with_ratio = list(dict.fromkeys(gap.metric for gap in gaps if gap.ratio is not None))

    def text(gap: GapToOthers) -> str:
        return number(gap.own) + (_FLAG if gap.flagged else "")

    rows = [
        [
            group_name(group.value),
            *(text(by_place[group.value, name]) for name in metrics),
            *(number(by_place[group.value, name].ratio) for name in with_ratio),
        ]
        for group in groups
    ]
    captions = []
    if with_ratio:
        captions.append("The ratio is to the highest selection rate.")
    if any(gap.flagged for gap in gaps):
        captions.append("A star marks a group that is clearly served worse.")
    column = gaps[0].column
    names = [_SHORT.get(name, name) if brief else title(name) for name in metrics]
    header = [column, *names, *("ratio" for _ in with_ratio)]
    align = "<" * len(header)
    return TextTable(f"Gaps by {column}", header, rows, align, " ".join(captions))


def _clear_gaps(gaps: list[GapToOthers]) -> TextTable:
    first = sorted(gaps, key=lambda gap: (not gap.flagged, gap.p_value))[:BRIEF_GROUPS]
    rows = [
        [
            group_name(gap.group),
            title(gap.metric) + (_FLAG if gap.flagged else ""),
            *(number(value, abs(gap.value)) for value in (gap.own, gap.others)),
            cell(gap),
            p_value(gap.p_value),
        ]
        for gap in first
    ]
    header = [gaps[0].column, "metric", "value", "other groups", "gap", "p"]
    caption = "Among many gaps, some exclude zero by chance. The stars allow for that."
    heading = f"The clearest gaps by {gaps[0].column}"
    return TextTable(heading, header, rows, "<<>><>", caption)


GROUPS = Topic("Where it does worse", _parts, _summary)
