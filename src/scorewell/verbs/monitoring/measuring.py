"""Measure each window: its columns' histograms, its metrics, and their estimate."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from scorewell.aliases import Array
from scorewell.columns.column import Column
from scorewell.columns.rows import Rows
from scorewell.errors import InputError
from scorewell.inference.intervals import estimates
from scorewell.metrics import formulas
from scorewell.metrics.catalogue import METRICS
from scorewell.metrics.definition import Metric
from scorewell.results.monitoring import AlertKind, Window
from scorewell.summaries.bundle import summarise
from scorewell.verbs.evaluation.options import Options
from scorewell.verbs.monitoring import performance
from scorewell.verbs.monitoring.drift import moved_shares
from scorewell.verbs.monitoring.histograms import Histograms, histograms
from scorewell.verbs.monitoring.logs import Predicted, read_predicted
from scorewell.verbs.monitoring.performance import Track
from scorewell.verbs.monitoring.reference import Reference
from scorewell.verbs.monitoring.windows import Windows, check_count

UNITS = 256
"""Of resampling in a window. It is fixed, so that later rows change no earlier interval."""

_USUAL = {
    "binary": ("roc_auc", "balanced_accuracy"),
    "multiclass": ("accuracy", "balanced_accuracy"),
    "regression": ("rmse", "mae"),
}


class Measures:
    """The reference's figures, and those of the windows that `add` has been given."""

    def __init__(self, reference: Reference, options: Options) -> None:
        self.reference, self.options = reference, options
        self.windows: list[Window] = []
        self._columns: dict[tuple[AlertKind, str], list[Histograms]] = {}
        self._tracks: dict[str | None, list[Track]] = {}
        rows = reference.rows
        self.watched = _watched(rows, options) if rows else []
        summaries = [summarise(rows, seed=options.seed)] * len(self.watched) if rows else []
        pairs = list(zip(self.watched, summaries, strict=True))
        self.before = {m.name: estimates(m, each, options.confidence)[0] for m, each in pairs}
        self.starts = {m.name: performance.track(m, each, np.array([0]), 1) for m, each in pairs}
        self.estimable = None
        """The metric that scores alone can estimate, if there is one."""
        if (
            rows
            and rows.score is not None
            and (metric := METRICS[_USUAL[rows.task][0]]) in self.watched
        ):
            self.estimable = metric if self.before[metric.name].low is not None else None

    def track(self, name: str | None) -> Track:
        """A metric over all windows; None stands for the estimate."""
        return Track(*np.hstack(self._tracks[name]))

    def columns(self) -> list[tuple[AlertKind, Histograms]]:
        return [(kind, Histograms.joined(parts)) for (kind, _), parts in self._columns.items()]

    def add(self, found: dict[str, Column], cuts: Windows) -> None:
        first, reference = len(self.windows), self.reference
        check_count(first + len(cuts.names))
        facts = zip(cuts.names, np.diff(cuts.edges).tolist(), cuts.finished.tolist(), strict=True)
        windows = [
            Window(first + i, name, rows, 0, done) for i, (name, rows, done) in enumerate(facts)
        ]
        for name in (*reference.predictions, *reference.features):
            kind: AlertKind = "prediction" if name in reference.predictions else "feature"
            for before, after in zip(
                _flat(reference.columns[name]), _flat(found[name]), strict=True
            ):
                counted = histograms(before, after, cuts)
                self._columns.setdefault((kind, counted.name), []).append(counted)
                with np.errstate(all="ignore"):
                    sizes = moved_shares(counted)
                for index in np.flatnonzero(np.isfinite(sizes)):
                    windows[index].drift[counted.name] = round(float(sizes[index]), 6)
        tracks: dict[str | None, Track] = {}
        if (
            reference.rows
            and reference.like
            and (logs := read_predicted(reference.rows, reference.like, found))
        ):
            tracks = self._performance(reference.rows, *_in_order(logs, cuts), windows)
        blank = Track(*np.full((4, len(windows)), np.nan))
        for key in (*self.before, None):
            self._tracks.setdefault(key, []).append(tracks.get(key, blank))
        self.windows += windows

    def _performance(
        self, reference: Rows, rows: Rows, labelled: Array, edges: Array, windows: list[Window]
    ) -> dict[str | None, Track]:
        """Fills in the windows."""
        tracks: dict[str | None, Track] = {}
        confidence, seed = self.options.confidence, self.options.seed
        counts = np.array([np.count_nonzero(labelled[a:b]) for a, b in pairwise(edges)])
        if len(used := np.flatnonzero(counts)):
            groups = np.repeat(np.arange(len(used), dtype=np.int32), counts[used])
            summaries = summarise(
                rows if labelled.all() else rows.take(labelled), None, groups, seed, units=UNITS
            )
            found = {m.name: estimates(m, summaries, confidence) for m in self.watched}
            tracks |= {
                m.name: performance.track(m, summaries, used, len(windows)) for m in self.watched
            }
            for group, index in enumerate(used.tolist()):
                metrics, main = {name: each[group] for name, each in found.items()}, self.watched[0]
                sure = performance.conclusive(main, self.before[main.name], metrics[main.name])
                windows[index] = replace(
                    windows[index], labelled=int(counts[index]), conclusive=sure, metrics=metrics
                )
        if metric := self.estimable:
            start = self.starts[metric.name]
            guess = tracks[None] = performance.estimated(
                reference, start.value[0], rows, edges, seed
            )
            for window, each in zip(
                windows, performance.as_estimates(guess, start, confidence), strict=True
            ):
                window.estimated.update({metric.name: each} if each else {})
        return tracks


def _watched(rows: Rows, options: Options) -> list[Metric]:
    chosen = options.chosen(rows)
    if options.metrics is None:
        return [metric for name in _USUAL[rows.task] for metric in chosen if metric.name == name]
    if odd := [m.name for m in chosen if m.better == "zero" or m.formula is formulas.max_error]:
        raise InputError(f"{odd[0]!r} cannot be tested for getting worse; watch another metric")
    return chosen


def _flat(column: Column) -> list[Column]:
    if len(column.shape) == 1:
        return [column]
    return [
        column._replace(values=v, title=f"{column.title}[{i}]")
        for i, v in enumerate(column.numbers().T)
    ]


def _in_order(logs: Predicted, cuts: Windows) -> tuple[Rows, Array, Array]:
    """The rows by window, which of them are labelled, and the windows' edges among them."""
    if cuts.order is None and logs.usable.all():
        return logs.rows, logs.labelled, cuts.edges
    order = np.arange(len(logs.usable)) if cuts.order is None else cuts.order
    kept = logs.usable[order]
    places = (logs.usable.cumsum() - 1)[order[kept]]
    return logs.rows.take(places), logs.labelled[places], np.append(0, kept.cumsum())[cuts.edges]
