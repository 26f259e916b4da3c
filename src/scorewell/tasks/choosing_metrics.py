"""Which metrics to compute: the usual ones of a task, or those that the caller names."""

from collections.abc import Sequence
from difflib import get_close_matches

from scorewell.aliases import Label, MetricLike
from scorewell.columns.facts import Expect
from scorewell.errors import InputError, listing, option, with_article
from scorewell.metric_names import OTHER_NAMES, name_for, nearest_advice, usual_name
from scorewell.metrics.definition import Metric
from scorewell.metrics.registry import METRICS, named
from scorewell.metrics.risk_measures import AT_DEPTH
from scorewell.tasks import TASKS
from scorewell.tasks.base import Task

MISSPELT = 0.85
"""How alike two names must be for one to be a slip for the other, and not another metric."""


def check_metrics(wanted: object, positive: Label | None = None) -> list[str | Metric]:
    """The metrics in an option, each once: by its usual name, unless it is the user's own."""
    items = wanted if isinstance(wanted, Sequence) and not isinstance(wanted, str) else [wanted]
    by_name: dict[str, str | Metric] = {}
    for given in items:
        item = given if isinstance(given, Metric) else name_for(given, positive=positive)
        if isinstance(item, str) and not named(item):
            raise InputError(f"there is no metric {given!r}; {_advice(item)}")
        if by_name.setdefault(name_of(item), item) != item:
            raise InputError(f"two metrics are called {name_of(item)!r}; give each its own name")
    if not by_name:
        raise InputError(f"{option('metrics')} is empty; name a metric, or leave it out")
    return list(by_name.values())


def _advice(unknown: str) -> str:
    if nearest := nearest_advice(unknown):
        return nearest
    if "@" in unknown or unknown in AT_DEPTH:
        return f"{listing(AT_DEPTH)} take a number of rows or a share, like 'lift@10%'"
    close = [name for name in METRICS if unknown in name]
    close = close or get_close_matches(unknown, [*METRICS, *OTHER_NAMES], cutoff=MISSPELT)
    if close:
        return f"did you mean {usual_name(close[0])!r}?"
    return f"choose from {listing(METRICS, 40)}, or define your own with scorewell.Metric"


def name_of(metric: str | Metric) -> str:
    return metric if isinstance(metric, str) else metric.name


def usual_metrics(task: Task) -> list[Metric]:
    """All that apply to the input."""
    by_name = task.named_metrics()
    usual = (by_name[metric.name] for metric in (*task.usual_metrics, *task.extra_metrics))
    return [metric for metric in usual if not task.lacks(metric)]


def metric_for(task: Task, wanted: MetricLike) -> Metric:
    """The metric that the caller asks for, if the input allows it."""
    (wanted,) = check_metrics([wanted], task.positive)
    offered = _offers(TASKS[task.name], wanted)
    if offered:
        metric = task.metric_named(wanted) if isinstance(wanted, str) else task.adopted(wanted)
        if not (lack := task.lacks(metric)):
            return metric
    else:
        offering = [name for name, kind in TASKS.items() if _offers(kind, wanted)]
        lack = with_article(f"{' or '.join(offering)} task")
    name, macro = name_of(wanted), f"{name_of(wanted)}_macro"
    averaged = not offered and macro in task.named_metrics()
    cure = f"try {macro!r}" if averaged else "leave it out"
    raise InputError(f"{name!r} needs {lack}; supply that, or {cure}")


def suitable_tasks(named: Sequence[str | Metric], of_each_class: bool) -> frozenset[str] | None:
    """Those that offer all the metrics, and have classes if a requirement is `of_each_class`."""
    if not (named or of_each_class):
        return None
    tasks = [
        task for task in TASKS.values() if task.expects is not Expect.AMOUNTS or not of_each_class
    ]
    return frozenset(task.name for task in tasks if all(_offers(task, each) for each in named))


def _offers(kind: type[Task], wanted: str | Metric) -> bool:
    if isinstance(wanted, str):
        return kind.offers(wanted)
    return wanted.summary in kind.summaries and kind.name in (wanted.tasks or [kind.name])
