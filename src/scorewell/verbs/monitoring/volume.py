"""Logs that stop or collapse, and labels that stop arriving."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import betainc

from scorewell.aliases import Array
from scorewell.errors import plural
from scorewell.results.monitoring import Alert, Window
from scorewell.verbs.monitoring.evidence import Evidence, changes, span_phrase
from scorewell.verbs.monitoring.selection import HOUR, Cells, weekday_of
from scorewell.verbs.monitoring.usual import FEWEST_FOR_WEEKS

# These are judgements, which docs/monitoring.md states.
LONGEST_BREAK = 7
"""In days. A longer stretch with no rows lies between two parts of the reference."""
PART_DAY = 0.8
"""The first or the last day is cut short if it has less than this part of the usual rows."""
LEAST_UNREST, UNKNOWN_UNREST = 0.1**2, 0.3**2
"""The squared relative variation of a day's rows: at least; and where no reference shows it."""
FEWEST_EARLIER, MOST_EARLIER = 3, 14
"""The windows that stand in for a reference with no times."""
LATE_WINDOWS, LATE_DAYS, LATEST_DAYS, LATE_PART = 2, 7, 60, 0.3
"""Labels may lag by this many windows, or days, or up to a limit by a part of their history."""


@dataclass(frozen=True)
class Pace:
    """How many rows the reference has in each hour of the week, and how that varies."""

    by_hour: Array
    day_unrest: float
    """The squared relative variation of a day's rows, beyond Poisson's."""
    hour_unrest: float

    @staticmethod
    def of(times: Array) -> "Pace | None":
        """The times ascend. None if they do not span two days."""
        cells = Cells.of(times, np.array([0, len(times)]))
        days, of_cell = np.unique(cells.day, return_inverse=True)
        if len(days) < 2:
            return None
        # The days with no rows count too, unless they are a long break.
        steps = np.diff(days)
        place = np.append(0, np.where(steps > LONGEST_BREAK, (steps - 1) % 7 + 1, steps).cumsum())
        counts = np.bincount(
            place[of_cell] * 24 + cells.hour, np.diff(cells.edges), 24 * (place[-1] + 1)
        )
        counts, weekday = counts.reshape(-1, 24), weekday_of(days[0] + np.arange(place[-1] + 1))
        daily, weekly = counts.sum(1), len(counts) >= FEWEST_FOR_WEEKS - 2
        whole = np.ones(len(daily), bool)
        whole[[0, -1]] = daily[[0, -1]] >= PART_DAY * np.median(daily)
        counts, weekday, daily = counts[whole], weekday[whole], daily[whole]
        by_weekday = np.full(7, daily.mean())
        if weekly:
            by_weekday = np.bincount(weekday, daily, 7) / np.bincount(weekday, minlength=7).clip(1)
        shape = counts.sum(0) / daily.sum()
        day_unrest = _unrest(daily, by_weekday[weekday], 7 if weekly else 1)
        hour_unrest = _unrest(counts, np.outer(daily, shape), len(daily) + 24)
        return Pace(np.outer(by_weekday, shape).ravel(), day_unrest, hour_unrest)

    def expected(self, bounds: Array) -> Array:
        """The rows between each pair of times."""
        hours = bounds.view(np.int64) / HOUR + 24 * weekday_of(np.array(0))
        weeks, within = np.divmod(hours, 168)
        so_far = np.interp(within, np.arange(169), np.append(0, self.by_hour.cumsum()))
        return np.asarray(np.diff((weeks - weeks.min()) * self.by_hour.sum() + so_far).clip(0))


def _unrest(counts: Array, expected: Array, fitted: int) -> float:
    squares = ((counts - expected) ** 2).sum() * counts.size / max(counts.size - fitted, 1)
    return max(float((squares - expected.sum()) / (expected**2).sum()), LEAST_UNREST)


def usual_rows(pace: Pace | None, windows: Sequence[Window], bounds: Array, least: float) -> Array:
    """By window; 0 where it is not known."""
    if pace:
        return pace.expected(bounds)
    return _from_earlier(
        np.array([window.rows for window in windows], float), days_in_each(bounds), least
    )


def days_in_each(bounds: Array) -> Array:
    return np.asarray(np.diff(bounds.view(np.int64)) / (24 * HOUR))


def row_alerts(
    pace: Pace | None, windows: Sequence[Window], bounds: Array, least: float, level: Array
) -> Iterator[Alert]:
    """`bounds` are the windows' starts and the last one's end. `least` is a share that is lost."""
    rows, days = np.array([window.rows for window in windows], float), days_in_each(bounds)
    expected = usual_rows(pace, windows, bounds, least)
    day_unrest, hour_unrest = (pace.day_unrest, pace.hour_unrest) if pace else (UNKNOWN_UNREST, 0)

    def test(sums: Array) -> Evidence:
        """The count is negative binomial."""
        seen, due, length = sums.T
        shape = 1 / (day_unrest / length.clip(1) + hour_unrest / (24 * length).clip(1))
        lost = 1 - seen / due
        return Evidence(
            betainc(shape, seen + 1, shape / (shape + due)), lost / least, lost[:, None]
        )

    finished = np.array([window.finished for window in windows])
    sums = np.column_stack([rows, expected, days])
    found = {
        change.window: change for change in changes(sums, test, level, finished & (expected > 0))
    }
    stopped = False
    for window in windows:
        change = found.get(window.index)
        stopped = window.finished and not window.rows and (stopped or change is not None)
        if stopped:  # It stays so through any hours that are quiet anyway.
            yield Alert(window.index, "volume", "rows", "The logs have stopped: there are no rows.")
        elif change:
            seen, due, _ = change.sums
            text = f"Rows fell to {seen:,.0f}{span_phrase(change)}, where {due:,.0f} are usual."
            yield Alert(window.index, "volume", "rows", text)


def _from_earlier(rows: Array, days: Array, least: float) -> Array:
    """The slowest pace of the recent windows that had not collapsed themselves."""
    expected, paces = np.zeros(len(rows)), list[float]()
    for index, (seen, length) in enumerate(zip(rows.tolist(), days.tolist(), strict=True)):
        if len(paces) >= FEWEST_EARLIER:
            expected[index] = min(paces[-MOST_EARLIER:]) * length
        if length and seen >= (1 - least) * expected[index]:
            paces.append(seen / length)
    return expected


def label_alerts(
    windows: Sequence[Window], days: float | None, lag: float | None
) -> Iterator[Alert]:
    """`days` is a window's length, if that is fixed. `lag` is the windows that labels may take."""
    filled = [window for window in windows if window.finished and window.rows]
    labelled = [place for place, window in enumerate(filled) if window.labelled]
    if not labelled:
        return
    last = labelled[-1]
    if lag is None:
        lag = LATE_PART * (last + 1 - labelled[0])
        if days:
            lag = min(max(lag, LATE_DAYS / days), LATEST_DAYS / days)
        lag = max(lag, LATE_WINDOWS)
    for waited, window in enumerate(filled[last + 1 :], 1):
        if waited > lag:
            text = f"Labels have stopped arriving: {plural(waited, 'window')} in a row have none."
            yield Alert(window.index, "volume", "labels", text)
