"""The options of an evaluation, checked, as one value."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from numbers import Integral, Real
from typing import Any

from scorewell.aliases import Label, Task
from scorewell.checks.gate import Bar, parse_bars
from scorewell.checks.thresholds import Rule, parse_rule
from scorewell.columns.rows import Reading, Rows
from scorewell.errors import InputError, option
from scorewell.metrics import catalogue
from scorewell.metrics.definition import Metric


@dataclass(frozen=True)
class Options:
    """As in `evaluate`."""

    task: Task | None = None
    positive: Label | None = None
    labels: Sequence[Label] | None = None
    threshold: float | str | None = None
    costs: Mapping[str, float] | None = None
    n_features: int | None = None
    metrics: Sequence[str | Metric] | None = None
    require: str | Sequence[str] | None = None
    missing: str = "error"
    confidence: float = 0.95
    seed: int = 0
    also: Sequence[Metric] = ()
    """Metrics to compute besides the others."""

    def __post_init__(self) -> None:
        if not (isinstance(self.confidence, Real) and 0.5 <= self.confidence < 1):
            raise InputError(f"{option('confidence')} must be at least 0.5 and below 1, like 0.95")
        if not (isinstance(self.seed, Integral) and self.seed >= 0):
            raise InputError(f"{option('seed')} must be a whole number, 0 or more")
        self.rule()
        self.wanted()
        for bar in self.bars():
            low, high = (
                catalogue.METRICS[bar.metric].range
                if bar.metric in catalogue.METRICS
                else (bar.level,) * 2
            )
            if not low <= bar.level <= high:
                raise InputError(
                    f"{bar.metric} runs from {low:g} to {high:g}, so {bar} is no test; change it"
                )

    def rule(self) -> Rule | None:
        return parse_rule(self.threshold, self.costs, self.confidence)

    def bars(self) -> list[Bar]:
        return parse_bars(self.require)

    def wanted(self) -> list[Metric] | None:
        """The metrics asked for, with those that requirements name; None for all that apply."""
        wanted = catalogue.named(self.metrics)
        costs = [catalogue.cost_metric(**self.costs)] if self.costs else []
        extras = self._extras([*(wanted or ()), *costs])
        return wanted and [*wanted, *extras]

    def chosen(self, rows: Rows) -> list[Metric]:
        chosen = catalogue.choose(self.wanted(), rows, self.n_features)
        if self.costs and not (rows.task == "binary" and rows.pred is None):
            chosen += catalogue.choose([catalogue.cost_metric(**self.costs)], rows, None)
        extras = self._extras(chosen)
        return chosen + (catalogue.choose(extras, rows, self.n_features) if extras else [])

    def _extras(self, have: Sequence[Metric]) -> list[Metric]:
        known = {metric.name for metric in have}
        extras: list[str | Metric] = [metric for metric in self.also if metric.name not in known]
        known |= {metric.name for metric in self.also}
        extras += [bar.metric for bar in self.bars() if bar.metric not in known]
        return catalogue.named(extras or None) or []

    def reading(self) -> Reading:
        labels = None if self.labels is None else [_plain(label) for label in self.labels]
        needed = bool(self.costs) or catalogue.need_positive(self.wanted())
        threshold = None if self.rule() else _plain(self.threshold)
        return Reading(self.task, _plain(self.positive), labels, threshold, needed)

    def recorded(self) -> dict[str, Any]:
        """The options that differ from their defaults, as plain values."""
        given = {f.name: _plain(getattr(self, f.name)) for f in fields(self)}
        return {
            f.name: given[f.name]
            for f in fields(self)
            if given[f.name] != f.default and f.name != "also"
        }


def _plain(value: Any) -> Any:
    if isinstance(value, Metric):
        return value.name
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, str) or not hasattr(value, "__iter__"):
        return value
    return [_plain(item) for item in value]


def parse_memory(memory: int | str) -> int:
    found = re.fullmatch(r"([\d.]+) ?([kmgt]?)(i?)b?", str(memory).lower())
    try:
        size = found and float(found[1]) * (1024 if found[3] else 1000) ** " kmgt".index(
            found[2] or " "
        )
    except ValueError:
        size = None
    if not size:
        raise InputError(f"{option('memory')} takes a size like '500MB' or '2GiB', not {memory!r}")
    return int(size)
