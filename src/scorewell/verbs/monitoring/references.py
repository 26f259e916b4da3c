"""The `profile` verb, and the profile of whatever is given as a reference."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from scorewell.aliases import Data, Label, Missing
from scorewell.columns.classes import label_named
from scorewell.errors import InputError, listing, option
from scorewell.io.tables import CachedTable, open_table
from scorewell.metrics.definition import Metric
from scorewell.results.files import is_saved_profile
from scorewell.schema.options import Options
from scorewell.schema.request import Request
from scorewell.tasks.base import Task
from scorewell.tasks.choosing_metrics import check_metrics, metric_for, name_of
from scorewell.verbs.monitoring.profiles import Profile, make_profile
from scorewell.verbs.monitoring.setup import listed
from scorewell.verbs.monitoring.storage import load_profile


def profile(
    reference: Data,
    *,
    y_true: str | Sequence[str] | None = None,
    y_pred: str | Sequence[str] | None = None,
    y_score: str | Sequence[str] | None = None,
    grade: str | Sequence[str] | None = None,
    features: str | Sequence[str] | None = None,
    time: str | None = None,
    sample_weight: str | None = None,
    cluster: str | None = None,
    by: str | Sequence[str] | None = None,
    key: str | None = None,
    task: str | None = None,
    positive: Label | None = None,
    labels: Sequence[Label] | None = None,
    quantiles: float | Sequence[float] | None = None,
    logits: bool = False,
    ignore: Label | None = None,
    threshold: float | None = None,
    metrics: Sequence[str | Metric] | None = None,
    missing: Missing = "error",
    confidence: float = 0.95,
    seed: int = 0,
    encoding: str | None = None,
    separator: str | None = None,
    sheet: str | None = None,
    date_order: Literal["dmy", "mdy"] | None = None,
) -> Profile:
    """Learn what is normal from a reference period, and keep none of its rows.

    The result is a `Profile`. Pass it, or the path that its `save` wrote, to `monitor` in place of
    the reference. The arguments are those of `monitor` and `evaluate`.

    >>> rows = {"actual": [0, 0, 1, 1] * 50, "score": [0.1, 0.6, 0.4, 0.9] * 50}
    >>> profile(rows)
    A profile of 200 rows, for the columns 'score'.
    """
    arguments = locals()
    return profile_of(reference, Request.among(arguments), Options.among(arguments))


def opened(data: Data, request: Request, timed: bool = False) -> CachedTable:
    """In `timed` logs, a row that is no data is set aside later, for its unreadable time."""
    files = request.files._replace(keeps_dirt=True, keeps_stray_rows=timed)
    return open_table(data, files, suits=lambda _: False)


def profile_of(reference: Data | Profile, request: Request, options: Options) -> Profile:
    if is_saved_profile(reference):
        reference = replace(load_profile(str(reference)), sources=[str(reference)])
    if not isinstance(reference, Profile):
        with np.errstate(all="ignore"):
            return make_profile(opened(reference, request), request, options)
    given = {role: listed(value) for role, value in request.arguments.items()}
    of_logs: dict[str, list[str]] = {
        role: given.pop(role) for role in ("time", "key") if role in given
    }
    roles, task = reference.setup.roles, reference.setup.task
    differing = [role for role, names in given.items() if set(names) != set(roles.get(role, ()))]
    if task:
        differing += _differing_options(task, options)
    if options.ignore is not None and str(options.ignore) != str(reference.setup.ignore):
        differing.append("ignore")
    if options.confidence not in (Options().confidence, reference.confidence):
        differing.append("confidence")
    if differing:
        raise InputError(
            f"the profile was made with another {option(differing[0])}; leave it out, or make the "
            "profile again with it"
        )
    return replace(reference, setup=reference.setup.replacing(of_logs))


def _differing_options(task: Task, options: Options) -> Iterator[str]:
    """Those that the caller gave, and that the profile has settled otherwise."""
    if options.threshold not in (None, task.threshold):
        yield "threshold"
    if options.logits and not task.from_logits:
        yield "logits"
    if options.task not in (None, task.name):
        yield "task"
    if options.quantiles and tuple(sorted(options.quantiles)) != task.levels:
        yield "quantiles"
    if options.declared.missing_is_wrong and not task.missing_is_wrong:
        yield "missing"
    positive = options.positive
    if positive is not None and label_named(positive, task.classes) != task.positive:
        yield "positive"
    given = () if options.labels is None else options.labels
    labels = {label_named(label, task.classes) for label in given}
    if labels and labels != set(task.classes):
        yield "labels"


def watched_metrics(known: Profile, options: Options) -> list[Metric]:
    """Those that the caller names, or else all that the profile has."""
    task, own = known.setup.task, {metric.name: metric for metric in known.own_metrics}
    if task is None:
        return []
    wanted = (
        list(known.norms.metrics) if options.metrics is None else check_metrics(options.metrics)
    )
    if lacking := [name_of(each) for each in wanted if name_of(each) not in known.norms.metrics]:
        raise InputError(
            f"the profile has no {listing(lacking)}; make it again with {option('metrics')}"
        )
    if unknown := [n for n in wanted if isinstance(n, str) and not (n in own or task.offers(n))]:
        raise InputError(
            f"the profile has your own {listing(unknown)}; pass it in {option('metrics')}"
        )
    return [own.get(name_of(each)) or metric_for(task, each) for each in wanted]
