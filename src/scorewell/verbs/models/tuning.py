"""The `tune` verb."""

import contextlib
import warnings
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import replace
from itertools import count
from math import inf, nan
from numbers import Integral
from time import monotonic

from sklearn import config_context
from sklearn.base import BaseEstimator

from scorewell.aliases import ArrayLike, Label
from scorewell.checks.classes import rare_class
from scorewell.errors import InputError, listing, option, plural
from scorewell.metrics.definition import Metric
from scorewell.progress import progress
from scorewell.results.files import PathLike
from scorewell.results.tuning import Trial, Tuning
from scorewell.schema.options import Options
from scorewell.tasks.base import Estimator
from scorewell.tasks.choosing import metric_for, usual_metrics
from scorewell.verbs.comparison.champion import compared_by
from scorewell.verbs.comparison.ranking import is_clear_lead
from scorewell.verbs.models.data import (
    Features,
    Split,
    Splitter,
    TrainingData,
    make_splits,
    read_data,
)
from scorewell.verbs.models.estimate import (
    OuterFold,
    is_large,
    judge_held_out,
    outer_fold,
    remedies,
)
from scorewell.verbs.models.fitting import Workers, configured, fit
from scorewell.verbs.models.search import METHODS, Plan, Search
from scorewell.verbs.models.spaces import innermost, read_space
from scorewell.verbs.models.study import Store, digest, quiet, steady
from scorewell.wording import number

DEFAULT_TRIALS = 30
MAIN_SEARCH_SHARE = 0.22
"""Of the time, when five outer searches follow, each on four fifths of the rows."""
USABLE_SHARE = 0.97
"""Of any time that is allowed. The rest is for the work between fits."""
FINAL_FIT_COST, OUTER_FOLD_COST = 1.3, 1.5
"""In rounds of fits on a search's folds, which have fewer rows."""
ROUNDS_KEPT_AFTER_NESTING = 2
"""The outer searches leave this many rounds of fits for the final one. It is a judgement."""


def tune(
    estimator: Estimator,
    X: Features,
    y: ArrayLike,
    space: Mapping[str, object] | None = None,
    *,
    metric: str | Metric | None = None,
    method: str = "bayes",
    trials: int | None = None,
    seconds: float | None = None,
    cv: Splitter = 5,
    groups: ArrayLike = None,
    time: ArrayLike = None,
    estimate: bool = True,
    study: PathLike | None = None,
    n_jobs: int | None = None,
    task: str | None = None,
    positive: Label | None = None,
    sample_weight: ArrayLike = None,
    confidence: float = 0.95,
    seed: int = 0,
) -> Tuning:
    """Find good settings, and say what they score on rows that the search never saw.

    Args:
        space: For each parameter a list, or a SciPy or Optuna distribution. Common estimators
            have a built-in one.
        metric: By default ROC AUC, average precision under imbalance, accuracy or RMSE.
        method: "bayes", "grid", "random" or "halving".
        trials: The most settings in a search; 30 if there is no other limit.
        seconds: The time for everything, the final fit included.
        estimate: False saves the cost of `score`, which is then None.
        study: A file that keeps finished trials, so that a stopped run can resume.

    The other arguments are those of `cross_validate`.

    >>> from sklearn.datasets import load_iris
    >>> from sklearn.neighbors import KNeighborsClassifier
    >>> tune(KNeighborsClassifier(), *load_iris(return_X_y=True), trials=5).score.value > 0.9
    True
    """
    options = Options.among(locals())
    deadline = monotonic() + (inf if seconds is None else seconds)
    if method not in METHODS:
        raise InputError(f"{option('method')} must be one of {listing(METHODS)}, not {method!r}")
    if not ((trials is None or trials >= 1) and (seconds is None or seconds > 0)):
        raise InputError(f"{option('trials')} and {option('seconds')} must be positive")
    data = read_data(
        estimator, X, y, options.declared, sample_weight=sample_weight, groups=groups, time=time
    )
    target, searched = _target_metric(data, options), read_space(estimator, space)
    if not (isinstance(cv, Integral) or hasattr(cv, "split")):
        cv = list(cv)
    outer = _outer_splits(data, cv, seed) if estimate else []
    most_trials: float = DEFAULT_TRIALS
    if trials is not None:
        most_trials = trials
    elif seconds is not None or method == "grid":
        most_trials = inf
    made_for = None
    if study:
        made_for = {
            "data": digest(data),
            "metric": f"{target.name} {data.task.positive!r}",
            "space": steady(repr({name: each.text for name, each in searched.dimensions.items()})),
            "estimator": _described(estimator),
            "folds": steady(f"{cv!r} {seed} {len(outer) == 1}"),
        }
    searches = len(outer) + 1 if len(outer) > 1 else 1
    with quiet(), _progress(most_trials * searches, seconds) as tick:
        plan = Plan(
            estimator=estimator,
            space=searched,
            metric=target,
            method=method,
            trials=most_trials,
            cv=cv,
            seed=seed,
            class_weight=_class_weight(estimator, data, searched.dimensions),
            workers=Workers(n_jobs),
            store=Store(study, made_for),
            tick=tick,
        )
        result = _run(plan, data, outer, deadline, options)
    given = {"trials": trials, "seconds": seconds, "cv": cv if isinstance(cv, int) else None}
    recorded = options.recorded() | {name: value for name, value in given.items() if value}
    return replace(result, verdict=_verdict(result, target), options=recorded)


def _target_metric(data: TrainingData, options: Options) -> Metric:
    if options.deciding:
        return metric_for(data.task, options.deciding)
    return data.task.headline(data.stratum_shares(), usual_metrics(data.task))


def _outer_splits(data: TrainingData, cv: Splitter, seed: int) -> list[Split]:
    """The folds that the score is estimated on. For a large input, the last alone."""
    if isinstance(cv, list):
        raise InputError("listed folds cannot be nested; pass a splitter as cv, or estimate=False")
    splits = make_splits(data, cv, seed + 1)
    return splits[-1:] if is_large(data) else splits


def _class_weight(
    estimator: Estimator, data: TrainingData, searched: Collection[str]
) -> str | None:
    """The name of the parameter, if classes are imbalanced and the caller has left it alone."""
    prefix, model = innermost(estimator)
    name, params, shares = f"{prefix}class_weight", model.get_params(), data.stratum_shares()
    unset = "class_weight" in params and params["class_weight"] is None and name not in searched
    return name if unset and shares is not None and rare_class(shares) is not None else None


def _described(estimator: Estimator) -> str:
    if not isinstance(estimator, BaseEstimator):
        return steady(f"{type(estimator)}{estimator.get_params()}")
    with config_context(print_changed_only=True):
        return steady(BaseEstimator.__repr__(estimator, N_CHAR_MAX=10**6))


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


def _run(
    plan: Plan, data: TrainingData, outer: list[Split], deadline: float, options: Options
) -> Tuning:
    notes, treatments = [], []
    interrupted, held_out = False, None
    main = Search(plan, data.take(outer[0].train) if len(outer) == 1 else data, "main")
    try:
        # Poor settings warn. The final fit, outside this block, still may.
        with warnings.catch_warnings(action="ignore"):
            _search(main, len(outer), deadline)
            if main.best:
                treatments = remedies(main)
                folds = list(_outer_folds(main, data, outer, deadline))
                if len(folds) < len(outer):
                    notes.append(f"There was no time for a score; allow more {option('seconds')}.")
                elif outer:
                    held_out = judge_held_out(data, outer, folds, plan.metric, options)
    except KeyboardInterrupt:
        if not main.best:
            raise
        interrupted = True
        notes.append("The run was interrupted; these are the best settings so far.")
    errors = [record.error for record in main.records if record.error]
    if main.best is None:
        raise InputError(f"every fit failed, the first with {errors[0]}") from main.first_error
    if errors:
        notes.append(f"{plural(len(errors), 'trial')} failed, the first with {errors[0]}")
    params = plan.params(main.best)
    result = Tuning(
        verdict="",
        metric=plan.metric.name,
        better=plan.metric.better,
        method=plan.method,
        rows=len(data),
        params=params,
        trials=_trials(main),
        importances=main.importances(),
        remedies=treatments,
        interrupted=interrupted,
        confidence=options.confidence,
        notes=notes,
        _model=fit(configured(plan.estimator, params, plan.seed), data),
    )
    if held_out is None:
        return result
    return replace(
        result,
        score=held_out.score,
        scored_by=held_out.scored_by,
        gain=held_out.gain,
        evaluation=held_out.evaluation,
        findings=held_out.evaluation.findings,
        _predictions=held_out.predictions,
    )


def _search(main: Search, outer_folds: int, deadline: float) -> None:
    """Run the main search, leaving time for what follows it."""
    left = deadline - monotonic()
    if outer_folds > 1:
        main.run(monotonic() + MAIN_SEARCH_SHARE * left)
    else:
        main.run(monotonic() + USABLE_SHARE * left, FINAL_FIT_COST + OUTER_FOLD_COST * outer_folds)


def _trials(search: Search) -> list[Trial]:
    return [
        Trial(
            number=place,
            params=search.plan.params(record),
            state=record.state,
            seconds=record.seconds,
            value=nan if record.value is None else record.value,
            error=record.error,
        )
        for place, record in enumerate(search.records)
    ]


def _outer_folds(
    main: Search, data: TrainingData, outer: list[Split], deadline: float
) -> Iterator[OuterFold]:
    """With several folds, each gets a search of its own. It stops early if time runs out."""
    if len(outer) == 1:
        yield outer_fold(main, data.take(outer[0].test))
        return
    quickest_trial = min(record.seconds for record in main.records if record.state == "complete")
    for place, (train, test) in enumerate(outer):
        before_final_fit = deadline - ROUNDS_KEPT_AFTER_NESTING * main.fit_seconds - monotonic()
        spare = USABLE_SHARE * before_final_fit / (len(outer) - place) - main.fit_seconds
        if spare < -main.fit_seconds:
            return
        search = Search(main.plan, data.take(train), f"outer {place}")
        if spare > quickest_trial:  # Otherwise it could only choose the estimator's own settings.
            search.run(monotonic() + spare)
        yield outer_fold(search, data.take(test))


def _verdict(result: Tuning, metric: Metric) -> str:
    name, gain = metric.title, result.gain
    tried = f"of {plural(len(result.trials), 'setting')} tried"
    if result.score is None:
        if not result.params:
            return f"Tuning gained nothing: the estimator's own settings were the best {tried}."
        values = [trial.value for trial in result.trials if trial.state == "complete"]
        best, untuned = max(values, key=metric.merit), result.trials[0]
        start = f", from {number(untuned.value)}" if untuned.state == "complete" else ""
        return (
            f"The best {tried} took the search's own {name} to {number(best)}{start}. That is "
            "optimistic, and no score for new data was estimated."
        )
    expect = f"Expect {name} {result.score} on new data."
    if gain is None:
        return expect
    name = compared_by(metric)
    if is_clear_lead(gain.reversed(), metric):
        return (
            f"{expect} Tuning did harm: it changed {name} by {gain}, so keep the estimator's own "
            "settings."
        )
    if not is_clear_lead(gain, metric):
        return (
            f"{expect} Tuning gained nothing clear over the estimator's own settings: a change of "
            f"{gain}."
        )
    if not result.params:
        return (
            f"{expect} Searches within the folds changed {name} by {gain}, but on all the rows the "
            "estimator's own settings were the best."
        )
    return f"{expect} Tuning helped: it changed {name} by {gain} from the estimator's own settings."
