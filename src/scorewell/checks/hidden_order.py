"""Whether numbered classes behave as ratings, and would be judged otherwise if they were.

All of it follows from the confusion matrix, so it takes no pass over the rows. The limits are
judgements, whose effect `benchmarks.tasks.ordinal` measures.
"""

from collections.abc import Mapping
from math import hypot, sqrt
from typing import NamedTuple

import numpy as np

from scorewell.aliases import Array
from scorewell.checks.base import Evidence
from scorewell.checks.standing import Lead, standing_of
from scorewell.columns.classes import FEW_CLASSES
from scorewell.metrics import formulas
from scorewell.metrics.ratings import weighted_kappa
from scorewell.results.comparison import Comparison
from scorewell.summaries.base import Summaries
from scorewell.summaries.counts import Counts
from scorewell.summaries.of_classes import CONFUSION, effective_rows
from scorewell.summaries.of_ratings import Ratings

SURE = 4.0
"""In standard errors."""
NEIGHBOURLY = 2.0
"""How many times as readily each two neighbours must be confused as the other pairs are."""
FEWEST_EXPECTED = 5
"""The mistakes that chance must give two neighbours for them to show anything."""
LONG_CHAIN, LEAST_LIFT = 5, 0.2
"""Fewer classes often line up by accident, so their order must also add this much to kappa."""
LEAST_KAPPA, LEAST_GAIN = 0.3, 0.05
"""The weighted kappa that is plainly better than the baseline, and than a rival."""
JUST_SHORT = 0.3
"""A lead with a smaller p-value points the same way as a clear one, so the readings agree."""


class AsRatings(NamedTuple):
    """A model's weighted kappa, with its standard error."""

    kappa: float
    error: float
    near_misses: bool
    """Whether it confuses neighbours most, all along the scale."""

    @staticmethod
    def of(summaries: Summaries) -> "AsRatings":
        codes = np.array(summaries.task.classes, np.float64)
        order = codes.argsort()
        whole = summaries[CONFUSION].matrix(len(summaries.task.classes))
        matrix, positions = whole[order][:, order], codes[order] - codes.min()
        if not matrix.any():  # Every answer is a stray.
            return AsRatings(0.0, 0.0, False)
        shares, rows = matrix / matrix.sum(), effective_rows(summaries)
        kappa = float(
            weighted_kappa(Ratings.of(shares, positions[:, None], positions).pooled().pooled())
        )
        error = _deviation(shares, positions, kappa) / sqrt(rows)
        lift = kappa - formulas.kappa(Counts.from_matrix(shares))
        plain = len(codes) >= LONG_CHAIN or lift >= LEAST_LIFT
        return AsRatings(kappa, error, bool(plain) and _confuses_neighbours(shares, rows))


def _deviation(shares: Array, positions: Array, kappa: float) -> float:
    """Of one row's influence on weighted kappa (Fleiss, Cohen and Everitt, 1969)."""
    costs, actual, predicted = (positions - positions[:, None]) ** 2, shares.sum(1), shares.sum(0)
    influence = costs - (1 - kappa) * ((costs @ predicted)[:, None] + actual @ costs)
    variance = (shares * (influence - (shares * influence).sum()) ** 2).sum()
    return float(sqrt(variance) / max(actual @ costs @ predicted, 1e-300))


def _confuses_neighbours(shares: Array, rows: float) -> bool:
    by_chance = np.outer(shares.sum(1), shares.sum(0))
    seen, expected = shares + shares.T, by_chance + by_chance.T
    near, near_by_chance = seen.diagonal(1), expected.diagonal(1)
    far, far_by_chance = np.triu(seen, 2).sum(), np.triu(expected, 2).sum()
    telling = near_by_chance * rows >= FEWEST_EXPECTED
    readily = near * far_by_chance > NEIGHBOURLY * far * near_by_chance
    return bool(telling.sum() >= 2 and readily[telling].all())


def _is_short_scale(summaries: Summaries) -> bool:
    return len(summaries.task.classes) <= FEW_CLASSES


def other_verdict(evidence: Evidence) -> str | None:
    """How the two readings differ, if the model fails as classes and clearly works as ratings."""
    failed = evidence.once(standing_of).lead in (Lead.NONE, Lead.NEGLIGIBLE)
    if not (failed and _is_short_scale(evidence.summaries)) or evidence.task.reference:
        return None
    found = AsRatings.of(evidence.summaries)
    by_chance = 1 / sqrt(effective_rows(evidence.summaries))
    if found.near_misses and found.kappa >= max(LEAST_KAPPA, SURE * max(found.error, by_chance)):
        return "as classes the predictions do not beat the baseline, but as ratings they do"
    return None


def other_winner(result: Comparison, models: Mapping[str, Summaries]) -> str | None:
    """The same, if a model that is not ahead as classes is clearly the best as ratings.

    Opposite winners are reason enough. A tie is questioned only if the mistakes show an order.
    """
    if not all(map(_is_short_scale, models.values())):
        return None
    found = {name: AsRatings.of(summaries) for name, summaries in models.items()}
    best = max(found, key=lambda name: found[name].kappa)
    if best == result.winner or not (result.winner or found[best].near_misses):
        return None
    rival = next(name for name in result.models if name != best)
    just_short = (result.difference(best, rival).p_value or 0) < JUST_SHORT
    if best == next(iter(result.models)) and just_short:
        return None
    # The errors are not paired, which overstates them for models that fail on the same rows.
    error = hypot(found[best].error, found[rival].error)
    if found[best].kappa - found[rival].kappa >= max(LEAST_GAIN, SURE * error):
        return f"as ratings {best!r} clearly beats {rival!r}, but as classes it does not"
    return None
