"""One or more files as a table."""

import glob
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
import polars as pl

from scorewell.columns.column import Column
from scorewell.errors import InputError
from scorewell.io.cells import CellReader
from scorewell.io.formats import open_part, reading
from scorewell.io.names import FileOptions, Kind, Kinds, find_name
from scorewell.io.parts import LINE, Part, stacked_frames


def expand(patterns: Sequence[str]) -> list[str]:
    """The files that paths, folders and globs stand for. Each is listed once."""
    paths: dict[Path, str] = {}
    for pattern in patterns:
        matches = _matches(pattern)
        if not matches:
            raise InputError(f"no file matches {pattern!r}; check the path")
        paths |= {Path(name).resolve(): name for name in matches}
    return list(paths.values())


def _matches(pattern: str) -> list[str]:
    if pattern == "-":
        return [pattern]
    path = Path(pattern).expanduser()
    if path.is_dir():
        path = Path(glob.escape(str(path)), "**", "[!_]*")
    elif path.exists():
        return [str(path)]
    return sorted(name for name in glob.glob(str(path), recursive=True) if Path(name).is_file())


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
        self.label, self.advice = self.parts[0].label, self.parts[0].advice

    def cell_reader(self) -> CellReader:
        return CellReader(any(part.decimal_comma for part in self.parts), self.options.date_order)

    def where(self, part: Part) -> str:
        """How to point at a row of one of the files, with `{}` for its number."""
        return f"{part.unit} {{}} of {part.label}" if len(self.parts) > 1 else f"{part.unit} {{}}"

    def read(self, names: Sequence[str], kinds: Kinds) -> dict[str, Column]:
        frames = [pl.concat(part_frames(part, names, kinds, None)) for part in self.parts]
        ends = np.cumsum([len(frame) for frame in frames])
        if not ends[-1]:
            raise InputError(f"{self.label} has column names but no rows; add at least one")
        with reading(self.label):
            table = stacked_frames(frames)
        lines, reader = table[LINE], self.cell_reader()

        def place(row: int) -> str:
            part = self.parts[int(ends.searchsorted(row, "right"))]
            return self.where(part).replace("{}", str(lines[row]), 1)

        return {
            name: reader.read(table[name], kinds.get(name, Kind.UNKNOWN), place) for name in names
        }


def part_frames(
    part: Part, names: Sequence[str], kinds: Kinds, rows: slice | None
) -> Iterator[pl.DataFrame]:
    """The named columns of one file as they are stored, with `LINE`."""
    own = {name.casefold() for name in part.names}
    places = {
        name: find_name(name, part.names, part.label, part.advice)
        for name in names
        if name.casefold() in own or Kind.OPTIONAL not in kinds.get(name, Kind.UNKNOWN)
    }
    with reading(part.label):
        for frame in part.batches(list({*places.values()} or {0}), rows):
            cells = {name: frame[str(place)] for name, place in places.items()}
            yield pl.DataFrame({LINE: frame[LINE], **cells})
