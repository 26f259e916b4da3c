"""The options of a verb, checked, as one value."""

import re
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, fields, replace
from functools import cached_property
from numbers import Integral, Real
from typing import Any, Self

from scorewell.aliases import Array, Label, MetricLike
from scorewell.checks.gate import Criterion, parse_criteria
from scorewell.checks.thresholds import Rule, parse_rule
from scorewell.columns.facts import ScoreFacts
from scorewell.errors import InputError, listing, option
from scorewell.metrics.catalogue import cost_metric
from scorewell.metrics.definition import Metric
from scorewell.metrics.registry import named as named_metric
from scorewell.schema.card import Card, read_card
from scorewell.tasks import TASKS
from scorewell.tasks.base import Task
from scorewell.tasks.choosing_metrics import (
    check_metrics,
    metric_for,
    name_of,
    suitable_tasks,
    usual_metrics,
)
from scorewell.tasks.declared import Declared
from scorewell.tasks.naive import Foresight
from scorewell.tasks.quantile import Quantile, checked_levels


@dataclass(frozen=True, kw_only=True)
class Options:
    """Each field is the argument of that name in the verbs; see `evaluate` and `compare`."""

    name: str | None = None
    card: Card | None = None
    task: str | None = None
    positive: Label | None = None
    labels: Sequence[Label] | None = None
    threshold: float | str | None = None
    costs: Mapping[str, float] | None = None
    n_features: int | None = None
    quantiles: Sequence[float] | None = None
    logits: bool = False
    ignore: Label | None = None
    season: int | None = None
    horizon: int | None = None
    metrics: Sequence[MetricLike] | None = None
    metric: MetricLike = None
    require: str | Sequence[str] | None = None
    missing: str = "error"
    confidence: float = 0.95
    seed: int = 0

    @classmethod
    def among(cls, arguments: Mapping[str, Any]) -> Self:
        """The options among a verb's arguments."""
        return cls(**{f.name: arguments[f.name] for f in fields(cls) if f.name in arguments})

    def __post_init__(self) -> None:
        if not (isinstance(self.confidence, Real) and 0.5 <= self.confidence < 1):
            raise InputError(f"{option('confidence')} must be at least 0.5 and below 1, like 0.95")
        if not (isinstance(self.seed, Integral) and self.seed >= 0):
            raise InputError(f"{option('seed')} must be a whole number, 0 or more")
        if self.task not in (None, *TASKS):
            raise InputError(f"{option('task')} must be one of {listing(TASKS)}, not {self.task!r}")
        if self.missing not in ("error", "drop", "wrong"):
            raise InputError(
                f"{option('missing')} must be 'error', 'drop' or 'wrong', not {self.missing!r}"
            )
        for name, steps in (("season", self.season), ("horizon", self.horizon)):
            if steps is not None and not (isinstance(steps, Integral) and steps >= 1):
                raise InputError(f"{option(name)} is a number of steps, 1 or more; not {steps!r}")
        if self.labels is not None and not isinstance(self.labels, Iterable):
            raise InputError(f"{option('labels')} takes a list of the classes, not {self.labels!r}")
        if not isinstance(_recorded(self.ignore), str | Real | None):
            raise InputError(
                f"{option('ignore')} takes one label, such as -100, not {self.ignore!r}"
            )
        if self.quantiles is not None:
            object.__setattr__(self, "quantiles", checked_levels(self.quantiles))
        self._settle_name()
        self.rule  # noqa: B018  # Parsing the rule checks it.
        self._use_usual_names()
        named = {name_of(metric): _defined(metric) for metric in self._named}
        for name, metric in named.items():
            if self.rule and metric.needs_option == "threshold":
                raise InputError(
                    f"{name} weighs mistakes by the threshold, so that cannot be chosen from the "
                    f"rows; give {option('threshold')} the risk at which you would act"
                )
        for criterion in self.criteria:
            criterion.refuse_beyond(*_defined(named.get(criterion.metric, criterion.metric)).range)

    def _settle_name(self) -> None:
        """This reads the card, so that a bad one is refused before any work."""
        if self.statements and self.name is None:
            object.__setattr__(self, "name", self.statements.get("name"))
        if not (self.name is None or isinstance(self.name, str)):
            raise InputError(f"{option('name')} takes text, not {self.name!r}")

    @cached_property
    def statements(self) -> dict[str, str] | None:
        """What the card says."""
        return read_card(self.card)

    def _use_usual_names(self) -> None:
        """Leave only usual names and the caller's own metrics in `metrics` and `metric`."""
        if self.metrics is not None:
            object.__setattr__(self, "metrics", check_metrics(self.metrics, self.positive))
        if self.metric is not None and not (
            isinstance(self.metric, str) and self.metric in self._own
        ):
            object.__setattr__(self, "metric", check_metrics(self.metric, self.positive)[0])

    @property
    def _own(self) -> dict[str, Metric]:
        """The metrics that the options define. Their names come before any alias."""
        given = (self._cost, self.metric, *(self.metrics or ()))
        return {metric.name: metric for metric in given if isinstance(metric, Metric)}

    @cached_property
    def rule(self) -> Rule | None:
        """How to choose the threshold, if it is to be chosen."""
        return parse_rule(self.threshold, self.costs, self.confidence)

    @cached_property
    def criteria(self) -> list[Criterion]:
        return parse_criteria(self.require, self._own)

    @cached_property
    def _cost(self) -> Metric | None:
        return cost_metric(**self.costs) if self.costs else None

    @cached_property
    def deciding(self) -> str | Metric | None:
        """The metric that the caller wants to decide between models."""
        wanted: str | Metric | None = self.metric
        return self._own.get(wanted, wanted) if isinstance(wanted, str) else wanted

    @cached_property
    def _named(self) -> list[str | Metric]:
        """Every metric that any option names."""
        named = list(self.metrics or ())
        required = [each.metric for each in self.criteria if each.scope != "class"]
        for metric in (self._cost, self.deciding, *required):
            if metric is not None and name_of(metric) not in map(name_of, named):
                named += check_metrics(metric)
        return named

    def metrics_for(self, task: Task) -> list[Metric]:
        """Those that the caller names; and unless `metrics` lists them, all that apply."""
        chosen = {m.name: m for m in usual_metrics(task)} if self.metrics is None else {}
        goal_unmet = self.rule is not None and not task.has_predictions
        for wanted in self._named:
            if not (goal_unmet and _defined(wanted).source.reads == "predictions"):
                chosen[name_of(wanted)] = metric_for(task, wanted)
        return list(chosen.values()) or usual_metrics(task)

    def headline(self, task: Task, shares: Array | None, metrics: Sequence[Metric]) -> Metric:
        """With costs it is the cost, since they say what matters. `shares` are of the classes."""
        if self._cost is not None and self._cost in metrics:
            return self._cost
        return task.headline(shares, metrics)

    def leading_metric(self, task: Task) -> Metric:
        """What decides, for a task whose headline does not depend on the rows."""
        if self.deciding:
            return metric_for(task, self.deciding)
        return task.headline(None, self.metrics_for(task))

    @property
    def foresight(self) -> Foresight:
        return Foresight(self.horizon and int(self.horizon), self.season and int(self.season))

    @cached_property
    def declared(self) -> Declared:
        summaries = {_defined(metric).summary for metric in self._named}
        of_each_class = any(each.scope == "class" for each in self.criteria)
        suitable = suitable_tasks(self._named, of_each_class)
        of_quantiles = self.quantiles or suitable == frozenset({Quantile.name})
        return Declared(
            task=self.task or (Quantile.name if of_quantiles else None),
            positive=_recorded(self.positive),
            labels=None if self.labels is None else _recorded(self.labels),
            threshold=None if self.rule else _recorded(self.threshold),
            n_features=self.n_features,
            quantiles=_recorded(self.quantiles),
            logits=self.logits,
            missing_is_wrong=self.missing == "wrong",
            ignore=_recorded(self.ignore),
            needs_positive=self.metrics is None or summaries != {"counts"},
            suitable=suitable,
        )

    @property
    def reads_only_labels(self) -> bool:
        """Whether the caller has listed the metrics, and they need only each row's top class."""
        reads = {_defined(metric).source.reads for metric in self._named}
        return self.metrics is not None and self.missing != "wrong" and reads == {"predictions"}

    def of_top_scores(self, scores: ScoreFacts | None) -> Self:
        """For rows that keep, of these `scores`, only the place of the highest."""
        changed = copy(self)
        object.__setattr__(changed, "declared", replace(self.declared, top_of=scores))
        return changed

    def recorded(self) -> dict[str, Any]:
        """The options that differ from their defaults. A result holds `metric` and `card` apart."""
        defaults = {f.name: f.default for f in fields(self) if f.name not in ("metric", "card")}
        values = {name: _recorded(getattr(self, name)) for name in defaults}
        return {name: value for name, value in values.items() if value != defaults[name]}


def _defined(metric: str | Metric) -> Metric:
    found = named_metric(metric) if isinstance(metric, str) else metric
    assert found is not None
    return found


def _recorded(value: Any) -> Any:
    """A value as Python's own types, which JSON can hold."""
    if value is None or type(value) in (bool, int, float, str):
        return value
    if isinstance(value, range):
        return list(value)
    if isinstance(value, Metric):
        return value.name
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, Mapping):
        return {key: _recorded(item) for key, item in value.items()}
    if isinstance(value, str) or not hasattr(value, "__iter__"):
        return value
    return [_recorded(item) for item in value]


def parse_memory(memory: int | str) -> int:
    found = re.fullmatch(r"(\d+\.?\d*|\.\d+) ?([kmgt]?)(i?)b?", str(memory).lower())
    if not found or not float(found[1]):
        raise InputError(f"{option('memory')} takes a size like '500MB' or '2GiB', not {memory!r}")
    count, prefix, binary = found.groups()
    power = ["", "k", "m", "g", "t"].index(prefix)
    return int(float(count) * (1024 if binary else 1000) ** power)
