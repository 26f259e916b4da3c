"""From the measures of one segment, or of all the rows, to its alerts."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from scorewell.aliases import Array
from scorewell.metrics.definition import Metric
from scorewell.results.monitoring import Alert, AlertKind
from scorewell.verbs.monitoring import calibration, describing, drift, label_free, performance
from scorewell.verbs.monitoring.drift import ColumnNorm
from scorewell.verbs.monitoring.evidence import Change, significance_levels, span_phrase
from scorewell.verbs.monitoring.measuring import Measures
from scorewell.verbs.monitoring.performance import LAST_LOOKS, LOOKS
from scorewell.verbs.monitoring.tolerances import Tolerances
from scorewell.wording import percent

QUALITY_TESTS = 3
"""A column is tested for being stuck, for new values and for missing ones."""
COMPLETE = 0.9
"""With this share of its labels, a window needs no estimate."""


@dataclass
class Judge:
    measures: Measures
    finished: Array
    share: float
    """Of the run's chance of a false alarm."""
    tolerances: Tolerances
    estimable: Metric | None
    segment: str | None = None
    changes: dict[tuple[AlertKind, str, int], tuple[ColumnNorm, Change]] = field(
        default_factory=dict
    )
    """What each column's alerts rest on, by their kind, column and window."""

    def _levels(self, family: str, tests: int) -> Array:
        return self.share * significance_levels(family, tests, len(self.finished))

    def alerts(self, predictions: int) -> Iterator[Alert]:
        """The first of the columns are the `predictions`."""
        ready = self.finished & (self.measures.exposure.rows > 0)
        for place, norm in enumerate(self.measures.norms.columns):
            yield from self._of_column(
                norm, "prediction" if place < predictions else "feature", ready
            )
        yield from self._of_labels(ready & ~self.measures["selective"])
        yield from self._of_estimate(ready)

    def _of_column(self, norm: ColumnNorm, kind: AlertKind, ready: Array) -> Iterator[Alert]:
        measures, columns = self.measures, len(self.measures.norms.columns)
        counts, repeats = measures.counts(norm), measures["repeats", norm.name]
        level, least = (
            self._levels("quality", QUALITY_TESTS * columns),
            self.tolerances.of("data-quality"),
        )
        # Predictions are few, and matter the most, so they do not share this test's level.
        of_stuck = level if norm.tied is None else level * columns
        stuck = ready & (drift.stuck(norm, counts, repeats) < of_stuck)
        present = drift.Counted.unpack(counts).counts.present
        # A window reports one fault, so each kind here replaces those before it.
        faults: dict[int, tuple[Change, str]] = {}
        for change in drift.news_in(norm, counts, least, level, ready):
            faults[change.window] = change, describing.describe_news(norm, change.sums)
        for window in np.flatnonzero(stuck).tolist():
            share = repeats[window] / present[window]
            fault = (
                "has turned constant"
                if share >= 1
                else f"is stuck at one value in {percent(share)} of rows"
            )
            faults[window] = Change(window, 1, counts[window]), fault
        for change in drift.gaps_in(norm, counts, least, level, ready):
            faults[change.window] = change, describing.describe_gaps(norm, change.sums)
        found: list[tuple[AlertKind, Change, str]] = [
            ("data-quality", *each) for each in faults.values()
        ]

        level, least = self._levels("drift", columns), self.tolerances.of(kind, norm.name)
        for change in drift.drifts(
            norm, counts, measures.seen(norm), least, level, ready & ~(stuck & (repeats >= present))
        ):
            found.append((kind, change, describing.describe_drift(norm, change.sums)))
        for own_kind, change, words in found:
            self.changes[own_kind, norm.name, change.window] = norm, change
            yield Alert(
                change.window, own_kind, norm.name, f"{norm.name} {words}{span_phrase(change)}."
            )

    def _watch(self, metric: Metric) -> performance.Watch:
        norm = self.measures.norms.metrics[metric.name]
        usual = performance.least_change(metric, norm.estimate.value)
        return performance.Watch(
            metric, norm, self.tolerances.of("performance", metric.name, usual)
        )

    def _of_performance(self, ready: Array) -> Iterator[Alert]:
        """In a segment, the metrics have half of the level, and the rows' surprises the rest."""
        measures, surprises = self.measures, self.measures.norms.surprises
        confidence, exposure = measures.options.confidence, measures.labelled_exposure()
        watches = [(self._watch(metric), measures.timeline(metric)) for metric in measures.metrics]
        halves, alerting = 2 if surprises else 1, set()
        level = self._levels("performance", halves * len(watches) * LOOKS)
        for watch, after in watches:
            for alert in watch.alerts(after, exposure, level, ready, confidence):
                alerting.add(alert.window)
                yield alert
        if surprises is None:
            return
        complete = exposure.rows >= COMPLETE * measures.exposure.rows
        level = self._levels("performance", halves) / np.where(complete, LAST_LOOKS, LOOKS)
        packed = np.hstack([measures["surprises"], exposure.packed])
        for change in surprises.rises(packed, level, ready & (exposure.rows > 0)):
            if change.window not in alerting:
                yield from performance.misfit_alert(change, watches)

    def _of_labels(self, ready: Array) -> Iterator[Alert]:
        measures, norms = self.measures, self.measures.norms
        confidence, exposure = measures.options.confidence, measures.labelled_exposure()
        yield from self._of_performance(ready)
        if norms.outcomes is not None:
            usual = calibration.least_change(norms.outcomes, norms.rate)
            yield from calibration.calibration_alerts(
                norms.outcomes,
                np.hstack([measures["outcomes"], exposure.packed]),
                self.tolerances.of("calibration", usual=usual),
                self._levels("calibration", LOOKS),
                ready & (exposure.rows > 0),
                rates=norms.rate is not None,
                confidence=confidence,
            )

    def _of_estimate(self, ready: Array) -> Iterator[Alert]:
        measures, metric, usual = self.measures, self.estimable, self.measures.norms.estimate
        if metric is None or usual is None:
            return
        changes, norm = measures.timeline("estimated"), measures.norms.metrics[metric.name]
        exposure = measures.exposure
        measured = np.isfinite(measures.timeline(metric).value) & ~measures["selective"]
        overruled = measured & (measures["labelled"] >= COMPLETE * changes.rows)
        least = self.tolerances.of("estimated-performance", metric.name, performance.LEAST_FALL)
        watch = performance.Watch(metric, replace(norm, usual=usual), least)
        level = self._levels("estimate", 1)
        yield from label_free.estimate_alerts(watch, changes, exposure, level, ready & ~overruled)
