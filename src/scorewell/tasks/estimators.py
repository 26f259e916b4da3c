"""Ask a fitted classifier for its classes and scores, whichever library it is from."""

from collections.abc import Sequence
from itertools import combinations
from typing import NoReturn

import numpy as np

from scorewell.aliases import Array, Label
from scorewell.columns.classes import class_places
from scorewell.columns.column import Column
from scorewell.columns.labels import MISSING
from scorewell.errors import InputError, listing, plural
from scorewell.tasks.fitting import Estimator

LOWEST_DECISION = -1e30
"""For a class that the model never saw. It is finite, as scores must be, and fits a float32."""
_PREDICT_MOST_PROBABLE = {
    "sklearn": ("RandomForestClassifier", "ExtraTreesClassifier", "KNeighborsClassifier"),
    "lightgbm": ("LGBMClassifier",),
}
"""By library. Many others may predict a class that is not their most probable, as `SVC` does."""


def score_method(model: Estimator) -> str | None:
    """The name of the method that gives its best scores, if it has one."""
    methods = ("predict_proba", "decision_function")
    return next((name for name in methods if hasattr(model, name)), None)


def is_regressor(model: Estimator) -> bool:
    try:
        kind = model.__sklearn_tags__().estimator_type
    except AttributeError:
        kind = getattr(model, "_estimator_type", None)
    return bool(kind == "regressor")


def gives_probabilities(model: Estimator) -> bool:
    return score_method(model) == "predict_proba"


def predicts_most_probable(model: Estimator) -> bool:
    """Whether its `predict` is known to give the first of its most probable classes."""
    kind = type(model)  # A subclass may predict in a way of its own.
    return (
        kind.__name__ in _PREDICT_MOST_PROBABLE.get(kind.__module__.partition(".")[0], ())
        and getattr(model, "weights", "uniform") == "uniform"  # Rounding may break other ties.
        and not callable(getattr(model, "objective", None))
    )


def most_probable(model: Estimator, scores: Array, classes: Sequence[Label]) -> Array:
    """Each row's place in `classes`, from the `class_scores`. Ties go by the model's own order."""
    places = np.asarray(class_places(own_classes(model) or classes, classes))
    return np.asarray(places[scores[:, places].argmax(1)])


def own_classes(model: Estimator) -> list[Label] | None:
    """In the order of its scores, which need not be sorted; or None if it does not say."""
    classes = getattr(model, "classes_", None)
    if classes is None or not len(classes):  # CatBoost's regressors have an empty list.
        return None
    if np.ndim(classes[0]):
        raise InputError(f"{type(model).__name__} predicts several targets; test one at a time")
    labels = Column.of(np.asarray(classes), "classes_").labels()
    return [labels.classes[code] for code in labels.codes]


def refuse_other_classes(model: Estimator, own: Sequence[Label], true: Sequence[Label]) -> NoReturn:
    raise InputError(
        f"{type(model).__name__} was fitted on the classes {listing(own)}, but y holds "
        f"{listing(true)}; code y as it was coded for fitting"
    )


def predictions_of(model: Estimator, features: object) -> Column:
    """What `predict` gives. A column vector, such as CatBoost's, is made flat."""
    column = Column.of(model.predict(features), f"the output of {type(model).__name__}.predict")
    return column.flat() if column.shape[1:] == (1,) else column


def class_scores(model: Estimator, features: object, classes: Sequence[Label]) -> Array:
    """A column for each of `classes`. One that the model never saw gets the lowest score."""
    own, probabilities = own_classes(model) or classes, gives_probabilities(model)
    places = class_places(own, classes)
    if MISSING in places:
        refuse_other_classes(model, own, classes)
    given = np.asarray(getattr(model, str(score_method(model)))(features))
    given = given.reshape(len(given), -1)
    if given.dtype.kind != "f":
        given = given.astype(np.float64)
    if given.shape[1] == 1 and len(own) == 2:  # It is for the second class.
        given = np.column_stack([1 - given if probabilities else -given, given])
    elif not probabilities and _are_of_pairs(model, given.shape[1], len(own)):
        given = _votes(given, len(own))
    if given.shape[1] != len(own):
        raise InputError(
            f"{type(model).__name__} gives {plural(given.shape[1], 'score')} in each row for "
            f"{plural(len(own), 'class')}; give it a classes_ that names the class of each"
        )
    scores = np.full(
        (len(given), len(classes)), 0 if probabilities else LOWEST_DECISION, given.dtype
    )
    scores[:, places] = given
    return scores


def _are_of_pairs(model: Estimator, width: int, classes: int) -> bool:
    """Whether decision values are one against one. Three classes also make three pairs."""
    if width != classes * (classes - 1) // 2:
        return False
    return width != classes or getattr(_decider(model), "decision_function_shape", None) == "ovo"


def _decider(model: Estimator) -> Estimator:
    """The estimator whose decision values a pipeline, a search or a wrapper passes on."""
    if hasattr(model, "steps"):
        return _decider(model.steps[-1][1])
    for name in ("best_estimator_", "final_estimator_", "estimator_"):
        if hasattr(model, name):
            return _decider(getattr(model, name))
    return model


def _votes(by_pair: Array, classes: int) -> Array:
    """Each class's wins over the others. The margins break ties, and cannot overturn a vote."""
    wins, margins = np.zeros((2, len(by_pair), classes))
    for (first, second), margin in zip(combinations(range(classes), 2), by_pair.T, strict=True):
        wins[:, first] += margin >= 0
        wins[:, second] += margin < 0
        margins[:, first] += margin
        margins[:, second] -= margin
    return np.asarray(wins + margins / (3 * (np.abs(margins) + 1)))
