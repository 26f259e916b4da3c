"""The `data` argument as named columns."""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol

from scorewell.columns.arrays import convert
from scorewell.columns.column import Column
from scorewell.errors import InputError
from scorewell.io.names import FileOptions, Kinds


class Table(Protocol):
    label: str
    names: list[str]
    paths: list[str]

    def read(self, names: Sequence[str], kinds: Kinds) -> dict[str, Column]: ...


class Frame:
    """A data frame of any library, or a dictionary of columns."""

    def __init__(self, data: Any) -> None:
        self.label = "the data"
        self.paths: list[str] = []
        self.data = data
        if not isinstance(data, Mapping):
            import narwhals as nw

            try:
                self.data = nw.from_native(data)
            except TypeError:
                raise InputError(
                    f"data= is a {type(data).__name__}; pass a data frame, a dictionary of "
                    "columns, a path or a list of paths"
                ) from None
            except nw.exceptions.DuplicateError as error:
                cause = " ".join(str(error).split())
                raise InputError(f"{cause}; give each column its own name") from None
        keys = self.data if isinstance(data, Mapping) else self.data.collect_schema().names()
        self.keys = {str(key): key for key in keys}
        self.names = list(self.keys)

    def read(self, names: Sequence[str], kinds: Kinds) -> dict[str, Column]:
        keys = [self.keys[name] for name in names]
        if isinstance(self.data, Mapping):
            series = [self.data[key] for key in keys]
        else:
            frame = self.data.select(keys).collect() if hasattr(self.data, "collect") else self.data
            series = [frame.get_column(key).to_native() for key in keys]
        return {
            name: Column(f"column {name!r}", convert(values, f"column {name!r}"), name)
            for name, values in zip(names, series, strict=True)
        }


class Remembered:
    """A table that reads each column once."""

    def __init__(self, table: Table) -> None:
        self.table, self.label, self.names, self.paths = (
            table,
            table.label,
            table.names,
            table.paths,
        )
        self.columns: dict[str, Column] = {}
        self.stored_rows = sum(part.rows for part in getattr(table, "parts", ()))
        """About how many rows are in files that can be read again."""

    def read(self, names: Sequence[str], kinds: Kinds) -> dict[str, Column]:
        if lacking := [name for name in dict.fromkeys(names) if name not in self.columns]:
            self.columns |= self.table.read(lacking, kinds)
        return {name: self.columns[name] for name in names}


def is_frame(value: object) -> bool:
    return hasattr(value, "collect_schema") or hasattr(type(value), "columns")


def open_table(
    data: Any, options: FileOptions, suits: Callable[[Sequence[str]], bool]
) -> Remembered:
    """A frame, or the files at some paths. `suits` picks a workbook's sheet by its columns."""
    if isinstance(data, Remembered):
        return data
    items = data if isinstance(data, list | tuple) else [data]
    if not items or not all(isinstance(item, str | os.PathLike) for item in items):
        return Remembered(Frame(data))
    from scorewell.io.files import Files

    return Remembered(Files([os.fspath(item) for item in items], options, suits))
