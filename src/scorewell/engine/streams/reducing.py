"""Reduce a stream's blocks as they come, if its metrics are all made of sums."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import add
from typing import Any, NamedTuple

import numpy as np

from scorewell.aliases import Array
from scorewell.columns.roles import Columns, complete_rows
from scorewell.columns.survey import Objection, Survey
from scorewell.engine.predictions import Origin, Predictions, Settled, View
from scorewell.engine.streams.blocks import Block, placed
from scorewell.engine.streams.sample import Drawn, Sample
from scorewell.engine.streams.totals import Reduced, Totals, view_of
from scorewell.errors import InputError, option
from scorewell.schema.options import Options
from scorewell.schema.schema import Schema
from scorewell.summaries.base import UNIT_ROWS, Reduction, Sorted
from scorewell.tasks.base import Task
from scorewell.tasks.choosing import expected

NEED_ALL_ROWS = frozenset({"by", "time", "series", "baseline"})
"""The roles whose groups, periods or gaps are settled from the whole input."""
FEWEST_CLUSTERS = 200
"""With fewer, two that fell in one bucket would change the intervals more than the seed does."""
SAFE_WEIGHTS = (1e-60, 1e60)
"""Beyond these, weights must be scaled by the heaviest of all before they are multiplied."""


class Facts(NamedTuple):
    """Of some blocks. There is no survey if no row is complete."""

    survey: Survey | None = None
    dropped: int = 0
    unanswered: int = 0
    ignored: int = 0

    @staticmethod
    def of(given: Columns, options: Options) -> "Facts":
        columns = given.take(complete_rows([given], options.missing))
        survey = Survey.of(columns, expected(options.declared)) if len(columns) else None
        dropped = len(given) - len(columns)
        return Facts(survey, dropped, given.unanswered() if dropped else 0, given.ignored_count)

    def merge(self, other: "Facts") -> "Facts":
        ours, theirs = self.survey, other.survey
        survey = ours.merge(theirs) if ours and theirs else ours or theirs
        return Facts(survey, *map(add, self[1:], other[1:]))


NO_FACTS = Facts()


@dataclass(frozen=True)
class Plan:
    """How to reduce a stream, by what it means so far."""

    schema: Schema
    view: View
    reductions: list[Reduction[Any]]
    options: Options
    survey: Survey

    @staticmethod
    def of(survey: Survey, options: Options) -> "Plan | None":
        """None if some metric needs every row."""
        try:
            schema = Schema.infer(survey, options.declared)
        except Objection as objection:
            raise InputError(str(objection)) from None
        task = schema.task
        metrics = options.metrics_for(task)
        needed = [each for metric in metrics for each in metric.reductions]
        # A sample stands in for a baseline's rows, which will not do for a ratio or an extreme.
        exacting = any(each.source.relative or each.inference.untestable for each in metrics)
        if exacting or not all(map(_adds_up, needed)):
            return None
        reductions = dict.fromkeys([UNIT_ROWS, *needed, *filter(_adds_up, task.reductions(False))])
        view = view_of(task, survey.census, options.seed)
        schema = replace(schema, sampling=view.sampling)
        return Plan(schema, view, list(reductions), options, survey)

    @property
    def ranks_a_sample(self) -> bool:
        """Whether the task's tables or baselines need rows in order."""
        return not all(map(_adds_up, self.schema.task.reductions(False)))

    @property
    def only_counts(self) -> bool:
        """Whether all that it needs is how often each class is taken for each other."""
        return not self.ranks_a_sample and all(each.widens for each in self.reductions)

    @property
    def is_safe(self) -> bool:
        """Whether rows can be let go, as no further ones should change how they are read."""
        census, task = self.survey.census, self.schema.task
        if census.clusters is not None and len(census.clusters) < FEWEST_CLUSTERS:
            return False
        if census.weights and not census.weights.within(*SAFE_WEIGHTS):
            return False
        if not task.classes or self.options.labels is not None or self.survey.truth.wide:
            return True
        if len(self.survey.truth.labels) < 2:
            return False
        if self.survey.scores or self.options.declared.top_of:
            return True
        # A stray could yet turn out to be a class.
        return task.strays is None and self.only_counts


def _adds_up(reduction: Reduction[Any]) -> bool:
    return not (reduction.needs or isinstance(reduction, Sorted))


@dataclass(frozen=True)
class Remains:
    """What is left of the rows that were let go. Merged streams bring `totals` of their own."""

    sample: Sample
    facts: Facts = NO_FACTS
    totals: tuple[Totals, ...] = ()

    def merge(self, later: "Remains") -> "Remains":
        sample = self.sample.merge(later.sample)
        return Remains(sample, self.facts.merge(later.facts), self.totals + later.totals)

    def plus(self, blocks: Sequence[Block], facts: Facts, plan: Plan) -> "Remains":
        """With more rows, and with one total. `facts` are of the old rows and the new."""
        task, units = plan.schema.task, plan.view.units.count
        recast = [
            each.recast(task, plan.reductions, units) or _refuse(task) for each in self.totals
        ]
        total, sample = reduce(Totals.merge, recast) if recast else None, self.sample
        for block in blocks:
            columns, numbers = _counted(block, plan.options)
            if not len(columns):
                continue
            earlier = total.rows if total else 0
            batch = plan.view.batch(plan.schema.encode(columns), np.array([earlier]))
            part = Totals.of(batch, plan.reductions)
            total = total.merge(part) if total else part
            # A row's lot depends on its place alone, however the stream is cut into blocks.
            bits = np.random.PCG64(plan.options.seed).advance(earlier)
            lots = np.random.Generator(bits).random(len(columns))
            places = np.arange(earlier, earlier + len(columns))
            sample = sample.plus(Drawn(columns, numbers, places, lots))
        return Remains(sample, facts, (total,) if total else ())

    def predictions(self, plan: Plan) -> Predictions:
        (totals,), facts, drawn = self.totals, self.facts, self.sample.rows()
        held = plan.schema.encode(placed(drawn.columns, lambda row: f"row {drawn.numbers[row]}"))
        summaries, task = Reduced.of(totals, plan.view, held, drawn.places), plan.schema.task
        metrics, notes = filter(task.has_baseline_model, plan.options.metrics_for(task)), []
        baselines = (task.baseline(summaries, metric) for metric in metrics)
        if plan.ranks_a_sample or any(isinstance(each, Reduced) for each in baselines):
            notes.append(
                "The metrics are of every row. Quantiles, tables of scores, and any baseline that "
                f"needs the rows again are from a random {len(held):,}."
            )
        origin = Origin(
            plan.survey.rows,
            facts.dropped,
            notes,
            unanswered=facts.unanswered,
            ignored=facts.ignored,
        )
        stretch = plan.schema.encode(self.sample.stretch(drawn))
        return Predictions(
            Settled(plan.schema, held, origin, stretch=stretch), summaries, _no_groups
        )


def _no_groups(grouping: object) -> Reduced:
    raise AssertionError("a stream with groups keeps its rows")


def _counted(block: Block, options: Options) -> tuple[Columns, Array]:
    """The rows that are complete and have weight, and their numbers."""
    columns, numbers = block.read(), block.numbers
    if (rows := complete_rows([columns], options.missing)) is not None:
        columns, numbers = columns.take(rows), numbers[rows]
    if len(columns) and (rows := columns.weighted_rows()) is not None:
        columns, numbers = columns.take(rows), numbers[rows]
    return columns, numbers


def _refuse(task: Task) -> Totals:
    raise InputError(
        f"later batches made this a different {task.name} task from the one that earlier batches "
        f"were reduced for; name {option('task')} and {option('labels')}, and keep all the scores "
        "on one scale"
    )
