"""The naive forecasts that a model of amounts in time must beat, and the choice among them."""

from collections.abc import Callable
from dataclasses import dataclass
from math import ceil
from typing import NamedTuple

import numpy as np

from scorewell.aliases import Array
from scorewell.columns.calendar import Calendar
from scorewell.columns.labels import MISSING
from scorewell.columns.rows import Observations, Rows
from scorewell.errors import option
from scorewell.summaries.history import History, LookBack, Moments

LEAST_KNOWN = 0.5
"""The share of the rows for which a naive forecast must have an earlier value to repeat."""
FEWEST_IN_A_SERIES = 10
"""Rows, on average. The mean of fewer would know too much about each of them."""


class Foresight(NamedTuple):
    """The options that say what a forecast could have known."""

    horizon: int | None
    season: int | None

    def rules(self, calendar: Calendar, of_series: bool = False) -> dict[LookBack, str]:
        """Each rule, with the value that it repeats in words."""
        horizon = self.horizon or 1
        last = "the last known value of each series" if of_series else "the last known value"
        earlier = "each series' value from" if of_series else "the value of"
        rules = {LookBack(horizon, exact=False): last}
        seasons = {self.season: calendar.span(self.season)} if self.season else calendar.seasons()
        for season, words in seasons.items():
            lag = season * ceil(horizon / season)
            words = words if lag == season else calendar.span(lag)
            rules[LookBack(lag, exact=True)] = f"{earlier} {words} before"
        return rules

    def ahead(self, calendar: Calendar) -> str:
        article = "a" if self.horizon else "an assumed"
        return f"{article} horizon of {calendar.span(self.horizon or 1)}"


@dataclass(frozen=True)
class Naive:
    """With no `rule`, it is each series' mean."""

    history: History
    rule: LookBack | None
    description: str

    def of(self, observations: Observations, moments: Moments | None = None) -> Array:
        """Each row's forecast, or NaN. The rows' `moments` save time if they are at hand."""
        if self.rule is not None:
            moments = moments or self.history.scale.moments(observations)
            return self.history.forecast(self.rule, moments)
        rows, sums = self.history.by_series
        means = sums / np.where(rows, rows, np.nan)
        return np.where(observations.series == MISSING, np.nan, means[observations.series])


@dataclass(frozen=True)
class NaiveForEach:
    """Of several targets. One that no naive forecast suits has a constant."""

    by_target: tuple[Naive | float, ...]
    description: str = "the best naive forecast of each target"

    def of(self, observations: Observations, moments: Moments | None = None) -> Array:
        out = np.empty(observations.rows.truth.shape, order="F")
        for place, each in enumerate(self.by_target):
            out[:, place] = each.of(observations, moments) if isinstance(each, Naive) else each
        return out


class BestNaive(NamedTuple):
    naive: Naive | NaiveForEach | None
    """None if one constant for all the rows does best."""
    notes: list[str]


def best_naive(
    history: History, sample: Observations, foresight: Foresight, absolute: bool
) -> BestNaive:
    """The one with the least squared error on the sample, or the least `absolute` one."""
    calendar, rows = history.scale.calendar, sample.rows
    ahead = foresight.ahead(calendar)
    candidates = [
        Naive(history, rule, f"repeating {words}, at {ahead}")
        for rule, words in foresight.rules(calendar, sample.series is not None).items()
    ]
    series_rows = history.by_series[0]
    if len(series_rows) > 1 and series_rows.mean() >= FEWEST_IN_A_SERIES:
        candidates.append(Naive(history, None, "always predicting the mean of each series"))
    size = np.abs if absolute else np.square
    moments = history.scale.moments(sample)
    errors = [_mean_error(rows, naive.of(sample, moments), size) for naive in candidates]
    wins = min(errors) < _mean_error(rows, np.full(len(rows), _constant(rows, absolute)), size)
    best = candidates[int(np.argmin(errors))] if wins else None
    return BestNaive(best, _notes(history, sample, foresight, looked_back=errors[0] < np.inf))


def best_naive_for_each(
    history: History, sample: Observations, foresight: Foresight, absolute: bool
) -> BestNaive:
    """Each of several targets gets its own."""
    by_target: list[Naive | float] = []
    for place in range(len(sample.rows.task.targets)):
        own = sample.of_target(place)
        naive, notes = best_naive(history.of_target(place), own, foresight, absolute)
        by_target.append(naive if isinstance(naive, Naive) else _constant(own.rows, absolute))
    looks_back = any(isinstance(each, Naive) for each in by_target)
    return BestNaive(NaiveForEach(tuple(by_target)) if looks_back else None, notes)


def _constant(rows: Rows, absolute: bool) -> float:
    return float(np.median(rows.truth) if absolute else np.average(rows.truth, weights=rows.weight))


def _mean_error(rows: Rows, forecast: Array, size: Callable[[Array], Array]) -> float:
    known = ~np.isnan(forecast)
    if known.mean() < LEAST_KNOWN:
        return np.inf
    weight = None if rows.weight is None else rows.weight[known]
    return float(np.average(size(rows.truth[known] - forecast[known]), weights=weight))


def _notes(
    history: History, sample: Observations, foresight: Foresight, looked_back: bool
) -> list[str]:
    ahead = foresight.ahead(history.scale.calendar)
    if not looked_back:
        return [
            f"Most rows have no earlier value at {ahead}, so the baseline could not repeat one. "
            f"Pass a naive forecast from your own history as {option('baseline')}."
        ]
    note = f"The baseline is the best of the mean and the naive forecasts at {ahead}."
    if foresight.horizon is None:
        note += f" If the model forecasts further ahead, pass {option('horizon')}."
    notes = [note]
    if sample.series is None and history.rows[:1000].mean() > 1.5:
        notes.append(
            "Rows share their times, so a time's value is their mean. If they are several series, "
            f"name the column with {option('series')}."
        )
    if history.complete_for is not None:
        notes.append(f"Naive forecasts were made for a random {len(sample):,} rows.")
    return notes
