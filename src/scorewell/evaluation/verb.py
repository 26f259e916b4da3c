"""The `evaluate` verb."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np

from scorewell.aliases import Array, ArrayLike, Label, Task
from scorewell.diagnosis.classes import class_findings, class_shares
from scorewell.diagnosis.verdict import headline, judge
from scorewell.errors import plural
from scorewell.evaluation import details
from scorewell.inputs.rows import Reading, complete_rows, read_rows
from scorewell.metrics import catalogue
from scorewell.metrics.definition import Metric
from scorewell.results.evaluation import ClassResult, Evaluation
from scorewell.results.values import Estimate
from scorewell.sources.gather import Request, gather
from scorewell.summaries.bundle import Summaries
from scorewell.summaries.segments import Layout, blocks


def evaluate(
    y_true: ArrayLike = None,
    y_pred: ArrayLike = None,
    *,
    y_score: ArrayLike = None,
    data: Any = None,
    task: Task | None = None,
    positive: Label | None = None,
    labels: Sequence[Label] | None = None,
    sample_weight: ArrayLike = None,
    threshold: float | None = None,
    n_features: int | None = None,
    metrics: Sequence[str | Metric] | None = None,
    missing: Literal["error", "drop"] = "error",
    encoding: str | None = None,
    sheet: str | None = None,
) -> Evaluation:
    """Say how good predictions are, beside what a trivial model scores.

    >>> evaluate([0, 0, 1, 1], y_score=[0.1, 0.4, 0.35, 0.8])["roc_auc"].value
    0.75
    """
    wanted = catalogue.named(metrics)
    arguments = {"y_true": y_true, "y_pred": y_pred, "y_score": y_score}
    request = Request(arguments | {"sample_weight": sample_weight}, data, encoding, sheet)
    declared = None if labels is None else np.asarray(labels, object).tolist()
    reading = Reading(task, positive, declared, threshold, catalogue.need_positive(wanted))
    gathered = gather(request, reading)
    columns, dropped = complete_rows(gathered.columns, missing)
    rows = read_rows(columns, gathered.reading)
    total = len(rows)
    if rows.weight is not None and not rows.weight.all():
        rows = rows.take(rows.weight > 0)
    chosen = catalogue.choose(wanted, rows, n_features)
    summaries = Summaries(rows, Layout(blocks(len(rows))))
    estimates = {
        m.name: _estimates(m, m.values(summaries), m.baselines(summaries))[0] for m in chosen
    }
    leading = headline(summaries, chosen)
    verdict, findings = judge(summaries, leading, estimates[leading.name])
    ranked = any(metric.summary == "ranks" for metric in chosen)
    notes = [f"Dropped {plural(dropped, 'row')} with missing values."] if dropped else []
    return Evaluation(
        task=rows.task,
        rows=total,
        dropped=dropped,
        metrics=estimates,
        headline=leading.name,
        verdict=verdict,
        findings=[*findings, *(class_findings(summaries) if rows.classes else ())],
        notes=[*gathered.notes, *notes, *rows.notes],
        positive=rows.positive,
        threshold=rows.threshold,
        confusion=details.confusion(rows),
        per_class=_per_class(summaries) if rows.classes and rows.pred is not None else [],
        curves=details.curves(summaries) if ranked else [],
        residuals=None if rows.classes else details.residuals(summaries),
        sources=gathered.paths,
        _inputs=[str(Path(path).resolve()) for path in gathered.paths],
    )


def _estimates(metric: Metric, values: Array, baselines: Array) -> list[Estimate]:
    return [
        Estimate(
            value,
            baseline=baseline if baseline == baseline else None,
            undefined=None if value == value else metric.undefined,
        )
        for value, baseline in zip(values.tolist(), baselines.tolist(), strict=True)
    ]


def _per_class(summaries: Summaries) -> list[ClassResult]:
    rows = summaries.rows
    counts, trivial = (s.pooled("counts") for s in (summaries, summaries.trivial("mean")))
    columns = {
        m.name: _estimates(m, m.apply(counts)[0], m.apply(trivial)[0])
        for m in (catalogue.METRICS[name] for name in ("precision", "recall", "f1"))
    }
    sizes, shares = np.bincount(rows.truth, minlength=len(rows.classes)), class_shares(summaries)
    return [
        ClassResult(
            label=label,
            rows=int(sizes[code]),
            share=float(shares[code]),
            metrics={name: column[code] for name, column in columns.items()},
        )
        for code, label in enumerate(rows.classes)
    ]
