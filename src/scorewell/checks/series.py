"""How each of several series fares."""

from typing import NamedTuple

import numpy as np

from scorewell.aliases import Array
from scorewell.checks.base import Evidence
from scorewell.checks.sample import sample_of
from scorewell.columns.labels import MISSING
from scorewell.results.diagnosis import SeriesErrors

MOST_SERIES = 12
"""So many are named in a result."""


class BySeries(NamedTuple):
    """Each array has a value for each series. It is NaN where the sample has none."""

    names: list[str]
    codes: Array
    """Each row's place among them. The last is for rows that name no series."""
    rows: Array
    error: Array
    loss: Array
    """The sum of the errors beyond the baseline's, or with none beyond the mean error."""
    baseline_error: Array | None
    bias: Array | None

    @property
    def number(self) -> int:
        return len(self.names) - (not self.rows[-1])

    def weakest(self) -> Array:
        return self._largest(self.loss)

    def furthest_off(self) -> Array:
        assert self.bias is not None
        return self._largest(np.abs(self.bias))

    def _largest(self, values: Array) -> Array:
        order = np.argsort(-values, kind="stable")
        return order[self.rows[order] > 0][:MOST_SERIES]

    def at(self, place: int) -> SeriesErrors:
        def of(values: Array | None) -> float | None:
            return None if values is None or np.isnan(values[place]) else float(values[place])

        rows, error = int(self.rows[place]), float(self.error[place])
        return SeriesErrors(self.names[place], rows, error, of(self.baseline_error), of(self.bias))


def tracks_of(evidence: Evidence) -> dict[str, Array]:
    return evidence.task.tracks(evidence.once(sample_of).rows)


def by_series(evidence: Evidence) -> BySeries | None:
    """None unless there are several."""
    count, sample = len(evidence.series), evidence.once(sample_of)
    series, weight = sample.observations.series, sample.rows.weight
    if count < 2 or series is None or not (tracks := evidence.once(tracks_of)):
        return None
    names, count = [*map(str, evidence.series), "(missing)"], count + 1
    series = np.where(series == MISSING, count - 1, series) if series.min() == MISSING else series
    rows = np.bincount(series, minlength=count)

    def sums(values: Array) -> Array:
        return np.bincount(series, values if weight is None else values * weight, count)

    totals = rows if weight is None else np.bincount(series, weight, count)
    errors, baseline, bias = sums(tracks["error"]), None, None
    with np.errstate(invalid="ignore"):
        error, usual = errors / totals, errors.sum() / totals.sum()
        if "baseline error" in tracks:
            gaps = np.isnan(tracks["baseline error"])
            baseline = sums(np.where(gaps, 0, tracks["baseline error"])) / sums(~gaps)
        if "predicted" in tracks:
            bias = sums(tracks["predicted"] - tracks["actual"]) / totals
    loss = (error - (usual if baseline is None else baseline)) * totals
    return BySeries(names, series, rows, error, loss, baseline, bias)
