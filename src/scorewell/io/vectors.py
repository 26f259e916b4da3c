"""Cells of text that each hold a row's probabilities, such as `[0.3, 0.7]`."""

import json
import re

import numpy as np
import polars as pl

from scorewell.aliases import Array
from scorewell.columns.classes import FEW_CLASSES
from scorewell.columns.column import Column

_WRAPPERS = r"np\.float\d+|DenseVector|array|tensor|,\s*(dtype|device|grad_fn)=[^)]*"
"""What NumPy, Spark and PyTorch print besides brackets and numbers."""
_NUMBER = r"[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|nan|NaN|inf)"
_DENSE = rf"^[\s(]*[\[{{][\s\[(]*{_NUMBER}([\s,()]+{_NUMBER})*[\s\])]*[\]}}][\s)]*$"
_SPARSE = re.compile(r"\((\d{1,4}),(\[[\d,]*\]),(\[[^\[\]]*\])\)")
"""Spark's: the length, the places that are not zero, and their values."""


def are_vectors(cells: pl.Series) -> bool:
    """Whether some filled cells are lists of numbers. Lists of whole numbers are sets of labels."""
    if not len(cells) or not cells[0].rstrip().endswith(("]", ")", "}")):
        return False
    text = _bare(cells)
    fractions = text.str.contains(r"\.\d*[1-9]|\de-").any()
    marks = text.str.contains(r"\d\.").all() and not text.str.contains("[2-9]").any()
    if not (text.str.contains(_DENSE).sum() > len(text) / 2 and (fractions or marks)):
        return False
    return not _are_ranges(text.unique())


def _are_ranges(distinct: pl.Series) -> bool:
    """Whether they are a few classes such as `[0.5, 1.0]`, and no probabilities."""
    lists = [list(map(float, re.findall(_NUMBER, cell))) for cell in distinct]
    rising = all(len(ends) == 2 and ends[0] < ends[1] for ends in lists)
    return rising and len(lists) <= FEW_CLASSES and any(round(sum(ends), 1) != 1 for ends in lists)


def usual_length(cells: pl.Series) -> int:
    """How many numbers most of the vectors have."""
    lengths = _bare(cells).str.count_matches(_NUMBER).to_numpy()
    return int(np.bincount(lengths[lengths > 0]).argmax())


def read_vectors(cells: pl.Series, length: int, column: Column) -> Array:
    """A matrix, with a row of NaN for each null."""
    text = _bare(cells.drop_nulls())
    lists = text.str.extract_all(_NUMBER)
    rows = np.flatnonzero(cells.is_not_null().to_numpy())
    unreadable = np.zeros(len(cells), bool)
    unreadable[rows] = (~text.str.contains(_DENSE) | (lists.list.len() != length)).to_numpy()
    if unreadable.any():
        what = f"unreadable list: {cells[int(unreadable.argmax())][:60]!r}"
        column.refuse(unreadable, what, f"write all {length} numbers in each row")
    matrix = np.full((len(cells), length), np.nan)
    matrix[rows] = (
        lists.explode().cast(pl.Float64).to_numpy().reshape(-1, length) if len(rows) else 0
    )
    return matrix


def _bare(cells: pl.Series) -> pl.Series:
    text = cells.str.replace_all(_WRAPPERS, "")
    sparse = text.str.contains(r"^\(\d+,\[")
    return (
        text.replace({cell: _dense(cell) for cell in text.filter(sparse)}) if sparse.any() else text
    )


def _dense(sparse: str) -> str:
    """One of Spark's sparse vectors written in full; or as it is, if it is malformed."""
    match = _SPARSE.fullmatch(sparse)
    if not match:
        return sparse
    values = np.zeros(int(match[1]))
    try:
        values[json.loads(match[2])] = json.loads(match[3])
    except (ValueError, IndexError, TypeError, OverflowError):
        return sparse
    return str(values.tolist())
