import numpy as np
import pytest
from scipy import stats

from scorewell.inference.gaps import SignedGap, SizeGap
from scorewell.inference.paired import holm_confidences


def random_gap(rng):
    error, down, up, doubt = rng.exponential(size=4) * (rng.random(4) < 0.7) * [1, 1, 1, 0.3]
    gap = SignedGap(rng.normal(0, 4), error, rng.choice([1, 4, 30, np.inf]), down, up, rng.normal())
    return gap.doubted(doubt, 0.0)


def test_limits_exclude_zero_exactly_when_the_p_value_is_small():
    rng, rejected = np.random.default_rng(0), 0
    for _ in range(2000):
        minus, plus = random_gap(rng), random_gap(rng)
        sizes = (abs(plus.value + minus.value) - abs(plus.value - minus.value)) / 2
        confidence = rng.choice([0.5, 0.9, 0.95, 0.999])
        for gap, value in ((minus, minus.value), (SizeGap(minus, plus), sizes)):
            low, high = gap.limits(confidence)
            assert low - 1e-12 <= value <= high + 1e-12
            assert (gap.p_value() < 1 - confidence) == (not low <= 0 <= high)
            rejected += gap.p_value() < 1 - confidence
    assert 1000 < rejected < 3000


def test_with_no_allowance_it_is_the_t_test():
    values = np.random.default_rng(1).normal(0.4, 1, 12)
    gap, expected = SignedGap(values.mean(), stats.sem(values), 11), stats.ttest_1samp(values, 0)
    assert gap.limits(0.9) == pytest.approx(tuple(expected.confidence_interval(0.9)))
    assert gap.p_value() == pytest.approx(expected.pvalue)


@pytest.mark.parametrize("failures", [0, 1, 2, 5, 20])
def test_a_count_of_failed_rows_gets_about_the_exact_poisson_limit(failures):
    low, _ = SignedGap(-failures, failures**0.5, row_down=1, row_up=1).limits(0.95)
    exact = stats.chi2.ppf(0.975, 2 * failures + 2) / 2
    assert 0.99 * exact <= -low <= 1.11 * exact


def test_each_test_gets_the_confidence_of_its_step():
    levels = holm_confidences([0.04, 0.001, 0.03, 0.2], 0.95)
    assert levels == pytest.approx([1 - 0.05 / 3, 1 - 0.05 / 4, 1 - 0.05 / 3, 1 - 0.05 / 3])
    assert holm_confidences([0.04, 0.001], 0.95) == pytest.approx([0.95, 0.975])
