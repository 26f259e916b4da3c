"""What the whole tuning procedure scores on rows that it never saw."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.stats import rankdata

from scorewell.aliases import Array
from scorewell.checks.calibration import calibrate
from scorewell.columns.rows import Observations, Rows
from scorewell.inference.intervals import estimates
from scorewell.inference.methods import PairedTest
from scorewell.inference.paired import difference
from scorewell.metrics.definition import Metric
from scorewell.results.comparison import Difference
from scorewell.results.evaluation import Evaluation
from scorewell.results.tuning import Remedy
from scorewell.results.values import Estimate
from scorewell.schema.options import Options
from scorewell.summaries.base import Batch, Summaries
from scorewell.verbs.comparison.pairs import differences
from scorewell.verbs.models.data import Split, TrainingData
from scorewell.verbs.models.fitting import score, stack
from scorewell.verbs.models.folds import assess_folds, pooled, tested_rows
from scorewell.verbs.models.search import Search, held_out
from scorewell.verbs.models.study import Record

LARGE_ROWS, LARGE_CLASS, MANY_GROUPS = 10_000, 500, 500
"""From these sizes one hold-out is precise enough; see `benchmarks.true_scores`."""


class OuterFold(NamedTuple):
    """Held-out predictions by a search's choice, and by the estimator's own settings."""

    tuned: Rows
    untuned: Rows | None
    """None if those cannot be fitted."""


class HeldOut(NamedTuple):
    """The members of a `Tuning` that come from the outer folds."""

    score: Estimate
    scored_by: str
    gain: Difference | None
    evaluation: Evaluation
    predictions: dict[str, Array]


def is_large(data: TrainingData) -> bool:
    smallest = len(data) if data.strata is None else np.bincount(data.strata).min()
    few_groups = data.groups is not None and data.groups.max() < MANY_GROUPS
    return bool(len(data) >= LARGE_ROWS and smallest >= LARGE_CLASS and not few_groups)


def outer_fold(search: Search, test: TrainingData) -> OuterFold:
    plan, best = search.plan, search.best
    params = plan.params(best) if best else {}
    calls = [(plan.model(params), search.data, test, None)]
    if params:  # Otherwise the estimator's own settings won, and one fit serves as both.
        calls.append((plan.model({}), search.data, test, None))
    outcomes = plan.workers.map(held_out, calls)
    tuned = outcomes[0]
    if isinstance(tuned, Exception):
        raise tuned
    untuned = outcomes[1] if params else tuned
    return OuterFold(tuned, None if isinstance(untuned, Exception) else untuned)


def judge_held_out(
    data: TrainingData,
    splits: Sequence[Split],
    folds: Sequence[OuterFold],
    metric: Metric,
    options: Options,
) -> HeldOut:
    tuned = [fold.tuned for fold in folds]
    untuned = [fold.untuned for fold in folds if fold.untuned is not None]

    def summaries(parts: Sequence[Rows]) -> Summaries:
        if metric.source.reads == "scores":  # Each fold's model has its own scale, so pool ranks.
            parts = [_with_ranks_as_scores(part) for part in parts]
        return pooled(data, splits, parts, options).summaries

    ours, gain = summaries(tuned), None
    confidence = ours.sampling.level(options.confidence)
    if len(untuned) == len(tuned):
        models = {"tuned": ours, "untuned": summaries(untuned)}
        (gain,) = differences(metric, models, partial(_gain, metric, options), options.confidence)
    scored_by = "a locked hold-out" if len(splits) == 1 else "nested cross-validation"
    (estimate,) = estimates(metric, ours, confidence)
    places = tested_rows(splits)
    order = places.argsort(kind="stable")
    rows = stack(tuned).take(order)
    return HeldOut(
        score=replace(estimate, method=f"{scored_by}; {estimate.method}"),
        scored_by=scored_by,
        gain=gain,
        evaluation=assess_folds(pooled(data, splits, tuned, options), splits, options),
        predictions={"row": places[order], **rows.task.as_table(rows)},
    )


def _gain(metric: Metric, options: Options, tuned: Summaries, untuned: Summaries) -> PairedTest:
    """The paired test, with its limits and its p-value widened alike for shared training rows."""
    test = difference(metric, tuned, untuned, options.confidence)
    if test.gap is None:
        return test
    gap = test.gap.widened(tuned.sampling.widening)
    return PairedTest.of(test.value, test.method, gap, options.confidence)


def _with_ranks_as_scores(rows: Rows) -> Rows:
    """The rows with each score replaced by its place among them, from 0 to 1."""
    return replace(rows, score=(rankdata(rows.score, axis=0) - 0.5) / len(rows))


def remedies(search: Search) -> list[Remedy]:
    """The estimator's own settings: as they are, with class weights, and with a moved threshold."""
    plan, own_settings = search.plan, search.records[:2]
    if not plan.class_weight or [each.state for each in own_settings] != ["complete", "complete"]:
        return []

    def predictions(record: Record) -> Rows:
        folds = search.own_predictions.get(record.balanced)
        if not folds:  # The trial was resumed from a study, which keeps no predictions.
            folds = search.folds(plan.params(record), search.splits, None)
        return stack(folds)

    unweighted, balanced = map(predictions, own_settings)
    ways = {"as it is": unweighted, 'class_weight="balanced"': balanced}
    recall, precision = unweighted.task.imbalance_metrics()
    moved = unweighted.task.matching_recall(unweighted, score(recall, balanced))
    if moved is not None:
        ways[f"threshold moved to {moved.task.threshold:.3g}"] = moved
    return [
        Remedy(name, score(recall, rows), score(precision, rows), _calibration_error(rows))
        for name, rows in ways.items()
    ]


def _calibration_error(rows: Rows) -> float:
    if not (rows.task.risks and rows.task.probabilities):
        return np.nan
    return calibrate(Batch.of(Observations(rows)), 0.95).result.error
