"""Summaries of rows that each have any number of labels, as matrices with a column for each."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from scorewell.aliases import Array
from scorewell.kernels.counts import matching_rows
from scorewell.summaries.base import Reduction, Summaries, Summary, Summed, SumsByUnit, Value
from scorewell.summaries.batch import Batch
from scorewell.summaries.counts import Counts
from scorewell.summaries.of_classes import CELLS, COUNTS, WEIGHT_SQUARES, BaseRates, class_weights
from scorewell.summaries.of_scores import CONTRIBUTIONS, RANKED_SCORES, RANKS, RankSums
from scorewell.summaries.ranking import Ranks
from scorewell.summaries.segments import Layout, reduce_segments

if TYPE_CHECKING:
    from scorewell.tasks.base import Task


def total_weights(summaries: Summaries) -> Array:
    """The weight of all the rows, with the axes (group, 1)."""
    return np.asarray(np.sum(summaries.total(COUNTS), 0)[:, :1])


def label_shares(summaries: Summaries) -> Array:
    """By group and label, the share of the rows that have it."""
    return np.asarray(class_weights(summaries) / np.maximum(total_weights(summaries), 1e-300))


def _row_squares(batch: Batch) -> Array:
    weight, edges = batch.rows.weight, batch.layout.group_edges
    return np.diff(edges if weight is None else np.append(0, np.cumsum(weight**2))[edges])


ROW_SQUARES = Summed(_row_squares)
"""By group, the sum of the squares of the rows' weights."""


def _typical_weights(summaries: Summaries, flawless: Array) -> Array:
    """Of a row that was not seen, as in `unseen_weights` but whatever its labels."""
    total = np.maximum(total_weights(summaries)[:, 0], 1e-300)
    squares = summaries[ROW_SQUARES]
    if summaries.sampling.clustered:
        units = sum(cell[..., 0] for cell in summaries[COUNTS])
        squares = np.where(flawless, np.square(units).sum(1), squares)
    return np.asarray(squares / total)[:, None]


class LabelCounts(Summary):
    """`COUNTS`, where a row that was not seen may be wrong in several labels at once."""

    unseen_row = COUNTS.unseen_row

    @property
    def reductions(self) -> Sequence[Reduction[Any]]:
        return (COUNTS,)

    def total(self, summaries: Summaries) -> Any:
        return summaries.total(COUNTS)

    def leave_one_out(self, summaries: Summaries) -> Any:
        return summaries.leave_one_out(COUNTS)

    def with_unseen_rows(self, summaries: Summaries, flawless: Array) -> Counts:
        """Also a row with the usual number of labels: all of them found, or all mistaken."""
        total: Counts = summaries.total(COUNTS)
        more = label_shares(summaries) * _typical_weights(summaries, flawless)
        right = total._replace(tp=total.tp + more)
        wrong = total._replace(fp=total.fp + more, fn=total.fn + more)
        by_cell = zip(COUNTS.with_unseen_rows(summaries, flawless), right, wrong, strict=True)
        return Counts._make(np.hstack([each, np.stack(two, 1)]) for each, *two in by_cell)


class WholeRows(SumsByUnit[Counts]):
    """The rows that have every label right are `tp`, and the others `fn`."""

    unseen_row = COUNTS.unseen_row

    def build(self, batch: Batch) -> Counts:
        rows = batch.rows
        columns = (rows.truth, rows.pred, rows.weight)
        right, wrong = reduce_segments(matching_rows, (2,), batch.layout.edges, columns).T
        none = np.zeros(len(right))
        return Counts._make(map(batch.by_unit, (right, none, wrong, none)))

    def with_unseen_rows(self, summaries: Summaries, flawless: Array) -> Counts:
        tp, fp, fn, tn = (cell[:, None] for cell in summaries.total(self))
        more = _typical_weights(summaries, flawless) * [1, 0]
        return Counts(tp + more, fp, fn + more[:, ::-1], tn)


class LabelRanks(RankSums):
    """`RANKS`, where a row may be a positive of several rankings."""

    def total(self, summaries: Summaries) -> Any:
        return summaries.total(RANKS)

    def leverage(self, summaries: Summaries) -> Array | None:
        """A unit that is the whole of one rare label still counts in full for the others."""
        return None

    def of_base_rates(self, model: Summaries) -> Ranks:
        counts: Counts = model.total(COUNTS)
        positives, negatives = counts.actual, counts.fp + counts.tn
        precision = positives * label_shares(model)
        return Ranks(positives, negatives, positives * negatives / 2, precision)


LABEL_COUNTS = LabelCounts()
WHOLE_ROWS = WholeRows()
LABEL_RANKS = LabelRanks()


class SameLabels(BaseRates):
    """A model that gives all the rows of a group the labels that are marked in `answers`."""

    def __init__(self, model: Summaries, answers: Array) -> None:
        super().__init__(model)
        counts, given = model[COUNTS], answers[:, None]
        having, lacking = counts.actual, counts.fp + counts.tn
        cells = (having * given, lacking * given, having * ~given, lacking * ~given)
        self._known[COUNTS] = Counts(*cells)

    def total(self, summary: Summary) -> object:
        return Summaries.total(self, summary)


class LabelsAsGroups(Summaries):
    """One group's rows with each label as a group of its own, in a `task` of two classes."""

    def __init__(self, model: Summaries, task: "Task") -> None:
        super().__init__(task, model.sampling)
        cells = Counts._make(np.ascontiguousarray(cell[0].T) for cell in model[COUNTS])
        squares = model[WEIGHT_SQUARES][0]
        sizes = np.tile(model.layout.sizes[0], len(squares))
        self._layout = Layout(np.append(0, sizes.cumsum()), len(squares))
        self._known |= {
            CELLS: cells,
            COUNTS: cells.both_classes(),
            WEIGHT_SQUARES: np.column_stack([model[ROW_SQUARES][0] - squares, squares]),
        }
        self._model = model

    @property
    def layout(self) -> Layout:
        return self._layout

    def _reduce(self, reduction: Reduction[Value]) -> Value:
        """For those of scores, whose first axes are (group, ranking)."""
        assert reduction in (RANKED_SCORES, CONTRIBUTIONS)
        whole: Any = self._model[reduction]
        swapped = [[each] for each in whole[0]] if isinstance(whole, list) else whole.swapaxes(0, 1)
        return cast(Value, swapped)
