"""Finished trials on disk, as an Optuna study in SQLite. A trial is written whole or not at all."""

import contextlib
import hashlib
import re
import sqlite3
import uuid
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Literal

import msgspec
import numpy as np
import optuna
from sqlalchemy import URL
from sqlalchemy.exc import SQLAlchemyError

from scorewell.aliases import ArrayLike
from scorewell.columns.labels import Labels
from scorewell.errors import InputError
from scorewell.io.tables import Frame, is_frame
from scorewell.results.files import PathLike, check_target
from scorewell.verbs.models.data import Features, TrainingData
from scorewell.verbs.models.spaces import Draws

FORMAT = 1
_HEADER_STUDY = "scorewell"
"""A study with no trials, whose attributes hold the format and what the file was made for."""


class Record(msgspec.Struct):
    """A finished trial. Its fields are saved by name, so they are part of the format."""

    draws: Draws
    """What the sampler drew, which `Space.decode` turns into settings."""
    balanced: bool
    """Whether the classes were weighted to balance them."""
    state: Literal["complete", "stopped", "failed"]
    seconds: float
    folds: list[float]
    """The metric in each fold that was run."""
    value: float | None = None
    error: str | None = None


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


@contextlib.contextmanager
def quiet() -> Iterator[None]:
    """Silence all of Optuna's logging but its errors."""
    before = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        yield
    finally:
        optuna.logging.set_verbosity(before)


class Store:
    """One study for each search of a run. With no path, nothing is kept.

    `made_for` describes the run, such as its data and space. A file made for another is refused.
    """

    def __init__(
        self, path: PathLike | None = None, made_for: Mapping[str, str] | None = None
    ) -> None:
        self.storage = None
        if path is None:
            return
        target = check_target(path, ())
        header = {"format": FORMAT, **(made_for or {})}
        try:
            if not target.exists() or target.stat().st_size == 0:
                _create(target, header)
            _require_optuna_tables(target)
            self.storage = _storage(target)
            saved = optuna.load_study(study_name=_HEADER_STUDY, storage=self.storage).user_attrs
        except (sqlite3.Error, SQLAlchemyError, KeyError, OSError) as error:
            cause = str(error).splitlines()[0]
            raise InputError(
                f"{path} cannot be used as a study ({cause}); choose another path"
            ) from None
        _check_header(path, saved, header)

    def _study(self, search: str) -> optuna.Study:
        return optuna.create_study(storage=self.storage, study_name=search, load_if_exists=True)

    def load(self, search: str) -> list[Record]:
        if self.storage is None:
            return []
        return [msgspec.convert(trial.user_attrs, Record) for trial in self._study(search).trials]

    def add(self, search: str, record: Record) -> None:
        if self.storage is not None:
            fields = msgspec.to_builtins(record)
            self._study(search).add_trial(optuna.trial.create_trial(value=0, user_attrs=fields))


def _storage(path: Path) -> optuna.storages.RDBStorage:
    return optuna.storages.RDBStorage(URL.create("sqlite", database=str(path)).render_as_string())


def _require_optuna_tables(path: Path) -> None:
    """Raise `sqlite3.Error` for any other database, to which Optuna would add its tables."""
    connection = sqlite3.connect(f"{path.resolve().as_uri()}?mode=rw", uri=True)
    with contextlib.closing(connection):
        connection.execute("select 1 from study_user_attributes")


def _check_header(
    path: PathLike, saved: Mapping[str, object], wanted: Mapping[str, object]
) -> None:
    if saved.get("format") != FORMAT:
        raise InputError(f"{path} is a study in a newer format; upgrade scorewell")
    changed = [name for name in wanted if saved.get(name) != wanted[name]]
    if changed:
        raise InputError(
            f"the study in {path} was made for other {' and '.join(changed)}; restore that to "
            "resume, or choose another path"
        )


def _create(target: Path, header: Mapping[str, object]) -> None:
    """Build the file beside the target and rename it, so that it never lacks its header."""
    partial = target.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        storage = _storage(partial)
        study = optuna.create_study(storage=storage, study_name=_HEADER_STUDY)
        for name, value in header.items():
            study.set_user_attr(name, value)
        storage.engine.dispose()
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
