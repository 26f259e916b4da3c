"""The `tune` verb."""

import contextlib
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count
from math import inf
from numbers import Integral, Real
from time import monotonic

from scorewell.aliases import ArrayLike, Label, MetricLike
from scorewell.checks.classes import rare_class
from scorewell.errors import InputError, listing, option
from scorewell.metrics.definition import Metric
from scorewell.progress import progress
from scorewell.results.files import PathLike
from scorewell.results.tuning import Tuning
from scorewell.schema.options import Options
from scorewell.tasks.choosing_metrics import metric_for, usual_metrics
from scorewell.tasks.fitting import Estimator
from scorewell.verbs.models.data import Features, TrainingData, read_data
from scorewell.verbs.models.estimators import innermost
from scorewell.verbs.models.splits import Splitter, reusable
from scorewell.verbs.models.tuning.boosters import booster_of
from scorewell.verbs.models.tuning.boosting import (
    MANY_ROWS,
    ROWS_FOR_A_THREAD,
    Boosting,
    final_step,
)
from scorewell.verbs.models.tuning.course import CHECKPOINTS
from scorewell.verbs.models.tuning.estimate import Nesting
from scorewell.verbs.models.tuning.identity import IN_TIME_ORDER, made_for, of_space
from scorewell.verbs.models.tuning.plan import Plan
from scorewell.verbs.models.tuning.run import Run
from scorewell.verbs.models.tuning.spaces import (
    Draws,
    Given,
    Space,
    built_in_space,
    good_starts,
    read_space,
)
from scorewell.verbs.models.tuning.study import Store, quiet
from scorewell.verbs.models.workers import Workers

DEFAULT_TRIALS = 30


def tune(
    estimator: Estimator,
    X: Features,
    y: ArrayLike,
    space: Given | None = None,
    *,
    metric: MetricLike | None = None,
    method: str = "bayes",
    trials: int | None = None,
    seconds: float | None = None,
    cv: Splitter = None,
    groups: ArrayLike = None,
    time: ArrayLike = None,
    estimate: bool = True,
    study: PathLike | None = None,
    n_jobs: int | None = None,
    task: str | None = None,
    positive: Label | None = None,
    labels: Sequence[Label] | None = None,
    threshold: float | str | None = None,
    costs: Mapping[str, float] | None = None,
    sample_weight: ArrayLike = None,
    name: str | None = None,
    confidence: float = 0.95,
    seed: int = 0,
) -> Tuning:
    """Find good settings, and say what they score on rows that the search never saw.

    The result is a `Tuning`. Its `params` are the settings, its `model` is fitted with them on all
    the rows, and its `score` is what to expect on new data. It needs the `models` extra.

    Args:
        estimator: A model in scikit-learn's style. Copies of it are fitted.
        space: The settings to try, such as `{"max_depth": [3, 6, 9]}`. Each parameter has a list,
            or a SciPy or Optuna distribution. A list of such dictionaries also works. Common
            estimators have a built-in space.
        metric: The metric to tune for. By default it is ROC AUC for two classes (average precision
            if one is rare), accuracy for more, and RMSE for amounts. With `costs` it is the cost.
        method: How to search: "bayes", "grid", "random" or "halving".
        trials: The most settings to try in a search; 30 if there is no other limit.
        seconds: The time allowed for everything, including the final fit.
        cv: The folds, as in `cross_validate`. By default there are five, of which only one or two
            are used if there are plenty of rows.
        estimate: Whether to score the tuned model on rows that the search never saw. False saves
            that time, and `score` is then None.
        study: A file that keeps finished trials, so that a stopped run can resume.
        threshold: As in `evaluate`. The tuned model then predicts its labels by that threshold.
        costs: As in `evaluate`. The tuned model then predicts its labels by the cheapest threshold.

    The other arguments are those of `cross_validate` and `evaluate`.

    >>> from sklearn.datasets import load_iris
    >>> from sklearn.neighbors import KNeighborsClassifier
    >>> tune(KNeighborsClassifier(), *load_iris(return_X_y=True), trials=5).score.value > 0.9
    True
    """
    if costs and metric is None:
        metric = "cost"
    options, started = Options.among(locals()), monotonic()
    most_trials = _most_trials(method, trials, seconds)
    data = read_data(
        estimator, X, y, options.declared, sample_weight=sample_weight, groups=groups, time=time
    )
    target = _target_metric(data, options)
    if (threshold is not None or costs) and not hasattr(estimator, "__sklearn_tags__"):
        raise InputError("a model with a threshold must inherit from scikit-learn's BaseEstimator")
    nesting = Nesting.of(data, reusable(cv), seed, estimate)
    searches = 1 + (len(nesting.outer) if nesting.nested else 0)
    with quiet(), _progress(most_trials * searches, seconds) as tick:
        spaces = _spaces(estimator, space, method)
        searched, store = spaces[0], Store()
        if study:
            searched, store = _opened(study, spaces, estimator, nesting, target, options)
        boosting = None if method == "grid" else Boosting.of(estimator, searched)
        guided = method == "bayes" or (space is None and method != "grid")
        plan = Plan(
            estimator=estimator,
            space=searched,
            starts=_starts(estimator, searched, boosting, len(data)) if guided else [],
            boosting=boosting,
            class_weight=_class_weight(estimator, data, searched.parameters),
            metric=target,
            method=method,
            every_fold=cv is not None or method == "grid",
            options=options,
            workers=Workers(n_jobs, 1 + len(data) // ROWS_FOR_A_THREAD if boosting else None),
            store=store,
            tick=tick,
        )
        result = Run(plan, nesting, most_trials, started, seconds or inf).result()
    given = {"trials": trials, "seconds": seconds, "cv": cv if isinstance(cv, int) else None}
    recorded = options.recorded() | {name: value for name, value in given.items() if value}
    return replace(result, options=recorded)


def _most_trials(method: str, trials: int | None, seconds: float | None) -> float:
    if method not in CHECKPOINTS:
        methods = listing(CHECKPOINTS)
        raise InputError(f"{option('method')} must be one of {methods}, not {method!r}")
    enough_trials = trials is None or (isinstance(trials, Integral) and trials >= 1)
    if not (enough_trials and (seconds is None or (isinstance(seconds, Real) and seconds > 0))):
        raise InputError(f"{option('trials')} and {option('seconds')} must be positive")
    if trials is not None:
        return trials
    return inf if seconds is not None or method == "grid" else DEFAULT_TRIALS


def _target_metric(data: TrainingData, options: Options) -> Metric:
    if options.threshold is not None:
        data.task.check_threshold()
    if options.deciding:
        task = replace(data.task, threshold=options.declared.threshold)
        metric = metric_for(task, options.deciding)
        metric.refuse_to_decide()
        return metric
    return data.task.headline(data.stratum_shares(), usual_metrics(data.task))


def _spaces(estimator: Estimator, space: Given | None, method: str) -> list[Space]:
    """The space to search, and then any other that a saved study may have been made with."""
    if space is not None:
        return [read_space(estimator, space)]
    narrow = built_in_space(estimator, wide=False)
    if method == "grid" or booster_of(final_step(estimator)[1]) is None:
        return [narrow]
    return [built_in_space(estimator, wide=True), narrow]


def _opened(
    study: PathLike,
    spaces: list[Space],
    estimator: Estimator,
    nesting: Nesting,
    metric: Metric,
    options: Options,
) -> tuple[Space, Store]:
    wanted = made_for(estimator, spaces[0], nesting, metric, options)
    store = Store(study, wanted)
    saved = (each for each in spaces if of_space(each)["space"] == store.header.get("space"))
    space = next(saved, spaces[0])
    if wanted["folds"] == f"{store.header.get('folds')}{IN_TIME_ORDER}":
        raise InputError(
            f"the study in {study} is from a release whose folds did not follow {option('time')}, "
            "so its trials trained on the future; choose another path"
        )
    store.check(wanted | of_space(space))
    return space, store


def _starts(
    estimator: Estimator, space: Space, boosting: Boosting | None, rows: int
) -> list[Draws]:
    """The nearest that the space comes to each good setting of the estimator's family."""
    drawn = space.without(boosting.parameters if boosting else ())
    settings = good_starts(estimator, wide=boosting is not None, many_rows=rows >= MANY_ROWS)
    return [draws for draws in map(drawn.encode, settings) if draws]


def _class_weight(
    estimator: Estimator, data: TrainingData, searched: Collection[str]
) -> str | None:
    """The name of the parameter, if classes are imbalanced and the caller has left it alone."""
    prefix, model = innermost(estimator)
    name, params, shares = f"{prefix}class_weight", model.get_params(), data.stratum_shares()
    unset = "class_weight" in params and params["class_weight"] is None and name not in searched
    return name if unset and shares is not None and rare_class(shares) is not None else None


@contextlib.contextmanager
def _progress(trials: float, seconds: float | None) -> Iterator[Callable[[], None]]:
    """Gives a function to call after each trial. The bar follows whichever limit is nearer."""
    start, trial_numbers = monotonic(), count(1)
    with progress("Tuning") as show:

        def tick() -> None:
            share_of_trials = next(trial_numbers) / trials
            share_of_time = 0.0 if seconds is None else (monotonic() - start) / seconds
            show(max(share_of_trials, share_of_time))

        yield tick
