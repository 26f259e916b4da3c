"""Patterns in a regression's residuals, against the prediction and the features."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, fdtrc

from scorewell.aliases import Array
from scorewell.checks.base import FALSE_ALARM, Check, Evidence
from scorewell.checks.sample import Feature, Sample, binned, sample_of
from scorewell.checks.spread import spread_of
from scorewell.columns.column import Column
from scorewell.kernels.bins import join_bins
from scorewell.kernels.projections import centre_within, standard_line, sum_of_squares, sweep
from scorewell.kernels.threads import map_columns
from scorewell.summaries.periods import TimeEffect
from scorewell.wording import number

LEAST_EXPLAINED = 0.015
"""The least share of the residuals' variance that a pattern must account for."""
LEAST_TILT = 0.25
"""Or, for skewed amounts, the least difference between two parts' ratios of totals."""
LEAST_SPREAD_RATIO = 1.4
"""The least ratio between the typical errors in two parts of the data."""
FEWEST_ROWS = 20
FEWEST_IN_A_PART = 15
PARTS_FOR_MEANS = 8
PARTS_FOR_SPREADS = 4
FARTHEST_BEND = 3
"""In standard deviations. A square term is flat beyond it, so that a few far rows do not decide."""
NEGLIGIBLE = 1e-10
"""A term that keeps less than this part of a sum of squares follows from the others."""


class Pattern(NamedTuple):
    """By default, one that was looked at and is too slight to report."""

    p_value: float = 1.0
    size: float = 0.0
    """How many times the least that matters."""
    message: str = ""


class Patterns(NamedTuple):
    """What the residuals do along one feature."""

    shift: Pattern | None = None
    curve: Pattern | None = None
    spread: Pattern | None = None


class Parts(NamedTuple):
    """A feature cut coarsely. Parts with few rows join a last, unnamed one."""

    feature: Feature
    of_row: Array
    spans: Array
    """Each named part's lowest and highest code."""

    @staticmethod
    def of(feature: Feature, most: int) -> "Parts":
        table, spans = np.empty(feature.size, np.intp), np.empty((feature.size, 2), np.intp)
        most = 0 if feature.edges is None else most  # Categories have no neighbours.
        count = join_bins(feature.sizes, most, FEWEST_IN_A_PART, table, spans)
        return Parts(feature, table.take(feature.codes), spans[:count])

    def indicators(self) -> Array:
        """A row of 0 and 1 for each named part but the first."""
        return np.asarray(self.of_row == np.arange(1, len(self.spans))[:, None], np.float64)

    def means(self, values: Array, weight: Array) -> Array:
        count = len(self.spans)
        sums = np.bincount(self.of_row, weight * values)[:count]
        return np.asarray(sums / np.bincount(self.of_row, weight)[:count])

    def contrast(self, means: Array) -> str:
        lowest, highest = (
            f"{number(means[part])} where {self.feature.describe(*self.spans[part])}"
            for part in (means.argmin(), means.argmax())
        )
        return f"{lowest}, but {highest}"


class Rest(NamedTuple):
    """What is left of some values once a least-squares fit is taken out."""

    values: Array
    squares: float

    @staticmethod
    def of(sample: Sample, values: Array, *terms: Array, parts: Parts | None = None) -> "Rest":
        """The fit has a constant, the `terms`, and the indicators of the `parts`."""
        weight = sample.weight
        if parts is None:
            series = np.array([sample.ones, *terms, values])
        else:
            series = np.array([*terms, values])
            centre_within(series, parts.of_row, len(parts.spans), weight)
        sweep(series, len(series) - 1, weight, NEGLIGIBLE * len(values))
        return Rest(series[-1], sum_of_squares(series[-1], weight))

    def share_of(self, before: "Rest") -> float:
        """The share of the variance `before` that has since been explained."""
        return 1 - self.squares / before.squares if before.squares else 0.0


def _test(sample: Sample, values: Array, known: Sequence[Array], extra: Sequence[Array]) -> float:
    """The p-value for whether `extra` explains `values` beyond a constant and `known`.

    It is a score test with a sandwich variance, so unequal spreads and clusters are allowed for.
    """
    weight, first = sample.weight, len(known) + 1
    series = np.array([sample.ones, *known, *extra, values])
    sweep(series, first, weight, NEGLIGIBLE * len(values))
    by_row = series[first:-1] * (weight * series[-1])
    terms = sample.unit_sums(by_row)
    # The statistic is how much of a series of ones the units' terms explain.
    ones = np.ones(terms.shape[1])
    series = np.concatenate([terms, ones[None]])
    rank = sweep(series, len(terms), ones, NEGLIGIBLE * np.einsum("tu,tu->t", terms, terms).max())
    if not rank:
        return 1.0
    statistic = max(len(ones) - sum_of_squares(series[-1], ones), 0.0)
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
    centred: Rest
    totals: tuple[Array, Array] | None = None
    """For skewed amounts, `Spread.actual_and_due`. The values are then their scaled difference."""


def _along(sample: Sample, feature: Feature, judged: Judged) -> Patterns:
    """Tests are dear, so only a pattern that is large enough to matter is tested."""
    parts, (values, centred, totals) = Parts.of(feature, PARTS_FOR_MEANS), judged
    if len(parts.spans) < 2:
        return Patterns()
    tilt = 0.0 if totals is None else _tilt(parts, sample.weight, *totals)

    def pattern(
        explained: float, tilt: float, known: list[Array], extra: list[Array], fault: str, cure: str
    ) -> Pattern:
        size = max(explained / LEAST_EXPLAINED, tilt)
        if size < 1:
            return Pattern()
        p_value = 0.0
        if totals is not None:
            # A part with no large amount in it seems to have no variance, which misleads the
            # sandwich. So the test that takes the scaled residuals' variance as even must agree.
            rows = sample.weight.sum() ** 2 / (sample.weight @ sample.weight)
            p_value = float(chdtrc(sum(map(np.any, extra)), rows * max(explained, 0)))
        if p_value <= FALSE_ALARM:
            p_value = max(p_value, _test(sample, values, known, extra))
        if p_value > FALSE_ALARM:
            return Pattern()
        swing = _swing(sample, parts, as_ratio=totals is not None)
        return Pattern(p_value, size, f"{fault}. {swing}.{sample.caveat} {cure}.")

    name, fault = feature.name, f"The bias changes with {feature.name}"
    if feature.values is None:
        rest, cure = Rest.of(sample, values, parts=parts), f"Fit a term for each value of {name}"
        shift = pattern(rest.share_of(centred), tilt, [], [*parts.indicators()], fault, cure)
        return Patterns(shift, None, _spread(sample, feature, rest.values, totals))

    straight = np.empty((2, len(values)))
    standard_line(feature.values, straight)
    line, gaps = straight[0], straight[1]
    beside_line, cure = Rest.of(sample, values, line, gaps), "Refit the model to remove that trend"
    by_line = beside_line.share_of(centred)
    shift = pattern(by_line, tilt, [], [line, gaps], fault, cure)

    square = np.minimum(line * line, FARTHEST_BEND**2)
    rest = Rest.of(sample, values, line, gaps, square, parts=parts)
    by_curve = rest.share_of(beside_line)
    fault, cure = f"The errors follow a curve along {name}", "Give the model a non-linear term"
    tilt = tilt if by_curve > by_line else 0.0
    curve = pattern(by_curve, tilt, [line, gaps], [*parts.indicators(), square], fault, cure)
    return Patterns(shift, curve, _spread(sample, feature, rest.values, totals))


def _tilt(parts: Parts, weight: Array, actual: Array, due: Array) -> float:
    """How far the parts' ratios of totals differ, in multiples of the least that matters."""
    ratios = parts.means(actual, weight) / parts.means(due, weight)
    return float(np.ptp(ratios) / LEAST_TILT)


def _swing(sample: Sample, parts: Parts, as_ratio: bool) -> str:
    rows, weight = sample.rows, sample.weight
    predicted = parts.means(rows.task.loss_input(rows), weight)
    actual = parts.means(rows.truth, weight)
    if as_ratio and (predicted > 0).all():
        return f"The true total over the predicted one is {parts.contrast(actual / predicted)}"
    return f"Actual minus predicted averages {parts.contrast(actual - predicted)}"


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
        return Pattern()
    explained = Rest.of(sample, sizes, parts=parts).share_of(Rest.of(sample, sizes))
    size = min(ratio / LEAST_SPREAD_RATIO, explained / (LEAST_EXPLAINED / 2))
    if size < 1:
        return Pattern()
    errors = parts.means(np.abs(sample.rows.residuals()), sample.weight)
    usual = "" if totals is None else ", as is usual for such amounts"
    message = (
        f"Errors are not equally large everywhere{usual}. The MAE is {parts.contrast(errors)}."
        f"{sample.caveat} Predict quantiles, so that each row has a margin of its own."
    )
    return Pattern(_test(sample, sizes, [], [*parts.indicators()]), size, message)


def _patterns(evidence: Evidence) -> list[Patterns]:
    sample, spread = evidence.once(sample_of), evidence.once(spread_of)
    rows, values, totals = sample.rows, spread.residuals, None
    if len(rows) < FEWEST_ROWS or not spread.shows_shape:
        return []
    if spread.skewed:
        totals = spread.actual_and_due
        values = np.subtract(*totals) / spread.deviation
    else:
        # Clipping keeps a few wild rows, which are reported apart, from hiding or faking a pattern.
        low, middle, high = _quantiles(values, np.array([0.05, 0.5, 0.95]))
        if high > low:
            values = values.clip(middle - 3 * (middle - low), middle + 3 * (high - middle))
    assert rows.pred is not None
    features = [binned(Column("the prediction", rows.pred)), *sample.features]
    judged = Judged(values, Rest.of(sample, values), totals)
    return map_columns(lambda each: _along(sample, each, judged), features, len(rows))


def _quantiles(values: Array, shares: Array) -> Array:
    """Those of `np.quantile`, in a fraction of its time."""
    places = np.arange(len(values), dtype=np.float64)
    return np.asarray(np.interp(shares * places[-1], places, np.sort(values)))


def _largest_clear(patterns: Sequence[Pattern | None], level: float) -> Iterator[str]:
    tested = [pattern for pattern in patterns if pattern]
    clear = [each for each in tested if each.p_value < level / len(tested) and each.size >= 1]
    if clear:
        yield max(clear, key=lambda pattern: pattern.size).message


def shifts(evidence: Evidence, level: float) -> Iterator[str]:
    """A message if the bias changes with the prediction or a feature."""
    return _largest_clear([each.shift for each in evidence.once(_patterns)], level)


def _nonlinear(evidence: Evidence) -> Iterator[str]:
    curves = [each.curve for each in evidence.once(_patterns)]
    return _largest_clear(curves, evidence.level(NONLINEAR.code))


def _heteroscedastic(evidence: Evidence, grows: bool) -> Iterator[str]:
    if evidence.once(spread_of).grows == grows:
        spreads = [each.spread for each in evidence.once(_patterns)]
        yield from _largest_clear(spreads, evidence.level(HETEROSCEDASTIC.code))


NONLINEAR = Check("nonlinear", "warning", "The errors follow a curve", _nonlinear, 10, "residuals")
HETEROSCEDASTIC = Check(
    "heteroscedastic",
    "warning",
    "The errors vary in size",
    partial(_heteroscedastic, grows=False),
    10,
    "residuals",
    closing="Use it if that is good enough, but give each prediction its own margin of error.",
)
GROWING_SPREAD = replace(
    HETEROSCEDASTIC, severity="note", run=partial(_heteroscedastic, grows=True), closing=""
)
"""Where errors grow with the amounts, it is no fault: the best model has it too."""
