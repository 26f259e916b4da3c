"""What a metric is."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from math import inf, isfinite, nan
from numbers import Real
from typing import Any, Literal

import numpy as np

from scorewell.aliases import Array, Values
from scorewell.errors import InputError, listing
from scorewell.inference.methods import Jackknife, Method, NoInterval
from scorewell.metrics.formulas import mean_loss
from scorewell.summaries.base import Reduction, Summaries, Summary, mean_over_folds
from scorewell.summaries.losses import Loss
from scorewell.summaries.of_amounts import ERROR_SIZES, ERRORS, RELATIVE_ERRORS
from scorewell.summaries.of_classes import CELLS, COUNTS
from scorewell.summaries.of_losses import LossSums
from scorewell.summaries.of_scores import RANKS

SUMMARIES: dict[str, Summary] = {
    "cells": CELLS,
    "counts": COUNTS,
    "ranks": RANKS,
    "errors": ERRORS,
    "sizes": ERROR_SIZES,
    "relative": RELATIVE_ERRORS,
}
DIRECTIONS = ("higher", "lower", "zero", "neither")


@dataclass(frozen=True, eq=False)
class Metric:
    """A NumPy formula over one summary, with what is needed to read its value.

    `summary` names what the formula is given: `"cells"` (`tp`, `fp`, `fn` and `tn` of the
    positive class), `"counts"` (the same with a last axis of classes), `"errors"`, `"ranks"` or
    `"sizes"`. For the mean of a loss on each row, use `Metric.from_loss`.

    >>> import scorewell as sw
    >>> cost = sw.Metric("cost", lambda c: (c.fp + 20 * c.fn) / sum(c), better="lower")
    >>> sw.evaluate([0, 0, 1, 1], [0, 1, 0, 1], metrics=[cost])["cost"].value
    5.25
    """

    name: str
    formula: Callable[[Any], Values]
    summary: str = "cells"
    _: KW_ONLY
    better: Literal["higher", "lower", "zero", "neither"] | float = "higher"
    """A number is the value at which it is best, such as 1 for a ratio. `"zero"` means 0."""
    range: tuple[float, float] = (-inf, inf)
    meaning: str = ""
    undefined: str = "its formula has no value for these rows"
    """The reason to give when the value is not finite."""
    baseline: Literal["mean", "median", "geometric mean", "best constant"] | float = "mean"
    """What the trivial model predicts for amounts; or its score, if that is always the same. For
    `"cells"`, `"best constant"` is the better of flagging every row and flagging none."""
    loss: Loss | None = None
    per: Loss | None = None
    """What the total loss is divided by the total of, if not the rows."""
    tasks: tuple[str, ...] = ()
    """The tasks that it applies to, if not all that have its summary."""
    heading: str = ""
    """Its name in running text, if that is more than the name with spaces."""
    method: Method | None = None
    """How it gets its intervals and tests, if not by the jackknife."""
    shows_skill: bool = False
    """For a metric of labels: that no constant answer can make it look good."""
    stronger_test: "Metric | None" = None
    """A metric whose lead over the baseline proves this one's, and takes fewer rows to show."""
    squares_errors: bool = False
    """Whether a few large errors can decide it."""
    needs_option: str | None = None
    """An option without which it has no formula."""
    own_summary: Summary | None = None
    """What the formula is given in place of `summary`, which then only says of what kind it is."""

    def __post_init__(self) -> None:
        if self.summary not in (SUMMARIES if self.loss is None else ["losses"]):
            raise InputError(
                f"a metric's summary is one of {listing(SUMMARIES)}; or use Metric.from_loss"
            )
        is_number = isinstance(self.better, Real) and not isinstance(self.better, bool)
        if not (isfinite(float(self.better)) if is_number else self.better in DIRECTIONS):
            raise InputError(
                f"better= is one of {listing(DIRECTIONS)} or the best value, not {self.better!r}"
            )

    @staticmethod
    def from_loss(name: str, loss: Loss, **details: Any) -> "Metric":
        """The weighted mean of `loss(truth, prediction)`, which gives a number for each row.

        For classes, the loss is given their codes (1 is positive) and the probabilities.

        >>> import scorewell as sw
        >>> late = sw.Metric.from_loss("late", lambda actual, predicted: actual > predicted + 1)
        >>> sw.evaluate([1.5, 4.0], [1.0, 2.0], metrics=[late])["late"].value
        0.5
        """
        details.setdefault("better", "lower")
        return Metric(name, mean_loss, "losses", loss=loss, **details)

    @property
    def title(self) -> str:
        return self.heading or self.name.replace("_", " ")

    @property
    def ideal(self) -> float | None:
        """The value at which it is best, if it is worse on both sides of one."""
        if isinstance(self.better, str):
            return 0.0 if self.better == "zero" else None
        return float(self.better)

    @property
    def has_direction(self) -> bool:
        """Whether it is always better when higher, or always when lower."""
        return self.better in ("higher", "lower")

    @property
    def is_promised_share(self) -> bool:
        """Whether it is a share that is best at some value, as the coverage of a range is."""
        return self.ideal is not None and self.range == (0, 1)

    @property
    def favours_low(self) -> bool:
        """Whether it is best for predictions below the mean, where amounts have a long tail."""
        return self.baseline in ("median", "geometric mean")

    @property
    def distance(self) -> str:
        """In words, what models are compared by if there is an `ideal`."""
        return f"distance from {self.ideal:g}" if self.ideal else "size"

    def refuse_to_decide(self) -> None:
        """Unless it can say which of two models is the better."""
        if self.better == "neither":
            raise InputError(
                f"{self.name} is no better when higher or lower, so it cannot rank models; choose "
                "another metric"
            )

    @cached_property
    def source(self) -> Summary:
        if self.own_summary is not None:
            return self.own_summary
        return SUMMARIES[self.summary] if self.loss is None else LossSums(self.loss, self.per)

    @cached_property
    def inference(self) -> Method:
        if self.method is not None:
            return self.method
        if self.source.smooth:
            return Jackknife()
        return NoInterval("leaving out rows does not show how a formula over quantiles varies")

    @property
    def reductions(self) -> Sequence[Reduction[Any]]:
        """All that its value and its interval are made from."""
        return [*self.source.reductions, *self.inference.reductions]

    @np.errstate(all="ignore")
    def apply(self, summary: object) -> Array:
        """The formula's values, with NaN for any that is not finite."""
        values = np.array(self.formula(summary), np.float64)
        values[np.isinf(values)] = np.nan
        return values

    def values(self, summaries: Summaries) -> Array:
        """The metric in each group."""
        return summaries.once(self, lambda: self._values(summaries))

    def _values(self, summaries: Summaries) -> Array:
        if folds := summaries.folds(self.source):
            return mean_over_folds([self.values(fold) for fold in folds])
        values = self.apply(summaries.total(self.source))
        if values.shape != (summaries.layout.groups,):
            raise InputError(
                f"the formula of {self.name!r} gives shape {values.shape}; it must keep the "
                "leading axes of its summary, and reduce a last axis of classes"
            )
        return values

    def baselines(self, summaries: Summaries) -> Array:
        """What the baseline scores in each group."""
        if folds := summaries.folds(self.source):
            return mean_over_folds([self.baselines(fold) for fold in folds])
        if summaries.task.has_baseline_model(self):
            return self.values(summaries.task.baseline(summaries, self))
        fixed = nan if isinstance(self.baseline, str) else self.baseline  # It has no trivial model.
        return np.full(summaries.layout.groups, float(fixed))

    def merit(self, value: Values) -> Values:
        """The value on a scale where more is better."""
        if self.ideal is not None:
            return -abs(value - self.ideal)
        return value if self.better == "higher" else -value
