"""Cross-validate or tune ready-made models on a file, and save what comes of it."""

import contextlib
import io
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import joblib
import polars as pl
from sklearn.pipeline import Pipeline

from scorewell.columns.column import Column
from scorewell.errors import InputError, option
from scorewell.io.names import Kind
from scorewell.io.parts import LINE
from scorewell.io.tables import own_name
from scorewell.results.base import Result
from scorewell.results.files import check_target, full_paths, write_whole
from scorewell.results.tuning import Tuning
from scorewell.schema.options import Options
from scorewell.tasks.fitting import Estimator
from scorewell.verbs.models.cross_validation import cross_validate
from scorewell.verbs.models.file_features import TrainingFile, as_frame
from scorewell.verbs.models.frame_reader import FrameReader
from scorewell.verbs.models.ready_made import are_classifiers, pipeline
from scorewell.verbs.models.tuning.verb import tune

AnyResult = TypeVar("AnyResult", bound=Result)

_PREDICTION_SUFFIXES = (".csv", ".parquet")


def cross_validate_file(
    file: TrainingFile,
    models: Sequence[str],
    by: Sequence[str] = (),
    predictions: str | None = None,
    **options: Any,
) -> Result:
    """Evaluate one kind of model, or compare several. The `options` are `cross_validate`'s."""
    target = _target(predictions, file, _PREDICTION_SUFFIXES)
    classifiers = are_classifiers(models, file.roles["y"], Options.among(options).declared)
    features = file.features()
    frame = as_frame(features)
    pipelines = {model: pipeline(model, classifiers, frame) for model in models}
    if by:
        names = [own_name(file.files, name) for name in by]
        options["by"] = list(file.files.read(names, dict.fromkeys(names, Kind.CODES)).values())
    estimator = pipelines if len(pipelines) > 1 else pipelines[models[0]]
    result: Result = cross_validate(estimator, frame, **{**file.roles, **options})
    if target:
        _save_predictions(result, file, target)
    return _with_origin(result, file, features)


def tune_file(
    file: TrainingFile,
    model: str,
    predictions: str | None = None,
    save_model: str | None = None,
    **options: Any,
) -> Tuning:
    """The `options` are those of `tune`."""
    predictions_target = _target(predictions, file, _PREDICTION_SUFFIXES)
    model_target = _target(save_model, file)
    _target(options.get("study"), file)
    if predictions and not options["estimate"]:
        raise InputError(f"{option('predictions')} come from the estimate; leave out --no-estimate")
    result, features = _tuned(file, model, options)
    if predictions_target and result.score is not None:
        _save_predictions(result, file, predictions_target)
    if model_target:
        stream = io.BytesIO()
        joblib.dump(_reading_first(file.reader(features), result.model), stream)
        write_whole(model_target, stream.getvalue())
    return _with_origin(result, file, features)


def _tuned(
    file: TrainingFile, model: str, options: Mapping[str, Any]
) -> tuple[Tuning, dict[str, Column]]:
    """The result and its features, which for a study that 0.1.0 began are those that it chose."""
    classifier = are_classifiers([model], file.roles["y"], Options.among(options).declared)

    def search(features: Mapping[str, Column]) -> Tuning:
        frame = as_frame(features)
        return tune(pipeline(model, classifier, frame), frame, **{**file.roles, **options})

    features = file.features()
    resuming = "study" in options and Path(options["study"]).expanduser().exists()
    try:
        return search(features), features
    except InputError:
        earlier = file.first_release_features()
        if resuming and earlier and not as_frame(earlier).equals(as_frame(features)):
            with contextlib.suppress(InputError):  # The first refusal is the one to report.
                result = search(earlier)
                note = (
                    "The study keeps the features that it began with, and a new one would choose "
                    "or read them otherwise. If one is a row number, the score may be too good."
                )
                return replace(result, notes=[note, *result.notes]), earlier
        raise


def _reading_first(reader: FrameReader, model: Estimator) -> Pipeline:
    """A model with a threshold is a wrapper round the pipeline."""
    steps = model.steps if isinstance(model, Pipeline) else [("model", model)]
    return Pipeline([("read", reader), *steps])


def _target(path: str | None, file: TrainingFile, suffixes: Sequence[str] = ()) -> Path | None:
    return check_target(path, file.files.paths, suffixes) if path else None


def _with_origin(
    result: AnyResult, file: TrainingFile, features: Mapping[str, Column]
) -> AnyResult:
    paths, notes = file.files.paths, file.notes(features) + result.notes
    return replace(result, notes=notes, sources=paths, _inputs=full_paths(paths))


def _save_predictions(result: Result, file: TrainingFile, target: Path) -> None:
    frame = result.to_frame("predictions")
    if [part.unit for part in file.files.parts] == ["line"]:
        lines = file.stored([])[LINE].gather(frame["row"]).alias("line")
        frame.insert_column(frame.get_column_index("row") + 1, lines)
    stream = io.BytesIO()
    if target.suffix.lower() == ".parquet":
        frame.write_parquet(stream)
    else:  # A quote before a label keeps a spreadsheet from running it as a formula.
        inert = pl.col(pl.String).str.replace(r"^([=@\t\r]|[-+].*\w)", "'$1")
        frame.with_columns(inert).write_csv(stream)
    write_whole(target, stream.getvalue())
