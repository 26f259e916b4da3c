"""Several amounts in each row, such as a price and a delivery time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from scorewell.aliases import Array
from scorewell.checks.answers import INVALID_PREDICTIONS
from scorewell.checks.base import Evidence
from scorewell.checks.order import runs_of
from scorewell.checks.residuals import trends_of
from scorewell.checks.slices import RowErrors, weak_slices_of
from scorewell.checks.standing import NO_LEAD, UNCLEAR_LEAD
from scorewell.checks.targets import evidence_by_target, on_each_target, subject_in
from scorewell.checks.timeline import timeline_of
from scorewell.columns.column import Column
from scorewell.columns.facts import BaselineFacts
from scorewell.columns.headings import paired_headings
from scorewell.columns.roles import WIDE_ROLES, Columns
from scorewell.columns.rows import Observations, Rows
from scorewell.columns.survey import Survey
from scorewell.errors import InputError, listing, option, plural
from scorewell.kernels.threads import SMALL_CHUNK, chunks, parallel_map
from scorewell.metric_names import family_and_target
from scorewell.metrics import catalogue
from scorewell.metrics.definition import Metric
from scorewell.metrics.targets import over_targets
from scorewell.results.evaluation import Evaluation, TargetResult
from scorewell.summaries.base import Reduction, Summaries
from scorewell.summaries.history import History
from scorewell.summaries.of_amounts import ERROR_SIZES
from scorewell.summaries.of_targets import TargetSummaries, for_each_target, targets_of
from scorewell.tasks.amounts import Amounts
from scorewell.tasks.base import Presentation, first_of
from scorewell.tasks.declared import Declared
from scorewell.tasks.naive import BestNaive, Foresight, best_naive_for_each
from scorewell.tasks.regression import Regression

MOST_TARGETS = 2_000
MOST_SCATTERS = 6
"""This many of the weakest targets keep rows for a chart, as do those of findings."""

_USUAL = tuple(map(over_targets, (catalogue.R2, catalogue.MAE, catalogue.RMSE)))
_OTHERS = tuple(
    over_targets(metric)
    for metric in (*Regression.usual_metrics, *Regression.other_metrics)
    if metric.source.smooth and metric.source.pairs_with_baseline and metric.method is None
)
_FINDINGS_OF_ALL = (*INVALID_PREDICTIONS, NO_LEAD, UNCLEAR_LEAD)


@dataclass(frozen=True, kw_only=True)
class Target(Regression):
    """One of the amounts. Its baseline is its part of the baseline of them all."""

    def baseline(self, summaries: Summaries, metric: Metric) -> Summaries:
        if not isinstance(summaries, TargetSummaries):
            return super().baseline(summaries, metric)
        return targets_of(summaries.whole.task.baseline(summaries.whole, metric))[summaries.place]


@dataclass(frozen=True, kw_only=True)
class Multioutput(Amounts):
    name = "multioutput"
    takes = frozenset()
    wide_roles = frozenset(WIDE_ROLES)
    summaries = ("errors", "losses")
    usual_metrics = _USUAL
    other_metrics = tuple(metric for metric in _OTHERS if metric not in _USUAL)
    row_error_metric = over_targets(catalogue.MAE)
    checks = (
        *(on_each_target(each) for each in Regression.checks if each not in _FINDINGS_OF_ALL),
        *(replace(on_each_target(each), severity="warning") for each in (NO_LEAD, UNCLEAR_LEAD)),
        *_FINDINGS_OF_ALL,
    )
    enough_rows = Regression.enough_rows
    presentation = Presentation(
        sections=("targets",),
        leads=("weakest_series", "latest", "time", "each_target"),
        key_metrics=("r2", "mae", "rmse"),
        baseline="each target's mean, or for absolute errors its median",
        row_error="MAE",
        group_metric="mae",
    )

    names: tuple[str, ...]
    order: tuple[int, ...]
    """For each target, its column among the predictions."""

    @classmethod
    def settle(cls, survey: Survey, declared: Declared) -> Self:
        truth, pred = survey.truth, survey.pred
        assert pred is not None
        shapes = [each.wide.row_shape if each.wide else (1,) for each in (truth, pred)]
        if not (truth.wide and pred.wide) or shapes[0] != shapes[1] or len(shapes[0]) > 1:
            ours, theirs = (" by ".join(map(str, shape)) for shape in shapes)
            raise InputError(
                f"each row has {ours} in {truth.name} and {theirs} in {pred.name}; pass two or "
                f"more columns as {option('y_true')} and as many as {option('y_pred')}"
            )
        (count,) = shapes[0]
        if count > MOST_TARGETS:
            raise InputError(
                f"{truth.name} has {count:,} targets, and the most is {MOST_TARGETS:,}; make each "
                f"value a row, with {option('cluster')} for those that belong together"
            )
        headings = truth.wide.headings
        names = headings if len(set(headings)) == count else tuple(f"y{i}" for i in range(count))
        order = paired_headings(headings, pred.wide.headings)
        if order or not (headings and pred.wide.headings):
            return cls(names=names, order=tuple(order or range(count)))
        pairs = ", ".join(map("{!r} with {!r}".format, headings[:3], pred.wide.headings))
        note = f"The columns are paired in order: {pairs}{' and so on' if count > 3 else ''}."
        return cls(names=names, order=tuple(range(count)), notes=(note,))

    @cached_property
    def targets(self) -> Mapping[str, Target]:
        target = Target().as_forecast("the baseline", ()) if self.reference else Target()
        return dict.fromkeys(self.names, target)

    @property
    def breadth(self) -> int:
        return len(self.names)

    def encode_truth(self, column: Column) -> Array:
        """In column order, so that one target's values can be read without a copy."""
        if column.shape[1:] != (len(self.names),):
            raise InputError(
                f"{column.name} has shape {column.shape}; pass a column for each of the "
                f"{plural(len(self.names), 'target')}"
            )
        values = column.numbers()
        if values.flags.f_contiguous:
            return values.astype(np.float64, copy=False)
        out, size = np.empty(values.shape, order="F"), max(256, SMALL_CHUNK // len(self.names))
        parallel_map(lambda part: np.copyto(out[part], values[part]), chunks(len(out), size))
        return out

    def encode_predictions(self, columns: Columns) -> tuple[Array, None]:
        pred, _ = super().encode_predictions(columns)
        return pred if list(self.order) == sorted(self.order) else pred[:, self.order], None

    def with_own_baseline(self, facts: BaselineFacts) -> Self:
        return super().with_own_baseline(facts._replace(title=""))

    def encode_reference(self, column: Column) -> Array:
        values, order = self.encode_truth(column), paired_headings(self.names, column.headings)
        return values[:, order] if order else values

    def naive_forecast(
        self, history: History, sample: Observations, foresight: Foresight, absolute: bool
    ) -> BestNaive:
        return best_naive_for_each(history, sample, foresight, absolute)

    @classmethod
    def offers(cls, name: str) -> bool:
        return super().offers(family_and_target(name)[0])

    def metric_named(self, name: str) -> Metric:
        family, target = family_and_target(name)
        if target is None:
            return super().metric_named(name)
        if target not in self.names:
            raise InputError(f"there is no target {target!r}; choose from {listing(self.names)}")
        return over_targets(Target().metric_named(family), target)

    def adopted(self, metric: Metric) -> Metric:
        return over_targets(metric)

    def watched_metrics(self) -> list[Metric]:
        """A mean would hide a fault in any target that has small units."""
        return [over_targets(catalogue.MAE, name) for name in self.names]

    def headline(self, shares: Array | None, metrics: Sequence[Metric]) -> Metric:
        """R² has no units, so every target counts the same in it."""
        return first_of(_USUAL, metrics)

    def trivial(self, summaries: Summaries, metric: Metric) -> Summaries:
        def constants() -> Summaries:
            centres = [Target().centres(each, metric) for each in targets_of(summaries)]
            return summaries.predicting(np.column_stack(centres))

        return summaries.once(("baseline", metric.baseline), constants)

    def describe_trivial(self, summaries: Summaries, metric: Metric) -> str:
        return f"{Target().describe_trivial(summaries, metric)} of each target"

    def reductions(self, grouped: bool) -> list[Reduction[Any]]:
        of_one = Target().reductions(grouped) + ([] if grouped else [*ERROR_SIZES.reductions])
        return list(map(for_each_target, of_one))

    def row_errors(self, rows: Rows) -> RowErrors:
        return RowErrors.unexpected(rows, np.abs(rows.residuals()).mean(1))

    def kinds_of_error(self, rows: Rows) -> Sequence[RowErrors]:
        """Slices are sought for each target alone."""
        return []

    def row_gaps(self, rows: Rows) -> list[Array]:
        places = range(len(self.names))
        return [gap for place in places for gap in Target().row_gaps(rows.of_target(place))]

    def tracks(self, rows: Rows) -> dict[str, Array]:
        """Each target has its own."""
        return {}

    def in_counts(self, evidence: Evidence) -> str:
        name, worst = next(iter(evidence.once(evidence_by_target).items()))
        return f"for {name!r}, its weakest target, {worst.task.in_counts(worst)}"

    def add_details(self, evaluation: Evaluation, evidence: Evidence) -> Evaluation:
        results, weak_slices = {}, []
        subjects = {finding.subject for finding in evaluation.findings}
        for rank, (name, own) in enumerate(evidence.once(evidence_by_target).items()):
            results[name] = TargetResult(
                rows=evaluation.rows,
                metrics={metric.name: estimate for metric, estimate in own.estimates.items()},
                rank=rank,
            )
            own_subjects = {subject_in(name, each.subject) for each in own.findings()}
            if rank < MOST_SCATTERS or own_subjects & subjects:
                results[name] = replace(
                    results[name],
                    scatter=Target().scatter(own),
                    residuals=Target().residuals(own.summaries) if own_subjects else None,
                    trends=trends_of(own),
                    timeline=timeline_of(own) if own_subjects or not rank else None,
                    runs=runs_of(own),
                )
            weak_slices += [
                replace(
                    weak,
                    description=subject_in(name, weak.description),
                    name=subject_in(name, weak.name),
                )
                for weak in own.once(weak_slices_of)
            ]
        in_order = {name: results[name] for name in self.names}
        return replace(evaluation, targets=in_order, weak_slices=weak_slices)


def has_several_amounts(survey: Survey, declared: Declared) -> bool:
    """Whether each row holds several amounts. Whole numbers leave a doubt, which is an error."""
    truth, pred = survey.truth, survey.pred
    if not (truth.wide and pred) or truth.wide.ones or survey.scores:
        return False
    by_metrics = declared.suitable is not None and Multioutput.name in declared.suitable
    if truth.fractional or pred.fractional or by_metrics:
        return True
    raise InputError(
        f"{truth.name} and {pred.name} hold several whole numbers in each row, which could be "
        f"amounts or sequences of classes; pass {option('task', 'multioutput')} or "
        f"{option('task', 'multiclass')}, or for sets of labels {option('task', 'multilabel')}"
    )
