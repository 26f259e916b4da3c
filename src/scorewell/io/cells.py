"""Cells of text as numbers or labels, however they are spelt.

The whole column decides. What its cells show is kept as a `Notation`, so that a batch of a large
file is read in the light of all the others.
"""

import contextlib
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import Flag, auto

import numpy as np
import polars as pl

from scorewell.aliases import Array
from scorewell.columns.arrays import convert
from scorewell.columns.classes import (
    MOST_CLASSES,
    TRUTH_WORDS,
    refuse_labels,
    without_zero_decimals,
)
from scorewell.columns.column import Column, Place
from scorewell.columns.labels import EXACT_IN_FLOAT, Labels, from_codes
from scorewell.errors import InputError
from scorewell.io.names import Kind, Kinds
from scorewell.io.times import parse_times, uniform_iso_times
from scorewell.io.vectors import are_vectors, read_vectors, usual_length

_SIGNED = r"[-+]?({})([eE][-+]?\d+)?\s*%?"

DECIMAL_COMMA = _SIGNED.format(r"0,\d+|\d{4,},\d+|\d+,(\d{1,2}|\d{4,})|\d{1,3}(\.\d{3})+,\d+")
"""Numbers whose comma cannot be a thousands separator."""

_DECIMAL_POINT = _SIGNED.format(
    r"0?\.\d+|\d{4,}\.\d+|\d+\.(\d{1,2}|\d{4,})|\d{1,3}(,\d{3})+\.\d+|\d{1,3}(,\d{3}){2,}"
)
_ANY_MARK = _SIGNED.format(r"(\d+|\d{1,3}(\.\d{3})+)(,\d*)?|(\d*|\d{1,3}(,\d{3})+)(\.\d*)?")
_COMMA_THOUSANDS = _SIGNED.format(r"[1-9]\d{0,2}(,\d{3})+")
_ZERO_DECIMALS = r"\.0*$"
_OVER_TWELVE = r"(1[3-9]|2\d|3[01])"

_GAPS = ["", "na", "n/a", "<na>", "nan", "null", "none", "nil", "-", "--", "?", ".", "\\n"]
_SPREADSHEET_ERRORS = ["#n/a", "#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!"]
_SPREADSHEET_ERRORS += ["#spill!", "#calc!", "#error!"]
ABSENT = [*_GAPS, *_SPREADSHEET_ERRORS]
_FORMULA = re.compile(r"=[-+(]*([A-Z][A-Z.\d]*\(|\$?[A-Z]{1,3}\$?\d|\w+!)")
UNCALCULATED_CURE = "open the file in a spreadsheet program and save it again"
_FIRST_CELLS = 100
"""So many are enough to show that a column does not hold numbers, or that it holds vectors."""
_TRUTHS = TRUTH_WORDS | {"0": 0, "1": 1}
_MOST_CODES = 4 * MOST_CLASSES
"""More codes than this are refused as classes and as groups, so need not be remembered."""


class Seen(Flag):
    """Something that at least one cell of a column shows."""

    NOTHING = 0
    TEXT = auto()
    """It is stored as text."""
    FORMATTED = auto()
    """It is not a bare number: it may be `1,5`, `7%`, `NA` or a word."""
    WORDS = auto()
    BEYOND_TRUTHS = auto()
    BEYOND_LETTERS = auto()
    """It is more than t, f, y or n, which alone could be codes."""
    BEYOND_YES_NO = auto()
    DECIMAL_COMMA = auto()
    DECIMAL_POINT = auto()
    POINT_THOUSANDS = auto()
    PERCENT = auto()
    LOOKALIKE_CODES = auto()
    """It is another code than some cell that is the same number."""
    TELLING_SPACES = auto()
    """It differs from some cell only by the spaces round it."""
    DAY_FIRST = auto()
    MONTH_FIRST = auto()


@dataclass(frozen=True)
class Notation:
    """How a column is written, as far as it has been read."""

    seen: Seen = Seen.NOTHING
    codes: frozenset[str] = field(default=frozenset(), compare=False)
    """The spellings of codes that look like numbers."""
    words: frozenset[str] = field(default=frozenset(), compare=False)
    """The labels that are text, with any spaces round them."""
    vector_length: int = 0
    """How many numbers each cell lists, if it does."""

    def merge(self, other: "Notation") -> "Notation":
        seen = self.seen | other.seen
        codes, words = self.codes | other.codes, self.words | other.words
        if len({float(code) for code in codes}) < len(codes):
            seen |= Seen.LOOKALIKE_CODES
        if len({word.strip() for word in words}) < len(words):
            seen |= Seen.TELLING_SPACES
        return Notation(
            seen, _if_few(codes), _if_few(words), other.vector_length or self.vector_length
        )


def _if_few(spellings: Collection[str]) -> frozenset[str]:
    return frozenset(spellings) if len(spellings) <= _MOST_CODES else frozenset()


@dataclass
class CellReader:
    """Turns stored cells into columns, and notes how each column is written."""

    decimal_comma: bool = False
    """Whether the files as a whole seem to write a half as 0,5."""
    date_order: str | None = None
    notations: dict[str, Notation] = field(default_factory=dict)
    all_text: bool = False
    """Whether every file is delimited text."""
    keeps_dirt: bool = False

    def to_parse(self, kinds: Kinds) -> Kinds:
        """The kinds, with `Kind.NUMBERS` for each column that has not yet needed its text."""
        if self.decimal_comma or not self.all_text:
            return kinds
        as_text = {name for name, each in self.notations.items() if Seen.TEXT in each.seen}
        return {
            name: kind | Kind.NUMBERS if kind in Kind.OPTIONAL and name not in as_text else kind
            for name, kind in kinds.items()
        }

    def knowing(self, notations: Mapping[str, Notation]) -> "CellReader":
        """A copy that has also seen what `notations` record."""
        merged = {
            name: notation.merge(self.notations.get(name, Notation()))
            for name, notation in notations.items()
        }
        return replace(self, notations=self.notations | merged)

    def read(self, cells: pl.Series, kind: Kind, place: Place) -> Column:
        column = Column(f"column {cells.name!r}", np.empty(0), cells.name, place)
        if not self._shows(column, Seen.TEXT, cells.dtype == pl.String):
            return replace(Column.of(cells, column.name), title=column.title, place=place)
        cells = cells.cast(pl.String)
        if Kind.TIMES in kind:
            if self.date_order is None and (times := uniform_iso_times(cells)) is not None:
                return column.with_values(times)
            order, lenient = self._date_order(cells, column), Kind.LENIENT in kind
            return column.with_values(parse_times(cells, column, order, lenient))
        if kind is Kind.LIKELY_TIMES:
            with contextlib.suppress(InputError):
                return self.read(cells, Kind.TIMES, place)
            return column.with_values(self._as_text(cells, column))
        if Kind.IDS in kind:
            return column.with_values(self._ids(cells, column))
        if Kind.WORDS in kind:
            return column.with_values(self._as_text(cells, column))
        if Kind.CODES not in kind and (length := self._vector_length(cells, column)):
            return column.with_values(read_vectors(_without_gaps(cells), length, column))
        return column.with_values(self._numbers_or_labels(cells, column, Kind.CODES in kind))

    def _note(self, column: Column, notation: Notation) -> None:
        self.notations[column.title] = notation.merge(self.notations.get(column.title, Notation()))

    def _shows(self, column: Column, sign: Seen, here: bool = False) -> bool:
        """Whether the column shows `sign`, in the cells `here` or in any read before."""
        if here:
            self._note(column, Notation(sign))
        return sign in self.notations.get(column.title, Notation()).seen

    def _vector_length(self, cells: pl.Series, column: Column) -> int:
        """Of the lists of numbers that the column starts with, or 0 if it holds something else."""
        known = self.notations[column.title]
        if not known.vector_length and Seen.WORDS not in known.seen:
            first = _without_gaps(cells.drop_nulls().head(_FIRST_CELLS)).drop_nulls()
            if are_vectors(first):
                self._note(column, Notation(vector_length=usual_length(first)))
        return self.notations[column.title].vector_length

    def _date_order(self, cells: pl.Series, column: Column) -> str | None:
        patterns = {
            Seen.DAY_FIRST: rf"^\s*{_OVER_TWELVE}[/.-]\d\d?[/.-]\d\d",
            Seen.MONTH_FIRST: rf"^\s*\d\d?[/.-]{_OVER_TWELVE}[/.-]\d\d",
        }
        day_first, month_first = (
            self._shows(column, sign, cells.str.contains(pattern).any())
            for sign, pattern in patterns.items()
        )
        if self.date_order is None and day_first != month_first:
            return "dmy" if day_first else "mdy"
        return self.date_order

    def _as_text(self, cells: pl.Series, column: Column) -> Labels:
        """The cells as labels. Spaces round them are padding unless they tell two labels apart."""
        labels = convert(cells, column.name)
        assert isinstance(labels, Labels)
        self._note(column, Notation(words=_if_few(labels.classes)))
        names = [label.strip() for label in labels.classes]
        if self._shows(column, Seen.TELLING_SPACES, len(set(names)) < len(names)):
            names = [label if label.strip() else "" for label in labels.classes]
        return from_codes(labels.codes, [name or None for name in names], column.name)

    def _ids(self, cells: pl.Series, column: Column) -> Array | Labels:
        """Whole numbers, with every digit, where that loses nothing; otherwise text.

        Among whole numbers, `NA` and the like are gaps.
        """
        text = cells.str.strip_chars().str.replace(_ZERO_DECIMALS, "").replace("", None)
        others = ~text.str.contains(r"^(0|-?[1-9]\d{0,36})$").fill_null(True)
        only_gaps = text.filter(others).str.to_lowercase().is_in(ABSENT).all()
        if not self._shows(column, Seen.WORDS, not only_gaps):
            return _exact_integers(text.set(others, None), column.name)
        codes, names, _ = self._as_text(cells, column)
        return from_codes(codes, [without_zero_decimals(name) for name in names], column.name)

    def _numbers_or_labels(self, cells: pl.Series, column: Column, codes: bool) -> Array | Labels:
        # The streaming engine converts on every core.
        cast = cells.to_frame().lazy().select(pl.first().cast(pl.Float64, strict=False))
        numbers = cast.collect(engine="streaming").to_series()
        formatted = self._shows(column, Seen.FORMATTED, numbers.null_count() > cells.null_count())
        if formatted:
            first = cells.head(_FIRST_CELLS)
            numeric = _is_numeric(first) and _is_numeric(cells.filter(numbers.is_null()))
            if self._shows(column, Seen.WORDS, not numeric):
                return self._words(cells, column)
        if _are_long_integers(cells, numbers):
            return _exact_integers(_cleaned(cells).str.replace(_ZERO_DECIMALS, ""), column.name)
        if codes and not formatted and self._codes_look_alike(cells, numbers, column):
            return self._as_text(cells, column)
        if formatted or self.decimal_comma:
            numbers = self._formatted_numbers(cells, column)
        return numbers.to_numpy()

    def _codes_look_alike(self, cells: pl.Series, numbers: pl.Series, column: Column) -> bool:
        spellings = cells.filter(numbers.is_finite()).unique().head(_MOST_CODES)
        codes = spellings.str.replace(r"(\d)\.0*$", "$1")
        self._note(column, Notation(codes=frozenset(codes)))
        return self._shows(column, Seen.LOOKALIKE_CODES)

    def _words(self, cells: pl.Series, column: Column) -> Labels:
        """Labels. If they are all truths, the spellings of each truth become one."""
        labels = self._as_text(cells, column)
        labels = labels if self.keeps_dirt else _without_errors(labels, column)
        folded = [str(without_zero_decimals(word.strip())).casefold() for word in labels.classes]
        words = set(folded) - set(ABSENT)

        def has_beyond(sign: Seen, allowed: Iterable[str]) -> bool:
            return self._shows(column, sign, not words <= set(allowed))

        beyond_truths = has_beyond(Seen.BEYOND_TRUTHS, _TRUTHS)
        beyond_letters = has_beyond(Seen.BEYOND_LETTERS, "tfyn")
        beyond_yes_no = has_beyond(Seen.BEYOND_YES_NO, ("yes", "no"))
        if beyond_truths or not beyond_letters:
            return labels
        spellings = (False, True) if beyond_yes_no else ("no", "yes")
        truths = [spellings[_TRUTHS[word]] if word in _TRUTHS else None for word in folded]
        return from_codes(labels.codes, truths, column.name)

    def _formatted_numbers(self, cells: pl.Series, column: Column) -> pl.Series:
        text = _cleaned(cells)

        def like(pattern: str) -> pl.Series:
            return text.str.contains(f"^(?:{pattern})$").fill_null(False)

        def shows(sign: Seen, pattern: str) -> bool:
            return self._shows(column, sign, like(pattern).any())

        def refuse(bad: pl.Series, reason: str) -> None:
            if bad.any():
                what = f"ambiguous number: {text.filter(bad)[0]!r} {reason}"
                cure = "use one decimal mark and no thousands separator"
                column.refuse(bad.to_numpy(), what, cure)

        commas = shows(Seen.DECIMAL_COMMA, DECIMAL_COMMA)
        points = shows(Seen.DECIMAL_POINT, _DECIMAL_POINT)
        if commas or (self.decimal_comma and not points):
            grouped = shows(Seen.POINT_THOUSANDS, r".*\..*,.*")
            refuse(like(_DECIMAL_POINT if grouped else r"[^,]*\.[^,.]*"), "among decimal commas")
            text = text.str.replace_all(".", "", literal=True).str.replace(",", ".", literal=True)
        else:
            if not points:
                refuse(like(_COMMA_THOUSANDS), "may have a decimal comma")
            text = text.str.replace_all(",", "", literal=True)
        percent = text.str.ends_with("%").fill_null(False)
        # An exponent moves the point exactly; dividing by 100 could cross a threshold.
        numbers = text.str.replace(r"^([^eE]*?)\s*%$", "${1}e-2").cast(pl.Float64, strict=False)
        refuse(numbers.is_null() & text.is_not_null(), "cannot be read")
        if self._shows(column, Seen.PERCENT, percent.any()):
            refuse(~percent & (numbers.abs() > 1).fill_null(False), "among percentages")
        return numbers


def _without_errors(labels: Labels, column: Column) -> Labels:
    """A spreadsheet's error is a gap and never a class; nor is a formula."""
    if formulas := [word for word in labels.classes if _FORMULA.match(word)]:
        what = f"uncalculated formula: {formulas[0]!r}"
        refuse_labels(column.with_values(labels), formulas, what, UNCALCULATED_CURE)
    names = [None if word.lower() in _SPREADSHEET_ERRORS else word for word in labels.classes]
    return from_codes(labels.codes, names, column.name) if None in names else labels


def _without_gaps(text: pl.Series) -> pl.Series:
    return text.set(text.str.to_lowercase().is_in(ABSENT).fill_null(False), None)


def _cleaned(cells: pl.Series) -> pl.Series:
    """Without currency signs, padding and spaces between thousands; and with gaps as nulls."""
    text = cells.str.replace(r"[$€£¥]", "").str.strip_chars().str.replace("\u2212", "-")
    text = text.str.replace_all(r"(\d)[ \u00a0\u202f'\u2019](\d{3})\b", "$1$2")
    text = text.zip_with(text != "", cells.str.strip_chars())  # A lone $ is a label.
    return _without_gaps(text)


def _is_numeric(cells: pl.Series) -> bool:
    text = _cleaned(cells).drop_nulls()
    bare = text.cast(pl.Float64, strict=False).is_not_null()
    return (bare | (text.str.contains(f"^{_ANY_MARK}$") & text.str.contains(r"\d"))).all()


def _are_long_integers(cells: pl.Series, numbers: pl.Series) -> bool:
    """Whether the cells are whole numbers of which `numbers` has lost some digits."""
    if numbers.null_count() > cells.null_count():  # Padding hides a number from the quick cast.
        numbers = cells.str.strip_chars().cast(pl.Float64, strict=False)
    ends = (numbers.min(), numbers.max())
    if not any(isinstance(end, float) and abs(end) >= EXACT_IN_FLOAT for end in ends):
        return False
    return _cleaned(cells).str.contains(r"^-?\d{1,37}(\.0*)?$").all()


def _exact_integers(digits: pl.Series, name: str) -> Array | Labels:
    narrow = digits.cast(pl.Int64, strict=False)
    fits = narrow.null_count() == digits.null_count()
    return convert(narrow if fits else digits.cast(pl.Int128), name)
