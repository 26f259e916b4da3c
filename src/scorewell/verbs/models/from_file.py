"""Tune a ready-made model on a file whose features may be numbers, categories or missing."""

import io
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import joblib
import numpy as np
import polars as pl
from sklearn import ensemble, linear_model
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from scorewell.columns.column import Column
from scorewell.columns.labels import Labels
from scorewell.errors import InputError, listing, option
from scorewell.io.names import FileOptions, Kind
from scorewell.io.tables import CachedTable, open_table, own_name
from scorewell.results.files import check_target, full_paths, write_whole
from scorewell.results.tuning import Tuning
from scorewell.schema.finding import candidates, find_truth
from scorewell.tasks.base import Estimator
from scorewell.tasks.choosing import needs_classifier
from scorewell.verbs.models.tuning import tune

MOST_CATEGORIES = 30
"""Of a text feature. Rarer values share a column."""


class ModelKind(NamedTuple):
    classifier: Callable[[], Estimator]
    regressor: Callable[[], Estimator] | None
    takes_raw_numbers: bool
    """Whether it needs no scaling, and no filling of gaps."""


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
    ),
}

# Groups stay text, since their order decides the folds that a stored study was made with.
_KINDS = {"groups": Kind.WORDS, "time": Kind.TIMES}


def tune_file(
    path: str,
    model: str,
    roles: Mapping[str, str | None],
    features: Sequence[str] | None,
    files: FileOptions,
    predictions_path: str | None,
    model_path: str | None,
    **options: Any,
) -> Tuning:
    """`roles` names the columns `y`, `sample_weight`, `groups` and `time`.

    The `options` are those of `tune`.
    """
    if model not in MODELS:
        raise InputError(f"{option('model')} must be one of {listing(MODELS)}, not {model!r}")
    table = open_table(
        path, files, lambda names: roles["y"] in names or bool(candidates("y_true", names))
    )
    predictions_target = model_target = None
    if predictions_path:
        predictions_target = check_target(predictions_path, table.paths, (".csv", ".parquet"))
        if not options["estimate"]:
            raise InputError(
                f"{option('predictions')} come from the estimate; leave out --no-estimate"
            )
    if model_path:
        model_target = check_target(model_path, table.paths)
    if options["study"]:
        check_target(options["study"], table.paths)

    by_role, frame, notes = _read(table, roles, features)
    truth, task = by_role["y"].settled(), options["task"]
    only_for_classes = task is None and MODELS[model].regressor is None
    pipeline = _pipeline(model, only_for_classes or needs_classifier(truth, task), frame)
    result = tune(
        pipeline,
        frame,
        truth,
        sample_weight=by_role.get("sample_weight"),
        groups=by_role.get("groups"),
        time=by_role.get("time"),
        **options,
    )
    inputs = full_paths(table.paths)
    result = replace(result, notes=notes + result.notes, sources=table.paths, _inputs=inputs)
    if predictions_target and result.score is not None:
        _save_predictions(result.to_frame("predictions"), predictions_target)
    if model_target:
        stream = io.BytesIO()
        joblib.dump(result.model, stream)
        write_whole(model_target, stream.getvalue())
    return result


def _read(
    table: CachedTable, roles: Mapping[str, str | None], features: Sequence[str] | None
) -> tuple[dict[str, Column], pl.DataFrame, list[str]]:
    """The columns by role, the features, and notes on how they were chosen."""
    named = {role: own_name(table, name) for role, name in roles.items() if name}
    if "y" not in named:
        named["y"] = find_truth(table, table.names)
    offered = [own_name(table, name) for name in features or table.names if name]
    wanted = [name for name in offered if name not in named.values()]
    kinds = {named[role]: kind for role, kind in _KINDS.items() if role in named}
    columns = table.read([*named.values(), *wanted], kinds)
    if lists := [name for name in wanted if len(columns[name].shape) > 1]:
        raise InputError(f"{listing(lists)} hold lists; name the others with {option('features')}")
    ids = [name for name in wanted if not features and columns[name].identifies_rows()]
    kept = [name for name in wanted if name not in ids]
    if not kept:
        raise InputError(
            f"{table.label} has no features besides {listing(named.values())}; add some"
        )
    notes = [f"Predicting {named['y']!r} from {listing(kept)}."]
    if ids:
        notes.append(f"Left out as ids: {listing(ids)}.")
    frame = pl.DataFrame({name: _series(columns[name]) for name in kept})
    return {role: columns[name] for role, name in named.items()}, frame, notes


def _series(column: Column) -> pl.Series:
    values = column.values
    if isinstance(values, Labels) and values.text:
        return pl.Series([*values.classes, None]).gather(values.codes.astype(np.int64))
    if not isinstance(values, Labels) and values.dtype.kind in "Mm":
        return pl.Series(values).to_physical().cast(pl.Float64)
    return pl.Series(column.numbers(), dtype=pl.Float64, nan_to_null=True)


def _pipeline(model: str, classifier: bool, frame: pl.DataFrame) -> Pipeline:
    kind = MODELS[model]
    make = kind.classifier if classifier else kind.regressor
    if make is None:
        raise InputError(f"{model} is for classes; for amounts use {option('model', 'linear')}")
    text = [name for name, dtype in frame.schema.items() if dtype == pl.String]
    numbers = [name for name in frame.columns if name not in text]
    filled = make_pipeline(SimpleImputer(strategy="median", add_indicator=True), StandardScaler())
    encoder = OneHotEncoder(
        handle_unknown="infrequent_if_exist", max_categories=MOST_CATEGORIES, sparse_output=False
    )
    steps = [
        ("numbers", "passthrough" if kind.takes_raw_numbers else filled, numbers),
        ("text", encoder, text),
    ]
    return Pipeline([("features", ColumnTransformer(steps)), ("model", make())])


def _save_predictions(frame: pl.DataFrame, target: Path) -> None:
    stream = io.BytesIO()
    if target.suffix == ".parquet":
        frame.write_parquet(stream)
    else:  # A quote before a label keeps a spreadsheet from running it as a formula.
        inert = pl.col(pl.String).str.replace(r"^([=@\t\r]|[-+].*\w)", "'$1")
        frame.with_columns(inert).write_csv(stream)
    write_whole(target, stream.getvalue())
