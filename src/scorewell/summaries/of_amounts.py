"""Summaries of the errors in predicted amounts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from scorewell.aliases import Array
from scorewell.columns.rows import Rows
from scorewell.kernels.sums import weight_below
from scorewell.kernels.threads import parallel_map
from scorewell.summaries.base import BAD_ERROR, Reduction, Sorted, Summaries, Summary, SumsByUnit
from scorewell.summaries.batch import Batch
from scorewell.summaries.errors import Errors, sum_errors
from scorewell.summaries.losses import Losses
from scorewell.summaries.ordered import Ordered, order_values
from scorewell.summaries.runs import Sides
from scorewell.summaries.selection import Selection, for_quantiles


class ErrorSums(SumsByUnit[Errors]):
    def build(self, batch: Batch) -> Errors:
        rows = batch.rows
        assert rows.pred is not None
        fields = sum_errors(rows.truth, rows.pred, rows.weight, batch.layout.edges)
        return Errors(*batch.by_unit(fields).transpose(2, 0, 1))

    def of_constant(self, model: Errors, sampled: Errors, constant: Array) -> Errors:
        """Squared and signed errors follow from the true values' moments; only sizes do not."""
        shift = model.origin - constant[:, None]
        signed = model.offsets + model.weight * shift
        sizes, weight = sampled.under + sampled.over, sampled.weight.sum()
        mean_size, scale = sizes.sum() / weight, model.weight.sum() / weight
        sizes = mean_size * model.weight + scale * (sizes - mean_size * sampled.weight)
        return model._replace(
            under=(sizes + signed) / 2,
            over=(sizes - signed) / 2,
            squares=model.offset_squares + shift * (model.offsets + signed),
            largest=sampled.largest,
        )

    def leave_one_out(self, summaries: Summaries) -> Errors:
        total: Errors = summaries.total(self)
        return total.without_each(summaries[self])

    def with_extreme_rows(self, summaries: Summaries) -> Errors:
        """A row that is far too low, one that is exact, and one that is far too high."""
        total = Errors._make(field[:, None] for field in summaries.total(self))
        weight = total.weight / total.rows
        residual = BAD_ERROR * np.sqrt(total.squares / total.weight) * np.array([1, 0, -1])
        return total._replace(
            rows=total.rows + 1,
            weight=total.weight + weight,
            under=total.under + weight * np.maximum(residual, 0),
            over=total.over + weight * np.maximum(-residual, 0),
            squares=total.squares + weight * residual**2,
            offsets=total.offsets + total.offsets / total.rows,
            offset_squares=total.offset_squares + total.offset_squares / total.rows,
        )


class SharedErrorSums(ErrorSums):
    """Of the rows that the baseline predicts too."""

    def build(self, batch: Batch) -> Errors:
        return super().build(batch.shared_with_reference())


ERRORS = ErrorSums()
SHARED_ERRORS = SharedErrorSums()


class BothErrors(NamedTuple):
    model: Errors
    baseline: Errors


class RelativeErrors(Summary):
    """The model's errors beside those of the baseline for absolute errors, on the same rows."""

    pairs_with_baseline = False
    relative = True

    @property
    def reductions(self) -> Sequence[Reduction[Any]]:
        return (SHARED_ERRORS,)

    def total(self, summaries: Summaries) -> BothErrors:
        return BothErrors(summaries.total(SHARED_ERRORS), self._baseline(summaries).total(ERRORS))

    def leave_one_out(self, summaries: Summaries) -> BothErrors:
        baseline = self._baseline(summaries).leave_one_out(ERRORS)
        return BothErrors(summaries.leave_one_out(SHARED_ERRORS), baseline)

    def with_extreme_rows(self, summaries: Summaries) -> BothErrors:
        """The model's extreme rows, on which the baseline does as it usually does."""
        _, baseline = self.total(summaries)
        usual = Errors._make(field[:, None] for field in baseline)
        return BothErrors(SHARED_ERRORS.with_extreme_rows(summaries), usual)

    def _baseline(self, summaries: Summaries) -> Summaries:
        return summaries.task.baseline(summaries, summaries.task.row_error_metric)


RELATIVE_ERRORS = RelativeErrors()


@dataclass(frozen=True)
class _InOrder:
    """Sorts one value of each row."""

    values: Callable[[Rows, slice | Array], Array]

    def __call__(self, rows: Rows) -> list[Sides]:
        return [[order_values(self.values(rows, slice(None)), rows.weight)]]

    def for_quantiles(self, rows: Rows) -> Ordered | Selection:
        return for_quantiles(partial(self.values, rows), len(rows), rows.weight)


def _residuals(rows: Rows, which: slice | Array) -> Array:
    assert rows.pred is not None
    return np.subtract(rows.truth[which], rows.pred[which])


def _error_sizes(rows: Rows, which: slice | Array) -> Array:
    residuals = _residuals(rows, which)
    return np.abs(residuals, out=residuals)


def _true_values(rows: Rows, which: slice | Array) -> Array:
    return rows.truth[which].copy()


SORTED_ERROR_SIZES = Sorted(_InOrder(_error_sizes))
SORTED_RESIDUALS = Sorted(_InOrder(_residuals))
SORTED_TRUTHS = Sorted(_InOrder(_true_values))


class Quantiles(NamedTuple):
    """Some values of each group, in order as far as their quantiles need."""

    groups: list[Ordered | Selection]

    @staticmethod
    def of(summaries: Summaries, reduction: Sorted) -> "Quantiles":
        """Batches are sorted so that they can be merged. Rows in memory need not be."""
        batch, order = summaries.in_memory, reduction.function
        if batch is None:
            return Quantiles([series.sides[0] for (series,) in summaries[reduction]])
        assert isinstance(order, _InOrder)
        return batch.once(order, lambda: Quantiles(parallel_map(order.for_quantiles, batch.groups)))

    def quantile(self, share: float | Array) -> Array:
        shares = share.tolist() if isinstance(share, np.ndarray) else [share] * len(self.groups)
        pairs = zip(self.groups, shares, strict=True)
        return np.array([group.quantile(own) if group.weight else np.nan for group, own in pairs])


class ErrorSizes(Summary):
    """The absolute residuals in order, for their quantiles."""

    pairs_with_baseline = False
    smooth = False

    @property
    def reductions(self) -> Sequence[Reduction[Any]]:
        return (SORTED_ERROR_SIZES,)

    def total(self, summaries: Summaries) -> Quantiles:
        return Quantiles.of(summaries, SORTED_ERROR_SIZES)


ERROR_SIZES = ErrorSizes()


class BelowMedian(SumsByUnit[Losses]):
    """The weight of the errors that are smaller than their group's median. A tie counts half."""

    needs = (SORTED_ERROR_SIZES,)

    def builder(self, whole: Summaries) -> Callable[[Batch], Losses]:
        return partial(_below, whole.total(ERROR_SIZES).quantile(0.5))


def _below(limits: Array, batch: Batch) -> Losses:
    rows, layout = batch.rows, batch.layout
    assert rows.pred is not None
    sums = np.empty((2, len(layout.edges) - 1))
    weight_below(
        layout.edges, rows.truth, rows.pred, rows.weight, limits.repeat(layout.units), sums
    )
    return Losses(batch.by_unit(sums[0]), batch.by_unit(sums[1]))


BELOW_MEDIAN = BelowMedian()
