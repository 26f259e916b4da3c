"""All the summaries of some rows, each built when it is first needed."""

from dataclasses import replace
from functools import cached_property
from math import frexp
from typing import Any, Literal, NamedTuple

import numpy as np

from scorewell.aliases import Array
from scorewell.columns.rows import Rows
from scorewell.kernels.threads import parallel_map
from scorewell.summaries.counts import Counts, count_classes, count_pairs
from scorewell.summaries.errors import Errors, sum_errors
from scorewell.summaries.losses import Loss, Losses, row_losses, sum_losses
from scorewell.summaries.ordered import Ordered, order_values
from scorewell.summaries.ranking import Ranking, Ranks, rank_scores, unit_sums
from scorewell.summaries.segments import Layout
from scorewell.summaries.units import arrange, bucket_count

Kind = Literal["cells", "counts", "errors", "losses", "ranks", "sizes"]
Centre = Literal["mean", "median"]


class Sizes(NamedTuple):
    """The absolute residuals of each group, in order."""

    groups: list[Ordered]

    def quantile(self, share: float | Array) -> Array:
        shares = np.broadcast_to(share, len(self.groups))
        return np.array([g.quantile(s) for g, s in zip(self.groups, shares, strict=True)])


class Summaries:
    """Sums have the leading axes (group, unit); `pooled` leaves only the group."""

    def __init__(self, rows: Rows, layout: Layout, scale: float = 1.0) -> None:
        self.scale = scale
        """The caller's weight that counts as 1 here."""
        self.sample: Summaries | None = None
        """Set when `rows` are only a sample of those that are summarised."""
        self.rows = rows
        self.layout = layout
        self._built: dict[object, Any] = {}
        self._trivial: dict[Centre, Summaries] = {}

    def units(self, kind: Kind, loss: Loss | None = None) -> Any:
        """A summary that adds up over units."""
        if kind == "cells":
            return self.counts.of_class(1)
        if loss is None:
            return getattr(self, kind)
        if loss not in self._built:
            self._built[loss] = self.losses(loss)
        return self._built[loss]

    def pooled(self, kind: Kind, loss: Loss | None = None) -> Any:
        if kind in ("ranks", "sizes"):
            return getattr(self, kind)
        if (kind, loss) not in self._built:
            self._built[kind, loss] = self.units(kind, loss).pooled(1)
        return self._built[kind, loss]

    def without_each(self, kind: Kind, loss: Loss | None = None) -> Any:
        """The summary of each group with each unit left out in turn."""
        if ("without", kind, loss) not in self._built:
            total = self.pooled(kind, loss)
            units: Any = self.unit_ranks if kind == "ranks" else self.units(kind, loss)
            rest = type(total)(*(t[:, None] - part for t, part in zip(total, units, strict=True)))
            if kind == "errors":
                rest = rest._replace(origin=units.origin, largest=units.largest * np.nan)
            self._built["without", kind, loss] = rest
        return self._built["without", kind, loss]

    def __len__(self) -> int:
        return int(self.layout.edges[-1])

    @cached_property
    def matrix(self) -> Array:
        """The confusion matrix of all groups together."""
        rows = self.rows
        assert rows.pred is not None
        return np.asarray(count_pairs(rows.truth, rows.pred, rows.weight, len(rows.classes)))

    @cached_property
    def residuals(self) -> Ordered:
        return order_values(self.rows.residuals(), self.rows.weight)

    @property
    def plain(self) -> bool:
        """Whether the rows are independent and count the same."""
        return self.rows.weight is None and not self.layout.clustered

    @property
    def right(self) -> Array:
        """Which rows are predicted rightly."""
        return np.asarray(self.rows.truth == self.rows.pred)

    @cached_property
    def class_rows(self) -> Array:
        """The number of rows, by group and class."""
        return self._by_class(0)

    @cached_property
    def weight_squares(self) -> Array:
        return self._by_class(2)

    def _by_class(self, power: int) -> Array:
        rows, edges = self.rows, self.layout.group_edges
        if rows.weight is None:
            return np.asarray(self.pooled("counts").actual)
        sums = count_classes(rows.truth, rows.truth, rows.weight**power, len(rows.classes), edges)
        return np.asarray(sums.actual)

    @cached_property
    def row_weights(self) -> Array:
        """The weight of a typical row, by group and class: Kish's, which heavy rows dominate."""
        squares, actual = self.weight_squares, self.pooled("counts").actual
        overall = squares.sum(1, keepdims=True) / actual.sum(1, keepdims=True)
        return np.asarray(np.where(actual > 0, squares / np.maximum(actual, 1e-300), overall))

    def trivial(self, centre: Centre) -> "Summaries":
        """The summaries of a model that gives every row of a group the same answer."""
        if self.rows.classes:
            return self._base_rates
        if centre not in self._trivial:
            values = self.pooled("errors").mean if centre == "mean" else self.medians()
            self._trivial[centre] = self.constant(centre, values)
        return self._trivial[centre]

    @cached_property
    def _base_rates(self) -> "Summaries":
        return _BaseRates(self)

    @cached_property
    def counts(self) -> Counts:
        rows = self.rows
        pred = rows.truth if rows.pred is None else rows.pred  # The classes' weights still count.
        parts = count_classes(rows.truth, pred, rows.weight, len(rows.classes), self.layout.edges)
        return Counts(*map(self._shaped, parts))

    @cached_property
    def errors(self) -> Errors:
        rows = self.rows
        assert rows.pred is not None
        parts = sum_errors(rows.truth, rows.pred, rows.weight, self.layout.edges)
        return Errors(*map(self._shaped, parts.T)).aligned(1)

    def losses(self, loss: Loss) -> Losses:
        rows = self.rows
        pred = rows.score if rows.classes else rows.pred
        assert pred is not None
        parts = sum_losses(loss, rows.truth, pred, rows.weight, self.layout.edges)
        return Losses(*map(self._shaped, parts))

    @cached_property
    def rankings(self) -> list[list[Ranking]]:
        """For each group: the ranking of the positive class, or of every class in turn."""

        def rank(rows: Rows) -> list[Ranking]:
            return [rank_scores(rows.truth, *column, rows.weight) for column in rows.scores()]

        return parallel_map(rank, self.groups)

    @cached_property
    def ranks(self) -> Ranks:
        """With the axes (group, ranking)."""
        ranks = parallel_map(lambda group: [ranking.ranks() for ranking in group], self.rankings)
        return Ranks(*np.moveaxis(np.array(ranks), -1, 0))

    @cached_property
    def contribution_tables(self) -> list[list[tuple[Array, Array]]]:
        levels, sizes = max(256, self.layout.units + 1), np.diff(self.layout.group_edges)
        return parallel_map(
            lambda g: [ranking.contributions(levels, sizes[g]) for ranking in self.rankings[g]],
            range(len(sizes)),
        )

    def contributed(self, tables: list[list[tuple[Array, Array]]]) -> Array:
        """The sums of the rows' contributions, by (group, ranking, unit, field of `Ranks`)."""
        units = self.layout.units

        def sums(group: int) -> list[Array]:
            rows, edges = self.groups[group], self.layout.edges[group * units :][: units + 1]
            return [
                unit_sums(table, rows.truth, code, score, rows.weight, edges - edges[0])
                for table, (code, score) in zip(tables[group], rows.scores(), strict=True)
            ]

        return np.array(parallel_map(sums, range(len(tables))))

    @cached_property
    def unit_ranks(self) -> Ranks:
        """What each unit adds to `ranks`, with the axes (group, unit, ranking)."""
        parts = Ranks(*self.contributed(self.contribution_tables).transpose(3, 0, 2, 1))
        # A pair within one unit is counted at both its rows. Such pairs are taken to be typical.
        total = self.ranks
        rate = total.misordered / np.maximum(total.positives * total.negatives, 1e-300)
        twice = rate[:, None] * parts.positives * parts.negatives
        return parts._replace(misordered=parts.misordered - twice)

    def errors_below(self, limits: Array) -> Losses:
        """The weight of the errors smaller than each group's limit. A tie counts half."""
        rows = self.rows
        sizes = np.abs(rows.residuals())
        each = limits.repeat(np.diff(self.layout.group_edges))
        parts = sum_losses(
            lambda a, b: (1 + np.sign(b - a)) / 2, sizes, each, rows.weight, self.layout.edges
        )
        return Losses(*map(self._shaped, parts))

    @cached_property
    def sizes(self) -> Sizes:
        def order(rows: Rows) -> Ordered:
            residuals = rows.residuals()
            return order_values(np.abs(residuals, out=residuals), rows.weight)

        return Sizes(parallel_map(order, self.groups))

    @cached_property
    def groups(self) -> list[Rows]:
        return [self.rows.take(part) for part in self.layout.group_rows]

    def _shaped(self, segments: Array) -> Array:
        return segments.reshape(self.layout.groups, self.layout.units, *segments.shape[1:])

    def medians(self) -> Array:
        """Of the true values, by group."""
        return np.array([order_values(g.truth.copy(), g.weight).quantile(0.5) for g in self.groups])

    def constant(self, centre: Centre, values: Array) -> "Summaries":
        """The summaries of predicting each group's own value."""
        pred = np.repeat(values, np.diff(self.layout.group_edges))
        return Summaries(replace(self.rows, pred=pred), self.layout)


def summarise(
    rows: Rows,
    clusters: Array | None = None,
    groups: Array | None = None,
    seed: int = 0,
    classes: int = 0,
    units: int = 0,
) -> Summaries:
    """Models given the same `seed` and number of `classes` have their rows in the same units."""
    scale = 1.0
    if rows.weight is not None:
        # Only the ratios of sampling weights matter, so equal weights are no weights.
        equal = rows.weight.min() == (heaviest := float(rows.weight.max()))
        scale = heaviest if equal else 2.0 ** frexp(heaviest)[1]  # Dividing by this is exact.
        rows = replace(rows, weight=None if equal else rows.weight / scale)
    layout, move = arrange(len(rows), classes or len(rows.classes), groups, clusters, seed, units)
    return Summaries(rows.map(move), layout, scale)


def bucketed(rows: Rows, groups: Array | None, group_count: int, keys: Array) -> Summaries:
    """A batch's summaries, in a shape that every batch shares. Equal `keys` share a bucket."""
    units = bucket_count(group_count, len(rows.classes))
    layout, move = arrange(len(rows), 0, groups, keys % units, 0, units, group_count)
    return Summaries(rows.map(move), layout)


class _BaseRates(Summaries):
    """Predicts the commonest class, and scores each class by its share. Needs no pass over rows."""

    def __init__(self, model: Summaries) -> None:
        super().__init__(model.rows, model.layout)
        self.actual = model.counts.actual
        self.totals = self.actual.sum(1)

    @property
    def right(self) -> Array:
        return np.asarray(self.rows.truth == self.totals[0].argmax())

    @cached_property
    def counts(self) -> Counts:
        chosen = np.arange(self.totals.shape[1]) == self.totals.argmax(1)[:, None, None]
        tp, fn = self.actual * chosen, self.actual * ~chosen
        return Counts.from_cells(tp, fn.sum(-1, keepdims=True) * chosen, fn)

    def losses(self, loss: Loss) -> Losses:
        groups, classes = self.totals.shape
        rates = np.repeat(self.totals / self.totals.sum(1, keepdims=True), classes, axis=0)
        codes = np.tile(np.arange(classes), groups)
        table = row_losses(loss, codes, rates[:, 1] if self.rows.task == "binary" else rates)
        table = np.where(self.totals > 0, table.reshape(groups, classes), 0)
        return Losses(self.actual.sum(-1), np.einsum("guk,gk->gu", self.actual, table))

    @cached_property
    def ranks(self) -> Ranks:
        return self._all_tied(self.totals)

    @cached_property
    def unit_ranks(self) -> Ranks:
        rest = self._all_tied(self.totals[:, None] - self.actual)
        return Ranks(*(a[:, None] - b for a, b in zip(self.ranks, rest, strict=True)))

    def _all_tied(self, actual: Array) -> Ranks:
        total = np.maximum(actual.sum(-1, keepdims=True), 1e-300)
        positives = actual[..., 1:] if self.rows.task == "binary" else actual
        negatives = total - positives
        return Ranks(positives, negatives, positives * negatives / 2, positives**2 / total)
