"""How much worse a model does when one feature is shuffled.

The rows are stacked, a copy for each shuffle, with a row's copies in one unit. The shuffled stack
is then one more model on the same units, and the metric's own paired test compares the two.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import isnan, sqrt

import numpy as np

from scorewell.aliases import Array
from scorewell.columns.column import Column
from scorewell.columns.labels import Labels
from scorewell.columns.roles import PREDICTION_ROLES, Columns
from scorewell.columns.rows import SAMPLE, Observations, Rows
from scorewell.columns.strays import Strays
from scorewell.engine.predictions import Settled
from scorewell.errors import InputError
from scorewell.inference.methods import Jackknife
from scorewell.inference.paired import difference
from scorewell.metrics.definition import Metric
from scorewell.results.values import Estimate
from scorewell.summaries.batch import Batch
from scorewell.summaries.periods import plan_alone
from scorewell.summaries.sampling import Clusters, Sampling
from scorewell.summaries.segments import Layout
from scorewell.tasks.estimators import own_classes
from scorewell.verbs.validation.fitted import Answers, Fitted

# These sizes trade precision for time; `benchmarks.importances` measures both.
MOST_FEATURES = 1_000
FEWEST_ROWS, MOST_ROWS = 1_000, 50_000
MOST_CELLS = 2_000_000
"""Rows times features, or times classes, beyond which the rows are sampled."""
RARE_ROWS = 200
"""A sample grows until it should hold this many rows of the second commonest class."""
FEWEST_SHUFFLES, MOST_SHUFFLES = 2, 8
STACKED_ROWS = 2_000
"""Few rows are shuffled more often, until their copies are about this many."""


@dataclass(frozen=True)
class Importances:
    by_feature: dict[str, Estimate]
    """From the greatest loss down."""
    notes: list[str]


def importances_of(
    fitted: Fitted,
    answers: Answers,
    settled: Settled,
    metric: Metric,
    places: Sequence[int] | None,
    confidence: float,
    seed: int,
) -> Importances:
    """Of the features at `places`, or else of all."""
    names, held, notes = fitted.features.names, settled.held, []
    if not names:
        return Importances({}, ["X has no columns to shuffle, so there are no importances."])
    if places is None:
        places = fitted.features.likeliest(MOST_FEATURES)
        if len(places) < len(names):
            notes.append(f"Only {len(places):,} of the {len(names):,} features were shuffled.")
    rng = np.random.default_rng(seed)
    sample = np.arange(len(held))
    if (size := _sample_size(held.rows, len(places))) < len(held):
        sample = np.sort(rng.choice(len(held), size, replace=False))
        notes.append(f"Features were shuffled in a random {size:,} rows.")
    kept = settled.origin.kept
    numbers = sample if kept is None else kept[sample]
    stack = _Stack(fitted, answers, held.only(sample), numbers, metric, rng)
    found = [(names[place], stack.loss(place, confidence)) for place in places]
    found.sort(key=lambda each: np.inf if isnan(each[1].value) else -each[1].value)
    return Importances(dict(found), notes)


def _sample_size(rows: Rows, features: int) -> int:
    width = max(features, rows.task.breadth, 1)
    size = min(max(MOST_CELLS // width, FEWEST_ROWS), MOST_ROWS)
    strata = rows.task.strata(rows)
    counts = [] if strata is None else sorted(np.bincount(strata).tolist())
    if len(counts) > 1 and counts[-2]:
        size = max(size, min(RARE_ROWS * len(rows) // counts[-2], SAMPLE))
    return size


class _Stack:
    """Rows in order of unit, each repeated once for every shuffle."""

    def __init__(
        self,
        fitted: Fitted,
        answers: Answers,
        observations: Observations,
        numbers: Array,
        metric: Metric,
        rng: np.random.Generator,
    ) -> None:
        """`numbers` say where the observations are in `X`, and in the model's `answers` for it."""
        count = len(observations)
        self.fitted, self.metric = fitted, metric
        self.shuffles = min(max(STACKED_ROWS // count, FEWEST_SHUFFLES), MOST_SHUFFLES)
        sampling, units = plan_alone(observations, int(rng.integers(2**32)))
        arrangement = sampling.arrange(observations, units, None, None)
        layout, move = arrangement.layout, arrangement.move
        self.method = f"paired jackknife{sampling.method_suffix}, {self.shuffles} shuffles"
        self.sampling = _for_copies(sampling)
        self.layout = Layout(layout.edges * self.shuffles)
        self.units = np.arange(layout.units).repeat(layout.sizes[0])
        self.own = np.arange(count).repeat(self.shuffles)
        # A row's donors are evenly spaced in the order of the feature's values. Each shuffle is
        # still a random one, but together they vary far less than independent ones would.
        steps = np.arange(self.shuffles) * count // self.shuffles
        self.donor_ranks = ((rng.permutation(count)[:, None] + steps) % count).ravel()
        numbers = move(numbers)
        self.features = fitted.features.take(numbers)
        rows = observations.rows.map(move)
        task = rows.task
        if own_classes(fitted.model) is None:  # Shuffled rows could be given a label not yet seen.
            task = replace(task, strays=task.strays or Strays(0, 0, 0, ()))
        self.roles = _needed_roles(fitted, rows, metric)
        needed = Columns({role: [answers[role][0].settled()] for role in self.roles})
        predicted = task.predicted_rows(rows.truth, needed.take(numbers))
        rows = replace(predicted, weight=sampling.scaled(rows.weight), reference=rows.reference)
        self.before = Batch(rows.take(self.own), self.layout, self.sampling)

    def loss(self, place: int, confidence: float) -> Estimate:
        keys = _sort_keys(self.features.column(place), len(self.units))
        donors = np.argsort(keys, kind="stable")[self.donor_ranks]
        try:
            after = self._shuffled(place, donors, np.flatnonzero(keys[donors] != keys[self.own]))
        except InputError as error:
            return Estimate(undefined=f"it cannot be shuffled: {error}")
        pair = (self.before, after) if self.metric.better == "higher" else (after, self.before)
        test = difference(self.metric, *pair, confidence)
        value = self._mean_loss(after)
        if isnan(value):
            return Estimate(undefined=self.metric.undefined)
        if test.classical is None:
            return Estimate(value, method=test.method)
        # A gate's limits also allow for a row on which one model fails outright. A weak feature
        # cannot cause that, and its interval would be up to 30 times too wide.
        factor = self._widening(after, donors)
        low, high = (value + factor * (end - test.value) for end in test.classical[:2])
        return Estimate(value, low, high, method=self.method)

    def _mean_loss(self, after: Batch) -> float:
        """Over the shuffles. The stack's own would gain by the ties among a row's copies."""
        losses = [self._merit_before - self._merit(after, turn) for turn in range(self.shuffles)]
        return sum(losses) / self.shuffles

    def _merit(self, batch: Batch, turn: int) -> float:
        rows = batch.rows.take(np.arange(turn, len(batch), self.shuffles))
        return float(self.metric.merit(self.metric.values(Batch.for_values(rows))[0]))

    @cached_property
    def _merit_before(self) -> float:
        return self._merit(self.before, 0)

    def _shuffled(self, place: int, donors: Array, changed: Array) -> Batch:
        """The model is asked only about the rows whose value has changed."""
        rows = self.before.rows
        if not len(changed):
            return self.before
        answers = {}
        for role in self.roles:
            shuffled = self.features.shuffled(place, self.own[changed], donors[changed])
            column = self.fitted.answer(role, shuffled).settled()
            if column.missing() is not None:
                raise InputError("the model then leaves rows unanswered")
            answers[role] = [column]
        new = rows.task.predicted_rows(rows.truth[changed], Columns(answers))
        rows = replace(
            rows,
            pred=_with_changes(rows.pred, changed, new.pred),
            score=_with_changes(rows.score, changed, new.score),
            log_odds=_with_changes(rows.log_odds, changed, new.log_odds),
        )
        return Batch(rows, self.layout, self.sampling)

    def _widening(self, after: Batch, donors: Array) -> float:
        """How much larger the standard error is, since a unit also lends its values to others.

        The paired test sees only what a unit does through its own rows. A row with an extreme
        value also spoils the predictions of the rows that are given it.
        """
        method = self.metric.inference
        if after is self.before or not isinstance(method, Jackknife):
            return 1.0
        with np.errstate(all="ignore"):
            ours, theirs = (
                method.influence(self.metric, batch).by_unit[0]
                for batch in (self._row_by_row(after), self._rows_before)
            )
        effects, count = ours - theirs, self.layout.units
        own = np.bincount(self.units[self.own], effects, count)
        by_donor = np.bincount(donors, effects)
        lent = np.bincount(self.units, by_donor, count)
        # Which rows happened to get a donor's value is in `own` already, so it is taken out.
        spread = effects @ effects - by_donor @ by_donor / self.shuffles
        counted_twice = spread * self.shuffles / (self.shuffles - 1)
        alone, both = self._variance(own), self._variance(own + lent) - counted_twice
        return sqrt(both / alone) if both > alone > 0 else 1.0

    def _variance(self, by_unit: Array) -> float:
        return float(self.sampling.variation(by_unit[None], self.before.filled_units).variance[0])

    @cached_property
    def _rows_before(self) -> Batch:
        return self._row_by_row(self.before)

    def _row_by_row(self, batch: Batch) -> Batch:
        layout = Layout(np.arange(len(batch) + 1))
        return Batch(batch.rows, layout, Sampling(weighted=self.sampling.weighted))


def _for_copies(sampling: Sampling) -> Sampling:
    """A row's copies are a cluster, to which no test for independent rows applies."""
    if sampling.independent:
        return Clusters(weighted=sampling.weighted, names=None)
    return sampling


def _needed_roles(fitted: Fitted, rows: Rows, metric: Metric) -> list[str]:
    """Of a model's outputs, those that the metric reads."""
    offered = [role for role in PREDICTION_ROLES if fitted.has(role)]
    if len(offered) == 1 or own_classes(fitted.model) is None:  # Its scores may need its labels.
        return offered
    reads_labels = metric.source.reads == "predictions" and rows.task.threshold is None
    return ["y_pred" if reads_labels else "y_score"]


def _sort_keys(column: Column | None, rows: int) -> Array:
    """Equal only where the values are."""
    if column is None:
        return np.arange(rows)
    return column.values.codes if isinstance(column.values, Labels) else column.values


def _with_changes(values: Array | None, changed: Array, new: Array | None) -> Array | None:
    if values is None or new is None:
        return None
    values = values.copy()
    values[changed] = new
    return values
