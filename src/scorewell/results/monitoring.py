"""The result of `monitor`."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from math import isfinite
from typing import Literal, get_args

from scorewell.results.base import RecordMakers, Result
from scorewell.results.values import Estimate

AlertKind = Literal[
    "volume",
    "performance",
    "calibration",
    "estimated-performance",
    "data-quality",
    "prediction",
    "feature",
]
ALERT_KINDS: tuple[AlertKind, ...] = get_args(AlertKind)
"""From the gravest."""
COLUMN_KINDS: tuple[AlertKind, ...] = ("feature", "prediction", "data-quality")
"""Those whose subject is a column, in the order in which a verdict names them."""
NAMED_COLUMNS = 3
"""The most columns that a verdict names as having moved, and the most that it names as faulty."""
ALL_ROWS = "the logs"
"""The name of the only window of logs that are not cut up."""

Topic = tuple[AlertKind, str, str | None]
"""A kind of alert, its subject and its segment."""


@dataclass(frozen=True)
class Alert:
    """A change that is clear and large enough to matter. `subject` is a metric or a column."""

    window: int
    kind: AlertKind
    subject: str
    message: str
    date: str | None = None
    """Its window's name."""
    segment: str | None = None
    """The value of a `by` column that carries the change, such as `region = north`."""


@dataclass(frozen=True)
class Distribution:
    """The shares of a column's rows in each bin: as usual, and at an incident's latest alert."""

    column: str
    window: int
    bins: list[str]
    before: list[float]
    after: list[float]
    segment: str | None = None
    kind: AlertKind | None = None
    """The incident's."""
    span: int = 1
    """How many windows, up to `window`, the alert rests on."""
    ranges: list[tuple[float | None, float | None]] = field(default_factory=list)
    """For amounts: the limits of each bin but that of missing values. None is no limit."""


@dataclass(frozen=True)
class History:
    """The figure that some incidents are about, in each window. None is a gap."""

    kind: AlertKind
    subject: str
    segment: str | None = None
    values: list[float | None] = field(default_factory=list)
    low: list[float | None] = field(default_factory=list)
    high: list[float | None] = field(default_factory=list)
    usual: list[float | None] = field(default_factory=list)
    """What the alerts compare each value with, which allows for the window's days and hours."""
    reference: Estimate | None = None
    """For a metric: its value in the segment's part of the reference."""
    shares: bool = False
    """Whether the values are shares of rows."""

    @staticmethod
    def of(topic: Topic, estimates: Sequence[Estimate | None], reference: Estimate) -> "History":
        """Of a metric."""
        known = [each if each and isfinite(each.value) else None for each in estimates]
        return History(
            *topic,
            values=[each.value if each else None for each in known],
            low=[each.low if each else None for each in known],
            high=[each.high if each else None for each in known],
            reference=reference,
        )

    def estimate(self, window: int) -> Estimate | None:
        if (value := self.values[window]) is None:
            return None
        return Estimate(value, self.low[window], self.high[window]) if self.low else Estimate(value)

    @property
    def topic(self) -> Topic:
        return self.kind, self.subject, self.segment


@dataclass(frozen=True)
class Incident:
    """The alerts of one continuing change. The message is the latest one's."""

    first: int
    """The index of the window of its first alert."""
    last: int
    kind: AlertKind
    subject: str
    message: str
    ongoing: bool
    segment: str | None = None

    @property
    def topic(self) -> Topic:
        return self.kind, self.subject, self.segment

    def undated(self, windows: Sequence["Window"]) -> str:
        """The message, without the name of its window."""
        return self.message.removeprefix(f"{windows[self.last].name}: ")


def leading(incidents: Sequence[Incident]) -> list[Incident]:
    """The ongoing incidents that a verdict opens with: of the gravest kind, or of any column."""
    for kinds in (*([kind] for kind in ALERT_KINDS if kind not in COLUMN_KINDS), COLUMN_KINDS):
        if found := ongoing(incidents, *kinds):
            return found
    return []


def ongoing(incidents: Sequence[Incident], *kinds: AlertKind) -> list[Incident]:
    """Those of these kinds that go on, kind by kind."""
    return [each for kind in kinds for each in incidents if each.ongoing and each.kind == kind]


@dataclass(frozen=True)
class Window:
    """A stretch of the logs. Only a finished one can have alerts."""

    index: int
    name: str
    """When it starts, or which rows it holds."""
    rows: int
    labelled: int
    finished: bool
    conclusive: bool = False
    """Whether its labels, and the reference's, are enough to rule out a large fall."""
    metrics: dict[str, Estimate] = field(default_factory=dict)
    estimated: dict[str, Estimate] = field(default_factory=dict)
    """From the scores alone, assuming that they still mean what they did in the reference."""
    drift: dict[str, float] = field(default_factory=dict)
    """For each column, the share of its distribution that has moved."""
    selective: bool = False
    """Whether its labelled rows are unlike the others, so that its metrics are not the whole's."""
    counter: str | None = None
    """The time column, if that holds numbers and `name` is one of them."""

    @property
    def row_range(self) -> tuple[int, int] | None:
        """Its first and its last row, if windows are counts of rows."""
        if not self.name.startswith("rows "):
            return None
        _, first, _, last = self.name.replace(",", "").split()
        return int(first), int(last)

    @property
    def label(self) -> str:
        """Such as `2026-03-02`, `batch = 7` or `rows 0 to 999`."""
        return f"{self.counter} = {self.name}" if self.counter else self.name

    @property
    def phrase(self) -> str:
        """What follows "in" in a sentence."""
        if self.row_range or self.name == ALL_ROWS:
            return self.name
        return f"the window of {self.label}"

    @property
    def start(self) -> str:
        """What follows "since" in a sentence."""
        if self.row_range:
            return f"row {self.row_range[0]:,}"
        return "the reference" if self.name == ALL_ROWS else self.label


@dataclass(frozen=True, kw_only=True, repr=False)
class Monitoring(Result):
    """Production logs against a reference period."""

    kind = "monitoring"
    suffixes = (*Result.suffixes, ".prom")

    rows: int
    reference_rows: int
    reference: dict[str, Estimate]
    windows: list[Window]
    alerts: list[Alert]
    incidents: list[Incident]
    distributions: list[Distribution] = field(default_factory=list)
    fail_on: list[str] | None = None
    """The kinds of alert that decide `passed`, unless all do."""
    histories: list[History] = field(default_factory=list)
    selection: Distribution | None = None
    """In the latest selective window: the predictions of all rows, and of the labelled ones."""

    @property
    def passed(self) -> bool:
        """Whether no alert stands in the newest finished window, or the newest labelled one."""
        deciding = ALERT_KINDS if self.fail_on is None else self.fail_on
        return not any(each.ongoing and each.kind in deciding for each in self.incidents)

    def tables(self) -> RecordMakers:
        return {
            "windows": lambda: [_window_record(window) for window in self.windows],
            "alerts": lambda: [asdict(alert) for alert in self.alerts],
            "distributions": lambda: [
                {
                    "column": each.column,
                    "segment": each.segment,
                    "kind": each.kind,
                    "window": each.window,
                    "bin": name,
                    "before": a,
                    "after": b,
                }
                for each in self.distributions
                for name, a, b in zip(each.bins, each.before, each.after, strict=True)
            ],
            "drift": lambda: [
                {"window": window.index, "column": column, "drift": share}
                for window in self.windows
                for column, share in window.drift.items()
            ],
        }


def _window_record(window: Window) -> dict[str, object]:
    record: dict[str, object] = {
        "index": window.index,
        "name": window.name,
        "rows": window.rows,
        "labelled": window.labelled,
        "finished": window.finished,
    }
    for name, estimate in window.metrics.items():
        record[name] = estimate.value
    for name, estimate in window.estimated.items():
        record[f"estimated_{name}"] = estimate.value
    return record
