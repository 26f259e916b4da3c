"""One or more files as a table."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from scorewell.columns.column import Column
from scorewell.errors import InputError
from scorewell.io.cells import CellReader
from scorewell.io.columnar import stream_part
from scorewell.io.folders import StoredFile, expand
from scorewell.io.forks import check_polars_works
from scorewell.io.formats import open_part, reading
from scorewell.io.names import FileOptions, Kind, Kinds, find_name
from scorewell.io.parts import LINE, Part, Wanted, stacked_frames
from scorewell.io.spills import HELD_BYTES, SpillFile

Suits = Callable[[Sequence[str]], bool]


class Files:
    """Files with the same columns, one below another."""

    def __init__(
        self, patterns: Sequence[str | os.PathLike[str]], options: FileOptions, suits: Suits
    ) -> None:
        check_polars_works()
        files, spill = expand(patterns), SpillFile(HELD_BYTES)
        self._hold(files, [open_file(file, options, suits, spill) for file in files], options)

    def _hold(self, files: list[StoredFile], parts: list[Part], options: FileOptions) -> None:
        self.files, self.parts, self.options = files, parts, options
        self.paths = [file.label for file in files]
        self.names = list(self.parts[0].names)
        for part in self.parts[1:]:
            known = {name.casefold() for name in self.names}
            self.names += [name for name in part.names if name.casefold() not in known]
        self.label, self.advice = self.parts[0].label, self.parts[0].advice

    def cell_reader(self) -> CellReader:
        decimal_comma = any(part.decimal_comma for part in self.parts)
        all_text = all(part.parse for part in self.parts)
        order, keeps_dirt = self.options.date_order, self.options.keeps_dirt
        return CellReader(decimal_comma, order, all_text=all_text, keeps_dirt=keeps_dirt)

    def where(self, part: Part) -> str:
        """How to point at a row of one of the files, with `{}` for its number."""
        return f"{part.unit} {{}} of {part.label}" if len(self.parts) > 1 else f"{part.unit} {{}}"

    def read(self, names: Sequence[str], kinds: Kinds) -> dict[str, Column]:
        kinds = {name: kinds.get(name, Kind.UNKNOWN) for name in names}
        frames = [pl.concat(blocks) for blocks in self._blocks(kinds)]
        ends = np.cumsum([len(frame) for frame in frames])
        if not ends[-1]:
            raise InputError(f"{self.label} has column names but no rows; add at least one")
        with reading(self.label):
            table = stacked_frames(frames).rechunk()
        lines, reader = table[LINE], self.cell_reader()

        def place(row: int) -> str:
            part = self.parts[int(ends.searchsorted(row, "right"))]
            return self.where(part).replace("{}", str(lines[row]), 1)

        return {name: reader.read(table[name], kind, place) for name, kind in kinds.items()}

    def _blocks(self, kinds: Kinds) -> list[list[pl.DataFrame]]:
        """Each file's. A column that is text in one block must keep its spelling in all."""
        asked = self.cell_reader().to_parse(kinds)
        while True:
            files = [[*part_frames(part, [*kinds], asked, None, whole=True)] for part in self.parts]
            stored = {each for blocks in files for block in blocks for each in block.schema.items()}
            mixed = {
                name: kind
                for name, kind in kinds.items()
                if kind != asked[name] and {(name, pl.String()), (name, pl.Float64())} <= stored
            }
            if not mixed:
                return files
            asked = {**asked, **mixed}


class ArrowStream(Files):
    """A stream's rows, which are kept and then read as a file's would be."""

    def __init__(self, stream: Any, options: FileOptions) -> None:
        check_polars_works()
        with reading("the data"):
            self._hold([], [stream_part("the data", stream, SpillFile(HELD_BYTES))], options)


def open_file(
    file: StoredFile, options: FileOptions, suits: Suits, spill: SpillFile | None = None
) -> Part:
    """Its own columns, then one for each of its folders' keys that is not among those."""
    part = open_part(file.path, options, suits, spill)
    own, width = {name.strip().casefold() for name in part.names}, len(part.names)
    keys = {key: value for key, value in file.keys if key.casefold() not in own}
    return replace(
        part, names=[*part.names, *keys], constants=dict(enumerate(keys.values(), width))
    )


def part_frames(
    part: Part, names: Sequence[str], kinds: Kinds, rows: slice | None, whole: bool = False
) -> Iterator[pl.DataFrame]:
    """The named columns of one file as they are stored, with `LINE`."""
    own = {name.casefold() for name in part.names}
    places = {
        name: find_name(name, part.names, part.label, part.advice)
        for name in names
        if name.casefold() in own or Kind.OPTIONAL not in kinds.get(name, Kind.UNKNOWN)
    }
    constants = {
        name: pl.lit(part.constants[place], pl.String)
        for name, place in places.items()
        if place in part.constants
    }
    places = {name: place for name, place in places.items() if name not in constants}
    spelt = {
        place for name, place in places.items() if Kind.NUMBERS not in kinds.get(name, Kind.UNKNOWN)
    }
    wanted = Wanted(list({*places.values()} or {0}), {*places.values()} - spelt, whole)
    with reading(part.label):
        for frame in part.parse(wanted) if part.parse else part.batches(wanted.places, rows):
            cells = {name: frame[str(place)] for name, place in places.items()}
            frame = pl.DataFrame({LINE: frame[LINE], **cells})
            yield frame.with_columns(**constants) if constants else frame
