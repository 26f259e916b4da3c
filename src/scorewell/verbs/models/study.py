"""Finished trials on disk, as an Optuna study in SQLite. A trial is written whole or not at all."""

import contextlib
import hashlib
import re
import sqlite3
import uuid
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Literal

import msgspec
import numpy as np
import optuna
from sqlalchemy import URL
from sqlalchemy.exc import SQLAlchemyError

from scorewell.errors import InputError
from scorewell.io.tables import Frame, is_frame
from scorewell.results.files import PathLike, check_target
from scorewell.verbs.models.data import Data

FORMAT = 1


class Record(msgspec.Struct):
    """A finished trial. `draws` are the sampler's, and `folds` the metric in each fold run."""

    draws: dict[str, Any]
    balanced: bool
    state: Literal["complete", "stopped", "failed"]
    seconds: float
    folds: list[float]
    value: float | None = None
    error: str | None = None


def digest(data: Data) -> str:
    """The same for the same values, whichever process or version reads them."""
    features, found = data.features, hashlib.sha256()
    if is_frame(features):
        table = Frame(features)
        parts = [
            x
            for c in table.read(table.names, {}).values()
            for x in (c.values[:2] if isinstance(c.values, tuple) else [c.values])
        ]
    elif hasattr(features, "indptr"):
        parts = [features.data, features.indices, features.indptr]
    else:
        parts = [features]
    for part in (*parts, data.target, data.rows.weight, data.groups, data.times):
        array = np.asarray(part)
        numeric = array.dtype.kind in "biuf"
        found.update(array.astype("<f8").tobytes() if numeric else repr(array.tolist()).encode())
    return found.hexdigest()


def steady(text: str) -> str:
    """A repr without the addresses and layout that change from run to run."""
    return " ".join(re.sub(r" at 0x[0-9a-fA-F]+", "", text).split())


@contextlib.contextmanager
def quiet() -> Iterator[None]:
    before = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        yield
    finally:
        optuna.logging.set_verbosity(before)


class Store:
    """One study for each search of a run. With no path, nothing is kept."""

    def __init__(
        self, path: PathLike | None = None, made_for: Mapping[str, str] | None = None
    ) -> None:
        self.storage = None
        if path is None:
            return
        target, wanted = check_target(path, ()), {"format": FORMAT, **(made_for or {})}
        try:
            if not (target.exists() and target.stat().st_size):
                _create(target, wanted)
            # Optuna would add its tables to any database, so look before opening it.
            with contextlib.closing(
                sqlite3.connect(f"{target.resolve().as_uri()}?mode=rw", uri=True)
            ) as file:
                file.execute("select 1 from study_user_attributes")
            self.storage = _storage(target)
            found = optuna.load_study(study_name="scorewell", storage=self.storage).user_attrs
        except (sqlite3.Error, SQLAlchemyError, KeyError, OSError) as error:
            cause = str(error).splitlines()[0]
            raise InputError(
                f"{path} cannot be used as a study ({cause}); choose another path"
            ) from None
        if found.get("format") != FORMAT:
            raise InputError(f"{path} is a study in a newer format; upgrade scorewell")
        if changed := [name for name in wanted if found.get(name) != wanted[name]]:
            raise InputError(
                f"the study in {path} was made for other {' and '.join(changed)}; restore that to "
                "resume, or choose another path"
            )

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


def _create(target: Path, made_for: Mapping[str, Any]) -> None:
    partial = target.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        storage = _storage(partial)
        study = optuna.create_study(storage=storage, study_name="scorewell")
        for name, value in made_for.items():
            study.set_user_attr(name, value)
        storage.engine.dispose()
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
