"""The `cross_validate` verb."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from scorewell.aliases import Array, ArrayLike, Label, Task
from scorewell.columns.column import Column, check_lengths
from scorewell.columns.rows import Rows
from scorewell.errors import InputError
from scorewell.io.gather import context_columns
from scorewell.metrics import catalogue
from scorewell.metrics.definition import Metric
from scorewell.results.comparison import Comparison
from scorewell.results.evaluation import Evaluation
from scorewell.results.fitting import LearningPoint, Validation
from scorewell.results.values import Finding
from scorewell.verbs.comparison.ranking import differences, rank, requirements_of
from scorewell.verbs.evaluation.options import Options
from scorewell.verbs.models.data import Data, Split, make_splits, read_data
from scorewell.verbs.models.fitting import Workers, configured, fit, predict, score
from scorewell.verbs.models.folds import assess_folds, pooled, resampled_t
from scorewell.wording import number, title

TRAINING_SAMPLE = 10_000
OVERFIT, UNDERFIT = 0.2, 0.25
"""In skill, which runs from 0 for a trivial model to 1: a gap too large, a fit too poor."""


def cross_validate(
    estimator: Any,
    X: Any,
    y: ArrayLike,
    cv: Any = 5,
    groups: ArrayLike = None,
    *,
    repeats: int = 1,
    time: ArrayLike = None,
    sample_weight: ArrayLike = None,
    metric: str | Metric | None = None,
    learning_curve: bool = False,
    by: ArrayLike = None,
    features: ArrayLike = None,
    task: Task | None = None,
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
    several = isinstance(estimator, Mapping)
    estimators = {str(k): v for k, v in estimator.items()} if several else {"": estimator}
    if several and len(estimators) < 2:
        raise InputError("a comparison needs two or more estimators; pass one on its own")
    options = Options(
        task=task,
        positive=positive,
        threshold=threshold,
        costs=costs,
        metrics=metrics,
        require=require,
        confidence=confidence,
        seed=seed,
        also=catalogue.named(metric) or (),
    )
    extras = {"sample_weight": sample_weight, "groups": groups, "time": time}
    data = read_data(
        next(iter(estimators.values())), X, y, extras, replace(options.reading(), threshold=None)
    )
    context = context_columns({"by": by, "features": features}, X)
    check_lengths(Column("y", data.target), *(c for each in context.values() for c in each))
    splits, workers = make_splits(data, cv, seed, repeats), Workers(n_jobs)
    results, folds = {}, {}
    for name, each in estimators.items():
        model = configured(each, {}, seed, workers.threads)
        trained, tested = zip(
            *workers.map(_fold, [(model, data, s, seed) for s in splits]), strict=True
        )
        prepared = pooled(data, splits, tested, options, context)
        result = assess_folds(prepared, splits, options)
        gauge = _gauge(tested[0])
        train, test = (_by_fold(gauge, parts) for parts in (trained, tested))
        curve = (
            list(_learning_curve(model, data, splits, gauge, workers, seed))
            if learning_curve
            else []
        )
        point = LearningPoint(
            round(np.mean([len(a) for a, _ in splits])), _mean(train), _mean(test)
        )
        validation = Validation(
            len(splits), gauge.name, point.train, point.test, curve and [*curve, point]
        )
        clear = resampled_t(gauge, train, test, splits, 0.9).low
        findings = [*result.findings, *_fit_findings(validation, clear is not None and clear > 0)]
        results[name] = replace(result, validation=validation, findings=findings)
        folds[name] = _in_folds(prepared.rows, tested)
    return _compared(results, folds, splits, options) if several else results[""]


def _fold(model: Any, data: Data, split: Split, seed: int) -> tuple[Rows, Rows]:
    """The predictions for some of the training rows, and for the held-out ones."""
    train, test = split
    fitted = fit(configured(model, {}, seed), data.take(train))
    seen = np.random.default_rng(seed).permutation(train)[:TRAINING_SAMPLE]
    return predict(fitted, data.take(seen)), predict(fitted, data.take(test))


def _in_folds(rows: Rows, tested: Sequence[Rows]) -> list[Rows]:
    """Pooled rows, whose threshold may have changed, cut back into their folds."""
    sizes = [len(p) if p.weight is None else int(np.count_nonzero(p.weight)) for p in tested]
    return [
        rows.take(slice(end - size, end)) for size, end in zip(sizes, np.cumsum(sizes), strict=True)
    ]


def _gauge(rows: Rows) -> Metric:
    name = "r2" if not rows.classes else "balanced_accuracy" if rows.score is None else "roc_auc"
    return catalogue.METRICS[name]


def _by_fold(metric: Metric, parts: Sequence[Rows]) -> Array:
    return np.array([score(metric, part) for part in parts])


def _mean(values: Array) -> float:
    return float(np.nanmean(values)) if np.isfinite(values).any() else np.nan


def _learning_curve(
    model: Any, data: Data, splits: Sequence[Split], gauge: Metric, workers: Workers, seed: int
) -> Iterator[LearningPoint]:
    rng = np.random.default_rng(seed)
    shuffled = [(rng.permutation(train), test) for train, test in splits]
    for share in (0.1, 0.25, 0.5):
        smaller = [(train[: round(share * len(train))], test) for train, test in shuffled]
        if min(len(train) for train, _ in smaller) >= 10 and all(
            np.ptp(data.rows.truth[a]) for a, _ in smaller
        ):
            parts = zip(*workers.map(_fold, [(model, data, s, seed) for s in smaller]), strict=True)
            train, test = (_mean(_by_fold(gauge, each)) for each in parts)
            yield LearningPoint(round(np.mean([len(a) for a, _ in smaller])), train, test)


def _fit_findings(found: Validation, clear: bool) -> Iterator[Finding]:
    floor = 0 if found.metric == "r2" else 0.5
    train, test = ((value - floor) / (1 - floor) for value in (found.train, found.test))
    evidence = (
        f"{title(found.metric)} is {number(found.train)} on training rows and "
        f"{number(found.test)} on held-out ones"
    )
    if clear and train - test > OVERFIT:
        advice = "Regularise, simplify the model, or add rows."
        yield Finding("overfit", "warning", f"The model learns noise: {evidence}. {advice}")
    elif train < UNDERFIT:
        advice = "Try a more flexible model or better features; more rows will not help."
        yield Finding("underfit", "warning", f"The model learns little: {evidence}. {advice}")


def _compared(
    results: dict[str, Evaluation],
    folds: dict[str, list[Rows]],
    splits: Sequence[Split],
    options: Options,
) -> Comparison:
    first = next(iter(results))
    shared = [
        m for m in options.chosen(folds[first][0]) if all(m.name in r for r in results.values())
    ]
    names = [m.name for m in options.also] + [result.headline for result in results.values()]
    decider = next((m for name in names for m in shared if m.name == name), shared[0])

    def of(metric: Metric) -> Any:
        values = {name: _by_fold(metric, parts) for name, parts in folds.items()}
        return differences(
            metric,
            list(values),
            lambda a, b: resampled_t(metric, values[a], values[b], splits, options.confidence),
        )

    requirements = requirements_of(results)
    pairs = [pair for metric in shared for pair in of(metric)]
    notes = [f"The estimators share {len(splits)} folds; a difference is the mean over them."]
    return rank(
        results, decider, pairs, notes=notes, options=options.recorded(), requirements=requirements
    )
