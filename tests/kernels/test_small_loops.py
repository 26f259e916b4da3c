"""The loops that stand in for many small NumPy calls, against those calls."""

from itertools import pairwise

import numpy as np
import pytest
from scipy.special import expit

from scorewell.checks.feature_parts import Parts
from scorewell.checks.sample import BINS, binned
from scorewell.columns.column import Column
from scorewell.columns.logits import sigmoid
from scorewell.inference.jackknife import unit_influences
from scorewell.kernels.copies import copy_tops
from scorewell.kernels.projections import fit_line_then_curve, lagged_products
from scorewell.summaries.errors import Errors, sum_errors
from scorewell.summaries.ordered import order_values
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


@pytest.mark.parametrize("gaps", [0, 0.2])
def test_a_line_and_a_curve_leave_what_least_squares_does(gaps):
    rng = np.random.default_rng(0)
    x, weight = rng.standard_t(3, 400), rng.uniform(0.2, 3, 400)
    values, groups = np.sin(x) + rng.normal(size=400), np.digitize(x, [-1, 0, 1]).astype(np.uint8)
    x[rng.random(400) < gaps] = np.nan
    line = np.nan_to_num((x - np.nanmean(x)) / np.nanstd(x))
    straight = [np.ones(400), line, np.isnan(x)]
    curved = [*straight, np.minimum(line**2, 9), *(groups == np.arange(4)[:, None])]
    rests = []
    for terms in (np.array(straight), np.array(curved)):
        slopes = np.linalg.lstsq((terms * weight**0.5).T, values * weight**0.5)[0]
        rests.append(values - slopes @ terms)
    *squares, left = fit_line_then_curve(values, x, groups, 4, weight, 3.0, 1e-8)
    assert squares == pytest.approx([weight @ rest**2 for rest in rests])
    assert left == pytest.approx(rests[1])


@pytest.mark.parametrize("window", [1, 8])
def test_lagged_products_are_with_the_sum_of_the_values_before(window):
    series = np.random.default_rng(0).normal(5, size=100)
    centred = series - series.mean()
    products = np.array(
        [centred[i] * centred[i - window : i].sum() for i in range(window + 1, 100)]
    )
    expected = products.sum(), products @ products, centred @ centred
    assert lagged_products(series, window) == pytest.approx(expected)


def test_errors_pool_and_leave_out_parts_that_are_far_from_zero_or_empty():
    rng = np.random.default_rng(0)
    truth, edges = 1e9 + rng.normal(size=60), np.array([0, 0, 10, 35, 60])
    pred = truth + rng.normal(size=60)
    units = Errors(*sum_errors(truth, pred, None, edges).T[:, None])
    total = units.pooled(1)
    assert total.scatter.item() == pytest.approx(60 * truth.var())
    assert total.largest.item() == np.abs(truth - pred).max()
    rests = [np.delete(truth, slice(*span)) for span in pairwise(edges)]
    expected = [len(rest) * rest.var() for rest in rests]
    assert total.without_each(units).scatter[0] == pytest.approx(expected)


def test_whole_weights_give_the_quantiles_of_repeated_values():
    rng, shares = np.random.default_rng(0), np.arange(17) / 16
    values, weight = rng.normal(size=16), np.tile([1, 3, 0, 4], 4)
    repeated = values.repeat(weight)
    expected = np.quantile(repeated, shares, method="averaged_inverted_cdf")
    assert order_values(values, weight).quantile(shares) == pytest.approx(expected)
    assert order_values(repeated, None).quantile(shares) == pytest.approx(expected)


@pytest.mark.parametrize("kind", [np.float32, np.float64])
@pytest.mark.parametrize("width", [2, 7, 8, 101])
def test_the_top_score_is_the_first_of_the_highest(width, kind):
    draws = np.random.default_rng(0).normal(size=(200, width))
    tied, signed_zeros, close = draws.round(), draws * 0, 1 + draws * np.finfo(kind).eps
    scores = np.vstack([draws, -np.abs(draws), tied, signed_zeros, close]).astype(kind)
    tops = np.empty(len(scores), np.int32)
    assert copy_tops(scores, tops, 0)
    assert np.array_equal(tops, scores.argmax(1))
    for fault in (np.nan, -np.nan, np.inf, -np.inf):
        scores[3, -1] = fault
        assert not copy_tops(scores, tops, 0)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", [np.float32, np.float64])
def test_the_sigmoid_is_scipys_however_large_the_logit(kind):
    logits = np.append(np.linspace(-60, 60, 70_001), [-1e30, -800, 800, 1e30, np.nan]).astype(kind)
    np.testing.assert_allclose(sigmoid(logits), expit(logits, dtype=np.float64), rtol=1e-15)
