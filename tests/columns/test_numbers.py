"""Quick passes over numbers must agree with NumPy, wherever the odd value lies."""

import numpy as np
import pytest

from scorewell.columns.column import Column
from scorewell.columns.labels import HEAD, encode
from scorewell.kernels.threads import CHUNK

ROWS = CHUNK + 10
PLACES = (0, HEAD, ROWS - 1)


@pytest.mark.parametrize("odd", [3, 127, 128, 257, -1, -255, 2**32 + 1, 0.5, 1e30, np.nan])
def test_one_odd_label_keeps_its_value(odd):
    for place in PLACES:
        values = (np.arange(ROWS) % 3).astype(type(odd))
        values[place] = odd
        labels = encode(values, "y_true")
        np.testing.assert_array_equal(np.array([*labels.classes, np.nan])[labels.codes], values)
        _, sizes = np.unique(values[~np.isnan(values)], return_counts=True)
        np.testing.assert_array_equal(labels.sizes(), sizes)


@pytest.mark.parametrize("odd", [1.0, 2.0, -1.0, 0.5, -0.5, 256.0, np.nan, np.inf])
@pytest.mark.parametrize("layout", [np.ascontiguousarray, np.asfortranarray, np.fliplr])
def test_one_odd_value_in_a_matrix_is_seen(odd, layout):
    for place in PLACES:
        values = layout(np.random.default_rng(0).integers(2, size=(ROWS, 2)).astype(float))
        values[place, 1] = odd
        column = Column("y_true", values)
        assert column.has_fractions() == (abs(odd) == 0.5)
        np.testing.assert_array_equal(column.marks(), values if odd == 1 else None)
