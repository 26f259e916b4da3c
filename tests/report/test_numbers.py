import pytest

from scorewell.results.values import Estimate
from scorewell.wording import number


@pytest.mark.parametrize(
    ("estimate", "text"),
    [
        (Estimate(0.011, 0.0003, 0.023), "0.0110 [0.0003, 0.0230]"),
        (Estimate(-0.011, -0.023, -0.0003), "-0.0110 [-0.0230, -0.0003]"),
        (Estimate(0.011, -0.0003, 0.023), "0.011 [0.000, 0.023]"),
    ],
)
def test_an_interval_seems_to_hold_zero_only_if_it_does(estimate, text):
    assert str(estimate) == text


def test_zero_is_short_and_the_square_of_millions_has_no_exponent():
    assert number(0, like=0.002) == "0"
    assert number(3.5e12) == "3,500,000,000,000"
