"""The `validate` verb."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np

from scorewell.aliases import ArrayLike, Label, MetricLike, Missing
from scorewell.checks.sample import MOST_FEATURES
from scorewell.columns.column import Column, check_indexes, check_lengths, side_by_side
from scorewell.columns.facts import Expect
from scorewell.columns.ignored import ignored_rows
from scorewell.columns.roles import PREDICTION_ROLES, ROLES, SINGLE_ROLES, WIDE_ROLES
from scorewell.engine.predictions import Predictions
from scorewell.engine.reading import read
from scorewell.errors import InputError, listing, option
from scorewell.io.names import find_name
from scorewell.results.evaluation import Evaluation
from scorewell.schema.card import Card
from scorewell.schema.options import Options
from scorewell.schema.request import Request, context_columns
from scorewell.tasks.choosing import expected
from scorewell.tasks.choosing_for_models import classes_in_order, task_to_fit
from scorewell.tasks.choosing_metrics import name_of
from scorewell.tasks.estimators import is_regressor, own_classes
from scorewell.tasks.fitting import Estimator
from scorewell.verbs.assess import assess
from scorewell.verbs.comparison.pairing import read_models
from scorewell.verbs.comparison.verb import compare_models, comparing_options
from scorewell.verbs.validation.features import Features, features_of
from scorewell.verbs.validation.fitted import Answers, Fitted, classes_of
from scorewell.verbs.validation.importances import importances_of

ANY_MEMORY = "1GiB"
"""Only files are read in batches, so the limit makes no difference here."""


def validate(
    model: Estimator | Mapping[str, Estimator],
    X: ArrayLike,
    y: ArrayLike,
    *,
    importances: bool | Sequence[str | int] = True,
    metric: MetricLike = None,
    champion: str | None = None,
    margin: float | None = None,
    task: str | None = None,
    positive: Label | None = None,
    labels: Sequence[Label] | None = None,
    quantiles: float | Sequence[float] | None = None,
    logits: bool = False,
    ignore: Label | None = None,
    sample_weight: ArrayLike = None,
    cluster: ArrayLike = None,
    by: ArrayLike = None,
    features: ArrayLike = None,
    time: ArrayLike = None,
    series: ArrayLike = None,
    season: int | None = None,
    horizon: int | None = None,
    baseline: ArrayLike = None,
    threshold: float | str | None = None,
    costs: Mapping[str, float] | None = None,
    n_features: int | None = None,
    metrics: Sequence[MetricLike] | None = None,
    require: str | Sequence[str] | None = None,
    missing: Missing = "error",
    name: str | None = None,
    card: Card | None = None,
    confidence: float = 0.95,
    seed: int = 0,
) -> Any:
    """Test a fitted model on rows that it has not seen, and say which features it relies on.

    The result is the `Evaluation` that `evaluate` gives for the model's predictions, or for a
    dictionary of models the `Comparison` of `compare`. Each column argument is array-like, or
    names a column of `X`.

    Args:
        model: Anything with `predict`, `predict_proba` or `decision_function`; or a dictionary of
            such models by name.
        X: The test rows, as the model takes them. They are never changed.
        y: Their true classes or amounts.
        importances: Whether to measure how much worse the model gets when each feature is shuffled;
            or a list of the features to measure. False saves most of the time.
        metric: The metric that importances are measured in, and that decides between models.
        features: Columns to search for rows where the model is weak. By default they are the
            model's own features; pass False for none.

    The other arguments are those of `evaluate` and `compare`.

    >>> class Doubler:
    ...     def predict(self, rows):
    ...         return 2.0 * rows[:, 0]
    >>> rows = [[step / 10, step % 3] for step in range(50)]
    >>> result = validate(Doubler(), rows, [step / 5 + 0.1 for step in range(50)])
    >>> round(result["mae"].value, 3), result.importances["x1"].value
    (0.1, 0.0)
    """
    arguments = locals()
    several = isinstance(model, Mapping)
    options = comparing_options(arguments) if several else Options.among(arguments)
    _refuse_unsuitable(arguments, several)
    check_indexes([("X", X), ("y", y)])
    whole = features_of(X)
    truth, given = _truth_and_features(y, whole)
    named = model if isinstance(model, Mapping) else {"": model}
    models = {str(name): Fitted.of(each, given) for name, each in named.items()}
    places = {name: _places(importances, each.features) for name, each in models.items()}
    told = _with_what_models_know(options, list(models.values()), truth)
    answers = {}
    for key, fitted in models.items():
        fitted = replace(fitted, classes=told.labels, positive=positive)
        is_silent = told.labels is None and expected(told.declared) is not Expect.AMOUNTS
        models[key], answers[key] = fitted.with_answers(truth if is_silent else None)
        check_lengths(truth, *(column for (column,) in answers[key].values()))
    request = _request(arguments, whole, list(models.values()), truth.shape[0])

    def finished(name: str, result: Evaluation, seen: Predictions, metric: str) -> Evaluation:
        notes = [*result.notes, *_unseen_classes(models[name])]
        result = replace(result, options=options.recorded(), notes=notes)
        if places[name] == []:
            return result
        by_name = {each.name: each for each in options.metrics_for(seen.settled.task)}
        scale = by_name.get(metric) or by_name[result.headline]
        found = importances_of(
            models[name], answers[name], seen.settled, scale, places[name], confidence, seed
        )
        return replace(
            result,
            importances=found.by_feature,
            importance_metric=scale.name if found.by_feature else None,
            notes=[*notes, *found.notes],
        )

    if not several:
        with read(
            {"": request.replacing(answers[""])}, whole.table, told, ANY_MEMORY, None
        ) as seen:
            return finished("", assess(seen[""], told), seen[""], name_of(options.deciding or ""))
    with read_models(
        request.replacing(_by_role(answers)), whole.table, told, ANY_MEMORY, None
    ) as seen:
        result = compare_models(seen, told, champion, margin)
        ranked = {
            name: finished(name, evaluation, seen[name], result.metric)
            for name, evaluation in result.models.items()
        }
    notes = [note for each in (result, *ranked.values()) for note in each.notes]
    return replace(
        result, models=ranked, notes=list(dict.fromkeys(notes)), options=options.recorded()
    )


def _refuse_unsuitable(arguments: Mapping[str, Any], several: bool) -> None:
    if several and len(arguments["model"]) < 2:
        raise InputError("a dictionary is for two or more models; pass a single one by itself")
    for name in ("baseline", "card") if several else ("champion", "margin"):
        if arguments[name] is not None:
            needs = "a single model" if several else "a dictionary of models"
            raise InputError(f"{option(name)} needs {needs}; pass that, or leave it out")


def _truth_and_features(y: ArrayLike, whole: Features) -> tuple[Column, Features]:
    """If `y` names a column of `X`, the models do not get that column."""
    if y is None:
        raise InputError("there are no true values; pass them as y")
    if isinstance(y, str):
        name = whole.names[find_name(y, whole.names, "X", "")]
        truth = context_columns("y", name, whole.table)
        whole = whole.only([each for each in whole.names if each != name])
    else:
        truth = context_columns("y", y, None)
    return side_by_side(truth).settled(), whole


def _places(wanted: bool | Sequence[str | int], features: Features) -> list[int] | None:
    """Of the features that the caller wants shuffled; None for all."""
    if isinstance(wanted, bool | np.bool_):
        return None if wanted else []
    names = [wanted] if isinstance(wanted, str) else wanted
    if not hasattr(names, "__iter__"):
        raise InputError(f"{option('importances')} takes True, False or a list of columns of X")
    return [
        find_name(_named(name, features), features.names, "the model's X", "") for name in names
    ]


def _named(column: Any, features: Features) -> str:
    """A whole number is a frame's column of that name, or an array's at that place."""
    if isinstance(column, Integral) and str(column) not in features.names:
        return f"x{column}"
    return str(column)


def _with_what_models_know(options: Options, models: Sequence[Fitted], truth: Column) -> Options:
    """A regressor says what the task is, and a classifier what the classes are."""
    if options.declared.task is None and all(is_regressor(each.model) for each in models):
        return replace(options, task=task_to_fit(truth, False, options.declared))
    several = truth.wide or truth.holds_sets() or expected(options.declared) is Expect.SETS
    if several and not all(is_regressor(each.model) for each in models):
        raise InputError(
            "y has several labels in each row, which validate does not take; pass the model's "
            "predictions or its scores to evaluate"
        )
    if (ignored := ignored_rows(truth, options.ignore)) is not None:
        truth = truth.take(np.flatnonzero(~ignored))
    if options.labels is not None or not (classes := classes_of(models, truth)):
        return options
    return replace(options, labels=classes_in_order(classes, truth, options.declared))


def _request(
    arguments: Mapping[str, Any], whole: Features, models: Sequence[Fitted], rows: int
) -> Request:
    """Every column but the predictions."""
    columns = {"y_true": arguments["y"]}
    for role in ROLES:
        value: Any = arguments.get(role)
        if _is_whole_number(value):
            columns[role] = _named(value, whole)
        elif role not in (*SINGLE_ROLES, *WIDE_ROLES) and _lists_columns(value, rows):
            columns[role] = [_named(each, whole) for each in value]
    if arguments["features"] is None:
        columns["features"] = _searchable(models)
    elif arguments["features"] is False:
        columns["features"] = []
    return Request.among({**arguments, **columns})


def _is_whole_number(value: object) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)


def _lists_columns(value: object, rows: int) -> bool:
    """Whether it lists columns by number, and is not a value for each row."""
    return isinstance(value, list) and len(value) < rows and all(map(_is_whole_number, value))


def _searchable(models: Sequence[Fitted]) -> list[Column]:
    """The columns that any of the models takes."""
    homes = {
        each.features.names[place]: (each.features, place)
        for each in models
        for place in each.features.searchable()
    }
    if len(homes) > MOST_FEATURES:
        return []
    columns = (features.column(place) for features, place in homes.values())
    return [column for column in columns if column is not None]


def _by_role(answers: Mapping[str, Answers]) -> dict[str, dict[str, list[Column]]]:
    return {
        role: {name: own[role] for name, own in answers.items() if role in own}
        for role in PREDICTION_ROLES
    }


def _unseen_classes(fitted: Fitted) -> list[str]:
    own = own_classes(fitted.model)
    unseen = [label for label in fitted.classes or () if own and label not in own]
    if not unseen:
        return []
    name = type(fitted.model).__name__
    return [f"{name} was not fitted on the classes {listing(unseen)}, and never predicts them."]
