"""Summaries of the confusion counts where a ranking is cut."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from scorewell.aliases import Array
from scorewell.columns.rows import Rows
from scorewell.kernels.threads import SMALL_CHUNK, chunks, parallel_map
from scorewell.kernels.units import find_periods, tally
from scorewell.summaries.base import Reduction, Summaries, Summary, SumsByUnit
from scorewell.summaries.batch import Batch
from scorewell.summaries.counts import Counts
from scorewell.summaries.cuts import Cuts, Depths, counts_of, gap_landmark, widest_gap
from scorewell.summaries.losses import Losses
from scorewell.summaries.of_classes import CELLS, COUNTS, class_weights, unseen_weights
from scorewell.summaries.of_scores import RANKED_SCORES, exact_rankings
from scorewell.summaries.ranking import Ranking
from scorewell.summaries.runs import Landmark


def levels_of(rows: Rows, starts: Array) -> Array:
    """For each row, the place of the last of the ascending `starts` that its score reaches."""
    score, levels = rows.score, np.zeros(len(rows), np.int32)
    assert score is not None

    def find(part: slice) -> None:
        find_periods(score[part].astype(np.float64), starts, levels[part])

    parallel_map(find, chunks(len(rows), SMALL_CHUNK))
    return levels


def flagged_by_unit(cuts: Cuts, rows: Rows, sizes: Array, units: Array) -> Array:
    """The weight by (cut, class, unit). The rows come in runs of these `sizes`, in these `units`.

    A last cut is added, which flags every row.
    """
    just_above = np.nextafter(cuts.score[cuts.part < 1], np.inf)
    starts = np.unique([-np.inf, *cuts.score, *just_above])
    table = np.zeros((len(starts), 2, units.max() + 1))
    row_units = units.astype(np.int32).repeat(sizes)
    tally(levels_of(rows, starts), rows.truth, row_units, rows.weight, table)
    flagged = np.where(
        starts == cuts.score[:, None], cuts.part[:, None], starts > cuts.score[:, None]
    )
    return np.tensordot(np.vstack([flagged, np.ones(len(starts))]), table, 1)


def as_counts(flagged: Array, every: Array) -> Counts:
    """From weights whose last axes are (class, unit)."""
    cleared = every - flagged
    return Counts(flagged[:, 1], flagged[:, 0], cleared[:, 1], cleared[:, 0])


def _counts_by_group(cuts: Cuts, batch: Batch) -> Array:
    units, by_group = np.arange(batch.layout.units), []
    for group, (rows, sizes) in enumerate(zip(batch.groups, batch.layout.sizes, strict=True)):
        own = Cuts._make(field[group : group + 1] for field in cuts)
        ranked = replace(rows, score=rows.ranked)
        by_group.append(flagged_by_unit(own, ranked, sizes, units))
    return np.stack(by_group, 1)


class AtCut(Reduction[Array], Summary):
    """The positive class's confusion counts, where each group's own ranking is cut."""

    needs = (RANKED_SCORES,)
    reads = "scores"
    unseen_row = CELLS.unseen_row
    pairs_with_baseline = False

    def cut(self, ranking: Ranking, rows: int) -> Cuts:
        raise NotImplementedError

    @property
    def reductions(self) -> Sequence[Reduction[Any]]:
        return RANKED_SCORES, self

    def cuts(self, summaries: Summaries) -> Cuts:
        """One for each group."""

        def compute() -> Cuts:
            sizes = enumerate(np.diff(summaries.layout.group_edges).tolist())
            return Cuts.joined([self.cut(exact_rankings(summaries, i)[0], n) for i, n in sizes])

        return summaries.once((Cuts, self), compute)

    def builder(self, whole: Summaries) -> Callable[[Batch], Array]:
        return partial(_counts_by_group, self.cuts(whole))

    def total(self, summaries: Summaries) -> Counts:
        return self.cuts(summaries).counts()

    def leave_one_out(self, summaries: Summaries) -> Counts:
        return self.cuts(summaries).without(as_counts(*summaries[self]))

    def with_unseen_rows(self, summaries: Summaries, flawless: Array) -> Counts:
        return self.cuts(summaries).with_extreme_rows(unseen_weights(summaries, flawless))


@dataclass(frozen=True)
class AtDepth(AtCut):
    depth: Depths

    @property
    def landmarks(self) -> Sequence[Landmark]:
        return (self.depth.landmark,)

    def cut(self, ranking: Ranking, rows: int) -> Cuts:
        return self.depth.cuts(ranking, rows)

    def of_base_rates(self, model: Summaries) -> Counts:
        """Every score is tied, so the same part of each row is flagged."""
        (negatives, positives), shares = class_weights(model).T, self.cuts(model).share
        return counts_of(negatives, positives, np.where(shares > 1, np.nan, shares))


class AtWidestGap(AtCut):
    @property
    def landmarks(self) -> Sequence[Landmark]:
        return (gap_landmark,)

    def cut(self, ranking: Ranking, rows: int) -> Cuts:
        return widest_gap(ranking)

    def of_base_rates(self, model: Summaries) -> Counts:
        negatives, positives = class_weights(model).T
        return counts_of(negatives, positives, np.ones(1))


def harm_of_false_alarm(summaries: Summaries) -> float:
    """In true positives. To act from some risk up is to say that its odds are the exchange rate."""
    threshold = summaries.task.threshold
    assert threshold is not None
    return threshold / (1 - threshold)


class Benefits(SumsByUnit[Losses]):
    """The true positives, less the harm of the false ones."""

    unseen_row = CELLS.unseen_row
    trivial = "the better of treating all and treating none"

    def build(self, batch: Batch) -> Losses:
        return self._of(batch[CELLS], batch)

    def with_unseen_rows(self, summaries: Summaries, flawless: Array) -> Losses:
        total: Losses = summaries.total(self)
        weights = unseen_weights(summaries, flawless)[:, [1, 0, 1, 0]]
        worth = np.array([1, -harm_of_false_alarm(summaries), 0, 0])
        return Losses(total.weight[:, None] + weights, total.total[:, None] + weights * worth)

    def base_rate_units(self, model: Summaries) -> Losses:
        actual = model[COUNTS].actual
        of_all = self._of(counts_of(actual[..., 0], actual[..., 1], np.ones(1)), model)
        return Losses(of_all.weight, of_all.total * (of_all.total.sum(1, keepdims=True) > 0))

    def _of(self, cells: Counts, summaries: Summaries) -> Losses:
        return Losses(sum(cells), cells.tp - harm_of_false_alarm(summaries) * cells.fp)
