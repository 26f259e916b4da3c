"""Settle what the rows' times mean: how rows depend on each other, and a forecast's baseline."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from scorewell.columns.calendar import Calendar
from scorewell.columns.rows import Observations, sampled_rows
from scorewell.engine.predictions import Settled
from scorewell.errors import InputError, option
from scorewell.schema.options import Options
from scorewell.summaries.history import History, Timeline
from scorewell.summaries.periods import in_time
from scorewell.tasks.naive import best_naive

FEW_TIMES = 5
"""Fewer cannot show how results vary from one time to the next, unless they vary a great deal."""

Gather = Callable[[Timeline], History]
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
    models = with_dependence(models, options.seed)
    census = first.schema.census
    if not first.task.looks_back or first.task.reference or census.times is None:
        return models
    sample = _sample(first.held, options.seed)
    assert sample.times is not None
    calendar = Calendar.of(sample.times, np.array(census.times), len(sample) / census.rows)
    timeline = Timeline(calendar, len(census.series or [None]))
    history = gather(timeline) if gather else History.of(timeline, first.held)
    deciding = options.leading_metric(first.task)
    naive, notes = best_naive(history, sample, options.foresight, deciding.baseline == "median")
    forecast = None if naive is None else naive.of(first.held)

    def settled(model: Settled) -> Settled:
        task = model.task.as_forecast(naive.description if naive else None, notes)
        held = replace(model.held, rows=replace(model.held.rows, task=task, reference=forecast))
        return replace(model, schema=replace(model.schema, task=task, naive=naive), held=held)

    return {name: settled(model) for name, model in models.items()}


def with_dependence(models: Mapping[str, Settled], seed: int) -> dict[str, Settled]:
    schema = next(iter(models.values())).schema
    samples = [_sample(model.held, seed) for model in models.values()]
    sampling, notes = in_time(schema.sampling, samples, schema.census.rows), []
    times = samples[0].times
    if times is not None and len(np.unique(times[:1000])) < FEW_TIMES > len(np.unique(times)):
        notes.append(
            f"The rows have fewer than {FEW_TIMES} different times, so the intervals may not hold "
            "for other times."
        )
    return {
        name: replace(
            model,
            schema=replace(model.schema, sampling=sampling),
            origin=replace(model.origin, notes=[*model.origin.notes, *notes]),
        )
        for name, model in models.items()
    }


def _sample(held: Observations, seed: int) -> Observations:
    some = None if held.times is None else sampled_rows(len(held), seed)
    return held if some is None else held.only(some)


def _refuse_without_time(model: Settled, options: Options) -> None:
    given = {"series": model.held.series, "season": options.season, "horizon": options.horizon}
    for name, value in given.items():
        if value is not None:
            raise InputError(f"{option(name)} needs the rows' times; pass them as {option('time')}")
