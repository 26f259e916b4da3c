"""Line up several models' predictions on the same rows."""

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from scorewell.aliases import Array
from scorewell.columns.column import Column, check_indexes
from scorewell.columns.rows import missing_rows
from scorewell.errors import InputError, listing, option, plural
from scorewell.io.gather import Gathered, Request, gather, open_shared
from scorewell.io.tables import is_frame
from scorewell.summaries.bundle import Summaries
from scorewell.verbs.evaluation.options import Options
from scorewell.verbs.evaluation.prepare import Prepared, needs_batches, prepare

MOST_MODELS = 50
_PREDICTIONS = ("y_pred", "y_score")


def pair_in_batches(
    request: Request, options: Options, memory: int, scheduler: str | None
) -> dict[str, tuple[Prepared, Summaries]] | None:
    """Each model's sample and summaries, if they are columns of one table that needs batches."""
    if request.data is None or own_tables(request.data):
        return None
    by_model = {role: _by_model(role, request.arguments[role], None) for role in _PREDICTIONS}
    given = [value for each in by_model.values() for value in each.values()]
    if not all(
        isinstance(value, str) or (isinstance(value, list) and isinstance(value[0], str))
        for value in given
    ):
        return None
    # Every model reads the others' columns too, so all drop the same rows and share their units.
    rivals = [name for value in given for name in ([value] if isinstance(value, str) else value)]
    shared = replace(
        request, arguments=request.arguments | dict.fromkeys(_PREDICTIONS) | {"rivals": rivals}
    )
    if len(names := {**by_model["y_pred"], **by_model["y_score"]}) < 2 or not needs_batches(
        shared, memory, scheduler
    ):
        return None
    from scorewell.verbs.evaluation.batched import summarise_in_batches

    batch = shared.batch_rows(memory)
    return {
        str(name): summarise_in_batches(
            replace(
                shared,
                arguments=shared.arguments
                | {role: by_model[role].get(name) for role in _PREDICTIONS},
            ),
            options,
            batch,
            scheduler,
        )
        for name in names
    }


def pair_models(request: Request, options: Options) -> dict[str, Prepared]:
    """Each model's rows, in one order."""
    requests = _requests(request)
    if not 2 <= len(requests) <= MOST_MODELS:
        raise InputError(
            f"there must be 2 to {MOST_MODELS} models, not {len(requests)}; give a file, "
            f"{option('y_pred')} or {option('y_score')} for each"
        )
    check_indexes(
        [(name, r.arguments[role]) for name, r in requests.items() for role in _PREDICTIONS]
    )
    models = {name: gather(each, options.reading()) for name, each in requests.items()}
    (first, reference), *others = models.items()
    for name, model in others if own_tables(request.data) else ():
        model.columns = model.columns.take(_order(first, reference, name, model))
        if model.paths and len(classes := _few_classes(reference)) == 2:
            from scorewell.io.cells import respelt

            own = model.columns
            pred = own.pred and respelt(own.pred, classes)
            model.columns = replace(own, truth=respelt(own.truth, classes), pred=pred)
            model.reading = reference.reading
    gaps = [
        gap
        for m in models.values()
        if (gap := missing_rows(m.columns, options.missing)) is not None
    ]
    dropped = np.any(gaps, axis=0)
    for model in models.values() if gaps else ():
        model.columns = model.columns.take(np.flatnonzero(~dropped))
    prepared = {name: prepare(model, options) for name, model in models.items()}
    for name, _ in others:
        _check_alike((first, prepared[first]), (name, prepared[name]), models[name].columns.truth)
    return {name: replace(each, dropped=int(dropped.sum())) for name, each in prepared.items()}


def _few_classes(gathered: Gathered) -> list[Any]:
    truth = gathered.columns.truth
    head = truth.take(np.arange(min(100, truth.shape[0])))
    return truth.labels().classes if len(head.labels().classes) <= 2 else []


def own_tables(data: Any) -> bool:
    """Whether `data` holds a table for each model, and is not itself a dictionary of columns."""
    return isinstance(data, Mapping) and all(
        isinstance(item, str | os.PathLike) or is_frame(item) for item in data.values()
    )


def _requests(request: Request) -> dict[str, Request]:
    given, separate = request.arguments, own_tables(request.data)
    by_model = {
        role: _by_model(role, given[role], request.data if separate else None)
        for role in _PREDICTIONS
    }
    names = request.data if separate else {**by_model["y_pred"], **by_model["y_score"]}
    data = (
        None
        if separate
        else open_shared(request, [*by_model["y_pred"].values(), *by_model["y_score"].values()])
    )
    return {
        str(name): replace(
            request,
            arguments=given | {role: by_model[role].get(name) for role in _PREDICTIONS},
            data=request.data[name] if separate else data,
        )
        for name in names
    }


def _by_model(role: str, value: Any, tables: Mapping[str, Any] | None) -> dict[Any, Any]:
    if value is None or isinstance(value, Mapping):
        return dict(value or {})
    if is_frame(value) and not tables:
        return {name: value[name] for name in getattr(value, "column_names", value.columns)}
    names = [value] if isinstance(value, str) else value
    if not (isinstance(names, list | tuple) and all(isinstance(name, str) for name in names)):
        raise InputError(f"{option(role)} must map each model's name to its values")
    if tables:
        return dict.fromkeys(tables, value)
    if len(set(names)) < len(names):
        raise InputError(f"{option(role)} names a column twice: {listing(names)}; name each once")
    return {name: name for name in names}


def _order(first: str, reference: Gathered, name: str, model: Gathered) -> Array:
    """For each row of the reference, the model's row."""
    rows, own = reference.columns.truth.shape[0], model.columns.truth.shape[0]
    if "key" not in model.columns.context:
        if rows != own:
            raise InputError(
                f"{first!r} has {plural(rows, 'row')} but {name!r} has {own:,}; models must be "
                "scored on the same rows"
            )
        return np.arange(rows)
    (ours,), (theirs,) = (each.columns.context["key"] for each in (reference, model))
    keys, others = ours.unique_labels(), theirs.unique_labels()
    for column, labels, known, where in ((ours, keys, others, name), (theirs, others, keys, first)):
        if (lacking := labels.recoded(known.classes) < 0).any():
            key = labels.classes[labels.codes[lacking.argmax()]]
            column.refuse(
                lacking,
                f"unmatched key: {key!r} is not in {where!r}",
                "models must be scored on the same rows",
            )
    return np.asarray(np.argsort(others.codes)[keys.codes])


def _check_alike(first: tuple[str, Prepared], second: tuple[str, Prepared], truth: Column) -> None:
    (name, reference), (other, model) = first, second
    a, b = reference.rows, model.rows
    if (a.task, a.positive) != (b.task, b.positive):
        raise InputError(
            f"{name!r} and {other!r} do not agree on the task and its positive class; settle them "
            f"with {option('task')} and {option('positive')}"
        )
    cure = f"models must share their rows, so pair them with {option('key')} or fix the files"
    for what, x, y in (
        ("weights", a.weight, b.weight),
        ("clusters", reference.clusters, model.clusters),
    ):
        if (
            x is not None
            and y is not None
            and not (len(x) == len(y) and np.allclose(x, y, 1e-6, 0))
        ):
            raise InputError(f"{name!r} and {other!r} have different {what}; {cure}")
    if a.classes:
        places = [a.classes.index(label) if label in a.classes else -1 for label in b.classes]
        differ = a.truth != (b.truth if a.classes == b.classes else np.array(places)[b.truth])
    else:  # One file may have stored them with fewer digits.
        differ = np.abs(a.truth - b.truth) > 1e-6 * np.abs(a.truth)
    if differ.any():
        truth._replace(name=f"{truth.name} of {other!r}").refuse(
            differ, f"mismatched value: it differs from {name!r}", cure
        )
