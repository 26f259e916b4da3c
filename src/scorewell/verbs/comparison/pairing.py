"""Line up several models' predictions on the same rows."""

import contextlib
import os
from collections.abc import Iterator, Mapping

import numpy as np

from scorewell.aliases import Array, ArrayLike, Data, Label
from scorewell.columns.classes import class_codes, respelt
from scorewell.columns.column import Column, check_indexes
from scorewell.columns.labels import HEAD
from scorewell.columns.roles import ANSWER_ROLES, Columns
from scorewell.engine.predictions import Predictions, in_memory
from scorewell.engine.reading import Source, load, read
from scorewell.errors import InputError, listing, option, plural
from scorewell.io.tables import is_arrow_stream, is_frame
from scorewell.schema.options import Options
from scorewell.schema.request import Request

MOST_MODELS = 50
SAME_ROWS = "models must be scored on the same rows"
DIGITS_LOST = 1e-6
"""How far apart two files' numbers may be, as one may have stored them with fewer digits."""


@contextlib.contextmanager
def read_models(
    request: Request,
    data: Data,
    options: Options,
    memory: int | str,
    scheduler: str | None,
    outcomes: Data = None,
) -> Iterator[dict[str, Predictions]]:
    """Each model's predictions, with the rows in one order."""
    tables = data if _has_own_tables(data) else None
    requests = _requests(request, tables)
    if outcomes is not None:
        from scorewell.engine.outcomes import read_with_outcomes

        each, share = (list(tables.values()), _sharing_truth) if tables else ([data], None)
        yield _of_one_task(
            read_with_outcomes(requests, each, outcomes, options, memory, scheduler, share)
        )
        return
    if tables is None:
        with read(requests, data, options, memory, scheduler) as models:
            yield _of_one_task(models)
        return
    if scheduler is not None:
        raise InputError(f"{option('scheduler')} needs the models as named columns of one table")
    pairs = zip(requests.items(), tables.values(), strict=True)
    sources = {name: Source(own, own.open(table)) for (name, own), table in pairs}
    loaded = load(sources, options, _aligned, _sharing_truth)
    yield _of_one_task(in_memory({name: loaded[name].settled for name in loaded}, options.seed))


def _has_own_tables(data: Data) -> bool:
    """Whether `data` holds a table for each model, and is not itself a dictionary of columns."""
    return isinstance(data, Mapping) and all(
        isinstance(item, str | os.PathLike) or is_frame(item) or is_arrow_stream(item)
        for item in data.values()
    )


def _requests(request: Request, tables: Mapping[str, Data] | None) -> dict[str, Request]:
    by_role = {role: _by_model(role, request.arguments.get(role), tables) for role in ANSWER_ROLES}
    names = list(tables or {name: None for by_model in by_role.values() for name in by_model})
    if not 2 <= len(names) <= MOST_MODELS:
        raise InputError(
            f"there must be 2 to {MOST_MODELS} models, not {len(names)}; give a file, "
            f"{option('y_pred')}, {option('y_score')} or {option('grade')} for each"
        )
    check_indexes(each for by_model in by_role.values() for each in by_model.items())
    return {
        str(name): request.replacing({role: by_role[role].get(name) for role in by_role})
        for name in names
    }


def _by_model(
    role: str, value: ArrayLike, tables: Mapping[str, Data] | None
) -> dict[str, ArrayLike]:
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


def _of_one_task(models: dict[str, Predictions]) -> dict[str, Predictions]:
    (name, task), *others = ((name, model.settled.task) for name, model in models.items())
    for other, own in others:
        if (task.name, task.positive) != (own.name, own.positive):
            raise InputError(
                f"{name!r} and {other!r} do not agree on the task and its positive class; settle "
                f"them with {option('task')} and {option('positive')}"
            )
        if task.levels != own.levels:
            raise InputError(
                f"{name!r} and {other!r} predict different quantiles; choose levels that both have "
                f"with {option('quantiles')}, or name their columns with {option('y_pred')}"
            )
    return models


def _aligned(models: dict[str, Columns]) -> dict[str, Columns]:
    """Separate tables in the order of the first: by their keys, or else as they are."""
    (name, first), *others = models.items()
    if first.one("key"):
        return _aligned_by_key(models, samples=bool(first.all("grade") and first.all("cluster")))
    for other, columns in others:
        if len(first) != len(columns):
            raise InputError(
                f"{name!r} has {plural(len(first), 'row')} but {other!r} has {len(columns):,}; "
                f"{SAME_ROWS}"
            )
    return models


def _aligned_by_key(models: dict[str, Columns], samples: bool) -> dict[str, Columns]:
    """The `samples` of one prompt may share its key, since any pairing of them will do."""
    from scorewell.io import joins

    sides, frames = [], []
    for table, (name, columns) in enumerate(models.items()):
        (column,) = columns.all("key")
        keys = joins.as_keys(column)
        sides.append(joins.Side(repr(name), f"{column.name} of {name!r}", column.place, SAME_ROWS))
        frames.append(joins.keyed(joins.numbered(keys) if samples else keys, table))
    matcher = joins.Matcher(sides)
    joined = matcher.join(frames).sort(joins.ORDER)
    matcher.check()
    return {
        name: columns.take(joined[joins.row_in(table)].to_numpy())
        for table, (name, columns) in enumerate(models.items())
    }


def _sharing_truth(models: dict[str, Columns]) -> dict[str, Columns]:
    """Each model with the first one's true values, weights and clusters, which must be its own.

    Times, series and clusters that were found are those of the first model that has any.
    """
    (name, first), *others = models.items()
    common = {
        role: first.all(role) for role in ("y_true", "sample_weight", "cluster") if first.all(role)
    }
    cure = f"models must share their rows, so pair them with {option('key')} or fix the files"
    truths = _spellings(first.truth) if "y_true" in common else []
    timing = {
        role: each.all(role)
        for each in reversed(models.values())
        for role in ("time", "series", "cluster")
        if each.all(role)
    }
    shared = {name: first.replacing(timing)}
    for other, columns in others:
        for role, (column,) in common.items():
            own = columns.one(role) or column
            if (differing := _differing(column, own)).any():
                renamed = Column(f"{own.name} of {other!r}", own.values, own.title, own.place)
                renamed.refuse(differing, f"mismatched value: it differs from {name!r}", cure)
        spelt = [respelt(column, truths) for column in columns.all("y_pred") if not column.wide]
        shared[other] = columns.replacing(common | timing | ({"y_pred": spelt} if spelt else {}))
    return shared


def _spellings(truth: Column) -> list[Label]:
    """The true labels. If they are more than two, those of the first rows will do."""
    if truth.wide:
        return []
    first = truth.take(np.arange(min(HEAD, truth.shape[0]))).labels().classes
    return first if len(first) > 2 else truth.labels().classes


def _differing(ours: Column, theirs: Column) -> Array:
    if ours.shape != theirs.shape:
        return np.ones(theirs.shape[0], bool)
    fractions = ours.numeric and theirs.numeric and (ours.has_fractions() or theirs.has_fractions())
    if ours.wide or fractions:
        values = ours.numbers().astype(np.float64, copy=False)
        return np.asarray(np.abs(values - theirs.numbers()) > DIGITS_LOST * np.abs(values))
    labels = ours.labels()
    return np.asarray(labels.codes != class_codes(theirs.labels(), labels.classes))
