"""Summarise an input that is too large for memory, or that lives on a cluster."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations
from operator import add
from typing import Any

import numpy as np

from scorewell.aliases import Array
from scorewell.columns.labels import distinct
from scorewell.columns.rows import Observations, sampled_rows, stretch_rows
from scorewell.columns.survey import Census
from scorewell.engine.partitions import Partitioned, Reader, SampledRows
from scorewell.engine.passes import Engine, Merged, Subject, Wanted
from scorewell.engine.predictions import (
    Origin,
    Predictions,
    Settled,
    View,
    chooses_threshold,
    in_memory,
)
from scorewell.engine.surveying import BatchKey, Surveyed, infer_schema, survey_all
from scorewell.engine.sweeps import Sweeper
from scorewell.engine.timing import settle_whole, with_time
from scorewell.io.batches import Partition
from scorewell.metrics.definition import Metric
from scorewell.schema.grouping import Grouping
from scorewell.schema.options import Options
from scorewell.schema.request import Request
from scorewell.schema.schema import Schema
from scorewell.summaries.base import UNIT_ROWS, Reduction
from scorewell.summaries.history import History, LookBack, MomentScale
from scorewell.summaries.runs import Runs

HISTORY_BYTES = 48
"""About the memory that each row takes while the history of its series is put in order."""
LEAST_HISTORY = 2**27
"""The bytes that a history may take, however little memory is allowed for the batches."""


def read_in_batches(
    requests: Mapping[str, Request],
    source: Partitioned,
    sweeper: Sweeper,
    options: Options,
    memory: int,
    most_held: int | None = None,
) -> dict[str, Predictions]:
    """`most_held` limits the sample, for rows so wide that the usual one would not fit."""
    reader, surveyed = survey_all(requests, source, sweeper, options)
    schemas = {
        name: infer_schema(name, reader, survey.among(surveyed.surveys.values()), sweeper, options)
        for name, survey in surveyed.surveys.items()
    }
    shared = next(iter(schemas.values()))
    rows = shared.census.rows
    engine = Engine(reader, sweeper, schemas, _earlier(surveyed.censuses, shared.groupings))
    sample = sampled_rows(rows, options.seed, most_held)
    if sample is None:  # The sample is the whole input, so there is no need to read it again.
        whole = _held(engine, surveyed, engine.run([], np.arange(rows)))
        return in_memory(settle_whole(whole, options), options.seed)

    stretch = stretch_rows(rows)
    stretch = np.arange(rows) if stretch is None else stretch
    kept = distinct(np.sort(np.append(sample, stretch)))  # Far faster than NumPy's union.
    chooses = any(chooses_threshold(schema.task, options) for schema in schemas.values())
    if chooses or shared.census.times:  # The sample settles these, so it takes a pass of its own.
        parts = engine.run([], kept)
        notes = [f"The threshold was chosen on a random {len(sample):,} rows."] if chooses else []
        settled = _held(engine, surveyed, parts, kept.searchsorted(sample), notes)
        gather = partial(_history, engine, next(iter(settled.values())).held, options, memory)
        models = with_time(settled, options, gather).items()
        settled = {name: model.with_threshold(options) for name, model in models}
        engine.schemas = {name: model.schema for name, model in settled.items()}
        summaries = _Plan(engine, options)
        engine.run(summaries.first_pass())
    else:
        summaries = _Plan(engine, options)
        parts = engine.run(summaries.first_pass(), kept)
        settled = with_time(_held(engine, surveyed, parts, kept.searchsorted(sample)), options)
    if later := summaries.second_pass():
        engine.run(later)
    stretches = _held(engine, surveyed, parts, kept.searchsorted(stretch))
    return {
        name: Predictions(
            replace(model, stretch=stretches[name].held),
            summaries.of(name, None),
            partial(summaries.of, name),
        )
        for name, model in settled.items()
    }


def _held(
    engine: Engine,
    surveyed: Surveyed,
    parts: Sequence[SampledRows],
    which: Array | None = None,
    notes: Sequence[str] = (),
) -> dict[str, Settled]:
    """The models with the rows that a pass has kept, or with some of those."""
    reader, settled = engine.reader, {}
    for name, columns in reader.models(SampledRows.joined(parts)).items():
        origin = Origin(
            rows=surveyed.surveys[name].rows,
            dropped=surveyed.dropped,
            notes=[*reader.roles[name].notes, *notes],
            paths=reader.paths,
            unanswered=surveyed.unanswered[name],
            ignored=surveyed.ignored,
        )
        schema = engine.schemas[name]
        settled[name] = Settled(schema, schema.encode(columns.take(which)), origin)
    return settled


def _history(
    engine: Engine, sample: Observations, options: Options, memory: int, scale: MomentScale
) -> History:
    """Of all the rows. If that would not fit in memory, only what the sample's forecasts need."""
    name, schema = next(iter(engine.schemas.items()))
    join: Callable[[list[History], list[History]], list[History]] = add
    if schema.census.rows * HISTORY_BYTES > max(memory, LEAST_HISTORY):
        rules = list(options.foresight.rules(scale.calendar))
        join = partial(_thinned, rules, np.unique(scale.moments(sample).ascending))
    visit = partial(_histories, engine.reader, name, schema, scale)
    parts, _ = engine.sweeper.sweep(visit, join)
    assert parts is not None
    return History.joined(parts)


def _histories(
    reader: Reader, model: str, schema: Schema, scale: MomentScale, _: int, partition: Partition
) -> Iterator[tuple[list[History], Runs]]:
    for chunk in reader.chunks(partition):
        if len(chunk.counted_rows()):
            rows = schema.encode(chunk.models[model])
            yield [History.of(scale, rows, scale.moments(rows))], {}


def _thinned(
    rules: list[LookBack], wanted: Array, ours: list[History], theirs: list[History]
) -> list[History]:
    return [History.joined(ours + theirs).thinned(rules, wanted)]


def _earlier(
    censuses: Mapping[BatchKey, Census], groupings: Sequence[Grouping]
) -> dict[BatchKey, list[Array]]:
    earlier, so_far = {}, [np.zeros(1, int), *(np.zeros(len(g.values), int) for g in groupings)]
    for key, census in censuses.items():
        earlier[key] = so_far
        sizes = [np.array([census.rows]), *(grouping.sizes(census) for grouping in groupings)]
        so_far = list(map(add, so_far, sizes))
    return earlier


class _Plan:
    """Every model's summaries in every view, and what an evaluation will ask of them."""

    def __init__(self, engine: Engine, options: Options) -> None:
        most_classes = max(schema.task.breadth for schema in engine.schemas.values())
        self.metrics: dict[str, list[Metric]] = {}
        self.summaries: dict[tuple[str, Grouping | None], Merged] = {}
        for name, schema in engine.schemas.items():
            self.metrics[name] = options.metrics_for(schema.task)
            for grouping in (None, *schema.groupings):
                view = View.of(schema, grouping, most_classes, options.seed)
                self.summaries[name, grouping] = Merged(engine, Subject(name, view))
        landmarks = [each for schema in engine.schemas.values() for each in schema.task.landmarks]
        for metrics in self.metrics.values():
            landmarks += [each for metric in metrics for each in metric.source.landmarks]
        engine.sweeper = replace(engine.sweeper, landmarks=tuple(dict.fromkeys(landmarks)))

    def of(self, model: str, grouping: Grouping | None) -> Merged:
        return self.summaries[model, grouping]

    def _reductions(self, model: str, grouping: Grouping | None) -> list[Reduction[Any]]:
        task = self.of(model, grouping).task
        of_metrics = [each for metric in self.metrics[model] for each in metric.reductions]
        of_tables = () if grouping else task.table_reductions(self.of(model, None).sampling)
        return [UNIT_ROWS, *task.reductions(grouping is not None), *of_metrics, *of_tables]

    def first_pass(self) -> list[Wanted]:
        wanted = []
        for key, summaries in self.summaries.items():
            wanted += summaries.wanting([each for each in self._reductions(*key) if not each.needs])
        counting = [
            name
            for name, metrics in self.metrics.items()
            if any(metric.inference.counts_both_right for metric in metrics)
        ]
        for a, b in combinations(counting, 2):
            wanted.append(self.of(b, None).wanting_both_right(self.of(a, None)))
        return wanted

    def second_pass(self) -> list[Wanted]:
        """What needs the first pass's answers: influences on ranks and medians, and baselines."""
        wanted = []
        for (model, grouping), summaries in self.summaries.items():
            wanted += summaries.wanting(self._reductions(model, grouping))
            of_baselines: dict[Merged, list[Reduction[Any]]] = {}
            for metric in self.metrics[model]:
                if summaries.task.has_baseline_model(metric):
                    baseline = summaries.task.baseline(summaries, metric)
                    if isinstance(baseline, Merged):
                        reductions = of_baselines.setdefault(baseline, [UNIT_ROWS])
                        reductions += [each for each in metric.source.reductions if not each.needs]
            for baseline, reductions in of_baselines.items():
                wanted += baseline.wanting(reductions)
        return wanted
