"""Pair the rows of two tables by a key."""

import numpy as np
import polars as pl

from scorewell.aliases import Array
from scorewell.columns.column import Column


def matching_rows(keys: Column, other: Column, repeats: bool = False) -> Array:
    """For each row, the row of the other table that has its key, or -1.

    Keys must be unique, unless `repeats` are allowed, which then pair in their order.
    """
    return first_matches(_unique_keys(keys, repeats), _unique_keys(other, repeats))


def first_matches(ours: pl.Series, theirs: pl.Series) -> Array:
    """For each key, the first of the others that is the same, or -1."""
    if ours.dtype != theirs.dtype:  # One table's keys may be text, and the other's numbers.
        ours, theirs = ours.cast(pl.String), theirs.cast(pl.String)
    rows = theirs.to_frame().with_row_index("row").filter(theirs.is_first_distinct())
    joined = ours.to_frame().join(rows, on="key", how="left", maintain_order="left")
    return joined["row"].cast(pl.Int64).fill_null(-1).to_numpy()


def _unique_keys(column: Column, numbered: bool) -> pl.Series:
    keys = as_keys(column)
    if keys.has_nulls():
        column.refuse(keys.is_null().to_numpy(), "missing key", "give each row one")
    if numbered:
        number = pl.int_range(pl.len()).over("key")
        return keys.to_frame().select(key=pl.format("{} {}", number, "key")).to_series()
    repeats = ~keys.is_first_distinct()
    if repeats.any():
        what = f"duplicate key: {keys.filter(repeats)[0]!r}"
        column.refuse(repeats.to_numpy(), what, "a key must name one row")
    return keys


def as_keys(column: Column) -> pl.Series:
    """Whole numbers or text, with null where there is none."""
    column = column.flat().settled()
    values = column.values
    if isinstance(values, np.ndarray) and values.dtype.kind in "iu":
        return pl.Series("key", values).cast(
            pl.UInt64 if values.max(initial=0) >= 2**63 else pl.Int64
        )
    codes, labels, _ = column.labels()
    if all(type(label) is int and abs(label) < 2**63 for label in labels):
        distinct = pl.Series("key", [*labels, None], pl.Int64)
    else:
        distinct = pl.Series("key", [*map(str, labels), None], pl.String)
    return distinct.gather(codes.astype(np.int64))  # A missing key's code, -1, picks the null.
