"""Catch predictions that break in a segment whose few rows leave its metrics too unsure.

A row's surprise is the log of how much likelier its outcome would be if its prediction meant
nothing. By Neyman and Pearson's lemma, their sum is the strongest test of that fault.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import logit

from scorewell.aliases import Array
from scorewell.columns.rows import Rows
from scorewell.verbs.monitoring.bins import Bins
from scorewell.verbs.monitoring.evidence import SURE, Change, Evidence, changes
from scorewell.verbs.monitoring.label_free import Bands
from scorewell.verbs.monitoring.selection import Exposure, Selection
from scorewell.verbs.monitoring.usual import Usual

# These are judgements. benchmarks/segments.py measures the false and missed alarms that result.
STEPS = np.linspace(-6, 6, 97)
"""Surprises are rounded to these, so that no wild row counts for more than odds of 400 to 1."""
LEAST_CHANCE = 0.01
"""No outcome is taken to be less likely."""
ERROR_FREEDOM = 4
"""Amounts are taken to have the heavy tails of this t distribution."""
LEAST_RISE = 0.5
"""Of the mean surprise, in a row's standard deviations. Milder falls are left to the metrics."""

_CUTS = (STEPS[1:] + STEPS[:-1]) / 2
_TILTS = np.geomspace(0.002, 20, 100)
"""The best of these stands in for the best of all, which errs towards no alert."""


@dataclass(frozen=True)
class Odds:
    """What it takes, besides the bands, to say how likely each outcome was."""

    centre: float
    """The rate of success; or for amounts, the median error."""
    scale: float = 1.0
    """For amounts: the errors' mean distance from their `centre`."""
    luck: float = 0.5
    """The rate of success, if each row had another's prediction."""

    @staticmethod
    def suit(rows: Rows, bands: Bands | None) -> bool:
        """Whether each row has a single outcome, and a score or a single prediction for it."""
        return bands is not None or (rows.pred is not None and rows.pred.ndim == 1)

    @staticmethod
    def of(reference: Rows, bands: Bands | None) -> "Odds":
        if not reference.task.classes:
            errors = reference.residuals()
            centre = float(np.median(errors))
            return Odds(centre, max(float(np.abs(errors - centre).mean()), 1e-100))
        others = np.random.default_rng(0).permutation(np.sort(reference.truth))
        luck = _successes(replace(reference, truth=others), bands).mean()
        return Odds(float(_successes(reference, bands).mean()), luck=float(luck))

    def surprises(self, rows: Rows, bands: Bands | None) -> Array:
        """For classes, each is less what its prediction led one to expect.

        That takes out most of a day's effect, which is in how easy its rows are.
        """
        if rows.task.classes:
            chance = bands.chance(rows.task.outcomes_by_score(rows)[0]) if bands else self.centre
            found = (_successes(rows, bands) - chance) * (_log_odds(self.luck) - _log_odds(chance))
        else:
            squares = ((rows.residuals() - self.centre) / self.scale) ** 2
            found = (ERROR_FREEDOM + 1) / 2 * np.log1p(squares / ERROR_FREEDOM)
        return np.asarray(STEPS[_CUTS.searchsorted(found)])


def _successes(rows: Rows, bands: Bands | None) -> Array:
    return np.asarray(rows.task.outcomes_by_score(rows)[1] if bands else rows.truth == rows.pred)


def _log_odds(chance: Array | float) -> Array:
    return np.asarray(logit(np.clip(chance, LEAST_CHANCE, 1 - LEAST_CHANCE)))


def counted(surprises: Array, edges: Array, weight: Array | None) -> Array:
    """By run: the rows at each of the `STEPS`."""
    return Bins(_CUTS).histograms(surprises, Selection(edges), weight).bins


@dataclass(frozen=True)
class SurpriseNorm:
    odds: Odds
    shares: Array
    """Of the reference's rows, at each of the `STEPS`."""
    usual: Usual

    def rises(self, packed: Array, level: Array, ready: Array) -> Iterator[Change]:
        """`packed` has each window's rows as `counted`, and then its exposure."""
        return changes(packed, self._test, level, ready)

    def _test(self, sums: Array) -> Evidence:
        counts, exposure = sums[:, : len(STEPS)], Exposure(sums[:, len(STEPS) :])
        spread, shares = self.usual.spread(exposure).of(0), counts / exposure.rows[:, None]
        rise = shares @ STEPS - spread.expected
        size = (rise / np.sqrt(self.usual.variance[0]) - SURE * np.sqrt(spread.own)) / LEAST_RISE
        rows, theirs = 1 / (1 / exposure.rows + spread.own), 1 / spread.reference
        z, matter = np.zeros(len(sums)), size >= 1  # Testing only these saves most of the time.
        z[matter] = self._z(shares[matter], rise[matter], rows[matter], theirs[matter])
        return Evidence(spread.tail(z, 1 / rows + 1 / theirs), size, rise[:, None])

    def _z(self, shares: Array, rise: Array, rows: Array, theirs: Array) -> Array:
        """The likelihood-ratio test of two means, for the independent rows that each is worth.

        A few rows' mean is far from normal, so its tail comes from the rows' own distribution.
        """
        part = rows / (rows + theirs)
        pooled = part[:, None] * shares + (1 - part[:, None]) * self.shares
        of_window = rows * _rarity(pooled, STEPS, (1 - part) * rise)
        of_reference = theirs * _rarity(pooled, -STEPS, part * rise)
        return np.asarray(np.sqrt(2 * (of_window + of_reference)))


def _rarity(shares: Array, values: Array, excess: Array) -> Array:
    """Cramér's rate: minus the log of the chance, for each row, of a mean so far above its own."""
    cumulants = np.log(shares @ np.exp(np.outer(values, _TILTS)))
    return np.asarray((np.outer(shares @ values + excess, _TILTS) - cumulants).max(1, initial=0))
