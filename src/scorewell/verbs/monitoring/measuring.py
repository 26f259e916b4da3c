"""Measure each window: its columns' histograms, its metrics, and their estimate."""

from collections import defaultdict
from dataclasses import replace
from itertools import pairwise

import numpy as np

from scorewell.aliases import Array
from scorewell.columns.column import Column
from scorewell.columns.rows import Observations, Rows
from scorewell.errors import InputError
from scorewell.inference.intervals import estimates
from scorewell.metrics.definition import Metric
from scorewell.results.monitoring import AlertKind, Window
from scorewell.results.values import Estimate
from scorewell.schema.options import Options
from scorewell.summaries.base import Batch
from scorewell.summaries.sampling import Sampling
from scorewell.summaries.units import Units
from scorewell.tasks.base import Task
from scorewell.verbs.monitoring import label_free, performance
from scorewell.verbs.monitoring.drift import moved_shares
from scorewell.verbs.monitoring.histograms import Histograms, histograms
from scorewell.verbs.monitoring.logs import Logs, Predicted, read_predicted
from scorewell.verbs.monitoring.performance import Timeline
from scorewell.verbs.monitoring.reference import Reference
from scorewell.verbs.monitoring.windows import Windows, check_count

UNITS = 256
"""Of resampling in a window. It is fixed, so that later rows change no earlier interval."""


class Measures:
    """The reference's figures, and those of the windows that `add` has been given."""

    def __init__(self, reference: Reference, options: Options) -> None:
        self.reference, self.options = reference, options
        self.windows: list[Window] = []
        self.before: dict[Metric, Estimate] = {}
        """The metrics that are watched, with their values in the reference."""
        self.starts: dict[Metric, Timeline] = {}
        """The same values with their standard errors, each as a timeline of one window."""
        self.estimable: Metric | None = None
        """The metric that scores alone can estimate, if there is one."""
        self._columns: dict[tuple[AlertKind, str], list[Histograms]] = defaultdict(list)
        self._measured: dict[Metric, list[Timeline]] = defaultdict(list)
        self._estimated: list[Timeline] = []
        if reference.labelled is None:
            return
        settled = reference.labelled.settled
        summaries = Batch.of(settled.held, options.seed)
        for metric in _watched(settled.task, options):
            (self.before[metric],) = estimates(metric, summaries, options.confidence)
            self.starts[metric] = Timeline.of(metric, summaries, np.array([0]), 1)
        metric_of_scores = settled.task.estimated_metric()
        if metric_of_scores in self.before and self.before[metric_of_scores].low is not None:
            self.estimable = metric_of_scores

    def measured(self, metric: Metric) -> Timeline:
        return Timeline.joined(self._measured[metric])

    def estimated(self) -> Timeline:
        return Timeline.joined(self._estimated)

    def columns(self) -> list[tuple[AlertKind, Histograms]]:
        return [(kind, Histograms.joined(parts)) for (kind, _), parts in self._columns.items()]

    def add(self, logs: Logs, cuts: Windows) -> None:
        start, count = len(self.windows), len(cuts.names)
        check_count(start + count)
        sizes, finished = np.diff(cuts.edges).tolist(), cuts.finished.tolist()
        windows = [
            Window(start + i, cuts.names[i], sizes[i], labelled=0, finished=finished[i])
            for i in range(count)
        ]
        self._add_drift(logs, cuts, windows)
        measured, estimated = {}, Timeline.blank(count)
        labelled = self.reference.labelled
        if labelled and (predicted := read_predicted(labelled, logs)):
            rows, known, edges = _by_window(predicted, cuts)
            measured = self._measure(rows, known, edges, windows)
            if self.estimable:
                reference = labelled.settled.held.rows
                estimated = self._estimate(self.estimable, reference, rows, edges, windows)
        for metric in self.before:
            self._measured[metric].append(measured.get(metric, Timeline.blank(count)))
        self._estimated.append(estimated)
        self.windows += windows

    def _add_drift(self, logs: Logs, cuts: Windows, windows: list[Window]) -> None:
        reference = self.reference
        for name in (*reference.predictions, *reference.features):
            kind: AlertKind = "prediction" if name in reference.predictions else "feature"
            pairs = zip(_flat(reference.columns[name]), _flat(logs.columns[name]), strict=True)
            for before, after in pairs:
                counted = histograms(before, after, cuts)
                self._columns[kind, counted.name].append(counted)
                with np.errstate(all="ignore"):
                    shares = moved_shares(counted)
                for index in np.flatnonzero(np.isfinite(shares)):
                    windows[index].drift[counted.name] = round(float(shares[index]), 6)

    def _measure(
        self, rows: Rows, labelled: Array, edges: Array, windows: list[Window]
    ) -> dict[Metric, Timeline]:
        """Fills in the metrics of the windows that have labels."""
        counts = np.array([np.count_nonzero(labelled[a:b]) for a, b in pairwise(edges)])
        used = np.flatnonzero(counts)
        if not len(used):
            return {}
        groups = np.repeat(np.arange(len(used), dtype=np.int32), counts[used])
        units = Units(UNITS, counts[used] > UNITS, self.options.seed)
        observations = Observations(rows if labelled.all() else rows.take(labelled))
        summaries = Batch.arranged(observations, Sampling(), units, groups)
        confidence = self.options.confidence
        found = {metric: estimates(metric, summaries, confidence) for metric in self.before}
        main = next(iter(self.before))
        for group, index in enumerate(used.tolist()):
            windows[index] = replace(
                windows[index],
                labelled=int(counts[index]),
                conclusive=performance.conclusive(main, self.before[main], found[main][group]),
                metrics={metric.name: by_group[group] for metric, by_group in found.items()},
            )
        return {
            metric: Timeline.of(metric, summaries, used, len(windows)) for metric in self.before
        }

    def _estimate(
        self, metric: Metric, reference: Rows, rows: Rows, edges: Array, windows: list[Window]
    ) -> Timeline:
        """Fills in the windows' estimates."""
        start = self.starts[metric]
        timeline = label_free.estimate(reference, start.value[0], rows, edges, self.options.seed)
        found = label_free.as_estimates(timeline, start, self.options.confidence)
        for window, estimate in zip(windows, found, strict=True):
            if estimate:
                window.estimated[metric.name] = estimate
        return timeline


def _watched(task: Task, options: Options) -> list[Metric]:
    chosen = options.metrics_for(task)
    if options.metrics is None:
        return [metric for metric in task.watched_metrics if metric in chosen]
    for metric in chosen:
        if metric.better == "zero" or metric.inference.untestable:
            raise InputError(
                f"{metric.name!r} cannot be tested for getting worse; watch another metric"
            )
    return chosen


def _flat(column: Column) -> list[Column]:
    """A column of lists, such as each class's score, as a column for each place."""
    if len(column.shape) == 1:
        return [column]
    return [
        Column(column.name, values, f"{column.title}[{place}]", column.place)
        for place, values in enumerate(column.numbers().T)
    ]


def _by_window(logs: Predicted, cuts: Windows) -> tuple[Rows, Array, Array]:
    """The rows in order of window, which of them are labelled, and the windows' edges."""
    if cuts.order is None and logs.usable.all():
        return logs.rows, logs.labelled, cuts.edges
    order = np.arange(len(logs.usable)) if cuts.order is None else cuts.order
    kept = logs.usable[order]
    places = (logs.usable.cumsum() - 1)[order[kept]]
    return logs.rows.take(places), logs.labelled[places], np.append(0, kept.cumsum())[cuts.edges]
