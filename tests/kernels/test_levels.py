import numpy as np
import pytest

import scorewell as sw
from scorewell.kernels.units import _levels
from scorewell.summaries.ordered import spaced
from scorewell.summaries.ranking import rank_scores

DRAWS = {
    "crowded at one": lambda rng: 1 / (1 + np.exp(-rng.normal(8, 9, 3000))),
    "signed": lambda rng: np.append(rng.normal(size=3000), [-1e30, 1e30, 0.0, -0.0]),
    "tied": lambda rng: rng.integers(3, size=3000) / 2,
    "constant": lambda rng: np.zeros(3000),
}


@pytest.mark.parametrize("kind", [np.float32, np.float64])
@pytest.mark.parametrize("draw", DRAWS)
def test_thinned_curves_and_their_levels_agree_with_plain_searches(draw, kind):
    rng = np.random.default_rng(0)
    scores = DRAWS[draw](rng).astype(kind)
    truth = (rng.random(len(scores)) < 0.2).astype(np.int8)
    ranking = rank_scores(truth, 1, scores, None)
    thresholds, tp, fp = ranking.curve(200)
    assert np.array_equal(thresholds, np.union1d(*(spaced(side.values, 100) for side in ranking)))
    reached = scores >= thresholds[:, None]
    assert np.array_equal([tp, fp], [reached[:, truth == code].sum(1) for code in (1, 0)])
    assert np.array_equal(_levels(scores, thresholds), reached.sum(0) - 1)


def test_rankings_summed_together_have_the_intervals_that_each_has_alone():
    """With so many rows and labels, the work is cut up along both."""
    rng = np.random.default_rng(0)
    for rows in (30_000, 70_000):
        truth = (rng.random((rows, 3)) < [0.02, 0.3, 0.6]).astype(int)
        scores = rng.normal(size=truth.shape) + truth
        options = {"task": "multilabel", "metrics": ["roc_auc"], "logits": True}
        given = sw.evaluate(truth, y_score=scores, **options)
        for place, label in enumerate(given.per_class):
            alone = sw.evaluate(truth[:, place], y_score=scores[:, place], logits=True)["roc_auc"]
            together = label.metrics["roc_auc"]
            assert (together.low, together.high) == pytest.approx((alone.low, alone.high))
