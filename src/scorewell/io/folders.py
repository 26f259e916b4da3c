"""The files that paths, folders, globs and URLs stand for."""

import glob
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from urllib.parse import unquote

from scorewell.errors import InputError
from scorewell.io.urls import as_local, is_url, is_web, listed, without_secrets

_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"

_VERSIONED = {
    "_delta_log/*": "a Delta table",
    "metadata/*.metadata.json": "an Iceberg table",
    ".hoodie/*": "a Hudi table",
}
"""What shows that a folder keeps files which are no longer part of its table."""

_WILDCARD = re.compile(r"[*?[]")
_PARTITIONS = re.compile(r"(/[^/=]+=[^/]*)+$")


@dataclass(frozen=True, repr=False)
class StoredFile:
    """One file. Its path may hold a secret, so only its label is ever shown."""

    path: str
    keys: tuple[tuple[str, str | None], ...] = ()
    """The column and value of each `key=value` folder that it was found in."""

    @property
    def label(self) -> str:
        return without_secrets(self.path)

    @property
    def is_blank(self) -> bool:
        """Whether it has no bytes."""
        return os.path.isfile(self.path) and not os.path.getsize(self.path)

    def __fspath__(self) -> str:
        return self.path

    def __repr__(self) -> str:
        return repr(self.label)


def expand(patterns: Iterable[str | os.PathLike[str]]) -> list[StoredFile]:
    """Each file is listed once."""
    files: dict[str, StoredFile] = {}
    for pattern in patterns:
        matches = [pattern] if isinstance(pattern, StoredFile) else _matches(os.fspath(pattern))
        if not matches:
            raise InputError(f"no file matches {StoredFile(os.fspath(pattern))}; check the path")
        for file in matches:
            files[file.path if is_url(file.path) else os.path.realpath(file.path)] = file
    return list(files.values())


def _matches(pattern: str) -> list[StoredFile]:
    pattern = as_local(pattern)
    if pattern == "-" or is_web(pattern):
        return [StoredFile(pattern)]
    if is_url(pattern) and not _WILDCARD.search(pattern):
        return _below(pattern.rstrip("/") + "/", "**/*") or [StoredFile(pattern)]
    if not is_url(pattern):
        pattern = Path(pattern).expanduser().as_posix()
        if os.path.isdir(pattern):
            return _below("" if pattern == "." else pattern.rstrip("/") + "/", "**/*")
        if os.path.exists(pattern):
            return [StoredFile(pattern)]
    plain_start = _WILDCARD.split(pattern)[0]
    folder = plain_start[: plain_start.rfind("/") + 1]
    return _below(folder, pattern.removeprefix(folder))


def _below(folder: str, pattern: str) -> list[StoredFile]:
    """The files of data that match a glob within a folder, which is empty or ends in a slash."""
    asked_for = [step for step in pattern.split("/") if _is_hidden(step)]
    files = []
    for path in _listed(folder, pattern):
        steps = path.removeprefix(folder).split("/")
        hidden = filter(_is_hidden, steps)
        if all(any(fnmatchcase(step, each) for each in asked_for) for step in hidden):
            files.append(StoredFile(path, _keys(steps[:-1])))
    if files:
        _refuse_versioned([folder, *(file.path[: file.path.rfind("/") + 1] for file in files)])
    return [file for file in files if not file.is_blank] or files


def _listed(folder: str, pattern: str) -> list[str]:
    if is_url(folder):
        return listed(folder + pattern)
    names = glob.glob(pattern, root_dir=folder or None, recursive=True)
    return sorted(filter(os.path.isfile, (folder + name.replace(os.sep, "/") for name in names)))


def _is_hidden(name: str) -> bool:
    """As Spark has it, a partition's folder is not hidden though its key starts with `_`."""
    return name.startswith(".") or (name.startswith("_") and "=" not in name)


def _keys(folders: Sequence[str]) -> tuple[tuple[str, str | None], ...]:
    pairs = (folder.partition("=") for folder in folders)
    values = {unquote(key): unquote(value) for key, equals, value in pairs if key and equals}
    return tuple((key, None if value == _NO_VALUE else value) for key, value in values.items())


def _refuse_versioned(folders: Iterable[str]) -> None:
    full = (each if is_url(each) else Path(each).absolute().as_posix() for each in set(folders))
    tables = {_PARTITIONS.sub("", each.rstrip("/")) for each in full}
    tables |= {table.removesuffix("/data") for table in tables}  # Where Iceberg keeps its files.
    for table in sorted(tables):
        for sign, kind in _VERSIONED.items():
            if _listed(f"{table}/", sign):
                raise InputError(
                    f"{without_secrets(table)} holds {kind}, whose replaced and deleted rows are "
                    "still in its files; pass a reader that knows which are current, such as "
                    "polars.scan_delta or polars.scan_iceberg, as data=, or export it to Parquet"
                )
