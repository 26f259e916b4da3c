"""Put an evaluation together."""

from collections.abc import Iterator, Sequence

import numpy as np

from scorewell.checks.classes import class_shares
from scorewell.checks.gate import check_bars
from scorewell.checks.verdict import headline, judge
from scorewell.columns.column import Column
from scorewell.inference.intervals import class_estimates, estimates
from scorewell.metrics.catalogue import METRICS
from scorewell.metrics.definition import Metric
from scorewell.results.evaluation import ClassResult, Evaluation, Slice
from scorewell.summaries.bundle import Summaries
from scorewell.verbs.evaluation import details
from scorewell.verbs.evaluation.diagnose import diagnose
from scorewell.verbs.evaluation.options import Options
from scorewell.verbs.evaluation.prepare import Prepared

_SEVERITIES = ("problem", "warning", "note")


def assess(prepared: Prepared, summaries: Summaries, options: Options) -> Evaluation:
    rows, confidence = prepared.rows, options.confidence
    chosen = options.chosen(rows)
    found = {metric.name: estimates(metric, summaries, confidence)[0] for metric in chosen}
    leading = headline(summaries, chosen)
    verdict, findings = judge(summaries, leading, found, confidence)
    more, notes, diagnosis = diagnose(prepared, summaries, found, options)
    if any(finding.code == "inverted-scores" for finding in more):
        verdict = f"The scores run the wrong way. {verdict}"
    findings = sorted(
        [*prepared.findings, *more, *findings], key=lambda f: _SEVERITIES.index(f.severity)
    )
    provenance = prepared.provenance(options)
    provenance["notes"] += notes

    labelled = bool(rows.classes) and rows.pred is not None
    return Evaluation(
        task=rows.task,
        rows=prepared.total,
        dropped=prepared.dropped,
        confidence=confidence,
        metrics=found,
        headline=leading.name,
        verdict=verdict,
        findings=findings,
        meanings={metric.name: metric.meaning for metric in chosen},
        requirements=check_bars(options.bars(), found),
        positive=rows.positive,
        threshold=rows.threshold,
        confusion=details.confusion(summaries) if labelled else None,
        per_class=_per_class(summaries, confidence) if labelled else [],
        curves=details.curves(summaries) if any(m.summary == "ranks" for m in chosen) else [],
        slices=[
            s for c in prepared.context.get("by", ()) for s in _slices(prepared, c, chosen, options)
        ],
        **diagnosis,
        **provenance,
    )


def _per_class(summaries: Summaries, confidence: float) -> list[ClassResult]:
    rows = summaries.rows
    names = ("precision", "recall", "f1")
    columns = {name: class_estimates(METRICS[name], summaries, confidence) for name in names}
    sizes, shares = summaries.class_rows[0].tolist(), class_shares(summaries).tolist()
    return [
        ClassResult(
            label=label,
            rows=int(sizes[code]),
            share=shares[code],
            metrics={name: column[code] for name, column in columns.items()},
        )
        for code, label in enumerate(rows.classes)
    ]


def _slices(
    prepared: Prepared, column: Column, metrics: Sequence[Metric], options: Options
) -> Iterator[Slice]:
    """Every metric for each value of a column."""
    values, summaries = prepared.grouped(column, options.seed)
    columns = {m.name: estimates(m, summaries, options.confidence) for m in metrics}
    for group, rows in enumerate(np.diff(summaries.layout.group_edges).tolist()):
        value = values[group]
        yield Slice(
            column=column.title or column.name,
            value=value if isinstance(value, int | float | str | None) else str(value),
            rows=rows,
            metrics={name: found[group] for name, found in columns.items()},
        )
