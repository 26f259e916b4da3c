"""Pair the rows of tables by a key."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import NamedTuple

import numpy as np
import polars as pl

from scorewell.aliases import Array
from scorewell.columns.column import Column, Place
from scorewell.errors import InputError, plural

KEY, ORDER = "key", "order"
TABLE_SPAN = 1 << 40
"""More than any table's rows. `ORDER` counts on from one table to the next in steps of this."""

_MISSING, _REPEATED, _UNMATCHED = range(3)
_NOUNS = ("missing key", "duplicate key", "unmatched key")


def row_in(table: int) -> str:
    """The column that has each joined row's number in one of the tables, or null."""
    return f"row {table}"


def keyed(keys: pl.Series, table: int, start: int = 0) -> pl.DataFrame:
    """The keys of a table's rows from `start` on, as `Matcher.join` takes them."""
    rows = pl.int_range(start, start + len(keys), dtype=pl.Int64)
    return keys.to_frame(KEY).with_columns(rows.alias(row_in(table)))


class Side(NamedTuple):
    """One of the tables that are joined."""

    label: str
    column: str
    """What messages call its keys."""
    place: Place
    cure: str | None
    """What to advise if it has no row for a key; or None if that is allowed."""


class Fault(NamedTuple):
    """Something wrong with some of a table's keys. The gravest sorts first."""

    kind: int
    table: int
    lacking: int
    """The table that is left without a usable row."""


@dataclass
class Matcher:
    """Joins tables, whole or some keys at a time, and keeps count of the rows that do not pair."""

    sides: Sequence[Side]
    counts: Counter[Fault] = field(default_factory=Counter)
    firsts: dict[Fault, tuple[int, object]] = field(default_factory=dict)
    """The first row of each fault, and its key."""

    def join(self, frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
        """A row for each key, with its `ORDER`. A table that repeats a key has nulls for it."""
        if len({frame[KEY].dtype for frame in frames}) > 1:
            frames = [frame.cast({KEY: pl.String}) for frame in frames]
        tables = range(len(frames))
        joined = reduce(
            lambda ours, theirs: ours.join(theirs, on=KEY, how="full", coalesce=True),
            map(self._one_for_each_key, tables, frames),
        )
        places = [f"{ORDER} {table}" for table in tables]
        joined = joined.with_columns(pl.min_horizontal(places).alias(ORDER))
        for lacking in tables:
            rows = joined.filter(pl.col(places[lacking]).is_null(), pl.col(KEY).is_not_null())
            for (table,), own in rows.group_by(pl.col(ORDER).floordiv(TABLE_SPAN).alias("table")):
                self._note(Fault(_UNMATCHED, table, lacking), own[ORDER] % TABLE_SPAN, own[KEY])
        return joined.drop(places)

    def _one_for_each_key(self, table: int, frame: pl.DataFrame) -> pl.DataFrame:
        keys, rows = frame[KEY], frame[row_in(table)]
        missing = keys.is_null()
        again = ~(keys.is_first_distinct() | missing)
        for kind, marked in ((_MISSING, missing), (_REPEATED, again)):
            self._note(Fault(kind, table, table), rows.filter(marked), keys.filter(marked))
        if again.any():
            once = pl.col(KEY).is_unique() | pl.col(KEY).is_null()
            frame = frame.with_columns(pl.when(once).then(pl.exclude(KEY)).name.keep())
        order = (rows + table * TABLE_SPAN).alias(f"{ORDER} {table}")
        return frame.with_columns(order).filter(~again)

    def _note(self, fault: Fault, rows: pl.Series, keys: pl.Series) -> None:
        if (at := rows.arg_min()) is not None:
            self.counts[fault] += len(rows)
            first = (rows[at], keys[at])
            self.firsts[fault] = min(first, self.firsts.get(fault, first))

    def _describe(self, fault: Fault) -> str:
        side, count, (row, key) = self.sides[fault.table], self.counts[fault], self.firsts[fault]
        where = f"{'first at' if count > 1 else 'at'} {side.place(row)}"
        if fault.kind != _MISSING:
            where += f": {str(key)!r}"
        if fault.kind == _UNMATCHED:
            where += f" is not in {self.sides[fault.lacking].label}"
        return f"{side.column} has {plural(count, _NOUNS[fault.kind])} ({where})"

    def check(self) -> list[str]:
        """Refuse the gravest fault that is not allowed. Gives a description of each that is."""
        for fault in sorted(self.counts):
            if cure := self.sides[fault.lacking].cure:
                first = "" if fault.kind == _UNMATCHED else "a key must name one row, and "
                raise InputError(f"{self._describe(fault)}; {first}{cure}")
        return [self._describe(fault) for fault in sorted(self.counts)]


def numbered(keys: pl.Series) -> pl.Series:
    """Keys that may repeat, told apart by their order."""
    number = pl.int_range(pl.len()).over(KEY)
    return keys.to_frame().select(key=pl.format("{} #{}", KEY, number + 1)).to_series()


def first_matches(ours: pl.Series, theirs: pl.Series) -> Array:
    """For each key, the first of the others that is the same, or -1."""
    if ours.dtype != theirs.dtype:  # One table's keys may be text, and the other's numbers.
        ours, theirs = ours.cast(pl.String), theirs.cast(pl.String)
    rows = theirs.to_frame().with_row_index("row").filter(theirs.is_first_distinct())
    joined = ours.to_frame().join(rows, on=KEY, how="left", maintain_order="left")
    return joined["row"].cast(pl.Int64).fill_null(-1).to_numpy()


def as_keys(column: Column) -> pl.Series:
    """Whole numbers or text, with null where there is none. `1`, `1.0` and `"1.0"` are one key."""
    column = column.flat().settled()
    values = column.values
    if isinstance(values, np.ndarray) and values.dtype.kind in "iu":
        return pl.Series(KEY, values).cast(
            pl.UInt64 if values.max(initial=0) >= 2**63 else pl.Int64
        )
    codes, labels, _ = column.labels()
    if all(type(label) is int and abs(label) < 2**63 for label in labels):
        distinct = pl.Series(KEY, [*labels, None], pl.Int64)
    else:
        distinct = pl.Series(KEY, [*map(str, labels), None], pl.String)
        distinct = distinct.str.replace(r"^(-?\d+)\.0*$", "$1")
    return distinct.gather(codes.astype(np.int64))  # A missing key's code, -1, picks the null.
