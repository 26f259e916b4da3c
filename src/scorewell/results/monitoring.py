"""The result of `monitor`."""

from dataclasses import asdict, dataclass, field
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
    """The shares of a column's rows in each bin: in the reference, and at its latest alert."""

    column: str
    window: int
    bins: list[str]
    before: list[float]
    after: list[float]
    segment: str | None = None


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
