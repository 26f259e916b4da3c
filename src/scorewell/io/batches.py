"""Large inputs as pieces, each of which any process can read a batch at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from scorewell.columns.column import Column
from scorewell.io.files import Files, as_columns, part_frames
from scorewell.io.formats import open_part
from scorewell.io.names import FileOptions, Kinds
from scorewell.io.parts import LINE

SOURCE = "\0source"
"""The column that says what a row's line number is in, such as `line {} of a.csv`."""


@dataclass(frozen=True)
class Piece:
    """Some rows of a file; or, with no `options`, a partition of a Dask frame."""

    number: int
    source: Any
    options: FileOptions | None = None
    rows: slice | None = None

    def frames(self, names: Sequence[str], kinds: Kinds) -> Iterator[pl.DataFrame]:
        """The cells as they are stored, with `LINE` and `SOURCE`."""
        if self.options is None:
            frame = pl.from_pandas(self.source.rename(columns=str)[list(names)]).with_row_index(
                LINE
            )
            frames, where = iter([frame]), f"row {{}} of partition {self.number}"
        else:
            part = open_part(self.source, self.options, lambda _: True)
            frames, where = (
                part_frames(part, names, kinds, self.rows),
                f"{part.unit} {{}} of {part.label}",
            )
        for frame in frames:
            plain = frame.with_columns(pl.col(pl.Categorical, pl.Enum).cast(pl.String))
            yield plain.with_columns(pl.lit(where).alias(SOURCE))


@dataclass
class Cells:
    """A table over frames of stored cells, typed together."""

    frames: Sequence[pl.DataFrame]
    names: list[str]
    paths: list[str]
    label: str
    options: FileOptions
    decimal_comma: bool

    def read(self, names: Sequence[str], kinds: Kinds) -> dict[str, Column]:
        frame = pl.concat(
            [each for each in self.frames if len(each)] or self.frames, how="vertical_relaxed"
        )

        def place(row: int) -> str:
            return str(frame[SOURCE][row]).replace("{}", str(frame[LINE][row]), 1)

        return as_columns(frame, names, kinds, place, self.decimal_comma, self.options)


def cells_of(files: Files) -> Cells:
    """An empty table that reads cells as these files do."""
    commas = any(part.decimal_comma for part in files.parts)
    return Cells([], files.names, files.paths, files.label, files.options, commas)


def file_pieces(files: Files, batch: int) -> list[Piece]:
    """A file whose rows can be reached at random is cut up; text is read straight through."""
    spans = [
        (path, rows)
        for path, part in zip(files.paths, files.parts, strict=True)
        for rows in (
            [slice(a, a + batch) for a in range(0, part.rows, batch)] if part.seekable else [None]
        )
    ]
    return [Piece(number, path, files.options, rows) for number, (path, rows) in enumerate(spans)]
