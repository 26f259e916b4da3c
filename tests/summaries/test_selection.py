"""Quantiles that are selected are those that sorting gives."""

import numpy as np
import pytest

import scorewell as sw
from scorewell.summaries import batch, selection
from scorewell.summaries.ordered import order_values
from scorewell.summaries.selection import Selection

ROWS = 6000
SHARES = np.array([0, 0.001, 0.02, 0.25, 0.5, 0.5001, 0.975, 1])
KINDS = {
    "normal": lambda rng: rng.normal(size=ROWS),
    "far from zero": lambda rng: 1e9 + rng.normal(size=ROWS),
    "long tails": lambda rng: rng.standard_cauchy(ROWS) ** 3,
    "mostly zero": lambda rng: rng.exponential(size=ROWS) * (rng.random(ROWS) < 0.1),
    "two halves": lambda rng: np.arange(ROWS) % 2.0,
    "constant": lambda rng: np.full(ROWS, 3.0),
    "huge": lambda rng: rng.uniform(-1, 1, ROWS) * 8e307,
    "tiny": lambda rng: rng.normal(size=ROWS) * 1e-305,
}
WEIGHTS = {
    "none": lambda rng: None,
    "equal": lambda rng: np.full(ROWS, 0.1),
    "some zero": lambda rng: rng.integers(0, 3, ROWS),
    "uneven": lambda rng: rng.lognormal(0, 2, ROWS),
}


@pytest.mark.parametrize("weights", WEIGHTS)
@pytest.mark.parametrize("kind", KINDS)
def test_it_answers_as_a_sort_does(kind, weights):
    rng = np.random.default_rng(0)
    values, weight = KINDS[kind](rng), WEIGHTS[weights](rng)
    selected = Selection(lambda rows: values[rows].copy(), ROWS, weight)
    ordered = order_values(values.copy(), weight)
    assert selected.finite
    assert selected.quantile(SHARES).tolist() == ordered.quantile(SHARES).tolist()
    assert np.isnan(selected.quantile(np.nan))
    if weights != "some zero":
        for value in ordered.quantile(SHARES):
            assert selected.next_above(value) == ordered.next_above(value)


@pytest.mark.parametrize("count", [1, ROWS // 2, ROWS])
@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
def test_it_sees_a_value_that_is_not_finite(bad, count):
    values = np.random.default_rng(0).normal(size=ROWS)
    values[-count:] = bad
    assert not Selection(lambda rows: values[rows].copy(), ROWS, None).finite


@pytest.mark.parametrize("shape", [(ROWS,), (ROWS, 2)])
@pytest.mark.parametrize("decimals", [0, 9])
def test_the_short_cuts_for_many_rows_change_no_figure(monkeypatch, shape, decimals):
    rng = np.random.default_rng(0)
    pred = rng.normal(20, 4, shape).round(decimals) + 0.5
    truth = pred + rng.standard_t(3, shape).round(decimals)
    options = {"by": rng.integers(0, 2, ROWS), "sample_weight": rng.integers(1, 4, ROWS)}
    plain = sw.evaluate(truth, pred, **options)
    monkeypatch.setattr(selection, "FEWEST_ROWS", 100)
    monkeypatch.setattr(batch, "CHUNK", 100)
    assert sw.evaluate(truth, pred, **options).to_dict() == plain.to_dict()
