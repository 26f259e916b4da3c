"""Summaries of how scores rank."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from scorewell.aliases import Array
from scorewell.columns.logits import sigmoid
from scorewell.columns.rows import Rows
from scorewell.kernels.threads import map_columns, parallel_map
from scorewell.summaries.base import Reduction, Sorted, Summaries, Summary, without_each
from scorewell.summaries.batch import Batch
from scorewell.summaries.of_classes import COUNTS, class_weights, unseen_weights
from scorewell.summaries.ranking import Contributions, Ranking, Ranks, rank_scores
from scorewell.summaries.runs import Sides

FEWEST_LEVELS = 256
"""Rows of nearly the same score share a level, and so an influence. There is one for each unit."""


def _rank(rows: Rows) -> list[Sides]:
    scores, (marks, codes) = rows.by_ranking, rows.marks

    def ranking(place: int) -> Sides:
        return rank_scores(marks[place % len(marks)], codes[place], scores[place], rows.weight)

    return map_columns(ranking, range(len(scores)), len(rows))


RANKED_SCORES = Sorted(_rank)


def rankings(summaries: Summaries, group: int = 0) -> list[Ranking]:
    """The ranking of the positive class, or of every class in turn."""
    exact = exact_rankings(summaries, group)
    if not summaries.task.from_logits:
        return exact

    def of_probabilities() -> list[Ranking]:
        return [Ranking._make(s._replace(values=sigmoid(s.values)) for s in each) for each in exact]

    return summaries.once((rankings, group), of_probabilities)


def exact_rankings(summaries: Summaries, group: int = 0) -> list[Ranking]:
    """The same of `Rows.ranked`, which may be log odds."""
    by_class = summaries[RANKED_SCORES][group]
    return summaries.once((Ranking, group), lambda: [Ranking(*each.sides) for each in by_class])


class RowContributions(Reduction[Array]):
    """What each unit's rows add to `Ranks`, with the axes (group, ranking, field, unit)."""

    needs = (RANKED_SCORES,)

    def builder(self, whole: Summaries) -> Callable[[Batch], Array]:
        levels = max(FEWEST_LEVELS, whole.layout.units + 1)
        rows = np.diff(whole.layout.group_edges)

        def table(group: int) -> Contributions:
            return Contributions.of(exact_rankings(whole, group), levels, rows[group])

        return partial(_contributions, parallel_map(table, range(len(rows))))


def _contributions(tables: list[Contributions], batch: Batch) -> Array:
    units, count = batch.layout.units, len(tables[0].starts) - 1
    sums = np.zeros((len(tables), count, len(Ranks._fields), units))

    def of_group(group: int) -> None:
        edges = batch.layout.edges[group * units :][: units + 1]
        tables[group].unit_sums(batch.groups[group], edges - edges[0], sums[group])

    parallel_map(of_group, range(len(tables)))
    return sums


CONTRIBUTIONS = RowContributions()


class RankSums(Summary):
    """What the areas under the curves need, with a last axis of rankings."""

    reads = "scores"
    unseen_row = 0.25
    pairs_with_baseline = False

    @property
    def reductions(self) -> Sequence[Reduction[Any]]:
        return RANKED_SCORES, CONTRIBUTIONS

    def total(self, summaries: Summaries) -> Ranks:
        by_group = parallel_map(
            lambda group: [series.ranks() for series in group], summaries[RANKED_SCORES]
        )
        return Ranks(*np.moveaxis(np.array(by_group), -1, 0))

    def leave_one_out(self, summaries: Summaries) -> Ranks:
        total: Ranks = summaries.total(self)
        units = Ranks(*summaries[CONTRIBUTIONS].transpose(2, 0, 3, 1))
        # A pair within one unit is counted at both its rows. Such pairs are taken to be typical.
        rate = total.misordered / np.maximum(total.positives * total.negatives, 1e-300)
        counted_twice = rate[:, None] * units.positives * units.negatives
        return without_each(total, units._replace(misordered=units.misordered - counted_twice))

    def leverage(self, summaries: Summaries) -> Array | None:
        """Each unit's share of its class. With it, the jackknife of an AUC is DeLong's variance."""
        actual = summaries[COUNTS].actual
        shares = actual / np.maximum(actual.sum(1, keepdims=True), 1e-300)
        return np.asarray(np.minimum(shares.max(-1), 1))

    def with_unseen_rows(self, summaries: Summaries, flawless: Array) -> Ranks:
        """A row of the smallest class, or a negative, with the top or the bottom score."""
        total: Ranks = summaries.total(self)
        positives, negatives = total.positives, total.negatives
        count, weights = positives.shape[1], unseen_weights(summaries, flawless)
        smallest = np.arange(count) == np.where(positives > 0, positives, np.inf).argmin(1)[:, None]
        own_weight = weights[:, -count:]
        positive, zero = own_weight * smallest, np.zeros(positives.shape)
        # With a ranking for each class, a negative row is already some other ranking's positive.
        negative = weights[:, :1] * smallest if count == 1 else zero
        # A negative at the top costs the positive of rank r about its precision squared, over r.
        precision = np.nan_to_num(total.precision / positives)
        lost = negative * precision**2 * np.log1p(positives / own_weight)
        lowest_precision = positives / (positives + negatives)
        additions = (
            Ranks(positive, zero, zero, positive),
            Ranks(positive, zero, positive * negatives, positive * lowest_precision),
            Ranks(zero, negative, negative * positives, -lost),
            Ranks(zero, negative, zero, zero),
        )
        by_field = zip(total, *additions, strict=True)
        return Ranks._make(field[:, None] + np.stack(more, 1) for field, *more in by_field)

    def of_base_rates(self, model: Summaries) -> Ranks:
        """Every score is tied."""
        weights = class_weights(model)
        total = np.maximum(weights.sum(-1, keepdims=True), 1e-300)
        positives = weights[:, -model.task.scores_per_row :]
        negatives = total - positives
        return Ranks(positives, negatives, positives * negatives / 2, positives**2 / total)


RANKS = RankSums()
