"""What a task is: all that depends on the kind of thing that is predicted."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from enum import Enum
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from scorewell.aliases import Array, Label
from scorewell.checks.base import Check, Evidence
from scorewell.checks.gap_rules import GapRule
from scorewell.checks.slices import RowErrors
from scorewell.checks.thresholds import Choice, Rule
from scorewell.columns.column import Column
from scorewell.columns.facts import BaselineFacts, Expect
from scorewell.columns.roles import Columns
from scorewell.columns.rows import Observations, Rows
from scorewell.columns.strays import Strays
from scorewell.columns.survey import Survey
from scorewell.errors import InputError, option, plural
from scorewell.metrics.definition import Metric
from scorewell.results.comparison import Comparison
from scorewell.results.evaluation import Evaluation
from scorewell.summaries.base import Reduction, Summaries
from scorewell.summaries.history import History
from scorewell.summaries.of_risks import BinnedRisks
from scorewell.summaries.runs import Landmark
from scorewell.summaries.sampling import Sampling
from scorewell.tasks.declared import Declared
from scorewell.tasks.naive import BestNaive, Foresight, best_naive
from scorewell.wording import number


class Presentation(NamedTuple):
    """What a report shows for a task, and in what words."""

    sections: tuple[str, ...]
    """Its own, in order. `report/evaluation.py` has their names, and adds those of every task."""
    leads: tuple[str, ...]
    """The charts that could show a verdict that rests on no finding, from the best."""
    key_metrics: tuple[str, ...]
    """Those that a reader wants first, after the headline. A result need not have them all."""
    baseline: str
    """What the trivial model predicts, if there is one."""
    row_error: str
    """The heading of a weak slice's error."""
    probabilities: str = ""
    """What the calibration chart is of."""
    at_threshold: str = "precision, recall and the confusion matrix"
    """What a threshold would add to a report of scores alone."""
    write_error: Callable[[float], str] = number
    """How a weak slice's error is written."""
    leads_of_headlines: Mapping[str, str] = {}
    """For a headline metric that has a chart of its own, which then comes before `leads`."""
    key_metrics_of_counts: tuple[str, ...] = ()
    """Those that come before all but the headline, for amounts that are often zero."""
    group_metric: str = ""
    """What a chart of groups shows if no finding is about them."""


class Reference(NamedTuple):
    """Predictions that take the trivial model's place as the baseline."""

    description: str
    scores: bool = False
    probabilities: bool = False


@dataclass(frozen=True, kw_only=True)
class Task(ABC):
    """A subclass is a kind of prediction. An instance is its meaning for one input."""

    name: ClassVar[str]
    expects: ClassVar[Expect]
    takes: ClassVar[frozenset[str]]
    """Of the options that only some tasks take: its own. See `refuse_unsuitable`."""
    truth_role: ClassVar[str] = "y_true"
    """The argument whose values `Rows.truth` holds."""
    wide_roles: ClassVar[frozenset[str]] = frozenset()
    """The arguments, such as `y_pred`, that may have several values in each row."""
    summaries: ClassVar[tuple[str, ...]]
    """The names of the summaries that a user's own metric may be a formula over."""
    usual_metrics: ClassVar[tuple[Metric, ...]]
    other_metrics: ClassVar[tuple[Metric, ...]] = ()
    """Computed only when asked for."""
    row_error_metric: ClassVar[Metric]
    """The mean of `row_errors`."""
    risks: ClassVar[BinnedRisks | None] = None
    """What calibration is judged on."""
    checks: ClassVar[tuple[Check, ...]]
    enough_rows: ClassVar[str]
    """How many rows a useful interval takes, in words."""
    presentation: ClassVar[Presentation]
    looks_back: ClassVar[bool] = False
    """Whether in time it is a forecast, which must beat repeating its earlier values."""
    has_residuals: ClassVar[bool] = False
    """Whether each row's error is one amount, so that their spread and skew can be judged."""

    classes: tuple[Label, ...] = ()
    positive: Label | None = None
    threshold: float | None = None
    has_predictions: bool = True
    has_scores: bool = False
    probabilities: bool = False
    reference: Reference | None = None
    extra_metrics: tuple[Metric, ...] = ()
    """Those of `other_metrics` that this input calls for."""
    notes: tuple[str, ...] = ()
    """What was assumed in settling it."""
    strays: Strays | None = None
    """The predicted labels that are no class, if there are any."""
    missing_is_wrong: bool = False
    """Whether a row with no answer is a mistake."""

    # Reading the input.

    @classmethod
    @abstractmethod
    def settle(cls, survey: Survey, declared: Declared) -> Self:
        """What the columns mean, or an error that says what is in doubt."""

    @classmethod  # noqa: B027
    def check_so_far(cls, survey: Survey, declared: Declared) -> None:
        """Refuse the start of a stream, if no further rows could make it fit."""

    @abstractmethod
    def encode_truth(self, column: Column) -> Array: ...

    @abstractmethod
    def encode_predictions(self, columns: Columns) -> tuple[Array | None, Array | None]:
        """The predicted labels or amounts, and the scores."""

    def encode(self, columns: Columns) -> Rows:
        rows = self.predicted_rows(self.encode_truth(columns.truth), columns)
        reference = next(map(self.encode_reference, columns.all("baseline")), None)
        return replace(rows, weight=columns.weight, reference=reference)

    def predicted_rows(self, truth: Array, columns: Columns) -> Rows:
        """True values that are encoded already, with the columns' predictions."""
        return Rows(self, truth, *self.encode_predictions(columns))

    @property
    def possible_codes(self) -> int:
        """How many values a row can have, if they are often whole numbers from 0; otherwise 0."""
        return 0

    @property
    def from_logits(self) -> bool:
        """Whether its probabilities are made from logits, and so its rows have `log_odds`."""
        return False

    def encoding(self) -> dict[str, Any]:
        """What decides how `encode` reads a row. Strays that turn up late change no earlier one."""
        return self.settings() | {"name": self.name, "strays": None}

    def with_own_baseline(self, facts: BaselineFacts) -> Self:
        """The task with the caller's own reference predictions."""
        notes = self.notes
        if facts.missing:
            gaps = plural(facts.missing, "row")
            notes += (f"The baseline has no value in {gaps}, which its figures leave out.",)
        words = f"the predictions in {facts.title!r}" if facts.title else "your own baseline"
        return replace(self, reference=Reference(words), notes=notes)

    def naive_forecast(
        self, history: History, sample: Observations, foresight: Foresight, absolute: bool
    ) -> BestNaive:
        """If it `looks_back`: the one with the least squared error, or `absolute` error."""
        return best_naive(history, sample, foresight, absolute)

    def as_forecast(self, naive: str | None, notes: Sequence[str]) -> Self:
        """The task with a naive forecast, in words, as its baseline; or still with a constant."""
        reference = None if naive is None else Reference(naive)
        return replace(self, reference=reference, notes=(*self.notes, *notes))

    @abstractmethod
    def encode_reference(self, column: Column) -> Array:
        """The caller's `baseline=` as floats, with NaN for a gap."""

    @abstractmethod
    def as_reference(self, rows: Rows) -> Rows:
        """The rows, each of which has a `reference`, with that as the prediction."""

    def unknown_predictions(self, pred: Column) -> Array | None:
        """Which rows of later logs predict something that this task has no place for."""
        return None

    def choose_threshold(self, rule: Rule, held: Observations, seed: int) -> tuple[Self, Choice]:
        raise InputError(f"choosing a threshold needs two classes and {option('y_score')}")

    def strata(self, rows: Rows) -> Array | None:
        """A code for each row, of which folds and samples should have equal shares."""
        return None

    # Metrics and their baselines.

    def named_metrics(self) -> Mapping[str, Metric]:
        return {metric.name: metric for metric in (*self.usual_metrics, *self.other_metrics)}

    @classmethod
    def offers(cls, name: str) -> bool:
        return any(metric.name == name for metric in (*cls.usual_metrics, *cls.other_metrics))

    def metric_named(self, name: str) -> Metric:
        """The metric for a name that it `offers`."""
        return self.named_metrics()[name]

    def adopted(self, metric: Metric) -> Metric:
        """A user's own metric, as it applies to this task."""
        return metric

    def lacks(self, metric: Metric) -> str | None:
        """What one of the task's metrics needs that this input does not have."""
        return None if metric.needs_option is None else option(metric.needs_option)

    @abstractmethod
    def headline(self, shares: Array | None, metrics: Sequence[Metric]) -> Metric:
        """The metric to lead with. `shares` are those of the classes, if there are any."""

    def class_shares(self, summaries: Summaries) -> Array | None:
        return None

    def fairer_metric(self, metric: Metric) -> Metric | None:
        """What to judge the model by in place of a metric that a trivial model could game."""
        return None

    def uses_reference(self, metric: Metric) -> bool:
        """Whether there is a reference, and it has what the metric needs."""
        return self.reference is not None and not metric.source.relative

    def has_baseline_model(self, metric: Metric) -> bool:
        """Whether the metric's baseline is a model's value, and not a fixed number."""
        return isinstance(metric.baseline, str) or self.uses_reference(metric)

    def baseline(self, summaries: Summaries, metric: Metric) -> Summaries:
        """The summaries of the model that the metric is measured against."""
        if self.uses_reference(metric):
            return summaries.once(Reference, summaries.of_reference)
        return self.trivial(summaries, metric)

    def describe_baseline(self, summaries: Summaries, metric: Metric) -> str:
        if self.reference and (self.uses_reference(metric) or metric.source.relative):
            return self.reference.description
        return self.describe_trivial(summaries, metric)

    @abstractmethod
    def trivial(self, summaries: Summaries, metric: Metric) -> Summaries:
        """The summaries of a model that knows nothing about any one row."""

    @abstractmethod
    def describe_trivial(self, summaries: Summaries, metric: Metric) -> str: ...

    @property
    def breadth(self) -> int:
        """How many sets of sums a unit has, such as one for each class. It limits the units."""
        return len(self.classes)

    @property
    def targets(self) -> Mapping[str, "Task"]:
        """If it is several predictions side by side: the task of each, by its name."""
        return {}

    @property
    def levels(self) -> tuple[float, ...]:
        """If it predicts quantiles: their levels, ascending."""
        return ()

    @property
    def scores_per_row(self) -> int:
        return 0

    def loss_input(self, rows: Rows) -> Array:
        """What a loss is given beside the true values: by default, the scores."""
        assert rows.score is not None
        return rows.score

    def right(self, rows: Rows) -> Array:
        """Which rows are right, for McNemar's test."""
        return np.asarray(rows.truth == rows.pred)

    def confident_mistakes(self) -> Array | None:
        """For a row of each class, scores that are surely wrong; None if errors have no limit."""
        return None

    # The result.

    @abstractmethod
    def reductions(self, grouped: bool) -> Sequence[Reduction[Any]]:
        """What its baselines and checks use, so that a large input is read in few passes."""

    def table_reductions(self, sampling: Sampling) -> Sequence[Reduction[Any]]:
        """What its tables use. They are of all the rows, and never of groups."""
        return ()

    @property
    def landmarks(self) -> Sequence[Landmark]:
        """The places in a large input's ranking that its tables need to be exact."""
        return ()

    def gap_rules(self, summaries: Summaries) -> Sequence[GapRule]:
        """What groups are compared by, the most telling first. `summaries` are of all the rows."""
        return ()

    @abstractmethod
    def row_errors(self, rows: Rows) -> RowErrors: ...

    def kinds_of_error(self, rows: Rows) -> Sequence[RowErrors]:
        """Each way in which a slice of the rows can be weak."""
        return [self.row_errors(rows)]

    @abstractmethod
    def row_gaps(self, rows: Rows) -> list[Array]:
        """A few measures of each row's error, in which to see whether errors follow each other."""

    def confirm_verdict(self, evidence: Evidence) -> None:  # noqa: B027
        """Ask for the task, if it was inferred and another reading would give another verdict."""

    def confirm_winner(self, result: Comparison, models: Mapping[str, Summaries]) -> None:  # noqa: B027
        """Ask for the task, if it was inferred and another reading would give another winner."""

    def tracks(self, rows: Rows) -> dict[str, Array]:
        """Each row's values for the charts along time, by the names that `report` knows."""
        return {"error": self.row_errors(rows).row_error()}

    @abstractmethod
    def in_counts(self, evidence: Evidence) -> str:
        """What the model does, as a clause of the verdict."""

    def caveat(self, evidence: Evidence) -> str | None:
        """A weakness that `in_counts` names and no finding does, with its advice, as a clause."""
        return None

    def next_step(self, evidence: Evidence) -> str | None:
        """What is left to do before a model with no fault can be used, as a clause."""
        return None

    @abstractmethod
    def add_details(self, evaluation: Evaluation, evidence: Evidence) -> Evaluation:
        """The evaluation with the figures that are particular to the task."""

    # Monitoring.

    @abstractmethod
    def watched_metrics(self) -> Sequence[Metric]:
        """What `monitor` follows by default, less any for which the input `lacks` something."""

    def settings(self) -> dict[str, Any]:
        """What encoding later logs takes, as plain values and with no row's text."""
        found = {each.name: getattr(self, each.name) for each in fields(self)}
        del found["notes"], found["reference"], found["extra_metrics"]
        found["strays"] = self.strays is not None
        return {
            key: value.name if isinstance(value, Enum) else value for key, value in found.items()
        }

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any]) -> Self:
        values: dict[str, Any] = {
            key: tuple(v) if isinstance(v, list) else v for key, v in settings.items()
        }
        values["strays"] = Strays(0, 0, 0, ()) if settings["strays"] else None
        for each in fields(cls):
            if isinstance(each.default, Enum) and each.name in settings:
                values[each.name] = type(each.default)[settings[each.name]]
        return cls(**values)

    def logged(self, column: Column, role: str, awaited: bool = False) -> Column:
        """A column of later logs, read as the reference's was. `awaited` values may come late."""
        return column

    def unknown_truths(self, truth: Column) -> Array:
        """Which rows of later logs have no true value that this task has a place for."""
        return np.zeros(truth.shape[0], bool)

    def observed_and_expected(self, rows: Rows) -> tuple[Array, Array] | None:
        """Each row's outcome and what was foretold, if the predictions are on its scale."""
        return None

    def incomparable_groups(self, summaries: Summaries) -> Array | None:
        """The groups in which a metric would measure something else than it does overall."""
        return None

    def estimated_metric(self) -> Metric | None:
        """The metric that scores alone can estimate, by the next two methods."""
        return None

    def outcomes_by_score(self, rows: Rows) -> tuple[Array, Array]:
        """Each row's score, and whether it was the success that such a score foretells."""
        raise NotImplementedError

    def metric_of_bands(self, successes: Array, failures: Array) -> Array:
        """The estimated metric, from counts whose last axis is ascending bands of score."""
        raise NotImplementedError


def first_of(preferred: Sequence[Metric], metrics: Sequence[Metric]) -> Metric:
    """The first preferred metric that is at hand, or else the first that is."""
    return next((metric for metric in preferred if metric in metrics), metrics[0])
