"""Errors that follow one another: along time, or along the rows when there is no time."""

from collections.abc import Iterator
from itertools import permutations

import numpy as np
from scipy.special import ndtr

from scorewell.aliases import Array
from scorewell.checks.base import IN_DOUBT, About, Check, Evidence
from scorewell.checks.series import by_series
from scorewell.columns.calendar import as_numbers
from scorewell.columns.labels import MISSING
from scorewell.columns.rows import ROUNDING, Observations, Rows, is_held_whole, stretch_rows
from scorewell.errors import option
from scorewell.kernels.projections import lagged_products
from scorewell.results.diagnosis import Runs
from scorewell.wording import number

LEAST_CORRELATION = 0.1
FEWEST_ROWS = 20
MOSTLY = 0.5
"""The part of the correlation that the series' offsets must explain, to be named as its cause."""
WINDOWS = (1, 8, 64)
"""Each error is set against the sum of this many before it, which shows a faint likeness too."""
FEWEST_WINDOWS = 40
PLAIN_LIKENESS, PLAIN_Z = 0.15, 4
"""The likeness adds 30% to a variance. Luck passes both too seldom to need a share of alarms."""
SORTED, SORTED_CELLS = 0.9, 0.7
"""A column is sorted, perhaps within groups, if this share of its changes go one way. With only
the four cells of a confusion matrix, every fourth change goes back to the first."""
ROWS_FOR_EACH_VALUE = 5
MOST_RUNS, SHORTEST_RUN = 100, 5
"""Of neighbouring rows, for a chart. A longer run shows a fainter likeness."""


def _neighbours(series: Array, window: int = 1) -> tuple[float, float]:
    """The sum of the correlations of each value with those just before it, and its z-score."""
    series = np.ascontiguousarray(series, np.float64)
    products, product_squares, squares = lagged_products(series, window)
    if len(series) < FEWEST_ROWS or not product_squares:
        return 0.0, 0.0
    return products / squares, products / product_squares**0.5


def _in_time(times: Array, series: Array | None, seed: int) -> Array | slice:
    """The order of the rows: series by series, and each along time."""
    order: Array | slice = slice(None)
    if series is not None and (times[1:] >= times[:-1]).all():
        order = series.argsort(kind="stable")
    rises = times[order][1:] > times[order][:-1]
    if series is not None:
        steps = np.diff(series[order])
        rises = (steps > 0) | (rises & (steps == 0))
    if rises.all():
        return order
    # Rows at one time are shuffled, since their order in the file means nothing.
    shuffled = np.random.default_rng(seed).permutation(len(times))
    keys = [times[shuffled]] if series is None else [times[shuffled], series[shuffled]]
    return shuffled[np.lexsort(keys)]


def _autocorrelated(evidence: Evidence) -> Iterator[str | About]:
    held = evidence.held if is_held_whole(len(evidence.summaries)) else evidence.stretch
    if held is None or held.times is None:
        return
    residuals = held.rows.residuals()[_in_time(as_numbers(held.times), held.series, evidence.seed)]
    correlation, z = _neighbours(residuals.clip(*np.quantile(residuals, [0.005, 0.995])))
    if abs(correlation) >= LEAST_CORRELATION and 2 * ndtr(-abs(z)) < evidence.level(
        AUTOCORRELATED.code
    ):
        likeness = (
            f"Each residual has a correlation of {correlation:.2f} with the one before it in time, "
            "which the intervals allow for."
        )
        if len(evidence.series) > 1 and 0 < MOSTLY * correlation <= _share_of_offsets(held):
            yield _of_offsets(evidence, likeness)
        else:
            yield f"{likeness} Lagged or seasonal features could use it."


def _share_of_offsets(held: Observations) -> float:
    """Of the residuals' variance, beyond chance. Offsets alone would give that correlation."""
    if held.series is None:
        return 0.0
    residuals, series = held.rows.residuals(), held.series - MISSING
    sizes = np.bincount(series)
    residuals = residuals - residuals.mean()
    sums, sizes = np.bincount(series, residuals)[sizes > 0], sizes[sizes > 0]
    between = (sums**2 / sizes).sum() / np.square(residuals).sum()
    return float(between - (len(sizes) - 1) / len(held))


def _of_offsets(evidence: Evidence, likeness: str) -> About:
    series = evidence.once(by_series)
    assert series is not None
    worst = series.at(series.furthest_off()[0])
    assert worst.bias is not None
    return About(
        worst.name,
        "The errors last mostly because each series has an offset of its own. Of the "
        f"{series.number:,} series, {worst.name!r} is furthest off: its predictions are too "
        f"{'high' if worst.bias > 0 else 'low'} by {number(abs(worst.bias))} on average. "
        f"{likeness} Let the model learn each series' level, or correct each by its mean error.",
    )


def _ordered_gap(evidence: Evidence) -> Array | None:
    """The errors of the rows in their order, if neighbours are alike for no known reason."""
    stretch = evidence.stretch
    if stretch is None or stretch.times is not None or stretch.clusters is not None:
        return None
    rows = stretch.rows
    for gap in evidence.task.row_gaps(rows):
        if _follows_order(gap) and not _sorting_explains(gap, rows):
            return gap
    return None


def _ordered_rows(evidence: Evidence) -> Iterator[str]:
    if evidence.once(_ordered_gap) is not None:
        yield (
            "The errors of neighbouring rows are alike, as when rows are in time or come in "
            f"groups, so the intervals may be far too narrow. They allow for that given "
            f"{option('time')} (a row number will do) or {option('cluster')}. Say when each "
            "row happened, or which rows belong together."
        )


def runs_of(evidence: Evidence) -> Runs | None:
    """What shows that the rows are ordered, if they were found to be."""
    gap = evidence.once(_ordered_gap) if evidence.has_done(_ordered_gap) else None
    if gap is None:
        return None
    count = min(MOST_RUNS, len(gap) // SHORTEST_RUN)
    starts = np.arange(count) * len(gap) // count
    sums = np.add.reduceat((gap - gap.mean()) / gap.std(), starts)
    places = stretch_rows(len(evidence.summaries))
    first_rows = starts if places is None else places[starts]
    return Runs(first_rows.tolist(), (sums / np.diff(starts, append=len(gap)) ** 0.5).tolist())


def _follows_order(gap: Array) -> bool:
    found = (_neighbours(gap, window) for window in WINDOWS if len(gap) >= FEWEST_WINDOWS * window)
    return any(likeness >= PLAIN_LIKENESS and z >= PLAIN_Z for likeness, z in found)


def _sorting_explains(gap: Array, rows: Rows) -> bool:
    """Whether the rows are sorted by the truth, the prediction or the error, or are exact."""
    if np.ptp(gap) <= ROUNDING * np.abs(rows.truth).max():
        return True
    score = rows.score if rows.score is None or rows.score.ndim == 1 else rows.score.max(1)
    keys = [_flat(key) for key in (rows.truth, rows.pred, score) if key is not None]
    if len(keys) == 1:  # The true values are the errors, and so explain them only if in order.
        return _is_sorted(gap) or not min(_changes(gap))
    if any(map(_is_sorted, [*keys, gap, np.abs(gap)])):
        return True
    codes = [np.unique(key, return_inverse=True)[1] for key in keys]
    few = [each for each in codes if each.max() < len(gap) / ROWS_FOR_EACH_VALUE]
    for outer, inner in permutations(few, 2):  # As when a table of counts is written out.
        cells = outer * len(gap) + inner
        rises, falls = _changes(cells)
        distinct = len(np.unique(cells))
        cells_recur = distinct < len(gap) / ROWS_FOR_EACH_VALUE  # A lone row is always one run.
        each_in_one_run = cells_recur and rises + falls < 2 * distinct
        if each_in_one_run or max(rises, falls) >= SORTED_CELLS * (rises + falls):
            return True
    means = ((np.bincount(each, gap) / np.bincount(each))[each] for each in few)
    return not all(_follows_order((gap - mean).round(12)) for mean in means)


def _flat(values: Array) -> Array:
    """A number for each row, which is in order if the rows are."""
    return values if values.ndim == 1 else np.unique(values, axis=0, return_inverse=True)[1].ravel()


def _changes(values: Array) -> tuple[int, int]:
    """How often the values rise, and how often they fall."""
    return int((values[1:] > values[:-1]).sum()), int((values[1:] < values[:-1]).sum())


def _is_sorted(values: Array) -> bool:
    rises, falls = _changes(values)
    return rises + falls >= FEWEST_ROWS and max(rises, falls) >= SORTED * (rises + falls)


AUTOCORRELATED = Check(
    "autocorrelated",
    "warning",
    "Errors follow each other",
    _autocorrelated,
    10,
    shown_in=("offsets", "weakest_series", "latest", "time"),
    closing="Use it if that is good enough; its errors persist, so past ones could correct it.",
)
ORDERED_ROWS = Check(
    "ordered-rows",
    "warning",
    "The rows are not independent",
    _ordered_rows,
    lead=IN_DOUBT,
    shown_in=("runs",),
)
