"""Find the column of times, and that of series, where their names and values leave no doubt."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from scorewell.aliases import Array
from scorewell.columns.column import Column
from scorewell.columns.labels import HEAD, Labels
from scorewell.errors import InputError
from scorewell.io.tables import TIME_INDEX

_TIME_NAMES = ("timestamp", "datetime", "ds", "date", "time")
"""From the most telling to the least."""
_SERIES_NAMES = ("uniqueid", "seriesid", "series")
_DATE = r"\d{1,4}[-/. ]\w+[-/., ]+\d\d|[a-zA-Z]{3,},? \w.*\d{4}|\d{4}-\d\d$"
FIRST_SPELT, LAST_SPELT = 19_000_101, 21_991_231
LEAST_STAMP = 10_000_101
"""From here on, numbers are dates like 20260304 or Unix times, and too large to be durations."""


class UnusableTime(InputError):
    """A column that was found unasked cannot be read as times after all."""


def time_candidates(names: Sequence[str]) -> list[str]:
    return [*_named(_TIME_NAMES, names), *(name for name in names if name == TIME_INDEX)]


def find_time(columns: Mapping[str, Column]) -> list[str]:
    """The first of the candidates that holds times."""
    return [name for name, column in columns.items() if _holds_times(column)][:1]


def find_series(names: Sequence[str]) -> list[str]:
    return _named(_SERIES_NAMES, names)[:1]


def _named(wanted: Sequence[str], names: Sequence[str]) -> list[str]:
    plain = {name: re.sub(r"[\W_]", "", name).lower() for name in names if name != TIME_INDEX}
    return [name for each in wanted for name in names if plain.get(name) == each]


def as_dates(times: Array) -> Array:
    """Whole numbers such as 20260304 as the dates that they spell. Other times stay as they are."""
    if times.dtype.kind not in "iuf" or not FIRST_SPELT <= times.max(initial=0) <= LAST_SPELT:
        return times
    known = np.isfinite(times)
    numbers = np.where(known, times, FIRST_SPELT)
    if numbers.min() < FIRST_SPELT or (numbers % 1).any():
        return times
    numbers = numbers.astype(np.int64)
    month, day = numbers // 100 % 100 - 1, numbers % 100 - 1
    months = ((numbers // 10_000 - 1970) * 12 + month).astype("datetime64[M]")
    dates = months.astype("datetime64[D]") + day.astype("timedelta64[D]")
    real = (month >= 0) & (month < 12) & (dates.astype("datetime64[M]") == months)
    return np.where(known, dates, np.datetime64("NaT", "us")) if real.all() else times


def holds_dates(column: Column) -> bool:
    """As text, in any spelling."""
    values = column.values
    some = values.classes[:20] if isinstance(values, Labels) else values[:20]
    return 2 * sum(bool(re.match(_DATE, str(value).strip())) for value in some) > len(some)


def _holds_times(column: Column) -> bool:
    """A column called `time` may as well hold durations, or the time of day."""
    if len(column.shape) > 1:
        return False
    head = column.take(np.arange(min(HEAD, column.shape[0])))
    values = head.values
    if not isinstance(values, Labels) and values.dtype.kind == "M":
        return bool(np.isnat(values).mean() < 0.5)
    if not isinstance(values, Labels) and values.dtype.kind in "iuf":
        steps = np.diff(values.astype(np.float64))
        counts_up = (steps == 1).any() and np.isin(steps, (0, 1)).mean() >= 0.8
        return bool(counts_up or (values >= LEAST_STAMP).mean() > 0.5)
    return holds_dates(head)
