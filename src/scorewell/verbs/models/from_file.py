"""Tune a ready-made model on a file whose features may be numbers, categories or missing."""

import io
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import polars as pl
from sklearn import ensemble, linear_model
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from scorewell.columns.classes import FEW_CLASSES
from scorewell.columns.column import Column
from scorewell.columns.labels import Labels
from scorewell.errors import InputError, listing, option
from scorewell.io.cells import label_named
from scorewell.io.names import FileOptions, find_name
from scorewell.io.roles import candidates, find_truth
from scorewell.io.tables import open_table
from scorewell.results.files import check_target, full_paths, write_whole
from scorewell.results.tuning import Tuning
from scorewell.verbs.models.tuning import tune

MODELS = {
    "logistic": (lambda: linear_model.LogisticRegression(max_iter=1000), None),
    "linear": (lambda: linear_model.LogisticRegression(max_iter=1000), linear_model.Ridge),
    "forest": (ensemble.RandomForestClassifier, ensemble.RandomForestRegressor),
    "boosting": (ensemble.HistGradientBoostingClassifier, ensemble.HistGradientBoostingRegressor),
}


def tune_file(
    path: str,
    model: str,
    roles: dict[str, str | None],
    features: Sequence[str] | None,
    files: FileOptions,
    outputs: dict[str, str | None],
    **options: Any,
) -> Tuning:
    """`roles` names the columns `y`, `sample_weight`, `groups` and `time`."""
    if model not in MODELS:
        raise InputError(f"{option('model')} must be one of {listing(MODELS)}, not {model!r}")
    table = open_table(
        path, files, lambda names: roles["y"] in names or bool(candidates("y_true", names))
    )
    targets = {
        name: check_target(each, table.paths, _ENDINGS[name])
        for name, each in outputs.items()
        if each
    }
    if options["study"]:
        check_target(options["study"], table.paths)
    if "predictions" in targets and not options["estimate"]:
        raise InputError(f"{option('predictions')} come from the estimate; leave out --no-estimate")

    def real(name: str) -> str:
        return table.names[find_name(name, table.names, table.label)]

    named = {role: real(name) for role, name in roles.items() if name}
    if "y" not in named:
        named["y"] = find_truth(table, table.names)
    wanted = [
        real(name) for name in features or table.names if name and real(name) not in named.values()
    ]
    kinds: Any = {
        named[r]: kind for r, kind in (("groups", "text"), ("time", "time")) if r in named
    }
    columns = table.read([*named.values(), *wanted], kinds)
    ids = [name for name in wanted if not features and columns[name].names_rows()]
    if lists := [name for name in wanted if len(columns[name].shape) > 1]:
        raise InputError(f"{listing(lists)} hold lists; name the others with {option('features')}")
    if not (kept := [name for name in wanted if name not in ids]):
        raise InputError(
            f"{table.label} has no features besides {listing(named.values())}; add some"
        )
    frame = pl.DataFrame({name: _series(columns[name]) for name in kept})

    truth = columns[named["y"]].settled()
    classes = _has_classes(truth, model, options["task"])
    if classes:
        options["positive"] = label_named(options["positive"], truth.labels().classes)
    given: dict[str, Any] = {role: columns[name] for role, name in named.items()}
    result = tune(_pipeline(model, classes, frame), frame, **given, **options)
    notes = [f"Predicting {named['y']!r} from {listing(kept)}."]
    notes += [f"Left out as ids: {listing(ids)}."] * bool(ids)
    inputs = full_paths(table.paths)
    result = replace(result, notes=notes + result.notes, sources=table.paths, _inputs=inputs)
    _write(result, targets)
    return result


_ENDINGS = {"predictions": (".csv", ".parquet"), "model": ()}


def _series(column: Column) -> pl.Series:
    values = column.values
    if isinstance(values, Labels) and values.text:
        return pl.Series([*values.classes, None]).gather(values.codes.astype(np.int64))
    if not isinstance(values, Labels) and values.dtype.kind in "Mm":
        return pl.Series(values).to_physical().cast(pl.Float64)
    return pl.Series(column.numbers(), dtype=pl.Float64, nan_to_null=True)


def _has_classes(truth: Column, model: str, task: str | None) -> bool:
    if task or model == "logistic":
        return task != "regression"
    labels = truth.labels()
    if labels.text or len(labels.classes) <= 2:
        return True
    if len(labels.classes) > FEW_CLASSES or float in map(type, labels.classes):
        return False
    raise InputError(
        f"{truth.name} holds a few whole numbers, which could be amounts or classes; pass "
        f"{option('task', 'regression')} or {option('task', 'multiclass')}"
    )


def _pipeline(model: str, classes: bool, frame: pl.DataFrame) -> Pipeline:
    if not (make := MODELS[model][not classes]):
        raise InputError(f"{model} is for classes; for amounts use {option('model', 'linear')}")
    text = [name for name, kind in frame.schema.items() if kind == pl.String]
    numbers = [name for name in frame.columns if name not in text]
    filled = make_pipeline(SimpleImputer(strategy="median", add_indicator=True), StandardScaler())
    encoder = OneHotEncoder(
        handle_unknown="infrequent_if_exist", max_categories=30, sparse_output=False
    )
    steps = [
        ("numbers", "passthrough" if model in ("forest", "boosting") else filled, numbers),
        ("text", encoder, text),
    ]
    return Pipeline([("features", ColumnTransformer(steps)), ("model", make())])


def _write(result: Tuning, targets: dict[str, Path]) -> None:
    for name, target in targets.items():
        stream = io.BytesIO()
        if name == "model":
            joblib.dump(result.model, stream)
        elif result.score is not None:
            frame = result.to_frame("predictions")
            frame.write_parquet(stream) if target.suffix == ".parquet" else _inert(frame).write_csv(
                stream
            )
        if stream.tell():
            write_whole(target, stream.getvalue())


def _inert(frame: pl.DataFrame) -> pl.DataFrame:
    """With a quote before any label that a spreadsheet would run as a formula."""
    return frame.with_columns(pl.col(pl.String).str.replace(r"^([=@\t\r]|[-+].*\w)", "'$1"))
