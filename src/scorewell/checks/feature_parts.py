"""A feature cut into a few parts, and what the errors come to in each."""

from typing import NamedTuple

import numpy as np

from scorewell.aliases import Array
from scorewell.checks.sample import Feature, Sample
from scorewell.kernels.bins import join_bins
from scorewell.kernels.projections import means_within
from scorewell.results.diagnosis import Measure
from scorewell.wording import number

FEWEST_IN_A_PART = 15


class Parts(NamedTuple):
    """A feature cut coarsely. Parts with few rows join a last, unnamed one."""

    feature: Feature
    of_row: Array
    spans: Array
    """Each named part's lowest and highest code."""

    @staticmethod
    def of(feature: Feature, most: int) -> "Parts":
        most = 0 if feature.edges is None else most  # Categories have no neighbours.
        return Parts(feature, *join_bins(feature.codes, feature.sizes, most, FEWEST_IN_A_PART))

    def indicators(self) -> Array:
        """A row of booleans for each named part but the first."""
        return np.asarray(self.of_row == np.arange(1, len(self.spans), dtype=np.uint8)[:, None])

    def means(self, values: Array, weight: Array) -> Array:
        return means_within(values, self.of_row, len(self.spans), weight)

    def predicted(self, sample: Sample) -> Array:
        return self.means(sample.rows.task.loss_input(sample.rows), sample.weight)

    def measured(self, measure: Measure, sample: Sample) -> Array:
        """The figures that a message quotes, and that its chart shows."""
        if measure == "size":
            return self.means(np.abs(sample.rows.residuals()), sample.weight)
        actual, predicted = self.means(sample.rows.truth, sample.weight), self.predicted(sample)
        return np.asarray(actual / predicted if measure == "ratio" else actual - predicted)

    def contrast(self, means: Array) -> str:
        lowest, highest = (
            f"{number(means[part])} where {self.feature.describe(*self.spans[part])}"
            for part in (means.argmin(), means.argmax())
        )
        return f"{lowest}, but {highest}"
