"""Tests of one column's histograms for drift and for faults in the data."""

from collections.abc import Iterator

import numpy as np

from scorewell.aliases import Array
from scorewell.results.monitoring import Alert, AlertKind
from scorewell.verbs.monitoring.evidence import (
    Evidence,
    changes,
    equal_shares_p_value,
    significance_levels,
    span_phrase,
)
from scorewell.verbs.monitoring.histograms import NOT_CONSTANT, BinCounts, Histograms
from scorewell.wording import number, percent

# The smallest changes that deserve an alert, as shares of the rows. They are judgements, which
# docs/monitoring.md states and benchmarks/alarms.py tries out.
MIN_MOVED = 0.05
MIN_MISSING = 0.03
MIN_UNSEEN = 0.01

CATEGORY_LEVEL = 0.05
"""A category counts towards the size of a drift only if its own p-value is below this.

Otherwise the noise in many small categories would add up to a change.
"""
QUALITY_TESTS = 3
"""A column is tested for turning constant, for unseen categories and for missing values."""


def moved_shares(column: Histograms) -> Array:
    """For each window, the share of the distribution that has moved. NaN if it has no values."""
    return _drift_evidence(column, column.windows).size * MIN_MOVED


def column_alerts(
    column: Histograms, kind: AlertKind, column_count: int, ready: Array
) -> Iterator[Alert]:
    """The column's alerts in the windows that are `ready`, out of `column_count` columns tested."""
    level = significance_levels("quality", QUALITY_TESTS * column_count, len(ready))
    constant = ready & _turned_constant(column, level)
    # A window reports one fault, so each kind here replaces those before it.
    faults = dict.fromkeys(np.flatnonzero(constant).tolist(), "has turned constant")
    if column.categories is not None:
        faults |= _unseen_faults(column, level, ready)
    faults |= _missing_faults(column, level, ready)
    for window, fault in faults.items():
        yield Alert(window, "data-quality", column.name, f"{column.name} {fault}.")

    def test(packed: Array) -> Evidence:
        return _drift_evidence(column, column.unpack(packed))

    level = significance_levels("drift", column_count, len(ready))
    for change in changes(column.windows.packed, test, level, ready & ~constant):
        movement = _describe_drift(column, column.unpack(change.sums))
        message = f"{column.name} {movement}{span_phrase(change)}."
        yield Alert(change.window, kind, column.name, message)


def _turned_constant(column: Histograms, level: Array) -> Array:
    """Which windows hold a single value, when the reference varies too much for that to be luck."""
    reference = column.reference
    rows = column.windows.present
    with np.errstate(all="ignore"):
        p_values = equal_shares_p_value(
            rows, rows, reference.bins[column.constant_bin], reference.binned
        )
    reference_varies = reference.bins.max() < (1 - MIN_MOVED) * reference.binned
    return np.asarray((column.constant_bin != NOT_CONSTANT) & (p_values < level) & reference_varies)


def _unseen_faults(column: Histograms, level: Array, ready: Array) -> dict[int, str]:
    """What to say of each window in which categories that the reference lacks are too common."""
    reference = column.reference

    def test(packed: Array) -> Evidence:
        counts = column.unpack(packed)
        evidence = _share_evidence(
            counts.unseen, counts.present, reference.unseen, reference.binned, MIN_UNSEEN
        )
        rose = evidence.direction[:, 0] > 0
        return evidence._replace(size=np.where(rose, evidence.size, 0))

    faults = {}
    for change in changes(column.windows.packed, test, level, ready):
        counts = column.unpack(change.sums)
        share = float(counts.unseen / counts.present)
        faults[change.window] = (
            f"has categories that the reference lacks, in {percent(share)} of "
            f"rows{span_phrase(change)}"
        )
    return faults


def _missing_faults(column: Histograms, level: Array, ready: Array) -> dict[int, str]:
    """What to say of each window whose share of missing values has changed."""
    reference = column.reference
    reference_rows = reference.binned + reference.missing

    def test(packed: Array) -> Evidence:
        counts = column.unpack(packed)
        rows = counts.present + counts.missing
        return _share_evidence(counts.missing, rows, reference.missing, reference_rows, MIN_MISSING)

    faults = {}
    for change in changes(column.windows.packed, test, level, ready):
        counts = column.unpack(change.sums)
        share = float(counts.missing / (counts.present + counts.missing))
        reference_share = float(reference.missing / reference_rows)
        if share == 1:
            fault = "is gone: it is missing in every row"
        else:
            fault = f"is missing in {percent(share)} of rows"
        faults[change.window] = (
            f"{fault}{span_phrase(change)}, against {percent(reference_share)} in the reference"
        )
    return faults


def _share_evidence(
    hits: Array, rows: Array, reference_hits: Array, reference_rows: Array, min_change: float
) -> Evidence:
    """Whether each window's share of hits differs from the reference's."""
    gaps = hits / rows - reference_hits / reference_rows
    p_values = equal_shares_p_value(hits, rows, reference_hits, reference_rows)
    return Evidence(p_values, np.abs(gaps) / min_change, direction=gaps[:, np.newaxis])


def _drift_evidence(column: Histograms, counts: BinCounts) -> Evidence:
    """Whether each row of `counts` is distributed differently from the reference."""
    if column.categories is None:
        return _number_drift(column.reference, counts)
    return _category_drift(column.reference, counts, column.category_count)


def _number_drift(reference: BinCounts, counts: BinCounts) -> Evidence:
    """Kolmogorov and Smirnov's two-sample test, at the edges of the bins."""
    shares = counts.bins / counts.present[:, np.newaxis]
    gaps = (shares - reference.bins / reference.binned).cumsum(axis=1)
    distance = np.abs(gaps).max(axis=1)
    p_values = 2 * np.exp(-2 * distance**2 / (1 / counts.present + 1 / reference.binned))
    return Evidence(p_values, distance / MIN_MOVED, direction=gaps)


def _category_drift(reference: BinCounts, counts: BinCounts, category_count: int) -> Evidence:
    """A test of each common category's share, with Bonferroni's correction."""
    rows = counts.present[:, np.newaxis]
    p_values = equal_shares_p_value(counts.common, rows, reference.common, reference.binned)
    p_values = p_values * max(category_count, 1)
    gaps = counts.common / rows - reference.common / reference.binned
    noise = (p_values >= CATEGORY_LEVEL) & (rows > 0)  # A window with no values keeps its NaN.
    gaps[noise] = 0
    gained = gaps.clip(min=0).sum(axis=1)
    lost = np.abs(gaps.clip(max=0).sum(axis=1))
    size = np.maximum(gained, lost) / MIN_MOVED
    return Evidence(p_values.min(axis=1, initial=1), size, direction=gaps)


def _describe_drift(column: Histograms, counts: BinCounts) -> str:
    """How one histogram differs from the reference's, as the predicate of a sentence."""
    reference = column.reference
    evidence = _drift_evidence(column, column.unpack(counts.packed[np.newaxis]))
    if column.categories is not None:
        most_moved = int(np.abs(evidence.direction[0]).argmax())
        was = percent(reference.bins[most_moved] / reference.binned)
        now = percent(counts.bins[most_moved] / counts.present)
        return f"moved: {column.categories[most_moved]!r} went from {was} to {now} of rows"
    old_mean = float(reference.total / reference.binned)
    new_mean = float(counts.total / counts.present)
    step = abs(new_mean - old_mean)
    like = max(abs(old_mean), abs(new_mean))
    text = (
        f"moved by {percent(evidence.size[0] * MIN_MOVED)} of its distribution, and its mean from "
        f"{number(old_mean, step, like)} to {number(new_mean, step, like)}"
    )
    if column.reference_std:
        text += f" ({(new_mean - old_mean) / column.reference_std:+z.2f} standard deviations)"
    return text
