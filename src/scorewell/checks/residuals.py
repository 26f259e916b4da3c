"""Patterns in a regression's residuals, against the prediction and the features."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from scorewell.aliases import Array
from scorewell.checks.budget import level
from scorewell.checks.features import Feature, Sample, binned
from scorewell.columns.column import Column
from scorewell.inference.intervals import estimates
from scorewell.kernels.threads import parallel_map
from scorewell.metrics.catalogue import METRICS
from scorewell.results.values import Finding
from scorewell.summaries.bundle import Summaries
from scorewell.wording import number, percent

BIAS = 0.1
"""The least mean residual that matters, as a part of the RMSE."""
EXPLAINED = 0.015
"""The least share of the residuals' variance that a pattern must account for."""
SPREAD = 1.4
"""The least ratio between the typical errors in two parts of the data."""
PARTS = 8


class Pattern(NamedTuple):
    code: str
    p_value: float
    size: float
    """How many times the least that matters."""
    message: str


def residual_findings(summaries: Summaries, sample: Sample) -> Iterator[Finding]:
    residuals = sample.rows.residuals()
    if len(residuals) < 20 or np.ptp(residuals) <= 1e-11 * np.abs(sample.rows.truth).max():
        yield from _overall_bias(summaries)
        return
    # Clipping keeps a few wild rows, which are reported apart, from hiding or faking a pattern.
    low, middle, high = np.quantile(residuals, [0.05, 0.5, 0.95])
    if high > low:
        residuals = residuals.clip(middle - 3 * (middle - low), middle + 3 * (high - middle))
    assert sample.rows.pred is not None
    features = [binned(Column("the prediction", sample.rows.pred)), *sample.features]
    found = parallel_map(lambda feature: list(_patterns(sample, feature, residuals)), features)
    overall = list(_overall_bias(summaries))
    yield from overall
    for code in ("biased", "nonlinear", "heteroscedastic"):
        tests = [pattern for patterns in found for pattern in patterns if pattern.code == code]
        limit = level(code, True) / max(1, len(tests)) / (2 if code == "biased" else 1)
        clear = [pattern for pattern in tests if pattern.p_value < limit and pattern.size >= 1]
        if clear:
            yield Finding(code, "warning", max(clear, key=lambda pattern: pattern.size).message)


def _overall_bias(summaries: Summaries) -> Iterator[Finding]:
    bias = estimates(METRICS["bias"], summaries, 1 - level("biased", True) / 2)[0]
    rmse = METRICS["rmse"].values(summaries).item()
    clear = (
        bias.low * bias.high > 0
        if bias.low is not None and bias.high is not None
        else len(summaries) >= 20
    )
    if clear and abs(bias.value) >= BIAS * rmse > 1e-11 * abs(
        summaries.pooled("errors").mean.item()
    ):
        yield Finding(
            "biased",
            "warning",
            f"Predictions are too {'high' if bias.value > 0 else 'low'} by "
            f"{number(abs(bias.value))} on average, which is {percent((bias.value / rmse) ** 2)} "
            "of the squared error. Look for a shift since training, or correct the intercept.",
        )


def _parts(feature: Feature, most: int) -> tuple[Array, list[tuple[int, int]]]:
    """Each row's part, and each part's first and last code. Small parts join an unnamed one."""
    sizes = np.bincount(feature.codes, minlength=feature.size)
    group = np.arange(feature.size)
    if feature.edges is not None:
        group[:-1] = (sizes[:-1].cumsum() - sizes[:-1] / 2) * most // (sizes[:-1].sum() + 1)
        group[-1] = most
    kept = np.flatnonzero(np.bincount(group, sizes) >= 15)
    table = np.where(np.isin(group, kept), kept.searchsorted(group), len(kept))
    spans = [np.flatnonzero(table == part)[[0, -1]] for part in range(len(kept))]
    return table[feature.codes], [(int(first), int(last)) for first, last in spans]


def _test(sample: Sample, values: Array, known: Array, extra: Array) -> tuple[float, float, Array]:
    """Whether the rows of `extra` explain `values` beyond those of `known`.

    A score test with a sandwich variance, so unequal spreads and clusters are allowed for.
    Returns the p-value, the share of the variance that is explained, and what is left of `values`.
    """
    weight = sample.weight

    def remove(basis: Array, targets: Array) -> Array:
        weighted = basis * weight
        return np.asarray(
            targets - np.linalg.lstsq(weighted @ basis.T, weighted @ targets.T, 1e-10)[0].T @ basis
        )

    values, extra = remove(known, values), remove(known, extra)
    terms = sample.unit_sums(extra * (weight * values))
    total = terms.sum(1)
    solved, _, rank, _ = np.linalg.lstsq(terms @ terms.T, total, 1e-10)
    left, variance = remove(extra, values), weight @ values**2
    if not (rank and variance and np.abs(extra).max() > 1e-6):
        return 1.0, 0.0, values
    return float(chdtrc(rank, total @ solved)), float(1 - weight @ left**2 / variance), left


def _patterns(sample: Sample, feature: Feature, residuals: Array) -> Iterator[Pattern]:
    part, spans = _parts(feature, PARTS)
    if len(spans) < 2:
        return
    weight, ones = sample.weight, np.ones((1, len(part)))

    def means(values: Array, part: Array, count: int) -> Array:
        return np.asarray(
            np.bincount(part, weight * values)[:count] / np.bincount(part, weight)[:count]
        )

    def extremes(values: Array, spans: list[tuple[int, int]]) -> list[str]:
        return [
            f"{number(values[i])} where {feature.describe(*spans[i])}"
            for i in (values.argmin(), values.argmax())
        ]

    members = (part == np.arange(1, len(spans))[:, None]) * 1.0
    lowest, highest = extremes(means(residuals, part, len(spans)), spans)
    swing = f"actual minus predicted averages {lowest}, but {highest}"
    if feature.values is None:
        p_value, share, left = _test(sample, residuals, ones, members)
        message = f"The bias depends on {feature.name}: {swing}. Give the model this feature."
        yield Pattern("biased", p_value, share / EXPLAINED, message)
    else:
        known = np.isfinite(feature.values)
        line = np.where(known, feature.values, 0.0)
        line = np.where(known, line - line[known].mean(), 0.0) / (line[known].std() or 1)
        p_value, share, _ = _test(sample, residuals, ones, np.array([line, ~known]))
        message = f"The bias changes with {feature.name}: {swing}. Refit, giving it its due weight."
        yield Pattern("biased", p_value, share / EXPLAINED, message)
        bends = np.vstack([members, line.clip(-3, 3) ** 2])
        p_value, share, left = _test(sample, residuals, np.array([ones[0], line, ~known]), bends)
        message = (
            f"The residuals curve with {feature.name}, which accounts for {percent(share)} of "
            f"their variance: {swing}. Add a non-linear term, or use a more flexible model."
        )
        yield Pattern("nonlinear", p_value, share / EXPLAINED, message)

    part, spans = _parts(feature, 4)
    if len(spans) > 1:
        sizes = means(np.abs(left), part, len(spans))
        p_value, share, _ = _test(
            sample, np.abs(left), ones, (part == np.arange(1, len(spans))[:, None]) * 1.0
        )
        lowest, highest = extremes(sizes, spans)
        message = (
            f"Errors are not equally large everywhere: typically {lowest}, but {highest}. One "
            "margin of error will mislead; predict quantiles, or transform the target."
        )
        size = min(sizes.max() / max(sizes.min(), 1e-300) / SPREAD, share / (EXPLAINED / 2))
        yield Pattern("heteroscedastic", p_value, size, message)
