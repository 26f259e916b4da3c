"""Tables that are joined by a key, as one: in memory, or a batch at a time by way of a spill."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from scorewell.aliases import Array
from scorewell.columns.column import Column, Place
from scorewell.columns.labels import EXACT_IN_FLOAT, MISSING, Labels, from_codes
from scorewell.io.batches import FilePartition, Lines
from scorewell.io.cells import CellReader
from scorewell.io.joins import KEY, ORDER, as_keys, keyed, row_in
from scorewell.io.names import Kind, Kinds
from scorewell.io.parts import LINE, stacked_frames
from scorewell.io.spills import SpillFile
from scorewell.io.tables import CachedTable, own_name


@dataclass
class HeldInput:
    """One of the tables, whose columns are read whole. Only its keys go through the join."""

    number: int
    table: CachedTable
    label: str
    key: str
    names: Mapping[str, str]
    """For the joined table's name of each of its columns, its own."""

    def __post_init__(self) -> None:
        self.key = own_name(self.table, self.key)

    def place(self, row: int) -> str:
        return self._keys.place(row)

    @cached_property
    def _keys(self) -> Column:
        """Apart from the table's cache, as the same column may also be read as times or groups."""
        return self.table.source.read([self.key], {self.key: Kind.IDS})[self.key]

    def frames(self, names: Sequence[str]) -> Iterator[pl.DataFrame]:
        """Its rows for the join, with what `read` will need for the named columns."""
        yield keyed(as_keys(self._keys), self.number)

    def read(self, joined: pl.DataFrame, kinds: Kinds, cells: CellReader) -> dict[str, Column]:
        rows = joined[row_in(self.number)].fill_null(-1).to_numpy()
        read = self.unjoined(kinds).items()
        return {name: self._placed(_spread(column, rows), name, joined) for name, column in read}

    def unjoined(self, kinds: Kinds) -> dict[str, Column]:
        own = {self.names[name]: kind for name, kind in kinds.items()}
        read = self.table.read(list(own), own)
        return {name: replace(read[self.names[name]], title=name) for name in kinds}

    def _placed(self, column: Column, name: str, joined: pl.DataFrame) -> Column:
        called = f"column {self.names[name]!r} of {self.label}"
        return replace(column, name=called, place=self._place_among(joined))

    def _place_among(self, joined: pl.DataFrame) -> Place:
        rows, keys = joined[row_in(self.number)], joined[KEY]
        return lambda at: f"key {keys[at]!r}" if rows[at] is None else self.place(rows[at])


@dataclass
class StoredInput(HeldInput):
    """Files whose cells go through the join with their keys. `table` has only their first rows."""

    partitions: Sequence[FilePartition]
    cells: CellReader
    spill: SpillFile
    _starts: list[int] = field(default_factory=list)
    _lines: list[slice] = field(default_factory=list)

    def place(self, row: int) -> str:
        block = bisect_right(self._starts, row) - 1
        lines: Lines = self.spill.load(self._lines[block])
        return lines.place(row - self._starts[block])

    def frames(self, names: Sequence[str]) -> Iterator[pl.DataFrame]:
        wanted = dict.fromkeys([self.key, *map(self.names.__getitem__, names)], Kind.UNKNOWN)
        self._starts, self._lines, start = [], [], 0
        for partition in self.partitions:
            for frame in partition.bare_frames(wanted):
                lines = Lines([partition.where], frame[LINE].to_numpy())
                self._starts.append(start)
                self._lines.append(self.spill.store(lines))
                keys = as_keys(CellReader().read(frame[self.key], Kind.IDS, lines.place))
                cells = (frame[self.names[name]].alias(self._stored(name)) for name in names)
                yield keyed(keys, self.number, start).with_columns(cells)
                start += len(frame)

    def _stored(self, name: str) -> str:
        return f"{self.number} {name}"

    def read(self, joined: pl.DataFrame, kinds: Kinds, cells: CellReader) -> dict[str, Column]:
        own = replace(cells, decimal_comma=self.cells.decimal_comma)  # They share their notations.
        place, columns = self._place_among(joined), {}
        for name, kind in kinds.items():
            column = own.read(joined[self._stored(name)].alias(name), kind, place)
            columns[name] = self._placed(column, name, joined)
        return columns


def _spread(column: Column, rows: Array) -> Column:
    """Some rows of a column, with a gap for each -1."""
    taken, gaps = column.take(rows), rows < 0
    if not gaps.any():
        return taken
    values = taken.values
    if not isinstance(values, Labels) and values.dtype.kind != "M":
        values = taken.settled().values
    if not isinstance(values, Labels) and _has_a_gap_value(values):
        gap = np.datetime64("NaT") if values.dtype.kind == "M" else np.nan
        return taken.with_values(np.where(gaps, gap, values.T).T)
    codes, labels, _ = taken.with_values(values).labels()
    codes = np.where(gaps, MISSING, codes.astype(np.int32))
    return taken.with_values(from_codes(codes, labels, column.name))


def _has_a_gap_value(values: Array) -> bool:
    """Whether they are times, or lose nothing as floats."""
    if values.dtype.kind in "iu":
        return bool(np.abs(values).max() < EXACT_IN_FLOAT)
    return values.dtype.kind in "fM" or values.ndim > 1


class JoinedRows(NamedTuple):
    """Some rows of the joined table, or all."""

    inputs: Sequence[HeldInput]
    frame: pl.DataFrame
    lines: Lines

    def read(self, kinds: Kinds, reader: CellReader) -> dict[str, Column]:
        columns: dict[str, Column] = {}
        for each in self.inputs:
            columns |= each.read(self.frame, _own(each, kinds), reader)
        return columns


def _own(source: HeldInput, kinds: Kinds) -> Kinds:
    return {name: kind for name, kind in kinds.items() if name in source.names}


class JoinedTable:
    """Without `rows` it has the tables' first rows unpaired, which do to tell what a column is."""

    def __init__(self, inputs: Sequence[HeldInput], rows: pl.DataFrame | None) -> None:
        self.inputs, self.rows = inputs, rows
        self.label = " with ".join(each.label for each in inputs)
        self.names = [name for each in inputs for name in each.names]
        self.paths = [path for each in inputs for path in each.table.paths]
        self.advice = ""

    def read(self, names: Sequence[str], kinds: Kinds) -> dict[str, Column]:
        kinds = {name: kinds.get(name, Kind.UNKNOWN) for name in names}
        columns: dict[str, Column] = {}
        for each in self.inputs:
            own = _own(each, kinds)
            columns |= (
                each.unjoined(own) if self.rows is None else each.read(self.rows, own, CellReader())
            )
        if self.rows is None and columns:
            first = np.arange(min(column.shape[0] for column in columns.values()))
            return {name: column.take(first) for name, column in columns.items()}
        return columns


Joiner = Callable[[Iterable[Sequence[pl.DataFrame]]], Iterator[pl.DataFrame]]
"""Joins each set of frames, which has one from every table and all the rows of its keys."""


@dataclass
class JoinedPartition:
    """A join that never holds more than one pile of rows.

    The rows are dealt into piles by their keys, each pile is joined, and the joined rows are dealt
    again by their order. This is done once, unless more columns turn out to be wanted.
    """

    inputs: Sequence[HeldInput]
    join: Joiner
    spill: SpillFile
    pile_count: int
    pile_rows: int
    batch_rows: int
    _names: set[str] = field(default_factory=set)
    _piles: dict[int, list[slice]] = field(default_factory=dict)

    def batches(self, kinds: Kinds) -> Iterator[JoinedRows]:
        if not self._names >= kinds.keys():
            joined = self.join(self._by_key(kinds))
            self._piles = self._dealt(joined, pl.col(ORDER) // self.pile_rows)
            self._names = set(kinds)
        done = 0
        for _, pile in sorted(self._piles.items()):
            for frame in self._gathered(pile).sort(ORDER).iter_slices(self.batch_rows):
                lines = Lines(["row {} of the joined tables"], done + np.arange(len(frame)))
                yield JoinedRows(self.inputs, frame, lines)
                done += len(frame)

    def _by_key(self, kinds: Kinds) -> Iterator[list[pl.DataFrame]]:
        dealt = []
        for each in self.inputs:
            frames = (frame.cast({KEY: pl.String}) for frame in each.frames([*_own(each, kinds)]))
            dealt.append(self._dealt(frames, pl.col(KEY).hash() % self.pile_count))
        empty = [self._gathered(next(iter(piles.values()))).clear() for piles in dealt]
        for number in range(self.pile_count):
            pairs = zip(dealt, empty, strict=True)
            yield [self._gathered(p[number]) if number in p else none for p, none in pairs]

    def _dealt(self, frames: Iterable[pl.DataFrame], pile: pl.Expr) -> dict[int, list[slice]]:
        piles = defaultdict(list)
        for frame in frames:
            for (number,), part in frame.group_by(pile.alias("pile"), maintain_order=True):
                piles[number].append(self.spill.store(part))
        return piles

    def _gathered(self, pile: Sequence[slice]) -> pl.DataFrame:
        return stacked_frames([self.spill.load(span) for span in pile])
