"""The short cuts for few, sorted and weighted rows give scikit-learn's answers."""

import numpy as np
import pytest
import sklearn.metrics

import scorewell.metrics
from scorewell import InputError
from scorewell.summaries.ordered import order_values

AREAS = ["roc_auc_score", "average_precision_score"]
ROWS = 300
SCORES = {
    "either sign": lambda rng: rng.normal(size=ROWS),
    "ties": lambda rng: rng.normal(size=ROWS).round(),  # With zeros of both signs.
    "constant": lambda rng: np.ones(ROWS),
    "a few differ in the last bits": lambda rng: (
        rng.integers(1, 99, ROWS) * (1 + rng.integers(0, 4, ROWS) * 2.0**-52)
    ),
    "all differ in the last bits": lambda rng: 1 + rng.integers(0, 200, ROWS) * 2.0**-52,
    "huge whole numbers": lambda rng: 2**60 + rng.integers(0, 50, ROWS),
}


@pytest.mark.parametrize("name", AREAS)
@pytest.mark.parametrize("kind", SCORES)
def test_any_order_of_rows_gives_the_same_area(kind, name):
    rng = np.random.default_rng(0)
    score, truth = SCORES[kind](rng), rng.integers(0, 2, ROWS)
    places = np.unique(score, return_inverse=True)[1]
    upwards = score.argsort()
    for weight in (None, rng.random(ROWS) * (rng.random(ROWS) < 0.8)):
        expected = getattr(sklearn.metrics, name)(truth, places, sample_weight=weight)
        for rows in (np.arange(ROWS), upwards, upwards[::-1], np.roll(upwards, 1)):
            weights = None if weight is None else weight[rows]
            area = getattr(scorewell.metrics, name)(truth[rows], score[rows], sample_weight=weights)
            assert area == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("kind", SCORES)
def test_weights_follow_their_values_into_order(kind):
    rng = np.random.default_rng(1)
    values, weight = SCORES[kind](rng), rng.integers(1, 9, ROWS)
    keys = np.unique(values)
    ordered = order_values(values.copy(), weight)
    found = ordered.above[ordered.values.searchsorted(keys)]
    assert found.tolist() == [weight[values >= key].sum() for key in keys]


@pytest.mark.parametrize("name", AREAS)
@pytest.mark.parametrize("place", [0, 2, 4])
@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
def test_a_fault_anywhere_in_sorted_rows_is_refused(bad, place, name):
    for faulty in range(3):
        columns = np.array([[0, 1, 0, 1, 1], [1, 2, 3, 4, 5], [1, 1, 1, 1, 1]], float)
        columns[faulty, place] = bad
        with pytest.raises(InputError, match=f"row {place}"):
            getattr(scorewell.metrics, name)(*columns[:2], sample_weight=columns[2])
