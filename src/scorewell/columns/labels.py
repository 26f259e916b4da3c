"""Labels as small integer codes."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from decimal import Decimal
from itertools import count
from math import isfinite
from typing import Any, Literal, NamedTuple

import numpy as np

from scorewell.aliases import Array, Values
from scorewell.errors import InputError
from scorewell.kernels.counts import count_codes, count_ones, narrow
from scorewell.kernels.threads import CHUNK, SMALL_CHUNK, chunks, parallel_map

MISSING = -1

EXACT_IN_FLOAT = 2**53
"""From this size on, neighbouring whole numbers are the same float64."""

HEAD = 1024
"""How many rows to look at first, in the hope that they settle a question about the rest."""


class Labels(NamedTuple):
    """`classes` are those that occur, in order. A code is a place in them, or `MISSING`."""

    codes: Array
    classes: list[Any]
    complete: bool = True
    """Whether no label is missing."""

    @property
    def text(self) -> bool:
        return bool(self.classes) and isinstance(self.classes[0], str)

    def sizes(self) -> Array:
        """The number of rows of each class."""
        if self.complete and len(self.classes) == 2:
            ones = np.count_nonzero(self.codes)
            return np.array([len(self.codes) - ones, ones])

        def task(rows: slice) -> Array:
            count_codes(self.codes[rows], counts := np.zeros(len(self.classes) + 1, np.intp))
            return counts

        parts = chunks(len(self.codes), max(4 * SMALL_CHUNK, len(self.classes)))
        none = np.zeros(len(self.classes) + 1, np.intp)
        return sum(parallel_map(task, parts), none)[1:]

    def recoded(self, classes: Sequence[Any]) -> Array:
        """The codes as places in `classes`. A label that is not there becomes `MISSING`."""
        if self.classes == list(classes[: len(self.classes)]):
            return self.codes
        places = {label: place for place, label in enumerate(classes)}
        return look_up([*(places.get(c, MISSING) for c in self.classes), MISSING], self.codes)


def look_up(table: Sequence[int] | Array, codes: Array, offset: int = 0) -> Array:
    """`table[codes - offset]`, in a narrow integer type."""
    entries = np.asarray(table)
    entries = entries.astype(np.int8 if entries.max() < 128 else np.int32)
    out = np.empty(codes.shape, entries.dtype)

    def task(rows: slice) -> None:
        entries.take(_places(codes[rows], offset), out=out[rows], mode="wrap")

    parallel_map(task, chunks(len(codes), 4 * SMALL_CHUNK))
    return out


def _places(codes: Array, offset: int) -> Array:
    return np.subtract(codes, offset, dtype=np.intp, casting="unsafe") if offset else codes


def from_codes(codes: Array, values: Sequence[Any], name: str) -> Labels:
    """Tidy any coding: sort the classes, merge equal ones, and drop the unused and the missing."""
    any_missing, *used = _occurring(codes, MISSING, len(values) + 1).tolist()
    labels = [as_label(value) if seen else None for value, seen in zip(values, used, strict=True)]
    classes = in_order({label for label in labels if label is not None}, name)
    complete = not any_missing and sum(used) == len(labels) - labels.count(None)
    return Labels(Labels(codes, labels).recoded(classes), classes, complete)


def distinct(ascending: Array) -> Array:
    """Each value once. On values that are in order already, it is far quicker than `np.unique`."""
    return np.asarray(ascending[np.append(True, ascending[1:] != ascending[:-1])])


def in_order(labels: Collection[Any], name: str) -> list[Any]:
    """The labels sorted, which needs them to be all text or all numbers."""
    try:
        return sorted(labels)
    except TypeError:
        examples = sorted(map(repr, {type(label): label for label in labels}.values()))
        raise InputError(
            f"{name} mixes kinds of label, such as {' and '.join(examples)}; make them all text or "
            "all numbers"
        ) from None


def as_label(value: Any) -> Any:
    """A label as a Python value, or None if it stands for a missing one."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, float | Decimal):
        if not isfinite(value):
            return None
        return int(value) if value == int(value) else float(value)
    return None if type(value).__name__ in ("NAType", "NaTType") else value


def _occurring(codes: Array, low: int, span: int) -> Values:
    def task(rows: slice) -> Array:
        return np.bincount(_places(codes[rows], low), minlength=span) > 0

    head = task(slice(HEAD))  # Most often every class turns up at once.
    if head.all() or len(codes) <= HEAD:
        return head
    if low == MISSING and head[1:].all():
        head[0] = codes.min() < 0
        return head
    return np.array(parallel_map(task, chunks(len(codes), max(4 * SMALL_CHUNK, span)))).any(0)


def encode_objects(values: Sequence[Any], name: str) -> Labels:
    """Encode Python values."""
    places: defaultdict[Any, int] = defaultdict(count().__next__)
    try:
        codes = np.fromiter(map(places.__getitem__, values), np.int32, len(values))
    except TypeError:
        raise InputError(f"{name} holds lists or the like; give one label for each row") from None
    return from_codes(codes, list(places), name)


def encode(values: Array, name: str) -> Labels:
    """Encode a flat array. Integers that are already codes may be used as they are."""
    kind = values.dtype.kind
    if kind == "b":
        codes, classes, _ = encode(values.view(np.uint8), name)
        return Labels(codes, list(map(bool, classes)))
    if kind not in "iufUS" or not len(values):
        return encode_objects(values.tolist(), name)
    if kind in "iuf":
        if 0 < zeros_and_ones(values) < len(values):
            return Labels(values.astype(np.int8) if kind == "f" else values, [0, 1])
        if len(values) > CHUNK and (small := small_codes(values)) is not None:
            return _encode_range(small, int(small.min()), int(small.max()))
        low, high = values.min().item(), values.max().item()
        if high - low <= max(HEAD, len(values)) and max(-low, high) < EXACT_IN_FLOAT:
            whole = values.astype(np.int64) if kind == "f" else values
            if kind != "f" or np.array_equal(whole, values):
                return _encode_range(whole, int(low), int(high))
    return _encode_by_search(values, name)


def zeros_and_ones(values: Array) -> int:
    """How many values are 1; or -1 if any is neither 0 nor 1."""
    if len(values) <= CHUNK:
        return count_ones(values)
    if count_ones(values[:HEAD]) < 0:
        return -1
    ones = parallel_map(lambda rows: count_ones(values[rows]), chunks(len(values)))
    return sum(ones) if min(ones) >= 0 else -1


def small_codes(values: Array, most: int = np.iinfo(np.int8).max) -> Array | None:
    """A copy in bytes, if the values are all whole numbers from 0 to `most`."""
    order: Literal["C", "F"] = "F" if values.flags.f_contiguous else "C"
    head = values.flat[:HEAD]
    if not narrow(head, most, np.empty(len(head), np.int8)):
        return None
    flat, out = values.ravel(order), np.empty(values.size, np.int8)
    fits = parallel_map(lambda part: narrow(flat[part], most, out[part]), chunks(len(flat)))
    return out.reshape(values.shape, order=order) if all(fits) else None


def _encode_range(values: Array, low: int, high: int) -> Labels:
    used = _occurring(values, low, high - low + 1)
    classes = (np.flatnonzero(used) + low).tolist()
    if low == 0 and len(classes) == len(used):
        return Labels(values, classes)
    if len(classes) == len(used) <= np.iinfo(np.int8).max:  # Such as 1 to 5 stars.
        return Labels((values - low).astype(np.int8, copy=False), classes)
    return Labels(look_up(used.cumsum() - 1, values, low), classes)


def _encode_by_search(values: Array, name: str) -> Labels:
    """Guess the classes from a sample, then add any that the search shows to be lacking."""
    known = np.unique(values[:: 1 + len(values) // 256])
    codes = np.empty(len(values), np.int32)

    def task(rows: slice) -> Values:
        part = values[rows]
        places = np.minimum(known.searchsorted(part), len(known) - 1)
        codes[rows] = places
        return part[known[places] != part]

    parts = chunks(len(values), SMALL_CHUNK)
    if len(lacking := np.concatenate(parallel_map(task, parts))):
        known = np.union1d(known, lacking)
        parallel_map(task, parts)
    return from_codes(codes, known.tolist(), name)
