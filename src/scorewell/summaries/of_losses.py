"""The summary of any loss that is computed row by row."""

from dataclasses import dataclass

import numpy as np

from scorewell.aliases import Array
from scorewell.summaries.base import BAD_ERROR, Summaries, SumsByUnit
from scorewell.summaries.batch import Batch
from scorewell.summaries.losses import Loss, Losses, base_rate_losses, row_losses, sum_losses
from scorewell.summaries.of_classes import COUNTS, class_weights, unseen_weights


@dataclass(frozen=True)
class LossSums(SumsByUnit[Losses]):
    reads = "losses"
    unseen_row = 0.35
    every_row_differs = True

    loss: Loss
    per: Loss | None = None
    """What the losses are a share of, if not the number of rows."""
    of_log_odds: Loss | None = None
    """The same loss from `Rows.log_odds`, if it is more exact that way."""
    of_bad_error: float = BAD_ERROR
    """For amounts: how many times the mean loss a failed row's is."""

    def build(self, batch: Batch) -> Losses:
        rows = batch.rows
        given = batch.task.loss_input(rows)
        loss = self.loss
        if self.of_log_odds and rows.log_odds is not None:
            loss, given = self.of_log_odds, rows.log_odds
        sums = sum_losses(loss, rows.truth, given, rows.weight, batch.layout.edges)
        if self.per is not None:
            whole = sum_losses(self.per, rows.truth, given, rows.weight, batch.layout.edges)
            sums = Losses(whole.total, sums.total)
        return Losses._make(map(batch.by_unit, sums))

    def with_unseen_rows(self, summaries: Summaries, flawless: Array) -> Losses | None:
        """A confident mistake on a row of each class."""
        mistakes = summaries.task.confident_mistakes()
        if mistakes is None:
            return None
        return self._with_rows(summaries, mistakes, flawless)

    def with_extreme_rows(self, summaries: Summaries) -> Losses:
        """A mistake at the square of a confident one's odds; for amounts, a large loss and none."""
        mistakes = summaries.task.confident_mistakes()
        if mistakes is not None:
            surer = mistakes**2 / (mistakes**2 + (1 - mistakes) ** 2)
            return self._with_rows(summaries, surer, np.zeros(summaries.layout.groups, bool))
        total: Losses = summaries.total(self)
        return total.with_row_of_mean_times((self.of_bad_error, 0), summaries.layout.sizes.sum(1))

    def _with_rows(self, summaries: Summaries, mistakes: Array, flawless: Array) -> Losses:
        total: Losses = summaries.total(self)
        weights = unseen_weights(summaries, flawless)
        codes = np.arange(len(mistakes))
        losses = row_losses(self.loss, codes, mistakes)
        added = weights if self.per is None else weights * row_losses(self.per, codes, mistakes)
        return Losses(total.weight[:, None] + added, total.total[:, None] + weights * losses)

    def base_rate_units(self, model: Summaries) -> Losses:
        return self._of_classes(model, model[COUNTS].actual)

    def of_base_rates(self, model: Summaries) -> Losses:
        return self._of_classes(model, class_weights(model)[:, None]).pooled(1)

    def _of_classes(self, model: Summaries, actual: Array) -> Losses:
        positive_only = model.task.scores_per_row == 1
        by_class = base_rate_losses(self.loss, class_weights(model), positive_only)
        return Losses(actual.sum(-1), np.einsum("guk,gk->gu", actual, by_class))
