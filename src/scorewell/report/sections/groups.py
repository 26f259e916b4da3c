"""The groups of each `by` column."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from math import inf, isnan

from scorewell.aliases import Label
from scorewell.errors import listing, plural
from scorewell.metrics.registry import named as metric_named
from scorewell.metrics.registry import title
from scorewell.report.group_order import in_order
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
from scorewell.results.values import Estimate, Laggards
from scorewell.wording import number, p_value

# These are judgements of what a reader can take in.
BRIEF_GROUPS = 2 * BRIEF_ROWS
_MOST_DRAWN = 31
"""Enough for the hours of a day, or the days of a month."""
_ROWS_ON_A_PAGE = 240
"""The groups that all the columns share, which keeps a page small."""
_FEW_ROWS = 30
"""A smaller group is drawn in grey."""
_METRICS_PER_GROUP = 3
_PREFERRED_METRICS = (
    *("precision", "recall", "f1_macro", "mae", "bias"),
    *("wis", "coverage_90", "coverage_80", "coverage_95"),
)
_FLAG = " *"
_SHORT = {"false_positive_rate": "fpr", "false_negative_rate": "fnr"}


def columns_of(result: Evaluation) -> list[str]:
    return list(dict.fromkeys(group.column for group in result.slices))


def page_room(result: Evaluation, named: Sequence[str], tables: int = 1) -> tuple[list[str], int]:
    """The columns that a page has room for, those `named` first; and the most groups of each.

    Each column takes so many `tables`.
    """
    sizes, budget = Counter(group.column for group in result.slices), _ROWS_ON_A_PAGE // tables
    kept = list(dict.fromkeys([*named, *sizes]))[: budget // BRIEF_GROUPS]
    most = FULL_ROWS
    while sum(min(sizes[column], most) for column in kept) > budget:
        most -= 1
    return [column for column in sizes if column in kept], most


def other_columns(result: Evaluation, shown: Sequence[str]) -> Parts:
    others = [column for column in columns_of(result) if column not in shown]
    if not others:
        return {}
    caption = "There is no room for their groups here. The saved JSON has them all."
    rows = [[listing(others, BRIEF_GROUPS)]]
    return {
        "other_columns": TextTable(plural(len(others), "more column"), [""], rows, "<", caption)
    }


def shown_groups(
    result: Evaluation,
    column: str,
    most: int,
    named: Sequence[Label | None] = (),
    metric: str | None = None,
) -> tuple[list[Slice], str]:
    """The worst groups, those that are named, and then the largest, in order; and a caption.

    Only the very worst is kept on its value alone. Any other must be worse by more than chance.
    """
    groups = in_order([group for group in result.slices if group.column == column])
    if len(groups) <= most:
        return groups, ""
    metrics = dict.fromkeys([metric or _telling_metric(result, column), result.headline])
    rankings = [_worst_first(result, groups, name) for name in metrics if name in result.metrics]
    flagged = [gap.group for gap in _flagged(result, column)]
    clearly = [group.value for ranking in rankings for group, clear in ranking if clear]
    ranked = dict.fromkeys(
        [
            *(group.value for ranking in rankings for group, _ in ranking[:1]),
            *named,
            *flagged,
            *clearly[: most // 2],
            *(group.value for group in sorted(groups, key=lambda group: -group.rows)),
        ]
    )
    kept = set(list(ranked)[:most])
    caption = f"{most} of {len(groups):,} groups: those that do worst, and the largest."
    return [group for group in groups if group.value in kept], caption


def _worst_first(result: Evaluation, groups: list[Slice], name: str) -> list[tuple[Slice, bool]]:
    """Each with whether its whole interval is worse than the value of all the rows."""
    metric, overall = metric_named(name), result[name].value

    def merit(value: float) -> float:
        if metric and (metric.has_direction or metric.ideal is not None):
            return float(metric.merit(value))
        return -abs(value - overall)  # With no direction known, the most unusual is the worst.

    def is_worse(estimate: Estimate) -> bool:
        if estimate.low is None or estimate.high is None:
            return False
        nearest = min(max(overall, estimate.low), estimate.high)
        return merit(nearest) < merit(overall)

    defined = [group for group in groups if not isnan(group[name].value)]
    defined.sort(key=lambda group: merit(group[name].value))
    return [(group, is_worse(group[name])) for group in defined]


def _flagged(result: Evaluation, column: str) -> list[GapToOthers]:
    """In the order in which the findings tell of them."""
    flagged = [gap for gap in result.gaps if gap.flagged and gap.column == column]
    return sorted(flagged, key=lambda gap: inf if gap.mention is None else gap.mention)


def _telling_metric(result: Evaluation, column: str) -> str:
    """The one that shows a gap, or else the task's usual one, or the first that is tested."""
    if flagged := _flagged(result, column):
        return flagged[0].metric
    tested = (gap.metric for gap in result.gaps if gap.column == column)
    usual = (presentation(result).group_metric, *tested)
    return next((name for name in usual if name in result.metrics), result.headline)


def group_name(value: Label | None) -> str:
    return "(missing)" if value is None else str(value)


def _summary(result: Evaluation) -> Iterator[TextTable]:
    for column in columns_of(result):
        yield from _tables(result, column, BRIEF_GROUPS, brief=True).values()


def _parts(result: Evaluation) -> Parts:
    parts: Parts = {}
    for each in result.requirements:
        if each.laggards:
            make = partial(_against_the_bar, result, each.text, each.laggards)
            parts[f"bar:{each.text}"] = _with_brief(make)
    columns = columns_of(result)
    named = [each.subject for each in result.findings if each.subject in columns]
    named += [gap.column for gap in result.gaps if gap.flagged]
    shown, most = page_room(result, list(filter(None, named)))
    for column in columns:
        ranges = _with_brief(partial(_ranges, result, column), min(most, _MOST_DRAWN))
        parts[f"slices:{column}"] = replace(ranges, on_page=column in shown)
        if column in shown:
            for name, table in _tables(result, column, most, brief=False).items():
                parts[f"{name}:{column}"] = table
    return parts | other_columns(result, shown)


def _tables(result: Evaluation, column: str, most: int, brief: bool) -> dict[str, TextTable]:
    groups, caption = shown_groups(result, column, most)
    tables = {"groups": _metrics(result, column, groups, caption)}
    if gaps := [gap for gap in result.gaps if gap.column == column]:
        tables["gaps"] = _gaps(gaps, groups, brief)
        if not brief and (clear := [gap for gap in gaps if is_clear(gap)]):
            tables["clear_gaps"] = _clear_gaps(clear)
    return tables


def _with_brief(make: Callable[[int], Ranges], most: int = _MOST_DRAWN) -> Ranges:
    """`make` is given the most groups to show."""
    full = make(most)
    return replace(full, brief=make(MOST_RANGES)) if len(full.rows) > MOST_RANGES else full


def _ranges(result: Evaluation, column: str, most: int) -> Ranges:
    groups, caption = shown_groups(result, column, most)
    metric, flagged = _telling_metric(result, column), _flagged(result, column)
    remarks = {gap.group: f"worse {title(gap.metric)}" for gap in flagged}
    remarks |= {gap.group: "clearly worse" for gap in flagged if gap.metric == metric}
    tested = {
        gap.group: gap.own for gap in result.gaps if (gap.column, gap.metric) == (column, metric)
    }
    rows = []
    for group in groups:
        estimate = group[metric] if metric in result.metrics else Estimate(tested[group.value])
        row = Range(group_name(group.value), estimate)
        if group.value in remarks:
            row = row._replace(remark=remarks[group.value], tone="bad")
        elif group.rows < _FEW_ROWS:
            row = row._replace(remark=f"only {plural(group.rows, 'row')}", tone="muted")
        rows.append(row)
    overall = result[metric].value if metric in result.metrics else None
    definition, guide, line = metric_named(metric), overall, "The upright line is all rows."
    if definition and definition.ideal is not None:
        guide, line = definition.ideal, f"Each should be at the upright line, {definition.ideal:g}."
        line += "" if overall is None else f" All rows together have {number(overall)}."
    if guide is not None:
        caption = f"{line} {caption}".strip()
    return Ranges(f"By {column}", caption, title(metric), rows, guide)


def _against_the_bar(result: Evaluation, text: str, laggards: Laggards, most: int) -> Ranges:
    rows, captions = [], [f"The upright line is the bar, {laggards.bar:,.12g}."]
    share = max(most // len(laggards.groups), 2)
    for column, behind in list(laggards.groups.items())[: most // share]:
        groups, caption = shown_groups(result, column, share, behind, laggards.metric)
        captions.append(caption)
        for group in groups:
            row = Range(f"{column} = {group_name(group.value)}", group[laggards.metric])
            if group.value in behind:
                row = row._replace(remark="not met", tone="bad")
            rows.append(row)
    return Ranges(text, " ".join(captions).strip(), title(laggards.metric), rows, laggards.bar)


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


GROUPS = Topic("Each group", _parts, _summary)
