"""The `data` argument as named columns."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol, cast

from scorewell.aliases import Data
from scorewell.columns.arrays import convert
from scorewell.columns.column import Column, Place, row_number
from scorewell.errors import InputError
from scorewell.io.folders import StoredFile, expand
from scorewell.io.names import FileOptions, Kinds, find_name

TIME_INDEX = "(index)"
"""The name by which a frame's index is a column, if it holds times."""


class Table(Protocol):
    label: str
    """How messages refer to it."""
    names: list[str]
    paths: list[str]
    """The files that it is read from, if any."""
    advice: str
    """What to add to a message that it lacks a column."""

    def read(self, names: Sequence[str], kinds: Kinds) -> dict[str, Column]: ...


class Frame:
    """A data frame of any library, or a dictionary of columns."""

    def __init__(self, data: Data, place: Place = row_number, with_index: bool = False) -> None:
        self.label = "the data"
        self.paths: list[str] = []
        self.advice = ""
        self.place = place
        self.data: Any = data if isinstance(data, Mapping) else _wrapped(data)
        keys = self.data if isinstance(self.data, Mapping) else self.data.collect_schema().names()
        self.is_lazy = hasattr(self.data, "collect")
        self.keys = {str(key): key for key in keys}
        self.names = list(self.keys)
        self.index = time_index(data) if with_index else None
        if self.index is not None:
            self.names.append(TIME_INDEX)

    def read(self, names: Sequence[str], kinds: Kinds) -> dict[str, Column]:
        if self.index is not None and TIME_INDEX in names:
            others = self.read([name for name in names if name != TIME_INDEX], kinds)
            return others | {TIME_INDEX: self.index}
        keys = [self.keys[name] for name in names]
        if isinstance(self.data, Mapping):
            series = [self.data[key] for key in keys]
        else:
            frame = self.data.select(keys).collect() if self.is_lazy else self.data
            series = [frame.get_column(key).to_native() for key in keys]
        return {
            name: replace(Column.of(values, f"column {name!r}"), title=name, place=self.place)
            for name, values in zip(names, series, strict=True)
        }

    def first(self, name: str) -> object:
        """A column's first value, as its own library gives it."""
        key = self.keys[name]
        if isinstance(self.data, Mapping):
            return next(iter(self.data[key]), None)
        head = self.data.select(key).drop_nulls().head(1)
        return next(
            iter((head.collect() if hasattr(head, "collect") else head)[key].to_list()), None
        )


def time_index(values: object) -> Column | None:
    """The times in the index of a pandas frame or series, or in one level of it."""
    index: Any = getattr(values, "index", None)
    for level in range(getattr(index, "nlevels", 0)):
        dtype = (index if index.nlevels == 1 else index.levels[level]).dtype
        if dtype.kind == "M" or dtype.name.startswith("period"):
            times = index.get_level_values(level)
            times = times if dtype.kind == "M" else times.to_timestamp()
            return Column("the index", convert(times, "the index"), TIME_INDEX)
    return None


def _wrapped(frame: Data) -> Any:
    """Any library's frame behind Narwhals' one interface."""
    import narwhals as nw

    try:
        return nw.from_native(frame)
    except TypeError:
        raise InputError(
            f"data= is a {type(frame).__name__}; pass a data frame, a dictionary of columns, an "
            "Arrow stream, a path or a list of paths"
        ) from None
    except nw.exceptions.DuplicateError as error:
        cause = " ".join(str(error).split())
        raise InputError(f"{cause}; give each column its own name") from None


@dataclass
class ColumnTable:
    """Columns that have been read already."""

    columns: dict[str, Column]
    paths: list[str]
    label: str = "the data"
    advice: str = ""
    names: list[str] = field(init=False)

    def __post_init__(self) -> None:
        self.names = list(self.columns)

    def read(self, names: Sequence[str], kinds: Kinds) -> dict[str, Column]:
        return {name: self.columns[name] for name in names}


class CachedTable:
    """A table that reads each column of its `source` once."""

    def __init__(self, source: Table, stored_rows: int = 0) -> None:
        self.source = source
        self.label, self.names, self.paths = source.label, source.names, source.paths
        self.advice = source.advice
        self.stored_rows = stored_rows
        """About how many rows are in files that can be read again."""
        self._columns: dict[str, Column] = {}

    def read(self, names: Sequence[str], kinds: Kinds) -> dict[str, Column]:
        if unread := [name for name in dict.fromkeys(names) if name not in self._columns]:
            if isinstance(self.source, Frame) and self.source.is_lazy:
                unread += self._columns  # Each run of a query may give its rows in another order.
            self._columns |= self.source.read(unread, kinds)
        return {name: self._columns[name] for name in names}


def own_name(table: Table, name: str) -> str:
    """The table's own spelling of a column's name."""
    return table.names[find_name(name, table.names, table.label, table.advice)]


def is_frame(value: object) -> bool:
    return hasattr(value, "collect_schema") or hasattr(type(value), "columns")


def is_dask_frame(value: object) -> bool:
    return hasattr(type(value), "to_delayed")


def is_arrow_stream(value: Any) -> bool:
    """Whether it gives Arrow batches and is not a frame in memory. A scanner makes a reader."""
    kind = type(value)
    if hasattr(kind, "to_reader") and hasattr(kind, "projected_schema"):
        return True
    if not hasattr(kind, "__arrow_c_stream__"):
        return False
    from narwhals.dependencies import is_into_dataframe, is_into_series

    return not (is_into_dataframe(value) or is_into_series(value))


def is_empty(data: Data) -> bool:
    """Whether it is only files of no bytes, or a table of no columns."""
    if files := files_in(data):
        return all(file.is_blank for file in files)
    return (is_frame(data) or isinstance(data, Mapping)) and not Frame(data).names


def files_in(data: Data) -> list[StoredFile]:
    """The files that it stands for; none if it is a frame."""
    return expand(_paths(data))


def without_empty_files(data: Data) -> Data:
    """The same data less any files of no bytes, such as a log just begun, unless all are so."""
    return [file for file in files_in(data) if not file.is_blank] or data


def _paths(data: Data) -> Sequence[str | os.PathLike[str]]:
    items = data if isinstance(data, list | tuple) else [data]
    return items if all(isinstance(item, str | os.PathLike) for item in items) else []


def open_table(
    data: Data,
    options: FileOptions,
    suits: Callable[[Sequence[str]], bool],
    with_index: bool = False,
) -> CachedTable:
    """A frame, a stream or files. `suits` picks a workbook's sheet by its columns."""
    paths, source = _paths(data), cast(Any, data)
    if not paths and not is_arrow_stream(data):
        computed = source.persist() if is_dask_frame(data) else data
        return CachedTable(Frame(computed, with_index=with_index))
    from scorewell.io.files import ArrowStream, Files

    if paths:
        files = Files(paths, options, suits)
    else:
        reader = source if hasattr(source, "__arrow_c_stream__") else source.to_reader()
        files = ArrowStream(reader, options)
    return CachedTable(files, sum(part.rows for part in files.parts))
