"""An evaluation's metrics: the few that suit the case, and the table of them all."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from math import isnan

from scorewell.errors import on_command_line, option, plural
from scorewell.metrics.registry import title
from scorewell.report.outline import interval_heading, kind_of, presentation
from scorewell.report.parts import KEY_FIGURES, KeyFigure, Parts, TextTable
from scorewell.report.sections import Topic
from scorewell.results.evaluation import Deciding, Evaluation
from scorewell.results.values import Estimate, baseline_text

_BRIEF_METRICS = 5
"""A judgement of what a reader can take in."""
_LEANINGS = {"bias": (0, "low", "high"), "observed_expected": (1, "high", "low")}
"""A metric's fair value, and what the predictions are if it is below that, or above."""


def by_relevance(result: Evaluation) -> list[str]:
    """The headline, those that bear on a finding, those that the task favours, and the rest."""
    of_findings = [name for each in result.findings for name in kind_of(each, result).metrics]
    favoured = () if "metrics" in result.options else presentation(result).key_metrics
    of_counts = favoured and result.scatter and result.scatter.bands
    first = presentation(result).key_metrics_of_counts if of_counts else ()
    names = dict.fromkeys([result.headline, *first, *of_findings, *favoured, *result.metrics])
    return [name for name in names if name in result.metrics]


def brief_metrics(result: Evaluation) -> list[str]:
    """Those of a summary: all that the caller has named, or else the most relevant few."""
    names = by_relevance(result)
    if "metrics" in result.options or len(names) <= _BRIEF_METRICS + 1:
        return names
    return names[:_BRIEF_METRICS]


def where_the_rest_are(hidden: int) -> str:
    if not hidden:
        return ""
    if on_command_line.get():
        how = f"write a report with -o report.html, or name one with {option('metrics')}"
    else:
        how = 'call .to_frame(), or .save("report.html")'
    return f"For {plural(hidden, 'more metric')}, {how}."


def key_figures(result: Evaluation, others: list[KeyFigure]) -> list[KeyFigure]:
    misleading = {name for each in result.findings for name in kind_of(each, result).misleading}
    first = [result.headline, *(name for figure in others for name in figure.beside)]
    rest = [name for name in by_relevance(result) if name not in misleading]
    wanted = [name for name in dict.fromkeys([*first, *rest]) if name in result.metrics]
    defined = [name for name in wanted if not result[name].undefined]
    figures = [key_figure(each.title, each.estimate) for each in _deciding(result)]
    for name in defined[: KEY_FIGURES - len(others) - len(figures)]:
        figure = key_figure(_marked(title(name), name, result), result[name])
        figures.append(figure._replace(remarks=[*figure.remarks, *_leaning(name, result[name])]))
    return figures + others


def _deciding(result: Evaluation) -> list[Deciding]:
    """Empty too where a verb has replaced the verdict that quoted it."""
    deciding = result.deciding
    return [deciding] if deciding and baseline_text(deciding.estimate) in result.verdict else []


def _leaning(name: str, estimate: Estimate) -> list[str]:
    """Which way a signed metric runs, in words, if that is clear."""
    if name not in _LEANINGS or estimate.undefined:
        return []
    fair, below, above = _LEANINGS[name]
    low, high = estimate.low, estimate.high
    if low is None or high is None or low <= fair <= high:
        return []
    return [f"predictions are too {below if estimate.value < fair else above}"]


def _marked(label: str, name: str, result: Evaluation) -> str:
    return f"{label} (cross-fitted)" if name in result.cross_fitted else label


def key_figure(label: str, estimate: Estimate) -> KeyFigure:
    value, interval = estimate.texts()
    remarks = [interval] if interval else []
    if estimate.baseline is not None and not isnan(estimate.baseline):
        remarks.append(f"baseline {baseline_text(estimate)}")
    return KeyFigure(label, value, remarks)


def _summary(result: Evaluation) -> Iterator[TextTable]:
    rows = []
    for name in brief_metrics(result):
        estimate = result[name]
        value, interval = estimate.texts()
        label = _marked(name, name, result)
        rows.append(
            [label, value, estimate.undefined or interval or "none", baseline_text(estimate)]
        )
    header = ["metric", "value", interval_heading(result), "baseline"]
    caption = where_the_rest_are(len(result.metrics) - len(rows))
    yield _with_any_baseline(result, TextTable("Metrics", header, rows, "<><>", caption, 0))


def _parts(result: Evaluation) -> Parts:
    rows = [
        [each.title, *each.estimate.texts(), baseline_text(each.estimate), each.meaning]
        for each in _deciding(result)
    ]
    for name in by_relevance(result):
        estimate = result[name]
        value, interval = estimate.texts()
        remarks = [
            result.meanings.get(name),
            *(f"here {each}" for each in _leaning(name, estimate)),
        ]
        if estimate.undefined:
            remarks.append(estimate.undefined)
        elif not interval:
            remarks.append(estimate.method)  # It says why there is no interval.
        meaning = "; ".join(remark for remark in remarks if remark)
        label = _marked(title(name), name, result)
        rows.append([label, value, interval, baseline_text(estimate), meaning])
    caption = ""
    if result.baseline:
        caption = f"The baseline is that of {result.baseline}."
    elif trivial := presentation(result).baseline:
        caption = f"The baseline always predicts {trivial}."
    header = ["metric", "value", interval_heading(result), "baseline", "meaning"]
    table = TextTable("Metrics", header, rows, "<><><", caption, marked_row=0)
    return {"metrics": _with_any_baseline(result, table)}


def _with_any_baseline(result: Evaluation, table: TextTable) -> TextTable:
    """Without its column of baselines, for a task that has none."""
    if result.baseline or presentation(result).baseline:
        return table
    place = table.header.index("baseline")
    header, *rows = ([*row[:place], *row[place + 1 :]] for row in (table.header, *table.rows))
    align = table.align[:place] + table.align[place + 1 :]
    return replace(table, header=header, rows=rows, align=align)


METRICS = Topic("Metrics", _parts, _summary)
