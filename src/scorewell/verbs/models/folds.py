"""Judge out-of-fold predictions, allowing for the folds' shared training rows."""

from collections.abc import Sequence
from dataclasses import replace
from math import nan

import numpy as np

from scorewell.aliases import Array
from scorewell.columns.column import Column
from scorewell.columns.labels import encode
from scorewell.columns.rows import Observations, Rows
from scorewell.columns.survey import Census, Objection
from scorewell.engine.predictions import Origin, Predictions, Settled, in_memory
from scorewell.engine.timing import with_dependence
from scorewell.errors import InputError
from scorewell.inference.gaps import SignedGap, SizeGap
from scorewell.inference.methods import PairedTest
from scorewell.metrics.definition import Metric
from scorewell.results.evaluation import Evaluation
from scorewell.schema.options import Options
from scorewell.schema.schema import Schema
from scorewell.tasks.choosing import name_of
from scorewell.verbs.assess import assess
from scorewell.verbs.models.data import Split, TrainingData
from scorewell.verbs.models.fitting import stack

FEWEST_RANKED_ROWS = 5
"""Leaving a positive out of a smaller fold lowers its model's scores, so ranks run backwards."""


def tested_rows(splits: Sequence[Split]) -> Array:
    return np.concatenate([split.test for split in splits])


def overlap(splits: Sequence[Split]) -> float:
    """Nadeau and Bengio's (2003) term for the variance that shared training rows add."""
    if len(splits) == 1:
        return 0.0
    return sum(len(test) for _, test in splits) / sum(len(train) for train, _ in splits)


def _widening(splits: Sequence[Split]) -> float:
    """How many times wider the corrected interval is than one for a fixed model."""
    tested = tested_rows(splits)
    folds_per_pass = len(np.unique(tested)) / len(tested) * len(splits)
    return float(max(1.0, folds_per_pass * (1 / len(splits) + overlap(splits))) ** 0.5)


def pooled(
    data: TrainingData,
    splits: Sequence[Split],
    parts: Sequence[Rows],
    options: Options,
    by: Sequence[Column] = (),
    features: Sequence[Column] = (),
) -> Predictions:
    """The folds' predictions as one input. A row that is predicted again is one cluster."""
    places, rows = tested_rows(splits), stack(parts)
    if options.declared.threshold is not None:
        rows = rows.task.with_threshold(rows, options.declared.threshold)
    distinct = len(np.unique(places))
    repeated = distinct < len(places)
    if repeated:
        weight = np.ones(len(places)) if rows.weight is None else rows.weight
        rows = replace(rows, weight=weight / np.bincount(places)[places])
    if rows.weight is not None:
        places, rows = places[rows.weight > 0], rows.take(rows.weight > 0)
    clusters = None
    if data.groups is not None or repeated:
        clusters = encode(places if data.groups is None else data.groups[places], "groups")
    held = Observations(
        rows=rows,
        clusters=clusters,
        times=None if data.times is None else data.times[places],
        by=[column.take(places) for column in by],
        features=[column.take(places) for column in features],
        place=lambda row: f"row {places[row]}",
    )
    try:
        census = Census.of(len(rows), rows.weight, clusters, held.by)
        schema = Schema.of(rows.task, census, _widening(splits))
    except Objection as objection:
        raise InputError(str(objection)) from None
    (settled,) = with_dependence(
        {"": Settled(schema, held, Origin(distinct))}, options.seed
    ).values()
    return in_memory({"": settled.with_threshold(options)}, options.seed)[""]


def assess_folds(predictions: Predictions, splits: Sequence[Split], options: Options) -> Evaluation:
    task, notes = predictions.settled.task, []
    metrics = options.metrics_for(task)
    if task.has_scores and max(len(test) for _, test in splits) < FEWEST_RANKED_ROWS:
        metrics = [metric for metric in metrics if metric.source.reads != "scores"]
        needed = [options.deciding, *(criterion.metric for criterion in options.criteria)]
        names = {metric.name for metric in metrics}
        if not metrics or any(each and name_of(each) not in names for each in needed):
            raise InputError(
                f"folds of under {FEWEST_RANKED_ROWS} rows distort ranking metrics; use fewer folds"
            )
        notes.append("Folds this small distort ranks, so ROC AUC is left out.")
    result = assess(predictions, options, metrics)
    notes += result.notes
    if len(splits) > 1:
        notes.append(
            f"Predictions are out of fold, from {len(splits)} folds. Intervals are widened for the "
            "training rows that the folds share."
        )
    return replace(result, notes=notes)


def resampled_t(
    metric: Metric, splits: Sequence[Split], confidence: float, ours: Array, theirs: Array
) -> PairedTest:
    """The corrected resampled t-test, on two models' values in each fold."""
    defined = np.isfinite(ours - theirs)
    ours, theirs = ours[defined], theirs[defined]
    if not len(ours):
        return PairedTest(nan, "no test: too few folds")
    by_size = metric.better == "zero"
    value = float(abs(ours.mean()) - abs(theirs.mean()) if by_size else (ours - theirs).mean())
    if len(ours) < 2:
        return PairedTest(value, "no test: too few folds")
    scale = (1 / len(ours) + overlap(splits)) ** 0.5

    def mean_of(values: Array) -> SignedGap:
        return SignedGap(float(values.mean()), float(scale * values.std(ddof=1)), len(values) - 1)

    minus = mean_of(ours - theirs)
    gap = SizeGap(minus, mean_of(ours + theirs)) if by_size else minus
    return PairedTest.of(value, "corrected resampled t-test", gap, confidence)
