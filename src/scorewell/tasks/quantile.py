"""Quantiles of one amount, and the ranges between them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Self

import numpy as np

from scorewell.aliases import Array
from scorewell.checks.answers import INVALID_PREDICTIONS
from scorewell.checks.base import Evidence
from scorewell.checks.coverage import COVERAGE_CHECKS, CROSSED, crossed_shares
from scorewell.checks.gap_rules import GapRule
from scorewell.checks.groups import GROUP_GAPS
from scorewell.checks.order import ORDERED_ROWS
from scorewell.checks.promises import Breaches, Promise, coverage_gap, how_often, tied_share
from scorewell.checks.sample_size import TOO_FEW_ROWS
from scorewell.checks.slices import WEAK_SLICES, RowErrors
from scorewell.checks.standing import NO_LEAD, UNCLEAR_LEAD
from scorewell.columns.classes import FEW_CLASSES, usual_pair
from scorewell.columns.column import Column
from scorewell.columns.facts import BaselineFacts, ColumnFacts
from scorewell.columns.levels import DIGITS, central_ranges, levels_named, promise_quantiles
from scorewell.columns.roles import Columns
from scorewell.columns.rows import Observations, Rows
from scorewell.columns.survey import Survey
from scorewell.errors import InputError, listing, option, plural
from scorewell.inference.intervals import estimates
from scorewell.metrics import quantiles
from scorewell.metrics.definition import Metric
from scorewell.results.evaluation import Evaluation
from scorewell.results.levels import LevelResult
from scorewell.summaries.base import Reduction, Summaries
from scorewell.summaries.history import History
from scorewell.summaries.of_amounts import SORTED_TRUTHS, Quantiles
from scorewell.summaries.of_quantiles import LEVEL_SUMS
from scorewell.tasks.amounts import Amounts
from scorewell.tasks.base import Presentation, first_of
from scorewell.tasks.declared import Declared
from scorewell.tasks.naive import BestNaive, Foresight
from scorewell.tasks.naive_quantiles import best_naive_quantiles, pinball_by_row


def checked_levels(given: object) -> list[float]:
    """The `quantiles` option as a list."""
    levels: Any = np.atleast_1d(np.asarray(given, object)).tolist()
    if not (levels and all(isinstance(level, Real) and 0 < float(level) < 1 for level in levels)):
        raise InputError(
            f"{option('quantiles')} takes levels between 0 and 1, like 0.9 for 90%; not {given!r}"
        )
    rounded = [round(float(level), DIGITS) for level in levels]
    if len(set(rounded)) < len(rounded):
        raise InputError(f"{option('quantiles')} has a level twice; give each column its own")
    return rounded


def has_quantiles(survey: Survey) -> bool:
    """Whether the predictions' headings say so, and the true values are numbers."""
    truth, pred = survey.truth, survey.pred
    if pred is None or survey.scores or truth.wide or not truth.numeric or usual_pair(truth.labels):
        return False
    amounts = truth.counts is None or len(truth.counts) > FEW_CLASSES
    return promise_quantiles(_headings(pred), amounts)


def _headings(facts: ColumnFacts) -> Sequence[str]:
    return facts.wide.headings if facts.wide else [facts.title]


@dataclass(frozen=True, kw_only=True)
class Quantile(Amounts):
    """`Rows.pred` has a column for each of the `levels`, even if there is only one."""

    name = "quantile"
    takes = frozenset({"quantiles"})
    wide_roles = frozenset({"y_pred", "baseline"})
    summaries = ("losses",)
    usual_metrics = (quantiles.PINBALL, quantiles.WIS)
    row_error_metric = quantiles.PINBALL
    checks = (
        *COVERAGE_CHECKS,
        *GROUP_GAPS,
        ORDERED_ROWS,
        *INVALID_PREDICTIONS,
        WEAK_SLICES,
        NO_LEAD,
        UNCLEAR_LEAD,
        TOO_FEW_ROWS,
    )
    enough_rows = "some 200 rows"
    presentation = Presentation(
        sections=("levels",),
        leads=("weakest_series", "latest", "time", "coverage"),
        key_metrics=(
            "coverage_90",
            "width_90",
            "coverage_80",
            "width_80",
            "coverage_95",
            "width_95",
        ),
        baseline="the true values' own quantiles",
        row_error="pinball loss",
    )

    given_levels: tuple[float, ...]
    """The levels in the order of the caller's columns."""

    def __post_init__(self) -> None:
        """Each central range has its metrics, and so has each level that is in none."""
        ranges = central_ranges(self.levels)
        limits = {self.levels[place] for places in ranges.values() for place in places}
        limits |= {0.5} if ranges else set()
        extra = [make(held) for held in ranges for make in quantiles.OF_RANGES.values()]
        extra += [quantiles.below(level) for level in self.levels if level not in limits]
        object.__setattr__(self, "extra_metrics", tuple(extra))

    @property
    def levels(self) -> tuple[float, ...]:
        return tuple(sorted(self.given_levels))

    @classmethod
    def settle(cls, survey: Survey, declared: Declared) -> Self:
        pred = survey.pred
        assert pred is not None
        shape = pred.wide.row_shape if pred.wide else (1,)
        named = levels_named(_headings(pred))
        levels = declared.quantiles or named
        if levels is None:
            raise InputError(
                f"nothing says which quantiles {pred.name} holds; pass each column's level as "
                f"{option('quantiles')}, or give the columns names such as 'q0.1' and 'q0.9'"
            )
        if shape != (len(levels),):
            raise InputError(
                f"{pred.name} has shape {(survey.rows, *shape)}, but {option('quantiles')} has "
                f"{plural(len(levels), 'level')}; pass a column for each level"
            )
        if named is None or named == list(levels):
            note = f"The predictions are read as the quantiles at {listing(sorted(levels), 5)}."
            return cls(given_levels=tuple(levels), notes=() if declared.quantiles else (note,))
        if set(named) == set(levels):
            return cls(given_levels=tuple(named), notes=("Each column has its heading's level.",))
        note = f"The levels are those of {option('quantiles')}, though the headings suggest others."
        return cls(given_levels=tuple(levels), notes=(note,))

    def encode_predictions(self, columns: Columns) -> tuple[Array, None]:
        assert columns.pred is not None
        return self._ascending(columns.pred, self.given_levels), None

    def _ascending(self, column: Column, levels: Sequence[float]) -> Array:
        values = self.encode_truth(column).reshape(-1, len(levels))
        return values if tuple(levels) == self.levels else values.take(np.argsort(levels), 1)

    def with_own_baseline(self, facts: BaselineFacts) -> Self:
        if (facts.row_shape or (1,)) != (len(self.levels),):
            raise InputError(
                f"{facts.name} must have a column for each of the model's "
                f"{plural(len(self.levels), 'level')}; pass the baseline's own quantiles"
            )
        return super().with_own_baseline(facts)

    def encode_reference(self, column: Column) -> Array:
        """Its columns are in the order of the model's, unless their headings say otherwise."""
        named = levels_named(column.headings) or ()
        return self._ascending(
            column, named if set(named) == set(self.levels) else self.given_levels
        )

    def naive_forecast(
        self, history: History, sample: Observations, foresight: Foresight, absolute: bool
    ) -> BestNaive:
        return best_naive_quantiles(history, sample, foresight)

    def named_metrics(self) -> dict[str, Metric]:
        return {metric.name: metric for metric in (*self.usual_metrics, *self.extra_metrics)}

    @classmethod
    def offers(cls, name: str) -> bool:
        return super().offers(name) or quantiles.of_quantile_family(name) is not None

    def metric_named(self, name: str) -> Metric:
        metric = self.named_metrics().get(name) or quantiles.of_quantile_family(name)
        assert metric is not None
        return metric

    def lacks(self, metric: Metric) -> str | None:
        absent = [level for level in quantiles.levels_needed(metric) if level not in self.levels]
        return f"predictions at {' and '.join(map(str, absent))}" if absent else None

    def watched_metrics(self) -> list[Metric]:
        return [quantiles.PINBALL, Promise.main(self.levels).metric]

    def headline(self, shares: Array | None, metrics: Sequence[Metric]) -> Metric:
        directed = [metric for metric in metrics if metric.has_direction]
        return first_of([*self.usual_metrics, *directed], metrics)

    def trivial(self, summaries: Summaries, metric: Metric) -> Summaries:
        def constant() -> Summaries:
            truths = Quantiles.of(summaries, SORTED_TRUTHS)
            return summaries.predicting(np.column_stack(list(map(truths.quantile, self.levels))))

        return summaries.once("baseline", constant)

    def describe_trivial(self, summaries: Summaries, metric: Metric) -> str:
        return f"always predicting {self.presentation.baseline}"

    @property
    def breadth(self) -> int:
        return len(self.levels)

    def loss_input(self, rows: Rows) -> Array:
        assert rows.pred is not None
        return rows.pred[:, 0] if len(self.levels) == 1 else rows.pred

    def reductions(self, grouped: bool) -> list[Reduction[Any]]:
        return [LEVEL_SUMS, SORTED_TRUTHS]

    def gap_rules(self, summaries: Summaries) -> list[GapRule]:
        return [coverage_gap(self.levels)]

    def row_errors(self, rows: Rows) -> RowErrors:
        assert rows.pred is not None
        return Breaches.of(rows, pinball_by_row(rows, rows.pred))

    def row_gaps(self, rows: Rows) -> list[Array]:
        """How many of its quantiles each outcome is above, and its loss."""
        assert rows.pred is not None
        passed = (rows.truth[:, None] > rows.pred) @ np.ones(len(self.levels))
        return [passed, pinball_by_row(rows, rows.pred)]

    def tracks(self, rows: Rows) -> dict[str, Array]:
        """The middle level stands for the prediction, unless it is a limit of the main range."""
        assert rows.pred is not None
        levels, promise = self.levels, Promise.main(self.levels)
        middle = min(levels, key=lambda level: abs(level - 0.5))
        shown = {"predicted": middle}
        if promise.low is not None and promise.high is not None:
            shown = {"low": promise.low, "high": promise.high}
            shown |= {} if middle in shown.values() else {"predicted": middle}
        tracks = {name: rows.pred[:, levels.index(level)] for name, level in shown.items()}
        if rows.reference is not None:
            tracks["baseline error"] = pinball_by_row(rows, rows.reference)
            if "predicted" in shown:
                tracks["baseline"] = rows.reference[:, levels.index(middle)]
        return {"actual": rows.truth, **tracks, "error": pinball_by_row(rows, rows.pred)}

    def in_counts(self, evidence: Evidence) -> str:
        return how_often(evidence)

    def add_details(self, evaluation: Evaluation, evidence: Evidence) -> Evaluation:
        summaries = evidence.summaries

        def fared(level: float) -> LevelResult:
            (below,) = estimates(quantiles.below(level), summaries, evidence.confidence)
            (loss,) = estimates(quantiles.pinball_at(level), summaries, evidence.confidence)
            return LevelResult(level, below, tied_share(quantiles.below(level), summaries), loss)

        levels = list(map(fared, self.levels))
        if evidence.finds(CROSSED):
            shares = [*crossed_shares(summaries).tolist()[:-1], None]
            levels = [
                replace(each, crossed=share) for each, share in zip(levels, shares, strict=True)
            ]
        return replace(evaluation, levels=levels)
