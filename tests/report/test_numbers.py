import pytest

import scorewell as sw
from scorewell.results.values import Estimate
from scorewell.wording import edge, number, read_back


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
    assert number(1 - 1e-15) == "1.000"
    assert number(3.5e12) == "3.50 trillion"


@pytest.mark.parametrize(
    ("estimate", "text"),
    [
        (Estimate(3.04e15, 9.1e14, 1.93e16), "3.0 quadrillion [0.9 quadrillion, 19.3 quadrillion]"),
        (Estimate(3.0512e9, 3.051e9, 3.0514e9), "3.0512 billion [3.0510 billion, 3.0514 billion]"),
        (Estimate(2e9 + 5, 2e9 + 1, 2e9 + 9), "2,000,000,005 [2,000,000,001, 2,000,000,009]"),
        (Estimate(1e9, 2e6, 2e9), "1.000 billion [0.002 billion, 2.000 billion]"),
    ],
)
def test_large_amounts_are_short_but_tell_the_ends_apart(estimate, text):
    assert str(estimate) == text


def test_an_edge_is_grouped_and_never_rounded():
    edges = [2019, 0.25, 44_700_000, 5e13, 1700000000.38]
    written = ["2019", "0.25", "44,700,000", "50 trillion", "1,700,000,000.38"]
    assert list(map(edge, edges)) == written
    assert list(map(read_back, written)) == edges


def test_a_margin_and_a_scale_in_the_millions_have_no_exponent():
    amounts = {"old": [1e6, 5e6, 7e6], "new": [2e6, 4e6, 8e6]}
    gated = sw.compare([2e6, 4e6, 9e6], amounts, task="regression", champion="old", margin=2e6)
    assert gated.requirements[0].text.endswith("by over 2,000,000")
    assert sw.evaluate(grade=[0, 250_000, 900_000]).notes[0].endswith("from 0 to 1,000,000.")
