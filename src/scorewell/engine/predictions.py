"""One model's predictions, read and ready to be summarised."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from scorewell.aliases import Array
from scorewell.columns.rows import Observations, stretch_rows
from scorewell.errors import option, plural
from scorewell.schema.grouping import Grouping, notes_on
from scorewell.schema.options import Options
from scorewell.schema.schema import Schema
from scorewell.summaries.base import Summaries
from scorewell.summaries.batch import Batch
from scorewell.summaries.sampling import Sampling
from scorewell.summaries.units import Units
from scorewell.tasks.base import Task


@dataclass(frozen=True, eq=False)
class View:
    """A way to arrange a model's rows: as one group, or by a `by` column."""

    sampling: Sampling
    units: Units
    grouping: Grouping | None

    @staticmethod
    def of(schema: Schema, grouping: Grouping | None, classes: int, seed: int) -> "View":
        """Models that are given the same `classes` and `seed` have their rows in the same units."""
        census = schema.census
        rows = np.array([census.rows]) if grouping is None else grouping.sizes(census)
        return View(*schema.sampling.plan(rows, classes, seed), grouping)

    def batch(self, observations: Observations, earlier: Array | None = None) -> Batch:
        """`earlier` counts each group's rows in the batches before this one."""
        groups = None
        if self.grouping is not None:
            groups = self.grouping.encode(observations.by[self.grouping.index])
        return Batch.arranged(observations, self.sampling, self.units, groups, earlier)


@dataclass(frozen=True)
class Origin:
    """How a model's rows were come by."""

    rows: int
    """Those of no weight included."""
    dropped: int = 0
    notes: list[str] = field(default_factory=list)
    paths: list[str] = field(default_factory=list)
    unanswered: int = 0
    """The dropped rows that lack nothing but this model's answer."""
    kept: Array | None = field(default=None, compare=False)
    """For an input in memory, the numbers of the rows that count, unless all do."""
    ignored: int = 0
    """The dropped rows whose true label is the one to ignore."""


@dataclass(frozen=True)
class Settled:
    """A model's schema and the rows in memory, once any threshold has been chosen."""

    schema: Schema
    held: Observations
    """All the rows, or the sample of a large input."""
    origin: Origin
    unmet_goal: str | None = None
    stretch: Observations | None = None
    """The `stretch_rows`, if the rows' order means anything."""
    sampled: Array | None = None
    """The `sampled_rows` of those held, if they have been drawn already."""

    @property
    def task(self) -> Task:
        return self.schema.task

    @property
    def notes(self) -> list[str]:
        notes, dropped = list(self.origin.notes), self.origin.dropped
        if not self.task.has_predictions and not self.unmet_goal:
            notes.append(f"Pass {option('threshold')} for {self.task.presentation.at_threshold}.")
        if ignored := self.origin.ignored:
            notes.append(f"Dropped {plural(ignored, 'row')} whose true label is the one to ignore.")
        if dropped > ignored:
            notes.append(f"Dropped {plural(dropped - ignored, 'row')} with missing values.")
        notes += notes_on(self.schema.groupings)
        return [*notes, *self.task.notes]

    def with_stretch(self) -> "Settled":
        """For a model that holds all its rows, in their order."""
        some = stretch_rows(len(self.held))
        return replace(self, stretch=self.held if some is None else self.held.only(some))

    def with_threshold(self, options: Options) -> "Settled":
        if options.rule is None or not chooses_threshold(self.task, options):
            return self
        task, choice = self.task.choose_threshold(options.rule, self.held, options.seed)
        held = replace(self.held, rows=replace(self.held.rows, task=task, pred=choice.pred))
        schema = replace(self.schema, task=task)
        return replace(self, schema=schema, held=held, unmet_goal=choice.unmet_goal)


def chooses_threshold(task: Task, options: Options) -> bool:
    """Costs alone choose none where there are only labels."""
    return options.rule is not None and (options.threshold is not None or task.has_scores)


@dataclass(frozen=True)
class Predictions:
    settled: Settled
    summaries: Summaries
    """Of every row, as one group."""
    grouped: Callable[[Grouping], Summaries]


def in_memory(models: Mapping[str, Settled], seed: int) -> dict[str, Predictions]:
    """For models that hold all their rows, which are the same rows."""
    classes = max(model.task.breadth for model in models.values())

    def predictions(model: Settled) -> Predictions:
        def grouped(grouping: Grouping) -> Summaries:
            return View.of(model.schema, grouping, classes, seed).batch(model.held)

        whole = View.of(model.schema, None, classes, seed)
        return Predictions(model, whole.batch(model.held), grouped)

    return {name: predictions(model) for name, model in models.items()}
