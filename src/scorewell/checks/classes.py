"""Findings about the classes and the kind of scores."""

from collections.abc import Iterator, Sequence
from math import nan

import numpy as np

from scorewell.aliases import Array
from scorewell.checks.thresholds import better_threshold
from scorewell.columns.rows import Rows
from scorewell.errors import listing, option
from scorewell.metrics.catalogue import METRICS
from scorewell.results.values import Finding
from scorewell.summaries.bundle import Summaries
from scorewell.wording import percent

RARE = 0.4
"""A class is rare below this part of an even share: under 20% of the rows, with two classes."""


def class_shares(summaries: Summaries) -> Array:
    actual = summaries.pooled("counts").actual[0]
    return np.asarray(actual / actual.sum())


def rare_class(shares: Array) -> int | None:
    """The rarest class that occurs, if the classes are imbalanced."""
    present = np.flatnonzero(shares)
    rarest = int(present[shares[present].argmin()])
    return rarest if shares[rarest] < RARE / len(present) else None


def class_findings(summaries: Summaries, seed: int | None) -> Iterator[Finding]:
    """With a `seed`, a better threshold is looked for under imbalance."""
    rows, shares = summaries.rows, class_shares(summaries)
    if (rare := rare_class(shares)) is not None:
        advice = ""
        if seed is not None and rows.task == "binary" and rows.score is not None and rare == 1:
            now = nan if rows.pred is None else METRICS["f1"].values(summaries).item()
            advice = better_threshold(summaries.rankings[0][0], summaries.row_weights[0], now, seed)
        yield Finding(
            "imbalance",
            "note",
            f"Class {rows.classes[rare]!r} has only {percent(shares[rare])} of the rows, so always "
            f"answering {rows.classes[shares.argmax()]!r} is {percent(shares.max())} accurate. "
            f"Judge by precision and recall, not by accuracy.{advice}",
        )
    if absent := [label for label, share in zip(rows.classes, shares, strict=True) if not share]:
        yield _absent(rows, absent)
    if rows.score is not None and _hard(summaries):
        yield Finding(
            "labels-as-scores",
            "warning",
            "The scores take only two values, so they are labels, and ROC AUC is just balanced "
            f"accuracy. Pass probabilities or decision values as {option('y_score')}.",
        )


def _absent(rows: Rows, absent: Sequence[object]) -> Finding:
    effect = (
        "metrics that need both classes are undefined"
        if rows.task == "binary"
        else "averages leave it out, but if it is predicted its precision, recall and F1 are 0"
    )
    return Finding(
        "absent-class",
        "warning",
        f"No row is truly {listing(absent)}; {effect}. Test on rows of every class.",
    )


def _hard(summaries: Summaries) -> bool:
    """Whether the scores are just two whole numbers, such as 0 and 1."""
    values: set[float] = set()
    for ranking in summaries.rankings[0]:
        for scores, _ in ranking:
            if len(scores):
                above_lowest = min(scores.searchsorted(scores[0], "right"), len(scores) - 1)
                values |= {*scores[[0, above_lowest, -1]].tolist()}
    return len(values) == 2 and all(value.is_integer() for value in values)
