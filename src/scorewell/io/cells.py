"""Cells of text as numbers or labels, however they are spelt."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from scorewell.columns.arrays import convert
from scorewell.columns.column import Column
from scorewell.columns.labels import Labels, from_codes

_SIGNED = r"[-+]?({})([eE][-+]?\d+)?\s*%?"

DECIMAL_COMMA = _SIGNED.format(r"0,\d+|\d{4,},\d+|\d+,(\d{1,2}|\d{4,})|\d{1,3}(\.\d{3})+,\d+")
"""Numbers whose comma cannot be a thousands separator."""

_DECIMAL_POINT = _SIGNED.format(
    r"0?\.\d+|\d{4,}\.\d+|\d+\.(\d{1,2}|\d{4,})|\d{1,3}(,\d{3})+\.\d+|\d{1,3}(,\d{3}){2,}"
)
_ANY_MARK = _SIGNED.format(r"(\d+|\d{1,3}(\.\d{3})+)(,\d*)?|(\d*|\d{1,3}(,\d{3})+)(\.\d*)?")
_GROUPED = _SIGNED.format(r"[1-9]\d{0,2}(,\d{3})+")
_ABSENT = [
    "",
    "na",
    "n/a",
    "#n/a",
    "<na>",
    "nan",
    "null",
    "none",
    "nil",
    "-",
    "--",
    "?",
    ".",
    "\\n",
]
_ABSENT += ["#div/0!", "#value!", "#num!", "#ref!"]
_TRUTHS = {"true": 1, "false": 0, "yes": 1, "no": 0, "t": 1, "f": 0, "y": 1, "n": 0}


def typed(cells: pl.Series, blank: Column, decimal_comma: bool, codes: bool = False) -> Column:
    """Fill `blank` with numbers if the cells hold nothing else, and with labels otherwise.

    `codes` are classes or groups, among which 1.1 and 1.10, or 01 and 1, are not the same.
    """
    if cells.dtype != pl.String:
        return blank._replace(values=convert(cells, blank.name))
    # The streaming engine converts on every core.
    cast = cells.to_frame().lazy().select(pl.first().cast(pl.Float64, strict=False))
    numbers = cast.collect(engine="streaming").to_series()
    if codes and numbers.null_count() == cells.null_count() and _would_merge(cells, numbers):
        return blank._replace(values=as_text(cells, blank.name))
    if numbers.null_count() == cells.null_count() and not decimal_comma:
        return blank._replace(values=numbers.to_numpy())
    # A few cells are enough to spare a column of words the work of cleaning.
    if _is_numeric(cells.head(100)) and _is_numeric(cells.filter(numbers.is_null())):
        return blank._replace(values=_numbers(cells, blank, decimal_comma).to_numpy())
    places, classes, _ = as_text(cells, blank.name)
    words = {label.strip().casefold() for label in classes} - set(_ABSENT)
    if words <= {*_TRUTHS, "0", "1"} and not words <= {"t", "f", "y", "n"}:
        spelt: list[Any] = ["no", "yes"] if words <= {"yes", "no"} else [False, True]
        meanings = _TRUTHS | {"0": 0, "1": 1}
        found = [meanings.get(label.strip().casefold()) for label in classes]
        classes = [None if meaning is None else spelt[meaning] for meaning in found]
    return blank._replace(values=from_codes(places, classes, blank.name))


def _would_merge(cells: pl.Series, numbers: pl.Series) -> bool:
    return cells.unique().str.replace(r"\.0*$", "").n_unique() > numbers.n_unique()


def as_text(cells: pl.Series, name: str) -> Labels:
    """The cells as labels. Spaces round them are padding unless they tell two labels apart."""
    labels = convert(cells, name)
    assert isinstance(labels, Labels)
    stripped = [label.strip() for label in labels.classes]
    if len(set(stripped)) < len(stripped):
        stripped = [label if label.strip() else "" for label in labels.classes]
    return from_codes(labels.codes, [label or None for label in stripped], name)


def _cleaned(cells: pl.Series) -> pl.Series:
    text = cells.str.replace(r"[$€£¥]", "").str.strip_chars().str.replace("\u2212", "-")
    text = text.str.replace_all(r"(\d)[ \u00a0\u202f'\u2019](\d{3})\b", "$1$2")
    text = text.zip_with(text != "", cells.str.strip_chars())  # A lone $ is a label.
    return text.set(text.str.to_lowercase().is_in(_ABSENT).fill_null(False), None)


def _is_numeric(cells: pl.Series) -> bool:
    pattern = f"^{_ANY_MARK}$"
    text = _cleaned(cells).drop_nulls()
    plain = text.cast(pl.Float64, strict=False).is_not_null()
    return bool((plain | (text.str.contains(pattern) & text.str.contains(r"\d"))).all())


def _numbers(cells: pl.Series, column: Column, decimal_comma: bool) -> pl.Series:
    text = _cleaned(cells)

    def like(pattern: str) -> pl.Series:
        return text.str.contains(f"^(?:{pattern})$").fill_null(False)

    def refuse(bad: pl.Series, reason: str) -> None:
        if bad.any():
            what = f"ambiguous number: {text.filter(bad)[0]!r} {reason}"
            column.refuse(bad.to_numpy(), what, "use one decimal mark and no thousands separator")

    commas, points = like(DECIMAL_COMMA).any(), like(_DECIMAL_POINT).any()
    if commas or (decimal_comma and not points):
        grouped = like(r".*\..*,.*").any()
        refuse(like(_DECIMAL_POINT if grouped else r"[^,]*\.[^,.]*"), "among decimal commas")
        text = text.str.replace_all(".", "", literal=True).str.replace(",", ".", literal=True)
    else:
        if not points:
            refuse(like(_GROUPED), "may have a decimal comma")
        text = text.str.replace_all(",", "", literal=True)
    percent = text.str.ends_with("%").fill_null(False)
    # An exponent moves the point exactly; dividing by 100 could cross a threshold.
    numbers = text.str.replace(r"^([^eE]*?)\s*%$", "${1}e-2").cast(pl.Float64, strict=False)
    refuse(numbers.is_null() & text.is_not_null(), "cannot be read")
    if percent.any():
        refuse(~percent & (numbers.abs() > 1).fill_null(False), "among percentages")
    return numbers


def refuse_stray_words(column: Column) -> None:
    """A column of amounts with a word in it must not pass for a column of classes."""
    if isinstance(labels := column.values, Labels) and labels.text:
        amounts = [text for text in labels.classes if re.fullmatch(_ANY_MARK, text)]
        fractional = any(re.search(r"[.,]\d*[1-9]", text) for text in amounts)
        if len(amounts) >= len(labels.classes) / 2 and (fractional or len(amounts) > 100):
            column.numbers()


def unify(truth: Column, pred: Column) -> tuple[Column, Column]:
    """Give two columns of a file one spelling: `1` and `yes`, or `3` where another has `other`."""
    texts = [isinstance(c.values, Labels) and c.values.text for c in (truth, pred)]
    if texts[0] == texts[1]:
        return truth, pred
    words, other = (truth, pred) if texts[0] else (pred, truth)
    classes = words.labels().classes
    numeric = np.array([bool(re.fullmatch(r"[-+]?\d*[.,]?\d+", label)) for label in classes])
    if (np.nan_to_num(other.numbers()) % 1 != 0).any():
        return truth, pred
    labels = other.labels()
    meanings = {_TRUTHS.get(label.casefold()): label for label in classes}
    if None not in meanings and set(labels.classes) <= {0, 1}:
        spelt = [({0: "no", 1: "yes"} | meanings)[label] for label in labels.classes]
    elif numeric.any():
        spellings = {float(c.replace(",", ".")): c for c in np.array(classes)[numeric].tolist()}
        spelt = [spellings.get(label, str(label)) for label in labels.classes]
    else:
        return truth, pred
    other = other._replace(values=from_codes(labels.codes, spelt, other.name))
    return (words, other) if texts[0] else (other, words)


def respelt(column: Column, classes: Sequence[Any]) -> Column:
    """A column of truths, such as yes and no, in the spelling that another file uses."""

    def meanings(labels: Sequence[Any]) -> list[Any]:
        return [_TRUTHS.get(x.casefold()) if isinstance(x, str) else x for x in labels]

    spellings = dict(zip(meanings(classes), classes, strict=True))
    if not 0 < len(classes) <= 2 or not spellings.keys() <= {0, 1}:
        return column
    labels = column.labels()
    if not set(found := meanings(labels.classes)) <= spellings.keys():
        return column
    return column._replace(
        values=from_codes(labels.codes, [spellings[x] for x in found], column.name)
    )


def label_named(text: Any, classes: Sequence[Any]) -> Any:
    """The class that `text` spells, where the caller cannot know how the file was read."""
    if not isinstance(text, str) or text in classes:
        return text
    folded = text.strip().casefold()
    if classes and isinstance(classes[0], str):
        same = [label for label in classes if label.casefold() == folded]
        return same[0] if same else text
    try:
        number = float(_TRUTHS.get(folded, folded))
    except ValueError:
        return text
    return int(number) if number.is_integer() else number
