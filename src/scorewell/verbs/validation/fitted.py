"""A fitted model, and its output as the columns that `evaluate` takes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from scorewell.aliases import Label
from scorewell.columns.classes import (
    binary_pair,
    class_codes,
    class_places,
    label_named,
    usual_pair,
)
from scorewell.columns.column import Column
from scorewell.columns.labels import MISSING, from_codes
from scorewell.columns.roles import PREDICTION_ROLES
from scorewell.errors import InputError
from scorewell.tasks.estimators import (
    class_scores,
    gives_probabilities,
    own_classes,
    predictions_of,
    refuse_other_classes,
    score_method,
)
from scorewell.tasks.fitting import Estimator
from scorewell.verbs.misplaced import is_model
from scorewell.verbs.validation.features import Features

Answers = dict[str, list[Column]]
"""A model's output by role: `y_pred`, `y_score` or both."""


@dataclass(frozen=True)
class Fitted:
    model: Estimator
    features: Features
    """The columns of `X` that it takes."""
    classes: Sequence[Label] | None = None
    """Those of all the models and of the true values, if any are known."""
    positive: Label | None = None
    predicts_scores: bool = False
    """Whether its `predict` gives scores, as those of a booster and a neural network do."""

    @staticmethod
    def of(model: Estimator, features: Features) -> "Fitted":
        if not is_model(model):
            raise InputError(
                f"a {type(model).__name__} is no model, as it has no predict; call "
                "validate(model, X, y), or pass predictions to evaluate"
            )
        if isinstance(model, type) or not _may_be_fitted(model):
            raise _not_fitted(model)
        names = getattr(model, "feature_names_in_", None)
        return Fitted(model, features if names is None else features.only(list(map(str, names))))

    def with_answers(self, truth: Column | None) -> tuple["Fitted", Answers]:
        """`truth` is given if the model does not say what it predicts, so its output must."""
        answers = {
            role: [self.answer(role, self.features.copy())]
            for role in PREDICTION_ROLES
            if self.has(role)
        }
        if truth is None or "y_score" in answers or not _are_scores(answers["y_pred"][0], truth):
            return self, answers
        return replace(self, predicts_scores=True), {"y_score": answers["y_pred"]}

    def has(self, role: str) -> bool:
        if role == "y_score":
            return self.predicts_scores or score_method(self.model) is not None
        return hasattr(self.model, "predict") and not self.predicts_scores

    def answer(self, role: str, rows: Any) -> Column:
        """`rows` are in the model's own form, and it is free to change them."""
        try:
            if role == "y_score" and not self.predicts_scores:
                return self._scores(rows)
            return self._spelt_as_classes(predictions_of(self.model, rows))
        except InputError:
            raise
        except Exception as error:
            if "NotFitted" in type(error).__name__:
                raise _not_fitted(self.model) from None
            raise InputError(
                f"{type(self.model).__name__} cannot predict X ({error}); pass rows like those "
                "that it was fitted on"
            ) from error

    def _spelt_as_classes(self, pred: Column) -> Column:
        """XGBoost, for one, answers 0 and 1 when it was fitted on false and true."""
        if self.classes is None or own_classes(self.model) is None:
            return pred
        codes = class_codes(pred.labels(), self.classes)
        if (codes < 0).any():
            return pred
        return pred.with_values(from_codes(codes, self.classes, pred.name))

    def _scores(self, rows: Any) -> Column:
        method = str(score_method(self.model))
        name = f"the output of {type(self.model).__name__}.{method}"
        if self.classes is None:
            return Column.of(getattr(self.model, method)(rows), name)
        scores = class_scores(self.model, rows, self.classes)
        if len(self.classes) != 2 or gives_probabilities(self.model):
            return Column(name, scores)
        # One column keeps the decision values on their own scale, which a threshold refers to.
        positive = None if self.positive is None else label_named(self.positive, self.classes)
        pair = binary_pair(self.classes, positive) or self.classes
        return Column(name, np.ascontiguousarray(scores[:, self.classes.index(pair[1])]))


def classes_of(models: Sequence[Fitted], truth: Column) -> list[Label] | None:
    """The true values' and the models', spelt as the former; None if no model names its own."""
    known = [(each.model, own) for each in models if (own := own_classes(each.model))]
    if not known:
        return None
    true = truth.labels().classes
    classes = list(true)
    for model, own in known:
        if true and _coded_differently(own, true):
            refuse_other_classes(model, own, true)
        places = class_places(own, classes)
        classes += [label for label, place in zip(own, places, strict=True) if place == MISSING]
    return sorted(classes)


def _coded_differently(own: Sequence[Label], true: Sequence[Label]) -> bool:
    unmatched = class_places(own, true).count(MISSING)
    if unmatched == len(own) or isinstance(own[0], str) != isinstance(true[0], str):
        return True
    # Such as a model that was fitted on 0 and 1, as XGBoost must be, for the classes 1 and 2.
    return bool(unmatched) and list(own) == list(range(len(true)))


def _are_scores(pred: Column, truth: Column) -> bool:
    if not pred.numeric or not pred.has_fractions() or truth.has_fractions():
        return False
    labels = truth.labels()
    return len(pred.shape) > 1 or labels.text or usual_pair(labels.classes) is not None


def _may_be_fitted(model: Estimator) -> bool:
    """Most models tell only by failing to predict."""
    asks = (getattr(model, name, None) for name in ("__sklearn_is_fitted__", "is_fitted"))
    return all(ask() for ask in asks if callable(ask))


def _not_fitted(model: Estimator) -> InputError:
    name = (model if isinstance(model, type) else type(model)).__name__
    return InputError(
        f"{name} is not fitted; fit it on other rows first, or have sw.cross_validate fit and "
        "test it"
    )
