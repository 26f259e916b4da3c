"""Nested fields as columns with dotted names."""

from collections.abc import Iterator

import polars as pl

Steps = tuple[str, ...]
"""The names that lead to a field, from the outermost."""


def leaves(schema: pl.Schema) -> dict[Steps, pl.Expr]:
    """How to select each field that has no fields of its own."""
    return dict(
        leaf
        for place, (name, dtype) in enumerate(schema.items())
        for leaf in _leaves((name,), pl.nth(place), dtype)
    )


def _leaves(steps: Steps, cells: pl.Expr, dtype: object) -> Iterator[tuple[Steps, pl.Expr]]:
    if not isinstance(dtype, pl.Struct):
        yield steps, cells
        return
    for place, field in enumerate(dtype.fields):
        yield from _leaves((*steps, field.name), cells.struct[place], field.dtype)


def dotted(steps: Steps) -> str:
    return ".".join(steps)
