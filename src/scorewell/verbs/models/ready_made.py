"""The kinds of model that the command line offers."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import polars as pl
from sklearn import ensemble, linear_model
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from scorewell.columns.column import Column
from scorewell.errors import InputError, listing, option
from scorewell.tasks.choosing_for_models import check_training_truth, needs_classifier
from scorewell.tasks.declared import Declared
from scorewell.tasks.fitting import Estimator

MOST_CATEGORIES = 30
"""Of a text feature. Rarer values share a column."""


class ModelKind(NamedTuple):
    classifier: Callable[[], Estimator]
    regressor: Callable[[], Estimator] | None
    takes_raw_numbers: bool
    """Whether it needs no scaling, and no filling of gaps."""
    takes_infinities: bool = False


_logistic = partial(linear_model.LogisticRegression, max_iter=1000)
MODELS = {
    "logistic": ModelKind(_logistic, None, takes_raw_numbers=False),
    "linear": ModelKind(_logistic, linear_model.Ridge, takes_raw_numbers=False),
    "forest": ModelKind(
        ensemble.RandomForestClassifier, ensemble.RandomForestRegressor, takes_raw_numbers=True
    ),
    "boosting": ModelKind(
        ensemble.HistGradientBoostingClassifier,
        ensemble.HistGradientBoostingRegressor,
        takes_raw_numbers=True,
        takes_infinities=True,
    ),
}


def are_classifiers(models: Sequence[str], truth: Column, declared: Declared) -> bool:
    """Whether the kinds are to predict classes. One that can do nothing else decides for all."""
    for model in models:
        if model not in MODELS:
            raise InputError(f"{option('model')} must be one of {listing(MODELS)}, not {model!r}")
    check_training_truth(truth, declared)
    only_for_classes = any(MODELS[model].regressor is None for model in models)
    return (declared.task is None and only_for_classes) or needs_classifier(truth, declared)


def pipeline(model: str, classifier: bool, frame: pl.DataFrame) -> Pipeline:
    """Studies hold its repr, so a change to that stops them from resuming."""
    kind = MODELS[model]
    make = kind.classifier if classifier else kind.regressor
    if make is None:
        raise InputError(f"{model} is for classes; for amounts use {option('model', 'linear')}")
    text = [name for name, dtype in frame.schema.items() if dtype == pl.String]
    numbers = [name for name in frame.columns if name not in text]
    infinite = [name for name in numbers if frame[name].is_infinite().any()]
    if infinite and not kind.takes_infinities:
        raise InputError(
            f"there are infinite values in {listing(infinite)}; replace them, or use "
            f"{option('model', 'boosting')}"
        )
    filled = make_pipeline(SimpleImputer(strategy="median", add_indicator=True), StandardScaler())
    encoder = OneHotEncoder(
        handle_unknown="infrequent_if_exist", max_categories=MOST_CATEGORIES, sparse_output=False
    )
    steps = [
        ("numbers", "passthrough" if kind.takes_raw_numbers else filled, numbers),
        ("text", encoder, text),
    ]
    return Pipeline([("features", ColumnTransformer(steps)), ("model", make())])
