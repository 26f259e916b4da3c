"""Histograms of one column in the reference and in each window. The reference fixes the bins."""

from dataclasses import dataclass, replace

import numpy as np

from scorewell.aliases import Array, Label
from scorewell.columns.column import Column
from scorewell.columns.labels import Labels, look_up
from scorewell.kernels.counts import bin_counts, code_counts
from scorewell.summaries.segments import reduce_segments
from scorewell.verbs.monitoring.windows import Windows

# These three are judgements. benchmarks/alarms.py checks the alerts that result.
QUANTILE_BINS = 32
"""Each holds about 3% of the reference, which is finer than the smallest drift that matters."""
MAX_CATEGORIES = 100
"""The commonest categories get a bin each, and the rest share one."""
QUANTILE_SAMPLE = 100_000
"""The most values that are sorted to place the bins."""

NOT_CONSTANT = -1

# The places that follow the bins, counted from the end of a packed histogram.
_MISSING = -2
_TOTAL_OR_UNSEEN = -1


@dataclass(frozen=True)
class BinCounts:
    """Names for the parts of one histogram, or of an array with a histogram in each row.

    The parts share one array so that windows can be pooled by adding rows. Its last axis holds
    the bins, then `missing`, then `total` for numbers or `unseen` for categories.
    """

    packed: Array
    categorical: bool = False

    @property
    def bins(self) -> Array:
        return self.packed[..., :_MISSING]

    @property
    def common(self) -> Array:
        """For categories: the bins that hold one category each. The last bin pools the rare."""
        return self.bins[..., :-1]

    @property
    def missing(self) -> Array:
        return self.packed[..., _MISSING]

    @property
    def unseen(self) -> Array:
        """For categories: the rows whose category is not in the reference."""
        return self.packed[..., _TOTAL_OR_UNSEEN]

    @property
    def total(self) -> Array:
        """For numbers: their sum."""
        return self.packed[..., _TOTAL_OR_UNSEEN]

    @property
    def binned(self) -> Array:
        """The rows that are in any bin."""
        return np.asarray(self.bins.sum(axis=-1))

    @property
    def present(self) -> Array:
        """The rows that have a value."""
        return self.binned + self.unseen if self.categorical else self.binned


@dataclass(frozen=True)
class Histograms:
    """One column's histogram in the reference, and in each window."""

    name: str
    reference: BinCounts
    windows: BinCounts
    constant_bin: Array
    """For each window, the bin of its only value, or `NOT_CONSTANT`."""
    reference_std: float = 0.0
    categories: list[Label] | None = None
    """The category of each of the `common` bins. None for a column of numbers."""
    category_count: int = 0
    """How many categories the reference has, including the rare ones."""

    def unpack(self, packed: Array) -> BinCounts:
        """Name the parts of an array that is laid out like the windows', such as their sum."""
        return BinCounts(packed, self.windows.categorical)

    @staticmethod
    def joined(parts: list["Histograms"]) -> "Histograms":
        """The windows of all the parts, which share one reference."""
        windows = parts[0].unpack(np.vstack([part.windows.packed for part in parts]))
        constant_bin = np.hstack([part.constant_bin for part in parts])
        return replace(parts[0], windows=windows, constant_bin=constant_bin)


def histograms(reference: Column, current: Column, windows: Windows) -> Histograms:
    """The reference decides whether the column holds numbers or categories."""
    values = reference.flat().settled().values
    if isinstance(values, Labels) or values.dtype.kind == "b":
        return _of_categories(reference.title, reference.labels(), current.labels(), windows)
    return _of_numbers(reference.title, values, _as_numbers(current), windows)


def count_bins(values: Array, edges: Array, cuts: Array) -> BinCounts:
    """A histogram for each segment between `edges`: a bin up to each cut, and one above them."""

    def reduce(edges: Array, values: Array, out: Array) -> None:
        bin_counts(edges, values, cuts, out)

    width = len(cuts) + 3  # The bin above the cuts, `missing` and `total`.
    return BinCounts(reduce_segments(reduce, (width,), edges, (values,)))


def _of_numbers(name: str, reference: Array, current: Array, windows: Windows) -> Histograms:
    finite = reference[np.isfinite(reference)].astype(np.float64)
    cuts = _quantile_cuts(finite)
    if windows.order is not None:
        current = current[windows.order]
    reference_row = count_bins(reference, np.array([0, len(reference)]), cuts).packed[0]
    counts = count_bins(current, windows.edges, cuts)

    constant_bin = np.full(len(counts.bins), NOT_CONSTANT)
    for window in np.flatnonzero(np.count_nonzero(counts.bins, axis=1) == 1):
        values = current[windows.edges[window] : windows.edges[window + 1]]
        if np.ptp(values[np.isfinite(values)].astype(np.float64)) == 0:
            constant_bin[window] = counts.bins[window].argmax()
    std = float(finite.std()) if len(finite) else 0.0
    return Histograms(name, BinCounts(reference_row), counts, constant_bin, reference_std=std)


def _quantile_cuts(values: Array) -> Array:
    """Cuts at evenly spaced quantiles, after one that sets apart anything below the lowest."""
    stride = 1 + len(values) // QUANTILE_SAMPLE
    sample = np.sort(values[::stride])
    if len(sample):
        cuts = np.unique(sample[np.arange(QUANTILE_BINS + 1) * (len(sample) - 1) // QUANTILE_BINS])
    else:
        cuts = np.zeros(1)
    return np.append(np.nextafter(cuts[0], -np.inf), cuts)


def _as_numbers(column: Column) -> Array:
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


def _of_categories(name: str, reference: Labels, current: Labels, windows: Windows) -> Histograms:
    if reference.text and not current.text:
        current = current._replace(classes=list(map(str, current.classes)))
    sizes = reference.sizes()
    commonest_codes = np.argsort(-sizes, kind="stable")[:MAX_CATEGORIES]
    categories = [reference.classes[code] for code in commonest_codes]
    rare_slot = len(categories)
    missing_slot = rare_slot + 1
    unseen_slot = rare_slot + 2
    slot_of_label = dict.fromkeys(reference.classes, rare_slot)
    slot_of_label.update({label: slot for slot, label in enumerate(categories)})

    def count(labels: Labels, edges: Array, order: Array | None) -> Array:
        slot_of_code = [slot_of_label.get(label, unseen_slot) for label in labels.classes]
        codes = labels.codes if order is None else labels.codes[order]
        slots = look_up([*slot_of_code, missing_slot], codes)
        return reduce_segments(code_counts, (unseen_slot + 1,), edges, (slots,))

    reference_row = count(reference, np.array([0, len(reference.codes)]), None)[0]
    # Good and Turing: new rows hold unseen categories about as often as the reference holds
    # categories that occur once. These rows are in a bin too, so `binned` is the reference's size.
    reference_row[unseen_slot] = np.count_nonzero(sizes == 1)
    counts = BinCounts(count(current, windows.edges, windows.order), categorical=True)

    one_common_category = np.count_nonzero(counts.common, axis=1) == 1
    nothing_else = counts.common.sum(axis=1) == counts.present
    constant = one_common_category & nothing_else
    return Histograms(
        name,
        BinCounts(reference_row, categorical=True),
        counts,
        np.where(constant, counts.bins.argmax(axis=1), NOT_CONSTANT),
        categories=categories,
        category_count=len(sizes),
    )
