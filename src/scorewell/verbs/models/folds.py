"""Judge out-of-fold predictions, allowing for the folds' shared training rows."""

from collections.abc import Sequence
from dataclasses import replace
from math import nan

import numpy as np
from scipy.special import ndtr, ndtri, stdtr, stdtrit

from scorewell.aliases import Array
from scorewell.columns.column import Column
from scorewell.columns.rows import Rows, take_context
from scorewell.errors import InputError
from scorewell.inference.paired import Test
from scorewell.metrics.definition import Metric
from scorewell.results.evaluation import Evaluation
from scorewell.verbs.evaluation.assess import assess
from scorewell.verbs.evaluation.options import Options
from scorewell.verbs.evaluation.prepare import Prepared, with_threshold
from scorewell.verbs.models.data import Data, Split
from scorewell.verbs.models.fitting import stack


def overlap(splits: Sequence[Split]) -> float:
    """Nadeau and Bengio's (2003) term for the variance that shared training rows add."""
    if len(splits) == 1:
        return 0.0
    return sum(len(test) for _, test in splits) / sum(len(train) for train, _ in splits)


def widened(confidence: float, splits: Sequence[Split]) -> float:
    """The level at which an interval for independent rows is as wide as the corrected one."""
    tested = np.concatenate([test for _, test in splits])
    folds_per_pass = len(np.unique(tested)) / len(tested) * len(splits)
    factor = max(1.0, folds_per_pass * (1 / len(splits) + overlap(splits))) ** 0.5
    return min(float(2 * ndtr(factor * ndtri(0.5 + confidence / 2)) - 1), 1 - 1e-12)


def pooled(
    data: Data,
    splits: Sequence[Split],
    parts: Sequence[Rows],
    options: Options,
    context: dict[str, list[Column]] | None = None,
) -> Prepared:
    """The folds' predictions as one input. A row that is predicted again is one cluster."""
    places = np.concatenate([test for _, test in splits])
    rows, distinct = stack(parts, options.reading().threshold), len(np.unique(places))
    if distinct < len(places):
        weight = np.ones(len(places)) if rows.weight is None else rows.weight
        rows = replace(rows, weight=weight / np.bincount(places)[places])
    if rows.weight is not None:
        places = places[counted := rows.weight > 0]
        rows = rows.take(counted)
    units = (
        data.groups[places]
        if data.groups is not None
        else places
        if distinct < len(places)
        else None
    )
    prepared = Prepared(
        rows,
        distinct,
        clusters=None if units is None else np.unique(units, return_inverse=True)[1],
        context=take_context(context or {}, places),
        times=None if data.times is None else data.times[places],
        place=lambda row: f"row {places[row]}",
    )
    return with_threshold(prepared, options)


def assess_folds(prepared: Prepared, splits: Sequence[Split], options: Options) -> Evaluation:
    wide = replace(options, confidence=widened(options.confidence, splits))
    if prepared.rows.score is not None and max(len(test) for _, test in splits) < 5:
        # Leaving out a positive lowers the model's scores, so pooled ranks would run backwards.
        kept = [metric for metric in wide.chosen(prepared.rows) if metric.summary != "ranks"]
        if not kept or any(m.summary == "ranks" for m in options.also):
            raise InputError("folds of under 5 rows distort ranking metrics; use fewer folds")
        wide = replace(wide, metrics=kept, costs=None)
        prepared = replace(
            prepared, notes=["Folds this small distort ranks, so ROC AUC is left out."]
        )
    result = assess(prepared, prepared.summarise(options.seed), wide)
    note = (
        f"Predictions are out of fold, from {len(splits)} folds. Intervals are widened for the "
        "training rows that the folds share."
    )
    notes = [*result.notes, note] if len(splits) > 1 else result.notes
    return replace(result, confidence=options.confidence, options=options.recorded(), notes=notes)


def resampled_t(
    metric: Metric, first: Array, second: Array, splits: Sequence[Split], confidence: float
) -> Test:
    """The corrected resampled t-test, on two models' values in each fold."""
    gaps, merits = first - second, metric.merit(first) - metric.merit(second)
    gaps, merits = gaps[np.isfinite(gaps)], merits[np.isfinite(gaps)]
    if len(gaps) < 2:
        return Test(
            float(gaps[0]) if len(gaps) else nan, None, None, None, "no test: too few folds"
        )
    scale = (1 / len(gaps) + overlap(splits)) ** 0.5
    half = float(stdtrit(len(gaps) - 1, 0.5 + confidence / 2) * scale * gaps.std(ddof=1))
    error, mean = scale * merits.std(ddof=1), float(gaps.mean())
    p_value = 2 * stdtr(len(gaps) - 1, -abs(merits.mean()) / error) if error else float(not mean)
    return Test(mean, mean - half, mean + half, float(p_value), "corrected resampled t-test")
