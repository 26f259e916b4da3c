"""Learn what is normal from the reference: for all its rows, or for one segment."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from scorewell.aliases import Array
from scorewell.columns.column import Column
from scorewell.columns.rows import Observations, Rows
from scorewell.inference.intervals import estimates
from scorewell.inference.methods import Jackknife
from scorewell.kernels.threads import parallel_map
from scorewell.metrics.definition import Metric
from scorewell.results.values import Estimate
from scorewell.schema.options import Options
from scorewell.summaries.batch import Batch
from scorewell.summaries.sampling import Sampling
from scorewell.summaries.segments import Layout
from scorewell.verbs.monitoring import drift
from scorewell.verbs.monitoring.bins import Bins, Histogram
from scorewell.verbs.monitoring.calibration import Outcomes
from scorewell.verbs.monitoring.drift import ColumnNorm
from scorewell.verbs.monitoring.label_free import Bands
from scorewell.verbs.monitoring.logs import Logs, Predicted
from scorewell.verbs.monitoring.performance import MetricNorm, Timeline
from scorewell.verbs.monitoring.selection import Cells, Grid, Selection
from scorewell.verbs.monitoring.surprises import Odds, SurpriseNorm, counted
from scorewell.verbs.monitoring.usual import CLUSTER_BUCKETS, Usual

FEWEST_TO_TIE = 10
"""Rows in a day, to show how often its predictions are the same."""


@dataclass(frozen=True)
class Norms:
    columns: list[ColumnNorm]
    metrics: dict[str, MetricNorm] = field(default_factory=dict)
    bands: Bands | None = None
    """For the metric that scores alone can estimate, and for what outcomes to expect of them."""
    estimate: Usual | None = None
    outcomes: Usual | None = None
    """Of observed minus expected."""
    rate: float | None = None
    """The share of successes, unless the outcomes are amounts."""
    surprises: SurpriseNorm | None = None
    """Only segments have them, and only with one prediction in each row."""


class Watched(NamedTuple):
    """A column of the reference, ready to be counted."""

    column: Column
    bins: Bins
    values: Array
    is_prediction: bool


class _Units:
    """Some rows of the reference: by hour or day, and by buckets of clusters."""

    def __init__(self, logs: Logs, rows: Selection) -> None:
        traffic = logs.traffic
        self.rows, self.weight, self.cells = rows, traffic.weights(rows), None
        self.by_time = Selection(rows.edges)  # Of the picked rows, as is `by_bucket`.
        if traffic.times is not None and rows.edges[-1]:
            self.cells = Cells.of(rows.pick(traffic.times), rows.edges)
            self.by_time = Selection(self.cells.edges)
        self.grid = Grid.of(self.sizes(self.by_time), self.cells)
        self.by_bucket, self.cluster_pairs = None, 0.0
        if traffic.clusters is not None and rows.edges[-1]:
            bucket = rows.pick(traffic.clusters) % CLUSTER_BUCKETS
            order = bucket.argsort(kind="stable")
            edges = bucket[order].searchsorted(np.arange(CLUSTER_BUCKETS + 1))
            self.by_bucket = Selection(edges, order)
            self.cluster_pairs = traffic.exposure(rows, np.ones(1)).pairs[2].item()

    def sizes(self, runs: Selection) -> Array:
        """`runs` are of the picked rows."""
        return runs.sizes if self.weight is None else runs.sums(runs.pick(self.weight))

    def usual(self, values: Array, weekly: bool = True) -> Usual:
        """Of one number for each picked row."""
        terms = values if self.weight is None else values * self.weight
        mean, by_time = np.average(values, weights=self.weight), self.by_time
        variance = np.array([np.average((values - mean) ** 2, weights=self.weight)])
        grid = self.grid if weekly else self.grid._replace(weekday=None)
        usual = Usual.of(by_time.sums(terms)[:, None], variance, grid)
        if self.by_bucket is None:
            return usual
        sums = self.by_bucket.sums(self.by_bucket.pick(terms))[:, None]
        return usual.with_clusters(sums, self.sizes(self.by_bucket), self.cluster_pairs)


def learn(
    logs: Logs,
    rows: Selection,
    watched: list[Watched],
    metrics: list[Metric],
    options: Options,
    *,
    segment: bool,
) -> Norms:
    """`rows` are one run, in order of time."""
    units = _Units(logs, rows)
    of_labels = partial(_of_labels, logs, logs.predicted, units, metrics, options, segment)
    jobs: list[Callable[[], Any]] = [of_labels]  # It is the longest, so it starts first.
    jobs += [partial(_of_column, units, each) for each in watched]
    found = parallel_map(lambda job: job(), jobs)
    norms: Norms = found[0]
    return replace(norms, columns=found[1:])


@np.errstate(all="ignore")
def _of_labels(
    logs: Logs,
    predicted: Predicted | None,
    units: _Units,
    metrics: list[Metric],
    options: Options,
    segment: bool,
) -> Norms:
    """All but the columns."""
    norms = Norms([])
    if predicted is None or not (labelled := units.rows.where(predicted.labelled)).edges[-1]:
        return norms
    units = units if labelled is units.rows else _Units(logs, labelled)
    held = replace(predicted.picked(labelled), weight=units.weight)
    known = _of_metrics(held, logs, units, metrics, options)
    norms = replace(norms, metrics=known)
    if held.task.has_scores and (estimable := held.task.estimated_metric()):
        bands = Bands.of(held)
        norms = replace(norms, bands=bands)
        if estimable.name in known and known[estimable.name].estimate.low is not None:
            norms = replace(norms, estimate=units.usual(bands.influences(held)))
    if segment and Odds.suit(held, norms.bands):
        norms = replace(norms, surprises=_of_surprises(held, norms.bands, units))
    if (outcomes := Outcomes.of(held, norms.bands)) is None:
        return norms
    rate = float(np.average(outcomes.observed, weights=units.weight)) if held.task.classes else None
    return replace(norms, outcomes=units.usual(outcomes.gaps()), rate=rate)


def _of_surprises(held: Rows, bands: Bands | None, units: _Units) -> SurpriseNorm:
    odds = Odds.of(held, bands)
    surprises = odds.surprises(held, bands)
    (counts,) = counted(surprises, units.rows.edges, units.weight)
    # A small segment shows each weekday so poorly that a cycle would cost more than it saves.
    return SurpriseNorm(odds, counts / counts.sum(), units.usual(surprises, weekly=False))


@np.errstate(all="ignore")
def _of_column(units: _Units, watched: Watched) -> ColumnNorm:
    column, bins, values, is_prediction = watched
    values, by_time = units.rows.pick(values), units.by_time
    by_cell = bins.histograms(values, by_time, units.weight)
    whole = Histogram(by_cell.packed.sum(0))
    design = drift.design_of(bins, whole)
    mean, variance = drift.row_moments(design, whole)
    design = drift.with_missing(design, mean)
    usual = Usual.of(by_cell.packed, variance, units.grid, design)
    if buckets := units.by_bucket:
        weight = None if units.weight is None else buckets.pick(units.weight)
        counts = bins.histograms(values, buckets, weight).packed[:, :-1]
        usual = usual.with_clusters(counts @ design, counts.sum(1), units.cluster_pairs)
    usual = drift.finished(usual, bins, _seen_once(column, bins, whole))
    norm = ColumnNorm(column.title, bins, whole.packed, usual)
    if bins.cuts is None or not whole.present:
        return norm
    finite = values[np.isfinite(values)].astype(np.float64)
    tied = _tied(values, units.cells) if is_prediction and not bins.codes else None
    return replace(norm, deviation=float(finite.std()), tied=tied)


def _seen_once(column: Column, bins: Bins, whole: Histogram) -> float:
    """The share of rows whose category or code no other row has, if it would not count as new."""
    sizes = whole.bins if bins.codes else np.zeros(0)
    if bins.categories is not None:
        sizes = np.sort(column.labels().sizes())[::-1][: len(bins.categories)]
    return float(np.count_nonzero(sizes == 1) / max(sizes.sum(), 1))


def most_repeated(values: Array) -> int:
    """How often the commonest number occurs."""
    ordered = np.sort(values[np.isfinite(values)])
    ends = np.flatnonzero(np.append(ordered[1:] != ordered[:-1], True))
    return int(np.diff(ends, prepend=-1).max()) if len(ordered) else 0


def _tied(values: Array, cells: Cells | None) -> Array:
    overall, days = most_repeated(values) / len(values), [values]
    if cells is not None:
        days = np.split(values, cells.edges[1:-1][np.diff(cells.day) != 0])
    enough = max(np.median(list(map(len, days))) / 2, FEWEST_TO_TIE)
    shares = [max(most_repeated(day) - 1, 0) / len(day) for day in days if len(day) >= enough]
    usual = max(np.mean(shares or overall), 1 / len(values))
    return np.array([usual, max([*shares, overall])])


def _of_metrics(
    held: Rows, logs: Logs, units: _Units, metrics: list[Metric], options: Options
) -> dict[str, MetricNorm]:
    traffic, confidence = logs.traffic, options.confidence
    clusters = traffic.cluster_labels(units.rows)
    timeless = in_time = Batch.of(Observations(held, clusters), options.seed)
    by_cell = None
    if traffic.times is not None and units.cells is not None:
        in_time = Batch.of(
            Observations(held, clusters, units.rows.pick(traffic.times)), options.seed
        )
        by_cell = Batch(held, Layout(units.cells.edges), Sampling(weighted=held.weight is not None))
    found = {}
    for metric in metrics:
        start = Timeline.of(metric, timeless, np.array([0]), 1)
        (estimate,) = estimates(metric, in_time, confidence)
        found[metric.name] = MetricNorm(
            estimate,
            np.array([start.error_above[0], start.error_below[0]]),
            _usual_metric(metric, estimate, timeless, by_cell, units),
            comparable=bool(np.isfinite(start.value[0])),
        )
    return found


def _usual_metric(
    metric: Metric, estimate: Estimate, timeless: Batch, by_cell: Batch | None, units: _Units
) -> Usual:
    """A metric moves like the mean of its rows' influences. Clusters are in its own errors."""
    sizes = units.grid.sizes
    sums, variance = np.zeros((len(sizes), 1)), np.zeros(1)
    if by_cell is not None and isinstance(metric.inference, Jackknife) and estimate.low is not None:
        with np.errstate(all="ignore"):
            own = metric.inference.influence(metric, timeless)
            sums = metric.inference.influence(metric, by_cell).by_unit.T * sizes.sum()
        variance = timeless.sampling.variation(own.by_unit, own.units).variance * sizes.sum()
    grid = units.grid if variance[0] else Grid.of(sizes, None)
    return Usual.of(np.ascontiguousarray(np.nan_to_num(sums)), variance, grid)
