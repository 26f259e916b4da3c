"""Sets of labels. In a column each set is one label, which is the set written as text."""

import ast
import re
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any

import numpy as np

from scorewell.aliases import Array, Label
from scorewell.columns.labels import Labels, as_label, from_codes, zeros_and_ones
from scorewell.errors import InputError

DELIMITERS = "|;,"
"""The first that occurs is the one in use, so a label may hold any of the later ones."""
BLANK = ""
"""The label of an empty cell that stands for the empty set."""

_FEW_REPEATS = 0.1
"""Rows of marks with a stray number among them repeat a value in far more than this share."""
_COLLECTIONS = (list, tuple, set, frozenset, np.ndarray)
_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_NUMPY_SCALAR = rf"np\.\w+\((?:{_QUOTED}|-?\d+)\)"
_ITEMS = rf"\s*(?:(?:{_QUOTED}|{_NUMPY_SCALAR}|-?\d+(?!\d))[\s,]*)*"
_LIST = re.compile(rf"\[{_ITEMS}\]|\{{{_ITEMS}\}}|\({_ITEMS}\)|set\(\)")
"""As Python, JSON and NumPy write them."""
_ITEM = re.compile(rf"{_QUOTED}|(?<!\w)-?\d+")
_BARE_LIST = re.compile(r"\[[^\[\]]*\]|\{[^{}]*\}")
"""Without quotes, as Spark and PostgreSQL write them."""
_MARKS = re.compile(r"\[[01](\.0?)?([\s,]+[01](\.0?)?)*\]")
_RANGE = re.compile(r"[\[(]-?\d+, ?-?\d+[\])]")
_WHOLE_NUMBER = re.compile(r"0|-?[1-9]\d{0,17}")


def holds_lists(values: Array | Labels) -> bool:
    """Whether each row is a collection that is no row of numbers in a matrix."""
    if isinstance(values, Labels) or values.dtype.kind not in "OU" or not values.size:
        return False
    if values.ndim == 2:
        return values.shape[1] > 1 and isinstance(values[0, 0], str)
    first = next((value for value in values if value is not None and value is not np.nan), None)
    return values.ndim == 1 and isinstance(first, _COLLECTIONS)


def from_lists(rows: Array, name: str) -> Labels | Array:
    """Lists as sets; or as a matrix, if they have a 0 or a 1 for each label."""
    codes, distinct = _distinct_lists(rows, name)
    lists = [each for each in distinct if each is not None]
    if _are_marks(lists):
        return _matrix(distinct, name)[codes]
    if any(isinstance(as_label(member), float) for member in set(chain.from_iterable(lists))):
        return _matrix(distinct, name)[codes]
    return from_codes(codes, [None if each is None else _written(each) for each in distinct], name)


def _distinct_lists(rows: Array, name: str) -> tuple[Array, list[tuple[Any, ...] | None]]:
    def frozen(row: Any) -> tuple[Any, ...] | None:
        if isinstance(row, _COLLECTIONS):
            return tuple(row.tolist() if isinstance(row, np.ndarray) else row)
        return None if as_label(row) is None else (row,)

    places: dict[tuple[Any, ...] | None, int] = {}
    try:
        codes = [places.setdefault(frozen(row), len(places)) for row in rows]
    except TypeError:
        raise InputError(f"{name} holds lists within lists; give one list for each row") from None
    return np.array(codes, np.int32), list(places)


def _are_marks(lists: Sequence[Collection[Any]]) -> bool:
    """Nobody writes a set of the labels 0 and 1 with more than two items."""
    return any(len(each) > 2 for each in lists) and all({*each} <= {0, 1} for each in lists)


def _matrix(lists: Sequence[Sequence[Any] | None], name: str) -> Array:
    width, *others = {len(each) for each in lists if each is not None}
    with suppress(ValueError, TypeError):
        if not others:
            return np.array([[np.nan] * width if each is None else each for each in lists], float)
    raise InputError(f"{name} is not an array with rows of equal length; fill in the short rows")


def _written(members: Iterable[Any]) -> str:
    labels = {str(label) for label in map(as_label, members) if label is not None}
    return "{" + ", ".join(map(repr, sorted(labels))) + "}"


def from_text(labels: Labels, name: str) -> Labels | Array:
    """Text such as `[0, 1, 1]` as a matrix. Any other stays as it is."""
    lists: list[list[int] | None] = []
    for text in labels.classes:
        if not (isinstance(text, str) and _MARKS.fullmatch(text)):
            return labels
        lists.append([int(mark) for mark in re.findall(r"(?<!\.)[01]", text)])
    if not _are_marks([each for each in lists if each]):
        return labels
    return np.asarray(_matrix([*lists, None], name)[labels.codes])


def with_blanks(labels: Labels, name: str) -> Labels:
    """The labels as text, with each gap as the empty set."""
    if labels.complete and labels.text:
        return labels
    codes = np.where(labels.codes < 0, len(labels.classes), labels.codes.astype(np.int32))
    return from_codes(codes, [*map(str, labels.classes), BLANK], name)


def from_matrix(values: Array, name: str) -> Labels | Array:
    """Whole numbers as sets, if they are lists that happen to have one length, and no marks."""
    if values.shape[1:] == (0,):
        return from_lists(values, name)
    if values.ndim > 2 or values.dtype.kind == "f" or zeros_and_ones(values.ravel("K")) >= 0:
        return values
    repeats = (np.diff(np.sort(values, axis=1), axis=1) == 0).any(1)
    return values if repeats.mean() > _FEW_REPEATS else from_lists(values, name)


def are_lists(labels: Collection[Label]) -> bool:
    """Whether they are all written as lists, and are not the ranges of a number."""
    if not all(isinstance(label, str) and _LIST.fullmatch(label) for label in labels):
        return False
    return not all(_RANGE.fullmatch(str(label)) for label in labels)


def delimiter_of(texts: Iterable[Label]) -> str:
    bare = "".join(text for text in map(str, texts) if not _LIST.fullmatch(text))
    return next((mark for mark in DELIMITERS if mark in bare), DELIMITERS[0])


def members(text: Label, delimiter: str) -> list[str]:
    """The labels in one set."""
    text = str(text).strip()
    if _LIST.fullmatch(text):
        return [_unquoted(item) for item in _ITEM.findall(text)]
    if _BARE_LIST.fullmatch(text):
        text, delimiter = text[1:-1], ","
    return [label for part in text.split(delimiter) if (label := part.strip())]


def _unquoted(item: str) -> str:
    if "\\" in item:
        with suppress(SyntaxError):
            # JSON writes a rare character as two halves, which this joins.
            text: str = ast.literal_eval(item.replace("\\/", "/"))
            return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return item[1:-1] if item[0] in "'\"" else item


def every_member(texts: Iterable[Label], delimiter: str) -> set[str]:
    return {label for text in texts for label in members(text, delimiter)}


def typed(names: Collection[str]) -> list[Label]:
    """The names as whole numbers if they all are, and otherwise as they are."""
    if all(map(_WHOLE_NUMBER.fullmatch, names)):
        return [int(name) for name in names]
    return list(names)


def likely_set(labels: Collection[Label]) -> str | None:
    """A text that looks like a set: its parts are labels too, or come in other orders."""
    texts = [label for label in labels if isinstance(label, str)]
    delimiter, known = delimiter_of(texts), set(texts)
    several = {text: parts for text in texts if len(parts := members(text, delimiter)) > 1}
    leading = {parts[0] for parts in several.values()}
    orders: dict[frozenset[str], str] = {}
    for text, parts in several.items():
        reordered = orders.setdefault(frozenset(parts), text) != text
        # In a path such as `animal|dog`, each name keeps its place. Prose has commas anywhere.
        moves = delimiter != "," and not leading.isdisjoint({*parts[1:]} - {parts[0]})
        if reordered or moves or (len({*parts}) > 1 and known.issuperset(parts)):
            return text
    return None
