"""Metrics that are best at some value, or at none."""

import numpy as np
import pytest

import scorewell as sw

rng = np.random.default_rng(0)
RISK = rng.uniform(0.05, 0.5, 4000)
EVENT = rng.random(4000) < RISK
PRICE = rng.uniform(50, 150, 4000)
CLAIM = rng.gamma(2, PRICE / 2)
INPUTS = [(EVENT, "y_score", RISK), (CLAIM, "y_pred", PRICE)]


@pytest.mark.parametrize(("truth", "role", "right"), INPUTS)
@pytest.mark.parametrize("factor", [0.6, 1.6])
def test_the_model_nearest_the_ideal_wins_and_passes(truth, role, right, factor):
    given = {role: {"off": right * factor, "right": right}, "metric": "observed_expected"}
    result = sw.compare(truth, **given, champion="right", margin=0.1)
    gap = result.difference("off", "right")
    off, near = (abs(truth.sum() / (right * each).sum() - 1) for each in (factor, 1))
    assert gap.value == pytest.approx(off - near)
    assert 0 < gap.low < gap.value < gap.high
    assert (result.winner, result.passed) == ("right", False)
    assert "distance from 1" in result.verdict
    assert sw.compare(truth, **given, champion="off").passed


def test_equal_distances_on_either_side_tie():
    exact = PRICE * CLAIM.sum() / PRICE.sum()
    models = {"low": exact / 1.3, "high": exact / 0.7}
    assert sw.compare(CLAIM, models, metric="observed_expected").winner is None


def test_a_bar_on_a_ratio_is_read_as_written():
    bars = ["observed_expected>=0.9", "observed_expected<=1.4", "observed_expected<=1.1"]
    result = sw.evaluate(CLAIM, PRICE / 1.25, require=bars)
    assert [each.outcome for each in result.requirements] == ["met", "met", "falls-short"]


@pytest.mark.parametrize("metric", ["selection_rate", "observed_expected"])
def test_the_monitor_does_not_take_either_side_for_better(metric):
    table = {"y_true": EVENT, "y_score": RISK}
    with pytest.raises(sw.InputError, match="getting worse"):
        sw.monitor(table, table, metrics=[metric])


def test_a_selection_rate_ranks_nothing():
    with pytest.raises(sw.InputError, match="cannot rank"):
        sw.compare(EVENT, y_score={"a": RISK, "b": RISK * 2}, metric="selection_rate")


@pytest.mark.parametrize("better", [True, np.nan, "one", None])
def test_better_is_a_direction_or_a_number(better):
    with pytest.raises(sw.InputError, match="better="):
        sw.Metric("odd", sum, better=better)
