"""One run of the monitor: the logs' windows, measured and judged against a profile."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from scorewell.aliases import Array
from scorewell.checks.of_verbs import CONCEPT_CHANGE, SELECTIVE_LABELS
from scorewell.columns.classes import class_codes
from scorewell.columns.column import Column
from scorewell.errors import plural
from scorewell.metrics.definition import Metric
from scorewell.results.monitoring import Alert, Distribution, History, Incident, Topic, Window
from scorewell.results.values import Estimate, Finding
from scorewell.schema.options import Options
from scorewell.verbs.monitoring import describing, drift, histories, label_free, performance, volume
from scorewell.verbs.monitoring.evidence import significance_levels
from scorewell.verbs.monitoring.judging import Judge
from scorewell.verbs.monitoring.logs import Logs, flat_columns
from scorewell.verbs.monitoring.measuring import Measures, Stretch
from scorewell.verbs.monitoring.profiles import Profile, Segment
from scorewell.verbs.monitoring.selection import HOUR, Selection
from scorewell.verbs.monitoring.sieve import CONFLICTING, UNDATED
from scorewell.verbs.monitoring.tolerances import LABELS, Tolerances
from scorewell.verbs.monitoring.windows import Windows, check_count
from scorewell.wording import number, percent

FEWEST_DIRTY = 5
"""Rows, for an alert, however few a window has."""
MISLABELLED, UNWEIGHTED = 2, 3
"""The kinds of dirt in rows that are kept. They follow `UNDATED` and `CONFLICTING`."""


class Run:
    def __init__(self, profile: Profile, metrics: list[Metric], options: Options) -> None:
        self.profile, self.setup, self.options = profile, profile.setup, options
        self.whole = Measures(profile.norms, metrics, options)
        self.segments = [Measures(each.norms, metrics, options) for each in profile.segments]
        estimable = self.setup.task and self.setup.task.estimated_metric()
        self.estimable = estimable if estimable in metrics and profile.norms.estimate else None
        self.matched = 0
        """How many rows have an outcome."""
        self._predictions = sum(
            norm.name in self.setup.predictions
            or norm.name.rpartition("[")[0] in self.setup.predictions
            for norm in profile.norms.columns
        )
        """How many of the first columns are predictions, or places in a list of them."""
        self._plain: list[Window] = []
        self._dirt: list[Array] = []
        self._bounds: list[Array] = []
        self._judges: dict[str | None, Judge] = {}
        """By segment. None stands for all the rows."""
        self._histories: dict[Topic, History] = {}
        """Of what no judge measures: the rows, and their dirt."""

    def add(self, logs: Logs, cuts: Windows) -> None:
        """The next stretch of whole windows."""
        start, windows = len(self._plain), Selection(cuts.edges, cuts.order)
        check_count(start + len(cuts.names))
        counter = self.setup.one("time") if cuts.by_value else None
        for place, (name, rows) in enumerate(zip(cuts.names, windows.sizes.tolist(), strict=True)):
            finished = bool(cuts.finished[place])
            self._plain.append(Window(start + place, name, rows, 0, finished, counter=counter))
        stretch = Stretch(logs, windows, self._days(logs, cuts), self._values(logs))
        self.whole.add(stretch, self._predictions)
        for segment, measures in zip(self.profile.segments, self.segments, strict=True):
            labels = logs.columns[segment.column].flat().settled().labels()
            inside = windows.where(class_codes(labels, [segment.value]) == 0)
            measures.add(stretch._replace(windows=inside), self._predictions)

        dirt = np.zeros((len(cuts.names), 4))
        if logs.dirt is not None:
            dirt[:, :2] = np.transpose([windows.sums(windows.pick(each)) for each in logs.dirt])
        if logs.predicted is not None:
            self.matched += logs.predicted.matched
            if logs.predicted.mislabelled.any():
                dirt[:, MISLABELLED] = windows.sums(windows.pick(logs.predicted.mislabelled))
        if (unweighted := logs.unweighted()) is not None:
            dirt[:, UNWEIGHTED] = windows.sums(windows.pick(unweighted))
        self._dirt.append(dirt)
        if cuts.bounds is not None:
            bounds = cuts.bounds.copy()
            if not self._bounds and logs.times is not None:  # The logs may start within a window.
                bounds[0] = logs.times.min()
            self._bounds.append(bounds[1:] if self._bounds else bounds)

    def _values(self, logs: Logs) -> dict[str, Array]:
        """Each watched column. A place that the logs' lists lack is missing in every row."""
        names = (*self.setup.predictions, *self.setup.roles.get("features", ()))
        columns = {
            each.title: each for name in names for each in flat_columns(logs.columns[name], name)
        }
        gone = Column("", np.broadcast_to(np.nan, len(logs)))
        return {
            norm.name: norm.bins.values(columns.get(norm.name, gone))
            for norm in self.profile.norms.columns
        }

    @property
    def has_rows(self) -> bool:
        return bool(self._plain)

    @property
    def has_periods(self) -> bool:
        """Whether the windows follow the calendar."""
        return bool(self._bounds)

    def _days(self, logs: Logs, cuts: Windows) -> Array:
        if cuts.bounds is not None:
            return np.asarray(np.diff(cuts.bounds.view(np.int64)) / (24 * HOUR))
        return np.asarray(np.diff(cuts.edges) * self.profile.days / self.profile.rows)

    def windows(self) -> list[Window]:
        whole, norms = self.whole, self.profile.norms
        shares = {
            norm.name: drift.moved(norm, whole.seen(norm)).round(6).tolist()
            for norm in norms.columns
        }
        estimated: list[dict[str, Estimate]] = [{} for _ in self._plain]
        if self.estimable:
            norm, changes = norms.metrics[self.estimable.name], whole.timeline("estimated")
            found = label_free.as_estimates(changes, norm, self.options.confidence)
            estimated = [{self.estimable.name: each} if each else {} for each in found]
        labelled, selective = whole["labelled"].tolist(), whole["selective"].tolist()
        return [
            replace(
                window,
                labelled=labelled[index],
                selective=selective[index],
                conclusive=not selective[index] and self._conclusive(index),
                metrics=whole.estimates[index],
                estimated=estimated[index],
                drift={name: own[index] for name, own in shares.items() if own[index] >= 0},
            )
            for index, window in enumerate(self._plain)
        ]

    def _conclusive(self, index: int) -> bool:
        found = self.whole.estimates[index]
        if not found:
            return False
        main = self.whole.metrics[0]
        return performance.conclusive(main, self.profile.norms.metrics[main.name], found[main.name])

    def judge(self, tolerances: Tolerances) -> list[Alert]:
        """All the rows get half of the chance of a false alarm, and any segments share the rest."""
        finished = np.array([window.finished for window in self._plain])
        share = 0.5 if self.segments else 1.0
        whole = Judge(self.whole, finished, share, tolerances, self.estimable)
        overall = {(a.window, a.kind, a.subject): a for a in whole.alerts(self._predictions)}
        self._judges[None], within = whole, defaultdict(list)
        for segment, measures in zip(self.profile.segments, self.segments, strict=True):
            judge = Judge(
                measures,
                finished,
                share / len(self.segments),
                tolerances,
                self.estimable,
                str(segment),
            )
            for alert in judge.alerts(self._predictions):
                if alert.subject != segment.column:
                    within[alert.window, alert.kind, alert.subject].append((segment, alert))
            self._judges[str(segment)] = judge
        alerts = []
        for topic in overall | within:
            local = self._local(within[topic])
            if topic in overall and not local:
                alerts.append(overall[topic])  # It is everywhere, or nowhere in particular.
                continue
            for segment, alert in local or within[topic]:
                message = f"Where {segment}, {alert.message}"
                alerts.append(replace(alert, segment=str(segment), message=message))
        return alerts

    def distributions(self, incidents: Sequence[Incident]) -> Iterator[Distribution]:
        """One for each incident of a watched column."""
        for each in incidents:
            changes = self._judges[each.segment].changes
            if found := changes.get((each.kind, each.subject, each.last)):
                yield describing.before_and_after(*found, each.kind, each.segment)

    def histories(self, incidents: Sequence[Incident]) -> Iterator[History]:
        for topic in dict.fromkeys(each.topic for each in incidents):
            _, _, segment = topic
            measures = self._judges[segment].measures
            if found := self._histories.get(topic) or histories.history(topic, measures):
                yield found

    def _local(self, found: list[tuple[Segment, Alert]]) -> list[tuple[Segment, Alert]]:
        """Those of the `by` columns in which at most half of the segments have the alert."""
        watched = Counter(segment.column for segment in self.profile.segments)
        alerting = Counter(segment.column for segment, _ in found)
        return [
            (segment, alert)
            for segment, alert in found
            if alerting[segment.column] <= watched[segment.column] / 2
        ]

    def volume_alerts(self, windows: list[Window], tolerances: Tolerances) -> Iterator[Alert]:
        days = None
        if self._bounds:
            bounds, least = np.concatenate(self._bounds), tolerances.of("volume")
            level = significance_levels("volume", 1, len(windows))
            yield from volume.row_alerts(self.profile.pace, windows, bounds, least, level)
            usual = volume.usual_rows(self.profile.pace, windows, bounds, least)
            rows = histories.of_rows(windows, usual)
            self._histories[rows.topic] = rows
            days = float(volume.days_in_each(bounds).max())
        yield from volume.label_alerts(windows, days, tolerances.given.get(LABELS))

    def dirt_alerts(self, after: Array, tolerances: Tolerances) -> Iterator[Alert]:
        """`after` is the dirt that follows the last good row. The newest window answers for it."""
        dirt, one = np.concatenate(self._dirt), self.setup.one
        ready = [window for window in self._plain if window.finished and window.rows]
        if ready:
            dirt[ready[-1].index, :2] += after
        faults = {
            UNDATED: (one("time"), "is missing, unreadable or absurd"),
            CONFLICTING: (one("key"), "repeats with another prediction"),
            MISLABELLED: (one("y_true"), "is no known class, or has outcomes that disagree,"),
            UNWEIGHTED: (one("sample_weight"), "is missing, infinite or negative"),
        }
        logged = np.array([window.rows for window in self._plain]) + dirt[:, :2].sum(1)
        shares = dirt / logged[:, None]
        for kind, (column, _) in faults.items():
            if column and dirt[:, kind].max() >= FEWEST_DIRTY:
                dirty = histories.of_shares(("data-quality", column, None), shares[:, kind])
                self._histories[dirty.topic] = dirty
        for window in ready:
            for kind, (column, fault) in faults.items():
                count, share = int(dirt[window.index, kind]), shares[window.index, kind]
                if column and count >= FEWEST_DIRTY and share >= tolerances.of("data-quality"):
                    text = f"{column} {fault} in {plural(count, 'row')} ({percent(share)})."
                    yield Alert(window.index, "data-quality", column, text)

    def dirty_rows(self) -> int:
        return int(np.concatenate(self._dirt)[:, :2].sum())

    def findings(self, windows: list[Window]) -> Iterator[Finding]:
        if selective := [window for window in windows if window.selective]:
            latest = selective[-1]
            yield SELECTIVE_LABELS.finding(
                f"In {plural(len(selective), 'window')}, the latest being {latest.label}, the "
                "labelled rows have other predictions than the rest, as when flagged rows are "
                "reviewed first. Their metrics say nothing of the whole, so they raise no alert. "
                "Wait for the other labels, or label a random sample."
            )
        if (metric := self.estimable) is None:
            return
        ready = np.array([each.finished and not each.selective for each in windows])
        norm, whole = self.profile.norms.metrics[metric.name], self.whole
        contradicting = label_free.disagreements(
            norm,
            whole.timeline(metric),
            whole.timeline("estimated"),
            whole.labelled_exposure(),
            ready,
        )
        if contradicting:
            latest = windows[max(contradicting)]
            yield CONCEPT_CHANGE.finding(
                "The relation between inputs and outcome changed, first in "
                f"{windows[min(contradicting)].phrase}. In {latest.phrase} the scores alone "
                f"estimated {metric.title} at {number(latest.estimated[metric.name].value)}, but "
                f"the labels show {latest.metrics[metric.name]}. Do not rely on the estimate until "
                "the model is refitted."
            )
