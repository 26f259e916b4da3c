"""The `cross_validate` verb."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from scorewell.aliases import Array, ArrayLike, Label, MetricLike
from scorewell.columns.column import Column, check_lengths
from scorewell.errors import InputError, plural
from scorewell.metrics.definition import Metric
from scorewell.results.comparison import Comparison
from scorewell.results.evaluation import Evaluation
from scorewell.results.fitting import LearningPoint, Validation
from scorewell.schema.options import Options
from scorewell.schema.request import context_columns
from scorewell.tasks.choosing_metrics import name_of
from scorewell.tasks.fitting import Estimator, fittable
from scorewell.verbs.comparison.groups import with_groups
from scorewell.verbs.comparison.pairs import differences
from scorewell.verbs.comparison.ranking import rank, requirements_of, shared_metrics
from scorewell.verbs.models.data import (
    Features,
    Split,
    TrainingData,
    check_estimator,
    is_pairwise,
    read_data,
)
from scorewell.verbs.models.estimators import configured
from scorewell.verbs.models.fitting import fit, predict
from scorewell.verbs.models.fold_tests import by_folds
from scorewell.verbs.models.folds import OutOfFold
from scorewell.verbs.models.learning import Predicted, fit_findings, learning_point
from scorewell.verbs.models.splits import (
    FOLDS,
    Splitter,
    make_splits,
    notes_on,
    reusable,
    sample_of,
)
from scorewell.verbs.models.workers import Workers, is_large, suit_processes

TRAINING_SAMPLE = 2_500
"""About how many training rows are predicted over all the folds, to see how well they fit."""
FEWEST_TRAINING_SAMPLE = 100
CURVE_SHARES = (0.1, 0.25, 0.5)
"""The parts of each training fold on which a learning curve is fitted."""
FEWEST_CURVE_ROWS = 10
"""A point of the curve is left out if a fit would have fewer rows. It is a judgement."""


def cross_validate(
    estimator: Estimator,
    X: Features,
    y: ArrayLike,
    cv: Splitter = FOLDS,
    groups: ArrayLike = None,
    *,
    repeats: int = 1,
    time: ArrayLike = None,
    sample_weight: ArrayLike = None,
    metric: MetricLike | None = None,
    learning_curve: bool = False,
    by: ArrayLike = None,
    features: ArrayLike = None,
    task: str | None = None,
    positive: Label | None = None,
    labels: Sequence[Label] | None = None,
    threshold: float | str | None = None,
    costs: Mapping[str, float] | None = None,
    metrics: Sequence[MetricLike] | None = None,
    require: str | Sequence[str] | None = None,
    n_jobs: int | None = None,
    name: str | None = None,
    confidence: float = 0.95,
    seed: int = 0,
) -> Any:
    """Say how well an estimator predicts rows that it was not fitted on.

    The rows are split into folds, and each fold is predicted by a copy that was fitted on the
    others. The result is an `Evaluation` of those predictions, or a `Comparison` for several
    estimators. It needs the `models` extra.

    Args:
        estimator: A model in scikit-learn's style, of which copies are fitted; or a dictionary of
            them by name, to compare on the same folds.
        X: The features, as the estimator takes them.
        y: The true classes or amounts.
        cv: A number of folds, a scikit-learn splitter, or pairs of training and test rows. Given a
            number, the rows are shuffled, and each fold gets its share of each class.
        groups: What related rows share, such as a patient. A group is never split between training
            and testing, and the intervals allow for its rows being alike.
        repeats: How often to draw the folds anew.
        time: When each row happened. Each model is then trained only on rows earlier than those
            that it is tested on. A splitter gets the rows in this order.
        metric: The metric that decides between several estimators.
        learning_curve: Also fit on a tenth, a quarter and half of each training fold, to show
            whether more rows would help.
        by: Groups to report on, as in `evaluate`: their values, or names of columns of `X`.
        features: Columns to search for rows where the model is weak, in the same form.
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
    for each in estimators.values():
        check_estimator(each)
    if len(set(map(is_pairwise, estimators.values()))) > 1:
        raise InputError(
            "only some of the estimators take a precomputed kernel, so they cannot share X; "
            "compute the kernel in a pipeline"
        )
    example = next(iter(estimators.values()))
    data = read_data(
        example, X, y, options.declared, sample_weight=sample_weight, groups=groups, time=time
    )
    by, features = context_columns("by", by, X), context_columns("features", features, X)
    check_lengths(Column("y", data.target), *by, *features)
    splits = make_splits(data, reusable(cv), seed, repeats)
    run = _Run(data, splits, Workers(n_jobs), options, by, features, learning_curve)
    models = run.validate(estimators)
    return _compared(models, options) if several else models[""].evaluation


class _Validated(NamedTuple):
    evaluation: Evaluation
    predictions: OutOfFold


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

    def validate(self, estimators: Mapping[str, Estimator]) -> dict[str, _Validated]:
        """All the fits are handed out together, so that no core waits for a last fold."""
        jobs = [job for each in estimators.values() for job in self._jobs(each, self.splits)]
        large = is_large(self.data)
        if suit_processes(estimators.values(), large):
            folds = iter(self.workers.run_apart(jobs, large))
        else:
            folds = iter(self.workers.run(jobs, crowded=True))
        return {
            name: self._judged(estimator, [next(folds) for _ in self.splits])
            for name, estimator in estimators.items()
        }

    def _jobs(self, estimator: Estimator, splits: Sequence[Split]) -> list[partial[Predicted]]:
        seen = max(TRAINING_SAMPLE // len(splits), FEWEST_TRAINING_SAMPLE)
        seed = self.options.seed
        return [partial(_fit_fold, estimator, self.data, split, seen, seed) for split in splits]

    def _judged(self, estimator: Estimator, folds: Sequence[Predicted]) -> _Validated:
        tested = [fold.test for fold in folds]
        predictions = OutOfFold(
            self.data, self.splits, tested, self.options, self.by, self.features
        )
        evaluation = predictions.evaluation()
        gauge, _ = fittable(tested[0].task).fit_gauge()
        whole = learning_point(gauge, self.splits, folds)
        curve = [*self._smaller_fits(estimator, gauge)] if self.learning_curve else []
        if curve:
            curve.append(whole)
        evaluation = replace(
            evaluation,
            validation=Validation(len(folds), gauge.name, whole.train, whole.test, curve),
            findings=[*evaluation.findings, *fit_findings(whole, self.splits, folds)],
        )
        return _Validated(evaluation, predictions)

    def _smaller_fits(self, estimator: Estimator, gauge: Metric) -> Iterator[LearningPoint]:
        rng, truth = np.random.default_rng(self.options.seed), self.data.rows.truth
        shuffled = [Split(rng.permutation(train), test) for train, test in self.splits]
        for share in CURVE_SHARES:
            smaller = [Split(train[: round(share * len(train))], test) for train, test in shuffled]
            if all(_can_be_fitted(truth[split.train]) for split in smaller):
                folds = self.workers.run(self._jobs(estimator, smaller))
                yield learning_point(gauge, smaller, folds)


def _can_be_fitted(truth: Array) -> bool:
    return len(truth) >= FEWEST_CURVE_ROWS and bool(truth.min() < truth.max())


def _fit_fold(
    estimator: Estimator, data: TrainingData, split: Split, seen: int, seed: int, threads: int
) -> Predicted:
    """`seen` is how many of the training rows to predict."""
    train, test = data.sides(split)
    model = fit(configured(estimator, {}, seed, threads), train, threads)
    tested = predict(model, test)
    gauge, _ = fittable(tested.task).fit_gauge()
    sample = data.take(sample_of(data, split.train, seen, seed), split.train)
    return Predicted(predict(model, sample, gauge), tested)


def _compared(models: Mapping[str, _Validated], options: Options) -> Comparison:
    evaluations = {name: model.evaluation for name, model in models.items()}
    predictions = {name: model.predictions for name, model in models.items()}
    tasks = [each.pooled.settled.task for each in predictions.values()]
    shared = {
        metric.name: metric
        for metric in shared_metrics(tasks, options)
        if all(metric.name in evaluation.metrics for evaluation in evaluations.values())
    }
    preferred = [evaluation.headline for evaluation in evaluations.values()]
    if options.deciding:
        preferred.insert(0, name_of(options.deciding))
    deciding = next(shared[name] for name in (*preferred, *shared) if name in shared)
    pairs = []
    for metric in shared.values():
        test = partial(by_folds, metric, options.confidence)
        pairs += differences(metric, predictions, test, options.confidence)
    first = next(iter(predictions.values()))
    same_folds = f"The estimators were fitted on the same {plural(len(first.splits), 'fold')}."
    pooled = {name: each.pooled for name, each in predictions.items()}
    return replace(
        with_groups(rank(evaluations, deciding, pairs), pooled, deciding),
        notes=[same_folds, *notes_on(first.data, first.splits)],
        options=options.recorded(),
        requirements=requirements_of(evaluations),
    )
