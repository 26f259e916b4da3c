"""The loops that stand in for many small NumPy calls, against those calls."""

import numpy as np
import pytest

from scorewell.checks.residuals import Parts
from scorewell.checks.sample import BINS, binned
from scorewell.columns.column import Column
from scorewell.inference.jackknife import unit_influences
from scorewell.summaries.sampling import Sampling


@pytest.mark.parametrize("scale", [1e-7, 0.3, 1, 250, 1e9])
@pytest.mark.parametrize("zeros", [0, 0.5, 0.96])
def test_edges_are_rounded_quantiles(scale, zeros):
    rng = np.random.default_rng(0)
    values = scale * rng.normal(size=1000) * (rng.random(1000) >= zeros)
    edges = np.unique(np.quantile(values, np.arange(1, BINS) / BINS, method="lower"))
    gap = np.diff(edges).min() if len(edges) > 1 else np.ptp(values)
    expected = np.unique(edges.round(int(-np.floor(np.log10(gap / 4)))))
    assert binned(Column("x", values)).edges.tolist() == expected.tolist()


def test_bins_are_joined_evenly_and_few_gaps_get_no_name():
    values = np.append(np.arange(160) // 10, [np.nan] * 3)
    parts = Parts.of(binned(Column("x", values)), 4)
    assert parts.spans.tolist() == [[0, 3], [4, 7], [8, 11], [12, 15]]
    assert np.bincount(parts.of_row).tolist() == [40, 40, 40, 40, 3]


def test_categories_are_never_joined_unless_they_are_small():
    values = np.repeat(["a", "b", "c", "d", "e"], [50, 40, 20, 9, 8])
    parts = Parts.of(binned(Column("x", values)), 2)
    assert np.bincount(parts.of_row).tolist() == [50, 40, 20, 17]
    assert len(parts.spans) == 3


def test_the_jackknife_of_a_mean_gives_its_usual_variance_beside_empty_units():
    values = np.random.default_rng(0).lognormal(size=30)
    without = np.append((values.sum() - values) / 29, [np.nan, 7.0])
    influence = unit_influences(values.mean(keepdims=True), without[None], np.arange(32)[None] < 30)
    variation = Sampling().variation(influence, np.array([30]))
    assert variation.variance.item() == pytest.approx(values.var(ddof=1) / 30)
    assert variation.skew.item() == pytest.approx((influence**3).sum() / (influence**2).sum())
    assert not influence[0, 30:].any()
