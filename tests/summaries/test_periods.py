"""Intervals and tests on rows in time, against simulations with a known truth."""

import numpy as np
import pytest
from scipy.fft import dct
from scipy.signal import lfilter
from scipy.special import expit, ndtr

import scorewell as sw
from scorewell.summaries.serial import Tie, long_run

RUNS = 150


def lingering(rng, rows, correlation=0.9):
    noise = lfilter([(1 - correlation**2) ** 0.5], [1, -correlation], rng.normal(size=rows + 200))
    return noise[200:]


def by_day(rng, rows):
    return 0.7 * rng.normal(size=rows // 20).repeat(20) + 0.51**0.5 * rng.normal(size=rows)


def covered(estimates, truth):
    return np.mean([each.low <= truth <= each.high for each in estimates])


@pytest.mark.parametrize(
    ("noise", "time"), [(lingering, np.arange(600)), (by_day, np.arange(600) // 20)]
)
@pytest.mark.parametrize("metric", ["mae", "accuracy", "roc_auc"])
def test_intervals_hold_where_those_of_independent_rows_do_not(noise, time, metric):
    rng, timed, timeless = np.random.default_rng(0), [], []
    truth = {"mae": (2 / np.pi) ** 0.5, "accuracy": ndtr(0.6), "roc_auc": ndtr(1.2 / 2**0.5)}
    for _ in range(RUNS):
        actual, errors = rng.integers(2, size=600), noise(rng, 600)
        given = {"y_true": actual, "y_score": expit((2 * actual - 1) * (0.6 + errors))}
        if metric == "mae":
            given = {"y_true": actual + 0.5, "y_pred": actual + 0.5 + errors}
        timed.append(sw.evaluate(**given, time=time, metrics=[metric])[metric])
        timeless.append(sw.evaluate(**given, metrics=[metric])[metric])
    assert covered(timeless, truth[metric]) < 0.75
    assert covered(timed, truth[metric]) >= 0.89


def test_clusters_and_time_both_count():
    rng, found = np.random.default_rng(0), {"both": [], "time": [], "cluster": []}
    day, user = np.divmod(np.arange(1800), 30)
    for _ in range(RUNS):
        errors = rng.normal(size=30)[user] + lingering(rng, 60, 0.4)[day] + rng.normal(size=1800)
        actual, both = rng.normal(size=1800), {"time": day, "cluster": user}
        for name, estimates in found.items():
            options = both if name == "both" else {name: both[name]}
            estimates.append(
                sw.evaluate(actual, actual + errors, **options, metrics="bias")["bias"]
            )
    assert covered(found["both"], 0) >= 0.91
    assert max(covered(found[name], 0) for name in ("time", "cluster")) < 0.9


def test_clusters_that_are_stretches_of_time_are_not_counted_twice():
    rng, ratios, week = np.random.default_rng(0), [], np.arange(1000) // 20
    for _ in range(40):
        actual = rng.normal(size=1000)
        given = {"y_true": actual, "y_pred": actual + by_day(rng, 1000), "cluster": week}
        both, alone = (
            sw.evaluate(**given, time=time, metrics="bias")["bias"] for time in (week, None)
        )
        ratios.append((both.high - both.low) / (alone.high - alone.low))
    assert 1 <= np.mean(ratios) < 1.15


@pytest.mark.parametrize("rows_a_time", [1, 10])
def test_time_costs_independent_rows_little(rows_a_time):
    rng, ratios = np.random.default_rng(0), []
    for _ in range(60):
        actual = rng.integers(2, size=500)
        score = expit(2 * actual - 1 + rng.normal(size=500))
        timed, timeless = (
            sw.evaluate(actual, y_score=score, time=time).metrics.values()
            for time in (np.arange(500) // rows_a_time, None)
        )
        ratios.append(
            [(a.high - a.low) / (b.high - b.low) for a, b in zip(timed, timeless, strict=True)]
        )
    assert np.mean(ratios, 0).max() <= 1.1


def test_the_order_of_the_rows_does_not_matter():
    rng = np.random.default_rng(0)
    actual, time, order = rng.normal(size=600), np.arange(600) // 20, rng.permutation(600)
    predicted = actual + by_day(rng, 600)
    first, second = (
        sw.evaluate(actual[o], predicted[o], time=time[o]) for o in (order, np.sort(order))
    )
    for name in first:
        assert (first[name].low, first[name].high) == pytest.approx(
            (second[name].low, second[name].high)
        )


def test_the_variance_is_that_of_the_slowest_cosine_terms():
    series = lingering(np.random.default_rng(0), 400)
    series -= series.mean()
    variance, _, terms = long_run(series[None, :, None], Tie.NONE)
    slowest = dct(series, norm="ortho")[1 : 1 + int(terms[0])]
    assert 3 <= terms[0] <= 10
    assert variance[0] == pytest.approx(400 * np.mean(slowest**2))


@pytest.mark.parametrize("times", [1, 3])
def test_a_few_times_keep_their_intervals_and_get_a_note(times):
    rng = np.random.default_rng(1)
    actual = rng.normal(size=300)
    result = sw.evaluate(actual, actual + rng.normal(size=300), time=np.arange(300) % times)
    assert result["mae"].low < (2 / np.pi) ** 0.5 < result["mae"].high
    assert any("fewer than 5 different times" in note for note in result.notes)


def test_too_few_clusters_in_time_give_no_interval():
    actual = np.random.default_rng(0).normal(size=300)
    result = sw.evaluate(actual, actual / 2, time=np.arange(300), cluster=np.arange(300) % 3)
    assert result["mae"].method == "no interval: there are fewer than 5 clusters"
