import numpy as np
import pytest

from scorewell.columns.labels import Labels, encode


@pytest.mark.parametrize("kind", [np.int8, np.int32])
@pytest.mark.parametrize("classes", [1, 5, 40])
def test_sizes_leave_out_the_missing(classes, kind):
    codes = np.random.default_rng(0).integers(-1, classes, 5000).astype(kind)
    sizes = Labels(codes, list(range(classes)), complete=False).sizes()
    assert sizes.tolist() == np.bincount(codes + 1)[1:].tolist()


@pytest.mark.parametrize(
    ("low", "high", "kind"),
    [(1, 5, float), (-100, 26, np.int8), (-100, 100, np.int8), (200, 255, np.uint8)],
)
def test_a_run_of_whole_numbers_is_coded_from_zero(low, high, kind):
    values = np.arange(low, high + 1)[::-1].astype(kind)
    codes, classes, _ = encode(values, "y_true")
    assert classes == list(range(low, high + 1))
    assert codes.tolist() == list(range(high - low, -1, -1))
