"""Tell row numbers and other ids from features.

Distinct whole numbers may as well be incomes, so it takes more: a name, a count, or a true value
that follows the numbers exactly.
"""

import re

import numpy as np

from scorewell.aliases import Array
from scorewell.columns.column import Column
from scorewell.columns.labels import Labels

_SAVED_INDEX = r"|Unnamed: \d+(\.\d+)*|__index_level_\d+__|\.\.\.\d+|_duplicated_\d+"
"""What pandas, Arrow, readr and Polars call a column that had no heading."""
_R_ROW_NAMES = r"X(\.\d+)?"
_ROW_NUMBERS = r"index|idx|level \d+|row ?(id|index|n|no|nr|num|number|names?)?"
_CALENDAR = r"(.* )?(year|yr|month|week|day|doy|hour|minute)s?( .*)?"

NEARLY_ALL_DISTINCT = 0.9
_NAMES = {
    f"id|{_ROW_NUMBERS}": 0.05,
    r".* (id|row)|id .*": 0.3,
    r"(.* )?(id|key|index|idx|no|nr|num|number|obs)( \d+)?": NEARLY_ALL_DISTINCT,
}
"""The share of distinct values that each name needs. Stacked files repeat their row numbers, but a
`store_id` with few values is a category, and a `price_index` is a measurement."""
DENSE = 0.7
"""The share of its range that a count fills, once a test set has been taken from it."""
FEWEST_ROWS = 20
"""Fewer values could look like a count by luck."""
MOST_RESTARTS = 10
"""A count that starts again more often is likelier an age, such as an engine's cycles."""
NEAR_START = 10
"""A sample of row numbers begins within this many of its average gaps from zero."""


def is_identifier(column: Column, truth: Column) -> bool:
    """Whether a column of one value a row names its rows, and so is no feature for `truth`."""
    if re.fullmatch(_SAVED_INDEX, column.title):
        return True
    if isinstance(column.values, Labels) or not column.numeric:
        return column.identifies_rows()
    present = np.isfinite(column.values)
    numbers = column.values[present].astype(np.float64)
    if not len(numbers) or column.with_values(numbers).has_fractions():
        return False
    distinct = np.unique(numbers)
    if _is_named_as_id(column.title, len(distinct), len(numbers)):
        return True
    is_calendar = re.fullmatch(_CALENDAR, words_of(column.title))
    if not is_calendar and _counts_up(numbers):
        return True
    if len(distinct) < max(FEWEST_ROWS, NEARLY_ALL_DISTINCT * len(numbers)):
        return False
    if not is_calendar and len(distinct) >= DENSE * (np.ptp(distinct) + 1):
        return True
    starts_near_zero = 0 <= distinct[0] <= NEAR_START * distinct[-1] / len(distinct)
    could_count_rows = starts_near_zero or _is_sorted(numbers)
    return bool(could_count_rows and _sorts(numbers, truth.labels().codes[present]))


def is_named_as_row_numbers(title: str) -> bool:
    """By a name that no real feature has."""
    return bool(re.fullmatch(_SAVED_INDEX, title) or re.fullmatch(_ROW_NUMBERS, words_of(title)))


def holds_row_numbers(column: Column) -> bool:
    """Whether its values bear out such a name."""
    if isinstance(column.values, Labels) or not column.numeric or column.has_fractions():
        return False
    return len(np.unique(column.values)) >= NEARLY_ALL_DISTINCT * len(column.values)


def _is_named_as_id(title: str, distinct: int, rows: int) -> bool:
    words, share = words_of(title), distinct / rows
    if distinct < FEWEST_ROWS and share < NEARLY_ALL_DISTINCT:
        return False
    if re.fullmatch(_R_ROW_NAMES, title):
        return share >= NEARLY_ALL_DISTINCT
    return any(re.fullmatch(name, words) and share >= least for name, least in _NAMES.items())


def words_of(title: str) -> str:
    """`PassengerId` and `passenger_id` as `passenger id`."""
    parted = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", title)
    return " ".join(re.findall(r"[^\W_]+", parted)).casefold()


def _counts_up(numbers: Array) -> bool:
    """Whether they count from 0 or 1, perhaps starting again as stacked files do."""
    starts = numbers[np.append(True, np.diff(numbers) != 1)]
    restarts = len(starts) - 1
    few_restarts = restarts <= MOST_RESTARTS and numbers.max() > FEWEST_ROWS * min(restarts, 2)
    return bool(few_restarts and np.isin(starts, (0, 1)).all())


def _is_sorted(values: Array) -> bool:
    return bool((values[1:] >= values[:-1]).all() or (values[1:] <= values[:-1]).all())


def _sorts(numbers: Array, truth_codes: Array) -> bool:
    """Whether the rows were numbered when sorted by their true values, or class by class."""
    codes = truth_codes[numbers.argsort(kind="stable")]
    blocks, classes = 1 + np.count_nonzero(codes[1:] != codes[:-1]), len(np.unique(codes))
    return _is_sorted(codes) or blocks == classes <= len(codes) / 2
