"""The differences between models within each group of a `by` column."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from scorewell.aliases import Label
from scorewell.metrics.registry import title
from scorewell.report.parts import MOST_RANGES, Parts, Range, Ranges, TextTable, cell, is_clear
from scorewell.report.sections.groups import (
    BRIEF_GROUPS,
    group_name,
    other_columns,
    page_room,
    shown_groups,
)
from scorewell.results.comparison import Comparison
from scorewell.results.groups import GroupDifference
from scorewell.wording import p_value

_MOST_RIVALS = 3


def _pairs(result: Comparison) -> dict[tuple[str, str, str], list[GroupDifference]]:
    """By column and the two models."""
    found: dict[tuple[str, str, str], list[GroupDifference]] = {}
    for gap in result.group_differences:
        found.setdefault((gap.column, gap.a, gap.b), []).append(gap)
    return found


def group_tables(result: Comparison, brief: bool) -> Iterator[TextTable]:
    pairs = _pairs(result)
    rivals = list(dict.fromkeys((a, b) for _, a, b in pairs))[: 1 if brief else _MOST_RIVALS]
    shown, most = _room(result)
    for (column, a, b), gaps in pairs.items():
        if (a, b) in rivals and (brief or column in shown):
            yield _pair(result, gaps, BRIEF_GROUPS if brief else most)


def _room(result: Comparison) -> tuple[list[str], int]:
    pairs = _pairs(result)
    named = [column for (column, _, _), gaps in pairs.items() if _against_the_trend(result, gaps)]
    rivals = min(len({(a, b) for _, a, b in pairs}), _MOST_RIVALS)
    return page_room(next(iter(result.models.values())), named, max(rivals, 1))


def _pair(result: Comparison, gaps: list[GroupDifference], most: int) -> TextTable:
    column, a, b = gaps[0].column, gaps[0].a, gaps[0].b
    groups, caption = shown_groups(result.models[a], column, most, _against_the_trend(result, gaps))
    by_group = {gap.group: gap for gap in gaps}
    theirs = {each.value: each for each in result.models[b].slices if each.column == column}
    rows = []
    for group in groups:
        gap = by_group[group.value]
        values = (each[result.metric].texts()[0] for each in (group, theirs[group.value]))
        rows.append(
            [
                group_name(group.value),
                f"{group.rows:,}",
                *values,
                cell(gap),
                p_value(gap.p_adjusted),
            ]
        )
    header = [column, "rows", a, b, "difference", "p"]
    caption = f"Differences and p-values are corrected for the number of groups. {caption}".strip()
    heading = f"By {column}: {title(result.metric)}"
    return TextTable(heading, header, rows, "<>>><>", caption)


def _against_the_trend(result: Comparison, gaps: list[GroupDifference]) -> list[Label | None]:
    """The groups in which the difference is clear, and the opposite of that over all rows."""
    overall = result.difference(gaps[0].a, gaps[0].b).value
    return [gap.group for gap in gaps if is_clear(gap) and gap.value * overall <= 0]


def group_parts(result: Comparison) -> Parts:
    """For each column, a chart of the first pair of models; then the tables of several pairs."""
    parts: Parts = {}
    shown, _ = _room(result)
    for (column, a, b), gaps in _pairs(result).items():
        named = _against_the_trend(result, gaps)
        groups, caption = shown_groups(result.models[a], column, MOST_RANGES, named)
        by_group = {gap.group: gap for gap in gaps}
        rows = [Range(group_name(group.value), by_group[group.value]) for group in groups]
        caption = f"The intervals are corrected for the number of groups. {caption}".strip()
        ranges = Ranges(f"{a} minus {b}, by {column}", caption, title(result.metric), rows, 0.0)
        parts.setdefault(f"groups:{column}", replace(ranges, on_page=column in shown))
    for place, table in enumerate(group_tables(result, brief=False)):
        parts[f"group_table:{place}"] = table
    return parts | other_columns(next(iter(result.models.values())), shown)
