"""The tables of the groups of each `by` column."""

from collections.abc import Iterator, Sequence

from scorewell.aliases import Label
from scorewell.metrics.registry import title
from scorewell.report.tables import BRIEF_ROWS, FULL_ROWS, TextTable, cell, group_name
from scorewell.results.comparison import Comparison
from scorewell.results.evaluation import Evaluation, Slice
from scorewell.results.groups import GapToOthers, GroupDifference
from scorewell.results.values import Estimate
from scorewell.wording import number, p_value

# These are judgements of what a reader can take in.
_BRIEF_GROUPS = 2 * BRIEF_ROWS
_METRICS_PER_GROUP = 3
_PREFERRED_METRICS = (
    *("precision", "recall", "f1_macro", "mae", "bias"),
    *("wis", "coverage_90", "coverage_80", "coverage_95"),
)
_MOST_RIVALS = 3
MOST_DRAWN = 15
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


def group_tables(result: Evaluation, brief: bool) -> Iterator[TextTable]:
    for column in columns_of(result):
        groups, caption = shown_groups(result, column, _BRIEF_GROUPS if brief else FULL_ROWS)
        yield _metrics(result, column, groups, caption)
        if gaps := [gap for gap in result.gaps if gap.column == column]:
            yield _gaps(gaps, groups, brief)
            if not brief and (clear := [gap for gap in gaps if is_clear(gap)]):
                yield _clear_gaps(clear)


def _metrics(result: Evaluation, column: str, groups: list[Slice], caption: str) -> TextTable:
    by_preference = dict.fromkeys([result.headline, *_PREFERRED_METRICS, *result.metrics])
    metrics = [name for name in by_preference if name in result.metrics][:_METRICS_PER_GROUP]
    rows = [
        [group_name(group.value), f"{group.rows:,}", *(cell(group[name]) for name in metrics)]
        for group in groups
    ]
    header, align = [column, "rows", *metrics], "<>" + "<" * len(metrics)
    return TextTable(f"By {column}", header, rows, align, caption, after_charts=True)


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
    return TextTable(
        f"Gaps by {column}", header, rows, align, " ".join(captions), after_charts=True
    )


def _clear_gaps(gaps: list[GapToOthers]) -> TextTable:
    first = sorted(gaps, key=lambda gap: (not gap.flagged, gap.p_value))[:_BRIEF_GROUPS]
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
    return TextTable(heading, header, rows, "<<>><>", caption, after_charts=True)


def pairs_of(result: Comparison) -> dict[tuple[str, str, str], list[GroupDifference]]:
    """By column and the two models."""
    found: dict[tuple[str, str, str], list[GroupDifference]] = {}
    for gap in result.group_differences:
        found.setdefault((gap.column, gap.a, gap.b), []).append(gap)
    return found


def is_clear(gap: Estimate) -> bool:
    return gap.low is not None and gap.high is not None and not gap.low <= 0 <= gap.high


def compared_groups(result: Comparison, brief: bool) -> Iterator[TextTable]:
    pairs = pairs_of(result)
    rivals = list(dict.fromkeys((a, b) for _, a, b in pairs))[: 1 if brief else _MOST_RIVALS]
    for (_, a, b), gaps in pairs.items():
        if (a, b) in rivals:
            yield _pair(result, gaps, _BRIEF_GROUPS if brief else FULL_ROWS)


def _pair(result: Comparison, gaps: list[GroupDifference], most: int) -> TextTable:
    column, a, b = gaps[0].column, gaps[0].a, gaps[0].b
    groups, caption = shown_groups(result.models[a], column, most, against_the_trend(result, gaps))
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
    return TextTable(heading, header, rows, "<>>><>", caption, after_charts=True)


def against_the_trend(result: Comparison, gaps: list[GroupDifference]) -> list[Label | None]:
    """The groups in which the difference is clear, and the opposite of that over all rows."""
    overall = result.difference(gaps[0].a, gaps[0].b).value
    return [gap.group for gap in gaps if is_clear(gap) and gap.value * overall <= 0]
