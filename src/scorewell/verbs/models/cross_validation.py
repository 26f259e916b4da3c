"""The `cross_validate` verb."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from scorewell.aliases import Array, ArrayLike, Label
from scorewell.columns.column import Column, check_lengths
from scorewell.columns.rows import Rows
from scorewell.errors import InputError
from scorewell.metrics.definition import Metric
from scorewell.results.comparison import Comparison
from scorewell.results.evaluation import Evaluation
from scorewell.results.fitting import LearningPoint, Validation
from scorewell.results.values import Finding
from scorewell.schema.options import Options
from scorewell.schema.request import context_columns
from scorewell.tasks.base import Estimator
from scorewell.tasks.choosing import name_of
from scorewell.verbs.comparison.pairs import differences
from scorewell.verbs.comparison.ranking import rank, requirements_of, shared_metrics
from scorewell.verbs.models.data import (
    Features,
    Split,
    Splitter,
    TrainingData,
    make_splits,
    read_data,
)
from scorewell.verbs.models.fitting import Workers, configured, fit, predict, score
from scorewell.verbs.models.folds import assess_folds, pooled, resampled_t
from scorewell.wording import number

TRAINING_SAMPLE = 10_000
"""The most training rows of a fold that are predicted, to see how well the model fits them."""
OVERFIT, UNDERFIT = 0.2, 0.25
"""In skill, which runs from 0 for a trivial model to 1: a gap too large, and a fit too poor."""
GAP_CONFIDENCE = 0.9
"""Of the interval for that gap. Only its lower end is read, so it is a one-sided test at 5%."""
CURVE_SHARES = (0.1, 0.25, 0.5)
"""The parts of each training fold on which a learning curve is fitted."""
FEWEST_CURVE_ROWS = 10
"""A point of the curve is left out if a fit would have fewer rows. It is a judgement."""


def cross_validate(
    estimator: Estimator,
    X: Features,
    y: ArrayLike,
    cv: Splitter = 5,
    groups: ArrayLike = None,
    *,
    repeats: int = 1,
    time: ArrayLike = None,
    sample_weight: ArrayLike = None,
    metric: str | Metric | None = None,
    learning_curve: bool = False,
    by: ArrayLike = None,
    features: ArrayLike = None,
    task: str | None = None,
    positive: Label | None = None,
    threshold: float | str | None = None,
    costs: Mapping[str, float] | None = None,
    metrics: Sequence[str | Metric] | None = None,
    require: str | Sequence[str] | None = None,
    n_jobs: int | None = None,
    confidence: float = 0.95,
    seed: int = 0,
) -> Any:
    """Evaluate an estimator by its out-of-fold predictions; or compare `{name: estimator}`.

    Args:
        cv: A number of folds, a scikit-learn splitter, or pairs of training and test rows.
            Folds are shuffled, and stratified for classes.
        groups: What related rows share. A group is never split, and intervals allow for it.
        repeats: How often to draw the folds anew.
        time: Train only on rows earlier than those tested.
        metric: What decides between several estimators.
        learning_curve: Also fit on a tenth, a quarter and half of each training fold.
        by, features: Values, or names of columns of `X`.
        n_jobs: How many fits run at once; by default, one for each core.

    The other arguments are those of `evaluate`.

    >>> from sklearn.datasets import load_iris
    >>> from sklearn.naive_bayes import GaussianNB
    >>> cross_validate(GaussianNB(), *load_iris(return_X_y=True))["accuracy"].value
    0.96
    """
    options = Options.among(locals())
    several = isinstance(estimator, Mapping)
    estimators = {"": estimator}
    if several:
        estimators = {str(name): each for name, each in estimator.items()}
        if len(estimators) < 2:
            raise InputError("a comparison needs two or more estimators; pass one on its own")
    example = next(iter(estimators.values()))
    data = read_data(
        example, X, y, options.declared, sample_weight=sample_weight, groups=groups, time=time
    )
    by, features = context_columns("by", by, X), context_columns("features", features, X)
    check_lengths(Column("y", data.target), *by, *features)
    splits = make_splits(data, cv, seed, repeats)
    run = _Run(data, splits, Workers(n_jobs), options, by, features, learning_curve)
    models = {name: run.validate(each) for name, each in estimators.items()}
    return _compared(models, splits, options) if several else models[""].evaluation


class _Fold(NamedTuple):
    """The predictions for some of the training rows, and for the held-out ones."""

    train: Rows
    test: Rows


class _Validated(NamedTuple):
    evaluation: Evaluation
    folds: list[Rows]
    """The held-out rows as they were judged, at any threshold that was chosen."""


@dataclass(frozen=True)
class _Run:
    """What all the estimators share."""

    data: TrainingData
    splits: Sequence[Split]
    workers: Workers
    options: Options
    by: Sequence[Column]
    features: Sequence[Column]
    learning_curve: bool

    def validate(self, estimator: Estimator) -> _Validated:
        model = configured(estimator, {}, self.options.seed, self.workers.threads)
        folds = self._fit(model, self.splits)
        tested = [fold.test for fold in folds]
        predictions = pooled(self.data, self.splits, tested, self.options, self.by, self.features)
        evaluation = assess_folds(predictions, self.splits, self.options)

        gauge, floor = tested[0].task.fit_gauge()
        train, test = _by_fold(gauge, [fold.train for fold in folds]), _by_fold(gauge, tested)
        whole = LearningPoint(_training_rows(self.splits), _mean(train), _mean(test))
        curve = [*self._smaller_fits(model, gauge)] if self.learning_curve else []
        if curve:
            curve.append(whole)
        least_gap = resampled_t(gauge, self.splits, GAP_CONFIDENCE, train, test).low
        findings = _fit_findings(gauge, floor, whole, least_gap is not None and least_gap > 0)
        evaluation = replace(
            evaluation,
            validation=Validation(len(folds), gauge.name, whole.train, whole.test, curve),
            findings=[*evaluation.findings, *findings],
        )
        return _Validated(evaluation, _in_folds(predictions.settled.held.rows, tested))

    def _fit(self, model: Estimator, splits: Sequence[Split]) -> list[_Fold]:
        calls = [(model, self.data, split, self.options.seed) for split in splits]
        return self.workers.map(_fold, calls)

    def _smaller_fits(self, model: Estimator, gauge: Metric) -> Iterator[LearningPoint]:
        rng, truth = np.random.default_rng(self.options.seed), self.data.rows.truth
        shuffled = [Split(rng.permutation(train), test) for train, test in self.splits]
        for share in CURVE_SHARES:
            smaller = [Split(train[: round(share * len(train))], test) for train, test in shuffled]
            if all(_can_be_fitted(truth[split.train]) for split in smaller):
                folds = self._fit(model, smaller)
                train = _mean(_by_fold(gauge, [fold.train for fold in folds]))
                test = _mean(_by_fold(gauge, [fold.test for fold in folds]))
                yield LearningPoint(_training_rows(smaller), train, test)


def _can_be_fitted(truth: Array) -> bool:
    return len(truth) >= FEWEST_CURVE_ROWS and bool(truth.min() < truth.max())


def _fold(model: Estimator, data: TrainingData, split: Split, seed: int) -> _Fold:
    fitted = fit(configured(model, {}, seed), data.take(split.train))
    seen = np.random.default_rng(seed).permutation(split.train)[:TRAINING_SAMPLE]
    return _Fold(predict(fitted, data.take(seen)), predict(fitted, data.take(split.test)))


def _training_rows(splits: Sequence[Split]) -> int:
    return round(sum(len(split.train) for split in splits) / len(splits))


def _in_folds(rows: Rows, tested: Sequence[Rows]) -> list[Rows]:
    """Pooled rows cut back into their folds. Pooling left out those of no weight."""
    sizes = [
        len(fold) if fold.weight is None else int(np.count_nonzero(fold.weight)) for fold in tested
    ]
    ends = np.cumsum(sizes)
    return [rows.take(slice(end - size, end)) for size, end in zip(sizes, ends, strict=True)]


def _by_fold(metric: Metric, parts: Sequence[Rows]) -> Array:
    return np.array([score(metric, part) for part in parts])


def _mean(values: Array) -> float:
    return float(np.nanmean(values)) if np.isfinite(values).any() else np.nan


def _fit_findings(
    gauge: Metric, floor: float, point: LearningPoint, gap_is_clear: bool
) -> Iterator[Finding]:
    train_skill, test_skill = ((value - floor) / (1 - floor) for value in (point.train, point.test))
    evidence = (
        f"{gauge.title} is {number(point.train)} on training rows and {number(point.test)} on "
        "held-out ones"
    )
    if gap_is_clear and train_skill - test_skill > OVERFIT:
        advice = "Regularise, simplify the model, or add rows."
        yield Finding("overfit", "warning", f"The model learns noise: {evidence}. {advice}")
    elif train_skill < UNDERFIT:
        advice = "Try a more flexible model or better features; more rows will not help."
        yield Finding("underfit", "warning", f"The model learns little: {evidence}. {advice}")


def _compared(
    models: Mapping[str, _Validated], splits: Sequence[Split], options: Options
) -> Comparison:
    evaluations = {name: model.evaluation for name, model in models.items()}
    shared = {
        metric.name: metric
        for metric in shared_metrics([model.folds[0].task for model in models.values()], options)
        if all(metric.name in evaluation.metrics for evaluation in evaluations.values())
    }
    preferred = [evaluation.headline for evaluation in evaluations.values()]
    if options.deciding:
        preferred.insert(0, name_of(options.deciding))
    deciding = next(shared[name] for name in (*preferred, *shared) if name in shared)
    pairs, means = [], {}
    for metric in shared.values():
        values = {name: _by_fold(metric, model.folds) for name, model in models.items()}
        test = partial(resampled_t, metric, splits, options.confidence)
        pairs += differences(metric, values, test, options.confidence)
        means[metric.name] = {name: _mean(by_fold) for name, by_fold in values.items()}
    return replace(
        rank(evaluations, deciding, pairs, means[deciding.name]),
        notes=[
            f"The estimators share {len(splits)} folds; the ranking, the verdict and the "
            "differences are of the means over them."
        ],
        options=options.recorded(),
        requirements=requirements_of(evaluations),
    )
