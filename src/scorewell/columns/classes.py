"""When two labels are one class, and which of two classes is the positive one."""

import re
from collections.abc import Collection, Iterable, Sequence
from numbers import Real
from unicodedata import normalize

import numpy as np

from scorewell.aliases import Array, Label
from scorewell.columns.column import Column
from scorewell.columns.labels import MISSING, Labels, from_codes, look_up
from scorewell.errors import InputError, listing, option

MOST_CLASSES = 5_000
FEW_CLASSES = 20
"""Whole numbers with more distinct values than this are not taken for classes unasked."""

TRUTH_WORDS = {"true": 1, "false": 0, "yes": 1, "no": 0, "t": 1, "f": 0, "y": 1, "n": 0}

_USUAL_PAIRS: list[tuple[Label, Label]] = [
    (0, 1),
    (-1, 1),
    ("false", "true"),
    ("no", "yes"),
    ("negative", "positive"),
    ("neg", "pos"),
]
_WHOLE_NUMBER = re.compile(r"(-?\d+)\.0*")
_NUMBER = re.compile(r"[-+]?\d*[.,]?\d+")


def usual_pair(classes: Sequence[Label]) -> tuple[Label, Label] | None:
    """(negative, positive), if the classes are a pair such as 0/1 or no/yes."""
    if not 0 < len(classes) <= 2:
        return None
    if isinstance(classes[0], bool):
        return (False, True) if set(classes) <= {0, 1} else None
    spelt = {label.casefold() if isinstance(label, str) else label: label for label in classes}
    for negative, positive in _USUAL_PAIRS:
        if spelt.keys() <= {negative, positive} and len(spelt) == len(classes):
            return spelt.get(negative, negative), spelt.get(positive, positive)
    return None


def binary_pair(classes: Sequence[Label], positive: Label | None) -> tuple[Label, Label] | None:
    """(negative, positive), or None if nothing says which class is positive."""
    usual = usual_pair(classes)
    if positive is None:
        return usual
    known = list(usual or classes)
    if positive not in known:
        if len(known) > 1 or isinstance(positive, str) != isinstance(known[0], str):
            raise InputError(
                f"{option('positive', positive)} is not one of the classes; "
                f"choose from {listing(known)}"
            )
        return known[0], positive
    positive = known.pop(known.index(positive))
    if not known:
        return f"not {positive}", positive
    return known[0], positive


def without_zero_decimals(label: Label) -> Label:
    """`"1"` for `"1.0"`. Any other label stays as it is."""
    if isinstance(label, str) and (whole := _WHOLE_NUMBER.fullmatch(label)):
        return whole[1]
    return label


def distinct_labels(labels: Iterable[Label]) -> list[Label]:
    """The labels in order, keeping the shortest of spellings such as `"1"` and `"1.0"`."""
    ordered = sorted(labels)
    if ordered and not isinstance(ordered[0], str):
        return list(dict.fromkeys(ordered))
    kept: dict[Label, Label] = {}
    for label in ordered:
        kept.setdefault(without_zero_decimals(label), label)
    return list(kept.values())


def truth_value(label: Label) -> int | None:
    """1 for `yes`, `TRUE`, `1` and the like; 0 for their opposites; otherwise None."""
    if isinstance(label, str):
        return TRUTH_WORDS.get(label.casefold())
    return int(label) if label in (0, 1) else None


def is_plain_truth(label: Label) -> bool:
    """Whether it is spelt as a file's column of truths is once read, whatever its case was."""
    return isinstance(label, bool) or label in ("no", "yes")


def number_value(label: Label) -> float | None:
    """The number that a label is or spells, if any."""
    if not isinstance(label, str):
        return label if isinstance(label, Real) else None  # It may be a date, or a pandas range.
    if not _NUMBER.fullmatch(label):
        return None
    return int(label) if label.isdigit() else float(label.replace(",", "."))


def class_places(labels: Sequence[Label], classes: Sequence[Label]) -> list[int]:
    """For each label, the place of the class that it spells, or `MISSING`.

    Failing the very same label, `1.0` spells `1`, a number spells its text and text its number,
    `yes` spells `Yes`, and where the classes are truths `yes` spells `True`.
    """
    exact = {label: place for place, label in enumerate(classes)}
    if exact.keys() >= set(labels):
        return [exact[label] for label in labels]
    trimmed = {without_zero_decimals(label): place for label, place in exact.items()}
    truths = {truth_value(label): place for label, place in exact.items()}
    numbers = {number_value(label): place for label, place in exact.items()}
    numbers.pop(None, None)
    folded = {str(label).casefold(): place for label, place in exact.items()}

    def place_of(label: Label) -> int:
        if label in exact:
            return exact[label]
        if None not in truths and truth_value(label) in truths:
            return truths[truth_value(label)]
        if is_plain_truth(label) and str(label).casefold() in folded:
            return folded[str(label).casefold()]
        if isinstance(label, str) and all(isinstance(each, str) for each in classes[:1]):
            return trimmed.get(without_zero_decimals(label), MISSING)  # So "01" is not "1".
        return numbers.get(number_value(label), MISSING)

    return [place_of(label) for label in labels]


def class_codes(labels: Labels, classes: Sequence[Label]) -> Array:
    """Each row's place in `classes`, or `MISSING` if its label is absent or spells none."""
    if labels.classes == list(classes[: len(labels.classes)]):
        return labels.codes
    return look_up([*class_places(labels.classes, classes), MISSING], labels.codes)


def respelt(column: Column, truths: Sequence[Label]) -> Column:
    """A column of truths, such as 1 and 0, spelt as the `truths` of another file, such as yes."""
    if not 0 < len(truths) <= 2 or None in map(truth_value, truths):
        return column
    labels = column.labels()
    places = class_places(labels.classes, truths)
    if MISSING in places:
        return column
    spellings = [truths[place] for place in places]
    return column.with_values(from_codes(labels.codes, spellings, column.name))


def label_named(given: Label, classes: Sequence[Label]) -> Label:
    """The class that an option names. On a command line, every name is text."""
    if not isinstance(given, str) or given in classes or not classes:
        return given
    folded = given.strip().casefold()
    if isinstance(classes[0], str):
        return next((label for label in classes if str(label).casefold() == folded), given)
    try:
        number = float(TRUTH_WORDS.get(folded, folded))
    except ValueError:
        return given
    if folded.isdigit():
        return int(folded)
    return int(number) if number.is_integer() else number


def loose_spelling(label: str) -> str:
    """The label without the differences of case and spaces that do not make another class."""
    return " ".join(normalize("NFKC", label).casefold().split())


def near_twins(labels: Iterable[Label]) -> tuple[str, str] | None:
    """The first label that differs from an earlier one only by case or spaces, and that one."""
    seen: dict[str, str] = {}
    for label in labels:
        if isinstance(label, str):
            twin = seen.setdefault(loose_spelling(label), label)
            if twin != label:
                return label, twin
    return None


def refuse_labels(column: Column, unwanted: Collection[Label], what: str, cure: str) -> None:
    """Refuse the rows that hold any of the labels, if there are such rows."""
    labels = column.labels()
    marked = np.array([*(label in unwanted for label in labels.classes), False])
    if marked.any():
        column.refuse(marked[labels.codes], what, cure)


def refuse_unknown(column: Column, labels: Labels, classes: Sequence[Label], cure: str) -> None:
    """Refuse any label that is not one of `classes`."""
    if not set(labels.classes) <= set(classes):
        refuse_uncoded(column, labels, labels.recoded(classes), classes, cure)


def refuse_uncoded(
    column: Column, labels: Labels, codes: Array, classes: Sequence[Label], cure: str
) -> None:
    """Refuse the rows that have a label but were given no place in `classes`."""
    bad = (codes < 0) & (labels.codes >= 0)
    if bad.any():
        example = labels.classes[labels.codes[bad.argmax()]]
        column.refuse(bad, f"unknown label: {example!r} is not one of {listing(classes)}", cure)
