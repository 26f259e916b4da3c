"""Patterns in a regression's residuals, against the prediction and the features."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, fdtrc

from scorewell.aliases import Array
from scorewell.checks.base import Check, Evidence
from scorewell.checks.sample import Feature, Sample, binned, sample_of
from scorewell.columns.column import Column
from scorewell.columns.rows import ROUNDING
from scorewell.inference.intervals import estimates
from scorewell.kernels.projections import centre_within, standard_line, sum_of_squares, sweep
from scorewell.kernels.threads import map_columns
from scorewell.metrics.catalogue import BIAS, RMSE
from scorewell.summaries.of_amounts import ERRORS
from scorewell.summaries.periods import TimeEffect
from scorewell.wording import number, percent

LEAST_BIAS = 0.1
"""The least mean residual that matters, as a part of the RMSE."""
LEAST_EXPLAINED = 0.015
"""The least share of the residuals' variance that a pattern must account for."""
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
    spans: list[tuple[int, int]]
    """Each named part's lowest and highest code."""

    @staticmethod
    def of(feature: Feature, most: int) -> "Parts":
        sizes = feature.sizes
        groups = list(range(feature.size))
        if feature.edges is not None:
            known = sizes[:-1]  # The last code is for missing values.
            scale = sum(known) + 1
            middles = (end - size / 2 for end, size in zip(accumulate(known), known, strict=True))
            groups = [*(int(middle * most // scale) for middle in middles), most]
        table, spans, low = np.full(feature.size, -1), list[tuple[int, int]](), 0
        for _, codes in groupby(groups):
            end = low + len(list(codes))
            if sum(sizes[low:end]) >= FEWEST_IN_A_PART:
                table[low:end] = len(spans)
                spans.append((low, end - 1))
            low = end
        table[table < 0] = len(spans)
        return Parts(feature, table.take(feature.codes), spans)

    def indicators(self) -> Array:
        """A row of 0 and 1 for each named part but the first."""
        return np.asarray(self.of_row == np.arange(1, len(self.spans))[:, None], np.float64)

    def groups(self) -> Array:
        """What the indicators tell apart: the unnamed part goes with the first."""
        count = len(self.spans)
        return np.asarray((np.arange(count + 1) % count).take(self.of_row))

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
        series, weight = np.array([*terms, values]), sample.weight
        if parts is None:
            centre_within(series, np.zeros(len(values), np.intp), 1, weight)
        else:
            centre_within(series, parts.groups(), len(parts.spans), weight)
        sweep(series, len(terms), weight, NEGLIGIBLE * len(values))
        return Rest(series[-1], sum_of_squares(series[-1], weight))

    def share_of(self, before: "Rest") -> float:
        """The share of the variance `before` that has since been explained."""
        return 1 - self.squares / before.squares if before.squares else 0.0


def _test(sample: Sample, values: Array, known: Sequence[Array], extra: Sequence[Array]) -> float:
    """The p-value for whether `extra` explains `values` beyond a constant and `known`.

    It is a score test with a sandwich variance, so unequal spreads and clusters are allowed for.
    """
    weight, first = sample.weight, len(known) + 1
    series = np.array([np.ones(len(values)), *known, *extra, values])
    sweep(series, first, weight, NEGLIGIBLE * len(values))
    by_row = series[first:-1] * (weight * series[-1])
    terms = sample.unit_sums(by_row)
    # The statistic is how much of a series of ones the units' terms explain.
    ones = np.ones(terms.shape[1])
    series = np.vstack([terms, ones])
    rank = sweep(series, len(terms), ones, NEGLIGIBLE * np.einsum("tu,tu->t", terms, terms).max())
    if not rank:
        return 1.0
    statistic = max(len(ones) - sum_of_squares(series[-1], ones), 0.0)
    return _p_value(statistic, rank, sample.timing.effect(by_row))


def _p_value(statistic: float, rank: int, effect: TimeEffect) -> float:
    """Of a chi-squared statistic, with Rao and Scott's (1981) correction for time."""
    factor, freedom = effect.factor.mean(), effect.freedom.min()
    if freedom == np.inf:
        return float(chdtrc(rank, statistic))
    return float(fdtrc(rank, freedom, statistic / factor / rank))


def _along(sample: Sample, feature: Feature, values: Array, centred: Rest) -> Patterns:
    """Tests are dear, so only a pattern that is large enough to matter is tested."""
    parts = Parts.of(feature, PARTS_FOR_MEANS)
    if len(parts.spans) < 2:
        return Patterns()

    def swing() -> str:
        means = parts.means(values, sample.weight)
        return f"actual minus predicted averages {parts.contrast(means)}"

    shift = curve = Pattern()
    if feature.values is None:
        rest = Rest.of(sample, values, parts=parts)
        if (size := rest.share_of(centred) / LEAST_EXPLAINED) >= 1:
            message = f"The bias depends on {feature.name}: {swing()}. Give the model this feature."
            shift = Pattern(_test(sample, values, [], [*parts.indicators()]), size, message)
        return Patterns(shift, None, _spread(sample, feature, rest.values))

    line, gaps = straight = np.empty((2, len(values)))
    standard_line(feature.values, straight)
    beside_line = Rest.of(sample, values, line, gaps)
    if (size := beside_line.share_of(centred) / LEAST_EXPLAINED) >= 1:
        advice = "Refit, giving it its due weight."
        message = f"The bias changes with {feature.name}: {swing()}. {advice}"
        shift = Pattern(_test(sample, values, [], [line, gaps]), size, message)

    square = np.minimum(line * line, FARTHEST_BEND**2)
    rest = Rest.of(sample, values, line, gaps, square, parts=parts)
    if (explained := rest.share_of(beside_line)) >= LEAST_EXPLAINED:
        message = (
            f"The residuals curve with {feature.name}, which accounts for {percent(explained)} of "
            f"their variance: {swing()}. Add a non-linear term, or use a more flexible model."
        )
        p_value = _test(sample, values, [line, gaps], [*parts.indicators(), square])
        curve = Pattern(p_value, explained / LEAST_EXPLAINED, message)
    return Patterns(shift, curve, _spread(sample, feature, rest.values))


def _spread(sample: Sample, feature: Feature, residuals: Array) -> Pattern | None:
    parts = Parts.of(feature, PARTS_FOR_SPREADS)
    if len(parts.spans) < 2:
        return None
    sizes = np.abs(residuals)
    typical = parts.means(sizes, sample.weight)
    ratio = typical.max() / max(typical.min(), 1e-300)
    if ratio < LEAST_SPREAD_RATIO:
        return Pattern()
    explained = Rest.of(sample, sizes, parts=parts).share_of(Rest.of(sample, sizes))
    message = (
        f"Errors are not equally large everywhere: typically {parts.contrast(typical)}. One margin "
        "of error will mislead; predict quantiles, or transform the target."
    )
    size = min(ratio / LEAST_SPREAD_RATIO, explained / (LEAST_EXPLAINED / 2))
    return Pattern(_test(sample, sizes, [], [*parts.indicators()]), size, message)


def _patterns(evidence: Evidence) -> list[Patterns]:
    sample = evidence.once(sample_of)
    rows, residuals = sample.rows, sample.rows.residuals()
    if len(rows) < FEWEST_ROWS or np.ptp(residuals) <= ROUNDING * np.abs(rows.truth).max():
        return []
    # Clipping keeps a few wild rows, which are reported apart, from hiding or faking a pattern.
    low, middle, high = np.quantile(residuals, [0.05, 0.5, 0.95])
    if high > low:
        residuals = residuals.clip(middle - 3 * (middle - low), middle + 3 * (high - middle))
    assert rows.pred is not None
    features = [binned(Column("the prediction", rows.pred)), *sample.features]
    centred = Rest.of(sample, residuals)
    return map_columns(lambda each: _along(sample, each, residuals, centred), features, len(rows))


def _largest_clear(patterns: Sequence[Pattern | None], level: float) -> Iterator[str]:
    tested = [pattern for pattern in patterns if pattern]
    clear = [each for each in tested if each.p_value < level / len(tested) and each.size >= 1]
    if clear:
        yield max(clear, key=lambda pattern: pattern.size).message


def _biased(evidence: Evidence) -> Iterator[str]:
    """Half of the level is for the mean residual, and half for its shifts."""
    summaries, level = evidence.summaries, evidence.level(BIASED.code) / 2
    (bias,), rmse = estimates(BIAS, summaries, 1 - level), RMSE.values(summaries).item()
    clear = len(summaries) >= FEWEST_ROWS  # With no interval, every error is the same.
    if bias.low is not None and bias.high is not None:
        clear = bias.low > 0 or bias.high < 0
    rounding = ROUNDING * abs(summaries.total(ERRORS).mean.item())
    if clear and abs(bias.value) >= LEAST_BIAS * rmse > rounding:
        yield (
            f"Predictions are too {'high' if bias.value > 0 else 'low'} by "
            f"{number(abs(bias.value))} on average, which is {percent((bias.value / rmse) ** 2)} "
            "of the squared error. Look for a shift since training, or correct the intercept."
        )
    yield from _largest_clear([each.shift for each in evidence.once(_patterns)], level)


def _nonlinear(evidence: Evidence) -> Iterator[str]:
    curves = [each.curve for each in evidence.once(_patterns)]
    return _largest_clear(curves, evidence.level(NONLINEAR.code))


def _heteroscedastic(evidence: Evidence) -> Iterator[str]:
    spreads = [each.spread for each in evidence.once(_patterns)]
    return _largest_clear(spreads, evidence.level(HETEROSCEDASTIC.code))


BIASED = Check("biased", "warning", "The errors lean one way", _biased, 10, "residuals")
NONLINEAR = Check("nonlinear", "warning", "The errors follow a curve", _nonlinear, 10, "residuals")
HETEROSCEDASTIC = Check(
    "heteroscedastic", "warning", "The errors vary in size", _heteroscedastic, 10, "residuals"
)
