"""The difference between each two models, with one correction for intervals and decisions."""

import hashlib
from collections.abc import Callable, Mapping
from itertools import combinations
from math import isnan
from typing import TypeVar

import numpy as np

from scorewell.aliases import Array
from scorewell.engine.predictions import Predictions
from scorewell.inference.gaps import SignedGap
from scorewell.inference.methods import PairedTest
from scorewell.inference.paired import difference, holm, holm_confidences, unanswered_effect
from scorewell.metrics.definition import Metric
from scorewell.results.comparison import Difference
from scorewell.summaries.base import Summed
from scorewell.summaries.batch import Batch

Model = TypeVar("Model")


def differences(
    metric: Metric,
    models: Mapping[str, Model],
    test: Callable[[Model, Model], PairedTest],
    confidence: float,
) -> list[Difference]:
    """Every pair's difference. Its limits are at the level at which Holm's steps judge it."""
    tests = {(a, b): test(models[a], models[b]) for a, b in combinations(models, 2)}
    p_values = [1.0 if found.p_deciding is None else found.p_deciding for found in tests.values()]
    corrections = zip(holm(p_values), holm_confidences(p_values, confidence), strict=True)
    pairs = []
    for ((a, b), found), (adjusted, level) in zip(tests.items(), corrections, strict=True):
        low, high = (found.low, found.high) if found.gap is None else found.gap.limits(level)
        pairs.append(
            Difference(
                a=a,
                b=b,
                metric=metric.name,
                value=found.value,
                low=low,
                high=high,
                method=found.method,
                p_value=found.p_value,
                p_adjusted=None if found.p_deciding is None else adjusted,
                classical_low=found.classical.low if found.classical else None,
                classical_high=found.classical.high if found.classical else None,
                undefined=metric.undefined if isnan(found.value) else None,
            )
        )
    return pairs


def paired_test(metric: Metric, confidence: float, a: Predictions, b: Predictions) -> PairedTest:
    """`a` minus `b`, allowing for the rows that one of them leaves unanswered."""
    test = difference(metric, a.summaries, b.summaries, confidence)
    if test.value == 0 and identical(a, b):
        test = PairedTest.of(0.0, "identical outputs", SignedGap(0.0, 0.0), confidence)
    if test.gap is None or not (excess_unanswered(a, b) or excess_unanswered(b, a)):
        return test
    ours, theirs = unanswered_cost(metric, a, b), unanswered_cost(metric, b, a)
    down, up = (ours, theirs) if metric.better == "higher" else (theirs, ours)
    method = f"{test.method}, allowing for unanswered rows"
    return PairedTest.of(test.value, method, test.gap.doubted(down, up), confidence, test.classical)


def excess_unanswered(model: Predictions, rival: Predictions) -> int:
    """How many more rows the model leaves unanswered than its rival does."""
    return max(0, model.settled.origin.unanswered - rival.settled.origin.unanswered)


def unanswered_cost(metric: Metric, model: Predictions, rival: Predictions) -> float:
    """The ground that the model would lose if it failed on those rows, and its rival did not."""
    rows = excess_unanswered(model, rival)
    ours, theirs = (unanswered_effect(metric, each.summaries, rows) for each in (model, rival))
    if metric.ideal is not None:
        return max(ours)
    return ours.fall + theirs.rise if metric.better == "higher" else ours.rise + theirs.fall


def identical(a: Predictions, b: Predictions) -> bool:
    """Whether two models give the same labels, amounts and scores on every row."""
    ours, theirs = a.settled.held.rows, b.settled.held.rows
    if ours.pred is None and ours.score is None:  # Equal grades may be of different answers.
        return False
    if ours.task.classes != theirs.task.classes:
        return False
    if not (_same(ours.pred, theirs.pred) and _same(ours.score, theirs.score)):
        return False
    if len(ours) == len(a.summaries):
        return True
    # Only a sample is in memory, so the other rows take a pass.
    return np.array_equal(a.summaries[OUTPUT_DIGEST], b.summaries[OUTPUT_DIGEST])


def _same(ours: Array | None, theirs: Array | None) -> bool:
    if ours is None or theirs is None:
        return ours is theirs
    return np.array_equal(ours, theirs)


def _output_digest(batch: Batch) -> Array:
    digest = hashlib.sha256()
    for values in (batch.rows.truth, batch.rows.pred, batch.rows.score):
        if values is not None:
            digest.update((values.astype(np.float64) + 0.0).tobytes())  # Adding 0 turns -0 into 0.
    return np.frombuffer(digest.digest(), np.uint32).astype(np.uint64)


OUTPUT_DIGEST = Summed(_output_digest)
"""It can be compared between models that are read together, as their batches are the same."""
