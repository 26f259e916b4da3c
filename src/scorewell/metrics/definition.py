"""What a metric is."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from math import inf
from typing import Any, Literal

import numpy as np

from scorewell.aliases import Array, Values
from scorewell.columns.rows import Rows
from scorewell.errors import InputError, listing
from scorewell.metrics.formulas import mean_loss
from scorewell.summaries.bundle import Centre, Kind, Summaries
from scorewell.summaries.losses import Loss

Direction = Literal["higher", "lower", "zero"]

_TASKS = {
    "cells": ("binary",),
    "counts": ("binary", "multiclass"),
    "ranks": ("binary", "multiclass"),
    "errors": ("regression",),
    "sizes": ("regression",),
    "losses": ("binary", "multiclass", "regression"),
}


@dataclass(frozen=True)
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
    summary: Kind = "cells"
    _: KW_ONLY
    better: Direction = "higher"
    range: tuple[float, float] = (-inf, inf)
    meaning: str = ""
    undefined: str = "its formula has no value for these rows"
    """The reason to give when the value is not finite."""
    baseline: Centre | float = "mean"
    """What the trivial model predicts for amounts; or its score, if that is always the same."""
    loss: Loss | None = None
    tasks: tuple[str, ...] = ()
    """The tasks that it applies to, if not all that have its summary."""

    def __post_init__(self) -> None:
        if self.summary not in _TASKS or (self.summary == "losses") != (self.loss is not None):
            kinds = listing(kind for kind in _TASKS if kind != "losses")
            raise InputError(f"a metric's summary is one of {kinds}; or use Metric.from_loss")
        if self.better not in ("higher", "lower", "zero"):
            raise InputError(f"better= is 'higher', 'lower' or 'zero', not {self.better!r}")

    @staticmethod
    def from_loss(name: str, loss: Loss, **details: Any) -> "Metric":
        """The weighted mean of `loss(truth, prediction)`, which gives a number for each row.

        For classes, the loss is given their codes (1 is positive) and the probabilities.

        >>> import scorewell as sw
        >>> late = sw.Metric.from_loss("late", lambda actual, predicted: actual > predicted + 1)
        >>> sw.evaluate([1.5, 4.0], [1.0, 2.0], metrics=[late])["late"].value
        0.5
        """
        return Metric(name, mean_loss, "losses", loss=loss, **{"better": "lower", **details})

    def lacks(self, rows: Rows) -> str | None:
        """What the metric needs that the rows do not have."""
        if rows.task not in (tasks := self.tasks or _TASKS[self.summary]):
            return f"a {' or '.join(tasks)} task"
        if self.summary in ("cells", "counts") and rows.pred is None:
            return "predicted labels or a threshold"
        if self.summary == "ranks" and rows.score is None:
            return "scores"
        if self.summary == "losses" and rows.classes and not rows.probabilities:
            return "probabilities"
        return None

    def apply(self, summary: Any) -> Array:
        """The formula's values, with NaN for any that is not finite."""
        with np.errstate(all="ignore"):
            values = np.asarray(self.formula(summary), np.float64)
        return np.where(np.isfinite(values), values, np.nan)

    def values(self, summaries: Summaries) -> Array:
        """The metric in each group."""
        return self.apply(summaries.pooled(self.summary, self.loss))

    def baselines(self, summaries: Summaries) -> Array:
        """What the trivial model scores in each group."""
        if isinstance(self.baseline, str):
            return self.values(summaries.trivial(self.baseline))
        return np.full(summaries.layout.groups, float(self.baseline))

    def merit(self, value: Values) -> Values:
        """The value on a scale where more is better."""
        return (
            value if self.better == "higher" else -abs(value) if self.better == "zero" else -value
        )
