"""One or more files as a table."""

import glob
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
import polars as pl

from scorewell.columns.column import Column
from scorewell.errors import InputError
from scorewell.io.cells import as_text, typed
from scorewell.io.formats import open_part, reading
from scorewell.io.names import FileOptions, Kinds, find_name
from scorewell.io.parts import LINE, Part
from scorewell.io.times import parse_times


def expand(patterns: Sequence[str]) -> list[str]:
    """The files that paths, folders and globs stand for. Each is listed once."""
    paths: dict[Path, str] = {}
    for pattern in patterns:
        path = Path(pattern).expanduser()
        if pattern == "-" or (path.exists() and not path.is_dir()):
            found = [pattern if pattern == "-" else str(path)]
        else:
            inside = (
                str(Path(glob.escape(str(path)), "**", "[!_]*")) if path.is_dir() else str(path)
            )
            found = sorted(p for p in glob.glob(inside, recursive=True) if Path(p).is_file())
        if not found:
            raise InputError(f"no file matches {pattern!r}; check the path")
        paths |= {Path(name).resolve(): name for name in found}
    return list(paths.values())


class Files:
    """Files with the same columns, one below another."""

    def __init__(
        self, patterns: Sequence[str], options: FileOptions, suits: Callable[[Sequence[str]], bool]
    ) -> None:
        self.options = options
        self.paths = expand(patterns)
        self.parts = [open_part(path, options, suits) for path in self.paths]
        self.names = list(self.parts[0].names)
        for part in self.parts[1:]:
            known = {name.casefold() for name in self.names}
            self.names += [name for name in part.names if name.casefold() not in known]
        self.label = self.parts[0].label

    def read(self, names: Sequence[str], kinds: Kinds) -> dict[str, Column]:
        frames = [pl.concat(part_frames(part, names, kinds, None)) for part in self.parts]
        ends = np.cumsum([len(frame) for frame in frames])
        if not ends[-1]:
            raise InputError(f"{self.label} has column names but no rows; add at least one")
        with reading(self.label):
            table = pl.concat(frames, how="diagonal_relaxed")
        lines = table[LINE]

        def place(row: int) -> str:
            part = self.parts[int(ends.searchsorted(row, "right"))]
            return f"{part.unit} {lines[row]}" + (f" of {part.label}" if len(frames) > 1 else "")

        decimal_comma = any(part.decimal_comma for part in self.parts)
        return as_columns(table, names, kinds, place, decimal_comma, self.options)


def part_frames(
    part: Part, names: Sequence[str], kinds: Kinds, rows: slice | None
) -> Iterator[pl.DataFrame]:
    """The named columns of one file as they are stored, with `LINE`."""
    own = {name.casefold() for name in part.names}
    places = {
        name: find_name(name, part.names, part.label)
        for name in names
        if kinds.get(name) != "optional" or name.casefold() in own
    }
    with reading(part.label):
        for frame in part.batches(list({*places.values()} or {0}), rows):
            yield pl.DataFrame({LINE: frame[LINE], **{k: frame[str(p)] for k, p in places.items()}})


def as_columns(
    table: pl.DataFrame,
    names: Sequence[str],
    kinds: Kinds,
    place: Callable[[int], str],
    decimal_comma: bool,
    options: FileOptions,
) -> dict[str, Column]:
    def column(name: str) -> Column:
        cells, blank = table[name], Column(f"column {name!r}", np.empty(0), name, place)
        kind = kinds.get(name) if cells.dtype == pl.String else None
        if kind == "time":
            return blank._replace(values=parse_times(cells, blank, options.date_order))
        if kind == "text":
            return blank._replace(values=as_text(cells, blank.name))
        return typed(cells, blank, decimal_comma, kind == "codes")

    return {name: column(name) for name in names}
