"""Turn a command's parameters into the arguments of its verb."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

_VERB_NAMES = {
    "files": "data",
    "truth": "y_true",
    "pred": "y_pred",
    "score": "y_score",
    "weight": "sample_weight",
    "label": "labels",
    "quantile": "quantiles",
    "metric": "metrics",
    "feature": "features",
    "cost": "costs",
    "folds": "cv",
}
"""The verbs' name for each parameter of a command, where the two differ."""
_OUTPUT_PARAMETERS = ("output", "as_json")


def verb_arguments(parameters: Mapping[str, object]) -> dict[str, Any]:
    """A command's parameters, with the names and the types that its verb takes."""
    arguments: dict[str, Any] = {}
    for name, value in parameters.items():
        if name not in _OUTPUT_PARAMETERS:
            arguments[_VERB_NAMES.get(name, name)] = value
    if isinstance(arguments.get("threshold"), str):
        arguments["threshold"] = _parse_threshold(arguments["threshold"])
    if arguments.pop("no_time", False):
        arguments["time"] = False
    if arguments.pop("no_cluster", False):
        arguments["cluster"] = False
    if arguments.get("costs"):
        arguments["costs"] = _parse_numbers(arguments["costs"])
    if arguments.get("tolerance"):
        arguments["tolerance"] = _parse_numbers(",".join(arguments["tolerance"]))
    return arguments


def _parse_threshold(text: str) -> float | str:
    """A number, or else the text of a rule such as `recall>=0.9`."""
    try:
        return float(text)
    except ValueError:
        return text


def _parse_numbers(text: str) -> dict[str, float] | str:
    """The numbers in text like `fp=1,fn=20`. Any other text is kept, for the verb to refuse."""
    numbers = {}
    for part in text.split(","):
        name, _, value = part.partition("=")
        try:
            numbers[name.strip()] = float(value)
        except ValueError:
            return text
    return numbers


def deciding(metrics: Sequence[str]) -> dict[str, Any]:
    """The first decides the winner. Naming several also limits what is computed."""
    return {"metric": metrics[0], "metrics": metrics if len(metrics) > 1 else None}


def model_names(files: Sequence[str]) -> Sequence[str]:
    """The files' names without folder or ending; or their paths, if two of those are the same."""
    from scorewell.io.urls import without_secrets

    paths = [without_secrets(path) for path in files]
    stems = [Path(path).name.removesuffix(".gz").rsplit(".", 1)[0] for path in paths]
    if len(set(stems)) == len(files):
        return stems
    if len(set(paths)) == len(set(files)):
        return paths
    return [f"{stem} {number}" for number, stem in enumerate(stems, 1)]  # URLs' queries differ.


_TRAINING_ROLES = {
    "y_true": "y",
    "sample_weight": "sample_weight",
    "cluster": "groups",
    "time": "time",
}
"""The name that the verbs which fit models have for each column's role."""


def fitting_arguments(parameters: Mapping[str, Any]) -> dict[str, Any]:
    """The file, once read, and those of a command's other parameters that have a value."""
    from scorewell.io.names import FileOptions
    from scorewell.results.base import Result
    from scorewell.results.files import check_target
    from scorewell.verbs.models.file_features import TrainingFile

    arguments = verb_arguments(parameters)
    roles = {role: arguments.pop(name) for name, role in _TRAINING_ROLES.items()}
    of_file = [name for name in FileOptions._fields if name in arguments]
    options = FileOptions(**{name: arguments.pop(name) for name in of_file})
    file = TrainingFile.read(arguments.pop("file"), roles, arguments.pop("features"), options)
    for path in parameters["output"] or ():  # Before the fits, not after them.
        check_target(path, file.files.paths, Result.suffixes)
    return {"file": file} | {name: value for name, value in arguments.items() if value is not None}
