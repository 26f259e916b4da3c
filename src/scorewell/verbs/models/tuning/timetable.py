"""How a run's seconds are shared between the search, the score and the final fit."""

from dataclasses import dataclass
from math import inf
from time import monotonic

import numpy as np

from scorewell.verbs.models.tuning.clock import Budget, Costs
from scorewell.verbs.models.tuning.estimate import Nesting
from scorewell.verbs.models.tuning.study import Record

# Shares of the seconds. They were chosen on the development data of `benchmarks.tuning`.
USABLE = 0.97
"""The rest is for the work between fits."""
LEAST_SEARCH = 0.45
"""What the search gets before any goes on a booster's slow fits."""
MOST_FOR_ENDING = 0.75
"""What it gives up, if the score and the final fit need that much."""
NESTED_SEARCH, NESTED_FITS = 0.2, 0.25
"""When five more searches follow: for the main one, and for a booster's slow fits."""
LAST_CHANCE = 0.65
"""What the main one gets while it has found nothing, since no others need then follow."""
LATE_FOR_A_SCORE = 0.01
"""How far past the seconds a score may take the run."""

MARGIN = 1.15
"""For the error in a predicted time."""
LEAST_FINAL_FIT = 0.7
"""Of its predicted time: what a booster's final fit gets even when the seconds have run out."""
SLOWING, MOST_SLOWING = 4.0, 10.0
"""How many times lower a booster's final learning rate is: as wished, and if time is left."""


@dataclass(frozen=True)
class Timetable:
    started: float
    seconds: float
    """Infinite if there is no limit."""
    nesting: Nesting
    costs: Costs

    @property
    def timed(self) -> bool:
        return self.seconds < inf

    def _at(self, share: float) -> float:
        return self.started + share * self.seconds

    def for_search(self, share: float = USABLE) -> Budget:
        if not self.timed:
            return Budget()
        return Budget(
            deadline=self._at(USABLE),
            search_ends=self._at(share),
            whole=min(share, LEAST_SEARCH) * self.seconds,
            kept_back=(USABLE - LEAST_SEARCH) * self.seconds,
            wanted_after=self._wanted_after,
            needed_after=self._needed_after,
        )

    def _needed_after(self, best: Record) -> float:
        return self._final_fit(best) * (1 if self.can_be_cut(best) else MARGIN)

    def _wanted_after(self, best: Record) -> float:
        if self.nesting.nested:
            return self._needed_after(best)
        slow, quick = (MARGIN * self._ending(best, slowing) for slowing in (SLOWING, 1))
        if quick > MOST_FOR_ENDING * self.seconds:  # There will be no score.
            slow, quick = MARGIN * self._final_fit(best, SLOWING), 0.0
        most_for_slow_fits = (USABLE - LEAST_SEARCH) * self.seconds
        return max(self._needed_after(best), quick, min(slow, most_for_slow_fits))

    def _final_fit(self, record: Record, slowing: float = 1.0) -> float:
        threads = self.costs.plan.workers.threads_each(1)
        return self.costs.of_fit(record, len(self.nesting.data), threads, slowing)

    def _ending(self, record: Record, slowing: float) -> float:
        """The final fit, and the fits for the score."""
        scoring = (self.costs.of_scoring(record, split, slowing) for split in self.nesting.outer)
        return self._final_fit(record, slowing) + sum(scoring)

    def can_be_cut(self, record: Record) -> bool:
        boosting = self.costs.plan.boosting
        return bool(record.schedule and boosting and boosting.booster.keeps_time)

    def quickest(self, records: list[Record]) -> Record:
        return min(records, key=self._final_fit)

    def slowing(self, chosen: Record) -> float:
        """The most that there is time for."""
        if not self.timed:
            return SLOWING
        left = self._at(USABLE) - monotonic()
        if self.nesting.nested:
            left = min(left, NESTED_FITS * self.seconds)
        choices = np.geomspace(MOST_SLOWING, 1, 40).tolist()
        return next((each for each in choices if self._ending(chosen, each) <= left), 1.0)

    def end_of_score(self, still_to_fit: Record | None, slowing: float) -> float:
        final_fit = self._final_fit(still_to_fit, slowing) if still_to_fit else 0.0
        return self._at(1 + LATE_FOR_A_SCORE) - final_fit

    def end_of_final_fit(self, chosen: Record, slowing: float) -> float:
        """However late it is, a model with few of its rounds would be of no use."""
        return max(self._at(1), monotonic() + LEAST_FINAL_FIT * self._final_fit(chosen, slowing))
