"""Judge out-of-fold predictions, allowing for the folds' shared training rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import isnan

import numpy as np

from scorewell.aliases import Array
from scorewell.columns.column import Column
from scorewell.columns.labels import encode
from scorewell.columns.rows import Observations, Rows
from scorewell.columns.survey import Census, Objection
from scorewell.engine.predictions import Origin, Predictions, Settled, in_memory
from scorewell.engine.timing import with_dependence
from scorewell.errors import InputError, plural
from scorewell.metrics.definition import Metric
from scorewell.results.evaluation import Evaluation
from scorewell.results.fitting import Fold
from scorewell.schema.options import Options
from scorewell.schema.schema import Schema
from scorewell.summaries.batch import Batch
from scorewell.summaries.sampling import Sampling
from scorewell.summaries.segments import Layout
from scorewell.tasks.choosing_metrics import name_of
from scorewell.tasks.fitting import fittable
from scorewell.verbs.assess import assess
from scorewell.verbs.models.data import Split, TrainingData
from scorewell.verbs.models.fitting import stack
from scorewell.verbs.models.splits import notes_on


def overlap(splits: Sequence[Split]) -> float:
    """Nadeau and Bengio's (2003) term for the variance that shared training rows add."""
    if len(splits) == 1:
        return 0.0
    return sum(len(test) for _, test in splits) / sum(len(train) for train, _ in splits)


@dataclass(frozen=True)
class OutOfFold:
    """One estimator's predictions for each split's held-out rows. Every figure comes from here."""

    data: TrainingData
    splits: Sequence[Split]
    parts: Sequence[Rows]
    options: Options
    by: Sequence[Column] = ()
    features: Sequence[Column] = ()

    @cached_property
    def rows(self) -> Rows:
        """The parts as the models gave them, one below another."""
        return stack(self.parts)

    @cached_property
    def _places(self) -> Array:
        return np.concatenate([split.test for split in self.splits])

    @cached_property
    def _counted(self) -> Array:
        """Which of the predictions have any weight."""
        weight = self.data.rows.weight
        return np.ones(len(self._places), bool) if weight is None else weight[self._places] > 0

    @cached_property
    def pooled(self) -> Predictions:
        """The predictions as one input. A row that is predicted again is one cluster."""
        data, options, places, rows = self.data, self.options, self._places, self.rows
        if options.declared.threshold is not None:
            rows = fittable(rows.task).with_threshold(rows, options.declared.threshold)
        times_tested = np.bincount(places)
        distinct = int(np.count_nonzero(times_tested))
        repeats = len(places) / distinct
        if repeats > 1:
            weight = np.ones(len(places)) if rows.weight is None else rows.weight
            rows = replace(rows, weight=weight / times_tested[places])
        places, rows = places[self._counted], rows.take(self._counted)
        clusters = None
        if data.groups is not None or repeats > 1:
            clusters = encode(places if data.groups is None else data.groups[places], "groups")
        held = Observations(
            rows=rows,
            clusters=clusters,
            times=None if data.times is None else data.times[places],
            by=[column.take(places) for column in self.by],
            features=[column.take(places) for column in self.features],
            place=lambda row: f"row {places[row]}",
        )
        # How many times wider the corrected interval is than one for a fixed model.
        widening = max(1.0, (1 + len(self.splits) * overlap(self.splits)) / repeats) ** 0.5
        try:
            census = Census.of(len(rows), rows.weight, clusters, held.by)
            schema = Schema.of(rows.task, census, widening)
        except Objection as objection:
            raise InputError(str(objection)) from None
        models = with_dependence({"": Settled(schema, held, Origin(distinct))}, options.seed)
        return in_memory({"": models[""].with_threshold(options)}, options.seed)[""]

    def _by_fold(self, as_groups: bool) -> Batch:
        rows = self.pooled.settled.held.rows
        edges = np.array([0, len(rows)])
        if rows.fold is not None:
            edges = rows.fold.searchsorted(np.arange(len(self.splits) + 1))
        layout = Layout(edges, groups=len(self.splits) if as_groups else 1)
        return Batch(replace(rows, fold=None), layout, Sampling())

    @cached_property
    def folds_as_groups(self) -> Batch:
        return self._by_fold(as_groups=True)

    @cached_property
    def folds_as_units(self) -> Batch:
        return self._by_fold(as_groups=False)

    def evaluation(self) -> Evaluation:
        metrics, notes = self._metrics()
        result = assess(self.pooled, self.options, metrics)
        notes += [*result.notes, *notes_on(self.data, self.splits)]
        if len(self.splits) > 1:
            ranked = any(metric.source.reads == "scores" for metric in metrics)
            notes.append(
                f"Predictions are out of fold, from {len(self.splits)} folds. "
                + ("Ranking metrics are means over the folds. " if ranked else "")
                + "Intervals are widened for the training rows that the folds share."
            )
        return replace(result, notes=notes, folds=self._folds(metrics), _predictions=self._table())

    def _metrics(self) -> tuple[list[Metric], list[str]]:
        """Those that the folds allow, and notes on any that they do not."""
        task, options = self.pooled.settled.task, self.options
        metrics = options.metrics_for(task)
        if len(self.splits) == 1 or not any(each.source.reads == "scores" for each in metrics):
            return metrics, []
        one_class = task.incomparable_groups(self.folds_as_groups)
        if one_class is None or not one_class.any():
            return metrics, []
        if not one_class.all():
            folds = plural(int(one_class.sum()), "fold")
            return metrics, [
                f"ROC AUC and its kin leave out {folds} whose rows are all of one class."
            ]
        metrics = [metric for metric in metrics if metric.source.reads != "scores"]
        needed = [options.deciding, *(criterion.metric for criterion in options.criteria)]
        names = {metric.name for metric in metrics}
        if not metrics or any(each and name_of(each) not in names for each in needed):
            raise InputError(
                "no fold has rows of two classes, and ranking metrics are computed within folds; "
                "use fewer folds"
            )
        return metrics, [
            "No fold has rows of two classes to rank, so ranking metrics are left out."
        ]

    def _folds(self, metrics: Sequence[Metric]) -> list[Fold]:
        by_metric = {each.name: each.values(self.folds_as_groups).tolist() for each in metrics}
        folds = []
        for number, (train, test) in enumerate(self.splits):
            values = {name: by_fold[number] for name, by_fold in by_metric.items()}
            defined = {name: value for name, value in values.items() if not isnan(value)}
            folds.append(Fold(len(train), len(test), defined))
        return folds

    def _table(self) -> dict[str, Array]:
        """Each row's predictions as they were judged. Rows of no weight keep the model's own."""
        rows, judged = self.rows, self.pooled.settled.held.rows
        if judged.pred is not None and rows.pred is not None:
            labels = rows.pred.copy()
            labels[self._counted] = judged.pred
            rows = replace(rows, pred=labels)
        order = self._places.argsort(kind="stable")
        folds = np.zeros(len(rows), int) if rows.fold is None else rows.fold
        columns = fittable(rows.task).as_table(rows.take(order))
        return {"row": self._places[order], "fold": folds[order], **columns}
