"""What the whole tuning procedure scores on rows that it never saw."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from time import monotonic
from typing import NamedTuple

import numpy as np

from scorewell.columns.rows import Rows
from scorewell.errors import InputError, option, plural
from scorewell.results.comparison import Difference
from scorewell.results.evaluation import Evaluation
from scorewell.verbs.comparison.ranking import is_clear_lead
from scorewell.verbs.models.data import Split, TrainingData
from scorewell.verbs.models.estimators import Settings
from scorewell.verbs.models.fold_tests import gain_of
from scorewell.verbs.models.folds import OutOfFold
from scorewell.verbs.models.learning import is_worse_otherwise, squared_error
from scorewell.verbs.models.splits import Splitter, make_splits, within
from scorewell.verbs.models.tuning.clock import Budget
from scorewell.verbs.models.tuning.search import Search
from scorewell.verbs.models.tuning.study import Record
from scorewell.verbs.models.tuning.trials import Fitter, Order, Outcome

LARGE_ROWS, LARGE_CLASS, MANY_GROUPS = 10_000, 500, 500
"""From these sizes one hold-out is precise enough; see `benchmarks.true_scores`."""
FIRST_TRIALS = 3


def is_large(data: TrainingData) -> bool:
    smallest = len(data) if data.strata is None else np.bincount(data.strata).min()
    few_groups = data.groups is not None and data.groups.max() < MANY_GROUPS
    return bool(len(data) >= LARGE_ROWS and smallest >= LARGE_CLASS and not few_groups)


@dataclass(frozen=True)
class Nesting:
    """The folds that the score is estimated on, and how each one's training rows are split."""

    data: TrainingData
    cv: Splitter
    seed: int
    outer: list[Split]
    locked: bool
    """Whether one fold is kept from the main search, which then needs no others beside it."""

    @staticmethod
    def of(data: TrainingData, cv: Splitter, seed: int, estimate: bool) -> "Nesting":
        outer = make_splits(data, cv, seed + 1) if estimate else []
        locked = estimate and is_large(data)
        return Nesting(data, cv, seed, outer[-1:] if locked else outer, locked)

    @property
    def nested(self) -> bool:
        return bool(self.outer) and not self.locked

    @property
    def scored_by(self) -> str:
        return "a locked hold-out" if self.locked else "nested cross-validation"

    def of_main_search(self) -> tuple[TrainingData, list[Split]]:
        if self.locked:
            return self.inside(self.outer[0])
        return self.data, make_splits(self.data, self.cv, self.seed)

    def inside(self, split: Split) -> tuple[TrainingData, list[Split]]:
        rows = self.data.take(split.train)
        return rows, make_splits(rows, within(self.cv, self.data, split.train), self.seed)


def _name_of_search(place: int) -> str:
    """In a study."""
    return f"outer {place}"


class OuterFold(NamedTuple):
    """Held-out predictions by a search's choice, and by the estimator's own settings."""

    split: Split
    tuned: Rows
    untuned: Rows | None
    """None if those cannot be fitted, or not in time."""


class HeldOut(NamedTuple):
    evaluation: Evaluation
    """Of the kind of model that is to be returned."""
    gain: Difference | None
    keeps_own: bool
    """Whether the estimator's own settings should be returned after all."""


@dataclass
class Estimation:
    """Repeats the main search within each outer fold, for as long as there is time."""

    main: Search
    nesting: Nesting
    chosen: Record
    slowing: float
    deadline: float
    notes: list[str]
    """It adds to them what it had to leave out."""

    def __post_init__(self) -> None:
        self.fitter = Fitter.of(self.main.plan, self.nesting.data)

    def run(self) -> HeldOut | None:
        folds = list(self._folds())
        if not folds:
            return None
        tuned = self._together(folds, [fold.tuned for fold in folds])
        own = [fold.untuned for fold in folds if fold.untuned is not None]
        if len(own) < len(folds):
            return HeldOut(tuned.evaluation(), None, keeps_own=False)
        metric, untuned = self.main.plan.metric, self._together(folds, own)
        gain = gain_of(metric, tuned, untuned)
        errors = (squared_error(each.rows) for each in (tuned, untuned))
        keeps_own = is_clear_lead(gain.reversed(), metric) or (
            is_worse_otherwise(*errors) and not is_clear_lead(gain, metric)
        )
        return HeldOut((untuned if keeps_own else tuned).evaluation(), gain, keeps_own)

    def _together(self, folds: Sequence[OuterFold], parts: Sequence[Rows]) -> OutOfFold:
        splits = [fold.split for fold in folds]
        return OutOfFold(self.nesting.data, splits, parts, self.main.plan.options)

    def _folds(self) -> Iterator[OuterFold]:
        """A fold whose search fails is left out. It is never scored as if it had been tuned."""
        outer, failures = self.nesting.outer, []
        searches = self.nesting.nested and bool(self.chosen.draws)
        for place, split in enumerate(outer):
            left = self.deadline - monotonic()
            fits = self._cost(self.chosen, split)
            needed = fits + (self._cost_of_search(place) if searches else 0)
            if left < needed:
                some = f"Time allowed only {place} of the score's {len(outer)} folds"
                said = some if place else "There was no time for a score"
                self.notes.append(f"{said}; allow more {option('seconds')}.")
                break
            try:
                record = self.chosen
                if searches:
                    record = self._search(place, max(left / (len(outer) - place), needed), fits)
                yield self._tested(record, split)
            except Exception as error:
                failures.append(error)
        if failures:
            self.notes.append(
                f"The score leaves out {plural(len(failures), 'fold')} that could not be tuned. "
                f"The first failed with {type(failures[0]).__name__}: {failures[0]}"
            )

    def _cost(self, record: Record, split: Split) -> float:
        return self.main.costs.of_scoring(record, split, self.slowing)

    def _cost_of_search(self, place: int) -> float:
        """Of going far enough to stand for the main search: through its first trials, or half."""
        main, share = self.main, len(self.nesting.outer[place].train) / len(self.main.data)
        seconds = [record.seconds for record in main.records]
        saved = sum(record.seconds for record in main.plan.store.load(_name_of_search(place)))
        return max(0.0, max(sum(seconds[:FIRST_TRIALS]), sum(seconds) / 2) * share - saved)

    def _search(self, place: int, seconds: float, fits: float) -> Record:
        main, ends = self.main, monotonic() + seconds
        rows, splits = self.nesting.inside(self.nesting.outer[place])
        search = Search(main.plan, rows, splits, _name_of_search(place), self.chosen.balanced)
        search.run(len(main.records), Budget(ends, ends - fits, seconds - fits))
        if not any(record.draws and record.value is not None for record in search.records):
            raise search.first_error or InputError("there was no time to try other settings")
        if search.best is None:
            raise search.first_error or InputError("no setting could be fitted")
        return search.best

    def _tested(self, record: Record, split: Split) -> OuterFold:
        plan, own = self.main.plan, self.main.own()
        params: Settings = plan.params(record, len(split.train), self.slowing)
        left = self.deadline - monotonic()
        orders = [Order(params, seconds=left)]
        waiting = self._cost(record, split) if plan.workers.count == 1 else 0.0
        in_time = own and own.value is not None and waiting + self._cost(own, split) <= left
        if params and in_time:  # If its own settings won, one fit serves as both.
            orders.append(Order({}, seconds=left))
        tuned, *others = self.fitter.attempts([(order, split) for order in orders])
        if isinstance(tuned, Exception):
            raise tuned
        untuned = next(iter(others), None) if params else tuned
        own_rows = untuned.predictions if isinstance(untuned, Outcome) else None
        return OuterFold(split, tuned.predictions, own_rows)
