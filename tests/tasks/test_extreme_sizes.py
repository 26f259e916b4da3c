"""Amounts and weights near the limits of floats."""

import numpy as np
import pytest

import scorewell as sw

pytestmark = pytest.mark.filterwarnings("error")

RNG = np.random.default_rng(0)
PRED = RNG.lognormal(1, 0.5, 100)
TRUTH, OTHER, WEIGHT = PRED * RNG.lognormal(0, 0.3, (3, 100))


def in_one_row(size):
    return np.append(size, np.ones(99))


@pytest.mark.parametrize("scale", [1e300, 1e200, 1e-200, in_one_row(1e200)])
def test_amounts_that_cannot_be_squared_are_refused(scale):
    truth, pred, other = TRUTH * scale, PRED * scale, OTHER * scale
    with pytest.raises(sw.InputError, match="too extreme to square"):
        sw.evaluate(truth, pred)
    with pytest.raises(sw.InputError, match="too extreme to square"):
        sw.evaluate(np.column_stack([TRUTH, truth]), np.column_stack([PRED, pred]))
    with pytest.raises(sw.InputError, match="too extreme to square"):
        sw.compare(truth, {"a": pred, "b": other})


@pytest.mark.parametrize("scale", [1e140, 1e-140])
def test_less_extreme_amounts_are_compared_as_in_any_units(scale):
    found = sw.compare(TRUTH * scale, {"a": PRED * scale, "b": OTHER * scale}).models["a"]["rmse"]
    usual = sw.evaluate(TRUTH, PRED)["rmse"]
    assert [found.value / scale, found.low / scale] == pytest.approx([usual.value, usual.low])


@pytest.mark.parametrize("scale", [1e300, 1e-200, in_one_row(1e200)])
def test_weights_can_have_any_size(scale):
    weight = WEIGHT * scale
    found = sw.compare(TRUTH, {"a": PRED, "b": OTHER}, sample_weight=weight).models["a"]["mae"]
    assert found.value == pytest.approx(np.average(abs(TRUTH - PRED), weights=weight))


def test_weights_that_cannot_be_added_are_refused():
    with pytest.raises(sw.InputError, match="too large to add up"):
        sw.evaluate(TRUTH, PRED, sample_weight=WEIGHT / WEIGHT.max() * 1e308)


@pytest.mark.parametrize("pred", [np.full(100, 1e-310), (PRED - 3) * 1e-310])
def test_predictions_may_be_all_but_zero(pred):
    assert sw.evaluate(TRUTH, pred)["mae"].value == pytest.approx(TRUTH.mean())
