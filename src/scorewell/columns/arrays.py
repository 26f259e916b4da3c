"""Lists, series, Arrow arrays and tensors as NumPy arrays, in place wherever that is possible."""

import contextlib
import struct
from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import lru_cache
from typing import Any

import numpy as np

from scorewell.aliases import Array, ArrayLike
from scorewell.columns.labels import (
    EXACT_IN_FLOAT,
    MISSING,
    Labels,
    as_label,
    encode_objects,
    from_codes,
)
from scorewell.errors import InputError
from scorewell.kernels.threads import chunks

READABLE = frozenset(map(np.dtype, "?bBhHiIlLqQfd"))
"""The types that kernels read as they are."""


def library_of(values: object) -> str:
    """The package that an object comes from, found without importing it."""
    return _library(type(values))  # type: ignore[arg-type]


@lru_cache
def _library(kind: type) -> str:
    packages = (base.__module__.partition(".")[0] for base in kind.__mro__)
    return next((name for name in packages if name in _CONVERTERS), "")


def convert(values: ArrayLike, name: str) -> Array | Labels:
    """The values as an array, in which a missing number is NaN; or as labels.

    Labels are for text, for categories, and for whole numbers that a float would round.
    """
    if type(values) is np.ndarray and values.dtype in READABLE and values.ndim:
        return values
    if not isinstance(values, Labels) and (library := library_of(values)):
        values = _CONVERTERS[library](values, name)
    if isinstance(values, Labels):
        return values
    if isinstance(values, list | tuple) and values:
        if isinstance(values[0], str):
            return encode_objects(values, name)
        # Floats and small whole numbers pack several times faster than NumPy converts them.
        with contextlib.suppress(struct.error, TypeError, ValueError):
            if type(values[0]) is float:
                return _packed(values)
            if type(values[0]) is int:
                return np.frombuffer(bytearray(values), np.uint8).astype(np.int64)
    if isinstance(values, np.ma.MaskedArray) and np.ma.is_masked(values):
        values = values.tolist()  # Masked values become None.
    try:
        array = np.asarray(values)
        if array.dtype.kind in "US" and isinstance(values, list | tuple):
            array = np.array(values, object)  # NumPy would have turned numbers and NaN into text.
        lists = array.dtype == object and array.ndim == 1 and array.size and np.ndim(array[0])
        if lists and not isinstance(_first_item(array), str):  # Lists of words are sets of labels.
            array = np.array(array.tolist())
    except (ValueError, TypeError) as error:
        rows = values if isinstance(values, list | tuple | np.ndarray) else [[None]]
        if isinstance(_first_item(rows), str | int | np.integer | np.bool_):  # Labels or marks.
            return np.fromiter(rows, object, len(rows))
        raise InputError(f"{name} is not an array with rows of equal length: {error}") from None
    if array.ndim == 0:
        raise InputError(f"{name} must hold a value for each row, but is a {type(values).__name__}")
    if array.dtype.kind == "c":
        raise InputError(f"{name} holds complex numbers; pass real ones")
    if array.ndim == 1 and _has_long_integers(array, values):
        return encode_objects(list(values), name)
    if array.dtype.kind in "iuf" and array.dtype not in READABLE:
        return array.astype(np.float64 if array.dtype.kind == "f" else np.int64)
    return array


def unpacked(values: Any) -> Any:
    """A sparse matrix as an array, of truths if it can be. Anything else stays as it is."""
    if not hasattr(values, "tocsr"):
        return values
    rows = values.tocsr()
    return (rows != 0 if np.isin(rows.data, (0, 1)).all() else rows).toarray()


def _first_item(rows: Sequence[Any] | Array) -> object:
    """Of the first list that has any; or else empty text."""
    lists = (row for row in rows if isinstance(row, list | tuple | np.ndarray))
    return next((row[0] for row in lists if len(row)), "")


def declared_order(values: ArrayLike) -> tuple[Any, ...]:
    """The levels of an ordered pandas category or of a Polars enum, from the lowest up."""
    dtype: Any = getattr(values, "dtype", None)
    ordered = getattr(dtype, "ordered", False) or type(dtype).__name__ == "Enum"
    return tuple(dtype.categories.to_list()) if ordered else ()


def unmixed(values: ArrayLike) -> ArrayLike:
    """All as text, if they are words among numbers, as when some answers could not be parsed."""
    if not (isinstance(values, list | tuple) or getattr(values, "dtype", None) == np.dtype(object)):
        return values
    kinds = set(map(type, values))
    if str not in kinds or kinds <= {str, type(None)}:
        return values
    labels = map(as_label, values)
    return [None if label is None else str(label) for label in labels]


def _has_long_integers(array: Array, given: Any) -> bool:
    """Whether `given` holds whole numbers that would lose digits as floats, such as ids."""
    from_list = array.dtype.kind == "f" and isinstance(given, list | tuple)
    if array.dtype != object and not (from_list and (np.abs(array) >= EXACT_IN_FLOAT).any()):
        return False
    return any(map(_is_long_integer, given))


def _is_long_integer(value: object) -> bool:
    if isinstance(value, Decimal):
        return value.is_finite() and abs(value) >= EXACT_IN_FLOAT
    return isinstance(value, int | np.integer) and abs(int(value)) >= EXACT_IN_FLOAT


def _truths(floats: Array, name: str) -> Labels:
    """Booleans with gaps, given as 0, 1 and NaN. As numbers they would be shown as 0 and 1."""
    return from_codes(np.nan_to_num(floats, nan=MISSING).astype(np.int8), [False, True], name)


def _keep_digits(rounded: Array, exact: Callable[[], Sequence[Any]], name: str) -> Array | Labels:
    """Integers or decimals as floats; or as labels, if the floats have lost some digits."""
    if (np.abs(rounded) >= EXACT_IN_FLOAT).any():
        return encode_objects(exact(), name)
    return rounded


def _packed(values: Sequence[float]) -> Array:
    out = np.empty(len(values))
    for part in chunks(len(values), 4096):
        struct.Struct(f"{part.stop - part.start}d").pack_into(
            out.data, 8 * part.start, *values[part]
        )
    return out


def _from_pandas(values: Any, name: str) -> Any:
    if values.ndim > 1:
        return values.to_numpy()
    dtype = values.dtype
    if dtype.kind in "biuf":
        if isinstance(dtype, np.dtype):
            return np.asarray(getattr(values, "values", values))
        if values.isna().any():
            floats = values.to_numpy(np.float64, na_value=np.nan)
            if dtype.kind == "b":
                return _truths(floats, name)
            return floats if dtype.kind == "f" else _keep_digits(floats, values.tolist, name)
        return values.to_numpy(dtype.numpy_dtype if hasattr(dtype, "numpy_dtype") else None)
    if dtype.kind == "M":
        return values.to_numpy("datetime64[us]")
    if dtype.name == "category":
        categorical = getattr(values, "array", values)
        return from_codes(categorical.codes, categorical.categories.tolist(), name)
    if dtype.type is list:  # Arrow's lists, which cannot be factorised.
        return np.asarray(values.array, object)
    if isinstance(dtype, np.dtype) and not (len(values) and isinstance(values.array[0], str)):
        return values.to_numpy()
    codes, uniques = values.factorize()
    return from_codes(codes, uniques.tolist(), name)


def _from_polars(values: Any, name: str) -> Any:
    import polars as pl

    if not isinstance(values, pl.Series):
        return values.to_numpy() if isinstance(values, pl.DataFrame) else values
    dtype = values.dtype
    if dtype == pl.Boolean and values.has_nulls():
        return _truths(values.cast(pl.Float64).to_numpy(), name)
    beyond_numpy = dtype.is_decimal() or dtype == pl.Int128
    if beyond_numpy or (values.has_nulls() and dtype.is_integer()):
        return _keep_digits(values.cast(pl.Float64).to_numpy(), values.to_list, name)
    if dtype == pl.String or dtype == pl.Categorical:
        classes = values.drop_nulls().unique().cast(pl.String)
        values = values.cast(pl.Enum(classes))
    if isinstance(values.dtype, pl.Enum):
        codes = values.to_physical().cast(pl.Int32).fill_null(MISSING).to_numpy()
        return from_codes(codes, values.dtype.categories.to_list(), name)
    return values.to_numpy()


def _from_arrow(values: Any, name: str) -> Any:
    if not hasattr(values, "type"):
        return values
    if values.null_count and str(values.type).startswith(("int", "uint")):
        return _keep_digits(np.asarray(values), values.to_pylist, name)
    if not str(values.type).startswith(("string", "large_string", "dictionary")):
        return np.asarray(values)
    coded = values.dictionary_encode()
    if hasattr(coded, "combine_chunks"):
        coded = coded.combine_chunks()
    codes = np.asarray(coded.indices.cast("int32").fill_null(MISSING))
    return from_codes(codes, coded.dictionary.to_pylist(), name)


def _from_torch(values: Any, name: str) -> Any:
    values = values.detach().cpu()
    return values.float() if values.is_floating_point() and values.element_size() < 4 else values


_CONVERTERS = {
    "pandas": _from_pandas,
    "polars": _from_polars,
    "pyarrow": _from_arrow,
    "torch": _from_torch,
}
