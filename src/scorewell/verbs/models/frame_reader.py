"""The first step of a saved pipeline, which makes any frame look like the training rows.

Saved pipelines name this module and its class, and hold its recipes, so none of those may change.
"""

import contextlib
import re
from collections.abc import Callable, Mapping
from datetime import UTC, date, datetime
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

Recipe = Mapping[str, Any]
"""How a feature was read for training: its `kind`, and what that kind's function looks up."""

_THOUSANDS = r"[-+]?\d{1,3}(,\d{3})+(\.\d*)?%?"


class FrameReader(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Picks the features out of a pandas or Polars frame, as floats and as text."""

    def __init__(self, recipes: Mapping[str, Recipe]) -> None:
        self.recipes = recipes

    def __repr__(self) -> str:
        return "FrameReader()"

    def __sklearn_is_fitted__(self) -> bool:
        return True

    @property
    def feature_names_in_(self) -> Any:
        return np.array(list(self.recipes), object)

    def get_feature_names_out(self, input_features: object = None) -> Any:
        return self.feature_names_in_

    def fit(self, X: Any, y: object = None) -> Self:
        return self

    def transform(self, X: Any) -> Any:
        if not hasattr(X, "columns"):
            raise ValueError(f"pass a pandas or Polars frame with the columns {list(self.recipes)}")
        columns = {}
        for name, recipe in self.recipes.items():
            cells = _find(X, name)
            try:
                columns[name] = _READERS[recipe["kind"]](cells, recipe)
            except (TypeError, ValueError) as error:
                raise ValueError(f"column {name!r} must hold {recipe['kind']}: {error}") from None
        return _as_pandas(columns, X.index) if hasattr(X, "iloc") else _as_polars(columns)


def _as_pandas(columns: Mapping[str, Any], index: Any) -> Any:
    import pandas as pd  # type: ignore[import-untyped]

    # Left to infer the type of text, pandas would turn None into NaN, which is another category.
    series = {name: pd.Series(values, dtype=values.dtype) for name, values in columns.items()}
    return pd.DataFrame(series).set_axis(index)


def _as_polars(columns: Mapping[str, Any]) -> Any:
    import polars as pl

    return pl.DataFrame(
        {
            name: pl.Series(values.tolist(), dtype=pl.String) if values.dtype == object else values
            for name, values in columns.items()
        }
    )


def _find(frame: Any, name: str) -> Any:
    """A column, whatever the spaces round its name or the case of its letters."""
    if name in frame.columns:
        return frame[name]
    if hasattr(frame, "iloc") and name in frame.index.names:
        return frame.index.get_level_values(name).to_series()
    for heading in frame.columns:
        if str(heading).strip().casefold() in (name.strip().casefold(), name or "unnamed: 0"):
            return frame[heading]
    raise ValueError(f"the frame has no column {name!r}; its columns are {list(frame.columns)}")


def _each(cells: Any, read: Callable[[Any], object], dtype: object) -> Any:
    """Every cell read, with each library's missing values given as None."""
    if hasattr(cells, "isna"):
        cells = cells.astype(object).where(cells.notna(), None)
    values = [None if cell != cell else cell for cell in cells.to_list()]
    readings = {cell: read(cell) for cell in set(values)}
    return np.array([readings[cell] for cell in values], dtype)  # type: ignore[call-overload]


def _numbers(cells: Any, recipe: Recipe) -> Any:
    values = np.asarray(cells)
    if values.dtype.kind in "biuf":
        return values.astype(np.float64)
    return _each(cells, lambda cell: number(cell, recipe["words"], recipe["decimal_comma"]), float)


def number(cell: Any, words: Mapping[str, float], decimal_comma: bool) -> float:
    """A cell such as `$1,200`, `7%` or `0,5`. `words` gives the values of gaps and truths."""
    if not isinstance(cell, str):
        return np.nan if cell is None else float(cell)
    text = re.sub(r"[$€£¥\s'\u2019]", "", cell).replace("\u2212", "-").casefold()
    if text in words:
        return words[text]
    if decimal_comma and "," in text:
        text = text.replace(".", "").replace(",", ".")
    elif decimal_comma and re.fullmatch(_THOUSANDS, text.replace(".", ",")):
        text = text.replace(".", "")
    elif re.fullmatch(_THOUSANDS, text):
        text = text.replace(",", "")
    return float(text.replace("%", "e-2"))


def _times(cells: Any, recipe: Recipe) -> Any:
    def time(cell: Any) -> Any:
        if isinstance(cell, str):
            text = cell.strip()
            if text in recipe["spellings"]:
                return recipe["spellings"][text]
            if text.casefold() in recipe["gaps"]:
                return None
            cell = datetime.fromisoformat(text)
        if hasattr(cell, "to_datetime64"):  # It keeps a pandas time's nanoseconds.
            return cell.to_datetime64()
        if isinstance(cell, datetime) and cell.tzinfo:
            return cell.astimezone(UTC).replace(tzinfo=None)
        if cell is not None and not isinstance(cell, date):
            raise TypeError(f"{cell!r} is not a date")
        return cell

    values = np.asarray(cells)
    if values.dtype.kind not in "Mm":
        values = _each(cells, time, recipe["unit"])
    return np.where(np.isnat(values), np.nan, values.astype(recipe["unit"]).astype(np.int64))


def _categories(cells: Any, recipe: Recipe) -> Any:
    known: Mapping[str, str | None] = recipe["spellings"]
    alike = {_gist(spelling): category for spelling, category in known.items()}
    alike |= dict.fromkeys(recipe["gaps"], known[""])

    def category(cell: object) -> str | None:
        text = "" if cell is None else str(cell)
        for spelling in (text, text.strip()):
            if spelling in known:
                return known[spelling]
        return alike.get(_gist(text), text)

    return _each(cells, category, object)


def _gist(text: str) -> float | str:
    """What is left of a cell that a reader took for a number or a truth: `007` is `7.0`."""
    with contextlib.suppress(ValueError):
        if np.isfinite(value := float(text)):
            return value
    return text.strip().casefold()


_READERS = {"numbers": _numbers, "dates": _times, "categories": _categories}
