"""Patterns in a regression's residuals, against the prediction and the features."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, fdtrc

from scorewell.aliases import Array
from scorewell.checks.base import Check, Evidence
from scorewell.checks.sample import Feature, Sample, binned, sample_of
from scorewell.columns.column import Column
from scorewell.columns.rows import ROUNDING
from scorewell.inference.intervals import estimates
from scorewell.kernels.threads import parallel_map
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


class Pattern(NamedTuple):
    p_value: float
    size: float
    """How many times the least that matters."""
    message: str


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
        sizes = np.bincount(feature.codes, minlength=feature.size)
        group = np.arange(feature.size)
        if feature.edges is not None:
            known = sizes[:-1]  # The last code is for missing values.
            group = np.append((known.cumsum() - known / 2) * most // (known.sum() + 1), most)
            group = group.astype(np.intp)
        kept = np.flatnonzero(np.bincount(group, sizes) >= FEWEST_IN_A_PART)
        table = np.where(np.isin(group, kept), kept.searchsorted(group), len(kept))
        codes = [np.flatnonzero(table == part) for part in range(len(kept))]
        return Parts(feature, table[feature.codes], [(int(c.min()), int(c.max())) for c in codes])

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


class Fit(NamedTuple):
    p_value: float
    explained: float
    """The share of the variance."""
    left: Array


def _explain(sample: Sample, values: Array, known: Array, extra: Array) -> Fit:
    """Whether the rows of `extra` explain `values` beyond those of `known`.

    It is a score test with a sandwich variance, so unequal spreads and clusters are allowed for.
    """
    weight = sample.weight

    def remove(basis: Array, targets: Array) -> Array:
        weighted = basis * weight
        coefficients = np.linalg.lstsq(weighted @ basis.T, weighted @ targets.T, 1e-10)[0]
        return np.asarray(targets - coefficients.T @ basis)

    values, extra = remove(known, values), remove(known, extra)
    by_row = extra * (weight * values)
    terms = sample.unit_sums(by_row)
    total = terms.sum(1)
    solved, _, rank, _ = np.linalg.lstsq(terms @ terms.T, total, 1e-10)
    left, variance = remove(extra, values), weight @ values**2
    if not (rank and variance and np.abs(extra).max() > 1e-6):
        return Fit(1.0, 0.0, values)
    p_value = _p_value(float(total @ solved), int(rank), sample.timing.effect(by_row))
    return Fit(p_value, float(1 - weight @ left**2 / variance), left)


def _p_value(statistic: float, rank: int, effect: TimeEffect) -> float:
    """Of a chi-squared statistic, with Rao and Scott's (1981) correction for time."""
    factor, freedom = effect.factor.mean(), effect.freedom.min()
    if freedom == np.inf:
        return float(chdtrc(rank, statistic))
    return float(fdtrc(rank, freedom, statistic / factor / rank))


def _along(sample: Sample, feature: Feature, residuals: Array) -> Patterns:
    parts = Parts.of(feature, PARTS_FOR_MEANS)
    if len(parts.spans) < 2:
        return Patterns()
    constant = np.ones((1, len(residuals)))
    means = parts.means(residuals, sample.weight)
    swing = f"actual minus predicted averages {parts.contrast(means)}"
    if feature.values is None:
        fit = _explain(sample, residuals, constant, parts.indicators())
        message = f"The bias depends on {feature.name}: {swing}. Give the model this feature."
        shift = Pattern(fit.p_value, fit.explained / LEAST_EXPLAINED, message)
        return Patterns(shift, None, _spread(sample, feature, fit.left))

    known = np.isfinite(feature.values)
    line = np.where(known, feature.values, 0.0)
    line = np.where(known, line - line[known].mean(), 0.0) / (line[known].std() or 1)
    straight = np.array([line, ~known])
    fit = _explain(sample, residuals, constant, straight)
    message = f"The bias changes with {feature.name}: {swing}. Refit, giving it its due weight."
    shift = Pattern(fit.p_value, fit.explained / LEAST_EXPLAINED, message)

    bends = np.vstack([parts.indicators(), line.clip(-3, 3) ** 2])
    fit = _explain(sample, residuals, np.vstack([constant, straight]), bends)
    message = (
        f"The residuals curve with {feature.name}, which accounts for {percent(fit.explained)} of "
        f"their variance: {swing}. Add a non-linear term, or use a more flexible model."
    )
    curve = Pattern(fit.p_value, fit.explained / LEAST_EXPLAINED, message)
    return Patterns(shift, curve, _spread(sample, feature, fit.left))


def _spread(sample: Sample, feature: Feature, residuals: Array) -> Pattern | None:
    parts = Parts.of(feature, PARTS_FOR_SPREADS)
    if len(parts.spans) < 2:
        return None
    sizes = np.abs(residuals)
    typical = parts.means(sizes, sample.weight)
    fit = _explain(sample, sizes, np.ones((1, len(sizes))), parts.indicators())
    message = (
        f"Errors are not equally large everywhere: typically {parts.contrast(typical)}. One margin "
        "of error will mislead; predict quantiles, or transform the target."
    )
    ratio = typical.max() / max(typical.min(), 1e-300)
    size = min(ratio / LEAST_SPREAD_RATIO, fit.explained / (LEAST_EXPLAINED / 2))
    return Pattern(fit.p_value, size, message)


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
    return parallel_map(lambda feature: _along(sample, feature, residuals), features)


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
