"""The `tune` verb."""

import contextlib
import warnings
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from itertools import count
from math import inf
from numbers import Integral
from time import monotonic
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.base import BaseEstimator

from scorewell.aliases import ArrayLike, Label, Task
from scorewell.checks.classes import rare_class
from scorewell.checks.verdict import leading
from scorewell.errors import InputError, listing, option, plural
from scorewell.metrics import catalogue
from scorewell.metrics.definition import Metric
from scorewell.progress import progress
from scorewell.results.files import PathLike
from scorewell.results.tuning import Trial, Tuning
from scorewell.verbs.evaluation.options import Options
from scorewell.verbs.models.data import Data, Split, make_splits, read_data
from scorewell.verbs.models.estimate import held_out_fields, is_large, outer_predictions, remedies
from scorewell.verbs.models.fitting import Workers, configured, fit
from scorewell.verbs.models.search import METHODS, Plan, Search
from scorewell.verbs.models.spaces import innermost, read_space
from scorewell.verbs.models.study import Store, digest, quiet, steady
from scorewell.wording import number, title

DEFAULT_TRIALS = 30


def tune(
    estimator: Any,
    X: Any,
    y: ArrayLike,
    space: Mapping[str, Any] | None = None,
    *,
    metric: str | Metric | None = None,
    method: str = "bayes",
    trials: int | None = None,
    seconds: float | None = None,
    cv: Any = 5,
    groups: ArrayLike = None,
    time: ArrayLike = None,
    estimate: bool = True,
    study: PathLike | None = None,
    n_jobs: int | None = None,
    task: Task | None = None,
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
    deadline = monotonic() + (inf if seconds is None else seconds)
    if method not in METHODS:
        raise InputError(f"{option('method')} must be one of {listing(METHODS)}, not {method!r}")
    if not ((trials is None or trials >= 1) and (seconds is None or seconds > 0)):
        raise InputError(f"{option('trials')} and {option('seconds')} must be positive")
    options = Options(
        task, positive, confidence=confidence, seed=seed, also=catalogue.named(metric) or ()
    )
    extras = {"sample_weight": sample_weight, "groups": groups, "time": time}
    data = read_data(estimator, X, y, extras, options.reading())
    chosen, found = _metric(estimator, data, options), read_space(estimator, space)
    cv = cv if isinstance(cv, Integral) or hasattr(cv, "split") else list(cv)
    outer = make_splits(data, cv, seed + 1)[-1 if is_large(data) else 0 :] if estimate else []
    if outer and isinstance(cv, list):
        raise InputError("listed folds cannot be nested; pass a splitter as cv, or estimate=False")
    limit = trials or (inf if seconds or method == "grid" else DEFAULT_TRIALS)
    made_for = study and {
        "data": digest(data),
        "metric": f"{chosen.name} {data.rows.positive!r}",
        "space": steady(repr({name: each.text for name, each in found.dimensions.items()})),
        "estimator": _described(estimator),
        "folds": steady(f"{cv!r} {seed} {len(outer) == 1}"),
    }
    searches = len(outer) + 1 if len(outer) > 1 else 1
    with quiet(), _progress(limit * searches, seconds) as tick:
        weighing = _class_weight(estimator, data, found.dimensions)
        store = Store(study, made_for or None)
        plan = Plan(
            estimator,
            found,
            chosen,
            method,
            limit,
            cv,
            seed,
            weighing,
            Workers(n_jobs),
            store,
            tick,
        )
        result = _run(plan, data, outer, deadline, options)
    given = {"trials": trials, "seconds": seconds, "cv": cv if isinstance(cv, int) else None}
    recorded = options.recorded() | {name: value for name, value in given.items() if value}
    return replace(result, verdict=_verdict(result, chosen), options=recorded)


def _shares(data: Data) -> Any:
    totals = np.bincount(data.rows.truth, data.rows.weight)
    return totals / totals.sum()


def _metric(estimator: Any, data: Data, options: Options) -> Metric:
    rows = data.rows
    scored = hasattr(estimator, "predict_proba") or hasattr(estimator, "decision_function")
    sample = replace(rows, pred=rows.truth, score=rows.truth if scored and rows.classes else None)
    sample = replace(sample, probabilities=hasattr(estimator, "predict_proba"))
    available = catalogue.choose(options.also or None, sample, None)
    return leading(rows.task, _shares(data) if rows.classes else None, available)


def _class_weight(estimator: Any, data: Data, searched: Mapping[str, Any]) -> str | None:
    prefix, model = innermost(estimator)
    free = (
        model.get_params().get("class_weight", 0) is None
        and f"{prefix}class_weight" not in searched
    )
    imbalanced = data.rows.classes and rare_class(_shares(data)) is not None
    return f"{prefix}class_weight" if free and imbalanced else None


def _described(estimator: Any) -> str:
    with config_context(print_changed_only=True):
        whole = isinstance(estimator, BaseEstimator)
        return steady(
            BaseEstimator.__repr__(estimator, 10**6)
            if whole
            else f"{type(estimator)}{estimator.get_params()}"
        )


@contextlib.contextmanager
def _progress(trials: float, seconds: float | None) -> Iterator[Callable[[], None]]:
    start, done = monotonic(), count(1)
    with progress("Tuning") as show:
        yield lambda: show(max(next(done) / trials, (monotonic() - start) / (seconds or inf)))


def _run(plan: Plan, data: Data, outer: list[Split], deadline: float, options: Options) -> Tuning:
    nested, notes, interrupted = len(outer) > 1, [], False
    fields: dict[str, Any] = {}
    main = Search(plan, data.take(outer[0][0]) if len(outer) == 1 else data, "main")
    try:
        with warnings.catch_warnings(
            action="ignore"
        ):  # Poor settings warn; the final fit still may.
            share = 0.22 if nested else 0.97
            main.run(
                monotonic() + share * (deadline - monotonic()),
                0 if nested else 1.3 + 1.5 * len(outer),
            )
            if main.best:
                fields["remedies"] = remedies(main)
                found = list(_outer_folds(main, data, outer, deadline))
                if outer and len(found) == len(outer):
                    fields |= held_out_fields(data, outer, found, plan.metric, options)
                elif outer:
                    notes.append(f"There was no time for a score; allow more {option('seconds')}.")
    except KeyboardInterrupt:
        if not main.best:
            raise
        interrupted = True
        notes.append("The run was interrupted; these are the best settings so far.")
    if not (best := main.best):
        raise InputError(
            f"every fit failed, the first with {main.records[0].error}"
        ) from main.first_error
    if failed := [record for record in main.records if record.error]:
        notes.append(f"{plural(len(failed), 'trial')} failed, the first with {failed[0].error}")
    return Tuning(
        verdict="",
        metric=plan.metric.name,
        better=plan.metric.better,
        method=plan.method,
        rows=len(data),
        params=plan.params(best),
        trials=[
            Trial(
                place,
                plan.params(r),
                r.state,
                r.seconds,
                np.nan if r.value is None else r.value,
                r.error,
            )
            for place, r in enumerate(main.records)
        ],
        importances=main.importances(),
        findings=fields["evaluation"].findings if "evaluation" in fields else [],
        interrupted=interrupted,
        confidence=options.confidence,
        notes=notes,
        _model=fit(configured(plan.estimator, plan.params(best), plan.seed), data),
        **fields,
    )


def _outer_folds(main: Search, data: Data, outer: list[Split], deadline: float) -> Iterator[Any]:
    """Held-out predictions. With several folds, each gets a search of its own."""
    for place, (train, test) in enumerate(outer):
        search, left = main, len(outer) - place
        if len(outer) > 1:
            spare = (deadline - 2 * main.fit_seconds - monotonic()) * 0.97 / left - main.fit_seconds
            if spare < -main.fit_seconds:
                return
            search = Search(main.plan, data.take(train), f"outer {place}")
            # With no time for two trials, a search could only choose the estimator's own settings.
            if spare > min(r.seconds for r in main.records if r.state == "complete"):
                search.run(monotonic() + spare)
        yield outer_predictions(search, data.take(test))


def _verdict(result: Tuning, metric: Metric) -> str:
    name, gain = title(metric.name), result.gain
    tried = f"of {plural(len(result.trials), 'setting')} tried"
    if result.score is None:
        values = [trial.value for trial in result.trials if trial.state == "complete"]
        if not result.params:
            return f"Tuning gained nothing: the estimator's own settings were the best {tried}."
        best = max(values, key=metric.merit)
        own = f", from {number(values[0])}" if result.trials[0].state == "complete" else ""
        return (
            f"The best {tried} took the search's own {name} to {number(best)}{own}. That is "
            "optimistic, and no score for new data was estimated."
        )
    expect = f"Expect {name} {result.score} on new data."
    if gain is None:
        return expect
    if (
        result.params
        and metric.merit(gain.value) > 0
        and gain.p_adjusted is not None
        and gain.p_adjusted < 1 - result.confidence
    ):
        return (
            f"{expect} Tuning helped: it changed {name} by {gain} from the estimator's own "
            "settings."
        )
    return (
        f"{expect} Tuning gained nothing clear over the estimator's own settings: a change of "
        f"{gain}."
    )
