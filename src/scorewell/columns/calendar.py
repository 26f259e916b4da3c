"""Times as whole steps, and the cycles that regular dates have."""

from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from scorewell.aliases import Array
from scorewell.columns.labels import distinct
from scorewell.errors import plural

SECOND = 1_000_000
DAY = 86_400 * SECOND
_UNITS = {
    "week": 7 * DAY,
    "day": DAY,
    "hour": 3600 * SECOND,
    "minute": 60 * SECOND,
    "second": SECOND,
}
_CYCLES = {DAY: "one day", 7 * DAY: "one week", 364 * DAY: "52 weeks", 365 * DAY: "one year"}

NO_TIME = np.iinfo(np.int64).min
"""What a missing date is as a number. No time is as early."""
OFF_STEP = 0.05
"""The part of a step by which a regular time may be off, as when the clocks change."""
LEAST_FILLED = 0.4
"""Of the steps from the first time to the last, if the times are regular. Nights may be empty."""
FINEST = 2**38
"""Irregular times are told apart to this part of their span."""


def as_numbers(times: Array) -> Array:
    """Dates as microseconds. A missing time is at most `NO_TIME`."""
    if times.dtype.kind == "M":
        return times.view(np.int64)
    return times.astype(np.float64 if times.dtype.kind == "f" else np.int64, copy=False)


class Count(Enum):
    """What is counted."""

    NUMBERS = auto()
    MICROSECONDS = auto()
    WORKING_DAYS = auto()
    MONTHS = auto()

    def of(self, numbers: Array) -> Array:
        if self in (Count.NUMBERS, Count.MICROSECONDS):
            return numbers
        # A local midnight is up to half a day from the one in UTC.
        days = ((numbers + DAY // 2) // DAY).astype("datetime64[D]")
        if self is Count.WORKING_DAYS:
            return np.asarray(np.busday_count(np.datetime64(0, "D"), days))
        # So that the last day of one month and the first of the next count as the same.
        return np.asarray((days + 1).astype("datetime64[M]").view(np.int64))


@dataclass(frozen=True)
class Calendar:
    """A step is `size` of what is counted. Unless times are `regular`, it is tiny."""

    count: Count
    first: int | float
    size: float
    regular: bool
    length: int
    """The steps from the first time to the last, and one more."""

    @staticmethod
    def of(times: Array, ends: Array, share: float) -> "Calendar":
        """From a `share` of the rows' times, and the first and the last of them all."""
        numbers = distinct(np.sort(np.concatenate([as_numbers(times), ends])))
        numbers = numbers[numbers > NO_TIME]
        plain = Count.MICROSECONDS if times.dtype.kind == "M" else Count.NUMBERS
        count = _date_count(numbers) if plain is Count.MICROSECONDS else plain
        counted = count.of(numbers)
        gaps = np.diff(counted)
        if len(gaps):
            usual = float(np.quantile(gaps[gaps <= 1.25 * gaps.min()], 0.5, method="lower"))
            steps = (counted - counted[0]) / usual
            on_steps = np.abs(steps - np.rint(steps)).max() <= OFF_STEP
            if on_steps and len(steps) / share >= LEAST_FILLED * steps[-1]:
                return Calendar(count, counted[0].item(), usual, True, round(steps[-1]) + 1)
        size = float(numbers[-1] - numbers[0]) / FINEST or 1.0
        return Calendar(plain, numbers[0].item(), size, False, FINEST + 1)

    def steps(self, numbers: Array) -> Array:
        """From the first time."""
        steps = (self.count.of(numbers) - self.first) / self.size
        return np.asarray(np.rint(steps, out=steps), np.int64)

    def seasons(self) -> dict[int, str]:
        """The steps in each cycle that the times could have, with its length in words."""
        if not self.regular or self.count is Count.NUMBERS:
            return {}
        cycles = {
            Count.MICROSECONDS: _CYCLES,
            Count.WORKING_DAYS: {5: "one week", 260: "52 weeks"},
            Count.MONTHS: {12: "one year"},
        }[self.count]
        return {
            int(length // self.size): words
            for length, words in cycles.items()
            if length % self.size == 0 and length > self.size
        }

    def span(self, steps: int) -> str:
        """A number of steps in words."""
        length = round(steps * self.size)
        if self.regular and self.count is Count.MICROSECONDS:
            for name, unit in _UNITS.items():
                if self.size % unit == 0:
                    return plural(length // unit, name)
        if self.count is Count.WORKING_DAYS:
            return plural(length, "working day")
        return plural(length, "month") if self.count is Count.MONTHS else plural(steps, "step")


def _date_count(numbers: Array) -> Count:
    """For distinct dates, in order."""
    gaps = np.diff(numbers)
    if not len(gaps) or gaps.min() < (1 - OFF_STEP) * DAY:
        return Count.MICROSECONDS
    in_fours_of_weeks = not (np.rint(gaps / DAY) % 28).any()
    if gaps.min() > 27 * DAY and not in_fours_of_weeks and np.diff(Count.MONTHS.of(numbers)).all():
        return Count.MONTHS
    days = ((numbers + DAY // 2) // DAY).astype("datetime64[D]")
    daily = gaps.min() < 2 * DAY and len(days) > 5 and np.diff(days).all()
    return Count.WORKING_DAYS if daily and np.is_busday(days).all() else Count.MICROSECONDS
