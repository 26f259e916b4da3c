"""Settle what the rows' times mean: how rows depend on each other, and a forecast's baseline."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from scorewell.columns.calendar import Calendar
from scorewell.columns.rows import Observations, sampled_rows
from scorewell.engine.predictions import Settled
from scorewell.errors import InputError, option
from scorewell.schema.options import Options
from scorewell.summaries.history import History, MomentScale
from scorewell.summaries.periods import InTime, in_time

FEW_TIMES = 5
"""Fewer cannot show how results vary from one time to the next, unless they vary a great deal."""

Gather = Callable[[MomentScale], History]
"""Gives the history of all the rows."""


def settle_whole(models: Mapping[str, Settled], options: Options) -> dict[str, Settled]:
    """All that is left to settle of models that hold all their rows, in their order."""
    timed = with_time(models, options)
    return {name: model.with_threshold(options).with_stretch() for name, model in timed.items()}


def with_time(
    models: Mapping[str, Settled], options: Options, gather: Gather | None = None
) -> dict[str, Settled]:
    """The models share their rows. Unless they hold them all, `gather` must be given."""
    first = next(iter(models.values()))
    if first.held.times is None:
        _refuse_without_time(first, options)
        return dict(models)
    models, sample = _with_sampling(models, options.seed)
    census = first.schema.census
    if not first.task.looks_back or first.task.reference or census.times is None:
        return models
    assert sample.times is not None
    calendar = Calendar.of(sample.times, np.array(census.times), len(sample) / census.rows)
    scale = MomentScale(calendar, len(census.series or [None]))
    moments = scale.moments(first.held)
    history = gather(scale) if gather else History.of(scale, first.held, moments)
    absolute = options.leading_metric(first.task).baseline == "median"
    naive, notes = first.task.naive_forecast(history, sample, options.foresight, absolute)
    forecast = None if naive is None else naive.of(first.held, moments)

    def settled(model: Settled) -> Settled:
        task = model.task.as_forecast(naive.description if naive else None, notes)
        held = replace(model.held, rows=replace(model.held.rows, task=task, reference=forecast))
        return replace(model, schema=replace(model.schema, task=task, naive=naive), held=held)

    return {name: settled(model) for name, model in models.items()}


def with_dependence(models: Mapping[str, Settled], seed: int) -> dict[str, Settled]:
    """For rows that are no forecast of one series after another, such as those of folds."""
    return _with_sampling(models, seed)[0]


def _with_sampling(
    models: Mapping[str, Settled], seed: int
) -> tuple[dict[str, Settled], Observations]:
    """The models, and the first one's sample."""
    first = next(iter(models.values()))
    some = None if first.held.times is None else sampled_rows(len(first.held), seed)
    samples = [model.held if some is None else model.held.only(some) for model in models.values()]
    sampling, notes = in_time(first.schema.sampling, samples, first.schema.census.rows), []
    if isinstance(sampling, InTime) and len(sampling.starts) < FEW_TIMES:
        notes.append(
            f"The rows have fewer than {FEW_TIMES} different times, so the intervals may not hold "
            "for other times."
        )
    timed = {
        name: replace(
            model,
            schema=replace(model.schema, sampling=sampling),
            origin=replace(model.origin, notes=[*model.origin.notes, *notes]),
            sampled=some,
        )
        for name, model in models.items()
    }
    return timed, samples[0]


def _refuse_without_time(model: Settled, options: Options) -> None:
    given = {"series": model.held.series, "season": options.season, "horizon": options.horizon}
    for name, value in given.items():
        if value is not None:
            raise InputError(f"{option(name)} needs the rows' times; pass them as {option('time')}")
