"""Which patterns in the residuals are findings, and the figures for their charts."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from scorewell.checks.base import About, Check, Evidence
from scorewell.checks.feature_parts import Parts
from scorewell.checks.patterns import Pattern, Patterns, patterns_of
from scorewell.checks.sample import Sample, sample_of
from scorewell.checks.spread import spread_of
from scorewell.results.diagnosis import Measure, Trend

BIAS_CODE = "biased"
TREND_POINTS = 600
"""Rows kept for the chart of a pattern."""


def bias_level(evidence: Evidence) -> float:
    """Half of the check's level is for a bias overall, and half for shifts in it."""
    return evidence.level(BIAS_CODE) / 2


def _largest_clear(patterns: Sequence[Pattern | None], level: float) -> Pattern | None:
    tested = [pattern for pattern in patterns if pattern]
    clear = [each for each in tested if each.p_value < level / len(tested) and each.size >= 1]
    return max(clear, key=lambda pattern: pattern.size, default=None)


def _reported(evidence: Evidence) -> Patterns:
    """Of each kind, the one that is a finding."""
    found = patterns_of(evidence)
    return Patterns(
        _largest_clear([each.shift for each in found], bias_level(evidence)),
        _largest_clear([each.curve for each in found], evidence.level(NONLINEAR.code)),
        _largest_clear([each.spread for each in found], evidence.level(HETEROSCEDASTIC.code)),
    )


def _said(pattern: Pattern | None) -> Iterator[About]:
    if pattern and pattern.parts:
        yield About(pattern.parts.feature.name, pattern.message())


def shifts(evidence: Evidence) -> Iterator[About]:
    """A message if the bias changes with the prediction or a feature."""
    return _said(evidence.once(_reported).shift)


def _nonlinear(evidence: Evidence) -> Iterator[About]:
    return _said(evidence.once(_reported).curve)


def _heteroscedastic(evidence: Evidence, grows: bool) -> Iterator[About]:
    if evidence.once(spread_of).grows == grows:
        yield from _said(evidence.once(_reported).spread)


def trends_of(evidence: Evidence) -> list[Trend]:
    """What the findings' charts need. A shift and a curve along one feature share a chart."""
    sample = evidence.once(sample_of)
    found = {
        (each.parts.feature.name, each.measure): each.parts
        for each in evidence.once(_reported)
        if each and each.parts
    }
    return [_trend(measure, sample, parts, evidence.seed) for (_, measure), parts in found.items()]


def _trend(measure: Measure, sample: Sample, parts: Parts, seed: int) -> Trend:
    feature, values = parts.feature, parts.measured(measure, sample)
    names = [feature.describe(*span) for span in parts.spans.tolist()]
    trend = Trend(feature.name, measure, names, values.tolist())
    if feature.values is None:
        return trend
    centres = parts.means(feature.values, sample.weight)
    if not np.isfinite(centres).all():  # A part of missing values has no place on an axis.
        return trend
    if measure == "ratio":  # One row's ratio says nothing, as most are zero or far off.
        return replace(trend, centres=centres.tolist())
    count = len(sample.rows)
    some = np.random.default_rng(seed).choice(count, min(count, TREND_POINTS), replace=False)
    some = some[np.isfinite(feature.values[some])]
    at, residuals = feature.values[some].tolist(), sample.rows.take(some).residuals().tolist()
    return replace(trend, centres=centres.tolist(), at=at, residuals=residuals)


NONLINEAR = Check(
    "nonlinear", "warning", "The errors follow a curve", _nonlinear, 10, shown_in=("residuals",)
)
HETEROSCEDASTIC = Check(
    "heteroscedastic",
    "warning",
    "The errors vary in size",
    partial(_heteroscedastic, grows=False),
    10,
    shown_in=("sizes", "residuals"),
    metrics=("mae",),
    closing="Use it if that is good enough, but give each prediction its own margin of error.",
)
GROWING_SPREAD = replace(
    HETEROSCEDASTIC, severity="note", run=partial(_heteroscedastic, grows=True), closing=""
)
"""Where errors grow with the amounts, it is no fault: the best model has it too."""
