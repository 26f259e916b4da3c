"""Finished trials on disk, as an Optuna study in SQLite. A trial is written whole or not at all."""

import contextlib
import sqlite3
from collections.abc import Iterator, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

import msgspec
import optuna
from sqlalchemy import URL
from sqlalchemy.exc import SQLAlchemyError

from scorewell.errors import InputError
from scorewell.results.files import PathLike, check_target
from scorewell.verbs.models.tuning.spaces import Draws

FORMAT = 1
_HEADER_STUDY = "scorewell"
"""A study with no trials, whose attributes hold the format and what the file was made for."""
IN_FULL = " in full"
"""Ends the name of an attribute that holds a hash of all that another may hold shortened."""
_PATIENCE = 60
"""The seconds to wait for another run that is writing to the file."""


class Schedule(msgspec.Struct):
    """A booster's learning rate and rounds, for so many training rows."""

    rate: float
    rounds: int
    rows: int
    converged: bool
    """Whether held-out rows had stopped gaining."""


class Cost(msgspec.Struct):
    """The seconds that one fit took, and that its predictions did."""

    fit: float
    predict: float
    rows: int
    threads: int
    rounds: float = 1.0
    """Those that a booster ran."""


class Record(msgspec.Struct):
    """A finished trial. Its fields are saved by name, so they are part of the format."""

    draws: Draws
    """What the sampler drew, which `Space.decode` turns into settings."""
    balanced: bool
    """Whether the classes were weighted to balance them."""
    state: Literal["complete", "stopped", "failed"]
    """Only a hopeless one is stopped. One that is complete went as far as there was time to."""
    seconds: float
    folds: list[float]
    """The metric in each fold that was run."""
    value: float | None = None
    error: str | None = None
    samples: dict[int, float] = {}
    """The metric after training on each sample that was run, by its number of rows."""
    fold_errors: list[float] = []
    sample_errors: dict[int, float] = {}
    """The squared errors of its probabilities or amounts, if it gives any."""
    passed_over: bool = False
    """Whether it gained nothing clear on the estimator's own settings, and is worse otherwise."""
    schedule: Schedule | None = None
    cost: Cost | None = None

    @property
    def key(self) -> str:
        return repr((sorted(self.draws.items()), self.balanced))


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

    `made_for` describes the run, such as its data and space, and is written to a new file.
    """

    def __init__(
        self, path: PathLike | None = None, made_for: Mapping[str, str] | None = None
    ) -> None:
        self.path, self.storage = path, None
        self.header: dict[str, object] = {"format": FORMAT, **(made_for or {})}
        if path is None:
            return
        target = check_target(path, ())
        try:
            _prepare(target, self.header)
            self.storage = _storage(target)
            study = optuna.load_study(study_name=_HEADER_STUDY, storage=self.storage)
            self.header = study.user_attrs
        except (sqlite3.Error, SQLAlchemyError, KeyError, OSError) as error:
            cause = str(error).splitlines()[0]
            raise InputError(
                f"{path} cannot be used as a study ({cause}); choose another path"
            ) from None
        if self.header.get("format") != FORMAT:
            raise InputError(f"{path} is a study in a newer format; upgrade scorewell")

    def check(self, made_for: Mapping[str, str]) -> None:
        """Refuse a file that was made for something else. An older one says less of that."""
        changed = [name for name, text in made_for.items() if self.header.get(name, text) != text]
        if changed:
            what = " and ".join(dict.fromkeys(name.removesuffix(IN_FULL) for name in changed))
            raise InputError(
                f"the study in {self.path} was made for other {what}; restore that to resume, or "
                "choose another path"
            )

    def _study(self, search: str) -> optuna.Study:
        return optuna.create_study(storage=self.storage, study_name=search, load_if_exists=True)

    def load(self, search: str) -> list[Record]:
        """Each setting once. One is saved again if it is taken further, or by a second run."""
        if self.storage is None:
            return []
        saved = (trial.user_attrs for trial in self._study(search).trials)
        records = (msgspec.convert(fields, Record, str_keys=True) for fields in saved)
        return list({record.key: record for record in records}.values())

    def add(self, search: str, record: Record) -> None:
        if self.storage is not None:
            fields = msgspec.to_builtins(record, str_keys=True)
            self._study(search).add_trial(optuna.trial.create_trial(value=0, user_attrs=fields))


def _storage(path: Path) -> optuna.storages.RDBStorage:
    url = URL.create("sqlite", database=str(path)).render_as_string()
    return optuna.storages.RDBStorage(url, engine_kwargs={"connect_args": {"timeout": _PATIENCE}})


def _prepare(target: Path, header: Mapping[str, object]) -> None:
    """Fill an empty file in one transaction, so that two runs can start at once.

    Raise `sqlite3.Error` for any other database, to which Optuna would add its tables.
    """
    with contextlib.closing(sqlite3.connect(target, _PATIENCE, isolation_level=None)) as database:
        database.execute("begin immediate")
        if not database.execute("select 1 from sqlite_master").fetchone():
            for statement in _empty_study(header):
                database.execute(statement)
        database.execute("select 1 from study_user_attributes")
        database.execute("commit")


def _empty_study(header: Mapping[str, object]) -> list[str]:
    """The SQL that makes one."""
    with TemporaryDirectory() as folder:
        storage = _storage(path := Path(folder) / "study.db")
        study = optuna.create_study(storage=storage, study_name=_HEADER_STUDY)
        for name, value in header.items():
            study.set_user_attr(name, value)
        storage.engine.dispose()
        with contextlib.closing(sqlite3.connect(path)) as database:
            _begin, *statements, _commit = database.iterdump()
    return statements
