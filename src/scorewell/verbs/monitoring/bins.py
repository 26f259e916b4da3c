"""The bins that the reference fixes for a column, and histograms in them."""

import zlib
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from scorewell.aliases import Array, Label
from scorewell.columns.column import Column
from scorewell.columns.labels import Labels, distinct, look_up
from scorewell.kernels.counts import bin_counts, code_counts
from scorewell.summaries.segments import reduce_segments
from scorewell.verbs.monitoring.selection import Selection
from scorewell.wording import between

# These are judgements. benchmarks/alarms.py checks the alerts that result.
QUANTILE_BINS = 32
"""Each holds about 3% of the reference, which is finer than the smallest drift that matters."""
QUANTILE_SAMPLE = 100_000
"""The most values that are sorted to place the bins."""
MOST_CODES, ROWS_FOR_EACH_CODE = 30, 10
"""Whole numbers with this few values, which recur this often, may be codes."""
CEILING_DAYS, BEYOND_CEILING = 8, 0.05
"""A highest value that this many days reach is a limit, as 100% is. A value is then new if it is
above that by this part of the range."""
COMMON_CATEGORIES, KNOWN_CATEGORIES = 100, 500
"""The commonest categories get a bin each, and the next share one. The rest count as new."""
MOST_SHOWN = 20
"""The values of a column that nobody named are kept and shown only if it has no more."""
SINGLE_PRECISION = 2.0**-22
"""A cut is moved up by this part of itself, so that a value keeps its bin as a float32."""
BELOW_ZERO = 1e-300
"""A cut this far below zero leaves zero a bin of its own."""


@dataclass(frozen=True)
class Histogram:
    """Names for the parts of an array whose last axis has the bins, `missing` and `total`."""

    packed: Array

    @property
    def bins(self) -> Array:
        return self.packed[..., :-2]

    @property
    def missing(self) -> Array:
        return self.packed[..., -2]

    @property
    def total(self) -> Array:
        """For numbers: their sum."""
        return self.packed[..., -1]

    @cached_property
    def present(self) -> Array:
        return np.asarray(self.bins.sum(axis=-1))


@dataclass(frozen=True)
class Bins:
    """Numbers have a bin up to each of the `cuts`, and one above them.

    Categories have a bin for each common one, then one for the rare and one for the new.
    """

    cuts: Array | None = None
    codes: bool = False
    """Whether the numbers are so few and whole that each has its own bin."""
    categories: list[Label] | None = None
    """From the commonest. If they are `private`, these are only their checksums."""
    private: bool = False

    @property
    def count(self) -> int:
        if self.cuts is not None:
            return len(self.cuts) + 1
        return min(len(self.categories or ()), COMMON_CATEGORIES) + 2

    @staticmethod
    def of(column: Column, named: bool, times: Array | None) -> "Bins":
        """The reference decides whether the column holds numbers or categories."""
        values = column.flat().settled().values
        if not isinstance(values, Labels) and values.dtype.kind != "b":
            return _of_numbers(values, times)
        labels = column.labels()
        commonest = np.argsort(-labels.sizes(), kind="stable")[:KNOWN_CATEGORIES]
        private = not named and len(labels.classes) > MOST_SHOWN
        known = [labels.classes[code] for code in commonest]
        known = [each if isinstance(each, int | float) else str(each) for each in known]
        return Bins(categories=list(map(_checksum, known)) if private else known, private=private)

    def values(self, column: Column) -> Array:
        """What `histograms` takes: numbers, with NaN for a gap; or each category's bin."""
        if self.categories is None:
            return numbers_or_gaps(column)
        labels, rare = column.flat().labels(), self.count - 2
        bin_of = {label: min(place, rare) for place, label in enumerate(self.categories)}
        keys = map(_checksum, labels.classes) if self.private else labels.classes
        places = [bin_of.get(key, bin_of.get(str(key), rare + 1)) for key in keys]
        return look_up([*places, self.count], labels.codes)

    def histograms(self, values: Array, selection: Selection, weight: Array | None) -> Histogram:
        """One for each run. Any `weight` is that of the picked rows."""
        values, width = selection.pick(values), self.count + 2
        if weight is not None:
            return self._weighted(values, selection, weight)
        if self.cuts is not None:
            return count_bins(values, selection.edges, self.cuts)
        return Histogram(reduce_segments(code_counts, (width,), selection.edges, (values,)))

    def _weighted(self, values: Array, selection: Selection, weight: Array) -> Histogram:
        runs, count, width = selection.runs(), len(selection.sizes), self.count + 2
        places, finite = values, np.isfinite(values)
        if self.cuts is not None:
            places = np.where(finite, self.cuts.searchsorted(values), self.count)
        packed = np.bincount(runs * width + places, weight, count * width).reshape(count, width)
        packed = packed.astype(np.float64)
        packed[:, -1] = np.bincount(runs, np.where(finite, values, 0) * weight, count)
        return Histogram(packed)

    def names(self) -> list[str]:
        """Each bin in words."""
        if self.cuts is None:
            common = (self.categories or [])[:COMMON_CATEGORIES]
            hidden = (f"category {rank}" for rank in range(1, len(common) + 1))
            return [*(hidden if self.private else map(str, common)), "rare values", "new values"]
        if self.codes:
            names = [
                f"new, under {cut + 0.5:.0f}" if cut % 1 else f"{cut:.0f}" for cut in self.cuts
            ]
            return [*names, f"new, over {names[-1]}"]
        return [between(low, high) for low, high in self.ranges()]

    def ranges(self) -> list[tuple[float | None, float | None]]:
        """For amounts: each bin's limits, as they were before `above` moved them."""
        if self.cuts is None or self.codes:
            return []
        cuts = np.where(self.cuts <= -BELOW_ZERO * 2, self.cuts, self.cuts.clip(0))
        unmoved = cuts / (1 + SINGLE_PRECISION * np.sign(cuts))
        return list(pairwise([None, *(float(f"{cut:.14g}") for cut in unmoved), None]))


def count_bins(values: Array, edges: Array, cuts: Array) -> Histogram:
    """A histogram for each segment between `edges`: a bin up to each cut, and one above them."""

    def reduce(edges: Array, values: Array, out: Array) -> None:
        bin_counts(edges, values, cuts, out)

    return Histogram(reduce_segments(reduce, (len(cuts) + 3,), edges, (values,)))


def above(cuts: Array) -> Array:
    """The distinct cuts, each just above the value that it was."""
    return np.unique(cuts + SINGLE_PRECISION * np.abs(cuts))


def _of_numbers(numbers: Array, times: Array | None) -> Bins:
    """Quantiles, between bins for values that are far beyond the reference's, as in other units."""
    finite = numbers[np.isfinite(numbers)]
    if not len(finite):
        return Bins(np.zeros(1))
    sample = np.sort(finite[:: 1 + len(finite) // QUANTILE_SAMPLE]).astype(np.float64)
    values = distinct(sample)
    few = len(values) <= min(MOST_CODES, max(1, len(sample) / ROWS_FOR_EACH_CODE))
    if few and not (values % 1).any() and np.abs(values).max() < 2**20:
        after_a_gap = values[np.diff(values, prepend=-np.inf) > 1]
        return Bins(np.union1d(values, after_a_gap - 0.5), codes=True)
    lowest, highest = float(finite.min()), float(finite.max())
    span = highest - lowest or 1e-3 * abs(highest)
    inner = sample[np.arange(1, QUANTILE_BINS) * (len(sample) - 1) // QUANTILE_BINS]
    far = [lowest - span, highest + span]
    if lowest >= 0 and lowest - span < 0 < sample[-1]:
        far = [-BELOW_ZERO, 0, sample[sample.searchsorted(0, "right")] / 4, highest + span]
    if times is not None and not few and _on_many_days(times[numbers == highest]):
        far[-1] = highest + BEYOND_CEILING * span
    inner = values[:-1] if few else inner[inner < highest]
    return Bins(above(np.concatenate([inner, far])))


def _on_many_days(times: Array) -> bool:
    days = times.astype("datetime64[D]") if times.dtype.kind == "M" else times
    return len(days) >= CEILING_DAYS and len(np.unique(days)) >= CEILING_DAYS


def _checksum(label: object) -> int:
    return zlib.crc32(str(label).encode(errors="backslashreplace"))


def numbers_or_gaps(column: Column) -> Array:
    """The column as numbers. In production a stray word is a fault to report, like a gap."""
    column = column.flat().settled()
    labels = column.values
    if not isinstance(labels, Labels):
        return column.numbers()
    # A missing label has the code -1, which picks the NaN at the end.
    number_of_code = np.array([*map(_number_or_nan, labels.classes), np.nan])
    return np.asarray(number_of_code[labels.codes])


def _number_or_nan(label: Label) -> float:
    try:
        return float(label)
    except (TypeError, ValueError):
        return np.nan
