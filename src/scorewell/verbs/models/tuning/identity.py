"""What a study was made for, in a form that stays the same from one run to the next."""

import hashlib
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from inspect import Parameter, signature
from types import CodeType, FunctionType

import numpy as np
from sklearn import config_context
from sklearn.base import BaseEstimator

from scorewell.aliases import ArrayLike
from scorewell.columns.labels import Labels
from scorewell.io.tables import Frame, is_frame
from scorewell.metrics.definition import Metric
from scorewell.schema.options import Options
from scorewell.tasks.fitting import Estimator
from scorewell.verbs.models.data import Features, TrainingData
from scorewell.verbs.models.splits import follows_other_order
from scorewell.verbs.models.tuning.estimate import Nesting
from scorewell.verbs.models.tuning.spaces import Space
from scorewell.verbs.models.tuning.study import IN_FULL

IN_TIME_ORDER = " in time order"
"""Marks folds that in release 0.1.0 followed the order of the rows."""
_DEEPEST = 40
"""Only an object that holds itself nests so far."""


def digest(data: TrainingData) -> str:
    """A hash of the data's values. Saved studies hold it, so no version may change it."""
    checksum = hashlib.sha256()
    parts = [*_feature_parts(data.features), data.target, data.rows.weight, data.groups, data.times]
    for part in parts:
        array = np.asarray(part)
        if array.dtype.kind in "biuf":  # Numbers hash alike, whatever their type and byte order.
            checksum.update(array.astype("<f8").tobytes())
        else:
            checksum.update(repr(array.tolist()).encode())
    return checksum.hexdigest()


def _feature_parts(features: Features) -> list[ArrayLike]:
    """The arrays that hold the values of a frame, a sparse matrix or an array."""
    if is_frame(features):
        frame = Frame(features)
        parts: list[ArrayLike] = []
        for column in frame.read(frame.names, {}).values():
            if isinstance(column.values, Labels):
                parts += [column.values.codes, column.values.classes]
            else:
                parts.append(column.values)
        return parts
    if hasattr(features, "indptr"):
        return [features.data, features.indices, features.indptr]
    return [features]


def steady(text: str) -> str:
    """A repr without the addresses and layout that change from run to run."""
    return " ".join(re.sub(r" at 0x[0-9a-fA-F]+", "", text).split())


def made_for(
    estimator: Estimator, space: Space, nesting: Nesting, metric: Metric, options: Options
) -> dict[str, str]:
    """Release 0.1.0 saved those that are not in full, which must therefore stay as they are."""
    data, cv = nesting.data, nesting.cv
    goal = f"{metric.name} {data.task.positive!r}"
    if metric.source.reads == "predictions" and (options.threshold is not None or options.costs):
        goal += f" {options.threshold} {sorted((options.costs or {}).items())}"
    folds = steady(f"{cv!r} {options.seed} {nesting.locked or len(nesting.outer) == 1}")
    if follows_other_order(data, cv):
        folds += IN_TIME_ORDER
    return {
        "data": digest(data),
        "metric": goal,
        **of_space(space),
        "estimator": _estimator_text(estimator),
        "folds": folds,
        f"estimator{IN_FULL}": fingerprint(estimator),
        f"folds{IN_FULL}": fingerprint(cv),
    }


def of_space(space: Space) -> dict[str, str]:
    """That part of `made_for`."""
    texts = {name: each.text for name, each in space.dimensions.items()}
    listed = {name: each.listed for name, each in space.dimensions.items()}
    return {"space": steady(repr(texts)), f"space{IN_FULL}": fingerprint(listed)}


def _estimator_text(estimator: Estimator) -> str:
    """Its repr, which shortens long lists."""
    if not isinstance(estimator, BaseEstimator):
        return steady(f"{type(estimator)}{estimator.get_params()}")
    with config_context(print_changed_only=True):
        return steady(BaseEstimator.__repr__(estimator, N_CHAR_MAX=10**6))


def fingerprint(value: object) -> str:
    """A hash of everything in it, however long. Saved studies hold it, so it must not change."""
    return hashlib.sha256("\0".join(_words(value, 0)).encode(errors="replace")).hexdigest()


def _words(value: object, depth: int) -> Iterator[str]:
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        yield f"{value.shape} {hashlib.sha256(value.astype('<f8').tobytes()).hexdigest()}"
        return
    parts = _parts(value) if depth < _DEEPEST else None
    if parts is None:
        yield steady(repr(value)) if not isinstance(value, str) else repr(value)
        return
    yield f"{type(value).__name__}("
    for part in parts:
        yield from _words(part, depth + 1)
    yield ")"


def _parts(value: object) -> Sequence[object] | None:
    """What a value is made of, or None if its repr says it all."""
    if isinstance(value, type | str | bytes):
        return None
    if isinstance(value, np.generic):
        return [value.item()]
    if hasattr(value, "get_params"):
        return sorted(_changed_parameters(value).items())
    if isinstance(value, Mapping):
        return sorted(value.items(), key=lambda item: repr(item[0]))
    if isinstance(value, set | frozenset):
        return sorted(value, key=repr)
    if isinstance(value, Sequence):
        return value
    if hasattr(value, "tolist"):
        return list(value.tolist())
    if isinstance(value, partial):
        return [value.func, value.args, value.keywords]
    if isinstance(value, FunctionType) and "<" in value.__qualname__:  # Its name says nothing.
        held = [cell.cell_contents for cell in value.__closure__ or ()]
        return [value.__code__, value.__defaults__, held]
    if isinstance(value, CodeType):
        return [value.co_code, value.co_consts, value.co_names]
    if type(value).__repr__ is object.__repr__ or hasattr(value, "get_n_splits"):
        return [getattr(value, "__dict__", {})]
    return None


def _changed_parameters(estimator: Estimator) -> dict[str, object]:
    """So that a parameter which a later version of the library adds makes no difference."""
    defaults = signature(type(estimator)).parameters
    changed = {}
    for name, value in estimator.get_params(deep=False).items():
        default = defaults[name].default if name in defaults else None
        if default is Parameter.empty or repr(value) != repr(default):
            changed[name] = value
    return changed
