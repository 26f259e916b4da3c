"""Patterns in a regression's residuals, against the prediction and the features."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, fdtrc

from scorewell.aliases import Array
from scorewell.checks.base import FALSE_ALARM, Evidence
from scorewell.checks.feature_parts import Parts
from scorewell.checks.sample import Feature, Sample, binned, sample_of
from scorewell.checks.spread import spread_of
from scorewell.columns.column import Column
from scorewell.kernels.projections import (
    bend_terms,
    centre_within,
    explain_ones,
    fit_line_then_curve,
    sum_of_squares,
    sweep,
)
from scorewell.kernels.threads import map_columns
from scorewell.results.diagnosis import Measure
from scorewell.summaries.periods import TimeEffect

LEAST_EXPLAINED = 0.015
"""The least share of the residuals' variance that a pattern must account for."""
LEAST_TILT = 0.25
"""Or, for skewed amounts, the least difference between two parts' ratios of totals."""
LEAST_SPREAD_RATIO = 1.4
"""The least ratio between the typical errors in two parts of the data."""
FEWEST_ROWS = 20
PARTS_FOR_MEANS = 8
PARTS_FOR_SPREADS = 4
FARTHEST_BEND = 3.0
"""In standard deviations. A square term is flat beyond it, so that a few far rows do not decide."""
NEGLIGIBLE = 1e-10
"""A term that keeps less than this part of a sum of squares follows from the others."""


class Pattern(NamedTuple):
    """By default, one that was looked at and is too slight to report."""

    p_value: float = 1.0
    size: float = 0.0
    """How many times the least that matters."""
    message: Callable[[], str] = str
    """Few are ever reported, so it is worded only when it is called."""
    parts: Parts | None = None
    measure: Measure = "residual"


SLIGHT = Pattern()


class Shape(NamedTuple):
    """A way in which the bias can change along a feature. The words have a place for its name."""

    terms: Callable[[Parts], tuple[list[Array], list[Array]]]
    """The series that its test allows for, and those that it tests, in blocks of (series, row)."""
    fault: str
    cure: str


class Patterns(NamedTuple):
    """What the residuals do along one feature."""

    shift: Pattern | None = None
    curve: Pattern | None = None
    spread: Pattern | None = None


class Rest(NamedTuple):
    """What is left of some values once a least-squares fit is taken out."""

    values: Array
    squares: float

    @staticmethod
    def of(sample: Sample, values: Array, parts: Parts | None = None) -> "Rest":
        """The fit is a constant, or else one for each of the `parts`."""
        weight = sample.weight
        if parts is None:
            series = np.array([sample.ones, values])
            sweep(series, 1, weight, 0.0)
        else:
            series = np.array([values])
            centre_within(series, parts.of_row, len(parts.spans), weight)
        return Rest(series[-1], sum_of_squares(series[-1], weight))


def _explained(before: float, after: float) -> float:
    """The share of a sum of squares that a fit has taken out."""
    return 1 - after / before if before else 0.0


def _test(sample: Sample, values: Array, known: list[Array], extra: list[Array]) -> float:
    """The p-value for whether `extra` explains `values` beyond a constant and `known`.

    It is a score test with a sandwich variance, so unequal spreads and clusters are allowed for.
    """
    weight, first = sample.weight, 1 + sum(map(len, known))
    series = np.concatenate([sample.ones[None], *known, *extra, values[None]])
    sweep(series, first, weight, NEGLIGIBLE * len(values))
    by_row = series[first:-1]
    by_row *= weight * series[-1]
    statistic, rank = explain_ones(sample.unit_sums(by_row), NEGLIGIBLE)
    if not rank:
        return 1.0
    if sample.timing.sampling is None:
        return float(chdtrc(rank, statistic))
    return _p_value(statistic, rank, sample.timing.effect(by_row))


def _p_value(statistic: float, rank: int, effect: TimeEffect) -> float:
    """Of a chi-squared statistic, with Rao and Scott's (1981) correction for time."""
    freedom = effect.freedom.min()
    if freedom == np.inf:
        return float(chdtrc(rank, statistic))
    return float(fdtrc(rank, freedom, statistic / effect.factor.mean() / rank))


class Judged(NamedTuple):
    """The residuals as they are tested. Messages quote the rows' own, which a reader can check."""

    values: Array
    squares: float
    """Of the values, about their mean."""
    totals: tuple[Array, Array] | None = None
    """For skewed amounts, `Spread.actual_and_due`. The values are then their scaled difference."""


def _bend_terms(parts: Parts) -> tuple[Array, Array]:
    """Those of a line, and the square."""
    assert parts.feature.values is not None
    terms = np.empty((3, len(parts.of_row)))
    has_gaps = bend_terms(parts.feature.values, FARTHEST_BEND, terms)
    return terms[:2] if has_gaps else terms[1:2], terms[2:]


def _curve_terms(parts: Parts) -> tuple[list[Array], list[Array]]:
    line, square = _bend_terms(parts)
    return [line], [parts.indicators(), square]


LEVELS = Shape(
    lambda parts: ([], [parts.indicators()]),
    "The bias changes with {}",
    "Fit a term for each value of {}",
)
TREND = Shape(
    lambda parts: ([], [_bend_terms(parts)[0]]),
    LEVELS.fault,
    "Refit the model to remove that trend",
)
CURVE = Shape(
    _curve_terms, "The errors follow a curve along {}", "Give the model a non-linear term"
)


def _along(sample: Sample, feature: Feature, judged: Judged) -> Patterns:
    parts, (values, squares, totals) = Parts.of(feature, PARTS_FOR_MEANS), judged
    count, weight = len(parts.spans), sample.weight
    if count < 2:
        return Patterns()
    tilt = 0.0 if totals is None else _tilt(parts, weight, *totals)
    if feature.values is None:
        rest = Rest.of(sample, values, parts)
        shift = _pattern(LEVELS, sample, parts, judged, _explained(squares, rest.squares), tilt)
        return Patterns(shift, None, _spread(sample, feature, rest.values, totals))

    beside_line, beside_curve, left = fit_line_then_curve(
        values, feature.values, parts.of_row, count, weight, FARTHEST_BEND, NEGLIGIBLE * len(values)
    )
    by_line, by_curve = _explained(squares, beside_line), _explained(beside_line, beside_curve)
    shift = _pattern(TREND, sample, parts, judged, by_line, tilt)
    curve = _pattern(CURVE, sample, parts, judged, by_curve, tilt if by_curve > by_line else 0.0)
    return Patterns(shift, curve, _spread(sample, feature, left, totals))


def _pattern(
    shape: Shape, sample: Sample, parts: Parts, judged: Judged, explained: float, tilt: float
) -> Pattern:
    """Tests are dear, so only a pattern that is large enough to matter is tested."""
    size = max(explained / LEAST_EXPLAINED, tilt)
    if size < 1:
        return SLIGHT
    p_value, (known, extra) = 0.0, shape.terms(parts)
    if judged.totals is not None:
        # A part with no large amount in it seems to have no variance, which misleads the
        # sandwich. So the test that takes the scaled residuals' variance as even must agree.
        rows = sample.weight.sum() ** 2 / (sample.weight @ sample.weight)
        p_value = float(chdtrc(np.concatenate(extra).any(1).sum(), rows * max(explained, 0)))
    if p_value <= FALSE_ALARM:
        p_value = max(p_value, _test(sample, judged.values, known, extra))
    if p_value > FALSE_ALARM:
        return SLIGHT

    measure: Measure = "residual"
    words = "Actual minus predicted averages"
    if judged.totals is not None and (parts.predicted(sample) > 0).all():
        measure, words = "ratio", "The true total over the predicted one is"

    def message() -> str:
        swing = f"{words} {parts.contrast(parts.measured(measure, sample))}"
        fault, cure = (text.format(parts.feature.name) for text in (shape.fault, shape.cure))
        return f"{fault}. {swing}.{sample.caveat} {cure}."

    return Pattern(p_value, size, message, parts, measure)


def _tilt(parts: Parts, weight: Array, actual: Array, due: Array) -> float:
    """How far the parts' ratios of totals differ, in multiples of the least that matters."""
    ratios = parts.means(actual, weight) / parts.means(due, weight)
    return float(np.ptp(ratios) / LEAST_TILT)


def _spread(
    sample: Sample, feature: Feature, residuals: Array, totals: tuple[Array, Array] | None
) -> Pattern | None:
    parts = Parts.of(feature, PARTS_FOR_SPREADS)
    if len(parts.spans) < 2:
        return None
    sizes = np.abs(residuals if totals is None else np.subtract(*totals))
    typical = parts.means(sizes, sample.weight).tolist()
    ratio = max(typical) / max(min(typical), 1e-300)
    if ratio < LEAST_SPREAD_RATIO:
        return SLIGHT
    explained = _explained(Rest.of(sample, sizes).squares, Rest.of(sample, sizes, parts).squares)
    size = min(ratio / LEAST_SPREAD_RATIO, explained / (LEAST_EXPLAINED / 2))
    if size < 1:
        return SLIGHT

    def message() -> str:
        errors = parts.measured("size", sample)
        usual = "" if totals is None else ", as is usual for such amounts"
        return (
            f"Errors are not equally large everywhere{usual}. The MAE is {parts.contrast(errors)}."
            f"{sample.caveat} Predict quantiles, so that each row has a margin of its own."
        )

    return Pattern(_test(sample, sizes, [], [parts.indicators()]), size, message, parts, "size")


def patterns_of(evidence: Evidence) -> list[Patterns]:
    sample, spread = evidence.once(sample_of), evidence.once(spread_of)
    rows, values, totals = sample.rows, spread.residuals, None
    if len(rows) < FEWEST_ROWS or not spread.shows_shape:
        return []
    if spread.skewed:
        totals = spread.actual_and_due
        values = np.subtract(*totals) / spread.deviation
    else:
        # Clipping keeps a few wild rows, which are reported apart, from hiding or faking a pattern.
        low, middle, high = _quantiles(spread.ordered_residuals.values, np.array([0.05, 0.5, 0.95]))
        if high > low:
            values = values.clip(middle - 3 * (middle - low), middle + 3 * (high - middle))
    assert rows.pred is not None
    features = [binned(Column("the prediction", rows.pred)), *sample.features]
    judged = Judged(values, Rest.of(sample, values).squares, totals)
    return map_columns(lambda each: _along(sample, each, judged), features, len(rows))


def _quantiles(ascending: Array, shares: Array) -> list[float]:
    """Those of `np.quantile`, in a fraction of its time."""
    places = shares * (len(ascending) - 1)
    below = places.astype(int)
    low, high = ascending[below], ascending[below + 1]
    return list((low + (places - below) * (high - low)).tolist())
