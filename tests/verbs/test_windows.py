"""Where the calendar puts the edges of windows, and which windows are finished."""

import numpy as np
import pytest

from scorewell import InputError
from scorewell.verbs.monitoring.windows import cut


def windows(times, every, until=None):
    return cut(len(times), np.array(times, "datetime64[us]"), every, until, 0)


@pytest.mark.parametrize(
    ("every", "first", "last", "names"),
    [
        ("15min", "2026-03-04T10:14", "2026-03-04T10:15", ["2026-03-04 10:00", "2026-03-04 10:15"]),
        ("36h", "1970-01-02T11", "1970-01-02T12", ["1970-01-01 00:00", "1970-01-02 12:00"]),
        ("3d", "1969-12-31", "1970-01-03", ["1969-12-29", "1970-01-01"]),
        ("1w", "2026-03-08", "2026-03-09", ["2026-03-02", "2026-03-09"]),
        ("2w", "1970-01-04", "1970-01-18", ["1969-12-22", "1970-01-05"]),
        ("1mo", "2024-01-31", "2024-02-29", ["2024-01", "2024-02"]),
        ("7mo", "1970-07-31", "1970-08-01", ["1970-01", "1970-08"]),
        ("5mo", "2026-03-31", "2026-04-01", ["2025-11", "2026-04"]),
        ("1q", "2026-03-31", "2026-04-01", ["2026-01", "2026-04"]),
        ("2y", "2025-12-31", "2027-06-01", ["2024", "2026"]),
        ("3y", "1969-12-31", "1972-12-31", ["1967", "1970"]),
    ],
)
def test_periods_are_counted_from_1970_and_weeks_start_on_monday(every, first, last, names):
    result = windows([first, last], every)
    assert (result.names, result.edges.tolist()) == (names, [0, 1, 2])


def test_rows_are_sorted_and_gaps_are_empty_windows():
    result = windows(["2026-03-06", "2026-03-04"], "1d")
    assert (result.order.tolist(), result.edges.tolist()) == ([1, 0], [0, 1, 1, 2])


@pytest.mark.parametrize(
    ("times", "until", "finished"),
    [
        (["2026-03-07", "2026-03-08"], None, [True]),
        (["2026-03-06", "2026-03-07"], None, [False]),
        (["2026-03-07T01", "2026-03-08T03"], None, [False]),
        (["2026-03-08", "2026-03-08"], None, [False]),
        (["2026-03-04"], "2026-03-09", [True]),
        (["2026-03-04"], "2026-03-09 00:01", [True, False]),
        (["2026-03-04"], "2026-03-09 01:00+02:00", [False]),
        (["2026-03-04", "2026-03-10"], "2026-03-05", [True, False]),
    ],
)
def test_which_weeks_are_finished(times, until, finished):
    assert windows(times, "1w", until).finished.tolist() == finished


def test_numbers_can_be_years():
    assert cut(2, np.array([2023, 2024]), "2y", None, 0).names == ["2022", "2024"]


def test_a_stray_time_is_refused_before_its_windows_are_made():
    with pytest.raises(InputError, match="there would be 3,155,695,201 windows"):
        windows(["2000-01-01", "8000-01-01"], "1min")


@pytest.mark.parametrize("every", ["0d", "1.5h", "1 fortnight", "999999y", "999999q"])
def test_a_bad_period_is_refused(every):
    with pytest.raises(InputError, match="takes a number of rows, or a period"):
        windows(["2026-03-04"], every)
