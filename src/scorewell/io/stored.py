"""A table that is dear or impossible to read again, kept by column in a spill file."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import polars as pl

from scorewell.io.nested import Steps, dotted, leaves
from scorewell.io.parts import LINE, Part
from scorewell.io.spills import SpillFile


class _Block(NamedTuple):
    """Where some rows' numbers and columns are."""

    rows: int
    lines: slice
    columns: dict[Steps, slice]


class StoredTable:
    """Its blocks may lack fields, or have them in other types."""

    def __init__(self, spill: SpillFile) -> None:
        self.spill = spill
        self.rows = 0
        self.blocks: list[_Block] = []
        self.types: dict[Steps, list[pl.DataType]] = {}

    def add(self, columns: Mapping[Steps, pl.Series], lines: pl.Series) -> None:
        for steps, cells in columns.items():
            if cells.dtype not in self.types.setdefault(steps, []):
                self.types[steps].append(cells.dtype)
        spans = {steps: self._write(cells) for steps, cells in columns.items()}
        self.blocks.append(_Block(len(lines), self._write(lines.cast(pl.UInt32)), spans))
        self.rows += len(lines)

    def add_frame(self, frame: pl.DataFrame) -> None:
        numbers = pl.int_range(1 + self.rows, 1 + self.rows + len(frame), eager=True)
        self.add(flattened(frame), numbers)

    def part(self, label: str, unit: str) -> Part:
        parents = {steps[:depth] for steps in self.types for depth in range(1, len(steps))}
        fields = [
            steps
            for steps, types in self.types.items()
            if steps not in parents or types != [pl.Null]  # A null in place of an object.
        ]

        def batches(places: Sequence[int], rows: slice | None) -> Iterator[pl.DataFrame]:
            types = {place: _common_type(self.types[fields[place]]) for place in places}
            for block in self.blocks:
                frame = self._read(block.lines).alias(LINE).to_frame()
                for place, dtype in types.items():
                    span = block.columns.get(fields[place])
                    cells = pl.lit(None) if span is None else self._read(span)
                    frame = frame.with_columns(cells.cast(dtype).alias(str(place)))
                yield frame

        return Part(label, list(map(dotted, fields)), batches, self.rows, unit=unit)

    def _write(self, cells: pl.Series) -> slice:
        stream = cells.alias("cells").to_frame().write_ipc_stream(None)
        return self.spill.write([stream.getvalue()])

    def _read(self, span: slice) -> pl.Series:
        return pl.read_ipc_stream(self.spill.read(span)).to_series()


def flattened(frame: pl.DataFrame) -> dict[Steps, pl.Series]:
    fields = leaves(frame.schema)
    flat = frame.select(cells.alias(str(place)) for place, cells in enumerate(fields.values()))
    return dict(zip(fields, flat, strict=True))


def _common_type(types: Sequence[pl.DataType]) -> pl.DataType:
    empty = [pl.DataFrame(schema={"cells": dtype}) for dtype in types]
    return pl.concat(empty, how="vertical_relaxed").dtypes[0]
