"""Measure each window: its columns' histograms, its metrics, their estimate, and its outcomes."""

from collections import defaultdict
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from scorewell.aliases import Array
from scorewell.columns.rows import Observations, Rows
from scorewell.inference.intervals import estimates
from scorewell.metrics.definition import Metric
from scorewell.results.monitoring import Distribution
from scorewell.results.values import Estimate
from scorewell.schema.options import Options
from scorewell.summaries.batch import Batch
from scorewell.summaries.sampling import Clusters, Sampling
from scorewell.summaries.units import Units
from scorewell.verbs.monitoring.bins import Histogram
from scorewell.verbs.monitoring.calibration import Outcomes
from scorewell.verbs.monitoring.describing import distribution
from scorewell.verbs.monitoring.drift import STUCK, ColumnNorm, Counted, Seen
from scorewell.verbs.monitoring.logs import Logs, Predicted
from scorewell.verbs.monitoring.norms import Norms, most_repeated
from scorewell.verbs.monitoring.performance import Timeline
from scorewell.verbs.monitoring.selection import Exposure, Selection
from scorewell.verbs.monitoring.surprises import STEPS, counted

UNITS = 256
"""Of resampling in a window. It is fixed, so that later rows change no earlier interval."""
SELECTIVE_GAP, SELECTIVE_LEVEL = 0.1, 1e-3
"""Labels are selective if this share of their predictions lies elsewhere than the window's."""


class Stretch(NamedTuple):
    """Some whole windows of the logs."""

    logs: Logs
    windows: Selection
    days: Array
    """How long each window lasts."""
    values: dict[str, Array]
    """Each watched column, as its bins take it."""


class Measures:
    """The figures of one segment, or of all the rows, in the windows that it has been given."""

    def __init__(self, norms: Norms, metrics: list[Metric], options: Options) -> None:
        self.norms, self.options = norms, options
        self.metrics = [metric for metric in metrics if metric.name in norms.metrics]
        self.estimates: list[dict[str, Estimate]] = []
        self.selection: Distribution | None = None
        """In the latest selective window: the predictions of all rows, and of the labelled."""
        self._parts: dict[object, list[Array]] = defaultdict(list)
        self._seen: dict[str, Seen] = {}

    def __getitem__(self, key: object) -> Array:
        """What `add` kept under the key, with a row for each window."""
        return np.concatenate(self._parts[key])

    def counts(self, norm: ColumnNorm) -> Array:
        return np.hstack([self["counts", norm.name], self["exposure"]])

    def seen(self, norm: ColumnNorm) -> Seen:
        """It is remembered, so every window must have been added."""
        if norm.name not in self._seen:
            counts = Histogram(self["counts", norm.name])
            self._seen[norm.name] = Seen.of(norm, Counted(counts, self.exposure))
        return self._seen[norm.name]

    @cached_property
    def exposure(self) -> Exposure:
        """Once every window has been added."""
        return Exposure(self["exposure"])

    def timeline(self, key: object) -> Timeline:
        return Timeline(*self[key].T)

    def _keep(self, key: object, by_window: Array) -> None:
        self._parts[key].append(by_window)

    def add(self, stretch: Stretch, predictions: int) -> None:
        """The first of the columns are the `predictions`."""
        logs, windows, days, values = stretch
        weight = logs.traffic.weights(windows)
        exposure = logs.traffic.exposure(windows, days)
        self._keep("exposure", exposure.packed)
        for norm in self.norms.columns:
            counts = norm.bins.histograms(values[norm.name], windows, weight)
            self._keep(("counts", norm.name), counts.packed)
            self._keep(("repeats", norm.name), _repeats(norm, counts, values[norm.name], windows))
        predicted = logs.predicted
        labelled = Selection(np.zeros(len(days) + 1, int), np.zeros(0, int))
        usable = labelled
        if predicted is not None:
            usable, labelled = windows.where(predicted.usable), windows.where(predicted.labelled)
        self._keep("labelled", labelled.sizes)
        self._keep("selective", self._selective(stretch, usable, labelled, predictions))
        of_labelled = exposure if labelled is windows else logs.traffic.exposure(labelled, days)
        self._keep("labelled exposure", of_labelled.packed)
        self._add_labelled(logs, predicted, labelled)
        self._add_estimate(logs, predicted, usable)

    def _selective(
        self, stretch: Stretch, usable: Selection, labelled: Selection, predictions: int
    ) -> Array:
        """Kolmogorov and Smirnov's test of the labelled rows' predictions against the others'."""
        some, others = labelled.sizes, usable.sizes - labelled.sizes
        found = np.zeros(len(some), bool)
        if not (some * others).any():
            return found
        for norm in self.norms.columns[:predictions]:
            of_all, of_labelled = (
                norm.bins.histograms(stretch.values[norm.name], rows, None)
                for rows in (usable, labelled)
            )
            whole, part = of_all.bins.cumsum(1), of_labelled.bins.cumsum(1)
            with np.errstate(all="ignore"):
                gap = np.abs(part / part[:, -1:] - whole / whole[:, -1:]).max(1)
                apart = gap * (some + others) / others
                p_value = 2 * np.exp(-2 * apart**2 / (1 / some + 1 / others))
            selective = (gap >= SELECTIVE_GAP) & (p_value < SELECTIVE_LEVEL)
            found |= selective
            if selective.any():
                last = int(np.flatnonzero(selective)[-1])
                window = len(self.estimates) + last
                if self.selection is None or window > self.selection.window:
                    counts = of_all.packed[last, :-1], of_labelled.packed[last, :-1]
                    self.selection = distribution(norm, window, *counts)
        return found

    def _add_labelled(self, logs: Logs, predicted: Predicted | None, labelled: Selection) -> None:
        count, used = len(labelled.sizes), np.flatnonzero(labelled.sizes)
        found: list[dict[str, Estimate]] = [{} for _ in range(count)]
        timelines = {metric: Timeline.blank(count) for metric in self.metrics}
        sums, surprises = np.zeros((count, 3)), np.zeros((count, len(STEPS)))
        if predicted is not None and len(used):
            rows = replace(predicted.picked(labelled), weight=logs.traffic.weights(labelled))
            summaries = self._summaries(
                rows, logs, Selection(np.unique(labelled.edges), labelled.order)
            )
            for metric in self.metrics:
                timelines[metric] = Timeline.of(metric, summaries, used, count)
                by_group = estimates(metric, summaries, self.options.confidence)
                for window, estimate in zip(used.tolist(), by_group, strict=True):
                    found[window][metric.name] = estimate
            if self.norms.outcomes and (outcomes := Outcomes.of(rows, self.norms.bands)):
                sums = outcomes.sums(labelled, rows.weight)
            if self.norms.surprises:
                by_row = self.norms.surprises.odds.surprises(rows, self.norms.bands)
                surprises = counted(by_row, labelled.edges, rows.weight)
        self.estimates += found
        self._keep("surprises", surprises)
        self._keep("outcomes", sums)
        for metric, timeline in timelines.items():
            self._keep(metric, np.column_stack(timeline))

    def _summaries(self, rows: Rows, logs: Logs, windows: Selection) -> Batch:
        weighted, seed = rows.weight is not None, self.options.seed
        if logs.traffic.clusters is None:
            units = Units(UNITS, windows.sizes > UNITS, seed)
            return Batch.arranged(
                Observations(rows), Sampling(weighted=weighted), units, windows.runs()
            )
        observations = Observations(rows, logs.traffic.cluster_labels(windows))
        units = Units(UNITS, np.ones(len(windows.sizes), bool), seed)
        sampling = Clusters(weighted=weighted, names=None)
        return Batch.arranged(observations, sampling, units, windows.runs())

    def _add_estimate(self, logs: Logs, predicted: Predicted | None, usable: Selection) -> None:
        timeline, bands = Timeline.blank(len(usable.sizes)), self.norms.bands
        if predicted is not None and bands is not None and self.norms.estimate is not None:
            rows = replace(predicted.picked(usable), weight=logs.traffic.weights(usable))
            timeline = bands.changes(rows, usable, self.options.seed)
        self._keep("estimated", np.column_stack(timeline))

    def labelled_exposure(self) -> Exposure:
        return Exposure(self["labelled exposure"])


def _repeats(norm: ColumnNorm, counts: Histogram, values: Array, windows: Selection) -> Array:
    """The rows that each window's commonest value is worth, where it could be stuck; else 0."""
    fullest, usual = counts.bins.max(1), norm.before.bins / max(norm.before.present, 1e-300)
    suspect = (fullest == counts.present) & (fullest > 0) & (usual.max() < 1 - STUCK)
    if norm.tied is not None:
        excess = counts.bins - usual * counts.present[:, None]
        suspect |= excess.max(1) > STUCK / 2 * counts.present
    repeats = np.zeros(len(fullest))
    for window in np.flatnonzero(suspect).tolist():
        rows = slice(*windows.edges[window : window + 2])
        own = values[rows] if windows.order is None else values[windows.order[rows]]
        if norm.bins.cuts is None:  # The last two bins hold several categories each.
            repeats[window] = counts.bins[window, :-2].max(initial=0)
        else:
            share = most_repeated(own) / np.count_nonzero(np.isfinite(own))
            repeats[window] = share * counts.present[window]
    return repeats
