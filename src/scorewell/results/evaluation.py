"""The result of `evaluate`."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from math import nan

from numpy.typing import ArrayLike

from scorewell.aliases import Array, Label, MetricLike
from scorewell.errors import InputError, listing
from scorewell.metric_names import name_for, usual_name
from scorewell.results.base import RecordMakers, Result
from scorewell.results.confusion import Confusion
from scorewell.results.diagnosis import (
    Calibration,
    Grades,
    Runs,
    Scatter,
    Timeline,
    Trend,
    WeakSlice,
)
from scorewell.results.fitting import Coefficient, Fold, LinearFit, Validation
from scorewell.results.groups import GapToOthers, GroupGap, gap_between, gap_records
from scorewell.results.levels import LevelResult
from scorewell.results.recalibration import ScoreBins
from scorewell.results.risk_tables import DecisionCurve, Gains, Stop
from scorewell.results.values import Estimate


@dataclass(frozen=True, kw_only=True, repr=False)
class Scored:
    """Anything with metrics, which `[name]` looks up by any of their names."""

    rows: int
    metrics: dict[str, Estimate]

    def __getitem__(self, metric: MetricLike) -> Estimate:
        name = name_for(metric, self.metrics, getattr(self, "positive", None))
        if name not in self.metrics:
            raise KeyError(f"there is no {name!r} here; there are {listing(self.metrics, 30)}")
        return self.metrics[name]

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and usual_name(name, self.metrics) in self.metrics

    def __iter__(self) -> Iterator[str]:
        return iter(self.metrics)

    def records(self, **keys: object) -> list[dict[str, object]]:
        """A table row for each metric, led by the columns in `keys`."""
        return [
            {**keys, "metric": name, **asdict(estimate)} for name, estimate in self.metrics.items()
        ]


@dataclass(frozen=True, kw_only=True)
class ClassResult(Scored):
    """One class against the rest. `share` is its part of the total weight."""

    label: Label
    share: float
    threshold: float | None = None
    """Where each label has its own."""
    short_threshold: float | None = None
    """The shortest decimal that flags the same rows."""


@dataclass(frozen=True)
class Residuals:
    """How actual minus predicted is spread."""

    mean: float = nan
    std: float = nan
    min: float = nan
    q05: float = nan
    q25: float = nan
    median: float = nan
    q75: float = nan
    q95: float = nan
    max: float = nan


@dataclass(frozen=True, kw_only=True)
class TargetResult(Scored):
    """One of several amounts, on its own."""

    rank: int
    """Its place among them, from the one that gains least on its baseline."""
    scatter: Scatter | None = None
    residuals: Residuals | None = None
    trends: list[Trend] = field(default_factory=list)
    timeline: Timeline | None = None
    runs: Runs | None = None
    """As in an `Evaluation`. Only the weakest targets, and those of findings, have all these."""


@dataclass(frozen=True, kw_only=True)
class Slice(Scored):
    """The rows that have one value of a `by` column; None stands for a missing value."""

    column: str
    value: Label | None = None
    loadings: dict[str, list[float]] = field(default_factory=dict)
    """By metric, if groups share clusters or periods. Two groups' product is their correlation."""


@dataclass(frozen=True)
class Curve:
    """One class's ROC and precision-recall curves, from the highest threshold down."""

    label: Label
    positives: float
    negatives: float
    threshold: list[float]
    recall: list[float]
    false_positive_rate: list[float]
    precision: list[float]


@dataclass(frozen=True)
class Design:
    """What was known of the rows, besides their true values and predictions."""

    roles: list[str] = field(default_factory=list)
    """Those of `sample_weight`, `cluster`, `time` and `series` that were used."""
    clusters: int | None = None
    """How many there are, unless they are very many."""
    series: int = 0


@dataclass(frozen=True)
class Deciding:
    """A figure that the verdict rests on, and that is not among the metrics."""

    title: str
    meaning: str
    estimate: Estimate


def _columns(table: object, needs: str) -> dict[str, object]:
    if table is None:
        raise InputError(f"this result has no such table; evaluate rows of {needs}")
    return vars(table)


class ByFeature(dict[str, Estimate]):
    """Names are text, as in JSON, but a column that has a number can be looked up by that."""

    def __missing__(self, feature: object) -> Estimate:
        for name in (str(feature), f"x{feature}"):
            if name in self:
                return self[name]
        raise KeyError(f"there is no feature {feature!r} here; there are {listing(self)}")


@dataclass(frozen=True, kw_only=True, repr=False)
class Evaluation(Result, Scored):
    """How good one model's predictions are. `evaluation["f1"]` is an `Estimate`."""

    kind = "evaluation"

    task: str
    headline: str
    """The metric that the verdict rests on."""
    deciding: Deciding | None = None
    design: Design = field(default_factory=Design)
    baseline: str | None = None
    """What the baseline is, unless it is the trivial model."""
    dropped: int = 0
    """How many rows were left out, by `missing="drop"` or `ignore`."""
    positive: Label | None = None
    threshold: float | None = None
    short_threshold: float | None = None
    """What reports print: a given threshold, or the shortest decimal that acts as a chosen one."""
    cross_fitted: list[str] = field(default_factory=list)
    """The metrics for which each row was labelled by the threshold that other rows chose."""
    confusion: Confusion | None = None
    plain_confusion: Confusion | None = None
    """Where `confusion` is cross-fitted: what `threshold` itself does to these rows."""
    stops: list[Stop] = field(default_factory=list)
    """Other thresholds to try, from one that flags every row."""
    per_class: list[ClassResult] = field(default_factory=list)
    targets: dict[str, TargetResult] = field(default_factory=dict)
    curves: list[Curve] = field(default_factory=list)
    """After cross-validation, each is the mean of the folds' curves."""
    pooled_curves: list[Curve] = field(default_factory=list)
    """After cross-validation, those of all the folds' rows together."""
    residuals: Residuals | None = None
    levels: list[LevelResult] = field(default_factory=list)
    """Of predicted quantiles, from the lowest."""
    slices: list[Slice] = field(default_factory=list)
    """Each group of each `by` column."""
    gaps: list[GapToOthers] = field(default_factory=list)
    weak_slices: list[WeakSlice] = field(default_factory=list)
    calibration: Calibration | None = None
    gains: Gains | None = None
    decision: DecisionCurve | None = None
    score_bins: ScoreBins | None = None
    """What `recalibrate` learns from."""
    scatter: Scatter | None = None
    trends: list[Trend] = field(default_factory=list)
    timeline: Timeline | None = None
    runs: Runs | None = None
    """If the errors follow the rows' order."""
    grades: Grades | None = None
    validation: Validation | None = None
    """After cross-validation, the scores on training rows beside those on held-out rows."""
    coefficients: dict[str, Coefficient] = field(default_factory=dict)
    """From `ols`, by the term's name."""
    fit: LinearFit | None = None
    meanings: dict[str, str] = field(default_factory=dict)
    """What each metric measures, in words."""
    folds: list[Fold] = field(default_factory=list)
    _predictions: dict[str, Array] | None = field(default=None, compare=False)
    """The columns of the out-of-fold predictions. They are not saved."""
    importances: dict[str, Estimate] = field(default_factory=dict)
    """How much worse `importance_metric` gets when each feature is shuffled, from the most down."""
    importance_metric: str | None = None
    card: dict[str, str] | None = None
    """What the model's owner says about it."""

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "importances", ByFeature(self.importances))
        if self.short_threshold is None or self.threshold is None:
            object.__setattr__(self, "short_threshold", self.threshold)

    @property
    def classes(self) -> dict[Label, ClassResult]:
        """Each class's own metrics, by label."""
        return {result.label: result for result in self.per_class}

    def weakest_targets(self) -> list[tuple[str, TargetResult]]:
        return sorted(self.targets.items(), key=lambda each: each[1].rank)

    @property
    def threshold_curves(self) -> list[Curve]:
        """The curves whose points are what one threshold does to all the rows."""
        return self.pooled_curves or self.curves

    def recalibrate(self, scores: ArrayLike) -> Array:
        """New scores of the same model as probabilities, corrected by what happened in these rows.

        With two classes, scores on any scale will do, and they keep their order. With more, the
        highest probability is corrected and the other classes share the rest as they did. Where
        these rows show no clear fault, probabilities are left as they are.

        >>> import scorewell as sw
        >>> result = sw.evaluate([0, 0, 0, 1] * 500, y_score=[0.5] * 2000)
        >>> result.recalibrate([0.5]).round(2)
        array([0.25])
        """
        if self.score_bins is None:
            raise InputError(
                "this result has no scores to learn a correction from; evaluate rows of every "
                "class with the positive class's scores, or with a probability for each class"
            )
        return self.score_bins.recalibrate(scores)

    def group(self, column: str, value: Label | None) -> Slice:
        """One group of a `by` column. Its value may be given as text, and None is missing."""
        groups = [each for each in self.slices if each.column == str(column)]
        if not groups:
            columns = dict.fromkeys(each.column for each in self.slices)
            cure = f"choose from {listing(columns)}" if columns else "pass it as by="
            raise InputError(f"there are no groups of {column!r}; {cure}")
        for each in groups:
            if each.value == value or (value is not None and str(each.value) == str(value)):
                return each
        values = listing([each.value for each in groups])
        raise InputError(f"{column!r} has no group {value!r}; choose from {values}")

    def gap(self, column: str, metric: MetricLike, a: Label | None, b: Label | None) -> GroupGap:
        """The metric in group `a` of a `by` column, minus that in group `b`."""
        ours, theirs = self.group(column, a), self.group(column, b)
        name = name_for(metric, self.metrics, self.positive)
        if name not in self.metrics:
            raise InputError(f"there is no {name!r} here; choose from {listing(self.metrics, 30)}")
        if ours is theirs:
            raise InputError(f"a gap is between two groups; name another than {a!r}")
        shared = [each.loadings.get(name, []) for each in (ours, theirs)]
        return gap_between(ours[name], theirs[name], shared, self.confidence)

    def tables(self) -> RecordMakers:
        of_folds: RecordMakers = {"folds": self.fold_records, "predictions": self.predictions}
        return {
            "metrics": self.records,
            "classes": self._class_records,
            "targets": self._target_records,
            "confusion": self._confusion_records,
            "curves": self._curve_records,
            "coefficients": self._coefficient_records,
            "residuals": self._residual_records,
            "levels": lambda: [level.record() for level in self.levels],
            "slices": self._slice_records,
            "gaps": lambda: gap_records(self.gaps),
            "importances": self.importance_records,
            "gains": lambda: _columns(self.gains, "two classes, with scores"),
            "grades": lambda: _columns(self.grades, "graded answers"),
            "calibration": lambda: _columns(
                self.calibration and self.calibration.table, "classes, with probabilities"
            ),
            "decision": lambda: _columns(self.decision, "two classes, with probabilities"),
            **(of_folds if self.folds else {}),
        }

    def fold_records(self, **keys: object) -> list[dict[str, object]]:
        """A table row for each fold, led by the columns in `keys`."""
        return [
            {**keys, "fold": number, "training_rows": fold.training_rows, "rows": fold.rows}
            | fold.values
            for number, fold in enumerate(self.folds)
        ]

    def predictions(self) -> dict[str, Array]:
        if self._predictions is None:
            raise InputError(
                "predictions are not saved with a result; take them from the one that was returned"
            )
        return self._predictions

    def importance_records(self, **keys: object) -> list[dict[str, object]]:
        """A table row for each feature, led by the columns in `keys`."""
        return [
            {**keys, "feature": name, "metric": self.importance_metric, **asdict(estimate)}
            for name, estimate in self.importances.items()
        ]

    def _class_records(self) -> list[dict[str, object]]:
        records = []
        for result in self.per_class:
            own = {} if result.threshold is None else {"threshold": result.threshold}
            records += result.records(label=result.label, rows=result.rows, **own)
        return records

    def _target_records(self) -> list[dict[str, object]]:
        return [row for name, each in self.targets.items() for row in each.records(target=name)]

    def _slice_records(self) -> list[dict[str, object]]:
        records = []
        for group in self.slices:
            records += group.records(column=group.column, group=group.value, rows=group.rows)
        return records

    def _coefficient_records(self) -> list[dict[str, object]]:
        return [{"name": name, **asdict(term)} for name, term in self.coefficients.items()]

    def _residual_records(self) -> list[dict[str, object]]:
        return [asdict(self.residuals)] if self.residuals else []

    def _confusion_records(self) -> list[dict[str, object]]:
        if self.confusion is None:
            return []
        names = [f"predicted {label}" for label in self.confusion.labels]
        return [
            {"actual": label, **dict(zip(names, row, strict=True))}
            for label, row in zip(self.confusion.labels, self.confusion.matrix, strict=True)
        ]

    def _curve_records(self) -> list[dict[str, object]]:
        return [
            {
                "label": curve.label,
                "threshold": threshold,
                "recall": recall,
                "false_positive_rate": false_positive_rate,
                "precision": precision,
            }
            for curve in self.curves
            for threshold, recall, false_positive_rate, precision in zip(
                curve.threshold,
                curve.recall,
                curve.false_positive_rate,
                curve.precision,
                strict=True,
            )
        ]
