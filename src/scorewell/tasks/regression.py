"""One amount."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import sqrt
from typing import Any, Self

import numpy as np

from scorewell.aliases import Array
from scorewell.checks import natural_counts
from scorewell.checks.amount_slices import kinds_of_error
from scorewell.checks.answers import INVALID_PREDICTIONS
from scorewell.checks.bands import bands_of
from scorewell.checks.base import Evidence
from scorewell.checks.bias import BIASED, FAR_OFF, has_total
from scorewell.checks.gap_rules import GapRule, rules_for_amounts
from scorewell.checks.groups import GROUP_GAPS
from scorewell.checks.order import AUTOCORRELATED, ORDERED_ROWS
from scorewell.checks.residuals import GROWING_SPREAD, HETEROSCEDASTIC, NONLINEAR, trends_of
from scorewell.checks.sample import sample_of
from scorewell.checks.sample_size import TOO_FEW_ROWS
from scorewell.checks.scores import suspiciously_perfect
from scorewell.checks.slices import WEAK_SLICES, RowErrors
from scorewell.checks.spread import spread_of
from scorewell.checks.standing import NO_LEAD, UNCLEAR_LEAD
from scorewell.checks.unusual import OUTLIERS
from scorewell.columns.facts import BaselineFacts
from scorewell.columns.rows import Rows
from scorewell.columns.survey import Survey
from scorewell.errors import InputError, option
from scorewell.metrics import catalogue, formulas
from scorewell.metrics.definition import Metric
from scorewell.metrics.deviances import OF_SKEWED_AMOUNTS
from scorewell.metrics.forecasts import OF_FORECASTS
from scorewell.results.diagnosis import Scatter
from scorewell.results.evaluation import Evaluation, Residuals
from scorewell.summaries.base import Reduction, Summaries
from scorewell.summaries.of_amounts import ERRORS, SORTED_RESIDUALS, SORTED_TRUTHS, Quantiles
from scorewell.summaries.of_losses import LossSums
from scorewell.tasks.amounts import Amounts
from scorewell.tasks.base import Presentation, first_of
from scorewell.tasks.declared import Declared
from scorewell.tasks.fitting import Estimator, Fittable, finite_predictions

SCATTER_POINTS = 800
"""Rows kept for the charts: enough to show a shape, and few enough for a small page."""
QUANTILE_POINTS = 400
GROWING_ERRORS = (
    "The errors grow with the amounts, so a few rows can decide RMSE, MSE and R², and their "
    "intervals may be too narrow. To choose between models, use a deviance such as "
    "tweedie_deviance; MAE would reward predicting too little."
)
FAVOURS_LOW = (
    "These amounts have a long upper tail, so {} rewards predicting too little in total. If "
    "totals matter, use a deviance such as tweedie_deviance."
)


def _log_of_truth(truth: Array, pred: Array) -> Array:
    return np.log1p(truth)


@dataclass(frozen=True, kw_only=True)
class Regression(Amounts, Fittable):
    name = "regression"
    takes = frozenset({"n_features"})
    summaries = ("errors", "sizes", "losses")
    usual_metrics = (
        *(catalogue.RMSE, catalogue.MAE, catalogue.R2, catalogue.adjusted_r2(None), catalogue.MSE),
        *(catalogue.MAPE, catalogue.MEDIAN_ERROR, catalogue.MAX_ERROR, catalogue.BIAS),
        catalogue.OBSERVED_EXPECTED,
    )
    other_metrics = (*OF_FORECASTS, *OF_SKEWED_AMOUNTS)
    row_error_metric = catalogue.MAE
    checks = (
        suspiciously_perfect(catalogue.R2),
        FAR_OFF,
        BIASED,
        *GROUP_GAPS,
        NONLINEAR,
        HETEROSCEDASTIC,
        GROWING_SPREAD,
        OUTLIERS,
        AUTOCORRELATED,
        ORDERED_ROWS,
        *INVALID_PREDICTIONS,
        WEAK_SLICES,
        NO_LEAD,
        UNCLEAR_LEAD,
        TOO_FEW_ROWS,
    )
    has_residuals = True
    enough_rows = "some 200 rows"
    presentation = Presentation(
        sections=("errors",),
        leads=("weakest_series", "latest", "time", "bands", "predicted"),
        key_metrics=("mae", "relative_mae", "r2", "rmse", "bias"),
        baseline="the mean, or for absolute errors the median",
        row_error="MAE",
        key_metrics_of_counts=("observed_expected", "r2", "bias"),
        group_metric="mae",
    )

    n_features: int | None = None

    @classmethod
    def settle(cls, survey: Survey, declared: Declared) -> Self:
        if declared.n_features is not None and declared.n_features < 0:
            raise InputError(f"{option('n_features')} must be 0 or more")
        return cls(n_features=declared.n_features)

    def with_own_baseline(self, facts: BaselineFacts) -> Self:
        return replace(super().with_own_baseline(facts), extra_metrics=OF_FORECASTS)

    def as_forecast(self, naive: str | None, notes: Sequence[str]) -> Self:
        return replace(super().as_forecast(naive, notes), extra_metrics=OF_FORECASTS)

    def named_metrics(self) -> Mapping[str, Metric]:
        adjusted = catalogue.adjusted_r2(self.n_features)
        return {**super().named_metrics(), adjusted.name: adjusted}

    def headline(self, shares: Array | None, metrics: Sequence[Metric]) -> Metric:
        return first_of([catalogue.RMSE, catalogue.R2, catalogue.MAE], metrics)

    def trivial(self, summaries: Summaries, metric: Metric) -> Summaries:
        key = ("baseline", metric.baseline)
        return summaries.once(key, lambda: summaries.predicting(self.centres(summaries, metric)))

    def centres(self, summaries: Summaries, metric: Metric) -> Array:
        """By group: the constant that the trivial model predicts."""
        if metric.baseline == "median":
            return Quantiles.of(summaries, SORTED_TRUTHS).quantile(0.5)
        if metric.baseline == "geometric mean":
            logs = summaries.total(LossSums(_log_of_truth))
            with np.errstate(invalid="ignore"):
                return np.asarray(np.expm1(formulas.mean_loss(logs)))
        return np.asarray(summaries.total(ERRORS).mean)

    def describe_trivial(self, summaries: Summaries, metric: Metric) -> str:
        centre = metric.baseline if isinstance(metric.baseline, str) else "mean"
        return f"always predicting the {'median' if metric.source.relative else centre}"

    def reductions(self, grouped: bool) -> list[Reduction[Any]]:
        return [ERRORS, SORTED_TRUTHS] if grouped else [ERRORS, SORTED_TRUTHS, SORTED_RESIDUALS]

    def gap_rules(self, summaries: Summaries) -> list[GapRule]:
        return rules_for_amounts(has_total(summaries))

    def row_errors(self, rows: Rows) -> RowErrors:
        return RowErrors.unexpected(rows, np.abs(rows.residuals()))

    def kinds_of_error(self, rows: Rows) -> Sequence[RowErrors]:
        return kinds_of_error(rows)

    def row_gaps(self, rows: Rows) -> list[Array]:
        residuals = rows.residuals()
        return [residuals, np.abs(residuals)]

    def tracks(self, rows: Rows) -> dict[str, Array]:
        pred, truth = self.loss_input(rows), rows.truth
        tracks = {"actual": truth, "predicted": pred}
        if rows.reference is not None:
            tracks["baseline"] = rows.reference
            tracks["baseline error"] = np.abs(truth - rows.reference)
        return {**tracks, "error": np.abs(truth - pred)}

    def in_counts(self, evidence: Evidence) -> str:
        return natural_counts.of_amounts(evidence)

    def add_details(self, evaluation: Evaluation, evidence: Evidence) -> Evaluation:
        if evidence.headline.squares_errors and evidence.once(spread_of).grows:
            evaluation = replace(evaluation, notes=[*evaluation.notes, GROWING_ERRORS])
        elif evidence.headline.favours_low and evidence.once(spread_of).skewed:
            note = FAVOURS_LOW.format(evidence.headline.title)
            evaluation = replace(evaluation, notes=[*evaluation.notes, note])
        return replace(
            evaluation,
            residuals=self.residuals(evidence.summaries),
            scatter=self.scatter(evidence),
            trends=trends_of(evidence),
        )

    def residuals(self, summaries: Summaries) -> Residuals:
        (ordered,) = Quantiles.of(summaries, SORTED_RESIDUALS).groups
        mean = -catalogue.BIAS.values(summaries).item()
        deviation = sqrt(max(0, catalogue.MSE.values(summaries).item() - mean * mean))
        quantiles = ordered.quantile(np.array([0, 0.05, 0.25, 0.5, 0.75, 0.95, 1])).tolist()
        return Residuals(mean, deviation, *quantiles)

    def scatter(self, evidence: Evidence) -> Scatter:
        rows = evidence.once(sample_of).rows
        spread = evidence.once(spread_of)
        some = rows
        if len(rows) > SCATTER_POINTS:
            generator = np.random.default_rng(evidence.seed)
            some = rows.take(generator.choice(len(rows), SCATTER_POINTS, replace=False))
        count = min(len(rows), QUANTILE_POINTS)
        quantiles = spread.ordered_residuals.quantile((np.arange(count) + 0.5) / count)
        predicted = self.loss_input(some)
        bands = bands_of(rows, predicted) if spread.sparse and spread.nonnegative else None
        return Scatter(some.truth.tolist(), predicted.tolist(), quantiles.tolist(), bands)

    def watched_metrics(self) -> list[Metric]:
        return [catalogue.RMSE, catalogue.MAE]

    def observed_and_expected(self, rows: Rows) -> tuple[Array, Array]:
        return rows.truth, self.loss_input(rows)

    def predict(
        self, model: Estimator, features: object, rows: Rows, metric: Metric | None = None
    ) -> Rows:
        return replace(rows, pred=finite_predictions(model.predict(features)).reshape(len(rows)))

    def outcomes_and_forecasts(self, rows: Rows) -> tuple[Array, Array]:
        return rows.truth, self.loss_input(rows)

    def fit_gauge(self) -> tuple[Metric, float]:
        return catalogue.R2, 0.0

    def as_table(self, rows: Rows) -> dict[str, Array]:
        return {"actual": rows.truth, "predicted": self.loss_input(rows)}
