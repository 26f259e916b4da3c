"""The two ways in which a slice of amounts can be weak: it is noisier, or its total is off."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from scorewell.aliases import Array
from scorewell.checks.curves import capped
from scorewell.checks.slices import WORSE, RowErrors
from scorewell.checks.spread import Spread
from scorewell.columns.rows import Rows
from scorewell.results.diagnosis import WeakSlice
from scorewell.wording import number


def kinds_of_error(rows: Rows) -> list[RowErrors]:
    """A slice that is priced too high has small errors, so skewed amounts need both kinds."""
    spread, ones = Spread(rows), np.ones(len(rows))
    if not spread.shows_shape:
        return []
    sizes = capped(np.abs(spread.residuals) / spread.size(rows), spread.informative)
    noise = Noise(rows, sizes, np.zeros(len(rows)), ones)
    if not spread.skewed:
        return [noise]
    return [Totals(rows, *spread.actual_and_due, 1 / spread.deviation), noise]


@dataclass(frozen=True)
class Noise(RowErrors):
    """Each error as a multiple of the usual one at its prediction."""

    def measured(self, weak: WeakSlice, inside: Array) -> WeakSlice:
        truth, pred = self.rows.truth, self.rows.task.loss_input(self.rows)
        return replace(
            weak, actual=self.mean(truth, inside), predicted=self.mean(pred, inside), expected=None
        )

    def row_error(self) -> Array:
        return np.asarray(np.abs(self.rows.residuals()))

    def message(self, weak: WeakSlice, inside: Array, figures: str) -> str:
        elsewhere = self.mean(self.rows.task.loss_input(self.rows), ~inside)
        return (
            f"Errors are larger where {weak.name} than in other rows with like predictions. "
            f"{figures}, at a mean prediction of {number(weak.predicted)} against "
            f"{number(elsewhere)}."
        )


@dataclass(frozen=True)
class Totals(Noise):
    """The true amounts, and the predictions brought to their total. Either can be the larger."""

    either_way = True

    def facing(self, here: Array) -> Self:
        if self.mean(self.excess, here) >= 0:
            return self
        return replace(self, seen=self.expected, expected=self.seen)

    def matters(self, here: Array, rest: Array) -> bool:
        return bool(here @ self.seen >= WORSE * (here @ self.expected))

    def measured(self, weak: WeakSlice, inside: Array) -> WeakSlice:
        rest = super().measured(weak, ~inside)
        own = super().measured(weak, inside)
        return replace(own, actual_elsewhere=rest.actual, predicted_elsewhere=rest.predicted)

    def message(self, weak: WeakSlice, inside: Array, figures: str) -> str:
        truth, pred = self.rows.truth, self.rows.task.loss_input(self.rows)
        actual, predicted = self.mean(truth, ~inside), self.mean(pred, ~inside)
        too_low = self.mean(truth, inside) * predicted > actual * self.mean(pred, inside)
        side = "low" if too_low else "high"
        return (
            f"Predictions are too {side} where {weak.name}, beside those of other rows. The "
            f"true values there average {number(weak.actual)} for {number(weak.predicted)} "
            f"predicted, against {number(actual)} for {number(predicted)} elsewhere."
        )
